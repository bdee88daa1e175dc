//! Jobs that have no query, as Unity's `IJob` and `IJobParallelFor`.

#![allow(unsafe_code)]

use std::fmt;
use std::ops::Range;

use dotwork_jobs::{JobHandle, Scheduler, Simd};

use super::args::{Duplicable, JobArgs, Local, Packed, ParallelArgs};
use super::launch::Launch;
use super::stages::Staged;
use crate::context::{CallerContext, StorePointer};

/// A system parameter for work that is not a pass over a query.
pub struct Jobs<'w>(pub(crate) CallerContext<'w>);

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

    /// Schedules one call of `job` with [arguments](JobArgs). It starts after `after` and the jobs that
    /// its arguments conflict with, and ends before the frame does.
    pub fn schedule<A: JobArgs>(
        &self,
        after: &[JobHandle],
        args: A,
        job: impl FnOnce(&mut Local<'_, A>) + Send + 'static,
    ) -> JobHandle {
        let mut launch = self.launch(after, args);
        // SAFETY: it is called here after its dependencies, or queued after them.
        let work = unsafe { single_work(self.0.core.store_pointer(), launch.pack(1), job) };
        if launch.stays_here(false) {
            work();
            return JobHandle::default();
        }
        launch.queue(|scheduler, after, trace| scheduler.schedule(after, move || trace.run(work)))
    }

    /// As [`schedule`](Self::schedule), but calls `body` for each index of `0..len` on all the workers,
    /// `batch` indexes at a time. To the arguments, an index is what a row is in a query's job.
    ///
    /// ```
    /// # use dotwork_ecs::*;
    /// fn tabulate(jobs: Jobs, mut squares: ResMut<Vec<usize>>) {
    ///     jobs.schedule_for(&[], 1000, 64, per_row(&mut squares), |index, slot| slot.set(index * index));
    /// }
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Vec::<usize>::new());
    /// world.add_system(tabulate).update(0.1).unwrap();
    /// assert_eq!(world.resource::<Vec<usize>>()[30], 900);
    /// ```
    ///
    /// # Panics
    ///
    /// If `batch` is 0. A panic in `body` leaves the frame's `update`, as any job's does.
    #[track_caller]
    pub fn schedule_for<A: ParallelArgs>(
        &self,
        after: &[JobHandle],
        len: usize,
        batch: usize,
        args: A,
        body: impl Fn(usize, &mut Local<'_, A>) + Send + Sync + 'static,
    ) -> JobHandle {
        assert!(
            batch > 0,
            "a parallel loop over {len} items has a batch size of 0; pass 1 or more"
        );
        let (mut launch, batches) = (self.launch(after, args), len.div_ceil(batch).max(1));
        let indexes =
            move |number: usize| number * batch..len.min((number + 1).saturating_mul(batch));
        let core = self.0.core;
        // SAFETY: each batch is run once, here after the dependencies or queued after them.
        let work = unsafe {
            loop_work(core.store_pointer(), core.simd, launch.pack(batches), indexes, body)
        };
        if launch.stays_here(len == 0) {
            (0..batches).for_each(work);
            return JobHandle::default();
        }
        launch.queue(|scheduler, after, trace| {
            scheduler.schedule_for(after, batches, 1, move |it| trace.run(|| work(it.start)))
        })
    }

    fn launch<A: JobArgs>(&self, after: &[JobHandle], args: A) -> Launch<'w, A> {
        let mut launch = Launch::new(self.0, None, args);
        after.iter().for_each(|earlier| launch.also_after(earlier));
        launch
    }
}

/// The work of a job that is one call.
///
/// # Safety
///
/// The result may be called only after the job's dependencies, and before the world is next lent.
unsafe fn single_work<P: Packed>(
    store: StorePointer,
    args: Staged<P>,
    job: impl FnOnce(&mut P::Local<'_>) + Send + 'static,
) -> impl FnOnce() + Send + 'static {
    // SAFETY: the store outlives the job (QUIET), the dependencies are complete (ORDERED), and this is
    // the only batch.
    move || unsafe {
        args.run(
            store.get(),
            0,
            |_| 1,
            |mut local| {
                job(&mut local);
                local
            },
        );
    }
}

/// The work of a parallel loop, as a function of the batch's number.
///
/// # Safety
///
/// As for [`single_work`], and once for each batch.
unsafe fn loop_work<P: Duplicable>(
    store: StorePointer,
    simd: Simd,
    args: Staged<P>,
    indexes: impl Fn(usize) -> Range<usize> + Send + Sync + 'static,
    body: impl Fn(usize, &mut P::Local<'_>) + Send + Sync + 'static,
) -> impl Fn(usize) + Send + Sync + 'static {
    move |batch| {
        let count = |batch: usize| indexes(batch).len();
        // SAFETY: the store outlives the job (QUIET), and the dependencies are complete (ORDERED).
        unsafe {
            args.run(store.get(), batch, count, |mut local| {
                simd.run(|| {
                    for index in indexes(batch) {
                        body(index, &mut local);
                        P::advance(&mut local, 1);
                    }
                });
                local
            });
        }
    }
}
