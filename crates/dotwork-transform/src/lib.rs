//! Where entities are: local and world transforms, the hierarchy, and the maths behind them.
//! Unity's counterpart is `Unity.Transforms`.
//!
//! Space is left-handed, with +X right, +Y up and +Z forward. Lengths are metres and angles are
//! radians. Every result has the same bits on every platform and with or without AVX2.
//!
//! Call [`install`] on a world, and bring [`Hierarchy`] into scope to reparent its entities.

extern crate self as dotwork;

pub mod batch;
mod hierarchy;
mod loading;
mod local;
pub mod math;
mod matrices;
mod propagate;

use dotwork_ecs::{__ecs, World};
pub use hierarchy::{
    Children, Hierarchy, HierarchyCommands, HierarchyError, Parent, validate_hierarchy,
};
#[doc(hidden)]
pub use loading::{is_root_in_file, types_in_files};
pub use local::LocalTransform;
pub use matrices::{LocalToWorld, PostTransformMatrix};

/// The hooks of [`install`] alone, for a loader that brings in parents and children.
#[doc(hidden)]
pub fn install_hierarchy(world: &mut World) {
    world.register_command::<hierarchy::HierarchyChange>();
    hierarchy::add_hooks(world);
}

/// Adds the hooks that keep [`Parent`] and [`Children`] in agreement, and the systems of
/// [`Group::TRANSFORMS`](dotwork_ecs::Group::TRANSFORMS). Calling it again does nothing.
pub fn install(world: &mut World) {
    install_hierarchy(world);
    propagate::add_systems(world);
}
