//! Moves entities between stores by handing over their chunks' blocks, which is how a scene that
//! was read on another thread joins a world.
//!
//! The values stay where they are, except that small chunks are merged afterwards. The entities get
//! new handles, so the references between them are then rewritten.

use std::collections::HashSet;

use super::Store;
use crate::chunk::spans_of;
use crate::shared::SharedSet;
use crate::{ArchetypeId, ChunkId, ColdSort, ComponentId, Entity, EntityMap, Error, FastMap};

/// # Moving between stores
impl Store {
    /// Moves every entity of `source` here, and gives their new handles. [`Store`] has an example.
    ///
    /// References between the moved entities are rewritten. A reference to anything else, even a
    /// null one, becomes what `outside` gives for it.
    ///
    /// It is an error if a name means different types in the two stores, or a shared value cannot
    /// be copied. Both stores then have the entities that they had.
    pub fn move_all_from(
        &mut self,
        source: &mut Self,
        outside: &dyn Fn(Entity) -> Entity,
    ) -> Result<EntityMap, Error> {
        let chunks = source.chunks_in_order();
        let types = self.adopt_types(source, &chunks)?;
        self.take_chunks(source, &chunks, &types, outside)
    }

    /// Moves some of a chunk's entities to a new chunk of their own.
    fn split_off(&mut self, chunk: ChunkId, entities: &[(usize, Entity)]) -> ChunkId {
        let shared = self.chunk(chunk).shared.clone();
        let split = self.add_chunk(self.chunk(chunk).archetype, &shared, entities.len());
        for &(_, entity) in entities {
            self.move_entity(self.locate(entity).expect("it was selected alive"), split);
        }
        split
    }

    /// This store's id for each type in `source`'s `chunks`. Where one store has bound a type and
    /// the other has not, the other does so now.
    fn adopt_types(&mut self, source: &mut Self, chunks: &[ChunkId]) -> Result<TypeMap, Error> {
        let (mut types, mut taken) = (TypeMap::default(), HashSet::new());
        for &chunk in chunks {
            for theirs in source.archetype(source.chunk(chunk).archetype).types().to_vec() {
                if types.contains_key(&theirs) {
                    continue;
                }
                if source.info(theirs).is_loaded()
                    && let Some(ours) = self.find_named(source.info(theirs).name())
                    && !self.info(ours).is_loaded()
                {
                    source.register_info(self.info(ours))?;
                }
                let info = source.info(theirs);
                let ours = self.register_info(info)?;
                if !self.info(ours).is_same_type(info) || !taken.insert(ours) {
                    return Err(info.bad_type("means different types in the two worlds"));
                }
                types.insert(theirs, ours);
            }
        }
        // Binding a later type may have changed an earlier one, by a former name. If so, start
        // again.
        match types.iter().all(|(&theirs, &ours)| self.info(ours).is_same_type(source.info(theirs)))
        {
            true => Ok(types),
            false => self.adopt_types(source, chunks),
        }
    }

    fn take_chunks(
        &mut self,
        source: &mut Self,
        chunks: &[ChunkId],
        types: &TypeMap,
        outside: &dyn Fn(Entity) -> Entity,
    ) -> Result<EntityMap, Error> {
        let placements: Vec<(ArchetypeId, SharedSet)> = chunks
            .iter()
            .map(|&chunk| self.placement_for(source, chunk, types))
            .collect::<Result<_, _>>()?;
        // No user code can unwind from here on (NO-UNWIND).
        let mut map = EntityMap::default();
        let mut arrived = Vec::with_capacity(chunks.len());
        for (&theirs, (archetype, shared)) in chunks.iter().zip(placements) {
            let ours = self.claim_chunk(archetype, shared, source.chunk(theirs).capacity);
            self.take_chunk(source, theirs, ours, types, &mut map);
            arrived.push(ours);
        }
        for &chunk in &arrived {
            self.map_entities_in(chunk, &mut |entity| match map.get(entity) {
                Entity::NULL => outside(entity),
                moved => moved,
            });
        }
        arrived.into_iter().for_each(|chunk| self.merge_if_small(chunk));
        self.panic.guard(|| source.panic.release());
        self.panic.release();
        Ok(map)
    }

    /// The archetype and shared values that a chunk of `source` has here.
    fn placement_for(
        &mut self,
        source: &Self,
        chunk: ChunkId,
        types: &TypeMap,
    ) -> Result<(ArchetypeId, SharedSet), Error> {
        let chunk = source.chunk(chunk);
        let mut shared = Vec::new();
        for value in chunk.shared.values() {
            shared.push(self.shared.intern(types[&value.component()], value.value().try_clone()?));
        }
        let members = source.archetype(chunk.archetype).types().iter().map(|id| types[id]);
        Ok((self.archetype_with(members.collect()), SharedSet::new(shared)))
    }

