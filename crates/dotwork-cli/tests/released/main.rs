//! The saves and baked scenes that release 0.1.0 made open whole and go on, and its games give the
//! results that they gave then.

#[allow(deprecated)]
#[path = "../../../../released/0.1.0/fixtures/game.rs"]
mod game;
#[allow(deprecated)]
#[path = "../../../../released/0.1.0/fixtures/record.rs"]
mod record;

mod modules;
mod names;
mod opening;
mod physics;
mod support;
