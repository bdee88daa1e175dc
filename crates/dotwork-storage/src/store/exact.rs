//! Takes a store apart for a save, and builds exactly the same store from the parts.
//!
//! A loaded game must go on just as the saved one would have. So more is kept than the values: the
//! handles, the free list that decides future handles, and the chunks and rows that decide the
//! order of iteration, with their stamps. `image.rs` has the form in which a reader hands over
//! chunks. The parts come from a file, so all of them are checked.

use std::mem;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::graph::first_repeat;
use super::{ChunkImage, ColumnImage, Store};
use crate::block::BlockPool;
use crate::entity_table::{EntityRecord, PAGE_RECORDS};
use crate::shared::SharedSet;
use crate::{
    ChunkId, ComponentId, DataError, Encoder, Entity, EntityTable, Error, Role, Tick, TypeInfo,
    Values,
};

/// The latest tick that a save may have. No game runs long enough to reach it, and a clock that
/// starts below it cannot overflow.
const LAST_TICK: Tick = Tick(1 << 62);

#[doc(hidden)]
impl Store {
    /// The slots that have no entity, each with the generation of its next one: first those on the
    /// free list, in the order in which they will be used, and then the retired ones.
    pub fn vacant_slots(&self) -> Vec<Entity> {
        let records = &self.entities.records;
        let handle = |slot: u32| Entity::new(slot, records[slot as usize].generation);
        let mut vacant: Vec<Entity> = self.entities.free_slots().map(handle).collect();
        if vacant.len() + self.entity_count() < records.len() {
            let all = (0..records.len() as u32).map(handle);
            vacant.extend(all.filter(|slot| slot.generation() > Entity::LAST_GENERATION));
        }
        vacant
    }

    /// Appends the encoding of some rows of a column. Panics unless the chunk has those rows and
    /// the type, which must be per-entity.
    pub fn encode_rows(
        &self,
        chunk: ChunkId,
        component: ComponentId,
        rows: Range<usize>,
        output: &mut Encoder,
    ) -> Result<(), Error> {
        let table = self.registry.table(component);
        assert!(!table.per_chunk && rows.end <= self.chunk(chunk).rows(), "no such rows");
        let first = table.block(chunk).row(rows.start.min(rows.end), table.size);
        // SAFETY: those rows are in use (ROWS), and nothing writes them while `self` is borrowed.
        unsafe { table.info.encode(first, rows.len(), output) }
    }

    /// Builds a store of these chunks, in this order. `vacant` is as
    /// [`vacant_slots`](Self::vacant_slots) gives it. Between them, they must name each slot of the
    /// entity table once.
    pub fn from_chunks(
        now: Tick,
        chunks: Vec<ChunkImage>,
        vacant: &[Entity],
    ) -> Result<Self, DataError> {
        if now == Tick::NEVER || now > LAST_TICK {
            return Err(DataError::new(format!("{} cannot be a world's stamp", now.0)));
        }
        let mut store = Self::new();
        store.now.store(now.0, Relaxed);
        let refused = |error: Error| DataError::new(error.to_string());
        // Register the program's types first. If a loaded type had one of their former names and
        // came earlier, registering them would bind it, and its images would no longer fit.
        for info in chunks.iter().flat_map(infos).filter(|info| !info.is_loaded()) {
            store.register_info(info).map_err(refused)?;
        }
        let mut placements = Vec::with_capacity(chunks.len());
        for chunk in &chunks {
            check_rows(chunk, now)?;
            placements.push(store.types_of_image(chunk).map_err(refused)?);
        }
        // RECORDS is broken until the last chunk is in. If a panic drops the store before then, no
        // harm is done, since dropping reads no records.
        store.entities = entity_table(&chunks, vacant, now)?;
        for (chunk, types) in chunks.into_iter().zip(placements) {
            store.install_image(chunk, types);
        }
        Ok(store)
    }

