//! Structural changes to whole chunks, as when a change is applied to all that a query matches.
//!
//! Each column is a block of its own, so a chunk changes archetype just by gaining or losing
//! blocks. Its entities keep their records, and their other components stay where they are.
//! `restructure.rs` has the same changes for one entity.

use std::mem;

use super::spawn::RowCounter;
use super::{Store, StructuralChange, TypeSet};
use crate::chunk::spans_of;
use crate::row_stamps::RowHistory;
use crate::shared::SharedSet;
use crate::{ArchetypeId, Block, Bundle, ChunkComponent, ChunkId, ComponentId, Error, SharedValue};

/// A chunk that joins an archetype with fewer rows than this is merged into one that has room.
/// Otherwise adding and removing a tag on a few entities by query would leave a tiny chunk behind
/// in every frame.
const SMALL_CHUNK_ROWS: usize = 1024;

/// # Changing whole chunks
///
/// These move no rows, except to merge small chunks afterwards. They ignore the ids of chunks that
/// have been freed.
impl Store {
    /// New blocks with the capacity of chunk `id`, and a copy of the bundle for each of its rows.
    /// It is `None` if `clone` panics.
    fn filled_blocks<B: Bundle + Clone>(
        &mut self,
        id: ChunkId,
        set: TypeSet,
        bundle: &B,
    ) -> Option<Vec<(ComponentId, Block)>> {
        let (rows, capacity) = (self.chunk(id).rows(), self.chunk(id).capacity);
        let take = |&component: &ComponentId| {
            (component, self.pool.take(self.registry.table(component).block_layout(capacity)))
        };
        let fresh: Vec<(ComponentId, Block)> = self.graph.types_of(set).iter().map(take).collect();
        let mut blocks = fresh.iter().map(|&(_, block)| block);
        let columns = B::columns(&mut || blocks.next().expect("one was taken for each type"));
        let mut written = 0;
        self.panic.guard(|| {
            let mut progress = RowCounter { next: 0, report: &mut written };
            for row in 0..rows {
                // SAFETY: the blocks are the bundle's types in order, with `rows` vacant rows.
                unsafe { bundle.clone().write(columns, row) };
                progress.next = row + 1;
            }
        });
        if written == rows {
            return Some(fresh);
        }
        for (component, block) in fresh {
            // SAFETY: no table has the block, and its first `written` rows were filled above.
            unsafe { self.drop_block(component, block, written, capacity) };
        }
        None
    }

    /// Removes the types from every entity of `chunks`. Gives how many entities had any.
    pub fn remove_from_chunks(&mut self, chunks: &[ChunkId], types: TypeSet) -> usize {
        self.remove_or_destroy_chunks(chunks, StructuralChange::Remove(types))
    }

    /// Does what [`destroy`](Self::destroy) does to every entity of `chunks`. Gives how many
    /// entities that changed.
    pub fn destroy_chunks(&mut self, chunks: &[ChunkId]) -> usize {
        // The free list is a stack, so going backwards hands the slots out again in their order.
        let backwards: Vec<ChunkId> = chunks.iter().rev().copied().collect();
        self.remove_or_destroy_chunks(&backwards, StructuralChange::Destroy)
    }

    fn remove_or_destroy_chunks(&mut self, chunks: &[ChunkId], change: StructuralChange) -> usize {
        let mut affected = 0;
        self.for_chunks(chunks, |store, id| {
            let (source, rows) = (store.chunk(id).archetype, store.chunk(id).rows());
            match store.transition(source, change) {
                Some(target) if target == source => return,
                Some(target) => {
                    // `Destroyed` is empty, so a vacant block of it is as good as a filled one.
                    let marked = store.archetype(target).contains(ComponentId::DESTROYED);
                    let mark = marked.then(|| {
                        let table = store.registry.table(ComponentId::DESTROYED);
                        let layout = table.block_layout(store.chunk(id).capacity);
                        (ComponentId::DESTROYED, store.pool.take(layout))
                    });
                    store.change_chunk_archetype(
                        id,
                        target,
                        store.shared_in(id, target),
                        mark.as_slice(),
                    );
                }
                None => store.delete_chunk(id),
            }
            affected += rows;
        });
        affected
    }

