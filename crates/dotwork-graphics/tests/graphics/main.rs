//! Tests of graphics data through the public API.

#[cfg(feature = "bake")]
mod baking;
mod mesh;
mod shapes;
#[cfg(all(feature = "bake", feature = "textures"))]
mod textures;
mod view;
