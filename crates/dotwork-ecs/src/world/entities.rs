//! Structural changes to one entity, and the creation of many. Each adds hooks and linked groups to
//! the store's operation of the same name.

use dotwork_storage::{
    Archetype, ArchetypeId, Bundle, Change, ChunkComponent, ComponentId, Disabled, Entity,
    EntityMap, Error, SharedComponent, Store, TypeSet,
};

use super::World;
use super::hooks::{Changing, FirstPanic};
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
        let types = self.core.store_mut().bundle_set::<B>();
        let entity = self.store_mut().spawn(bundle);
        if self.may_hook_writing(types) {
            self.run_add_hooks(&[entity]);
        }
        entity
    }

    /// Creates an entity for each bundle, several times faster than one by one.
    #[track_caller]
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) -> Vec<Entity> {
        let entities = self.store_mut().spawn_batch(bundles);
        self.hooks_of_new_groups(&entities, entities.len());
        entities
    }

    /// Copies `prefab`, or any entity, and its linked group. The copies lack
    /// [`Prefab`](crate::Prefab) and cleanup components, and their references to members of the
    /// group lead to the copies.
    pub fn instantiate(&mut self, prefab: Entity) -> Result<Entity, Error> {
        self.set_up_new_types();
        let mut entities = std::mem::take(&mut self.instances);
        let instance = self.store_mut().instantiate_into(prefab, 1, &mut entities).map(|()| {
            self.hooks_of_new_groups(&entities, 1);
            entities[0]
        });
        self.instances = entities;
        instance
    }

    /// As [`instantiate`](Self::instantiate), `count` times.
    pub fn instantiate_batch(
        &mut self,
        prefab: Entity,
        count: usize,
    ) -> Result<Vec<Entity>, Error> {
        self.set_up_new_types();
        let mut entities = self.store_mut().instantiate(prefab, count)?;
        self.hooks_of_new_groups(&entities, count);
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
        let Some(from) = self.archetype_id(entity) else { return false };
        if self.may_be_hooked(from, Change::Destroy) {
            return self.destroy_with_hooks(entity);
        }
        self.store_mut().destroy(entity)
    }

    #[inline(never)]
    fn destroy_with_hooks(&mut self, entity: Entity) -> bool {
        self.refresh_hooks();
        if self.is_guarded(entity) {
            return self.destroy_all(&[entity]) > 0;
        }
        self.change_with_hooks(entity, Change::Destroy, |store| store.destroy(entity))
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
        let (hooked, mut panic) = (self.entities_with_remove_hooks(), FirstPanic::default());
        self.hooks_of_departures(&hooked);
        panic.catch(|| self.store_mut().clear());
        self.run_reactions(&mut panic);
        panic.resume();
    }

    /// Adds the bundle's components in one move, overwriting those that the entity has.
    #[inline]
    #[track_caller]
    pub fn add<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Error> {
        let types = self.core.store_mut().bundle_set::<B>();
        if self.may_hook_writing(types) {
            let add = |store: &mut Store| store.add(entity, bundle);
            return self.change_with_hooks(entity, Change::Add(types), add);
        }
        self.store_mut().add(entity, bundle)
    }

    /// Removes those of the types that the entity has, in one move. Gives whether there were any.
    #[inline]
    pub fn remove<L: TypeList>(&mut self, entity: Entity) -> bool {
        let types = self.type_set::<L>();
        self.remove_set(entity, types)
    }

    #[inline]
    pub(super) fn remove_set(&mut self, entity: Entity, types: TypeSet) -> bool {
        let (Some(from), change) = (self.archetype_id(entity), Change::Remove(types)) else {
            return false;
        };
        if self.may_be_hooked(from, change) {
            return self.change_with_hooks(entity, change, |store| store.remove(entity, types));
        }
        self.store_mut().remove(entity, types)
    }

    /// Gives the entity a shared value, which moves it to a chunk that has that value.
    pub fn set_shared<T: SharedComponent>(
        &mut self,
        entity: Entity,
        value: T,
    ) -> Result<(), Error> {
        let value = self.store_mut().share(value);
        self.write_types(entity, &[value.component()], |store| store.set_shared(entity, &value))
    }

    /// Moves the entity to a chunk that has the chunk component `T`, if it is not in one.
    pub fn add_chunk_component<T: ChunkComponent>(&mut self, entity: Entity) -> Result<(), Error> {
        let component = self.register::<T>();
        self.write_types(entity, &[component], |store| store.add_chunk_component::<T>(entity))
    }

    /// Runs `operation`, which gives the entity values of `types`, between their hooks.
    #[inline]
    pub(super) fn write_types<R>(
        &mut self,
        entity: Entity,
        types: &[ComponentId],
        operation: impl FnOnce(&mut Store) -> R,
    ) -> R {
        if !types.iter().any(|&component| self.may_hook_writing_one(component)) {
            return operation(self.store_mut());
        }
        let types = self.core.store_mut().type_set(types);
        self.change_with_hooks(entity, Change::Add(types), operation)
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
        let hooked = source.entities_with_remove_hooks();
        let occupied = source.store().archetypes().iter().filter(|it| !it.chunks().is_empty());
        let from: Vec<ArchetypeId> = occupied.map(Archetype::id).collect();
        self.take_from(source, &from, &hooked, |ours, theirs| {
            ours.move_all_from(theirs, &|_| Entity::NULL)
        })
    }

    /// As [`move_all_from`](Self::move_all_from), for some entities. Their references to entities
    /// that stay behind become null.
    pub fn move_from(
        &mut self,
        source: &mut World,
        entities: &[Entity],
    ) -> Result<EntityMap, Error> {
        source.refresh_hooks();
        let entities = super::bulk::distinct(entities);
        let located = |&entity: &Entity| Some((entity, source.archetype_id(entity)?));
        let mut leaving: Vec<Changing> = entities.iter().filter_map(located).collect();
        let mut from: Vec<ArchetypeId> = leaving.iter().map(|&(_, from)| from).collect();
        from.dedup();
        leaving.retain(|&(_, from)| source.may_be_hooked(from, Change::Destroy));
        self.take_from(source, &from, &leaving, |ours, theirs| ours.move_from(theirs, &entities))
    }

    /// `from` lists the archetypes that entities leave, and `hooked` those entities that the source's
    /// remove hooks concern.
    fn take_from(
        &mut self,
        source: &mut World,
        from: &[ArchetypeId],
        hooked: &[Changing],
        transfer: impl FnOnce(&mut Store, &mut Store) -> Result<EntityMap, Error>,
    ) -> Result<EntityMap, Error> {
        source.hooks_of_departures(hooked);
        let mut panic = FirstPanic::default();
        let outcome = panic.catch(|| {
            let outcome = transfer(self.store_mut(), source.store_mut());
            match &outcome {
                Ok(map) if self.may_hook_arrivals(source.store(), from) => {
                    self.hooks_of_new(map.iter().map(|(_, new)| new));
                }
                Ok(_) => {}
                // They stay after all, so their hooks must see them come back.
                Err(_) => source.hooks_of_new(hooked.iter().map(|&(entity, _)| entity)),
            }
            outcome
        });
        source.run_reactions(&mut panic);
        panic.resume();
        outcome.expect("the transfer's panic was resumed")
    }

    /// Whether a hook of this world could concern entities that came from these archetypes of `source`.
    fn may_hook_arrivals(&mut self, source: &Store, archetypes: &[ArchetypeId]) -> bool {
        self.refresh_hooks();
        let mut types = archetypes.iter().flat_map(|&id| source.archetype(id).types());
        types.any(|&theirs| {
            // The move has registered every type, so this only finds its id here.
            let ours = self.core.store_mut().register_info(source.info(theirs));
            ours.ok().is_none_or(|ours| self.may_hook_writing_one(ours))
        })
    }
}
