//! Makes one structural change to several entities of one archetype, for the playback of commands.
//!
//! The result is exactly that of changing each entity in turn: the same rows, handles, bits and
//! stamps. Only the order of the work differs. A first pass moves the entities' handles and notes
//! which rows were vacated. Then each column is moved by a tight loop of its own, so the code is
//! chosen once for each type, and not again for every value.

use std::{mem, process, ptr};

use super::{Store, StructuralChange};
use crate::panics::HeldPanic;
use crate::types::ComponentTable;
use crate::{ArchetypeId, Block, Bundle, ChunkId, Entity, Location};

/// The most entities in one batch, so that its list of [`VacatedRow`]s fits on the stack.
const BATCH_ROWS: usize = 128;

/// How far ahead of its turn an entity's record is prefetched.
const RECORDS_AHEAD: usize = 8;

/// An entity left row `hole` of a chunk, and the chunk's last row took its place.
#[derive(Clone, Copy)]
struct VacatedRow {
    chunk: ChunkId,
    hole: u32,
    last: u32,
}

/// Ends the process if it is dropped. It spans code that calls the caller's closures while rows are
/// half moved, where unwinding would leave the store unsound (NO-UNWIND).
struct AbortOnUnwind;

impl Drop for AbortOnUnwind {
    fn drop(&mut self) {
        process::abort();
    }
}

#[doc(hidden)]
impl Store {
    /// Removes types from, or destroys, the entities that `entity_at` gives for 0, 1, 2 and so on.
    /// Gives how many it did, which may be none. It may also ask for entities that it leaves alone.
    ///
    /// It stops at the first entity that has another archetype, or that needs the general path of
    /// [`remove`](Self::remove) or [`destroy`](Self::destroy). The process aborts if `entity_at`
    /// panics.
    pub fn take_away_batch(
        &mut self,
        entity_at: impl Fn(usize) -> Option<Entity>,
        change: StructuralChange,
    ) -> usize {
        assert!(
            matches!(change, StructuralChange::Remove(_) | StructuralChange::Destroy),
            "the change gains values"
        );
        let done = self.move_batch(entity_at, change).map_or(0, |(count, _)| count);
        self.panic.release();
        done
    }

    /// Adds a bundle to the entities of the first few items of `source`, and consumes those items.
    /// It stops as [`take_away_batch`](Self::take_away_batch) does, and never overwrites a
    /// component.
    ///
    /// The process aborts if a closure or `source` panics, or if `source` runs out early.
    #[track_caller]
    pub fn add_batch<B: Bundle, S: Iterator>(
        &mut self,
        source: &mut S,
        entity_at: impl Fn(&S, usize) -> Option<Entity>,
        bundle_of: impl Fn(S::Item) -> B,
    ) {
        let set = self.bundle_set::<B>();
        let moved = self.move_batch(|index| entity_at(source, index), StructuralChange::Add(set));
        if let Some((count, Some(first))) = moved {
            let guard = AbortOnUnwind;
            // SAFETY: the entities have arrived in a chunk that has the bundle's types.
            let columns = unsafe { self.columns::<B>(set, first.chunk) };
            for row in first.row..first.row + count {
                let bundle = bundle_of(source.next().expect("each entity has a bundle"));
                // SAFETY: the entities had none of the types, so these rows are vacant.
                unsafe { bundle.write(columns, row) };
            }
            mem::forget(guard);
        }
        self.panic.release();
    }

    /// Makes `change` to as many of the entities as a batch can. Gives their count and, unless they
    /// were destroyed, the first of their new, consecutive rows. The caller must then write the
    /// values of the types that they gained (ROWS).
    #[inline]
    fn move_batch(
        &mut self,
        entity_at: impl Fn(usize) -> Option<Entity>,
        change: StructuralChange,
    ) -> Option<(usize, Option<Location>)> {
        let first = entity_at(0)?;
        let home = self.entities.locate(first)?.chunk;
        let (source, now) = (self.chunk(home).archetype, self.now());
        let target = self.open_batch(home, change)?;
        let room = target.map_or(BATCH_ROWS, |to| self.room(to.chunk).min(BATCH_ROWS));
        // The batch has one target chunk, so entities whose shared values may differ cannot join
        // it.
        let any_chunk = target.is_none() || self.chunk(home).shared.is_empty();

        let guard = AbortOnUnwind;
        let mut vacated = [VacatedRow { chunk: home, hole: 0, last: 0 }; BATCH_ROWS];
        let (mut count, mut next) = (0, Some(first));
        while let Some(entity) = next
            && let Some(from) = self.entities.locate(entity)
            && (from.chunk == home || any_chunk && self.chunk(from.chunk).archetype == source)
            && self.can_lose_row_in_batch(from.chunk)
        {
            if let Some(later) = entity_at(count + RECORDS_AHEAD) {
                self.entities.locator().prefetch(later);
            }
            match target {
                Some(Location { chunk, row }) => {
                    self.entities.relocate(entity, Location { chunk, row: row + count }, now);
                    self.push_entity(chunk, entity, now);
                }
                None => self.entities.release(entity, now),
            }
            let last = self.vacate_handle(from, now) as u32;
            vacated[count] = VacatedRow { chunk: from.chunk, hole: from.row as u32, last };
            count += 1;
            next = if count < room { entity_at(count) } else { None };
        }
        // SAFETY: the handles have just been moved as `vacated` says.
        unsafe { self.move_columns(source, &vacated[..count], target) };
        mem::forget(guard);
        Some((count, target))
    }

