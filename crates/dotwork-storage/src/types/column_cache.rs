//! The columns of a chunk as one short list, for code that touches a row in all of them.
//!
//! The tables find a block by type and then by chunk, which takes three dependent loads for each
//! column. With a list it takes one. A list is made when it is first needed, so a chunk in which
//! nothing is destroyed has none.
//!
//! Invariant **COLUMNS**: a chunk's list is empty, or has exactly the blocks and value sizes of its
//! per-entity types that have bytes. The registry empties it whenever one of those changes.

use crate::{Block, ChunkId};

/// A block, and the size of one of its values.
pub(crate) type SizedBlock = (Block, usize);

/// The lists, by chunk id.
#[derive(Debug, Default)]
pub(super) struct ColumnCache(Vec<Vec<SizedBlock>>);

impl ColumnCache {
    /// The chunk's list, which `fill` makes if there is none.
    #[inline(always)]
    pub fn get_or_fill(
        &mut self,
        chunk: ChunkId,
        fill: impl FnOnce(&mut Vec<SizedBlock>),
    ) -> &[SizedBlock] {
        if self.0.get(chunk.index()).is_none_or(Vec::is_empty) {
            self.fill(chunk, fill);
        }
        &self.0[chunk.index()]
    }

    #[cold]
    fn fill(&mut self, chunk: ChunkId, fill: impl FnOnce(&mut Vec<SizedBlock>)) {
        if self.0.len() <= chunk.index() {
            self.0.resize_with(chunk.index() + 1, Vec::new);
        }
        fill(&mut self.0[chunk.index()]);
    }

    /// The chunk's list as it stands.
    pub fn get(&self, chunk: ChunkId) -> &[SizedBlock] {
        self.0.get(chunk.index()).map_or(&[], Vec::as_slice)
    }

    pub fn forget(&mut self, chunk: ChunkId) {
        if let Some(list) = self.0.get_mut(chunk.index()) {
            list.clear();
        }
    }

    /// Also frees the lists' memory.
    pub fn forget_all(&mut self) {
        self.0 = Vec::new();
    }

    pub fn bytes(&self) -> usize {
        let columns: usize = self.0.iter().map(Vec::capacity).sum();
        self.0.capacity() * size_of::<Vec<SizedBlock>>() + columns * size_of::<SizedBlock>()
    }
}
