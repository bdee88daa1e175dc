//! The life of a chunk: it is made for its first row, grows as it fills, and is freed with its last
//! row.
//!
//! A chunk is *open* while it has fewer rows than its archetype allows, and *listed* while it is in
//! its archetype's list of chunks. This module keeps both facts up to date, and tells the journal
//! of each change to them.

use std::{mem, ptr};

use super::Store;
use crate::shared::SharedSet;
use crate::{ArchetypeId, Block, Chunk, ChunkId, ComponentId, Entity, Tick, Values};

/// Rows in an archetype's first chunk, unless more are asked for at once.
const FIRST_CAPACITY: usize = 4;

/// A chunk doubles until it has this many rows, and then quadruples. Quadrupling copies a third as
/// much in all, and the spare capacity is cheap, since the system provides no page until it is
/// written.
const DOUBLING_ROWS: usize = 256;

/// `rows` rounded up to three significant bits. Blocks then come in few sizes, so the pool can
/// reuse them.
fn snug_capacity(rows: usize) -> usize {
    rows.max(1).next_multiple_of((rows.next_power_of_two() / 8).max(1))
}

impl Store {
    /// Finds or makes an open chunk, and grows it towards `wanted` vacant rows. It then has at
    /// least one. It may be new and empty, so the caller must add rows or call
    /// [`rows_changed`](Self::rows_changed).
    ///
    /// This runs user code (the defaults of chunk components), before it changes anything.
    #[inline]
    pub(super) fn chunk_with_room(
        &mut self,
        archetype: ArchetypeId,
        shared: &SharedSet,
        wanted: usize,
    ) -> ChunkId {
        match self.archetype(archetype).chunk_with_room(shared.key()) {
            Some(id) if wanted <= self.chunk(id).capacity - self.chunk(id).rows() => id,
            open => self.grow_or_add_chunk(open, archetype, shared, wanted),
        }
    }

    #[inline(never)]
    fn grow_or_add_chunk(
        &mut self,
        open: Option<ChunkId>,
        archetype: ArchetypeId,
        shared: &SharedSet,
        wanted: usize,
    ) -> ChunkId {
        let Some(id) = open else {
            // If single spawns have filled one chunk, they are likely to fill another, so it starts
            // at full size. A batch asks for the size that it needs, and a chunk with shared values
            // starts small.
            let outgrown =
                wanted == 1 && shared.is_empty() && !self.archetype(archetype).chunks.is_empty();
            let rows = if outgrown { usize::MAX } else { wanted.max(FIRST_CAPACITY) };
            return self.add_chunk(archetype, shared, rows.min(self.archetype(archetype).max_rows));
        };
        let had = self.chunk(id).rows();
        // The capacity is rounded up to a power of two. So for a chunk of 2^n rows,
        // asking for one more row doubles it, and asking for `had * 2 + 1` rows quadruples it.
        let rows =
            had.saturating_add(wanted).max(if had < DOUBLING_ROWS { 0 } else { had * 2 + 1 });
        let capacity = rows.min(self.archetype(archetype).max_rows).next_power_of_two();
        self.resize_chunk(id, capacity.max(self.chunk(id).capacity));
        id
    }

    /// A new, empty chunk with room for `rows`.
    pub(super) fn add_chunk(
        &mut self,
        archetype: ArchetypeId,
        shared: &SharedSet,
        rows: usize,
    ) -> ChunkId {
        let defaults = self.chunk_defaults(ArchetypeId::EMPTY, archetype);
        let capacity = snug_capacity(rows);
        let id = self.claim_chunk(archetype, shared.clone(), capacity);
        for &component in &self.archetypes[archetype.index()].row_types {
            let block = self.pool.take(self.registry.table(component).block_layout(capacity));
            self.registry.replace_block(component, id, Some(block));
        }
        self.install_chunk_values(id, defaults);
        self.list_chunk(id);
        id
    }

