//! The jobs that one system parameter must wait for before it touches its data (ORDERED).
//!
//! A query asks the tracker each time that it is used, but the tracker belongs to the calling
//! thread. Lookups and resources can be used from any thread, as inside `par_for_each`. So each of
//! those copies its conflicts from the tracker when the system starts, and waits for them at its
//! first use. A parameter that is only passed on to a job never waits.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use dotwork_jobs::JobHandle;

use super::{Access, DependencyTracker, lock};

/// A list of jobs that any thread can wait for.
#[derive(Debug, Default)]
pub struct PendingJobs {
    /// False once all of `jobs` are known to have succeeded. It changes only under the lock.
    must_wait: AtomicBool,
    jobs: Mutex<Vec<JobHandle>>,
}

impl PendingJobs {
    /// Starts afresh with the jobs that conflict with `accesses`, and gives whether there are any.
    ///
    /// The list stays right while the system runs. A job that the system schedules through its
    /// other parameters cannot conflict (EXCLUSIVE), and one that is lent this parameter is added
    /// to the list.
    #[inline]
    pub(crate) fn renew(
        &mut self,
        tracker: &DependencyTracker,
        accesses: impl IntoIterator<Item = Access>,
    ) -> bool {
        let jobs = self.jobs.get_mut().unwrap_or_else(PoisonError::into_inner);
        jobs.clear();
        if !tracker.is_idle() {
            accesses.into_iter().for_each(|access| tracker.add_conflicts(access, jobs));
        }
        *self.must_wait.get_mut() = !jobs.is_empty();
        !jobs.is_empty()
    }

    pub(crate) fn add(&self, job: &JobHandle) {
        let mut jobs = lock(&self.jobs);
        jobs.push(job.clone());
        self.must_wait.store(true, Ordering::Relaxed);
    }

    /// Finishes the jobs, and passes on a panic of theirs.
    #[inline]
    pub(crate) fn wait(&self) {
        // Pairs with the release in `complete_all`, so that one thread's wait serves the others
        // too.
        if self.must_wait.load(Ordering::Acquire) {
            self.complete_all();
        }
    }

    #[cold]
    fn complete_all(&self) {
        for index in 0.. {
            let jobs = lock(&self.jobs);
            let Some(job) = jobs.get(index).cloned() else {
                return self.must_wait.store(false, Ordering::Release);
            };
            // A waiting thread runs other jobs, which must not find the lock taken.
            drop(jobs);
            job.complete();
        }
    }
}
