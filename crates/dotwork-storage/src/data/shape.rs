//! Shapes: what an encoding holds, as data that a file can carry.
//!
//! Every value takes at least one byte, so the work of reading is bounded by the input's size.

use std::fmt;
use std::sync::Arc;

use super::{AnyBlob, Data, DataError, Decoder, Encoded};

/// The structure of a type's encoding. Numbers are little-endian.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Data)]
/// struct Patrol { speed: f32, stops: Vec<Entity> }
///
/// assert_eq!(Patrol::shape().to_string(), "{ speed: f32, stops: [entity] }");
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the number variants are their Rust namesakes")]
pub enum Shape {
    /// One byte, 0 or 1.
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
    /// The index, then the generation, each a `u32`.
    Entity,
    /// A `u32` length, then UTF-8.
    String,
    /// A fixed number of elements. With none, one zero byte.
    Array(Box<Shape>, u32),
    /// A `u32` length, then the elements.
    List(Box<Shape>),
    /// A `Bool`, then the value if it is true.
    Option(Box<Shape>),
    /// The fields in order. With none, one zero byte.
    Struct(Vec<Field>),
    /// A `u16` index, then that variant's fields.
    Enum(Vec<Variant>),
    /// The 16-byte id of a blob with this content.
    Blob(Arc<Shape>),
}

/// A named part of a struct or variant. Equality is by name and shape.
#[derive(Clone, Debug)]
pub struct Field {
    name: Arc<str>,
    shape: Shape,
    former_names: &'static [&'static str],
    default: Option<fn() -> Option<Encoded>>,
}

impl Field {
    /// A field with no former names, which is zero or empty where old data lacks it.
    pub fn new(name: impl Into<Arc<str>>, shape: Shape) -> Self {
        Self { name: name.into(), shape, former_names: &[], default: None }
    }

    /// A field of type `T`.
    pub fn of<T: Data>(name: &str) -> Self {
        Self::new(name, T::shape())
    }

    /// Sets the names under which old data may have the field.
    #[must_use]
    pub fn formerly(self, former_names: &'static [&'static str]) -> Self {
        Self { former_names, ..self }
    }

    /// Sets what gives the field's value where old data lacks it.
    #[must_use]
    pub fn with_default(self, default: fn() -> Option<Encoded>) -> Self {
        Self { default: Some(default), ..self }
    }

    /// Its name. The fields of a tuple are `0`, `1` and so on.
    pub fn name(&self) -> &Arc<str> {
        &self.name
    }

    /// Its shape.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    pub(super) fn former_names(&self) -> &[&str] {
        self.former_names
    }

    pub(super) fn default_value(&self) -> Option<Encoded> {
        self.default.and_then(|make| make())
    }
}

impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.shape == other.shape
    }
}

/// One case of an enum. Equality is by name and fields.
#[derive(Clone, Debug)]
pub struct Variant {
    name: Arc<str>,
    fields: Vec<Field>,
    former_names: &'static [&'static str],
}

impl Variant {
    /// A variant with no former names.
    pub fn new(name: impl Into<Arc<str>>, fields: Vec<Field>) -> Self {
        Self { name: name.into(), fields, former_names: &[] }
    }

    /// Sets the names under which old data may have the variant.
    #[must_use]
    pub fn formerly(self, former_names: &'static [&'static str]) -> Self {
        Self { former_names, ..self }
    }

    /// Its name.
    pub fn name(&self) -> &Arc<str> {
        &self.name
    }

    /// Its fields.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    pub(super) fn former_names(&self) -> &[&str] {
        self.former_names
    }
}

impl PartialEq for Variant {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.fields == other.fields
    }
}

/// A reference to something outside the value, which [`Shape::scan`] reports as it passes.
pub(crate) enum ScannedReference<'a> {
    /// An entity starts this many bytes before the end of the input.
    Entity {
        from_end: usize,
    },
    Blob(&'a AnyBlob),
}

impl Shape {
    /// The size of a number, boolean or entity; `None` for the other shapes.
    pub fn scalar_size(&self) -> Option<usize> {
        match self {
            Self::Bool | Self::U8 | Self::I8 => Some(1),
            Self::U16 | Self::I16 => Some(2),
            Self::U32 | Self::I32 | Self::F32 => Some(4),
            Self::U64 | Self::I64 | Self::F64 | Self::Entity => Some(8),
            _ => None,
        }
    }

