//! What a thread does when it has nothing to run: it polls briefly, and then sleeps until it is
//! woken.
//!
//! # Why no wake-up is lost
//!
//! | Sleeper | Waker |
//! |---|---|
//! | 1. joins the list and stores `count` | 1. queues a job, or closes the pool |
//! | 2. `SeqCst` fence | 2. `SeqCst` fence |
//! | 3. looks for work, and sleeps if there is none | 3. loads `count`, and wakes if it is not 0 |
//!
//! The danger is that a thread finds no work and goes to sleep just as another queues a job and
//! finds nobody asleep. The fences rule that out, because one of the two comes first. If the
//! sleeper's does, the waker sees the count. If the waker's does, the sleeper sees the work.
//!
//! A [`Signal`] stays raised until it is waited for, so it does not matter whether the sleeper has
//! reached its wait. A sleeper leaves the list before it takes a job, so no wake-up is spent on a
//! busy thread.

use std::sync::{Arc, PoisonError};

use crate::sync::atomic::{AtomicUsize, Ordering, fence};
use crate::sync::{Condvar, Mutex, lock};

/// Rounds of polling before a thread sleeps. Together they last some tens of microseconds, a little
/// more than a wake-up costs. Polling changes no state, so the loom models leave it out.
const ROUNDS: usize = if cfg!(loom) { 0 } else { 24 };
const POLLS_PER_ROUND: usize = 96;

/// Polls for a short while, and returns whether `condition` came true. This is for a thread that
/// waits for a job. It keeps its core, because yielding to another process could cost the frame a
/// whole time slice.
#[inline]
pub(crate) fn spin_until(condition: impl Fn() -> bool) -> bool {
    poll(condition, || {})
}

/// Like [`spin_until`], for an idle worker. The operating system may have put the worker on the
/// same core as the thread that schedules jobs, so it yields after each round.
#[inline]
pub(crate) fn idle_until(condition: impl Fn() -> bool) -> bool {
    poll(condition, std::thread::yield_now)
}

#[inline]
fn poll(condition: impl Fn() -> bool, after_round: impl Fn()) -> bool {
    for () in std::iter::repeat_n((), ROUNDS) {
        for _ in 0..POLLS_PER_ROUND {
            if condition() {
                return true;
            }
            std::hint::spin_loop();
        }
        after_round();
    }
    false
}

/// What one thread sleeps on. `thread::park` is not used, because the thread may be the host's, and
/// the host may park it for reasons of its own.
pub(crate) struct Signal {
    raised: Mutex<bool>,
    changed: Condvar,
}

impl Signal {
    pub(crate) fn new() -> Arc<Self> {
        Arc::new(Self { raised: Mutex::new(false), changed: Condvar::new() })
    }

    pub(crate) fn raise(&self) {
        *lock(&self.raised) = true;
        self.changed.notify_one();
    }

    /// Sleeps until the signal is raised, and lowers it. It may have been raised for an earlier
    /// reason, so callers check again.
    pub(crate) fn wait(&self) {
        let mut raised = lock(&self.raised);
        while !*raised {
            raised = self.changed.wait(raised).unwrap_or_else(PoisonError::into_inner);
        }
        *raised = false;
    }
}

/// Threads that sleep until a job is queued.
pub(crate) struct Sleepers {
    /// The length of `signals`, so that queueing takes no lock while all are awake.
    count: AtomicUsize,
    signals: Mutex<Vec<Arc<Signal>>>,
}

impl Sleepers {
    pub(crate) fn new() -> Self {
        Self { count: AtomicUsize::new(0), signals: Mutex::new(Vec::new()) }
    }

    /// Sleeps on `signal` unless `has_work`.
    pub(crate) fn sleep(&self, signal: &Arc<Signal>, has_work: impl FnOnce() -> bool) {
        self.edit(|signals| signals.push(Arc::clone(signal)));
        fence(Ordering::SeqCst);
        if !has_work() {
            signal.wait();
        }
        self.edit(|signals| signals.retain(|other| !Arc::ptr_eq(other, signal)));
    }

    /// Wakes up to `wanted` threads, and returns how many. Those that went to sleep last are woken
    /// first, since their caches are the warmest.
    pub(crate) fn wake(&self, wanted: usize, _after: &WakeFence) -> usize {
        let mut woken: usize = 0;
        while woken < wanted && self.count.load(Ordering::Relaxed) > 0 {
            let Some(signal) = self.edit(Vec::pop) else { break };
            signal.raise();
            woken += 1;
        }
        woken
    }

    fn edit<R>(&self, change: impl FnOnce(&mut Vec<Arc<Signal>>) -> R) -> R {
        let mut signals = lock(&self.signals);
        let result = change(&mut signals);
        self.count.store(signals.len(), Ordering::Relaxed);
        result
    }
}

/// Proof that the waker has passed its `SeqCst` fence, which [`Sleepers::wake`] demands. One fence
/// serves for several lists of sleepers.
pub(crate) struct WakeFence(());

impl WakeFence {
    pub(crate) fn pass() -> Self {
        fence(Ordering::SeqCst);
        Self(())
    }
}
