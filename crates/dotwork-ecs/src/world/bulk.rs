//! Structural changes to a list of entities or to a whole query. A chunk in which every entity
//! matches is changed as one, by attaching or detaching a block.

use std::marker::PhantomData;

use dotwork_storage::{
    Bundle, Change, ChunkComponent, ChunkId, ComponentId, Enableable, Entity, FastMap,
    SharedComponent, Store, TypeSet,
};

use super::World;
use super::hooks::Changing;
use crate::{QueryFilter, TypeList};

/// The entities that a bulk change applies to: a reference to a list, or [`matching`] a filter. Dead
/// and repeated entries of a list are ignored.
pub trait Targets: sealed::Select {}

mod sealed {
    pub trait Select {
        fn register_types(&self, _world: &mut super::World) {}

        fn select(self, world: &mut super::World) -> super::Selection;
    }
}

/// Live entities, each once.
#[derive(Default)]
pub struct Selection {
    /// Those in which every entity is selected.
    chunks: Vec<ChunkId>,
    /// The rest.
    entities: Vec<Entity>,
}

impl Selection {
    fn count(&self, store: &Store) -> usize {
        self.chunks.iter().map(|&chunk| store.chunk(chunk).rows()).sum::<usize>()
            + self.entities.len()
    }

    /// The selected entities, leaving out whole chunks that fail `keep`.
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
    fn select(self, world: &mut World) -> Selection {
        let mut entities = distinct(self.as_ref());
        entities.retain(|&entity| world.contains(entity));
        Selection { chunks: Vec::new(), entities }
    }
}

/// See [`matching`].
#[derive(Debug)]
pub struct Matching<F>(PhantomData<fn() -> F>);

/// Every entity that passes the filter `F`, as the [`Targets`] of a bulk change.
pub fn matching<F: QueryFilter>() -> Matching<F> {
    Matching(PhantomData)
}

impl<F: QueryFilter> Targets for Matching<F> {}

impl<F: QueryFilter> sealed::Select for Matching<F> {
    fn register_types(&self, world: &mut World) {
        world.query_filtered::<(), F>();
    }

    fn select(self, world: &mut World) -> Selection {
        let query = world.query_filtered::<(), F>();
        let ((store, matching), mut selection) = (query.matching_runs(), Selection::default());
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
    #[track_caller]
    pub fn add_all<B: Bundle + Clone>(&mut self, targets: impl Targets, bundle: B) -> usize {
        let types = self.core.store_mut().bundle_set::<B>();
        self.add_to(targets, types, |store, Selection { chunks, entities }| {
            store.add_to_chunks(chunks, &bundle);
            entities.iter().try_for_each(|&entity| store.add(entity, bundle.clone()))
        })
    }

    /// Gives each target a shared value. Returns how many targets there were.
    pub fn set_shared_all<T: SharedComponent>(&mut self, targets: impl Targets, value: T) -> usize {
        let value = self.store_mut().share(value);
        let types = self.type_set_of(value.component());
        self.add_to(targets, types, |store, Selection { chunks, entities }| {
            store.set_shared_on_chunks(chunks, &value)?;
            entities.iter().try_for_each(|&entity| store.set_shared(entity, &value))
        })
    }

    /// Gives each target's chunk the chunk component `T`. Returns how many targets there were.
    pub fn add_chunk_component_all<T: ChunkComponent>(&mut self, targets: impl Targets) -> usize {
        let component = self.register::<T>();
        let types = self.type_set_of(component);
        self.add_to(targets, types, |store, Selection { chunks, entities }| {
            store.add_chunk_component_to_chunks::<T>(chunks);
            entities.iter().try_for_each(|&entity| store.add_chunk_component::<T>(entity))
        })
    }

    /// Removes the types from each target. Returns how many had any.
    pub fn remove_all<L: TypeList>(&mut self, targets: impl Targets) -> usize {
        let (types, selection) = (self.type_set::<L>(), self.select(targets));
        self.change_all(&selection, Change::Remove(types), |store| {
            store.remove_from_chunks(&selection.chunks, types)
                + selection.entities.iter().filter(|&&entity| store.remove(entity, types)).count()
        })
    }

    /// Destroys each target and its linked group. Returns how many entities that was.
    pub fn destroy_all(&mut self, targets: impl Targets) -> usize {
        let mut selection = self.select(targets);
        let owners = self.add_linked_groups(&mut selection);
        self.drop_spared(&mut selection, &owners);
        self.destroy_selection(&selection)
    }

    /// As [`destroy_all`](Self::destroy_all), without asking any [guard](Self::guard_destroy). It is
    /// for entities that must go, such as those of a scene that is being unloaded.
    pub fn force_destroy_all(&mut self, targets: impl Targets) -> usize {
        let mut selection = self.select(targets);
        self.add_linked_groups(&mut selection);
        self.destroy_selection(&selection)
    }

    fn destroy_selection(&mut self, selection: &Selection) -> usize {
        self.change_all(selection, Change::Destroy, |store| {
            store.destroy_chunks(&selection.chunks)
                + selection.entities.iter().filter(|&&entity| store.destroy(entity)).count()
        })
    }

    /// Switches `T` on or off for each target that has it.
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

    /// A type's setup can move entities, so it has to come before they are selected.
    fn select(&mut self, targets: impl Targets) -> Selection {
        targets.register_types(self);
        self.refresh_hooks();
        targets.select(self)
    }

    fn type_set_of(&mut self, component: ComponentId) -> TypeSet {
        self.core.store_mut().type_set(&[component])
    }

    fn add_to(
        &mut self,
        targets: impl Targets,
        types: TypeSet,
        add: impl FnOnce(&mut Store, &Selection) -> Result<(), dotwork_storage::Error>,
    ) -> usize {
        let selection = self.select(targets);
        let count = selection.count(self.store());
        let outcome =
            self.change_all(&selection, Change::Add(types), |store| add(store, &selection));
        outcome.expect("the targets are alive, and the value is this store's");
        count
    }

    /// Adds the members of the selected entities' linked groups, and gives the groups' owners.
    fn add_linked_groups(&self, selection: &mut Selection) -> Vec<Entity> {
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

    /// Takes out of the selection the entities that guards refuse to have destroyed.
    fn drop_spared(&mut self, selection: &mut Selection, owners: &[Entity]) {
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

    /// Runs `operation` between the hooks of the selected entities. A chunk that no hook concerns costs
    /// one test.
    fn change_all<R>(
        &mut self,
        selection: &Selection,
        change: Change,
        operation: impl FnOnce(&mut Store) -> R,
    ) -> R {
        let (store, mut hooked) = (self.store(), Vec::<Changing>::new());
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
        self.between_hooks(&hooked, change, operation)
    }
}
