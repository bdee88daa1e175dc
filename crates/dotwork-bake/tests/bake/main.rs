//! Baking, through the public API.

extern crate self as dotwork;

use dotwork_bake::__authoring;
use dotwork_ecs::__ecs;

mod bakers;
mod dependencies;
mod live;
mod random_edits;
mod restores;
mod sections;
mod support;
mod systems;
mod transforms;
#[cfg(feature = "watch")]
mod watch;
