//! Who did something to a world.

use std::fmt;
use std::sync::Arc;

/// What changed a value, or made two runs part. [`SyncTest`](crate::SyncTest) and
/// [`History`](crate::History) have examples.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// The system of this name, one of its jobs or its commands. For a behaviour, it is the type and
    /// the callback.
    System(Arc<str>),
    /// The host, outside any system.
    BetweenFrames,
    /// Restoring a snapshot, which did not give the world that was captured.
    Restore,
    /// It did not happen again when the frame was replayed.
    Unknown,
}

impl Cause {
    /// The cause of what a [`TracedStep`](dotwork_ecs::TracedStep) did.
    pub(super) fn of_step(system: Option<Arc<str>>) -> Self {
        system.map_or(Self::BetweenFrames, Self::System)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::System(name) => write!(f, "`{name}`"),
            Self::BetweenFrames => f.write_str("the host's changes between frames"),
            Self::Restore => f.write_str("restoring a snapshot"),
            Self::Unknown => f.write_str("something that a replay does not repeat"),
        }
    }
}
