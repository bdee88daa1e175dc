//! Advice to the processor and to the optimizer, for inner loops. None of it changes a result.

#![allow(unsafe_code)]

/// The bytes in a cache line, on most processors.
#[doc(hidden)]
pub const CACHE_LINE: usize = 64;

/// Asks the processor to fetch the cache line of `address`, which may be anything.
#[inline(always)]
#[doc(hidden)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it faults on no address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
}

/// Tells the optimizer that its caller's branch is seldom taken. The other branch then falls through,
/// and gets the registers.
#[cold]
#[inline(always)]
#[doc(hidden)]
pub fn rarely() {}
