//! The stamps that a tracked type keeps for each row, so that `Added` and `Written` can be exact.
//! They hang from the header of the row's span. `store/tracking.rs` moves them when rows move.
//!
//! Two stamps for each row take a lot of memory, and scattered writes to them would each miss the
//! cache. So a span first notes its writes in *batches*: a tick, and a mask of the rows that were
//! written at that tick. A reader that runs in every frame usually needs only the newest batch.
//! When the span has no room for another batch, the older ones are *spread*: their ticks are copied
//! to their rows.
//!
//! Job dependencies give a span one writer at a time, and correct results rest on that. The fields
//! are atomic so that soundness does not.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use crate::{SPAN_ROWS, Tick};

/// A span spreads its batches once it has this many besides its newest.
const OLDER_BATCHES: usize = 16;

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
struct RowTicks {
    added: AtomicU64,
    written: AtomicU64,
}

/// The rows that were written at one tick.
#[derive(Debug, Default)]
struct WriteBatch {
    tick: AtomicU64,
    rows: [AtomicU64; 2],
}

impl WriteBatch {
    #[inline]
    fn tick(&self) -> u64 {
        self.tick.load(Relaxed)
    }

    #[inline]
    fn rows(&self) -> u128 {
        u128::from(self.rows[0].load(Relaxed)) | u128::from(self.rows[1].load(Relaxed)) << 64
    }

    #[inline]
    fn set_rows(&self, rows: u128) {
        self.rows[0].store(rows as u64, Relaxed);
        self.rows[1].store((rows >> 64) as u64, Relaxed);
    }

    #[inline]
    fn rows_since(&self, since: Tick) -> u128 {
        if self.tick() > since.0 { self.rows() } else { 0 }
    }
}

/// The history of each row of one span. Its methods number rows from the start of the chunk.
///
/// A row was last written at the tick of the latest batch that has it. If none has, `rows` says
/// when.
#[derive(Debug, Default)]
// What a write and a prompt reader need is in the first cache line.
#[repr(C, align(64))]
#[doc(hidden)]
pub struct RowStamps {
    newest: WriteBatch,
    /// No stamp in `older` or `rows` is later than this.
    latest_older: AtomicU64,
    /// No row was added later than this.
    latest_added: u64,
    /// The stamp for writes by the query that has borrowed the span. See [`lend`](Self::lend).
    loan: AtomicU64,
    older_count: AtomicUsize,
    older: [WriteBatch; OLDER_BATCHES],
    /// No stamp in `rows` is later than this.
    latest_in_rows: AtomicU64,
    /// At least one for each row in use. Those of vacant rows mean nothing.
    rows: Vec<RowTicks>,
}

impl RowStamps {
    /// Records a write to a row in use.
    #[inline]
    pub(crate) fn stamp(&self, row: usize, now: Tick) {
        self.stamp_mask(1 << (row % SPAN_ROWS), now);
    }

    /// Records a write to some rows in use, which lie in this span. There is at least one.
    #[inline]
    pub(crate) fn stamp_all(&self, rows: Range<usize>, now: Tick) {
        self.stamp_mask(u128::MAX >> (SPAN_ROWS - rows.len()) << (rows.start % SPAN_ROWS), now);
    }

    /// Adds rows to the batch of `now`, and starts that batch if the newest has another tick.
    ///
    /// The processor cannot predict which case applies, and a wrong guess would throw away the
    /// memory loads that it has begun for later writes. So this has no branch for it: the newest
    /// batch is always copied to a spare place, and that copy is counted only if a new batch
    /// starts.
    #[inline]
    fn stamp_mask(&self, mask: u128, now: Tick) {
        let (tick, rows) = (self.newest.tick(), self.newest.rows());
        let (is_new, count) = (tick != now.0, self.older_count.load(Relaxed));
        let spare = &self.older[count % OLDER_BATCHES];
        spare.tick.store(tick, Relaxed);
        spare.set_rows(rows);
        let count = count + usize::from(is_new);
        self.older_count.store(count, Relaxed);
        let latest = self.latest_older.load(Relaxed).max(select_unpredictable(is_new, tick, 0));
        self.latest_older.store(latest, Relaxed);
        self.newest.tick.store(now.0, Relaxed);
        self.newest.set_rows(select_unpredictable(is_new, 0, rows) | mask);
        if count >= OLDER_BATCHES {
            self.spread_older_batches();
        }
    }

    /// Gives each row of the older batches the tick of the latest that has it.
    #[cold]
    fn spread_older_batches(&self) {
        let mut done = 0;
        for batch in self.older.iter().rev() {
            let mut rows = batch.rows() & !done;
            done |= rows;
            while rows != 0 {
                self.rows[rows.trailing_zeros() as usize].written.store(batch.tick(), Relaxed);
                rows &= rows - 1;
            }
        }
        self.latest_in_rows.store(self.latest_older.load(Relaxed), Relaxed);
        self.older_count.store(0, Relaxed);
    }

