//! A value of any shape, as a tree: what inspectors show and migration hooks edit.

use std::fmt;
use std::sync::Arc;

use super::{AnyBlob, Data, DataError, Decoder, Encoded, Field, Shape};
use crate::Entity;

/// A component's fields as plain data.
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::storage::Value;
///
/// let route = Value::of(&vec![Vec2::new(1.0, 2.0), Vec2::new(3.0, 4.0)]);
/// assert_eq!(route.get("1.x"), Some(&Value::F32(3.0)));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A boolean.
    Bool(bool),
    /// An integer of any width.
    Int(i128),
    /// A 32-bit float.
    F32(f32),
    /// A 64-bit float.
    F64(f64),
    /// An entity reference.
    Entity(Entity),
    /// Text.
    String(String),
    /// An array, list or buffer.
    List(Vec<Value>),
    /// An optional value.
    Option(Option<Box<Value>>),
    /// Named fields.
    Struct(Vec<(Arc<str>, Value)>),
    /// The name and fields of an enum's variant.
    Variant(Arc<str>, Vec<(Arc<str>, Value)>),
    /// A blob and the shape of its content, which is not expanded.
    Blob(AnyBlob, Arc<Shape>),
}

impl Value {
    /// The tree of a Rust value. Panics if its `Data` impl contradicts its own shape.
    pub fn of<T: Data>(value: &T) -> Self {
        Self::decode(&T::shape(), &mut Encoded::of(value).decoder())
            .expect("a `Data` impl must write what its shape describes")
    }

    /// Reads one value of `shape`.
    pub fn decode(shape: &Shape, input: &mut Decoder<'_>) -> Result<Self, DataError> {
        let list = |input: &mut Decoder<'_>, element: &Shape, len: usize| {
            let read = |at: usize| Self::decode(element, input).map_err(|e| e.in_field(at));
            (0..len).map(read).collect::<Result<_, _>>().map(Self::List)
        };
        Ok(match shape {
            Shape::Bool => Self::Bool(input.read()?),
            Shape::U8 => Self::Int(input.read::<u8>()?.into()),
            Shape::U16 => Self::Int(input.read::<u16>()?.into()),
            Shape::U32 => Self::Int(input.read::<u32>()?.into()),
            Shape::U64 => Self::Int(input.read::<u64>()?.into()),
            Shape::I8 => Self::Int(input.read::<i8>()?.into()),
            Shape::I16 => Self::Int(input.read::<i16>()?.into()),
            Shape::I32 => Self::Int(input.read::<i32>()?.into()),
            Shape::I64 => Self::Int(input.read::<i64>()?.into()),
            Shape::F32 => Self::F32(input.read()?),
            Shape::F64 => Self::F64(input.read()?),
            Shape::Entity => Self::Entity(input.read()?),
            Shape::String => Self::String(input.read()?),
            Shape::Array(_, 0) => input.read_unit().map(|()| Self::List(Vec::new()))?,
            Shape::Array(element, len) => list(input, element, *len as usize)?,
            Shape::List(element) => input.read_len().and_then(|len| list(input, element, len))?,
            Shape::Option(inner) if input.read()? => {
                Self::Option(Some(Box::new(Self::decode(inner, input)?)))
            }
            Shape::Option(_) => Self::Option(None),
            Shape::Struct(fields) if fields.is_empty() => {
                input.read_unit().map(|()| Self::Struct(Vec::new()))?
            }
            Shape::Struct(fields) => Self::Struct(decode_fields(fields, input)?),
            Shape::Enum(variants) => {
                let variant = &variants[input.read_variant(variants.len())?];
                Self::Variant(variant.name().clone(), decode_fields(variant.fields(), input)?)
            }
            Shape::Blob(content) => Self::Blob(input.read_blob()?.clone(), content.clone()),
        })
    }

    /// The part at a dotted path such as `position.x` or `waypoints.2`.
    pub fn get(&self, path: &str) -> Option<&Self> {
        path.split('.').try_fold(self, |value, step| match value {
            Self::Struct(fields) | Self::Variant(_, fields) => {
                fields.iter().find(|(name, _)| &**name == step).map(|(_, field)| field)
            }
            Self::List(elements) => elements.get(step.parse::<usize>().ok()?),
            _ => None,
        })
    }

    /// As [`get`](Self::get), for writing.
    pub fn get_mut(&mut self, path: &str) -> Option<&mut Self> {
        path.split('.').try_fold(self, |value, step| match value {
            Self::Struct(fields) | Self::Variant(_, fields) => {
                fields.iter_mut().find(|(name, _)| &**name == step).map(|(_, field)| field)
            }
            Self::List(elements) => elements.get_mut(step.parse::<usize>().ok()?),
            _ => None,
        })
    }

    /// Sets a field of a struct or variant, adding it if need be.
    pub fn set_field(&mut self, name: &str, value: Self) -> Result<(), DataError> {
        let (Self::Struct(fields) | Self::Variant(_, fields)) = self else {
            return Err(DataError::new(format!("{} has no fields", self.kind())));
        };
        match fields.iter_mut().find(|(known, _)| &**known == name) {
            Some((_, field)) => *field = value,
            None => fields.push((name.into(), value)),
        }
        Ok(())
    }

    /// Any number, as the nearest `f64`.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::F32(number) => Some(number.into()),
            Self::F64(number) => Some(number),
            _ => None,
        }
    }

    /// The kind of value, for messages.
    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Bool(_) => "a boolean",
            Self::Int(_) => "an integer",
            Self::F32(_) | Self::F64(_) => "a float",
            Self::Entity(_) => "an entity",
            Self::String(_) => "text",
            Self::List(_) => "a list",
            Self::Option(_) => "an option",
            Self::Struct(_) => "a struct",
            Self::Variant(..) => "an enum",
            Self::Blob(..) => "a blob",
        }
    }
}

fn decode_fields(
    fields: &[Field],
    input: &mut Decoder<'_>,
) -> Result<Vec<(Arc<str>, Value)>, DataError> {
    let read = |field: &Field| match Value::decode(field.shape(), input) {
        Ok(value) => Ok((field.name().clone(), value)),
        Err(error) => Err(error.in_field(field.name())),
    };
    fields.iter().map(read).collect()
}

/// Reads like a Rust literal.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let braces = |fields: &[(Arc<str>, Self)]| {
            let parts: Vec<String> = fields.iter().map(|(n, v)| format!(" {n}: {v}")).collect();
            format!("{{{} }}", parts.join(","))
        };
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::F32(value) => write!(f, "{value:?}"),
            Self::F64(value) => write!(f, "{value:?}"),
            Self::Entity(entity) => entity.fmt(f),
            Self::String(text) => write!(f, "{text:?}"),
            Self::List(elements) => {
                let parts: Vec<String> = elements.iter().map(Self::to_string).collect();
                write!(f, "[{}]", parts.join(", "))
            }
            Self::Option(None) => f.write_str("none"),
            Self::Option(Some(inner)) => inner.fmt(f),
            Self::Struct(fields) => f.write_str(&braces(fields)),
            Self::Variant(name, fields) if fields.is_empty() => f.write_str(name),
            Self::Variant(name, fields) => write!(f, "{name} {}", braces(fields)),
            Self::Blob(blob, _) => write!(f, "blob {}", blob.id()),
        }
    }
}
