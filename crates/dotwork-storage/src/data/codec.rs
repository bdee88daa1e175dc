//! Writes and reads encoded values: bytes, and the blobs that those bytes name by id.
//!
//! Invariant **PLAIN**: a [`Plain<T>`] exists only if `T` has no padding, every bit pattern is a
//! valid `T`, and `T`'s bytes in memory are its encoding.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::{ptr, slice};

use super::{AnyBlob, BlobId, BlobSet, Data, DataError};

/// Proof that `T` can be copied to and from its encoding as raw bytes.
#[doc(hidden)]
pub struct Plain<T>(PhantomData<fn(T) -> T>);

impl<T> Plain<T> {
    /// The proof, if `holds` and the target is little-endian.
    ///
    /// # Safety
    ///
    /// If `holds` is true, PLAIN must hold for `T` on little-endian targets.
    pub const unsafe fn when(holds: bool) -> Option<Self> {
        let usable = holds && size_of::<T>() > 0 && cfg!(target_endian = "little");
        if usable { Some(Self(PhantomData)) } else { None }
    }
}

/// Collects encoded values, and the blobs that they refer to.
#[derive(Debug, Default)]
pub struct Encoder {
    bytes: Vec<u8>,
    blobs: BlobSet,
}

impl Encoder {
    /// An empty encoder.
    pub fn new() -> Self {
        Self::default()
    }

    /// An encoder that appends to `bytes`, as for writing after a header or reusing an allocation.
    pub fn appending_to(bytes: Vec<u8>) -> Self {
        Self { bytes, blobs: BlobSet::default() }
    }

    /// Appends a value.
    #[inline]
    pub fn write<T: Data>(&mut self, value: &T) {
        value.encode(self);
    }

    /// Appends values one after another, without their count.
    #[inline]
    pub fn write_all<T: Data>(&mut self, values: &[T]) {
        if const { T::PLAIN.is_some() } {
            // SAFETY: there is no padding (PLAIN), so every byte of the slice is initialized.
            self.write_bytes(unsafe {
                slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values))
            });
        } else {
            values.iter().for_each(|value| value.encode(self));
        }
    }

    /// Appends bytes as they are.
    #[inline]
    pub fn write_bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// Appends the length of a list or string. Panics above `u32::MAX`.
    #[inline]
    pub fn write_len(&mut self, len: usize) {
        self.write(&u32::try_from(len).expect("a saved list holds at most 2^32 - 1 elements"));
    }

    /// Appends a string with its length.
    pub fn write_str(&mut self, text: &str) {
        self.write_len(text.len());
        self.write_bytes(text.as_bytes());
    }

    /// Appends a blob's id, and keeps the blob.
    pub fn write_blob(&mut self, blob: &AnyBlob) {
        self.write_bytes(&blob.id().to_bytes());
        self.blobs.insert(blob);
    }

    /// What has been written.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The blobs written so far.
    pub fn blobs(&self) -> &BlobSet {
        &self.blobs
    }

    /// Whether the two have written the same values.
    #[doc(hidden)]
    pub fn has_same_values(&self, other: &Self) -> bool {
        self.bytes == other.bytes && self.blobs.agrees_with(&other.blobs)
    }

    /// Forgets everything written, and keeps the memory.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.blobs = BlobSet::default();
    }

    /// Ends the writing.
    pub fn finish(self) -> Encoded {
        Encoded { bytes: self.bytes, blobs: self.blobs }
    }

    /// Appends values that are already encoded, and keeps their blobs.
    pub fn write_encoded(&mut self, encoded: &Encoded) {
        self.write_bytes(&encoded.bytes);
        self.blobs.extend(&encoded.blobs);
    }
}

/// Encoded values, with the blobs that they refer to.
#[derive(Clone, Debug, Default)]
pub struct Encoded {
    /// The encoding.
    pub bytes: Vec<u8>,
    /// Each blob whose id appears in it.
    pub blobs: BlobSet,
}

impl Encoded {
    /// The encoding of one value.
    pub fn of<T: Data>(value: &T) -> Self {
        let mut encoder = Encoder::new();
        encoder.write(value);
        encoder.finish()
    }

    /// A reader at the start.
    pub fn decoder(&self) -> Decoder<'_> {
        Decoder::new(&self.bytes, &self.blobs)
    }
}