    /// Gives every entity of `chunks` a shared value, adding the type if need be. It is an error if
    /// the value came from another store.
    pub fn set_shared_on_chunks(
        &mut self,
        chunks: &[ChunkId],
        value: &SharedValue,
    ) -> Result<(), Error> {
        let set = self.shared_type(value)?;
        self.for_chunks(chunks, |store, id| {
            if store.chunk(id).shared(value.component()) != Some(value) {
                let target = store.archetype_adding(store.chunk(id).archetype, set);
                store.change_chunk_archetype(id, target, store.chunk(id).shared.with(value), &[]);
            }
        });
        Ok(())
    }

    fn has_room(&self, id: ChunkId) -> bool {
        (1..self.archetype(self.chunk(id).archetype).max_rows).contains(&self.chunk(id).rows())
    }

    /// Another chunk that could take rows of `id`.
    fn merge_target(&self, id: ChunkId) -> Option<ChunkId> {
        let archetype = self.archetype(self.chunk(id).archetype);
        let open = archetype.chunk_with_room(self.chunk(id).shared.key())?;
        (open != id && archetype.chunk_types.is_empty()).then_some(open)
    }

    /// Moves the rows of a small chunk that has just joined an archetype into the archetype's other
    /// chunks.
    pub(super) fn merge_if_small(&mut self, id: ChunkId) {
        while (1..SMALL_CHUNK_ROWS).contains(&self.chunk(id).rows())
            && self.has_room(id)
            && let Some(target) = self.merge_target(id)
        {
            self.move_rows_into(id, target);
        }
    }

    /// Runs `change` on each chunk, and then merges the small ones that it moved.
    fn for_chunks(&mut self, chunks: &[ChunkId], mut change: impl FnMut(&mut Self, ChunkId)) {
        let mut moved = Vec::new();
        for &id in chunks {
            let placement =
                |store: &Self| (store.chunk(id).archetype, store.chunk(id).shared.key().clone());
            if self.chunks.get(id.index()).is_some_and(|chunk| chunk.rows() > 0) {
                let before = placement(self);
                change(self, id);
                if placement(self) != before && self.chunk(id).rows() < SMALL_CHUNK_ROWS {
                    moved.push(id);
                }
            }
        }
        moved.into_iter().for_each(|id| self.merge_if_small(id));
        self.panic.release();
    }

    /// The shared values of a chunk that `archetype` has the types for.
    pub(super) fn shared_in(&self, chunk: ChunkId, archetype: ArchetypeId) -> SharedSet {
        self.chunk(chunk)
            .shared
            .retaining(|component| self.archetype(archetype).contains(component))
    }

    /// Destroys a chunk's entities and frees it.
    fn delete_chunk(&mut self, id: ChunkId) {
        self.record_chunk_removals(id, |_, _| true);
        let now = self.now();
        for &entity in self.chunks[id.index()].entities.iter().rev() {
            self.entities.release(entity, now);
        }
        self.drop_rows(id);
    }

