//! The store's invariants as executable checks. The model tests run them after every step.

use std::collections::HashSet;

use super::Store;
use crate::archetype::MAX_CHUNK_ROWS;
use crate::chunk::spans_of;
use crate::shared::SharedKey;
use crate::{Archetype, ChunkId, ComponentId, Entity, Location, OrderedSet, Role, SPAN_ROWS};

macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}

/// # Checking
impl Store {
    /// Checks all the bookkeeping, in time linear in the store's size. An error is a bug in Dotwork.
    pub fn check_invariants(&self) -> Result<(), String> {
        let mut listed = 0;
        for archetype in &self.archetypes {
            self.check_archetype(archetype)?;
            listed += archetype.chunks.len();
        }
        let unused: HashSet<&ChunkId> = self.unused_chunks.iter().collect();
        require!(listed + unused.len() == self.chunks.len(), "a chunk is lost or listed twice");
        for &id in unused {
            require!(self.chunk(id).capacity == 0, "{id:?} is both unused and in use");
        }
        let shared = (0..).map(ChunkId).zip(self.chunks.iter().map(|chunk| &chunk.shared));
        require!(self.shared.lists(shared), "the index of shared values is out of date");
        self.check_tables()?;
        self.check_entity_table()
    }

    fn check_archetype(&self, archetype: &Archetype) -> Result<(), String> {
        let name = archetype.id();
        let names = archetype.types().iter().map(|&id| self.info(id).name());
        require!(names.is_sorted_by(|a, b| a < b), "{name:?} is not sorted by name");
        let mut open = OrderedSet::new();
        for (&id, position) in archetype.chunks.iter().zip(0..) {
            let chunk = self.chunk(id);
            require!(chunk.archetype == name && chunk.position == position, "{id:?} is misfiled");
            self.check_chunk(archetype, id)?;
            if chunk.rows() < archetype.max_rows {
                open.insert((chunk.shared.key(), position));
            }
        }
        require!(
            archetype.open_positions().eq(open.iter().copied()),
            "{name:?} has wrong open chunks"
        );
        let first = open
            .first()
            .filter(|(key, _)| key.is_empty())
            .map(|&(_, at)| archetype.chunks[at as usize]);
        require!(
            archetype.chunk_with_room(SharedKey::EMPTY) == first,
            "{name:?} would fill the wrong chunk"
        );
        Ok(())
    }

    fn check_chunk(&self, archetype: &Archetype, id: ChunkId) -> Result<(), String> {
        let chunk = self.chunk(id);
        require!((1..=chunk.capacity).contains(&chunk.rows()), "{id:?} is empty or overfull");
        require!(chunk.capacity <= MAX_CHUNK_ROWS, "{id:?} is too large");
        require!(
            chunk.order_stamps.len() == chunk.capacity.div_ceil(SPAN_ROWS),
            "{id:?} lacks stamps"
        );
        for (row, &entity) in chunk.entities.iter().enumerate() {
            let found = self.entities.locate(entity);
            require!(
                found == Some(Location { chunk: id, row }),
                "RECORDS: {entity} is at {found:?}"
            );
        }
        let is_shared = |&&ty: &&ComponentId| self.info(ty).role() == Role::Shared;
        let shared = archetype.types().iter().filter(is_shared).count();
        require!(chunk.shared.values().len() == shared, "{id:?} has the wrong shared values");
        for &component in archetype.types() {
            let (table, info) = (self.registry.table(component), self.info(component));
            let has_value = match chunk.shared(component) {
                Some(value) => value.value().info().is_same_type(info),
                None => table.get(id).is_some(),
            };
            require!(has_value, "BLOCKS: {id:?} has no `{}`", info.name());
        }
        let is_current = self.registry.has_current_columns(id, &archetype.row_types);
        require!(is_current, "COLUMNS: the list of {id:?} is stale");
        Ok(())
    }

    fn check_tables(&self) -> Result<(), String> {
        let mut addresses = HashSet::new();
        for (component, info) in self.types() {
            let (table, name) = (self.registry.table(component), info.name());
            require!(self.registry.by_name(name) == Some(component), "`{name}` is not indexed");
            for (id, block) in table.blocks().iter() {
                require!(
                    table.get(id) == Some(block),
                    "SLOTS: a block of `{name}` cannot be found"
                );
                let (chunk, address) = (self.chunk(id), block.values::<u8>().addr());
                let wanted =
                    chunk.capacity > 0 && self.archetype(chunk.archetype).contains(component);
                require!(
                    wanted && info.role() != Role::Shared,
                    "BLOCKS: {id:?} has a stray `{name}`"
                );
                require!(addresses.insert(address), "BLOCKS: a block of `{name}` has two owners");
                let align = table.block_layout(chunk.capacity).whole.align();
                require!(address % align.max(info.layout().align()) == 0, "`{name}` is misaligned");
                for index in spans_of(0..table.values_in(chunk.capacity)) {
                    // SAFETY: the span is within the block's capacity (BLOCKS, as just checked).
                    let span = unsafe { block.span(index) };
                    let in_use = table.enableable && index * SPAN_ROWS < chunk.rows();
                    let allowed = if in_use { chunk.rows_of_span(index) } else { 0 };
                    require!(
                        span.disabled_rows() & !allowed == 0,
                        "ROWS: `{name}` has a stray bit"
                    );
                    require!(span.changed() <= self.now(), "`{name}` has a stamp from the future");
                }
                for row in (0..chunk.rows()).filter(|_| table.is_tracked) {
                    // SAFETY: a tracked type is per-entity, so the row is within the block (BLOCKS).
                    let span = unsafe { block.span_of(row) };
                    let latest = span.changed().max(chunk.order_stamps(row / SPAN_ROWS).entered);
                    let history = span.row_stamps().and_then(|stamps| stamps.get(row));
                    require!(
                        history.is_some_and(|it| it.added <= it.written && it.written <= latest),
                        "TRACKED: row {row} of `{name}` has the stamps {history:?}"
                    );
                }
            }
        }
        Ok(())
    }

    fn check_entity_table(&self) -> Result<(), String> {
        let (table, records) = (&self.entities, &self.entities.records);
        let rows: usize = self.chunks.iter().map(|chunk| chunk.rows()).sum();
        let live = records.iter().filter(|record| record.chunk != ChunkId::NONE).count();
        require!(rows == live && live == table.live, "RECORDS: {rows} rows, {live} live records");
        require!(records.iter().all(|record| record.generation > 0), "a slot could issue null");
        let mut free = 0;
        for slot in table.free_slots().take(records.len() + 1) {
            let record = records[slot as usize];
            let usable =
                record.chunk == ChunkId::NONE && record.generation <= Entity::LAST_GENERATION;
            require!(usable, "slot {slot} is on the free list but cannot be used");
            free += 1;
        }
        let retired = records.iter().filter(|record| record.generation > Entity::LAST_GENERATION);
        require!(
            live + free + retired.count() == records.len(),
            "the free list loses or repeats slots"
        );
        Ok(())
    }
}
