//! The locks, atomics and queues that the scheduler is built from.
//!
//! Under `--cfg loom` they are replaced with loom's, so that the tests in `models` can explore the
//! interleavings of the real scheduler's code.

use std::sync::PoisonError;

#[cfg(not(loom))]
pub(crate) use {
    crossbeam_deque::{Stealer, Worker},
    real::{Injector, UnsafeCell},
    std::sync::{Condvar, Mutex, MutexGuard, atomic},
    std::thread,
};
#[cfg(loom)]
pub(crate) use {
    loom::cell::UnsafeCell,
    loom::sync::{Condvar, Mutex, MutexGuard, atomic},
    loom::thread,
    model::{ModelQueue as Injector, ModelQueue as Stealer, ModelQueue as Worker},
};

/// Locks `mutex`. No user code runs under this crate's locks, so poison means nothing.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(not(loom))]
mod real {
    use crossbeam_deque::Steal;
    use crossbeam_queue::ArrayQueue;

    /// More entries than an ordinary frame has queued at once.
    const RING_LENGTH: usize = 256;

    /// A queue that every thread can push to and take from. crossbeam's unbounded queue allocates
    /// as entries pass through it, even if it never holds many. So entries go into a ring of fixed
    /// size, and the unbounded queue takes only what does not fit.
    pub(crate) struct Injector<T> {
        ring: ArrayQueue<T>,
        overflow: crossbeam_deque::Injector<T>,
    }

    impl<T> Injector<T> {
        pub(crate) fn new() -> Self {
            Self { ring: ArrayQueue::new(RING_LENGTH), overflow: crossbeam_deque::Injector::new() }
        }

        pub(crate) fn is_empty(&self) -> bool {
            self.ring.is_empty() && self.overflow.is_empty()
        }

        pub(crate) fn push(&self, entry: T) {
            // While older entries wait in the overflow, new ones must not overtake them.
            let refused = if self.overflow.is_empty() { self.ring.push(entry) } else { Err(entry) };
            refused.unwrap_or_else(|entry| self.overflow.push(entry));
        }

        pub(crate) fn steal(&self) -> Steal<T> {
            self.ring.pop().map_or_else(|| self.overflow.steal(), Steal::Success)
        }
    }

    /// The standard cell with loom's interface, which marks where each access starts and ends.
    pub(crate) struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

    impl<T> UnsafeCell<T> {
        pub(crate) fn new(value: T) -> Self {
            Self(std::cell::UnsafeCell::new(value))
        }

        pub(crate) fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
            read(self.0.get())
        }

        pub(crate) fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
            write(self.0.get())
        }
    }
}

#[cfg(loom)]
mod model {
    use std::collections::VecDeque;
    use std::sync::{Arc, Mutex};

    use crossbeam_deque::Steal;
    use loom::sync::atomic::{AtomicUsize, Ordering};

    /// Stands in for crossbeam's queues. loom sees only the length, so the queue gives release and
    /// acquire ordering and nothing stronger that could hide a missing fence.
    pub(crate) struct ModelQueue<T>(Arc<(AtomicUsize, Mutex<VecDeque<T>>)>);

    impl<T> ModelQueue<T> {
        pub(crate) fn new() -> Self {
            Self(Arc::new((AtomicUsize::new(0), Mutex::default())))
        }

        pub(crate) fn new_fifo() -> Self {
            Self::new()
        }

        pub(crate) fn stealer(&self) -> Self {
            Self(Arc::clone(&self.0))
        }

        pub(crate) fn is_empty(&self) -> bool {
            self.0.0.load(Ordering::Acquire) == 0
        }

        pub(crate) fn push(&self, item: T) {
            self.0.1.lock().unwrap().push_back(item);
            self.0.0.fetch_add(1, Ordering::Release);
        }

        pub(crate) fn pop(&self) -> Option<T> {
            let (len, items) = &*self.0;
            len.fetch_update(Ordering::Acquire, Ordering::Acquire, |len| len.checked_sub(1))
                .ok()?;
            items.lock().unwrap().pop_front()
        }

        pub(crate) fn steal(&self) -> Steal<T> {
            self.pop().map_or(Steal::Empty, Steal::Success)
        }
    }
}
