//! Results whose length the host cannot know beforehand.

use std::any::Any;
use std::ffi::c_void;
use std::ptr;

/// An array that the library allocated. Each function that gives one says what its items are. It
/// stays valid, whatever happens to its world, until it is given to `dw_list_free`.
#[repr(C)]
pub struct dw_list {
    /// Null if an array is empty. Text is never null, and ends with a zero byte that is not counted.
    pub items: *const c_void,
    pub count: usize,
    /// Private.
    pub owner: *mut c_void,
}

impl dw_list {
    const EMPTY: Self = Self { items: ptr::null(), count: 0, owner: ptr::null_mut() };

    pub(crate) fn of<T: 'static>(items: impl IntoIterator<Item = T>) -> Self {
        Self::pointing_into(items.into_iter().collect(), ())
    }

    /// Items that hold pointers into `memory`, which is kept for as long as they are.
    pub(crate) fn pointing_into<T: 'static>(items: Vec<T>, memory: impl Any) -> Self {
        match items.len() {
            0 => Self::EMPTY,
            count => Self::within(items.as_ptr().cast(), count, (items, memory)),
        }
    }

    pub(crate) fn text(text: &str) -> Self {
        let bytes = terminated(text);
        Self::within(bytes.as_ptr().cast(), text.len(), bytes)
    }

    /// `count` items at an address in a vector that `memory` owns.
    pub(crate) fn within(items: *const c_void, count: usize, memory: impl Any) -> Self {
        // The outer box makes the pointer thin.
        let owner: Box<Box<dyn Any>> = Box::new(Box::new(memory));
        Self { items, count, owner: Box::into_raw(owner).cast() }
    }
}

/// The text as C reads it.
pub(crate) fn terminated(text: &str) -> Vec<u8> {
    text.bytes().chain([0]).collect()
}

/// Frees `*list` and zeroes it. Null and zeroed ones are left alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_list_free(list: *mut dw_list) {
    // SAFETY: POINTERS; `dw_list::within` made the owner from such a box.
    unsafe {
        if let Some(list) = list.as_mut().filter(|list| !list.owner.is_null()) {
            drop(Box::from_raw(list.owner.cast::<Box<dyn Any>>()));
            *list = dw_list::EMPTY;
        }
    }
}
