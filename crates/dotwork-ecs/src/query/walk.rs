//! The inner loop. It is compiled twice with the user's closure inside, for the baseline and for
//! AVX2. Filters have been applied by then, so it holds no test that would stop it vectorizing.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ops::Range;

use dotwork_jobs::Simd;
use dotwork_storage::{ChunkId, SPAN_ROWS, Store, Tick};

use super::selection::{Form, Rows, Word};
use super::{Fetch, Matches, QueryData, Run};

/// A chunk with fewer rows than this gets a loop that is quick to start, and is not unrolled.
const SHORT_ROWS: usize = 32;

/// How many runs are opened before the first of them is visited.
const RUNS_AT_ONCE: usize = 16;

/// The data of up to this many runs is likely to be in the cache, where prefetching only costs time.
const CACHED_RUNS: usize = 64;

type Columns<D> = <<D as QueryData>::Fetch as Fetch>::Columns;

/// A closure, and the form in which it takes its rows. `L` is what it may change.
pub(crate) trait Visit<D: QueryData, L> {
    /// Whether the closure can tell where runs are cut.
    const SEES_RUNS: bool;

    /// # Safety
    ///
    /// As for [`Fetch::slices`], for the length of the call.
    unsafe fn visit(&self, local: &mut L, columns: Columns<D>, rows: Range<usize>);
}

/// A closure that takes one entity at a time.
pub(crate) struct Each<B>(pub B);

impl<D: QueryData, L, B: Fn(D::Item<'_>, &mut L)> Visit<D, L> for Each<B> {
    const SEES_RUNS: bool = false;

    #[inline(always)]
    unsafe fn visit(&self, local: &mut L, columns: Columns<D>, rows: Range<usize>) {
        for row in rows {
            D::Fetch::look_ahead(columns, row);
            // SAFETY: passed on to the caller. The closure cannot keep an item past its call.
            self.0(D::item(unsafe { D::Fetch::item(columns, row) }), local);
        }
    }
}

/// A closure that takes slices.
pub(crate) struct Sliced<B>(pub B);

impl<D: QueryData, L, B: Fn(D::Slices<'_>, &mut L)> Visit<D, L> for Sliced<B> {
    const SEES_RUNS: bool = true;

    #[inline(always)]
    unsafe fn visit(&self, local: &mut L, columns: Columns<D>, rows: Range<usize>) {
        // SAFETY: passed on to the caller. The closure cannot keep the slices past its call.
        self.0(D::slices(unsafe { D::Fetch::slices(columns, rows) }), local);
    }
}

/// As [`Each`], for a closure that changes. It is the first half of the local state.
pub(crate) struct EachMut;

impl<D: QueryData, L, B: FnMut(D::Item<'_>, &mut L)> Visit<D, (B, L)> for EachMut {
    const SEES_RUNS: bool = false;

    #[inline(always)]
    unsafe fn visit(&self, (body, local): &mut (B, L), columns: Columns<D>, rows: Range<usize>) {
        for row in rows {
            D::Fetch::look_ahead(columns, row);
            // SAFETY: as for `Each`.
            body(D::item(unsafe { D::Fetch::item(columns, row) }), local);
        }
    }
}

/// As [`Sliced`], for a closure that changes. It is the first half of the local state.
pub(crate) struct SlicedMut;

impl<D: QueryData, L, B: FnMut(D::Slices<'_>, &mut L)> Visit<D, (B, L)> for SlicedMut {
    const SEES_RUNS: bool = true;

    #[inline(always)]
    unsafe fn visit(&self, (body, local): &mut (B, L), columns: Columns<D>, rows: Range<usize>) {
        // SAFETY: as for `Sliced`.
        body(D::slices(unsafe { D::Fetch::slices(columns, rows) }), local);
    }
}

/// As [`EachMut`], where the closure is the whole of the local state.
pub(super) struct EachAlone;

impl<D: QueryData, B: FnMut(D::Item<'_>)> Visit<D, B> for EachAlone {
    const SEES_RUNS: bool = false;

    #[inline(always)]
    unsafe fn visit(&self, body: &mut B, columns: Columns<D>, rows: Range<usize>) {
        for row in rows {
            D::Fetch::look_ahead(columns, row);
            // SAFETY: as for `Each`.
            body(D::item(unsafe { D::Fetch::item(columns, row) }));
        }
    }
}

