//! The shapes with which entities touch. Unity's counterparts have the same names.
//!
//! A collider belongs to the nearest `Rigidbody` on its entity or above it, and is static if there is
//! none. Sizes are in the entity's local space, so they grow with its scale.

#[cfg(feature = "bake")]
use dotwork_authoring::{Authoring, Fields};
use dotwork_ecs::{Blob, Component, Data};
use dotwork_graphics::Mesh;
use glam::Vec3;

use crate::LayerMask;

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
    /// The layers that it passes through, whatever the collision matrix says.
    pub exclude_layers: LayerMask,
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
    /// The layers that it passes through, whatever the collision matrix says.
    pub exclude_layers: LayerMask,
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
    /// The layers that it passes through, whatever the collision matrix says.
    pub exclude_layers: LayerMask,
}

/// The triangles of a mesh, or their convex hull. It can be switched off with `set_enabled`.
///
/// Triangles have no inside, so a trigger and a collider on a dynamic body always use the hull.
///
/// ```
/// use dotwork_ecs::{Blob, World};
/// use dotwork_graphics::Mesh;
/// use dotwork_physics::{MeshCollider, Physics};
/// use dotwork_transform::LocalTransform;
/// use glam::Vec3;
///
/// let mut world = World::new();
/// dotwork_physics::install(&mut world);
/// let ramp = Mesh::builder(vec![Vec3::ZERO, Vec3::new(0.0, 4.0, 4.0), Vec3::X * 4.0], vec![0, 1, 2]);
/// world.spawn((LocalTransform::IDENTITY, MeshCollider::new(Blob::new(ramp.build()?))));
/// world.update(0.02)?;
/// let hit = world.resource::<Physics>().raycast(Vec3::new(1.0, 9.0, 1.0), Vec3::NEG_Y, 20.0);
/// assert!((hit.unwrap().point.y - 1.0).abs() < 1e-4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq)]
#[component(enableable, name = "dotwork:MeshCollider")]
#[non_exhaustive]
pub struct MeshCollider {
    /// The mesh. Without one it is the entity's `RenderMesh`, for as long as the entity has that.
    pub mesh: Option<Blob<Mesh>>,
    /// Whether it is the smallest convex shape around the mesh.
    pub convex: bool,
    /// Whether it only reports overlaps, and stops nothing.
    pub is_trigger: bool,
    /// The layers that it passes through, whatever the collision matrix says.
    pub exclude_layers: LayerMask,
}

impl MeshCollider {
    /// A solid surface of these triangles.
    pub fn new(mesh: Blob<Mesh>) -> Self {
        Self { mesh: Some(mesh), ..Self::default() }
    }

    /// This collider as its mesh's convex hull.
    #[must_use]
    pub fn into_convex(self) -> Self {
        Self { convex: true, ..self }
    }

    /// This collider as a trigger.
    #[must_use]
    pub fn into_trigger(self) -> Self {
        Self { is_trigger: true, ..self }
    }

    /// This collider, passing through `layers`.
    #[must_use]
    pub fn excluding(self, layers: LayerMask) -> Self {
        Self { exclude_layers: layers, ..self }
    }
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
        Self { size, center: Vec3::ZERO, is_trigger: false, exclude_layers: LayerMask::NONE }
    }
}

impl SphereCollider {
    /// A solid sphere around the entity's origin.
    pub const fn new(radius: f32) -> Self {
        Self { radius, center: Vec3::ZERO, is_trigger: false, exclude_layers: LayerMask::NONE }
    }
}

impl CapsuleCollider {
    /// A solid, upright capsule around the entity's origin.
    pub const fn new(radius: f32, height: f32) -> Self {
        Self {
            radius,
            height,
            direction: Axis::Y,
            center: Vec3::ZERO,
            is_trigger: false,
            exclude_layers: LayerMask::NONE,
        }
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

            /// This collider, passing through `layers`.
            #[must_use]
            pub const fn excluding(self, layers: LayerMask) -> Self {
                Self { exclude_layers: layers, ..self }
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
