//! Takes a snapshot, copying only what the last one does not already hold.

use std::cell::Cell;
use std::sync::Arc;

use super::{
    ChunkCopy, ColumnCopy, SnapshotData, SpanCopy, SpanVersion, StampedPieces, StoreSnapshot,
    rows_in,
};
use crate::entity_table::PAGE_RECORDS;
use crate::{ChunkId, ComponentId, Error, SPAN_ROWS, Store, Values};

#[doc(hidden)]
impl Store {
    /// Copies every entity, for [`restore`](Self::restore).
    ///
    /// While the snapshot that was taken or restored last is alive, the new one shares with it
    /// every span that has not changed. It is an error if a type cannot be copied and is not
    /// [excluded](Self::exclude_from_snapshots).
    pub fn snapshot(&mut self) -> Result<StoreSnapshot, Error> {
        let earlier = self.history.latest.upgrade();
        let earlier = earlier.as_deref();
        let copied = Cell::new(0);
        let mut chunks = Vec::with_capacity(self.chunks.len());
        for (chunk, id) in self.chunks.iter().zip((0..).map(ChunkId)) {
            let known = earlier.and_then(|state| state.chunks.get(id.index())?.as_ref());
            chunks
                .push((chunk.rows() > 0).then(|| self.copy_chunk(id, known, &copied)).transpose()?);
        }
        let table = &self.entities;
        let pages = share_or_copy(
            earlier.map(|state| &state.pages),
            table.page_stamps.iter().copied(),
            |page| {
                let rest = &table.records[page * PAGE_RECORDS..];
                Ok(counted(&rest[..rest.len().min(PAGE_RECORDS)], &copied))
            },
        )?;
        let state = Arc::new(SnapshotData {
            store: self.id.clone(),
            era: self.history.era,
            taken: self.now(),
            copied_bytes: copied.get(),
            pages,
            slots: table.records.len(),
            first_free: table.first_free,
            live: table.live,
            chunks,
            removals: self.saved_removals(|_| true),
        });
        self.history.latest = Arc::downgrade(&state);
        self.advance();
        Ok(StoreSnapshot(state))
    }

    fn copy_chunk(
        &self,
        id: ChunkId,
        earlier: Option<&Arc<ChunkCopy>>,
        copied: &Cell<usize>,
    ) -> Result<Arc<ChunkCopy>, Error> {
        let chunk = self.chunk(id);
        let (archetype, rows) = (self.archetype(chunk.archetype), chunk.rows());
        let earlier = earlier.filter(|copy| copy.archetype == chunk.archetype);
        if let Some(copy) = earlier.filter(|copy| self.is_unchanged(id, copy)) {
            return Ok(copy.clone());
        }
        let entities = share_or_copy(
            earlier.map(|copy| &copy.entities),
            chunk.order_stamps[..rows.div_ceil(SPAN_ROWS)].iter().copied(),
            |span| Ok(counted(&chunk.entities[rows_in(span, rows)], copied)),
        )?;
        let types = archetype.row_types.iter().chain(&archetype.chunk_types);
        let columns = types.enumerate().map(|(place, &component)| {
            self.copy_column(
                id,
                component,
                earlier.and_then(|copy| copy.columns.get(place)),
                copied,
            )
        });
        Ok(Arc::new(ChunkCopy {
            archetype: chunk.archetype,
            position: chunk.position,
            shared: chunk.shared.clone(),
            rows,
            entities,
            columns: columns.collect::<Result<_, _>>()?,
        }))
    }

    /// Whether `copy`, which has the chunk's archetype, can stand for the chunk as it is.
    fn is_unchanged(&self, id: ChunkId, copy: &ChunkCopy) -> bool {
        let chunk = self.chunk(id);
        (copy.rows, copy.position, copy.shared.key())
            == (chunk.rows(), chunk.position, chunk.shared.key())
            && copy.entities.iter().zip(&chunk.order_stamps).all(|((then, _), now)| then == now)
            && copy.columns.iter().all(|column| {
                Arc::ptr_eq(&column.info, self.info(column.component))
                    && has_stamps(&column.spans, self.versions(id, column.component))
            })
    }

