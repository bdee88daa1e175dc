//! A query as an ordinary iterator.

#![allow(unsafe_code)]

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Range;
use std::sync::Arc;

use dotwork_storage::Tick;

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

/// An `Arc` is dropped through its address, and an iterator whose address is taken must live in
/// memory. This hands it over by value, so that the loop's state stays in registers.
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

/// References that count as live only when they are read. A plain reference in an argument must stay
/// valid for the whole call, but a function may drop its iterator early, and the selection with it.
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

/// Gives the item of each entity that matched when it was made.
///
/// The loop is compiled into its caller. It takes the AVX2 path if that function is marked
/// [`#[simd]`](macro@crate::simd).
pub struct Iter<'a, D: QueryData> {
    tables: <D::Fetch as Fetch>::Tables<'a>,
    /// Keeps alive what `all` and `words` borrow, which they must not outlive.
    _selection: HeldSelection,
    all: MaybeDangling<SelectedRows<'a>>,
    next_run: usize,
    /// The columns of the run that is open. There are some whenever `rows`, `word` or `words` has a
    /// row left.
    columns: Option<<D::Fetch as Fetch>::Columns>,
    /// What is left of the open run, in this order.
    rows: Range<usize>,
    word: RowWord,
    words: MaybeDangling<&'a [RowWord]>,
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
            // SAFETY: a selection neither moves nor changes while it has another holder. The iterator
            // is one, and lends these rows to nobody.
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

    /// Makes sure that `rows` has a row. `None` is the end. A scattered row comes alone.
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

    /// The next item among `rows`. A loop that calls only this is simple enough to be vectorized.
    #[inline(always)]
    pub(crate) fn next_of_open_rows(&mut self) -> Option<D::Item<'a>> {
        let row = self.rows.next()?;
        // SAFETY: it has just been taken.
        Some(unsafe { self.item(row) })
    }

    /// Moves on once `rows` and `word` are used up. It may leave both empty. `None` is the end.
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
            self.advance()?;
        };
        // SAFETY: it has just been taken.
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
                // SAFETY: it has just been taken.
                folded = step(folded, unsafe { self.item(row) });
            }
            while self.word.bits != 0 {
                let row = self.word.take_row();
                // SAFETY: it has just been taken.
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
