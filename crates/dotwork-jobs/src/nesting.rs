//! Whether this thread is inside a job. That decides what else it may run (see `wait.rs`).
//!
//! This is a fact about the call stack, whichever scheduler the job belongs to, so it is kept in
//! thread-local variables. They are back in their first state when the outermost call returns.
//!
//! A thread that is inside a job may not run arbitrary queued jobs (WAIT-1). If it is asked to
//! empty a pool's queues, it *postpones* that until it has left the job.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use crate::batches::ClaimEnd;
use crate::panic::abort_on_unwind;
use crate::pool::JobPool;

#[cfg(not(loom))]
thread_local! {
    static INSIDE: Cell<bool> = const { Cell::new(false) };
    static HAS_POSTPONED: Cell<bool> = const { Cell::new(false) };
    static POSTPONED: RefCell<Vec<Arc<JobPool>>> = const { RefCell::new(Vec::new()) };
}
#[cfg(loom)]
loom::thread_local! {
    static INSIDE: Cell<bool> = Cell::new(false);
    static HAS_POSTPONED: Cell<bool> = Cell::new(false);
    static POSTPONED: RefCell<Vec<Arc<JobPool>>> = RefCell::new(Vec::new());
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum JobDepth {
    /// No job lies lower on this thread's stack.
    Outermost,
    Nested,
}

pub(crate) fn is_inside_job() -> bool {
    INSIDE.with(Cell::get)
}

/// Calls `run_jobs` with this thread marked as inside a job, and tells it whether the thread was
/// already. Every `Job` runs within a call of this.
#[inline]
pub(crate) fn enter(run_jobs: impl FnOnce(JobDepth)) {
    let was_inside = INSIDE.with(|inside| inside.replace(true));
    abort_on_unwind(|| run_jobs(if was_inside { JobDepth::Nested } else { JobDepth::Outermost }));
    if !was_inside {
        if HAS_POSTPONED.with(Cell::get) {
            abort_on_unwind(drain_postponed);
        }
        INSIDE.with(|inside| inside.set(false));
    }
}

/// Runs the queued jobs of `pool` on this thread: now, or as soon as it is inside no job.
pub(crate) fn drain_when_free(pool: &Arc<JobPool>) {
    enter(|depth| match depth {
        JobDepth::Outermost => drain(pool),
        // `try_with` fails only while the thread is exiting. The jobs are then left to the threads that
        // wait for them.
        JobDepth::Nested => {
            let _ = POSTPONED.try_with(|pools| {
                let mut pools = pools.borrow_mut();
                if !pools.iter().any(|other| Arc::ptr_eq(other, pool)) {
                    pools.push(Arc::clone(pool));
                }
                HAS_POSTPONED.with(|flag| flag.set(true));
            });
        }
    });
}

#[cold]
fn drain_postponed() {
    while let Some(pool) = POSTPONED.with(|pools| pools.borrow_mut().pop()) {
        drain(&pool);
    }
    HAS_POSTPONED.with(|flag| flag.set(false));
}

fn drain(pool: &JobPool) {
    while let Some(job) = pool.steal() {
        job.participate(ClaimEnd::Back, None);
    }
}
