//! Dotwork's job scheduler: jobs with dependencies, parallel loops and background tasks, on its own
//! threads, a host's, or none. It knows nothing of entities. Unity's counterpart is the C# job
//! system.
//!
//! ```
//! use dotwork_jobs::Scheduler;
//!
//! let scheduler = Scheduler::with_workers(2);
//! let mut squares = vec![0; 1000];
//! scheduler.for_each_slice(&mut squares, 128, |start, part| {
//!     for (index, square) in (start..).zip(part) {
//!         *square = index * index;
//!     }
//! });
//! let sum = |range: std::ops::Range<usize>| squares[range].iter().sum::<usize>();
//! assert_eq!(scheduler.reduce(squares.len(), 128, sum, |a, b| a + b), Some(332_833_500));
//! ```
//!
//! The protocol is written beside its code: `job.rs` for completion, `wait.rs` for helping without
//! deadlock, and `sleep.rs` for wake-ups. `models.rs` checks all three with loom.

mod batches;
mod borrowing;
mod executor;
mod handle;
mod job;
#[cfg(all(test, loom))]
mod models;
mod nesting;
mod panic;
mod pool;
mod record;
mod recycle;
mod scheduler;
mod simd;
mod sleep;
mod sync;
mod task;
mod wait;
mod work;

pub use borrowing::Scope;
pub use executor::{Executor, ExecutorTask};
pub use handle::JobHandle;
pub use panic::JobPanic;
pub use record::{JobRecord, JobSpan};
pub use scheduler::{Labelled, Scheduler};
pub use simd::Simd;
pub use task::Task;
