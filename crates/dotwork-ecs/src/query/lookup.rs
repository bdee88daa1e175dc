//! Random access by entity, as Unity's `ComponentLookup`.
//!
//! A lookup has the fetch and the plan of a query, but no list of chunks. It reads an entity's
//! chunk and row from the entity table, and the chunk's column from the type's table of blocks.
//! Both tables are found when the lookup is made, so each access is a few loads.

#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use dotwork_storage::{Entity, Error, Location, Locator, Store, Tick, rarely};

use super::state::plan_query;
use super::terms::Terms;
use super::{Fetch, QueryData, QueryFilter, QueryPlan, ReadOnlyData};
use crate::context::CallerContext;
use crate::job::{Access, PendingJobs};

/// How many entities [`Lookup::try_get_each`] finds before it gives the first.
const LOOKUPS_AHEAD: usize = 64;

/// A lookup's component ids and plan. They hold only for the store that they were made for.
pub struct LookupState<D, F> {
    fetch: D,
    pub(crate) plan: Arc<QueryPlan>,
    /// The jobs that the lookup must wait for. The list is kept here, and not in the lookup, so
    /// that a lookup fits in registers.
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

    /// Why `entity` does not match. It is kept out of line, so that a closure that uses a lookup
    /// stays small enough to be inlined.
    #[cold]
    #[inline(never)]
    fn mismatch_error(&self, store: &Store, entity: Entity) -> Error {
        self.plan.mismatch_error(store, entity)
    }

