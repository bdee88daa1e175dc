//! Command buffers, as Unity's `EntityCommandBuffer`: structural changes recorded now and made later.
//!
//! | Module | Job |
//! |---|---|
//! | `buffer`, `jobs` | Recording, from systems and from jobs |
//! | `arena` | The memory that commands are packed into |
//! | `barrier`, `waiting` | When a system's commands are played, and where they wait until then |
//! | `playback`, `placeholders` | Playing, with placeholders resolved |
//! | `actions`, `batches` | What each command does, alone and in a run of its like |
//! | `untyped` | Commands whose types are known only at run time |
//! | `named` | A program's own commands that can be saved |
//! | `stored` | Waiting commands in saves |

mod actions;
mod arena;
pub mod barrier;
mod batches;
mod buffer;
mod jobs;
mod named;
mod placeholders;
mod playback;
mod stored;
mod untyped;
mod waiting;

pub use buffer::{CommandBuffer, Commands};
pub(crate) use jobs::JobCommands;
pub use named::NamedCommand;
pub use playback::SkippedCommand;
pub(crate) use stored::{PART, agreed_parts, prepare_restore};
pub(crate) use waiting::{CommandQueue, WaitingBuffer};
