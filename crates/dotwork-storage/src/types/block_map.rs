//! The map from a chunk to one type's block in it.
//!
//! An array indexed by chunk id would be fastest, but every type would need one as long as the list
//! of all chunks. This map instead indexes a short array by the id's low bits, so its size follows
//! the number of chunks that have the type. A lookup is still one load and one comparison, unless
//! two ids share their low bits. Then the later one goes in a chain after the array.
//!
//! Invariant **SLOTS**: the map has at least `mask + 1` slots, and a slot has a block unless its chunk
//! is [`VACANT`].

#![allow(unsafe_code)]

use crate::{Block, ChunkId, rarely};

/// To keep ids apart, the array may grow to this many slots for each block.
const SLOTS_PER_BLOCK: usize = 8;

/// It may always grow to this many, so that a small world has no chains.
const ALWAYS_ALLOWED_SLOTS: usize = 64;

/// The chunk id in a free slot. No chunk has this id, and it is not [`ChunkId::NONE`] either, so no
/// lookup asks for it. A lookup that finds its id therefore knows that the slot has a block.
const VACANT: ChunkId = ChunkId(ChunkId::LAST.0 + 1);

#[derive(Clone, Copy, Debug)]
struct BlockSlot {
    chunk: ChunkId,
    /// The next slot of the chain, or zero at its end.
    next: u32,
    /// `None` if the slot is free.
    block: Option<Block>,
}

impl BlockSlot {
    const FREE: Self = Self { chunk: VACANT, next: 0, block: None };
}

#[derive(Debug)]
pub(crate) struct BlockMap {
    /// The array that chunk ids index, followed by the slots that chains have added.
    slots: Vec<BlockSlot>,
    /// The array's length, which is a power of two, less one.
    mask: u32,
    len: u32,
}

/// One type's blocks, in a form that a loop can keep in registers.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Blocks<'a> {
    slots: &'a [BlockSlot],
    mask: u32,
}

impl Blocks<'_> {
    /// The block of `chunk`, unless the chunk lacks the type or does not exist.
    #[inline(always)]
    pub fn get(self, chunk: ChunkId) -> Option<Block> {
        // SAFETY: the index is at most `mask` (SLOTS).
        let mut slot = unsafe { self.slots.get_unchecked((chunk.0 & self.mask) as usize) };
        while slot.chunk != chunk {
            rarely();
            if slot.next == 0 {
                return None;
            }
            // SAFETY: `insert` links only to slots that it has pushed, and none is ever popped.
            slot = unsafe { self.slots.get_unchecked(slot.next as usize) };
        }
        // SAFETY: `chunk` is not `VACANT`, so its slot has a block (SLOTS).
        Some(unsafe { slot.block.unwrap_unchecked() })
    }

    /// A quick test for a type that is not in use. If it is true, no chunk has the type. It may be
    /// false for a type that chunks once had.
    #[inline]
    pub fn is_empty(self) -> bool {
        matches!(self.slots, [BlockSlot { chunk: VACANT, .. }])
    }
}

impl Default for BlockMap {
    fn default() -> Self {
        Self::with_array(1)
    }
}

impl BlockMap {
    fn with_array(length: usize) -> Self {
        Self { slots: vec![BlockSlot::FREE; length], mask: length as u32 - 1, len: 0 }
    }

    #[inline(always)]
    pub fn view(&self) -> Blocks<'_> {
        Blocks { slots: &self.slots, mask: self.mask }
    }

    /// Every block, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (ChunkId, Block)> {
        self.slots.iter().filter_map(|slot| Some((slot.chunk, slot.block?)))
    }

    /// Installs `block` or frees the chunk's slot, and gives back the block that was there.
    pub fn replace(&mut self, chunk: ChunkId, block: Option<Block>) -> Option<Block> {
        let known = self.chain(chunk).find(|&at| self.slots[at].chunk == chunk);
        let old = known.and_then(|at| {
            self.slots[at].chunk = if block.is_some() { chunk } else { VACANT };
            std::mem::replace(&mut self.slots[at].block, block)
        });
        self.len = self.len + u32::from(block.is_some()) - u32::from(old.is_some());
        if let (None, Some(block)) = (known, block) {
            self.grow_if_taken(chunk);
            self.insert(chunk, block);
        }
        old
    }

    /// The indices of the slots in which `chunk` may be.
    fn chain(&self, chunk: ChunkId) -> impl Iterator<Item = usize> {
        let next = |&at: &usize| Some(self.slots[at].next as usize).filter(|&next| next != 0);
        std::iter::successors(Some((chunk.0 & self.mask) as usize), next)
    }

    /// Doubles the array while that is allowed and another chunk has the slot of `chunk`.
    fn grow_if_taken(&mut self, chunk: ChunkId) {
        let allowed = (self.len as usize * SLOTS_PER_BLOCK).max(ALWAYS_ALLOWED_SLOTS);
        while self.slots[(chunk.0 & self.mask) as usize].block.is_some() {
            let doubled = 2 * (self.mask as usize + 1);
            if doubled > allowed {
                return;
            }
            let mut grown = Self { len: self.len, ..Self::with_array(doubled) };
            self.iter().for_each(|(chunk, block)| grown.insert(chunk, block));
            *self = grown;
        }
    }

    /// Gives a slot to a chunk that has none.
    fn insert(&mut self, chunk: ChunkId, block: Block) {
        let free = self.chain(chunk).find(|&at| self.slots[at].block.is_none());
        let at = free.unwrap_or_else(|| {
            let (first, added) = ((chunk.0 & self.mask) as usize, self.slots.len());
            self.slots.push(BlockSlot { next: self.slots[first].next, ..BlockSlot::FREE });
            self.slots[first].next = added as u32;
            added
        });
        (self.slots[at].chunk, self.slots[at].block) = (chunk, Some(block));
    }

    pub fn bytes(&self) -> usize {
        self.slots.capacity() * size_of::<BlockSlot>()
    }
}
