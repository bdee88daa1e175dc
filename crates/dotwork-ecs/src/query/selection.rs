//! The rows that pass a query's filters. They are worked out before a pass begins, so that the
//! inner loop has no test in it, and so that changes during the pass do not alter which rows it
//! visits.
//!
//! Rows that lie together are listed as *runs*, which the loop can vectorize. Scattered rows would
//! make a run each, whose uneven lengths the processor cannot predict. So they stay as the bits of
//! *words*, for a loop that takes one set bit at a time.
//!
//! ```text
//! mask of a span   1111111111111101111111111111   two runs
//! mask of a span   0010000010100000000100010000   words
//! ```

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dotwork_storage::{ChunkId, SPAN_ROWS, Store};

/// If no more rows of a span fail than this, its runs are long enough to be worth vectorizing.
const FEW_CLEAR_BITS: u32 = 3;

/// The rows of one word.
const WORD_ROWS: usize = u64::BITS as usize;

/// The most masks that are turned into words at a time.
const MAX_MASKS: usize = 64;

/// The most words that those can give.
const MAX_WORDS: usize = MAX_MASKS * SPAN_ROWS / WORD_ROWS;

/// Consecutive rows of one chunk. There is at least one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowRun {
    pub chunk: ChunkId,
    start: u32,
    end: u32,
}

impl RowRun {
    #[inline]
    pub(super) fn new(chunk: ChunkId, rows: Range<usize>) -> Self {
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

/// The rows that pass among 64 consecutive ones, which are half of a span. A selection has no empty
/// word.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RowWord {
    pub first_row: usize,
    /// Bit `n` is set if row `first_row + n` passes.
    pub bits: u64,
}

impl RowWord {
    /// Takes out the lowest row. There must be one.
    #[inline(always)]
    pub fn take_row(&mut self) -> usize {
        // Rows fit in 32 bits. Telling the compiler so removes a test for overflow from
        // `row..row + 1`.
        let row = self.first_row as u32 + self.bits.trailing_zeros();
        self.bits &= self.bits - 1;
        row as usize
    }
}

/// The rows that a loop will visit, in the order of iteration and each once. This is a borrowed
/// view, of a [`RowSelection`] or of a query's list of whole chunks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SelectedRows<'a> {
    pub runs: &'a [RowRun],
    /// For each run, where its words end in `words`. A run with no words stands for all its rows,
    /// and a run with words for only the rows in those. This is empty if no filter chose the runs.
    word_ends: &'a [usize],
    words: &'a [RowWord],
}

impl<'a> SelectedRows<'a> {
    /// Every row of these runs.
    #[inline]
    pub fn whole(runs: &'a [RowRun]) -> Self {
        Self { runs, word_ends: &[], words: &[] }
    }

    /// Whether any run has words.
    #[inline]
    pub fn is_scattered(self) -> bool {
        !self.words.is_empty()
    }

    /// Whether a filter chose the runs. Otherwise they are whole chunks, or whole pieces of chunks.
    #[inline]
    pub fn is_filtered(self) -> bool {
        !self.word_ends.is_empty()
    }

    /// The words of run number `index`.
    #[inline]
    pub fn words_of(self, index: usize) -> &'a [RowWord] {
        let Some(&end) = self.word_ends.get(index) else { return &[] };
        &self.words[index.checked_sub(1).map_or(0, |before| self.word_ends[before])..end]
    }

    /// How many rows run number `first` and all later ones stand for.
    pub fn count_from(self, first: usize) -> usize {
        let count = |index: usize| match self.words_of(index) {
            [] => self.runs[index].rows().len(),
            words => count_rows(words),
        };
        (first..self.runs.len()).map(count).sum()
    }
}

pub(super) fn count_rows(words: &[RowWord]) -> usize {
    words.iter().map(|word| word.bits.count_ones() as usize).sum()
}

/// Whether scattered rows may stay as words. A closure that takes slices needs runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SelectionForm {
    RunsOnly,
    RunsAndWords,
}

/// Owns the lists that a [`SelectedRows`] borrows.
#[derive(Debug, Default)]
pub(crate) struct RowSelection {
    runs: Vec<RowRun>,
    word_ends: Vec<usize>,
    /// Only the words up to the last of `word_ends` count. Later ones are spare room.
    words: Vec<RowWord>,
}

