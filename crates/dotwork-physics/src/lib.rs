//! Rigid bodies, colliders, joints and characters, with parry for the geometry and rapier as the
//! solver. Unity's counterparts are `Rigidbody`, the collider and joint components,
//! `CharacterController` and `Physics`.
//!
//! The components are the truth. So baked entities and game objects work alike, and nothing has to be
//! told when an entity is made, moved or destroyed. Each fixed step gives rapier only the bodies that
//! are awake and their contacts, in a world that is then dropped, so saves hold none of its state.
//!
//! To study it, start with `simulation/mod.rs`, and then `step/mod.rs`.

#![forbid(unsafe_code)]

extern crate self as dotwork;

#[cfg(feature = "bake")]
mod baking;
mod body;
#[cfg(feature = "behaviour-runtime")]
mod callbacks;
mod character;
mod collider;
mod debug;
mod error;
mod events;
mod geometry;
mod interpolation;
mod joint;
mod layers;
mod mirror;
mod physics;
mod queries;
mod saved;
mod simulation;
mod step;

#[cfg(feature = "bake")]
use dotwork_bake::__authoring;
use dotwork_ecs::{__ecs, Disabled, Group, IntoSystem, With, World};

#[cfg(feature = "bake")]
pub use baking::{add_bakers, authoring};
pub use body::{ForceMode, Rigidbody};
pub use character::{CharacterController, CharacterMove, Ground, move_character};
pub use collider::{
    Axis, BoxCollider, CapsuleCollider, MeshCollider, PhysicsMaterial, SphereCollider,
};
pub use debug::{DebugKind, DebugLine, DebugOptions};
pub use error::MoveError;
pub use events::{CharacterHitEvent, CollisionEvent, JointBreakEvent, Party, Phase, TriggerEvent};
pub use joint::{
    BallJoint, FixedJoint, HingeJoint, JointMotor, JointSpring, SliderJoint, SpringJoint,
};
pub use layers::{Layer, LayerMask, LayerMatrix};
pub use physics::{Physics, PhysicsSettings, sync_transforms, teleport};
pub use queries::{HitFilter, QueryShape, RayHit};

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
    saved::install(world);
    let group = PHYSICS.in_group(Group::FIXED_STEP).last();
    #[cfg(feature = "behaviour-runtime")]
    let group = group.before(dotwork_behaviour::phase::CONTACTS);
    world.add_system(group);
    world.add_system(physics::step_physics.in_group(PHYSICS));
    let begin_frame = physics::begin_frame.named("dotwork:sync_physics");
    world.add_system(begin_frame.in_group(Group::INITIALIZATION).first());
    let interpolate = interpolation::draw_between_steps.named("dotwork:interpolate_bodies");
    world.add_system(interpolate.requires::<With<Rigidbody>>().in_group(Group::TRANSFORMS).last());
    // Forces that were added while a body was inactive must not act when it comes back.
    world.on_remove::<Disabled>(|context, entity| {
        if context.has::<Rigidbody>(entity)
            && let Ok(body) = context.get_mut::<Rigidbody>(entity)
        {
            body.clear_forces();
        }
        let physics = context.try_resource_mut::<Physics>();
        if let Some(simulation) = physics.and_then(|physics| physics.simulation.as_mut()) {
            simulation.renew(entity);
        }
    });
}
