mod baking;
mod bvh;
mod corpus;
mod fuzz;
mod gltf;
pub mod support;
