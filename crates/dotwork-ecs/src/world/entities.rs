//! Structural changes to one entity, and the creation of many.
//!
//! A *structural change* is one that creates or destroys an entity or changes its set of types, and
//! so moves rows. The store makes each change. The methods here add two things that the store's own
//! leave out: hooks, and linked groups, which are entities that are destroyed or disabled together.

use dotwork_storage::{
    Archetype, ArchetypeId, Bundle, ChunkComponent, ComponentId, Disabled, Entity, EntityMap,
    Error, HeldPanic, SharedComponent, Store, StructuralChange, TypeSet,
};

use super::World;
use super::hooks::ChangingEntity;
use crate::TypeList;

impl World {
    /// Creates an entity with the bundle's components. A bundle is one component, a tuple of
    /// bundles, or a struct that derives `Bundle`.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let orc = world.spawn((Health(10), LocalTransform::from_xyz(3.0, 0.0, 0.0)));
    /// assert_eq!(world.get::<Health>(orc)?.0, 10);
    /// # Ok::<(), BoxError>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If the bundle has a type twice.
    #[inline]
    #[track_caller]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        let may_be_hooked = self.may_hook_writing::<B>();
        let entity = self.store_mut().spawn(bundle);
        if may_be_hooked {
            self.run_add_hooks(&[entity]);
        }
        entity
    }

    /// Creates an entity for each bundle, several times faster than one by one.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// let posts = world.spawn_batch((0..100).map(|x| LocalTransform::from_xyz(x as f32, 0.0, 0.0)));
    /// assert_eq!(world.get::<LocalTransform>(posts[42])?.position.x, 42.0);
    /// # Ok::<(), BoxError>(())
    /// ```
    #[track_caller]
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) -> Vec<Entity> {
        let entities = self.store_mut().spawn_batch(bundles);
        self.run_arrival_hooks_by_group(&entities, entities.len());
        entities
    }

    /// Copies `prefab`, which may be any entity, and the other members of its linked group. Returns
    /// the copy of `prefab`.
    ///
    /// The copies lack [`Prefab`](crate::Prefab) and cleanup components. Where a component refers
    /// to a member of the group, its copy refers to that member's copy. A component that is not
    /// `Clone` and has no complete schema cannot be copied, which is an error.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component, Clone)]
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let prefab = world.spawn((Prefab, Health(10)));
    /// assert!(world.query::<&Health>().is_empty()); // Queries leave prefabs out.
    ///
    /// let goblin = world.instantiate(prefab)?;
    /// assert_eq!(world.query::<(Entity, &Health)>().single()?.0, goblin);
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn instantiate(&mut self, prefab: Entity) -> Result<Entity, Error> {
        self.set_up_new_types();
        let mut entities = std::mem::take(&mut self.instances);
        let instance = self.store_mut().instantiate_into(prefab, 1, &mut entities).map(|()| {
            self.run_arrival_hooks_by_group(&entities, 1);
            entities[0]
        });
        self.instances = entities;
        instance
    }

    /// As [`instantiate`](Self::instantiate), `count` times.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// let prefab = world.spawn((Prefab, LocalTransform::IDENTITY));
    /// let wave = world.instantiate_batch(prefab, 50)?;
    /// assert_eq!((wave.len(), world.query::<&LocalTransform>().count()), (50, 50));
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn instantiate_batch(
        &mut self,
        prefab: Entity,
        count: usize,
    ) -> Result<Vec<Entity>, Error> {
        self.set_up_new_types();
        let mut entities = self.store_mut().instantiate(prefab, count)?;
        self.run_arrival_hooks_by_group(&entities, count);
        // The copies of `prefab` itself come first, and then those of each other member.
        entities.truncate(count);
        Ok(entities)
    }

    /// Destroys the entity and its linked group. Returns false if nothing was destroyed, as when
    /// the entity is dead already.
    ///
    /// An entity with cleanup components lingers, so that a system can release what they stand for.
    /// It loses its other components and gains [`Destroyed`](crate::Destroyed), and it ends when
    /// its last cleanup component is removed.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// let barrel = world.spawn(LocalTransform::IDENTITY);
    /// assert!(world.destroy(barrel));
    /// assert!(!world.contains(barrel) && !world.destroy(barrel));
    /// ```
    #[inline]
    pub fn destroy(&mut self, entity: Entity) -> bool {
        if self.has_linked_group(entity) {
            return self.destroy_all(&[entity]) > 0;
        }
        let Some(from) = self.archetype_id(entity) else { return false };
        if self.may_be_hooked(from, StructuralChange::Destroy) {
            return self.destroy_with_hooks(entity);
        }
        self.store_mut().destroy(entity)
    }

    /// The slow path of [`destroy`](Self::destroy). Only the bulk form knows how to ask guards.
    #[inline(never)]
    fn destroy_with_hooks(&mut self, entity: Entity) -> bool {
        self.refresh_hooks();
        if self.is_guarded(entity) {
            return self.destroy_all(&[entity]) > 0;
        }
        self.change_with_hooks(entity, StructuralChange::Destroy, |store| store.destroy(entity))
    }

    #[inline]
    pub(super) fn has_linked_group(&self, entity: Entity) -> bool {
        let store = self.store();
        // The first test spares a world with no linked groups the lookup of the entity.
        !store.blocks(ComponentId::LINKED_GROUP).is_empty()
            && store.has(entity, ComponentId::LINKED_GROUP)
    }

    /// Destroys every entity outright, even those with cleanup components. Their handles stay dead.
    /// Systems and resources are kept.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// world.insert_resource(3_u32);
    /// world.spawn_batch([LocalTransform::IDENTITY; 10]);
    /// world.clear();
    /// assert_eq!((world.entity_count(), *world.resource::<u32>()), (0, 3));
    /// ```
    pub fn clear(&mut self) {
        let (hooked, mut panic) = (self.entities_with_remove_hooks(), HeldPanic::default());
        self.run_departure_hooks(&hooked);
        panic.guard(|| self.store_mut().clear());
        self.run_reactions(&mut panic);
        panic.release();
    }

    /// Adds the bundle's components, and overwrites those that the entity has. The entity moves to
    /// its new archetype once, however many types there are.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Health(u32);
    ///
    /// #[derive(Component)]
    /// struct Blessed;
    ///
    /// let mut world = World::new();
    /// let monk = world.spawn(Health(1));
    /// world.add(monk, (Blessed, Health(10)))?;
    /// assert!(world.has::<Blessed>(monk));
    /// assert_eq!(world.get::<Health>(monk)?.0, 10);
    /// # Ok::<(), BoxError>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn add<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Error> {
        if self.may_hook_writing::<B>() {
            let types = self.store_mut().bundle_set::<B>();
            let add = |store: &mut Store| store.add(entity, bundle);
            return self.change_with_hooks(entity, StructuralChange::Add(types), add);
        }
        self.store_mut().add(entity, bundle)
    }

    /// Removes whichever of the types the entity has, in one move. `L` is one type or a tuple.
    /// Returns whether the entity had any.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Burning;
    ///
    /// #[derive(Component)]
    /// struct Poisoned;
    ///
    /// let mut world = World::new();
    /// let knight = world.spawn(Burning);
    /// assert!(world.remove::<(Burning, Poisoned)>(knight));
    /// assert!(!world.has::<Burning>(knight));
    /// ```
    #[inline]
    pub fn remove<L: TypeList>(&mut self, entity: Entity) -> bool {
        let types = self.type_set::<L>();
        self.remove_set(entity, types)
    }

    #[inline]
    pub(super) fn remove_set(&mut self, entity: Entity, types: TypeSet) -> bool {
        let (Some(from), change) = (self.archetype_id(entity), StructuralChange::Remove(types))
        else {
            return false;
        };
        if self.may_be_hooked(from, change) {
            return self.change_with_hooks(entity, change, |store| store.remove(entity, types));
        }
        self.store_mut().remove(entity, types)
    }

    /// Gives the entity a shared value, which moves it to a chunk that has that value.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component, PartialEq)]
    /// #[component(shared)]
    /// struct Team(u8);
    ///
    /// let mut world = World::new();
    /// let [red, blue] = [(); 2].map(|()| world.spawn(()));
    /// world.set_shared(red, Team(1))?;
    /// world.set_shared(blue, Team(2))?;
    /// assert_eq!(world.query::<Entity>().with_shared(&Team(2)).single()?, blue);
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn set_shared<T: SharedComponent>(
        &mut self,
        entity: Entity,
        value: T,
    ) -> Result<(), Error> {
        let value = self.store_mut().share(value);
        self.write_types(entity, &[value.component()], |store| store.set_shared(entity, &value))
    }

    /// Moves the entity to a chunk that has the chunk component `T`, if it is not in one. All the
    /// entities of a chunk share one `T`, which starts as its default.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component, Default)]
    /// #[component(chunk)]
    /// struct Radius(f32);
    ///
    /// let mut world = World::new();
    /// let [oak, elm] = [(); 2].map(|()| world.spawn(()));
    /// world.add_chunk_component::<Radius>(oak)?;
    /// world.add_chunk_component::<Radius>(elm)?;
    /// world.get_mut::<Radius>(oak)?.0 = 30.0;
    /// assert_eq!(world.get::<Radius>(elm)?.0, 30.0);
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn add_chunk_component<T: ChunkComponent>(&mut self, entity: Entity) -> Result<(), Error> {
        let component = self.register::<T>();
        self.write_types(entity, &[component], |store| store.add_chunk_component::<T>(entity))
    }

    /// Runs `operation`, which gives the entity values of `types`, with those types' hooks before
    /// and after it.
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
        self.change_with_hooks(entity, StructuralChange::Add(types), operation)
    }

    /// Hides the entity and its linked group from queries by adding [`Disabled`], or shows them
    /// again by removing it.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// let ghost = world.spawn(LocalTransform::IDENTITY);
    /// world.set_entity_enabled(ghost, false)?;
    /// assert!(world.contains(ghost) && world.query::<&LocalTransform>().is_empty());
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn set_entity_enabled(&mut self, entity: Entity, enabled: bool) -> Result<(), Error> {
        self.store().locate(entity)?;
        let group = self.store().linked_group(entity);
        match enabled {
            true => _ = self.remove_all::<Disabled>(&group),
            false => _ = self.add_all(&group, Disabled),
        }
        Ok(())
    }

    /// Moves every entity of `source` into this world, by handing over whole chunks. The entities
    /// get new handles, which the result gives, and references among them are updated. The source's
    /// remove hooks run, and then this world's add hooks.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut staging = World::new();
    /// let tower = staging.spawn(LocalTransform::from_xyz(9.0, 0.0, 0.0));
    ///
    /// let mut world = World::new();
    /// let moved = world.move_all_from(&mut staging)?;
    /// assert_eq!(world.get::<LocalTransform>(moved.get(tower))?.position.x, 9.0);
    /// assert_eq!(staging.entity_count(), 0);
    /// # Ok::<(), BoxError>(())
    /// ```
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
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let (mut town, mut dungeon) = (World::new(), World::new());
    /// let [hero, smith] = [(); 2].map(|()| town.spawn(()));
    /// let hero = dungeon.move_from(&mut town, &[hero])?.get(hero);
    /// assert!(dungeon.contains(hero) && town.contains(smith));
    /// assert_eq!(town.entity_count(), 1);
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn move_from(
        &mut self,
        source: &mut World,
        entities: &[Entity],
    ) -> Result<EntityMap, Error> {
        source.refresh_hooks();
        let entities = super::bulk::distinct(entities);
        let located = |&entity: &Entity| Some((entity, source.archetype_id(entity)?));
        let mut leaving: Vec<ChangingEntity> = entities.iter().filter_map(located).collect();
        let mut from: Vec<ArchetypeId> = leaving.iter().map(|&(_, from)| from).collect();
        from.dedup();
        leaving.retain(|&(_, from)| source.may_be_hooked(from, StructuralChange::Destroy));
        self.take_from(source, &from, &leaving, |ours, theirs| ours.move_from(theirs, &entities))
    }

    /// Runs `transfer` between the source's remove hooks and this world's add hooks. `from` lists
    /// the source's archetypes that entities leave, and `hooked` the leaving entities that have
    /// remove hooks.
    fn take_from(
        &mut self,
        source: &mut World,
        from: &[ArchetypeId],
        hooked: &[ChangingEntity],
        transfer: impl FnOnce(&mut Store, &mut Store) -> Result<EntityMap, Error>,
    ) -> Result<EntityMap, Error> {
        source.run_departure_hooks(hooked);
        let mut panic = HeldPanic::default();
        let outcome = panic.guard(|| {
            let outcome = transfer(self.store_mut(), source.store_mut());
            match &outcome {
                Ok(map) if self.may_hook_arrivals(source.store(), from) => {
                    self.run_arrival_hooks(map.iter().map(|(_, new)| new));
                }
                Ok(_) => {}
                // The move failed after the remove hooks had run. Running the add hooks tells the
                // source's bookkeeping that the entities are still there.
                Err(_) => source.run_arrival_hooks(hooked.iter().map(|&(entity, _)| entity)),
            }
            outcome
        });
        source.run_reactions(&mut panic);
        panic.release();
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
