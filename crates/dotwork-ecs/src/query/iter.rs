//! A query as an ordinary iterator. It visits the same runs and words as the inner loop of `pass`,
//! but as a state machine that is inlined into the user's `for` loop. Much here serves to keep that
//! state in registers.

#![allow(unsafe_code)]

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Range;
use std::sync::Arc;

use dotwork_storage::{Tick, rarely};

use super::pass::{open_chunk, stamp_run, stamp_word};
use super::selection::{RowSelection, RowWord, SelectedRows, count_rows};
use super::{Fetch, QueryData, RowRun};

/// The rows that an iterator will give.
pub(crate) enum RowSource<'a> {
    /// Every row of these runs.
    Runs(&'a [RowRun]),
    Selected(Arc<RowSelection>),
}

impl RowSource<'_> {
    #[inline(always)]
    pub fn rows(&self) -> SelectedRows<'_> {
        match self {
            Self::Runs(runs) => SelectedRows::whole(runs),
            Self::Selected(selection) => selection.rows(),
        }
    }
}

/// Keeps a selection alive for an iterator.
///
/// A plain `Arc` field would be dropped through its address, and an iterator whose address is taken
/// must live in memory. This type passes the `Arc` to its destructor by value, so that the iterator
/// can stay in registers.
struct HeldSelection(ManuallyDrop<Option<Arc<RowSelection>>>);

impl Drop for HeldSelection {
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        fn release(_selection: Arc<RowSelection>) {}

        if let Some(selection) = self.0.take() {
            release(selection);
        }
    }
}

/// Holds references that need to be valid only when they are read.
///
/// Rust requires a reference inside a function's argument to stay valid for the whole call. But a
/// function that is given an iterator may drop it early, and with it the selection that these
/// references point into. Inside a `MaybeUninit`, a reference makes no such promise.
#[derive(Clone, Copy)]
struct MaybeDangling<T: Copy>(MaybeUninit<T>);

impl<T: Copy> MaybeDangling<T> {
    #[inline(always)]
    fn new(value: T) -> Self {
        Self(MaybeUninit::new(value))
    }

    #[inline(always)]
    fn get(self) -> T {
        // SAFETY: `new` initialized it, and the iterator that has it still holds the selection.
        unsafe { self.0.assume_init() }
    }
}

