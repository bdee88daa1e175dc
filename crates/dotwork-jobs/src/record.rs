//! What ran, when and where, as plain data. Unity's counterpart is the profiler's timeline.
//!
//! A job that is scheduled while recording is off has no trace, and reads no clock.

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
pub(crate) struct Recorder {
    is_on: AtomicBool,
    next_id: AtomicU64,
    log: Arc<Log>,
}

#[derive(Default)]
struct Log {
    threads: Mutex<Vec<ThreadId>>,
    records: Mutex<Vec<JobRecord>>,
}

impl Recorder {
    #[inline]
    pub(crate) fn is_on(&self) -> bool {
        self.is_on.load(Ordering::Relaxed)
    }

    pub(crate) fn set(&self, on: bool) {
        if on {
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
    pub(crate) fn trace(&self, label: &str, after: &[JobHandle]) -> Option<Box<Trace>> {
        self.is_on().then(|| self.new_trace(label, after))
    }

    #[cold]
    fn new_trace(&self, label: &str, after: &[JobHandle]) -> Box<Trace> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let ours = names_of(after).into_iter().filter(|name| Arc::ptr_eq(&name.log, &self.log));
        let waited_for = ours.map(|name| name.id).collect();
        let record = JobRecord { id, label: label.to_owned(), waited_for, spans: Vec::new() };
        let names = vec![Name { log: Arc::clone(&self.log), id }];
        Box::new(Trace { names, record: Mutex::new(Some(record)) })
    }
}

impl Log {
    fn thread_number(&self) -> usize {
        let current = thread::current().id();
        let mut threads = lock(&self.threads);
        threads.iter().position(|&thread| thread == current).unwrap_or_else(|| {
            threads.push(current);
            threads.len() - 1
        })
    }
}

/// Tells a recorded job from those of every scheduler.
#[derive(Clone)]
struct Name {
    log: Arc<Log>,
    id: u64,
}

/// The recorded jobs behind `handles`, each once, ascending for each scheduler.
fn names_of(handles: &[JobHandle]) -> Vec<Name> {
    let traces = handles.iter().filter_map(|handle| handle.job()?.trace());
    let mut names: Vec<Name> = traces.flat_map(|trace| trace.names.iter().cloned()).collect();
    let key = |name: &Name| (Arc::as_ptr(&name.log), name.id);
    names.sort_by_key(key);
    names.dedup_by_key(|name| key(name));
    names
}

/// A job's part in a recording.
pub(crate) struct Trace {
    /// The job's own name, or for a combined handle those of its parts.
    names: Vec<Name>,
    /// The record in the making. A combined handle has none.
    record: Mutex<Option<JobRecord>>,
}

impl Trace {
    pub(crate) fn combined(parts: &[JobHandle]) -> Option<Box<Self>> {
        let names = names_of(parts);
        (!names.is_empty()).then(|| Box::new(Self { names, record: Mutex::new(None) }))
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

    fn log(&self) -> &Log {
        &self.names[0].log
    }
}

/// Ends when it is dropped.
pub(crate) struct OpenSpan<'a> {
    trace: &'a Trace,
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
