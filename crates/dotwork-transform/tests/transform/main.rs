//! Tests of transforms through the public API.

mod batch;
mod local;
mod support;
mod trig;
