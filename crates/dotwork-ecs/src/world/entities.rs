//! Structural changes to one entity, and the creation of many. Each adds hooks and linked groups to
//! the store's operation of the same name.

use dotwork_storage::{
    Bundle, Change, ChunkComponent, ComponentId, Disabled, Entity, EntityMap, Error,
    SharedComponent, Store, TypeSet,
};

use super::World;
use crate::TypeList;

impl World {
    /// Creates an entity with the bundle's components.
    ///
    /// # Panics
    ///
    /// If the bundle has a type twice.
    #[inline]
    #[track_caller]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        let entity = self.store_mut().spawn(bundle);
        self.created(&[entity]);
        entity
    }

    /// Creates an entity for each bundle, several times faster than one by one.
    #[track_caller]
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) -> Vec<Entity> {
        let entities = self.store_mut().spawn_batch(bundles);
        self.created(&entities);
        entities
    }

    /// Copies `prefab`, or any entity, and its linked group. The copies lack
    /// [`Prefab`](crate::Prefab) and cleanup components, and their references to members of the
    /// group lead to the copies.
    pub fn instantiate(&mut self, prefab: Entity) -> Result<Entity, Error> {
        self.instantiate_batch(prefab, 1).map(|instances| instances[0])
    }

    /// As [`instantiate`](Self::instantiate), `count` times.
    pub fn instantiate_batch(
        &mut self,
        prefab: Entity,
        count: usize,
    ) -> Result<Vec<Entity>, Error> {
        let mut entities = self.store_mut().instantiate(prefab, count)?;
        self.created(&entities);
        entities.truncate(count);
        Ok(entities)
    }

    /// Destroys the entity and its linked group, and gives whether it did anything.
    ///
    /// An entity with cleanup components loses the others and gains
    /// [`Destroyed`](crate::Destroyed). It ends when the last of them is removed.
    #[inline]
    pub fn destroy(&mut self, entity: Entity) -> bool {
        if self.has_linked_group(entity) {
            return self.destroy_all(&[entity]) > 0;
        }
        if self.has_hooks() {
            return self.destroy_with_hooks(entity);
        }
        self.store_mut().destroy(entity)
    }

    #[inline(never)]
    fn destroy_with_hooks(&mut self, entity: Entity) -> bool {
        self.changing(entity, Some(Change::Destroy), |store| store.destroy(entity))
    }

    #[inline]
    pub(super) fn has_linked_group(&self, entity: Entity) -> bool {
        let store = self.store();
        !store.blocks(ComponentId::LINKED_GROUP).is_empty()
            && store.has(entity, ComponentId::LINKED_GROUP)
    }

    /// Ends every entity, whatever cleanup components it has. Their handles stay dead. Systems and
    /// resources stay.
    pub fn clear(&mut self) {
        self.hooks_before_end(&self.hooked_entities());
        self.store_mut().clear();
        self.play_hook_commands();
    }

    /// Adds the bundle's components in one move, overwriting those that the entity has.
    #[inline]
    #[track_caller]
    pub fn add<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Error> {
        self.changing(entity, None, |store| store.add(entity, bundle))
    }

    /// Removes those of the types that the entity has, in one move. Gives whether there were any.
    #[inline]
    pub fn remove<L: TypeList>(&mut self, entity: Entity) -> bool {
        let types = self.type_set::<L>();
        self.remove_set(entity, types)
    }

    #[inline]
    pub(super) fn remove_set(&mut self, entity: Entity, types: TypeSet) -> bool {
        self.changing(entity, Some(Change::Remove(types)), |store| store.remove(entity, types))
    }

    /// Gives the entity a shared value, which moves it to a chunk that has that value.
    pub fn set_shared<T: SharedComponent>(
        &mut self,
        entity: Entity,
        value: T,
    ) -> Result<(), Error> {
        let value = self.store_mut().share(value);
        self.changing(entity, None, |store| store.set_shared(entity, &value))
    }

    /// Moves the entity to a chunk that has the chunk component `T`, if it is not in one.
    pub fn add_chunk_component<T: ChunkComponent>(&mut self, entity: Entity) -> Result<(), Error> {
        self.changing(entity, None, |store| store.add_chunk_component::<T>(entity))
    }

    /// Adds [`Disabled`] to the entity and its linked group, or removes it.
    pub fn set_entity_enabled(&mut self, entity: Entity, enabled: bool) -> Result<(), Error> {
        self.store().locate(entity)?;
        let group = self.store().linked_group(entity);
        match enabled {
            true => _ = self.remove_all::<Disabled>(&group),
            false => _ = self.add_all(&group, Disabled),
        }
        Ok(())
    }

    /// Moves every entity of `source` here by handing over its chunks, and gives the new handles.
    /// The source's remove hooks run, and then this world's add hooks.
    pub fn move_all_from(&mut self, source: &mut World) -> Result<EntityMap, Error> {
        let entities = source.hooked_entities();
        self.take_from(source, &entities, |ours, theirs| ours.move_all_from(theirs))
    }

    /// As [`move_all_from`](Self::move_all_from), for some entities. Their references to entities
    /// that stay behind become null.
    pub fn move_from(
        &mut self,
        source: &mut World,
        entities: &[Entity],
    ) -> Result<EntityMap, Error> {
        let entities = super::bulk::distinct(entities);
        self.take_from(source, &entities, |ours, theirs| ours.move_from(theirs, &entities))
    }

    fn take_from(
        &mut self,
        source: &mut World,
        leaving: &[Entity],
        transfer: impl FnOnce(&mut Store, &mut Store) -> Result<EntityMap, Error>,
    ) -> Result<EntityMap, Error> {
        source.hooks_before_end(leaving);
        let outcome = transfer(self.store_mut(), source.store_mut());
        match &outcome {
            Ok(map) => self.moved_in(map),
            // They stay after all, so their hooks must see them come back.
            Err(_) => source.created(leaving),
        }
        source.play_hook_commands();
        outcome
    }

    fn moved_in(&mut self, map: &EntityMap) {
        if self.has_hooks() {
            self.created(&map.iter().map(|(_, new)| new).collect::<Vec<Entity>>());
        }
    }
}
