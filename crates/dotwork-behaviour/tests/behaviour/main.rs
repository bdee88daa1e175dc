//! Game objects and behaviours, through the public API.

extern crate self as dotwork;

mod baked;
mod coroutines;
mod cosmetics;
#[cfg(feature = "discover")]
mod discovery;
mod fields;
mod frame;
mod indexes;
mod input;
mod lifecycle;
mod objects;
mod panics;
mod pools;
mod random_callbacks;
mod rollback;
mod saves;
mod scenes;
mod support;
mod timers;

use dotwork_authoring::__authoring;
#[cfg(feature = "discover")]
use dotwork_behaviour as behaviour;
use dotwork_ecs::__ecs;
