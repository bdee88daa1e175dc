//! What a job runs: one closure, or a loop. Unity's counterparts are `IJob` and
//! `IJobParallelForBatch`.
//!
//! The closure is stored in the job's own allocation, which handles and queue entries may keep
//! alive for long. So it is dropped in place before the job completes, and whatever it captured is
//! released by the time that a wait returns (JOB-2).

#![allow(unsafe_code)]

use std::ops::Range;

use crate::batches::Batches;
use crate::sync::UnsafeCell;

/// The user's part of a job.
pub(crate) trait JobWork: Send + Sync {
    /// How many units threads can claim. With none, the job completes as soon as it is ready.
    fn units(&self) -> u32;

    /// Runs some of the units.
    ///
    /// # Safety
    /// `units` is not empty, lies in `0..self.units()`, and overlaps that of no other call.
    unsafe fn run(&self, units: Range<u32>);

    /// Drops the closure if it is still there.
    ///
    /// # Safety
    /// Every call of `run` happened before this call, which is the only one.
    unsafe fn discard(&self);
}

/// The work of a job that only stands for others, as that of a combined handle does.
pub(crate) struct NoWork;

impl JobWork for NoWork {
    fn units(&self) -> u32 {
        0
    }

    unsafe fn run(&self, _units: Range<u32>) {}

    unsafe fn discard(&self) {}
}

/// A closure that one thread calls once.
pub(crate) struct OnceWork<F>(UnsafeCell<Option<F>>);

// SAFETY: the closure is never shared, only moved out, and by one thread: there is one unit.
unsafe impl<F: Send> Sync for OnceWork<F> {}

impl<F> OnceWork<F> {
    pub(crate) fn new(closure: F) -> Self {
        Self(UnsafeCell::new(Some(closure)))
    }

    /// # Safety
    /// No other thread uses `self` during the call.
    unsafe fn take(&self) -> Option<F> {
        // SAFETY: the caller's access is exclusive.
        self.0.with_mut(|closure| unsafe { (*closure).take() })
    }
}

impl<F: FnOnce() + Send> JobWork for OnceWork<F> {
    fn units(&self) -> u32 {
        1
    }

    unsafe fn run(&self, _units: Range<u32>) {
        // SAFETY: the caller holds the only unit, and `discard` comes later.
        if let Some(closure) = unsafe { self.take() } {
            closure();
        }
    }

    unsafe fn discard(&self) {
        // SAFETY: `run` has returned or will never be called.
        drop(unsafe { self.take() });
    }
}

/// A closure that many threads call, once for each batch.
pub(crate) struct LoopWork<F> {
    batches: Batches,
    body: UnsafeCell<Option<F>>,
}

// SAFETY: threads share the closure in `run` (`Sync`), and after that one drops it (`Send`).
unsafe impl<F: Send + Sync> Sync for LoopWork<F> {}

impl<F> LoopWork<F> {
    pub(crate) fn new(batches: Batches, body: F) -> Self {
        Self { batches, body: UnsafeCell::new(Some(body)) }
    }
}

impl<F: Fn(Range<usize>) + Send + Sync> JobWork for LoopWork<F> {
    fn units(&self) -> u32 {
        self.batches.units()
    }

    unsafe fn run(&self, units: Range<u32>) {
        self.body.with(|body| {
            // SAFETY: only `discard` writes the cell, and it comes after every `run`.
            if let Some(body) = unsafe { &*body } {
                self.batches.in_units(units).for_each(body);
            }
        });
    }

    unsafe fn discard(&self) {
        // SAFETY: every `run` has returned, so nothing borrows the closure.
        drop(self.body.with_mut(|body| unsafe { (*body).take() }));
    }
}
