//! The two matrix components. Unity's counterparts have the same names.

use bytemuck::{Pod, Zeroable};
use dotwork_ecs::Component;
use glam::{Mat4, Quat, Vec3};

use crate::math::matrix::mul_direction;
use crate::math::rotation::direction;
use crate::math::{affine_inverse, look_rotation};

/// The matrix from an entity's local space to the world, as of the last transform update.
///
/// The systems that [`install`](crate::install) adds write it for each entity that also has a
/// [`LocalTransform`](crate::LocalTransform). On other entities it keeps the value that you give
/// it.
///
/// ```
/// use dotwork::prelude::*;
///
/// let mut world = World::new();
/// dotwork::transform::install(&mut world);
/// let cannon = world.spawn((LocalTransform::from_xyz(4.0, 0.0, 0.0), LocalToWorld::IDENTITY));
/// world.update(0.02)?;
///
/// let muzzle = world.get::<LocalToWorld>(cannon)?.transform_point(Vec3::Z);
/// assert_eq!(muzzle, Vec3::new(4.0, 0.0, 1.0));
/// # Ok::<(), BoxError>(())
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[component(hinted)]
#[repr(transparent)]
pub struct LocalToWorld(pub Mat4);

impl LocalToWorld {
    /// At the origin, unrotated and of scale one.
    pub const IDENTITY: Self = Self(Mat4::IDENTITY);

    /// The position in the world.
    #[inline]
    pub fn position(&self) -> Vec3 {
        self.0.w_axis.truncate()
    }

    /// The rotation in the world. Scale does not affect it; under shear it follows the Z axis.
    pub fn rotation(&self) -> Quat {
        look_rotation(self.0.z_axis.truncate(), self.0.y_axis.truncate())
    }

    /// The length of each axis in the world. X is negative if the matrix mirrors.
    pub fn scale(&self) -> Vec3 {
        let [x, y, z] = [self.0.x_axis, self.0.y_axis, self.0.z_axis].map(|axis| axis.truncate());
        let sign = if x.cross(y).dot(z) < 0.0 { -1.0 } else { 1.0 };
        Vec3::new(x.length() * sign, y.length(), z.length())
    }

    /// Where the local +X axis points: a unit vector, or zero if that axis has no length.
    #[inline]
    pub fn right(&self) -> Vec3 {
        direction(self.0.x_axis.truncate()).unwrap_or_default()
    }

    /// Where the local +Y axis points: a unit vector, or zero if that axis has no length.
    #[inline]
    pub fn up(&self) -> Vec3 {
        direction(self.0.y_axis.truncate()).unwrap_or_default()
    }

    /// Where the local +Z axis points: a unit vector, or zero if that axis has no length.
    #[inline]
    pub fn forward(&self) -> Vec3 {
        direction(self.0.z_axis.truncate()).unwrap_or_default()
    }

    /// Takes a point from local space to the world.
    #[inline]
    pub fn transform_point(&self, point: Vec3) -> Vec3 {
        self.transform_vector(point) + self.position()
    }

    /// Turns and scales a vector from local space to the world.
    #[inline]
    pub fn transform_vector(&self, vector: Vec3) -> Vec3 {
        mul_direction(&self.0, vector.extend(0.0)).truncate()
    }

    /// Takes a point from the world to local space, unless a scale is zero.
    pub fn inverse_transform_point(&self, point: Vec3) -> Option<Vec3> {
        affine_inverse(&self.0).map(|inverse| Self(inverse).transform_point(point))
    }
}

/// Shear, or a scale that differs by axis, for an entity with a
/// [`LocalTransform`](crate::LocalTransform).
///
/// The entity's matrix is its `LocalTransform` times this one. Children inherit it.
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::transform::PostTransformMatrix;
///
/// let mut world = World::new();
/// let stretched = PostTransformMatrix::from_scale(Vec3::new(8.0, 2.0, 1.0));
/// let wall = world.spawn((LocalTransform::IDENTITY, stretched));
/// assert_eq!(world.world_matrix(wall)?.transform_point3(Vec3::ONE), Vec3::new(8.0, 2.0, 1.0));
/// # Ok::<(), BoxError>(())
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct PostTransformMatrix(pub Mat4);

impl PostTransformMatrix {
    /// Changes nothing.
    pub const IDENTITY: Self = Self(Mat4::IDENTITY);

    /// Scales each local axis by its own factor.
    #[inline]
    pub fn from_scale(scale: Vec3) -> Self {
        Self(Mat4::from_diagonal(scale.extend(1.0)))
    }
}
