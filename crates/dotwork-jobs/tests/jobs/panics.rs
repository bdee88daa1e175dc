//! Panics reach whoever waits, and harm nothing else.

use std::panic::{catch_unwind, resume_unwind};

use dotwork_jobs::{JobHandle, Scheduler};

use crate::support::*;

#[test]
fn a_panic_skips_dependents_reaches_the_caller_and_spares_the_pool() {
    on_every_scheduler(|scheduler| {
        let runs = Counter::default();
        let failed = scheduler.schedule(&[], || fail("broken"));
        let skipped = scheduler.schedule(&[failed], runs.adder());
        let last = scheduler.schedule_for(&[skipped], 9, 1, |_| unreachable!());
        assert_eq!(message_of(|| last.complete()), "broken");
        assert_eq!(runs.get(), 0);
        scheduler.schedule(&[], runs.adder()).complete();
        assert_eq!(runs.get(), 1);
    });
}

#[test]
fn the_first_to_resume_gets_the_payload_and_later_ones_its_message() {
    on_every_scheduler(|scheduler| {
        let failed = scheduler.schedule(&[], || resume_unwind(Box::new(17_u8)));
        let skipped = scheduler.schedule(std::slice::from_ref(&failed), || {});
        let payload = catch_unwind(|| skipped.complete()).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&17_u8));
        assert_eq!(message_of(|| failed.complete()), "the panic's payload is not text");
    });
}

#[test]
fn a_literal_message_is_kept() {
    let job = Scheduler::default().schedule(&[], || panic!("out of fuel"));
    assert_eq!(job.wait().unwrap_err().to_string(), "a job panicked: out of fuel");
}

#[test]
fn of_several_failures_the_first_listed_is_inherited() {
    on_every_scheduler(|scheduler| {
        let early = scheduler.schedule(&[], || fail("early"));
        let late = scheduler.schedule(&[], || {
            let_threads_park();
            fail("late")
        });
        assert_eq!(JobHandle::combine([late, early]).wait().unwrap_err().message(), "late");
    });
}

#[test]
fn a_loop_reports_its_earliest_panic() {
    on_every_scheduler(|scheduler| {
        let body = |range: std::ops::Range<usize>| {
            if range.start >= 37 {
                fail(&range.start.to_string());
            }
            std::thread::yield_now();
        };
        assert_eq!(scheduler.schedule_for(&[], 100, 1, body).wait().unwrap_err().message(), "37");
        assert_eq!(message_of(|| scheduler.for_each_range(100, 1, body)), "37");
    });
}

#[test]
fn a_panic_in_a_closures_destructor_fails_the_job() {
    on_every_scheduler(|scheduler| {
        let bomb = OnDrop::new(|| fail("destructor"));
        let job = scheduler.schedule_for(&[], 9, 1, move |_| bomb.keep());
        assert_eq!(job.wait().unwrap_err().message(), "destructor");

        let bomb = OnDrop::new(|| fail("second"));
        let skipped = scheduler.schedule(&[job], move || bomb.keep());
        assert_eq!(skipped.wait().unwrap_err().message(), "destructor");

        let bomb = OnDrop::new(|| fail("second"));
        let twice = scheduler.schedule_for(&[], 9, 1, move |_| {
            bomb.keep();
            fail("body")
        });
        assert_eq!(twice.wait().unwrap_err().message(), "body");
    });
}

#[test]
fn a_payload_that_panics_when_dropped_is_contained() {
    on_every_scheduler(|scheduler| {
        // The second payload is leaked by design. One of no size gives a leak checker nothing.
        let bomb = || OnDrop::new(|| resume_unwind(Box::new(())));
        let job = scheduler.schedule_for(&[], 20, 1, move |_| resume_unwind(Box::new(bomb())));
        assert!(job.wait().is_err());
        drop(job);
        assert_eq!(scheduler.reduce(20, 1, |range| range.len(), |a, b| a + b), Some(20));
    });
}
