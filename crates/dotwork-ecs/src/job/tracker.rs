//! Job dependencies (ORDERED). For each component type, a reader waits for the last writer, and a
//! writer also for the readers since.

use std::cell::{Cell, RefCell};
use std::mem;

use dotwork_jobs::{JobHandle, JobPanic};

use crate::query::Plan;

/// The jobs that have been scheduled since the world was last quiet.
#[derive(Default)]
pub(crate) struct Tracker {
    /// Whether there are any, so that a world without jobs pays for one test.
    busy: Cell<bool>,
    jobs: RefCell<Vec<JobHandle>>,
    /// By component id.
    users: RefCell<Vec<Users>>,
}

#[derive(Clone, Default)]
struct Users {
    writer: Option<JobHandle>,
    readers: Vec<JobHandle>,
}

impl Tracker {
    #[inline]
    pub fn is_idle(&self) -> bool {
        !self.busy.get()
    }

    /// The jobs that must be complete before the plans' types are used.
    #[inline]
    pub fn conflicts<'a>(&self, plans: impl IntoIterator<Item = &'a Plan>) -> Vec<JobHandle> {
        let mut conflicts = Vec::new();
        if self.busy.get() {
            plans.into_iter().for_each(|plan| self.add_conflicts(plan, &mut conflicts));
        }
        conflicts
    }

    fn add_conflicts(&self, plan: &Plan, conflicts: &mut Vec<JobHandle>) {
        let all_users = self.users.borrow();
        for &(component, writes) in &plan.touched {
            let Some(users) = all_users.get(component.index()) else { continue };
            let readers = users.readers.iter().filter(|_| writes);
            conflicts.extend(users.writer.iter().chain(readers).cloned());
        }
    }

    /// Finishes the jobs that conflict with `plan`, and passes on a panic of theirs.
    #[inline]
    pub fn wait_for(&self, plan: &Plan) {
        if self.busy.get() {
            self.wait_for_conflicts(plan);
        }
    }

    #[inline(never)]
    fn wait_for_conflicts(&self, plan: &Plan) {
        self.conflicts([plan]).iter().for_each(JobHandle::complete);
    }

    /// Notes a job that was scheduled after the [`conflicts`](Self::conflicts) of these plans.
    pub fn record<'a>(&self, job: &JobHandle, plans: impl IntoIterator<Item = &'a Plan>) {
        self.busy.set(true);
        self.jobs.borrow_mut().push(job.clone());
        let mut all_users = self.users.borrow_mut();
        for &(component, writes) in plans.into_iter().flat_map(|plan| &plan.touched) {
            if all_users.len() <= component.index() {
                all_users.resize(component.index() + 1, Users::default());
            }
            let users = &mut all_users[component.index()];
            if writes {
                users.writer = Some(job.clone());
                users.readers.clear();
            } else {
                users.readers.push(job.clone());
            }
        }
    }

    /// Finishes every job, and passes on the first panic among them.
    #[inline]
    pub fn finish(&self) {
        if self.busy.get()
            && let Err(panic) = self.join()
        {
            panic.resume();
        }
    }

    /// Finishes every job. It never unwinds.
    #[inline(never)]
    pub fn join(&self) -> Result<(), JobPanic> {
        let mut jobs = mem::take(&mut *self.jobs.borrow_mut());
        let outcome = jobs.drain(..).map(|job| job.wait()).fold(Ok(()), Result::and);
        *self.jobs.borrow_mut() = jobs;
        for users in self.users.borrow_mut().iter_mut() {
            users.writer = None;
            users.readers.clear();
        }
        self.busy.set(false);
        outcome
    }
}