    /// Moves a chunk to the archetype `target`. `fresh` must have a filled block for each
    /// per-entity type that the chunk gains or has overwritten, and `shared` a value for each of
    /// the target's shared types.
    fn change_chunk_archetype(
        &mut self,
        id: ChunkId,
        target: ArchetypeId,
        shared: SharedSet,
        fresh: &[(ComponentId, Block)],
    ) {
        let (source, rows, now) = (self.chunk(id).archetype, self.chunk(id).rows(), self.now());
        let defaults = self.chunk_defaults(source, target);
        // No user code can unwind from here on (NO-UNWIND).
        for &(component, block) in fresh {
            if let Some(old) = self.registry.table(component).get(id) {
                // SAFETY: both blocks have the chunk's capacity.
                unsafe {
                    block.take_spans_from(old, rows);
                    block.stamp_rows(0..rows, now);
                }
                self.drop_column(id, component);
            } else if self.registry.table(component).is_tracked {
                let history = RowHistory::added_at(now);
                // SAFETY: the block has the chunk's capacity, and no table has it yet.
                (0..rows).for_each(|row| unsafe { block.set_history(row, history) });
            }
            self.registry.replace_block(component, id, Some(block));
        }
        if target == source && shared.key() == self.chunk(id).shared.key() {
            return;
        }
        self.record_chunk_removals(id, |store, lost| !store.archetype(target).contains(lost));
        for index in 0..self.archetype(source).types().len() {
            let component = self.archetype(source).types()[index];
            if !self.archetype(target).contains(component) {
                self.drop_column(id, component);
            }
        }
        self.install_chunk_values(id, defaults);
        self.unlist_chunk(id);
        let chunk = &mut self.chunks[id.index()];
        chunk.archetype = target;
        chunk.note_arrivals(0..rows, now);
        let old_shared = mem::replace(&mut chunk.shared, shared);
        self.panic.guard(|| drop(old_shared));
        self.list_chunk(id);
    }
}

#[doc(hidden)]
impl Store {
    /// Gives every entity of `chunks` a copy of the bundle, overwriting what it has.
    #[track_caller]
    pub fn add_to_chunks<B: Bundle + Clone>(&mut self, chunks: &[ChunkId], bundle: &B) {
        let set = self.bundle_set::<B>();
        self.for_chunks(chunks, |store, id| {
            let target = store.archetype_adding(store.chunk(id).archetype, set);
            // The new archetype may allow fewer rows, since its rows are wider. Do not allocate
            // more.
            let most =
                store.archetype(target).max_rows.max(store.chunk(id).rows().next_power_of_two());
            store.resize_chunk(id, store.chunk(id).capacity.min(most));
            match store.filled_blocks(id, set, bundle) {
                Some(fresh) => {
                    store.change_chunk_archetype(id, target, store.chunk(id).shared.clone(), &fresh)
                }
                None => store.panic.release(),
            }
        });
    }

    /// Gives `chunks` the chunk component `T`, with its default, where they lack it.
    pub fn add_chunk_component_to_chunks<T: ChunkComponent>(&mut self, chunks: &[ChunkId]) {
        let component = self.register::<T>();
        let set = self.type_set(&[component]);
        self.for_chunks(chunks, |store, id| {
            let target = store.archetype_adding(store.chunk(id).archetype, set);
            store.change_chunk_archetype(id, target, store.chunk(id).shared.clone(), &[]);
        });
    }

    /// Sets the enable bit of every row of `chunks` that has the type.
    pub fn set_enabled_on_chunks(
        &mut self,
        chunks: &[ChunkId],
        component: ComponentId,
        enabled: bool,
    ) -> Result<(), Error> {
        let table = self.enableable_table(component)?;
        for (&id, block) in chunks.iter().filter_map(|id| Some((id, table.get(*id)?))) {
            let rows = self.chunk(id).rows();
            for index in spans_of(0..rows) {
                // SAFETY: the span holds rows of the chunk (BLOCKS).
                let span = unsafe { block.span(index) };
                span.set_disabled_rows(if enabled {
                    0
                } else {
                    self.chunk(id).rows_of_span(index)
                });
                span.stamp(self.now());
            }
        }
        Ok(())
    }

    /// Destroys every entity, even those with cleanup components. Their handles never resolve
    /// again.
    pub fn clear(&mut self) {
        for chunk in self.chunks_in_order().into_iter().rev() {
            self.delete_chunk(chunk);
        }
        self.panic.release();
    }

    /// Merges sparse chunks, so that each archetype has at most one with room for each set of
    /// shared values. Chunks with chunk components are left alone, since those values would be lost.
    pub fn compact(&mut self) {
        for id in self.chunks_in_order().into_iter().rev() {
            while self.has_room(id)
                && let Some(target) = self.merge_target(id)
            {
                self.move_rows_into(id, target);
            }
        }
        self.panic.release();
    }
}
