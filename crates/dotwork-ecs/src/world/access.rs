//! Reading and writing components through the world itself, as a host or an exclusive system does.
//! Nothing here is a structural change, so nothing here runs a hook.

#![allow(unsafe_code)]

use std::any::TypeId;

use dotwork_storage::{ComponentId, ComponentType, Enableable, Entity, Error, Store};

use super::{TypeCaches, World};
use crate::context::{CallerContext, WorldCore};
use crate::query::{LookupState, QueryState};
use crate::{Lookup, Query, QueryData, QueryFilter};

impl World {
    /// The entity's `T`, whether or not it is enabled. For a shared or a chunk component, that is
    /// the value of the entity's chunk. It is an error if the entity is dead or lacks the type.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let (orc, rock) = (world.spawn(Health(10)), world.spawn(()));
    /// assert_eq!(world.get::<Health>(orc)?.0, 10);
    /// assert!(world.get::<Health>(rock).is_err());
    /// # Ok::<(), BoxError>(())
    /// ```
    #[inline]
    pub fn get<T: ComponentType>(&self, entity: Entity) -> Result<&T, Error> {
        self.store().get(entity)
    }

    /// The entity's `T`, or its chunk's, for writing. Change filters count this as a change,
    /// whether or not anything is written.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// world.get_mut::<Health>(orc)?.0 -= 3;
    /// assert_eq!(world.get::<Health>(orc)?.0, 7);
    /// # Ok::<(), BoxError>(())
    /// ```
    #[inline]
    pub fn get_mut<T: ComponentType>(&mut self, entity: Entity) -> Result<&mut T, Error> {
        const {
            assert!(
                !T::READ_ONLY,
                "this component is read-only; change it through the methods of its crate"
            );
        }
        self.core.store_mut().get_mut(entity)
    }

    /// Writes `value` over the entity's `T` unless the two are equal, so that change filters do not
    /// see a write that changes nothing. Returns whether it wrote.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component, PartialEq)]
    /// struct Floor(u8);
    ///
    /// let mut world = World::new();
    /// let lift = world.spawn(Floor(1));
    /// assert!(!world.set_if_different(lift, Floor(1))?);
    /// assert!(world.set_if_different(lift, Floor(2))?);
    /// # Ok::<(), BoxError>(())
    /// ```
    #[inline]
    pub fn set_if_different<T: ComponentType + PartialEq>(
        &mut self,
        entity: Entity,
        value: T,
    ) -> Result<bool, Error> {
        let differs = *self.get::<T>(entity)? != value;
        if differs {
            *self.get_mut(entity)? = value;
        }
        Ok(differs)
    }

    /// Whether the entity is alive and has `T`, enabled or not.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Flying;
    ///
    /// let mut world = World::new();
    /// let (bat, rat) = (world.spawn(Flying), world.spawn(()));
    /// assert!(world.has::<Flying>(bat) && !world.has::<Flying>(rat));
    /// ```
    #[inline]
    pub fn has<T: ComponentType>(&self, entity: Entity) -> bool {
        self.store().find::<T>().is_some_and(|component| self.store().has(entity, component))
    }

    /// Whether the entity's `T` is enabled, as it is at first. It is an error if the entity has
    /// none.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// #[component(enableable)]
    /// struct Shield;
    ///
    /// let mut world = World::new();
    /// let ship = world.spawn(Shield);
    /// assert!(world.is_enabled::<Shield>(ship)?);
    /// # Ok::<(), BoxError>(())
    /// ```
    #[inline]
    pub fn is_enabled<T: Enableable>(&self, entity: Entity) -> Result<bool, Error> {
        match self.store().find::<T>() {
            Some(component) => self.store().is_enabled(entity, component),
            // No entity has a type that is not registered, so this only makes the right error.
            None => self.get::<T>(entity).map(|_| true),
        }
    }

    /// Switches the entity's `T` on or off. Queries treat a disabled component as absent, but it
    /// keeps its value and the entity stays in its row, so this is much cheaper than removing it.
    /// It counts as a change.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// #[component(enableable)]
    /// struct Shield(u32);
    ///
    /// let mut world = World::new();
    /// let ship = world.spawn(Shield(50));
    /// world.set_enabled::<Shield>(ship, false)?;
    /// assert!(world.query::<&Shield>().is_empty());
    /// assert_eq!(world.get::<Shield>(ship)?.0, 50);
    /// # Ok::<(), BoxError>(())
    /// ```
    #[inline]
    pub fn set_enabled<T: Enableable>(
        &mut self,
        entity: Entity,
        enabled: bool,
    ) -> Result<(), Error> {
        let store = self.core.store_mut();
        let component = store.register::<T>();
        store.set_enabled(entity, component, enabled)
    }

    /// The only entity that a query for `T` matches. If there are none or several, the error says
    /// how many.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Player;
    ///
    /// let mut world = World::new();
    /// let hero = world.spawn(Player);
    /// assert_eq!(world.singleton_entity::<Player>()?, hero);
    /// world.spawn(Player);
    /// assert!(world.singleton_entity::<Player>().is_err());
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn singleton_entity<T: ComponentType>(&self) -> Result<Entity, Error> {
        self.try_singleton_entity::<T>()?.ok_or_else(|| self.not_singleton::<T>(0))
    }

