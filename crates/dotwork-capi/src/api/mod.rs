//! The exported functions. Each checks its arguments and calls the engine.

// The header follows this order, which blank lines keep from being sorted.
mod runtime;

pub(crate) mod world;

mod threads;

mod component;

mod entity;

mod inspect;

mod hierarchy;

mod links;

mod query;

mod chunk;

mod defer;

mod system;

mod hooks;

mod events;

mod time;

mod random;

mod scene;

mod save;

mod feed;

mod drawing;

#[cfg(feature = "physics")]
mod physics;

#[cfg(feature = "physics")]
mod physics_queries;

#[cfg(feature = "animation")]
mod animation;
