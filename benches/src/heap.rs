//! The process's allocator: it counts bytes for the memory rows and keeps its pages for the rest.
//!
//! The count is per thread, so it needs no atomic operation in timed code and tests can run side
//! by side. It covers the bytes asked for, without the C allocator's own overhead.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

thread_local! {
    static HELD: Cell<isize> = const { Cell::new(0) };
}

/// Calls `build` and returns its result with the bytes that this thread took and did not give back.
pub fn held_by<T>(build: impl FnOnce() -> T) -> (T, isize) {
    let before = HELD.get();
    let built = build();
    (built, HELD.get().wrapping_sub(before))
}

/// Stops glibc from handing freed memory back to the kernel. Elsewhere it does nothing.
///
/// A page fault costs many times what filling the page does. By default glibc maps and trims by
/// thresholds that move with the history of the process, so whether a fresh world faults would
/// depend on which engine ran before it. Emptying and reusing worlds would avoid faults too, but
/// it is not the same work for all: some engines reuse entity ids afterwards and others only grow.
pub fn keep_freed_pages() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` takes no pointers, and both values are in its documented range.
    unsafe {
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, -1);
    }
}

/// Adds to this thread's count.
pub(crate) fn record(bytes: isize) {
    HELD.set(HELD.get().wrapping_add(bytes));
}

struct Counting;

// SAFETY: every call goes to `System` unchanged, and counting neither allocates nor unwinds.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        record(layout.size() as isize);
        // SAFETY: the caller's contract is `System`'s.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        record(layout.size() as isize);
        // SAFETY: the caller's contract is `System`'s.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        record(size as isize - layout.size() as isize);
        // SAFETY: the caller's contract is `System`'s, which made the block.
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        record(-(layout.size() as isize));
        // SAFETY: the caller's contract is `System`'s, which made the block.
        unsafe { System.dealloc(block, layout) }
    }
}