    /// Whether a chunk can lose a row without becoming empty or ceasing to be full. Either would
    /// change its archetype's lists of chunks, which a batch does not update.
    #[inline(always)]
    fn can_lose_row_in_batch(&self, chunk: ChunkId) -> bool {
        let chunk = self.chunk(chunk);
        (2..self.archetype(chunk.archetype).max_rows).contains(&chunk.rows())
    }

    /// The first vacant row of the chunk that `change` takes an entity of the chunk `home` to. It
    /// is `Some(None)` if the change destroys the entity, and `None` if a batch cannot make the
    /// change.
    fn open_batch(&mut self, home: ChunkId, change: StructuralChange) -> Option<Option<Location>> {
        let source = self.chunk(home).archetype;
        let target = self.transition(source, change);
        let from = self.archetype(source);
        let overwrites = matches!(change, StructuralChange::Add(set)
            if self.graph.types_of(set).iter().any(|&component| from.contains(component)));
        // A batch goes column by column, so it would run destructors in a different order.
        let runs_destructors = from.row_types.iter().any(|&component| {
            self.registry.table(component).needs_drop
                && !target.is_some_and(|target| self.archetype(target).contains(component))
        });
        // Row stamps and logs of removals are kept up only by the path for single entities.
        let needs_care = overwrites || runs_destructors || !from.watched.is_empty();
        if target == Some(source) || needs_care || !self.can_lose_row_in_batch(home) {
            return None;
        }
        Some(target.map(|target| {
            let chunk = self.chunk_with_room(target, &self.shared_in(home, target), 1);
            Location { chunk, row: self.chunk(chunk).rows() }
        }))
    }

    /// Moves the values of each column after the handles, as `vacated` describes.
    ///
    /// # Safety
    ///
    /// `vacated` must list, in order, every row that chunks of `source` have lost since their
    /// values were last moved. `target` must be the first of that many vacant rows in a chunk of
    /// another archetype.
    #[inline(never)]
    unsafe fn move_columns(
        &mut self,
        source: ArchetypeId,
        vacated: &[VacatedRow],
        target: Option<Location>,
    ) {
        for &component in &self.archetypes[source.index()].row_types {
            let table = self.registry.table(component);
            let mut target = target.and_then(|to| Some((table.get(to.chunk)?, to.row)));
            for vacated in vacated.chunk_by(|a, b| a.chunk == b.chunk) {
                let block = table.block(vacated[0].chunk);
                // SAFETY: passed on to the caller.
                unsafe { table.take_rows(block, vacated, target, &mut self.panic) };
                target = target.map(|(block, row)| (block, row + vacated.len()));
            }
        }
    }
}

impl ComponentTable {
    /// Does [`take_row`](Self::take_row) for each vacated row, to consecutive rows from `target` on.
    ///
    /// # Safety
    ///
    /// As for `take_row`, for each in turn.
    #[inline]
    unsafe fn take_rows(
        &self,
        block: Block,
        vacated: &[VacatedRow],
        target: Option<(Block, usize)>,
        panic: &mut HeldPanic,
    ) {
        // SAFETY: passed on to the caller. A plain value is only its bytes.
        unsafe {
            match (self.is_plain(), self.size) {
                (true, 0) => {}
                (true, 4) => take_plain_rows::<4>(block, vacated, target),
                (true, 8) => take_plain_rows::<8>(block, vacated, target),
                (true, 12) => take_plain_rows::<12>(block, vacated, target),
                (true, 16) => take_plain_rows::<16>(block, vacated, target),
                (true, 32) => take_plain_rows::<32>(block, vacated, target),
                (true, 64) => take_plain_rows::<64>(block, vacated, target),
                _ => {
                    for (index, &VacatedRow { hole, last, .. }) in vacated.iter().enumerate() {
                        let target = target.map(|(target, row)| (target, row + index));
                        self.take_row(block, (hole as usize, last as usize), target, panic);
                    }
                }
            }
        }
    }
}

/// [`ComponentTable::take_rows`] for a plain type whose size the compiler knows.
///
/// # Safety
///
/// As for `take_rows`, and the type must be plain and `SIZE` bytes long.
#[inline(always)]
unsafe fn take_plain_rows<const SIZE: usize>(
    block: Block,
    vacated: &[VacatedRow],
    target: Option<(Block, usize)>,
) {
    for (index, moved) in vacated.iter().enumerate() {
        let hole = block.row(moved.hole as usize, SIZE);
        // SAFETY: passed on to the caller. The hole may be the last row, which `copy` allows.
        unsafe {
            if let Some((target, row)) = target {
                ptr::copy_nonoverlapping(hole, target.row(row + index, SIZE), SIZE);
            }
            ptr::copy(block.row(moved.last as usize, SIZE), hole, SIZE);
        }
    }
}
