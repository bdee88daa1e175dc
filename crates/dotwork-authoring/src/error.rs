//! Errors and warnings about authored data, each with the place it came from.

use std::collections::HashMap;
use std::fmt;

use dotwork_storage::OrderedMap;

use crate::FilePath;

/// A line and a column, both counted from 1. The default is "unknown".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The line, or 0 if it is unknown.
    pub line: u32,
    /// The column in characters, or 0 if it is unknown.
    pub column: u32,
}

impl Position {
    /// The position at `line` and `column`.
    pub const fn new(line: u32, column: u32) -> Self {
        Self { line, column }
    }
}

/// A position in a file. Either part is missing for data built in code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceLocation {
    /// The file.
    pub file: Option<FilePath>,
    /// The position in it.
    pub position: Position,
}

impl SourceLocation {
    /// The location of `position` in `file`.
    pub fn new(file: &FilePath, position: Position) -> Self {
        Self { file: Some(file.clone()), position }
    }

    /// Writes `file:line:column: `, or as much of it as is known.
    fn write_prefix(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::default() { Ok(()) } else { write!(f, "{self}: ") }
    }
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => write_printable(f, file.as_str())?,
            None => f.write_str("<memory>")?,
        }
        match self.position {
            Position { line: 0, .. } => Ok(()),
            Position { line, column: 0 } => write!(f, ":{line}"),
            Position { line, column } => write!(f, ":{line}:{column}"),
        }
    }
}

/// What sort of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SourceErrorKind {
    /// A file could not be read.
    Io,
    /// A file is not well formed.
    Syntax,
    /// A file is of a format or version that cannot be read.
    Unsupported,
    /// No component, field, key or variant has the name given.
    UnknownName,
    /// A value has the wrong type, is out of range or is not a number.
    InvalidValue,
    /// Something that may be given once is given twice.
    Duplicate,
    /// A reference has no target.
    DanglingReference,
    /// A reference has several possible targets.
    AmbiguousReference,
    /// Parents, prefabs or subscenes form a loop.
    Cycle,
    /// One of the [`Limits`](crate::Limits) is exceeded.
    Limit,
}

/// Why a file could not be loaded or an edit was refused.
///
/// It prints as `file:line:column: cause; remedy`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceError(Box<SourceErrorDetails>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct SourceErrorDetails {
    kind: SourceErrorKind,
    location: SourceLocation,
    cause: String,
    remedy: Option<String>,
    suggestion: Option<String>,
}

impl SourceError {
    /// An error with no place or remedy yet.
    pub fn new(kind: SourceErrorKind, cause: impl Into<String>) -> Self {
        let (location, cause) = (SourceLocation::default(), cause.into());
        Self(Box::new(SourceErrorDetails { kind, location, cause, remedy: None, suggestion: None }))
    }

    /// Says what the user can do about it.
    #[must_use]
    pub fn with_remedy(mut self, remedy: impl Into<String>) -> Self {
        self.0.remedy = Some(remedy.into());
        self
    }

    /// Suggests the candidate that `given` is probably a misspelling of, if there is one.
    #[must_use]
    pub fn suggesting<'a>(
        mut self,
        given: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        self.0.suggestion = crate::name::closest(given, candidates).map(str::to_owned);
        self
    }

    /// Sets the position, unless the error already has a position or a file.
    #[must_use]
    pub fn at(mut self, position: Position) -> Self {
        if self.0.location == SourceLocation::default() {
            self.0.location.position = position;
        }
        self
    }

    /// Sets the file, unless the error already has one.
    #[must_use]
    pub fn in_file(mut self, file: &FilePath) -> Self {
        self.0.location.file.get_or_insert_with(|| file.clone());
        self
    }

    /// Sets the position and the file, as far as the error has none.
    #[must_use]
    pub fn located(self, location: &SourceLocation) -> Self {
        match (self.at(location.position), &location.file) {
            (error, Some(file)) => error.in_file(file),
            (error, None) => error,
        }
    }

    /// Puts what was being done in front of the cause.
    #[must_use]
    pub fn in_context(mut self, doing: &str) -> Self {
        self.0.cause = format!("{doing}: {}", self.0.cause);
        self
    }

    /// What sort of error it is.
    pub fn kind(&self) -> SourceErrorKind {
        self.0.kind
    }

    /// Where the fault is.
    pub fn location(&self) -> &SourceLocation {
        &self.0.location
    }

    /// What is wrong.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// What to do about it.
    pub fn remedy(&self) -> Option<&str> {
        self.0.remedy.as_deref()
    }

    /// The name that was probably meant.
    pub fn suggestion(&self) -> Option<&str> {
        self.0.suggestion.as_deref()
    }
}

