//! Jobs that borrow from the caller: blocking loops and scopes. They do the work of Unity's
//! `Schedule(..).Complete()` on native containers, with the borrow checker as the safety system.
//!
//! Queues hold only `'static` jobs, so the lifetime of a borrowing closure has to be hidden from
//! the compiler. One invariant makes that sound.
//!
//! **BORROW-1** A function that hides a job's lifetime neither returns nor unwinds until that job
//! is complete. It does the waiting itself, and gives the user no guard that could be leaked. The
//! job's allocation can outlive the borrow, but by JOB-2 the closure has been dropped from it by
//! then.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;
use std::{fmt, mem, slice};

use crate::batches::Batches;
use crate::handle::JobHandle;
use crate::job::Job;
use crate::panic::{JobPanic, abort_on_unwind};
use crate::scheduler::{Labelled, Scheduler};
use crate::sync::{Mutex, lock};
use crate::work::{JobWork, LoopWork, OnceWork};

/// The closure of a blocking loop. As a trait object it makes all such loops jobs of one type, so
/// each can reuse the memory of any other.
type LoopBody<'a> = &'a (dyn Fn(Range<usize>) + Sync + 'a);

/// # Safety
/// The job must be complete before `'work` ends.
unsafe fn hide_lifetime<'work>(job: Arc<Job<dyn JobWork + 'work>>) -> Arc<Job> {
    // SAFETY: the types differ only in a lifetime, and a complete job holds nothing borrowed (JOB-2).
    unsafe { mem::transmute::<Arc<Job<dyn JobWork + 'work>>, Arc<Job>>(job) }
}

impl Scheduler {
    /// Calls `body` in parallel with the ranges that [`schedule_for`](Self::schedule_for) would give
    /// it, and returns when all calls have. One batch, or any loop with no workers, runs on this
    /// thread.
    ///
    /// # Panics
    /// With the panic of the earliest batch that panicked, or if `batch` is 0 and `len` is not.
    #[inline]
    #[track_caller]
    pub fn for_each_range(&self, len: usize, batch: usize, body: impl Fn(Range<usize>) + Sync) {
        self.labelled("").for_each_range(len, batch, body);
    }

    /// Like [`for_each_range`](Self::for_each_range), but gives `body` each batch of `items` with
    /// the index of its first item.
    #[inline]
    #[track_caller]
    pub fn for_each_slice<T: Send>(
        &self,
        items: &mut [T],
        batch: usize,
        body: impl Fn(usize, &mut [T]) + Sync,
    ) {
        self.labelled("").for_each_slice(items, batch, body);
    }

    /// Like [`for_each_range`](Self::for_each_range), but `map` turns each batch into a part, and
    /// this thread folds the parts from first to last with `combine`. So even a floating-point sum
    /// has the same bits for any number of workers. Returns `None` if `len` is 0.
    #[track_caller]
    pub fn reduce<T: Send>(
        &self,
        len: usize,
        batch: usize,
        map: impl Fn(Range<usize>) -> T + Sync,
        combine: impl FnMut(T, T) -> T,
    ) -> Option<T> {
        self.labelled("").reduce(len, batch, map, combine)
    }

    /// Calls `body` with a [`Scope`], whose jobs may borrow, and waits for all of them.
    ///
    /// ```
    /// use dotwork_jobs::Scheduler;
    ///
    /// let (mut red, mut blue) = (vec![3, 1, 2], vec![9, 8]);
    /// Scheduler::with_workers(2).scope(|scope| {
    ///     scope.schedule(&[], || red.sort());
    ///     scope.schedule(&[], || blue.sort());
    /// });
    /// assert_eq!((red, blue), (vec![1, 2, 3], vec![8, 9]));
    /// ```
    ///
    /// # Panics
    /// Once all jobs are complete: with the panic of `body`, or else that of the first job scheduled
    /// that failed, even if it was already waited for.
    pub fn scope<'env, R>(
        &'env self,
        body: impl for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> R,
    ) -> R {
        let scope = Scope { scheduler: self, jobs: Mutex::new(Vec::new()), lifetimes: PhantomData };
        let result = JobPanic::catch(|| body(&scope));
        let jobs = abort_on_unwind(|| scope.wait_for_all());
        result.and_then(|value| jobs.map(|()| value)).unwrap_or_else(|panic| panic.resume())
    }
}

