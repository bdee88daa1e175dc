//! Whether a query's job is worth handing to other threads.
//!
//! The number of rows cannot tell: ten thousand additions take a microsecond, and ten path searches
//! a millisecond. So each query times its work now and then. The answer only chooses the thread, and
//! a job's batches are the same either way, so no result depends on it.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

/// Below this, waking a worker and moving the data to its cache costs more than it saves.
const SMALL_PICOSECONDS: u64 = 16_000_000;

/// Work on a worker looks slower than it is, so work up to this many times the limit is sometimes
/// tried in place.
const DOUBT: u64 = 4;

const RUNS_BETWEEN_SAMPLES: u32 = 32;

/// A query's estimate of its work.
#[derive(Debug, Default)]
pub(crate) struct Cost {
    /// Zero until the first sample.
    picoseconds_per_row: AtomicU64,
    runs: AtomicU32,
}

/// What to do with one run of a job.
#[derive(Clone, Copy)]
pub(crate) struct Advice {
    pub is_small: bool,
    pub take_sample: bool,
}

impl Cost {
    #[inline]
    pub fn advise(&self, rows: usize) -> Advice {
        let runs = self.runs.load(Relaxed);
        self.runs.store(runs.wrapping_add(1), Relaxed);
        // The first runs are cold.
        let take_sample = runs < 4 || runs.is_multiple_of(RUNS_BETWEEN_SAMPLES);
        let limit = if take_sample { SMALL_PICOSECONDS * DOUBT } else { SMALL_PICOSECONDS };
        let expected = self.picoseconds_per_row.load(Relaxed).saturating_mul(rows as u64);
        Advice { is_small: (1..limit).contains(&expected), take_sample }
    }

    /// Runs `work` on `rows` rows, and learns from it if `take_sample` is set.
    #[inline]
    pub fn run(&self, take_sample: bool, rows: usize, work: impl FnOnce()) {
        let start = take_sample.then(Instant::now);
        work();
        if let Some(start) = start {
            let picoseconds = start.elapsed().as_nanos() * 1000 / rows.max(1) as u128;
            self.picoseconds_per_row.store(picoseconds.clamp(1, u64::MAX.into()) as u64, Relaxed);
        }
    }
}
