//! Random access by entity, as Unity's `ComponentLookup`: from the entity's record to its value in
//! one step.

#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use dotwork_storage::{Entity, Error, Location, Locator, Store, Tick};

use super::state::plan_query;
use super::terms::Terms;
use super::{Fetch, QueryData, QueryFilter, QueryPlan, ReadOnlyData};
use crate::context::CallerContext;
use crate::job::{Access, PendingJobs};

/// How many entities [`Lookup::try_get_each`] finds before it gives the first.
const LOOKUPS_AHEAD: usize = 64;

/// What a lookup remembers about one store.
pub struct LookupState<D, F> {
    fetch: D,
    pub(crate) plan: Arc<QueryPlan>,
    /// What the latest grant waits for. It is kept here so that a lookup fits in registers.
    pub(crate) conflicts: PendingJobs,
    filter: PhantomData<fn(F) -> F>,
}

impl<D: Copy, F> Clone for LookupState<D, F> {
    fn clone(&self) -> Self {
        let (plan, conflicts) = (self.plan.clone(), PendingJobs::default());
        Self { fetch: self.fetch, plan, conflicts, filter: PhantomData }
    }
}

impl<D: Fetch, F: QueryFilter> LookupState<D, F> {
    #[track_caller]
    pub(crate) fn new(store: &mut Store) -> Self {
        let terms = Terms {
            include_prefabs: true,
            include_disabled: true,
            ignore_data_bits: true,
            ..Terms::default()
        };
        let (fetch, plan) = plan_query::<D, F>(store, terms);
        Self { fetch, plan: Arc::new(plan), conflicts: PendingJobs::default(), filter: PhantomData }
    }

    /// Kept out of line, so that a closure with a lookup in it stays small enough to be inlined.
    #[cold]
    #[inline(never)]
    fn refusal(&self, store: &Store, entity: Entity) -> Error {
        self.plan.refusal(store, entity)
    }

    /// # Safety
    ///
    /// As for `QueryState::open`.
    #[inline]
    pub(crate) unsafe fn open<'w>(
        &'w mut self,
        context: CallerContext<'w>,
    ) -> LookupBorrow<'w, D, F> {
        let must_wait = self.conflicts.renew(&context.core.tracker, Access::of_plan(&self.plan));
        let conflicts = must_wait.then_some(&self.conflicts);
        // SAFETY: passed on to the caller; the grant waits for the jobs that are running.
        LookupBorrow { conflicts, ..unsafe { self.open_without_waiting(context) } }
    }

    /// # Safety
    ///
    /// As for [`open`](Self::open), and no job may be running.
    #[inline]
    pub(crate) unsafe fn open_without_waiting<'w>(
        &'w self,
        context: CallerContext<'w>,
    ) -> LookupBorrow<'w, D, F> {
        let (store, since) = (context.core.store(), context.caller.last_run);
        LookupBorrow { state: self, store, since, now: store.now(), conflicts: None }
    }
}

/// The right to use a lookup's data for `'w`, once `conflicts` is complete.
pub struct LookupBorrow<'w, D, F> {
    pub(crate) state: &'w LookupState<D, F>,
    pub(crate) store: &'w Store,
    pub(crate) since: Tick,
    pub(crate) now: Tick,
    pub(crate) conflicts: Option<&'w PendingJobs>,
}

/// The columns and row of an entity, if it matches.
type FoundRow<D> = Option<(<<D as QueryData>::Fetch as Fetch>::Columns, usize)>;

/// The data `D` of any entity, by handle. It is a system parameter, an argument for jobs, and comes
/// from [`World::lookup`](crate::World::lookup) too.
///
/// Unlike a query it reaches prefabs, disabled entities and disabled components. The filter `F`
/// applies in full; its main use is to keep the lookup apart from a query that writes the same type.
pub struct Lookup<'w, D: QueryData, F: QueryFilter = ()> {
    pub(crate) borrow: LookupBorrow<'w, D::Fetch, F>,
    entities: Locator<'w>,
    tables: <D::Fetch as Fetch>::Tables<'w>,
    data: PhantomData<fn(D) -> D>,
}

