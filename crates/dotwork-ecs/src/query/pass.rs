//! One pass over a query's rows, down to the inner loop that calls the user's closure.
//!
//! Every method of a query that takes a closure ends here, on the calling thread or in a job:
//!
//! ```text
//! QueryPass::visit_all or visit_batch     work out which rows pass the filters
//!   QueryPass::visit_selected             choose the instructions
//!     with_avx2 or with_baseline          the two compiled copies of the inner loop
//!       visit_rows                        for each run: find its columns and stamp its spans
//!         LoopBody::visit                 for each row: make the item and call the closure
//! ```
//!
//! The last two steps and the closure are inlined into each copy, so the closure itself is compiled
//! for the baseline and for AVX2. That is the counterpart of Unity's Burst. The filters have been
//! applied by then, so the loop has no test for each row that would stop it from being vectorized.

#![allow(unsafe_code)]

use std::borrow::Cow;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;
use std::sync::Arc;
use std::time::Instant;

use dotwork_jobs::Simd;
use dotwork_storage::{ChunkId, SPAN_ROWS, Store, Tick};

use super::selection::{RowWord, SelectedRows, SelectionForm};
use super::{Fetch, MatchedChunks, QueryData, RowRun};

/// A chunk with fewer rows than this gets a loop that is quick to start, and is not unrolled.
const SHORT_ROWS: usize = 32;

/// How many runs have their columns found before the first of them is visited.
const RUNS_AT_ONCE: usize = 16;

/// The data of up to this many runs is likely to be in the cache, where prefetching only costs
/// time.
const CACHED_RUNS: usize = 64;

type Columns<D> = <<D as QueryData>::Fetch as Fetch>::Columns;

/// What the inner loop does with consecutive rows: call a closure [for each](PerEntity), or
/// [once for all](PerSlice).
///
/// Threads share a body, so it cannot change. Whatever does change is in `L`, the state of one
/// thread: a job's arguments, or a reduction's sum. A user's `FnMut` needs `&mut`, so it travels in
/// `L` too, and the body is then a small closure that calls it.
pub(crate) trait LoopBody<D: QueryData, L> {
    /// Whether the closure takes slices, and so can tell where one run ends and the next begins.
    const TAKES_SLICES: bool;

    /// A closure that takes slices needs even scattered rows listed as runs.
    const FORM: SelectionForm =
        if Self::TAKES_SLICES { SelectionForm::RunsOnly } else { SelectionForm::RunsAndWords };

    /// # Safety
    ///
    /// As for [`Fetch::slices`], for the length of the call.
    unsafe fn visit(&self, local: &mut L, columns: Columns<D>, rows: Range<usize>);
}

/// A loop body whose closure takes one entity's item, and the thread's state.
pub(crate) struct PerEntity<B>(pub B);

impl<D: QueryData, L, B: Fn(D::Item<'_>, &mut L)> LoopBody<D, L> for PerEntity<B> {
    const TAKES_SLICES: bool = false;

    #[inline(always)]
    unsafe fn visit(&self, local: &mut L, columns: Columns<D>, rows: Range<usize>) {
        for row in rows {
            D::Fetch::look_ahead(columns, row);
            // SAFETY: passed on to the caller. The closure cannot keep an item past its call.
            self.0(D::item(unsafe { D::Fetch::item(columns, row) }), local);
        }
    }
}

/// A loop body whose closure takes a run's slices, their length, and the thread's state.
pub(crate) struct PerSlice<B>(pub B);

impl<D: QueryData, L, B: Fn(D::Slices<'_>, usize, &mut L)> LoopBody<D, L> for PerSlice<B> {
    const TAKES_SLICES: bool = true;

    #[inline(always)]
    unsafe fn visit(&self, local: &mut L, columns: Columns<D>, rows: Range<usize>) {
        // SAFETY: passed on to the caller. The closure cannot keep the slices past its call.
        self.0(D::slices(unsafe { D::Fetch::slices(columns, rows.clone()) }), rows.len(), local);
    }
}

