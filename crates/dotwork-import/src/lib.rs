//! Reads other tools' files into Dotwork's authoring scenes.
//!
//! [`UnityFormat`] reads Unity's scenes and prefabs, and [`with_model_formats`] adds glTF and BVH.
//! They are behind the features `unity` and `models`. The feature `fbx` adds FBX and OBJ to the
//! latter, and `textures` has both keep their textures. [`to_scene_text`] converts any of them.

#![forbid(unsafe_code)]

#[cfg(feature = "models")]
mod models;
#[cfg(any(feature = "models", feature = "unity"))]
mod renderer;
mod text;
#[cfg(feature = "unity")]
mod unity;

#[cfg(feature = "models")]
pub use models::{BonePair, RetargetReport, retarget, with_model_formats};
pub use text::{SceneText, to_scene_text};
#[cfg(feature = "unity")]
pub use unity::UnityFormat;
