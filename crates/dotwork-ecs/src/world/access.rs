//! Reading and writing components from outside a system. Nothing here is a structural change.

#![allow(unsafe_code)]

use std::any::TypeId;

use dotwork_storage::{ComponentId, ComponentType, Enableable, Entity, Error, Store};

use super::{Caches, World};
use crate::context::{CallerContext, WorldCore};
use crate::query::{LookupState, QueryState};
use crate::{Lookup, Query, QueryData, QueryFilter};

impl World {
    /// The entity's `T`, enabled or not: its own, its shared value or its chunk's.
    #[inline]
    pub fn get<T: ComponentType>(&self, entity: Entity) -> Result<&T, Error> {
        self.store().get(entity)
    }

    /// The entity's `T`, or its chunk's, for writing. This counts as a change.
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

    /// Writes `value` over the entity's `T` unless the two are equal, so that writing the same again is
    /// no change. Gives whether it wrote.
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
    #[inline]
    pub fn has<T: ComponentType>(&self, entity: Entity) -> bool {
        self.store().find::<T>().is_some_and(|component| self.store().has(entity, component))
    }

    /// Whether the entity's `T` is enabled.
    #[inline]
    pub fn is_enabled<T: Enableable>(&self, entity: Entity) -> Result<bool, Error> {
        match self.store().find::<T>() {
            Some(component) => self.store().is_enabled(entity, component),
            None => self.get::<T>(entity).map(|_| true),
        }
    }

    /// Switches the entity's `T` on or off. It keeps its value and its row; this counts as a change.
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

    /// The only entity that a query for `T` matches. The error gives the count.
    pub fn singleton_entity<T: ComponentType>(&self) -> Result<Entity, Error> {
        self.try_singleton_entity::<T>()?.ok_or_else(|| self.not_singleton::<T>(0))
    }

    /// As [`singleton_entity`](Self::singleton_entity), but `None` if there is none.
    pub fn try_singleton_entity<T: ComponentType>(&self) -> Result<Option<Entity>, Error> {
        let store = self.store();
        let Some(component) = store.find::<T>() else { return Ok(None) };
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
    pub fn singleton<T: ComponentType>(&self) -> Result<&T, Error> {
        self.get(self.singleton_entity::<T>()?)
    }

    /// As [`singleton`](Self::singleton), for writing.
    pub fn singleton_mut<T: ComponentType>(&mut self) -> Result<&mut T, Error> {
        self.get_mut(self.singleton_entity::<T>()?)
    }

    fn not_singleton<T: ComponentType>(&self, count: usize) -> Error {
        Error::NotSingleton { query: self.store().name_of::<T>(), count }
    }

    /// The entities that have the data `D`. Its list of chunks is cached in the world.
    ///
    /// # Panics
    ///
    /// If `D` writes a type and names it a second time.
    #[inline]
    #[track_caller]
    pub fn query<D: QueryData>(&mut self) -> Query<'_, D> {
        self.query_filtered()
    }

    /// As [`query`](Self::query), with a filter.
    #[inline]
    #[track_caller]
    pub fn query_filtered<D: QueryData, F: QueryFilter>(&mut self) -> Query<'_, D, F> {
        let state = cached(&mut self.caches, &mut self.core, QueryState::<D::Static, F>::new);
        // SAFETY: the cache holds states of this store alone, and the world is borrowed exclusively.
        unsafe { state.open(CallerContext { core: &self.core, caller: &self.host }) }.retype()
    }

    /// Random access to `D`, faster than [`get`](Self::get) for many entities.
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

#[inline]
fn cached<'a, S: Send + 'static>(
    caches: &'a mut Caches,
    core: &mut WorldCore,
    make: impl FnOnce(&mut Store) -> S,
) -> &'a mut S {
    let state = (caches.checked(core.store()).states.entry(TypeId::of::<S>()))
        .or_insert_with(|| Box::new(make(core.store_mut())));
    state.downcast_mut().expect("a state is filed under its own type")
}
