//! The feed, as a host uses it.

extern crate dotwork_ecs as dotwork;

mod assets;
mod interpolation;
mod mirror;
mod nodes;
mod random_steps;
mod space;
mod support;
