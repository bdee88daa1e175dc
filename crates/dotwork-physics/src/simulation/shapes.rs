//! From a collider component and a matrix to the rigid shape that rapier needs.

use dotwork_ecs::{Component, Data};
use dotwork_transform::LocalToWorld;
use dotwork_transform::math::normalize_rotation;
use glam::{Mat4, Vec3};
use rapier3d::prelude::SharedShape;

use super::convert::Convert;
use super::memory::{Place, is_rigid};
use crate::{BoxCollider, CapsuleCollider, SphereCollider};

/// Tells apart the colliders of one entity.
#[derive(Data, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Box,
    Sphere,
    Capsule,
}

/// Any of the three shapes, as a box of `half_extents` that is padded by `radius`.
#[derive(Data, Clone, Copy, PartialEq)]
pub(super) struct Solid {
    half_extents: Vec3,
    radius: f32,
    /// Relative to its body, or to the world.
    pub place: Place,
}

impl Solid {
    pub fn is_valid(&self) -> bool {
        let Self { half_extents, radius, place } = *self;
        (half_extents.length_squared() + radius * radius + place.0.length_squared()).is_finite()
            && half_extents.min_element().min(radius) >= 0.0
            && is_rigid(place)
    }

    /// Whether they differ by no more than the rounding that comes and goes as their body turns.
    pub fn is_nearly(&self, other: &Self) -> bool {
        let slack = (self.half_extents.max_element() + self.radius) * 1e-5;
        let ((position, rotation), theirs) = (self.place, other.place);
        self.half_extents.abs_diff_eq(other.half_extents, slack)
            && (self.radius - other.radius).abs() <= slack
            && position.abs_diff_eq(theirs.0, position.abs().max_element() * 1e-5)
            && [theirs.1, -theirs.1].iter().any(|&it| rotation.abs_diff_eq(it, 1e-5))
    }

    pub fn shape(&self, kind: Kind) -> SharedShape {
        let Self { half_extents: half, radius, .. } = *self;
        match kind {
            Kind::Box => SharedShape::cuboid(half.x, half.y, half.z),
            Kind::Capsule if half != Vec3::ZERO => {
                SharedShape::capsule(-half.convert(), half.convert(), radius)
            }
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
        let place = (matrix.transform_point(self.center()), normalize_rotation(matrix.rotation()));
        Solid { half_extents, radius, place }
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
