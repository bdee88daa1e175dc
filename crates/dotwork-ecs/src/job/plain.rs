//! Jobs that have no query, as Unity's `IJob`.

#![allow(unsafe_code)]

use std::fmt;

use dotwork_jobs::{JobHandle, Scheduler};

use super::args::{JobArgs, Local, Packed};
use super::launch::Launch;
use crate::context::{Context, StorePointer};

/// A system parameter for work that is not a pass over a query.
pub struct Jobs<'w>(pub(crate) Context<'w>);

impl fmt::Debug for Jobs<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Jobs").finish_non_exhaustive()
    }
}

impl<'w> Jobs<'w> {
    /// The world's scheduler, for parallel loops and for tasks that own their data. The frame does
    /// not wait for those.
    pub fn scheduler(&self) -> &'w Scheduler {
        &self.0.core.scheduler
    }

    /// Schedules one call of `job` with lookups and command buffers. It starts after `after` and the
    /// jobs that its lookups conflict with, and ends before the frame does.
    pub fn schedule<A: JobArgs>(
        &self,
        after: &[JobHandle],
        args: A,
        job: impl FnOnce(&mut Local<'_, A>) + Send + 'static,
    ) -> JobHandle {
        let (mut launch, packed) = Launch::new(self.0, None, args, 1);
        after.iter().for_each(|earlier| launch.also_after(earlier));
        // SAFETY: it is called here after its dependencies, or queued after them.
        let work = unsafe { work(self.0.core.store_pointer(), packed, job) };
        if launch.stays_here(false) {
            work();
            return JobHandle::default();
        }
        launch.queue(|scheduler, after, trace| scheduler.schedule(after, move || trace.run(work)))
    }
}

/// The job's work.
///
/// # Safety
///
/// The result may be called only after the job's dependencies, and before the world is next lent.
unsafe fn work<P: Packed>(
    store: StorePointer,
    packed: P,
    job: impl FnOnce(&mut P::Local<'_>) + Send + 'static,
) -> impl FnOnce() + Send + 'static {
    move || {
        // SAFETY: the store outlives the job (QUIET), the dependencies are complete (ORDERED), and
        // this is the only copy of the arguments.
        let mut local = unsafe { packed.open(store.get(), 0) };
        job(&mut local);
        packed.close(local, 0);
    }
}
