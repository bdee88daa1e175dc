//! Waiting for a job by helping with it.
//!
//! # Why helping cannot deadlock
//!
//! A job that a waiter picks up runs on top of the waiter's stack, and nothing below can go on until
//! it returns. If it then waited for a job below, both would be stuck. So:
//!
//! - **WAIT-1** A thread inside a job runs only the job that it waits for and that job's
//!   dependencies. If one of those waits for a job below, the user's own waits form a cycle.
//! - **WAIT-2** A thread with no job on its stack may run any queued job, since nothing can wait for
//!   what lies below. It takes no background task, which might keep it for many frames.
//!
//! A waiter follows the dependency links, not the queues, and sleeps only on a job whose
//! dependencies are complete and which another thread is running or about to make ready. So it needs
//! no worker, no executor and no scheduler in order to finish.

use std::sync::{Arc, Mutex, PoisonError};

use crate::batches::End;
use crate::job::Job;
use crate::nesting::{self, Depth};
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
    steps: Vec<Step>,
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
        // loom cannot see the ordering that this lock gives.
        if !cfg!(loom) {
            self.0.lock().unwrap_or_else(PoisonError::into_inner).push(waiter);
        }
    }
}

enum Step {
    Explore(Arc<Job>),
    Complete(Arc<Job>),
}

impl Waiter {
    /// Walks the graph depth first. A job is complete before the walk can meet it again, so each
    /// link is followed once.
    fn complete_dependencies(&mut self, job: &Job, depth: Depth) {
        self.explore(job);
        while let Some(step) = self.steps.pop() {
            match step {
                Step::Explore(job) => {
                    self.steps.push(Step::Complete(Arc::clone(&job)));
                    self.explore(&job);
                }
                Step::Complete(job) => self.complete(&job, depth),
            }
        }
    }

    /// Runs the dependencies that are ready before there is any sleeping on those that are not.
    fn explore(&mut self, job: &Job) {
        let first = self.steps.len();
        job.visit_incomplete_dependencies(|dependency| self.steps.push(Step::Explore(dependency)));
        for step in self.steps[first..].iter().rev() {
            let (Step::Explore(dependency) | Step::Complete(dependency)) = step;
            dependency.run_unqueued();
        }
    }

    /// Sees a job through whose dependencies are complete.
    fn complete(&mut self, job: &Job, depth: Depth) {
        let pool = job.pool().filter(|_| depth == Depth::Outermost);
        loop {
            job.run_unqueued();
            if job.is_complete() {
                return;
            }
            if let Some(other) = pool.and_then(|pool| pool.steal()) {
                other.participate(End::Front, None);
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
