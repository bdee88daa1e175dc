//! The chunks that a query matches, cached between structural changes (MATCHED), and the runs of
//! rows in them that pass its filters.

use std::ops::Range;
use std::sync::Arc;

use dotwork_storage::{ArchetypeId, ChunkId, SPAN_ROWS, Store, Tick};

use super::Plan;
use crate::context::Core;
use crate::job::Cost;

/// Up to this many rows, wider instructions cannot repay the call that reaches them.
const FEW_ROWS: usize = 16;

/// Consecutive rows of one chunk. There is at least one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub chunk: ChunkId,
    start: u32,
    end: u32,
}

impl Run {
    #[inline]
    fn new(chunk: ChunkId, rows: Range<usize>) -> Self {
        Self { chunk, start: rows.start as u32, end: rows.end as u32 }
    }

    #[inline]
    pub fn rows(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn spans(self) -> Range<usize> {
        self.start as usize / SPAN_ROWS..(self.end as usize).div_ceil(SPAN_ROWS)
    }
}

/// Every chunk whose archetype a plan accepts, in the order of iteration.
#[derive(Clone, Debug)]
pub(crate) struct Matches {
    pub plan: Arc<Plan>,
    pub cost: Arc<Cost>,
    /// Each is a whole chunk.
    pub chunks: Vec<Run>,
    /// For each chunk, how many spans come before it. Parallel work is cut by these numbers.
    first_spans: Vec<usize>,
    pub spans: usize,
    pub rows: usize,
    /// The only chunk and its length, if that is short and no row is filtered.
    pub few: Option<(ChunkId, u8)>,
}

impl Matches {
    fn new(plan: Arc<Plan>, cost: Arc<Cost>) -> Self {
        Self {
            plan,
            cost,
            chunks: Vec::new(),
            first_spans: Vec::new(),
            spans: 0,
            rows: 0,
            few: None,
        }
    }

    fn fill(&mut self, store: &Store, chunks: impl Iterator<Item = ChunkId>) {
        self.chunks.clear();
        self.first_spans.clear();
        (self.spans, self.rows) = (0, 0);
        for chunk in chunks {
            let rows = store.chunk(chunk).rows();
            self.chunks.push(Run::new(chunk, 0..rows));
            self.first_spans.push(self.spans);
            self.spans += rows.div_ceil(SPAN_ROWS);
            self.rows += rows;
        }
        self.few = match self.chunks[..] {
            [only] if self.rows <= FEW_ROWS && !self.plan.filters_rows => {
                Some((only.chunk, self.rows as u8))
            }
            _ => None,
        };
    }

    /// The same query, over the chunks that pass `keep`.
    pub fn narrowed(&self, store: &Store, keep: impl Fn(ChunkId) -> bool) -> Self {
        let mut narrowed = Self::new(self.plan.clone(), self.cost.clone());
        narrowed.fill(store, self.chunks.iter().map(|run| run.chunk).filter(|&chunk| keep(chunk)));
        narrowed
    }

    /// The rows of the spans numbered `spans`, chunk by chunk. With `whole_chunks`, a chunk is not
    /// cut but goes with its first span.
    pub fn pieces(&self, spans: Range<usize>, whole_chunks: bool) -> impl Iterator<Item = Run> {
        let Range { start, end } = spans;
        let first = match whole_chunks {
            true => self.first_spans.partition_point(|&first| first < start),
            false => self.first_spans.partition_point(|&first| first <= start).saturating_sub(1),
        };
        let chunks = self.chunks[first..].iter().zip(&self.first_spans[first..]);
        chunks.take_while(move |&(_, &first)| first < end).map(move |(&run, &first)| {
            let row = |span: usize| (span.saturating_sub(first) * SPAN_ROWS).min(run.rows().end);
            if whole_chunks { run } else { Run::new(run.chunk, row(start)..row(end)) }
        })
    }

    /// Appends to `runs` the rows of `piece` that pass the filters. `piece` starts at a span's start.
    pub fn sift(&self, store: &Store, piece: Run, since: Tick, runs: &mut Vec<Run>) {
        if !self.plan.filters_rows {
            return runs.push(piece);
        }
        for span in piece.spans() {
            let (mut mask, mut row) = (self.plan.rows(store, piece.chunk, span, since), 0);
            while mask != 0 {
                let gap = mask.trailing_zeros();
                let length = (mask >> gap).trailing_ones();
                let start = span * SPAN_ROWS + (row + gap) as usize;
                let run = Run::new(piece.chunk, start..start + length as usize);
                match runs.last_mut() {
                    Some(last) if last.chunk == run.chunk && last.end == run.start => {
                        last.end = run.end;
                    }
                    _ => runs.push(run),
                }
                mask = mask.unbounded_shr(gap + length);
                row += gap + length;
            }
        }
    }

    /// Every matching run. `spare` holds them if rows have to be filtered.
    #[inline]
    pub fn runs<'a>(&'a self, store: &Store, since: Tick, spare: &'a mut Vec<Run>) -> &'a [Run] {
        if !self.plan.filters_rows {
            return &self.chunks;
        }
        spare.clear();
        self.chunks.iter().for_each(|&chunk| self.sift(store, chunk, since, spare));
        spare
    }

    /// The matching rows of each span, as masks.
    pub fn masks(&self, store: &Store, since: Tick) -> impl Iterator<Item = u128> {
        self.chunks.iter().flat_map(move |run| {
            run.spans().map(move |span| self.plan.rows(store, run.chunk, span, since))
        })
    }

    pub fn count(&self, store: &Store, since: Tick) -> usize {
        match self.plan.filters_rows {
            true => self.masks(store, since).map(|mask| mask.count_ones() as usize).sum(),
            false => self.rows,
        }
    }
}

/// Keeps a plan's matches up to date with the one store that the plan was made for.
#[derive(Debug)]
pub(crate) struct MatchCache {
    matches: Arc<Matches>,
    /// Sorted in the order of iteration.
    archetypes: Vec<ArchetypeId>,
    /// How many of the store's archetypes have been tested.
    tested: usize,
    /// The world's, when the matches were made. No world reaches the initial value.
    epoch: u64,
    type_epoch: u64,
}

impl MatchCache {
    pub fn new(plan: Plan) -> Self {
        let matches = Arc::new(Matches::new(Arc::new(plan), Arc::default()));
        Self { matches, archetypes: Vec::new(), tested: 0, epoch: u64::MAX, type_epoch: 0 }
    }

    pub fn plan(&self) -> &Arc<Plan> {
        &self.matches.plan
    }

    #[inline]
    pub fn current(&mut self, core: &Core) -> &Arc<Matches> {
        if self.epoch != core.epoch() {
            self.refresh(core);
        }
        &self.matches
    }

    #[cold]
    fn refresh(&mut self, core: &Core) {
        let (store, known) = (core.store(), self.archetypes.len());
        let untested = store.archetypes()[self.tested..].iter();
        self.archetypes.extend(untested.filter(|a| self.matches.plan.accepts(a)).map(|a| a.id()));
        if self.archetypes.len() > known || self.type_epoch != store.type_epoch() {
            self.archetypes.sort_by(|&a, &b| store.compare_archetypes(a, b));
        }
        let chunks = self.archetypes.iter().flat_map(|&id| store.archetype(id).chunks());
        Arc::make_mut(&mut self.matches).fill(store, chunks.copied());
        self.tested = store.archetypes().len();
        (self.epoch, self.type_epoch) = (core.epoch(), store.type_epoch());
    }
}
