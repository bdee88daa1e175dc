//! Threads and executors, from the scheduler's start to its drop.

use std::cell::Cell;

use dotwork_jobs::{JobHandle, Scheduler};

use crate::support::*;

/// Counts the exit of each worker, and returns when all have been asked to.
fn count_exits(scheduler: &Scheduler) -> Counter {
    thread_local! {
        static ON_EXIT: Cell<Option<Box<dyn Send>>> = const { Cell::new(None) };
    }
    let (exits, all, workers) = (Counter::default(), Counter::default(), scheduler.workers());
    let counter = exits.clone();
    let job = scheduler.schedule_for(&[], workers, 1, move |_| {
        ON_EXIT.set(Some(Box::new(counter.on_drop())));
        all.meet(workers);
    });
    poll(|| job.is_complete());
    exits
}

#[test]
fn the_last_clone_joins_the_threads() {
    for workers in [1, 2, 8] {
        without_hanging("dropping", move || {
            let scheduler = Scheduler::with_workers(workers);
            let (exits, clone) = (count_exits(&scheduler), scheduler.clone());
            drop(scheduler);
            let_threads_park();
            assert_eq!(exits.get(), 0);
            drop(clone);
            assert_eq!(exits.get(), workers);
        });
    }
}

#[test]
fn the_last_clone_may_go_in_a_job_that_another_worker_waits_for() {
    without_hanging("2 workers", || {
        let scheduler = Scheduler::with_workers(2);
        let (exits, all) = (count_exits(&scheduler), Counter::default());
        let (last, first, second) = (scheduler.clone(), all.clone(), all.clone());
        let dropper = scheduler.schedule(&[], move || {
            first.meet(3);
            drop(last);
        });
        let waiter = scheduler.schedule(&[], move || {
            second.add();
            dropper.complete();
        });
        drop(scheduler);
        all.add();
        exits.wait_for(2);
        assert!(waiter.is_complete());
    });
}

#[test]
fn dropping_a_scheduler_finishes_its_work() {
    for make in [lazy, || Scheduler::with_workers(1), || Scheduler::with_workers(8)] {
        let (scheduler, runs) = (make(), Counter::default());
        (0..50).fold(JobHandle::default(), |last, _| scheduler.schedule(&[last], runs.adder()));
        scheduler.background(runs.adder());
        drop(scheduler);
        assert_eq!(runs.get(), 51);
    }
}

#[test]
fn a_job_that_becomes_ready_after_its_scheduler_has_gone_still_runs() {
    for make in [lazy, || Scheduler::with_workers(1)] {
        let (other, runs) = (lazy(), Counter::default());
        let first = other.schedule(&[], || {});
        make().schedule(std::slice::from_ref(&first), runs.adder());
        assert_eq!(runs.get(), 0);
        first.complete();
        assert_eq!(runs.get(), 1);
    }
}

#[test]
fn an_executor_goes_with_its_scheduler_even_if_it_holds_tasks() {
    let drops = Counter::default();
    let (held, witness) = (std::sync::Mutex::new(Vec::new()), drops.on_drop());
    let scheduler = hosted(move |task| {
        witness.keep();
        held.lock().unwrap().push(task);
    });
    let job = scheduler.schedule(&[], || {});
    drop(scheduler);
    assert_eq!((drops.get(), job.is_complete()), (1, true));
}

#[test]
fn finished_jobs_do_not_pile_up_when_no_thread_serves_the_queue() {
    let (scheduler, freed) = (lazy(), Counter::default());
    for _ in 0..5000 {
        // A payload lives exactly as long as its job's memory.
        let payload = Box::new(freed.on_drop());
        assert!(scheduler.schedule(&[], || std::panic::resume_unwind(payload)).wait().is_err());
    }
    assert!(freed.get() > 4500, "only {} were freed", freed.get());
}

#[test]
#[cfg(target_os = "linux")]
fn an_idle_worker_uses_no_processor_time() {
    without_hanging("1 worker", || {
        let scheduler = Scheduler::with_workers(1);
        let task = scheduler.background(|| std::fs::canonicalize("/proc/thread-self").unwrap());
        poll(|| task.is_complete());
        let path = task.complete().join("status");
        let scheduling = || -> Vec<String> {
            let status = std::fs::read_to_string(&path).unwrap();
            let matters = |line: &&str| line.starts_with("State") || line.contains("ctxt_switches");
            status.lines().filter(matters).map(str::to_owned).collect()
        };
        // A thread that spun, or slept with a timeout, would never look the same twice.
        poll(|| {
            let before = scheduling();
            std::thread::sleep(std::time::Duration::from_millis(100));
            before[0].contains("sleeping") && scheduling() == before
        });
    });
}
