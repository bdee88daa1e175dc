//! An owned list of values of a type that is known only at run time: in effect a `Vec<T>` whose `T`
//! is a [`TypeInfo`].
//!
//! Invariant **VALUES**: `first` points to an allocation for `capacity` values of `info`'s type. The
//! first `len` of them are valid and belong to this list alone.

#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::any::TypeId;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::{fmt, slice};

use super::TypeInfo;
use super::ops::{CloneSource, DecodeFn};
use crate::panics::HeldPanic;
use crate::{DataError, Decoder, Encoded, Encoder, Entity, Error, Value};

/// A list of component values of one type, outside any chunk. Loaders, bakers and hosts carry
/// values this way when they cannot name the type.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component, Clone)]
/// struct Armor(u32);
///
/// let mut world = World::new();
/// let (knight, squire) = (world.spawn(Armor(12)), world.spawn(()));
///
/// // An editor's copy and paste, which knows only the type's name.
/// let armor = world.store().find_named("Armor").unwrap();
/// let copied = world.store().clone_value(knight, armor)?;
/// world.store_mut().add_value(squire, copied)?;
/// assert_eq!(world.get::<Armor>(squire)?.0, 12);
/// # Ok::<(), dotwork::ecs::Error>(())
/// ```
pub struct Values {
    info: Arc<TypeInfo>,
    first: NonNull<u8>,
    len: usize,
    capacity: usize,
}

// SAFETY: the list owns its values (VALUES), and every described type is `Send + Sync`.
unsafe impl Send for Values {}
// SAFETY: as for `Send`.
unsafe impl Sync for Values {}

impl Values {
    fn allocation(info: &TypeInfo, capacity: usize) -> Layout {
        let size = info.layout.size().checked_mul(capacity);
        size.and_then(|size| Layout::from_size_align(size, info.layout.align()).ok())
            .unwrap_or_else(|| panic!("{capacity} values of `{}` exceed memory", info.name))
    }

    /// A list of `count` values that `fill` writes.
    ///
    /// # Safety
    ///
    /// `fill` must write all the values if it returns `Ok`, and otherwise leave none.
    pub(crate) unsafe fn filled(
        info: &Arc<TypeInfo>,
        count: usize,
        fill: impl FnOnce(*mut u8) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let layout = Self::allocation(info, count);
        let first = match layout.size() {
            0 => ptr::without_provenance_mut(layout.align()),
            // SAFETY: the size is not zero.
            _ => unsafe { alloc::alloc(layout) },
        };
        let first = NonNull::new(first).unwrap_or_else(|| alloc::handle_alloc_error(layout));
        let mut values = Self { info: info.clone(), first, len: 0, capacity: count };
        fill(first.as_ptr())?;
        values.len = count;
        Ok(values)
    }