    /// The version of each span of a chunk's column.
    pub(super) fn versions(
        &self,
        id: ChunkId,
        component: ComponentId,
    ) -> impl ExactSizeIterator<Item = SpanVersion> + Clone {
        let (chunk, table) = (self.chunk(id), self.registry.table(component));
        let (block, spans) = (table.block(id), table.values_in(chunk.rows()).div_ceil(SPAN_ROWS));
        // SAFETY: the block is the chunk's, and each of these spans has a value (BLOCKS, ROWS).
        (0..spans).map(move |span| unsafe { SpanVersion::of(chunk, block, span) })
    }

    fn copy_column(
        &self,
        id: ChunkId,
        component: ComponentId,
        earlier: Option<&ColumnCopy>,
        copied: &Cell<usize>,
    ) -> Result<ColumnCopy, Error> {
        let table = self.registry.table(component);
        let (block, count) = (table.block(id), table.values_in(self.chunk(id).rows()));
        let is_copied = !self.history.excluded.contains_key(&component);
        let earlier = earlier
            .filter(|column| column.component == component)
            .filter(|column| Arc::ptr_eq(&column.info, &table.info));
        let copy_span = |span: usize| {
            let rows = rows_in(span, count);
            let first = block.row(rows.start, table.size);
            // SAFETY: those rows are in use (ROWS), and nothing writes them while `self` is borrowed.
            let (disabled_rows, values) = unsafe {
                let values = is_copied.then(|| Values::cloned_from(&table.info, first, rows.len()));
                (block.span(span).disabled_rows(), values.transpose()?)
            };
            let bytes = values.as_ref().map_or(0, |values| values.count() * table.size);
            copied.set(copied.get() + size_of::<SpanCopy>() + bytes);
            let tracked = if table.is_tracked { rows } else { 0..0 };
            // SAFETY: those rows are in use (ROWS).
            let histories = tracked.map(|row| unsafe { block.history(row) }).collect();
            Ok(Arc::new(SpanCopy { disabled_rows, values, histories }))
        };
        let versions = self.versions(id, component);
        let spans = share_or_copy(earlier.map(|column| &column.spans), versions, copy_span)?;
        Ok(ColumnCopy { component, info: table.info.clone(), spans })
    }
}

/// A copy of `items`, whose size is added to `copied`.
fn counted<T: Copy>(items: &[T], copied: &Cell<usize>) -> Arc<[T]> {
    copied.set(copied.get() + size_of_val(items));
    items.into()
}

fn has_stamps<S: PartialEq + Copy, C: ?Sized>(
    parts: &StampedPieces<S, C>,
    stamps: impl Iterator<Item = S>,
) -> bool {
    parts.iter().map(|(stamps, _)| *stamps).eq(stamps)
}

/// A piece for each of `stamps`. It is shared with `earlier` if the stamps there are the same, and
/// otherwise made by `copy`.
fn share_or_copy<S: PartialEq + Copy, C: ?Sized>(
    earlier: Option<&StampedPieces<S, C>>,
    stamps: impl Iterator<Item = S> + Clone,
    copy: impl Fn(usize) -> Result<Arc<C>, Error>,
) -> Result<StampedPieces<S, C>, Error> {
    if let Some(parts) = earlier.filter(|parts| has_stamps(parts, stamps.clone())) {
        return Ok(parts.clone());
    }
    let part = |(index, now): (usize, S)| match earlier.and_then(|parts| parts.get(index)) {
        Some((then, content)) if *then == now => Ok((now, content.clone())),
        _ => Ok((now, copy(index)?)),
    };
    stamps.enumerate().map(part).collect()
}
