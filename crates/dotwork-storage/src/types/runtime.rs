//! Components defined while the program runs, from a layout and a list of fields.
//!
//! Invariant **BYTES**: every byte of such a value is initialized, and any bytes are valid. So its
//! columns can be lent as `[u8]`.

#![allow(unsafe_code)]

use std::alloc::Layout;
use std::sync::Arc;
use std::{ptr, slice};

use super::TypeInfo;
use super::info::TypeOrigin;
use super::ops::{CloneSource, MapEntity, ValueOps};
use crate::{DataError, Decoder, Encoder, Entity, Error, Field, Role, Shape};

/// The most parts in a field's dotted name.
const MAX_PATH: usize = 8;

/// The definition of a component that has no Rust type, such as one from a script or a C host.
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::storage::{RuntimeComponent, Shape};
///
/// let definition = RuntimeComponent::new("Health", std::alloc::Layout::new::<[f32; 2]>())
///     .field("now", 0, Shape::F32)
///     .field("most", 4, Shape::F32);
///
/// let mut world = World::new();
/// let health = world.define(definition).unwrap();
/// let shape = world.store().info(health).shape().unwrap();
/// assert_eq!(shape.to_string(), "{ now: f32, most: f32 }");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct RuntimeComponent {
    info: TypeInfo,
    fields: Vec<(Arc<str>, usize, Shape)>,
    is_buffer: bool,
}

/// One field of a run-time type: `count` numbers, booleans or entities of `size` bytes each.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct ScalarField {
    offset: usize,
    size: usize,
    count: usize,
    shape: Shape,
}

impl RuntimeComponent {
    /// A per-entity type with no fields yet. Bytes that no field covers are not saved or hashed.
    pub fn new(name: &str, layout: Layout) -> Self {
        let info =
            TypeInfo::new(name.into(), TypeOrigin::Runtime(Vec::new()), layout.pad_to_align());
        Self { info, fields: Vec::new(), is_buffer: false }
    }

    /// Adds a field at a byte offset: a number, a boolean, an entity or an array of one of those,
    /// in the machine's byte order. An entity is a `u32` index and then a `u32` generation.
    ///
    /// Consecutive names with dots, such as `velocity.x` and `velocity.y`, make a nested struct.
    pub fn field(mut self, name: &str, offset: usize, shape: Shape) -> Self {
        self.fields.push((name.into(), offset, shape));
        self
    }

    /// Sets where its values live.
    pub fn role(mut self, role: Role) -> Self {
        self.info.role = role;
        self
    }

    /// Lets it be switched off per entity.
    pub fn enableable(mut self) -> Self {
        self.info.enableable = true;
        self
    }

    /// Gives each entity's value its own change stamps.
    pub fn tracked(mut self) -> Self {
        self.info.tracked = true;
        self
    }

    /// Makes it outlive its entity's destruction.
    pub fn cleanup(mut self) -> Self {
        self.info.cleanup = true;
        self
    }

    /// Makes it a list of such values, a [`RuntimeBuffer`](crate::RuntimeBuffer). To match a Rust
    /// buffer of `T` in files, name it `Buffer<T>`.
    pub fn buffer(mut self) -> Self {
        self.is_buffer = true;
        self
    }

    /// The finished description, for [`Store::register_info`](crate::Store::register_info). It is
    /// an error if the fields overlap or do not fit the layout, or if the options contradict the
    /// role.
    pub fn into_info(self) -> Result<TypeInfo, Error> {
        let Self { mut info, fields, is_buffer } = self;
        let mut scalars: Vec<ScalarField> = Vec::new();
        for (name, offset, shape) in &fields {
            let refuse = |why: &str| info.bad_type(format!("has a field `{name}` that {why}"));
            let (element, count) = match shape {
                Shape::Array(element, len @ 1..) => (&**element, *len as usize),
                single => (single, 1),
            };
            let size = (element.scalar_size())
                .ok_or_else(|| refuse("is not a number, boolean, entity or array of those"))?;
            let end = size.saturating_mul(count).saturating_add(*offset);
            if end > info.layout.size() {
                return Err(refuse(&format!("ends at byte {end} of {}", info.layout.size())));
            }
            if scalars.iter().any(|scalar| scalar.offset < end && *offset < scalar.end()) {
                return Err(refuse("overlaps another"));
            }
            if name.split('.').count() > MAX_PATH {
                return Err(refuse(&format!("is nested more than {MAX_PATH} deep")));
            }
            scalars.push(ScalarField { offset: *offset, size, count, shape: element.clone() });
        }
        let paths: Vec<(&str, &Shape)> =
            fields.iter().map(|(name, _, shape)| (&**name, shape)).collect();
        let shape = nest(&paths).map_err(|name| {
            info.bad_type(format!("has a field `{name}` that has the name of another"))
        })?;
        info.ops = ValueOps {
            drop: None,
            clone: Some(clone),
            is_copy: true,
            default: Some(write_zero),
            encode: Some(encode),
            decode: Some(decode),
            map_entities: shape.has_entities().then_some(map_entities),
        };
        (info.origin, info.shape) = (TypeOrigin::Runtime(scalars), Some(shape));
        info.validate()?;
        if is_buffer { info.into_buffer() } else { Ok(info) }
    }
}

