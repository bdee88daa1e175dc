//! Readers of the entities that have lost a component.
//!
//! No query can find such an entity, since it no longer matches. So the store keeps a log of
//! removals for each type that has a reader, and each reader has a position in that log. Systems
//! read it through [`Removed`], the host through [`World::read_removed`], and caches through a
//! [`RemovalCursor`].

#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;

use dotwork_storage::{Component, ComponentId, Entity, Error, LogCursor, ReaderOwner, Role};

use super::binder::ParamBinder;
use super::param_state::ParamState;
use super::read_only::ReadOnlyParamState;
use super::{RawParam, SystemParam, ThisSystem};
use crate::context::CallerContext;
use crate::{BoxError, World};

/// A system parameter that gives each entity that has lost its `T`, once, in the order of the losses.
/// `T` need not be tracked.
///
/// Removing the type counts, and so do destroying the entity, unloading it and moving it to another
/// world, one at a time or in bulk. By the time that it is read, the entity may be dead or may have a
/// `T` again.
///
/// A loss is kept from when the system is added until it has been read, however many frames that
/// takes. Saves and snapshots hold the unread ones.
///
/// ```
/// use dotwork::ecs::Removed;
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Enemy;
///
/// #[derive(Default)]
/// struct Kills(usize);
///
/// fn count_kills(gone: Removed<Enemy>, mut kills: ResMut<Kills>) {
///     kills.0 += gone.read().len();
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Kills::default());
/// world.add_system(count_kills);
/// let enemy = world.spawn(Enemy);
/// world.destroy(enemy);
/// world.update(0.1).unwrap();
/// assert_eq!(world.resource::<Kills>().0, 1);
/// ```
pub struct Removed<'w, T> {
    context: CallerContext<'w>,
    component: ComponentId,
    of: PhantomData<fn() -> T>,
}

impl<'w, T> Removed<'w, T> {
    /// The entities that have lost a `T` since this system last read them.
    pub fn read(&self) -> &'w [Entity] {
        self.unread(true)
    }

    /// Whether there is nothing to read.
    pub fn is_empty(&self) -> bool {
        self.unread(false).is_empty()
    }

    fn unread(&self, advance: bool) -> &'w [Entity] {
        let (store, reader) = (self.context.core.store(), &self.context.caller.name);
        store.unread_removals(self.component, reader, advance).unwrap_or_default()
    }
}

impl<T> fmt::Debug for Removed<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Removed").field(&self.unread(false)).finish()
    }
}

/// The state of [`Removed`].
pub struct RemovedState<T>(ComponentId, PhantomData<fn() -> T>);

// SAFETY: it reads only the log, which nothing but a structural change alters.
unsafe impl<T: Component> ParamState for RemovedState<T> {
    type Item<'w> = Removed<'w, T>;

    fn new(binder: &mut ParamBinder<'_>) -> Self {
        // A system has one place in the log, so a second reader would take entities from the first.
        binder.claim::<Self>(true, || {
            format!("its place in the removals of `{}`", crate::__ecs::short_type_name::<T>())
        });
        let (reader, store) = (binder.system, binder.world.core.store_mut());
        let component = store.register::<T>();
        store.subscribe_to_removals(component, reader, ReaderOwner::System);
        Self(component, PhantomData)
    }

    #[inline]
    unsafe fn fetch<'w>(
        &'w mut self,
        context: CallerContext<'w>,
    ) -> Result<Removed<'w, T>, BoxError> {
        let CallerContext { core, caller } = context;
        match core.store().unread_removals(self.0, &caller.name, false) {
            Some(_) => Ok(Removed { context, component: self.0, of: PhantomData }),
            None => Err("its reader of removals was forgotten".into()),
        }
    }
}

impl<T> ReadOnlyParamState for RemovedState<T> {}

impl<T: Component> SystemParam for Removed<'_, T> {
    type ParamState = RemovedState<T>;
    type Item<'w> = Removed<'w, T>;

    #[inline]
    fn assemble<'w>(raw: RawParam<'w, Self>) -> Self::Item<'w> {
        raw
    }
}

/// A place among the removals of one type, for a cache that is not part of the world's state.
///
/// Saves and snapshots leave it out. After a restore, reading it gives `None` once, which tells its
/// owner to rebuild the cache from the whole world. The world keeps removals for the cursor until
/// the cursor is dropped.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Sprite;
///
/// let mut world = World::new();
/// let mut cursor = world.removal_cursor::<Sprite>();
/// let coin = world.spawn(Sprite);
/// world.remove::<Sprite>(coin);
/// assert_eq!(cursor.read(&world), Some(&[coin][..]));
/// assert_eq!(cursor.read(&world), Some(&[][..]));
/// ```
#[derive(Debug)]
pub struct RemovalCursor(LogCursor);

impl RemovalCursor {
    /// The entities that have lost the type since the last read, as [`Removed`] gives them. It is
    /// `None` if the world has been restored since, and always if it has another store.
    pub fn read<'w>(&mut self, world: &'w World) -> Option<&'w [Entity]> {
        world.store().read_cursor(&mut self.0)
    }

    /// As [`read`](Self::read), from inside a system.
    pub fn read_in<'w>(&mut self, system: &ThisSystem<'w>) -> Option<&'w [Entity]> {
        system.0.core.store().read_cursor(&mut self.0)
    }
}

impl World {
    /// As [`Removed::read`], for the host or an exclusive system. The first call under a name
    /// subscribes it and gives nothing. From then on the world keeps removals for that reader, in
    /// saves and snapshots too, until it is [forgotten](Self::forget_removal_reader).
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Sprite;
    ///
    /// let mut world = World::new();
    /// let coin = world.spawn(Sprite);
    /// assert!(world.read_removed::<Sprite>("renderer").is_empty()); // This subscribes.
    /// world.destroy(coin);
    /// assert_eq!(world.read_removed::<Sprite>("renderer"), [coin]);
    /// ```
    pub fn read_removed<T: Component>(&mut self, reader: &str) -> &[Entity] {
        let component = self.register::<T>();
        self.read_removed_id(component, reader).expect("a `Component` is per-entity")
    }

    /// As [`read_removed`](Self::read_removed), by id. It is an error unless the type is per-entity.
    pub fn read_removed_id(
        &mut self,
        component: ComponentId,
        reader: &str,
    ) -> Result<&[Entity], Error> {
        let store = self.core.store_mut();
        let info = store.info(component);
        if info.role() != Role::PerEntity {
            let reason = "is not per-entity, so its removals cannot be read".into();
            return Err(Error::BadType { component: info.name().clone(), reason });
        }
        store.subscribe_to_removals(component, reader, ReaderOwner::Caller);
        Ok(store.unread_removals(component, reader, true).unwrap_or_default())
    }

    /// Stops keeping removals, of any type, for a reader of [`read_removed`](Self::read_removed).
    pub fn forget_removal_reader(&mut self, reader: &str) {
        self.core.store_mut().forget_removal_reader(reader);
    }

    /// A cursor that will give the entities that lose a `T` from now on.
    pub fn removal_cursor<T: Component>(&mut self) -> RemovalCursor {
        let component = self.register::<T>();
        RemovalCursor(self.core.store_mut().removal_cursor(component))
    }
}
