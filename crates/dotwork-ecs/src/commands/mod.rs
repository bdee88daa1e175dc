//! Command buffers: structural changes that are recorded now and made later. Unity's counterpart is
//! `EntityCommandBuffer`.
//!
//! Spawning, destroying, adding and removing all move rows, so they cannot happen while a query or
//! a job is reading those rows. A system records them instead. When the system returns, its buffer
//! joins a queue in the world, and at the next *barrier* the world finishes all jobs and *plays*
//! the queued buffers in order.
//!
//! | Module | Job |
//! |---|---|
//! | `command` | What every command has: a target, a verb and an action |
//! | `placeholders` | The stand-in handles of entities that a buffer has yet to make |
//! | `named`, `operand` | A program's own commands, and any command's values, in a form that can be saved |
//! | `playback` | What a command can reach while it is played |
//! | `arena` | The memory that commands are packed into |
//! | `action` | The trait of a command's action, and the loop that plays commands |
//! | `batches`, `typed` | What each command does: many alike at once, and one at a time |
//! | `buffer`, `jobs` | Recording, from systems and from jobs |
//! | `untyped` | Commands whose types are known only at run time |
//! | `barrier`, `waiting` | When a system's commands are played, and where they wait until then |
//! | `play` | The world's methods that play buffers |
//! | `saved` | Waiting commands in saves and checksums |
//!
//! Each module uses only those in its own row or above.

mod action;
mod arena;
pub mod barrier;
mod batches;
mod buffer;
mod command;
mod jobs;
mod named;
mod operand;
mod placeholders;
mod play;
mod playback;
mod saved;
mod typed;
mod untyped;
mod waiting;

pub use buffer::{CommandBuffer, Commands};
pub use command::SkippedCommand;
pub(crate) use jobs::JobCommands;
pub use named::NamedCommand;
pub(crate) use saved::{PART, agreed_parts, prepare_restore};
pub(crate) use waiting::{CommandQueue, WaitingBuffer};
