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
//! # How it works
//!
//! A *job* is a closure and a list of jobs that must complete first. When those have, the job is
//! *ready*, and entries that point to it are put in the queues that worker threads watch. A job has
//! one or more *units* of work: one for a plain closure, and one for each batch of a loop. A thread
//! takes units by *claiming* them with an atomic operation, so several threads can share a loop,
//! and a thread that waits for a job can *help* by running it. Whoever finishes the last unit
//! completes the job, and makes ready the jobs that were waiting for it.
//!
//! | Module | Job |
//! |---|---|
//! | `scheduler`, `borrowing`, `task` | The methods that schedule: owned jobs, jobs that borrow, and background tasks |
//! | `handle`, `panic` | What the user gets back |
//! | `job` | One job's states, from scheduled to complete. Start reading here. |
//! | `work`, `batches` | A job's closure, and how a loop is cut up and shared out |
//! | `pool`, `executor` | The queues, and the threads that serve them: Dotwork's own or a host's |
//! | `wait`, `nesting` | Helping, and why it cannot deadlock |
//! | `sleep` | Idle threads, and why no wake-up is lost |
//! | `recycle`, `record` | Reusing the memory of jobs, and recording them for a profiler |
//! | `simd` | The choice of instructions for inner loops |
//! | `sync`, `models` | Checks `job`, `wait` and `sleep` with loom |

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