impl PartialEq for Encoded {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes && self.blobs.agrees_with(&other.blobs)
    }
}

impl Eq for Encoded {}

/// Reads encoded values from bytes that may be damaged.
#[derive(Clone, Debug)]
pub struct Decoder<'a> {
    bytes: &'a [u8],
    blobs: &'a BlobSet,
}

impl<'a> Decoder<'a> {
    /// A reader of `bytes` that finds blobs in `blobs`.
    pub fn new(bytes: &'a [u8], blobs: &'a BlobSet) -> Self {
        Self { bytes, blobs }
    }

    /// The bytes not yet read.
    #[inline]
    pub fn remaining(&self) -> &'a [u8] {
        self.bytes
    }

    /// Reads a value.
    #[inline]
    pub fn read<T: Data>(&mut self) -> Result<T, DataError> {
        T::decode(self)
    }

    /// Reads a value, naming `field` in any error.
    #[inline]
    pub fn read_field<T: Data>(&mut self, field: &str) -> Result<T, DataError> {
        T::decode(self).map_err(|error| error.in_field(field))
    }

    /// Reads `count` values.
    pub fn read_all<T: Data>(&mut self, count: usize) -> Result<Vec<T>, DataError> {
        // Reserve no more than the input could fill, whatever `count` claims.
        let mut values = Vec::with_capacity(count.min(self.bytes.len() / size_of::<T>().max(1)));
        if const { T::PLAIN.is_some() } {
            let bytes = self.read_bytes(count.saturating_mul(size_of::<T>()))?;
            // SAFETY: the input held `count` values, so the vector has room for them, and any
            // bytes are valid values (PLAIN).
            unsafe {
                let target: *mut T = values.as_mut_ptr();
                ptr::copy_nonoverlapping(bytes.as_ptr(), target.cast(), bytes.len());
                values.set_len(count);
            }
        } else {
            for index in 0..count {
                values.push(T::decode(self).map_err(|error| error.in_field(index))?);
            }
        }
        Ok(values)
    }

    /// Reads `len` bytes as they are.
    #[inline]
    pub fn read_bytes(&mut self, len: usize) -> Result<&'a [u8], DataError> {
        self.bytes.split_off(..len).ok_or_else(ends_early)
    }

    /// Reads `N` bytes as they are.
    #[inline]
    pub fn read_array<const N: usize>(&mut self) -> Result<[u8; N], DataError> {
        let (first, rest) = self.bytes.split_first_chunk().ok_or_else(ends_early)?;
        self.bytes = rest;
        Ok(*first)
    }

    /// Reads the length of a list or string. Every value takes a byte or more, so a length that
    /// exceeds the rest of the input is refused.
    #[inline]
    pub fn read_len(&mut self) -> Result<usize, DataError> {
        let len = self.read::<u32>()? as usize;
        if len <= self.bytes.len() { Ok(len) } else { Err(ends_early()) }
    }

    /// Reads a string with its length.
    pub fn read_str(&mut self) -> Result<&'a str, DataError> {
        let len = self.read_len()?;
        str::from_utf8(self.read_bytes(len)?).map_err(|_| DataError::new("the text is not UTF-8"))
    }

    /// Reads the index of one of `count` variants.
    #[inline]
    pub fn read_variant(&mut self, count: usize) -> Result<usize, DataError> {
        match usize::from(self.read::<u16>()?) {
            index if index < count => Ok(index),
            index => Err(DataError::new(format!("there is no variant {index} among {count}"))),
        }
    }

    /// Reads the byte that stands for a value with no fields.
    #[inline]
    pub fn read_unit(&mut self) -> Result<(), DataError> {
        match self.read::<u8>()? {
            0 => Ok(()),
            byte => Err(DataError::new(format!("an empty value is stored as 0, not {byte}"))),
        }
    }

    /// Reads a blob's id and finds the blob.
    pub fn read_blob(&mut self) -> Result<&'a AnyBlob, DataError> {
        let id = BlobId::from_bytes(self.read_array()?);
        self.blobs.require(id)
    }

    /// Checks that everything has been read.
    pub fn finish(&self) -> Result<(), DataError> {
        match self.bytes.len() {
            0 => Ok(()),
            extra => Err(DataError::new(format!("{extra} bytes follow the end of the value"))),
        }
    }
}

#[cold]
fn ends_early() -> DataError {
    DataError::new("the data ends before the value does")
}
