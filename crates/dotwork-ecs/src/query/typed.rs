//! The typed query, and its use on the calling thread. Its jobs are in `crate::job`.

#![allow(unsafe_code)]

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use dotwork_jobs::JobHandle;
use dotwork_storage::__ecs::short_type_name;
use dotwork_storage::{ChunkId, Entity, Error, SPAN_ROWS, SharedComponent, Store, Tick};

use super::RowSource;
use super::selection::Form;
use super::terms::Terms;
use super::walk::{EachAlone, SlicedAlone};
use super::{
    Fetch, Iter, MatchCache, Matches, QueryData, QueryFilter, QueryPlan, ReadOnlyData, Visit, Walk,
};
use crate::context::CallerContext;

/// Registers a query's types, and plans it. Panics if its data clashes with itself (EXCLUSIVE).
#[track_caller]
pub(super) fn plan_query<D: Fetch, F: QueryFilter>(
    store: &mut Store,
    mut terms: Terms,
) -> (D, QueryPlan) {
    let fetch = D::register(store, &mut terms);
    F::register(store, &mut terms);
    match QueryPlan::new(&terms, store) {
        Ok(plan) => (fetch, plan),
        Err(component) => panic!(
            "a query writes `{}` and asks for it a second time; remove one of the two terms",
            store.info(component).name()
        ),
    }
}

/// What a query remembers about one store.
pub struct QueryState<D: QueryData, F> {
    fetch: D::Fetch,
    pub(crate) cache: MatchCache,
    filter: PhantomData<fn(F) -> F>,
}

impl<D: QueryData, F: QueryFilter> QueryState<D, F> {
    #[track_caller]
    pub(crate) fn new(store: &mut Store) -> Self {
        let (fetch, plan) = plan_query::<D::Fetch, F>(store, Terms::default());
        Self { fetch, cache: MatchCache::new(plan), filter: PhantomData }
    }

    /// # Safety
    ///
    /// The context's store must be the one given to `new`. For `'w`, nothing on this thread may
    /// conflict with the query (EXCLUSIVE).
    #[inline]
    pub(crate) unsafe fn open<'w>(&'w mut self, context: CallerContext<'w>) -> Query<'w, D, F> {
        Query {
            context,
            fetch: self.fetch,
            matches: Cow::Borrowed(self.cache.current(context.core)),
            since: context.caller.last_run,
            after: None,
            grain: None,
            terms: PhantomData,
        }
    }
}

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    /// Finishes the jobs that conflict with the query (ORDERED), and gives the store.
    #[inline]
    pub(crate) fn ready(&self) -> &'w Store {
        self.after.iter().for_each(JobHandle::complete);
        self.context.core.tracker.wait_for(&self.matches.plan);
        self.context.core.store()
    }

    /// Describes a pass, without waiting for jobs.
    #[inline]
    pub(crate) fn walk(&self) -> Walk<'_, D::Fetch> {
        let (core, store) = (self.context.core, self.context.core.store());
        let (fetch, since, now) = (self.fetch, self.since, store.now());
        Walk { store, matches: &self.matches, fetch, since, now, simd: core.simd }
    }

    /// Visits every row on this thread.
    #[inline(always)]
    pub(crate) fn visit_here<Q: QueryData<Fetch = D::Fetch>, L>(
        &mut self,
        body: &impl Visit<Q, L>,
        local: &mut L,
    ) {
        let is_free = self.context.core.tracker.is_idle() && self.after.is_none();
        // SAFETY: no job is running (ORDERED), other parameters do not conflict (EXCLUSIVE), and
        // `&mut self` excludes this query's other items.
        if !(is_free && unsafe { self.walk().all_if_few(body, local) }) {
            self.wait_and_visit(body, local);
        }
    }

    /// Kept apart, so that a system with a few entities does not pay for this one's stack frame.
    #[inline(never)]
    fn wait_and_visit<Q: QueryData<Fetch = D::Fetch>, L>(
        &mut self,
        body: &impl Visit<Q, L>,
        local: &mut L,
    ) {
        self.ready();
        // SAFETY: as in `visit_here`, now that conflicting jobs are done.
        unsafe { self.walk().all(body, local) };
    }

    /// The rows that match now.
    #[inline]
    fn select(&self, form: Form) -> RowSource<'w> {
        let store = self.ready();
        match self.matches {
            Cow::Borrowed(matches) if !matches.plan.filters_rows => {
                RowSource::Runs(&matches.chunks)
            }
            _ => RowSource::Selected(self.matches.select(store, self.since, form)),
        }
    }
}

