//! [`Query`] itself, and its loops on the calling thread. A query is a short-lived view: it borrows
//! its list of chunks from a `QueryState`, and the store from the world. Its jobs are in
//! [`crate::job`].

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
/// from [`World::query`](crate::World::query) too. [`QueryData`] and [`QueryFilter`] list the
/// terms.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Health(u32);
///
/// #[derive(Component)]
/// struct Poison(u32);
///
/// fn sicken(mut victims: Query<(&mut Health, &Poison)>) {
///     victims.for_each(|(health, poison)| health.0 -= poison.0);
/// }
///
/// let mut world = World::new();
/// let knight = world.spawn((Health(10), Poison(3)));
/// world.run(sicken);
/// assert_eq!(world.get::<Health>(knight).unwrap().0, 7);
/// ```
///
/// | To visit the entities | Use |
/// |---|---|
/// | On this thread | [`for_each`](Self::for_each), [`iter`](Self::iter), or a `for` loop |
/// | On all threads, and wait | [`par_for_each`](Self::par_for_each) |
/// | In a job, while later systems run | [`schedule_parallel`](Self::schedule_parallel), [`schedule`](Self::schedule) |
/// | One at a time | [`get`](Self::get), [`single`](Self::single) |
///
/// Entities come in an order that depends only on the calls made to the world. Methods that run on
/// the calling thread first wait for the jobs that conflict with the query, and for no others.
pub struct Query<'w, D: QueryData, F: QueryFilter = ()> {
    pub(crate) context: CallerContext<'w>,
    pub(crate) fetch: D::Fetch,
    /// Borrowed from the query's cache, or owned once a shared-value filter has narrowed the list.
    pub(crate) matches: Cow<'w, Arc<MatchedChunks>>,
    /// Change filters pass what is newer than this.
    pub(crate) since: Tick,
    /// The jobs that the user asked it to wait for, as one handle.
    pub(crate) after: Option<JobHandle>,
    /// Spans in a batch, if the user chose a number.
    pub(crate) grain: Option<usize>,
    pub(super) terms: PhantomData<fn(D, F) -> (D, F)>,
}

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    /// Makes change and order filters pass what is newer than `tick`, which comes from
    /// [`World::checkpoint`](crate::World::checkpoint). Outside a system they otherwise pass
    /// everything.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Score(u32);
    ///
    /// let mut world = World::new();
    /// let player = world.spawn(Score(0));
    /// let shown = world.checkpoint();
    /// assert!(world.query_filtered::<(), Changed<Score>>().since(shown).is_empty());
    /// world.get_mut::<Score>(player).unwrap().0 += 10;
    /// assert!(world.query_filtered::<(), Changed<Score>>().since(shown).contains(player));
    /// ```
    #[must_use]
    pub fn since(mut self, tick: Tick) -> Self {
        self.since = tick;
        self
    }

    /// Makes the query's work wait for `job` as well. Jobs that conflict over the world's data are
    /// ordered without this, so it is for work on other data, such as a task of the
    /// [`Scheduler`](crate::Scheduler).
    ///
    /// ```
    /// use std::sync::{Arc, OnceLock};
    ///
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Height(f32);
    ///
    /// let mut world = World::new();
    /// let tree = world.spawn(Height(0.0));
    /// let terrain = Arc::new(OnceLock::new());
    /// let loaded = terrain.clone();
    /// let loading = world.scheduler().schedule(&[], move || loaded.set(12.0).unwrap());
    /// world.query::<&mut Height>().after(&loading).for_each(|it| it.0 = *terrain.get().unwrap());
    /// assert_eq!(world.get::<Height>(tree).unwrap().0, 12.0);
    /// ```
    #[must_use]
    pub fn after(mut self, job: &JobHandle) -> Self {
        self.after = Some(JobHandle::combine(self.after.iter().chain([job])));
        self
    }

    /// Cuts parallel work into batches of this many rows, rounded up to a multiple of 128.
    /// Otherwise there are about 32 batches, of 8,192 rows at most. Smaller batches balance uneven
    /// work better.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component, Clone)]
    /// struct Walker;
    ///
    /// let mut world = World::new();
    /// world.spawn_batch(vec![Walker; 1024]);
    /// let mut walkers = world.query::<&Walker>().grain(256);
    /// walkers.par_for_each_slice(|batch| assert_eq!(batch.len(), 256));
    /// ```
    #[must_use]
    pub fn grain(mut self, rows: usize) -> Self {
        self.grain = Some(rows.div_ceil(SPAN_ROWS).max(1));
        self
    }

    /// A copy for a method that consumes the query, such as [`schedule`](Self::schedule). The query
    /// can be used again afterwards, and then waits for the job.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Fuse(u32);
    ///
    /// fn burn(mut bombs: Query<&mut Fuse>) -> usize {
    ///     bombs.reborrow().schedule_parallel(|fuse| fuse.0 -= 1);
    ///     bombs.iter_mut().filter(|fuse| fuse.0 == 0).count()
    /// }
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([Fuse(1), Fuse(5)]);
    /// assert_eq!(world.run(burn), 1);
    /// ```
    pub fn reborrow(&mut self) -> Query<'_, D, F> {
        let Self { context, fetch, ref matches, since, ref after, grain, terms } = *self;
        let (matches, after) = (matches.clone(), after.clone());
        Query { context, fetch, matches, since, after, grain, terms }
    }

    /// How many entities match.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component, Clone)]
    /// struct Goblin;
    ///
    /// let mut world = World::new();
    /// world.spawn_batch(vec![Goblin; 12]);
    /// assert_eq!(world.query::<&Goblin>().count(), 12);
    /// ```
    pub fn count(&self) -> usize {
        self.matches.count(self.store_for_filters(), self.since)
    }

    /// Whether no entity matches.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Boss;
    ///
    /// let mut world = World::new();
    /// let dragon = world.spawn(Boss);
    /// assert!(!world.query::<&Boss>().is_empty());
    /// world.destroy(dragon);
    /// assert!(world.query::<&Boss>().is_empty());
    /// ```
    pub fn is_empty(&self) -> bool {
        let mut masks = self.matches.masks(self.store_for_filters(), self.since);
        masks.all(|mask| mask == 0)
    }

    /// The entities that match, in order. The list borrows nothing, so the world can be changed
    /// while it is read.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component, Clone)]
    /// struct Corpse;
    ///
    /// let mut world = World::new();
    /// world.spawn_batch(vec![Corpse; 3]);
    /// for corpse in world.query::<&Corpse>().entities() {
    ///     world.destroy(corpse);
    /// }
    /// assert_eq!(world.entity_count(), 0);
    /// ```
    pub fn entities(&self) -> Vec<Entity> {
        let (store, source) = (self.context.core.store(), self.select(SelectionForm::RunsOnly));
        (source.rows().runs.iter())
            .flat_map(|run| &store.chunk(run.chunk).entities()[run.rows()])
            .copied()
            .collect()
    }

    /// Calls `body` for each entity, on this thread.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Mine { gold: u32 }
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([Mine { gold: 5 }, Mine { gold: 8 }]);
    /// let mut treasury = 0;
    /// world.query::<&mut Mine>().for_each(|mine| treasury += std::mem::take(&mut mine.gold));
    /// assert_eq!(treasury, 13);
    /// ```
    ///
    /// The loop uses AVX2 where the processor has it. Only code that the compiler inlines into the
    /// loop gets those instructions, so mark a long closure `#[inline(always)]`, or mark the system
    /// [`#[simd]`](macro@crate::simd).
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
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component, Clone, Copy)]
    /// struct Vertex(Vec3);
    ///
    /// let mut world = World::new();
    /// world.spawn_batch(vec![Vertex(Vec3::ONE); 100]);
    /// let mut upload = Vec::new();
    /// world.query::<&Vertex>().for_each_slice(|vertices| upload.extend_from_slice(vertices));
    /// assert_eq!(upload.len(), 100);
    /// ```
    #[inline]
    pub fn for_each_slice<B: FnMut(D::Slices<'_>)>(&mut self, mut body: B) {
        let call = PerSlice(
            #[inline(always)]
            |slices: D::Slices<'_>, _: usize, body: &mut B| body(slices),
        );
        self.visit_here(&call, &mut body);
    }

    /// Iterates over data that is only read.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Score(u32);
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([Score(30), Score(90), Score(60)]);
    /// let best = world.query::<&Score>().iter().map(|score| score.0).max();
    /// assert_eq!(best, Some(90));
    /// ```
    #[inline(always)]
    pub fn iter(&self) -> Iter<'w, D>
    where
        D: ReadOnlyData,
    {
        // SAFETY: the query only reads.
        unsafe { self.items() }
    }

    /// Iterates over data that may be written. `for item in &mut query` does the same.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Ammo(u32);
    ///
    /// let mut world = World::new();
    /// let guns = world.spawn_batch([Ammo(0), Ammo(4)]);
    /// for ammo in world.query::<&mut Ammo>().iter_mut().filter(|ammo| ammo.0 == 0) {
    ///     ammo.0 = 6;
    /// }
    /// assert_eq!(world.get::<Ammo>(guns[0]).unwrap().0, 6);
    /// ```
    #[inline(always)]
    pub fn iter_mut(&mut self) -> Iter<'_, D> {
        self.reborrow().into_iter()
    }
}

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    /// Finishes the jobs that conflict with the query (ORDERED), and gives the store.
    #[inline]
    pub(crate) fn wait_for_jobs(&self) -> &'w Store {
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
        if has_no_wait && let Some(few_rows) = self.matches.few_rows {
            let store = core.store();
            // SAFETY: the matches are current (MATCHED), no job is running (ORDERED), other
            // parameters do not conflict (EXCLUSIVE), and `&mut self` excludes this query's other
            // items.
            unsafe { visit_few_rows(store, self.fetch, few_rows, store.now(), body, local) };
        } else {
            self.wait_and_visit(body, local);
        }
    }

    /// The general case of [`visit_here`](Self::visit_here). It is not inlined, so that a system
    /// with a few entities does not pay for its stack frame.
    #[inline(never)]
    fn wait_and_visit<L>(&mut self, body: &impl LoopBody<D, L>, local: &mut L) {
        self.wait_for_jobs();
        // SAFETY: as in `visit_here`, since `wait_for_jobs` has finished the conflicting jobs.
        unsafe { self.pass().visit_all(body, local) };
    }

    /// The rows that match once the conflicting jobs are done.
    #[inline]
    pub(super) fn select(&self, form: SelectionForm) -> RowSource<'w> {
        let store = self.wait_for_jobs();
        match self.matches {
            Cow::Borrowed(matches) if !matches.plan.filters_rows => {
                RowSource::Runs(&matches.chunks)
            }
            _ => RowSource::Selected(self.matches.select(store, self.since, form)),
        }
    }

    /// The same query under another spelling of its data. Systems and jobs must store their types
    /// as `'static`, so they use `D::Static` where the user wrote `D`.
    #[inline(always)]
    pub(crate) fn retype<Q: QueryData<Fetch = D::Fetch>>(self) -> Query<'w, Q, F> {
        let Self { context, fetch, matches, since, after, grain, .. } = self;
        Query { context, fetch, matches, since, after, grain, terms: PhantomData }
    }

    /// The store, and the runs of rows that match now.
    pub(crate) fn matching_runs(&self) -> (&'w Store, RowSource<'w>) {
        (self.context.core.store(), self.select(SelectionForm::RunsOnly))
    }

    /// The store, for finding out which entities match. Jobs can change that only by flipping bits
    /// or leaving stamps, so this waits for them only if a filter looks at those.
    #[inline]
    pub(super) fn store_for_filters(&self) -> &'w Store {
        match self.matches.plan.filters_rows {
            true => self.wait_for_jobs(),
            false => self.context.core.store(),
        }
    }

    /// The query as its user wrote it, for messages.
    pub(super) fn name() -> String {
        match F::PASSES_ALL {
            true => format!("Query<{}>", short_type_name::<D>()),
            false => format!("Query<{}, {}>", short_type_name::<D>(), short_type_name::<F>()),
        }
    }

    /// An iterator whose items last as long as the query could.
    ///
    /// # Safety
    ///
    /// During `'w`, this query must give no other item that conflicts with one of these.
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
