//! Applies a plan's tests on rows: enabled bits, and the stamps that change filters compare.
//!
//! The store keeps both for each span of 128 rows, so the answer for a whole span is one `u128`,
//! its *mask*, with a set bit for each row that matches. Change filters add bits to the mask,
//! because they combine by "or". Filters on enabled bits then take bits away.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::sync::Arc;

use dotwork_storage::{
    Block, ChunkId, ComponentId, Location, Role, SPAN_ROWS, SpanHeader, Store, Tick,
};

use super::plan::QueryPlan;
use super::selection::{RowRun, RowSelection, SelectionForm};

impl QueryPlan {
    /// The rows of `pieces` that pass the filters. Each piece must start at the start of a span, in
    /// a chunk that the plan accepts.
    pub fn select(
        &self,
        store: &Store,
        pieces: &mut dyn Iterator<Item = RowRun>,
        since: Tick,
        form: SelectionForm,
    ) -> Arc<RowSelection> {
        self.selections.build(|selection| {
            for piece in pieces {
                if self.filters_rows {
                    self.for_each_masks(store, piece, since, |first, masks| {
                        selection.push_masks(store, piece, first, masks, form);
                    });
                } else {
                    selection.push_run(piece);
                }
            }
        })
    }

    /// The mask of span number `span` of a chunk that the plan accepts.
    pub fn mask(&self, store: &Store, chunk: ChunkId, span: usize, since: Tick) -> u128 {
        let mut mask = [0];
        self.fill_masks(store, chunk, span, since, &mut mask);
        mask[0]
    }

    /// Works out the masks of all the spans of `piece`, several at a time. Calls `visit` with the
    /// number of the first span of each such group, and the group's masks.
    #[inline]
    pub fn for_each_masks(
        &self,
        store: &Store,
        piece: RowRun,
        since: Tick,
        mut visit: impl FnMut(usize, &[u128]),
    ) {
        const AT_ONCE: usize = 64;

        let spans = piece.spans();
        if spans.len() == 1 {
            return visit(spans.start, &[self.mask(store, piece.chunk, spans.start, since)]);
        }
        let mut masks = [0; AT_ONCE];
        for first in spans.clone().step_by(AT_ONCE) {
            let masks = &mut masks[..AT_ONCE.min(spans.end - first)];
            self.fill_masks(store, piece.chunk, first, since, masks);
            visit(first, masks);
        }
    }

    /// Works out the masks of the spans from number `first` on. The outer loops are over the terms,
    /// so that each term's column is found once.
    #[inline(always)]
    fn fill_masks(
        &self,
        store: &Store,
        id: ChunkId,
        first: usize,
        since: Tick,
        masks: &mut [u128],
    ) {
        let (chunk, last) = (store.chunk(id), first + masks.len() - 1);
        assert!(last * SPAN_ROWS < chunk.rows(), "a query visited a span that is not in use");
        // SAFETY: every span up to `last` has a row in use, and no later one is asked for.
        let column = |&component: &ComponentId| unsafe { SpanHeaders::of(store, id, component) };
        if self.filters_by_history() {
            let reordered =
                |span: usize| self.reordered && chunk.order_stamps(span).reordered > since;
            update(masks, first, |span, _| all_if(reordered(span)));
            for column in self.changed.iter().filter_map(column) {
                update(masks, first, |span, mask| {
                    let changed = column.at(span).map_or(Tick::NEVER, SpanHeader::changed);
                    mask | all_if(changed.max(chunk.order_stamps(span).entered) > since)
                });
            }
            for column in self.hinted.iter().filter_map(column) {
                update(masks, first, |span, mask| {
                    let order = chunk.order_stamps(span);
                    let written = column.at(span).map_or(0, |it| it.hinted_rows(since));
                    // A hint names rows, so it says nothing once entities have changed places
                    // (HINT).
                    let is_outdated = written != 0 && order.reordered > since;
                    mask | written | all_if(is_outdated || order.entered > since)
                });
            }
            for filter in &self.exact {
                let Some(column) = column(&filter.component) else { continue };
                update(masks, first, |span, mask| {
                    // No row's stamps are later than both of its span's (TRACKED).
                    let entered = chunk.order_stamps(span).entered;
                    let header = column.at(span).filter(|it| it.changed().max(entered) > since);
                    mask | header
                        .and_then(SpanHeader::row_stamps)
                        .map_or(0, |it| filter.rows(it, since))
                });
            }
        } else {
            masks.fill(u128::MAX);
        }
        for column in self.enabled.iter().filter_map(column) {
            update(masks, first, |span, mask| mask & column.enabled_rows(span));
        }
        for column in self.disabled.iter().filter_map(column) {
            update(masks, first, |span, mask| mask & !column.enabled_rows(span));
        }
        for group in &self.any_enabled {
            update(masks, first, |span, mask| {
                let columns = group.iter().filter_map(column);
                mask & columns.fold(0, |any, column| any | column.enabled_rows(span))
            });
        }
        // A chunk's last span may be only partly in use.
        masks[last - first] &= chunk.rows_of_span(last);
    }

    /// Whether the entity at `at` matches.
    #[inline]
    pub fn accepts_row(&self, store: &Store, at: Location, since: Tick) -> bool {
        let (span, bit) = (at.row / SPAN_ROWS, at.row % SPAN_ROWS);
        self.accepts(store.archetype(store.chunk(at.chunk).archetype()))
            && (!self.filters_rows || self.mask(store, at.chunk, span, since) >> bit & 1 == 1)
    }
}

/// The span headers of one type in one chunk.
#[derive(Clone, Copy)]
struct SpanHeaders<'a> {
    /// A shared component has none.
    block: Option<Block>,
    /// A chunk component has one header, for all the chunk's rows.
    is_per_chunk: bool,
    store: PhantomData<&'a Store>,
}

impl<'a> SpanHeaders<'a> {
    /// `None` if the chunk lacks the type.
    ///
    /// # Safety
    ///
    /// The result may be asked only about spans that have a row in use.
    #[inline]
    unsafe fn of(store: &'a Store, chunk: ChunkId, component: ComponentId) -> Option<Self> {
        let archetype = store.archetype(store.chunk(chunk).archetype());
        archetype.contains(component).then(|| Self {
            block: store.blocks(component).get(chunk),
            is_per_chunk: store.info(component).role() == Role::PerChunk,
            store: PhantomData,
        })
    }

    #[inline(always)]
    fn at(self, span: usize) -> Option<&'a SpanHeader> {
        // SAFETY: the span has a row in use, so it lies within the chunk's block (BLOCKS).
        Some(unsafe { self.block?.span(if self.is_per_chunk { 0 } else { span }) })
    }

    #[inline(always)]
    fn enabled_rows(self, span: usize) -> u128 {
        !self.at(span).map_or(0, SpanHeader::disabled_rows)
    }
}

/// Replaces each mask with what `new` gives for the span's number and the old mask.
#[inline(always)]
fn update(masks: &mut [u128], first: usize, new: impl Fn(usize, u128) -> u128) {
    masks.iter_mut().enumerate().for_each(|(index, mask)| *mask = new(first + index, *mask));
}

#[inline(always)]
fn all_if(passes: bool) -> u128 {
    if passes { u128::MAX } else { 0 }
}