impl Labelled<'_> {
    /// [`Scheduler::for_each_range`], with the label.
    #[inline]
    #[track_caller]
    pub fn for_each_range(self, len: usize, batch: usize, body: impl Fn(Range<usize>) + Sync) {
        let batches = Batches::new(len, batch);
        if self.stays_on_this_thread(batches) {
            batches.all().for_each(body);
        } else {
            self.run_shared(batches, &body);
        }
    }

    /// [`Scheduler::for_each_slice`], with the label.
    #[inline]
    #[track_caller]
    pub fn for_each_slice<T: Send>(
        self,
        items: &mut [T],
        batch: usize,
        body: impl Fn(usize, &mut [T]) + Sync,
    ) {
        let len = items.len();
        let first = FirstItem(items.as_mut_ptr());
        self.for_each_range(len, batch, |range| {
            // SAFETY: the ranges lie in `0..len`, do not overlap, and each comes once (JOB-1).
            // `items` is borrowed exclusively and not touched until the loop has ended (BORROW-1).
            let part =
                unsafe { slice::from_raw_parts_mut(first.get().add(range.start), range.len()) };
            body(range.start, part);
        });
    }

    /// [`Scheduler::reduce`], with the label.
    #[track_caller]
    pub fn reduce<T: Send>(
        self,
        len: usize,
        batch: usize,
        map: impl Fn(Range<usize>) -> T + Sync,
        combine: impl FnMut(T, T) -> T,
    ) -> Option<T> {
        let batches = Batches::new(len, batch);
        if self.stays_on_this_thread(batches) {
            return batches.all().map(map).reduce(combine);
        }
        let mut parts: Vec<Option<T>> = batches.all().map(|_| None).collect();
        self.for_each_slice(&mut parts, 1, |index, part| part[0] = Some(map(batches.range(index))));
        parts.into_iter().flatten().reduce(combine)
    }

    #[inline]
    fn stays_on_this_thread(self, batches: Batches) -> bool {
        (self.scheduler.workers() == 0 || batches.count() <= 1) && !self.scheduler.is_recording()
    }

    /// Runs a loop on this thread and the pool's together, and returns when it is complete.
    fn run_shared(self, batches: Batches, body: LoopBody<'_>) {
        // SAFETY: the wait below is reached, or the process ends (BORROW-1), and a complete job no
        // longer holds the reference (JOB-2).
        let body = unsafe { mem::transmute::<LoopBody<'_>, LoopBody<'static>>(body) };
        let job = self.owned_job(&[], LoopWork::new(batches, body));
        let outcome = abort_on_unwind(|| {
            // This thread takes one unit itself.
            if let (Some(pool), others @ 1..) = (job.pool(), job.units() - 1) {
                pool.offer(&job, others, None);
            }
            JobHandle::new(job).wait()
        });
        if let Err(panic) = outcome {
            panic.resume();
        }
    }
}

/// The start of a slice whose parts go to different threads.
struct FirstItem<T>(*mut T);

// SAFETY: each thread gets exclusive access to items of its own, which is sending them.
unsafe impl<T: Send> Sync for FirstItem<T> {}

impl<T> FirstItem<T> {
    /// A method, so that a closure captures the wrapper and not the bare pointer.
    fn get(&self) -> *mut T {
        self.0
    }
}

/// Schedules jobs that borrow what outlives a call of [`Scheduler::scope`]. They may also borrow the
/// scope, to schedule more.
pub struct Scope<'scope, 'env: 'scope> {
    scheduler: &'env Scheduler,
    /// The jobs that have not been waited for yet.
    jobs: Mutex<Vec<JobHandle>>,
    /// Makes both lifetimes invariant. Otherwise `'scope` could shrink, and let a job borrow a
    /// local variable of the body.
    lifetimes: PhantomData<(&'scope mut &'scope (), &'env mut &'env ())>,
}

impl<'scope> Scope<'scope, '_> {
    /// [`Scheduler::schedule`] for a closure that borrows.
    pub fn schedule(
        &'scope self,
        after: &[JobHandle],
        job: impl FnOnce() + Send + 'scope,
    ) -> JobHandle {
        self.start(after, OnceWork::new(job))
    }

    /// [`Scheduler::schedule_for`] for a closure that borrows.
    #[track_caller]
    pub fn schedule_for(
        &'scope self,
        after: &[JobHandle],
        len: usize,
        batch: usize,
        body: impl Fn(Range<usize>) + Send + Sync + 'scope,
    ) -> JobHandle {
        self.start(after, LoopWork::new(Batches::new(len, batch), body))
    }

    fn start(&self, after: &[JobHandle], work: impl JobWork + 'scope) -> JobHandle {
        // SAFETY: the job is listed before this returns, and `Scheduler::scope` waits for every
        // listed job before `'scope` ends (BORROW-1).
        let job = unsafe { hide_lifetime(self.scheduler.labelled("").job(after, work)) };
        abort_on_unwind(|| {
            let handle = Labelled::start(job, after);
            lock(&self.jobs).push(handle.clone());
            handle
        })
    }

    /// Waits for every job of the scope. Once the body has returned, only a job on the list can add
    /// another, and it does so before it completes. So if the list is empty after a wait, it stays
    /// empty.
    fn wait_for_all(&self) -> Result<(), JobPanic> {
        let mut outcome = Ok(());
        loop {
            let jobs = mem::take(&mut *lock(&self.jobs));
            if jobs.is_empty() {
                return outcome;
            }
            outcome = outcome.and(JobHandle::combine(jobs).wait());
        }
    }
}

impl fmt::Debug for Scope<'_, '_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Scope").field("scheduler", self.scheduler).finish_non_exhaustive()
    }
}
