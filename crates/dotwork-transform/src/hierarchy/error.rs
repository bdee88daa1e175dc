//! What reparenting and validation can report.

use std::fmt;

use dotwork_ecs::Entity;

/// Why a change to the hierarchy, or a file's hierarchy, was refused. Nothing has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HierarchyError {
    /// The entity has been destroyed, or never existed.
    NoSuchEntity(Entity),
    /// The child would be its own ancestor.
    Cycle {
        /// One entity on the cycle.
        child: Entity,
        /// Its parent on the cycle.
        parent: Entity,
    },
    /// The child's `Parent` and the parent's `Children` disagree.
    OneSided {
        /// The entity that has, or should have, a `Parent`.
        child: Entity,
        /// The entity that has, or should have, `Children`.
        parent: Entity,
    },
    /// A place among siblings was given to this entity, which has no parent.
    NoParent(Entity),
    /// No local transform gives the pose, because this parent has a world scale of zero.
    ZeroScale(Entity),
    /// A pose was given to this entity, which has no `LocalTransform`.
    NoTransform(Entity),
}

impl fmt::Display for HierarchyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NoSuchEntity(entity) => dotwork_ecs::Error::NoSuchEntity(entity).fmt(f),
            Self::Cycle { child, parent } if child == parent => {
                write!(f, "entity {child} cannot be its own parent")
            }
            Self::Cycle { child, parent } => write!(
                f,
                "entity {child} cannot be a child of its descendant {parent}, as that is a cycle; \
                 detach {parent} first"
            ),
            Self::OneSided { child, parent } => write!(
                f,
                "the `Parent` of entity {child} and the `Children` of entity {parent} disagree; \
                 change them only by reparenting"
            ),
            Self::NoParent(entity) => {
                write!(
                    f,
                    "entity {entity} has no parent, so it has no siblings to be ordered among"
                )
            }
            Self::ZeroScale(parent) => write!(
                f,
                "entity {parent} has a world scale of zero, so its children cannot be given a \
                 world pose; use their local pose instead"
            ),
            Self::NoTransform(entity) => {
                write!(f, "entity {entity} has no `LocalTransform`; add one before placing it")
            }
        }
    }
}

impl std::error::Error for HierarchyError {}
