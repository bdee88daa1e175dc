//! Structural changes to a list of entities, or to all that pass a filter.
//!
//! Changing one entity copies its row to a chunk of another archetype. But if every entity of a
//! chunk gets the same change, the chunk itself can join the other archetype, by gaining or losing
//! a column, and no row moves. So targets are first sorted into whole chunks and single entities.

use std::marker::PhantomData;

use dotwork_storage::{
    Bundle, ChunkComponent, ChunkId, ComponentId, Enableable, Entity, FastMap, SharedComponent,
    Store, StructuralChange, TypeSet,
};

use super::World;
use super::hooks::ChangingEntity;
use crate::{QueryFilter, TypeList};

/// The entities that a bulk change applies to: a reference to a list, or [`matching`] a filter.
/// Dead and repeated entries of a list are ignored.
pub trait Targets: sealed::Select {}

mod sealed {
    pub trait Select {
        /// Registers the types that a filter names, so that their setups can run before `select`.
        fn register_types(&self, _world: &mut super::World) {}

        fn select(self, world: &mut super::World) -> super::TargetSet;
    }
}

/// The targets of a bulk change. All are alive, and none is listed twice.
#[derive(Default)]
pub struct TargetSet {
    /// The chunks in which every entity is a target.
    chunks: Vec<ChunkId>,
    /// The targets that are in other chunks.
    entities: Vec<Entity>,
}

impl TargetSet {
    fn count(&self, store: &Store) -> usize {
        self.chunks.iter().map(|&chunk| store.chunk(chunk).rows()).sum::<usize>()
            + self.entities.len()
    }

    /// The targets as one list: those of the whole chunks that pass `keep`, and all the single
    /// ones.
    fn list(&self, store: &Store, keep: impl Fn(ChunkId) -> bool) -> Vec<Entity> {
        let chunks = self.chunks.iter().filter(|&&chunk| keep(chunk));
        chunks
            .flat_map(|&chunk| store.chunk(chunk).entities())
            .chain(&self.entities)
            .copied()
            .collect()
    }
}

/// `entities` without repeats.
pub(super) fn distinct(entities: &[Entity]) -> Vec<Entity> {
    let mut seen = FastMap::with_capacity_and_hasher(entities.len(), Default::default());
    entities.iter().copied().filter(|&entity| seen.insert(entity, ()).is_none()).collect()
}

impl<L: AsRef<[Entity]> + ?Sized> Targets for &L {}

impl<L: AsRef<[Entity]> + ?Sized> sealed::Select for &L {
    fn select(self, world: &mut World) -> TargetSet {
        let mut entities = distinct(self.as_ref());
        entities.retain(|&entity| world.contains(entity));
        TargetSet { chunks: Vec::new(), entities }
    }
}

/// See [`matching`].
#[derive(Debug)]
pub struct Matching<F>(PhantomData<fn() -> F>);

/// Every entity that passes the filter `F`, as the [`Targets`] of a bulk change. This is much
/// faster than a list of the same entities, because whole chunks can be changed at once.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Bullet;
///
/// let mut world = World::new();
/// world.spawn_batch((0..500).map(|_| Bullet));
/// let player = world.spawn(());
/// assert_eq!(world.destroy_all(matching::<With<Bullet>>()), 500);
/// assert!(world.contains(player));
/// ```
pub fn matching<F: QueryFilter>() -> Matching<F> {
    Matching(PhantomData)
}

impl<F: QueryFilter> Targets for Matching<F> {}

impl<F: QueryFilter> sealed::Select for Matching<F> {
    fn register_types(&self, world: &mut World) {
        world.query_filtered::<(), F>();
    }

    fn select(self, world: &mut World) -> TargetSet {
        let query = world.query_filtered::<(), F>();
        let ((store, matching), mut selection) = (query.matching_runs(), TargetSet::default());
        for run in matching.rows().runs {
            let entities = store.chunk(run.chunk).entities();
            match run.rows().len() == entities.len() {
                true => selection.chunks.push(run.chunk),
                false => selection.entities.extend(&entities[run.rows()]),
            }
        }
        selection
    }
}

impl World {
    /// Gives each target a copy of the bundle. Returns how many targets there were.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Enemy;
    ///
    /// #[derive(Component, Clone)]
    /// struct Alerted;
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([Enemy, Enemy, Enemy]);
    /// assert_eq!(world.add_all(matching::<With<Enemy>>(), Alerted), 3);
    /// assert_eq!(world.query::<&Alerted>().count(), 3);
    /// ```
    #[track_caller]
    pub fn add_all<B: Bundle + Clone>(&mut self, targets: impl Targets, bundle: B) -> usize {
        let types = self.core.store_mut().bundle_set::<B>();
        self.add_to(targets, types, |store, TargetSet { chunks, entities }| {
            store.add_to_chunks(chunks, &bundle);
            entities.iter().try_for_each(|&entity| store.add(entity, bundle.clone()))
        })
    }

