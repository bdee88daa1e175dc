//! The importers, through their public interface.

extern crate self as dotwork;
use dotwork_bake::__authoring;
use dotwork_ecs::__ecs;

#[cfg(feature = "fbx")]
mod fbx;
#[cfg(feature = "models")]
mod models;
mod support;
#[cfg(feature = "unity")]
mod unity;
