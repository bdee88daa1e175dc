//! Starts a job: on the calling thread if it is small or has nowhere else to go, and otherwise on
//! the scheduler, after the jobs that it conflicts with.

use std::mem;

use dotwork_jobs::{JobHandle, Labelled};

use super::Access;
use super::args::{JobArgs, PackContext};
use super::stages::Staged;
use crate::context::{CallerContext, SchedulingMode};
use crate::profile::TracingSpan;
use crate::query::QueryPlan;

/// A job's place among the others.
pub(super) struct Launch<'a, A> {
    pub context: CallerContext<'a>,
    query: Option<&'a QueryPlan>,
    args: A,
    /// What it must wait for (ORDERED).
    after: Vec<JobHandle>,
}

impl<'a, A: JobArgs> Launch<'a, A> {
    /// Finds the dependencies of a job that has the query and the arguments.
    #[inline]
    pub fn new(context: CallerContext<'a>, query: Option<&'a QueryPlan>, args: A) -> Self {
        let (tracker, mut launch) =
            (&context.core.tracker, Self { context, query, args, after: Vec::new() });
        if !tracker.is_idle() {
            let mut after = tracker.take_list();
            launch.accesses(|access| tracker.add_conflicts(access, &mut after));
            launch.after = after;
        }
        launch
    }

    #[inline]
    fn accesses(&self, mut visit: impl FnMut(Access)) {
        self.query.into_iter().flat_map(Access::of_plan).for_each(&mut visit);
        self.args.accesses(&mut visit);
    }

    /// Packs the arguments. It is called once, and `batches` is at least 1.
    #[inline]
    #[track_caller]
    pub fn pack(&mut self, batches: usize) -> Staged<A::Packed> {
        Staged::new(&mut self.args, PackContext { context: self.context, batches })
    }

    #[inline]
    pub fn also_after(&mut self, job: &JobHandle) {
        if !job.is_complete() || job.wait().is_err() || self.context.core.scheduler.is_recording() {
            if self.after.capacity() == 0 {
                self.after = self.context.core.tracker.take_list();
            }
            self.after.push(job.clone());
        }
    }

    /// Whether the job should run on this thread. If so, its dependencies are complete.
    #[inline]
    pub fn stays_here(&self, is_small: bool) -> bool {
        let scheduler = &self.context.core.scheduler;
        let cheaper_here =
            scheduler.workers() == 0 || is_small && self.after.iter().all(JobHandle::is_complete);
        let here = self.context.caller.scheduling == SchedulingMode::Serial
            || cheaper_here && !scheduler.is_recording();
        if here {
            self.after.iter().for_each(JobHandle::complete);
        }
        here
    }

    /// Has `schedule` queue the job. It is then complete before the world is lent again (QUIET).
    pub fn queue(
        mut self,
        schedule: impl FnOnce(Labelled<'_>, &[JobHandle], TracingSpan) -> JobHandle,
    ) -> JobHandle {
        let CallerContext { core, caller } = self.context;
        let trace = TracingSpan::job(&caller.name);
        let job = schedule(core.scheduler.labelled(&caller.name), &self.after, trace);
        match caller.scheduling {
            SchedulingMode::Deferred => {
                core.tracker.add_job(&job);
                self.accesses(|access| core.tracker.add_user(&job, access));
                self.args.lent_to(&job);
            }
            SchedulingMode::Blocking | SchedulingMode::Serial => job.complete(),
        }
        job
    }
}

impl<A> Drop for Launch<'_, A> {
    #[inline]
    fn drop(&mut self) {
        if self.after.capacity() > 0 {
            self.context.core.tracker.return_list(mem::take(&mut self.after));
        }
    }
}
