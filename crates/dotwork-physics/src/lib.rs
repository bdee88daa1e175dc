//! Rigid bodies and colliders, simulated by rapier. Unity's counterparts are `Rigidbody`, the
//! collider components and `Physics`.
//!
//! The components are the truth. Each fixed step builds rapier's world afresh from them, steps it,
//! and copies poses and velocities back. So baked entities and game objects work alike, nothing has
//! to be told when an entity is made, moved or destroyed, and saves hold none of rapier's state.

#![forbid(unsafe_code)]

extern crate self as dotwork;

#[cfg(feature = "bake")]
mod baking;
mod body;
#[cfg(feature = "behaviour")]
mod callbacks;
mod collider;
mod error;
mod events;
mod physics;
mod saved;
mod simulation;

#[cfg(feature = "bake")]
use dotwork_bake::__authoring;
use dotwork_ecs::{__ecs, Disabled, Group, IntoSystem, World};

#[cfg(feature = "bake")]
pub use baking::add_bakers;
pub use body::{ForceMode, Rigidbody};
pub use collider::{Axis, BoxCollider, CapsuleCollider, PhysicsMaterial, SphereCollider};
pub use events::{CollisionEvent, Party, Phase, TriggerEvent};
pub use physics::{Physics, RayHit};

/// The group that steps physics. It follows the ordinary members of [`Group::FIXED_STEP`].
pub const PHYSICS: Group = Group::new("Physics");

/// Adds the [`Physics`] resource, the [`PHYSICS`] group, and the simulation's part in saves and
/// snapshots. Calling it again does nothing.
pub fn install(world: &mut World) {
    if world.has_system(PHYSICS) {
        return;
    }
    dotwork_transform::install(world);
    world.resource_or_default::<Physics>();
    world.persist("physics", saved::capture, saved::restore);
    let group = PHYSICS.in_group(Group::FIXED_STEP).last();
    #[cfg(feature = "behaviour")]
    let group = group.before(dotwork_behaviour::phase::CONTACTS);
    world.add_system(group);
    world.add_system(physics::step_physics.in_group(PHYSICS));
    // Forces that were added while a body was inactive must not act when it comes back.
    world.on_remove::<Disabled>(|context, entity| {
        if context.has::<Rigidbody>(entity)
            && let Ok(body) = context.get_mut::<Rigidbody>(entity)
        {
            body.clear_forces();
        }
    });
}
