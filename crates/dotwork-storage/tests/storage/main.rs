//! Tests of the store through its public API.

extern crate self as dotwork;
use dotwork_storage::__ecs;

mod buffers;
mod chunks;
mod codec;
mod derives;
mod handles;
mod hash;
mod ledger;
mod loaded;
mod migration;
mod model;
mod nominal;
mod panics;
mod random;
mod runtime_buffers;
mod samples;
mod snapshots;
mod types;
