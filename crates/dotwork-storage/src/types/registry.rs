//! A store's component types, each with its table from a chunk to the type's block there (BLOCKS).
//!
//! Columns are found by type and then by chunk, and not the other way round. So a lookup of a known
//! type goes from an entity's record to its value in one step, and giving a chunk a new type means
//! writing one pointer into one table.

#![allow(unsafe_code)]

use std::any::TypeId;
use std::collections::HashMap;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::block_map::BlockMap;
use super::column_cache::{ColumnCache, SizedBlock};
use super::{ComponentId, Role, TypeInfo};
use crate::block::BlockLayout;
use crate::{ArchetypeId, Block, ChunkId, FastMap};

/// One component type, and its block in every chunk that has it.
#[derive(Debug)]
pub(crate) struct ComponentTable {
    /// Private, so that every change to it passes through the registry (COLUMNS).
    blocks: BlockMap,
    /// The archetypes that have the type, by id.
    pub archetypes: Vec<ArchetypeId>,
    /// The size of a value. This and the next three fields are copied from `info`, so that the
    /// loops that move rows need not follow that pointer.
    pub size: usize,
    pub enableable: bool,
    pub needs_drop: bool,
    pub per_chunk: bool,
    /// Whether its rows have stamps. A loaded type's do if the save that it came from had them.
    pub is_tracked: bool,
    /// Whether anybody reads its removals.
    pub logs_removals: bool,
    /// See [`Store::direct_writes`](crate::Store::direct_writes).
    pub direct_writes: u64,
    pub has_writing_query: AtomicBool,
    pub info: Arc<TypeInfo>,
}

impl ComponentTable {
    fn new(info: Arc<TypeInfo>) -> Self {
        Self {
            blocks: BlockMap::default(),
            archetypes: Vec::new(),
            size: info.layout.size(),
            enableable: info.enableable,
            needs_drop: info.ops.drop.is_some(),
            per_chunk: info.role == Role::PerChunk,
            is_tracked: info.tracked,
            logs_removals: false,
            direct_writes: 0,
            has_writing_query: AtomicBool::new(false),
            info,
        }
    }

    /// Whether a value can be moved or discarded as mere bytes.
    pub fn is_plain(&self) -> bool {
        !self.enableable && !self.needs_drop && !self.is_watched()
    }

    /// Whether anything has to be noted when a row of this type comes, moves or goes.
    pub fn is_watched(&self) -> bool {
        self.is_tracked || self.logs_removals
    }

    /// The chunk's block, if it has this type and the type is tracked.
    #[inline]
    pub fn tracked_block(&self, chunk: ChunkId) -> Option<Block> {
        self.get(chunk).filter(|_| self.is_tracked)
    }

    #[inline]
    pub fn get(&self, chunk: ChunkId) -> Option<Block> {
        self.blocks.view().get(chunk)
    }

    /// The block of a chunk that has this type.
    #[inline]
    pub fn block(&self, chunk: ChunkId) -> Block {
        self.get(chunk).expect("a chunk has a block for each of its types (BLOCKS)")
    }

    #[inline]
    pub fn blocks(&self) -> &BlockMap {
        &self.blocks
    }

    /// How many values the block of a chunk of `rows` rows holds.
    #[inline]
    pub fn values_in(&self, rows: usize) -> usize {
        if self.per_chunk { 1 } else { rows }
    }

    pub fn block_layout(&self, chunk_capacity: usize) -> BlockLayout {
        BlockLayout::new(self.info.layout, self.values_in(chunk_capacity))
    }
}

/// Every type of one store, by id, by Rust type and by name.
#[derive(Debug, Default)]
pub(crate) struct ComponentRegistry {
    pub tables: Vec<ComponentTable>,
    by_type: FastMap<TypeId, ComponentId>,
    by_name: HashMap<Arc<str>, ComponentId>,
    /// The types that once had each name.
    by_former_name: HashMap<&'static str, Vec<ComponentId>>,
    /// How many types are still loaded and unbound.
    pub loaded: usize,
    columns: ColumnCache,
}

impl ComponentRegistry {
    #[inline]
    pub fn table(&self, component: ComponentId) -> &ComponentTable {
        &self.tables[component.index()]
    }

    /// A type's table and its block in `chunk`, without bounds checks, which would double the cost
    /// of moving an entity.
    ///
    /// # Safety
    ///
    /// The chunk must be this store's, and have the type, which is not shared.
    #[inline(always)]
    pub unsafe fn column(
        tables: &[ComponentTable],
        component: ComponentId,
        chunk: ChunkId,
    ) -> (&ComponentTable, Block) {
        debug_assert!(tables[component.index()].get(chunk).is_some());
        // SAFETY: the type is registered, and its table has a block for the chunk (BLOCKS).
        unsafe {
            let table = tables.get_unchecked(component.index());
            (table, table.get(chunk).unwrap_unchecked())
        }
    }

