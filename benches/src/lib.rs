//! Dotwork's benchmarks, and the same work in other ECS libraries.
//!
//! A [`Workload`] says what a row does and what must come out of it. A [`Contender`] says how one
//! engine does it, as a [`Trial`]. The `compare` binary interleaves the contenders' trials in one
//! process, and `cargo bench` hands the same trials to criterion.
//!
//! To add a row, write one file under `rows/` with its workload, its expected result and each
//! engine's side, and name the file in `rows/mod.rs`. The rows of single operations are arranged
//! the other way, by engine, under `engines/`.

mod catalog;
mod checksum;
pub mod components;
mod contender;
mod engines;
mod expected;
pub mod heap;
pub mod inputs;
mod measure;
mod operations;
mod rows;
pub mod support;
mod trial;
mod workload;

pub use catalog::{Catalog, Sides, catalog};
pub use checksum::Checksum;
pub use contender::{Contender, Role, SetUp};
pub use measure::{Comparison, Figure, WrongResult, check, compare};
pub use trial::Trial;
pub use workload::{Opponents, Row, THREADS, Unit, Workload};
