//! Authoring scenes: the objects and components that people edit, before they are baked.
//!
//! A [`SourceLoader`] reads a file into a [`Source`], which is untyped and unchecked. A [`Loader`]
//! expands that into a [`Scene`]: prefabs are unfolded, references resolved, and components read
//! into the types of a [`TypeRegistry`]. A [`Document`] is a scene that takes [`Edit`]s and writes
//! them back to its text.
//!
//! # Two schema systems
//!
//! Dotwork describes a type's fields in two ways, because it has two kinds of file.
//!
//! | | Fields, in this crate | Shapes, in `dotwork::storage` |
//! |---|---|---|
//! | Describe | What people write: scene text, Unity files, an inspector | What programs write: baked scenes, saves, the hash |
//! | Derive | `Fields`, `Authoring` | `Data`, `Component` |
//! | Trait | [`AuthoringField`] | `Data` |
//! | Schema | [`FieldKind`], [`FieldInfo`] | `Shape`, `Field` |
//! | Untyped value | [`SourceValue`] | `Value` |
//!
//! What people write is partial and has mistakes. So a field is read *over* a default, accepts several
//! spellings, is checked against a range, refers to objects and files by name, and reports an error
//! with its line and column. What programs write must be exact and fast: every field is present,
//! in order, with the same bytes on every platform, and a whole column can often be copied at once.
//! One system would burden every component with ranges and tooltips, and every shipped game with the
//! code that reads text. A baker is the bridge: it reads fields and writes components.

#![forbid(unsafe_code)]
// Much of a scene's bookkeeping serves only edits, which need the parser.
#![cfg_attr(not(feature = "text"), allow(dead_code, unused_imports))]

extern crate self as dotwork;

mod asset_name;
mod boundary;
mod change;
mod context;
#[cfg(feature = "text")]
mod edit;
mod error;
mod expand;
#[cfg(feature = "text")]
mod export;
mod field;
mod files;
mod limits;
mod loader;
mod name;
mod path;
mod pose;
mod reference;
mod registry;
mod scene;
mod source;
mod table;
mod table_source;
#[cfg(feature = "text")]
mod text;
mod value;

#[doc(hidden)]
#[path = "plumbing.rs"]
pub mod __authoring;

pub use asset_name::StablePart;
pub use change::{Aspect, Change};
pub use context::LoadContext;
#[doc(hidden)]
pub use context::decode as decode_text;
pub use dotwork_macros::{Authoring, Fields};
pub use dotwork_scene::NamedBlob;
#[cfg(feature = "text")]
pub use edit::{Document, Edit};
pub use error::{Position, SourceError, SourceErrorKind, SourceLocation, Warning, Warnings};
pub use field::{
    AlphaKey, Authoring, AuthoringField, Color, ColorKey, Curve, FieldInfo, FieldKind, FieldType,
    Fields, Gradient, GradientMode, Keyframe, NumberRange, Numeric, Packer, Reader, VariantInfo,
    WrapMode, edit_fields,
};
pub use files::{DirectoryEntry, DiskFiles, Files, MemoryFiles};
pub use limits::{Limits, MAX_COMPONENTS, MAX_FILE_DEPTH, MAX_VALUE_DEPTH};
pub use loader::{Loader, SourceLoader};
pub use name::names_match;
pub use path::FilePath;
pub use pose::{Pose, euler_from_rotation, rotation_from_euler};
pub use reference::{AssetRef, ComponentRef, ObjectId, ObjectRef, PrefabRef, SceneComponentId};
pub use registry::{AuthoringType, TypeRegistry};
pub use scene::{Object, Scene, SceneComponent};
pub use source::{
    Located, Override, Policy, SceneMode, Source, SourceComponent, SourceObject, SourceSubscene,
};
pub use table_source::TableSource;
pub use value::{BlobValue, Entry, SourceData, SourceValue};

// Former names, which programs may still use. A trait has no type alias, and `use Alias::*` does not
// import the variants of an enum. So these three are re-exports, which cannot be marked deprecated.
#[doc(no_inline)]
pub use self::AuthoringField as Field;
#[doc(no_inline)]
pub use self::SourceData as Data;
#[doc(no_inline)]
pub use self::SourceErrorKind as ErrorKind;

/// The former name of [`SceneComponent`].
#[deprecated(note = "renamed to `SceneComponent`")]
pub type Component = SceneComponent;

/// The former name of [`SceneComponentId`].
#[deprecated(note = "renamed to `SceneComponentId`")]
pub type ComponentId = SceneComponentId;

/// The former name of [`AuthoringType`].
#[deprecated(note = "renamed to `AuthoringType`")]
pub type ComponentType = AuthoringType;

/// The former name of [`SourceError`].
#[deprecated(note = "renamed to `SourceError`")]
pub type Error = SourceError;

/// The former name of [`SourceLocation`].
#[deprecated(note = "renamed to `SourceLocation`")]
pub type Location = SourceLocation;

/// The former name of [`SourceSubscene`].
#[deprecated(note = "renamed to `SourceSubscene`")]
pub type Subscene = SourceSubscene;

/// The former name of [`SourceValue`].
#[deprecated(note = "renamed to `SourceValue`")]
pub type Value = SourceValue;