    /// Takes over Rust values. It is an error if `info` describes another type.
    pub fn from_vec<T: 'static>(info: &Arc<TypeInfo>, mut values: Vec<T>) -> Result<Self, Error> {
        if info.rust_type() != Some(TypeId::of::<T>()) {
            return Err(info.bad_type(format!("is not the type `{}`", std::any::type_name::<T>())));
        }
        let count = values.len();
        // SAFETY: the info describes `T` (TYPES), and the vector gives up what is moved out.
        unsafe {
            Self::filled(info, count, |target| {
                values.set_len(0);
                ptr::copy_nonoverlapping(values.as_ptr(), target.cast(), count);
                Ok(())
            })
        }
    }

    /// One value of a run-time type, from its bytes in memory.
    pub fn from_bytes(info: &Arc<TypeInfo>, bytes: &[u8]) -> Result<Self, Error> {
        if !info.is_runtime() {
            return Err(
                info.bad_type("was not defined at run time, so it cannot be set from bytes")
            );
        }
        if bytes.len() != info.layout.size() {
            let size = info.layout.size();
            return Err(info.bad_type(format!("takes {size} bytes, not {}", bytes.len())));
        }
        // SAFETY: the length is one value's, and any bytes are valid (BYTES).
        unsafe {
            Self::filled(info, 1, |target| {
                ptr::copy_nonoverlapping(bytes.as_ptr(), target, bytes.len());
                Ok(())
            })
        }
    }

    /// One value, from its fields.
    pub fn from_value(info: &Arc<TypeInfo>, value: &Value) -> Result<Self, Error> {
        let encoded =
            value.encode_as(info.require_shape()?).map_err(|cause| info.bad_data(cause))?;
        Self::decode(info, 1, &mut encoded.decoder())
    }

    /// One default value, if the type has a way to make it.
    pub fn default_of(info: &Arc<TypeInfo>) -> Option<Self> {
        let write = info.ops.default?;
        // SAFETY: `write` is this type's, and fills the one row.
        unsafe {
            Self::filled(info, 1, |target| {
                write(info, target);
                Ok(())
            })
        }
        .ok()
    }

    /// Reads `count` values that are encoded in the type's present shape. For data that an older
    /// version of the type may have written, use [`decode_from`](Self::decode_from).
    pub fn decode(
        info: &Arc<TypeInfo>,
        count: usize,
        input: &mut Decoder<'_>,
    ) -> Result<Self, Error> {
        let decode = info.decode_for(count, input)?;
        // SAFETY: `decode` is this type's, and fills all the rows or none.
        unsafe {
            Self::filled(info, count, |target| {
                decode(info, input, target, count).map_err(|cause| info.bad_data(cause))
            })
        }
    }

    /// Copies `count` values from elsewhere.
    ///
    /// # Safety
    ///
    /// `first` must point to that many valid values of `info`'s type, which nothing is writing.
    pub(crate) unsafe fn cloned_from(
        info: &Arc<TypeInfo>,
        first: *const u8,
        count: usize,
    ) -> Result<Self, Error> {
        let clone =
            info.ops.clone.ok_or_else(|| Error::NotCloneable { component: info.name.clone() })?;
        // SAFETY: `clone` is this type's, and fills all the rows or none.
        unsafe {
            Self::filled(info, count, |target| {
                clone(info, CloneSource::Each(first), target, count);
                Ok(())
            })
        }
    }

    /// A copy of the list.
    pub fn try_clone(&self) -> Result<Self, Error> {
        // SAFETY: VALUES.
        unsafe { Self::cloned_from(&self.info, self.first.as_ptr(), self.len) }
    }

    /// The type.
    #[inline]
    pub fn info(&self) -> &Arc<TypeInfo> {
        &self.info
    }

    /// How many values there are.
    #[inline]
    pub fn count(&self) -> usize {
        self.len
    }

    /// The values, if they are `T`s.
    #[inline]
    pub fn as_slice<T: 'static>(&self) -> Option<&[T]> {
        // SAFETY: VALUES, and the info describes `T` (TYPES).
        let view = || unsafe { slice::from_raw_parts(self.first.as_ptr().cast(), self.len) };
        (self.info.rust_type() == Some(TypeId::of::<T>())).then(view)
    }

    /// Takes the values out, if they are `T`s.
    pub fn into_vec<T: 'static>(mut self) -> Option<Vec<T>> {
        let mut values = Vec::<T>::with_capacity(self.as_slice::<T>()?.len());
        let count = std::mem::take(&mut self.len);
        // SAFETY: the vector has room, the values are `T`s (TYPES), and the list has given them up.
        unsafe {
            ptr::copy_nonoverlapping(self.first.as_ptr().cast(), values.as_mut_ptr(), count);
            values.set_len(count);
        }
        Some(values)
    }

    /// The values' bytes, for a run-time type.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        let len = self.len * self.info.layout.size();
        // SAFETY: VALUES and BYTES.
        self.info.is_runtime().then(|| unsafe { slice::from_raw_parts(self.first.as_ptr(), len) })
    }

    /// Appends the values' encoding, without their count.
    pub fn encode(&self, output: &mut Encoder) -> Result<(), Error> {
        // SAFETY: VALUES.
        unsafe { self.info.encode(self.first.as_ptr(), self.len, output) }
    }

    /// The values' encoding.
    pub fn to_encoded(&self) -> Result<Encoded, Error> {
        let mut output = Encoder::new();
        self.encode(&mut output).map(|()| output.finish())
    }

    /// Replaces each entity in the values with what `map` gives for it.
    pub fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        if let Some(map_entities) = self.info.ops.map_entities {
            // SAFETY: VALUES, and `&mut self` excludes other views.
            unsafe { map_entities(&self.info, self.first.as_ptr(), self.len, map) }
        }
    }

    /// The address of value number `index`.
    pub(crate) fn address(&self, index: usize) -> *const u8 {
        self.first.as_ptr().wrapping_add(index * self.info.layout.size())
    }

    /// Gives up the values without dropping them, so that the caller can move them out.
    pub(crate) fn disown(&mut self) {
        self.len = 0;
    }

    /// Moves all the values to `target`.
    ///
    /// # Safety
    ///
    /// `target` must be that many vacant rows of this type.
    pub(crate) unsafe fn move_to(mut self, target: *mut u8) {
        let bytes = self.len * self.info.layout.size();
        self.disown();
        // SAFETY: VALUES, and the caller's promise.
        unsafe { ptr::copy_nonoverlapping(self.first.as_ptr(), target, bytes) }
    }
}

