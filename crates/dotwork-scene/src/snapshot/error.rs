//! What taking or restoring a snapshot can report.

use std::fmt;
use std::ops::RangeInclusive;

use dotwork_ecs::StateError;
use dotwork_storage::Error;

/// Why a snapshot could not be taken or restored. The world is unchanged.
#[derive(Debug)]
#[non_exhaustive]
pub enum SnapshotError {
    /// A component cannot be copied or migrated, or the snapshot is of another world.
    Entities(Error),
    /// Something outside the entities cannot be captured or put back.
    State(StateError),
    /// A [`SnapshotRing`](crate::SnapshotRing) has no snapshot of a frame.
    FrameNotKept {
        /// The frame that was asked for.
        frame: u64,
        /// The oldest and newest frames that it has, if any.
        kept: Option<RangeInclusive<u64>>,
    },
}

impl From<Error> for SnapshotError {
    fn from(error: Error) -> Self {
        Self::Entities(error)
    }
}

impl From<StateError> for SnapshotError {
    fn from(error: StateError) -> Self {
        Self::State(error)
    }
}

impl fmt::Display for SnapshotError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Entities(error @ Error::NotCloneable { .. }) => {
                write!(f, "{error}, or leave it out with `Snapshot::exclude`")
            }
            Self::Entities(error) => error.fmt(f),
            Self::State(error) => error.fmt(f),
            Self::FrameNotKept { frame, kept: Some(kept) } if frame < kept.start() => write!(
                f,
                "frame {frame} is older than the oldest snapshot, of frame {}; keep more frames",
                kept.start()
            ),
            Self::FrameNotKept { frame, .. } => {
                write!(f, "there is no snapshot of frame {frame}; call `record` after each frame")
            }
        }
    }
}

impl std::error::Error for SnapshotError {}
