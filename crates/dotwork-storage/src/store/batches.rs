//! One structural change to several entities of one archetype, with exactly the result of making it
//! to each in turn: the same rows, handles, bits and stamps.
//!
//! A first pass moves the entities' handles and notes which rows must follow. Then each column is
//! done by a tight loop of its own, in place of a choice by type for every value of every entity.

use std::{mem, process, ptr};

use super::{Change, Store};
use crate::panics::HeldPanic;
use crate::types::Table;
use crate::{ArchetypeId, Block, Bundle, ChunkId, Entity, Location};

/// The most entities in one batch. Their notes fit on the stack.
const BATCH_ROWS: usize = 128;

/// An entity left row `hole` of a chunk, and the chunk's last row took its place.
#[derive(Clone, Copy)]
struct Departure {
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
    /// Whether any of the bundle's types can hold an entity.
    #[track_caller]
    pub fn bundle_has_entities<B: Bundle>(&mut self) -> bool {
        let set = self.bundle_set::<B>();
        self.graph.types_of(set).iter().any(|&component| self.info(component).has_entities())
    }

    /// Removes types from, or destroys, the entities numbered from zero, and gives how many it did.
    /// It stops at the first that needs the care of [`remove`](Self::remove) or
    /// [`destroy`](Self::destroy), or that has another archetype.
    ///
    /// The process aborts if `entity_at` panics.
    pub fn take_away_batch(
        &mut self,
        entity_at: impl Fn(usize) -> Option<Entity>,
        change: Change,
    ) -> usize {
        assert!(matches!(change, Change::Remove(_) | Change::Destroy), "the change gains values");
        let done = self.move_batch(entity_at, change).map_or(0, |(count, _)| count);
        self.panic.release();
        done
    }

    /// Adds a bundle to each of the first few entities of `source`, and takes those items from it. It
    /// stops as [`take_away_batch`](Self::take_away_batch) does, and overwrites nothing.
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
        let moved = self.move_batch(|index| entity_at(source, index), Change::Add(set));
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

    /// Makes `change` to some of the entities. Gives how many, and unless they ended, the first of
    /// the consecutive rows that they have now. The caller must write the types that they gain (ROWS).
    #[inline]
    fn move_batch(
        &mut self,
        entity_at: impl Fn(usize) -> Option<Entity>,
        change: Change,
    ) -> Option<(usize, Option<Location>)> {
        let first = entity_at(0)?;
        let home = self.entities.locate(first)?.chunk;
        let (source, now) = (self.chunk(home).archetype, self.now());
        let target = self.open_batch(home, change)?;
        let room = target.map_or(BATCH_ROWS, |to| self.room(to.chunk).min(BATCH_ROWS));
        // Entities with other shared values would go to another chunk.
        let any_chunk = target.is_none() || self.chunk(home).shared.is_empty();

        let guard = AbortOnUnwind;
        let mut departures = [Departure { chunk: home, hole: 0, last: 0 }; BATCH_ROWS];
        let (mut count, mut next) = (0, Some(first));
        while let Some(entity) = next
            && let Some(from) = self.entities.locate(entity)
            && (from.chunk == home || any_chunk && self.chunk(from.chunk).archetype == source)
            && self.can_leave_quietly(from.chunk)
        {
            match target {
                Some(Location { chunk, row }) => {
                    self.entities.relocate(entity, Location { chunk, row: row + count }, now);
                    self.push_entity(chunk, entity, now);
                }
                None => self.entities.release(entity, now),
            }
            let last = self.vacate_handle(from, now) as u32;
            departures[count] = Departure { chunk: from.chunk, hole: from.row as u32, last };
            count += 1;
            next = if count < room { entity_at(count) } else { None };
        }
        // SAFETY: the handles have just been moved as these departures say.
        unsafe { self.move_columns(source, &departures[..count], target) };
        mem::forget(guard);
        Some((count, target))
    }

    /// Whether a chunk can lose a row without becoming empty or ceasing to be full. Either would
    /// change its archetype's lists.
    #[inline(always)]
    fn can_leave_quietly(&self, chunk: ChunkId) -> bool {
        let chunk = self.chunk(chunk);
        (2..self.archetype(chunk.archetype).max_rows).contains(&chunk.rows())
    }

