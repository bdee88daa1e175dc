//! Indexes, and the exact changes and removals that they stand on, through the public API.

extern crate self as dotwork;

mod indexes;
mod model;

use dotwork_ecs::__ecs;
