//! Records of what ran.

use dotwork_jobs::{JobHandle, Scheduler};

use crate::support::*;

#[test]
fn only_jobs_scheduled_while_recording_are_recorded() {
    on_every_scheduler(|scheduler| {
        assert!(!scheduler.is_recording());
        let before = scheduler.labelled("before").schedule(&[], || {});
        scheduler.set_recording(true);
        let during = scheduler.labelled("during").schedule(&[before], || {});
        scheduler.set_recording(false);
        scheduler.labelled("after").schedule(&[during], || {}).complete();
        let [record] = &scheduler.take_records()[..] else { panic!("expected one record") };
        assert_eq!((record.label.as_str(), record.waited_for.len()), ("during", 0));
        assert_eq!(scheduler.take_records(), []);
    });
}

#[test]
fn records_say_which_job_waited_for_which() {
    on_every_scheduler(|scheduler| {
        let other = Scheduler::default();
        other.set_recording(true);
        scheduler.set_recording(true);
        let foreign = (0..9).fold(JobHandle::default(), |_, _| other.schedule(&[], || {}));
        let a = scheduler.labelled("a").schedule(&[], || {});
        a.complete();
        let b = scheduler.labelled("b").schedule_for(&[], 9, 1, |_| {});
        let combined = JobHandle::combine([&b, &foreign, &a]);
        scheduler.labelled("c").schedule(&[combined, a], || {}).complete();
        scheduler.labelled("d").for_each_range(1, 1, |_| {});
        scheduler.labelled("e").background(|| {}).complete();

        let records = scheduler.take_records();
        let graph: Vec<(u64, &str, &[u64])> =
            records.iter().map(|job| (job.id, &job.label[..], &job.waited_for[..])).collect();
        let none: &[u64] = &[];
        assert_eq!(
            graph,
            [(0, "a", none), (1, "b", none), (2, "c", &[0, 1]), (3, "d", none), (4, "e", none)]
        );
        assert!(records[1].spans.iter().all(|span| span.end <= records[2].spans[0].start));
    });
}

#[test]
fn a_loop_has_a_span_for_each_thread() {
    without_hanging("2 workers", || {
        let (scheduler, all) = (Scheduler::with_workers(2), Counter::default());
        scheduler.set_recording(true);
        scheduler.for_each_range(3, 1, |_| all.meet(3));
        let spans = scheduler.take_records().remove(0).spans;
        assert_eq!(Vec::from_iter(spans.iter().map(|span| span.thread)), [0, 1, 2]);
        assert!(spans.iter().all(|a| spans.iter().all(|b| a.start <= b.end)));
    });
}