    /// Borrows the lookup's data. The jobs that conflict with it are noted, and waited for at its
    /// first use.
    ///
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
        // SAFETY: passed on to the caller. Jobs may be running, but `conflicts` makes the lookup
        // wait.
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

/// The right to use a lookup's data for `'w`, once the jobs in `conflicts` are complete. It names
/// only the fetch, so a system's state or a job can make one whatever lifetimes the user's terms
/// have.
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
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Health(u32);
///
/// #[derive(Component)]
/// struct Arrow { target: Entity }
///
/// fn strike(arrows: Query<&Arrow>, mut healths: Lookup<&mut Health>) {
///     for arrow in &arrows {
///         healths.get_mut(arrow.target).unwrap().0 -= 4;
///     }
/// }
///
/// let mut world = World::new();
/// let target = world.spawn(Health(10));
/// world.spawn(Arrow { target });
/// world.run(strike);
/// assert_eq!(world.get::<Health>(target).unwrap().0, 6);
/// ```
///
/// Unlike a query, it reaches prefabs, disabled entities and disabled components. The filter `F`
/// applies in full; its main use is to keep the lookup apart from a query that writes the same
/// type.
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
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Wall;
    ///
    /// let mut world = World::new();
    /// let (wall, bush) = (world.spawn(Wall), world.spawn(()));
    /// let walls = world.lookup::<&Wall>();
    /// assert!(walls.contains(wall) && !walls.contains(bush));
    /// ```
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.find(entity).is_some()
    }

    /// The entity's data. If the entity does not match, the error says why.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Price(u32);
    ///
    /// let mut world = World::new();
    /// let (sword, rock) = (world.spawn(Price(40)), world.spawn(()));
    /// let prices = world.lookup::<&Price>();
    /// assert_eq!(prices.get(sword).unwrap().0, 40);
    /// assert!(prices.get(rock).is_err());
    /// ```
    #[inline]
    pub fn get(&self, entity: Entity) -> Result<D::Item<'w>, Error>
    where
        D: ReadOnlyData,
    {
        self.try_get(entity)
            .ok_or_else(|| self.borrow.state.mismatch_error(self.borrow.store, entity))
    }

    /// The entity's data, or `None` if the entity is dead or does not match. In a hot loop this is
    /// a little quicker than [`get`](Self::get).
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Position(Vec3);
    ///
    /// let mut world = World::new();
    /// let prey = world.spawn(Position(Vec3::X));
    /// assert_eq!(world.lookup::<&Position>().try_get(prey).map(|at| at.0), Some(Vec3::X));
    /// world.destroy(prey);
    /// assert!(world.lookup::<&Position>().try_get(prey).is_none());
    /// ```
    #[inline]
    pub fn try_get(&self, entity: Entity) -> Option<D::Item<'w>>
    where
        D: ReadOnlyData,
    {
        let (columns, row) = self.find(entity)?;
        // SAFETY: `find` gives a row that the lookup may reach, and the lookup only reads.
        Some(D::item(unsafe { D::Fetch::item(columns, row) }))
    }

    /// Does [`try_get`](Self::try_get) for each of the entities, in order.
    ///
    /// It reads a few dozen entities ahead and asks for their data early, so that their waits for
    /// memory overlap. That is the quickest way to make many lookups in a large world.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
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
            // SAFETY: `find_ahead` gives rows that the lookup may reach, and the lookup only reads.
            let item = |(columns, row)| D::item(unsafe { D::Fetch::item(columns, row) });
            Some(found[unread.next()? % LOOKUPS_AHEAD].map(item))
        })
    }

    /// Does [`find`](Self::find) for the next few entities, prefetches their data, and gives how
    /// many there were.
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
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Door { is_open: bool }
    ///
    /// let mut world = World::new();
    /// let gate = world.spawn(Door { is_open: false });
    /// world.lookup::<&mut Door>().get_mut(gate).unwrap().is_open = true;
    /// assert!(world.get::<Door>(gate).unwrap().is_open);
    /// ```
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Result<D::Item<'_>, Error> {
        let (state, store) = (self.borrow.state, self.borrow.store);
        self.try_get_mut(entity).ok_or_else(|| state.mismatch_error(store, entity))
    }

    /// As [`try_get`](Self::try_get), for writing. This counts as a change.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let (orc, rock) = (world.spawn(Health(10)), world.spawn(()));
    /// let mut healths = world.lookup::<&mut Health>();
    /// for hit in [orc, rock] {
    ///     if let Some(health) = healths.try_get_mut(hit) {
    ///         health.0 -= 3;
    ///     }
    /// }
    /// assert_eq!(world.get::<Health>(orc).unwrap().0, 7);
    /// ```
    #[inline]
    pub fn try_get_mut(&mut self, entity: Entity) -> Option<D::Item<'_>> {
        // SAFETY: the item borrows `self` exclusively.
        unsafe { self.item_of(entity) }
    }

    /// The entity's data, for a lifetime that the caller chooses.
    ///
    /// # Safety
    ///
    /// `'a` must be within `'w`. During `'a`, this lookup must give no item that conflicts with
    /// this one.
    #[inline]
    pub(super) unsafe fn item_of<'a>(&self, entity: Entity) -> Option<D::Item<'a>> {
        self.wait();
        // SAFETY: the jobs are done and the row is in use (RECORDS). The rest is passed on to the
        // caller.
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
        // SAFETY: `find_at` gives a row that the lookup may reach. The rest is passed on to the
        // caller.
        unsafe {
            D::Fetch::stamp_row(columns, row, self.borrow.now);
            Some(D::item(D::Fetch::item(columns, row)))
        }
    }

    /// Calls `body` with what [`try_get_mut`](Self::try_get_mut) gives for each of the entities, in
    /// order. It reads ahead as [`try_get_each`](Self::try_get_each) does, so the lookup's filter
    /// may be tested before `body` has been called for earlier entities.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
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
                // SAFETY: `find_ahead` gives rows that the lookup may reach. The closure cannot
                // keep an item past its call, so an entity may come twice.
                body(found.map(|(columns, row)| unsafe {
                    D::Fetch::stamp_row(columns, row, self.borrow.now);
                    D::item(D::Fetch::item(columns, row))
                }));
            }
        }
    }

    /// Waits for the conflicting jobs (ORDERED), and finds the entity. Its row is in use (RECORDS),
    /// and since it matches, the system's other parameters leave it alone (EXCLUSIVE).
    #[inline]
    fn find(&self, entity: Entity) -> FoundRow<D> {
        self.wait();
        self.find_after_waiting(entity)
    }

    #[inline(always)]
    fn wait(&self) {
        if let Some(conflicts) = self.borrow.conflicts {
            rarely();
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
        (F::PASSES_ALL || state.plan.accepts_row(store, at, since)).then_some((columns, at.row))
    }
}

impl<D: ReadOnlyData, F: QueryFilter> Clone for Lookup<'_, D, F> {
    fn clone(&self) -> Self {
        Self::new(LookupBorrow { ..self.borrow })
    }
}
