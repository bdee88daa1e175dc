//! Turns the host's pointers into Rust values. Every function here needs POINTERS.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{self, NonNull};
use std::slice;

use dotwork::glam::Vec3;

use super::error::{ApiError, Result, at_most};

/// Where a result goes. It is checked before the work, so that a null one changes nothing.
pub(crate) struct OutPointer<T>(NonNull<T>);

impl<T> OutPointer<T> {
    pub(crate) unsafe fn new(target: *mut T, name: &str) -> Result<Self> {
        NonNull::new(target).map(Self).ok_or_else(|| ApiError::null(name))
    }

    /// For a result that the host may decline.
    pub(crate) unsafe fn optional(target: *mut T) -> Option<Self> {
        NonNull::new(target).map(Self)
    }

    pub(crate) fn put(self, value: T) {
        // SAFETY: POINTERS, as promised to the constructor.
        unsafe { self.0.write(value) }
    }
}

pub(crate) unsafe fn array<'a, T>(first: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    if first.is_null() {
        return Err(ApiError::null(name));
    }
    at_most(isize::MAX as usize / size_of::<T>(), count, name)?;
    // SAFETY: POINTERS.
    Ok(unsafe { slice::from_raw_parts(first, count) })
}

/// The value of an argument that is passed by address.
pub(crate) unsafe fn value<T: Copy>(source: *const T, name: &str) -> Result<T> {
    // SAFETY: POINTERS.
    unsafe { source.as_ref() }.copied().ok_or_else(|| ApiError::null(name))
}

/// A vector that is passed as an array of three finite floats.
pub(crate) unsafe fn vector(first: *const f32, name: &str) -> Result<Vec3> {
    // SAFETY: POINTERS.
    match Vec3::from_array(unsafe { value(first.cast::<[f32; 3]>(), name) }?) {
        vector if vector.is_finite() => Ok(vector),
        vector => {
            Err(ApiError::argument(format_args!("`{name}` is {vector}, which is not finite")))
        }
    }
}

/// As [`text`], for an argument that may be null.
pub(crate) unsafe fn optional_text<'a>(
    first: *const c_char,
    name: &str,
) -> Result<Option<&'a str>> {
    // SAFETY: POINTERS.
    (!first.is_null()).then(|| unsafe { text(first, name) }).transpose()
}

pub(crate) unsafe fn text<'a>(first: *const c_char, name: &str) -> Result<&'a str> {
    if first.is_null() {
        return Err(ApiError::null(name));
    }
    // SAFETY: POINTERS.
    match unsafe { CStr::from_ptr(first) }.to_str() {
        Ok("") => Err(ApiError::argument(format_args!("`{name}` is empty"))),
        Ok(text) => Ok(text),
        Err(_) => Err(ApiError::argument(format_args!("`{name}` is not UTF-8"))),
    }
}

/// Copies a value to the host, by the rules of `dw_entity_get`.
pub(crate) unsafe fn copy_out(
    name: &str,
    value: &[u8],
    data: *mut c_void,
    capacity: usize,
    size: *mut usize,
) -> Result {
    let len = value.len();
    // SAFETY: POINTERS.
    let fits = match unsafe { OutPointer::optional(size) } {
        Some(size) => {
            size.put(len);
            if data.is_null() && capacity == 0 {
                return Ok(());
            }
            len <= capacity
        }
        None => len == capacity,
    };
    if !fits {
        return Err(ApiError::argument(format_args!("`{name}` takes {len} bytes, not {capacity}")));
    }
    if len > 0 {
        let data = NonNull::new(data).ok_or_else(|| ApiError::null("data"))?;
        // SAFETY: POINTERS; there is room for `len` bytes.
        unsafe { ptr::copy(value.as_ptr(), data.as_ptr().cast(), len) };
    }
    Ok(())
}

/// A callback's `user` pointer, which the library only hands back.
#[derive(Clone, Copy)]
pub(crate) struct UserPointer(pub *mut c_void);

// SAFETY: it is never read here, and the header says on which threads callbacks run.
unsafe impl Send for UserPointer {}
// SAFETY: as for `Send`.
unsafe impl Sync for UserPointer {}