    /// Registers and checks the types of an image. Gives the ids of its columns and then of its
    /// shared values.
    fn types_of_image(&mut self, chunk: &ChunkImage) -> Result<Vec<ComponentId>, Error> {
        let mut types = Vec::new();
        for column in &chunk.columns {
            let (info, component) = (column.info(), self.register_info(column.info())?);
            let fits = match info.role() {
                Role::PerEntity => column.count() == chunk.entities.len(),
                Role::PerChunk => column.count() == 1,
                Role::Shared => false,
            };
            if !fits || !is_interchangeable(self.info(component), info) {
                return Err(info.bad_type("has a column that does not fit its chunk"));
            }
            types.push(component);
        }
        for value in &chunk.shared {
            if value.info().role() != Role::Shared {
                return Err(value.info().bad_type("is not a shared component"));
            }
            types.push(self.component_of(value, 1)?);
        }
        match first_repeat(&types) {
            Some(twice) => Err(self.info(twice).bad_type("is listed twice for one chunk")),
            None => Ok(types),
        }
    }

    fn install_image(&mut self, image: ChunkImage, types: Vec<ComponentId>) {
        let ChunkImage { entities, order_stamps, columns, shared } = image;
        let shared = types[columns.len()..].iter().zip(shared);
        let shared = shared.map(|(&component, value)| self.shared.intern(component, value));
        let shared = SharedSet::new(shared.collect());
        // No user code runs from here on (NO-UNWIND).
        let archetype = self.archetype_with(types.clone());
        let id = self.claim_chunk(archetype, shared, 0);
        let chunk = &mut self.chunks[id.index()];
        (chunk.entities, chunk.order_stamps) = (entities, order_stamps);
        chunk.set_capacity(chunk.rows().next_power_of_two());
        for (component, column) in types.into_iter().zip(columns) {
            self.registry.replace_block(component, id, Some(column.into_block()));
            self.fill_row_stamps(id, component);
        }
        self.list_chunk(id);
    }

    /// Drops every entity and takes those of `source`, with their handles, rows and stamps. The ids
    /// of this store's types and archetypes stay valid. After an error, this store still has its
    /// own entities.
    ///
    /// If a destructor panics, the replacement is finished before the panic is passed on.
    pub fn replace_with(&mut self, source: &mut Self) -> Result<(), Error> {
        let types: Vec<ComponentId> = source
            .types()
            .map(|(_, info)| self.id_after_replacement(info))
            .collect::<Result<_, _>>()?;
        if let Some(twice) = first_repeat(&types) {
            return Err(self.info(twice).bad_type("means different types in the two worlds"));
        }
        let mut shared = Vec::with_capacity(source.chunks.len());
        for chunk in &source.chunks {
            let mut values = Vec::new();
            for value in chunk.shared.values() {
                let component = types[value.component().index()];
                values.push(self.shared.intern(component, value.value().try_clone()?));
            }
            shared.push(SharedSet::new(values));
        }

        // No user code can unwind from here on (NO-UNWIND).
        for chunk in self.chunks_in_order() {
            self.drop_rows(chunk);
        }
        for (table, &ours) in source.registry.tables.iter().zip(&types) {
            if self.info(ours).is_loaded() && !Arc::ptr_eq(self.info(ours), &table.info) {
                self.retype(ours, table.info.clone());
            }
        }
        self.registry.take_blocks(&mut source.registry, &types);
        self.now.store(source.now().0, Relaxed);
        self.history.start_era();
        source.history.start_era();
        source.journal.invalidate();
        source.shared.remove_all_chunks();
        self.entities = mem::replace(&mut source.entities, EntityTable::new());
        self.chunks = mem::take(&mut source.chunks);
        self.unused_chunks = mem::take(&mut source.unused_chunks);
        for archetype in &mut source.archetypes {
            let members = archetype.types().iter().map(|id| types[id.index()]);
            let ours = self.archetype_with(members.collect());
            for id in archetype.take_chunks() {
                let chunk = &mut self.chunks[id.index()];
                chunk.archetype = ours;
                mem::swap(&mut chunk.shared, &mut shared[id.index()]);
                self.list_chunk(id);
            }
        }
        for (table, &ours) in source.registry.tables.iter().zip(&types) {
            let info = self.info(ours);
            self.set_tracked(ours, info.is_tracked() || info.is_loaded() && table.is_tracked);
        }
        self.restore_removals(&source.saved_removals(|_| true));
        source.restore_removals(&[]);
        self.release_spare_blocks();
        let previews = mem::take(&mut self.previews);
        self.panic.guard(|| drop((previews, shared)));
        self.panic.release();
        Ok(())
    }

