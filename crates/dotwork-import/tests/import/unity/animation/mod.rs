//! Controllers, clips and animators.

mod clips;
mod controllers;
mod fuzz;
pub mod support;
