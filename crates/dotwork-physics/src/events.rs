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
    /// The entity whose `Rigidbody` the collider belongs to, unless it is static.
    pub body: Option<Entity>,
}

impl Party {
    fn is(&self, entity: Entity) -> bool {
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
