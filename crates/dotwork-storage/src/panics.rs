//! Holds a destructor's panic until the store is whole again (NO-UNWIND).

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::{mem, thread};

/// The first panic that user code raised during the current operation.
#[derive(Default)]
pub(crate) struct HeldPanic(Option<Box<dyn Any + Send>>);

impl HeldPanic {
    /// Runs `work`, and gives `None` if it panicked.
    #[inline]
    pub fn guard<R>(&mut self, work: impl FnOnce() -> R) -> Option<R> {
        catch_unwind(AssertUnwindSafe(work)).map_err(|payload| self.hold(payload)).ok()
    }

    #[cold]
    fn hold(&mut self, payload: Box<dyn Any + Send>) {
        match self.0 {
            None => self.0 = Some(payload),
            // A payload's own destructor could panic too.
            Some(_) => mem::forget(payload),
        }
    }

    /// Lets the held panic, if any, go on its way.
    #[inline]
    pub fn release(&mut self) {
        if self.0.is_some() {
            self.resume();
        }
    }

    /// As [`release`](Self::release), for destructors, where a second panic would abort.
    pub fn release_unless_unwinding(&mut self) {
        if !thread::panicking() {
            self.release();
        }
    }

    #[cold]
    fn resume(&mut self) {
        if let Some(payload) = self.0.take() {
            resume_unwind(payload);
        }
    }
}
