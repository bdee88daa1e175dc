//! The archetype graph: where each structural change leads, cached on the archetype it starts from.

use std::any::TypeId;
use std::cmp::Ordering;
use std::collections::HashMap;

use super::Store;
use crate::{Archetype, ArchetypeId, Bundle, ChunkId, ComponentId, FastMap};

/// A list of component types that a store has interned, so that an edge is found by one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(hidden)]
pub struct TypeSet(u32);

/// A structural change, as an edge between archetypes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(hidden)]
pub enum Change {
    /// Gains these types.
    Add(TypeSet),
    /// Loses these types. A destroyed entity ends with its last cleanup component.
    Remove(TypeSet),
    /// Ends, or keeps only its cleanup components.
    Destroy,
    /// Is copied, without `Prefab` and cleanup components.
    Instantiate,
}

#[derive(Default)]
pub(super) struct Index {
    /// Keyed by ids in ascending order.
    archetypes: HashMap<Vec<ComponentId>, ArchetypeId>,
    sets: Vec<Box<[ComponentId]>>,
    set_by_types: HashMap<Box<[ComponentId]>, TypeSet>,
    /// Each bundle's types, and the archetype that has exactly those.
    bundles: FastMap<TypeId, (TypeSet, ArchetypeId)>,
    /// The latest of those to be asked for. Calls come in runs, and a comparison beats a probe.
    last_bundle: Option<(TypeId, (TypeSet, ArchetypeId))>,
}

impl Index {
    #[inline]
    pub fn types_of(&self, set: TypeSet) -> &[ComponentId] {
        &self.sets[set.0 as usize]
    }
}

#[doc(hidden)]
impl Store {
    /// Interns a list of registered types.
    pub fn type_set(&mut self, types: &[ComponentId]) -> TypeSet {
        if let Some(&set) = self.graph.set_by_types.get(types) {
            return set;
        }
        let known = self.registry.tables.len();
        assert!(types.iter().all(|id| id.index() < known), "a component id is from another world");
        let set = TypeSet(self.graph.sets.len() as u32);
        self.graph.sets.push(types.into());
        self.graph.set_by_types.insert(types.into(), set);
        set
    }

    /// The types of a bundle, in the order written. They are registered if need be.
    ///
    /// # Panics
    ///
    /// If the bundle has a type twice.
    #[inline]
    #[track_caller]
    pub fn bundle_set<B: Bundle>(&mut self) -> TypeSet {
        self.bundle::<B>().0
    }

    #[inline]
    #[track_caller]
    pub(super) fn bundle<B: Bundle>(&mut self) -> (TypeSet, ArchetypeId) {
        let id = TypeId::of::<B>();
        if let Some((last, known)) = self.graph.last_bundle
            && last == id
        {
            return known;
        }
        let known = match self.graph.bundles.get(&id) {
            Some(&known) => known,
            None => self.register_bundle::<B>(),
        };
        self.graph.last_bundle = Some((id, known));
        known
    }

    #[cold]
    #[track_caller]
    fn register_bundle<B: Bundle>(&mut self) -> (TypeSet, ArchetypeId) {
        let mut types = Vec::new();
        B::types(&mut |key| types.push(self.register_key(key)));
        if let Some(twice) = first_repeat(&types) {
            panic!(
                "a bundle has `{}` twice, and an entity can have only one; remove the other",
                self.info(twice).name()
            );
        }
        let entry = (self.type_set(&types), self.archetype_with(types));
        self.graph.bundles.insert(TypeId::of::<B>(), entry);
        entry
    }

    /// The archetype with exactly these registered types.
    pub(super) fn archetype_with(&mut self, mut types: Vec<ComponentId>) -> ArchetypeId {
        types.sort_unstable();
        types.dedup();
        types.shrink_to_fit();
        *self.graph.archetypes.entry(types).or_insert_with_key(|types| {
            let id = ArchetypeId(self.archetypes.len() as u32);
            self.archetypes.push(Archetype::new(id, types, &self.registry));
            types.iter().for_each(|&member| self.registry.table_mut(member).archetypes.push(id));
            id
        })
    }

