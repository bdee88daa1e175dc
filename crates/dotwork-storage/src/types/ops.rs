//! The operations that the untyped store needs on values, as function pointers, and their
//! implementations for Rust types. `runtime.rs`, `runtime_buffer.rs` and `loaded.rs` implement them
//! for the other kinds of type.
//!
//! All of them share one safety contract:
//!
//! - The info is the one that the operation came from.
//! - Each pointer is aligned for the type, and has room for `count` values.
//! - Values that are read are valid.
//! - Values that are written, changed or dropped are not borrowed elsewhere.

#![allow(unsafe_code)]

use std::{ptr, slice};

use super::TypeInfo;
use crate::panics::HeldPanic;
use crate::tuning::{CACHE_LINE, prefetch};
use crate::{Data, DataError, Decoder, Encoded, Encoder, Entity};

/// Where the originals of a copy are.
#[derive(Clone, Copy)]
pub(crate) enum CloneSource {
    /// One value, copied to every row.
    Repeat(*const u8),
    /// A value for each row.
    Each(*const u8),
}

pub(crate) type MapEntity<'a> = &'a mut dyn FnMut(Entity) -> Entity;

pub(crate) type DecodeFn =
    unsafe fn(&TypeInfo, &mut Decoder<'_>, *mut u8, usize) -> Result<(), DataError>;

/// A type's operations. One is `None` if the type lacks it or does not need it.
#[derive(Clone, Copy, Default)]
pub(crate) struct ValueOps {
    /// Drops every value, even if some of their destructors panic.
    pub drop: Option<unsafe fn(*mut u8, usize, &mut HeldPanic)>,
    /// Fills vacant rows. A panic leaves them all vacant.
    pub clone: Option<unsafe fn(&TypeInfo, CloneSource, *mut u8, usize)>,
    /// Whether copying a value's bytes makes a valid copy of it.
    pub is_copy: bool,
    /// Fills one vacant row.
    pub default: Option<unsafe fn(&TypeInfo, *mut u8)>,
    pub encode: Option<unsafe fn(&TypeInfo, *const u8, usize, &mut Encoder)>,
    /// Fills vacant rows. An error or a panic leaves them all vacant.
    pub decode: Option<DecodeFn>,
    pub map_entities: Option<unsafe fn(&TypeInfo, *mut u8, usize, MapEntity<'_>)>,
}

/// Writes `make(row)` to each row, and drops what it wrote if it cannot finish.
///
/// # Safety
///
/// `target` must be `count` vacant rows of `T`.
#[inline]
pub(super) unsafe fn fill<T>(
    target: *mut u8,
    count: usize,
    mut make: impl FnMut(usize) -> Result<T, DataError>,
) -> Result<(), DataError> {
    struct FilledRows<T>(*mut T, usize);

    impl<T> Drop for FilledRows<T> {
        fn drop(&mut self) {
            // SAFETY: these rows were filled below, and the caller still counts them as vacant.
            unsafe { ptr::slice_from_raw_parts_mut(self.0, self.1).drop_in_place() }
        }
    }

    let mut written = FilledRows(target.cast::<T>(), 0);
    while written.1 < count {
        let value = make(written.1)?;
        // SAFETY: a vacant row, by the caller's promise.
        unsafe { written.0.add(written.1).write(value) };
        written.1 += 1;
    }
    std::mem::forget(written);
    Ok(())
}

pub(super) unsafe fn drop<T>(first: *mut u8, count: usize, panic: &mut HeldPanic) {
    for row in 0..count {
        // SAFETY: the module's contract; each value is dropped once.
        panic.guard(|| unsafe { first.cast::<T>().add(row).drop_in_place() });
    }
}

#[inline]
unsafe fn copy_with<T>(from: CloneSource, target: *mut u8, count: usize, copy: impl Fn(&T) -> T) {
    // SAFETY: the module's contract. Copying reports no errors, so there is none to lose.
    let _ = unsafe {
        match from {
            CloneSource::Repeat(original) => {
                let original = &*original.cast::<T>();
                fill(target, count, |_| Ok(copy(original)))
            }
            CloneSource::Each(first) => {
                fill(target, count, |row| Ok(copy(&*first.cast::<T>().add(row))))
            }
        }
    };
}

pub(super) unsafe fn clone<T: Clone>(
    _: &TypeInfo,
    from: CloneSource,
    target: *mut u8,
    count: usize,
) {
    // SAFETY: the module's contract.
    unsafe { copy_with(from, target, count, T::clone) }
}

/// Copies values of a `Copy` type. To repeat one value many times, it fills a few rows and then
/// copies those with `memcpy`, whose stores are wider than a loop's.
pub(super) unsafe fn copy<T: Copy>(_: &TypeInfo, from: CloneSource, target: *mut u8, count: usize) {
    /// Up to this many rows, a loop costs less than the calls.
    const LOOPED_ROWS: usize = 64;
    /// The most that one call copies. Pieces this small let the prefetching keep just ahead.
    const PIECE_BYTES: usize = 1 << 10;

    let looped =
        if matches!(from, CloneSource::Repeat(_)) { count.min(LOOPED_ROWS) } else { count };
    // SAFETY: the module's contract.
    unsafe { copy_with(from, target, looped, |value: &T| *value) };
    let (first, mut filled) = (target.cast::<T>(), looped);
    while filled < count {
        let rows = filled.min(count - filled).min(PIECE_BYTES.div_ceil(size_of::<T>().max(1)));
        // A store to a line that is not in the cache must wait for that line to be read.
        let ahead = first.wrapping_add(filled + rows).cast::<u8>().wrapping_add(PIECE_BYTES);
        for offset in (0..rows * size_of::<T>()).step_by(CACHE_LINE) {
            prefetch(ahead.wrapping_add(offset));
        }
        // SAFETY: filled rows are copied to vacant ones after them, and within `count`.
        unsafe { ptr::copy_nonoverlapping(first, first.add(filled), rows) };
        filled += rows;
    }
}

/// Copies a type that has a schema but no `Clone`, as a save and a load would.
pub(super) unsafe fn recode<T: Data>(
    _: &TypeInfo,
    from: CloneSource,
    target: *mut u8,
    count: usize,
) {
    let copy = |original: &T| {
        Encoded::of(original).decoder().read().expect("a `Data` impl must read what it writes")
    };
    // SAFETY: the module's contract.
    unsafe { copy_with(from, target, count, copy) }
}

pub(super) unsafe fn default<T: Default>(_: &TypeInfo, target: *mut u8) {
    // SAFETY: the module's contract.
    unsafe { target.cast::<T>().write(T::default()) }
}

pub(super) unsafe fn encode<T: Data>(
    _: &TypeInfo,
    first: *const u8,
    count: usize,
    out: &mut Encoder,
) {
    // SAFETY: the module's contract.
    out.write_all(unsafe { slice::from_raw_parts(first.cast::<T>(), count) });
}

pub(super) unsafe fn decode<T: Data>(
    _: &TypeInfo,
    input: &mut Decoder<'_>,
    target: *mut u8,
    count: usize,
) -> Result<(), DataError> {
    if const { T::PLAIN.is_some() } {
        let bytes = input.read_bytes(count * size_of::<T>())?;
        // SAFETY: the module's contract, and any bytes are valid values (PLAIN).
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), target, bytes.len()) };
        return Ok(());
    }
    // SAFETY: the module's contract.
    unsafe { fill(target, count, |_| input.read::<T>()) }
}

pub(super) unsafe fn map_entities<T: Data>(
    _: &TypeInfo,
    first: *mut u8,
    count: usize,
    map: MapEntity<'_>,
) {
    // SAFETY: the module's contract.
    let values = unsafe { slice::from_raw_parts_mut(first.cast::<T>(), count) };
    values.iter_mut().for_each(|value| value.map_entities(map));
}
