//! What an operation on entities can report.

use std::fmt;
use std::sync::Arc;

use crate::{DataError, Entity};

/// Why an operation on entities was refused. The world is unchanged.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// The handle is null, stale, a placeholder or from another world.
    NoSuchEntity(Entity),
    /// The entity lacks a component.
    MissingComponent {
        /// The entity that was asked.
        entity: Entity,
        /// The name of the type.
        component: Arc<str>,
    },
    /// The entity exists, but a query's terms exclude it.
    NoMatch {
        /// The entity that was asked for.
        entity: Entity,
        /// The term that excludes it, in words.
        reason: Arc<str>,
    },
    /// A singleton was asked for, and the number of matching entities is not one.
    NotSingleton {
        /// The query.
        query: Arc<str>,
        /// How many entities match.
        count: usize,
    },
    /// A component has to be copied, and its type has neither `Clone` nor a schema of all its fields.
    NotCloneable {
        /// The name of the type.
        component: Arc<str>,
    },
    /// A component's fields are needed, and its type is opaque.
    NoSchema {
        /// The name of the type.
        component: Arc<str>,
    },
    /// A type cannot be registered or used in this way.
    BadType {
        /// The name of the type.
        component: Arc<str>,
        /// What is wrong and what to do about it.
        reason: Arc<str>,
    },
    /// A snapshot was offered to a world other than the one it was taken from.
    ForeignSnapshot,
    /// Stored data does not fit a component's type.
    BadData {
        /// The name of the type.
        component: Arc<str>,
        /// The field and the cause.
        cause: DataError,
    },
    /// Several entities were to be borrowed for writing at once, and this one is among them twice.
    ListedTwice(Entity),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSuchEntity(entity) if entity.is_placeholder() => write!(
                f,
                "no such entity: {entity} is valid only in the command buffer that made it"
            ),
            Self::NoSuchEntity(entity) => write!(f, "no such entity: {entity}"),
            Self::MissingComponent { entity, component } => {
                write!(f, "entity {entity} has no `{component}`")
            }
            Self::NoMatch { entity, reason } => {
                write!(f, "entity {entity} does not match the query: {reason}")
            }
            Self::NotSingleton { query, count } => {
                write!(f, "expected exactly one entity to match `{query}`, but {count} do")
            }
            Self::NotCloneable { component } => {
                write!(f, "`{component}` cannot be copied; implement `Clone` for it")
            }
            Self::NoSchema { component } => write!(
                f,
                "`{component}` is opaque, so its fields cannot be read or saved; remove `opaque` \
                 from its derive, or mark it `transient` to leave it out of saves"
            ),
            Self::ForeignSnapshot => f.write_str(
                "the snapshot is of another world; to copy a world, save it and load the save",
            ),
            Self::ListedTwice(entity) => {
                write!(
                    f,
                    "entity {entity} is listed twice, and can be borrowed only once at a time"
                )
            }
            Self::BadType { component, reason } => write!(f, "`{component}` {reason}"),
            Self::BadData { component, cause } => write!(f, "in `{component}`: {cause}"),
        }
    }
}

impl std::error::Error for Error {}
