//! The archetype graph, which says where a structural change takes an entity.
//!
//! Archetypes are the nodes, and each kind of change is an edge. Finding a target the first time
//! means building and hashing a list of types. The answer is then cached as an edge on the source
//! archetype, so later changes cost at most one probe of a small map.

use std::any::TypeId;
use std::collections::HashMap;

use super::Store;
use crate::{Archetype, ArchetypeId, Bundle, ColdSort, ComponentId, FastMap};

/// A list of component types that one store has reduced to a number, from [`Store::type_set`]. The
/// store can then look up what removing those types does to an archetype without reading the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeSet(u32);

/// A structural change, as an edge between archetypes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(hidden)]
pub enum StructuralChange {
    /// The entity gains these types.
    Add(TypeSet),
    /// The entity loses these types. If it is destroyed, it ends with its last cleanup component.
    Remove(TypeSet),
    /// The entity ends, or keeps only its cleanup components.
    Destroy,
    /// The entity is copied, without `Prefab`, cleanup components and `not_instantiated` types.
    Instantiate,
}

/// Finds archetypes and type sets by their types. The edges are in each `Archetype`.
#[derive(Default)]
pub(super) struct ArchetypeGraph {
    /// Each archetype, by its types' ids in ascending order.
    archetypes: HashMap<Vec<ComponentId>, ArchetypeId>,
    sets: Vec<Box<[ComponentId]>>,
    set_by_types: HashMap<Box<[ComponentId]>, TypeSet>,
    /// Each bundle's types, and the archetype that has exactly those.
    bundles: FastMap<TypeId, (TypeSet, ArchetypeId)>,
    /// The entry of `bundles` that was asked for last. Games spawn many of one bundle in a row, and
    /// a comparison is cheaper than a probe.
    last_bundle: Option<(TypeId, (TypeSet, ArchetypeId))>,
}

impl ArchetypeGraph {
    #[inline]
    pub fn types_of(&self, set: TypeSet) -> &[ComponentId] {
        &self.sets[set.0 as usize]
    }
}

/// # Sets of types
impl Store {
    /// The number for a list of registered types, as [`remove`](Self::remove) takes it. The same
    /// list always gives the same number.
    ///
    /// # Panics
    ///
    /// If this store has no type with one of the ids.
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

    /// The types of a bundle, and the archetype that has exactly those.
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

    /// The archetype with exactly these registered types, which is made if need be.
    pub(super) fn archetype_with(&mut self, mut types: Vec<ComponentId>) -> ArchetypeId {
        types.cold_sort();
        types.dedup();
        types.shrink_to_fit();
        *self.graph.archetypes.entry(types).or_insert_with_key(|types| {
            let id = ArchetypeId(self.archetypes.len() as u32);
            self.archetypes.push(Archetype::new(id, types, &self.registry));
            types.iter().for_each(|&member| self.registry.table_mut(member).archetypes.push(id));
            id
        })
    }

    /// The archetype that has `from`'s types and those of `set`.
    #[inline]
    pub(super) fn archetype_adding(&mut self, from: ArchetypeId, set: TypeSet) -> ArchetypeId {
        self.transition(from, StructuralChange::Add(set)).expect("adding never ends an entity")
    }

    /// The slow path of [`transition`](Self::transition). It remembers the edge as the last one.
    #[inline(never)]
    fn follow_edge(&mut self, from: ArchetypeId, change: StructuralChange) -> Option<ArchetypeId> {
        let target = match self.archetype(from).edges.get(&change) {
            Some(&target) => target,
            None => self.add_edge(from, change),
        };
        self.archetypes[from.index()].last_edge = Some((change, target));
        target
    }

    #[cold]
    fn add_edge(&mut self, from: ArchetypeId, change: StructuralChange) -> Option<ArchetypeId> {
        let is_cleanup = |id: &ComponentId| self.info(*id).is_cleanup();
        let mut types = self.archetype(from).types().to_vec();
        let ends = match change {
            StructuralChange::Add(set) => {
                types.extend(self.graph.types_of(set));
                false
            }
            StructuralChange::Remove(set) => {
                types.retain(|id| !self.graph.types_of(set).contains(id));
                types.contains(&ComponentId::DESTROYED) && !types.iter().any(is_cleanup)
            }
            StructuralChange::Destroy if types.contains(&ComponentId::DESTROYED) => {
                !types.iter().any(is_cleanup)
            }
            StructuralChange::Destroy => {
                types.retain(is_cleanup);
                types.push(ComponentId::DESTROYED);
                types.len() == 1
            }
            StructuralChange::Instantiate => {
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
}

#[doc(hidden)]
impl Store {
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

    /// The archetype that has exactly a bundle's types. It panics as [`bundle_set`](Self::bundle_set)
    /// does.
    #[inline]
    #[track_caller]
    pub fn bundle_archetype<B: Bundle>(&mut self) -> ArchetypeId {
        self.bundle::<B>().1
    }

    /// The archetype that `change` takes an entity to, or `None` if it ends the entity.
    #[inline]
    pub fn transition(
        &mut self,
        from: ArchetypeId,
        change: StructuralChange,
    ) -> Option<ArchetypeId> {
        match self.archetype(from).last_edge {
            Some((last, target)) if last == change => target,
            _ => self.follow_edge(from, change),
        }
    }
}

/// The lowest id that is in the list more than once.
pub(super) fn first_repeat(types: &[ComponentId]) -> Option<ComponentId> {
    let mut sorted = types.to_vec();
    sorted.cold_sort();
    sorted.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
}
