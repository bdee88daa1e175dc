//! Parents and their ordered children.
//!
//! | Module | Job |
//! |---|---|
//! | `links` | The two components |
//! | `walk` | Going up and down |
//! | `relink` | Changing links, and mending them after other changes |
//! | `pose` | Where one entity is in the world right now |
//! | `methods`, `commands` | The public traits |
//! | `validate` | Checking what came from a file |
//!
//! A child's [`Parent`] is the truth, and [`Children`] adds the order. Safe code can set the two at
//! odds through the store, so no walk here relies on their agreeing, or on there being no cycle.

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
pub(crate) use pose::place;
pub(crate) use relink::add_hooks;
pub use validate::validate_hierarchy;

mod sealed {
    pub trait Sealed {}

    impl Sealed for dotwork_ecs::World {}
    impl Sealed for dotwork_ecs::CommandBuffer {}
}
