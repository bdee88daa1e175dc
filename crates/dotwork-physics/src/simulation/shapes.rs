//! From a collider component and a matrix to the rigid shape that rapier needs.

use dotwork_ecs::Component;
use dotwork_transform::LocalToWorld;
use glam::{Mat4, Vec3};
use rapier3d::prelude::{Pose, SharedShape, Vector};
use serde::{Deserialize, Serialize};

use super::convert::Convert;
use crate::{BoxCollider, CapsuleCollider, SphereCollider};

/// Tells apart the colliders of one entity.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Kind {
    Box,
    Sphere,
    Capsule,
}

/// Any of the three shapes, as a box of `half_extents` that is padded by `radius`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Solid {
    half_extents: Vector,
    radius: f32,
    /// Relative to its body, or to the world.
    pub pose: Pose,
}

impl Solid {
    pub fn is_finite(&self) -> bool {
        let Self { half_extents, radius, pose } = self;
        (half_extents.length_squared() + radius * radius + pose.translation.length_squared())
            .is_finite()
            && pose.rotation.is_finite()
    }

    /// Whether they differ by no more than the rounding that comes and goes as a body turns.
    pub fn has_shape_of(&self, other: &Self) -> bool {
        let slack = (self.half_extents.max_element() + self.radius) * 1e-5;
        self.half_extents.abs_diff_eq(other.half_extents, slack)
            && (self.radius - other.radius).abs() <= slack
    }

    /// As [`has_shape_of`](Self::has_shape_of), for the pose relative to a body.
    pub fn has_place_of(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.pose, other.pose);
        ours.translation
            .abs_diff_eq(theirs.translation, ours.translation.abs().max_element() * 1e-5)
            && [theirs.rotation, -theirs.rotation]
                .iter()
                .any(|&it| ours.rotation.abs_diff_eq(it, 1e-5))
    }

    pub fn shape(&self, kind: Kind) -> SharedShape {
        let Self { half_extents: half, radius, .. } = *self;
        match kind {
            Kind::Box => SharedShape::cuboid(half.x, half.y, half.z),
            Kind::Capsule if half != Vector::ZERO => SharedShape::capsule(-half, half, radius),
            Kind::Sphere | Kind::Capsule => SharedShape::ball(radius),
        }
    }
}

/// A collider component.
pub(super) trait Shaped: Component + Copy {
    const KIND: Kind;

    fn center(&self) -> Vec3;

    fn is_trigger(&self) -> bool;

    /// Its half extents and radius under `scale`, which is not negative.
    fn scaled(&self, scale: Vec3) -> (Vec3, f32);

    /// Its shape under `matrix`, less any shear.
    fn solid(&self, matrix: Mat4) -> Solid {
        let matrix = LocalToWorld(matrix);
        let (half_extents, radius) = self.scaled(matrix.scale().abs());
        let pose = (matrix.transform_point(self.center()), matrix.rotation()).convert();
        Solid { half_extents: half_extents.convert(), radius, pose }
    }
}

macro_rules! shaped {
    ($($collider:ident as $kind:ident, |$this:ident, $scale:ident| $scaled:expr;)*) => {$(
        impl Shaped for $collider {
            const KIND: Kind = Kind::$kind;

            fn center(&self) -> Vec3 {
                self.center
            }

            fn is_trigger(&self) -> bool {
                self.is_trigger
            }

            fn scaled(&$this, $scale: Vec3) -> (Vec3, f32) {
                $scaled
            }
        }
    )*};
}

shaped! {
    BoxCollider as Box, |self, scale| (self.size.abs() * scale / 2.0, 0.0);
    SphereCollider as Sphere, |self, scale| (Vec3::ZERO, self.radius.abs() * scale.max_element());
    CapsuleCollider as Capsule, |self, scale| {
        let along = Vec3::AXES[self.direction as usize];
        let radius = self.radius.abs() * (scale * (1.0 - along)).max_element();
        let straight = self.height.abs() * scale.dot(along) / 2.0 - radius;
        // Unlike `max`, this keeps a NaN for the caller to find.
        (along * straight.clamp(0.0, f32::INFINITY), radius)
    };
}
