//! The authoring types that differ from the components that they bake to: they refer to objects and
//! files, and give angles in degrees. In scenes each has its component's name.
//!
//! ```
//! use dotwork_authoring::{Loader, MemoryFiles};
//! use dotwork_bake::Bakery;
//!
//! let door = r#"
//! [[object]]
//! name = "Door"
//! Rigidbody = { mass = 20 }
//! MeshCollider = { mesh = "cube", convex = true }
//! HingeJoint = { anchor = [-0.5, 0, 0], axis = [0, 1, 0], limits = [0, 110] }
//! "#;
//! let mut bakery = Bakery::new(Loader::new(MemoryFiles::new().with("door.toml", door)));
//! dotwork_physics::add_bakers(&mut bakery)?;
//! bakery.bake("door.toml")?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use dotwork_authoring::{Authoring, ObjectRef};
use dotwork_bake::{Bake, BakeError, Baker, TransformUsage};
use dotwork_graphics::MeshSource;
use glam::Vec3;

use super::{bake_collider, extra_entity, is_first};
use crate::joint::Joint;
use crate::{
    BallJoint, CharacterController, FixedJoint, HingeJoint, JointMotor, JointSpring, LayerMask,
    MeshCollider, Rigidbody, SliderJoint, SpringJoint,
};

/// Bakes to a [`MeshCollider`].
#[derive(Authoring, Clone, Debug, PartialEq)]
#[fields(name = "dotwork:MeshCollider")]
#[non_exhaustive]
pub struct MeshColliderAuthoring {
    /// A built-in shape or a mesh in a model. Without one it is the mesh that the object is drawn with.
    pub mesh: Option<MeshSource>,
    /// Whether it is the smallest convex shape around the mesh.
    pub convex: bool,
    /// Whether it only reports overlaps, and stops nothing.
    pub is_trigger: bool,
    /// The layers that it passes through.
    pub exclude_layers: LayerMask,
}

impl Bake for MeshColliderAuthoring {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let (&Self { convex, is_trigger, exclude_layers, .. }, object) = (self, baker.object());
        let mesh = match &self.mesh {
            Some(MeshSource::None) => return Ok(()),
            Some(source) => source.load(baker.files())?,
            None if is_first(self, baker) => None,
            None => {
                return Err(BakeError::new(
                    "only an object's first `MeshCollider` can use its own mesh",
                )
                .with_remedy("give this one a `mesh`"));
            }
        };
        let is_dynamic =
            || object.component_in_parents::<Rigidbody>().is_some_and(|it| !it.1.is_kinematic);
        if !convex && (is_trigger || is_dynamic()) {
            baker.warn(
                "a trigger or a dynamic body uses its mesh's convex hull; write `convex = true` to say so",
            );
        }
        bake_collider(self, MeshCollider { mesh, convex, is_trigger, exclude_layers }, baker)
    }
}

/// Bakes to a [`CharacterController`].
#[derive(Authoring, Clone, Debug, PartialEq)]
#[fields(name = "dotwork:CharacterController")]
#[non_exhaustive]
pub struct CharacterControllerAuthoring {
    /// The capsule's radius.
    #[field(default = 0.5, range = 0.0001..=1e6)]
    pub radius: f32,
    /// Its length from tip to tip.
    #[field(default = 2.0, range = 0.0..=1e6)]
    pub height: f32,
    /// Its middle, in local space.
    pub center: Vec3,
    /// The highest step that it walks up.
    #[field(default = 0.3, range = 0.0..=1e6)]
    pub step_offset: f32,
    /// The steepest slope that it stands on, in degrees.
    #[field(default = 45.0, range = 0.0..=180.0)]
    pub slope_limit: f32,
    /// The gap that it keeps around itself.
    #[field(default = 0.02, range = 0.0001..=1e6)]
    pub skin_width: f32,
    /// The layers that it passes through.
    pub exclude_layers: LayerMask,
}

impl Bake for CharacterControllerAuthoring {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let mut it = CharacterController::new(self.radius, self.height).with_center(self.center);
        (it.step_offset, it.slope_limit) = (self.step_offset, self.slope_limit.to_radians());
        (it.skin_width, it.exclude_layers) = (self.skin_width, self.exclude_layers);
        let entity = baker.entity(TransformUsage::DYNAMIC);
        baker.add(entity, it)
    }
}

fn bake_joint(
    source: &impl Authoring,
    joint: impl Joint + dotwork_ecs::Component,
    baker: &mut Baker<'_>,
) -> Result<(), BakeError> {
    let object = baker.object();
    let is_character = || object.component_in_parents::<CharacterControllerAuthoring>().is_some();
    let entity = baker.entity(TransformUsage::RENDERABLE);
    let attachment = joint.attachment(entity);
    let (cause, remedy) = if object.component_in_parents::<Rigidbody>().is_none() && !is_character()
    {
        ("the joint has no body to hold", "add a `Rigidbody` to its object")
    } else if attachment.connected == attachment.body {
        ("the joint is connected to its own object", "name another object, or none for the world")
    } else if attachment.axis.try_normalize().is_none() {
        ("the joint's `axis` is zero", "give it a direction, such as [0, 1, 0]")
    } else if !joint.freedom().is_valid() {
        ("the joint's limits or distances are out of order", "put the smaller one first")
    } else {
        let entity = extra_entity(source, baker).unwrap_or(entity);
        return baker.add(entity, joint);
    };
    Err(BakeError::new(cause).with_remedy(remedy))
}

