//! Packed copies: a field's value as a few bytes, with no names in them.
//!
//! A snapshot copies thousands of behaviours in a frame, and building a [`SourceValue`] tree for each
//! would take most of that frame. Only the program that wrote a packed copy can read it, so files
//! never hold one. The bytes are the same on every platform, which lets a checksum cover them.

use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use dotwork_storage::{DataError, Decoder, Encoded, Encoder, Shape};

use crate::{AssetRef, AuthoringField, BlobValue, Entry, ObjectRef, SourceData, SourceValue};

/// What [`AuthoringField::write_packed`] writes to. It dereferences to an [`Encoder`].
///
/// ```
/// use dotwork_authoring::{AuthoringField, Packer};
///
/// let mut output = Packer::default();
/// vec![3_u8, 4].write_packed(&mut output);
/// assert_eq!(Vec::<u8>::read_packed(&mut output.finish().decoder())?, [3, 4]);
/// # Ok::<(), dotwork_storage::DataError>(())
/// ```
#[derive(Debug, Default)]
pub struct Packer {
    output: Encoder,
    local: Vec<Range<usize>>,
}

impl Packer {
    /// An empty one that has room for so many bytes.
    #[doc(hidden)]
    pub fn with_capacity(bytes: usize) -> Self {
        Self { output: Encoder::appending_to(Vec::with_capacity(bytes)), local: Vec::new() }
    }

    /// Appends text that may differ between machines that run the same game, as the name of a folder
    /// does. Checksums leave it out.
    pub fn write_local_str(&mut self, text: &str) {
        let start = self.bytes().len();
        self.write_str(text);
        self.local.push(start..self.output.bytes().len());
    }

    /// The bytes that [`write_local_str`](Self::write_local_str) has written, in order.
    #[doc(hidden)]
    pub fn local_ranges(&self) -> &[Range<usize>] {
        &self.local
    }

    /// Ends the writing.
    pub fn finish(self) -> Encoded {
        self.output.finish()
    }
}

impl Deref for Packer {
    type Target = Encoder;

    #[inline]
    fn deref(&self) -> &Encoder {
        &self.output
    }
}

impl DerefMut for Packer {
    #[inline]
    fn deref_mut(&mut self) -> &mut Encoder {
        &mut self.output
    }
}

/// Implements the two packing methods of [`AuthoringField`] with the type's own encoding.
macro_rules! packed_as_data {
    () => {
        #[inline]
        fn write_packed(&self, output: &mut $crate::Packer) {
            output.write(self);
        }

        #[inline]
        fn read_packed(
            input: &mut dotwork_storage::Decoder<'_>,
        ) -> Result<Self, dotwork_storage::DataError> {
            input.read()
        }
    };
}
pub(super) use packed_as_data;

/// Packs the elements of a collection after their count.
pub(super) fn write_elements<'a, T: AuthoringField>(
    elements: impl ExactSizeIterator<Item = &'a T>,
    output: &mut Packer,
) {
    output.write_len(elements.len());
    elements.for_each(|element| element.write_packed(output));
}

/// Reads what [`write_elements`] wrote.
pub(super) fn read_elements<T: AuthoringField>(
    input: &mut Decoder<'_>,
) -> Result<Vec<T>, DataError> {
    // `read_len` would refuse elements that take no bytes, as a struct with no fields does.
    let count = input.read::<u32>()? as usize;
    let mut elements = Vec::with_capacity(count.min(input.remaining().len()));
    for _ in 0..count {
        elements.push(T::read_packed(input)?);
    }
    Ok(elements)
}

/// Packs any value. It is the slow way, for types whose `AuthoringField` impl is written by hand.
pub(super) fn write_value(value: &SourceValue, output: &mut Packer) {
    match &value.data {
        SourceData::None => output.write(&0u8),
        SourceData::Bool(flag) => output.write(&(1u8, *flag)),
        SourceData::Integer(number) => output.write(&(2u8, number.cast_unsigned())),
        SourceData::Float32(number) => output.write(&(3u8, *number)),
        SourceData::Float(number) => output.write(&(4u8, *number)),
        SourceData::Text(text) => {
            output.write(&5u8);
            output.write_str(text);
        }
        SourceData::List(items) => {
            output.write(&6u8);
            output.write_len(items.len());
            items.iter().for_each(|item| write_value(item, output));
        }
        SourceData::Table(entries) => {
            output.write(&7u8);
            output.write_len(entries.len());
            for entry in entries {
                output.write_str(&entry.key);
                write_value(&entry.value, output);
            }
        }
        SourceData::File(asset) => {
            output.write(&8u8);
            asset.write_packed(output);
        }
        SourceData::Object(object) => {
            output.write(&9u8);
            object.write_packed(output);
        }
        SourceData::Component(object, _, index) => {
            output.write(&(10u8, *index));
            object.write_packed(output);
        }
        SourceData::Blob(blob) => {
            output.write(&11u8);
            output.write_blob(blob.content());
            blob.shape()
                .write_to(output)
                .expect("a blob's type nests no deeper than a save allows");
        }
    }
}

/// Reads what [`write_value`] wrote.
pub(super) fn read_value(input: &mut Decoder<'_>) -> Result<SourceValue, DataError> {
    let data = match input.read::<u8>()? {
        0 => SourceData::None,
        1 => SourceData::Bool(input.read()?),
        2 => SourceData::Integer(input.read::<u128>()?.cast_signed()),
        3 => SourceData::Float32(input.read()?),
        4 => SourceData::Float(input.read()?),
        5 => SourceData::Text(input.read()?),
        6 => {
            let items = (0..input.read_len()?).map(|_| read_value(input));
            SourceData::List(items.collect::<Result<_, _>>()?)
        }
        7 => {
            let entries = (0..input.read_len()?)
                .map(|_| Ok(Entry::new(input.read::<String>()?, read_value(input)?)));
            SourceData::Table(entries.collect::<Result<_, DataError>>()?)
        }
        8 => SourceData::File(AssetRef::read_packed(input)?),
        9 => SourceData::Object(ObjectRef::read_packed(input)?),
        10 => {
            // The field that reads it knows the name of the type.
            let index = input.read()?;
            SourceData::Component(ObjectRef::read_packed(input)?, "", index)
        }
        11 => {
            let content = input.read_blob()?.clone();
            SourceData::Blob(BlobValue::new(content, Arc::new(Shape::read_from(input)?)))
        }
        other => return Err(DataError::new(format!("no value is packed as {other}"))),
    };
    Ok(data.into())
}
