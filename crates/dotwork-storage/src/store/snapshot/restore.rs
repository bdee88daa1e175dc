//! Restores a snapshot in two steps.
//!
//! The first step makes a *plan*. It finds the spans that differ and prepares their values, so it
//! runs all the user code that could fail, and it changes no entity. The second step carries the
//! plan out, and cannot fail (NO-UNWIND).

use std::borrow::Cow;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{ChunkCopy, ColumnCopy, SnapshotData, SpanCopy, SpanVersion, StoreSnapshot, rows_in};
use crate::entity_table::{EntityRecord, PAGE_RECORDS};
use crate::row_stamps::RowHistory;
use crate::shared::SharedSet;
use crate::store::bind::require_role;
use crate::{
    Chunk, ChunkId, ColdSort, ComponentId, Entity, Error, OrderStamps, SPAN_ROWS, Store, Tick,
    TypeInfo, Values,
};

/// What it takes to make one chunk as it was.
struct ChunkRestorePlan<'a> {
    id: ChunkId,
    saved: &'a ChunkCopy,
    shared: SharedSet,
    /// Whether the chunk that has this id now can be patched. If not, it is made anew.
    in_place: bool,
    spans: Vec<SpanRestorePlan<'a>>,
}

/// A span of one column whose content has to be replaced.
struct SpanRestorePlan<'a> {
    component: ComponentId,
    span: usize,
    changed: Tick,
    disabled_rows: u128,
    /// One for each row if the type is tracked, and otherwise none.
    histories: Cow<'a, [RowHistory]>,
    source: RestoredValues<'a>,
}

/// The values to put back in a span: one for each row that it had, of the column's present type.
enum RestoredValues<'a> {
    /// The snapshot's own values, if the type is `Copy` and so needs no cloning beforehand.
    Bytes(&'a Values),
    /// Clones of the snapshot's values, migrated if the type has been bound since.
    Copies(Values),
    /// Defaults of an excluded type. Each is swapped for its entity's present value, if it has one.
    Defaults(Values),
}

#[doc(hidden)]
impl Store {
    /// Makes the entities what they were when `snapshot` was taken from this store: handles, free
    /// list, chunks, rows, values, enable bits and stamps. After an error nothing has changed.
    ///
    /// The clock alone goes on, so later writes are newer than anything in any snapshot.
    pub fn restore(&mut self, snapshot: &StoreSnapshot) -> Result<(), Error> {
        let state = &*snapshot.0;
        if state.store != self.id {
            return Err(Error::ForeignSnapshot);
        }
        let same_era = state.era == self.history.era;
        let mut plans = Vec::new();
        for (saved, id) in state.chunks.iter().zip((0..).map(ChunkId)) {
            if let Some(saved) = saved {
                plans.push(self.plan_chunk(id, saved, same_era)?);
            }
        }

        // No user code can unwind from here on (NO-UNWIND).
        plans.iter_mut().for_each(|plan| self.keep_excluded_values(plan));
        let mut relist = self.free_chunks_not_kept(&plans);
        for plan in &mut plans {
            relist[plan.saved.archetype.index()] |= self.restore_chunk(plan);
        }
        self.restore_lists(&plans, &relist);
        self.restore_entity_table(state, same_era);
        self.restore_removals(&state.removals);
        self.history.restores += 1;
        if same_era {
            self.history.latest = Arc::downgrade(&snapshot.0);
        } else {
            self.history.start_era();
        }
        self.now.store(self.now().max(state.taken).0 + 1, Relaxed);
        self.panic.release();
        Ok(())
    }