    /// The size of a value, if that is fixed and any bytes of that size are a valid value. Such
    /// values can be skipped or copied without checks.
    pub(crate) fn unchecked_size(&self) -> Option<usize> {
        match self {
            Self::Bool => None,
            Self::Array(element, len @ 1..) => element.unchecked_size()?.checked_mul(*len as usize),
            Self::Struct(fields) if !fields.is_empty() => (fields.iter())
                .try_fold(0, |sum, field| field.shape.unchecked_size()?.checked_add(sum)),
            other => other.scalar_size(),
        }
    }

    /// Whether a value can hold an entity, not counting the inside of blobs.
    pub fn has_entities(&self) -> bool {
        let any = |fields: &[Field]| fields.iter().any(|field| field.shape.has_entities());
        match self {
            Self::Entity => true,
            Self::Array(inner, _) | Self::List(inner) | Self::Option(inner) => inner.has_entities(),
            Self::Struct(fields) => any(fields),
            Self::Enum(variants) => variants.iter().any(|variant| any(&variant.fields)),
            _ => false,
        }
    }

    /// Checks one value and steps over it, telling `found` of each entity and blob in it.
    pub(crate) fn scan<'a>(
        &self,
        input: &mut Decoder<'a>,
        found: &mut dyn FnMut(ScannedReference<'a>),
    ) -> Result<(), DataError> {
        let mut elements = |input: &mut Decoder<'a>, shape: &Self, count: usize| {
            (0..count).try_for_each(|at| shape.scan(input, found).map_err(|e| e.in_field(at)))
        };
        match self {
            Self::Bool => input.read::<bool>().map(drop),
            Self::String => input.read_str().map(drop),
            Self::Array(_, 0) => input.read_unit(),
            Self::Array(element, len) => elements(input, element, *len as usize),
            Self::List(element) => input.read_len().and_then(|len| elements(input, element, len)),
            Self::Option(inner) if input.read()? => inner.scan(input, found),
            Self::Option(_) => Ok(()),
            Self::Struct(fields) if fields.is_empty() => input.read_unit(),
            Self::Struct(fields) => scan_fields(fields, input, found),
            Self::Enum(variants) => {
                scan_fields(&variants[input.read_variant(variants.len())?].fields, input, found)
            }
            Self::Blob(_) => input.read_blob().map(|blob| found(ScannedReference::Blob(blob))),
            Self::Entity => {
                let from_end = input.remaining().len();
                input.read_bytes(8).map(|_| found(ScannedReference::Entity { from_end }))
            }
            number => input.read_bytes(number.scalar_size().unwrap_or(0)).map(drop),
        }
    }

    /// Checks one value and copies it out, with its blobs.
    #[doc(hidden)]
    pub fn read_encoded(&self, input: &mut Decoder<'_>) -> Result<Encoded, DataError> {
        let start = input.remaining();
        let mut encoded = Encoded::default();
        self.scan(input, &mut |reference| {
            if let ScannedReference::Blob(blob) = reference {
                encoded.blobs.insert(blob);
            }
        })?;
        encoded.bytes = start[..start.len() - input.remaining().len()].to_vec();
        Ok(encoded)
    }
}

fn scan_fields<'a>(
    fields: &[Field],
    input: &mut Decoder<'a>,
    found: &mut dyn FnMut(ScannedReference<'a>),
) -> Result<(), DataError> {
    fields.iter().try_for_each(|field| {
        field.shape.scan(input, found).map_err(|error| error.in_field(&field.name))
    })
}

/// Reads like a Rust type: `{ speed: f32, path: [entity] }`.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let braces = |fields: &[Field]| {
            let parts: Vec<String> =
                fields.iter().map(|field| format!(" {}: {}", field.name, field.shape)).collect();
            format!("{{{} }}", parts.join(","))
        };
        match self {
            Self::Array(element, len) => write!(f, "[{element}; {len}]"),
            Self::List(element) => write!(f, "[{element}]"),
            Self::Option(inner) => write!(f, "option<{inner}>"),
            Self::Blob(content) => write!(f, "blob<{content}>"),
            Self::Struct(fields) => f.write_str(&braces(fields)),
            Self::Enum(variants) => {
                let case = |variant: &Variant| match variant.fields() {
                    [] => variant.name.to_string(),
                    fields => format!("{} {}", variant.name, braces(fields)),
                };
                f.write_str(&variants.iter().map(case).collect::<Vec<String>>().join(" | "))
            }
            simple => f.write_str(&format!("{simple:?}").to_lowercase()),
        }
    }
}
