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

use std::sync::Arc;

use crate::batches::End;
use crate::job::Job;
use crate::nesting::{self, Depth};
use crate::sleep::{Signal, spin_until};

/// Returns when `job` is complete.
pub(crate) fn wait_for(job: &Arc<Job>) {
    if !job.is_complete() {
        nesting::enter(|depth| {
            let mut waiter = Waiter { depth, signal: None };
            waiter.complete_dependencies(job);
            waiter.complete(job);
        });
    }
}

struct Waiter {
    depth: Depth,
    /// Made on the first sleep.
    signal: Option<Arc<Signal>>,
}

enum Step {
    Explore(Arc<Job>),
    Complete(Arc<Job>),
}

impl Waiter {
    /// Walks the graph depth first. A job is complete before the walk can meet it again, so each
    /// link is followed once.
    fn complete_dependencies(&mut self, job: &Job) {
        let mut steps: Vec<Step> = Vec::new();
        Self::explore(job, &mut steps);
        while let Some(step) = steps.pop() {
            match step {
                Step::Explore(job) => {
                    steps.push(Step::Complete(Arc::clone(&job)));
                    Self::explore(&job, &mut steps);
                }
                Step::Complete(job) => self.complete(&job),
            }
        }
    }

    /// Runs the dependencies that are ready before there is any sleeping on those that are not.
    fn explore(job: &Job, steps: &mut Vec<Step>) {
        let dependencies = job.incomplete_dependencies();
        dependencies.iter().for_each(|dependency| dependency.run_unqueued());
        steps.extend(dependencies.into_iter().rev().map(Step::Explore));
    }

    /// Sees a job through whose dependencies are complete.
    fn complete(&mut self, job: &Job) {
        let pool = job.pool().filter(|_| self.depth == Depth::Outermost);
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
