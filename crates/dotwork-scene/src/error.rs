//! What reading or writing a file can report.

use std::sync::Arc;
use std::{fmt, io};

use dotwork_ecs::StateError;
use dotwork_storage::{DataError, Error};

use crate::__files::printable;

/// Why a scene or a save could not be read or written. The world and the file are as they were.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SceneError {
    kind: SceneErrorKind,
    file: Option<Arc<str>>,
    message: String,
}

/// The sort of a [`SceneError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SceneErrorKind {
    /// The system could not open, read or write the file.
    Io(io::ErrorKind),
    /// The file is not in Dotwork's binary format.
    NotDotwork,
    /// The file has a format version that this release does not read.
    Version,
    /// A save was given where a baked scene is needed, or the reverse.
    WrongKind,
    /// The file is cut short, fails a checksum, or contradicts itself.
    Damaged,
    /// Something exceeds one of the documented limits.
    Limit,
    /// A type or some state cannot be written, or its stored values do not fit the program.
    Incompatible,
    /// There is no such scene, section or subscene.
    NotFound,
}

impl SceneError {
    #[cold]
    pub(crate) fn new(kind: SceneErrorKind, message: impl Into<String>) -> Self {
        // A message may quote names from a file.
        Self { kind, file: None, message: printable(&message.into()).into_owned() }
    }

    #[cold]
    pub(crate) fn damaged(cause: impl fmt::Display) -> Self {
        let message = format!("the file is damaged: {cause}; bake it again or use a backup");
        Self::new(SceneErrorKind::Damaged, message)
    }

    #[cold]
    pub(crate) fn io(action: &str, error: &io::Error) -> Self {
        Self::new(SceneErrorKind::Io(error.kind()), format!("cannot {action} the file: {error}"))
    }

    #[cold]
    pub(crate) fn no_section(number: u32) -> Self {
        Self::new(SceneErrorKind::NotFound, format!("there is no section {number}"))
    }

    /// Adds a line for another failure of the same frame.
    pub(crate) fn and(self, other: Self) -> Self {
        Self { message: format!("{}\n{other}", self.message), ..self }
    }

    /// Names the file, unless one further in has been named.
    pub(crate) fn in_file(mut self, file: impl fmt::Display) -> Self {
        self.file.get_or_insert_with(|| file.to_string().into());
        self
    }

    /// What sort of failure it is.
    pub fn kind(&self) -> SceneErrorKind {
        self.kind
    }

    /// The name of the file at fault, if it has one.
    pub fn file(&self) -> Option<&str> {
        self.file.as_deref()
    }
}

impl From<DataError> for SceneError {
    fn from(cause: DataError) -> Self {
        Self::damaged(cause)
    }
}

impl From<Error> for SceneError {
    fn from(error: Error) -> Self {
        Self::new(SceneErrorKind::Incompatible, error.to_string())
    }
}

impl From<StateError> for SceneError {
    fn from(error: StateError) -> Self {
        Self::new(SceneErrorKind::Incompatible, error.to_string())
    }
}

impl fmt::Display for SceneError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{}: ", printable(file))?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for SceneError {}
