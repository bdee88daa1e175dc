//! Lets a cache outside the store find the rows that may differ from its copy of them.
//!
//! A change filter looks for stamps that are *newer* than its last run, so it misses what a restore
//! winds back. A cursor remembers each span's stamp and looks for one that *differs*. Within one
//! epoch no stamp is given out twice, so an equal stamp means equal content (VERSIONS).

use std::any::TypeId;
use std::ops::Range;
use std::slice;

use super::{Store, StoreId};
use crate::{ChunkId, Component, ComponentId, SPAN_ROWS, Tick};

/// No span has this stamp.
const UNKNOWN: Tick = Tick(u64::MAX);

/// A stretch of one store's history within which a [`SpanCursor`] stays valid.
///
/// Restoring a snapshot stays within it. Loading a save starts another, and so does the first use of
/// a type that was loaded before the program named it.
///
/// ```
/// use dotwork_storage::Store;
///
/// let store = Store::new();
/// assert_eq!(store.stamp_epoch(), store.stamp_epoch());
/// assert_ne!(store.stamp_epoch(), Store::new().stamp_epoch());
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct StampEpoch {
    store: StoreId,
    era: u64,
    type_epoch: u64,
}

/// What a cache has seen of one column of one chunk, or of the chunk's list of entities.
///
/// A new cursor has seen nothing. Start again with new ones when the store's [`StampEpoch`] differs,
/// or when the chunk's id has gone to another archetype.
///
/// ```
/// use dotwork_storage::{SpanCursor, Store};
///
/// let mut store = Store::new();
/// let entity = store.spawn(());
/// let (chunk, mut cursor) = (store.locate(entity)?.chunk, SpanCursor::default());
/// let mut copy = Vec::new();
/// store.for_each_reordered_span(chunk, &mut cursor, |rows| {
///     copy.extend_from_slice(&store.chunk(chunk).entities()[rows]);
/// });
/// assert_eq!(copy, [entity]);
/// # Ok::<(), dotwork_storage::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct SpanCursor {
    stamps: Vec<Tick>,
    /// The store's count of restores, if its snapshots leave out the column's values.
    restores: u64,
}

impl SpanCursor {
    /// Notes a span's stamp, and gives the one that it had. The present tick may yet be given to
    /// another write, so it does not count as seen.
    #[inline]
    fn replace(seen: &mut Tick, stamp: Tick, now: Tick) -> Tick {
        std::mem::replace(seen, if stamp < now { stamp } else { UNKNOWN })
    }
}

impl Store {
    /// Where the store's stamps come from at present.
    pub fn stamp_epoch(&self) -> StampEpoch {
        StampEpoch { store: self.id.clone(), era: self.history.era(), type_epoch: self.type_epoch }
    }

    /// The `T` of each of a chunk's rows, enabled or not. It is `None` if the chunk has no `T`, or
    /// has only loaded values that the program has not used yet, which [`get`](Self::get) can read.
    pub fn column<T: Component>(&self, chunk: ChunkId) -> Option<&[T]> {
        let table = self.registry.table(self.registry.by_type(TypeId::of::<T>())?);
        let (block, count) = (table.get(chunk)?, table.values_in(self.chunk(chunk).rows()));
        // SAFETY: the block holds that many `T`s (TYPES, ROWS), and nothing writes them while `self`
        // is borrowed.
        Some(unsafe { slice::from_raw_parts(block.values::<T>(), count) })
    }

    /// Visits the rows of each span of a chunk whose entities may have come, gone or changed places
    /// since `cursor` was last used. Any value in those rows may differ too.
    pub fn for_each_reordered_span(
        &self,
        chunk: ChunkId,
        cursor: &mut SpanCursor,
        mut visit: impl FnMut(Range<usize>),
    ) {
        let (chunk, now) = (self.chunk(chunk), self.now());
        cursor.stamps.resize(chunk.rows().div_ceil(SPAN_ROWS), UNKNOWN);
        for (span, (seen, order)) in cursor.stamps.iter_mut().zip(&chunk.order_stamps).enumerate() {
            if SpanCursor::replace(seen, order.reordered, now) != order.reordered {
                visit(span * SPAN_ROWS..chunk.rows().min((span + 1) * SPAN_ROWS));
            }
        }
    }

    /// Visits each run of a chunk's rows whose value of a per-entity type may have been written,
    /// switched or restored since `cursor` was last used. No run crosses the end of a span.
    ///
    /// It leaves [reordered spans](Self::for_each_reordered_span) to the caller. Which other rows it
    /// visits besides the written ones is not part of a world's state, so a simulation must not
    /// depend on it: compare the values.
    pub fn for_each_written_run(
        &self,
        chunk: ChunkId,
        component: ComponentId,
        cursor: &mut SpanCursor,
        mut visit: impl FnMut(Range<usize>),
    ) {
        let table = self.registry.table(component);
        let Some(block) = table.get(chunk) else { return };
        // A restore gives such a type its old stamps but not its old values.
        let restores = self.history.restores_without(component);
        if std::mem::replace(&mut cursor.restores, restores) != restores {
            cursor.stamps.clear();
        }
        let (rows, now) = (table.values_in(self.chunk(chunk).rows()), self.now());
        cursor.stamps.resize(rows.div_ceil(SPAN_ROWS), UNKNOWN);
        for (index, seen) in cursor.stamps.iter_mut().enumerate() {
            // SAFETY: the span holds rows of the chunk (BLOCKS).
            let span = unsafe { block.span(index) };
            let seen = SpanCursor::replace(seen, span.changed(), now);
            if seen == span.changed() {
                continue;
            }
            let (first, end) = (index * SPAN_ROWS, rows.min((index + 1) * SPAN_ROWS));
            match span.write_hint().filter(|hint| hint.earlier() == seen) {
                Some(hint) => (hint.runs().map(|run| first + run.start..end.min(first + run.end)))
                    .filter(|run| !run.is_empty())
                    .for_each(&mut visit),
                None => visit(first..end),
            }
        }
    }
}
