//! Jobs over a world's components, as Unity's `IJobEntity`. A job's reads and writes are known from
//! its query and arguments, and its dependencies follow from them.
//!
//! | Module | Job |
//! |---|---|
//! | `tracker` | Remembers each type's last writer and its readers since |
//! | `args` | Carries lookups and command buffers into a job |
//! | `cost` | Decides whether work is worth a thread |
//! | `launch` | Runs a job here or hands it to the scheduler |
//! | `query_jobs`, `plain` | The front ends |

mod args;
mod cost;
mod launch;
mod plain;
mod query_jobs;
mod tracker;

pub use args::{JobArgs, ParallelArgs};
pub(crate) use cost::Cost;
pub(crate) use launch::default_grain;
pub use plain::Jobs;
pub use query_jobs::QueryJob;
pub(crate) use tracker::Tracker;
