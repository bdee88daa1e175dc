//! Moves rows between chunks, with their enable bits, stamps and records.
//!
//! A chunk has no gaps. When an entity leaves, the chunk's last row is moved into the *hole*, as
//! `Vec::swap_remove` does. This is the innermost code of every structural change.

use std::ptr;

use super::Store;
use crate::block::copy_values;
use crate::panics::HeldPanic;
use crate::shared::SharedSet;
use crate::types::{ComponentRegistry, ComponentTable};
use crate::{ArchetypeId, Block, ChunkId, Entity, Location, SPAN_ROWS, Tick, prefetch};

impl ComponentTable {
    /// Drops `count` values, if the type has a destructor.
    ///
    /// # Safety
    ///
    /// They must be valid values of this type, which count as vacant afterwards.
    #[inline]
    pub(super) unsafe fn drop_values(&self, first: *mut u8, count: usize, panic: &mut HeldPanic) {
        if self.needs_drop
            && let Some(drop) = self.info.ops.drop
        {
            // SAFETY: passed on to the caller.
            unsafe { drop(first, count, panic) }
        }
    }

    /// Takes the value and enable bit out of row `hole`, to `target` or else to be dropped, and puts
    /// those of row `last` in their place.
    ///
    /// # Safety
    ///
    /// Both must be rows in use of `block`, a block of this type, and `last` counts as vacant
    /// afterwards. `target` must be a vacant row of another such block.
    #[inline(always)]
    pub(super) unsafe fn take_row(
        &self,
        block: Block,
        (hole, last): (usize, usize),
        target: Option<(Block, usize)>,
        panic: &mut HeldPanic,
    ) {
        let size = self.size;
        let (emptied, filler) = (block.row(hole, size), block.row(last, size));
        // SAFETY: passed on to the caller. The hole is vacant before it is filled.
        unsafe {
            if self.enableable || self.needs_drop && target.is_none() {
                self.release_row(block, (hole, last), target, panic);
            }
            match (target.map(|(target, row)| target.row(row, size)), hole != last) {
                (Some(target), true) => copy_values(size, [(emptied, target), (filler, emptied)]),
                (Some(target), false) => copy_values(size, [(emptied, target)]),
                (None, true) => copy_values(size, [(filler, emptied)]),
                (None, false) => {}
            }
        }
    }

    /// The part of [`take_row`](Self::take_row) that moves enable bits and runs destructors, which
    /// plain data does not need. It is not inlined, because the compiler would then hoist its
    /// arithmetic out of the caller's loop and do it for every entity.
    ///
    /// # Safety
    ///
    /// As for `take_row`. Without a target, the hole is vacant afterwards.
    #[inline(never)]
    unsafe fn release_row(
        &self,
        block: Block,
        (hole, last): (usize, usize),
        target: Option<(Block, usize)>,
        panic: &mut HeldPanic,
    ) {
        // SAFETY: passed on to the caller. If the hole is the last row, its bit is on by the end.
        unsafe {
            if self.enableable {
                match target {
                    Some(target) => move_enable_bit((block, hole), target),
                    None => block.span_of(hole).set_enabled(hole, true),
                }
                move_enable_bit((block, last), (block, hole));
            }
            if target.is_none() {
                self.drop_values(block.row(hole, self.size), 1, panic);
            }
        }
    }
}

/// Moves a row's enable bit to another row, and leaves the source enabled.
///
/// # Safety
///
/// Both rows must be within their blocks, and the target's bit must be "enabled".
#[inline]
unsafe fn move_enable_bit((source, from): (Block, usize), (target, to): (Block, usize)) {
    // SAFETY: passed on to the caller.
    let (source, target) = unsafe { (source.span_of(from), target.span_of(to)) };
    if !source.is_enabled(from) {
        source.set_enabled(from, true);
        target.set_enabled(to, false);
    }
}

impl Store {
    /// Moves an entity to a chunk of `archetype` with `shared` values. At least one of the two must
    /// differ from what it has. The types that it loses are dropped, and the caller must write
    /// those that it gains (ROWS).
    #[inline]
    pub(super) fn relocate(
        &mut self,
        from: Location,
        archetype: ArchetypeId,
        shared: &SharedSet,
    ) -> Location {
        let target = self.chunk_with_room(archetype, shared, 1);
        self.move_entity(from, target)
    }

    /// As [`relocate`](Self::relocate), to another chunk that has a vacant row.
    #[inline]
    pub(super) fn move_entity(&mut self, from: Location, target: ChunkId) -> Location {
        let (entity, now) = (self.chunk(from.chunk).entities[from.row], self.now());
        let to = Location { chunk: target, row: self.chunk(target).rows() };
        self.entities.relocate(entity, to, now);
        self.push_entity(target, entity, now);
        self.vacate(from, Some(to));
        to
    }

    /// Ends the entity at `at`.
    #[inline(never)]
    pub(super) fn delete(&mut self, entity: Entity, at: Location) {
        self.entities.release(entity, self.now());
        self.vacate(at, None);
    }

