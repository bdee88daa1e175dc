//! Tests of graphics data through the public API.

#[cfg(feature = "bake")]
mod baking;
mod mesh;
mod shapes;
mod view;
