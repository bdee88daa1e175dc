//! One job, and the protocol that takes it from scheduled to complete.
//!
//! # States
//!
//! | State | Mark | Left by |
//! |---|---|---|
//! | Blocked | `blockers > 0` | the thread that takes `blockers` to 0 |
//! | Ready | `unclaimed` is not empty | the thread that claims the last unit |
//! | Running | `unfinished > 0` | the thread that takes `unfinished` to 0 |
//! | Complete | `status` is `SUCCEEDED` or `FAILED` | never |
//!
//! A queue entry is only a hint that a job is ready. The right to run comes from claiming units, so
//! an entry may be late, repeated or lost. A job that inherits a failure passes through the same
//! states and skips its units.
//!
//! # Invariants
//!
//! - **JOB-1** Units are offered only when all dependencies are complete, and each is claimed once.
//! - **JOB-2** The closure is dropped after all units have returned and before the job completes.
//! - **JOB-3** No user code runs under `links`, and none unwinds into the protocol.
//!
//! # Orderings
//!
//! | Release | Acquire | Carries |
//! |---|---|---|
//! | `blockers.fetch_sub` | the last `blockers.fetch_sub` | each dependency's writes |
//! | `Unclaimed::open` | `Unclaimed::claim` | those, and `skip_from`, to whoever runs a unit |
//! | `unfinished.fetch_sub` | the last `unfinished.fetch_sub` | each unit's writes |
//! | `status.store` | `status.load` | all of the above and the closure's drop |
//!
//! Later claims read from earlier ones, which continue the release sequence of `open`. A job that is
//! born ready is published by its queue instead.
//!
//! Becoming ready and completing both happen under `links`, and take the lists of threads and jobs
//! to tell. Those join a list under the same lock, after checking the state. So each of them either
//! sees the change or is told of it.

#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::mem;
use std::ops::Range;
use std::sync::Arc;

use crate::batches::{End, Unclaimed};
use crate::handle::JobHandle;
use crate::panic::JobPanic;
use crate::pool::{LocalQueue, Pool};
use crate::record::Trace;
use crate::sleep::Signal;
use crate::sync::atomic::{AtomicU8, AtomicU32, AtomicUsize, Ordering};
use crate::sync::{Mutex, MutexGuard, lock};
use crate::work::Work;

const PENDING: u8 = 0;
const SUCCEEDED: u8 = 1;
const FAILED: u8 = 2;

/// Stands for a unit after all real ones.
const NO_UNIT: u32 = u32::MAX;

// In this order, the words that threads exchange are neighbours in memory.
#[repr(C)]
pub(crate) struct Job<W: ?Sized = dyn Work> {
    unclaimed: Unclaimed,
    unfinished: AtomicU32,
    /// The first unit of the earliest claim that failed. Later units are skipped. Earlier ones
    /// still run, so the panic that is reported is the one that a single thread would meet.
    skip_from: AtomicU32,
    status: AtomicU8,
    /// How many threads could share the units. Never 0.
    threads: u32,
    /// Where the job is queued once ready. Without one, it completes before its handle exists.
    pool: Option<Arc<Pool>>,
    trace: Option<Box<Trace>>,
    links: Mutex<Links>,
    /// Dependencies that have yet to report, plus one until `register` is done.
    blockers: AtomicUsize,
    work: W,
}

#[derive(Default)]
struct Links {
    /// Emptied when the job becomes ready, as `dependents` is when it completes. So a finished job
    /// holds no other, and dropping a chain does not recurse. The lists keep their memory, for the
    /// job that will take this one's place.
    dependencies: Vec<Arc<Job>>,
    dependents: Vec<Arc<Job>>,
    waiters: Vec<Arc<Signal>>,
    failure: Option<JobPanic>,
}

impl<W: Work> Job<W> {
    /// Makes a job that nothing else knows of yet. Call [`Job::register`] next, with the same
    /// `after`.
    pub(crate) fn new(
        pool: Option<&Arc<Pool>>,
        after: &[JobHandle],
        trace: Option<Box<Trace>>,
        work: W,
    ) -> Arc<Self> {
        Arc::new(Self::with_links(pool, after, trace, work, Links::default()))
    }

    /// As [`new`](Self::new), in the memory of a finished job of the same type if the pool has one.
    pub(crate) fn recycled(pool: &Arc<Pool>, after: &[JobHandle], work: W) -> Arc<Self>
    where
        W: 'static,
    {
        let mut job = pool.recycler.take::<Self>();
        let job = match job.as_mut().and_then(Arc::get_mut) {
            Some(old) => {
                let links = mem::take(&mut *lock(&old.links));
                *old = Self::with_links(Some(pool), after, None, work, links);
                job.expect("it has just been written")
            }
            None => Self::new(Some(pool), after, None, work),
        };
        pool.recycler.keep(&job);
        job
    }

