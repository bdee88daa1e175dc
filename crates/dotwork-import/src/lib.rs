//! Reads other tools' files into Dotwork's authoring scenes.
//!
//! Each format is a [`SourceLoader`](dotwork_authoring::SourceLoader) behind a feature of its name.

#![forbid(unsafe_code)]

#[cfg(feature = "unity")]
mod unity;

#[cfg(feature = "unity")]
pub use unity::UnityFormat;
