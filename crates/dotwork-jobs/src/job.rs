//! One job, and the protocol that takes it from scheduled to complete.
//!
//! A job's *dependencies* are the jobs that it must wait for, and its *dependents* are those that
//! wait for it. Its *units* are the pieces of its work that threads can claim. No thread is in
//! charge of a job: each change of state is made by whichever thread takes a counter to zero.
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
//! it does no harm if an entry is late, repeated or lost. If a dependency has panicked, the job
//! passes through the same states, but its units are skipped and it fails with the same panic.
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
//! Later claims read from earlier ones, which continue the release sequence of `open`. A job with
//! no dependencies is ready from the start and `open` is not called. The queue that carries it to
//! another thread gives the ordering instead.
//!
//! No notification can be missed. A job becomes ready, and completes, while `links` is locked, and
//! takes the list of those to notify under that lock. A waiting thread or a dependent joins the
//! list under the same lock, after checking the state. So it either sees the change or is notified
//! of it.

#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::mem;
use std::ops::Range;
use std::sync::Arc;

use crate::batches::{ClaimEnd, Unclaimed};
use crate::handle::JobHandle;
use crate::panic::JobPanic;
use crate::pool::{JobPool, LocalQueue};
use crate::record::JobTrace;
use crate::sleep::Signal;
use crate::sync::atomic::{AtomicU8, AtomicU32, AtomicUsize, Ordering};
use crate::sync::{Mutex, MutexGuard, lock};
use crate::work::JobWork;

const PENDING: u8 = 0;
const SUCCEEDED: u8 = 1;
const FAILED: u8 = 2;

/// A unit number that is greater than every real one.
const NO_UNIT: u32 = u32::MAX;

/// A scheduled job. Its handles, its queue entries and the jobs next to it in the graph each hold an
/// `Arc` of it.
// The fixed order keeps the counters that threads contend for next to each other in memory.
#[repr(C)]
pub(crate) struct Job<W: ?Sized = dyn JobWork> {
    unclaimed: Unclaimed,
    /// How many units have not returned yet, whether they are claimed or not.
    unfinished: AtomicU32,
    /// The first unit of the earliest claim that panicked. Later units are skipped. Earlier ones
    /// still run, so the panic that is reported is the one that a single thread would have met
    /// first.
    skip_from: AtomicU32,
    status: AtomicU8,
    /// How many threads could share the units. Never 0.
    threads: u32,
    /// Where the job is queued once it is ready. A job without a pool is completed by the thread
    /// that schedules it, before its handle is returned.
    pool: Option<Arc<JobPool>>,
    trace: Option<Box<JobTrace>>,
    links: Mutex<JobLinks>,
    /// How many dependencies have not completed, plus one until `register` is done. The extra one
    /// keeps the job from becoming ready while it is still being added to its dependencies' lists.
    blockers: AtomicUsize,
    work: W,
}

/// The edges of the job graph at one job, and the rest of what is changed under its lock.
#[derive(Default)]
struct JobLinks {
    /// This list is emptied when the job becomes ready, and `dependents` when it completes. So a
    /// finished job keeps no other alive, and dropping a long chain does not recurse. Both keep
    /// their capacity, for the job that will reuse this one's memory.
    dependencies: Vec<Arc<Job>>,
    dependents: Vec<Arc<Job>>,
    /// The threads that sleep until this job becomes ready or completes.
    waiters: Vec<Arc<Signal>>,
    failure: Option<JobPanic>,
}

impl<W: JobWork> Job<W> {
    /// Makes a job that nothing else knows of yet. Call [`Job::register`] next, with the same
    /// `after`.
    pub(crate) fn new(
        pool: Option<&Arc<JobPool>>,
        after: &[JobHandle],
        trace: Option<Box<JobTrace>>,
        work: W,
    ) -> Arc<Self> {
        Arc::new(Self::with_links(pool, after, trace, work, JobLinks::default()))
    }

    /// As [`new`](Self::new), in the memory of a finished job of the same type if the pool has one.
    pub(crate) fn recycled(pool: &Arc<JobPool>, after: &[JobHandle], work: W) -> Arc<Self>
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

