//! Tests of transforms through the public API.

extern crate self as dotwork;

mod batch;
mod copies;
mod damage;
mod large;
mod local;
mod model;
mod propagation;
mod reparenting;
mod support;
mod trig;

use dotwork_ecs::__ecs;
