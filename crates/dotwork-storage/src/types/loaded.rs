//! Types that a file names and the program has not used yet.
//!
//! A Rust type is unknown to a store until its first use, which may come after a load, or never. So
//! each value of such a type is kept as an [`Encoded`]. With the file's shape, it can still be
//! moved, copied, remapped, hashed and saved again. `store/bind.rs` decodes the values on the first
//! typed use.

#![allow(unsafe_code)]

use std::alloc::Layout;
use std::slice;
use std::sync::Arc;

use super::info::TypeOrigin;
use super::ops::{self, MapEntity, ValueOps};
use super::{Role, TypeInfo, Values};
use crate::data::ScannedReference;
use crate::{DataError, Decoder, Encoded, Encoder, Entity, Error, Migration, Shape};

/// What a file has to hold about a type.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct TypeRecord {
    /// The stable name.
    pub name: Arc<str>,
    /// Where values live.
    pub role: Role,
    /// Whether it can be switched off per entity.
    pub enableable: bool,
    /// Whether it outlives its entity's destruction.
    pub cleanup: bool,
    /// The nominal size of a value, which decides how many rows a chunk takes.
    pub size: usize,
    /// The schema.
    pub shape: Shape,
    /// What a new chunk starts with, for a chunk component.
    pub default: Option<Encoded>,
}

impl TypeInfo {
    /// What a file has to hold about the type.
    #[doc(hidden)]
    pub fn record(self: &Arc<Self>) -> Result<TypeRecord, Error> {
        let default = (self.role == Role::PerChunk).then(|| Values::default_of(self)).flatten();
        Ok(TypeRecord {
            name: self.name.clone(),
            role: self.role,
            enableable: self.enableable,
            cleanup: self.cleanup,
            size: usize::try_from(self.nominal_size).unwrap_or(usize::MAX),
            shape: self.require_shape()?.clone(),
            default: default.map(|value| value.to_encoded()).transpose()?,
        })
    }

    /// The type that a file describes, with its values kept encoded.
    #[doc(hidden)]
    pub fn loaded(record: TypeRecord) -> Result<Self, Error> {
        let TypeRecord { name, role, enableable, cleanup, size, shape, default } = record;
        let ops = ValueOps {
            drop: Some(ops::drop::<Encoded>),
            clone: Some(ops::clone::<Encoded>),
            is_copy: false,
            default: default.is_some().then_some(write_default),
            encode: Some(encode),
            decode: Some(decode),
            map_entities: shape.has_entities().then_some(map_entities),
        };
        let checked = default.map(|default| shape.read_encoded(&mut default.decoder())).transpose();
        let default = checked.map_err(|cause| Error::BadData { component: name.clone(), cause })?;
        let base = Self::new(name, TypeOrigin::Loaded { default }, Layout::new::<Encoded>());
        let shape = Some(shape);
        let info =
            Self { role, enableable, cleanup, nominal_size: size as u64, shape, ops, ..base };
        info.validate().map(|()| info)
    }

    fn loaded_shape(&self) -> &Shape {
        self.shape().expect("a loaded type has the schema from its file")
    }
}

impl Values {
    /// Reads `count` values that were encoded with the shape `stored`. If the type's shape has
    /// changed since, they are migrated by the rules for old files.
    pub fn decode_from(
        info: &Arc<TypeInfo>,
        stored: &Shape,
        count: usize,
        input: &mut Decoder<'_>,
    ) -> Result<Self, Error> {
        let current = info.require_shape()?;
        if stored == current {
            return Self::decode(info, count, input);
        }
        let mut migration = Migration::new(stored, current, info.migration_hook());
        let mut migrated = Encoder::new();
        for _ in 0..count {
            migration.convert(input, &mut migrated).map_err(|cause| info.bad_data(cause))?;
        }
        Self::decode(info, count, &mut migrated.finish().decoder())
    }
}

unsafe fn write_default(info: &TypeInfo, target: *mut u8) {
    let TypeOrigin::Loaded { default: Some(default) } = &info.origin else {
        unreachable!("only a loaded type with a default has this operation");
    };
    // SAFETY: the contract of `ops`; a loaded type's values are `Encoded`.
    unsafe { target.cast::<Encoded>().write(default.clone()) }
}

unsafe fn encode(_: &TypeInfo, first: *const u8, count: usize, output: &mut Encoder) {
    // SAFETY: the contract of `ops`; a loaded type's values are `Encoded`.
    let values = unsafe { slice::from_raw_parts(first.cast::<Encoded>(), count) };
    values.iter().for_each(|value| output.write_encoded(value));
}

unsafe fn decode(
    info: &TypeInfo,
    input: &mut Decoder<'_>,
    target: *mut u8,
    count: usize,
) -> Result<(), DataError> {
    let (shape, unchecked_size) = (info.loaded_shape(), info.loaded_shape().unchecked_size());
    let read = |_| match unchecked_size {
        Some(size) => Ok(Encoded { bytes: input.read_bytes(size)?.to_vec(), ..Encoded::default() }),
        None => shape.read_encoded(input),
    };
    // SAFETY: the contract of `ops`; a loaded type's values are `Encoded`.
    unsafe { ops::fill(target, count, read) }
}

unsafe fn map_entities(info: &TypeInfo, first: *mut u8, count: usize, map: MapEntity<'_>) {
    // SAFETY: the contract of `ops`; a loaded type's values are `Encoded`.
    let values = unsafe { slice::from_raw_parts_mut(first.cast::<Encoded>(), count) };
    let mut offsets = Vec::new();
    for value in values {
        let scanned = info.loaded_shape().scan(&mut value.decoder(), &mut |reference| {
            if let ScannedReference::Entity { from_end } = reference {
                offsets.push(value.bytes.len() - from_end);
            }
        });
        scanned.expect("the value was checked when it was read");
        for offset in offsets.drain(..) {
            let bits: &mut [u8; 8] =
                value.bytes[offset..].first_chunk_mut().expect("the scan read these bytes");
            *bits = map(Entity::from_bits(u64::from_le_bytes(*bits))).to_bits().to_le_bytes();
        }
    }
}
