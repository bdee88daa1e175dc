//! The importers, through their public interface.

#[cfg(feature = "unity")]
mod unity;
