//! Whether this thread is inside a job. That decides what else it may run (see `wait.rs`).
//!
//! This is a fact about the call stack, whichever scheduler the job belongs to, so it is kept per
//! thread. Nothing is left in it when the outermost call returns.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use crate::batches::End;
use crate::panic::abort_on_unwind;
use crate::pool::Pool;

#[cfg(not(loom))]
thread_local! {
    static INSIDE: Cell<bool> = const { Cell::new(false) };
    static HAS_POSTPONED: Cell<bool> = const { Cell::new(false) };
    static POSTPONED: RefCell<Vec<Arc<Pool>>> = const { RefCell::new(Vec::new()) };
}
#[cfg(loom)]
loom::thread_local! {
    static INSIDE: Cell<bool> = Cell::new(false);
    static HAS_POSTPONED: Cell<bool> = Cell::new(false);
    static POSTPONED: RefCell<Vec<Arc<Pool>>> = RefCell::new(Vec::new());
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    /// No job lies lower on this thread's stack.
    Outermost,
    Nested,
}

pub(crate) fn is_inside_job() -> bool {
    INSIDE.with(Cell::get)
}

/// Calls `run_jobs`, which is the only place where jobs may run.
#[inline]
pub(crate) fn enter(run_jobs: impl FnOnce(Depth)) {
    let was_inside = INSIDE.with(|inside| inside.replace(true));
    abort_on_unwind(|| run_jobs(if was_inside { Depth::Nested } else { Depth::Outermost }));
    if !was_inside {
        if HAS_POSTPONED.with(Cell::get) {
            abort_on_unwind(drain_postponed);
        }
        INSIDE.with(|inside| inside.set(false));
    }
}

/// Runs the queued jobs of `pool` on this thread: now, or as soon as it is inside no job.
pub(crate) fn drain_when_free(pool: &Arc<Pool>) {
    enter(|depth| match depth {
        Depth::Outermost => drain(pool),
        // This fails only while the thread exits, and then leaves the jobs to their waiters.
        Depth::Nested => {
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

fn drain(pool: &Pool) {
    while let Some(job) = pool.steal() {
        job.participate(End::Back, None);
    }
}
