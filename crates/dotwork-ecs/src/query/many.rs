//! Borrowing several entities' data at once. Different entities have different rows, so their items
//! cannot overlap.

#![allow(unsafe_code)]

use dotwork_storage::{Component, Entity, Error};

use super::Fetch;
use crate::{Lookup, Query, QueryData, QueryFilter, World};

/// Checks that the entities can be borrowed together. It comes before any item is made, so that an
/// error leaves nothing marked as changed.
fn check_disjoint<D: QueryData>(
    entities: &[Entity],
    check: impl Fn(Entity) -> Result<(), Error>,
) -> Result<(), Error> {
    const {
        assert!(
            !D::Fetch::WRITES_CHUNK,
            "two entities can share a chunk, so `get_many_mut` cannot give `ChunkMut`"
        );
    }
    entities.iter().enumerate().try_for_each(|(index, &entity)| {
        check(entity)?;
        if entities[..index].contains(&entity) { Err(Error::ListedTwice(entity)) } else { Ok(()) }
    })
}

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// The data of several entities at once, for writing. It is an error if one does not match, or
    /// is listed twice.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Gold(u32);
    ///
    /// let mut world = World::new();
    /// let (buyer, seller) = (world.spawn(Gold(10)), world.spawn(Gold(0)));
    /// let mut purses = world.query::<&mut Gold>();
    /// let [from, to] = purses.get_many_mut([buyer, seller])?;
    /// (from.0, to.0) = (from.0 - 3, to.0 + 3);
    /// assert!(purses.get_many_mut([buyer, buyer]).is_err());
    /// # Ok::<(), dotwork::ecs::Error>(())
    /// ```
    pub fn get_many_mut<const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[D::Item<'_>; N], Error> {
        check_disjoint::<D>(&entities, |entity| match self.contains(entity) {
            true => Ok(()),
            false => Err(self.matches.plan.mismatch_error(self.wait_for_jobs(), entity)),
        })?;
        // SAFETY: the items borrow the query exclusively, and no two reach one value.
        let item = |entity: Entity| unsafe { self.item_of(entity) };
        Ok(entities.map(|entity| item(entity).expect("it was found to match")))
    }
}

impl<'w, D: QueryData, F: QueryFilter> Lookup<'w, D, F> {
    /// The data of several entities at once, for writing. It is an error if one does not match, or
    /// is listed twice.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Position(Vec3);
    ///
    /// let mut world = World::new();
    /// let (wizard, orc) = (world.spawn(Position(Vec3::X)), world.spawn(Position(Vec3::Y)));
    /// let mut positions = world.lookup::<&mut Position>();
    /// let [here, there] = positions.get_many_mut([wizard, orc]).unwrap();
    /// std::mem::swap(here, there);
    /// assert_eq!(world.get::<Position>(wizard).unwrap().0, Vec3::Y);
    /// ```
    pub fn get_many_mut<const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[D::Item<'_>; N], Error> {
        // SAFETY: the items borrow the lookup exclusively.
        unsafe { self.disjoint_items(entities) }
    }

    /// The entity's data, for as long as the lookup could have been used.
    pub(crate) fn into_item(self, entity: Entity) -> Result<D::Item<'w>, Error> {
        // SAFETY: the lookup is used up, so it gives nothing else.
        unsafe { self.item_of(entity) }.ok_or_else(|| self.mismatch_error(entity))
    }

    /// The data of several entities, for a lifetime that the caller chooses.
    ///
    /// # Safety
    ///
    /// `'a` must be within `'w`, and this lookup must give no other item during `'a`.
    unsafe fn disjoint_items<'a, const N: usize>(
        &self,
        entities: [Entity; N],
    ) -> Result<[D::Item<'a>; N], Error> {
        check_disjoint::<D>(&entities, |entity| match self.contains(entity) {
            true => Ok(()),
            false => Err(self.mismatch_error(entity)),
        })?;
        // SAFETY: no two of the items reach one value, and the rest is passed on to the caller.
        Ok(entities.map(|entity| unsafe { self.item_of(entity) }.expect("it was found to match")))
    }

    fn mismatch_error(&self, entity: Entity) -> Error {
        self.borrow.state.plan.mismatch_error(self.borrow.store, entity)
    }
}

impl World {
    /// As [`get_mut`](Self::get_mut), for several entities at once. It is an error if one lacks
    /// `T`, or is listed twice. For several types, use [`Lookup::get_many_mut`].
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Seat(u32);
    ///
    /// let mut world = World::new();
    /// let (host, guest) = (world.spawn(Seat(1)), world.spawn(Seat(2)));
    /// let [a, b] = world.get_many_mut::<Seat, _>([host, guest])?;
    /// std::mem::swap(a, b);
    /// assert_eq!(world.get::<Seat>(host)?.0, 2);
    /// # Ok::<(), dotwork::ecs::Error>(())
    /// ```
    pub fn get_many_mut<T: Component, const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[&mut T; N], Error> {
        // SAFETY: the items borrow the world for as long as the lookup could, which is then
        // dropped.
        unsafe { self.lookup::<&mut T>().disjoint_items(entities) }
    }
}