    /// The id that values of `info` will have once this store's own values are gone. A type that is
    /// only loaded here gives way to any type of the same name.
    fn id_after_replacement(&mut self, info: &Arc<TypeInfo>) -> Result<ComponentId, Error> {
        let by_type = info.rust_type().and_then(|rust| self.registry.by_type(rust));
        match by_type.or_else(|| self.registry.by_name(info.name())) {
            None => Ok(self.registry.add(info.clone())),
            Some(ours) if self.info(ours).is_loaded() => Ok(ours),
            Some(ours) if is_interchangeable(self.info(ours), info) => Ok(ours),
            Some(_) => Err(info.bad_type("means different types in the two worlds")),
        }
    }

    /// Frees the pooled blocks. Chunks that come from another store bring their own blocks, so
    /// without this the pool would grow with each round of loading and unloading.
    pub fn release_spare_blocks(&mut self) {
        self.pool = BlockPool::default();
    }
}

fn infos(chunk: &ChunkImage) -> impl Iterator<Item = &Arc<TypeInfo>> {
    chunk.columns.iter().map(ColumnImage::info).chain(chunk.shared.iter().map(Values::info))
}

/// Whether a block of type `a`, with its enable bits, can serve as a block of type `b`.
fn is_interchangeable(a: &TypeInfo, b: &TypeInfo) -> bool {
    a.is_same_type(b) && a.is_enableable() == b.is_enableable()
}

fn check_rows(chunk: &ChunkImage, now: Tick) -> Result<(), DataError> {
    let rows = chunk.entities.len();
    if !(1..=ChunkImage::MAX_ROWS).contains(&rows) {
        return Err(DataError::new(format!("a chunk cannot have {rows} rows")));
    }
    let order = chunk.order_stamps.iter().flat_map(|span| [span.entered, span.reordered]);
    match order.chain(chunk.columns.iter().map(ColumnImage::latest_stamp)).max() {
        Some(latest) if latest > now => Err(DataError::new("a change stamp lies in the future")),
        _ => Ok(()),
    }
}

/// Builds the entity table for a store in which `chunks[n]` has the id `n`.
fn entity_table(
    chunks: &[ChunkImage],
    vacant: &[Entity],
    now: Tick,
) -> Result<EntityTable, DataError> {
    let mut table = EntityTable::new();
    table.live = chunks.iter().map(|chunk| chunk.entities.len()).sum();
    let slots = table.live + vacant.len();
    if slots >= u32::MAX as usize {
        return Err(DataError::new("there are more entities than a world can hold"));
    }
    let end_of_list = table.first_free;
    table.records = vec![EntityRecord { generation: 0, chunk: ChunkId::NONE, row: 0 }; slots];
    table.page_stamps = vec![now; slots.div_ceil(PAGE_RECORDS)];
    let mut claim = |entity: Entity, last_generation: u32, chunk: ChunkId, row: u32| {
        let generation = entity.generation();
        match table.records.get_mut(entity.index() as usize) {
            Some(slot) if slot.generation == 0 && (1..=last_generation).contains(&generation) => {
                *slot = EntityRecord { generation, chunk, row };
                Ok(())
            }
            slot => Err(bad_handle(entity, slot.is_some_and(|slot| slot.generation != 0))),
        }
    };
    for (chunk, id) in chunks.iter().zip((0..).map(ChunkId)) {
        for (&entity, row) in chunk.entities.iter().zip(0..) {
            claim(entity, Entity::LAST_GENERATION, id, row)?;
        }
    }
    for &slot in vacant.iter().rev() {
        if slot.generation() > Entity::LAST_GENERATION {
            claim(slot, Entity::LAST_GENERATION + 1, ChunkId::NONE, end_of_list)?;
        } else {
            claim(slot, Entity::LAST_GENERATION, ChunkId::NONE, table.first_free)?;
            table.first_free = slot.index();
        }
    }
    Ok(table)
}

#[cold]
fn bad_handle(entity: Entity, is_taken: bool) -> DataError {
    let problem = if is_taken { "is listed twice" } else { "is not a handle of this world" };
    DataError::new(format!("entity {}v{} {problem}", entity.index(), entity.generation()))
}
