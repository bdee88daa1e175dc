//! Tasks that span frames.

use std::thread;

use dotwork_jobs::{ExecutorTask, Scheduler};

use crate::support::*;

#[test]
fn a_task_gives_its_value_or_its_panic() {
    on_every_scheduler(|scheduler| {
        assert_eq!(scheduler.background(|| vec![1, 2]).complete(), [1, 2]);
        let failed = scheduler.background(|| -> u8 { fail("unreadable") });
        assert_eq!(failed.wait().unwrap_err().message(), "unreadable");
    });
}

#[test]
fn a_task_finishes_without_a_waiter() {
    for workers in [0, 1, 2, 8] {
        without_hanging("polling", move || {
            let scheduler = Scheduler::with_workers(workers);
            let_threads_park();
            let task = scheduler.background(|| 5);
            poll(|| task.is_complete());
            assert_eq!(task.complete(), 5);
        });
    }
}

#[test]
fn frames_go_on_while_a_task_holds_the_only_worker() {
    without_hanging("1 worker", || {
        let (scheduler, gate, frames) =
            (Scheduler::with_workers(1), Counter::default(), Counter::default());
        let inside = gate.clone();
        let task = scheduler.background(move || inside.meet(2));
        gate.wait_for(1);
        // Enough frames for waiters to sweep the queue, which must keep this one.
        let unawaited = scheduler.schedule(&[], || {});
        (0..2000).for_each(|_| scheduler.schedule(&[], frames.adder()).complete());
        assert_eq!((frames.get(), task.is_complete()), (2000, false));
        gate.add();
        poll(|| task.is_complete() && unawaited.is_complete());
    });
}

#[test]
fn a_waiter_with_nothing_to_do_leaves_a_task_alone() {
    without_hanging("1 worker", || {
        let scheduler = Scheduler::with_workers(1);
        let (slow, gate) = occupy_worker(&scheduler);
        let task = scheduler.background(|| thread::current().id());
        // Only this thread is free to run that, so it is helping by the time the gate opens.
        scheduler.schedule(&[], move || {
            thread::spawn(move || {
                let_threads_park();
                gate.add()
            });
        });
        slow.complete();
        poll(|| task.is_complete());
        assert_ne!(task.complete(), thread::current().id());
    });
}

#[test]
fn an_executor_can_tell_a_task_from_a_job() {
    let scheduler = hosted(|task: ExecutorTask| {
        if task.is_background() {
            task.run();
        }
    });
    assert!(!scheduler.schedule(&[], || {}).is_complete());
    assert!(scheduler.background(|| {}).is_complete());
}
