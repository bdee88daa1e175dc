//! Decides whether a query's work is worth handing to other threads.
//!
//! The number of rows cannot tell: ten thousand additions take a microsecond, and ten path searches
//! a millisecond. So each query times its work now and then, and remembers the time for a row. The
//! estimate only chooses the thread. A job's batches are the same on any thread, so no result
//! depends on the clock.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

/// For work below 16 µs, waking a worker and moving the data to its cache costs more than it saves.
const SMALL_PICOSECONDS: u64 = 16_000_000;

/// Work that is timed on a worker looks slower than it would be on the calling thread, and might
/// never be found small. So when a sample is due, work up to this many times the limit stays in
/// place.
const SAMPLING_MARGIN: u64 = 4;

const USES_BETWEEN_SAMPLES: u32 = 32;

/// What one query has learned about the time that its closure takes.
#[derive(Debug, Default)]
pub(crate) struct CostModel {
    /// Zero until the first sample. Work whose cost is unknown does not count as small.
    picoseconds_per_row: AtomicU64,
    /// How many estimates have been made.
    uses: AtomicU32,
}

/// How to treat one job or parallel loop.
#[derive(Clone, Copy)]
pub(crate) struct CostEstimate {
    /// Whether it would be done sooner on the calling thread.
    pub is_small: bool,
    /// Whether to time it, and give the time to [`CostModel::record`].
    pub take_sample: bool,
}

impl CostModel {
    /// Judges work on `rows` rows, in a world that has `workers` other threads.
    #[inline]
    pub fn estimate(&self, rows: usize, workers: usize) -> CostEstimate {
        // There is no choice to make, so the clock is not read. Some platforms have none.
        if workers == 0 || rows == 0 {
            return CostEstimate { is_small: true, take_sample: false };
        }
        let uses = self.uses.load(Relaxed);
        self.uses.store(uses.wrapping_add(1), Relaxed);
        // Caches are cold at first, so each of the early samples corrects the one before.
        let take_sample = uses < 4 || uses.is_multiple_of(USES_BETWEEN_SAMPLES);
        let limit = SMALL_PICOSECONDS * if take_sample { SAMPLING_MARGIN } else { 1 };
        let expected = self.picoseconds_per_row.load(Relaxed).saturating_mul(rows as u64);
        CostEstimate { is_small: (1..limit).contains(&expected), take_sample }
    }

    /// Learns from work on `rows` rows that has just ended, if the time of its start was taken.
    #[inline]
    pub fn record(&self, started: Option<Instant>, rows: usize) {
        if let Some(started) = started {
            self.record_sample(started, rows);
        }
    }

    fn record_sample(&self, started: Instant, rows: usize) {
        let picoseconds = started.elapsed().as_nanos() * 1000 / rows.max(1) as u128;
        self.picoseconds_per_row.store(picoseconds.clamp(1, u64::MAX.into()) as u64, Relaxed);
    }
}
