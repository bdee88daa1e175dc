//! Jobs over a query, as Unity's `IJobEntity`: the methods that schedule one, and what it then
//! runs.
//!
//! ```text
//! Query::schedule_parallel           a job with no arguments has the argument `()`
//!   QueryJob::schedule_parallel      makes the closure into a loop body
//!     schedule_batches               packs the arguments, and finds the dependencies
//!       run_batch                    later, on any thread: opens the arguments for one batch
//!         QueryPass::visit_batch     the inner loop, in `query/pass.rs`
//! ```
//!
//! The serial forms take the same steps in [`schedule_single`], with all the rows as one batch.

#![allow(unsafe_code)]

use std::fmt;
use std::time::Instant;

use dotwork_jobs::JobHandle;

use super::args::{BatchArgs, Duplicable, JobArgs, Packed, ParallelArgs};
use super::launch::{queue_batches, queue_single, wait_or_list_dependencies};
use super::stages::StagedArgs;
use crate::query::{CostEstimate, LoopBody, PerEntity, PerSlice, QueryPass};
use crate::{Query, QueryData, QueryFilter};

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    /// Gives the job that is scheduled next some [arguments](JobArgs), such as lookups, resources,
    /// events and commands. A job's closure cannot borrow, so this is how it reaches them.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Health(u32);
    ///
    /// fn bury(units: Query<(Entity, &Health)>, commands: Commands) {
    ///     units.with(commands).schedule_parallel(|(unit, health), commands| {
    ///         if health.0 == 0 {
    ///             commands.destroy(unit);
    ///         }
    ///     });
    /// }
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([Health(0), Health(7)]);
    /// world.add_system(bury).update(0.1).unwrap();
    /// assert_eq!(world.entity_count(), 1);
    /// ```
    pub fn with<A: JobArgs>(self, args: A) -> QueryJob<'w, D, F, A> {
        QueryJob { query: self, args }
    }
}

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// Schedules a job that calls `body` for each entity, in order, on one thread.
    ///
    /// The job starts after the earlier jobs that it conflicts with, and ends before the frame
    /// does. Outside a system, it ends before this returns. If the query's work has proved too
    /// small to be worth another thread, it runs at once on this one.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct PlaceInLine(u32);
    ///
    /// fn line_up(guests: Query<&mut PlaceInLine>) {
    ///     let mut places = 1..;
    ///     guests.schedule(move |place| place.0 = places.next().unwrap());
    /// }
    ///
    /// let mut world = World::new();
    /// let guests = world.spawn_batch([PlaceInLine(0), PlaceInLine(0)]);
    /// world.add_system(line_up).update(0.1).unwrap();
    /// assert_eq!(world.get::<PlaceInLine>(guests[1]).unwrap().0, 2);
    /// ```
    #[inline]
    pub fn schedule(self, mut body: impl FnMut(D::Item<'_>) + Send + 'static) -> JobHandle {
        self.with(()).schedule(
            #[inline(always)]
            move |item, ()| body(item),
        )
    }

    /// As [`schedule`](Self::schedule), but `body` takes the slices of each run of consecutive
    /// entities, as in [`for_each_slice`](Self::for_each_slice).
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Ammo(u32);
    ///
    /// fn reload(guns: Query<&mut Ammo>) {
    ///     guns.schedule_slices(|clips| clips.fill_with(|| Ammo(6)));
    /// }
    ///
    /// let mut world = World::new();
    /// let revolver = world.spawn(Ammo(0));
    /// world.run(reload);
    /// assert_eq!(world.get::<Ammo>(revolver)?.0, 6);
    /// # Ok::<(), BoxError>(())
    /// ```
    #[inline]
    pub fn schedule_slices(
        self,
        mut body: impl FnMut(D::Slices<'_>) + Send + 'static,
    ) -> JobHandle {
        self.with(()).schedule_slices(
            #[inline(always)]
            move |slices, ()| body(slices),
        )
    }

    /// As [`schedule`](Self::schedule), but the entities are cut into batches, which all the
    /// workers share. Use [`with`](Self::with) if the closure needs more than the query's data.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component, Clone)]
    /// struct Fuel(f32);
    ///
    /// fn burn(rockets: Query<&mut Fuel>, time: Time) {
    ///     rockets.schedule_parallel(move |fuel| fuel.0 -= 8.0 * time.delta());
    /// }
    ///
    /// let mut world = World::new();
    /// let rockets = world.spawn_batch(vec![Fuel(10.0); 1000]);
    /// world.add_system(burn).update(0.25).unwrap();
    /// assert_eq!(world.get::<Fuel>(rockets[999]).unwrap().0, 8.0);
    /// ```
    #[inline]
    pub fn schedule_parallel(
        self,
        body: impl Fn(D::Item<'_>) + Send + Sync + 'static,
    ) -> JobHandle {
        self.with(()).schedule_parallel(
            #[inline(always)]
            move |item, ()| body(item),
        )
    }

    /// As [`schedule_parallel`](Self::schedule_parallel), but `body` takes the slices of each run
    /// of consecutive entities. A run ends where a batch does, for any number of workers.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component, Clone, PartialEq, Debug)]
    /// struct Force(Vec3);
    ///
    /// fn clear_forces(bodies: Query<&mut Force>) {
    ///     bodies.schedule_parallel_slices(|forces| forces.fill(Force(Vec3::ZERO)));
    /// }
    ///
    /// let mut world = World::new();
    /// let crates = world.spawn_batch(vec![Force(Vec3::Y); 1000]);
    /// world.add_system(clear_forces).update(0.1).unwrap();
    /// assert_eq!(world.get(crates[500]), Ok(&Force(Vec3::ZERO)));
    /// ```
    #[inline]
    pub fn schedule_parallel_slices(
        self,
        body: impl Fn(D::Slices<'_>) + Send + Sync + 'static,
    ) -> JobHandle {
        self.with(()).schedule_parallel_slices(
            #[inline(always)]
            move |slices, ()| body(slices),
        )
    }
}

/// A query and the arguments for its job, from [`Query::with`], which has an example. Each closure
/// takes the arguments after the data.
///
/// A parallel job's commands play back in the order of the query's rows, whichever threads recorded
/// them.
#[must_use = "nothing runs until a job is scheduled"]
pub struct QueryJob<'w, D: QueryData, F: QueryFilter, A> {
    query: Query<'w, D, F>,
    args: A,
}

impl<D: QueryData, F: QueryFilter, A> fmt::Debug for QueryJob<'_, D, F, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueryJob").field("query", &self.query).finish_non_exhaustive()
    }
}