    /// Takes a chunk id and fills in its `Chunk`. The caller must give it blocks and list it.
    pub(super) fn claim_chunk(
        &mut self,
        archetype: ArchetypeId,
        shared: SharedSet,
        capacity: usize,
    ) -> ChunkId {
        let id = self.unused_chunks.pop().unwrap_or_else(|| {
            if self.chunks.len() > ChunkId::LAST.index() {
                // Running out of ids is like running out of memory, and must not unwind
                // (NO-UNWIND).
                std::process::abort();
            }
            self.chunks.push(Chunk::unused());
            ChunkId(self.chunks.len() as u32 - 1)
        });
        let chunk = &mut self.chunks[id.index()];
        (chunk.archetype, chunk.shared) = (archetype, shared);
        chunk.set_capacity(capacity);
        id
    }

    /// The default of each chunk component that `to` has and `from` lacks.
    pub(super) fn chunk_defaults(
        &self,
        from: ArchetypeId,
        to: ArchetypeId,
    ) -> Vec<(ComponentId, Values)> {
        let gained = self.archetype(to).chunk_types.iter().copied();
        let default = |id| Values::default_of(self.info(id)).expect("registration checks for one");
        gained
            .filter(|&id| !self.archetype(from).contains(id))
            .map(|id| (id, default(id)))
            .collect()
    }

    /// Gives a chunk a block for each of these chunk components, which it must lack.
    pub(super) fn install_chunk_values(
        &mut self,
        chunk: ChunkId,
        values: Vec<(ComponentId, Values)>,
    ) {
        for (component, value) in values {
            let block = self.pool.take(self.registry.table(component).block_layout(1));
            // SAFETY: the new block has one vacant row of the value's type.
            unsafe { value.move_to(block.values()) };
            self.registry.replace_block(component, chunk, Some(block));
        }
    }

    /// How many rows can be added to an open chunk before it has to grow.
    #[inline]
    pub(super) fn room(&self, chunk: ChunkId) -> usize {
        let chunk = self.chunk(chunk);
        chunk.capacity.min(self.archetype(chunk.archetype).max_rows) - chunk.rows()
    }

    /// Moves a chunk's rows to blocks of another capacity, which must hold them.
    pub(super) fn resize_chunk(&mut self, id: ChunkId, capacity: usize) {
        let chunk = &mut self.chunks[id.index()];
        if capacity == chunk.capacity {
            return;
        }
        for &component in &self.archetypes[chunk.archetype.index()].row_types {
            let table = self.registry.table(component);
            let (old, new) = (table.block(id), self.pool.take(table.block_layout(capacity)));
            // SAFETY: both blocks hold the chunk's rows, and the old one was laid out for the old
            // capacity (BLOCKS). Its values move, so they are not dropped.
            unsafe {
                ptr::copy_nonoverlapping(
                    old.values::<u8>(),
                    new.values(),
                    chunk.rows() * table.size,
                );
                new.take_spans_from(old, chunk.rows());
                self.pool.give_back(old, table.block_layout(chunk.capacity));
            }
            self.registry.replace_block(component, id, Some(new));
        }
        chunk.set_capacity(capacity);
    }

    /// Makes entities for the next `count` rows of a chunk, whose values have been written.
    pub(super) fn commit_rows(&mut self, id: ChunkId, count: usize, created: &mut Vec<Entity>) {
        let now = self.now();
        let chunk = &mut self.chunks[id.index()];
        let start = chunk.rows();
        self.entities.create_many(id, &mut chunk.entities, count, now);
        chunk.note_arrivals(start..start + count, now);
        created.extend_from_slice(&chunk.entities[start..]);
        self.stamp_new_rows(id, start..start + count);
        self.rows_changed(id, start);
    }

    /// Appends `entity` to a chunk, which must have a vacant row. The caller writes the row's
    /// values.
    #[inline(always)]
    pub(super) fn push_entity(&mut self, id: ChunkId, entity: Entity, now: Tick) {
        let chunk = &mut self.chunks[id.index()];
        let row = chunk.rows();
        chunk.entities.push(entity);
        chunk.note_arrival(row, now);
        self.journal.note_resized(chunk);
        if !self.archetypes[chunk.archetype.index()].watched.is_empty() {
            self.stamp_new_rows(id, row..row + 1);
        }
        // The chunk can have become full only at a power of two, since `max_rows` is one.
        if (row + 1).is_power_of_two() {
            self.rows_changed(id, row);
        }
    }

