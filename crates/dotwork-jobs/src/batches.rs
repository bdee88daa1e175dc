//! How a loop is cut into batches, and how threads share them out.
//!
//! The cut depends only on the length and the batch size, so a loop sees the same ranges on any
//! number of threads. Timing decides only which thread runs which batch.

use std::ops::Range;

use crate::sync::atomic::{AtomicU64, Ordering};

/// `0..len` in batches of `size`; the last may be shorter.
#[derive(Clone, Copy)]
pub(crate) struct Batches {
    len: usize,
    size: usize,
}

impl Batches {
    #[inline]
    #[track_caller]
    pub(crate) fn new(len: usize, size: usize) -> Self {
        assert!(
            size > 0 || len == 0,
            "a parallel loop over {len} items has a batch size of 0; pass 1 or more"
        );
        Self { len, size: size.max(1) }
    }

    #[inline]
    pub(crate) fn count(self) -> usize {
        self.len.div_ceil(self.size)
    }

    /// The range of the batch at `index`, which is less than the count.
    #[inline]
    pub(crate) fn range(self, index: usize) -> Range<usize> {
        let start = index * self.size;
        start..start + self.size.min(self.len - start)
    }

    /// The ranges of all batches, in order.
    #[inline]
    pub(crate) fn all(self) -> impl Iterator<Item = Range<usize>> {
        (0..self.count()).map(move |index| self.range(index))
    }

    /// How many *units* the loop has, which are what threads claim. A unit is one batch, unless
    /// there are more batches than a `u32` can count. An empty loop has one empty unit, so that
    /// some thread drops its closure.
    pub(crate) fn units(self) -> u32 {
        self.count().div_ceil(self.per_unit()).max(1) as u32
    }

    /// The ranges of the batches in `units`, in order.
    #[inline]
    pub(crate) fn in_units(self, units: Range<u32>) -> impl Iterator<Item = Range<usize>> {
        let (per_unit, count) = (self.per_unit(), self.count());
        let batch = |unit: u32| (unit as usize).saturating_mul(per_unit).min(count);
        (batch(units.start)..batch(units.end)).map(move |index| self.range(index))
    }

    #[inline]
    fn per_unit(self) -> usize {
        self.count().div_ceil(u32::MAX as usize).max(1)
    }
}

/// The end of a loop from which a thread claims units. Waiting threads take the front and workers
/// the back. A loop that runs in every frame is then split in about the same way each time, so most
/// of its data is already in the right core's cache.
#[derive(Clone, Copy)]
pub(crate) enum ClaimEnd {
    Front,
    Back,
}

/// The range of a job's units that no thread has claimed. Its start is in the high half of one word
/// and its end in the low half, so a claim at either end is one compare-and-swap.
pub(crate) struct Unclaimed(AtomicU64);

impl Unclaimed {
    pub(crate) fn new(units: u32) -> Self {
        Self(AtomicU64::new(pack(0..units)))
    }

    /// Offers `0..units`. Called once, on an empty value.
    pub(crate) fn open(&self, units: u32) {
        self.0.store(pack(0..units), Ordering::Release);
    }

    pub(crate) fn is_empty(&self) -> bool {
        unpack(self.0.load(Ordering::Relaxed)).is_empty()
    }

    /// Takes units that no other call gets. Each claim is half of one thread's fair share of what
    /// is left. So the early claims are large, which keeps contention low, and the last are single
    /// units, which lets all threads finish at about the same time.
    pub(crate) fn claim(&self, end: ClaimEnd, threads: u32) -> Option<Range<u32>> {
        let mut claimed = 0..0;
        let take = |word: u64| {
            let mut left = unpack(word);
            if left.is_empty() {
                return None;
            }
            let share = ((left.end - left.start) / threads / 2).max(1);
            (claimed, left) = match end {
                ClaimEnd::Front => (left.start..left.start + share, left.start + share..left.end),
                ClaimEnd::Back => (left.end - share..left.end, left.start..left.end - share),
            };
            Some(pack(left))
        };
        self.0.fetch_update(Ordering::Acquire, Ordering::Relaxed, take).ok()?;
        Some(claimed)
    }
}

fn pack(units: Range<u32>) -> u64 {
    u64::from(units.start) << 32 | u64::from(units.end)
}

fn unpack(word: u64) -> Range<u32> {
    (word >> 32) as u32..word as u32
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn the_longest_loop_is_covered_to_its_last_item() {
        let batches = Batches::new(usize::MAX, 1 << 20);
        let units = batches.units();
        assert_eq!(batches.in_units(0..1).next(), Some(0..1 << 20));
        assert_eq!(batches.in_units(units - 1..units).last().unwrap().end, usize::MAX);
        let end_of_first = batches.in_units(0..1).last().unwrap().end;
        assert_eq!(batches.in_units(1..2).next().unwrap().start, end_of_first);
    }

    #[test]
    fn claims_from_both_ends_meet_without_gap_or_overlap() {
        let unclaimed = Unclaimed::new(100);
        let (mut front, mut back) = (0, 100);
        while let Some(units) = unclaimed.claim(ClaimEnd::Front, 2) {
            assert_eq!(units.start, front);
            front = units.end;
            if let Some(units) = unclaimed.claim(ClaimEnd::Back, 2) {
                assert_eq!(units.end, back);
                back = units.start;
            }
        }
        assert_eq!(front, back);
    }
}
