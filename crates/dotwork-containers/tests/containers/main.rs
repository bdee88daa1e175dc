//! The containers against naive models, and filled by jobs on any number of workers.

extern crate self as dotwork;

use dotwork_ecs::__ecs;

mod filling;
mod grid;
mod multi_map;
