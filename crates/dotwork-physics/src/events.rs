//! What a step reports about colliders that touch.

use dotwork_ecs::{Data, Entity, Event};
use glam::Vec3;

/// Where two colliders are in their time together.
#[derive(Data, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// They began to touch in this step.
    Enter,
    /// They still touch.
    Stay,
    /// They have parted, or one has been switched off or destroyed.
    Exit,
}

/// One of the two that touch. On [`Phase::Exit`] its entities may be gone.
#[derive(Data, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Party {
    /// The entity that has the collider.
    pub collider: Entity,
    /// The entity whose `Rigidbody` or `CharacterController` the collider belongs to, unless it is
    /// static.
    pub body: Option<Entity>,
}

impl Party {
    pub(crate) fn is(&self, entity: Entity) -> bool {
        self.collider == entity || self.body == Some(entity)
    }
}

/// Two solid colliders touch, and at least one is on a body that is not kinematic. A pair gets one
/// event a step, and none while it sleeps. On [`Phase::Exit`] the vectors are zero.
#[derive(Event, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CollisionEvent {
    /// Whether the contact is new, lasting or over.
    pub phase: Phase,
    /// The side from which the vectors are seen. See [`seen_from`](Self::seen_from).
    pub this: Party,
    /// The other side.
    pub other: Party,
    /// The middle of the contact, in world space.
    pub point: Vec3,
    /// The unit vector that leads out of `other` and into `this`.
    pub normal: Vec3,
    /// What the contact gave `this` along the normal in this step, in newton seconds.
    pub impulse: Vec3,
    /// The velocity of `other` less that of `this`, before the step.
    pub relative_velocity: Vec3,
}

impl CollisionEvent {
    /// The event with `entity` as `this`, if that is one of its colliders or bodies.
    pub fn seen_from(&self, entity: Entity) -> Option<Self> {
        [*self, self.mirrored()].into_iter().find(|event| event.this.is(entity))
    }

    pub(crate) fn mirrored(self) -> Self {
        Self {
            this: self.other,
            other: self.this,
            normal: -self.normal,
            impulse: -self.impulse,
            relative_velocity: -self.relative_velocity,
            ..self
        }
    }
}

/// A collider overlaps a trigger, and at least one of the two is on a body. A pair gets one event a
/// step.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TriggerEvent {
    /// Whether the overlap is new, lasting or over.
    pub phase: Phase,
    /// The trigger.
    pub trigger: Party,
    /// What is in it, which may be a trigger too.
    pub other: Party,
}

/// A joint bore more than its `break_force` or `break_torque`, and has been switched off.
///
/// ```
/// use dotwork_ecs::World;
/// use dotwork_physics::{FixedJoint, JointBreakEvent, Rigidbody};
/// use dotwork_transform::LocalTransform;
///
/// let mut world = World::new();
/// dotwork_physics::install(&mut world);
/// let hook = FixedJoint::default().breaking_at(50.0);
/// let anvil = world.spawn((LocalTransform::IDENTITY, Rigidbody::new(100.0), hook));
/// world.update(0.02)?;
/// assert_eq!(world.read_events::<JointBreakEvent>("host").next().unwrap().joint, anvil);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Event, Clone, Copy, Debug, PartialEq)]
#[event(name = "dotwork:JointBreakEvent")]
#[non_exhaustive]
pub struct JointBreakEvent {
    /// The entity that has the joint.
    pub joint: Entity,
    /// The body that it held.
    pub body: Entity,
    /// The body that it held that one to, unless that was the world.
    pub connected: Option<Entity>,
    /// The force that it bore over the step, in newtons.
    pub force: f32,
    /// The torque that it bore over the step, in newton metres.
    pub torque: f32,
}

/// A character ran into a collider. A step sends these for the moves made since the step before: at
/// most one for what was below the character, one for its sides and one for what was above.
///
/// ```
/// use dotwork_ecs::World;
/// use dotwork_physics::{BoxCollider, CharacterController, CharacterHitEvent, move_character};
/// use dotwork_transform::LocalTransform;
/// use glam::Vec3;
///
/// let mut world = World::new();
/// dotwork_physics::install(&mut world);
/// let post = world.spawn((LocalTransform::from_xyz(2.0, 0.0, 0.0), BoxCollider::default()));
/// let hero = world.spawn((LocalTransform::IDENTITY, CharacterController::default()));
/// move_character(&mut world, hero, Vec3::X * 3.0)?;
/// world.update(0.02)?;
/// assert_eq!(world.read_events::<CharacterHitEvent>("host").next().unwrap().other.collider, post);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Event, Clone, Copy, Debug, PartialEq)]
#[event(name = "dotwork:CharacterHitEvent")]
#[non_exhaustive]
pub struct CharacterHitEvent {
    /// The entity that has the controller.
    pub character: Entity,
    /// What it ran into.
    pub other: Party,
    /// Where, in world space.
    pub point: Vec3,
    /// The unit vector that leads out of `other` and towards the character.
    pub normal: Vec3,
    /// The whole move that was asked for.
    pub motion: Vec3,
}
