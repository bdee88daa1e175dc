//! Waiting for a job by *helping*: a thread that waits runs the job itself, or the job's
//! dependencies, and sleeps only when other threads have claimed all that it could run.
//!
//! # Why helping cannot deadlock
//!
//! A job that a waiting thread picks up runs on top of that thread's stack, and no job lower on the
//! stack can go on until it returns. If it then waited for one of those lower jobs, both would be
//! stuck. Two rules prevent that:
//!
//! - **WAIT-1** A thread that is inside a job runs only the job that it waits for and that job's
//!   dependencies. If one of those waits for a job lower on the stack, the user's own waits form a
//!   cycle, which no scheduler could finish.
//! - **WAIT-2** A thread with no job on its stack may run any queued job, since there is no lower
//!   job to wait for. It takes no background task, which might keep it for many frames.
//!
//! A waiting thread finds work by following dependency links, and needs no queue for that. It
//! sleeps only on a job whose dependencies are complete, and which another thread is running or is
//! about to make ready. So a wait finishes even with no worker, no executor and no scheduler.

use std::sync::{Arc, Mutex, PoisonError};

use crate::batches::ClaimEnd;
use crate::job::Job;
use crate::nesting::{self, JobDepth};
use crate::sleep::{Signal, spin_until};

/// Returns when `job` is complete.
pub(crate) fn wait_for(job: &Arc<Job>) {
    if !job.is_complete() {
        nesting::enter(|depth| {
            let spares = job.pool().map(|pool| &pool.spare_waiters);
            let mut waiter = spares.and_then(SpareWaiters::take).unwrap_or_default();
            waiter.complete_dependencies(job, depth);
            waiter.complete(job, depth);
            if let Some(spares) = spares {
                spares.put_back(waiter);
            }
        });
    }
}

/// What a waiting thread needs. A pool keeps these between waits, so that waiting allocates nothing.
#[derive(Default)]
struct Waiter {
    /// The stack of the walk over dependencies.
    stack: Vec<WalkAction>,
    /// Made on the first sleep. It may have been raised for an earlier wait, which does no harm.
    signal: Option<Arc<Signal>>,
}

/// The waiters that no thread is using.
#[derive(Default)]
pub(crate) struct SpareWaiters(Mutex<Vec<Waiter>>);

impl SpareWaiters {
    fn take(&self) -> Option<Waiter> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).pop()
    }

    fn put_back(&self, waiter: Waiter) {
        // This is a real lock even under loom, which cannot see the ordering that it gives.
        if !cfg!(loom) {
            self.0.lock().unwrap_or_else(PoisonError::into_inner).push(waiter);
        }
    }
}

/// What is still to be done for one job in the walk over dependencies.
enum WalkAction {
    /// Its own dependencies are to be walked.
    Explore(Arc<Job>),
    /// Its dependencies have been walked, so it can be run or waited for.
    Complete(Arc<Job>),
}

impl Waiter {
    /// Completes all that `job` depends on, directly or not, in a depth-first walk. A job is
    /// complete before the walk can meet it again, so each link is followed once.
    fn complete_dependencies(&mut self, job: &Job, depth: JobDepth) {
        self.explore(job);
        while let Some(action) = self.stack.pop() {
            match action {
                WalkAction::Explore(job) => {
                    self.stack.push(WalkAction::Complete(Arc::clone(&job)));
                    self.explore(&job);
                }
                WalkAction::Complete(job) => self.complete(&job, depth),
            }
        }
    }

    /// Pushes the job's unfinished dependencies, and runs those that are ready. Running them now
    /// means that this thread does not sleep on one dependency while it could be running another.
    fn explore(&mut self, job: &Job) {
        let first = self.stack.len();
        job.visit_incomplete_dependencies(|dependency| {
            self.stack.push(WalkAction::Explore(dependency))
        });
        for action in self.stack[first..].iter().rev() {
            let (WalkAction::Explore(dependency) | WalkAction::Complete(dependency)) = action;
            dependency.run_unqueued();
        }
    }

    /// Returns when `job` is complete. Its dependencies must be complete already.
    fn complete(&mut self, job: &Job, depth: JobDepth) {
        // Only a thread with no job on its stack may take other jobs from the pool (WAIT-2).
        let pool = job.pool().filter(|_| depth == JobDepth::Outermost);
        loop {
            job.run_unqueued();
            if job.is_complete() {
                return;
            }
            if let Some(other) = pool.and_then(|pool| pool.steal()) {
                other.participate(ClaimEnd::Front, None);
                continue;
            }
            let has_news =
                || job.is_complete() || job.is_ready() || pool.is_some_and(|pool| pool.has_jobs());
            if spin_until(has_news) {
                continue;
            }
            let signal = self.signal.get_or_insert_with(Signal::new);
            if job.add_waiter(signal) {
                match pool {
                    Some(pool) => pool.sleep_as_helper(signal),
                    None => signal.wait(),
                }
            }
        }
    }
}
