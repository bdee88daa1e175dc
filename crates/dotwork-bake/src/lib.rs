//! Baking: from authoring scenes to entities. Unity's counterpart has the same name.
//!
//! A [`Bakery`] knows the file formats, the authoring types and their bakers. It bakes a file once
//! into a [`Baked`] scene, or opens a [`LiveScene`] that follows edits and patches a running world.
//!
//! Both are the same process. Each run of a baker is recorded with what it read and what it wrote,
//! and a pass reruns the ones whose reads have changed; a clean bake is the first pass.

#![forbid(unsafe_code)]

extern crate self as dotwork;

mod assemble;
mod assets;
mod baked;
mod baker;
mod bakery;
mod baking_world;
mod error;
mod handles;
mod live;
mod markers;
mod object;
mod placement;
mod progress;
mod propagation;
mod run;
mod scripts;
mod session;
mod subscenes;
mod tag;
mod unit;
mod usage;

#[doc(hidden)]
#[path = "plumbing.rs"]
pub mod __authoring;

use dotwork_ecs::__ecs;

pub use baked::{Baked, Preview};
pub use baker::{Bake, Baker};
pub use bakery::Bakery;
pub use error::BakeError;
#[cfg(feature = "watch")]
pub use live::Watcher;
pub use live::{LiveScene, LiveSource, Patch};
pub use markers::{BakedObject, BakingOnly};
pub use object::SceneObject;
pub use progress::{Progress, Step};
pub use usage::TransformUsage;
