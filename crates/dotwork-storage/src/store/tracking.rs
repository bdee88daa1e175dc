//! Keeps the row stamps of tracked types right as rows come, move and go, and takes them to and
//! from a save. `row_stamps.rs` has the stamps themselves.
//!
//! A type is *watched* if it is tracked or somebody reads its removals. Each archetype lists its
//! watched types. The code that moves rows tests that list once and comes here only if it is not
//! empty, so other types pay nothing.
//!
//! Invariant **TRACKED**: each row in use of a tracked type has an added and a written stamp.
//! Neither is later than the later of its span's change stamp and the time at which an entity last
//! entered that span. So a filter can skip a span by those two alone.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use dotwork_macros::Data;

use super::Store;
use super::removals::SavedRemovals;
use crate::row_stamps::RowHistory;
use crate::{
    Block, ChunkId, ColdSort, ComponentId, DataError, Entity, Location, Role, SPAN_ROWS, Tick,
};

/// The row stamps and unread removals in a save. With them, `Added`, `Written` and readers of
/// removals go on after a load as they would have.
#[derive(Data, Debug, Default)]
#[doc(hidden)]
pub struct SavedChanges {
    stamps: Vec<SavedStamps>,
    removals: Vec<SavedRemovals>,
}

/// The row stamps of one type.
#[derive(Data, Debug)]
struct SavedStamps {
    component: Arc<str>,
    chunks: Vec<SavedChunkStamps>,
}

#[derive(Data, Debug)]
struct SavedChunkStamps {
    /// The entity of its first row.
    first: Entity,
    runs: Vec<SavedStampRange>,
}

/// Consecutive rows that have the same stamps.
#[derive(Data, Debug)]
struct SavedStampRange {
    rows: u32,
    added: u64,
    written: u64,
}

impl Block {
    /// When a row's value was added and last written.
    ///
    /// # Safety
    ///
    /// The row must be within the block's capacity.
    pub(super) unsafe fn history(self, row: usize) -> RowHistory {
        // SAFETY: passed on to the caller.
        let stamps = unsafe { self.span_of(row) }.row_stamps();
        stamps.and_then(|stamps| stamps.get(row)).unwrap_or_default()
    }

    /// Sets when a row's value was added and last written.
    ///
    /// # Safety
    ///
    /// The row must be within the block's capacity, and its store must be borrowed exclusively.
    pub(super) unsafe fn set_history(self, row: usize, history: RowHistory) {
        // SAFETY: passed on to the caller.
        unsafe { self.row_stamps_mut(row / SPAN_ROWS) }.set(row, history);
    }
}

impl Store {
    /// Stamps rows that have just joined a chunk as if their entities were new.
    #[inline(never)]
    pub(super) fn stamp_new_rows(&mut self, id: ChunkId, rows: Range<usize>) {
        let history = RowHistory::added_at(self.now());
        for &component in &self.archetype(self.chunk(id).archetype).watched {
            if let Some(block) = self.registry.table(component).tracked_block(id) {
                // SAFETY: the rows are in use (ROWS), and `self` is borrowed exclusively.
                rows.clone().for_each(|row| unsafe { block.set_history(row, history) });
            }
        }
    }

    /// Moves the row stamps and logs the removals of an entity that is about to leave the row
    /// `from`. The entity goes to the row `to`, or is destroyed. The chunk's last row will fill the
    /// hole.
    #[inline(never)]
    pub(super) fn update_watched_before_vacating(&mut self, from: Location, to: Option<Location>) {
        let chunk = &self.chunks[from.chunk.index()];
        let (entity, last) = (chunk.entities[from.row], chunk.rows() - 1);
        for &component in &self.archetypes[chunk.archetype.index()].watched {
            let table = self.registry.table(component);
            let target = to.and_then(|to| Some((table.get(to.chunk)?, to.row)));
            if table.logs_removals && target.is_none() {
                self.removals.record(component, &[entity]);
            }
            let Some(block) = table.tracked_block(from.chunk) else { continue };
            // SAFETY: all three rows are in use (ROWS), and `self` is borrowed exclusively.
            unsafe {
                if let Some((target, row)) = target {
                    target.set_history(row, block.history(from.row));
                }
                block.set_history(from.row, block.history(last));
            }
        }
    }

    /// Gives row stamps to those spans of a chunk that lack them, because they come from a save or
    /// a store in which the type was not tracked. Each row gets the stamps of its span, since no
    /// more is known.
    pub(super) fn fill_row_stamps(&mut self, id: ChunkId, component: ComponentId) {
        let Some(block) = self.registry.table(component).tracked_block(id) else { return };
        let chunk = self.chunk(id);
        for (span, rows) in chunk.entities.chunks(SPAN_ROWS).enumerate() {
            let rows = span * SPAN_ROWS..span * SPAN_ROWS + rows.len();
            // SAFETY: the rows are in use (ROWS), and `self` is borrowed exclusively.
            unsafe {
                let header = block.span(span);
                if header.row_stamps().is_none() {
                    let history =
                        RowHistory::of_span(chunk.order_stamps(span).entered, header.changed());
                    rows.for_each(|row| block.set_history(row, history));
                }
            }
        }
    }

