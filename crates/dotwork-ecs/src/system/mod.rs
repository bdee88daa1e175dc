//! Systems and groups, as Unity's `ISystem` and `ComponentSystemGroup`.
//!
//! | Module | Job |
//! |---|---|
//! | `param`, `sources`, `binder` | What a system can ask for, and the check that it does not alias |
//! | `function` | Makes functions and structs callable alike |
//! | `config` | Names, groups and constraints |
//! | `schedule` | The world's systems, added, removed and switched |
//! | `order` | Sorts them into a flat list of steps |
//! | `run` | The frame |
//! | `saved` | Their flags and streams in saves |
//! | `discover` | Finds those marked `#[system]` |

mod binder;
mod config;
#[cfg(feature = "discover")]
mod discover;
mod function;
mod order;
mod param;
mod run;
mod saved;
mod schedule;
mod sources;

pub use config::{Group, IntoLabel, IntoSystem, Label, SystemConfig};
#[cfg(feature = "discover")]
pub use discover::DiscoveredSystem;
pub use function::{System, SystemFunction, SystemOutput, Update};
pub use param::{Local, RawParam, SystemParam, ThisSystem};
pub(crate) use saved::{PART, prepare_restore};
pub(crate) use schedule::Schedule;
pub use schedule::SystemInfo;
