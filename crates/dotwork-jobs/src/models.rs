//! Loom models of completion and sleep. They drive the real scheduler; only crossbeam's queues are
//! replaced. Loom fails a model on a data race, or when every thread sleeps.
//!
//! ```sh
//! RUSTFLAGS="--cfg loom" cargo test -p dotwork-jobs --lib --release --target-dir target/loom
//! ```
//!
//! `LOOM_MAX_PREEMPTIONS` overrides how deep each search goes.

#![allow(unsafe_code)]

use std::panic::resume_unwind;
use std::sync::Arc;

use loom::thread;

use crate::sleep::Signal;
use crate::sync::UnsafeCell;
use crate::{Executor, ExecutorTask, JobHandle, Scheduler};

fn model(preemptions: usize, scenario: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(preemptions);
    builder.check(scenario);
}

/// A counter with no synchronization of its own, so loom reports a race unless the scheduler orders
/// its uses.
#[derive(Clone)]
struct UnsyncedCounter(Arc<UnsafeCell<u32>>);

// SAFETY: loom runs one thread at a time, and reports any two accesses that are not ordered.
unsafe impl Send for UnsyncedCounter {}
// SAFETY: as for `Send`.
unsafe impl Sync for UnsyncedCounter {}

impl UnsyncedCounter {
    #[expect(clippy::arc_with_non_send_sync, reason = "the wrapper is what is sent")]
    fn new() -> Self {
        Self(Arc::new(UnsafeCell::new(0)))
    }

    fn get(&self) -> u32 {
        // SAFETY: loom checks the access first.
        self.0.with(|value| unsafe { *value })
    }

    fn add(&self) {
        // SAFETY: loom checks the access first.
        self.0.with_mut(|value| unsafe { *value += 1 });
    }

    fn adder(&self) -> impl FnOnce() + Send + use<> {
        let plain = self.clone();
        move || plain.add()
    }
}

/// Loses every task, so that only waiters run jobs.
struct DroppingExecutor;

impl Executor for DroppingExecutor {
    fn workers(&self) -> usize {
        1
    }

    fn execute(&self, _task: ExecutorTask) {}
}

/// A second thread that waits for `job`, and so helps with it.
fn wait_elsewhere(job: &JobHandle) -> thread::JoinHandle<()> {
    let job = job.clone();
    thread::spawn(move || _ = job.wait())
}

#[test]
fn a_waiter_wakes_and_sees_the_jobs_writes() {
    model(4, || {
        let (scheduler, value) = (Scheduler::with_workers(1), UnsyncedCounter::new());
        value.add();
        scheduler.schedule(&[], value.adder()).complete();
        assert_eq!(value.get(), 2);
    });
}

#[test]
fn a_dependent_may_register_while_its_dependency_completes() {
    model(3, || {
        let (scheduler, value) = (Scheduler::with_workers(1), UnsyncedCounter::new());
        let first = scheduler.schedule(&[], value.adder());
        scheduler.schedule(&[first], value.adder()).complete();
        assert_eq!(value.get(), 2);
    });
}

#[test]
fn a_combined_handle_carries_the_writes_of_both_parts() {
    model(2, || {
        let (scheduler, values) =
            (Scheduler::with_workers(1), [UnsyncedCounter::new(), UnsyncedCounter::new()]);
        let parts = values.each_ref().map(|value| scheduler.schedule(&[], value.adder()));
        JobHandle::combine(parts).complete();
        assert_eq!(values.map(|value| value.get()), [1, 1]);
    });
}

#[test]
fn a_loop_runs_each_batch_once_and_then_drops_its_closure() {
    struct CountsOnDrop([UnsyncedCounter; 3]);
    impl Drop for CountsOnDrop {
        fn drop(&mut self) {
            self.0.iter().for_each(UnsyncedCounter::add);
        }
    }
    model(3, || {
        let (scheduler, values) =
            (Scheduler::with_workers(1), [(); 3].map(|()| UnsyncedCounter::new()));
        let owned = CountsOnDrop(values.clone());
        let body = move |range: std::ops::Range<usize>| {
            let whole: &CountsOnDrop = &owned;
            whole.0[range.start].add();
        };
        scheduler.schedule_for(&[], 3, 1, body).complete();
        assert_eq!(values.map(|value| value.get()), [2, 2, 2]);
    });
}

#[test]
fn a_skipped_job_completes_only_after_all_its_dependencies() {
    model(2, || {
        let (scheduler, value) = (Scheduler::with_workers(1), UnsyncedCounter::new());
        let slow = scheduler.schedule(&[], value.adder());
        let failed = scheduler.schedule(&[], || resume_unwind(Box::new("broken")));
        let skipped = scheduler.schedule(&[failed, slow], value.adder());
        assert_eq!(skipped.wait().unwrap_err().message(), "broken");
        assert_eq!(value.get(), 1);
    });
}

#[test]
fn two_waiters_finish_a_chain_with_no_worker() {
    model(3, || {
        let (scheduler, value) =
            (Scheduler::with_executor(DroppingExecutor), UnsyncedCounter::new());
        let first = scheduler.schedule(&[], value.adder());
        let second = scheduler.schedule(&[first], value.adder());
        let other = wait_elsewhere(&second);
        second.complete();
        assert_eq!(value.get(), 2);
        other.join().unwrap();
    });
}

/// Inside a job a waiter ignores the queues, so only the awaited job can wake it.
#[test]
fn a_waiter_inside_a_job_wakes_when_its_job_becomes_ready() {
    model(3, || {
        let (scheduler, value) =
            (Scheduler::with_executor(DroppingExecutor), UnsyncedCounter::new());
        let first = scheduler.schedule(&[], value.adder());
        let second = scheduler.schedule(std::slice::from_ref(&first), value.adder());
        let other = thread::spawn(move || crate::nesting::enter(|_| first.complete()));
        crate::nesting::enter(|_| second.complete());
        assert_eq!(value.get(), 2);
        other.join().unwrap();
    });
}

#[test]
fn a_job_or_a_task_wakes_a_sleeping_worker() {
    for is_background in [false, true] {
        model(4, move || {
            let (scheduler, ran) = (Scheduler::with_workers(1), Signal::new());
            let signal = Arc::clone(&ran);
            if is_background {
                scheduler.background(move || signal.raise());
            } else {
                scheduler.schedule(&[], move || signal.raise());
            }
            ran.wait();
        });
    }
}

#[test]
fn two_jobs_that_need_each_other_wake_two_workers() {
    model(2, || {
        let (scheduler, met, ran) = (Scheduler::with_workers(2), Signal::new(), Signal::new());
        let (first, second, done) = (Arc::clone(&met), met, Arc::clone(&ran));
        scheduler.schedule(&[], move || {
            first.wait();
            done.raise();
        });
        scheduler.schedule(&[], move || second.raise());
        ran.wait();
    });
}

#[test]
fn a_job_that_becomes_ready_while_its_scheduler_closes_still_runs() {
    model(3, || {
        let (lazy, closing) =
            (Scheduler::with_executor(DroppingExecutor), Scheduler::with_workers(1));
        let (first, value) = (lazy.schedule(&[], || {}), UnsyncedCounter::new());
        closing.schedule(std::slice::from_ref(&first), value.adder());
        let other = wait_elsewhere(&first);
        drop(closing);
        other.join().unwrap();
        assert_eq!(value.get(), 1);
    });
}
