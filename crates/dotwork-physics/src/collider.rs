//! The shapes with which entities touch. Unity's counterparts have the same names.
//!
//! A collider belongs to the nearest `Rigidbody` on its entity or above it, and is static if there is
//! none. Sizes are in the entity's local space, so they grow with its scale.

#[cfg(feature = "bake")]
use dotwork_authoring::{Authoring, Fields};
use dotwork_ecs::{Component, Data};
use glam::Vec3;

/// A box along the entity's axes. It can be switched off with `set_enabled`.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(enableable)]
#[cfg_attr(feature = "bake", derive(Authoring), fields(default))]
#[non_exhaustive]
pub struct BoxCollider {
    /// The whole length of each side.
    pub size: Vec3,
    /// Its middle, in local space.
    pub center: Vec3,
    /// Whether it only reports overlaps, and stops nothing.
    pub is_trigger: bool,
}

/// A sphere, which grows with the largest of the entity's scales. It can be switched off with
/// `set_enabled`.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(enableable)]
#[cfg_attr(feature = "bake", derive(Authoring), fields(default))]
#[non_exhaustive]
pub struct SphereCollider {
    /// Its radius.
    pub radius: f32,
    /// Its middle, in local space.
    pub center: Vec3,
    /// Whether it only reports overlaps, and stops nothing.
    pub is_trigger: bool,
}

/// A cylinder with round ends. Its radius grows with the larger of the entity's scales across it. It
/// can be switched off with `set_enabled`.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(enableable)]
#[cfg_attr(feature = "bake", derive(Authoring), fields(default))]
#[non_exhaustive]
pub struct CapsuleCollider {
    /// The radius of the cylinder and its ends.
    pub radius: f32,
    /// Its length from tip to tip. At twice the radius or less it is a sphere.
    pub height: f32,
    /// The local axis along which it lies.
    pub direction: Axis,
    /// Its middle, in local space.
    pub center: Vec3,
    /// Whether it only reports overlaps, and stops nothing.
    pub is_trigger: bool,
}

/// One of an entity's local axes.
#[derive(Data, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "bake", derive(Fields))]
#[non_exhaustive]
pub enum Axis {
    /// Right.
    X,
    /// Up.
    #[default]
    Y,
    /// Forward.
    Z,
}

/// The surface of the colliders on its entity. Where two touch, the mean of their values applies.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "bake", derive(Authoring), fields(default))]
#[non_exhaustive]
pub struct PhysicsMaterial {
    /// How much it resists sliding: 0 is ice. Without a material it is 0.6.
    #[cfg_attr(feature = "bake", field(range = 0.0..))]
    pub friction: f32,
    /// The share of its speed that a body keeps when it rebounds. Without a material it is 0.
    #[cfg_attr(feature = "bake", field(range = 0.0..=1.0))]
    pub bounciness: f32,
}

impl BoxCollider {
    /// A solid box around the entity's origin.
    pub const fn new(size: Vec3) -> Self {
        Self { size, center: Vec3::ZERO, is_trigger: false }
    }
}

impl SphereCollider {
    /// A solid sphere around the entity's origin.
    pub const fn new(radius: f32) -> Self {
        Self { radius, center: Vec3::ZERO, is_trigger: false }
    }
}

impl CapsuleCollider {
    /// A solid, upright capsule around the entity's origin.
    pub const fn new(radius: f32, height: f32) -> Self {
        Self { radius, height, direction: Axis::Y, center: Vec3::ZERO, is_trigger: false }
    }

    /// This capsule along another axis.
    #[must_use]
    pub const fn along(self, direction: Axis) -> Self {
        Self { direction, ..self }
    }
}

impl PhysicsMaterial {
    /// A surface from both its values.
    pub const fn new(friction: f32, bounciness: f32) -> Self {
        Self { friction, bounciness }
    }
}

impl Default for PhysicsMaterial {
    fn default() -> Self {
        Self::new(0.6, 0.0)
    }
}

macro_rules! colliders {
    ($($collider:ident $defaults:tt),*) => {$(
        impl $collider {
            /// This collider with its middle somewhere else.
            #[must_use]
            pub const fn with_center(self, center: Vec3) -> Self {
                Self { center, ..self }
            }

            /// This collider as a trigger.
            #[must_use]
            pub const fn into_trigger(self) -> Self {
                Self { is_trigger: true, ..self }
            }
        }

        /// It fits the built-in mesh of the same shape.
        impl Default for $collider {
            fn default() -> Self {
                Self::new $defaults
            }
        }
    )*};
}

colliders!(BoxCollider(Vec3::ONE), SphereCollider(0.5), CapsuleCollider(0.5, 2.0));