// Each loop body below calls the user's closure, and then tells the arguments how many rows have
// passed. Only those that follow the rows, such as `RowIndex`, do anything with that.
impl<D: QueryData, F: QueryFilter, A: JobArgs> QueryJob<'_, D, F, A> {
    /// See [`Query::schedule`].
    #[inline]
    pub fn schedule<B>(self, body: B) -> JobHandle
    where
        B: FnMut(D::Item<'_>, &mut BatchArgs<'_, A>) + Send + 'static,
    {
        let call = PerEntity(
            #[inline(always)]
            |item: D::Item<'_>, (body, args): &mut (B, BatchArgs<'_, A>)| {
                body(item, args);
                A::Packed::advance(args, 1);
            },
        );
        schedule_single(self.query.retype::<D::Static>(), self.args, body, call)
    }

    /// See [`Query::schedule_slices`].
    #[inline]
    pub fn schedule_slices<B>(self, body: B) -> JobHandle
    where
        B: FnMut(D::Slices<'_>, &mut BatchArgs<'_, A>) + Send + 'static,
    {
        let call = PerSlice(
            #[inline(always)]
            |slices: D::Slices<'_>, rows: usize, (body, args): &mut (B, BatchArgs<'_, A>)| {
                body(slices, args);
                A::Packed::advance(args, rows);
            },
        );
        schedule_single(self.query.retype::<D::Static>(), self.args, body, call)
    }

    /// See [`Query::schedule_parallel`].
    #[inline]
    pub fn schedule_parallel(
        self,
        body: impl Fn(D::Item<'_>, &mut BatchArgs<'_, A>) + Send + Sync + 'static,
    ) -> JobHandle
    where
        A: ParallelArgs,
    {
        let body = PerEntity(
            #[inline(always)]
            move |item: D::Item<'_>, args: &mut BatchArgs<'_, A>| {
                body(item, args);
                A::Packed::advance(args, 1);
            },
        );
        schedule_batches(self.query.retype::<D::Static>(), self.args, body)
    }

    /// See [`Query::schedule_parallel_slices`].
    #[inline]
    pub fn schedule_parallel_slices(
        self,
        body: impl Fn(D::Slices<'_>, &mut BatchArgs<'_, A>) + Send + Sync + 'static,
    ) -> JobHandle
    where
        A: ParallelArgs,
    {
        let body = PerSlice(
            #[inline(always)]
            move |slices: D::Slices<'_>, rows: usize, args: &mut BatchArgs<'_, A>| {
                body(slices, args);
                A::Packed::advance(args, rows);
            },
        );
        schedule_batches(self.query.retype::<D::Static>(), self.args, body)
    }
}

