//! The component that makes an entity move under physics. Unity's counterpart has the same name.

use dotwork_ecs::{Component, Data};
use glam::Vec3;

/// How a force or a torque is to be read. Each acts once, at the next fixed step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ForceMode {
    /// Newtons, for the length of the step: velocity changes by force × step ÷ mass.
    #[default]
    Force,
    /// Metres per second squared: velocity changes by force × step.
    Acceleration,
    /// Newton seconds: velocity changes by force ÷ mass.
    Impulse,
    /// Metres per second: velocity changes by the force itself.
    VelocityChange,
}

/// The sums of what has been added in each mode since the last step.
#[derive(Data, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Pushes {
    force: Vec3,
    acceleration: Vec3,
    impulse: Vec3,
    velocity_change: Vec3,
}

impl Pushes {
    fn add(&mut self, push: Vec3, mode: ForceMode) {
        *match mode {
            ForceMode::Force => &mut self.force,
            ForceMode::Acceleration => &mut self.acceleration,
            ForceMode::Impulse => &mut self.impulse,
            ForceMode::VelocityChange => &mut self.velocity_change,
        } += push;
    }

    /// Their effect in a step: the part that mass resists, and the part that it does not.
    pub fn over(&self, seconds: f32) -> (Vec3, Vec3) {
        (self.force * seconds + self.impulse, self.acceleration * seconds + self.velocity_change)
    }
}

/// Moves an entity's `LocalTransform` by gravity, forces and collisions.
///
/// Its shape is that of the colliders on the entity and on its descendants, down to the next
/// `Rigidbody`. Any field may be changed at any time. Writing the transform teleports the body.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "bake", derive(dotwork_authoring::Authoring), fields(default))]
#[non_exhaustive]
pub struct Rigidbody {
    /// Kilograms, spread evenly through its colliders.
    #[cfg_attr(feature = "bake", field(range = 1e-7..=1e9))]
    pub mass: f32,
    /// How fast it loses speed by itself: each step leaves 1 − damping × step of it, or none.
    #[cfg_attr(feature = "bake", field(range = 0.0..))]
    pub linear_damping: f32,
    /// How fast it loses spin by itself, in the same way.
    #[cfg_attr(feature = "bake", field(range = 0.0..))]
    pub angular_damping: f32,
    /// Whether gravity pulls it.
    pub use_gravity: bool,
    /// Whether it follows its transform instead. It then pushes other bodies, and ignores forces.
    pub is_kinematic: bool,
    /// The world axes along which it cannot move.
    pub freeze_position: [bool; 3],
    /// The world axes about which it cannot turn.
    pub freeze_rotation: [bool; 3],
    /// Metres per second, in world space.
    pub linear_velocity: Vec3,
    /// Radians per second about each world axis.
    pub angular_velocity: Vec3,
    /// Whether its whole path through a step is tested against other bodies and triggers. Without
    /// this, only static colliders are sure to stop a fast body.
    pub continuous: bool,
    /// Whether it is drawn between its last two steps, so that it moves smoothly at any frame rate.
    /// Only `LocalToWorld` is affected.
    pub interpolate: bool,
    /// Whether it may fall asleep when it comes to rest.
    pub can_sleep: bool,
    /// Whether its transform has been set in a jump since the last step.
    #[cfg_attr(feature = "bake", field(skip))]
    pub(crate) is_teleported: bool,
    #[cfg_attr(feature = "bake", field(skip))]
    pub(crate) forces: Pushes,
    #[cfg_attr(feature = "bake", field(skip))]
    pub(crate) torques: Pushes,
}

impl Default for Rigidbody {
    fn default() -> Self {
        Self::new(1.0)
    }
}

impl Rigidbody {
    /// A body of `mass` kilograms, at rest and under gravity.
    pub fn new(mass: f32) -> Self {
        Self {
            mass,
            linear_damping: 0.0,
            angular_damping: 0.05,
            use_gravity: true,
            is_kinematic: false,
            freeze_position: [false; 3],
            freeze_rotation: [false; 3],
            linear_velocity: Vec3::ZERO,
            angular_velocity: Vec3::ZERO,
            continuous: false,
            interpolate: false,
            can_sleep: true,
            is_teleported: false,
            forces: Pushes::default(),
            torques: Pushes::default(),
        }
    }

    /// A body that follows its transform.
    pub fn kinematic() -> Self {
        Self { is_kinematic: true, ..Self::default() }
    }

    /// This body with another [`linear_velocity`](Self::linear_velocity).
    #[must_use]
    pub fn with_velocity(self, linear_velocity: Vec3) -> Self {
        Self { linear_velocity, ..self }
    }

    /// This body, unaffected by gravity.
    #[must_use]
    pub fn without_gravity(self) -> Self {
        Self { use_gravity: false, ..self }
    }

    /// Pushes on its centre of mass, in world space. A kinematic or inactive body ignores this.
    pub fn add_force(&mut self, force: Vec3, mode: ForceMode) {
        if !self.is_kinematic {
            self.forces.add(force, mode);
        }
    }

    /// As [`add_force`](Self::add_force), for turning about the world axes. Its inertia takes the
    /// place of its mass.
    pub fn add_torque(&mut self, torque: Vec3, mode: ForceMode) {
        if !self.is_kinematic {
            self.torques.add(torque, mode);
        }
    }

    /// Makes its next move a jump. A kinematic body then does not travel to its new place, and so
    /// pushes nothing on the way. Joints that tie the body to the world take hold at the new place.
    ///
    /// Call it beside writing the transform, or use [`teleport`](crate::teleport) to do both.
    pub fn mark_teleported(&mut self) {
        self.is_teleported = true;
    }

    /// Drops the forces and torques that have been added since the last step.
    pub fn clear_forces(&mut self) {
        (self.forces, self.torques) = Default::default();
    }
}