    /// Starts or stops keeping row stamps for a type. If it is tracked already, this fills in the
    /// stamps of any blocks that lack them.
    pub(super) fn set_tracked(&mut self, component: ComponentId, is_tracked: bool) {
        let table = self.registry.table_mut(component);
        if !is_tracked && !table.is_tracked {
            return;
        }
        table.is_tracked = is_tracked;
        self.refresh_watched(component);
        for id in self.chunks_with(component) {
            self.fill_row_stamps(id, component);
            if let Some(block) = self.registry.table(component).get(id).filter(|_| !is_tracked) {
                // SAFETY: a tracked type is per-entity, so the block has the chunk's capacity.
                unsafe { block.drop_row_stamps(self.chunk(id).capacity) };
            }
        }
    }

    /// Brings the archetypes of a type up to date with whether it is tracked or its removals are read.
    pub(super) fn refresh_watched(&mut self, component: ComponentId) {
        for id in &self.registry.table(component).archetypes {
            self.archetypes[id.index()].refresh_watched(&self.registry);
        }
    }
}

#[doc(hidden)]
impl Store {
    /// The row stamps and unread removals for a save, unless there are none.
    pub fn saved_changes(&self) -> Option<SavedChanges> {
        let is_saved = |&(id, _): &(ComponentId, _)| {
            self.registry.table(id).is_tracked && !self.info(id).is_transient()
        };
        let mut stamps: Vec<SavedStamps> =
            self.types().filter(is_saved).filter_map(|(id, _)| self.saved_stamps(id)).collect();
        stamps.cold_sort_by(|a, b| a.component.cmp(&b.component));
        let removals = self.saved_removals(|info| !info.is_transient());
        (!stamps.is_empty() || !removals.is_empty()).then_some(SavedChanges { stamps, removals })
    }

    fn saved_stamps(&self, component: ComponentId) -> Option<SavedStamps> {
        let mut ids = self.chunks_with(component);
        self.sort_chunks(&mut ids);
        let saved_chunk = |&id: &ChunkId| {
            let (chunk, block) = (self.chunk(id), self.registry.table(component).block(id));
            let mut runs: Vec<SavedStampRange> = Vec::new();
            for row in 0..chunk.rows() {
                // SAFETY: the row is in use (ROWS).
                let RowHistory { added: Tick(added), written: Tick(written) } =
                    unsafe { block.history(row) };
                match runs.last_mut() {
                    Some(run) if (run.added, run.written) == (added, written) => run.rows += 1,
                    _ => runs.push(SavedStampRange { rows: 1, added, written }),
                }
            }
            SavedChunkStamps { first: chunk.entities[0], runs }
        };
        let (component, chunks) =
            (self.info(component).name().clone(), ids.iter().map(saved_chunk));
        (!ids.is_empty()).then(|| SavedStamps { component, chunks: chunks.collect() })
    }

    /// Applies what [`saved_changes`](Self::saved_changes) gave to a store that has just been read
    /// from a save. Stamps of a type that the program does not track are left out.
    pub fn load_changes(&mut self, changes: SavedChanges) -> Result<(), DataError> {
        let names = changes.stamps.iter().map(|stamps| &stamps.component);
        if !names.is_sorted_by(|a, b| a < b) {
            return Err(DataError::new("a type has its row stamps twice or out of order"));
        }
        for SavedStamps { component: name, chunks } in &changes.stamps {
            let in_type = |error: DataError| error.in_field(name);
            let component = self.find_named(name);
            let component = component.filter(|&id| self.info(id).role() == Role::PerEntity);
            let component = component.ok_or_else(|| in_type(misfit()))?;
            // A type that the program has not used yet keeps its stamps until it does.
            if self.info(component).is_loaded() {
                self.set_tracked(component, true);
            }
            if self.registry.table(component).is_tracked {
                let mut seen = HashSet::new();
                for chunk in chunks {
                    let is_new = seen.insert(chunk.first);
                    let loaded = is_new.then(|| self.load_stamps(component, chunk)).flatten();
                    loaded.ok_or_else(|| in_type(misfit()))?;
                }
            }
        }
        changes.removals.iter().try_for_each(SavedRemovals::check)?;
        self.restore_removals(&changes.removals);
        Ok(())
    }

    /// Sets the row stamps of one chunk. Gives `None` if they do not fit its rows or would break
    /// TRACKED.
    fn load_stamps(&mut self, component: ComponentId, saved: &SavedChunkStamps) -> Option<()> {
        let at = self.entities.locate(saved.first).filter(|at| at.row == 0)?;
        let (chunk, block) = (self.chunk(at.chunk), self.registry.table(component).get(at.chunk)?);
        let mut rows = 0..chunk.rows();
        for run in &saved.runs {
            let history = RowHistory { added: Tick(run.added), written: Tick(run.written) };
            for _ in 0..run.rows {
                let row = rows.next()?;
                // SAFETY: the row is in use (ROWS), and `self` is borrowed exclusively.
                unsafe {
                    let entered = chunk.order_stamps(row / SPAN_ROWS).entered;
                    let latest = entered.max(block.span_of(row).changed());
                    (history.added <= history.written && history.written <= latest).then_some(())?;
                    block.set_history(row, history);
                }
            }
        }
        rows.is_empty().then_some(())
    }
}

fn misfit() -> DataError {
    DataError::new("the row stamps do not fit the saved entities")
}