    /// Moves the blocks of the chunk `theirs` to the empty chunk `ours`, and gives its entities new
    /// handles.
    fn take_chunk(
        &mut self,
        source: &mut Self,
        theirs: ChunkId,
        ours: ChunkId,
        types: &TypeMap,
        map: &mut EntityMap,
    ) {
        let (rows, now, their_now) = (source.chunk(theirs).rows(), self.now(), source.now());
        source.record_chunk_removals(theirs, |_, _| true);
        for component in source.archetypes[source.chunk(theirs).archetype.index()].types() {
            let Some(block) = source.registry.replace_block(*component, theirs, None) else {
                continue;
            };
            self.registry.replace_block(types[component], ours, Some(block));
            let table = self.registry.table(types[component]);
            let capacity = table.values_in(self.chunks[ours.index()].capacity);
            // SAFETY: that is the block's capacity (BLOCKS), and both stores are borrowed exclusively.
            unsafe { block.drop_row_stamps(capacity) };
            for index in spans_of(0..capacity) {
                // SAFETY: the span is within the chunk's capacity (BLOCKS).
                let span = unsafe { block.span(index) };
                // Stamps from the other store's clock mean nothing here. That goes for spans with
                // no rows too, which may be filled later.
                span.stamp(now);
                if !table.enableable {
                    span.set_disabled_rows(0);
                }
            }
        }
        let chunk = &mut self.chunks[ours.index()];
        self.entities.create_many(ours, &mut chunk.entities, rows, now);
        chunk.note_arrivals(0..rows, now);
        for (&old, &new) in source.chunks[theirs.index()].entities.iter().zip(&chunk.entities) {
            map.insert(old, new);
            source.entities.release(old, their_now);
        }
        source.retire_chunk(theirs);
        self.list_chunk(ours);
        self.stamp_new_rows(ours, 0..rows);
    }

    /// Replaces each entity reference in a chunk's values. A panic is held for the caller.
    fn map_entities_in(&mut self, chunk: ChunkId, map: &mut dyn FnMut(Entity) -> Entity) {
        let rows = self.chunk(chunk).rows();
        for &component in self.archetypes[self.chunk(chunk).archetype.index()].types() {
            let table = self.registry.table(component);
            if let Some((map_entities, block)) = table.info.ops.map_entities.zip(table.get(chunk)) {
                let count = table.values_in(rows);
                // SAFETY: the rows are in use (ROWS), and `&mut self` excludes other views.
                self.panic
                    .guard(|| unsafe { map_entities(&table.info, block.values(), count, map) });
            }
        }
    }
}

#[doc(hidden)]
impl Store {
    /// Moves those of `entities` that are alive in `source` here. References from them to entities
    /// left behind become null.
    pub fn move_from(
        &mut self,
        source: &mut Self,
        entities: &[Entity],
    ) -> Result<EntityMap, Error> {
        // Each chunk's selected entities, with their rows.
        let mut selected: FastMap<ChunkId, Vec<(usize, Entity)>> = FastMap::default();
        for &entity in entities {
            if let Some(at) = source.entities.locate(entity) {
                selected.entry(at.chunk).or_default().push((at.row, entity));
            }
        }
        for rows in selected.values_mut() {
            rows.cold_sort_by_key(|&(row, _)| row);
            rows.dedup();
        }
        let mut chunks: Vec<ChunkId> = selected.keys().copied().collect();
        source.sort_chunks(&mut chunks);
        let types = self.adopt_types(source, &chunks)?;
        for chunk in &mut chunks {
            if selected[chunk].len() < source.chunk(*chunk).rows() {
                *chunk = source.split_off(*chunk, &selected[chunk]);
            }
        }
        self.take_chunks(source, &chunks, &types, &|_| Entity::NULL)
    }

    /// Registers and binds the types that moving all of `source` needs. Mismatched types are what a
    /// move is refused for, so a caller can check several sources before it moves the first.
    pub fn agree_on_types(&mut self, source: &mut Self) -> Result<(), Error> {
        self.adopt_types(source, &source.chunks_in_order()).map(drop)
    }
}

/// From the source's component ids to this store's. Nothing depends on the order of its entries.
type TypeMap = FastMap<ComponentId, ComponentId>;
