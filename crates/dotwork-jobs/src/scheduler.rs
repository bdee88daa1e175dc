//! The scheduler, and jobs that own their data. Unity's counterparts are `IJob.Schedule` and
//! `IJobParallelForBatch.ScheduleBatch`.
//!
//! Each method of [`Scheduler`] that schedules forwards to the same method of [`Labelled`], with an
//! empty label. With no workers, that usually just calls the closure. Otherwise it makes a [`Job`],
//! registers it with its dependencies, and offers it to the pool if it is ready.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::batches::Batches;
use crate::executor::Executor;
use crate::handle::JobHandle;
use crate::job::Job;
use crate::nesting;
use crate::panic::JobPanic;
use crate::pool::JobPool;
use crate::record::{JobRecord, JobRecorder};
use crate::sync::thread::{self, JoinHandle};
use crate::wait::wait_for;
use crate::work::{JobWork, LoopWork, OnceWork};

/// Runs jobs on its own threads, on a host's, or on the caller's alone. Clones share everything.
///
/// The default has no workers: it starts no thread, and runs each job as it is scheduled.
///
/// Dropping the last clone finishes the queued jobs and background tasks, and joins the threads. If
/// that happens inside a job, the threads might be waiting for that very job, so they are not
/// joined. They finish and stop on their own.
///
/// To run a world's jobs on a scheduler, pass it to `World::with_scheduler`. It can also be used
/// directly:
///
/// ```
/// use dotwork_jobs::Scheduler;
///
/// let scheduler = Scheduler::with_workers(2);
/// let mut heights = vec![10.0_f32; 5000];
/// scheduler.for_each_slice(&mut heights, 512, |_, batch| {
///     batch.iter_mut().for_each(|height| *height -= 0.5);
/// });
/// assert!(heights.iter().all(|&height| height == 9.5));
/// ```
#[derive(Clone, Default)]
pub struct Scheduler(Arc<SchedulerInner>);

#[derive(Default)]
struct SchedulerInner {
    /// `None` with no workers.
    pool: Option<Arc<JobPool>>,
    threads: Vec<JoinHandle<()>>,
    recorder: JobRecorder,
}

impl Scheduler {
    /// Starts `workers` threads. The caller works too while it waits, so one fewer than the number of
    /// cores fills a machine.
    ///
    /// # Panics
    /// If the system cannot start that many threads.
    #[track_caller]
    pub fn with_workers(workers: usize) -> Self {
        let mut shared = SchedulerInner::default();
        if workers > 0 {
            let (pool, queues) = JobPool::with_workers(workers);
            shared.pool = Some(pool);
            for (number, queue) in (1..).zip(queues) {
                let builder = thread::Builder::new().name(format!("dotwork-{number}"));
                match builder.spawn(move || queue.serve()) {
                    Ok(thread) => shared.threads.push(thread),
                    Err(error) => panic!(
                        "cannot start worker {number} of {workers}: {error}; ask for fewer workers"
                    ),
                }
            }
        }
        Self(Arc::new(shared))
    }

    /// Starts no thread, and borrows those of `executor`.
    pub fn with_executor(executor: impl Executor) -> Self {
        let mut shared = SchedulerInner::default();
        let workers = executor.workers();
        shared.pool = (workers > 0).then(|| JobPool::with_executor(workers, Arc::new(executor)));
        Self(Arc::new(shared))
    }

    /// How many threads run jobs beside the caller.
    #[inline]
    pub fn workers(&self) -> usize {
        self.0.pool.as_ref().map_or(0, |pool| pool.workers())
    }

    /// Runs `job` once all of `after` are complete. If one of them failed, `job` is dropped without
    /// running and its handle has the same failure.
    ///
    /// With no workers it runs before this returns, unless it must wait for a job of another
    /// scheduler. Then it runs on that scheduler's threads. [`JobHandle`] has an example.
    #[inline]
    pub fn schedule(&self, after: &[JobHandle], job: impl FnOnce() + Send + 'static) -> JobHandle {
        self.labelled("").schedule(after, job)
    }

    /// Like [`schedule`](Self::schedule), but calls `body` in parallel with `0..batch`,
    /// `batch..2 * batch` and so on up to `len`. The ranges are the same for any number of workers.
    ///
    /// If batches panic, the handle has the panic of the earliest. Later batches may not run.
    ///
    /// # Panics
    /// If `batch` is 0 and `len` is not.
    #[inline]
    #[track_caller]
    pub fn schedule_for(
        &self,
        after: &[JobHandle],
        len: usize,
        batch: usize,
        body: impl Fn(Range<usize>) + Send + Sync + 'static,
    ) -> JobHandle {
        self.labelled("").schedule_for(after, len, batch, body)
    }

