//! The list of the chunks that a query matches. `cache` keeps it up to date between structural
//! changes (MATCHED), so a pass starts from this list and never looks at an archetype.
//!
//! The list also numbers the spans of all its chunks in order. Parallel work is cut by those
//! numbers:
//!
//! ```text
//! chunks       │ 300 rows     │ 20 │ 256 rows │
//! spans        │ 0  │ 1  │ 2  │ 3  │ 4  │ 5   │
//! first_spans    0              3    4
//! ```

use std::ops::Range;
use std::sync::Arc;

use dotwork_storage::{ChunkId, SPAN_ROWS, Store, Tick};

use super::QueryPlan;
use super::cost::CostModel;
use super::selection::{RowRun, RowSelection, SelectionForm};

/// For up to this many rows, AVX2 saves less time than it takes to call the inner loop.
const FEW_ROWS: usize = 16;

/// Every chunk whose archetype a plan accepts, in the order of iteration. A job holds it through an
/// `Arc`, since the job may outlast its query.
#[derive(Clone, Debug)]
pub(crate) struct MatchedChunks {
    pub plan: Arc<QueryPlan>,
    pub cost: Arc<CostModel>,
    /// A run for each chunk, of all its rows.
    pub chunks: Vec<RowRun>,
    /// For each chunk, how many spans come before it. Parallel work is cut by these numbers.
    first_spans: Vec<usize>,
    /// How many spans the chunks have in all.
    pub spans: usize,
    /// How many rows the chunks have in all, before filters on bits and stamps.
    pub rows: usize,
    /// The chunk and its length, if there is only one, it is short, and no filter tests its rows.
    pub few_rows: Option<(ChunkId, u8)>,
}

impl MatchedChunks {
    pub(super) fn new(plan: Arc<QueryPlan>, cost: Arc<CostModel>) -> Self {
        Self {
            plan,
            cost,
            chunks: Vec::new(),
            first_spans: Vec::new(),
            spans: 0,
            rows: 0,
            few_rows: None,
        }
    }

    /// Replaces the whole list.
    pub(super) fn fill(&mut self, store: &Store, chunks: impl Iterator<Item = ChunkId>) {
        self.chunks.clear();
        self.first_spans.clear();
        (self.spans, self.rows) = (0, 0);
        for chunk in chunks {
            let rows = store.chunk(chunk).rows();
            self.chunks.push(RowRun::new(chunk, 0..rows));
            self.first_spans.push(self.spans);
            self.spans += rows.div_ceil(SPAN_ROWS);
            self.rows += rows;
        }
        self.update_few_rows();
    }

    /// Lists `chunk` as it is now in place of entry number `index`. Gives whether that changed the
    /// number of spans, so that later entries had to be renumbered.
    pub(super) fn replace(&mut self, store: &Store, index: usize, chunk: ChunkId) -> bool {
        let new = RowRun::new(chunk, 0..store.chunk(chunk).rows());
        let old = std::mem::replace(&mut self.chunks[index], new);
        self.rows = self.rows - old.rows().len() + new.rows().len();
        self.renumber(index + 1, old.spans().len(), new.spans().len());
        self.update_few_rows();
        old.spans().len() != new.spans().len()
    }

    /// Lists `chunks` in place of the entries in `range`.
    pub(super) fn splice(&mut self, store: &Store, range: Range<usize>, chunks: &[ChunkId]) {
        let span_at = |index: usize| self.first_spans.get(index).copied().unwrap_or(self.spans);
        let (first_span, end_span) = (span_at(range.start), span_at(range.end));
        let runs = chunks.iter().map(|&chunk| RowRun::new(chunk, 0..store.chunk(chunk).rows()));
        let old_runs = self.chunks.splice(range.clone(), runs.clone());
        self.rows -= old_runs.map(|run| run.rows().len()).sum::<usize>();
        let mut spans = 0;
        let first_spans = runs.map(|run| {
            let before = spans;
            self.rows += run.rows().len();
            spans += run.spans().len();
            first_span + before
        });
        self.first_spans.splice(range.clone(), first_spans);
        self.renumber(range.start + chunks.len(), end_span - first_span, spans);
        self.update_few_rows();
    }

