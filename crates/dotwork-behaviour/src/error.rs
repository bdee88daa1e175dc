//! Why something could not be done to an object or a behaviour.

use std::fmt;

use dotwork_ecs::Entity;

/// What sort of [`BehaviourError`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BehaviourErrorKind {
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
pub struct BehaviourError {
    kind: BehaviourErrorKind,
    message: String,
}

impl BehaviourError {
    /// What sort of error it is.
    pub fn kind(&self) -> BehaviourErrorKind {
        self.kind
    }

    #[cold]
    pub(crate) fn new(kind: BehaviourErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(crate) fn destroyed(entity: Entity) -> Self {
        let cause = match entity {
            entity if entity.is_null() => "the reference to the object is empty".to_owned(),
            entity => format!("the object {entity} has been destroyed"),
        };
        Self::new(BehaviourErrorKind::Destroyed, format!("{cause}; check with `is_alive` first"))
    }

    pub(crate) fn behaviour_destroyed(name: &str) -> Self {
        let cause = format!("the `{name}` has been destroyed, or the handle to it is empty");
        Self::new(BehaviourErrorKind::Destroyed, format!("{cause}; check with `is_alive` first"))
    }

    pub(crate) fn busy(name: &str) -> Self {
        let cause = format!("the `{name}` is busy further up the call stack");
        Self::new(
            BehaviourErrorKind::Busy,
            format!("{cause}; use its `self` there, or pass what is needed"),
        )
    }

    /// For a coroutine or a timer that `name` cannot start on `object`.
    pub(crate) fn inactive(name: &str, what: &str, object: &str) -> Self {
        let cause = format!("`{name}` cannot start a {what}, since {object} is inactive");
        Self::new(BehaviourErrorKind::Inactive, format!("{cause}; activate it first"))
    }

    pub(crate) fn of_world(error: impl fmt::Display) -> Self {
        Self::new(BehaviourErrorKind::World, error.to_string())
    }
}

impl From<dotwork_authoring::SourceError> for BehaviourError {
    fn from(error: dotwork_authoring::SourceError) -> Self {
        Self::new(BehaviourErrorKind::Field, error.to_string())
    }
}

impl From<PoolError> for BehaviourError {
    fn from(error: PoolError) -> Self {
        Self::new(BehaviourErrorKind::Pool(error), error.to_string())
    }
}

impl fmt::Display for BehaviourError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for BehaviourError {}

/// Why a pool refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PoolError {
    /// All its items are lent, and it is at its cap.
    Exhausted,
    /// The item is not out on this loan: it has been given back or reclaimed.
    NotLent,
    /// The item is not this pool's.
    Foreign,
}

impl fmt::Display for PoolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Exhausted => {
                "the pool is at its cap and all is lent; give something back, or raise the cap"
            }
            Self::NotLent => "the pool has this item back already; give each loan back once",
            Self::Foreign => "the pool never lent this item; give it back to the pool that did",
        })
    }
}

impl std::error::Error for PoolError {}
