//! Command buffers, as Unity's `EntityCommandBuffer`: structural changes recorded now and made later.
//!
//! | Module | Job |
//! |---|---|
//! | `buffer` | Recording, also from jobs |
//! | `actions` | What each command does |
//! | `barrier` | When a system's commands are played |
//! | `playback` | Playing, with placeholders resolved |
//! | `stored` | Waiting commands in saves |

mod actions;
pub mod barrier;
mod buffer;
mod playback;
mod stored;

pub(crate) use buffer::JobCommands;
pub use buffer::{CommandBuffer, Commands};
pub use playback::SkippedCommand;
pub(crate) use playback::Waiting;
pub(crate) use stored::{PART, prepare_restore};
