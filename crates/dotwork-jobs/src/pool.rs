//! The queues of ready jobs, and the threads that serve them.
//!
//! There are three kinds of queue. New jobs enter the shared one. A job that a worker makes ready
//! enters that worker's own, since it will probably read what the worker has just written, and idle
//! threads steal from there. Background tasks have a queue that only workers look at, when they
//! find nothing else.
//!
//! # Closing
//!
//! A job can become ready while its scheduler is being dropped, and must still run. The closing
//! thread sets `closed`, fences, and then has the queues emptied. A queueing thread pushes, fences,
//! and then reads `closed`. So either the entry is found when the queues are emptied, or the
//! queueing thread sees `closed` and runs the job itself. An entry that stayed behind would also
//! leak the pool, because a job keeps its pool alive.

use std::sync::Arc;

use crossbeam_deque::Steal;
use crossbeam_utils::CachePadded;

use crate::batches::ClaimEnd;
use crate::executor::{Executor, ExecutorTask};
use crate::job::Job;
use crate::nesting;
use crate::panic::JobPanic;
use crate::recycle::Recycler;
use crate::sleep::{Signal, Sleepers, WakeFence, idle_until};
use crate::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use crate::sync::{Injector, Mutex, Stealer, Worker, lock};
use crate::wait::SpareWaiters;

/// How many jobs waiting threads run between two sweeps for stale queue entries.
const SWEEP_INTERVAL: usize = 256;

pub(crate) struct JobPool {
    shared: Injector<Arc<Job>>,
    background: Injector<Arc<Job>>,
    stealers: Vec<Stealer<Arc<Job>>>,
    workers: usize,
    /// The host's executor, if the pool has no threads of its own. It is taken out on closing.
    executor: Option<Mutex<Option<Arc<dyn Executor>>>>,
    closed: AtomicBool,
    idle_workers: Sleepers,
    /// Threads that sleep in a wait, and would run any job meanwhile. Waking them only makes things
    /// faster. No job depends on it in order to run.
    idle_helpers: Sleepers,
    /// How many jobs have been run without being taken from a queue.
    stale_jobs: CachePadded<AtomicUsize>,
    /// Emptied on closing, since its jobs keep the pool alive.
    pub(crate) recycler: Recycler,
    pub(crate) spare_waiters: SpareWaiters,
}

/// A worker's own queue.
pub(crate) struct LocalQueue {
    pool: Arc<JobPool>,
    jobs: Worker<Arc<Job>>,
}

impl JobPool {
    /// A pool, and a queue for each thread that is to [`serve`](LocalQueue::serve) it.
    pub(crate) fn with_workers(workers: usize) -> (Arc<Self>, Vec<LocalQueue>) {
        let queues: Vec<Worker<Arc<Job>>> = (0..workers).map(|_| Worker::new_fifo()).collect();
        let pool = Self::new(workers, queues.iter().map(Worker::stealer).collect(), None);
        let local = |jobs| LocalQueue { pool: Arc::clone(&pool), jobs };
        let queues = queues.into_iter().map(local).collect();
        (pool, queues)
    }

    pub(crate) fn with_executor(workers: usize, executor: Arc<dyn Executor>) -> Arc<Self> {
        Self::new(workers, Vec::new(), Some(executor))
    }

    fn new(
        workers: usize,
        stealers: Vec<Stealer<Arc<Job>>>,
        executor: Option<Arc<dyn Executor>>,
    ) -> Arc<Self> {
        Arc::new(Self {
            shared: Injector::new(),
            background: Injector::new(),
            stealers,
            workers,
            executor: executor.map(|executor| Mutex::new(Some(executor))),
            closed: AtomicBool::new(false),
            idle_workers: Sleepers::new(),
            idle_helpers: Sleepers::new(),
            stale_jobs: CachePadded::new(AtomicUsize::new(0)),
            recycler: Recycler::default(),
            spare_waiters: SpareWaiters::default(),
        })
    }

    #[inline]
    pub(crate) fn workers(&self) -> usize {
        self.workers
    }

    /// Invites up to `threads` threads to a ready job, with one queue entry each.
    pub(crate) fn offer(
        self: &Arc<Self>,
        job: &Arc<Job>,
        threads: u32,
        local: Option<&LocalQueue>,
    ) {
        let entries = self.workers.min(threads as usize);
        let local = local.filter(|local| Arc::ptr_eq(&local.pool, self));
        for _ in 0..entries {
            match local {
                Some(local) => local.jobs.push(Arc::clone(job)),
                None => self.shared.push(Arc::clone(job)),
            }
        }
        self.announce(entries);
    }

    pub(crate) fn offer_background(self: &Arc<Self>, job: &Arc<Job>) {
        self.background.push(Arc::clone(job));
        self.idle_workers.wake(1, &WakeFence::pass());
        self.ask_executor(1, || ExecutorTask::background(job));
    }

