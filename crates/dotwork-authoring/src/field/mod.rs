//! Serialized fields: typed values that can be read from a [`SourceValue`] and written to one.
//!
//! The counterpart of Unity's script serialization. For every field type, reading what
//! [`AuthoringField::to_value`] wrote gives the same value back, whatever it is read over.

mod blob;
mod collection;
mod color;
mod curve;
mod entity;
mod gradient;
mod info;
mod map;
mod packed;
mod reader;
mod reference;
mod scalar;
mod vector;

pub use color::Color;
pub use curve::{Curve, Keyframe, WrapMode};
pub(crate) use entity::recover_scene_references;
pub use gradient::{AlphaKey, ColorKey, Gradient, GradientMode};
pub use info::{FieldInfo, FieldKind, FieldType, NumberRange, Numeric, VariantInfo};
pub use packed::Packer;
pub use reader::Reader;
pub(crate) use reader::{ReferenceTargets, UncheckedTargets, field_index};

use dotwork_storage::{DataError, Decoder};

use crate::{FilePath, Policy, SourceComponent, SourceData, SourceError, SourceValue};

/// A type that a serialized field can have.
///
/// `#[derive(Fields)]` implements it for structs and enums. To give a type a text form of its own,
/// implement it by hand in terms of the types that already have it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a serialized field",
    label = "this type has no serialized form",
    note = "add `#[derive(Fields)]` to the type, or `#[field(skip)]` to the field"
)]
pub trait AuthoringField: Sized + 'static {
    /// How an inspector should show it.
    fn kind() -> FieldKind;

    /// The value it has when a file does not give it.
    fn initial() -> Self;

    /// Reads `value` over `self`. What a table does not mention keeps its present value, which is
    /// how defaults and prefab overrides work.
    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError>;

    /// Writes all of it, with references resolved.
    fn to_value(&self) -> SourceValue;

    /// The name of a field inside it that [`to_value`](Self::to_value) leaves out, if there is one.
    fn skipped_field(&self) -> Option<&'static str> {
        None
    }

    /// Makes one from a value that [`to_value`](Self::to_value) or a scene gave, perhaps after
    /// [`SourceValue::map_references`]. It is a copy: ranges and targets are not checked again.
    fn from_value(value: &SourceValue) -> Result<Self, SourceError> {
        let mut made = Self::initial();
        Reader::copying(|reader| made.read(value, reader))?;
        Ok(made)
    }

    /// Appends all that [`to_value`](Self::to_value) holds, in a form that only this program can
    /// read. Snapshots and checksums use it.
    ///
    /// The derive writes the fields one after another. An impl that is written by hand may leave
    /// out this and the next, which then go through a [`SourceValue`] and are many times slower.
    fn write_packed(&self, output: &mut Packer) {
        packed::write_value(&self.to_value(), output);
    }

    /// Makes one from what [`write_packed`](Self::write_packed) wrote.
    fn read_packed(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        let value = packed::read_value(input)?;
        Self::from_value(&value).map_err(|error| DataError::new(error.to_string()))
    }
}

/// Reads a table of some fields over a value in a running program, as an inspector's edit. Ranges are
/// checked, and references may be to live objects. After an error the value is as it was.
#[doc(hidden)]
pub fn edit_fields<T: Fields>(target: &mut T, edit: &SourceValue) -> Result<(), SourceError> {
    edit.checked_weight()?;
    let read = |value: &mut T| {
        let (file, mut targets) = (FilePath::default(), UncheckedTargets);
        value.read(edit, &mut Reader::new(T::NAME, &file, Policy::Strict, &mut targets))
    };
    read(&mut T::from_value(&target.to_value())?).and_then(|()| read(target))
}

/// A struct with named serialized fields. It need not be `Clone` or `Send`.
///
/// ```
/// use dotwork::authoring::{Loader, MemoryFiles};
/// use dotwork::prelude::*;
///
/// #[derive(Fields)]
/// struct Difficulty {
///     #[field(default = 3)]
///     lives: u32,
///     enemy_speed: f32,
/// }
///
/// let loader = Loader::new(MemoryFiles::new().with("hard.toml", "enemy_speed = 1.5"));
/// let hard: Difficulty = loader.context().read_fields(&"hard.toml".into())?;
/// assert_eq!((hard.lives, hard.enemy_speed), (3, 1.5));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a struct with serialized fields",
    note = "add `#[derive(Fields)]` or `#[derive(Authoring)]` to it"
)]
pub trait Fields: AuthoringField {
    /// The name by which files know the type.
    const NAME: &'static str;
    /// Names that older files may use for it.
    const FORMER_NAMES: &'static [&'static str] = &[];
    /// Its serialized fields, in the order declared.
    const FIELDS: &'static [FieldInfo];
}

/// An authoring component: data on a scene object, for bakers to read. Unity's authoring
/// `MonoBehaviour`.
///
/// Derive it. Every field is serialized, private ones too, and takes these options in `#[field(..)]`:
///
/// | Option | Effect |
/// |---|---|
/// | `default = 1.5` | Its value when a file does not give it. |
/// | `range = 0.0..=1.0` | The numbers that it, or each of its elements, may hold. |
/// | `header = ".."`, `tooltip = ".."`, `text_area`, `hidden` | How an inspector shows it. |
/// | `former_name = ".."` | A name that older files may use for it. |
/// | `skip` | It is not serialized. |
///
/// The type takes `#[fields(name = "..", former_name = "..", default)]`; the last makes it start
/// from its `Default`. `#[derive(Fields)]` has the same options.
///
/// ```
/// use dotwork::authoring::{Loader, MemoryFiles};
/// use dotwork::prelude::*;
///
/// #[derive(Authoring)]
/// struct Guard {
///     #[field(default = 100, range = 1..=500)]
///     health: u32,
///     speed: f32,
/// }
///
/// let files = MemoryFiles::new().with("gate.toml", "[[object]]\nGuard = { speed = 2.5 }");
/// let mut loader = Loader::new(files);
/// loader.types_mut().add(dotwork::authoring::AuthoringType::authoring::<Guard>())?;
/// let scene = loader.load("gate.toml")?;
/// let guard = scene.objects()[0].get::<Guard>().unwrap();
/// assert_eq!((guard.health, guard.speed), (100, 2.5));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an authoring component",
    note = "add `#[derive(Authoring)]` to it"
)]
pub trait Authoring: Fields + Send + Sync {}

impl<T: Fields> From<&T> for SourceComponent {
    fn from(component: &T) -> Self {
        let mut source = Self::new(T::NAME);
        if let SourceData::Table(fields) = component.to_value().data {
            source.fields = fields;
        }
        source
    }
}
