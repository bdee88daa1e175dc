//! Narrows down which rows of a span its latest writes touched, for the types that ask for it.
//!
//! A loop can afford to store only one stamp for 128 rows. But if a few entities all over the world
//! are moved one by one, most spans get a stamp, and a reader has to visit nearly every row. A
//! write to a single entity knows its row, so it also leaves a *hint*. That is one word, in the
//! place where a tracked type keeps the pointer to its row stamps. A *group* is four rows, or eight
//! on a 32-bit target.
//!
//! ```text
//! [ a bit for each group of rows | ticks since the span's earlier stamp | 1 ]
//! ```
//!
//! Invariant **HINT**: while a span's stamp is marked as hinted, every row that was written after the
//! hint's earlier stamp is in one of its groups, unless rows were reordered since then.
//!
//! Saves and snapshots leave hints out. So they may only spare work whose result would be the same
//! without them, such as refreshing a cache.

use std::iter;
use std::ops::Range;

use crate::{SPAN_ROWS, Tick};

const GROUPS: usize = usize::BITS as usize / 2;
const GROUP_ROWS: usize = SPAN_ROWS / GROUPS;
const MAX_AGE: u64 = (1 << (GROUPS - 1)) - 1;

/// No pointer to row stamps has this bit, since those are aligned.
pub(crate) const HINT_TAG: usize = 1;

/// The word of a hint with no rows, for a span whose stamp goes from `earlier` to `now`.
#[inline]
pub(crate) fn empty_hint(earlier: Tick, now: Tick) -> Option<usize> {
    let age = now.0.wrapping_sub(earlier.0);
    (age <= MAX_AGE).then_some((age as usize) << 1 | HINT_TAG)
}

/// The bits that add `rows` to a hint's word. They lie in one span, and there is at least one.
#[inline]
pub(crate) fn hint_bits(rows: Range<usize>) -> usize {
    let [first, last] = [rows.start, rows.end - 1].map(|row| row % SPAN_ROWS / GROUP_ROWS);
    (usize::MAX << (GROUPS + first)) & (usize::MAX >> (GROUPS - 1 - last))
}

/// The rows of a span that may have been written since its earlier stamp.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WriteHint {
    earlier: Tick,
    groups: usize,
}

impl WriteHint {
    /// Unpacks the word of a span whose stamp is `changed`.
    #[inline]
    pub fn new(word: usize, changed: Tick) -> Self {
        let age = (word >> 1) as u64 & MAX_AGE;
        Self { earlier: Tick(changed.0.wrapping_sub(age)), groups: word >> GROUPS }
    }

    /// The stamp that the span had before these writes.
    #[inline]
    pub fn earlier(self) -> Tick {
        self.earlier
    }

    /// The rows, in runs that count from the start of the span. Some may be vacant.
    #[inline]
    pub fn runs(self) -> impl Iterator<Item = Range<usize>> {
        let mut left = self.groups;
        iter::from_fn(move || {
            let first = (left != 0).then(|| left.trailing_zeros() as usize)?;
            let end = first + (left >> first).trailing_ones() as usize;
            left &= usize::MAX << end;
            Some(first * GROUP_ROWS..end * GROUP_ROWS)
        })
    }

    /// A set bit for each of the rows.
    #[inline]
    pub fn rows(self) -> u128 {
        self.runs().fold(0, |rows, run| rows | u128::MAX >> (SPAN_ROWS - run.len()) << run.start)
    }
}