impl TypeInfo {
    /// The operation that reads values, if `input` could hold `count` of them.
    pub(crate) fn decode_for(&self, count: usize, input: &Decoder<'_>) -> Result<DecodeFn, Error> {
        let decode =
            self.ops.decode.ok_or_else(|| Error::NoSchema { component: self.name.clone() })?;
        if count > input.remaining().len() {
            let cause = DataError::new(format!("the data is too short for {count} values"));
            return Err(self.bad_data(cause));
        }
        Ok(decode)
    }

    /// Replaces each entity in Rust values with what `map` gives for it.
    ///
    /// # Panics
    ///
    /// If they are of another type.
    #[doc(hidden)]
    pub fn map_entities_in<T: 'static>(
        &self,
        values: &mut [T],
        map: &mut dyn FnMut(Entity) -> Entity,
    ) {
        assert!(self.rust_type() == Some(TypeId::of::<T>()), "the values are of another type");
        if let Some(map_entities) = self.ops.map_entities {
            // SAFETY: the info describes `T` (TYPES), and the values are borrowed exclusively.
            unsafe { map_entities(self, values.as_mut_ptr().cast(), values.len(), map) }
        }
    }

    /// Appends the encoding of Rust values. It is an error if they are of another type.
    #[doc(hidden)]
    pub fn encode_slice<T: 'static>(
        &self,
        values: &[T],
        output: &mut Encoder,
    ) -> Result<(), Error> {
        if self.rust_type() != Some(TypeId::of::<T>()) {
            return Err(self.bad_type(format!("is not the type `{}`", std::any::type_name::<T>())));
        }
        // SAFETY: the info describes `T` (TYPES), and the values are borrowed.
        unsafe { self.encode(values.as_ptr().cast(), values.len(), output) }
    }

    /// Appends the encoding of `count` values.
    ///
    /// # Safety
    ///
    /// `first` must point to that many valid values of this type, which nothing is writing.
    pub(crate) unsafe fn encode(
        &self,
        first: *const u8,
        count: usize,
        output: &mut Encoder,
    ) -> Result<(), Error> {
        let encode =
            self.ops.encode.ok_or_else(|| Error::NoSchema { component: self.name.clone() })?;
        // SAFETY: passed on to the caller.
        unsafe { encode(self, first, count, output) };
        Ok(())
    }
}

impl Drop for Values {
    fn drop(&mut self) {
        let mut panic = HeldPanic::default();
        let layout = Self::allocation(&self.info, self.capacity);
        // SAFETY: VALUES; `filled` allocated with this layout unless its size was zero.
        unsafe {
            if let Some(drop) = self.info.ops.drop {
                drop(self.first.as_ptr(), self.len, &mut panic);
            }
            if layout.size() > 0 {
                alloc::dealloc(self.first.as_ptr(), layout);
            }
        }
        panic.release_unless_unwinding();
    }
}

impl fmt::Debug for Values {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Values({} of {})", self.len, self.info.name)
    }
}
