//! Descriptions of serialized fields, for inspectors. Unity's property attributes.

use std::fmt;

use crate::{AuthoringField, SourceValue};

/// What a field holds, and so the form of its [`SourceValue`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum FieldKind {
    /// A boolean.
    Bool,
    /// A whole number.
    Integer {
        /// The least that the type holds.
        min: i128,
        /// The most that the type holds.
        max: i128,
    },
    /// A floating-point number.
    Float,
    /// Text.
    Text,
    /// A list of this many floats.
    Vector(usize),
    /// A list of this many whole numbers.
    IntegerVector(usize),
    /// A quaternion, as a list of x, y, z and w.
    Rotation,
    /// A [`Color`](crate::Color), as a list of r, g, b and a.
    Color,
    /// A [`Curve`](crate::Curve).
    Curve,
    /// A [`Gradient`](crate::Gradient).
    Gradient,
    /// A list of any length.
    List(FieldType),
    /// A list of a fixed length.
    Array(FieldType, usize),
    /// A value or nothing.
    Option(FieldType),
    /// A table of these fields.
    Struct(&'static [FieldInfo]),
    /// A variant's name or, for one with data, a table from its name to its data.
    Enum(&'static [VariantInfo]),
    /// A reference to an object.
    Object,
    /// A reference to a component of the type with this name.
    Component(&'static str),
    /// A reference to a prefab.
    Prefab,
    /// A reference to a file or a part of one.
    Asset,
    /// Shared, immutable data, which cannot be edited.
    Blob,
}

/// A field's type, without the type. Its parts are found on demand, so types may be recursive.
#[derive(Clone, Copy, Debug)]
pub struct FieldType {
    kind: fn() -> FieldKind,
    initial: fn() -> SourceValue,
}

impl FieldType {
    /// Describes `T`.
    pub const fn of<T: AuthoringField>() -> Self {
        Self { kind: T::kind, initial: || T::initial().to_value() }
    }

    /// What it holds.
    pub fn kind(&self) -> FieldKind {
        (self.kind)()
    }

    /// The value of a new one, such as an element added to a list.
    pub fn initial(&self) -> SourceValue {
        (self.initial)()
    }
}

/// A serialized field and its attributes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FieldInfo {
    /// Its name; empty for the one field of a tuple variant.
    pub name: &'static str,
    /// Names that older files may use for it.
    pub former_names: &'static [&'static str],
    /// Its type.
    pub field_type: FieldType,
    /// A heading to show above it.
    pub header: Option<&'static str>,
    /// Its help text: the `tooltip` attribute, or else its doc comment.
    pub tooltip: Option<&'static str>,
    /// The numbers that it, or each of its elements, may hold.
    pub range: Option<NumberRange>,
    /// Whether to edit it in a box of several lines.
    pub text_area: bool,
    /// Whether an inspector should leave it out.
    pub hidden: bool,
}

impl FieldInfo {
    /// A field of type `T` with no attributes.
    pub const fn new<T: AuthoringField>(name: &'static str) -> Self {
        Self {
            name,
            former_names: &[],
            field_type: FieldType::of::<T>(),
            header: None,
            tooltip: None,
            range: None,
            text_area: false,
            hidden: false,
        }
    }

    /// What it holds.
    pub fn kind(&self) -> FieldKind {
        self.field_type.kind()
    }
}

/// A variant of a serialized enum.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct VariantInfo {
    /// Its name.
    pub name: &'static str,
    /// Names that older files may use for it.
    pub former_names: &'static [&'static str],
    /// The number that stands for it in other programs' files.
    pub discriminant: i128,
    /// Its help text.
    pub tooltip: Option<&'static str>,
    /// The data it carries.
    pub fields: &'static [FieldInfo],
}

impl VariantInfo {
    /// A variant with no data or attributes.
    pub const fn new(name: &'static str, discriminant: i128) -> Self {
        Self { name, former_names: &[], discriminant, tooltip: None, fields: &[] }
    }
}

/// The numbers that a field accepts. Infinity is in a range only if an end names it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct NumberRange {
    /// The least, if there is one.
    pub min: Option<f64>,
    /// The upper end, if there is one.
    pub max: Option<f64>,
    /// Whether the upper end itself is accepted.
    pub includes_max: bool,
}

impl NumberRange {
    /// A range for fields of type `T`.
    pub const fn new<T: Numeric>(min: Option<f64>, max: Option<f64>, includes_max: bool) -> Self {
        Self { min, max, includes_max }
    }

    /// Whether `number` is in the range.
    pub fn contains(&self, number: f64) -> bool {
        let max = self.max.unwrap_or(f64::MAX);
        number >= self.min.unwrap_or(f64::MIN)
            && (number < max || number == max && (self.includes_max || self.max.is_none()))
    }

    /// The range as an `f32` field sees it, so that `0.1` is inside `0.0..=0.1`.
    pub(crate) fn in_single_precision(self) -> Self {
        let round = |end: f64| f64::from(end as f32);
        Self { min: self.min.map(round), max: self.max.map(round), ..self }
    }
}

impl fmt::Display for NumberRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.min, self.max, self.includes_max) {
            (None, None, _) => f.write_str("that is finite"),
            (Some(min), None, _) => write!(f, "of at least {min}"),
            (None, Some(max), true) => write!(f, "of at most {max}"),
            (None, Some(max), false) => write!(f, "below {max}"),
            (Some(min), Some(max), true) => write!(f, "from {min} to {max}"),
            (Some(min), Some(max), false) => write!(f, "of at least {min} and below {max}"),
        }
    }
}

/// A field type made of numbers, to which `#[field(range = ..)]` can apply.
#[diagnostic::on_unimplemented(
    message = "a field of type `{Self}` cannot have a range",
    label = "this is not made of numbers",
    note = "`range` applies to numbers, vectors, and lists and options of them"
)]
pub trait Numeric {}
