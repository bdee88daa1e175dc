//! Infers the dependencies of jobs (ORDERED), as Unity's dependency manager does.
//!
//! For each component type and resource, the tracker remembers the last job that writes it, and the
//! jobs since then that read it. A new reader must wait for that writer. A new writer must wait for
//! the readers too. The rule is that of a read-write lock, but it is applied when a job is
//! scheduled, so the order of the jobs is the order of the systems, and timing decides nothing.
//!
//! Only the thread that runs the systems uses the tracker, so it needs no locks. It is emptied
//! whenever all jobs are finished.

use std::cell::{Cell, RefCell};
use std::mem;

use dotwork_jobs::{JobHandle, JobPanic};
use dotwork_storage::{ComponentId, FastMap};

use super::scratch::ScratchPool;
use crate::query::QueryPlan;

/// Something that jobs share.
#[derive(Clone, Copy)]
enum AccessKey {
    /// All the values of one component type.
    Component(ComponentId),
    /// Anything else, such as a resource or an event reader's cursor. Such a thing cannot move
    /// while a job runs (QUIET), so its address identifies it.
    Address(usize),
}

/// One thing that a job reads or writes.
#[derive(Clone, Copy)]
pub struct Access {
    key: AccessKey,
    writes: bool,
}

impl Access {
    #[inline]
    pub(crate) fn read(address: usize) -> Self {
        Self { key: AccessKey::Address(address), writes: false }
    }

    #[inline]
    pub(crate) fn write(address: usize) -> Self {
        Self { key: AccessKey::Address(address), writes: true }
    }

    /// All that a query or a lookup reads and writes.
    #[inline]
    pub(crate) fn of_plan(plan: &QueryPlan) -> impl Iterator<Item = Self> {
        plan.accesses.iter().map(|&(id, writes)| Self { key: AccessKey::Component(id), writes })
    }
}

/// The jobs that have been queued since all jobs were last finished, and what each of them uses.
#[derive(Default)]
pub(crate) struct DependencyTracker {
    /// Whether `jobs` has any, so that a world without jobs pays for only one test.
    busy: Cell<bool>,
    jobs: RefCell<Vec<JobHandle>>,
    users: RefCell<HistoryTable>,
    /// An empty list that keeps its memory, for collecting one job's dependencies.
    spare_list: Cell<Vec<JobHandle>>,
    /// Kept here because every job reaches the tracker when it is scheduled.
    pub scratch: ScratchPool,
}

/// The last job that writes one thing, and the jobs since then that read it.
#[derive(Clone, Default)]
struct AccessHistory {
    writer: Option<JobHandle>,
    readers: Vec<JobHandle>,
}

/// The history of everything that jobs have used. Clearing it keeps its memory for the next frame.
#[derive(Default)]
struct HistoryTable {
    /// By component id.
    of_components: Vec<AccessHistory>,
    /// The first `places.len()` are in use. The rest only keep their memory.
    of_addresses: Vec<AccessHistory>,
    /// Where each address is in `of_addresses`.
    places: FastMap<usize, usize>,
}

impl HistoryTable {
    fn get(&self, key: AccessKey) -> Option<&AccessHistory> {
        match key {
            AccessKey::Component(component) => self.of_components.get(component.index()),
            AccessKey::Address(address) => Some(&self.of_addresses[*self.places.get(&address)?]),
        }
    }

    fn get_or_add(&mut self, key: AccessKey) -> &mut AccessHistory {
        let next_place = self.places.len();
        let (list, index) = match key {
            AccessKey::Component(component) => (&mut self.of_components, component.index()),
            AccessKey::Address(address) => {
                (&mut self.of_addresses, *self.places.entry(address).or_insert(next_place))
            }
        };
        if list.len() <= index {
            list.resize(index + 1, AccessHistory::default());
        }
        &mut list[index]
    }

    fn clear(&mut self) {
        for users in self.of_components.iter_mut().chain(&mut self.of_addresses) {
            users.writer = None;
            users.readers.clear();
        }
        self.places.clear();
    }
}

impl DependencyTracker {
    /// Whether no job has been queued since all were last finished.
    #[inline]
    pub fn is_idle(&self) -> bool {
        !self.busy.get()
    }

    /// Adds to `conflicts` the jobs that must be complete before `access`.
    pub fn add_conflicts(&self, access: Access, conflicts: &mut Vec<JobHandle>) {
        if let Some(users) = self.users.borrow().get(access.key) {
            let readers = if access.writes { &users.readers[..] } else { &[] };
            conflicts.extend(users.writer.iter().chain(readers).cloned());
        }
    }

    /// An empty list for one job's dependencies. Give it to [`return_list`](Self::return_list)
    /// afterwards, so that its memory serves again.
    #[inline]
    pub fn take_list(&self) -> Vec<JobHandle> {
        self.spare_list.take()
    }

    #[inline]
    pub fn return_list(&self, mut list: Vec<JobHandle>) {
        if list.capacity() > 0 {
            list.clear();
            self.spare_list.set(list);
        }
    }

    /// Finishes the jobs that conflict with `plan`, and passes on a panic of theirs.
    #[inline]
    pub fn wait_for(&self, plan: &QueryPlan) {
        if self.busy.get() {
            self.wait_for_conflicts(plan);
        }
    }

    #[inline(never)]
    fn wait_for_conflicts(&self, plan: &QueryPlan) {
        let mut conflicts = self.take_list();
        Access::of_plan(plan).for_each(|access| self.add_conflicts(access, &mut conflicts));
        conflicts.iter().for_each(JobHandle::complete);
        self.return_list(conflicts);
    }

    /// Notes a job that must be complete before the world is lent again.
    pub fn add_job(&self, job: &JobHandle) {
        self.busy.set(true);
        self.jobs.borrow_mut().push(job.clone());
    }

    /// Notes one access of a job. The job must already depend on the conflicts of that access: a
    /// writer replaces the earlier jobs here, since whoever waits for it then waits for them too.
    pub fn add_user(&self, job: &JobHandle, access: Access) {
        let mut table = self.users.borrow_mut();
        let users = table.get_or_add(access.key);
        if access.writes {
            users.writer = Some(job.clone());
            users.readers.clear();
        } else {
            users.readers.push(job.clone());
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

    /// Finishes every job, and gives the first panic among them. It never unwinds, so the runner
    /// can call it while another panic is on its way out.
    #[inline(never)]
    pub fn join(&self) -> Result<(), JobPanic> {
        let mut jobs = mem::take(&mut *self.jobs.borrow_mut());
        let outcome = jobs.drain(..).map(|job| job.wait()).fold(Ok(()), Result::and);
        *self.jobs.borrow_mut() = jobs;
        self.users.borrow_mut().clear();
        self.busy.set(false);
        outcome
    }
}
