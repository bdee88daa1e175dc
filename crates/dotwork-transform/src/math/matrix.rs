//! Building, multiplying and inverting transform matrices.
//!
//! Products are spelled out instead of left to glam. When a build targets a processor with fused
//! multiply-add, glam uses that instruction, which rounds differently.

use glam::{Mat3, Mat4, Vec3, Vec4, Vec4Swizzles};

use super::lanes::Lanes;

/// The matrix that applies `inner` and then `outer`: the product `outer × inner`.
#[inline]
pub fn mul_matrices(outer: &Mat4, inner: &Mat4) -> Mat4 {
    let column = |column: Vec4| mul_direction(outer, column) + outer.w_axis * column.wwww();
    Mat4::from_cols(
        column(inner.x_axis),
        column(inner.y_axis),
        column(inner.z_axis),
        column(inner.w_axis),
    )
}

/// As [`mul_matrices`], taking the bottom row of `inner` as (0, 0, 0, 1).
#[inline(always)]
pub(crate) fn mul_affine(outer: &Mat4, inner: &Mat4) -> Mat4 {
    Mat4::from_cols(
        mul_direction(outer, inner.x_axis),
        mul_direction(outer, inner.y_axis),
        mul_direction(outer, inner.z_axis),
        mul_direction(outer, inner.w_axis) + outer.w_axis,
    )
}

/// The inverse of a matrix whose bottom row is (0, 0, 0, 1), or `None` if it flattens space, as
/// a scale of zero does.
pub fn affine_inverse(matrix: &Mat4) -> Option<Mat4> {
    let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(Vec4::truncate);
    let determinant = z.dot(x.cross(y));
    let rows = [y.cross(z), z.cross(x), x.cross(y)].map(|row| row / determinant);
    let translation = Vec3::from_array(rows.map(|row| -row.dot(matrix.w_axis.truncate())));
    let linear = Mat3::from_cols(rows[0], rows[1], rows[2]).transpose();
    Some(Mat4::from_mat3_translation(linear, translation)).filter(Mat4::is_finite)
}

/// `matrix × vector`, taking the vector's w as zero.
#[inline(always)]
pub(crate) fn mul_direction(matrix: &Mat4, vector: Vec4) -> Vec4 {
    matrix.x_axis * vector.xxxx() + matrix.y_axis * vector.yyyy() + matrix.z_axis * vector.zzzz()
}

/// The first three columns of the matrix that scales by `scale` and turns by a quaternion.
#[inline(always)]
pub(crate) fn scaled_axes<L: Lanes>([x, y, z, w]: [L; 4], scale: L) -> [[L; 4]; 3] {
    let twice = scale + scale;
    let (sx, sy, sz) = (x * twice, y * twice, z * twice);
    let (xx, yy, zz) = (x * sx, y * sy, z * sz);
    let (xy, xz, yz) = (x * sy, x * sz, y * sz);
    let (wx, wy, wz) = (w * sx, w * sy, w * sz);
    let zero = L::splat(0.0);
    [
        [scale - (yy + zz), xy + wz, xz - wy, zero],
        [xy - wz, scale - (xx + zz), yz + wx, zero],
        [xz + wy, yz - wx, scale - (xx + yy), zero],
    ]
}

/// As [`scaled_axes`], with the same bits, for a single rotation. The lanes hold different terms of
/// its formula, where `scaled_axes` has a different rotation in each.
#[inline(always)]
pub(crate) fn scaled_axes_of_one(rotation: Vec4, scale: f32) -> [Vec4; 3] {
    let scale = Vec4::splat(scale);
    let scaled = rotation * (scale + scale);
    let squares = rotation * scaled;
    let diagonal = scale - (squares.yxxw() + squares.zzyw());
    let (pairs, turns) = (rotation.xxyw() * scaled.yzzw(), rotation.wwww() * scaled.zyxw());
    let (sum, difference) = (pairs + turns, pairs - turns);
    [
        Vec4::new(diagonal.x, sum.x, difference.y, 0.0),
        Vec4::new(difference.x, diagonal.y, sum.z, 0.0),
        Vec4::new(sum.y, difference.z, diagonal.z, 0.0),
    ]
}
