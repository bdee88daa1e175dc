//! A query as an ordinary iterator.

#![allow(unsafe_code)]

use std::borrow::Cow;
use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::ops::Range;

use dotwork_storage::Tick;

use super::walk::open_run;
use super::{Fetch, QueryData, Run};

/// Gives the item of each entity that matched when it was made.
///
/// The loop is compiled into its caller, so it never takes the AVX2 path; for that, use
/// [`Query::for_each`](crate::Query::for_each).
pub struct Iter<'a, D: QueryData> {
    tables: <D::Fetch as Fetch>::Tables<'a>,
    runs: Cow<'a, [Run]>,
    next_run: usize,
    /// The columns that `rows` are left of.
    columns: Option<<D::Fetch as Fetch>::Columns>,
    rows: Range<usize>,
    now: Tick,
    /// It may go to another thread only if its items may.
    items: PhantomData<D::Item<'a>>,
}

impl<D: QueryData> fmt::Debug for Iter<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Iter").field("remaining", &self.len()).finish_non_exhaustive()
    }
}

impl<'a, D: QueryData> Iter<'a, D> {
    /// # Safety
    ///
    /// The runs must be current (MATCHED). For `'a`, nothing else may write what the query reaches
    /// or reach what it writes.
    pub(super) unsafe fn new(
        tables: <D::Fetch as Fetch>::Tables<'a>,
        runs: Cow<'a, [Run]>,
        now: Tick,
    ) -> Self {
        const {
            assert!(
                !D::Fetch::WRITES_CHUNK,
                "a query with `ChunkMut` has no iterator; use `for_each` or `for_each_slice`"
            );
        }
        Self { tables, runs, next_run: 0, columns: None, rows: 0..0, now, items: PhantomData }
    }

    #[inline]
    fn open_next_run(&mut self) -> Option<()> {
        let run = *self.runs.get(self.next_run)?;
        self.next_run += 1;
        // SAFETY: the promise of `new`.
        self.columns = Some(unsafe { open_run::<D::Fetch>(self.tables, run, self.now) });
        self.rows = run.rows();
        Some(())
    }
}

impl<'a, D: QueryData> Iterator for Iter<'a, D> {
    type Item = D::Item<'a>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.rows.is_empty() {
            self.open_next_run()?;
        }
        let (columns, row) = (self.columns?, self.rows.next()?);
        // SAFETY: the promise of `new`. Each row comes once, and no two rows' items overlap.
        Some(D::item(unsafe { D::Fetch::item(columns, row) }))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let later: usize = self.runs[self.next_run..].iter().map(|run| run.rows().len()).sum();
        (self.rows.len() + later, Some(self.rows.len() + later))
    }

    #[inline]
    fn fold<B, G: FnMut(B, Self::Item) -> B>(mut self, mut folded: B, mut step: G) -> B {
        loop {
            if let Some(columns) = self.columns {
                for row in self.rows.clone() {
                    // SAFETY: as in `next`.
                    folded = step(folded, D::item(unsafe { D::Fetch::item(columns, row) }));
                }
            }
            if self.open_next_run().is_none() {
                return folded;
            }
        }
    }
}

impl<D: QueryData> ExactSizeIterator for Iter<'_, D> {}

impl<D: QueryData> FusedIterator for Iter<'_, D> {}
