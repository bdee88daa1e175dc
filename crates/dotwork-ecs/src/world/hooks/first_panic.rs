//! Holding a panic back until a change is complete.
//!
//! Once the store has made a change, every hook must hear of it, or the bookkeeping that hooks do
//! would be wrong from then on. So a panic in one callback is caught, the others run, and the panic
//! then resumes.
//!
//! The store does the same for destructors, with its own `HeldPanic`.

use std::any::Any;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// The first panic of several callbacks, held so that the others still run.
#[derive(Default)]
pub(crate) struct FirstPanic(Option<Box<dyn Any + Send>>);

impl FirstPanic {
    /// Runs `work`, and returns `None` if it panicked.
    #[inline]
    pub fn catch<R>(&mut self, work: impl FnOnce() -> R) -> Option<R> {
        catch_unwind(AssertUnwindSafe(work)).map_err(|payload| self.hold(payload)).ok()
    }

    #[cold]
    fn hold(&mut self, payload: Box<dyn Any + Send>) {
        match self.0 {
            None => self.0 = Some(payload),
            // A later panic's payload is leaked, because its destructor could panic again.
            Some(_) => mem::forget(payload),
        }
    }

    /// Continues the panic that was caught, if there was one.
    #[inline]
    pub fn resume(self) {
        if let Some(payload) = self.0 {
            resume_unwind(payload);
        }
    }
}
