//! Authoring scenes: the objects and components that people edit, before they are baked.

#![forbid(unsafe_code)]
#![allow(dead_code)]

mod context;
mod error;
mod files;
mod limits;
mod loader;
mod name;
mod path;
mod pose;
mod reference;
mod source;
mod value;

pub use context::LoadContext;
pub use error::{Error, ErrorKind, Location, Position, Warning, Warnings};
pub use files::{DirectoryEntry, DiskFiles, Files, MemoryFiles};
pub use limits::{Limits, MAX_COMPONENTS, MAX_FILE_DEPTH, MAX_VALUE_DEPTH};
pub use loader::{Loader, SourceLoader};
pub use name::names_match;
pub use path::FilePath;
pub use pose::{Pose, euler_from_rotation, rotation_from_euler};
pub use reference::{AssetRef, ComponentId, ComponentRef, ObjectId, ObjectRef, PrefabRef};
pub use source::{
    Located, Override, Policy, SceneMode, Source, SourceComponent, SourceObject, Subscene,
};
pub use value::{Data, Entry, Value};
