#[cfg(feature = "models")]
pub mod animation;
pub mod components;
mod corpus;
mod damaged;
mod fuzz;
mod losses;
mod materials;
mod physics;
mod prefabs;
mod project;
mod scripts;
pub mod support;
mod syntax;
mod tables;
