//! Systems and groups, as Unity's `ISystem` and `ComponentSystemGroup`.
//!
//! | Module | Job |
//! |---|---|
//! | `param`, `sources`, `binder` | What a system can ask for, and the check that it does not alias |
//! | `resource_sources`, `in_turn` | The parameters that borrow resources and events, and those that take turns |
//! | `removed` | Readers of the entities that have lost a component |
//! | `reserve` | The parameter that gives out handles ahead of their entities |
//! | `function` | Makes functions and structs callable alike |
//! | `observer` | The same for observers |
//! | `config` | Names, groups and constraints |
//! | `condition`, `read_only` | Run conditions, and the parameters that they may have |
//! | `schedule`, `names` | The world's systems, and how they are found |
//! | `lifecycle` | Adds, switches and removes them |
//! | `order` | Sorts them into a flat list of steps |
//! | `run` | The frame |
//! | `presentation` | What a replayed frame does with the presentation group |
//! | `saved` | Their flags and streams in saves |
//! | `discover` | Finds those marked `#[system]` |

mod binder;
mod condition;
mod config;
#[cfg(feature = "discover")]
mod discover;
mod function;
mod in_turn;
mod lifecycle;
mod names;
mod observer;
mod order;
mod param;
mod presentation;
mod read_only;
mod removed;
mod reserve;
mod resource_sources;
mod run;
mod saved;
mod schedule;
mod sources;

pub use condition::{Condition, IntoCondition, RunIf};
pub use config::{Group, IntoLabel, IntoSystem, Label, SystemConfig};
#[cfg(feature = "discover")]
pub use discover::DiscoveredSystem;
pub use function::{System, SystemFunction, SystemOutput, Update};
pub use in_turn::InTurn;
pub use lifecycle::SystemInfo;
pub(crate) use observer::Observer;
pub use observer::ObserverFunction;
pub use param::{Local, RawParam, SystemParam, ThisSystem};
pub use removed::{RemovalCursor, Removed};
pub use reserve::EntityReserver;
pub(crate) use reserve::Reserved;
pub(crate) use saved::{PART, SavedSystem, prepare_restore};
pub(crate) use schedule::Schedule;
