//! Dependencies, and what a complete handle promises.

use std::sync::{Arc, Mutex};
use std::thread;

use dotwork_jobs::{JobHandle, JobPanic, Scheduler, Task};

use crate::support::*;

#[test]
fn the_public_types_cross_threads() {
    fn shared<T: Send + Sync + std::fmt::Debug>() {}
    shared::<(Scheduler, JobHandle, JobPanic, Task<std::cell::Cell<u8>>)>();
}

#[test]
fn the_default_handle_and_an_empty_combination_are_complete() {
    assert!(JobHandle::default().is_complete());
    assert!(JobHandle::combine(Vec::<JobHandle>::new()).is_complete());
    assert!(JobHandle::default().wait().is_ok());
}

#[test]
fn with_no_workers_a_job_runs_on_the_caller_as_it_is_scheduled() {
    for scheduler in [Scheduler::default(), Scheduler::with_workers(0)] {
        let caller = thread::current().id();
        let job = scheduler.schedule(&[], move || assert_eq!(thread::current().id(), caller));
        assert!(job.is_complete());
        job.complete();
        assert_eq!(scheduler.workers(), 0);
    }
}

#[test]
fn every_job_of_a_tangled_graph_runs_once_and_after_its_dependencies() {
    on_every_scheduler(|scheduler| {
        let runs: Vec<Counter> = (0..1000).map(|_| Counter::default()).collect();
        let mut handles: Vec<JobHandle> = Vec::new();
        let size = |job: usize| if job.is_multiple_of(3) { 7 } else { 1 };
        for job in 0..runs.len() {
            let earlier = (1..=job % 4).map(|pick| (job * 7919 + pick * 104_729) % 997 % job);
            let mut after: Vec<JobHandle> = earlier.clone().map(|at| handles[at].clone()).collect();
            if job % 5 == 0 {
                after = vec![JobHandle::combine(&after)];
            }
            let needs: Vec<(Counter, usize)> =
                earlier.map(|at| (runs[at].clone(), size(at))).collect();
            let own = runs[job].clone();
            let run = move || {
                needs.iter().for_each(|(runs, size)| assert_eq!(runs.get(), *size));
                own.add();
            };
            handles.push(match size(job) {
                1 => scheduler.schedule(&after, run),
                len => scheduler.schedule_for(&after, len, 1, move |_| run()),
            });
        }
        JobHandle::combine(handles).complete();
        assert!(runs.iter().enumerate().all(|(job, runs)| runs.get() == size(job)));
    });
}

#[test]
fn a_complete_job_has_dropped_its_closure_however_it_ended() {
    on_every_scheduler(|scheduler| {
        let failed = scheduler.schedule(&[], || fail("first"));
        for (after, panics) in [(vec![], false), (vec![], true), (vec![failed], false)] {
            for len in [None, Some(0), Some(1), Some(50)] {
                let drops = Counter::default();
                let owned = drops.on_drop();
                let body = move || if panics { fail("second") } else { owned.keep() };
                let job = match len {
                    None => scheduler.schedule(&after, body),
                    Some(len) => scheduler.schedule_for(&after, len, 1, move |_| body()),
                };
                let fails = !after.is_empty() || (panics && len != Some(0));
                assert_eq!(job.wait().is_err(), fails);
                assert_eq!(drops.get(), 1);
            }
        }
    });
}

#[test]
fn a_failed_dependency_completes_nothing_while_another_still_runs() {
    on_every_scheduler(|scheduler| {
        let other = Scheduler::with_workers(1);
        let (slow, gate) = occupy_worker(&other);
        let failed = scheduler.schedule(&[], || fail("early"));
        let after = [failed.clone(), slow.clone()];
        let both = [scheduler.schedule(&after, || {}), JobHandle::combine(&after)];
        assert!(failed.wait().is_err());
        let_threads_park();
        assert!(!both.iter().any(JobHandle::is_complete));
        gate.add();
        for job in both {
            assert_eq!(job.wait().unwrap_err().message(), "early");
            assert!(slow.is_complete());
        }
    });
}

#[test]
fn a_chain_may_pass_through_several_schedulers() {
    on_every_scheduler(|scheduler| {
        let all = [scheduler.clone(), lazy(), Scheduler::default(), Scheduler::with_workers(1)];
        let order = Arc::new(Mutex::new(Vec::new()));
        let mut last = JobHandle::default();
        for (step, scheduler) in (0..100).zip(all.iter().cycle()) {
            let order = Arc::clone(&order);
            last = scheduler.schedule(&[last], move || order.lock().unwrap().push(step));
        }
        last.complete();
        assert_eq!(*order.lock().unwrap(), Vec::from_iter(0..100));
    });
}

#[test]
fn several_threads_may_wait_for_one_job() {
    on_every_scheduler(|scheduler| {
        let runs = Counter::default();
        let slow = scheduler.schedule(&[], let_threads_park);
        let job = scheduler.schedule(&[slow], runs.adder());
        thread::scope(|threads| {
            for _ in 0..4 {
                threads.spawn(|| {
                    job.complete();
                    assert_eq!(runs.get(), 1);
                });
            }
        });
    });
}

#[test]
fn parked_workers_wake_and_need_no_waiter() {
    for workers in [1, 2, 8] {
        without_hanging("parked workers", move || {
            let scheduler = Scheduler::with_workers(workers);
            let_threads_park();
            let all = Counter::default();
            let first = scheduler.schedule(&[], let_threads_park);
            // These land in one worker's queue, and can only meet if the others steal them.
            let jobs = JobHandle::combine((0..workers).map(|_| {
                let all = all.clone();
                scheduler.schedule(std::slice::from_ref(&first), move || all.meet(workers))
            }));
            poll(|| jobs.is_complete());
            assert_eq!(all.get(), workers);
        });
    }
}

const LONG: usize = 100_000;

#[test]
fn a_long_chain_completes_and_drops_without_recursion() {
    let kinds: [fn() -> Scheduler; 3] =
        [lazy, || hosted(dotwork_jobs::ExecutorTask::run), || Scheduler::with_workers(1)];
    for make in kinds {
        without_hanging("a long chain", move || {
            let (scheduler, held_back, runs) = (make(), lazy(), Counter::default());
            let root = held_back.schedule(&[], || {});
            let last = (0..LONG).fold(root, |last, _| scheduler.schedule(&[last], runs.adder()));
            assert_eq!(runs.get(), 0);
            last.complete();
            assert_eq!(runs.get(), LONG);
        });
    }
}

#[test]
fn a_failure_passes_down_a_long_chain_of_combined_handles() {
    without_hanging("a long chain", || {
        let scheduler = lazy();
        let root = scheduler.schedule(&[], || fail("root"));
        let last = (0..LONG).fold(root, |last, _| JobHandle::combine([&last, &last]));
        assert_eq!(last.wait().unwrap_err().message(), "root");
    });
}

#[test]
fn a_long_chain_that_nobody_waits_for_runs_when_its_scheduler_goes() {
    without_hanging("a long chain", || {
        let (scheduler, runs) = (lazy(), Counter::default());
        (0..LONG).fold(JobHandle::default(), |last, _| scheduler.schedule(&[last], runs.adder()));
        drop(scheduler);
        assert_eq!(runs.get(), LONG);
    });
}
