//! An entity's pose relative to its parent. Unity's counterpart is `LocalTransform`.

use bytemuck::{Pod, Zeroable};
use dotwork_ecs::Component;
use glam::{Mat3, Mat4, Quat, Vec3, Vec4};

use crate::math::matrix::scaled_axes_of_one;
use crate::math::rotation::{X, Y, Z, direction, turn};
use crate::math::{self, mul_rotations, normalize_rotation, rotate_vector};
use crate::{LocalToWorld, PostTransformMatrix};

/// Position, rotation and uniform scale, relative to the parent, or to the world if there is none.
///
/// The scale applies first, then the rotation, then the position. A scale that differs by axis
/// goes in a [`PostTransformMatrix`]. The `rotate` methods keep the rotation at unit length, so
/// they can run every frame for ever.
///
/// ```
/// use dotwork::prelude::*;
///
/// let mut ship = LocalTransform::from_xyz(0.0, 0.0, 5.0);
/// ship.look_at(Vec3::new(10.0, 0.0, 5.0), Vec3::Y);
/// ship.translate(ship.forward() * 2.0);
/// assert!(ship.position.abs_diff_eq(Vec3::new(2.0, 0.0, 5.0), 1e-5));
/// ```
// Position and scale fill one SIMD register and rotation another, with no padding.
#[derive(Component, Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[component(hinted)]
#[repr(C)]
pub struct LocalTransform {
    /// The origin, in metres.
    pub position: Vec3,
    /// The size along every axis.
    pub scale: f32,
    /// The orientation, a unit quaternion.
    pub rotation: Quat,
}

impl Default for LocalTransform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl LocalTransform {
    /// At the origin, unrotated and of scale one.
    pub const IDENTITY: Self = Self::new(Vec3::ZERO, Quat::IDENTITY, 1.0);

    /// A transform from all three parts.
    #[inline]
    pub const fn new(position: Vec3, rotation: Quat, scale: f32) -> Self {
        Self { position, scale, rotation }
    }

    /// A transform that only moves.
    #[inline]
    pub const fn from_xyz(x: f32, y: f32, z: f32) -> Self {
        Self::from_position(Vec3::new(x, y, z))
    }

    /// A transform that only moves.
    #[inline]
    pub const fn from_position(position: Vec3) -> Self {
        Self::IDENTITY.with_position(position)
    }

    /// A transform that only turns.
    #[inline]
    pub const fn from_rotation(rotation: Quat) -> Self {
        Self::IDENTITY.with_rotation(rotation)
    }

    /// A transform that only turns, about Z, then X, then Y. See [`math::euler`].
    pub fn from_euler(radians: Vec3) -> Self {
        Self::from_rotation(math::euler(radians))
    }

    /// A transform that only scales.
    #[inline]
    pub const fn from_scale(scale: f32) -> Self {
        Self::IDENTITY.with_scale(scale)
    }

    /// A transform of scale one.
    #[inline]
    pub const fn from_position_rotation(position: Vec3, rotation: Quat) -> Self {
        Self::new(position, rotation, 1.0)
    }

    /// The transform nearest to `matrix`. Shear is lost, and the longest axis gives the scale;
    /// [`decompose`](Self::decompose) loses nothing.
    pub fn from_matrix(matrix: Mat4) -> Self {
        let axes = Mat3::from_mat4(matrix);
        let longest = axes.x_axis.length().max(axes.y_axis.length()).max(axes.z_axis.length());
        let sign = if axes.determinant() < 0.0 { -1.0 } else { 1.0 };
        let rotation = math::look_rotation(axes.z_axis * sign, axes.y_axis * sign);
        Self::new(matrix.w_axis.truncate(), rotation, longest * sign)
    }

