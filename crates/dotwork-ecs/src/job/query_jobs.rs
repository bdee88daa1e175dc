//! The methods by which a query uses other threads.

use std::fmt;

use dotwork_jobs::JobHandle;

use super::args::{JobArgs, Local, ParallelArgs};
use crate::query::{Each, EachMut, Sliced, SlicedMut};
use crate::{Query, QueryData, QueryFilter};

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    /// As [`for_each`](Self::for_each), on the world's workers. It returns when all are done, so
    /// `body` may borrow.
    #[inline]
    pub fn par_for_each(&mut self, body: impl Fn(D::Item<'_>) + Sync) {
        self.run_batches::<D>(&Each(item_alone::<D, _>(body)));
    }

    /// As [`for_each_slice`](Self::for_each_slice), on the world's workers. A run ends where a batch
    /// does, for any number of workers.
    #[inline]
    pub fn par_for_each_slice(&mut self, body: impl Fn(D::Slices<'_>) + Sync) {
        self.run_batches::<D>(&Sliced(slices_alone::<D, _>(body)));
    }

    /// Reduces the entities to one value, on the world's workers.
    ///
    /// Each batch starts from a copy of `identity`, and `add` takes its entities in order. `combine`
    /// then folds the batches' values from first to last. So even a sum of floats has the same bits
    /// for any number of workers. For a job that the system does not wait for, [`fill`](crate::fill)
    /// a `dotwork::containers::Reduction`.
    ///
    /// ```
    /// # extern crate self as dotwork; use dotwork_ecs::*;
    /// #[derive(Component, Clone)]
    /// struct Mass(f32);
    /// # fn main() {
    /// let mut world = World::new();
    /// world.spawn_batch(vec![Mass(0.5); 1000]);
    /// let total = world.query::<&Mass>().par_reduce(0.0, |mass, sum| *sum += mass.0, |a, b| a + b);
    /// assert_eq!(total, 500.0);
    /// # }
    /// ```
    pub fn par_reduce<T: Clone + Send + 'static>(
        &mut self,
        identity: T,
        add: impl Fn(D::Item<'_>, &mut T) + Sync,
        combine: impl FnMut(T, T) -> T,
    ) -> T {
        self.reduce_batches::<D, T>(identity, &Each(add), combine)
    }

    /// Gives the job that is scheduled next some [arguments](JobArgs), such as lookups, resources,
    /// events and commands.
    pub fn with<A: JobArgs>(self, args: A) -> QueryJob<'w, D, F, A> {
        QueryJob { query: self, args }
    }
}

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// Schedules a job that calls `body` for each entity, in order, on one thread.
    ///
    /// The job starts after the earlier ones that it conflicts with, and ends before the frame does;
    /// outside a system, before this returns. Work that has proved small runs at once instead.
    #[inline]
    pub fn schedule(self, body: impl FnMut(D::Item<'_>) + Send + 'static) -> JobHandle {
        self.with(()).schedule(item_mut_alone::<D::Static, _>(body))
    }

    /// As [`schedule`](Self::schedule), for each run of consecutive entities.
    #[inline]
    pub fn schedule_slices(self, body: impl FnMut(D::Slices<'_>) + Send + 'static) -> JobHandle {
        self.with(()).schedule_slices(slices_mut_alone::<D::Static, _>(body))
    }

    /// As [`schedule`](Self::schedule), with the entities shared out among all the workers.
    #[inline]
    pub fn schedule_parallel(
        self,
        body: impl Fn(D::Item<'_>) + Send + Sync + 'static,
    ) -> JobHandle {
        self.with(()).schedule_parallel(item_alone::<D::Static, _>(body))
    }

    /// As [`schedule_parallel`](Self::schedule_parallel), for each run of consecutive entities.
    #[inline]
    pub fn schedule_parallel_slices(
        self,
        body: impl Fn(D::Slices<'_>) + Send + Sync + 'static,
    ) -> JobHandle {
        self.with(()).schedule_parallel_slices(slices_alone::<D::Static, _>(body))
    }
}

/// A query and the arguments for its job, from [`Query::with`]. Each closure takes the arguments
/// after the data.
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

impl<D: QueryData, F: QueryFilter, A: JobArgs> QueryJob<'_, D, F, A> {
    /// See [`Query::schedule`].
    #[inline]
    pub fn schedule<B>(self, body: B) -> JobHandle
    where
        B: FnMut(D::Item<'_>, &mut Local<'_, A>) + Send + 'static,
    {
        self.query.schedule_serial::<D::Static, A, B, _>(self.args, body, EachMut)
    }

    /// See [`Query::schedule_slices`].
    #[inline]
    pub fn schedule_slices<B>(self, body: B) -> JobHandle
    where
        B: FnMut(D::Slices<'_>, &mut Local<'_, A>) + Send + 'static,
    {
        self.query.schedule_serial::<D::Static, A, B, _>(self.args, body, SlicedMut)
    }

    /// See [`Query::schedule_parallel`].
    #[inline]
    pub fn schedule_parallel(
        self,
        body: impl Fn(D::Item<'_>, &mut Local<'_, A>) + Send + Sync + 'static,
    ) -> JobHandle
    where
        A: ParallelArgs,
    {
        self.query.schedule_batches::<D::Static, A, _>(self.args, Each(body))
    }

    /// See [`Query::schedule_parallel_slices`].
    #[inline]
    pub fn schedule_parallel_slices(
        self,
        body: impl Fn(D::Slices<'_>, &mut Local<'_, A>) + Send + Sync + 'static,
    ) -> JobHandle
    where
        A: ParallelArgs,
    {
        self.query.schedule_batches::<D::Static, A, _>(self.args, Sliced(body))
    }
}

/// Declares a function that lets a closure be called with arguments, of which it has none.
macro_rules! without_arguments {
    ($($name:ident: $call:ident($data:ident);)*) => {$(
        #[inline(always)]
        #[allow(unused_mut)]
        fn $name<D: QueryData, B: $call(D::$data<'_>)>(
            mut body: B,
        ) -> impl $call(D::$data<'_>, &mut ()) {
            #[inline(always)]
            move |data, ()| body(data)
        }
    )*};
}

without_arguments! {
    item_alone: Fn(Item);
    item_mut_alone: FnMut(Item);
    slices_alone: Fn(Slices);
    slices_mut_alone: FnMut(Slices);
}