/// Schedules a job whose batches may run on any threads.
#[inline]
fn schedule_batches<D, F, A, B>(query: Query<'_, D, F>, mut args: A, body: B) -> JobHandle
where
    D: QueryData + 'static,
    F: QueryFilter,
    A: JobArgs<Packed: Duplicable>,
    B: for<'j> LoopBody<D, BatchArgs<'j, A>> + Send + Sync + 'static,
{
    // Arguments with a `begin` or `finish` stage have work even if there are no rows: a container
    // that the job fills must still be emptied.
    if query.matches.rows == 0 && !A::Packed::HAS_STAGES {
        return query.after.unwrap_or_default();
    }
    let (context, plan, pass) = (query.context, Some(&*query.matches.plan), query.pass());
    let CostEstimate { is_small, take_sample } = query.estimate_cost();
    let batches = pass.batch_count();
    let staged = StagedArgs::new(&mut args, context, batches);
    match wait_or_list_dependencies(context, plan, &args, query.after.as_slice(), is_small) {
        None => {
            // SAFETY: the dependencies are complete (ORDERED). The query and the arguments are
            // consumed, and conflict with no other parameter (EXCLUSIVE).
            unsafe { run_all_batches(&pass, take_sample, &body, &staged) };
            JobHandle::default()
        }
        Some(after) => {
            // SAFETY: the job owns the pass, and drops it before the world is next lent (QUIET).
            let pass = unsafe { pass.detach() };
            // SAFETY: as above, since the scheduler runs each batch once, after the dependencies
            // (JOB-1).
            let work = move |batch| unsafe { run_batch(&pass, batch, take_sample, &body, &staged) };
            queue_batches(context, plan, args, after, batches, work)
        }
    }
}

/// Runs one batch of a parallel job, with that batch's copy of the arguments.
///
/// # Safety
///
/// As for [`QueryPass::visit_batch`] and [`StagedArgs::open_batch`].
#[inline]
pub(super) unsafe fn run_batch<D: QueryData, P: Duplicable>(
    pass: &QueryPass<'_, D>,
    batch: usize,
    take_sample: bool,
    body: &impl for<'j> LoopBody<D, P::Local<'j>>,
    staged: &StagedArgs<P>,
) {
    // SAFETY: passed on to the caller.
    unsafe {
        if let Some(mut args) = staged.open_batch(pass.store, batch, |any| pass.count_batch(any)) {
            pass.visit_batch(batch, take_sample, body, &mut args);
            staged.close_batch(pass.store, batch, args);
        }
    }
}

/// Runs the whole of a parallel job on this thread.
///
/// The result must be the one that workers would give. So the job is still run batch by batch,
/// unless neither the closure nor the arguments could tell the difference.
///
/// # Safety
///
/// As for [`run_batch`], for every batch.
#[inline]
pub(super) unsafe fn run_all_batches<D, P, B>(
    pass: &QueryPass<'_, D>,
    take_sample: bool,
    body: &B,
    staged: &StagedArgs<P>,
) where
    D: QueryData,
    P: Duplicable,
    B: for<'j> LoopBody<D, P::Local<'j>>,
{
    let started = take_sample.then(Instant::now);
    // SAFETY: passed on to the caller.
    unsafe {
        if const { !StagedArgs::<P>::IGNORES_BATCHES || <B as LoopBody<D, _>>::TAKES_SLICES } {
            for batch in 0..pass.batch_count() {
                run_batch(pass, batch, false, body, staged);
            }
        } else if let Some(mut args) = staged.open_batch(pass.store, 0, |_| 0) {
            pass.visit_few_or_all(body, &mut args);
            staged.close_batch(pass.store, 0, args);
        }
    }
    pass.matches.cost.record(started, pass.matches.rows);
}

/// Schedules a job that visits every row on one thread. The user's `closure` is a `FnMut`, so it
/// travels beside the arguments in the loop's state, where `body` calls it.
#[inline]
fn schedule_single<D, F, A, C, B>(
    query: Query<'_, D, F>,
    mut args: A,
    closure: C,
    body: B,
) -> JobHandle
where
    D: QueryData + 'static,
    F: QueryFilter,
    A: JobArgs,
    C: Send + 'static,
    B: for<'j> LoopBody<D, (C, BatchArgs<'j, A>)> + Send + 'static,
{
    if query.matches.rows == 0 && !A::Packed::HAS_STAGES {
        return query.after.unwrap_or_default();
    }
    let (context, plan, pass) = (query.context, Some(&*query.matches.plan), query.pass());
    let CostEstimate { is_small, take_sample } = query.estimate_cost();
    let staged = StagedArgs::new(&mut args, context, 1);
    let work = move |pass: &QueryPass<'_, D>| {
        let started = take_sample.then(Instant::now);
        // SAFETY: both calls of `work` come after the dependencies (ORDERED), and this is the only
        // batch. The query and the arguments are consumed, and conflict with no other parameter
        // (EXCLUSIVE).
        unsafe {
            let Some(args) = staged.open_batch(pass.store, 0, |_| pass.count()) else { return };
            let mut local = (closure, args);
            pass.visit_all(&body, &mut local);
            drop(local.0);
            staged.close_batch(pass.store, 0, local.1);
        }
        pass.matches.cost.record(started, pass.matches.rows);
    };
    match wait_or_list_dependencies(context, plan, &args, query.after.as_slice(), is_small) {
        None => {
            work(&pass);
            JobHandle::default()
        }
        Some(after) => {
            // SAFETY: the job owns the pass, and drops it before the world is next lent (QUIET).
            let pass = unsafe { pass.detach() };
            queue_single(context, plan, args, after, move || work(&pass))
        }
    }
}
