//! The stamps that a tracked type keeps for each row, under the stamp of the row's span.
//!
//! A reader narrows its search in three steps: the span's stamp, then a stamp for each group of 16
//! rows, then the rows. So a few scattered writes cost a few comparisons each.
//!
//! As with a span's own stamp, job dependencies give these one writer at a time, and they are atomic
//! so that soundness does not rest on that.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::{SPAN_ROWS, Tick};

const GROUP_ROWS: usize = 16;

/// When one entity gained a tracked component, and when it was last written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RowHistory {
    pub added: Tick,
    /// Adding counts as a write, so this is never the earlier one.
    pub written: Tick,
}

impl RowHistory {
    pub fn added_at(now: Tick) -> Self {
        Self { added: now, written: now }
    }

    /// The latest that a row's stamps can be, if only those of its span are known.
    pub fn of_span(entered: Tick, changed: Tick) -> Self {
        Self { added: entered, written: entered.max(changed) }
    }
}

#[derive(Debug, Default)]
struct Row {
    added: AtomicU64,
    written: AtomicU64,
}

/// The history of each row of one span. Its methods take rows as they count from the chunk's start.
#[derive(Debug, Default)]
#[doc(hidden)]
pub struct RowStamps {
    /// No row of a group was written later than this.
    groups: [AtomicU64; SPAN_ROWS / GROUP_ROWS],
    /// At least one for each row in use. Those of vacant rows mean nothing.
    rows: Vec<Row>,
    /// The stamp for a write by whoever has the span now.
    loan: AtomicU64,
}

impl RowStamps {
    /// Records a write to a row in use.
    #[inline]
    pub(crate) fn stamp(&self, row: usize, now: Tick) {
        self.rows[row % SPAN_ROWS].written.store(now.0, Relaxed);
        self.groups[row % SPAN_ROWS / GROUP_ROWS].store(now.0, Relaxed);
    }

    /// Records a write to some rows in use, which lie in this span.
    pub(crate) fn stamp_all(&self, rows: Range<usize>, now: Tick) {
        let first = rows.start % SPAN_ROWS;
        let end = first + rows.len();
        self.rows[first..end].iter().for_each(|row| row.written.store(now.0, Relaxed));
        let groups = &self.groups[first / GROUP_ROWS..end.div_ceil(GROUP_ROWS)];
        groups.iter().for_each(|group| group.store(now.0, Relaxed));
    }

    /// Leaves the stamp for writes that may follow. A job cannot ask the store for it then, because
    /// the clock goes on while the job runs.
    #[inline]
    pub fn lend(&self, now: Tick) {
        self.loan.store(now.0, Relaxed);
    }

    /// What [`lend`](Self::lend) was last given.
    #[inline]
    pub fn loan(&self) -> Tick {
        Tick(self.loan.load(Relaxed))
    }

    /// A set bit for each row that was added after `since`. Vacant rows may have one too.
    pub fn added_since(&self, since: Tick) -> u128 {
        self.newer_than(since, |row| &row.added)
    }

    /// A set bit for each row that was added or written after `since`. Vacant rows may have one too.
    pub fn written_since(&self, since: Tick) -> u128 {
        self.newer_than(since, |row| &row.written)
    }

    #[inline]
    fn newer_than(&self, since: Tick, stamp: impl Fn(&Row) -> &AtomicU64) -> u128 {
        let (mut groups, mut mask) = (bits_above(since, self.groups.iter()), 0);
        while groups != 0 {
            let first = groups.trailing_zeros() as usize * GROUP_ROWS;
            groups &= groups - 1;
            let rows = &self.rows[first..];
            // A whole group has a known length, so its loop is unrolled.
            let bits = match rows.first_chunk::<GROUP_ROWS>() {
                Some(group) => bits_above(since, group.iter().map(&stamp)),
                None => bits_above(since, rows.iter().map(&stamp)),
            };
            mask |= u128::from(bits) << first;
        }
        mask
    }

    pub(crate) fn get(&self, row: usize) -> Option<RowHistory> {
        let Row { added, written } = self.rows.get(row % SPAN_ROWS)?;
        Some(RowHistory { added: Tick(added.load(Relaxed)), written: Tick(written.load(Relaxed)) })
    }

    pub(crate) fn set(&mut self, row: usize, RowHistory { added, written }: RowHistory) {
        let row = row % SPAN_ROWS;
        if self.rows.len() <= row {
            self.rows.resize_with(row + 1, Row::default);
        }
        self.rows[row] = Row { added: added.0.into(), written: written.0.into() };
        let group = self.groups[row / GROUP_ROWS].get_mut();
        *group = written.0.max(*group);
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of::<Self>() + self.rows.capacity() * size_of::<Row>()
    }
}

/// A set bit for each of up to 32 stamps that is later than `since`. It has no branch, since which
/// rows were written cannot be predicted.
#[inline(always)]
fn bits_above<'a>(since: Tick, stamps: impl DoubleEndedIterator<Item = &'a AtomicU64>) -> u32 {
    stamps.rev().fold(0, |bits, stamp| bits * 2 + u32::from(stamp.load(Relaxed) > since.0))
}
