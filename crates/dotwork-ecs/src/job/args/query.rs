//! A second query as an argument, for a job that compares each of its rows with many others. The
//! job's closure gets a [`QueryView`], which can only iterate.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};
use std::{fmt, ptr};

use dotwork_jobs::JobHandle;
use dotwork_storage::{Store, Tick};

use super::{Access, Duplicable, JobArgs, JobBatch, PackContext, Packed, Sealed};
use crate::context::StorePointer;
use crate::query::{Fetch, MatchedChunks, RowRun, RowSelection, RowSource, SelectionForm};
use crate::{Iter, Query, QueryData, QueryFilter, ReadOnlyData};

/// What a job gets for a [`Query`] among its arguments: the entities that matched when the job
/// began, to go through as often as it likes.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Lamp(f32);
///
/// #[derive(Component)]
/// struct Brightness(f32);
///
/// fn light(walls: Query<&mut Brightness>, lamps: Query<&Lamp>) {
///     walls.with(lamps).schedule_parallel(|wall, lamps| {
///         wall.0 = lamps.iter().map(|lamp| lamp.0).sum();
///     });
/// }
///
/// let mut world = World::new();
/// world.spawn_batch([Lamp(0.25), Lamp(0.5)]);
/// let wall = world.spawn(Brightness(0.0));
/// world.add_system(light).update(0.1).unwrap();
/// assert_eq!(world.get::<Brightness>(wall).unwrap().0, 0.75);
/// ```
pub struct QueryView<'j, D: QueryData> {
    store: &'j Store,
    fetch: D::Fetch,
    runs: &'j [RowRun],
    now: Tick,
    data: PhantomData<fn(D) -> D>,
}

impl<D: QueryData> QueryView<'_, D> {
    /// How many entities there are.
    pub fn count(&self) -> usize {
        self.runs.iter().map(|run| run.rows().len()).sum()
    }

    /// Iterates over data that is only read.
    #[inline]
    pub fn iter(&self) -> Iter<'_, D>
    where
        D: ReadOnlyData,
    {
        // SAFETY: the runs are current (MATCHED), and nothing writes the data while the job runs
        // (ORDERED, EXCLUSIVE).
        unsafe { Iter::new(self.fetch.tables(self.store), RowSource::Runs(self.runs), self.now) }
    }

    /// Iterates over data that may be written.
    #[inline]
    pub fn iter_mut(&mut self) -> Iter<'_, D> {
        // SAFETY: as in `iter`. A job whose view writes has only this copy of it, and the iterator
        // borrows that exclusively.
        unsafe { Iter::new(self.fetch.tables(self.store), RowSource::Runs(self.runs), self.now) }
    }
}

impl<D: QueryData> fmt::Debug for QueryView<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueryView").field("count", &self.count()).finish_non_exhaustive()
    }
}

/// A packed [`Query`].
pub struct PackedQuery<D: QueryData> {
    store: StorePointer,
    fetch: D::Fetch,
    matches: Arc<MatchedChunks>,
    /// The rows that pass the filters, found once for all the batches. That happens in `begin`,
    /// since the job's dependencies may still flip bits when it is scheduled.
    selection: OnceLock<Arc<RowSelection>>,
    since: Tick,
    now: Tick,
}

impl<D: QueryData + 'static> Packed for PackedQuery<D> {
    type Local<'j> = QueryView<'j, D>;

    const HAS_STAGES: bool = true;

    unsafe fn begin(&self, _batches: usize, _rows: usize) {
        // SAFETY: the store outlives the job, with no structural change (QUIET).
        let store = unsafe { self.store.get() };
        if self.matches.plan.filters_rows {
            self.selection
                .get_or_init(|| self.matches.select(store, self.since, SelectionForm::RunsOnly));
        }
    }

    unsafe fn open<'j>(&'j self, store: &'j Store, _: &JobBatch) -> QueryView<'j, D> {
        let runs = self.selection.get().map_or(&self.matches.chunks[..], |it| it.rows().runs);
        QueryView { store, fetch: self.fetch, runs, now: self.now, data: PhantomData }
    }
}

// SAFETY: the data is read-only.
unsafe impl<D: ReadOnlyData + 'static> Duplicable for PackedQuery<D> {}

/// Implements `JobArgs` for one way of passing a query. There is no `lent_to`, because a query
/// asks the tracker for its conflicts before each use.
macro_rules! query_args {
    ($argument:ty, D: $data:ident) => {
        impl<D: $data, F: QueryFilter> Sealed for $argument {}

        impl<D: $data, F: QueryFilter> JobArgs for $argument {
            type Packed = PackedQuery<D::Static>;

            fn pack(&mut self, job: PackContext<'_>) -> Self::Packed {
                let core = job.context.core;
                assert!(
                    ptr::eq(self.context.core.store(), core.store()),
                    "a job was given a query of another world; copy the data that it needs instead"
                );
                self.after.iter().for_each(JobHandle::complete);
                PackedQuery {
                    store: core.store_pointer(),
                    fetch: self.fetch,
                    matches: Arc::clone(&self.matches),
                    selection: OnceLock::new(),
                    since: self.since,
                    now: core.store().now(),
                }
            }

            fn accesses(&self, visit: &mut impl FnMut(Access)) {
                Access::of_plan(&self.matches.plan).for_each(visit);
            }
        }
    };
}

query_args!(Query<'_, D, F>, D: QueryData);
query_args!(&Query<'_, D, F>, D: ReadOnlyData);
query_args!(&mut Query<'_, D, F>, D: QueryData);