/// As [`SlicedMut`], where the closure is the whole of the local state.
pub(super) struct SlicedAlone;

impl<D: QueryData, B: FnMut(D::Slices<'_>)> Visit<D, B> for SlicedAlone {
    const SEES_RUNS: bool = true;

    #[inline(always)]
    unsafe fn visit(&self, body: &mut B, columns: Columns<D>, rows: Range<usize>) {
        // SAFETY: as for `Sliced`.
        body(D::slices(unsafe { D::Fetch::slices(columns, rows) }));
    }
}

/// All that one pass over a query needs. Threads share it.
#[derive(Clone, Copy)]
pub(crate) struct Walk<'a, F> {
    pub store: &'a Store,
    /// Current for `store`, and made from the same terms as `fetch` (MATCHED).
    pub matches: &'a Matches,
    pub fetch: F,
    pub since: Tick,
    pub now: Tick,
    pub simd: Simd,
}

impl<F: Fetch> Walk<'_, F> {
    /// Visits every matching row.
    ///
    /// # Safety
    ///
    /// During the call, nothing else may write what the query reaches or reach what it writes.
    #[inline]
    pub unsafe fn all<D: QueryData<Fetch = F>, L, V: Visit<D, L>>(self, body: &V, local: &mut L) {
        let selection = (self.matches.plan.filters_rows)
            .then(|| self.matches.select(self.store, self.since, form::<D, L, V>()));
        let rows = selection.as_ref().map_or(Rows::whole(&self.matches.chunks), |it| it.rows());
        // SAFETY: passed on to the caller.
        unsafe { self.rows(rows, body, local) }
    }

    /// Does [`all`](Self::all) in place if the query is a few rows of one chunk, as many are, and gives
    /// whether it was. Choosing the instructions and calling the loop would take longer than the rows.
    ///
    /// # Safety
    ///
    /// As for `all`.
    #[inline(always)]
    pub unsafe fn all_if_few<D: QueryData<Fetch = F>, L>(
        self,
        body: &impl Visit<D, L>,
        local: &mut L,
    ) -> bool {
        let Some((chunk, rows)) = self.matches.few else { return false };
        // SAFETY: the chunk has the query's types, and its rows all match and lie in its first span
        // (MATCHED); the rest is the caller's promise.
        unsafe {
            let columns = F::open(self.fetch.tables(self.store), chunk).unwrap_unchecked();
            F::stamp(columns, 0, self.now);
            body.visit(local, columns, 0..rows.into());
        }
        true
    }

    /// Visits the matching rows of the spans numbered `spans`.
    ///
    /// # Safety
    ///
    /// As for [`all`](Self::all), but other threads may visit other spans.
    pub unsafe fn spans<D: QueryData<Fetch = F>, L, V: Visit<D, L>>(
        self,
        spans: Range<usize>,
        body: &V,
        local: &mut L,
    ) {
        let (plan, mut pieces) = (&self.matches.plan, self.matches.pieces(spans, F::WRITES_CHUNK));
        // SAFETY: passed on to the caller. Pieces of different spans share no row, and no chunk if
        // the query writes a chunk's value.
        let mut visit = |rows: Rows<'_>| unsafe { self.rows(rows, body, local) };
        if plan.filters_rows {
            visit(plan.select(self.store, &mut pieces, self.since, form::<D, L, V>()).rows());
        } else {
            pieces.for_each(|piece| visit(Rows::whole(&[piece])));
        }
    }

    /// Chooses the loop. The rows must be current (MATCHED), and the rest is as for `all`.
    #[inline]
    unsafe fn rows<D: QueryData<Fetch = F>, L, V: Visit<D, L>>(
        self,
        rows: Rows<'_>,
        body: &V,
        local: &mut L,
    ) {
        let Self { store, fetch, now, .. } = self;
        #[cfg(target_arch = "x86_64")]
        if self.simd.is_avx2() {
            // SAFETY: `Simd` proves that the processor has AVX2; the rest is the caller's promise.
            return unsafe { with_avx2(store, fetch, &rows, now, body, local) };
        }
        // SAFETY: passed on to the caller.
        unsafe { with_baseline(store, fetch, &rows, now, body, local) }
    }
}