    /// Names the next job for the recording. The label is only copied while recording is on.
    #[inline]
    pub fn labelled<'a>(&'a self, label: &'a str) -> Labelled<'a> {
        Labelled { scheduler: self, label }
    }

    /// Turns recording on or off for the jobs scheduled from now on. It starts off. Recording reads
    /// the clock, which `wasm32-unknown-unknown` does not have.
    pub fn set_recording(&self, on: bool) {
        self.0.recorder.set(on);
    }

    /// Whether jobs scheduled now are recorded.
    #[inline]
    pub fn is_recording(&self) -> bool {
        self.0.recorder.is_on()
    }

    /// Removes and returns the records of the jobs that have completed, ordered by id.
    pub fn take_records(&self) -> Vec<JobRecord> {
        self.0.recorder.take()
    }
}

impl fmt::Debug for Scheduler {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Scheduler")
            .field("workers", &self.workers())
            .field("recording", &self.is_recording())
            .finish()
    }
}

// A panic in a job leaves the scheduler as usable as before.
impl std::panic::UnwindSafe for Scheduler {}
impl std::panic::RefUnwindSafe for Scheduler {}

impl Drop for SchedulerInner {
    fn drop(&mut self) {
        let Some(pool) = &self.pool else { return };
        pool.close();
        pool.dismiss_executor();
        if !nesting::is_inside_job() {
            for thread in self.threads.drain(..) {
                // Workers catch the panics of jobs, so there is no error to pass on.
                let _ = thread.join();
            }
        }
    }
}

/// A scheduler and the label for a job, from [`Scheduler::labelled`].
#[derive(Clone, Copy, Debug)]
#[must_use = "a label does nothing until a job is scheduled with it"]
pub struct Labelled<'a> {
    pub(crate) scheduler: &'a Scheduler,
    label: &'a str,
}

impl Labelled<'_> {
    /// [`Scheduler::schedule`], with the label.
    #[inline]
    pub fn schedule(self, after: &[JobHandle], job: impl FnOnce() + Send + 'static) -> JobHandle {
        if self.can_run_in_place(after) {
            return JobHandle::finished(JobPanic::catch(job));
        }
        Self::start(self.owned_job(after, OnceWork::new(job)), after)
    }

    /// [`Scheduler::schedule_for`], with the label.
    #[inline]
    #[track_caller]
    pub fn schedule_for(
        self,
        after: &[JobHandle],
        len: usize,
        batch: usize,
        body: impl Fn(Range<usize>) + Send + Sync + 'static,
    ) -> JobHandle {
        let batches = Batches::new(len, batch);
        if self.can_run_in_place(after) {
            // The closure is dropped in a step of its own, as a job does it. If it were dropped
            // while a batch's panic unwinds, a panic of its destructor would abort the process.
            let outcome = JobPanic::catch(|| batches.all().for_each(&body));
            return JobHandle::finished(outcome.and(JobPanic::catch(|| drop(body))));
        }
        Self::start(self.owned_job(after, LoopWork::new(batches, body)), after)
    }

    /// Whether a closure can simply be called, with no job made for it.
    #[inline]
    fn can_run_in_place(self, after: &[JobHandle]) -> bool {
        self.scheduler.0.pool.is_none()
            && !self.scheduler.is_recording()
            && after.iter().filter_map(JobHandle::job).all(|job| job.has_succeeded())
    }

    /// As [`job`](Self::job), for work that borrows nothing. Such a job can reuse the memory of a
    /// finished one.
    pub(crate) fn owned_job(self, after: &[JobHandle], work: impl JobWork + 'static) -> Arc<Job> {
        match &self.scheduler.0.pool {
            Some(pool) if !self.scheduler.is_recording() => Job::recycled(pool, after, work),
            _ => self.job(after, work),
        }
    }

    /// Makes a job. Nothing runs it until it is given to [`start`](Self::start).
    pub(crate) fn job<'work>(
        self,
        after: &[JobHandle],
        work: impl JobWork + 'work,
    ) -> Arc<Job<dyn JobWork + 'work>> {
        let shared = &*self.scheduler.0;
        Job::new(shared.pool.as_ref(), after, shared.recorder.trace(self.label, after), work)
    }

    /// Registers a job with its dependencies, and queues or runs it if it is ready. `after` must be
    /// the list that the job was made with.
    pub(crate) fn start(job: Arc<Job>, after: &[JobHandle]) -> JobHandle {
        if job.register(after) {
            match job.pool() {
                Some(pool) => pool.offer(&job, job.units(), None),
                None => wait_for(&job),
            }
        }
        JobHandle::new(job)
    }
}
