//! Relationships through the public API, alone and together with the rest of the engine.

mod copies;
mod large;
mod linking;
mod model;
mod observers;
mod saves;
mod scenes;
mod support;
mod waiting;
