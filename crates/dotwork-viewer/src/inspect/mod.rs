//! The inspectors: of authoring objects, and of live entities. Unity's Inspector window.

pub(crate) mod entity;
mod fields;
pub(crate) mod live_field;
pub(crate) mod object;
mod plots;
pub(crate) mod widgets;
