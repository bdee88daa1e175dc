//! An object's local transform, and Euler angles that give the same bits on every platform.

use glam::{Mat4, Quat, Vec3};

use crate::{SourceError, SourceErrorKind};

/// Position, rotation and scale relative to the parent. The data of Unity's `Transform`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// The position.
    pub position: Vec3,
    /// The rotation, of unit length.
    pub rotation: Quat,
    /// The scale along each local axis.
    pub scale: Vec3,
}

impl Pose {
    /// No movement, rotation or scaling.
    pub const IDENTITY: Self =
        Self { position: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

    /// Translation × rotation × scale.
    pub fn to_matrix(&self) -> Mat4 {
        Mat4::from_scale_rotation_translation(self.scale, self.rotation, self.position)
    }

    /// Equality that tells 0 from -0, as baked bytes do.
    pub(crate) fn same_bits(&self, other: &Self) -> bool {
        let bits = |pose: &Self| {
            let vectors = [pose.position, pose.scale].map(|v| v.to_array().map(f32::to_bits));
            (vectors, pose.rotation.to_array().map(f32::to_bits))
        };
        bits(self) == bits(other)
    }

    /// The pose with its rotation normalized, if all of it is finite.
    pub(crate) fn validated(self) -> Result<Self, SourceError> {
        for (what, vector) in [("position", self.position), ("scale", self.scale)] {
            if !vector.is_finite() {
                let cause = format!("the {what} {vector} is not finite");
                return Err(SourceError::new(SourceErrorKind::InvalidValue, cause)
                    .with_remedy("use numbers other than NaN and infinity"));
            }
        }
        Ok(Self { rotation: normalized(self.rotation)?, ..self })
    }
}

impl Default for Pose {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// Normalizes a rotation. One that is already normal keeps its bits, so writing and reading it
/// back changes nothing.
pub(crate) fn normalized(rotation: Quat) -> Result<Quat, SourceError> {
    let parts = rotation.to_array().map(f64::from);
    let length = parts.iter().map(|part| part * part).sum::<f64>().sqrt();
    if !length.is_normal() {
        let cause = format!("the quaternion {rotation} is not a rotation");
        return Err(SourceError::new(SourceErrorKind::InvalidValue, cause)
            .with_remedy("use finite numbers that are not all zero; [0, 0, 0, 1] is no rotation"));
    }
    let is_normal = (length - 1.0).abs() < 1e-6;
    Ok(if is_normal { rotation } else { Quat::from_array(parts.map(|p| (p / length) as f32)) })
}

/// The rotation by Euler angles in degrees: about Z, then X, then Y.
pub fn rotation_from_euler(degrees: Vec3) -> Quat {
    let [(sx, cx), (sy, cy), (sz, cz)] = degrees.to_array().map(|angle| {
        let half = f64::from(angle) % 720.0 / 2.0;
        let (sin, cos) = libm::sincos(half.to_radians());
        // Half turns are exact, though π is not.
        if half % 90.0 == 0.0 { (sin.round(), cos.round()) } else { (sin, cos) }
    });
    let parts = [
        cy * sx * cz + sy * cx * sz,
        sy * cx * cz - cy * sx * sz,
        cy * cx * sz - sy * sx * cz,
        cy * cx * cz + sy * sx * sz,
    ];
    // Adding zero turns -0 into 0.
    Quat::from_array(parts.map(|part| part as f32 + 0.0))
}

/// Euler angles in degrees for which [`rotation_from_euler`] gives `rotation`, to within rounding.
pub fn euler_from_rotation(rotation: Quat) -> Vec3 {
    let [x, y, z, w] = rotation.to_array().map(f64::from);
    let (xx, yy, zz, ww) = (x * x, y * y, z * z, w * w);
    let (forward_x, forward_z) = (2.0 * (x * z + w * y), ww - xx - yy + zz);
    let level = libm::hypot(forward_x, forward_z);
    let pitch = libm::atan2(2.0 * (w * x - y * z), level);
    // Looking straight up or down, yaw and roll turn about one axis; yaw takes it all.
    let (yaw, roll) = if level < 1e-6 {
        (libm::atan2(2.0 * (w * y - x * z), ww + xx - yy - zz), 0.0)
    } else {
        (libm::atan2(forward_x, forward_z), libm::atan2(2.0 * (x * y + w * z), ww - xx + yy - zz))
    };
    Vec3::from_array([pitch, yaw, roll].map(|angle| angle.to_degrees() as f32 + 0.0))
}
