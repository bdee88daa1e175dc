//! The library's version, and runtimes.

use std::ptr;

use crate::boundary::error::{ApiError, boundary, dw_error, dw_status};
use crate::boundary::pointers::OutPointer;
use crate::state::runtime::dw_runtime;

/// The revision of this header. It rises when something is added; nothing is changed or removed.
pub const DW_API_VERSION: u32 = 2;

/// The `DW_API_VERSION` that the library was built with. It should be at least the header's.
#[unsafe(no_mangle)]
pub extern "C" fn dw_api_version() -> u32 {
    DW_API_VERSION
}

/// Creates a runtime with no worlds. It starts no thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_runtime_create(
    runtime: *mut *mut dw_runtime,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        boundary(error, || {
            OutPointer::new(runtime, "runtime")?.put(Box::into_raw(Box::default()));
            Ok(())
        })
    }
}

/// Destroys `*runtime` with its worlds, and sets it to null. It is refused from a callback of one
/// of them. No other thread may be using the runtime, and its handles must never be used again:
/// nothing is left to check them against.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_runtime_destroy(
    runtime: *mut *mut dw_runtime,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS. The runtime came from a box, and `clear` found no call that is using it.
    unsafe {
        boundary(error, || {
            let cleared = OutPointer::new(runtime, "runtime")?;
            let owned = runtime.read();
            owned.as_ref().ok_or_else(|| ApiError::null("*runtime"))?.clear()?;
            cleared.put(ptr::null_mut());
            drop(Box::from_raw(owned));
            Ok(())
        })
    }
}