    /// Splits an affine matrix into a transform and, if it has shear or a scale that differs by
    /// axis, a second part that holds the whole scale.
    pub fn decompose(matrix: Mat4) -> (Self, Option<PostTransformMatrix>) {
        let axes = Mat3::from_mat4(matrix);
        let uniform = Self::from_matrix(matrix);
        if Mat3::from_mat4(uniform.to_matrix()).abs_diff_eq(axes, uniform.scale.abs() * 1e-5) {
            return (uniform, None);
        }
        let rotation = math::look_rotation(axes.z_axis, axes.y_axis);
        let [x, y, z] = [axes.x_axis, axes.y_axis, axes.z_axis]
            .map(|axis| rotate_vector(rotation.conjugate(), axis));
        let rest = PostTransformMatrix(Mat4::from_mat3(Mat3::from_cols(x, y, z)));
        (Self::from_position_rotation(uniform.position, rotation), Some(rest))
    }

    /// This transform at another position.
    #[inline]
    #[must_use]
    pub const fn with_position(self, position: Vec3) -> Self {
        Self { position, ..self }
    }

    /// This transform with another rotation.
    #[inline]
    #[must_use]
    pub const fn with_rotation(self, rotation: Quat) -> Self {
        Self { rotation, ..self }
    }

    /// This transform with another scale.
    #[inline]
    #[must_use]
    pub const fn with_scale(self, scale: f32) -> Self {
        Self { scale, ..self }
    }

    /// This transform turned to face `target`. See [`look_at`](Self::look_at).
    #[must_use]
    pub fn looking_at(mut self, target: Vec3, up: Vec3) -> Self {
        self.look_at(target, up);
        self
    }

    /// Where the local +X axis points, as a unit vector in the parent's space.
    #[inline]
    pub fn right(&self) -> Vec3 {
        self.transform_direction(Vec3::X)
    }

    /// Where the local +Y axis points, as a unit vector in the parent's space.
    #[inline]
    pub fn up(&self) -> Vec3 {
        self.transform_direction(Vec3::Y)
    }

    /// Where the local +Z axis points, as a unit vector in the parent's space.
    #[inline]
    pub fn forward(&self) -> Vec3 {
        self.transform_direction(Vec3::Z)
    }

    /// The rotation as Euler angles. See [`math::to_euler`].
    pub fn euler(&self) -> Vec3 {
        math::to_euler(self.rotation)
    }

    /// Moves by `offset`, given in the parent's space.
    #[inline]
    pub fn translate(&mut self, offset: Vec3) {
        self.position += offset;
    }

    /// Multiplies the scale by `factor`.
    #[inline]
    pub fn apply_scale(&mut self, factor: f32) {
        self.scale *= factor;
    }

    /// Turns by `rotation`, given in local space.
    #[inline]
    pub fn rotate(&mut self, rotation: Quat) {
        self.rotation = normalize_rotation(mul_rotations(self.rotation, rotation));
    }

    /// Turns about the local X axis. A quarter turn takes +Y to +Z.
    #[inline]
    pub fn rotate_x(&mut self, radians: f32) {
        self.rotation = turn::<X>(self.rotation, radians);
    }

    /// Turns about the local Y axis. A quarter turn takes +Z to +X.
    #[inline]
    pub fn rotate_y(&mut self, radians: f32) {
        self.rotation = turn::<Y>(self.rotation, radians);
    }

    /// Turns about the local Z axis. A quarter turn takes +X to +Y.
    #[inline]
    pub fn rotate_z(&mut self, radians: f32) {
        self.rotation = turn::<Z>(self.rotation, radians);
    }

    /// Orbits `point` by `rotation`, both given in the parent's space.
    pub fn rotate_around(&mut self, point: Vec3, rotation: Quat) {
        self.position = point + rotate_vector(rotation, self.position - point);
        self.rotation = normalize_rotation(mul_rotations(rotation, self.rotation));
    }

    /// Points the local +Z axis at `target`, given in the parent's space, with +Y as near to `up`
    /// as it can be. A target at the transform's own position changes nothing.
    pub fn look_at(&mut self, target: Vec3, up: Vec3) {
        if let Some(forward) = direction(target - self.position) {
            self.rotation = math::look_rotation(forward, up);
        }
    }

