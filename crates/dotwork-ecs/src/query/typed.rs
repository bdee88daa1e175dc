//! The typed query, and its use on the calling thread. Its jobs are in `crate::job`.

#![allow(unsafe_code)]

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use dotwork_jobs::JobHandle;
use dotwork_storage::__ecs::short_type_name;
use dotwork_storage::{Entity, SPAN_ROWS, Store, Tick};

use super::cost::CostEstimate;
use super::iter::{Iter, RowSource};
use super::pass::{LoopBody, PerEntity, PerSlice, QueryPass, visit_few_rows};
use super::selection::SelectionForm;
use super::{Fetch, MatchedChunks, QueryData, QueryFilter, ReadOnlyData};
use crate::context::CallerContext;

/// The entities that have the data `D` and pass the filter `F`. It is a system parameter, and comes
/// from [`World::query`](crate::World::query) too.
///
/// Entities come in an order that depends only on the calls made to the world. Methods that run on
/// the calling thread first wait for the jobs that conflict with the query, and for no others.
pub struct Query<'w, D: QueryData, F: QueryFilter = ()> {
    pub(crate) context: CallerContext<'w>,
    pub(crate) fetch: D::Fetch,
    /// Owned once a shared-value filter has narrowed it.
    pub(crate) matches: Cow<'w, Arc<MatchedChunks>>,
    pub(crate) since: Tick,
    pub(crate) after: Option<JobHandle>,
    /// Spans in a batch, if the user chose.
    pub(crate) grain: Option<usize>,
    pub(super) terms: PhantomData<fn(D, F) -> (D, F)>,
}

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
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

    /// The entities that match, in order.
    pub fn entities(&self) -> Vec<Entity> {
        let (store, source) = (self.context.core.store(), self.select(SelectionForm::RunsOnly));
        (source.rows().runs.iter())
            .flat_map(|run| &store.chunk(run.chunk).entities()[run.rows()])
            .copied()
            .collect()
    }

    /// Calls `body` for each entity, on this thread.
    ///
    /// The loop uses AVX2 where the processor has it. That reaches as far as the compiler inlines,
    /// so mark a long closure `#[inline(always)]`, or the system [`#[simd]`](macro@crate::simd).
    #[inline]
    pub fn for_each<B: FnMut(D::Item<'_>)>(&mut self, mut body: B) {
        let call = PerEntity(
            #[inline(always)]
            |item: D::Item<'_>, body: &mut B| body(item),
        );
        self.visit_here(&call, &mut body);
    }

    /// Calls `body` for each run of consecutive entities, on this thread. The slices of one call
    /// have one length. Without filters on bits or changes, a run is a whole chunk.
    #[inline]
    pub fn for_each_slice<B: FnMut(D::Slices<'_>)>(&mut self, mut body: B) {
        let call = PerSlice(
            #[inline(always)]
            |slices: D::Slices<'_>, _: usize, body: &mut B| body(slices),
        );
        self.visit_here(&call, &mut body);
    }

    /// Iterates over data that is only read.
    #[inline(always)]
    pub fn iter(&self) -> Iter<'w, D>
    where
        D: ReadOnlyData,
    {
        // SAFETY: the query only reads.
        unsafe { self.items() }
    }

    /// Iterates over data that may be written.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> Iter<'_, D> {
        self.reborrow().into_iter()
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

    /// Gathers what a pass over the query needs. It does not wait for jobs.
    #[inline]
    pub(crate) fn pass(&self) -> QueryPass<'_, D> {
        let (core, store) = (self.context.core, self.context.core.store());
        QueryPass {
            store,
            matches: Cow::Borrowed(&self.matches),
            fetch: self.fetch,
            since: self.since,
            now: store.now(),
            simd: core.simd,
            grain: self.grain,
        }
    }

    /// Whether the query's next job or parallel loop is worth other threads.
    #[inline]
    pub(crate) fn estimate_cost(&self) -> CostEstimate {
        self.matches.cost.estimate(self.matches.rows, self.context.core.scheduler.workers())
    }

    /// Visits every matching row on this thread.
    #[inline(always)]
    fn visit_here<L>(&mut self, body: &impl LoopBody<D, L>, local: &mut L) {
        let core = self.context.core;
        let has_no_wait = core.tracker.is_idle() && self.after.is_none();
        if has_no_wait && let Some(few) = self.matches.few {
            let store = core.store();
            // SAFETY: the matches are current (MATCHED), no job is running (ORDERED), other
            // parameters do not conflict (EXCLUSIVE), and `&mut self` excludes this query's other
            // items.
            unsafe { visit_few_rows(store, self.fetch, few, store.now(), body, local) };
        } else {
            self.wait_and_visit(body, local);
        }
    }

    /// The general case of [`visit_here`](Self::visit_here). It is not inlined, so that a system
    /// with a few entities does not pay for its stack frame.
    #[inline(never)]
    fn wait_and_visit<L>(&mut self, body: &impl LoopBody<D, L>, local: &mut L) {
        self.ready();
        // SAFETY: as in `visit_here`, since `ready` has finished the conflicting jobs.
        unsafe { self.pass().visit_all(body, local) };
    }

    /// The rows that match now.
    #[inline]
    pub(super) fn select(&self, form: SelectionForm) -> RowSource<'w> {
        let store = self.ready();
        match self.matches {
            Cow::Borrowed(matches) if !matches.plan.filters_rows => {
                RowSource::Runs(&matches.chunks)
            }
            _ => RowSource::Selected(self.matches.select(store, self.since, form)),
        }
    }

    /// The same query under another spelling of its data, such as `D::Static`.
    #[inline(always)]
    pub(crate) fn retype<Q: QueryData<Fetch = D::Fetch>>(self) -> Query<'w, Q, F> {
        let Self { context, fetch, matches, since, after, grain, .. } = self;
        Query { context, fetch, matches, since, after, grain, terms: PhantomData }
    }

    /// The store, and the runs of rows that match now.
    pub(crate) fn matching_runs(&self) -> (&'w Store, RowSource<'w>) {
        (self.context.core.store(), self.select(SelectionForm::RunsOnly))
    }

    /// Jobs cannot change which entities match unless a filter looks at bits or stamps.
    #[inline]
    pub(super) fn store_for_filters(&self) -> &'w Store {
        match self.matches.plan.filters_rows {
            true => self.ready(),
            false => self.context.core.store(),
        }
    }

    pub(super) fn name() -> String {
        match F::PASSES_ALL {
            true => format!("Query<{}>", short_type_name::<D>()),
            false => format!("Query<{}, {}>", short_type_name::<D>(), short_type_name::<F>()),
        }
    }

    /// # Safety
    ///
    /// This query must give nothing that conflicts during `'w`.
    #[inline(always)]
    unsafe fn items(&self) -> Iter<'w, D> {
        let source = self.select(SelectionForm::RunsAndWords);
        let store = self.context.core.store();
        // SAFETY: `select` finished the conflicting jobs (ORDERED), and other parameters do not
        // conflict (EXCLUSIVE).
        unsafe { Iter::new(self.fetch.tables(store), source, store.now()) }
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
