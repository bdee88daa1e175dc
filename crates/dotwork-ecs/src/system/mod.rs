//! Systems and groups, as Unity's `ISystem` and `ComponentSystemGroup`.
//!
//! A system is a function whose parameters say what it needs from the world. This module turns such a
//! function into something that can be stored, puts it in order among the others, and calls it in
//! each frame.
//!
//! ```text
//! World::add_system(steer)                  World::update(delta)
//!   IntoSystem::into_config                   run_instructions         follows the Instructions
//!     FunctionSystem::new                       run_steady_systems
//!   Schedule::insert   makes a SystemNode         SystemNode::run
//!   bind_system                                     ErasedSystem::run  the one dynamic call
//!     ParamState::new  for each parameter             ParamState::fetch
//!       ParamBinder    refuses aliases                Function::call -> steer(query, time)
//!                                                     ParamState::finish
//! ```
//!
//! To *bind* a system is to set its parameters up for one store: to register their types, plan their
//! queries, and check that no two of them alias. That happens when the system is added, and again only
//! if the world's store is replaced.
//!
//! | Module | Job |
//! |---|---|
//! | `function`, `structs` | Which functions and structs can be systems |
//! | `erased` | Stores one with the state of its parameters, behind a trait object |
//! | `param`, `param_state` | The parameters as users see them, and the state behind each |
//! | `binder` | Checks that a system's parameters do not alias |
//! | `config` | Names, groups and constraints on order |
//! | `node`, `schedule`, `names` | A world's systems, and how they are found |
//! | `lifecycle` | Adds, binds, switches and removes systems |
//! | `order`, `instruction` | Sorts the systems into a flat list of instructions |
//! | `run` | Runs a frame |
//!
//! The other modules can wait for a second reading.
//!
//! | Module | Job |
//! |---|---|
//! | `resource_state`, `in_turn`, `removed`, `reserve` | More kinds of parameter |
//! | `condition`, `read_only` | Run conditions, and the parameters that they may have |
//! | `observer` | Calls an observer's function with system parameters |
//! | `run_once` | Calls a function as a system, outside the schedule |
//! | `presentation` | What a replayed frame does with the presentation group |
//! | `saved` | Each system's flags and random stream in saves |
//! | `discover` | Finds the systems that are marked `#[system]` |

mod binder;
mod condition;
mod config;
#[cfg(feature = "discover")]
mod discover;
mod erased;
mod function;
mod in_turn;
mod instruction;
mod lifecycle;
mod names;
mod node;
mod observer;
mod order;
mod param;
mod param_state;
mod presentation;
mod read_only;
mod removed;
mod reserve;
mod resource_state;
mod run;
mod run_once;
mod saved;
mod schedule;
mod structs;

pub use condition::{Condition, IntoCondition, RunIf};
pub use config::{Group, IntoLabel, IntoSystem, Label, SystemConfig};
#[cfg(feature = "discover")]
pub use discover::DiscoveredSystem;
pub use function::{SystemFunction, SystemOutput};
pub use in_turn::InTurn;
pub use lifecycle::SystemInfo;
pub(crate) use observer::Observer;
pub use observer::ObserverFunction;
pub use param::{Local, RawParam, SystemParam, ThisSystem};
pub use removed::{RemovalCursor, Removed};
pub use reserve::EntityReserver;
pub(crate) use saved::{PART, SavedSystem, prepare_restore};
pub(crate) use schedule::Schedule;
pub use structs::{System, Update};
