//! Lets the feed find the rows that may differ from its copy of them.
//!
//! A change filter looks for stamps that are *newer* than its last run, so it misses what a restore
//! winds back. A cursor remembers each span's stamp and looks for one that *differs*. Within one
//! epoch no stamp is given out twice, so an equal stamp means equal content (VERSIONS).
//!
//! An extension can do the same with `Store::spans`. A cursor also narrows a span down with write
//! hints, which saves and snapshots leave out, so it is hidden: a simulation must not depend on it.

use std::ops::Range;

use super::Store;
use crate::{ChunkId, ComponentId, SPAN_ROWS, Tick};

/// No span has this stamp.
const UNKNOWN: Tick = Tick(u64::MAX);

/// What a cache has seen of one column of one chunk, or of the chunk's list of entities.
///
/// A new cursor has seen nothing. Start again with new ones when the store's
/// [`StampEpoch`](crate::StampEpoch) differs, or when the chunk's id has gone to another archetype.
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct SpanCursor {
    stamps: Vec<Tick>,
    /// How many restores the store had made at the last use, if its snapshots leave out the
    /// column's values. Otherwise zero.
    restores: u64,
}

impl SpanCursor {
    /// Remembers a span's stamp in `seen`, and gives the one that was there. Another write may yet
    /// get the present tick, so that one is remembered as unknown.
    #[inline]
    fn replace(seen: &mut Tick, stamp: Tick, now: Tick) -> Tick {
        std::mem::replace(seen, if stamp < now { stamp } else { UNKNOWN })
    }
}

#[doc(hidden)]
impl Store {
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
    /// The caller must see to [reordered spans](Self::for_each_reordered_span) itself. This may
    /// visit rows that were not written, and which ones is not part of a world's state. So a
    /// simulation must not depend on the visits: compare the values.
    pub fn for_each_written_run(
        &self,
        chunk: ChunkId,
        component: ComponentId,
        cursor: &mut SpanCursor,
        mut visit: impl FnMut(Range<usize>),
    ) {
        let table = self.registry.table(component);
        let Some(block) = table.get(chunk) else { return };
        // A restore gives an excluded type its old stamps but not its old values, so the stamps
        // prove nothing.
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