/// All that one pass over a query needs. Unlike the query, it can be shared between threads.
///
/// For parallel work the pass is cut into *batches*: the spans of all the matched chunks are
/// numbered in order, and each batch takes the same number of them. The cuts do not depend on the
/// number of workers, so no result does.
pub(crate) struct QueryPass<'a, D: QueryData> {
    pub store: &'a Store,
    /// Current for `store`, and made from the same terms as `fetch` (MATCHED).
    pub matches: Cow<'a, Arc<MatchedChunks>>,
    pub(super) fetch: D::Fetch,
    /// Change filters pass what is newer than this.
    pub(super) since: Tick,
    /// The stamp for the spans that the pass writes.
    pub(super) now: Tick,
    pub(super) simd: Simd,
    /// Spans in a batch, if the user chose a number.
    pub(super) grain: Option<usize>,
}

impl<D: QueryData> QueryPass<'_, D> {
    /// The same pass with no lifetime, for a job that outlasts its system.
    ///
    /// # Safety
    ///
    /// The result must be dropped before the store is dropped or borrowed exclusively.
    pub unsafe fn detach(self) -> QueryPass<'static, D> {
        let Self { store, matches, fetch, since, now, simd, grain } = self;
        // SAFETY: passed on to the caller.
        let store = unsafe { &*ptr::from_ref(store) };
        let matches = Cow::Owned(matches.into_owned());
        QueryPass { store, matches, fetch, since, now, simd, grain }
    }

    /// By default there are about 32 batches, so that uneven ones still balance.
    #[inline]
    fn spans_per_batch(&self) -> usize {
        self.grain.unwrap_or((self.matches.spans / 32).clamp(1, 64))
    }

    /// How many batches there are. A query with no rows has one, which is empty.
    #[inline]
    pub fn batch_count(&self) -> usize {
        self.matches.spans.div_ceil(self.spans_per_batch()).max(1)
    }

    #[inline]
    fn spans_of(&self, batch: usize) -> Range<usize> {
        let length = self.spans_per_batch();
        batch * length..self.matches.spans.min((batch + 1) * length)
    }

    /// How many rows pass the query's filters.
    pub fn count(&self) -> usize {
        self.matches.count(self.store, self.since)
    }

    /// How many rows of one batch pass the query's filters.
    pub fn count_batch(&self, batch: usize) -> usize {
        let (spans, whole_chunks) = (self.spans_of(batch), D::Fetch::WRITES_CHUNK);
        self.matches.count_in_spans(self.store, self.since, spans, whole_chunks)
    }

    /// Visits every matching row.
    ///
    /// # Safety
    ///
    /// During the call, nothing else may write what the query reaches or reach what it writes.
    #[inline]
    pub unsafe fn visit_all<L, B: LoopBody<D, L>>(&self, body: &B, local: &mut L) {
        let matches: &MatchedChunks = &self.matches;
        let selection =
            matches.plan.filters_rows.then(|| matches.select(self.store, self.since, B::FORM));
        let rows = selection.as_ref().map_or(SelectedRows::whole(&matches.chunks), |it| it.rows());
        // SAFETY: the rows come from the matches (MATCHED). The rest is passed on to the caller.
        unsafe { self.visit_selected(rows, body, local) }
    }

    /// As [`visit_all`](Self::visit_all), but a query of a few rows takes the shortcut of
    /// [`visit_few_rows`]. That costs one more copy of the closure's code.
    ///
    /// # Safety
    ///
    /// As for `visit_all`.
    #[inline(always)]
    pub unsafe fn visit_few_or_all<L>(&self, body: &impl LoopBody<D, L>, local: &mut L) {
        // SAFETY: `few_rows` comes from the matches (MATCHED). The rest is passed on to the caller.
        unsafe {
            match self.matches.few_rows {
                Some(few_rows) => {
                    visit_few_rows(self.store, self.fetch, few_rows, self.now, body, local)
                }
                None => self.visit_all(body, local),
            }
        }
    }

    /// Visits the matching rows of one batch. With `take_sample`, the first batch is timed on
    /// behalf of them all.
    ///
    /// # Safety
    ///
    /// As for [`visit_all`](Self::visit_all), but other threads may visit other batches.
    pub unsafe fn visit_batch<L, B: LoopBody<D, L>>(
        &self,
        batch: usize,
        take_sample: bool,
        body: &B,
        local: &mut L,
    ) {
        let started = (take_sample && batch == 0).then(Instant::now);
        let (matches, spans): (&MatchedChunks, _) = (&self.matches, self.spans_of(batch));
        let mut pieces = matches.pieces(spans.clone(), D::Fetch::WRITES_CHUNK);
        // SAFETY: the rows come from the matches (MATCHED). Two batches share no row, and no chunk
        // if the query writes a chunk's value. The rest is passed on to the caller.
        let mut visit = |rows: SelectedRows<'_>| unsafe { self.visit_selected(rows, body, local) };
        if matches.plan.filters_rows {
            visit(matches.plan.select(self.store, &mut pieces, self.since, B::FORM).rows());
        } else {
            for piece in pieces {
                visit(SelectedRows::whole(&[piece]));
            }
        }
        let rows = match matches.chunks.first() {
            Some(chunk) if D::Fetch::WRITES_CHUNK => chunk.rows().len(),
            _ => matches.rows.min(spans.len() * SPAN_ROWS),
        };
        matches.cost.record(started, rows);
    }

    /// Calls the copy of the inner loop that suits the processor.
    ///
    /// # Safety
    ///
    /// The rows must be current (MATCHED). The rest is as for [`visit_all`](Self::visit_all).
    #[inline]
    unsafe fn visit_selected<L, B: LoopBody<D, L>>(
        &self,
        rows: SelectedRows<'_>,
        body: &B,
        local: &mut L,
    ) {
        let Self { store, fetch, now, .. } = *self;
        #[cfg(target_arch = "x86_64")]
        if self.simd.is_avx2() {
            // SAFETY: `Simd` proves that the processor has AVX2. The rest is passed on to the
            // caller.
            return unsafe { with_avx2(store, fetch, &rows, now, body, local) };
        }
        // SAFETY: passed on to the caller.
        unsafe { with_baseline(store, fetch, &rows, now, body, local) }
    }
}

