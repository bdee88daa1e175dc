//! Waiting inside jobs, and what a waiter may run meanwhile.

use std::sync::{Arc, OnceLock};

use dotwork_jobs::{ExecutorTask, JobHandle, Scheduler};

use crate::support::*;

#[test]
fn more_waiting_jobs_than_workers_finish() {
    on_every_scheduler(|scheduler| {
        let batches = Counter::default();
        let jobs = (0..20).map(|job| {
            let (shared, batches) = (scheduler.clone(), batches.clone());
            scheduler.schedule(&[], move || {
                let inner = if job == 7 { Scheduler::with_workers(1) } else { shared.clone() };
                let body = move |_| shared.for_each_range(5, 1, |_| _ = batches.add());
                inner.schedule_for(&[], 10, 1, body).complete();
            })
        });
        JobHandle::combine(jobs).complete();
        assert_eq!(batches.get(), 20 * 10 * 5);
    });
}

#[test]
fn recursive_scopes_finish() {
    fn fibonacci(scheduler: &Scheduler, n: u32) -> u32 {
        if n < 2 {
            return n;
        }
        let (mut a, mut b) = (0, 0);
        scheduler.scope(|scope| {
            scope.schedule(&[], || a = fibonacci(scheduler, n - 1));
            scope.schedule(&[], || b = fibonacci(scheduler, n - 2));
        });
        a + b
    }
    on_every_scheduler(|scheduler| assert_eq!(fibonacci(scheduler, 13), 233));
}

#[test]
fn a_waiting_job_does_not_pick_up_one_that_waits_for_it() {
    without_hanging("1 worker", || {
        let scheduler = Scheduler::with_workers(1);
        let (slow, gate) = occupy_worker(&scheduler);
        let lower = scheduler.schedule(&[], move || slow.complete());
        let awaited = lower.clone();
        let upper = scheduler.schedule(&[], move || awaited.complete());
        let opener = std::thread::spawn(move || {
            let_threads_park();
            gate.add()
        });
        // This thread runs `lower`, and waits inside it while `upper` is queued.
        lower.complete();
        assert!(upper.wait().is_ok());
        opener.join().unwrap();
    });
}

#[test]
fn an_inlining_executor_does_not_stack_a_job_on_one_that_it_waits_for() {
    without_hanging("an inlining host", || {
        let (inlining, held_back) = (hosted(ExecutorTask::run), lazy());
        let (own_handle, runs) = (Arc::new(OnceLock::<JobHandle>::new()), Counter::default());
        let (awaited, count, scheduler) = (Arc::clone(&own_handle), runs.adder(), inlining.clone());
        let lower = held_back.schedule(&[], move || {
            scheduler.schedule(&[], move || {
                awaited.get().unwrap().complete();
                count();
            });
        });
        own_handle.get_or_init(|| lower).complete();
        assert_eq!(runs.get(), 1);
    });
}

#[test]
fn a_sleeping_waiter_wakes_to_help_with_a_loop_inside_its_job() {
    without_hanging("1 worker", || {
        let (scheduler, both) = (Scheduler::with_workers(1), Counter::default());
        let (inner, meeting) = (scheduler.clone(), both.clone());
        let job = scheduler.schedule(&[], move || {
            meeting.add();
            let_threads_park();
            inner.for_each_range(2, 1, |_| meeting.meet(3));
        });
        both.wait_for(1);
        job.complete();
        assert_eq!(both.get(), 3);
    });
}

#[test]
fn a_waiter_runs_its_own_job_before_older_ones() {
    let scheduler = lazy();
    let older = scheduler.schedule(&[], || {});
    scheduler.schedule(&[], || {}).complete();
    assert!(!older.is_complete());
}
