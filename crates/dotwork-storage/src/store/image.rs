//! Chunks outside any store. The reader of a save decodes each column straight into a block here,
//! and `exact.rs` then installs the blocks in a new store without copying them.
//!
//! Invariant **IMAGE**: a column image owns its block, which was laid out for its type and for the
//! next power of two of `count`. The first `count` rows hold valid values, and only they can have a
//! disabled bit, if the type is enableable.

use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::{fmt, ptr};

use crate::archetype::{MAX_CHUNK_ROWS, max_rows};
use crate::block::{BlockLayout, BlockPool};
use crate::panics::HeldPanic;
use crate::{
    Block, DataError, Decoder, Entity, Error, OrderStamps, Role, SPAN_ROWS, Tick, TypeInfo, Values,
};

/// One chunk for [`Store::from_chunks`](crate::Store::from_chunks), which checks that its parts
/// agree.
#[derive(Debug, Default)]
#[doc(hidden)]
pub struct ChunkImage {
    /// The entity of each row.
    pub entities: Vec<Entity>,
    /// The order stamps of each span. Spans beyond the end of this list count as never changed.
    pub order_stamps: Vec<OrderStamps>,
    /// The per-entity and chunk components.
    pub columns: Vec<ColumnImage>,
    /// One value of each shared component.
    pub shared: Vec<Values>,
}

impl ChunkImage {
    /// The most rows that any chunk has.
    pub const MAX_ROWS: usize = MAX_CHUNK_ROWS;

    /// How many rows a store gives a chunk of these types before it starts another.
    pub fn full_rows<'a>(types: impl IntoIterator<Item = &'a TypeInfo>) -> usize {
        max_rows(types.into_iter().filter(|info| info.role() == Role::PerEntity))
    }
}

/// The values, stamps and enable masks of one type in one chunk.
#[doc(hidden)]
pub struct ColumnImage {
    info: Arc<TypeInfo>,
    block: Block,
    count: usize,
}

impl ColumnImage {
    /// Reads `count` values that are encoded in the type's present shape. They start enabled and
    /// never written.
    pub fn decode(
        info: &Arc<TypeInfo>,
        count: usize,
        input: &mut Decoder<'_>,
    ) -> Result<Self, Error> {
        let decode = info.decode_for(count, input)?;
        if !(1..=MAX_CHUNK_ROWS).contains(&count) {
            let cause = DataError::new(format!("this cannot be a column of {count} values"));
            return Err(info.bad_data(cause));
        }
        let mut vacant = VacantBlock::new(info, count);
        // SAFETY: `decode` is this type's, and fills all the vacant rows or none.
        unsafe { decode(info, input, vacant.block.values(), count) }
            .map_err(|cause| info.bad_data(cause))?;
        vacant.kept = true;
        Ok(Self { info: info.clone(), block: vacant.block, count })
    }

    /// The type.
    pub fn info(&self) -> &Arc<TypeInfo> {
        &self.info
    }

    /// How many values there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Sets the stamp and the mask of disabled rows of span number `span`, which must have a row.
    /// Bits are ignored past the last row, and if the type is not enableable.
    pub fn set_span(&mut self, span: usize, changed: Tick, disabled_rows: u128) {
        assert!(span < self.count.div_ceil(SPAN_ROWS), "the column has no span {span}");
        let in_use = u128::MAX >> SPAN_ROWS.saturating_sub(self.count - span * SPAN_ROWS);
        // SAFETY: the span is within the block (IMAGE), as just checked.
        let span = unsafe { self.block.span(span) };
        // The top bit of a stamp marks a write hint, so a file must not set it. A stamp that large
        // is still in the future after clamping, and is refused later.
        span.stamp(changed.min(Tick(u64::MAX >> 1)));
        span.set_disabled_rows(if self.info.is_enableable() { disabled_rows & in_use } else { 0 });
    }

    pub(super) fn latest_stamp(&self) -> Tick {
        // SAFETY: each of these spans has a row (IMAGE).
        let stamp = |span| unsafe { self.block.span(span) }.changed();
        (0..self.count.div_ceil(SPAN_ROWS)).map(stamp).max().unwrap_or(Tick::NEVER)
    }

    /// Gives up the block with its values in it.
    pub(super) fn into_block(self) -> Block {
        let image = ManuallyDrop::new(self);
        // SAFETY: the image is never used or dropped again, so its one owning field moves out.
        drop(unsafe { ptr::read(&image.info) });
        image.block
    }
}

impl Drop for ColumnImage {
    fn drop(&mut self) {
        let mut panic = HeldPanic::default();
        if let Some(drop) = self.info.ops.drop {
            // SAFETY: IMAGE.
            unsafe { drop(self.block.values(), self.count, &mut panic) };
        }
        let layout = block_layout(&self.info, self.count);
        drop(VacantBlock { block: self.block, layout, kept: false });
        panic.release_unless_unwinding();
    }
}

impl fmt::Debug for ColumnImage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ColumnImage({} of {})", self.count, self.info.name())
    }
}

fn block_layout(info: &TypeInfo, count: usize) -> BlockLayout {
    BlockLayout::new(info.layout(), count.next_power_of_two())
}

/// Owns a block that has no values, and frees it unless it is kept.
struct VacantBlock {
    block: Block,
    layout: BlockLayout,
    kept: bool,
}

impl VacantBlock {
    fn new(info: &TypeInfo, count: usize) -> Self {
        let layout = block_layout(info, count);
        Self { block: BlockPool::default().take(layout), layout, kept: false }
    }
}

impl Drop for VacantBlock {
    fn drop(&mut self) {
        if !self.kept {
            // SAFETY: the block was taken with this layout, and nothing else has it.
            unsafe { BlockPool::default().give_back(self.block, self.layout) };
        }
    }
}
