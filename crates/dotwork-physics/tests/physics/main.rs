//! Tests of physics through the public API.

#[cfg(feature = "bake")]
mod baking;
mod bodies;
mod colliders;
mod events;
mod saves;
mod support;