    /// `links` are new, or those of a job that has completed.
    fn with_links(
        pool: Option<&Arc<Pool>>,
        after: &[JobHandle],
        trace: Option<Box<Trace>>,
        work: W,
        links: Links,
    ) -> Self {
        let Links { mut dependencies, dependents, waiters, .. } = links;
        let unmet = after.iter().filter_map(JobHandle::job).filter(|job| !job.has_succeeded());
        dependencies.extend(unmet.cloned());
        // A job with no threads of its own cannot run now if it must wait, so it uses those of a
        // job that it waits for.
        let pool = pool.or_else(|| dependencies.iter().find(|job| !job.is_complete())?.pool());
        let units = work.units();
        let is_ready = dependencies.is_empty() && units > 0;
        Self {
            unclaimed: Unclaimed::new(if is_ready { units } else { 0 }),
            unfinished: AtomicU32::new(units),
            skip_from: AtomicU32::new(NO_UNIT),
            status: AtomicU8::new(PENDING),
            threads: pool.map_or(1, |pool| pool.workers().min(u16::MAX.into()) as u32 + 1),
            pool: pool.cloned(),
            trace,
            blockers: AtomicUsize::new(if is_ready { 0 } else { after.len() + 1 }),
            links: Mutex::new(Links { dependencies, dependents, waiters, failure: None }),
            work,
        }
    }
}

impl Job {
    /// Asks the dependencies to report. If this returns true, the job is ready and the caller must
    /// queue or run it. Otherwise that falls to the last dependency.
    pub(crate) fn register(self: &Arc<Self>, after: &[JobHandle]) -> bool {
        if self.blockers.load(Ordering::Relaxed) == 0 {
            return true;
        }
        let will_report =
            after.iter().filter_map(JobHandle::job).filter(|job| job.add_dependent(self)).count();
        if !self.unblock(after.len() - will_report + 1) {
            return false;
        }
        if self.units() == 0 {
            self.finish(None);
        }
        self.units() > 0
    }

    /// Runs units until none is left to claim, and completes the job if they were the last. Returns
    /// whether there were any.
    pub(crate) fn participate(&self, end: End, local: Option<&LocalQueue>) -> bool {
        let Some(first) = self.unclaimed.claim(end, self.threads) else { return false };
        let span = self.trace.as_deref().map(Trace::start_span);
        let mut done: u32 = 0;
        let mut next = Some(first);
        while let Some(units) = next {
            done += units.end - units.start;
            self.run(units);
            next = self.unclaimed.claim(end, self.threads);
        }
        drop(span);
        if self.unfinished.fetch_sub(done, Ordering::AcqRel) == done {
            // SAFETY: every unit was counted off after it returned, this thread has acquired all
            // those counts, and only one thread reaches zero (JOB-2).
            if let Err(panic) = JobPanic::catch(|| unsafe { self.work.discard() }) {
                self.fail(NO_UNIT, panic);
            }
            self.finish(local);
        }
        true
    }

    /// Runs what is left of the job without taking it from its queue.
    pub(crate) fn run_unqueued(&self) {
        if self.participate(End::Front, None)
            && let Some(pool) = &self.pool
        {
            pool.note_stale_entries();
        }
    }

    fn run(&self, units: Range<u32>) {
        let first = units.start;
        if first < self.skip_from.load(Ordering::Relaxed) {
            // SAFETY: the units come from a claim (JOB-1).
            if let Err(panic) = JobPanic::catch(|| unsafe { self.work.run(units) }) {
                self.fail(first, panic);
            }
        }
    }

    /// Keeps `panic` unless an earlier unit has failed.
    #[cold]
    pub(crate) fn fail(&self, unit: u32, panic: JobPanic) {
        let mut links = lock(&self.links);
        let mut loser = Some(panic);
        if links.failure.is_none() || unit < self.skip_from.load(Ordering::Relaxed) {
            self.skip_from.store(unit, Ordering::Relaxed);
            mem::swap(&mut links.failure, &mut loser);
        }
        // The loser's payload has a destructor, which must not run under the lock (JOB-3).
        drop(links);
        // The payload should go when the last handle does, and not wait for the job to be reused.
        if let Some(pool) = &self.pool {
            pool.recycler.clear();
        }
    }