    /// Takes a point from local space to the parent's.
    #[inline]
    pub fn transform_point(&self, point: Vec3) -> Vec3 {
        self.position + self.transform_vector(point)
    }

    /// Turns and scales a vector from local space to the parent's.
    #[inline]
    pub fn transform_vector(&self, vector: Vec3) -> Vec3 {
        self.transform_direction(vector) * self.scale
    }

    /// Turns a direction from local space to the parent's, keeping its length.
    #[inline]
    pub fn transform_direction(&self, direction: Vec3) -> Vec3 {
        rotate_vector(self.rotation, direction)
    }

    /// Takes a rotation from local space to the parent's.
    #[inline]
    pub fn transform_rotation(&self, rotation: Quat) -> Quat {
        mul_rotations(self.rotation, rotation)
    }

    /// Takes a point from the parent's space to local space. The scale must not be zero.
    #[inline]
    pub fn inverse_transform_point(&self, point: Vec3) -> Vec3 {
        self.inverse_transform_vector(point - self.position)
    }

    /// Takes a vector from the parent's space to local space. The scale must not be zero.
    #[inline]
    pub fn inverse_transform_vector(&self, vector: Vec3) -> Vec3 {
        self.inverse_transform_direction(vector) / self.scale
    }

    /// Turns a direction from the parent's space to local space, keeping its length.
    #[inline]
    pub fn inverse_transform_direction(&self, direction: Vec3) -> Vec3 {
        rotate_vector(self.rotation.conjugate(), direction)
    }

    /// Takes a rotation from the parent's space to local space.
    #[inline]
    pub fn inverse_transform_rotation(&self, rotation: Quat) -> Quat {
        mul_rotations(self.rotation.conjugate(), rotation)
    }

    /// Takes `child`, a transform in local space, to the parent's space.
    #[inline]
    #[must_use]
    #[doc(alias = "transform_transform")]
    pub fn compose(&self, child: &Self) -> Self {
        Self::new(
            self.transform_point(child.position),
            self.transform_rotation(child.rotation),
            self.scale * child.scale,
        )
    }

    /// This transform as seen from `other`, whose scale must not be zero. It undoes
    /// [`compose`](Self::compose).
    #[inline]
    #[must_use]
    #[doc(alias = "inverse_transform_transform")]
    pub fn relative_to(&self, other: &Self) -> Self {
        Self::new(
            other.inverse_transform_point(self.position),
            other.inverse_transform_rotation(self.rotation),
            self.scale / other.scale,
        )
    }

    /// The transform that undoes this one. The scale must not be zero.
    #[inline]
    #[must_use]
    pub fn inverse(&self) -> Self {
        Self::IDENTITY.relative_to(self)
    }

    /// The transform a `fraction` of the way to `other`, turning by the shortest way.
    #[must_use]
    pub fn interpolate(&self, other: &Self, fraction: f32) -> Self {
        Self::new(
            self.position + (other.position - self.position) * fraction,
            math::slerp(self.rotation, other.rotation, fraction),
            self.scale + (other.scale - self.scale) * fraction,
        )
    }

    /// The matrix from local space to the parent's: translation × rotation × scale.
    #[inline]
    pub fn to_matrix(&self) -> Mat4 {
        let [x, y, z] = scaled_axes_of_one(self.rotation.into(), self.scale);
        Mat4::from_cols(x, y, z, self.origin_column())
    }

    /// The last column of the matrix: the position with a w of one. Position and scale are loaded
    /// together as one register, and the scale is then overwritten.
    #[inline(always)]
    pub(crate) fn origin_column(&self) -> Vec4 {
        bytemuck::cast_ref::<Self, [Vec4; 2]>(self)[0].with_w(1.0)
    }

    /// The matrix from the parent's space to local space. The scale must not be zero.
    #[inline]
    pub fn to_inverse_matrix(&self) -> Mat4 {
        self.inverse().to_matrix()
    }
}

impl From<LocalTransform> for LocalToWorld {
    #[inline]
    fn from(transform: LocalTransform) -> Self {
        Self(transform.to_matrix())
    }
}