    #[inline]
    pub fn table_mut(&mut self, component: ComponentId) -> &mut ComponentTable {
        &mut self.tables[component.index()]
    }

    /// Installs `block` as the chunk's column of one type, and gives back the one it replaces.
    pub fn replace_block(
        &mut self,
        component: ComponentId,
        chunk: ChunkId,
        block: Option<Block>,
    ) -> Option<Block> {
        self.columns.forget(chunk);
        self.table_mut(component).blocks.replace(chunk, block)
    }

    /// Takes all of `source`'s blocks in place of its own, which must have been freed. `ours` has
    /// this registry's id for each of `source`'s types.
    pub fn take_blocks(&mut self, source: &mut Self, ours: &[ComponentId]) {
        self.columns.forget_all();
        source.columns.forget_all();
        self.tables.iter_mut().for_each(|table| table.blocks = BlockMap::default());
        for (table, &component) in source.tables.iter_mut().zip(ours) {
            self.table_mut(component).blocks = mem::take(&mut table.blocks);
        }
    }

    /// The chunk's columns that have bytes. `row_types` must be all of its
    /// per-entity types.
    #[inline(always)]
    pub fn columns(&mut self, chunk: ChunkId, row_types: &[ComponentId]) -> &[SizedBlock] {
        let tables = &self.tables;
        self.columns.get_or_fill(chunk, |list| list.extend(sized_blocks(tables, chunk, row_types)))
    }

    /// Whether COLUMNS holds for a chunk with these per-entity types.
    pub fn has_current_columns(&self, chunk: ChunkId, row_types: &[ComponentId]) -> bool {
        let (cached, current) =
            (self.columns.get(chunk), sized_blocks(&self.tables, chunk, row_types));
        cached.is_empty() || cached.iter().copied().eq(current)
    }

    /// Frees the cached lists of columns.
    pub fn trim(&mut self) {
        self.columns.forget_all();
    }

    /// The memory that it takes to find the blocks.
    pub fn bytes(&self) -> usize {
        self.tables.iter().map(|table| table.blocks.bytes()).sum::<usize>() + self.columns.bytes()
    }

    #[inline]
    pub fn info(&self, component: ComponentId) -> &Arc<TypeInfo> {
        &self.table(component).info
    }

    #[inline]
    pub fn by_type(&self, type_id: TypeId) -> Option<ComponentId> {
        self.by_type.get(&type_id).copied()
    }

    pub fn by_name(&self, name: &str) -> Option<ComponentId> {
        self.by_name.get(name).copied()
    }

    /// The types that once had this name.
    pub fn by_former_name(&self, name: &str) -> &[ComponentId] {
        self.by_former_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The loaded type that has the name of `info`, or one of its former names.
    pub fn loaded_as(&self, info: &TypeInfo) -> Option<ComponentId> {
        let names = [&*info.name].into_iter().chain(info.former_names.iter().copied());
        names.filter_map(|name| self.by_name(name)).find(|&id| self.info(id).is_loaded())
    }

    /// Adds a type whose name is free.
    pub fn add(&mut self, info: Arc<TypeInfo>) -> ComponentId {
        let component = ComponentId(self.tables.len() as u32);
        self.index(component, &info);
        self.tables.push(ComponentTable::new(info));
        component
    }

    /// Replaces a loaded type's description with `info`, whose name must be unused or the same.
    /// Gives the old description.
    pub fn replace_loaded(&mut self, component: ComponentId, info: Arc<TypeInfo>) -> Arc<TypeInfo> {
        self.by_name.remove(&self.tables[component.index()].info.name);
        self.loaded -= 1;
        self.columns.forget_all();
        self.index(component, &info);
        let table = self.table_mut(component);
        let bound = ComponentTable {
            blocks: mem::take(&mut table.blocks),
            archetypes: mem::take(&mut table.archetypes),
            is_tracked: table.is_tracked,
            logs_removals: table.logs_removals,
            has_writing_query: std::mem::take(&mut table.has_writing_query),
            ..ComponentTable::new(info)
        };
        mem::replace(table, bound).info
    }

    fn index(&mut self, component: ComponentId, info: &TypeInfo) {
        self.by_name.insert(info.name.clone(), component);
        self.by_type.extend(info.rust_type().map(|type_id| (type_id, component)));
        for name in info.former_names {
            self.by_former_name.entry(name).or_default().push(component);
        }
        self.loaded += usize::from(info.is_loaded());
    }
}

fn sized_blocks(
    tables: &[ComponentTable],
    chunk: ChunkId,
    types: &[ComponentId],
) -> impl Iterator<Item = SizedBlock> {
    let tables = types.iter().map(|component| &tables[component.index()]);
    tables.filter(|table| table.size > 0).map(move |table| (table.block(chunk), table.size))
}