impl<D: QueryData, F: QueryFilter> fmt::Debug for Lookup<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&dotwork_storage::__ecs::short_type_name::<Self>())
    }
}

impl<'w, D: QueryData, F: QueryFilter> Lookup<'w, D, F> {
    #[inline]
    pub(crate) fn new(borrow: LookupBorrow<'w, D::Fetch, F>) -> Self {
        let (entities, tables) =
            (borrow.store.entity_table().locator(), borrow.state.fetch.tables(borrow.store));
        Self { borrow, entities, tables, data: PhantomData }
    }

    /// Whether the entity is alive, has the data and passes the filter.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.find(entity).is_some()
    }

    /// The entity's data. The error says what it lacks.
    #[inline]
    pub fn get(&self, entity: Entity) -> Result<D::Item<'w>, Error>
    where
        D: ReadOnlyData,
    {
        self.try_get(entity).ok_or_else(|| self.borrow.state.refusal(self.borrow.store, entity))
    }

    /// The entity's data, if it has it. In a hot loop it is a little quicker than `get`.
    #[inline]
    pub fn try_get(&self, entity: Entity) -> Option<D::Item<'w>>
    where
        D: ReadOnlyData,
    {
        let (columns, row) = self.find(entity)?;
        // SAFETY: `find` gives a row that the grant covers, and the lookup only reads.
        Some(D::item(unsafe { D::Fetch::item(columns, row) }))
    }

    /// Does [`try_get`](Self::try_get) for each of the entities, in order.
    ///
    /// It reads a few dozen entities ahead and asks for their data early, so that their waits for
    /// memory overlap. That is the quickest way to make many lookups in a large world.
    ///
    /// ```
    /// # extern crate dotwork_ecs as dotwork;
    /// # use dotwork_ecs::*;
    /// #[derive(Component)]
    /// struct Price(u32);
    ///
    /// let mut world = World::new();
    /// let basket = [world.spawn(Price(3)), world.spawn(()), world.spawn(Price(4))];
    /// let prices = world.lookup::<&Price>();
    /// assert_eq!(prices.try_get_each(basket).flatten().map(|price| price.0).sum::<u32>(), 7);
    /// ```
    #[inline]
    pub fn try_get_each(
        &self,
        entities: impl IntoIterator<Item = Entity>,
    ) -> impl Iterator<Item = Option<D::Item<'w>>>
    where
        D: ReadOnlyData,
    {
        let (mut entities, mut found) = (entities.into_iter().fuse(), [None; LOOKUPS_AHEAD]);
        let mut unread = 0..0;
        std::iter::from_fn(move || {
            if unread.is_empty() {
                unread = 0..self.find_ahead(&mut entities, &mut found);
            }
            // SAFETY: `find_ahead` gives rows that the grant covers, and the lookup only reads.
            let item = |(columns, row)| D::item(unsafe { D::Fetch::item(columns, row) });
            Some(found[unread.next()? % LOOKUPS_AHEAD].map(item))
        })
    }

    /// Does [`find`](Self::find) for the next few entities, and gives how many there were.
    #[inline(never)]
    fn find_ahead(
        &self,
        entities: &mut impl Iterator<Item = Entity>,
        found: &mut [FoundRow<D>; LOOKUPS_AHEAD],
    ) -> usize {
        self.wait();
        let mut count = 0;
        for (slot, entity) in found.iter_mut().zip(entities) {
            *slot = self.find_after_waiting(entity);
            slot.iter().for_each(|&(columns, row)| D::Fetch::prefetch(columns, row..row + 1));
            count += 1;
        }
        count
    }

    /// As [`get`](Self::get), for writing. This counts as a change.
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Result<D::Item<'_>, Error> {
        let (state, store) = (self.borrow.state, self.borrow.store);
        self.try_get_mut(entity).ok_or_else(|| state.refusal(store, entity))
    }

    /// As [`try_get`](Self::try_get), for writing. This counts as a change.
    #[inline]
    pub fn try_get_mut(&mut self, entity: Entity) -> Option<D::Item<'_>> {
        // SAFETY: the item borrows `self` exclusively.
        unsafe { self.item_of(entity) }
    }

    /// # Safety
    ///
    /// `'a` must be within `'w`, and this lookup must give nothing that conflicts during it.
    #[inline]
    pub(super) unsafe fn item_of<'a>(&self, entity: Entity) -> Option<D::Item<'a>> {
        self.wait();
        // SAFETY: the jobs are done and the row is in use (RECORDS). The rest is the caller's promise.
        unsafe { self.item_at(self.entities.locate(entity)?) }
    }

    /// The data of the entity at `at`, if it matches.
    ///
    /// # Safety
    ///
    /// As for [`item_of`](Self::item_of). The row must be in use, and no job may conflict.
    #[inline]
    pub(crate) unsafe fn item_at<'a>(&self, at: Location) -> Option<D::Item<'a>> {
        let (columns, row) = self.find_at(at)?;
        // SAFETY: `find_at` gives a row that the grant covers. The rest is passed on to the caller.
        unsafe {
            D::Fetch::stamp_row(columns, row, self.borrow.now);
            Some(D::item(D::Fetch::item(columns, row)))
        }
    }

    /// Calls `body` with what [`try_get_mut`](Self::try_get_mut) gives for each of the entities, in
    /// order. It reads ahead as [`try_get_each`](Self::try_get_each) does, so the lookup's filter may
    /// be tested before `body` has been called for earlier entities.
    ///
    /// ```
    /// # extern crate dotwork_ecs as dotwork;
    /// # use dotwork_ecs::*;
    /// #[derive(Component)]
    /// struct Hits(u32);
    ///
    /// let mut world = World::new();
    /// let (wall, barrel) = (world.spawn(()), world.spawn(Hits(0)));
    /// world.lookup::<&mut Hits>().try_get_each_mut([barrel, wall, barrel], |hits| {
    ///     hits.into_iter().for_each(|hits| hits.0 += 1);
    /// });
    /// assert_eq!(world.get::<Hits>(barrel).unwrap().0, 2);
    /// ```
    #[inline]
    pub fn try_get_each_mut(
        &mut self,
        entities: impl IntoIterator<Item = Entity>,
        mut body: impl FnMut(Option<D::Item<'_>>),
    ) {
        let (mut entities, mut found) = (entities.into_iter().fuse(), [None; LOOKUPS_AHEAD]);
        while let count @ 1.. = self.find_ahead(&mut entities, &mut found) {
            for &found in &found[..count] {
                // SAFETY: `find_ahead` gives rows that the grant covers. The closure cannot keep an
                // item past its call, so an entity may come twice.
                body(found.map(|(columns, row)| unsafe {
                    D::Fetch::stamp_row(columns, row, self.borrow.now);
                    D::item(D::Fetch::item(columns, row))
                }));
            }
        }
    }

    /// A row in use (RECORDS) that matches (EXCLUSIVE), after the conflicting jobs (ORDERED).
    #[inline]
    fn find(&self, entity: Entity) -> FoundRow<D> {
        self.wait();
        self.find_after_waiting(entity)
    }

    #[inline(always)]
    fn wait(&self) {
        if let Some(conflicts) = self.borrow.conflicts {
            conflicts.wait();
        }
    }

    #[inline(always)]
    fn find_after_waiting(&self, entity: Entity) -> FoundRow<D> {
        self.find_at(self.entities.locate(entity)?)
    }

    #[inline(always)]
    fn find_at(&self, at: Location) -> FoundRow<D> {
        let LookupBorrow { state, store, since, .. } = self.borrow;
        let columns = D::Fetch::open(self.tables, at.chunk)?;
        (F::PASSES_ALL || state.plan.admits(store, at, since)).then_some((columns, at.row))
    }
}

impl<D: ReadOnlyData, F: QueryFilter> Clone for Lookup<'_, D, F> {
    fn clone(&self) -> Self {
        Self::new(LookupBorrow { ..self.borrow })
    }
}
