//! Tests of graphics data through the public API.

mod mesh;
mod shapes;
mod view;
