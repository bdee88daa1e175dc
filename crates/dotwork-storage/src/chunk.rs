//! Chunks: the rows of some entities that have one archetype and the same shared values.
//!
//! Unity's chunk is a fixed 16 KiB that holds all its columns. This one grows as it fills, and each
//! of its columns is a separate block. The `Chunk` itself has no pointer to them: a block is found
//! in its type's table, by the chunk's id. `store/chunks.rs` makes, grows and frees chunks.

use std::ops::Range;

use crate::shared::SharedSet;
use crate::{ArchetypeId, ComponentId, Entity, SPAN_ROWS, SharedValue, Tick};

/// Names a chunk until the next structural change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ChunkId(pub(crate) u32);

impl ChunkId {
    /// The id of no chunk.
    pub(crate) const NONE: Self = Self(u32::MAX);

    /// The highest id that a chunk can have.
    pub(crate) const LAST: Self = Self(u32::MAX - 2);

    /// Counts up from zero. The id of a freed chunk is used again.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// When the entities in one span of a chunk last changed. Unity calls this an order version.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct OrderStamps {
    /// When an entity last came into the span. That counts as a write to every column.
    pub entered: Tick,
    /// When an entity last came, left or changed rows.
    pub reordered: Tick,
}

/// Up to 65,536 entities that have one archetype and the same shared values.
///
/// This is the list of entities. Their components are in columns, which
/// [`Store::column`](crate::Store::column) and
/// [`Store::encode_column`](crate::Store::encode_column) read.
#[derive(Debug)]
pub struct Chunk {
    /// The entity of each row, so this also gives the chunk's length.
    pub(crate) entities: Vec<Entity>,
    /// The stamps of each span that the capacity allows.
    pub(crate) order_stamps: Vec<OrderStamps>,
    /// Rows that each block has room for; zero while the id is not in use.
    pub(crate) capacity: usize,
    pub(crate) archetype: ArchetypeId,
    /// Index in the archetype's list of chunks.
    pub(crate) position: u32,
    pub(crate) shared: SharedSet,
    /// The number of its latest entry in the store's journal.
    pub(crate) journal_entry: u64,
}

impl Chunk {
    pub(crate) fn unused() -> Self {
        Self {
            entities: Vec::new(),
            order_stamps: Vec::new(),
            capacity: 0,
            archetype: ArchetypeId::EMPTY,
            position: 0,
            shared: SharedSet::default(),
            journal_entry: 0,
        }
    }

    /// The entity of each row. There is at least one.
    #[inline]
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// How many rows are in use.
    #[inline]
    pub fn rows(&self) -> usize {
        self.entities.len()
    }

    /// A set bit for each row of span number `span` that is in use. The span must have one.
    #[inline]
    #[doc(hidden)]
    pub fn rows_of_span(&self, span: usize) -> u128 {
        u128::MAX >> SPAN_ROWS.saturating_sub(self.rows() - span * SPAN_ROWS)
    }

    /// The archetype.
    #[inline]
    pub fn archetype(&self) -> ArchetypeId {
        self.archetype
    }

    /// When entities last came to, left or moved within span number `span`, whose first row is
    /// `span * SPAN_ROWS`. It may panic unless that row is in use.
    #[inline]
    pub fn order_stamps(&self, span: usize) -> OrderStamps {
        self.order_stamps[span]
    }

    /// The chunk's value of a shared component, if it has that type.
    #[inline]
    pub fn shared(&self, component: ComponentId) -> Option<&SharedValue> {
        self.shared.get(component)
    }

    pub(crate) fn set_capacity(&mut self, capacity: usize) {
        self.capacity = capacity;
        self.entities.reserve_exact(capacity - self.entities.len());
        let spans = capacity.div_ceil(SPAN_ROWS);
        self.order_stamps.reserve_exact(spans.saturating_sub(self.order_stamps.len()));
        self.order_stamps.resize(spans, OrderStamps::default());
    }

    /// Stamps the span of `row`, which an entity has just entered.
    #[inline]
    pub(crate) fn note_arrival(&mut self, row: usize, now: Tick) {
        self.order_stamps[row / SPAN_ROWS] = OrderStamps { entered: now, reordered: now };
    }

    pub(crate) fn note_arrivals(&mut self, rows: Range<usize>, now: Tick) {
        self.order_stamps[spans_of(rows)].fill(OrderStamps { entered: now, reordered: now });
    }

    pub(crate) fn note_exits(&mut self, rows: Range<usize>, now: Tick) {
        self.order_stamps[spans_of(rows)].iter_mut().for_each(|span| span.reordered = now);
    }
}

/// The numbers of the spans that hold `rows`.
#[inline]
pub(crate) fn spans_of(rows: Range<usize>) -> Range<usize> {
    if rows.is_empty() { 0..0 } else { rows.start / SPAN_ROWS..rows.end.div_ceil(SPAN_ROWS) }
}