    /// Renumbers the spans from entry number `index` on, after `old` spans before it have become
    /// `new`.
    fn renumber(&mut self, index: usize, old: usize, new: usize) {
        if old != new {
            let later = self.first_spans[index..].iter_mut().chain([&mut self.spans]);
            later.for_each(|span| *span = span.wrapping_add(new.wrapping_sub(old)));
        }
    }

    fn update_few_rows(&mut self) {
        self.few_rows = match self.chunks[..] {
            [only] if self.rows <= FEW_ROWS && !self.plan.filters_rows => {
                Some((only.chunk, self.rows as u8))
            }
            _ => None,
        };
    }

    /// The same query over some of its chunks, which must be in order (MATCHED).
    pub fn narrowed(&self, store: &Store, chunks: impl Iterator<Item = ChunkId>) -> Self {
        let mut narrowed = Self::new(self.plan.clone(), self.cost.clone());
        narrowed.fill(store, chunks);
        narrowed
    }

    /// The rows of the spans numbered `spans`, as one *piece* for each chunk that they touch.
    ///
    /// With `whole_chunks`, no chunk is cut: all of it belongs to the range that has its first
    /// span. A query that writes a chunk component needs that, or two threads would write one
    /// value.
    pub fn pieces(&self, spans: Range<usize>, whole_chunks: bool) -> impl Iterator<Item = RowRun> {
        let Range { start, end } = spans;
        let first = match whole_chunks {
            true => self.first_spans.partition_point(|&first| first < start),
            false => self.first_spans.partition_point(|&first| first <= start).saturating_sub(1),
        };
        let chunks = self.chunks[first..].iter().zip(&self.first_spans[first..]);
        chunks.take_while(move |&(_, &first)| first < end).map(move |(&run, &first)| {
            let row = |span: usize| (span.saturating_sub(first) * SPAN_ROWS).min(run.rows().end);
            if whole_chunks { run } else { RowRun::new(run.chunk, row(start)..row(end)) }
        })
    }

    /// Every matching row.
    pub fn select(&self, store: &Store, since: Tick, form: SelectionForm) -> Arc<RowSelection> {
        self.plan.select(store, &mut self.chunks.iter().copied(), since, form)
    }

    /// The matching rows of each span, as masks.
    pub fn masks(&self, store: &Store, since: Tick) -> impl Iterator<Item = u128> {
        self.chunks.iter().flat_map(move |run| {
            run.spans().map(move |span| self.plan.mask(store, run.chunk, span, since))
        })
    }

    /// How many rows of the spans numbered `spans` pass the filters. `whole_chunks` is as for
    /// [`pieces`](Self::pieces).
    pub fn count_in_spans(
        &self,
        store: &Store,
        since: Tick,
        spans: Range<usize>,
        whole_chunks: bool,
    ) -> usize {
        let pieces = self.pieces(spans, whole_chunks);
        if !self.plan.filters_rows {
            return pieces.map(|piece| piece.rows().len()).sum();
        }
        let masks = pieces.flat_map(|piece| {
            piece.spans().map(move |span| self.plan.mask(store, piece.chunk, span, since))
        });
        masks.map(|mask| mask.count_ones() as usize).sum()
    }

    /// How many rows pass the filters.
    pub fn count(&self, store: &Store, since: Tick) -> usize {
        if !self.plan.filters_rows {
            return self.rows;
        }
        let mut count = 0;
        for &chunk in &self.chunks {
            self.plan.for_each_masks(store, chunk, since, |_, masks| {
                count += masks.iter().map(|mask| mask.count_ones() as usize).sum::<usize>();
            });
        }
        count
    }
}