    /// As [`delete`](Self::delete), if its archetype [`is_plain`](crate::Archetype::is_plain). Its
    /// values can then simply be overwritten.
    #[inline(always)]
    pub(super) fn delete_plain(&mut self, entity: Entity, at: Location) {
        let now = Tick(*self.now.get_mut());
        self.entities.release(entity, now);
        let last = self.vacate_handle(at, now);
        let archetype = &self.archetypes[self.chunks[at.chunk.index()].archetype.index()];
        if at.row < last {
            for &(block, size) in self.registry.columns(at.chunk, &archetype.row_types) {
                let filler = block.row(last, size);
                // The next removals will take the rows before this one. The processor's own
                // prefetcher does not foresee that.
                prefetch(filler.wrapping_sub(512));
                // SAFETY: the block is the chunk's, and has values of this size (COLUMNS). The two
                // rows differ, and both were in use (RECORDS, ROWS).
                unsafe { copy_values(size, [(filler, block.row(at.row, size))]) }
            }
        }
        if last == 0 || last + 1 >= archetype.max_rows {
            self.rows_changed(at.chunk, last + 1);
        }
    }

    /// Takes a row out of its chunk, whose last row fills the hole. Each of its values goes to the
    /// row `to` if that one's chunk has the type, and is dropped otherwise.
    #[inline(always)]
    fn vacate(&mut self, from: Location, to: Option<Location>) {
        if !self.archetype(self.chunk(from.chunk).archetype).watched.is_empty() {
            self.update_watched_before_vacating(from, to);
        }
        let now = Tick(*self.now.get_mut());
        let last = self.vacate_handle(from, now);
        let archetype = &self.archetypes[self.chunks[from.chunk.index()].archetype.index()];
        let tables = &*self.registry.tables;
        for &component in &archetype.row_types {
            // SAFETY: the chunk has the type. Both rows were in use (RECORDS, ROWS), and `to` is a
            // vacant row of another chunk.
            unsafe {
                let (table, block) = ComponentRegistry::column(tables, component, from.chunk);
                let target = to.and_then(|to| Some((table.get(to.chunk)?, to.row)));
                table.take_row(block, (from.row, last), target, &mut self.panic);
            }
        }
        if last == 0 || last + 1 >= archetype.max_rows {
            self.rows_changed(from.chunk, last + 1);
        }
    }

    /// The first half of [`vacate`](Self::vacate): moves the chunk's last entity to the hole, and
    /// gives the row that it came from. The caller must move the values in the same way.
    #[inline(always)]
    pub(super) fn vacate_handle(&mut self, from: Location, now: Tick) -> usize {
        let chunk = &mut self.chunks[from.chunk.index()];
        let filler = chunk.entities.pop().expect("the chunk has the row (RECORDS)");
        let last = chunk.rows();
        chunk.order_stamps[last / SPAN_ROWS].reordered = now;
        self.journal.note_resized(chunk);
        if let Some(hole) = chunk.entities.get_mut(from.row) {
            *hole = filler;
            self.entities.relocate(filler, from, now);
            if from.row / SPAN_ROWS != last / SPAN_ROWS {
                chunk.note_arrival(from.row, now);
            }
        }
        last
    }

    /// Moves as many of `source`'s last rows as fit to `target`, an open chunk of its archetype.
    pub(super) fn move_rows_into(&mut self, source: ChunkId, target: ChunkId) {
        let (had, start, now) = (self.chunk(source).rows(), self.chunk(target).rows(), self.now());
        let archetype = self.chunk(source).archetype;
        let count = had.min(self.archetype(archetype).max_rows - start);
        self.resize_chunk(
            target,
            (start + count).next_power_of_two().max(self.chunk(target).capacity),
        );
        let kept = had - count;
        for &component in &self.archetype(archetype).row_types {
            let table = self.registry.table(component);
            let (from, to, size) = (table.block(source), table.block(target), table.size);
            // SAFETY: rows in use move to vacant rows of another block of their type, which has
            // just been given the capacity (BLOCKS, ROWS).
            unsafe {
                ptr::copy_nonoverlapping(from.row(kept, size), to.row(start, size), count * size);
                if table.enableable {
                    (0..count).for_each(|at| move_enable_bit((from, kept + at), (to, start + at)));
                }
                if table.is_tracked {
                    (0..count).for_each(|at| to.set_history(start + at, from.history(kept + at)));
                }
            }
        }
        let [from, to] = (self.chunks.get_disjoint_mut([source.index(), target.index()]))
            .expect("a chunk is never poured into itself");
        for entity in from.entities.drain(kept..) {
            self.entities.relocate(entity, Location { chunk: target, row: to.rows() }, now);
            to.entities.push(entity);
        }
        from.note_exits(kept..had, now);
        to.note_arrivals(start..start + count, now);
        self.rows_changed(target, start);
        self.rows_changed(source, had);
    }
}
