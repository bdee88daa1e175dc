//! Jobs over a world's data, as Unity's `IJobEntity`. A job's reads and writes are known from its
//! query and arguments, and its dependencies follow from them.
//!
//! | Module | Job |
//! |---|---|
//! | `query_jobs`, `plain` | The methods that users call |
//! | `args` | Carries lookups, resources, containers and command buffers into a job |
//! | `tracker`, `pending` | Know which jobs use what, and who must wait for them |
//! | `cost` | Decides whether work is worth a thread |
//! | `launch` | Runs a job here or hands it to the scheduler |
//! | `pass` | Cuts a query's rows into batches, and runs them |
//! | `stages`, `parts` | Prepare the arguments before the first batch, and join them after the last |
//! | `spares` | Keeps working memory from frame to frame |

pub(crate) mod args;
mod cost;
mod launch;
mod parts;
mod pass;
mod pending;
mod plain;
mod query_jobs;
mod spares;
mod stages;
mod tracker;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use args::{
    Container, Deferred, Fill, JobArgs, Outbox, ParallelArgs, PerRow, RowIndex, RowSlots, Slot,
    append, fill, per_row,
};
pub(crate) use cost::Cost;
pub(crate) use pending::PendingJobs;
pub use plain::Jobs;
pub use query_jobs::QueryJob;
pub(crate) use tracker::{Access, DependencyTracker};

/// Locks working memory. Each user resets it first, so what a panic left there does no harm.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
