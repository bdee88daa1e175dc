//! Why something could not be done to an object or a behaviour.

use std::fmt;

use crate::{GameObject, PoolError};

/// What sort of [`Error`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The object or behaviour has been destroyed, or the reference to it is empty.
    Destroyed,
    /// The behaviour is further up the call stack.
    Busy,
    /// There is no such behaviour or prefab.
    Missing,
    /// The object already has a behaviour of a type that allows only one.
    Duplicate,
    /// A behaviour on the object requires what was to be removed.
    Required,
    /// The object is inactive.
    Inactive,
    /// A serialized field does not exist, or cannot take the value.
    Field,
    /// The entities refused, as when a parent would be its own descendant.
    World,
    /// A pool refused.
    Pool(PoolError),
}

/// Why something could not be done to an object or a behaviour. Nothing has been changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(crate) fn destroyed(object: GameObject) -> Self {
        let cause = match object.entity() {
            entity if entity.is_null() => "the reference to the object is empty".to_owned(),
            entity => format!("the object {entity} has been destroyed"),
        };
        Self::new(ErrorKind::Destroyed, format!("{cause}; check with `is_alive` first"))
    }

    pub(crate) fn behaviour_destroyed(name: &str) -> Self {
        let cause = format!("the `{name}` has been destroyed, or the handle to it is empty");
        Self::new(ErrorKind::Destroyed, format!("{cause}; check with `is_alive` first"))
    }

    pub(crate) fn busy(name: &str) -> Self {
        let cause = format!("the `{name}` is busy further up the call stack");
        Self::new(ErrorKind::Busy, format!("{cause}; use its `self` there, or pass what is needed"))
    }

    pub(crate) fn of_world(error: impl fmt::Display) -> Self {
        Self::new(ErrorKind::World, error.to_string())
    }
}

impl From<dotwork_authoring::Error> for Error {
    fn from(error: dotwork_authoring::Error) -> Self {
        Self::new(ErrorKind::Field, error.to_string())
    }
}

impl From<PoolError> for Error {
    fn from(error: PoolError) -> Self {
        Self::new(ErrorKind::Pool(error), error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