    /// The archetype that `change` takes an entity to, or `None` if it ends the entity.
    #[inline]
    pub fn transition(&mut self, from: ArchetypeId, change: Change) -> Option<ArchetypeId> {
        match self.archetype(from).edges.get(&change) {
            Some(&target) => target,
            None => self.add_edge(from, change),
        }
    }

    /// The archetype that has `from`'s types and those of `set`.
    #[inline]
    pub(super) fn archetype_adding(&mut self, from: ArchetypeId, set: TypeSet) -> ArchetypeId {
        self.transition(from, Change::Add(set)).expect("adding never ends an entity")
    }

    #[cold]
    fn add_edge(&mut self, from: ArchetypeId, change: Change) -> Option<ArchetypeId> {
        let is_cleanup = |id: &ComponentId| self.info(*id).is_cleanup();
        let mut types = self.archetype(from).types().to_vec();
        let ends = match change {
            Change::Add(set) => {
                types.extend(self.graph.types_of(set));
                false
            }
            Change::Remove(set) => {
                types.retain(|id| !self.graph.types_of(set).contains(id));
                types.contains(&ComponentId::DESTROYED) && !types.iter().any(is_cleanup)
            }
            Change::Destroy if types.contains(&ComponentId::DESTROYED) => {
                !types.iter().any(is_cleanup)
            }
            Change::Destroy => {
                types.retain(is_cleanup);
                types.push(ComponentId::DESTROYED);
                types.len() == 1
            }
            Change::Instantiate => {
                let marks = [ComponentId::PREFAB, ComponentId::DESTROYED];
                types.retain(|id| !is_cleanup(id) && !marks.contains(id));
                types.retain(|&id| self.info(id).instantiated);
                false
            }
        };
        let target = (!ends).then(|| self.archetype_with(types));
        self.archetypes[from.index()].edges.insert(change, target);
        target
    }

    /// The order in which queries visit archetypes: by their lists of type names.
    ///
    /// The order of creation would do within one run, but a rollback or a load changes it.
    pub fn compare_archetypes(&self, a: ArchetypeId, b: ArchetypeId) -> Ordering {
        let names = |id| self.archetype(id).types().iter().map(|&ty| self.info(ty).name());
        names(a).cmp(names(b))
    }

    /// The chunks whose value of a shared component has an encoding that starts with `prefix`, and
    /// perhaps a few others. They come in no particular order.
    #[doc(hidden)]
    pub fn chunks_sharing_prefix(&self, component: ComponentId, prefix: [u8; 8]) -> Vec<ChunkId> {
        self.shared.chunks_with_prefix(component, prefix)
    }

    /// Sorts chunks into the order in which queries visit them.
    pub fn sort_chunks(&self, chunks: &mut [ChunkId]) {
        chunks.sort_unstable_by(|&a, &b| match (self.chunk(a), self.chunk(b)) {
            (a, b) if a.archetype == b.archetype => a.position.cmp(&b.position),
            (a, b) => self.compare_archetypes(a.archetype, b.archetype),
        });
    }

    /// The archetypes that have entities, in the order in which queries visit them.
    pub fn occupied_archetypes(&self) -> Vec<&Archetype> {
        let mut occupied: Vec<&Archetype> =
            self.archetypes.iter().filter(|archetype| !archetype.chunks.is_empty()).collect();
        occupied.sort_by(|a, b| self.compare_archetypes(a.id(), b.id()));
        occupied
    }

    /// Every chunk, in the order in which queries visit them.
    pub fn chunks_in_order(&self) -> Vec<ChunkId> {
        self.occupied_archetypes().into_iter().flat_map(Archetype::chunks).copied().collect()
    }
}

pub(super) fn first_repeat(types: &[ComponentId]) -> Option<ComponentId> {
    let mut sorted = types.to_vec();
    sorted.sort_unstable();
    sorted.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
}