    /// The first vacant row of the chunk that `change` takes an entity of `home` to, or `Some(None)`
    /// if the entity ends. It is `None` if a batch cannot make the change.
    fn open_batch(&mut self, home: ChunkId, change: Change) -> Option<Option<Location>> {
        let source = self.chunk(home).archetype;
        let target = self.transition(source, change);
        let from = self.archetype(source);
        let overwrites = matches!(change, Change::Add(set)
            if self.graph.types_of(set).iter().any(|&component| from.contains(component)));
        // Destructors could tell that values are dropped by column and not by entity.
        let runs_destructors = from.row_types.iter().any(|&component| {
            self.registry.table(component).needs_drop
                && !target.is_some_and(|target| self.archetype(target).contains(component))
        });
        // Only `vacate` moves row stamps and notes removals.
        let needs_care = overwrites || runs_destructors || !from.watched.is_empty();
        if target == Some(source) || needs_care || !self.can_leave_quietly(home) {
            return None;
        }
        Some(target.map(|target| {
            let chunk = self.open_chunk(target, &self.shared_in(home, target), 1);
            Location { chunk, row: self.chunk(chunk).rows() }
        }))
    }

    /// # Safety
    ///
    /// The departures must be, in order, all that chunks of `source` have had since their values
    /// were last moved. `target` must start as many vacant rows of another archetype's chunk.
    #[inline(never)]
    unsafe fn move_columns(
        &mut self,
        source: ArchetypeId,
        departures: &[Departure],
        target: Option<Location>,
    ) {
        for &component in &self.archetypes[source.index()].row_types {
            let table = self.registry.table(component);
            let mut target = target.and_then(|to| Some((table.get(to.chunk)?, to.row)));
            for departures in departures.chunk_by(|a, b| a.chunk == b.chunk) {
                let block = table.block(departures[0].chunk);
                // SAFETY: passed on to the caller.
                unsafe { table.take_rows(block, departures, target, &mut self.panic) };
                target = target.map(|(block, row)| (block, row + departures.len()));
            }
        }
    }
}

impl Table {
    /// Does [`take_row`](Self::take_row) for each departure, to consecutive rows from `target` on.
    ///
    /// # Safety
    ///
    /// As for `take_row`, for each in turn.
    #[inline]
    unsafe fn take_rows(
        &self,
        block: Block,
        departures: &[Departure],
        target: Option<(Block, usize)>,
        panic: &mut HeldPanic,
    ) {
        // SAFETY: passed on to the caller. A plain value is only its bytes.
        unsafe {
            match (self.is_plain(), self.size) {
                (true, 0) => {}
                (true, 4) => take_plain_rows::<4>(block, departures, target),
                (true, 8) => take_plain_rows::<8>(block, departures, target),
                (true, 12) => take_plain_rows::<12>(block, departures, target),
                (true, 16) => take_plain_rows::<16>(block, departures, target),
                (true, 32) => take_plain_rows::<32>(block, departures, target),
                (true, 64) => take_plain_rows::<64>(block, departures, target),
                _ => {
                    for (index, &Departure { hole, last, .. }) in departures.iter().enumerate() {
                        let target = target.map(|(target, row)| (target, row + index));
                        self.take_row(block, (hole as usize, last as usize), target, panic);
                    }
                }
            }
        }
    }
}

/// [`Table::take_rows`] for a plain type whose size the compiler knows.
///
/// # Safety
///
/// As for `take_rows`, and the type must be plain and `SIZE` bytes long.
#[inline(always)]
unsafe fn take_plain_rows<const SIZE: usize>(
    block: Block,
    departures: &[Departure],
    target: Option<(Block, usize)>,
) {
    for (index, departure) in departures.iter().enumerate() {
        let hole = block.row(departure.hole as usize, SIZE);
        // SAFETY: passed on to the caller. The hole may be the last row, which `copy` allows.
        unsafe {
            if let Some((target, row)) = target {
                ptr::copy_nonoverlapping(hole, target.row(row + index, SIZE), SIZE);
            }
            ptr::copy(block.row(departure.last as usize, SIZE), hole, SIZE);
        }
    }
}
