//! Parallel loops over a query. They cut the rows into the same batches as a job does, but return
//! only when all are done. So their closures may borrow, and no later job needs to know of them.

#![allow(unsafe_code)]

use super::parts::BatchParts;
use super::query_jobs::{run_all_batches, run_batch};
use super::stages::StagedArgs;
use crate::context::{CallerContext, SchedulingMode};
use crate::query::{CostEstimate, LoopBody, PerEntity, PerSlice};
use crate::{Query, QueryData, QueryFilter};

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    /// As [`for_each`](Self::for_each), on the world's workers. It returns when all are done, so
    /// `body` may borrow.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component, Clone)]
    /// struct Tile { terrain: usize, cost: u32 }
    ///
    /// let mut world = World::new();
    /// let tiles = world.spawn_batch(vec![Tile { terrain: 2, cost: 0 }; 1000]);
    /// let cost_of_terrain = vec![1, 3, 9];
    /// world.query::<&mut Tile>().par_for_each(|tile| tile.cost = cost_of_terrain[tile.terrain]);
    /// assert_eq!(world.get::<Tile>(tiles[0]).unwrap().cost, 9);
    /// ```
    #[inline]
    pub fn par_for_each(&mut self, body: impl Fn(D::Item<'_>) + Sync) {
        self.par_visit(&PerEntity(
            #[inline(always)]
            move |item: D::Item<'_>, _: &mut ()| body(item),
        ));
    }

    /// As [`for_each_slice`](Self::for_each_slice), on the world's workers. A run ends where a
    /// batch does, for any number of workers.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Heat(f32);
    ///
    /// let mut world = World::with_scheduler(Scheduler::with_workers(2));
    /// world.spawn_batch((0..1000).map(|_| Heat(80.0)));
    /// world.query::<&mut Heat>().par_for_each_slice(|heats| {
    ///     heats.iter_mut().for_each(|heat| heat.0 *= 0.5);
    /// });
    /// assert!(world.query::<&Heat>().iter().all(|heat| heat.0 == 40.0));
    /// ```
    #[inline]
    pub fn par_for_each_slice(&mut self, body: impl Fn(D::Slices<'_>) + Sync) {
        self.par_visit(&PerSlice(
            #[inline(always)]
            move |slices: D::Slices<'_>, _: usize, _: &mut ()| body(slices),
        ));
    }

    #[inline]
    fn par_visit(&mut self, body: &(impl LoopBody<D, ()> + Sync)) {
        if self.matches.rows == 0 {
            return;
        }
        self.wait_for_jobs();
        let (pass, CostEstimate { is_small, take_sample }) = (self.pass(), self.estimate_cost());
        let batches = pass.batch_count();
        let no_args = StagedArgs::new(&mut (), self.context, batches);
        // SAFETY: conflicting jobs are done (ORDERED), other parameters do not conflict
        // (EXCLUSIVE), `&mut self` excludes this query's other items, and each batch is run once
        // (JOB-1).
        unsafe {
            if stays_on_this_thread(self.context, is_small) {
                run_all_batches::<D, (), _>(&pass, take_sample, body, &no_args);
            } else {
                let work = |batch| run_batch::<D, ()>(&pass, batch, take_sample, body, &no_args);
                share_batches(self.context, batches, &work);
            }
        }
    }

    /// Reduces the entities to one value, on the world's workers.
    ///
    /// Each batch starts from a copy of `identity`, and `add` takes its entities in order.
    /// `combine` then folds the batches' values from first to last. So even a sum of floats has the
    /// same bits for any number of workers. For a job that the system does not wait for,
    /// [`fill`](crate::fill) a `dotwork::containers::Reduction`.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component, Clone)]
    /// struct Mass(f32);
    ///
    /// let mut world = World::new();
    /// world.spawn_batch(vec![Mass(0.5); 1000]);
    /// let total = world.query::<&Mass>().par_reduce(0.0, |mass, sum| *sum += mass.0, |a, b| a + b);
    /// assert_eq!(total, 500.0);
    /// ```
    pub fn par_reduce<T: Clone + Send + 'static>(
        &mut self,
        identity: T,
        add: impl Fn(D::Item<'_>, &mut T) + Sync,
        combine: impl FnMut(T, T) -> T,
    ) -> T {
        self.wait_for_jobs();
        let (pass, CostEstimate { is_small, take_sample }) = (self.pass(), self.estimate_cost());
        let (body, batches) = (PerEntity(add), pass.batch_count());
        let values = self.context.core.tracker.scratch.take::<BatchParts<T>>();
        values.prepare(batches, |_| identity.clone());
        let work = |batch: usize| {
            let mut value = values.take(batch);
            // SAFETY: as in `par_visit`.
            unsafe { pass.visit_batch(batch, take_sample, &body, &mut value) };
            values.put_back(batch, value);
        };
        if stays_on_this_thread(self.context, is_small) {
            (0..batches).for_each(work);
        } else {
            share_batches(self.context, batches, &work);
        }
        values.reduce(combine).unwrap_or(identity)
    }
}

/// Whether a loop is to run without the workers. While profiling, even a small one is shared, so
/// that it shows.
#[inline]
fn stays_on_this_thread(CallerContext { core, caller }: CallerContext<'_>, is_small: bool) -> bool {
    caller.scheduling == SchedulingMode::Serial || is_small && !core.scheduler.is_recording()
}

/// Calls `work` once with each number below `batches`, on any threads, and returns when all calls
/// have. It is not generic, so the scheduler's code is not compiled again for each of a game's
/// loops.
fn share_batches(context: CallerContext<'_>, batches: usize, work: &(dyn Fn(usize) + Sync)) {
    let scheduler = context.core.scheduler.labelled(&context.caller.name);
    scheduler.for_each_range(batches, 1, |one| work(one.start));
}
