//! The inner loop. It is compiled twice with the user's closure inside, for the baseline and for
//! AVX2. Filters have been applied by then, so it holds no test that would stop it vectorizing.

#![allow(unsafe_code)]

use std::ops::Range;

use dotwork_jobs::Simd;
use dotwork_storage::{SPAN_ROWS, Store, Tick};

use super::{Fetch, Matches, QueryData, Run};

const HAS_TYPES: &str = "a matched chunk has the query's types";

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
    /// Visits every matching row. `spare` is memory to work in.
    ///
    /// # Safety
    ///
    /// During the call, nothing else may write what the query reaches or reach what it writes.
    #[inline]
    pub unsafe fn all<D: QueryData<Fetch = F>, L>(
        self,
        spare: &mut Vec<Run>,
        body: &impl Visit<D, L>,
        local: &mut L,
    ) {
        // SAFETY: passed on to the caller.
        unsafe { self.runs(self.matches.runs(self.store, self.since, spare), body, local) }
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
    pub unsafe fn spans<D: QueryData<Fetch = F>, L>(
        self,
        spans: Range<usize>,
        body: &impl Visit<D, L>,
        local: &mut L,
    ) {
        let mut sifted = Vec::new();
        for piece in self.matches.pieces(spans, F::WRITES_CHUNK) {
            let runs: &[Run] = if self.matches.plan.filters_rows {
                sifted.clear();
                self.matches.sift(self.store, piece, self.since, &mut sifted);
                &sifted
            } else {
                &[piece]
            };
            // SAFETY: passed on to the caller. Pieces of different spans share no row, and no
            // chunk if the query writes a chunk's value.
            unsafe { self.runs(runs, body, local) }
        }
    }

    #[inline]
    unsafe fn runs<D: QueryData<Fetch = F>, L>(
        self,
        runs: &[Run],
        body: &impl Visit<D, L>,
        local: &mut L,
    ) {
        #[cfg(target_arch = "x86_64")]
        if self.simd.is_avx2() {
            // SAFETY: `Simd` proves that the processor has AVX2; the rest is the caller's promise.
            return unsafe { with_avx2(self.store, self.fetch, runs, self.now, body, local) };
        }
        // SAFETY: passed on to the caller.
        unsafe { with_baseline(self.store, self.fetch, runs, self.now, body, local) }
    }
}

/// The columns of a matched run, with its write access recorded.
///
/// # Safety
///
/// The run must be current for the tables' store (MATCHED).
#[inline(always)]
pub(super) unsafe fn open_run<F: Fetch>(tables: F::Tables<'_>, run: Run, now: Tick) -> F::Columns {
    let columns = F::open(tables, run.chunk).expect(HAS_TYPES);
    // SAFETY: the run has rows, and they are in use (MATCHED).
    let stamp = |span: usize| unsafe { F::stamp(columns, span, now) };
    let (first, last) = (run.rows().start / SPAN_ROWS, (run.rows().end - 1) / SPAN_ROWS);
    // A short run should not pay to set up a loop.
    stamp(first);
    if last != first {
        (first + 1..last + 1).for_each(stamp);
    }
    columns
}

/// Each copy takes the closure as a parameter of its own, which tells the optimizer that writes to
/// components cannot change what the closure captured.
macro_rules! inner_loop {
    ($(#[$attribute:meta])* $name:ident) => {
        $(#[$attribute])*
        unsafe fn $name<D: QueryData, L>(
            store: &Store,
            fetch: D::Fetch,
            runs: &[Run],
            now: Tick,
            body: &impl Visit<D, L>,
            local: &mut L,
        ) {
            let tables = fetch.tables(store);
            for &run in runs {
                // SAFETY: the run is current (MATCHED); the rest is the promise of `Walk::all`.
                unsafe { body.visit(local, open_run::<D::Fetch>(tables, run, now), run.rows()) };
            }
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
