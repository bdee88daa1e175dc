//! Jobs that borrow.

use std::sync::Mutex;

use crate::support::*;

#[test]
fn scoped_jobs_borrow_and_keep_their_order() {
    on_every_scheduler(|scheduler| {
        let (log, mut total) = (Mutex::new(Vec::new()), 0);
        let value = scheduler.scope(|scope| {
            let fill = scope.schedule_for(&[], 10, 3, |range| log.lock().unwrap().extend(range));
            scope.schedule(&[fill], || total = log.lock().unwrap().iter().sum());
            "returned"
        });
        assert_eq!((value, total), ("returned", 45));
    });
}

#[test]
fn a_scope_waits_for_jobs_that_its_jobs_schedule() {
    on_every_scheduler(|scheduler| {
        let mut reached = false;
        scheduler.scope(|scope| {
            scope.schedule(&[], || {
                let_threads_park();
                scope.schedule(&[], || reached = true);
            });
        });
        assert!(reached);
    });
}

#[test]
fn a_scope_whose_body_panics_still_waits() {
    on_every_scheduler(|scheduler| {
        let mut reached = false;
        let message = message_of(|| {
            scheduler.scope(|scope| {
                scope.schedule(&[], || fail("job"));
                scope.schedule(&[], || {
                    let_threads_park();
                    reached = true;
                });
                fail("body")
            })
        });
        assert_eq!((message.as_str(), reached), ("body", true));
    });
}

#[test]
fn a_scope_resumes_the_panic_of_its_first_failed_job() {
    on_every_scheduler(|scheduler| {
        let message = message_of(|| {
            scheduler.scope(|scope| ["one", "two"].map(|text| scope.schedule(&[], || fail(text))))
        });
        assert_eq!(message, "one");
    });
}

#[test]
fn a_handle_that_leaves_its_scope_is_complete_and_holds_no_borrow() {
    on_every_scheduler(|scheduler| {
        let mut dropped = false;
        let borrow = OnDrop::new(|| dropped = true);
        let handle = scheduler.scope(|scope| scope.schedule_for(&[], 9, 1, move |_| borrow.keep()));
        assert!(handle.is_complete() && dropped);
    });
}