/// Declares joints' authoring types, each with the fields that all have. The block sets the others.
macro_rules! joints {
    ($(
        $authoring:ident for $joint:ident, $name:literal {
            $($(#[$($meta:tt)*])* $field:ident: $type:ty,)*
        }
        |$this:ident, $made:ident| $finish:block
    )*) => {$(
        #[doc = concat!("Bakes to a [`", stringify!($joint), "`].")]
        #[derive(Authoring, Clone, Debug, PartialEq)]
        #[fields(name = $name)]
        #[non_exhaustive]
        pub struct $authoring {
            /// The other body's object. Without one the joint is tied to the world.
            pub connected: ObjectRef,
            /// The joint's origin, in its object's space.
            pub anchor: Vec3,
            /// The point that it is tied to, in the space of `connected` or in the world. Without one
            /// it is where `anchor` starts.
            pub connected_anchor: Option<Vec3>,
            $($(#[$($meta)*])* pub $field: $type,)*
            /// The force in newtons above which it breaks.
            #[field(range = 0.0..)]
            pub break_force: Option<f32>,
            /// The torque in newton metres above which it breaks.
            #[field(range = 0.0..)]
            pub break_torque: Option<f32>,
            /// Whether the two bodies collide with each other.
            pub enable_collision: bool,
        }

        impl Bake for $authoring {
            fn bake(&$this, baker: &mut Baker<'_>) -> Result<(), BakeError> {
                let connected = baker.entity_of($this.connected, TransformUsage::RENDERABLE);
                let mut $made = $joint::default().connected_to(connected).with_anchor($this.anchor);
                $made.connected_anchor = $this.connected_anchor;
                $made.break_force = $this.break_force.unwrap_or(f32::INFINITY);
                $made.break_torque = $this.break_torque.unwrap_or(f32::INFINITY);
                $made.enable_collision = $this.enable_collision;
                $finish
                bake_joint($this, $made, baker)
            }
        }
    )*};
}

fn in_radians(limits: Option<[f32; 2]>) -> Option<[f32; 2]> {
    limits.map(|limits| limits.map(f32::to_radians))
}

joints! {
    FixedJointAuthoring for FixedJoint, "dotwork:FixedJoint" {}
    |self, joint| {}

    HingeJointAuthoring for HingeJoint, "dotwork:HingeJoint" {
        /// The axis, in its object's space.
        #[field(default = Vec3::X)]
        axis: Vec3,
        /// The least and the greatest angle, in degrees.
        #[field(range = -180.0..=180.0)]
        limits: Option<[f32; 2]>,
        /// What turns it, at so many degrees a second.
        motor: Option<JointMotor>,
        /// What pulls it to an angle in degrees, unless it has a motor.
        spring: Option<JointSpring>,
    }
    |self, joint| {
        (joint.axis, joint.limits) = (self.axis, in_radians(self.limits));
        joint.motor = self.motor.map(|it| JointMotor::new(it.target_velocity.to_radians(), it.force));
        joint.spring =
            self.spring.map(|it| JointSpring::new(it.target_position.to_radians(), it.spring, it.damper));
    }

    SpringJointAuthoring for SpringJoint, "dotwork:SpringJoint" {
        /// Newtons for each metre beyond the distances below.
        #[field(default = 10.0, range = 0.0..)]
        spring: f32,
        /// Newtons for each metre per second.
        #[field(default = 0.2, range = 0.0..)]
        damper: f32,
        /// It pushes when the points are closer than this.
        #[field(range = 0.0..)]
        min_distance: f32,
        /// It pulls when they are further apart than this.
        #[field(range = 0.0..)]
        max_distance: f32,
    }
    |self, joint| {
        (joint.spring, joint.damper) = (self.spring, self.damper);
        (joint.min_distance, joint.max_distance) = (self.min_distance, self.max_distance);
    }

    BallJointAuthoring for BallJoint, "dotwork:BallJoint" {
        /// The axis that the limits are about, in its object's space.
        #[field(default = Vec3::X)]
        axis: Vec3,
        /// How far the axis may tilt in any direction, in degrees.
        #[field(range = 0.0..=180.0)]
        swing_limit: Option<f32>,
        /// The least and the greatest angle about the axis, in degrees.
        #[field(range = -180.0..=180.0)]
        twist_limits: Option<[f32; 2]>,
    }
    |self, joint| {
        (joint.axis, joint.twist_limits) = (self.axis, in_radians(self.twist_limits));
        joint.swing_limit = self.swing_limit.map(f32::to_radians);
    }

    SliderJointAuthoring for SliderJoint, "dotwork:SliderJoint" {
        /// The axis, in its object's space.
        #[field(default = Vec3::X)]
        axis: Vec3,
        /// The least and the greatest offset, in metres.
        limits: Option<[f32; 2]>,
        /// What moves it.
        motor: Option<JointMotor>,
        /// What pulls it back, unless it has a motor.
        spring: Option<JointSpring>,
    }
    |self, joint| {
        (joint.axis, joint.limits) = (self.axis, self.limits);
        (joint.motor, joint.spring) = (self.motor, self.spring);
    }
}