impl RowSelection {
    #[inline]
    pub fn rows(&self) -> SelectedRows<'_> {
        let words = &self.words[..self.word_count()];
        SelectedRows { runs: &self.runs, word_ends: &self.word_ends, words }
    }

    #[inline]
    fn word_count(&self) -> usize {
        self.word_ends.last().copied().unwrap_or(0)
    }

    /// Whether the last run has words. `None` if there is no last run, or it is of another chunk.
    fn last_is_scattered(&self, chunk: ChunkId) -> Option<bool> {
        self.runs.last().filter(|last| last.chunk == chunk)?;
        Some(!self.rows().words_of(self.runs.len() - 1).is_empty())
    }

    /// Appends all the rows of `run`, joined to the last run if that ends where it starts.
    pub(super) fn push_run(&mut self, run: RowRun) {
        let is_joinable = self.last_is_scattered(run.chunk) == Some(false);
        match self.runs.last_mut() {
            Some(last) if is_joinable && last.rows().end == run.rows().start => {
                *last = RowRun::new(run.chunk, last.rows().start..run.rows().end);
            }
            _ => {
                self.runs.push(run);
                self.word_ends.push(self.word_count());
            }
        }
    }

    /// Appends a run for each stretch of set bits in the mask of span number `span`.
    fn push_runs_of(&mut self, chunk: ChunkId, span: usize, mut mask: u128) {
        let mut row = span * SPAN_ROWS;
        while mask != 0 {
            let gap = mask.trailing_zeros();
            let length = (mask >> gap).trailing_ones();
            let start = row + gap as usize;
            row = start + length as usize;
            self.push_run(RowRun::new(chunk, start..row));
            mask = mask.unbounded_shr(gap + length);
        }
    }

    /// Appends words for the masks, which start at span number `first`. It stops before a mask that
    /// is better listed as runs, and gives how many masks it took.
    #[inline(never)]
    fn push_words_of(&mut self, piece: RowRun, first: usize, masks: &[u128]) -> usize {
        let masks = &masks[..masks.len().min(MAX_MASKS)];
        let start = self.word_count();
        if self.words.len() < start + MAX_WORDS {
            self.words.resize(start + MAX_WORDS, RowWord::default());
        }
        let room: &mut [RowWord; MAX_WORDS] =
            self.words[start..].first_chunk_mut().expect("it grew");
        let (mut count, mut taken) = (0, 0);
        for &mask in masks.iter().take_while(|&&mask| !has_long_runs(mask)) {
            let first_row = (first + taken) * SPAN_ROWS;
            for (half, bits) in [mask as u64, (mask >> WORD_ROWS) as u64].into_iter().enumerate() {
                // Every word is written, but an empty one is not counted, so the next overwrites
                // it. That needs no branch. The `%` changes no index, and removes a bounds check.
                room[count % MAX_WORDS] = RowWord { first_row: first_row + half * WORD_ROWS, bits };
                count += usize::from(bits != 0);
            }
            taken += 1;
        }
        let end = start + count;
        if end > start {
            if self.last_is_scattered(piece.chunk) == Some(true) {
                self.word_ends.pop();
            } else {
                self.runs.push(piece);
            }
            self.word_ends.push(end);
        }
        taken
    }

    /// Appends the rows that are set in `masks`: one mask for each span of `piece`, from span
    /// number `first` on.
    #[inline]
    pub(super) fn push_masks(
        &mut self,
        store: &Store,
        piece: RowRun,
        first: usize,
        masks: &[u128],
        form: SelectionForm,
    ) {
        let (chunk, runs_only) = (store.chunk(piece.chunk), form == SelectionForm::RunsOnly);
        let mut done = 0;
        while done < masks.len() {
            let (span, mask) = (first + done, masks[done]);
            if runs_only || has_long_runs(mask) || mask == chunk.rows_of_span(span) {
                self.push_runs_of(piece.chunk, span, mask);
                done += 1;
            } else {
                done += self.push_words_of(piece, span, &masks[done..]);
            }
        }
    }
}

/// Whether at most [`FEW_CLEAR_BITS`] of the mask's bits are clear, be they neighbours or not.
#[inline(always)]
fn has_long_runs(mask: u128) -> bool {
    // The second test implies the first, which is cheaper and rules out most sparse masks.
    (mask as u64) & (mask >> WORD_ROWS) as u64 != 0 && mask.count_zeros() <= FEW_CLEAR_BITS
}

/// The selections that one query has made, kept so that later passes allocate none. It has as many
/// as were ever in use at once: by several threads, or by nested loops.
#[derive(Debug, Default)]
pub(super) struct SelectionPool(Mutex<Vec<Arc<RowSelection>>>);

impl SelectionPool {
    /// Has `fill` add rows to an empty selection. Its memory serves again once the result is
    /// dropped.
    #[inline]
    pub fn build(&self, fill: impl FnOnce(&mut RowSelection)) -> Arc<RowSelection> {
        let mut shared = self.take_unused();
        let selection = Arc::get_mut(&mut shared).expect("nothing else holds it");
        selection.runs.clear();
        selection.word_ends.clear();
        fill(selection);
        self.put_back(&shared);
        shared
    }

    fn list(&self) -> MutexGuard<'_, Vec<Arc<RowSelection>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes out a selection that nothing else holds, or makes a new one.
    fn take_unused(&self) -> Arc<RowSelection> {
        let mut list = self.list();
        let unused = list.iter().rposition(|selection| Arc::strong_count(selection) == 1);
        unused.map(|index| list.swap_remove(index)).unwrap_or_default()
    }

    /// Keeps a selection, which can be used again once its other holders have dropped it.
    fn put_back(&self, selection: &Arc<RowSelection>) {
        const MAX_KEPT: usize = 64;

        let mut list = self.list();
        if list.len() < MAX_KEPT {
            list.push(selection.clone());
        }
    }
}
