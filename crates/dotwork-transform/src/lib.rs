//! Where entities are: local and world transforms, the hierarchy, and the maths behind them.
//! Unity's counterpart is `Unity.Transforms`. Programs use it as `dotwork::transform`.
//!
//! A game writes each entity's [`LocalTransform`], which is relative to its [`Parent`]. Once a
//! frame, the systems that [`install`] adds combine those into [`LocalToWorld`] matrices for a
//! renderer. That step is called *propagation*. The [`Hierarchy`] trait reparents entities.
//!
//! ```
//! use dotwork::prelude::*;
//!
//! let mut world = World::new();
//! dotwork::transform::install(&mut world);
//! let tank = world.spawn((LocalTransform::from_xyz(10.0, 0.0, 0.0), LocalToWorld::IDENTITY));
//! let turret = world.spawn((LocalTransform::from_xyz(0.0, 2.0, 0.0), LocalToWorld::IDENTITY));
//! world.set_parent(turret, tank)?;
//!
//! world.update(0.02)?;
//! assert_eq!(world.get::<LocalToWorld>(turret)?.position(), Vec3::new(10.0, 2.0, 0.0));
//! # Ok::<(), BoxError>(())
//! ```
//!
//! Space is left-handed, with +X right, +Y up and +Z forward. Lengths are metres and angles are
//! radians. Every result has the same bits on every platform and with or without AVX2.
//!
//! # Source
//!
//! | Module | Job |
//! |---|---|
//! | [`math`], [`batch`] | Portable maths, for one value and for whole slices |
//! | `local`, `matrices` | The transform components |
//! | `hierarchy` | Parents and children, and the hooks that keep the two in agreement |
//! | `propagate` | The systems that compute world matrices |
//! | `loading` | What a loader of scenes and saves needs |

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

/// The hierarchy's part of [`install`], without the systems, for a loader that brings in parents
/// and children.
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