    /// As [`singleton_entity`](Self::singleton_entity), but no match is `None` and not an error.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Boss;
    ///
    /// let mut world = World::new();
    /// assert_eq!(world.try_singleton_entity::<Boss>()?, None);
    /// let dragon = world.spawn(Boss);
    /// assert_eq!(world.try_singleton_entity::<Boss>()?, Some(dragon));
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn try_singleton_entity<T: ComponentType>(&self) -> Result<Option<Entity>, Error> {
        let store = self.store();
        let Some(component) = store.find::<T>() else { return Ok(None) };
        // A query needs `&mut World` for its cache, so this applies a query's rules by hand.
        let skipped = [ComponentId::PREFAB, ComponentId::DISABLED];
        let archetypes = store.archetypes_with(component).iter().map(|&id| store.archetype(id));
        let archetypes = archetypes.filter(|archetype| {
            !skipped.iter().any(|&mark| mark != component && archetype.contains(mark))
        });
        let chunks = archetypes.flat_map(|archetype| archetype.chunks());
        let mut entities = (chunks.flat_map(|&chunk| store.chunk(chunk).entities()).copied())
            .filter(|&entity| store.is_enabled(entity, component) == Ok(true));
        match (entities.next(), entities.count()) {
            (only, 0) => Ok(only),
            (_, others) => Err(self.not_singleton::<T>(others + 1)),
        }
    }

    /// The `T` of the only entity that has one.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Wind(f32);
    ///
    /// let mut world = World::new();
    /// world.spawn(Wind(4.0));
    /// assert_eq!(world.singleton::<Wind>()?.0, 4.0);
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn singleton<T: ComponentType>(&self) -> Result<&T, Error> {
        self.get(self.singleton_entity::<T>()?)
    }

    /// As [`singleton`](Self::singleton), for writing.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Score(u32);
    ///
    /// let mut world = World::new();
    /// world.spawn(Score(0));
    /// world.singleton_mut::<Score>()?.0 += 100;
    /// assert_eq!(world.singleton::<Score>()?.0, 100);
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn singleton_mut<T: ComponentType>(&mut self) -> Result<&mut T, Error> {
        self.get_mut(self.singleton_entity::<T>()?)
    }

    fn not_singleton<T: ComponentType>(&self, count: usize) -> Error {
        Error::NotSingleton { query: self.store().name_of::<T>(), count }
    }

    /// A query for the entities that have the data `D`. The world caches which chunks match, so
    /// asking for the same query again is cheap.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Velocity(Vec3);
    ///
    /// let mut world = World::new();
    /// let arrow = world.spawn((LocalTransform::IDENTITY, Velocity(Vec3::X)));
    /// for (place, velocity) in &mut world.query::<(&mut LocalTransform, &Velocity)>() {
    ///     place.translate(velocity.0);
    /// }
    /// assert_eq!(world.get::<LocalTransform>(arrow)?.position, Vec3::X);
    /// # Ok::<(), BoxError>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `D` writes a type and names it a second time, as `(&mut A, &A)` does.
    #[inline]
    #[track_caller]
    pub fn query<D: QueryData>(&mut self) -> Query<'_, D> {
        self.query_filtered()
    }

    /// As [`query`](Self::query), for only the entities that pass the filter `F`.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Gold(u32);
    ///
    /// #[derive(Component)]
    /// struct Locked;
    ///
    /// let mut world = World::new();
    /// world.spawn(Gold(5));
    /// world.spawn((Gold(100), Locked));
    /// let in_reach = world.query_filtered::<&Gold, Without<Locked>>();
    /// assert_eq!(in_reach.iter().map(|gold| gold.0).sum::<u32>(), 5);
    /// ```
    #[inline]
    #[track_caller]
    pub fn query_filtered<D: QueryData, F: QueryFilter>(&mut self) -> Query<'_, D, F> {
        let state = cached(&mut self.caches, &mut self.core, QueryState::<D::Static, F>::new);
        // SAFETY: the cache holds states of this store alone, and the world is borrowed exclusively.
        unsafe { state.open(CallerContext { core: &self.core, caller: &self.host }) }.retype()
    }

    /// Access to the data `D` of any entity, by its handle. It finds the types' columns once, so
    /// for many entities it is faster than [`get`](Self::get).
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Weight(u32);
    ///
    /// let mut world = World::new();
    /// let bag = world.spawn_batch([Weight(2), Weight(3)]);
    /// let weights = world.lookup::<&Weight>();
    /// let load: u32 = bag.iter().filter_map(|&item| weights.try_get(item)).map(|it| it.0).sum();
    /// assert_eq!(load, 5);
    /// ```
    #[inline]
    #[track_caller]
    pub fn lookup<D: QueryData>(&mut self) -> Lookup<'_, D> {
        let state = cached(&mut self.caches, &mut self.core, LookupState::<D::Fetch, ()>::new);
        // SAFETY: the cache holds states of this store alone, and the world is borrowed exclusively.
        Lookup::new(unsafe {
            state.open_without_waiting(CallerContext { core: &self.core, caller: &self.host })
        })
    }
}

/// The world's one state of type `S`, which `make` builds on first use.
#[inline]
fn cached<'a, S: Send + 'static>(
    caches: &'a mut TypeCaches,
    core: &mut WorldCore,
    make: impl FnOnce(&mut Store) -> S,
) -> &'a mut S {
    let state = (caches.for_store(core.store()).states.entry(TypeId::of::<S>()))
        .or_insert_with(|| Box::new(make(core.store_mut())));
    state.downcast_mut().expect("a state is filed under its own type")
}
