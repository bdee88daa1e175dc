//! The components that tie a body to another, or to the world. Unity's counterparts have the same
//! names, apart from `CharacterJoint`, which is a [`BallJoint`] here.
//!
//! A joint holds the nearest body on its entity or above it. It takes hold in the first step that
//! sees it, with both bodies where they are then, and angles and distances count from there.

#[cfg(feature = "bake")]
use dotwork_authoring::Fields;
use dotwork_ecs::{Data, Enableable, Entity};
use glam::Vec3;

use crate::geometry::Place;

/// Drives a hinge or a slider at a steady speed.
///
/// ```
/// use dotwork_physics::{HingeJoint, JointMotor};
/// use glam::Vec3;
///
/// let windmill = HingeJoint::about(Vec3::Z).with_motor(JointMotor::new(1.5, 200.0));
/// assert_eq!(windmill.motor.unwrap().target_velocity, 1.5);
/// ```
#[derive(Data, Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "bake", derive(Fields))]
#[non_exhaustive]
pub struct JointMotor {
    /// Radians or metres per second. Scene text gives a hinge's in degrees.
    pub target_velocity: f32,
    /// The most torque or force that it uses.
    #[cfg_attr(feature = "bake", field(default = f32::MAX, range = 0.0..))]
    pub force: f32,
}

impl JointMotor {
    /// A motor from both its values.
    pub const fn new(target_velocity: f32, force: f32) -> Self {
        Self { target_velocity, force }
    }
}

/// Pulls a hinge or a slider towards one position.
///
/// ```
/// use dotwork_physics::{HingeJoint, JointSpring};
/// use glam::Vec3;
///
/// let swing_door = HingeJoint::about(Vec3::Y).with_spring(JointSpring::new(0.0, 40.0, 5.0));
/// assert_eq!(swing_door.spring.unwrap().damper, 5.0);
/// ```
#[derive(Data, Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "bake", derive(Fields))]
#[non_exhaustive]
pub struct JointSpring {
    /// Radians or metres from where the joint took hold. Scene text gives a hinge's in degrees.
    pub target_position: f32,
    /// The torque for each radian away from there, or the force for each metre.
    #[cfg_attr(feature = "bake", field(range = 0.0..))]
    pub spring: f32,
    /// The torque or force that resists each unit of speed.
    #[cfg_attr(feature = "bake", field(range = 0.0..))]
    pub damper: f32,
}

impl JointSpring {
    /// A spring from all its values.
    pub const fn new(target_position: f32, spring: f32, damper: f32) -> Self {
        Self { target_position, spring, damper }
    }
}

/// Tells apart the joints of one entity.
#[derive(Data, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum JointKind {
    Fixed,
    Hinge,
    Spring,
    Ball,
    Slider,
}

/// The settings that decide where a joint takes hold. Entities are kept as numbers so that copying
/// an entity does not remap them, and the copy's joint takes hold anew.
#[derive(Data, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Attachment {
    pub body: u64,
    pub connected: u64,
    pub anchor: Vec3,
    pub axis: Vec3,
    pub connected_anchor: Option<Vec3>,
}

/// Where a joint has taken hold. It lives in the component, so a sleeping joint costs a snapshot
/// nothing.
#[derive(Data, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Hold {
    /// It lapses when these change.
    pub made_for: Attachment,
    /// The connected body, or `None` for the world.
    pub other: Option<u64>,
    /// The joint's origin and axis in that body's space.
    pub frame: Place,
}

/// What a joint allows, in terms that fit all five kinds.
#[derive(Data, Clone, Copy, Default, PartialEq)]
pub(crate) struct Freedom {
    /// About or along the axis. For a spring joint, the distances between which it is slack.
    pub limits: Option<[f32; 2]>,
    pub swing_limit: Option<f32>,
    pub motor: Option<JointMotor>,
    pub spring: Option<JointSpring>,
    pub break_force: f32,
    pub break_torque: f32,
    pub enable_collision: bool,
}

impl Freedom {
    pub fn is_valid(&self) -> bool {
        let is_size = |value: f32| (0.0..f32::INFINITY).contains(&value);
        self.limits.is_none_or(|[low, high]| low <= high && low.is_finite() && high.is_finite())
            && self.swing_limit.is_none_or(is_size)
            && self.motor.is_none_or(|it| it.target_velocity.is_finite() && it.force >= 0.0)
            && self.spring.is_none_or(|it| {
                it.target_position.is_finite() && is_size(it.spring) && is_size(it.damper)
            })
            && self.break_force >= 0.0
            && self.break_torque >= 0.0
    }

    pub fn can_break(&self) -> bool {
        self.break_force.min(self.break_torque) < f32::INFINITY
    }
}

/// A joint component.
pub(crate) trait Joint: Enableable + Copy {
    const KIND: JointKind;

    fn attachment(&self, body: Entity) -> Attachment;

    fn freedom(&self) -> Freedom;

