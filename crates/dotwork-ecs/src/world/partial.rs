//! Structural changes that depend on what an entity has already.

use dotwork_storage::{Bundle, ComponentId, Entity, Error, StructuralChange, Values};

use super::World;
use crate::TypeList;

impl World {
    /// Removes the bundle's components in one move, and returns their values. If the entity lacks
    /// one, that is an error and nothing changes. Remove hooks run first, as for
    /// [`remove`](Self::remove).
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Sword(String);
    ///
    /// let mut world = World::new();
    /// let (king, heir) = (world.spawn(Sword("Dawn".into())), world.spawn(()));
    /// let sword: Sword = world.take(king)?;
    /// world.add(heir, sword)?;
    /// assert!(world.has::<Sword>(heir) && !world.has::<Sword>(king));
    /// # Ok::<(), BoxError>(())
    /// ```
    #[track_caller]
    pub fn take<B: Bundle>(&mut self, entity: Entity) -> Result<B, Error> {
        let types = self.core.store_mut().bundle_set::<B>();
        self.set_up_new_types();
        self.store().require_types(entity, types)?;
        let change = StructuralChange::Remove(types);
        match self.archetype_id(entity).is_some_and(|from| self.may_be_hooked(from, change)) {
            true => self.change_with_hooks(entity, change, |store| store.take(entity)),
            false => self.store_mut().take(entity),
        }
    }

    /// Adds those of the bundle's components that the entity lacks, and returns whether there were
    /// any. The others keep their values, and do not count as changed. A disabled component counts
    /// as present.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Ammo(u32);
    ///
    /// let mut world = World::new();
    /// let scout = world.spawn(Ammo(7));
    /// assert!(!world.add_if_absent(scout, Ammo(0))?);
    /// assert_eq!(world.get::<Ammo>(scout)?.0, 7);
    /// # Ok::<(), BoxError>(())
    /// ```
    #[track_caller]
    pub fn add_if_absent<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<bool, Error> {
        let types = self.core.store_mut().bundle_set::<B>();
        self.set_up_new_types();
        let (store, types) = (self.store(), self.store().types_in(types));
        store.locate(entity)?;
        match types.iter().filter(|&&component| !store.has(entity, component)).count() {
            0 => Ok(false),
            absent if absent == types.len() => self.add(entity, bundle).map(|()| true),
            _ => {
                // No Rust type stands for just the absent part, so the bundle becomes untyped
                // values.
                let mut values = Vec::new();
                B::split(bundle, self.core.store_mut(), &mut values);
                self.add_absent_values(entity, values).map(|()| true)
            }
        }
    }

    /// As [`add_if_absent`](Self::add_if_absent), for untyped values.
    pub(crate) fn add_absent_values(
        &mut self,
        entity: Entity,
        mut values: Vec<Values>,
    ) -> Result<(), Error> {
        let store = self.store();
        values.retain(|value| {
            store.find_named(value.info().name()).is_none_or(|id| !store.has(entity, id))
        });
        self.add_values(entity, values)
    }

    /// Removes every component but those of `L`, in one move. Returns whether any was removed.
    ///
    /// The engine's own components are no exception: unless they are listed, the entity stops being
    /// a prefab, disabled or a child. Only [`Destroyed`](crate::Destroyed) is always kept.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Hostile;
    ///
    /// let mut world = World::new();
    /// let corpse = world.spawn((Hostile, LocalTransform::IDENTITY));
    /// world.retain::<LocalTransform>(corpse);
    /// assert!(world.has::<LocalTransform>(corpse) && !world.has::<Hostile>(corpse));
    /// ```
    pub fn retain<L: TypeList>(&mut self, entity: Entity) -> bool {
        let kept = self.type_set::<L>();
        let Some(archetype) = self.store().archetype_of(entity) else { return false };
        let is_kept = |component: &ComponentId| {
            *component == ComponentId::DESTROYED || self.store().types_in(kept).contains(component)
        };
        let others: Vec<ComponentId> =
            archetype.types().iter().copied().filter(|component| !is_kept(component)).collect();
        self.remove_ids(entity, &others)
    }
}
