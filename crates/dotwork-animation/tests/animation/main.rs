//! Animation, through its public interface.

extern crate self as dotwork;
#[cfg(feature = "behaviour")]
use dotwork_bake::__authoring;
use dotwork_ecs::__ecs;

mod blending;
mod clips;
mod controller;
mod culling;
mod events;
#[cfg(feature = "bake")]
mod files;
mod mapping;
mod released;
mod retargeting;
mod root_motion;
mod support;
mod systems;
#[cfg(feature = "bake")]
mod tree_files;