/// The entities that have the data `D` and pass the filter `F`. It is a system parameter, and comes
/// from [`World::query`](crate::World::query) too.
///
/// Entities come in an order that depends only on the calls made to the world. Methods that run on
/// the calling thread first wait for the jobs that conflict with the query, and for no others.
pub struct Query<'w, D: QueryData, F: QueryFilter = ()> {
    pub(crate) context: CallerContext<'w>,
    pub(crate) fetch: D::Fetch,
    /// Owned once a shared-value filter has narrowed it.
    pub(crate) matches: Cow<'w, Arc<Matches>>,
    pub(crate) since: Tick,
    pub(crate) after: Option<JobHandle>,
    /// Spans in a batch, if the user chose.
    pub(crate) grain: Option<usize>,
    terms: PhantomData<fn(D, F) -> (D, F)>,
}

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    /// The same query under another spelling of its data, such as `D::Static`.
    #[inline(always)]
    pub(crate) fn retype<Q: QueryData<Fetch = D::Fetch>>(self) -> Query<'w, Q, F> {
        let Self { context, fetch, matches, since, after, grain, .. } = self;
        Query { context, fetch, matches, since, after, grain, terms: PhantomData }
    }

    /// The store, and the runs of rows that match now.
    pub(crate) fn matching_runs(&self) -> (&'w Store, RowSource<'w>) {
        (self.context.core.store(), self.select(Form::RunsOnly))
    }

    /// Keeps only the entities whose shared component equals `value`. Several such filters must all
    /// hold.
    ///
    /// This calls `==` once for each of the query's chunks. Where there are thousands, as with a
    /// value for each cell of a map, use [`with_shared_exact`](Self::with_shared_exact).
    #[must_use]
    pub fn with_shared<T: SharedComponent + PartialEq>(mut self, value: &T) -> Self {
        let (store, matches) = (self.context.core.store(), &self.matches);
        let component = store.find::<T>();
        let has_value = |&chunk: &ChunkId| {
            let chunk = store.chunk(chunk);
            // Shared values never change in place, so no job can be writing one.
            component.is_some_and(|component| chunk.shared(component).is_some())
                && store.get::<T>(chunk.entities()[0]).is_ok_and(|shared| shared == value)
        };
        let chunks = matches.chunks.iter().map(|run| run.chunk).filter(has_value);
        self.matches = Cow::Owned(Arc::new(matches.narrowed(store, chunks)));
        self
    }

    /// Keeps only the entities whose shared component has the same bits as `value` in every field.
    /// That is the test by which the world sorts entities into chunks, so `0.0` is not `-0.0`.
    ///
    /// The value is looked up in an index, so the cost is only that of the chunks that have it.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// #[component(shared)]
    /// struct MapCell(i32, i32);
    ///
    /// let mut world = World::new();
    /// let trees = world.spawn_batch([(); 100]);
    /// for (x, &tree) in (0..).zip(&trees) {
    ///     world.set_shared(tree, MapCell(x, 0)).unwrap();
    /// }
    /// let found = world.query::<Entity>().with_shared_exact(&MapCell(7, 0)).entities();
    /// assert_eq!(found, [trees[7]]);
    /// ```
    #[must_use]
    pub fn with_shared_exact<T: SharedComponent>(mut self, value: &T) -> Self {
        let (store, matches) = (self.context.core.store(), &self.matches);
        let mut chunks = store.chunks_sharing(value);
        let narrowed = match matches {
            Cow::Borrowed(_) => {
                chunks.retain(|&id| {
                    matches.plan.accepts(store.archetype(store.chunk(id).archetype()))
                });
                store.sort_chunks(&mut chunks);
                matches.narrowed(store, chunks.into_iter())
            }
            // An earlier filter on a shared value has left out chunks that the plan accepts.
            Cow::Owned(_) => {
                chunks.sort_unstable_by_key(|id| id.index());
                let has_value = |id: &ChunkId| {
                    chunks.binary_search_by_key(&id.index(), |id| id.index()).is_ok()
                };
                matches
                    .narrowed(store, matches.chunks.iter().map(|run| run.chunk).filter(has_value))
            }
        };
        self.matches = Cow::Owned(Arc::new(narrowed));
        self
    }

    /// Makes change and order filters pass what is newer than `tick`, which comes from
    /// [`World::checkpoint`](crate::World::checkpoint). Outside a system they otherwise pass
    /// everything.
    #[must_use]
    pub fn since(mut self, tick: Tick) -> Self {
        self.since = tick;
        self
    }

    /// Makes the query's work wait for `job` as well.
    #[must_use]
    pub fn after(mut self, job: &JobHandle) -> Self {
        self.after = Some(JobHandle::combine(self.after.iter().chain([job])));
        self
    }

    /// Cuts parallel work into batches of this many rows, rounded up to a multiple of 128. Otherwise
    /// there are about 32 batches, of 8,192 rows at most.
    #[must_use]
    pub fn grain(mut self, rows: usize) -> Self {
        self.grain = Some(rows.div_ceil(SPAN_ROWS).max(1));
        self
    }

    /// A copy for a method that consumes the query, such as [`schedule`](Self::schedule).
    pub fn reborrow(&mut self) -> Query<'_, D, F> {
        let Self { context, fetch, ref matches, since, ref after, grain, terms } = *self;
        let (matches, after) = (matches.clone(), after.clone());
        Query { context, fetch, matches, since, after, grain, terms }
    }

    /// How many entities match.
    pub fn count(&self) -> usize {
        self.matches.count(self.store_for_filters(), self.since)
    }

    /// Whether no entity matches.
    pub fn is_empty(&self) -> bool {
        let mut masks = self.matches.masks(self.store_for_filters(), self.since);
        masks.all(|mask| mask == 0)
    }

    /// Whether `entity` matches.
    pub fn contains(&self, entity: Entity) -> bool {
        self.store_for_filters();
        self.find(entity).is_some()
    }

    /// The entities that match, in order.
    pub fn entities(&self) -> Vec<Entity> {
        let (store, source) = (self.context.core.store(), self.select(Form::RunsOnly));
        (source.rows().runs.iter())
            .flat_map(|run| &store.chunk(run.chunk).entities()[run.rows()])
            .copied()
            .collect()
    }

    /// Jobs cannot change which entities match unless a filter looks at bits or stamps.
    #[inline]
    fn store_for_filters(&self) -> &'w Store {
        match self.matches.plan.filters_rows {
            true => self.ready(),
            false => self.context.core.store(),
        }
    }

    /// Calls `body` for each entity, on this thread.
    ///
    /// The loop uses AVX2 where the processor has it. That reaches as far as the compiler inlines,
    /// so mark a long closure `#[inline(always)]`, or the system [`#[simd]`](macro@crate::simd).
    #[inline]
    pub fn for_each<B: FnMut(D::Item<'_>)>(&mut self, mut body: B) {
        self.visit_here::<D, B>(&EachAlone, &mut body);
    }

    /// Calls `body` for each run of consecutive entities, on this thread. The slices of one call
    /// have one length. Without filters on bits or changes, a run is a whole chunk.
    #[inline]
    pub fn for_each_slice<B: FnMut(D::Slices<'_>)>(&mut self, mut body: B) {
        self.visit_here::<D, B>(&SlicedAlone, &mut body);
    }

    /// Iterates over data that may be written.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> Iter<'_, D> {
        self.reborrow().into_iter()
    }

    /// The data of one entity, for writing.
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Result<D::Item<'_>, Error> {
        // SAFETY: the item borrows the query exclusively.
        unsafe { self.item_of(entity) }
    }

    /// The data of the only entity that matches, for writing.
    pub fn single_mut(&mut self) -> Result<D::Item<'_>, Error> {
        self.try_single_mut()?.ok_or_else(|| Self::not_singleton(0))
    }

    /// As [`single_mut`](Self::single_mut), but `None` if no entity matches.
    pub fn try_single_mut(&mut self) -> Result<Option<D::Item<'_>>, Error> {
        self.only_entity()?.map(|entity| self.get_mut(entity)).transpose()
    }

    fn only_entity(&self) -> Result<Option<Entity>, Error> {
        let store = self.context.core.store();
        match self.select(Form::RunsOnly).rows().runs {
            [] => Ok(None),
            [run] if run.rows().len() == 1 => {
                Ok(Some(store.chunk(run.chunk).entities()[run.rows().start]))
            }
            runs => Err(Self::not_singleton(runs.iter().map(|run| run.rows().len()).sum())),
        }
    }

    #[cold]
    fn not_singleton(count: usize) -> Error {
        Error::NotSingleton { query: Self::name().into(), count }
    }

    fn name() -> String {
        match F::PASSES_ALL {
            true => format!("Query<{}>", short_type_name::<D>()),
            false => format!("Query<{}, {}>", short_type_name::<D>(), short_type_name::<F>()),
        }
    }

    /// # Safety
    ///
    /// `'a` must be within `'w`, and this query must give nothing that conflicts during it.
    #[inline]
    pub(super) unsafe fn item_of<'a>(&self, entity: Entity) -> Result<D::Item<'a>, Error> {
        let store = self.ready();
        let Some((columns, row)) = self.find(entity) else {
            return Err(self.matches.plan.refusal(store, entity));
        };
        // SAFETY: the row is in use (RECORDS) and matches, so other parameters leave it alone
        // (EXCLUSIVE). Conflicting jobs are done (ORDERED).
        unsafe {
            D::Fetch::stamp(columns, row / SPAN_ROWS, store.now());
            Ok(D::item(D::Fetch::item(columns, row)))
        }
    }

    /// The columns and row of `entity`, if it matches. The jobs that could change that must be done.
    fn find(&self, entity: Entity) -> Option<(<D::Fetch as Fetch>::Columns, usize)> {
        let (store, matches) = (self.context.core.store(), &self.matches);
        let at = store.entity_table().locate(entity)?;
        let columns = D::Fetch::open(self.fetch.tables(store), at.chunk)?;
        let is_match = matches.plan.admits(store, at, self.since)
            && (matches!(matches, Cow::Borrowed(_))
                || matches.chunks.iter().any(|run| run.chunk == at.chunk));
        is_match.then_some((columns, at.row))
    }

    /// # Safety
    ///
    /// This query must give nothing that conflicts during `'w`.
    #[inline(always)]
    unsafe fn items(&self) -> Iter<'w, D> {
        let source = self.select(Form::RunsAndWords);
        let store = self.context.core.store();
        // SAFETY: `select` finished the conflicting jobs (ORDERED), and other parameters do not
        // conflict (EXCLUSIVE).
        unsafe { Iter::new(self.fetch.tables(store), source, store.now()) }
    }
}

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    /// Iterates over data that is only read.
    #[inline(always)]
    pub fn iter(&self) -> Iter<'w, D>
    where
        D: ReadOnlyData,
    {
        // SAFETY: the query only reads.
        unsafe { self.items() }
    }

    /// The data of one entity. The error says which term excludes it.
    #[inline]
    pub fn get(&self, entity: Entity) -> Result<D::Item<'w>, Error>
    where
        D: ReadOnlyData,
    {
        // SAFETY: the query only reads.
        unsafe { self.item_of(entity) }
    }

    /// The data of the only entity that matches. The error gives the count.
    pub fn single(&self) -> Result<D::Item<'w>, Error>
    where
        D: ReadOnlyData,
    {
        self.try_single()?.ok_or_else(|| Self::not_singleton(0))
    }

    /// As [`single`](Self::single), but `None` if no entity matches. Several are still an error.
    pub fn try_single(&self) -> Result<Option<D::Item<'w>>, Error>
    where
        D: ReadOnlyData,
    {
        self.only_entity()?.map(|entity| self.get(entity)).transpose()
    }
}

impl<'w, D: QueryData, F: QueryFilter> IntoIterator for Query<'w, D, F> {
    type Item = D::Item<'w>;
    type IntoIter = Iter<'w, D>;

    #[inline(always)]
    fn into_iter(self) -> Iter<'w, D> {
        // SAFETY: the query is consumed.
        unsafe { self.items() }
    }
}

impl<'w, D: ReadOnlyData, F: QueryFilter> IntoIterator for &Query<'w, D, F> {
    type Item = D::Item<'w>;
    type IntoIter = Iter<'w, D>;

    #[inline(always)]
    fn into_iter(self) -> Iter<'w, D> {
        self.iter()
    }
}

impl<'q, D: QueryData, F: QueryFilter> IntoIterator for &'q mut Query<'_, D, F> {
    type Item = D::Item<'q>;
    type IntoIter = Iter<'q, D>;

    #[inline(always)]
    fn into_iter(self) -> Iter<'q, D> {
        self.iter_mut()
    }
}

impl<D: QueryData, F: QueryFilter> fmt::Debug for Query<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Self::name())
    }
}
