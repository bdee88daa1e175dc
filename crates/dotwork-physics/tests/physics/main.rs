//! Tests of physics through the public API.

extern crate self as dotwork;

#[cfg(feature = "bake")]
mod baking;
mod bodies;
#[cfg(feature = "behaviour")]
mod callbacks;
mod colliders;
mod events;
mod resting;
mod saves;
mod support;

#[cfg(feature = "behaviour")]
use dotwork_authoring::__authoring;
