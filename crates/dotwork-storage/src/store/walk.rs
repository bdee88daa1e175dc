//! Finds entities, archetypes and chunks, and lists them in the order in which queries visit them.
//!
//! That order goes by the names of each archetype's types, and then by a chunk's position in its
//! archetype. Ids would be cheaper to sort by, but they depend on what was used first, which a load
//! or a rollback changes.

use super::Store;
use crate::{
    Archetype, ArchetypeId, Chunk, ChunkId, ColdSort, ComponentId, Entity, Error, Location,
};

/// # Walking
impl Store {
    /// How many entities are alive.
    #[inline]
    pub fn entity_count(&self) -> usize {
        self.entities.live
    }

    /// Every entity, in the order in which queries visit them.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        let chunks = self.occupied_archetypes().into_iter().flat_map(Archetype::chunks);
        chunks.flat_map(|&chunk| self.chunk(chunk).entities()).copied()
    }

    /// The chunk and row of `entity`, if it is alive.
    #[inline]
    pub fn locate(&self, entity: Entity) -> Result<Location, Error> {
        match self.entities.locate(entity) {
            Some(location) => Ok(location),
            None => Err(Error::NoSuchEntity(entity)),
        }
    }

    /// The archetype of `entity`, if it is alive.
    #[inline]
    pub fn archetype_of(&self, entity: Entity) -> Option<&Archetype> {
        let location = self.entities.locate(entity)?;
        Some(self.archetype(self.chunk(location.chunk).archetype))
    }

    /// An archetype by id.
    #[inline]
    pub fn archetype(&self, archetype: ArchetypeId) -> &Archetype {
        &self.archetypes[archetype.index()]
    }

    /// Every archetype, even an empty one, in the order of their ids. That order depends on the
    /// store's history. [`occupied_archetypes`](Self::occupied_archetypes) gives one that does not.
    #[inline]
    pub fn archetypes(&self) -> &[Archetype] {
        &self.archetypes
    }

    /// The archetypes that have a type, even empty ones, in the order of their ids.
    #[inline]
    pub fn archetypes_with(&self, component: ComponentId) -> &[ArchetypeId] {
        &self.registry.table(component).archetypes
    }

    /// The archetypes that have entities, in the order in which queries visit them. That order is
    /// the same in every run, and after a load or a rollback. Prefabs and disabled entities are
    /// included.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([Prefab; 2]);
    /// world.spawn_batch([Disabled; 3]);
    ///
    /// let store = world.store();
    /// let sizes = store.occupied_archetypes().into_iter().map(|archetype| {
    ///     archetype.chunks().iter().map(|&id| store.chunk(id).rows()).sum::<usize>()
    /// });
    /// assert_eq!(sizes.collect::<Vec<_>>(), [3, 2]); // "Disabled" sorts before "Prefab".
    /// ```
    pub fn occupied_archetypes(&self) -> Vec<&Archetype> {
        let mut occupied: Vec<&Archetype> =
            self.archetypes.iter().filter(|archetype| !archetype.chunks.is_empty()).collect();
        occupied.cold_sort_by(|a, b| self.compare_archetypes(a.id(), b.id()));
        occupied
    }

    /// A chunk by id.
    #[inline]
    pub fn chunk(&self, chunk: ChunkId) -> &Chunk {
        &self.chunks[chunk.index()]
    }

    /// Every chunk, in the order in which queries visit them.
    pub fn chunks_in_order(&self) -> Vec<ChunkId> {
        self.occupied_archetypes().into_iter().flat_map(Archetype::chunks).copied().collect()
    }

    /// Sorts chunks into the order in which queries visit them.
    pub fn sort_chunks(&self, chunks: &mut [ChunkId]) {
        chunks.cold_sort_by(|&a, &b| match (self.chunk(a), self.chunk(b)) {
            (a, b) if a.archetype == b.archetype => a.position.cmp(&b.position),
            (a, b) => self.compare_archetypes(a.archetype, b.archetype),
        });
    }
}