/// Visits a query that is a few rows of one chunk, as that of a player or a camera is. The loop is
/// inlined into the caller, since a call of the inner loop would take longer than the rows do.
///
/// # Safety
///
/// The chunk and its length must be [`MatchedChunks::few_rows`] of the query that `fetch` belongs
/// to, and current for `store` (MATCHED). The rest is as for [`QueryPass::visit_all`].
#[inline(always)]
pub(super) unsafe fn visit_few_rows<D: QueryData, L>(
    store: &Store,
    fetch: D::Fetch,
    (chunk, rows): (ChunkId, u8),
    now: Tick,
    body: &impl LoopBody<D, L>,
    local: &mut L,
) {
    // SAFETY: the chunk has the query's types, and its rows all match and lie in its first span
    // (MATCHED). The rest is passed on to the caller.
    unsafe {
        let columns = D::Fetch::open(fetch.tables(store), chunk).unwrap_unchecked();
        D::Fetch::stamp(columns, 0, now);
        body.visit(local, columns, 0..rows.into());
    }
}

/// The columns of a matched chunk.
#[inline(always)]
pub(super) fn open_chunk<F: Fetch>(tables: F::Tables<'_>, chunk: ChunkId) -> F::Columns {
    F::open(tables, chunk).expect("a matched chunk has the query's types")
}

/// Stamps the written columns in the span of a word, so that change filters will pass it.
///
/// # Safety
///
/// The word must be current, and of the chunk that has these columns (MATCHED).
#[inline(always)]
pub(super) unsafe fn stamp_word<F: Fetch>(columns: F::Columns, word: RowWord, now: Tick) {
    // SAFETY: the word has a row, and it is in use (MATCHED).
    unsafe { F::stamp(columns, word.first_row / SPAN_ROWS, now) }
}

/// Calls `visit` with each row of the words, after stamping its span.
///
/// # Safety
///
/// As for [`stamp_word`], for each word.
#[inline(always)]
unsafe fn for_each_row<F: Fetch>(
    columns: F::Columns,
    words: &[RowWord],
    now: Tick,
    mut visit: impl FnMut(usize),
) {
    for &word in words {
        // SAFETY: passed on to the caller.
        unsafe { stamp_word::<F>(columns, word, now) };
        let mut left = word;
        while left.bits != 0 {
            visit(left.take_row());
        }
    }
}