    /// `links` is either new or that of a completed job, whose empty lists are reused.
    fn with_links(
        pool: Option<&Arc<JobPool>>,
        after: &[JobHandle],
        trace: Option<Box<JobTrace>>,
        work: W,
        links: JobLinks,
    ) -> Self {
        let JobLinks { mut dependencies, dependents, waiters, .. } = links;
        let unmet = after.iter().filter_map(JobHandle::job).filter(|job| !job.has_succeeded());
        dependencies.extend(unmet.cloned());
        // A job whose scheduler has no threads would run at once, but it cannot if it has to wait.
        // It then borrows the pool of a job that it waits for.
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
            links: Mutex::new(JobLinks { dependencies, dependents, waiters, failure: None }),
            work,
        }
    }
}

impl Job {
    /// Adds the job to the `dependents` of each unfinished job in `after`. If this returns true,
    /// the job is ready and the caller must queue or run it. Otherwise the thread that completes
    /// its last dependency will.
    pub(crate) fn register(self: &Arc<Self>, after: &[JobHandle]) -> bool {
        if self.blockers.load(Ordering::Relaxed) == 0 {
            return true;
        }
        let will_unblock =
            after.iter().filter_map(JobHandle::job).filter(|job| job.add_dependent(self)).count();
        if !self.unblock(after.len() - will_unblock + 1) {
            return false;
        }
        if self.units() == 0 {
            self.finish(None);
        }
        self.units() > 0
    }

    /// Claims and runs units until none is left, and completes the job if this thread is the last
    /// to finish. Returns whether it claimed any. `local` is the queue of the worker that calls, if
    /// one does.
    pub(crate) fn participate(&self, end: ClaimEnd, local: Option<&LocalQueue>) -> bool {
        let Some(first) = self.unclaimed.claim(end, self.threads) else { return false };
        let span = self.trace.as_deref().map(JobTrace::start_span);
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

    /// Runs the job's unclaimed units on a thread that did not find it in a queue. Its queue
    /// entries stay behind.
    pub(crate) fn run_unqueued(&self) {
        if self.participate(ClaimEnd::Front, None)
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

    /// Records `panic` as the job's failure, unless an earlier unit has failed.
    #[cold]
    pub(crate) fn fail(&self, unit: u32, panic: JobPanic) {
        let mut links = lock(&self.links);
        let mut loser = Some(panic);
        if links.failure.is_none() || unit < self.skip_from.load(Ordering::Relaxed) {
            self.skip_from.store(unit, Ordering::Relaxed);
            mem::swap(&mut links.failure, &mut loser);
        }
        // `loser` is the panic that is not kept. Dropping it runs its payload's destructor, which
        // is user code and so must not run under the lock (JOB-3).
        drop(links);
        // The recycler would keep this job, and the panic's payload with it, after the last handle
        // has been dropped.
        if let Some(pool) = &self.pool {
            pool.recycler.clear();
        }
    }

    /// Completes this job, and queues the dependents that become ready. A dependent with no units,
    /// which is a combined handle, completes at once too. A work list handles chains of those
    /// without recursion.
    fn finish(&self, local: Option<&LocalQueue>) {
        let mut to_unblock = VecDeque::from(self.mark_complete());
        while let Some(job) = to_unblock.pop_front() {
            if !job.unblock(1) {
                continue;
            }
            if job.units() == 0 {
                to_unblock.extend(job.mark_complete());
            } else {
                let pool = job.pool().expect("a job that had to wait has a pool");
                pool.offer(&job, job.units(), local);
            }
        }
        // Give the empty list back, so that a job which reuses this one need not allocate.
        if to_unblock.capacity() > 0 {
            lock(&self.links).dependents = to_unblock.into();
        }
    }

    /// Publishes the job's status and wakes the threads that wait for it. Returns its dependents.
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

    /// Wakes the threads that wait for the job. It unlocks first, so that they do not block on the
    /// lock as soon as they wake.
    fn wake_waiters(&self, mut links: MutexGuard<'_, JobLinks>) {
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

    /// Has this job unblock `dependent` when it completes. Returns false, and does nothing, if it
    /// is complete already.
    fn add_dependent(&self, dependent: &Arc<Job>) -> bool {
        if self.is_complete() {
            return false;
        }
        let mut links = lock(&self.links);
        let will_unblock = !self.is_complete();
        if will_unblock {
            links.dependents.push(Arc::clone(dependent));
        }
        will_unblock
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

    /// Calls `visit` with each dependency that is not complete, last first. `visit` runs under the
    /// lock, so it must not block.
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

    pub(crate) fn pool(&self) -> Option<&Arc<JobPool>> {
        self.pool.as_ref()
    }

    pub(crate) fn trace(&self) -> Option<&JobTrace> {
        self.trace.as_deref()
    }
}