    fn plan_chunk<'a>(
        &mut self,
        id: ChunkId,
        saved: &'a ChunkCopy,
        same_era: bool,
    ) -> Result<ChunkRestorePlan<'a>, Error> {
        let shared = self.shared_as_bound(&saved.shared)?;
        let is_same_chunk = |chunk: &Chunk| {
            chunk.rows() > 0
                && chunk.archetype == saved.archetype
                && chunk.shared.key() == shared.key()
        };
        let in_place = same_era && self.chunks.get(id.index()).is_some_and(is_same_chunk);
        let mut plan = ChunkRestorePlan { id, saved, shared, in_place, spans: Vec::new() };
        saved.columns.iter().try_for_each(|column| self.plan_column(&mut plan, column))?;
        Ok(plan)
    }

    /// Shared values from a snapshot, as values of the types that they have now.
    fn shared_as_bound(&mut self, saved: &SharedSet) -> Result<SharedSet, Error> {
        let mut shared = saved.clone();
        for value in saved.values() {
            let info = self.info(value.component());
            if !value.value().info().is_same_type(info) {
                let bound = migrated(value.value(), info)?;
                shared = shared.with(&self.shared.intern(value.component(), bound));
            }
        }
        Ok(shared)
    }

    fn plan_column<'a>(
        &self,
        plan: &mut ChunkRestorePlan<'a>,
        column: &'a ColumnCopy,
    ) -> Result<(), Error> {
        let (component, table) = (column.component, self.registry.table(column.component));
        require_role(&column.info, &table.info)?;
        let present = plan.in_place.then(|| (self.chunk(plan.id), table.block(plan.id)));
        for (span, (version, copy)) in column.spans.iter().enumerate() {
            let is_unchanged = present.is_some_and(|(chunk, block)| {
                // SAFETY: the block is the chunk's, and the first test finds a value in the span.
                span * SPAN_ROWS < table.values_in(chunk.rows())
                    && unsafe { SpanVersion::of(chunk, block, span) } == *version
            });
            if !is_unchanged {
                let count = rows_in(span, table.values_in(plan.saved.rows)).len();
                let histories = match (table.is_tracked, &*copy.histories) {
                    (false, _) => Cow::default(),
                    (true, []) => {
                        let entered = plan.saved.entities[span].0.entered;
                        vec![RowHistory::of_span(entered, version.changed); count].into()
                    }
                    (true, histories) => histories.into(),
                };
                plan.spans.push(SpanRestorePlan {
                    component,
                    span,
                    changed: version.changed,
                    disabled_rows: if table.enableable { copy.disabled_rows } else { 0 },
                    histories,
                    source: self.source_for(component, copy, count)?,
                });
            }
        }
        Ok(())
    }

    fn source_for<'a>(
        &self,
        component: ComponentId,
        copy: &'a SpanCopy,
        count: usize,
    ) -> Result<RestoredValues<'a>, Error> {
        let info = self.info(component);
        if let Some(defaults) = self.history.excluded.get(&component) {
            return Ok(RestoredValues::Defaults(defaults(info, count)));
        }
        let values = copy.values.as_ref().expect("a type that was excluded stays so");
        Ok(match values.info().is_same_type(info) {
            true if info.ops.is_copy => RestoredValues::Bytes(values),
            true => RestoredValues::Copies(values.try_clone()?),
            false => RestoredValues::Copies(migrated(values, info)?),
        })
    }

    /// Takes the excluded values that must survive out of their rows, and leaves defaults there.
    fn keep_excluded_values(&mut self, plan: &mut ChunkRestorePlan<'_>) {
        for SpanRestorePlan { component, span, source, .. } in &mut plan.spans {
            let RestoredValues::Defaults(defaults) = source else { continue };
            let table = self.registry.table(*component);
            for (index, &entity) in plan.saved.entities[*span].1.iter().enumerate() {
                let Some(at) = self.entities.locate(entity) else { continue };
                let Some(block) = table.get(at.chunk) else { continue };
                let (kept, default) = (block.row(at.row, table.size), defaults.address(index));
                // SAFETY: an excluded type is per-entity, so the row holds a value (ROWS), and the
                // list has one of that type for each of the span's entities. Both are ours alone.
                unsafe { ptr::swap_nonoverlapping(kept, default.cast_mut(), table.size) };
            }
        }
    }

    /// Frees each chunk that will not be patched in place. Gives, for each archetype, whether it
    /// lost one.
    fn free_chunks_not_kept(&mut self, plans: &[ChunkRestorePlan<'_>]) -> Vec<bool> {
        let mut lost = vec![false; self.archetypes.len()];
        let mut kept = plans.iter().filter(|plan| plan.in_place).map(|plan| plan.id).peekable();
        for id in (0..self.chunks.len() as u32).map(ChunkId) {
            if kept.next_if_eq(&id).is_none() && self.chunk(id).rows() > 0 {
                lost[self.chunk(id).archetype.index()] = true;
                self.drop_rows(id);
            }
        }
        lost
    }

    /// Carries out one chunk's plan. Gives whether its archetype's list of chunks has to be
    /// rebuilt.
    fn restore_chunk(&mut self, plan: &mut ChunkRestorePlan<'_>) -> bool {
        let (id, saved) = (plan.id, plan.saved);
        if plan.in_place {
            self.resize_chunk(id, self.chunk(id).capacity.max(saved.rows.next_power_of_two()));
            self.drop_spans_from(id, saved.entities.len());
        } else {
            self.revive_chunk(plan);
        }
        for span in plan.spans.drain(..) {
            self.restore_span(id, span);
        }

        let chunk = &mut self.chunks[id.index()];
        let had = chunk.rows();
        chunk.entities.resize(saved.rows, Entity::NULL);
        for (span, (order, entities)) in saved.entities.iter().enumerate() {
            if span * SPAN_ROWS >= had || chunk.order_stamps[span] != *order {
                chunk.entities[rows_in(span, saved.rows)].copy_from_slice(entities);
                chunk.order_stamps[span] = *order;
            }
        }
        chunk.order_stamps[saved.entities.len()..].fill(OrderStamps::default());
        had != saved.rows || chunk.position != saved.position
    }

    /// Makes a chunk with vacant blocks and no rows under the plan's id, which must not be in use.
    fn revive_chunk(&mut self, plan: &ChunkRestorePlan<'_>) {
        let (id, capacity) = (plan.id, plan.saved.rows.next_power_of_two());
        self.chunks.resize_with(self.chunks.len().max(id.index() + 1), Chunk::unused);
        let chunk = &mut self.chunks[id.index()];
        (chunk.archetype, chunk.shared) = (plan.saved.archetype, plan.shared.clone());
        chunk.set_capacity(capacity);
        for column in &plan.saved.columns {
            let block =
                self.pool.take(self.registry.table(column.component).block_layout(capacity));
            self.registry.replace_block(column.component, id, Some(block));
        }
    }

    /// Drops a chunk's per-entity values from span number `first` on.
    fn drop_spans_from(&mut self, id: ChunkId, first: usize) {
        let chunk = &self.chunks[id.index()];
        for span in first..chunk.rows().div_ceil(SPAN_ROWS) {
            let rows = rows_in(span, chunk.rows());
            for &component in &self.archetypes[chunk.archetype.index()].row_types {
                let table = self.registry.table(component);
                let block = table.block(id);
                // SAFETY: those rows are in use (ROWS), and the caller is about to cut them off.
                unsafe {
                    table.drop_values(
                        block.row(rows.start, table.size),
                        rows.len(),
                        &mut self.panic,
                    );
                    block.span(span).set_disabled_rows(0);
                }
            }
        }
    }

    /// Replaces a span's content in a chunk that still has its old length, or none if it is new.
    fn restore_span(&mut self, id: ChunkId, plan: SpanRestorePlan<'_>) {
        let (table, had) = (self.registry.table(plan.component), self.chunk(id).rows());
        let held = if had == 0 { 0 } else { rows_in(plan.span, table.values_in(had)).len() };
        let first = table.block(id).row(plan.span * SPAN_ROWS, table.size);
        // SAFETY: the span's first `held` rows are in use (ROWS), so all are vacant once those are
        // dropped. The block has room for the rows that the chunk had, and the source has the
        // column's type.
        unsafe {
            table.drop_values(first, held, &mut self.panic);
            match plan.source {
                RestoredValues::Bytes(values) => {
                    ptr::copy_nonoverlapping(values.address(0), first, values.count() * table.size);
                }
                RestoredValues::Copies(values) | RestoredValues::Defaults(values) => {
                    values.move_to(first)
                }
            }
            let span = table.block(id).span(plan.span);
            span.stamp(plan.changed);
            span.set_disabled_rows(plan.disabled_rows);
            for (row, &history) in (plan.span * SPAN_ROWS..).zip(&*plan.histories) {
                table.block(id).set_history(row, history);
            }
        }
    }

    /// Puts the chunks of the archetypes marked in `relist` back in their old order.
    fn restore_lists(&mut self, plans: &[ChunkRestorePlan<'_>], relist: &[bool]) {
        if !relist.contains(&true) {
            return;
        }
        for (archetype, _) in self.archetypes.iter_mut().zip(relist).filter(|(_, marked)| **marked)
        {
            archetype.take_chunks();
        }
        let mut listed: Vec<&ChunkRestorePlan<'_>> =
            plans.iter().filter(|plan| relist[plan.saved.archetype.index()]).collect();
        listed.cold_sort_by_key(|plan| plan.saved.position);
        listed.into_iter().for_each(|plan| self.list_chunk(plan.id));
        let ids = (0..self.chunks.len() as u32).rev().map(ChunkId);
        self.unused_chunks = ids.filter(|&id| self.chunk(id).rows() == 0).collect();
    }

    fn restore_entity_table(&mut self, state: &SnapshotData, same_era: bool) {
        let table = &mut self.entities;
        let comparable = if same_era { table.page_stamps.len() } else { 0 };
        table
            .records
            .resize(state.slots, EntityRecord { generation: 0, chunk: ChunkId::NONE, row: 0 });
        table.page_stamps.resize(state.pages.len(), Tick::NEVER);
        for (page, (stamp, records)) in state.pages.iter().enumerate() {
            if page >= comparable || table.page_stamps[page] != *stamp {
                table.records[page * PAGE_RECORDS..][..records.len()].copy_from_slice(records);
                table.page_stamps[page] = *stamp;
            }
        }
        (table.first_free, table.live) = (state.first_free, state.live);
    }
}

/// Converts values that were copied while their type was only loaded to the type that it has been
/// bound to since.
fn migrated(values: &Values, info: &Arc<TypeInfo>) -> Result<Values, Error> {
    require_role(values.info(), info)?;
    let (shape, stored) = (values.info().require_shape()?, values.to_encoded()?);
    Values::decode_from(info, shape, values.count(), &mut stored.decoder())
}