impl fmt::Display for SourceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.location.write_prefix(f)?;
        write_printable(f, &self.0.cause)?;
        if let Some(name) = &self.0.suggestion {
            write_printable(f, &format!(" (did you mean `{name}`?)"))?;
        }
        match &self.0.remedy {
            Some(remedy) => write_printable(f, &format!("; {remedy}")),
            None => Ok(()),
        }
    }
}

impl std::error::Error for SourceError {}

/// Messages quote users' text, which must not be able to drive a terminal.
fn write_printable(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    f.write_str(&dotwork_scene::__files::printable(text))
}

/// One kind of problem that did not stop a load.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// What happened.
    pub message: String,
    /// How often.
    pub count: usize,
    /// Where it first happened.
    pub location: SourceLocation,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.location.write_prefix(f)?;
        write_printable(f, &self.message)?;
        if self.count > 1 { write!(f, " ({} times)", self.count) } else { Ok(()) }
    }
}

/// Warnings in the order first raised, each kind once with a count.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Warnings {
    list: Vec<Warning>,
    by_kind: HashMap<String, usize>,
    losses: OrderedMap<String, usize>,
}

impl Warnings {
    /// Raises a warning. Equal messages are one kind.
    pub fn add(&mut self, message: impl Into<String>, location: SourceLocation) {
        let message = message.into();
        self.count(message.clone(), Warning { message, count: 1, location });
    }

    /// Raises a warning that something of this `kind` was left out, and counts it in
    /// [`losses`](Self::losses).
    pub fn add_loss(&mut self, kind: &str, message: impl Into<String>, location: SourceLocation) {
        self.count_loss(kind, 1);
        self.add(message, location);
    }

    /// Each kind of thing that was left out, in order of name, with how many there were. A kind is
    /// a component's type, a setting such as `Light.m_Cookie`, or a word such as `Texture`.
    ///
    /// ```
    /// use dotwork_authoring::{Loader, MemoryFiles};
    ///
    /// let files = MemoryFiles::new().with("a.toml", "strict = false\n[[object]]\nSiren = {}");
    /// let scene = Loader::new(files).load("a.toml")?;
    /// assert!(scene.warnings().losses().eq([("Siren", 1)]));
    /// # Ok::<(), dotwork_authoring::SourceError>(())
    /// ```
    pub fn losses(&self) -> impl Iterator<Item = (&str, usize)> {
        self.losses.iter().map(|(kind, &count)| (kind.as_str(), count))
    }

    fn count_loss(&mut self, kind: &str, count: usize) {
        *self.losses.entry(kind.to_owned()).or_default() += count;
    }

    /// Adds the warnings of `other` to these.
    pub fn merge(&mut self, other: &Warnings) {
        other.losses().for_each(|(kind, count)| self.count_loss(kind, count));
        for warning in other.iter() {
            self.count(warning.message.clone(), warning.clone());
        }
    }

    pub(crate) fn has(&self, message: &str) -> bool {
        self.by_kind.contains_key(message)
    }

    /// A copy in which the warnings that had no file have this one.
    pub(crate) fn in_file(&self, file: &FilePath) -> Self {
        let mut placed = self.clone();
        for warning in &mut placed.list {
            warning.location.file.get_or_insert_with(|| file.clone());
        }
        placed
    }

    /// Counts an error that the lenient policy passed over.
    pub(crate) fn tolerated(&mut self, kind: String, error: SourceError) {
        // A value that is out of range is kept, but is counted all the same: it may not work.
        // The kind starts with the field's path, which is all that a list of losses needs.
        self.count_loss(kind.split(' ').next().unwrap_or_default(), 1);
        let SourceErrorDetails { cause: message, location, .. } = *error.0;
        self.count(kind, Warning { message, count: 1, location });
    }

    /// Counts `warning` under `kind`; the first of a kind speaks for the rest.
    fn count(&mut self, kind: String, warning: Warning) {
        let index = *self.by_kind.entry(kind).or_insert(self.list.len());
        match self.list.get_mut(index) {
            Some(first) => first.count += warning.count,
            None => self.list.push(warning),
        }
    }
}

impl std::ops::Deref for Warnings {
    type Target = [Warning];

    fn deref(&self) -> &[Warning] {
        &self.list
    }
}
