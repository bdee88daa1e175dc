//! How full the chunks are and where the memory goes, as plain data.

use std::sync::Arc;

use super::Store;
use crate::chunk::spans_of;
use crate::{Archetype, Chunk, ChunkId, Entity, OrderStamps, RowStamps, SpanHeader};

/// One archetype's share of a world.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArchetypeStats {
    /// The names of its types, sorted.
    pub components: Vec<Arc<str>>,
    /// How many entities it has.
    pub entities: usize,
    /// The rows in use and the capacity of each chunk.
    pub chunks: Vec<(usize, usize)>,
    /// The memory of its chunks, without what values own on the heap.
    pub bytes: usize,
}

/// # Memory
impl Store {
    /// The memory of freed blocks that wait for reuse. `World::trim` returns it to the allocator.
    pub fn pooled_bytes(&self) -> usize {
        self.pool.bytes()
    }

    fn stats_of(&self, archetype: &Archetype) -> ArchetypeStats {
        let chunks = archetype.chunks.iter().map(|&id| self.chunk(id));
        ArchetypeStats {
            components: archetype.types().iter().map(|&id| self.info(id).name().clone()).collect(),
            entities: chunks.clone().map(Chunk::rows).sum(),
            chunks: chunks.map(|chunk| (chunk.rows(), chunk.capacity)).collect(),
            bytes: archetype.chunks.iter().map(|&id| self.bytes_of(archetype, id)).sum(),
        }
    }

    fn bytes_of(&self, archetype: &Archetype, id: ChunkId) -> usize {
        let chunk = self.chunk(id);
        let columns = archetype.row_types.iter().chain(&archetype.chunk_types);
        let blocks =
            columns.map(|&ty| self.registry.table(ty).block_layout(chunk.capacity).whole.size());
        let tracked = archetype.watched.iter().filter_map(|&ty| self.registry.table(ty).get(id));
        let spans = tracked.flat_map(|block| {
            // SAFETY: a watched type is per-entity, so its block has the chunk's capacity (BLOCKS).
            spans_of(0..chunk.capacity).map(move |span| unsafe { block.span(span) })
        });
        blocks.sum::<usize>()
            + spans.filter_map(SpanHeader::row_stamps).map(RowStamps::bytes).sum::<usize>()
            + chunk.entities.capacity() * size_of::<Entity>()
            + chunk.order_stamps.capacity() * size_of::<OrderStamps>()
    }
}

#[doc(hidden)]
impl Store {
    /// Each archetype that has entities, in the order in which queries visit them.
    pub fn archetype_stats(&self) -> Vec<ArchetypeStats> {
        self.occupied_archetypes().into_iter().map(|archetype| self.stats_of(archetype)).collect()
    }

    /// The memory of the tables that lead from each type to its blocks.
    pub fn table_bytes(&self) -> usize {
        self.registry.bytes()
    }
}
