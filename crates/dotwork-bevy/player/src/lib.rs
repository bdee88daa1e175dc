//! Compiles the examples of the manual's page on Bevy, since this package has the whole engine.

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/bevy.md")]
mod manual {}