    /// Gives each target a shared value. Returns how many targets there were.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// #[component(shared)]
    /// struct Team(u8);
    ///
    /// let mut world = World::new();
    /// let squad = world.spawn_batch([LocalTransform::IDENTITY; 4]);
    /// assert_eq!(world.set_shared_all(&squad, Team(2)), 4);
    /// assert_eq!(world.get::<Team>(squad[3])?.0, 2);
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn set_shared_all<T: SharedComponent>(&mut self, targets: impl Targets, value: T) -> usize {
        let value = self.store_mut().share(value);
        let types = self.type_set_of(value.component());
        self.add_to(targets, types, |store, TargetSet { chunks, entities }| {
            store.set_shared_on_chunks(chunks, &value)?;
            entities.iter().try_for_each(|&entity| store.set_shared(entity, &value))
        })
    }

    /// Gives each target's chunk the chunk component `T`. Returns how many targets there were.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component, Default)]
    /// #[component(chunk)]
    /// struct InView(bool);
    ///
    /// let mut world = World::new();
    /// let trees = world.spawn_batch([LocalTransform::IDENTITY; 100]);
    /// world.add_chunk_component_all::<InView>(matching::<With<LocalTransform>>());
    /// world.get_mut::<InView>(trees[0])?.0 = true;
    /// assert!(world.get::<InView>(trees[99])?.0);
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn add_chunk_component_all<T: ChunkComponent>(&mut self, targets: impl Targets) -> usize {
        let component = self.register::<T>();
        let types = self.type_set_of(component);
        self.add_to(targets, types, |store, TargetSet { chunks, entities }| {
            store.add_chunk_component_to_chunks::<T>(chunks);
            entities.iter().try_for_each(|&entity| store.add_chunk_component::<T>(entity))
        })
    }

    /// Removes the types from each target. Returns how many had any.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Selected;
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([Selected, Selected]);
    /// assert_eq!(world.remove_all::<Selected>(matching::<With<Selected>>()), 2);
    /// assert!(world.query::<&Selected>().is_empty());
    /// ```
    pub fn remove_all<L: TypeList>(&mut self, targets: impl Targets) -> usize {
        let (types, selection) = (self.type_set::<L>(), self.select(targets));
        self.change_all(&selection, StructuralChange::Remove(types), |store| {
            store.remove_from_chunks(&selection.chunks, types)
                + selection.entities.iter().filter(|&&entity| store.remove(entity, types)).count()
        })
    }

    /// Destroys each target and its linked group. Returns how many entities that was.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// let crates = world.spawn_batch([LocalTransform::IDENTITY; 5]);
    /// assert_eq!(world.destroy_all(&crates[..3]), 3);
    /// assert_eq!(world.entity_count(), 2);
    /// ```
    pub fn destroy_all(&mut self, targets: impl Targets) -> usize {
        let mut selection = self.select(targets);
        let owners = self.add_linked_groups(&mut selection);
        self.exclude_refused(&mut selection, &owners);
        self.destroy_selection(&selection)
    }

    /// As [`destroy_all`](Self::destroy_all), without asking any [guard](Self::guard_destroy). It is
    /// for entities that must go, such as those of a scene that is being unloaded.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Essential;
    ///
    /// let mut world = World::new();
    /// world.guard_destroy::<Essential>(|_, _, _| Err("the story needs it".into()));
    /// let king = world.spawn(Essential);
    /// assert_eq!(world.destroy_all(&[king]), 0);
    /// assert_eq!(world.force_destroy_all(&[king]), 1);
    /// ```
    pub fn force_destroy_all(&mut self, targets: impl Targets) -> usize {
        let mut selection = self.select(targets);
        self.add_linked_groups(&mut selection);
        self.destroy_selection(&selection)
    }

    fn destroy_selection(&mut self, selection: &TargetSet) -> usize {
        self.change_all(selection, StructuralChange::Destroy, |store| {
            store.destroy_chunks(&selection.chunks)
                + selection.entities.iter().filter(|&&entity| store.destroy(entity)).count()
        })
    }

    /// Switches `T` on or off for each target that has it.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// #[component(enableable)]
    /// struct Lit;
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([Lit, Lit, Lit]);
    /// world.set_enabled_all::<Lit>(matching::<With<Lit>>(), false);
    /// assert!(world.query::<&Lit>().is_empty());
    /// ```
    pub fn set_enabled_all<T: Enableable>(&mut self, targets: impl Targets, enabled: bool) {
        let (component, selection) = (self.register::<T>(), targets.select(self));
        let store = self.core.store_mut();
        if let Err(error) = store.set_enabled_on_chunks(&selection.chunks, component, enabled) {
            panic!("{error}, although it implements `Enableable`");
        }
        for entity in selection.entities {
            // The only error left is that the entity lacks the type.
            _ = store.set_enabled(entity, component, enabled);
        }
    }

