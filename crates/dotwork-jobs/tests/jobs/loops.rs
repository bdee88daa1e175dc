//! Parallel loops: their batches, and their results for any number of threads.

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::thread;

use dotwork_jobs::Scheduler;

use crate::support::*;

#[test]
fn batches_depend_on_length_and_size_alone() {
    on_every_scheduler(|scheduler| {
        for (len, batch) in [(0_usize, 4), (1, 4), (8, 4), (9, 4), (1000, 7), (5, usize::MAX)] {
            let expected: Vec<Range<usize>> =
                (0..len).step_by(batch).map(|at| at..at.saturating_add(batch).min(len)).collect();
            let seen = Arc::new(Mutex::new(Vec::new()));
            let log = Arc::clone(&seen);
            let note = move |range| log.lock().unwrap().push(range);
            let check = || {
                let mut seen: Vec<Range<usize>> = std::mem::take(&mut seen.lock().unwrap());
                seen.sort_by_key(|range| range.start);
                assert_eq!(seen, expected);
            };
            scheduler.for_each_range(len, batch, &note);
            check();
            scheduler.schedule_for(&[], len, batch, note).complete();
            check();
        }
    });
}

#[test]
fn each_item_of_a_slice_is_visited_once_with_its_index() {
    on_every_scheduler(|scheduler| {
        let mut items = vec![0; 1001];
        for _ in 0..100 {
            scheduler.for_each_slice(&mut items, 16, |start, part| {
                (start..).zip(part).for_each(|(index, item)| *item += index);
            });
        }
        assert_eq!(items, Vec::from_iter((0..1001).map(|index| index * 100)));
        scheduler.for_each_slice(&mut [0; 0], 0, |_, _| unreachable!());
    });
}

#[test]
fn a_reduction_folds_from_first_to_last_under_any_timing() {
    on_every_scheduler(|scheduler| {
        let map = |range: Range<usize>| {
            thread::sleep(std::time::Duration::from_micros(range.start as u64 * 37 % 200));
            range.start.to_string()
        };
        let folded = scheduler.reduce(11, 2, map, |a, b| format!("({a} {b})"));
        assert_eq!(folded.unwrap(), "(((((0 2) 4) 6) 8) 10)");
        assert_eq!(scheduler.reduce(0, 2, map, |a, _| a), None);
    });
}

#[test]
fn one_batch_runs_on_the_caller() {
    on_every_scheduler(|scheduler| {
        let runner = scheduler.reduce(9, 9, |_| thread::current().id(), |a, _| a);
        assert_eq!(runner, Some(thread::current().id()));
    });
}

#[test]
fn the_caller_takes_the_front_and_a_worker_the_back() {
    without_hanging("1 worker", || {
        let (caller, both) = (thread::current().id(), Counter::default());
        let mut on_caller = [false; 2];
        Scheduler::with_workers(1).for_each_slice(&mut on_caller, 1, |_, part| {
            both.meet(2);
            part[0] = thread::current().id() == caller;
        });
        assert_eq!(on_caller, [true, false]);
    });
}

#[test]
fn a_blocking_loop_unwinds_only_when_every_batch_has_stopped() {
    without_hanging("1 worker", || {
        let (scheduler, both) = (Scheduler::with_workers(1), Counter::default());
        let mut written = [false; 2];
        let body = |start: usize, part: &mut [bool]| {
            both.meet(2);
            if start == 0 {
                fail("first");
            }
            let_threads_park();
            part[0] = true;
        };
        assert_eq!(message_of(|| scheduler.for_each_slice(&mut written, 1, body)), "first");
        assert_eq!(written, [false, true]);
    });
}

#[test]
#[should_panic(expected = "a parallel loop over 5 items has a batch size of 0; pass 1 or more")]
fn a_batch_size_of_zero_is_refused() {
    Scheduler::default().schedule_for(&[], 5, 0, |_| {});
}
