//! Converts from the right-handed space of model files to ours, by negating X.

use glam::{Mat4, Quat, Vec3, Vec4};

/// Subtracting from zero, unlike negating, never gives -0.
pub(super) fn mirror_vector(vector: Vec3) -> Vec3 {
    vector.with_x(0.0 - vector.x)
}

/// The same transform between spaces whose X is negated.
pub(super) fn mirror_matrix(matrix: Mat4) -> Mat4 {
    let flip = Vec4::new(-1.0, 1.0, 1.0, 1.0);
    let [x, y, z, w] = [0, 1, 2, 3].map(|column| matrix.col(column) * flip * flip[column]);
    Mat4::from_cols(x, y, z, w)
}

pub(super) fn mirror_rotation(rotation: Quat) -> Quat {
    Quat::from_xyzw(rotation.x, 0.0 - rotation.y, 0.0 - rotation.z, rotation.w)
}
