//! The world, queries, systems and commands through their public API.

extern crate self as dotwork;

use dotwork_ecs::__ecs;

mod frame;