    fn older_batches(&self) -> &[WriteBatch] {
        &self.older[..self.older_count.load(Relaxed)]
    }

    /// Sets the stamp for the writes that a query may go on to make. A job cannot read the store's
    /// clock at the moment of a write, because the clock advances while the job runs.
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
    #[inline]
    pub fn added_since(&self, since: Tick) -> u128 {
        if self.latest_added > since.0 { self.rows_later_than(since, |row| &row.added) } else { 0 }
    }

    /// A set bit for each row that was added or written after `since`. Vacant rows may have one too.
    #[inline]
    pub fn written_since(&self, since: Tick) -> u128 {
        let newest = self.newest.rows_since(since);
        match self.latest_older.load(Relaxed) > since.0 {
            true => newest | self.older_writes_since(since),
            false => newest,
        }
    }

    fn older_writes_since(&self, since: Tick) -> u128 {
        let in_rows = match self.latest_in_rows.load(Relaxed) > since.0 {
            true => self.rows_later_than(since, |row| &row.written),
            false => 0,
        };
        self.older_batches().iter().fold(in_rows, |rows, batch| rows | batch.rows_since(since))
    }

    /// A set bit for each row whose `stamp` is later than `since`. There is no branch for each row,
    /// since which rows pass cannot be predicted.
    fn rows_later_than(&self, since: Tick, stamp: impl Fn(&RowTicks) -> &AtomicU64) -> u128 {
        let word = |rows: &[RowTicks]| {
            let is_later = rows.iter().rev().map(|row| stamp(row).load(Relaxed) > since.0);
            is_later.fold(0, |bits: u64, is_later| bits << 1 | u64::from(is_later))
        };
        let (low, high) = self.rows.split_at(self.rows.len().min(64));
        u128::from(word(low)) | u128::from(word(high)) << 64
    }

    pub(crate) fn get(&self, row: usize) -> Option<RowHistory> {
        let row = row % SPAN_ROWS;
        let RowTicks { added, written } = self.rows.get(row)?;
        let mut batches = self.older_batches().iter().chain([&self.newest]);
        let batch =
            batches.rfind(|batch| batch.rows[row / 64].load(Relaxed) >> (row % 64) & 1 == 1);
        let written = batch.map_or(written.load(Relaxed), WriteBatch::tick);
        Some(RowHistory { added: Tick(added.load(Relaxed)), written: Tick(written) })
    }

    pub(crate) fn set(&mut self, row: usize, RowHistory { added, written }: RowHistory) {
        let row = row % SPAN_ROWS;
        if self.rows.len() <= row {
            self.rows.resize_with(row + 1, RowTicks::default);
        }
        self.rows[row] = RowTicks { added: added.0.into(), written: written.0.into() };
        let older = &mut self.older[..*self.older_count.get_mut()];
        for batch in older.iter_mut().chain([&mut self.newest]) {
            *batch.rows[row / 64].get_mut() &= !(1 << (row % 64));
        }
        self.latest_added = self.latest_added.max(added.0);
        for latest in [self.latest_in_rows.get_mut(), self.latest_older.get_mut()] {
            *latest = written.0.max(*latest);
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of::<Self>() + self.rows.capacity() * size_of::<RowTicks>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Readers that are any number of ticks behind see what a plain stamp for each row would show.
    #[test]
    fn batches_agree_with_plain_stamps() {
        let mut state = 1_u64;
        let mut below = |limit: usize| {
            state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
            (state >> 33) as usize % limit
        };
        let (mut stamps, mut now) = (RowStamps::default(), Tick(1));
        let mut plain = [RowHistory::added_at(now); SPAN_ROWS];
        plain.iter().enumerate().for_each(|(row, &history)| stamps.set(row, history));
        for _ in 0..5000 {
            let (row, other) = (below(SPAN_ROWS), below(SPAN_ROWS));
            match below(16) {
                choice @ (0 | 1) => {
                    plain[row] = [RowHistory::added_at(now), plain[other]][choice];
                    stamps.set(row, plain[row]);
                }
                2 => {
                    let rows = row.min(other)..row.max(other) + 1;
                    stamps.stamp_all(rows.clone(), now);
                    plain[rows].iter_mut().for_each(|history| history.written = now);
                }
                3..=8 => now.0 += 1,
                _ => {
                    stamps.stamp(row, now);
                    plain[row].written = now;
                }
            }
            let since = Tick(now.0.saturating_sub(below(30) as u64));
            let mask = |stamp: fn(&RowHistory) -> Tick| {
                plain.iter().rev().fold(0, |mask, it| mask << 1 | u128::from(stamp(it) > since))
            };
            assert_eq!(stamps.added_since(since), mask(|it| it.added));
            assert_eq!(stamps.written_since(since), mask(|it| it.written));
            assert_eq!(stamps.get(other), Some(plain[other]));
        }
    }
}
