//! Takes a job's packed arguments through their stages: `begin` once, `open` and `close` for each
//! batch, and `finish` once. A container, for example, makes a part for each batch in `begin`, and
//! joins the parts in `finish`.
//!
//! `begin` and `finish` need no jobs of their own. The first batch to start runs `begin` while the
//! others wait for it, and the last to end runs `finish`. Timing decides which threads those are,
//! and nothing else. Most arguments have nothing to begin or finish, and for them all of this
//! compiles away.

#![allow(unsafe_code)]

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use dotwork_storage::Store;

use super::args::{JobArgs, JobBatch, PackContext, Packed};
use super::lock;
use crate::context::CallerContext;

/// A job's packed arguments, and how far the job has come.
pub(super) struct StagedArgs<P> {
    packed: P,
    batches: usize,
    has_begun: Mutex<bool>,
    /// How many batches have not been closed.
    unfinished: AtomicUsize,
    /// For arguments that count rows: how many rows come before each batch, and then the total.
    first_rows: Option<Arc<Mutex<Vec<usize>>>>,
}

impl<P: Packed> StagedArgs<P> {
    /// Whether the job may be run as a single batch, whatever number it was packed for.
    pub const IGNORES_BATCHES: bool = !(P::SEES_BATCHES || P::HAS_STAGES || P::COUNTS_ROWS);

    /// Packs `args` for a job of at least one batch.
    #[inline]
    pub fn new(
        args: &mut impl JobArgs<Packed = P>,
        context: CallerContext<'_>,
        batches: usize,
    ) -> Self {
        Self {
            packed: args.pack(PackContext { context, batches }),
            batches,
            has_begun: Mutex::new(false),
            unfinished: AtomicUsize::new(batches),
            first_rows: P::COUNTS_ROWS.then(|| context.core.tracker.scratch.take()),
        }
    }

    /// The arguments for batch number `index`. `count_rows` gives the number of rows of any batch.
    ///
    /// `None` means that `begin` panicked in another batch, which reports the panic.
    ///
    /// # Safety
    ///
    /// The caller must be the job that the arguments were packed for, after its dependencies
    /// (ORDERED), and `store` must be its world's. Each batch may be opened once. Unless the
    /// arguments are `Duplicable`, there may be only one batch.
    #[inline(always)]
    pub unsafe fn open_batch<'j>(
        &'j self,
        store: &'j Store,
        index: usize,
        count_rows: impl Fn(usize) -> usize,
    ) -> Option<P::Local<'j>> {
        let mut batch = JobBatch { index, rows: 0..0 };
        if const { P::HAS_STAGES || P::COUNTS_ROWS } {
            // SAFETY: passed on to the caller.
            unsafe { self.begin_once(&mut batch, &count_rows) }?;
        }
        // SAFETY: `begin` has returned, and each batch has rows of its own. The rest is passed on
        // to the caller.
        Some(unsafe { self.packed.open(store, &batch) })
    }

    /// Takes back a batch's arguments, and finishes the job if no other batch is left.
    ///
    /// # Safety
    ///
    /// `local` must be what [`open_batch`](Self::open_batch) gave for `store` and `index`.
    #[inline(always)]
    pub unsafe fn close_batch(&self, store: &Store, index: usize, local: P::Local<'_>) {
        self.packed.close(local, index);
        // Each batch releases its writes here, and the last acquires them all.
        if P::HAS_STAGES && self.unfinished.fetch_sub(1, Ordering::AcqRel) == 1 {
            // SAFETY: every batch has been closed, and only one thread counts down to zero.
            unsafe { self.packed.finish(store) };
        }
    }

    /// Begins the job unless another batch has, and tells `batch` its rows. `None` means that
    /// `begin` panicked in another batch, and so poisoned the lock.
    ///
    /// # Safety
    ///
    /// As for [`open_batch`](Self::open_batch).
    unsafe fn begin_once(
        &self,
        batch: &mut JobBatch,
        count_rows: &dyn Fn(usize) -> usize,
    ) -> Option<()> {
        let mut has_begun = self.has_begun.lock().ok()?;
        let mut first_rows = self.first_rows.as_deref().map(lock);
        if !*has_begun {
            // Rows are counted before any batch runs, since a batch may flip the bits that select
            // them.
            let mut rows: usize = 0;
            if let Some(first_rows) = &mut first_rows {
                first_rows.clear();
                first_rows.push(0);
                for index in 0..self.batches {
                    rows += count_rows(index);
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
        Some(())
    }
}
