//! [`JobHandle`], with which a user waits for a job or schedules another after it. Unity's
//! counterpart has the same name.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use crate::job::Job;
use crate::panic::JobPanic;
use crate::record::JobTrace;
use crate::wait::wait_for;
use crate::work::NoWork;

/// Stands for a scheduled job, or for several. The default handle is already complete.
///
/// Once a handle is complete, whether its job succeeded, panicked or was skipped:
///
/// - all the jobs that it depends on are complete;
/// - its closure has been dropped and will never run again;
/// - what it wrote is visible to the thread that saw it complete.
///
/// Dropping a handle does not cancel the job. Handles of different schedulers may be mixed.
///
/// ```
/// use std::sync::mpsc;
/// use dotwork_jobs::Scheduler;
///
/// let (scheduler, (sender, log)) = (Scheduler::with_workers(2), mpsc::channel());
/// let note = |what| {
///     let sender = sender.clone();
///     move || sender.send(what).unwrap()
/// };
/// let moved = scheduler.schedule(&[], note("move"));
/// let collided = scheduler.schedule(&[moved], note("collide"));
/// collided.complete();
/// assert_eq!(log.try_iter().collect::<Vec<_>>(), ["move", "collide"]);
/// ```
#[derive(Clone, Default)]
pub struct JobHandle(Option<Arc<Job>>);

impl JobHandle {
    /// A handle that completes when all of `handles` have. If some fail, it fails with the panic of
    /// the first of them in the order given.
    pub fn combine(handles: impl IntoIterator<Item = impl Borrow<JobHandle>>) -> JobHandle {
        let mut handles = handles.into_iter().filter_map(|handle| {
            let handle: &JobHandle = handle.borrow();
            // A job that has succeeded can be left out, unless a recording is to name it.
            let matters =
                handle.job().is_some_and(|job| !job.has_succeeded() || job.trace().is_some());
            matters.then(|| handle.clone())
        });
        let Some(first) = handles.next() else { return JobHandle::default() };
        let Some(second) = handles.next() else { return first };
        let after: Vec<JobHandle> = [first, second].into_iter().chain(handles).collect();
        let job: Arc<Job> = Job::new(None, &after, JobTrace::combined(&after), NoWork);
        job.register(&after);
        JobHandle::new(job)
    }

    /// Whether the job has finished, in any way. This neither waits nor helps.
    #[inline]
    pub fn is_complete(&self) -> bool {
        self.job().is_none_or(|job| job.is_complete())
    }

    /// Waits like [`wait`](Self::wait), and continues the job's panic if there was one.
    #[inline]
    pub fn complete(&self) {
        if let Err(panic) = self.wait() {
            panic.resume();
        }
    }

    /// Returns when the job is complete, running jobs on this thread in the meantime. It never
    /// unwinds.
    ///
    /// The job and its dependencies come first. A thread that is not inside a job may also run other
    /// queued jobs, so do not hold a lock that they need. A job that waits for itself, directly or
    /// through others, waits for ever.
    ///
    /// # Errors
    /// The panic of the job, or of a dependency that it was skipped for. Every call reports it.
    #[inline]
    pub fn wait(&self) -> Result<(), JobPanic> {
        match self.job() {
            Some(job) if !job.has_succeeded() => {
                wait_for(job);
                job.failure().map_or(Ok(()), Err)
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn new(job: Arc<Job>) -> Self {
        Self(Some(job))
    }

    /// The handle of a closure that has just run on this thread. Only a panic needs a job, to hold
    /// it.
    #[inline]
    pub(crate) fn finished(outcome: Result<(), JobPanic>) -> Self {
        let Err(panic) = outcome else { return Self::default() };
        let job: Arc<Job> = Job::new(None, &[], None, NoWork);
        job.fail(0, panic);
        job.register(&[]);
        Self::new(job)
    }

    #[inline]
    pub(crate) fn job(&self) -> Option<&Arc<Job>> {
        self.0.as_ref()
    }
}

impl fmt::Debug for JobHandle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("JobHandle").field("complete", &self.is_complete()).finish()
    }
}

// A handle shows only whether its job has finished and how, so no panic can leave it inconsistent.
impl std::panic::UnwindSafe for JobHandle {}
impl std::panic::RefUnwindSafe for JobHandle {}
