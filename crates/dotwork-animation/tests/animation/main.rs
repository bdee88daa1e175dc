//! Animation, through its public interface.

mod clips;
mod controller;
#[cfg(feature = "bake")]
mod files;
mod mapping;
mod retargeting;
mod support;
mod systems;
