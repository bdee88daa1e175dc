//! The plugin in apps that have no window.

mod frames;
mod mirrors;
#[cfg(feature = "pbr")]
mod pbr;
mod support;
