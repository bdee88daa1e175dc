//! Work that owns its data and may span frames. Unity's nearest counterpart is `AsyncOperation`.
//!
//! A task is a job in the pool's background queue. Its [`JobHandle`] is never given out, so no job
//! can depend on it, and a thread that waits for something else never ends up running it.

use std::fmt;
use std::sync::Arc;

use crate::handle::JobHandle;
use crate::panic::JobPanic;
use crate::scheduler::{Labelled, Scheduler};
use crate::sync::{Mutex, lock};
use crate::work::OnceWork;

/// The future result of [`Scheduler::background`]. Dropping it does not cancel the work.
///
/// ```
/// use dotwork_jobs::Scheduler;
///
/// let scheduler = Scheduler::with_workers(1);
/// let level = scheduler.background(|| "wall door wall".split(' ').count());
/// // A game would ask `is_complete` in each frame, and go on until it is true.
/// assert_eq!(level.complete(), 3);
/// ```
pub struct Task<T> {
    handle: JobHandle,
    result: Arc<Mutex<Option<T>>>,
}

impl<T> Task<T> {
    /// Whether the work has returned or panicked, so that waiting would not block.
    pub fn is_complete(&self) -> bool {
        self.handle.is_complete()
    }

    /// Waits for the result, and does the work on this thread if no other has started it.
    ///
    /// # Errors
    /// The work's panic.
    pub fn wait(self) -> Result<T, JobPanic> {
        self.handle.wait()?;
        Ok(lock(&self.result).take().expect("a task that succeeded has stored its result"))
    }

    /// Waits like [`wait`](Self::wait), and continues the work's panic if there was one.
    pub fn complete(self) -> T {
        self.wait().unwrap_or_else(|panic| panic.resume())
    }
}

impl<T> fmt::Debug for Task<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Task").field("complete", &self.is_complete()).finish()
    }
}

impl Scheduler {
    /// Starts long work, such as reading a file. A worker takes it up when no job is queued; a thread
    /// that waits for something else never does. With no workers it runs before this returns.
    pub fn background<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Task<T> {
        self.labelled("").background(work)
    }
}

impl Labelled<'_> {
    /// [`Scheduler::background`], with the label.
    pub fn background<T: Send + 'static>(
        self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Task<T> {
        let result = Arc::new(Mutex::new(None));
        let slot = Arc::clone(&result);
        let store = move || {
            let value = work();
            *lock(&slot) = Some(value);
        };
        let job = self.job(&[], OnceWork::new(store));
        let handle = match job.pool() {
            Some(pool) => {
                pool.offer_background(&job);
                JobHandle::new(job)
            }
            None => Self::start(job, &[]),
        };
        Task { handle, result }
    }
}
