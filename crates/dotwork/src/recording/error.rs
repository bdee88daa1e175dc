//! What making, reading or playing a recording can report.

use std::path::Path;
use std::{fmt, io};

use dotwork_scene::__files::printable;

/// Why a recording could not be made, read or played.
///
/// ```
/// use dotwork::recording::{Recording, RecordingErrorKind};
///
/// let error = Recording::from_bytes(b"[[object]]").unwrap_err();
/// assert_eq!(error.kind(), RecordingErrorKind::NotARecording);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordingError {
    kind: RecordingErrorKind,
    message: String,
}

/// The kinds of [`RecordingError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RecordingErrorKind {
    /// The file could not be read or written.
    Io(io::ErrorKind),
    /// The file is something else.
    NotARecording,
    /// The file is in a version of the format that this program does not read.
    Version,
    /// The file is cut short, or has been changed.
    Damaged,
    /// Another game made it, or a version of this one whose state is laid out differently.
    OtherGame,
    /// The world cannot be saved, or has gone on in a way that input does not explain.
    Unrecordable,
    /// The world is not what it was after this frame of the recorded game.
    Differs {
        /// The frame, as [`Time::frame`](dotwork_ecs::Time::frame) counts.
        frame: u64,
    },
    /// Systems gave errors in a frame, which otherwise went as recorded. Playing can go on.
    Update,
}

impl RecordingError {
    #[cold]
    pub(super) fn new(kind: RecordingErrorKind, message: impl fmt::Display) -> Self {
        // A message may quote names from a file.
        Self { kind, message: printable(&message.to_string()).into_owned() }
    }

    #[cold]
    pub(super) fn damaged(cause: impl fmt::Display) -> Self {
        let message = format!("the recording is damaged: {cause}; use another copy of it");
        Self::new(RecordingErrorKind::Damaged, message)
    }

    #[cold]
    pub(super) fn unrecordable(cause: impl fmt::Display) -> Self {
        Self::new(RecordingErrorKind::Unrecordable, format!("the game cannot be recorded: {cause}"))
    }

    pub(super) fn in_file(self, path: &Path) -> Self {
        Self::new(self.kind, format!("{}: {}", path.display(), self.message))
    }

    /// What kind of problem it is.
    pub fn kind(&self) -> RecordingErrorKind {
        self.kind
    }
}

impl fmt::Display for RecordingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for RecordingError {}
