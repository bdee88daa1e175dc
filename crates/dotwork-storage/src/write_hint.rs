//! Narrows down which rows of a span its latest writes touched, for the types that ask for it.
//!
//! A span has one change stamp for its 128 rows, because that is all that a loop can afford to store.
//! When a few scattered entities are written, most spans get a new stamp, and a cache that follows the
//! column would have to read nearly all of it. But a write to a single entity knows its row, so it also
//! leaves a *hint*. The hint is one word, in the place where a tracked type keeps the pointer to its
//! row stamps.
//!
//! ```text
//! [ a bit for each group | a bit for each lane | ticks since the span's earlier stamp | 1 ]
//! ```
//!
//! A word has no room for a bit for each row. So a write sets two bits: that of its *group* of
//! neighbouring rows, and that of its *lane*, which is its row modulo [`LANES`]. A row may have been
//! written if both of its bits are set. That is exact for one write to a span, and names a few rows too
//! many for several.
//!
//! Invariant **HINT**: while a span's stamp is marked as hinted, the hint names every row that was
//! written after the hint's earlier stamp, unless rows were reordered since then.
//!
//! Saves and snapshots leave hints out. So hints may only spare work whose result would be the same
//! without them, such as refreshing a cache.

use std::iter;
use std::ops::Range;

use crate::{SPAN_ROWS, Tick};

const GROUPS: usize = usize::BITS as usize / 2;
const GROUP_ROWS: usize = SPAN_ROWS / GROUPS;

/// A 32-bit word has fewer lanes, since it needs most of its lower half for the age.
const LANES: usize = if usize::BITS >= 64 { 8 } else { 2 };
const ALL_LANES: usize = (1 << LANES) - 1;

const FIRST_GROUP_BIT: usize = usize::BITS as usize - GROUPS;
const FIRST_LANE_BIT: usize = FIRST_GROUP_BIT - LANES;
const MAX_AGE: u64 = (1 << (FIRST_LANE_BIT - 1)) - 1;

/// No pointer to row stamps has this bit, since those are aligned.
pub(crate) const HINT_TAG: usize = 1;

/// The word of a hint with no rows, for a span whose stamp goes from `earlier` to `now`. It is `None`
/// if the two are too far apart for a hint to hold.
#[inline]
pub(crate) fn empty_hint(earlier: Tick, now: Tick) -> Option<usize> {
    let age = now.0.wrapping_sub(earlier.0);
    (age <= MAX_AGE).then_some((age as usize) << 1 | HINT_TAG)
}

/// The bits that add `rows` to a hint's word. The rows lie in one span, and there is at least one.
#[inline]
pub(crate) fn hint_bits(rows: Range<usize>) -> usize {
    let [first, last] = [rows.start, rows.end - 1].map(|row| row % SPAN_ROWS / GROUP_ROWS);
    let groups = (usize::MAX << (FIRST_GROUP_BIT + first)) & (usize::MAX >> (GROUPS - 1 - last));
    let unwrapped = ((1 << rows.len().min(LANES)) - 1) << (rows.start % LANES);
    let lanes = (unwrapped | unwrapped >> LANES) & ALL_LANES;
    groups | lanes << FIRST_LANE_BIT
}

/// The rows of a span that may have been written since its earlier stamp.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WriteHint {
    earlier: Tick,
    word: usize,
}

impl WriteHint {
    /// Unpacks the word of a span whose stamp is `changed`.
    #[inline]
    pub fn new(word: usize, changed: Tick) -> Self {
        let age = (word >> 1) as u64 & MAX_AGE;
        Self { earlier: Tick(changed.0.wrapping_sub(age)), word }
    }

    /// The stamp that the span had before these writes.
    #[inline]
    pub fn earlier(self) -> Tick {
        self.earlier
    }

    /// A set bit for each of the rows. Some may be vacant.
    #[inline]
    pub fn rows(self) -> u128 {
        let (groups, lanes) =
            (self.word >> FIRST_GROUP_BIT, self.word >> FIRST_LANE_BIT & ALL_LANES);
        // Multiplying by a one in every `LANES` bits repeats the lanes all along the span.
        let rows_of_lanes = lanes as u64 * (u64::MAX / ALL_LANES as u64);
        let half = |groups: usize| u128::from(rows_of_groups(groups) & rows_of_lanes);
        half(groups) | half(groups >> (GROUPS / 2)) << (SPAN_ROWS / 2)
    }

    /// The rows, in runs that count from the start of the span.
    #[inline]
    pub fn runs(self) -> impl Iterator<Item = Range<usize>> {
        let mut left = self.rows();
        iter::from_fn(move || {
            let first = (left != 0).then(|| left.trailing_zeros())?;
            let end = first + (left >> first).trailing_ones();
            left &= u128::MAX.unbounded_shl(end);
            Some(first as usize..end as usize)
        })
    }
}

/// A set bit for each row of the lower half of `groups`. It uses a table because a loop over the set
/// bits would end at a point that the processor cannot predict.
#[inline]
fn rows_of_groups(groups: usize) -> u64 {
    const AT_ONCE: usize = 4;
    const ROWS: [u32; 1 << AT_ONCE] = {
        let (mut table, mut groups) = ([0; 1 << AT_ONCE], 1_usize);
        while groups < table.len() {
            let lowest = ((1 << GROUP_ROWS) - 1) << (groups.trailing_zeros() as usize * GROUP_ROWS);
            table[groups] = table[groups & (groups - 1)] | lowest;
            groups += 1;
        }
        table
    };
    (0..GROUPS / 2).step_by(AT_ONCE).fold(0, |rows, first| {
        rows | u64::from(ROWS[(groups >> first) % ROWS.len()]) << (first * GROUP_ROWS)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hint_of(writes: &[Range<usize>]) -> WriteHint {
        let (earlier, now) = (Tick(5), Tick(5 + MAX_AGE));
        let empty = empty_hint(earlier, now).unwrap();
        let word = writes.iter().fold(empty, |word, rows| word | hint_bits(rows.clone()));
        let hint = WriteHint::new(word, now);
        assert_eq!(hint.earlier(), earlier);
        hint
    }

    fn mask_of(runs: impl IntoIterator<Item = Range<usize>>) -> u128 {
        runs.into_iter().flatten().fold(0, |mask, row| mask | 1 << (row % SPAN_ROWS))
    }

    #[test]
    fn a_hint_names_every_written_row() {
        for start in 0..SPAN_ROWS {
            for end in start + 1..=SPAN_ROWS {
                let other = (start * 37 + end) % SPAN_ROWS;
                let writes = [SPAN_ROWS + start..SPAN_ROWS + end, other..other + 1];
                let hint = hint_of(&writes);
                assert_eq!(mask_of(writes) & !hint.rows(), 0, "{start}..{end} and {other}");
                assert_eq!(mask_of(hint.runs()), hint.rows());
            }
        }
    }

    #[test]
    #[cfg(target_pointer_width = "64")]
    fn one_write_names_its_row_alone() {
        assert_eq!(hint_of(&[]).rows(), 0);
        for row in 0..SPAN_ROWS {
            assert_eq!(hint_of(std::slice::from_ref(&(row..row + 1))).rows(), 1 << row);
        }
    }
}
