//! The error of animation data that cannot be used.

use std::fmt;

/// Why a skeleton, clip, avatar or controller was refused. It prints as `cause; remedy`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AnimationError {
    cause: String,
    remedy: &'static str,
}

impl AnimationError {
    pub(crate) fn new(cause: impl Into<String>, remedy: &'static str) -> Self {
        Self { cause: cause.into(), remedy }
    }

    /// What is wrong.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// What to do about it.
    pub fn remedy(&self) -> &str {
        self.remedy
    }
}

impl fmt::Display for AnimationError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.cause, self.remedy)
    }
}

impl std::error::Error for AnimationError {}

/// The remedy for faults that only a damaged file can have.
pub(crate) const REBAKE: &str = "bake the scene again";

/// Fails with `cause` and `remedy` unless `holds`.
pub(crate) fn require(
    holds: bool,
    cause: impl FnOnce() -> String,
    remedy: &'static str,
) -> Result<(), AnimationError> {
    if holds { Ok(()) } else { Err(AnimationError::new(cause(), remedy)) }
}

/// Names for a message, cut short when there are many.
pub(crate) fn list<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let mut shown: Vec<String> = names.by_ref().take(12).map(|name| format!("`{name}`")).collect();
    shown.extend(names.next().map(|_| "...".to_owned()));
    if shown.is_empty() { "none".to_owned() } else { shown.join(", ") }
}
