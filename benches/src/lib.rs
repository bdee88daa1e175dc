//! Dotwork's benchmarks, and the same work in other ECS libraries.
//!
//! A [`Workload`] says what a row does and what must come out of it. A [`Contender`] says how one
//! engine does it, as a [`Trial`]. The `compare` binary interleaves the contenders' trials in one
//! process, and `cargo bench` hands the same trials to criterion.
//!
//! To add an engine, write a module under `engines/` whose `contenders()` pairs rows with functions
//! from a size to a trial, and list it in [`contenders`].

mod checksum;
pub mod components;
mod contender;
mod engines;
mod expected;
pub mod heap;
pub mod inputs;
mod measure;
mod trial;
mod workload;

pub use checksum::Checksum;
pub use contender::{Contender, Role, SetUp};
pub use engines::contenders;
pub use measure::{Comparison, Figure, WrongResult, check, compare};
pub use trial::Trial;
pub use workload::{Opponents, Row, THREADS, Unit, Workload};
