//! What ran, when and where, as plain data. Unity's counterpart is the profiler's timeline.
//!
//! While recording is on, each new job gets a [`JobTrace`], in which the threads that run it note
//! their times. When the job completes, that becomes a [`JobRecord`] in its scheduler's log. A job
//! that is scheduled while recording is off has no trace, and reads no clock.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread::{self, ThreadId};
use std::time::Instant;

use crate::handle::JobHandle;
use crate::sync::{Mutex, lock};

/// One completed job, from [`Scheduler::take_records`](crate::Scheduler::take_records).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JobRecord {
    /// Counts up in the order of scheduling, for each scheduler.
    pub id: u64,
    /// The text given to [`Scheduler::labelled`](crate::Scheduler::labelled), or empty.
    pub label: String,
    /// The recorded jobs of this scheduler that it was scheduled after, ascending, whether or not
    /// they had already finished. A combined handle counts as its parts.
    pub waited_for: Vec<u64>,
    /// One for each thread that took part, ordered by thread.
    pub spans: Vec<JobSpan>,
}

/// The time that one thread spent on one job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JobSpan {
    /// 0 for the thread that first turned recording on. Others are numbered as they appear.
    pub thread: usize,
    /// When the thread began its first batch.
    pub start: Instant,
    /// When it had finished its last.
    pub end: Instant,
}

#[derive(Default)]
pub(crate) struct JobRecorder {
    is_on: AtomicBool,
    next_id: AtomicU64,
    log: Arc<RecordLog>,
}

#[derive(Default)]
struct RecordLog {
    threads: Mutex<Vec<ThreadId>>,
    records: Mutex<Vec<JobRecord>>,
}

impl JobRecorder {
    #[inline]
    pub(crate) fn is_on(&self) -> bool {
        self.is_on.load(Ordering::Relaxed)
    }

    pub(crate) fn set(&self, on: bool) {
        if on {
            // This gives the calling thread the number 0, if it is the first.
            self.log.thread_number();
        }
        self.is_on.store(on, Ordering::Relaxed);
    }

    pub(crate) fn take(&self) -> Vec<JobRecord> {
        let mut records = mem::take(&mut *lock(&self.log.records));
        records.sort_unstable_by_key(|record| record.id);
        records
    }

    /// The trace for a job that is being scheduled, if recording is on.
    #[inline]
    pub(crate) fn trace(&self, label: &str, after: &[JobHandle]) -> Option<Box<JobTrace>> {
        self.is_on().then(|| self.new_trace(label, after))
    }

    #[cold]
    fn new_trace(&self, label: &str, after: &[JobHandle]) -> Box<JobTrace> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let ours = keys_of(after).into_iter().filter(|key| Arc::ptr_eq(&key.log, &self.log));
        let waited_for = ours.map(|key| key.id).collect();
        let record = JobRecord { id, label: label.to_owned(), waited_for, spans: Vec::new() };
        let keys = vec![RecordKey { log: Arc::clone(&self.log), id }];
        Box::new(JobTrace { keys, record: Mutex::new(Some(record)) })
    }
}

impl RecordLog {
    fn thread_number(&self) -> usize {
        let current = thread::current().id();
        let mut threads = lock(&self.threads);
        threads.iter().position(|&thread| thread == current).unwrap_or_else(|| {
            threads.push(current);
            threads.len() - 1
        })
    }
}

/// Identifies a recorded job. An id is unique only within one scheduler, so the key has the log
/// too.
#[derive(Clone)]
struct RecordKey {
    log: Arc<RecordLog>,
    id: u64,
}

/// The recorded jobs behind `handles`, each once, ascending for each scheduler.
fn keys_of(handles: &[JobHandle]) -> Vec<RecordKey> {
    let traces = handles.iter().filter_map(|handle| handle.job()?.trace());
    let mut keys: Vec<RecordKey> = traces.flat_map(|trace| trace.keys.iter().cloned()).collect();
    let order = |key: &RecordKey| (Arc::as_ptr(&key.log), key.id);
    keys.sort_by_key(order);
    keys.dedup_by_key(|key| order(key));
    keys
}

/// A job's part in a recording.
pub(crate) struct JobTrace {
    /// The job's own key, or for a combined handle those of its parts.
    keys: Vec<RecordKey>,
    /// The record in the making. A combined handle has none.
    record: Mutex<Option<JobRecord>>,
}

impl JobTrace {
    pub(crate) fn combined(parts: &[JobHandle]) -> Option<Box<Self>> {
        let keys = keys_of(parts);
        (!keys.is_empty()).then(|| Box::new(Self { keys, record: Mutex::new(None) }))
    }

    pub(crate) fn start_span(&self) -> OpenSpan<'_> {
        OpenSpan { trace: self, start: Instant::now() }
    }

    /// Called just before the job completes, so that a waiter finds the record.
    pub(crate) fn publish(&self) {
        if let Some(mut record) = lock(&self.record).take() {
            record.spans.sort_unstable_by_key(|span| span.thread);
            lock(&self.log().records).push(record);
        }
    }

    fn log(&self) -> &RecordLog {
        &self.keys[0].log
    }
}

/// A [`JobSpan`] that has begun. It ends when it is dropped.
pub(crate) struct OpenSpan<'a> {
    trace: &'a JobTrace,
    start: Instant,
}

impl Drop for OpenSpan<'_> {
    fn drop(&mut self) {
        let end = Instant::now();
        let thread = self.trace.log().thread_number();
        if let Some(record) = &mut *lock(&self.trace.record) {
            record.spans.push(JobSpan { thread, start: self.start, end });
        }
    }
}
