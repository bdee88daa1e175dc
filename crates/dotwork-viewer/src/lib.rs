//! A window on a running Dotwork game: its picture, hierarchy and inspector, with edits that are
//! baked into the world as it plays.
//!
//! A game's components and bakers are in its own crate, so it gets the viewer by making it a `main`:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     let game = dotwork::game::Game::new("my-game"); // with its bakers and systems
//!     dotwork_viewer::main(&game)
//! }
//! ```
//!
//! Depend on this crate with `default-features = false` to leave the samples out.
//!
//! It uses only Dotwork's public API. To embed a renderer of your own, start at `mirror/follow.rs`.

#![forbid(unsafe_code)]

mod action;
mod camera;
mod command;
mod editor;
mod error;
mod inspect;
mod mirror;
mod offscreen;
mod panels;
mod pick;
mod playback;
mod render;
#[cfg(test)]
mod ui_tests;
mod viewer;
mod window;
mod workbench;

pub use command::{main, main_with};
pub use error::ViewerError;
pub use offscreen::Picture;
pub use viewer::{Viewer, ViewerOptions};
