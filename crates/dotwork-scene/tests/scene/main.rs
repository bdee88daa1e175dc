//! Scenes and saves, through the public API.

extern crate self as dotwork;

mod assets;
mod atomic;
mod baked;
mod checksum;
mod collisions;
mod damage;
mod diff;
mod exact_changes;
mod fixtures;
mod forge;
mod game;
mod gradual;
mod hierarchy;
mod history;
mod loading;
mod migration;
mod replaying;
mod rollback;
mod saves;
mod streaming;
mod subscenes;
mod support;
mod sync_test;

use dotwork_ecs::__ecs;
