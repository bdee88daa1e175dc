//! The world, queries, systems and commands through their public API.

extern crate self as dotwork;

use dotwork_ecs::__ecs;

mod bundles;
mod changes;
mod command_batches;
mod commands;
mod components;
mod conditions;
mod derives;
#[cfg(feature = "discover")]
mod discovery;
mod entities;
mod events;
mod exact_changes;
mod frame;
mod hooks;
mod job_data;
mod jobs;
mod loops;
mod many_archetypes;
mod model;
mod observers;
mod ordering;
mod prefabs;
mod queries;
mod random;
mod random_jobs;
mod replacement;
mod resources;
mod state;
mod support;
mod systems;
mod time;
mod turnover;
mod untyped;
mod views;
