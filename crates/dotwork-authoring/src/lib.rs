//! Authoring scenes: the objects and components that people edit, before they are baked.
//!
//! A [`SourceLoader`] reads a file into a [`Source`], which is untyped and unchecked. A [`Loader`]
//! expands that into a [`Scene`]: prefabs are unfolded, references resolved, and components read
//! into the types of a [`TypeRegistry`]. A [`Document`] is a scene that takes [`Edit`]s and writes
//! them back to its text.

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
#[cfg(feature = "text")]
mod text;
mod value;

#[doc(hidden)]
#[path = "plumbing.rs"]
pub mod __authoring;

pub use asset_name::StablePart;
pub use change::{Aspect, Change};
#[doc(hidden)]
pub use context::decode as decode_text;
pub use context::{Findings, LoadContext};
pub use dotwork_macros::{Authoring, Fields};
pub use dotwork_scene::NamedBlob;
#[cfg(feature = "text")]
pub use edit::{Document, Edit};
pub use error::{Error, ErrorKind, Location, Position, Warning, Warnings};
pub use field::{
    AlphaKey, Authoring, Color, ColorKey, Curve, Field, FieldInfo, FieldKind, FieldType, Fields,
    Gradient, GradientMode, Keyframe, NumberRange, Numeric, Packer, Reader, VariantInfo, WrapMode,
    edit_fields,
};
pub use files::{DirectoryEntry, DiskFiles, Files, MemoryFiles};
pub use limits::{Limits, MAX_COMPONENTS, MAX_FILE_DEPTH, MAX_VALUE_DEPTH};
pub use loader::{Loader, SourceLoader};
pub use name::names_match;
pub use path::FilePath;
pub use pose::{Pose, euler_from_rotation, rotation_from_euler};
pub use reference::{AssetRef, ComponentId, ComponentRef, ObjectId, ObjectRef, PrefabRef};
pub use registry::{ComponentType, TypeRegistry};
pub use scene::{Component, Object, Scene};
pub use source::{
    Located, Override, Policy, SceneMode, Source, SourceComponent, SourceObject, Subscene,
};
pub use table::TableSource;
pub use value::{BlobValue, Data, Entry, Value};
