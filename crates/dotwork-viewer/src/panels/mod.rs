//! The parts of the window, each with the state that it keeps between frames.

pub(crate) mod archetypes;
pub(crate) mod entities;
pub(crate) mod inspector;
pub(crate) mod log;
pub(crate) mod objects;
#[cfg(feature = "physics")]
pub(crate) mod physics_lines;
pub(crate) mod rewind;
pub(crate) mod scene_view;
pub(crate) mod status;
pub(crate) mod timeline;
mod tree;
