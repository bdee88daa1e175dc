//! Tests of physics through the public API.

extern crate self as dotwork;

#[cfg(feature = "bake")]
mod baking;
mod bodies;
#[cfg(feature = "behaviour")]
mod callbacks;
mod characters;
mod colliders;
mod events;
mod fast;
mod joints;
mod kinematic;
mod layers;
mod meshes;
mod model;
mod queries;
mod resting;
mod saves;
mod seams;
mod support;

#[cfg(feature = "behaviour")]
use dotwork_authoring::__authoring;
use dotwork_ecs::__ecs;