/// Stamps the written columns in each span of a run, so that change filters will pass them.
///
/// # Safety
///
/// The run must be current, and of the chunk that has these columns (MATCHED).
#[inline(always)]
pub(super) unsafe fn stamp_run<F: Fetch>(columns: F::Columns, run: RowRun, now: Tick) {
    // SAFETY: the run has rows, and they are in use (MATCHED).
    let stamp = |span: usize| unsafe { F::stamp(columns, span, now) };
    let (first, last) = (run.rows().start / SPAN_ROWS, (run.rows().end - 1) / SPAN_ROWS);
    // A short run should not pay to set up a loop.
    stamp(first);
    if last != first {
        (first + 1..last + 1).for_each(stamp);
    }
}

/// The inner loop. It has a branch for each of three kinds of run: scattered, short and long.
///
/// # Safety
///
/// The rows must be current for the tables' store (MATCHED). The rest is as for
/// [`QueryPass::visit_all`].
#[inline(always)]
unsafe fn visit_rows<D: QueryData, L, B: LoopBody<D, L>>(
    tables: <D::Fetch as Fetch>::Tables<'_>,
    rows: SelectedRows<'_>,
    now: Tick,
    body: &B,
    local: &mut L,
) {
    let is_scattered = !B::TAKES_SLICES && rows.is_scattered();
    // The runs that a filter picks out have gaps between them, so the processor's own prefetching
    // does not find them.
    let must_prefetch = rows.runs.len() > CACHED_RUNS || B::TAKES_SLICES && rows.is_filtered();
    for (group, runs) in rows.runs.chunks(RUNS_AT_ONCE).enumerate() {
        // Each chunk's columns lie at addresses that the processor cannot foresee. Finding those of
        // several runs before visiting any lets the waits for memory overlap.
        let mut opened = [const { MaybeUninit::<Columns<D>>::uninit() }; RUNS_AT_ONCE];
        for (slot, run) in opened.iter_mut().zip(runs) {
            let columns = *slot.write(open_chunk::<D::Fetch>(tables, run.chunk));
            if must_prefetch {
                D::Fetch::prefetch(columns, run.rows());
            }
        }
        for (index, (slot, &run)) in opened.iter().zip(runs).enumerate() {
            // SAFETY: the loop above wrote a slot for each run. The rest is passed on to the
            // caller.
            unsafe {
                let columns = slot.assume_init();
                if is_scattered && let words @ [_, ..] = rows.words_of(group * RUNS_AT_ONCE + index)
                {
                    for_each_row::<D::Fetch>(
                        columns,
                        words,
                        now,
                        #[inline(always)]
                        |row| body.visit(local, columns, row..row + 1),
                    );
                } else if let Range { start: 0, end: end @ ..SHORT_ROWS } = run.rows() {
                    D::Fetch::stamp(columns, 0, now);
                    body.visit(local, columns, 0..end);
                } else {
                    stamp_run::<D::Fetch>(columns, run, now);
                    body.visit(local, columns, run.rows());
                }
            }
        }
    }
}

/// Declares one compiled copy of [`visit_rows`], whose safety contract it has.
///
/// `body` and `local` are parameters of their own, and not fields of a struct. A reference that is
/// a parameter tells the optimizer that writes to components cannot change what it points to, so
/// the values that the closure captured can stay in registers.
macro_rules! inner_loop {
    ($(#[$attribute:meta])* $name:ident) => {
        $(#[$attribute])*
        unsafe fn $name<D: QueryData, L, B: LoopBody<D, L>>(
            store: &Store,
            fetch: D::Fetch,
            rows: &SelectedRows<'_>,
            now: Tick,
            body: &B,
            local: &mut L,
        ) {
            // SAFETY: passed on to the caller.
            unsafe { visit_rows(fetch.tables(store), *rows, now, body, local) }
        }
    };
}

inner_loop!(
    #[inline(never)]
    with_baseline
);
inner_loop!(
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    #[inline(never)]
    with_avx2
);
