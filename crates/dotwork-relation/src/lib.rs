//! Relationships: links from one entity to another, with reverse lists that the engine keeps.
//!
//! A link goes from a *source* to a *target*. Derive [`Relation`] on its type, and each target gets
//! a [`Sources`] component that lists who links to it.
//!
//! ```
//! use dotwork::prelude::*;
//! use dotwork::relation::{Relation, Relations};
//!
//! #[derive(Relation, Clone, Copy)]
//! struct CarriedBy(Entity);
//!
//! let mut world = World::new();
//! let (knight, thief) = (world.spawn(()), world.spawn(()));
//! let sword = world.spawn(CarriedBy(knight));
//! assert!(world.sources::<CarriedBy>(knight).eq([sword]));
//!
//! world.link(sword, CarriedBy(thief))?;
//! assert_eq!(world.sources::<CarriedBy>(knight).count(), 0);
//!
//! world.destroy(thief);
//! assert_eq!(world.target::<CarriedBy>(sword), None);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A link is an ordinary component, so there is no archetype for each target. The crate uses only
//! the documented API of the ECS: hooks, repairs, guards and attributes.
//!
//! | Module | Job |
//! |---|---|
//! | `relation` | The trait, and the component that holds a source's links |
//! | `links`, `sources` | The components for several links and for the reverse list |
//! | `list` | The ordered list behind both |
//! | `upkeep` | The hooks that keep the two sides in agreement, and how a type installs them |
//! | `walk` | Traversal, and the search for cycles |
//! | `methods`, `commands` | The public traits |
//! | `change` | A recorded change to a link |
//! | `inspect` | Links of any type, for tools |

#![forbid(unsafe_code)]

mod change;
mod commands;
mod error;
mod inspect;
mod links;
mod list;
mod methods;
mod relation;
mod sources;
mod upkeep;
mod walk;

pub use commands::RelationCommands;
pub use dotwork_macros::Relation;
pub use error::LinkError;
pub use inspect::{Direction, LinkList, inspect_links};
pub use links::Links;
pub use methods::Relations;
pub use relation::{LinkHolder, OnTargetDestroyed, Relation};
pub use sources::Sources;
pub use upkeep::describe_holder;
pub use walk::{all_sources, all_targets};

mod sealed {
    pub trait Sealed {}

    impl Sealed for dotwork_ecs::World {}
    impl Sealed for dotwork_ecs::CommandBuffer {}

    /// Lets this crate, and no other, write the components that it keeps.
    pub struct Key(pub(crate) ());
}