/// The form of selection that a closure can take.
const fn form<D: QueryData, L, V: Visit<D, L>>() -> Form {
    if V::SEES_RUNS { Form::RunsOnly } else { Form::RunsAndWords }
}

/// The columns of a matched chunk.
#[inline(always)]
pub(super) fn open_chunk<F: Fetch>(tables: F::Tables<'_>, chunk: ChunkId) -> F::Columns {
    F::open(tables, chunk).expect("a matched chunk has the query's types")
}

/// Records write access to the rows of a word.
///
/// # Safety
///
/// The word must be current, and of the chunk that has these columns (MATCHED).
#[inline(always)]
pub(super) unsafe fn stamp_word<F: Fetch>(columns: F::Columns, word: Word, now: Tick) {
    // SAFETY: the word has a row, and it is in use (MATCHED).
    unsafe { F::stamp(columns, word.first_row / SPAN_ROWS, now) }
}

/// Calls `visit` with each row of the words, after recording write access.
///
/// # Safety
///
/// As for [`stamp_word`], for each word.
#[inline(always)]
unsafe fn for_each_row<F: Fetch>(
    columns: F::Columns,
    words: &[Word],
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

/// Records write access to the rows of a run.
///
/// # Safety
///
/// The run must be current, and of the chunk that has these columns (MATCHED).
#[inline(always)]
pub(super) unsafe fn stamp_run<F: Fetch>(columns: F::Columns, run: Run, now: Tick) {
    // SAFETY: the run has rows, and they are in use (MATCHED).
    let stamp = |span: usize| unsafe { F::stamp(columns, span, now) };
    let (first, last) = (run.rows().start / SPAN_ROWS, (run.rows().end - 1) / SPAN_ROWS);
    // A short run should not pay to set up a loop.
    stamp(first);
    if last != first {
        (first + 1..last + 1).for_each(stamp);
    }
}

/// Visits the rows, with a loop for each of three kinds of run: scattered, short and long.
///
/// # Safety
///
/// The rows must be current for the tables' store (MATCHED). The rest is as for [`Walk::all`].
#[inline(always)]
unsafe fn visit_rows<D: QueryData, L, V: Visit<D, L>>(
    tables: <D::Fetch as Fetch>::Tables<'_>,
    rows: Rows<'_>,
    now: Tick,
    body: &V,
    local: &mut L,
) {
    let is_scattered = !V::SEES_RUNS && rows.is_scattered();
    for (group, runs) in rows.runs.chunks(RUNS_AT_ONCE).enumerate() {
        // Each chunk's columns lie somewhere else, which the processor cannot foresee. Opening
        // several before visiting any lets their waits for memory overlap.
        let mut opened = [const { MaybeUninit::<Columns<D>>::uninit() }; RUNS_AT_ONCE];
        for (slot, run) in opened.iter_mut().zip(runs) {
            let columns = *slot.write(open_chunk::<D::Fetch>(tables, run.chunk));
            if rows.runs.len() > CACHED_RUNS {
                D::Fetch::prefetch(columns, run.rows());
            }
        }
        for (index, (slot, &run)) in opened.iter().zip(runs).enumerate() {
            // SAFETY: the loop above wrote a slot for each run. The rest is the caller's promise.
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

/// Each copy takes the closure as a parameter of its own, which tells the optimizer that writes to
/// components cannot change what the closure captured.
macro_rules! inner_loop {
    ($(#[$attribute:meta])* $name:ident) => {
        $(#[$attribute])*
        unsafe fn $name<D: QueryData, L, V: Visit<D, L>>(
            store: &Store,
            fetch: D::Fetch,
            rows: &Rows<'_>,
            now: Tick,
            body: &V,
            local: &mut L,
        ) {
            // SAFETY: the rows are current (MATCHED); the rest is the promise of `Walk::all`.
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
    with_avx2
);
