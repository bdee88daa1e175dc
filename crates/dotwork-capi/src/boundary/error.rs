//! Error codes and messages, and the boundary that no panic crosses.

use std::any::Any;
use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{fmt, mem, ptr};

use dotwork::ecs::{Error, StateError, UpdateError};
use dotwork::scene::{SceneError, SceneErrorKind, SnapshotError};
use dotwork::storage::DataError;
use dotwork::transform::HierarchyError;

/// `DW_OK` or a `DW_ERROR_` code. Later releases may add codes.
pub type dw_status = i32;

/// The call succeeded.
pub const DW_OK: dw_status = 0;
/// A required pointer or handle is null.
pub const DW_ERROR_NULL: dw_status = 1;
/// The world, query, snapshot or feed has been destroyed.
pub const DW_ERROR_STALE: dw_status = 2;
/// The world is in use, by a call further up the stack or by another thread.
pub const DW_ERROR_BUSY: dw_status = 3;
/// An argument is out of range, or does not fit a component.
pub const DW_ERROR_ARGUMENT: dw_status = 4;
/// The entity is null or has been destroyed.
pub const DW_ERROR_NO_ENTITY: dw_status = 5;
/// The entity lacks the component.
pub const DW_ERROR_NO_COMPONENT: dw_status = 6;
/// There is no such system, scene, file, hook, asset or named entity.
pub const DW_ERROR_NOT_FOUND: dw_status = 7;
/// The operating system refused to read or write a file.
pub const DW_ERROR_IO: dw_status = 8;
/// A scene or save is damaged, of the wrong kind, or does not fit the components.
pub const DW_ERROR_DATA: dw_status = 9;
/// A callback returned something other than 0.
pub const DW_ERROR_CALLBACK: dw_status = 10;
/// The library panicked: it has a bug, or could not start a thread. The call may be half done.
pub const DW_ERROR_PANIC: dw_status = 11;
/// A call, or content that was loaded, needs a module which the world was not created with.
pub const DW_ERROR_NO_MODULE: dw_status = 12;

/// The room for a message, with its zero byte. A longer one is cut between two characters.
pub const DW_MESSAGE_SIZE: usize = 508;

/// Why a call failed. A call that succeeds leaves it alone.
#[repr(C)]
pub struct dw_error {
    pub code: dw_status,
    pub message: [c_char; DW_MESSAGE_SIZE],
}

/// A `dw_error` on the Rust side.
#[derive(Debug)]
pub(crate) struct ApiError {
    pub code: dw_status,
    pub message: String,
}

pub(crate) type Result<T = ()> = std::result::Result<T, ApiError>;

impl ApiError {
    #[cold]
    pub(crate) fn new(code: dw_status, message: impl fmt::Display) -> Self {
        Self { code, message: message.to_string() }
    }

    pub(crate) fn null(name: &str) -> Self {
        Self::new(DW_ERROR_NULL, format_args!("`{name}` is null"))
    }

    pub(crate) fn argument(message: impl fmt::Display) -> Self {
        Self::new(DW_ERROR_ARGUMENT, message)
    }

    fn of_panic(payload: Box<dyn Any + Send>) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        let refusal = Self::new(DW_ERROR_PANIC, text.unwrap_or("a panic with no message"));
        if text.is_none() {
            // Its destructor could panic again.
            mem::forget(payload);
        }
        refusal
    }

    pub(crate) fn to_c(&self) -> dw_error {
        let mut message = [0; DW_MESSAGE_SIZE];
        let text = &self.message[..self.message.floor_char_boundary(DW_MESSAGE_SIZE - 1)];
        message.iter_mut().zip(text.bytes()).for_each(|(to, from)| *to = from as c_char);
        dw_error { code: self.code, message }
    }
}

/// Refuses a number above its limit.
pub(crate) fn at_most(limit: usize, value: usize, name: &str) -> Result {
    match value <= limit {
        true => Ok(()),
        false => Err(ApiError::argument(format_args!("`{name}` is {value}; the most is {limit}"))),
    }
}

/// Refuses bits that this release gives no meaning, so that a later one can.
pub(crate) fn known_flags(flags: u32, known: u32) -> Result {
    match flags & !known {
        0 => Ok(()),
        rest => Err(ApiError::argument(format_args!("`flags` has the unknown bits {rest:#x}"))),
    }
}

/// Runs the body of an exported function, and turns its error or panic into a code.
///
/// # Safety
///
/// `error` must be null or writable.
pub(crate) unsafe fn boundary(error: *mut dw_error, body: impl FnOnce() -> Result) -> dw_status {
    let outcome = catch_unwind(AssertUnwindSafe(body));
    let Err(refusal) = outcome.unwrap_or_else(|panic| Err(ApiError::of_panic(panic))) else {
        return DW_OK;
    };
    if !error.is_null() {
        // SAFETY: passed on to the caller.
        unsafe { ptr::write(error, refusal.to_c()) };
    }
    refusal.code
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ApiError {}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::NoSuchEntity(_) => DW_ERROR_NO_ENTITY,
            Error::MissingComponent { .. } => DW_ERROR_NO_COMPONENT,
            Error::BadData { .. } => DW_ERROR_DATA,
            _ => DW_ERROR_ARGUMENT,
        };
        Self::new(code, error)
    }
}

fn scene_code(error: &SceneError) -> dw_status {
    match error.kind() {
        SceneErrorKind::NotFound | SceneErrorKind::Io(std::io::ErrorKind::NotFound) => {
            DW_ERROR_NOT_FOUND
        }
        SceneErrorKind::Io(_) => DW_ERROR_IO,
        _ => DW_ERROR_DATA,
    }
}

impl From<SceneError> for ApiError {
    fn from(error: SceneError) -> Self {
        Self::new(scene_code(&error), error)
    }
}

impl From<SnapshotError> for ApiError {
    fn from(error: SnapshotError) -> Self {
        Self::new(DW_ERROR_DATA, error)
    }
}

impl From<StateError> for ApiError {
    fn from(error: StateError) -> Self {
        Self::new(DW_ERROR_DATA, error)
    }
}

impl From<DataError> for ApiError {
    fn from(error: DataError) -> Self {
        Self::new(DW_ERROR_DATA, error)
    }
}

impl From<HierarchyError> for ApiError {
    fn from(error: HierarchyError) -> Self {
        let code = match error {
            HierarchyError::NoSuchEntity(_) => DW_ERROR_NO_ENTITY,
            HierarchyError::NoTransform(_) => DW_ERROR_NO_COMPONENT,
            _ => DW_ERROR_ARGUMENT,
        };
        Self::new(code, error)
    }
}

/// The code is the first failure's, and the message has them all.
impl From<UpdateError> for ApiError {
    fn from(error: UpdateError) -> Self {
        let first = &error.failures()[0].error;
        let ours = first.downcast_ref::<Self>().map(|refusal| refusal.code);
        let code = ours.or_else(|| first.downcast_ref().map(scene_code));
        Self::new(code.unwrap_or(DW_ERROR_DATA), error)
    }
}
