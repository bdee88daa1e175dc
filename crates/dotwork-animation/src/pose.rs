//! Where one joint is: relative to its parent, and relative to the model.

use dotwork_macros::{BufferElement, Data};
use dotwork_transform::{LocalTransform, math};
use glam::{Mat4, Quat, Vec3};

/// A joint's position, rotation and scale relative to its parent.
///
/// A *pose* is one of these for each joint of a [`Skeleton`](crate::Skeleton). An animated entity
/// has its own in a `Buffer<JointPose>`.
#[derive(BufferElement, Clone, Copy, Debug, PartialEq)]
#[buffer(inline = 0, tracked)]
pub struct JointPose {
    /// The position.
    pub position: Vec3,
    /// The rotation, of unit length.
    pub rotation: Quat,
    /// The scale along each of the joint's own axes.
    pub scale: Vec3,
}

impl JointPose {
    /// No movement, rotation or scaling.
    pub const IDENTITY: Self = Self::from_position(Vec3::ZERO);

    /// A joint at `position`, neither turned nor scaled.
    pub const fn from_position(position: Vec3) -> Self {
        Self { position, rotation: Quat::IDENTITY, scale: Vec3::ONE }
    }

    /// Translation × rotation × scale.
    #[inline]
    pub fn to_matrix(&self) -> Mat4 {
        let rigid =
            LocalTransform::from_position_rotation(self.position, self.rotation).to_matrix();
        Mat4::from_cols(
            rigid.x_axis * self.scale.x,
            rigid.y_axis * self.scale.y,
            rigid.z_axis * self.scale.z,
            rigid.w_axis,
        )
    }

    /// The pose a `fraction` of the way to `other`.
    #[must_use]
    pub fn blend(&self, other: &Self, fraction: f32) -> Self {
        Self {
            position: self.position + (other.position - self.position) * fraction,
            rotation: math::slerp(self.rotation, other.rotation, fraction),
            scale: self.scale + (other.scale - self.scale) * fraction,
        }
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.position.is_finite() && self.rotation.is_finite() && self.scale.is_finite()
    }

    /// The rotation, together with the half turn that negative scales amount to. What remains of
    /// a mirror is a negation of all three axes, which commutes with every rotation, so the
    /// orientations along a chain of joints simply multiply.
    #[inline]
    pub(crate) fn orientation(&self) -> Quat {
        self.flip().map_or(self.rotation, |flip| math::mul_rotations(self.rotation, flip))
    }

    /// The inverse of [`orientation`](Self::orientation).
    #[inline]
    pub(crate) fn set_orientation(&mut self, orientation: Quat) {
        let unflip = |flip: Quat| math::mul_rotations(orientation, flip.conjugate());
        self.rotation = math::normalize_rotation(self.flip().map_or(orientation, unflip));
    }

    #[inline]
    fn flip(&self) -> Option<Quat> {
        let odd_one_out = match self.scale.is_negative_bitmask() {
            0b001 | 0b110 => Vec3::X,
            0b010 | 0b101 => Vec3::Y,
            0b100 | 0b011 => Vec3::Z,
            _ => return None,
        };
        Some(Quat::from_vec4(odd_one_out.extend(0.0)))
    }
}

impl Default for JointPose {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// A choice among the three parts of a [`JointPose`].
#[derive(Data, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Channels {
    pub position: bool,
    pub rotation: bool,
    pub scale: bool,
}

/// The matrix from a joint's space to the model's.
///
/// An animated entity has one for each joint in a `Buffer<JointMatrix>`. Multiply the entity's
/// `LocalToWorld` by it to reach the world.
#[derive(BufferElement, Clone, Copy, Debug, Default, PartialEq)]
#[buffer(inline = 0, tracked)]
pub struct JointMatrix(pub Mat4);

impl JointMatrix {
    /// Where the joint is in the model's space.
    pub fn position(&self) -> Vec3 {
        self.0.w_axis.truncate()
    }
}
