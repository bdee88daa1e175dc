//! Jobs that have no query, as Unity's `IJob` and `IJobParallelFor`. They take the same steps as
//! those of `query_jobs`, and their dependencies come from their arguments alone.

#![allow(unsafe_code)]

use std::fmt;

use dotwork_jobs::{JobHandle, Scheduler};

use super::args::{BatchArgs, JobArgs, Packed, ParallelArgs};
use super::launch::{queue_batches, queue_single, wait_or_list_dependencies};
use super::stages::StagedArgs;
use crate::context::CallerContext;

/// A system parameter that schedules work which is not a pass over a query. Such a job is ordered
/// among the others by the [arguments](JobArgs) that it is given.
///
/// ```
/// use dotwork::prelude::*;
///
/// struct HighScores(Vec<u32>);
///
/// fn rank(jobs: Jobs, scores: ResMut<HighScores>) {
///     jobs.schedule(&[], scores, |scores| scores.0.sort());
/// }
///
/// let mut world = World::new();
/// world.insert_resource(HighScores(vec![70, 10, 40]));
/// world.add_system(rank).update(0.1).unwrap();
/// assert_eq!(world.resource::<HighScores>().0, [10, 40, 70]);
/// ```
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

    /// Schedules one call of `job` with [arguments](JobArgs). It starts after `after` and the jobs
    /// that its arguments conflict with, and ends before the frame does. [`Jobs`] has an example.
    pub fn schedule<A: JobArgs>(
        &self,
        after: &[JobHandle],
        mut args: A,
        job: impl FnOnce(&mut BatchArgs<'_, A>) + Send + 'static,
    ) -> JobHandle {
        let context = self.0;
        let (store, staged) =
            (context.core.store_pointer(), StagedArgs::new(&mut args, context, 1));
        // SAFETY: both calls of `work` come after the dependencies (ORDERED), while the store lives
        // (QUIET), and this is the only batch.
        let work = move || unsafe {
            if let Some(mut args) = staged.open_batch(store.get(), 0, |_| 1) {
                job(&mut args);
                staged.close_batch(store.get(), 0, args);
            }
        };
        match wait_or_list_dependencies(context, None, &args, after, false) {
            None => {
                work();
                JobHandle::default()
            }
            Some(after) => queue_single(context, None, args, after, work),
        }
    }

    /// As [`schedule`](Self::schedule), but calls `body` for each index of `0..len` on all the
    /// workers, `batch` indexes at a time. To the arguments, an index is what a row is in a query's
    /// job.
    ///
    /// ```
    /// use dotwork::ecs::per_row;
    /// use dotwork::prelude::*;
    ///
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
        mut args: A,
        body: impl Fn(usize, &mut BatchArgs<'_, A>) + Send + Sync + 'static,
    ) -> JobHandle {
        assert!(
            batch > 0,
            "a parallel loop over {len} items has a batch size of 0; pass 1 or more"
        );
        let (context, batches) = (self.0, len.div_ceil(batch).max(1));
        let (store, simd) = (context.core.store_pointer(), context.core.simd);
        let staged = StagedArgs::new(&mut args, context, batches);
        let indexes =
            move |number: usize| number * batch..len.min((number + 1).saturating_mul(batch));
        // SAFETY: both uses of `work` run each batch once, after the dependencies (ORDERED) and
        // while the store lives (QUIET).
        let work = move |number: usize| unsafe {
            let count = |any: usize| indexes(any).len();
            if let Some(mut args) = staged.open_batch(store.get(), number, count) {
                simd.run(|| {
                    for index in indexes(number) {
                        body(index, &mut args);
                        A::Packed::advance(&mut args, 1);
                    }
                });
                staged.close_batch(store.get(), number, args);
            }
        };
        match wait_or_list_dependencies(context, None, &args, after, len == 0) {
            None => {
                (0..batches).for_each(work);
                JobHandle::default()
            }
            Some(after) => queue_batches(context, None, args, after, batches, work),
        }
    }
}