    /// Frees a chunk that has become empty, or notes that it has become full or open. It had
    /// `rows_before` rows before the change.
    #[inline(never)]
    pub(super) fn rows_changed(&mut self, id: ChunkId, rows_before: usize) {
        let chunk = &mut self.chunks[id.index()];
        self.journal.note_resized(chunk);
        let archetype = &mut self.archetypes[chunk.archetype.index()];
        let has_room = chunk.rows() < archetype.max_rows;
        if chunk.rows() == 0 {
            self.drop_rows(id);
        } else if has_room != (rows_before < archetype.max_rows) {
            archetype.set_open(chunk.shared.key(), chunk.position, has_room);
        }
    }

    /// Puts a chunk last in its archetype.
    pub(super) fn list_chunk(&mut self, id: ChunkId) {
        let chunk = &mut self.chunks[id.index()];
        let archetype = &mut self.archetypes[chunk.archetype.index()];
        chunk.position = archetype.chunks.len() as u32;
        archetype.chunks.push(id);
        self.journal.note(chunk);
        self.shared.add_chunk(id, &chunk.shared);
        archetype.set_open(chunk.shared.key(), chunk.position, chunk.rows() < archetype.max_rows);
    }

    /// Takes a chunk out of its archetype; the last chunk takes its place.
    pub(super) fn unlist_chunk(&mut self, id: ChunkId) {
        let chunk = &mut self.chunks[id.index()];
        self.journal.note(chunk);
        self.shared.remove_chunk(id, &chunk.shared);
        let (archetype, position) = (&mut self.archetypes[chunk.archetype.index()], chunk.position);
        archetype.set_open(chunk.shared.key(), position, false);
        let last_id = archetype.chunks[archetype.chunks.len() - 1];
        let last = &mut self.chunks[last_id.index()];
        archetype.set_open(last.shared.key(), last.position, false);
        archetype.chunks.swap_remove(position as usize);
        if last_id != id {
            last.position = position;
            archetype.set_open(last.shared.key(), position, last.rows() < archetype.max_rows);
        }
    }

    /// Drops all of a chunk's values and frees it. The caller must release or replace the records
    /// of its entities.
    #[inline(never)]
    pub(super) fn drop_rows(&mut self, id: ChunkId) {
        let archetype = self.chunk(id).archetype;
        for index in 0..self.archetype(archetype).types().len() {
            self.drop_column(id, self.archetype(archetype).types()[index]);
        }
        self.retire_chunk(id);
    }

    /// Frees the id of a chunk whose blocks are gone.
    pub(super) fn retire_chunk(&mut self, id: ChunkId) {
        self.unlist_chunk(id);
        let chunk = &mut self.chunks[id.index()];
        chunk.entities.clear();
        chunk.order_stamps.clear();
        chunk.capacity = 0;
        let shared = mem::take(&mut chunk.shared);
        self.panic.guard(|| drop(shared));
        self.unused_chunks.push(id);
    }

    /// Drops a chunk's values of one type and frees their block, if it has one.
    pub(super) fn drop_column(&mut self, id: ChunkId, component: ComponentId) {
        if let Some(block) = self.registry.replace_block(component, id, None) {
            let (rows, capacity) = (self.chunk(id).rows(), self.chunk(id).capacity);
            // SAFETY: the block was the chunk's (BLOCKS, ROWS), and the table has let go of it.
            unsafe { self.drop_block(component, block, rows, capacity) };
        }
    }

    /// Drops the values in a block and frees it.
    ///
    /// # Safety
    ///
    /// The caller must own `block`, which holds `component` for a chunk of this length and capacity.
    pub(super) unsafe fn drop_block(
        &mut self,
        component: ComponentId,
        block: Block,
        rows: usize,
        capacity: usize,
    ) {
        let table = self.registry.table(component);
        // SAFETY: passed on to the caller.
        unsafe {
            table.drop_values(block.values(), table.values_in(rows), &mut self.panic);
            self.pool.give_back(block, table.block_layout(capacity));
        }
    }
}
