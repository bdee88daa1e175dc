//! Why a link was not made, or why it stood in the way.

use std::fmt;

use dotwork_ecs::Entity;

/// A change that a relation refused. Nothing has changed.
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::relation::{LinkError, Relation, Relations};
///
/// #[derive(Relation, Clone, Copy)]
/// #[relation(acyclic)]
/// struct Inside(Entity);
///
/// let mut world = World::new();
/// let chest = world.spawn(());
/// let bag = world.spawn(Inside(chest));
/// assert!(matches!(world.link(chest, Inside(bag)), Err(LinkError::Cycle { .. })));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LinkError {
    /// The source or the target is not alive.
    NoSuchEntity(Entity),
    /// The relation is `acyclic`, and the target is the source or leads to it.
    Cycle {
        /// The relation's name.
        relation: &'static str,
        /// The entity that the link would start from.
        source: Entity,
        /// The entity that it would lead to.
        target: Entity,
    },
    /// The target cannot be destroyed, because its relation [refuses](crate::OnTargetDestroyed::Refuse).
    StillLinked {
        /// The relation's name.
        relation: &'static str,
        /// One of the entities that link to the target.
        source: Entity,
        /// The entity that was to be destroyed.
        target: Entity,
    },
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSuchEntity(entity) => {
                write!(f, "entity {entity} is not alive, so it cannot be at either end of a link")
            }
            Self::Cycle { relation, source, target } => write!(
                f,
                "a `{relation}` link from entity {source} to {target} would close a cycle; remove \
                 another link of that cycle first"
            ),
            Self::StillLinked { relation, source, target } => write!(
                f,
                "entity {target} cannot be destroyed while {source} has a `{relation}` link to it; \
                 remove the link, or destroy both with `destroy_all`"
            ),
        }
    }
}

impl std::error::Error for LinkError {}
