//! The methods of a query that reach one entity: by its handle, or as the only match.

#![allow(unsafe_code)]

use std::borrow::Cow;

use dotwork_storage::{Entity, Error, SPAN_ROWS};

use super::selection::SelectionForm;
use super::{Fetch, Query, QueryData, QueryFilter, ReadOnlyData};

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    /// Whether `entity` matches.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Flying;
    ///
    /// let mut world = World::new();
    /// let (bat, rat) = (world.spawn(Flying), world.spawn(()));
    /// let fliers = world.query::<&Flying>();
    /// assert!(fliers.contains(bat) && !fliers.contains(rat));
    /// ```
    pub fn contains(&self, entity: Entity) -> bool {
        self.store_for_filters();
        self.find(entity).is_some()
    }

    /// The data of one entity. If the entity does not match, the error says which term excludes it.
    /// For many entities, a [`Lookup`](crate::Lookup) is quicker.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Price(u32);
    ///
    /// let mut world = World::new();
    /// let (sword, rock) = (world.spawn(Price(40)), world.spawn(()));
    /// let wares = world.query::<&Price>();
    /// assert_eq!(wares.get(sword).unwrap().0, 40);
    /// assert!(wares.get(rock).is_err());
    /// ```
    #[inline]
    pub fn get(&self, entity: Entity) -> Result<D::Item<'w>, Error>
    where
        D: ReadOnlyData,
    {
        // SAFETY: the query only reads.
        unsafe { self.item_of(entity) }
    }

    /// The data of the only entity that matches. If there are none or several, the error gives the
    /// count.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Camera { zoom: f32 }
    ///
    /// let mut world = World::new();
    /// world.spawn(Camera { zoom: 2.0 });
    /// assert_eq!(world.query::<&Camera>().single().unwrap().zoom, 2.0);
    /// world.spawn(Camera { zoom: 1.0 });
    /// assert!(world.query::<&Camera>().single().is_err());
    /// ```
    pub fn single(&self) -> Result<D::Item<'w>, Error>
    where
        D: ReadOnlyData,
    {
        self.try_single()?.ok_or_else(|| Self::not_singleton(0))
    }

    /// As [`single`](Self::single), but `None` if no entity matches. Several are still an error.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Boss;
    ///
    /// let mut world = World::new();
    /// assert_eq!(world.query_filtered::<Entity, With<Boss>>().try_single(), Ok(None));
    /// let dragon = world.spawn(Boss);
    /// assert_eq!(world.query_filtered::<Entity, With<Boss>>().try_single(), Ok(Some(dragon)));
    /// ```
    pub fn try_single(&self) -> Result<Option<D::Item<'w>>, Error>
    where
        D: ReadOnlyData,
    {
        self.only_entity()?.map(|entity| self.get(entity)).transpose()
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
    /// world.query::<&mut Door>().get_mut(gate).unwrap().is_open = true;
    /// assert!(world.get::<Door>(gate).unwrap().is_open);
    /// ```
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Result<D::Item<'_>, Error> {
        // SAFETY: the item borrows the query exclusively.
        unsafe { self.item_of(entity) }
    }

    /// As [`single`](Self::single), for writing. This counts as a change.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Player { lives: u32 }
    ///
    /// let mut world = World::new();
    /// let player = world.spawn(Player { lives: 3 });
    /// world.query::<&mut Player>().single_mut().unwrap().lives -= 1;
    /// assert_eq!(world.get::<Player>(player).unwrap().lives, 2);
    /// ```
    pub fn single_mut(&mut self) -> Result<D::Item<'_>, Error> {
        self.try_single_mut()?.ok_or_else(|| Self::not_singleton(0))
    }

    /// As [`single_mut`](Self::single_mut), but `None` if no entity matches.
    pub fn try_single_mut(&mut self) -> Result<Option<D::Item<'_>>, Error> {
        self.only_entity()?.map(|entity| self.get_mut(entity)).transpose()
    }

    fn only_entity(&self) -> Result<Option<Entity>, Error> {
        let store = self.context.core.store();
        match self.select(SelectionForm::RunsOnly).rows().runs {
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

    /// The data of one entity, for a lifetime that the caller chooses.
    ///
    /// # Safety
    ///
    /// `'a` must be within `'w`. During `'a`, this query must give no item that conflicts with this
    /// one.
    #[inline]
    pub(super) unsafe fn item_of<'a>(&self, entity: Entity) -> Result<D::Item<'a>, Error> {
        let store = self.wait_for_jobs();
        let Some((columns, row)) = self.find(entity) else {
            return Err(self.matches.plan.mismatch_error(store, entity));
        };
        // SAFETY: the row is in use (RECORDS) and matches, so other parameters leave it alone
        // (EXCLUSIVE). Conflicting jobs are done (ORDERED).
        unsafe {
            D::Fetch::stamp(columns, row / SPAN_ROWS, store.now());
            Ok(D::item(D::Fetch::item(columns, row)))
        }
    }

    /// The columns and row of `entity`, if it matches. Any job that could change the answer must be
    /// done.
    #[inline]
    fn find(&self, entity: Entity) -> Option<(<D::Fetch as Fetch>::Columns, usize)> {
        let (store, matches) = (self.context.core.store(), &self.matches);
        let at = store.entity_table().locate(entity)?;
        let columns = D::Fetch::open(self.fetch.tables(store), at.chunk)?;
        // An owned list has been narrowed by a shared value, of which the plan knows nothing.
        let is_match = matches.plan.accepts_row(store, at, self.since)
            && (matches!(matches, Cow::Borrowed(_))
                || matches.chunks.iter().any(|run| run.chunk == at.chunk));
        is_match.then_some((columns, at.row))
    }
}
