//! Jobs over a world's data: work that a system hands to other threads, and that ends before the
//! frame does. Unity's counterparts are `IJobEntity`, `IJob` and the dependencies of a system.
//!
//! `dotwork_jobs` runs closures after other closures, and knows nothing of entities. This module
//! adds what an ECS needs: a job's reads and writes are known from its query and its arguments, so
//! the jobs that it must wait for are found without the user's help (ORDERED).
//!
//! Each way to schedule a job takes the same three steps:
//!
//! 1. *Pack* the arguments into a form that has no lifetime (`args`).
//! 2. Find the jobs that it conflicts with, and decide whether it runs here or is queued (`launch`).
//! 3. For each batch: open the arguments, call the closure, and close them (`stages`).
//!
//! | Module | Purpose |
//! |---|---|
//! | `query_jobs` | `Query::schedule` and its other forms. Start here, or at `docs/walkthroughs/job.md`. |
//! | `par_loops` | `Query::par_for_each` and the other parallel loops that return when they are done |
//! | `plain` | Jobs that have no query |
//! | `args` | Carries lookups, resources, containers and command buffers into a job |
//! | `stages`, `parts` | Prepare the arguments before the first batch, and join them after the last |
//! | `launch` | Chooses between the calling thread and the scheduler |
//! | `tracker`, `pending` | Know which jobs use what, and who must wait for them |
//! | `scratch` | Keeps working memory from frame to frame |

pub(crate) mod args;
mod launch;
mod par_loops;
mod parts;
mod pending;
mod plain;
mod query_jobs;
mod scratch;
mod stages;
mod tracker;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use args::{
    Container, Deferred, Fill, JobArgs, Outbox, ParallelArgs, PerRow, QueryView, RowIndex,
    RowSlots, Slot, append, fill, per_row,
};
pub(crate) use pending::PendingJobs;
pub use plain::Jobs;
pub use query_jobs::QueryJob;
pub(crate) use tracker::{Access, DependencyTracker};

/// Locks working memory, even if a panic has poisoned the lock. Each job resets such memory before
/// it uses it, so whatever the panic left there does no harm.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
