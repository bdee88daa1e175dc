//! Game objects and behaviours, through the public API.

extern crate self as dotwork;

mod coroutines;
#[cfg(feature = "discover")]
mod discovery;
mod frame;
mod indexes;
mod input;
mod lifecycle;
mod objects;
mod panics;
mod pools;
mod random_callbacks;
mod saves;
mod scenes;
mod support;

use dotwork_authoring::__authoring;
#[cfg(feature = "discover")]
use dotwork_behaviour as behaviour;
use dotwork_ecs::__ecs;
