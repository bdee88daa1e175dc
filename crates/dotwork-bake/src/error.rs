//! Why a bake failed.

use std::fmt;

use dotwork_authoring::{Object, SourceError, SourceErrorKind, SourceLocation};

/// Why a scene could not be loaded, baked or patched.
///
/// It prints as `file:line:column: cause; remedy`. One that a baker returns is given the place and
/// the name of the component being baked.
///
/// ```
/// use dotwork::authoring::{Loader, MemoryFiles};
/// use dotwork::prelude::*;
///
/// #[derive(Authoring)]
/// struct Patrol {
///     stops: Vec<Vec3>,
/// }
///
/// impl Bake for Patrol {
///     fn bake(&self, _: &mut Baker) -> Result<(), BakeError> {
///         match self.stops.len() {
///             0 | 1 => Err(BakeError::new("it has no route").with_remedy("add two stops")),
///             _ => Ok(()),
///         }
///     }
/// }
///
/// let files = MemoryFiles::new().with("wall.toml", "[[object]]\nname = 'Guard'\nPatrol = {}");
/// let error = Bakery::new(Loader::new(files)).add::<Patrol>()?.bake("wall.toml").unwrap_err();
/// assert_eq!(error.cause(), "cannot bake `Patrol` of `Guard`: it has no route");
/// assert_eq!(error.location().position.line, 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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
