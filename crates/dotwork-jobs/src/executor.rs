//! How a host lends its own threads. Unity has no counterpart.
//!
//! An [`ExecutorTask`] does not contain a job's work. It only invites a thread to look in the
//! scheduler's queues. So if the host drops one, no work is lost: a thread that waits for the job
//! runs it.

use std::fmt;
use std::sync::Arc;

use crate::job::Job;
use crate::nesting::{self, JobDepth};
use crate::pool::JobPool;

/// A host's thread pool, for [`Scheduler::with_executor`](crate::Scheduler::with_executor).
///
/// Results never depend on what it does with a task. It may run it on any thread, run it inside
/// `execute`, keep it for later or drop it. A job that no task has reached runs when a thread waits
/// for it, or when the scheduler is dropped.
///
/// The executor is dropped with the scheduler, which can happen on one of the host's own threads.
///
/// ```
/// use dotwork_jobs::{Executor, ExecutorTask, Scheduler};
///
/// /// A real host would hand the task to its thread pool.
/// struct ThreadPerTask;
///
/// impl Executor for ThreadPerTask {
///     fn workers(&self) -> usize { 2 }
///     fn execute(&self, task: ExecutorTask) { std::thread::spawn(|| task.run()); }
/// }
///
/// let scheduler = Scheduler::with_executor(ThreadPerTask);
/// assert_eq!(scheduler.reduce(100, 10, |batch| batch.len(), |a, b| a + b), Some(100));
/// ```
pub trait Executor: Send + Sync + 'static {
    /// How many threads it lends, beside the one that schedules. This is read once. With 0, jobs run
    /// as they are scheduled and `execute` is never called.
    fn workers(&self) -> usize;

    /// Asks for [`ExecutorTask::run`] to be called on some thread. It must not wait for another
    /// thread to do so. A panic counts as dropping the task.
    fn execute(&self, task: ExecutorTask);
}

/// A request for a thread's time, handed to an [`Executor`].
pub struct ExecutorTask(TaskKind);

enum TaskKind {
    Jobs(Arc<JobPool>),
    Background(Arc<Job>),
}

impl ExecutorTask {
    pub(crate) fn jobs(pool: &Arc<JobPool>) -> Self {
        Self(TaskKind::Jobs(Arc::clone(pool)))
    }

    pub(crate) fn background(job: &Arc<Job>) -> Self {
        Self(TaskKind::Background(Arc::clone(job)))
    }

    /// Whether this is a background task, which may keep its thread for many frames.
    pub fn is_background(&self) -> bool {
        matches!(self.0, TaskKind::Background(_))
    }

    /// Runs queued jobs until there are none, or one background task. It never unwinds.
    ///
    /// Inside a job it returns at once. The queued jobs then run when this thread has left that job,
    /// and a background task is left to whoever waits for it.
    pub fn run(self) {
        match self.0 {
            TaskKind::Jobs(pool) => nesting::drain_when_free(&pool),
            TaskKind::Background(job) => nesting::enter(|depth| {
                if depth == JobDepth::Outermost {
                    job.run_unqueued();
                }
            }),
        }
    }
}

impl fmt::Debug for ExecutorTask {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ExecutorTask").field("background", &self.is_background()).finish()
    }
}