/// Builds the struct of these fields, in the same order, with a nested struct for names that have
/// dots. The error is a name that two members would share.
fn nest<'a>(paths: &[(&'a str, &Shape)]) -> Result<Shape, &'a str> {
    let outer = |path: &'a str| path.split_once('.').map(|(outer, _)| outer);
    let mut members: Vec<Field> = Vec::new();
    for group in paths.chunk_by(|a, b| outer(a.0).is_some() && outer(a.0) == outer(b.0)) {
        let (name, shape) = match outer(group[0].0) {
            None => (group[0].0, group[0].1.clone()),
            Some(name) => {
                let inner = group.iter().map(|&(path, shape)| (&path[name.len() + 1..], shape));
                (name, nest(&inner.collect::<Vec<_>>())?)
            }
        };
        if members.iter().any(|earlier| &**earlier.name() == name) {
            return Err(name);
        }
        members.push(Field::new(name, shape));
    }
    Ok(Shape::Struct(members))
}

impl ScalarField {
    fn end(&self) -> usize {
        self.offset + self.size * self.count
    }

    /// Turns one element from memory order to encoded order, or back.
    fn swap_order(&self, element: &mut [u8]) {
        if cfg!(target_endian = "big") {
            let word = if self.shape == Shape::Entity { 4 } else { self.size };
            element.chunks_mut(word).for_each(<[u8]>::reverse);
        }
    }
}

/// Each scalar in `count` consecutive values, with its range among their bytes.
fn elements(
    info: &TypeInfo,
    count: usize,
) -> impl Iterator<Item = (&ScalarField, std::ops::Range<usize>)> {
    let TypeOrigin::Runtime(scalars) = &info.origin else {
        unreachable!("only a scalar-time type has these operations");
    };
    (0..count).flat_map(move |row| {
        scalars.iter().flat_map(move |scalar| {
            let first = row * info.layout.size() + scalar.offset;
            (0..scalar.count)
                .map(move |at| (scalar, first + at * scalar.size..first + (at + 1) * scalar.size))
        })
    })
}

fn has_no_fields(info: &TypeInfo) -> bool {
    elements(info, 1).next().is_none()
}

unsafe fn clone(info: &TypeInfo, from: CloneSource, target: *mut u8, count: usize) {
    let size = info.layout.size();
    // SAFETY: the contract of `ops`; bytes are all there is to a value (BYTES).
    unsafe {
        match from {
            CloneSource::Each(first) => ptr::copy_nonoverlapping(first, target, size * count),
            CloneSource::Repeat(one) => {
                (0..count)
                    .for_each(|row| ptr::copy_nonoverlapping(one, target.add(row * size), size));
            }
        }
    }
}

unsafe fn write_zero(info: &TypeInfo, target: *mut u8) {
    // SAFETY: the contract of `ops`; zeros are valid (BYTES).
    unsafe { target.write_bytes(0, info.layout.size()) }
}

unsafe fn encode(info: &TypeInfo, first: *const u8, count: usize, output: &mut Encoder) {
    if has_no_fields(info) {
        return (0..count).for_each(|_| output.write(&()));
    }
    // SAFETY: the contract of `ops`, and BYTES.
    let bytes = unsafe { slice::from_raw_parts(first, info.layout.size() * count) };
    for (scalar, range) in elements(info, count) {
        let element = &mut [0; 8][..scalar.size];
        element.copy_from_slice(&bytes[range]);
        scalar.swap_order(element);
        if scalar.shape == Shape::Bool {
            element[0] = element[0].min(1);
        }
        output.write_bytes(element);
    }
}

unsafe fn decode(
    info: &TypeInfo,
    input: &mut Decoder<'_>,
    target: *mut u8,
    count: usize,
) -> Result<(), DataError> {
    let len = info.layout.size() * count;
    // SAFETY: the contract of `ops`; zeroing comes first, so the slice is initialized (BYTES).
    let bytes = unsafe {
        target.write_bytes(0, len);
        slice::from_raw_parts_mut(target, len)
    };
    if has_no_fields(info) {
        return (0..count).try_for_each(|_| input.read_unit());
    }
    for (scalar, range) in elements(info, count) {
        let element = &mut bytes[range];
        match scalar.shape {
            Shape::Bool => element[0] = input.read::<bool>()?.into(),
            _ => element.copy_from_slice(input.read_bytes(scalar.size)?),
        }
        scalar.swap_order(element);
    }
    Ok(())
}

unsafe fn map_entities(info: &TypeInfo, first: *mut u8, count: usize, map: MapEntity<'_>) {
    for (_, range) in elements(info, count).filter(|(scalar, _)| scalar.shape == Shape::Entity) {
        // SAFETY: the contract of `ops`; the field lies inside the value, and any eight
        // initialized bytes (BYTES) are an `Entity`.
        unsafe {
            let field = first.add(range.start).cast::<Entity>();
            field.write_unaligned(map(field.read_unaligned()));
        }
    }
}