    /// Completes this job and every combined handle that waited only for it, without recursion, and
    /// queues the jobs that become ready.
    fn finish(&self, local: Option<&LocalQueue>) {
        let mut to_tell = VecDeque::from(self.mark_complete());
        while let Some(job) = to_tell.pop_front() {
            if !job.unblock(1) {
                continue;
            }
            if job.units() == 0 {
                to_tell.extend(job.mark_complete());
            } else {
                let pool = job.pool().expect("a job that had to wait has a pool");
                pool.offer(&job, job.units(), local);
            }
        }
        if to_tell.capacity() > 0 {
            lock(&self.links).dependents = to_tell.into();
        }
    }

    /// Returns the dependents.
    fn mark_complete(&self) -> Vec<Arc<Job>> {
        if let Some(trace) = &self.trace {
            trace.publish();
        }
        let mut links = lock(&self.links);
        let dependents = mem::take(&mut links.dependents);
        let status = if links.failure.is_some() { FAILED } else { SUCCEEDED };
        self.status.store(status, Ordering::Release);
        self.wake_waiters(links);
        dependents
    }

    /// Counts off `count` blockers. If they were the last, makes the job ready and returns true.
    fn unblock(&self, count: usize) -> bool {
        if self.blockers.fetch_sub(count, Ordering::AcqRel) != count {
            return false;
        }
        let mut dependencies = mem::take(&mut lock(&self.links).dependencies);
        if let Some(panic) = dependencies.iter().find_map(|job| job.failure()) {
            self.fail(0, panic);
        }
        dependencies.clear();
        let mut links = lock(&self.links);
        links.dependencies = dependencies;
        if self.units() > 0 {
            self.unclaimed.open(self.units());
            self.wake_waiters(links);
        }
        true
    }

    /// Raises the signals of the threads that wait, after unlocking so that they need not wait again.
    fn wake_waiters(&self, mut links: MutexGuard<'_, Links>) {
        if links.waiters.is_empty() {
            return;
        }
        let mut waiters = mem::take(&mut links.waiters);
        drop(links);
        waiters.drain(..).for_each(|waiter| waiter.raise());
        let mut links = lock(&self.links);
        if links.waiters.is_empty() {
            links.waiters = waiters;
        }
    }

    /// Returns false if this job is already complete, and so will not report to `dependent`.
    fn add_dependent(&self, dependent: &Arc<Job>) -> bool {
        if self.is_complete() {
            return false;
        }
        let mut links = lock(&self.links);
        let will_report = !self.is_complete();
        if will_report {
            links.dependents.push(Arc::clone(dependent));
        }
        will_report
    }

    /// Has `signal` raised when the job next becomes ready or completes. Returns false if it is in
    /// one of those states now, and the caller must not sleep.
    pub(crate) fn add_waiter(&self, signal: &Arc<Signal>) -> bool {
        let mut links = lock(&self.links);
        let must_wait = !self.is_complete() && !self.is_ready();
        if must_wait && !links.waiters.iter().any(|waiter| Arc::ptr_eq(waiter, signal)) {
            links.waiters.push(Arc::clone(signal));
        }
        must_wait
    }

    /// Whether dependencies may still hold the job up. Once false, it stays so.
    fn is_blocked(&self) -> bool {
        self.blockers.load(Ordering::Relaxed) > 0
    }

    /// Calls `visit` with each job that still holds this one up, last first. It must not block.
    pub(crate) fn visit_incomplete_dependencies(&self, visit: impl FnMut(Arc<Job>)) {
        if self.is_blocked() {
            let links = lock(&self.links);
            links
                .dependencies
                .iter()
                .rev()
                .filter(|job| !job.is_complete())
                .cloned()
                .for_each(visit);
        }
    }

    pub(crate) fn is_ready(&self) -> bool {
        !self.unclaimed.is_empty()
    }

    #[inline]
    pub(crate) fn is_complete(&self) -> bool {
        self.status.load(Ordering::Acquire) != PENDING
    }

    #[inline]
    pub(crate) fn has_succeeded(&self) -> bool {
        self.status.load(Ordering::Acquire) == SUCCEEDED
    }

    /// The panic, if the job is complete and has failed.
    pub(crate) fn failure(&self) -> Option<JobPanic> {
        let has_failed = self.status.load(Ordering::Acquire) == FAILED;
        has_failed.then(|| lock(&self.links).failure.clone())?
    }

    pub(crate) fn units(&self) -> u32 {
        self.work.units()
    }

    pub(crate) fn pool(&self) -> Option<&Arc<Pool>> {
        self.pool.as_ref()
    }

    pub(crate) fn trace(&self) -> Option<&Trace> {
        self.trace.as_deref()
    }
}
