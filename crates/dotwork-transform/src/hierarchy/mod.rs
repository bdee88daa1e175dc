//! Parents and their ordered children.
//!
//! Each link is stored twice: a child has a [`Parent`], and the parent has a [`Children`] list.
//! Where the two differ, `Parent` decides, and the list only adds the order. Hooks keep them in
//! agreement. But safe code can bypass hooks through the store, so no walk here relies on their
//! agreeing, or on there being no cycle.
//!
//! | Module | Job |
//! |---|---|
//! | `links` | The two components |
//! | `walk` | Going up and down |
//! | `relink` | Changing links, and mending them after other changes |
//! | `pose` | Where one entity is in the world right now |
//! | `methods`, `commands`, `error` | The public traits, and what they report |
//! | `validate` | Checking what came from a file |

mod commands;
mod error;
mod links;
mod methods;
mod pose;
mod relink;
mod validate;
mod walk;

pub(crate) use commands::HierarchyChange;
pub use commands::HierarchyCommands;
pub use error::HierarchyError;
pub use links::{Children, Parent};
pub use methods::Hierarchy;
pub(crate) use pose::compose_world_matrix;
pub(crate) use relink::add_hooks;
pub use validate::validate_hierarchy;

mod sealed {
    pub trait Sealed {}

    impl Sealed for dotwork_ecs::World {}
    impl Sealed for dotwork_ecs::CommandBuffer {}
}
