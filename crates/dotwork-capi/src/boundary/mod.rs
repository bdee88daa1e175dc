//! What crosses between C and Rust. Nothing here knows of worlds.

pub(crate) mod error;
pub(crate) mod list;
pub(crate) mod pointers;
pub(crate) mod values;
