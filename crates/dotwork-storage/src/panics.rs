//! Holds a panic from user code until the store is consistent again (NO-UNWIND).
//!
//! A component's destructor may run while a row is half moved. If its panic unwound from there, the
//! store would be left with values that are dropped twice or read after they are gone. So the panic
//! is caught, the operation finishes, and the panic is then resumed.
//!
//! `World` does the same for hooks. Once the store has made a change, every hook must hear of it, or
//! the bookkeeping that hooks do would be wrong from then on.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::{mem, thread};

/// The first panic that user code raised during the current operation.
#[derive(Default)]
#[doc(hidden)]
pub struct HeldPanic(Option<Box<dyn Any + Send>>);

impl HeldPanic {
    /// Runs `work`. If it panics, this holds the panic and gives `None`.
    #[inline]
    pub fn guard<R>(&mut self, work: impl FnOnce() -> R) -> Option<R> {
        catch_unwind(AssertUnwindSafe(work)).map_err(|payload| self.hold(payload)).ok()
    }

    #[cold]
    fn hold(&mut self, payload: Box<dyn Any + Send>) {
        match self.0 {
            None => self.0 = Some(payload),
            // Only the first panic is kept. Leak this one, since its payload's destructor could
            // panic too.
            Some(_) => mem::forget(payload),
        }
    }

    /// Resumes the held panic, if there is one.
    #[inline]
    pub fn release(&mut self) {
        if self.0.is_some() {
            self.resume();
        }
    }

    /// As [`release`](Self::release), for destructors, where a second panic would abort.
    pub(crate) fn release_unless_unwinding(&mut self) {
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