    /// Finds threads for `entries` entries that have just been queued.
    fn announce(self: &Arc<Self>, entries: usize) {
        let fence = WakeFence::pass();
        let woken = self.idle_workers.wake(entries, &fence);
        self.idle_helpers.wake(entries - woken, &fence);
        if self.closed.load(Ordering::Relaxed) {
            nesting::drain_when_free(self);
        } else {
            self.ask_executor(entries, || ExecutorTask::jobs(self));
        }
    }

    fn ask_executor(&self, tasks: usize, task: impl Fn() -> ExecutorTask) {
        let Some(executor) = self.executor.as_ref().and_then(|slot| lock(slot).clone()) else {
            return;
        };
        // If the executor panics, that counts as dropping the task, which is allowed.
        let _ = JobPanic::catch(move || (0..tasks).for_each(|_| executor.execute(task())));
    }

    /// Takes an entry from the shared queue or from any worker's. It never takes a background task.
    pub(crate) fn steal(&self) -> Option<Arc<Job>> {
        take_from(&self.shared).or_else(|| {
            let mut busy = self.stealers.iter().filter(|stealer| !stealer.is_empty());
            busy.find_map(|stealer| retry(|| stealer.steal()))
        })
    }

    pub(crate) fn has_jobs(&self) -> bool {
        !self.shared.is_empty() || self.stealers.iter().any(|stealer| !stealer.is_empty())
    }

    /// Sleeps until `signal` is raised. Meanwhile, queueing any job may raise it too.
    pub(crate) fn sleep_as_helper(&self, signal: &Arc<Signal>) {
        self.idle_helpers.sleep(signal, || self.has_jobs());
    }

    /// Notes that a waiting thread has run a job whose entries are still queued. Workers discard
    /// such stale entries, but they may all be busy for a long time, and an executor may never lend
    /// a thread. So that the queues do not grow without limit, waiting threads sweep them now and
    /// then.
    pub(crate) fn note_stale_entries(self: &Arc<Self>) {
        if self.stale_jobs.fetch_add(1, Ordering::Relaxed) % SWEEP_INTERVAL == SWEEP_INTERVAL - 1 {
            self.sweep();
        }
    }

    /// Drops the stale entries from the shared and background queues.
    #[cold]
    fn sweep(self: &Arc<Self>) {
        // Twice what can have gone stale since the last sweep: enough to catch up, at a fixed cost.
        let limit = (2 * SWEEP_INTERVAL).saturating_mul(self.workers);
        let keep_ready = |queue: &Injector<Arc<Job>>| {
            let entries = std::iter::from_fn(|| take_from(queue)).take(limit);
            let ready: Vec<Arc<Job>> = entries.filter(|job| job.is_ready()).collect();
            let kept = ready.len();
            ready.into_iter().for_each(|job| queue.push(job));
            kept
        };
        // While the entries were out, another thread may have found the queues empty and gone to
        // sleep or left. So those that are put back are announced again.
        let kept = keep_ready(&self.shared) + keep_ready(&self.background);
        if kept > 0 {
            self.announce(kept.min(self.workers));
        }
    }

    /// Tells the workers to leave once the queues are empty.
    pub(crate) fn close(&self) {
        self.closed.store(true, Ordering::Relaxed);
        self.idle_workers.wake(usize::MAX, &WakeFence::pass());
        self.recycler.clear();
    }

    /// After closing, runs what an executor has left queued, and lets go of the executor.
    pub(crate) fn dismiss_executor(self: &Arc<Self>) {
        let Some(slot) = &self.executor else { return };
        let executor = lock(slot).take();
        nesting::drain_when_free(self);
        while let Some(job) = take_from(&self.background) {
            ExecutorTask::background(&job).run();
        }
        drop(executor);
    }
}

impl LocalQueue {
    /// The main loop of a worker thread. It returns when the pool has been closed and has no more
    /// work.
    pub(crate) fn serve(self) {
        let pool = &*self.pool;
        let signal = Signal::new();
        let is_closed = || pool.closed.load(Ordering::Relaxed);
        let has_work = || pool.has_jobs() || !pool.background.is_empty();
        let has_news = || has_work() || is_closed();
        loop {
            let next =
                self.jobs.pop().or_else(|| pool.steal()).or_else(|| take_from(&pool.background));
            if let Some(job) = next {
                // The job is dropped inside `enter` too. A panic's payload may own the last clone
                // of the scheduler, whose destructor must then know not to join this thread.
                nesting::enter(|_| {
                    job.participate(ClaimEnd::Back, Some(&self));
                    drop(job);
                });
            } else if is_closed() {
                // A thread that queued a job without seeing `closed` did so before this fence, so
                // the next line finds that job.
                WakeFence::pass();
                if !has_work() {
                    return;
                }
            } else if !idle_until(has_news) {
                pool.idle_workers.sleep(&signal, has_news);
            }
        }
    }
}

fn take_from(queue: &Injector<Arc<Job>>) -> Option<Arc<Job>> {
    retry(|| queue.steal())
}

fn retry(steal: impl Fn() -> Steal<Arc<Job>>) -> Option<Arc<Job>> {
    loop {
        match steal() {
            Steal::Success(job) => return Some(job),
            Steal::Empty => return None,
            Steal::Retry => std::hint::spin_loop(),
        }
    }
}