/// An iterator over a query, from [`Query::iter`](crate::Query::iter) or a `for` loop. It gives the
/// item of each entity that matched when the iterator was made.
///
/// The loop is compiled into its caller. It takes the AVX2 path if that function is marked
/// [`#[simd]`](macro@crate::simd).
pub struct Iter<'a, D: QueryData> {
    tables: <D::Fetch as Fetch>::Tables<'a>,
    /// Keeps alive what `all` and `words` borrow, which they must not outlive.
    _selection: HeldSelection,
    all: MaybeDangling<SelectedRows<'a>>,
    next_run: usize,
    /// The columns of the run that is open. It is `Some` whenever `rows`, `word` or `words` has a
    /// row left.
    columns: Option<<D::Fetch as Fetch>::Columns>,
    /// What is left of the open run: first `rows`, then `word`, and then `words`.
    rows: Range<usize>,
    word: RowWord,
    words: MaybeDangling<&'a [RowWord]>,
    now: Tick,
    /// Lets the iterator go to another thread only if its items may.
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
    /// The rows must be current (MATCHED). For `'a`, nothing else may write what the query reaches
    /// or reach what it writes.
    #[inline(always)]
    pub(crate) unsafe fn new(
        tables: <D::Fetch as Fetch>::Tables<'a>,
        source: RowSource<'a>,
        now: Tick,
    ) -> Self {
        const {
            assert!(
                !D::Fetch::WRITES_CHUNK,
                "a query with `ChunkMut` has no iterator; use `for_each` or `for_each_slice`"
            );
        }
        let (all, selection) = match source {
            RowSource::Runs(runs) => (SelectedRows::whole(runs), None),
            // SAFETY: a selection neither moves nor changes while it has another holder. The
            // iterator keeps `held` for as long as it has these rows, and lends them to nobody.
            RowSource::Selected(held) => (unsafe { &*Arc::as_ptr(&held) }.rows(), Some(held)),
        };
        Self {
            tables,
            _selection: HeldSelection(ManuallyDrop::new(selection)),
            all: MaybeDangling::new(all),
            next_run: 0,
            columns: None,
            rows: 0..0,
            word: RowWord::default(),
            words: MaybeDangling::new(&[]),
            now,
            items: PhantomData,
        }
    }

    /// # Safety
    ///
    /// `row` must be one that has just been taken from the open run.
    #[inline(always)]
    unsafe fn item(&self, row: usize) -> D::Item<'a> {
        // SAFETY: the promise of `new`. Each row comes once, and no two rows' items overlap.
        D::item(unsafe { D::Fetch::item(self.columns.unwrap_unchecked(), row) })
    }

    /// The outer half of the two loops that `#[simd]` makes of a `for`. It puts the next
    /// consecutive rows in `rows`, or one scattered row. Gives `None` at the end.
    #[inline(always)]
    pub(crate) fn open_next_rows(&mut self) -> Option<()> {
        while self.rows.is_empty() {
            if self.word.bits != 0 {
                let row = self.word.take_row();
                self.rows = row..row + 1;
                break;
            }
            self.advance()?;
        }
        Some(())
    }

    /// The inner half: the next item among `rows`. A loop that calls only this is simple enough to
    /// be vectorized.
    #[inline(always)]
    pub(crate) fn next_of_open_rows(&mut self) -> Option<D::Item<'a>> {
        let row = self.rows.next()?;
        // SAFETY: the row has just been taken from the open run.
        Some(unsafe { self.item(row) })
    }

    /// Moves to the next word or run, once `rows` and `word` are used up. It may leave both empty,
    /// so the caller must look again. Gives `None` at the end.
    #[inline(always)]
    fn advance(&mut self) -> Option<()> {
        if let [word, later @ ..] = self.words.get() {
            (self.word, self.words) = (*word, MaybeDangling::new(later));
            // SAFETY: the promise of `new`, and the word is of the open run.
            unsafe { stamp_word::<D::Fetch>(self.columns.unwrap_unchecked(), *word, self.now) };
            return Some(());
        }
        let run = *self.all.get().runs.get(self.next_run)?;
        self.words = MaybeDangling::new(self.all.get().words_of(self.next_run));
        self.next_run += 1;
        let columns = *self.columns.insert(open_chunk::<D::Fetch>(self.tables, run.chunk));
        if self.words.get().is_empty() {
            self.rows = run.rows();
            // SAFETY: the promise of `new`.
            unsafe { stamp_run::<D::Fetch>(columns, run, self.now) };
        }
        Some(())
    }
}

impl<'a, D: QueryData> Iterator for Iter<'a, D> {
    type Item = D::Item<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let row = loop {
            if let Some(row) = self.rows.next() {
                break row;
            }
            if self.word.bits != 0 {
                break self.word.take_row();
            }
            rarely();
            self.advance()?;
        };
        // SAFETY: the row has just been taken from the open run.
        Some(unsafe { self.item(row) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let open = self.rows.len() + count_rows(&[self.word]) + count_rows(self.words.get());
        let left = open + self.all.get().count_from(self.next_run);
        (left, Some(left))
    }

    #[inline(always)]
    fn fold<B, G: FnMut(B, Self::Item) -> B>(mut self, mut folded: B, mut step: G) -> B {
        loop {
            for row in std::mem::take(&mut self.rows) {
                // SAFETY: the row has just been taken from the open run.
                folded = step(folded, unsafe { self.item(row) });
            }
            while self.word.bits != 0 {
                let row = self.word.take_row();
                // SAFETY: the row has just been taken from the open run.
                folded = step(folded, unsafe { self.item(row) });
            }
            if self.advance().is_none() {
                return folded;
            }
        }
    }
}

impl<D: QueryData> ExactSizeIterator for Iter<'_, D> {}

impl<D: QueryData> FusedIterator for Iter<'_, D> {}
