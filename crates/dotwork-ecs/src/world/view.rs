//! Views of one whole entity, for code that would otherwise pass a world and a handle around
//! together. Each method calls the world's method of the same name with that handle.

use std::fmt;
use std::sync::Arc;

use dotwork_storage::{Bundle, ComponentType, Enableable, Entity, Error, TypeInfo};

use super::{ComponentReport, World};
use crate::{QueryData, TypeList};

/// All of a live entity, for reading. It comes from [`World::entity`] and [`World::iter_entities`].
///
/// ```
/// use dotwork::ecs::EntityRef;
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Gold(u32);
///
/// fn describe(entity: EntityRef) -> String {
///     let gold = entity.get::<Gold>().map_or(0, |gold| gold.0);
///     format!("{} components, {gold} gold", entity.types().len())
/// }
///
/// let mut world = World::new();
/// let chest = world.spawn(Gold(5));
/// assert_eq!(describe(world.entity(chest)?), "1 components, 5 gold");
/// # Ok::<(), BoxError>(())
/// ```
#[derive(Clone, Copy)]
pub struct EntityRef<'w> {
    world: &'w World,
    entity: Entity,
}

impl<'w> EntityRef<'w> {
    /// Its handle.
    pub fn id(self) -> Entity {
        self.entity
    }

    /// See [`World::get`].
    #[inline]
    pub fn get<T: ComponentType>(self) -> Result<&'w T, Error> {
        self.world.get(self.entity)
    }

    /// See [`World::has`].
    #[inline]
    pub fn has<T: ComponentType>(self) -> bool {
        self.world.has::<T>(self.entity)
    }

    /// See [`World::is_enabled`].
    pub fn is_enabled<T: Enableable>(self) -> Result<bool, Error> {
        self.world.is_enabled::<T>(self.entity)
    }

    /// The types of its components, sorted by name.
    pub fn types(self) -> impl ExactSizeIterator<Item = &'w Arc<TypeInfo>> {
        let store = self.world.store();
        let types = store.archetype_of(self.entity).map_or(&[][..], |archetype| archetype.types());
        types.iter().map(|&component| store.info(component))
    }

    /// See [`World::inspect`].
    pub fn inspect(self) -> Result<Vec<ComponentReport>, Error> {
        self.world.inspect(self.entity)
    }
}

impl fmt::Debug for EntityRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.entity)?;
        f.debug_set().entries(self.types().map(|info| info.name())).finish()
    }
}

/// All of an entity, for writing and for adding and removing components. It comes from
/// [`World::entity_mut`].
///
/// Each change is made at once, and runs its hooks. If a hook's commands destroy the entity, later
/// calls return errors.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Health(u32);
///
/// #[derive(Component)]
/// struct Potion(u32);
///
/// let mut world = World::new();
/// let hero = world.spawn(Health(1));
/// let mut hero = world.entity_mut(hero)?;
/// let (health, potion) = hero.add(Potion(9))?.components::<(&mut Health, &mut Potion)>()?;
/// health.0 += std::mem::take(&mut potion.0);
/// hero.remove::<Potion>();
/// assert_eq!(hero.get::<Health>()?.0, 10);
/// # Ok::<(), BoxError>(())
/// ```
pub struct EntityMut<'w> {
    world: &'w mut World,
    entity: Entity,
}

impl EntityMut<'_> {
    /// Its handle.
    pub fn id(&self) -> Entity {
        self.entity
    }

    /// The view for reading.
    pub fn as_readonly(&self) -> EntityRef<'_> {
        EntityRef { world: self.world, entity: self.entity }
    }

    /// See [`World::get`].
    #[inline]
    pub fn get<T: ComponentType>(&self) -> Result<&T, Error> {
        self.world.get(self.entity)
    }

    /// See [`World::has`].
    #[inline]
    pub fn has<T: ComponentType>(&self) -> bool {
        self.world.has::<T>(self.entity)
    }

    /// See [`World::get_mut`].
    #[inline]
    pub fn get_mut<T: ComponentType>(&mut self) -> Result<&mut T, Error> {
        self.world.get_mut(self.entity)
    }

    /// Several of its components at once, as a [`Lookup`](crate::Lookup) of `D` would give them.
    #[track_caller]
    pub fn components<D: QueryData>(&mut self) -> Result<D::Item<'_>, Error> {
        self.world.lookup::<D>().into_item(self.entity)
    }

    /// See [`World::set_enabled`].
    pub fn set_enabled<T: Enableable>(&mut self, enabled: bool) -> Result<&mut Self, Error> {
        self.world.set_enabled::<T>(self.entity, enabled).map(|()| self)
    }

    /// See [`World::add`].
    #[track_caller]
    pub fn add(&mut self, bundle: impl Bundle) -> Result<&mut Self, Error> {
        self.world.add(self.entity, bundle).map(|()| self)
    }

    /// See [`World::add_if_absent`].
    #[track_caller]
    pub fn add_if_absent(&mut self, bundle: impl Bundle) -> Result<&mut Self, Error> {
        self.world.add_if_absent(self.entity, bundle).map(|_| self)
    }

    /// See [`World::remove`].
    pub fn remove<L: TypeList>(&mut self) -> &mut Self {
        self.world.remove::<L>(self.entity);
        self
    }

    /// See [`World::retain`].
    pub fn retain<L: TypeList>(&mut self) -> &mut Self {
        self.world.retain::<L>(self.entity);
        self
    }

    /// See [`World::take`].
    #[track_caller]
    pub fn take<B: Bundle>(&mut self) -> Result<B, Error> {
        self.world.take(self.entity)
    }

    /// See [`World::destroy`].
    pub fn destroy(self) -> bool {
        self.world.destroy(self.entity)
    }
}

impl fmt::Debug for EntityMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_readonly().fmt(f)
    }
}

impl World {
    /// A view of the whole entity, if it is alive.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// let tree = world.spawn(LocalTransform::from_scale(2.0));
    /// let view = world.entity(tree)?;
    /// assert_eq!((view.types().len(), view.get::<LocalTransform>()?.scale), (1, 2.0));
    /// # Ok::<(), BoxError>(())
    /// ```
    #[inline]
    pub fn entity(&self, entity: Entity) -> Result<EntityRef<'_>, Error> {
        self.store().locate(entity).map(|_| EntityRef { world: self, entity })
    }

    /// As [`entity`](Self::entity), for writing. Only what is then borrowed mutably counts as changed.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// let tree = world.spawn(Disabled);
    /// world.entity_mut(tree)?.remove::<Disabled>().add(LocalTransform::IDENTITY)?;
    /// assert!(world.query::<&LocalTransform>().contains(tree));
    /// # Ok::<(), BoxError>(())
    /// ```
    #[inline]
    pub fn entity_mut(&mut self, entity: Entity) -> Result<EntityMut<'_>, Error> {
        self.store().locate(entity).map(|_| EntityMut { world: self, entity })
    }

    /// A view of every entity, prefabs and disabled ones included, in the order of queries.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// world.spawn(LocalTransform::IDENTITY);
    /// world.spawn((LocalTransform::IDENTITY, Prefab));
    /// assert_eq!(world.iter_entities().filter(|it| it.has::<LocalTransform>()).count(), 2);
    /// ```
    pub fn iter_entities(&self) -> impl Iterator<Item = EntityRef<'_>> {
        self.store().entities().map(|entity| EntityRef { world: self, entity })
    }
}