    fn hold(&self) -> Option<Hold>;

    fn set_hold(&mut self, hold: Option<Hold>);
}

/// Declares joints, each with the fields and methods that all have.
macro_rules! joints {
    ($(
        $(#[$meta:meta])*
        $joint:ident as $kind:ident, $name:literal {
            $($(#[$doc:meta])* $field:ident: $type:ty = $default:expr,)*
        }
        |$this:ident| ($axis:expr, $freedom:expr);
    )*) => {$(
        $(#[$meta])*
        #[derive(dotwork_ecs::Component, Clone, Copy, Debug, PartialEq)]
        #[component(enableable, name = $name)]
        #[non_exhaustive]
        pub struct $joint {
            /// The other body, or an entity below it. The null entity, or one with no body, stands
            /// for the world. The joint does nothing while this is destroyed or inactive.
            pub connected: Entity,
            /// The joint's origin, in its entity's local space.
            pub anchor: Vec3,
            /// The point that `anchor` is tied to, in the local space of `connected` or in the
            /// world. Without one it is wherever `anchor` is when the joint takes hold.
            pub connected_anchor: Option<Vec3>,
            $($(#[$doc])* pub $field: $type,)*
            /// The force in newtons above which it breaks, and is switched off.
            pub break_force: f32,
            /// The torque in newton metres above which it breaks.
            pub break_torque: f32,
            /// Whether the two bodies collide with each other.
            pub enable_collision: bool,
            hold: Option<Hold>,
        }

        /// It ties its entity's origin to the world, and never breaks.
        impl Default for $joint {
            fn default() -> Self {
                Self {
                    connected: Entity::NULL,
                    anchor: Vec3::ZERO,
                    connected_anchor: None,
                    $($field: $default,)*
                    break_force: f32::INFINITY,
                    break_torque: f32::INFINITY,
                    enable_collision: false,
                    hold: None,
                }
            }
        }

        impl $joint {
            /// This joint, tied to `connected`.
            #[must_use]
            pub fn connected_to(self, connected: Entity) -> Self {
                Self { connected, ..self }
            }

            /// This joint with its origin somewhere else.
            #[must_use]
            pub fn with_anchor(self, anchor: Vec3) -> Self {
                Self { anchor, ..self }
            }

            /// This joint, breaking above `force` newtons.
            #[must_use]
            pub fn breaking_at(self, force: f32) -> Self {
                Self { break_force: force, ..self }
            }
        }

        impl Joint for $joint {
            const KIND: JointKind = JointKind::$kind;

            fn attachment(&$this, body: Entity) -> Attachment {
                Attachment {
                    body: body.to_bits(),
                    connected: $this.connected.to_bits(),
                    anchor: $this.anchor,
                    axis: $axis,
                    connected_anchor: $this.connected_anchor,
                }
            }

            fn freedom(&$this) -> Freedom {
                let Self { break_force, break_torque, enable_collision, .. } = *$this;
                Freedom { break_force, break_torque, enable_collision, ..$freedom }
            }

            fn hold(&self) -> Option<Hold> {
                self.hold
            }

            fn set_hold(&mut self, hold: Option<Hold>) {
                self.hold = hold;
            }
        }
    )*};
}

joints! {
    /// Keeps two bodies in the same relative pose.
    ///
    /// ```
    /// # use dotwork_physics::{FixedJoint, Rigidbody};
    /// # use dotwork_transform::LocalTransform;
    /// # let mut world = dotwork_ecs::World::new();
    /// let shaft = world.spawn((LocalTransform::IDENTITY, Rigidbody::new(1.0)));
    /// let weld = FixedJoint::default().connected_to(shaft).breaking_at(500.0);
    /// world.spawn((LocalTransform::from_xyz(0.0, 1.0, 0.0), Rigidbody::new(4.0), weld));
    /// ```
    FixedJoint as Fixed, "dotwork:FixedJoint" {}
    |self| (Vec3::X, Freedom::default());

    /// Lets a body turn about one axis, like a door or a wheel.
    ///
    /// ```
    /// # use dotwork_physics::{HingeJoint, Rigidbody};
    /// # use dotwork_transform::LocalTransform;
    /// # use glam::Vec3;
    /// # let mut world = dotwork_ecs::World::new();
    /// let hinge = HingeJoint::about(Vec3::Y).with_anchor(Vec3::X * -0.5).with_limits(0.0, 1.6);
    /// world.spawn((LocalTransform::IDENTITY, Rigidbody::new(20.0), hinge));
    /// ```
    HingeJoint as Hinge, "dotwork:HingeJoint" {
        /// The axis, in its entity's local space.
        axis: Vec3 = Vec3::X,
        /// The least and the greatest angle, in radians.
        limits: Option<[f32; 2]> = None,
        /// What turns it.
        motor: Option<JointMotor> = None,
        /// What pulls it back, unless it has a motor.
        spring: Option<JointSpring> = None,
    }
    |self| (self.axis, Freedom::driven(self.limits, self.motor, self.spring));

    /// Pulls or pushes on two points when they are too far apart or too close.
    ///
    /// ```
    /// # use dotwork_physics::{Rigidbody, SpringJoint};
    /// # use dotwork_transform::LocalTransform;
    /// # let mut world = dotwork_ecs::World::new();
    /// let mut bungee = SpringJoint::new(80.0, 4.0);
    /// bungee.max_distance = 10.0;
    /// world.spawn((LocalTransform::from_xyz(0.0, 40.0, 0.0), Rigidbody::new(70.0), bungee));
    /// ```
    SpringJoint as Spring, "dotwork:SpringJoint" {
        /// Newtons for each metre beyond the distances below.
        spring: f32 = 10.0,
        /// Newtons for each metre per second.
        damper: f32 = 0.2,
        /// It pushes when the points are closer than this.
        min_distance: f32 = 0.0,
        /// It pulls when they are further apart than this.
        max_distance: f32 = 0.0,
    }
    |self| (Vec3::X, Freedom::driven(
        Some([self.min_distance, self.max_distance]),
        None,
        Some(JointSpring::new(0.0, self.spring, self.damper)),
    ));

    /// Lets a body turn freely about one point, like a shoulder or a link of a chain.
    ///
    /// ```
    /// # use dotwork_physics::{BallJoint, Rigidbody};
    /// # use dotwork_transform::LocalTransform;
    /// # use glam::Vec3;
    /// # let mut world = dotwork_ecs::World::new();
    /// let mut socket = BallJoint::default().with_anchor(Vec3::Y);
    /// (socket.axis, socket.swing_limit) = (Vec3::Y, Some(0.5));
    /// world.spawn((LocalTransform::IDENTITY, Rigidbody::new(2.0), socket));
    /// ```
    BallJoint as Ball, "dotwork:BallJoint" {
        /// The axis that the limits are about, in its entity's local space.
        axis: Vec3 = Vec3::X,
        /// How far the axis may tilt in any direction, in radians.
        swing_limit: Option<f32> = None,
        /// The least and the greatest angle about the axis, in radians.
        twist_limits: Option<[f32; 2]> = None,
    }
    |self| (self.axis, Freedom {
        limits: self.twist_limits,
        swing_limit: self.swing_limit,
        ..Freedom::default()
    });

    /// Lets a body move along one axis without turning, like a drawer or a piston.
    ///
    /// ```
    /// # use dotwork_physics::{JointMotor, Rigidbody, SliderJoint};
    /// # use dotwork_transform::LocalTransform;
    /// # use glam::Vec3;
    /// # let mut world = dotwork_ecs::World::new();
    /// let piston = SliderJoint::along(Vec3::Y).with_limits(0.0, 2.0);
    /// let piston = piston.with_motor(JointMotor::new(0.5, 900.0));
    /// world.spawn((LocalTransform::IDENTITY, Rigidbody::new(10.0), piston));
    /// ```
    SliderJoint as Slider, "dotwork:SliderJoint" {
        /// The axis, in its entity's local space.
        axis: Vec3 = Vec3::X,
        /// The least and the greatest offset, in metres.
        limits: Option<[f32; 2]> = None,
        /// What moves it.
        motor: Option<JointMotor> = None,
        /// What pulls it back, unless it has a motor.
        spring: Option<JointSpring> = None,
    }
    |self| (self.axis, Freedom::driven(self.limits, self.motor, self.spring));
}

impl Freedom {
    fn driven(
        limits: Option<[f32; 2]>,
        motor: Option<JointMotor>,
        spring: Option<JointSpring>,
    ) -> Self {
        Self { limits, motor, spring, ..Self::default() }
    }
}

impl SpringJoint {
    /// A spring of this stiffness and damping.
    pub fn new(spring: f32, damper: f32) -> Self {
        Self { spring, damper, ..Self::default() }
    }
}

macro_rules! joints_with_one_axis {
    ($($joint:ident::$constructor:ident),*) => {$(
        impl $joint {
            /// A joint to the world with this axis.
            pub fn $constructor(axis: Vec3) -> Self {
                Self { axis, ..Self::default() }
            }

            /// This joint with [`limits`](Self::limits).
            #[must_use]
            pub fn with_limits(self, least: f32, greatest: f32) -> Self {
                Self { limits: Some([least, greatest]), ..self }
            }

            /// This joint with a motor.
            #[must_use]
            pub fn with_motor(self, motor: JointMotor) -> Self {
                Self { motor: Some(motor), ..self }
            }

            /// This joint with a spring.
            #[must_use]
            pub fn with_spring(self, spring: JointSpring) -> Self {
                Self { spring: Some(spring), ..self }
            }
        }
    )*};
}

joints_with_one_axis!(HingeJoint::about, SliderJoint::along);
