//! What a renderer needs to know, as plain data: meshes, materials, textures, lights, bounds and
//! cameras. Nothing here draws. Unity's counterpart is the component side of Entities Graphics.
//!
//! An entity is drawn if it has a [`RenderMesh`], a [`Material`] and a `LocalToWorld`. If it also
//! has [`Surfaces`], they give it textures and further materials.
//!
//! Space is left-handed with +Y up, and a triangle's front is the side from which its corners
//! run clockwise.

#![forbid(unsafe_code)]

extern crate self as dotwork;

#[cfg(feature = "bake")]
mod baking;
mod bounds;
mod camera;
mod light;
mod material;
mod mesh;
#[cfg(feature = "mesh-source")]
mod mesh_source;
mod ray;
mod render_mesh;
mod shapes;
mod surface;
mod texture;

#[cfg(feature = "bake")]
use dotwork_bake::__authoring;
use dotwork_storage::__ecs;

#[cfg(feature = "bake")]
pub use baking::{
    CameraAuthoring, LightAuthoring, MaterialAuthoring, MeshRenderer, Submeshes, add_bakers,
};
pub use bounds::Bounds;
pub use camera::{Camera, Frustum};
pub use light::{Light, LightKind};
pub use material::{Material, linear_to_srgb, srgb_to_linear};
pub use mesh::{Mesh, MeshBuilder, MeshError};
#[cfg(feature = "mesh-source")]
pub use mesh_source::MeshSource;
pub use ray::Ray;
pub use render_mesh::RenderMesh;
pub use shapes::PrimitiveShape;
pub use surface::{AlphaMode, Surface, Surfaces, TextureFilter, TextureWrap};
pub use texture::{Texture, TextureEncoding, TextureError};

// A former name. It is a re-export, which the compiler cannot mark as deprecated, because a type
// alias would not allow `use Shape::*`.
#[doc(no_inline)]
pub use self::PrimitiveShape as Shape;
