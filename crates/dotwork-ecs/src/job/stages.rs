//! Takes a job's arguments through their stages: `begin`, each batch, and `finish`.
//!
//! The stages need no jobs of their own. The first batch to start runs `begin` while the others wait
//! for it, and the last to end runs `finish`. Timing decides which threads those are, and nothing
//! else. Arguments that have no stages, as most do, pay for none of this.

#![allow(unsafe_code)]

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use dotwork_storage::Store;

use super::args::{JobArgs, JobBatch, PackContext, Packed};
use super::lock;

/// A job's packed arguments, and how far the job has come.
pub(super) struct Staged<P> {
    packed: P,
    batches: usize,
    has_begun: Mutex<bool>,
    unfinished: AtomicUsize,
    /// How many rows come before each batch, and last how many there are in all.
    first_rows: Option<Arc<Mutex<Vec<usize>>>>,
}

impl Staged<()> {
    /// No arguments, for any number of batches.
    #[inline]
    pub fn none() -> Self {
        let (has_begun, unfinished) = Default::default();
        Self { packed: (), batches: 1, has_begun, unfinished, first_rows: None }
    }
}

impl<P: Packed> Staged<P> {
    /// Packs `args` for a job of at least one batch.
    #[inline]
    #[track_caller]
    pub fn new<A: JobArgs<Packed = P>>(args: &mut A, job: PackContext<'_>) -> Self {
        Self {
            packed: args.pack(job),
            batches: job.batches,
            has_begun: Mutex::new(false),
            unfinished: AtomicUsize::new(job.batches),
            first_rows: P::COUNTS_ROWS.then(|| job.context.core.tracker.scratch.take()),
        }
    }

    /// Whether the job may be run as a single batch, whatever number it was packed for.
    pub const IGNORES_BATCHES: bool = !(P::SEES_BATCHES || P::HAS_STAGES || P::COUNTS_ROWS);

    /// Has `work` run batch number `index`. `rows_of` counts any batch's rows.
    ///
    /// # Safety
    ///
    /// The caller must be the job that the arguments were packed for, after its dependencies
    /// (ORDERED), and `store` its world's. Each batch may be run once. Unless the arguments are
    /// `Duplicable`, there may be only one.
    #[inline(always)]
    pub unsafe fn run<'j>(
        &'j self,
        store: &'j Store,
        index: usize,
        rows_of: impl Fn(usize) -> usize,
        work: impl FnOnce(P::Local<'j>) -> P::Local<'j>,
    ) {
        let mut batch = JobBatch { index, rows: 0..0 };
        // SAFETY: passed on to the caller.
        if (P::HAS_STAGES || P::COUNTS_ROWS) && !unsafe { self.begin_once(&mut batch, &rows_of) } {
            return;
        }
        // SAFETY: `begin` has returned, and gave each batch rows of its own. The rest is passed on
        // to the caller.
        let local = unsafe { self.packed.open(store, &batch) };
        self.packed.close(work(local), index);
        // Each batch releases its writes here, and the last acquires them all.
        if P::HAS_STAGES && self.unfinished.fetch_sub(1, Ordering::AcqRel) == 1 {
            // SAFETY: every batch has been closed, and only one thread counts down to zero.
            unsafe { self.packed.finish(store) };
        }
    }

    /// Begins the job unless another batch has, and tells `batch` its rows. Gives false if beginning
    /// panicked in another batch, which then reports it.
    ///
    /// # Safety
    ///
    /// As for [`run`](Self::run).
    unsafe fn begin_once(&self, batch: &mut JobBatch, rows_of: &dyn Fn(usize) -> usize) -> bool {
        let Ok(mut has_begun) = self.has_begun.lock() else { return false };
        let mut first_rows = self.first_rows.as_deref().map(lock);
        if !*has_begun {
            // Rows are counted before any batch runs, since a batch may flip the bits that select them.
            let mut rows: usize = 0;
            if let Some(first_rows) = &mut first_rows {
                first_rows.clear();
                first_rows.push(0);
                for index in 0..self.batches {
                    rows += rows_of(index);
                    first_rows.push(rows);
                }
            }
            // SAFETY: no batch gets past the lock until this has returned.
            unsafe { self.packed.begin(self.batches, rows) };
            *has_begun = true;
        }
        if let Some(first_rows) = first_rows {
            batch.rows = first_rows[batch.index]..first_rows[batch.index + 1];
        }
        true
    }
}
