//! Snapshots: copies of a store, for rollback, that share every span that has not changed.
//!
//! A snapshot keeps each span of each column, and each page of the entity table, with the stamps
//! that it had. Taking the next snapshot copies only the pieces whose stamps differ, and so does
//! restoring one. `take.rs` and `restore.rs` do those, and `checksum.rs` hashes a store in the same
//! way.
//!
//! An *era* is a stretch of time in which all stamps come from one clock. Loading a save starts
//! another, because the save brings its own clock.
//!
//! Invariant **VERSIONS**: if a span or page has the stamps that it has in a snapshot of the same
//! era, then it also has that snapshot's entities and records. It has its values too, unless they
//! were written without a stamp. There are four reasons:
//!
//! - Every change stamps what it touches.
//! - Taking a snapshot or a checksum advances the clock, so no later change gets a remembered
//!   stamp.
//! - A restore brings back chunk ids and stamps along with the content.
//! - The clock never goes back within an era, not even for a restore.

mod checksum;
mod restore;
mod take;

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, Weak};

use super::removals::SavedRemovals;
use super::{Store, StoreId};
use crate::entity_table::EntityRecord;
use crate::row_stamps::RowHistory;
use crate::shared::SharedSet;
use crate::{
    ArchetypeId, Block, Chunk, Component, ComponentId, Entity, FastMap, OrderStamps, SPAN_ROWS,
    Tick, TypeInfo, Values,
};

/// All of a store's entities at one moment. Cloning it copies nothing.
#[derive(Clone)]
#[doc(hidden)]
pub struct StoreSnapshot(Arc<SnapshotData>);

struct SnapshotData {
    store: StoreId,
    era: u64,
    taken: Tick,
    /// How much was copied for this snapshot, and not shared with an earlier one.
    copied_bytes: usize,
    pages: StampedPieces<Tick, [EntityRecord]>,
    slots: usize,
    first_free: u32,
    live: usize,
    /// By chunk id.
    chunks: Vec<Option<Arc<ChunkCopy>>>,
    removals: Vec<SavedRemovals>,
}

struct ChunkCopy {
    archetype: ArchetypeId,
    position: u32,
    shared: SharedSet,
    rows: usize,
    entities: StampedPieces<OrderStamps, [Entity]>,
    columns: Vec<ColumnCopy>,
}

struct ColumnCopy {
    component: ComponentId,
    /// The type as it was then. One that was still encoded may have been bound since.
    info: Arc<TypeInfo>,
    spans: StampedPieces<SpanVersion, SpanCopy>,
}

struct SpanCopy {
    disabled_rows: u128,
    /// `None` if the type is excluded.
    values: Option<Values>,
    /// One for each row, or none if the type was not tracked.
    histories: Box<[RowHistory]>,
}

/// The spans of a column or the pages of the entity table, each with its stamps. Two snapshots
/// share the whole list if no piece changed, and otherwise the pieces that did not.
type StampedPieces<Stamps, Content> = Arc<[(Stamps, Arc<Content>)]>;

/// The two stamps of a column's span. If both are unchanged, so is its content (VERSIONS).
#[derive(Clone, Copy, PartialEq)]
struct SpanVersion {
    changed: Tick,
    reordered: Tick,
}

impl SpanVersion {
    /// # Safety
    ///
    /// `block` must be one of `chunk`'s, and have a value in span number `span`.
    #[inline]
    unsafe fn of(chunk: &Chunk, block: Block, span: usize) -> Self {
        // SAFETY: passed on to the caller.
        let changed = unsafe { block.span(span) }.changed();
        Self { changed, reordered: chunk.order_stamps[span].reordered }
    }
}

/// Those of the first `rows` rows that lie in span number `span`.
#[inline]
fn rows_in(span: usize, rows: usize) -> Range<usize> {
    (span * SPAN_ROWS).min(rows)..((span + 1) * SPAN_ROWS).min(rows)
}

/// What a store remembers for the sake of its snapshots.
#[derive(Default)]
pub(super) struct SnapshotHistory {
    /// Stamps from different eras say nothing about each other.
    era: u64,
    /// How many restores there have been.
    restores: u64,
    /// The snapshot that was taken or restored last, with which the next one shares.
    latest: Weak<SnapshotData>,
    /// The types whose values snapshots leave out, each with a function that makes default values.
    excluded: FastMap<ComponentId, fn(&Arc<TypeInfo>, usize) -> Values>,
    digests: Mutex<checksum::DigestCache>,
}

impl SnapshotHistory {
    pub fn era(&self) -> u64 {
        self.era
    }

    /// How many restores there have been, if snapshots leave out this type's values. Otherwise
    /// zero.
    #[inline]
    pub fn restores_without(&self, component: ComponentId) -> u64 {
        if self.excluded.contains_key(&component) { self.restores } else { 0 }
    }

    /// To be called when the store takes stamps from another clock.
    pub fn start_era(&mut self) {
        self.era += 1;
        self.latest = Weak::new();
        self.digests = Mutex::default();
    }
}

#[doc(hidden)]
impl Store {
    /// Whether `entity` has lived and been destroyed. That is false for a handle whose creation a
    /// restore has undone, since that handle may be given out again.
    pub fn has_ended(&self, entity: Entity) -> bool {
        let record = self.entities.records.get(entity.index() as usize);
        !entity.is_null() && record.is_some_and(|record| record.generation > entity.generation())
    }

    /// Whether snapshots and checksums leave out the values of a type.
    pub fn is_excluded(&self, component: ComponentId) -> bool {
        self.history.excluded.contains_key(&component)
    }

    /// Leaves `T`'s values out of snapshots, so it need not be `Clone`.
    ///
    /// A restore still decides which entities have a `T` and whether it is enabled. Each keeps the
    /// value that it has at that moment, or gets the default if it has none.
    pub fn exclude_from_snapshots<T: Component + Default>(&mut self) {
        let component = self.register::<T>();
        self.history.digests = Mutex::default();
        self.history.excluded.insert(component, |info, count| {
            let defaults = std::iter::repeat_with(T::default).take(count).collect();
            Values::from_vec(info, defaults).expect("the id was found by this type (TYPES)")
        });
    }
}

impl StoreSnapshot {
    /// Roughly how much memory it does not share with the snapshot before it. What values hold on
    /// the heap is not counted.
    pub fn copied_bytes(&self) -> usize {
        self.0.copied_bytes
    }
}

impl fmt::Debug for StoreSnapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StoreSnapshot").field("entities", &self.0.live).finish_non_exhaustive()
    }
}
