//! Why a bake failed.

use std::fmt;

use dotwork_authoring::{Object, SourceError, SourceErrorKind, SourceLocation};

/// Why a scene could not be loaded, baked or patched.
///
/// It prints as `file:line:column: cause; remedy`. One that a baker returns is given the place and
/// the name of the component being baked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BakeError(SourceError);

impl BakeError {
    /// An error with this cause.
    pub fn new(cause: impl Into<String>) -> Self {
        Self(SourceError::new(SourceErrorKind::InvalidValue, cause))
    }

    /// Says what the user can do about it.
    #[must_use]
    pub fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self(self.0.with_remedy(remedy))
    }

    /// What sort of error it is.
    pub fn kind(&self) -> SourceErrorKind {
        self.0.kind()
    }

    /// Where the fault is.
    pub fn location(&self) -> &SourceLocation {
        self.0.location()
    }

    /// What is wrong.
    pub fn cause(&self) -> &str {
        self.0.cause()
    }

    /// What to do about it.
    pub fn remedy(&self) -> Option<&str> {
        self.0.remedy()
    }

    pub(crate) fn of_kind(kind: SourceErrorKind, cause: String, remedy: &str) -> Self {
        Self(SourceError::new(kind, cause).with_remedy(remedy))
    }

    pub(crate) fn located(self, location: &SourceLocation) -> Self {
        Self(self.0.located(location))
    }

    pub(crate) fn while_baking(self, type_name: &str, object: &Object) -> Self {
        Self(self.0.in_context(&format!("cannot bake `{type_name}` of `{}`", object.name())))
    }
}

impl fmt::Display for BakeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for BakeError {}

impl From<SourceError> for BakeError {
    fn from(error: SourceError) -> Self {
        Self(error)
    }
}

impl From<dotwork_storage::Error> for BakeError {
    fn from(error: dotwork_storage::Error) -> Self {
        Self::new(error.to_string())
    }
}

impl From<dotwork_scene::SceneError> for BakeError {
    fn from(error: dotwork_scene::SceneError) -> Self {
        Self::new(error.to_string())
    }
}
