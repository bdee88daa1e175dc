//! Structural changes to a list of entities or to a whole query. A chunk in which every entity
//! matches is changed as one, by attaching or detaching a block.

use std::marker::PhantomData;

use dotwork_storage::{
    Bundle, Change, ChunkComponent, ChunkId, ComponentId, Enableable, Entity, FastMap,
    SharedComponent, Store,
};

use super::World;
use crate::{QueryFilter, TypeList};

/// The entities that a bulk change applies to: a reference to a list, or [`matching`] a filter. Dead
/// and repeated entries of a list are ignored.
pub trait Targets: sealed::Select {}

mod sealed {
    pub trait Select {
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
    fn select(self, world: &mut World) -> Selection {
        let query = world.query_filtered::<(), F>();
        let (walk, mut selection) = (query.opened.walk(), Selection::default());
        for run in walk.matches.runs(walk.store, walk.since, &mut Vec::new()) {
            let entities = walk.store.chunk(run.chunk).entities();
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
        self.add_to(targets, |store, Selection { chunks, entities }| {
            store.add_to_chunks(chunks, &bundle);
            entities.iter().try_for_each(|&entity| store.add(entity, bundle.clone()))
        })
    }

    /// Gives each target a shared value. Returns how many targets there were.
    pub fn set_shared_all<T: SharedComponent>(&mut self, targets: impl Targets, value: T) -> usize {
        let value = self.store_mut().share(value);
        self.add_to(targets, |store, Selection { chunks, entities }| {
            store.set_shared_on_chunks(chunks, &value)?;
            entities.iter().try_for_each(|&entity| store.set_shared(entity, &value))
        })
    }

    /// Gives each target's chunk the chunk component `T`. Returns how many targets there were.
    pub fn add_chunk_component_all<T: ChunkComponent>(&mut self, targets: impl Targets) -> usize {
        self.add_to(targets, |store, Selection { chunks, entities }| {
            store.add_chunk_component_to_chunks::<T>(chunks);
            entities.iter().try_for_each(|&entity| store.add_chunk_component::<T>(entity))
        })
    }

    /// Removes the types from each target. Returns how many had any.
    pub fn remove_all<L: TypeList>(&mut self, targets: impl Targets) -> usize {
        let (types, selection) = (self.type_set::<L>(), targets.select(self));
        self.change_all(&selection, Some(Change::Remove(types)), |store| {
            store.remove_from_chunks(&selection.chunks, types)
                + selection.entities.iter().filter(|&&entity| store.remove(entity, types)).count()
        })
    }

    /// Destroys each target and its linked group. Returns how many entities that was.
    pub fn destroy_all(&mut self, targets: impl Targets) -> usize {
        let mut selection = targets.select(self);
        self.add_linked_groups(&mut selection);
        self.change_all(&selection, Some(Change::Destroy), |store| {
            store.destroy_chunks(&selection.chunks)
                + selection.entities.iter().filter(|&&entity| store.destroy(entity)).count()
        })
    }

    /// Switches `T` on or off for each target that has it.
    pub fn set_enabled_all<T: Enableable>(&mut self, targets: impl Targets, enabled: bool) {
        let (component, selection) = (self.register::<T>(), targets.select(self));
        let store = self.core.store_in_place();
        if let Err(error) = store.set_enabled_on_chunks(&selection.chunks, component, enabled) {
            panic!("{error}, although it implements `Enableable`");
        }
        for entity in selection.entities {
            // The only error left is that the entity lacks the type.
            _ = store.set_enabled(entity, component, enabled);
        }
    }

    fn add_to(
        &mut self,
        targets: impl Targets,
        add: impl FnOnce(&mut Store, &Selection) -> Result<(), dotwork_storage::Error>,
    ) -> usize {
        let selection = targets.select(self);
        let count = selection.count(self.store());
        let outcome = self.change_all(&selection, None, |store| add(store, &selection));
        outcome.expect("the targets are alive, and the value is this store's");
        count
    }

    fn add_linked_groups(&self, selection: &mut Selection) {
        let store = self.store();
        let has_group = |chunk: ChunkId| {
            store.archetype(store.chunk(chunk).archetype()).contains(ComponentId::LINKED_GROUP)
        };
        let mut owners = selection.list(store, has_group);
        owners.retain(|&owner| self.has_linked_group(owner));
        if owners.is_empty() {
            return;
        }
        let whole: FastMap<ChunkId, ()> =
            selection.chunks.iter().map(|&chunk| (chunk, ())).collect();
        let is_covered =
            |entity| store.locate(entity).is_ok_and(|at| whole.contains_key(&at.chunk));
        let members = owners.iter().flat_map(|&owner| store.linked_group(owner));
        selection.entities.extend(members.filter(|&member| !is_covered(member)));
        selection.entities = distinct(&selection.entities);
    }

    /// Runs `operation` between the selected entities' hooks.
    fn change_all<R>(
        &mut self,
        selection: &Selection,
        losing: Option<Change>,
        operation: impl FnOnce(&mut Store) -> R,
    ) -> R {
        if !self.has_hooks() {
            return operation(self.store_mut());
        }
        let entities = selection.list(self.store(), |_| true);
        self.between_hooks(&entities, losing, operation)
    }
}
