//! The errors that a frame returns.
//!
//! A system that fails does not stop the frame. Its error is kept as a [`Failure`], and
//! `World::update` returns them all at the end in one [`UpdateError`].

use std::fmt;
use std::sync::Arc;

/// Any error. Systems and custom commands return these.
///
/// ```
/// use dotwork::prelude::*;
///
/// fn load_level() -> Result<(), BoxError> {
///     let _width: u32 = "wide".parse()?;
///     Ok(())
/// }
///
/// let mut world = World::new();
/// let error = world.add_system(load_level).update(0.1).unwrap_err();
/// assert_eq!(&*error.failures()[0].system, "load_level");
/// ```
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// One thing that went wrong in a frame.
#[derive(Debug)]
#[non_exhaustive]
pub struct Failure {
    /// The name of the system or group at fault, or `world` for data that could not be read.
    pub system: Arc<str>,
    /// The cause.
    pub error: BoxError,
}

impl Failure {
    pub(crate) fn of_world(error: impl Into<BoxError>) -> Self {
        Self { system: "world".into(), error: error.into() }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in `{}`: {}", self.system, self.error)
    }
}

/// Everything that went wrong in a frame. If systems failed, the others still ran; if they cannot
/// be put in order, none did.
#[derive(Debug)]
pub struct UpdateError(Vec<Failure>);

impl UpdateError {
    #[inline]
    pub(crate) fn check(failures: Vec<Failure>) -> Result<(), Self> {
        if failures.is_empty() { Ok(()) } else { Err(Self(failures)) }
    }

    /// The failures, in the order in which they happened. There is at least one.
    pub fn failures(&self) -> &[Failure] {
        &self.0
    }
}

impl From<Failure> for UpdateError {
    fn from(failure: Failure) -> Self {
        Self(vec![failure])
    }
}

impl fmt::Display for UpdateError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<String> = self.0.iter().map(Failure::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for UpdateError {}
