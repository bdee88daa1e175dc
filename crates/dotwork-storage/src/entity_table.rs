//! The entity table, which leads from a handle to the entity's chunk and row (RECORDS).
//!
//! Rows move whenever entities change, so handles cannot name them directly. A handle names a slot
//! here instead, and the slot's record follows the row. Vacant slots form the *free list*: each
//! holds the index of the next, and the slot that was freed last is used first.

use crate::{ChunkId, Entity, Tick, prefetch};

/// The records in a *page*. Each page has a change stamp, so a snapshot copies only those that
/// changed.
pub(crate) const PAGE_RECORDS: usize = 128;

/// Ends the free list.
const NO_SLOT: u32 = u32::MAX;

/// Where an entity's components are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    /// Its chunk.
    pub chunk: ChunkId,
    /// Its row in that chunk.
    pub row: usize,
}

/// One slot of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct EntityRecord {
    /// The generation of the slot's entity, or of its next one if the slot is vacant.
    pub generation: u32,
    /// [`ChunkId::NONE`] if the slot is vacant.
    pub chunk: ChunkId,
    /// The entity's row. In a vacant slot, this is the index of the next free slot.
    pub row: u32,
}

/// Resolves entity handles.
#[derive(Debug)]
#[doc(hidden)]
pub struct EntityTable {
    pub(crate) records: Vec<EntityRecord>,
    pub(crate) page_stamps: Vec<Tick>,
    pub(crate) first_free: u32,
    pub(crate) live: usize,
}

/// The records of an [`EntityTable`] as a slice, which a loop can keep in registers.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Locator<'a>(&'a [EntityRecord]);

impl Locator<'_> {
    /// Starts to fetch what [`locate`](Self::locate) will read.
    #[inline]
    pub fn prefetch(self, entity: Entity) {
        prefetch(self.0.as_ptr().wrapping_add(entity.index() as usize).cast());
    }

    /// Where `entity` is, if it is alive.
    #[inline]
    pub fn locate(self, entity: Entity) -> Option<Location> {
        let record = self.0.get(entity.index() as usize)?;
        (record.generation == entity.generation() && record.chunk != ChunkId::NONE)
            .then_some(Location { chunk: record.chunk, row: record.row as usize })
    }
}

impl EntityTable {
    pub(crate) fn new() -> Self {
        Self { records: Vec::new(), page_stamps: Vec::new(), first_free: NO_SLOT, live: 0 }
    }

    /// Where `entity` is, if it is alive.
    #[inline]
    pub fn locate(&self, entity: Entity) -> Option<Location> {
        self.locator().locate(entity)
    }

    /// The table in a form that a loop can keep in registers.
    #[inline]
    pub fn locator(&self) -> Locator<'_> {
        Locator(&self.records)
    }

    /// Predicts handles, so that a system can reserve one before its entity is made. Gives the
    /// handle that will be made after `previous`, or the very next one for `None`, provided that no
    /// entity is destroyed meanwhile. `previous` must have come from this method since the table
    /// last changed.
    pub fn handle_after(&self, previous: Option<Entity>) -> Entity {
        let first_new = self.records.len();
        let index = match previous.map(|entity| entity.index() as usize) {
            None => self.first_free as usize,
            Some(index) if index < first_new => self.records[index].row as usize,
            Some(index) => index + 1,
        };
        match self.records.get(index) {
            Some(record) => Entity::new(index as u32, record.generation),
            None => {
                let index = if index == NO_SLOT as usize { first_new } else { index };
                Entity::new(checked_slot_count(index + 1) - 1, 1)
            }
        }
    }

    /// Makes an entity that lives at `at`.
    #[inline(always)]
    pub(crate) fn create(&mut self, at: Location, now: Tick) -> Entity {
        let index = self.first_free;
        if index == NO_SLOT {
            return self.create_in_new_slot(at, now);
        }
        let record = &mut self.records[index as usize];
        self.first_free = record.row;
        (record.chunk, record.row) = (at.chunk, at.row as u32);
        self.page_stamps[index as usize / PAGE_RECORDS] = now;
        self.live += 1;
        Entity::new(index, record.generation)
    }

    /// Makes `count` entities for the next rows of `chunk`, and appends them to `column`, the
    /// chunk's list of entities. It uses up the free list first, and then adds slots.
    pub(crate) fn create_many(
        &mut self,
        chunk: ChunkId,
        column: &mut Vec<Entity>,
        count: usize,
        now: Tick,
    ) {
        let end = column.len() + count;
        let (mut index, mut page) = (self.first_free, usize::MAX);
        while index != NO_SLOT && column.len() < end {
            let record = &mut self.records[index as usize];
            let next = record.row;
            (record.chunk, record.row) = (chunk, column.len() as u32);
            column.push(Entity::new(index, record.generation));
            if page != index as usize / PAGE_RECORDS {
                page = index as usize / PAGE_RECORDS;
                self.page_stamps[page] = now;
            }
            index = next;
        }
        self.first_free = index;

        let (first, rows) = (self.records.len(), column.len() as u32..end as u32);
        let last = checked_slot_count(first + rows.len());
        if !rows.is_empty() {
            self.records.extend(rows.map(|row| EntityRecord { generation: 1, chunk, row }));
            column.extend((first as u32..last).map(|index| Entity::new(index, 1)));
            self.page_stamps.truncate(first / PAGE_RECORDS);
            self.page_stamps.resize(self.records.len().div_ceil(PAGE_RECORDS), now);
        }
        self.live += count;
    }

    #[inline]
    fn create_in_new_slot(&mut self, at: Location, now: Tick) -> Entity {
        let index = checked_slot_count(self.records.len() + 1) - 1;
        self.records.push(EntityRecord { generation: 1, chunk: at.chunk, row: at.row as u32 });
        match self.page_stamps.get_mut(index as usize / PAGE_RECORDS) {
            Some(stamp) => *stamp = now,
            None => self.page_stamps.push(now),
        }
        self.live += 1;
        Entity::new(index, 1)
    }

    /// Notes that the live `entity` has moved.
    #[inline]
    pub(crate) fn relocate(&mut self, entity: Entity, to: Location, now: Tick) {
        let index = entity.index() as usize;
        let record = &mut self.records[index];
        (record.chunk, record.row) = (to.chunk, to.row as u32);
        self.page_stamps[index / PAGE_RECORDS] = now;
    }

    /// Ends the live `entity`. A slot that has used its last generation is never offered again.
    #[inline]
    pub(crate) fn release(&mut self, entity: Entity, now: Tick) {
        let index = entity.index() as usize;
        let record = &mut self.records[index];
        record.chunk = ChunkId::NONE;
        record.generation += 1;
        record.row = NO_SLOT;
        if record.generation <= Entity::LAST_GENERATION {
            record.row = self.first_free;
            self.first_free = entity.index();
        }
        self.page_stamps[index / PAGE_RECORDS] = now;
        self.live -= 1;
    }

    /// The vacant slots, in the order in which they will be used.
    pub(crate) fn free_slots(&self) -> impl Iterator<Item = u32> {
        let slot = |index: u32| (index != NO_SLOT).then_some(index);
        std::iter::successors(slot(self.first_free), move |&at| slot(self.records[at as usize].row))
    }
}

#[inline]
fn checked_slot_count(slots: usize) -> u32 {
    if slots >= NO_SLOT as usize {
        // Rows are already written when their entities are made, so this must not unwind.
        std::process::abort();
    }
    slots as u32
}
