mod assets;
mod baking;
mod bvh;
mod corpus;
pub mod fuzz;
mod gltf;
mod materials;
pub mod support;
