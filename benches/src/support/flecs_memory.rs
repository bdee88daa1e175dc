//! Counts the memory that flecs takes from C, which Rust's global allocator never sees.
//!
//! C's `free` is told no size, so each block starts with a header that holds it. The header is not
//! counted.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System, handle_alloc_error};
use std::ffi::c_void;
use std::sync::Once;

use crate::heap;

/// As large as `malloc`'s alignment, so that what follows it keeps that alignment.
const HEADER: usize = 16;

/// Must come before the first world is made.
pub fn install() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        flecs_ecs::core::ecs_os_api::add_init_hook(Box::new(|api| {
            api.malloc_ = Some(malloc);
            api.calloc_ = Some(calloc);
            api.realloc_ = Some(realloc);
            api.free_ = Some(free);
        }));
    });
}

fn layout(size: i32) -> Layout {
    let size = usize::try_from(size).expect("flecs asks for no negative size");
    Layout::from_size_align(HEADER + size, HEADER).unwrap()
}

/// Writes the header and returns what follows it.
///
/// # Safety
/// `block` is null or was allocated with `layout(size)`.
unsafe fn hand_out(block: *mut u8, size: i32) -> *mut c_void {
    if block.is_null() {
        handle_alloc_error(layout(size));
    }
    heap::record(size as isize);
    // SAFETY: the block is aligned to `HEADER` and at least that long.
    unsafe {
        block.cast::<i32>().write(size);
        block.add(HEADER).cast()
    }
}

/// The whole block behind `data`, and its layout.
///
/// # Safety
/// `data` came from [`hand_out`] and has not been freed.
unsafe fn take_back(data: *mut c_void) -> (*mut u8, Layout) {
    // SAFETY: `hand_out` put the header just before `data`.
    let (block, size) = unsafe {
        let block = data.cast::<u8>().sub(HEADER);
        (block, block.cast::<i32>().read())
    };
    heap::record(-(size as isize));
    (block, layout(size))
}

extern "C-unwind" fn malloc(size: i32) -> *mut c_void {
    // SAFETY: the header keeps the layout from being empty.
    unsafe { hand_out(System.alloc(layout(size)), size) }
}

extern "C-unwind" fn calloc(size: i32) -> *mut c_void {
    // SAFETY: the header keeps the layout from being empty.
    unsafe { hand_out(System.alloc_zeroed(layout(size)), size) }
}

unsafe extern "C-unwind" fn realloc(data: *mut c_void, size: i32) -> *mut c_void {
    if data.is_null() {
        return malloc(size);
    }
    // SAFETY: flecs passes only live blocks from these hooks, which `System` made.
    unsafe {
        let (block, old) = take_back(data);
        hand_out(System.realloc(block, old, layout(size).size()), size)
    }
}

unsafe extern "C-unwind" fn free(data: *mut c_void) {
    if !data.is_null() {
        // SAFETY: flecs passes only live blocks from these hooks, which `System` made.
        unsafe {
            let (block, layout) = take_back(data);
            System.dealloc(block, layout);
        }
    }
}
