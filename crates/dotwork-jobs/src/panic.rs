//! A job's panic as a value.
//!
//! A panic must not unwind through a worker or through the scheduler's bookkeeping. It is caught
//! where the user's code is called, stored in the job, and continued on a thread that waits for
//! that job. Nothing here unwinds except [`JobPanic::resume`].

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, mem};

type PanicPayload = Box<dyn Any + Send>;

/// The panic that ended a job, or one of the jobs that it depended on.
#[derive(Clone)]
pub struct JobPanic(Arc<CaughtPanic>);

struct CaughtPanic {
    message: String,
    payload: Mutex<Option<PanicPayload>>,
}

impl JobPanic {
    /// Runs user code, and catches its panic. Asserting unwind safety is fair, because whoever
    /// waits to see the code's half-done writes gets the panic too.
    #[inline]
    pub(crate) fn catch<R>(work: impl FnOnce() -> R) -> Result<R, Self> {
        catch_unwind(AssertUnwindSafe(work)).map_err(Self::new)
    }

    #[cold]
    fn new(payload: PanicPayload) -> Self {
        let message = (payload.downcast_ref::<&str>().copied())
            .or_else(|| payload.downcast_ref::<String>().map(String::as_str))
            .unwrap_or("the panic's payload is not text")
            .to_owned();
        Self(Arc::new(CaughtPanic { message, payload: Mutex::new(Some(payload)) }))
    }

    /// The text that the job panicked with.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Continues the panic on this thread. The first call for a panic unwinds with the original
    /// payload. A payload cannot be copied, so later calls unwind with the message as a `String`.
    pub fn resume(self) -> ! {
        let payload = self.0.payload.lock().unwrap_or_else(PoisonError::into_inner).take();
        resume_unwind(payload.unwrap_or_else(|| Box::new(self.0.message.clone())))
    }
}

impl Drop for CaughtPanic {
    fn drop(&mut self) {
        // A payload's destructor is user code, and the last reference may be dropped in the middle
        // of the protocol, which must not unwind (JOB-3).
        let payload = mem::take(&mut self.payload);
        if let Err(second) = catch_unwind(AssertUnwindSafe(|| drop(payload))) {
            mem::forget(second);
        }
    }
}

impl fmt::Debug for JobPanic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("JobPanic").field(&self.message()).finish()
    }
}

impl fmt::Display for JobPanic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a job panicked: {}", self.message())
    }
}

impl std::error::Error for JobPanic {}

/// Runs scheduler code while other threads may be borrowing from the caller's stack. Panics of user
/// code are all caught further in, so only a bug in the scheduler can unwind to here. Unwinding
/// further would free what those threads borrow, so the process aborts.
#[inline]
pub(crate) fn abort_on_unwind<R>(protocol: impl FnOnce() -> R) -> R {
    catch_unwind(AssertUnwindSafe(protocol)).unwrap_or_else(|_payload| std::process::abort())
}
