//! A job's panic as a value. Nothing here unwinds except [`JobPanic::resume`].

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, mem};

type Payload = Box<dyn Any + Send>;

/// The panic that ended a job, or one of the jobs that it depended on.
#[derive(Clone)]
pub struct JobPanic(Arc<Caught>);

struct Caught {
    message: String,
    payload: Mutex<Option<Payload>>,
}

impl JobPanic {
    /// Runs user code. Whoever sees its half-done writes also gets the panic.
    #[inline]
    pub(crate) fn catch<R>(work: impl FnOnce() -> R) -> Result<R, Self> {
        catch_unwind(AssertUnwindSafe(work)).map_err(Self::new)
    }

    #[cold]
    fn new(payload: Payload) -> Self {
        let message = (payload.downcast_ref::<&str>().copied())
            .or_else(|| payload.downcast_ref::<String>().map(String::as_str))
            .unwrap_or("the panic's payload is not text")
            .to_owned();
        Self(Arc::new(Caught { message, payload: Mutex::new(Some(payload)) }))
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

impl Drop for Caught {
    fn drop(&mut self) {
        // A payload's destructor is user code, and may run in the middle of the protocol.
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

/// Runs scheduler code during which other threads borrow from the caller's stack. That code catches
/// every panic of user code; should a fault of its own unwind, the borrows must not end.
#[inline]
pub(crate) fn abort_on_unwind<R>(protocol: impl FnOnce() -> R) -> R {
    catch_unwind(AssertUnwindSafe(protocol)).unwrap_or_else(|_payload| std::process::abort())
}