    /// Finds the targets. Any pending [`Setup`](crate::Setup) runs first, because it may move
    /// entities, which would make a list of chunks wrong.
    fn select(&mut self, targets: impl Targets) -> TargetSet {
        targets.register_types(self);
        self.refresh_hooks();
        targets.select(self)
    }

    fn type_set_of(&mut self, component: ComponentId) -> TypeSet {
        self.core.store_mut().type_set(&[component])
    }

    /// Selects the targets and calls `add`, which gives them values of `types`, between the hooks.
    /// Returns how many targets there were.
    fn add_to(
        &mut self,
        targets: impl Targets,
        types: TypeSet,
        add: impl FnOnce(&mut Store, &TargetSet) -> Result<(), dotwork_storage::Error>,
    ) -> usize {
        let selection = self.select(targets);
        let count = selection.count(self.store());
        let outcome = self
            .change_all(&selection, StructuralChange::Add(types), |store| add(store, &selection));
        outcome.expect("the targets are alive, and the value is this store's");
        count
    }

    /// Adds the members of the targets' linked groups to the targets. Returns the entities that own
    /// those groups.
    fn add_linked_groups(&self, selection: &mut TargetSet) -> Vec<Entity> {
        let store = self.store();
        let has_group = |chunk: ChunkId| {
            store.archetype(store.chunk(chunk).archetype()).contains(ComponentId::LINKED_GROUP)
        };
        let mut owners = selection.list(store, has_group);
        owners.retain(|&owner| self.has_linked_group(owner));
        if owners.is_empty() {
            return owners;
        }
        let whole: FastMap<ChunkId, ()> =
            selection.chunks.iter().map(|&chunk| (chunk, ())).collect();
        let is_covered =
            |entity| store.locate(entity).is_ok_and(|at| whole.contains_key(&at.chunk));
        let members = owners.iter().flat_map(|&owner| store.linked_group(owner));
        selection.entities.extend(members.filter(|&member| !is_covered(member)));
        selection.entities = distinct(&selection.entities);
        owners
    }

    /// Asks the guards, and takes the entities that must stay out of the targets. A chunk that
    /// holds one of those is not destroyed whole, so its other entities become single targets.
    fn exclude_refused(&mut self, selection: &mut TargetSet, owners: &[Entity]) {
        let store = self.store();
        let is_guarded = |chunk: ChunkId| self.is_guarded(store.chunk(chunk).entities()[0]);
        let mut guarded = selection.list(store, is_guarded);
        guarded.retain(|&entity| self.is_guarded(entity));
        if guarded.is_empty() {
            return;
        }
        let whole: FastMap<ChunkId, ()> = selection.chunks.iter().map(|&id| (id, ())).collect();
        let single: FastMap<Entity, ()> = selection.entities.iter().map(|&it| (it, ())).collect();
        let spared = self.ask_guards(guarded, owners, &|world, entity| {
            single.contains_key(&entity)
                || world.store().locate(entity).is_ok_and(|at| whole.contains_key(&at.chunk))
        });
        if spared.is_empty() {
            return;
        }
        let store = self.store();
        let chunk_of = |&entity: &Entity| Some((store.locate(entity).ok()?.chunk, ()));
        let split: FastMap<ChunkId, ()> = spared.keys().filter_map(chunk_of).collect();
        selection.entities = selection.list(store, |chunk| split.contains_key(&chunk));
        selection.entities.retain(|entity| !spared.contains_key(entity));
        selection.chunks.retain(|chunk| !split.contains_key(chunk));
    }

    /// Runs `operation`, which makes `change` to the targets, with their hooks before and after it.
    /// A whole chunk that no hook concerns costs one test, however many entities it has.
    fn change_all<R>(
        &mut self,
        selection: &TargetSet,
        change: StructuralChange,
        operation: impl FnOnce(&mut Store) -> R,
    ) -> R {
        let (store, mut hooked) = (self.store(), Vec::<ChangingEntity>::new());
        for chunk in selection.chunks.iter().map(|&chunk| store.chunk(chunk)) {
            if self.may_be_hooked(chunk.archetype(), change) {
                hooked.extend(chunk.entities().iter().map(|&entity| (entity, chunk.archetype())));
            }
        }
        let located = |&entity: &Entity| Some((entity, self.archetype_id(entity)?));
        let singles = selection.entities.iter().filter_map(located);
        hooked.extend(singles.filter(|&(_, from)| self.may_be_hooked(from, change)));
        if hooked.is_empty() {
            return operation(self.store_mut());
        }
        self.change_each_with_hooks(&hooked, change, operation)
    }
}
