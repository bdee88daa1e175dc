//! Making, combining and comparing quaternions.
//!
//! Products and sums are spelled out instead of left to glam, which adds their terms in a different
//! order on each instruction set, and so rounds differently.

use std::f64::consts::FRAC_PI_2;

use glam::{Quat, Vec3, Vec4, Vec4Swizzles};

use super::lanes::Lanes;
use super::trig::{atan2, atan2_f64, sin, sin_cos, sin_cos_lanes, within_half_turn};

/// A coordinate axis, as an index into a quaternion.
pub(crate) type Axis = usize;
pub(crate) const X: Axis = 0;
pub(crate) const Y: Axis = 1;
pub(crate) const Z: Axis = 2;

/// A rotation about `axis`, clockwise as seen from its tip. The axis may have any length; one of
/// length zero gives no rotation.
#[inline]
pub fn axis_angle(axis: Vec3, radians: f32) -> Quat {
    let Some(axis) = direction(axis) else { return Quat::IDENTITY };
    let (sin, cos) = sin_cos(radians * 0.5);
    Quat::from_vec4((axis * sin).extend(cos))
}

/// The rotation that turns by `radians.z` about Z, then `radians.x` about X, then `radians.y`
/// about Y. The axes stay fixed.
pub fn euler(radians: Vec3) -> Quat {
    let [x, y, z] = [X, Y, Z].map(|axis| axis_angle(Vec3::AXES[axis], radians[axis]));
    mul_rotations(y, mul_rotations(x, z))
}

/// The angles that [`euler`] turns into `rotation`: x in −π/2..=π/2, y and z in −π..=π. Looking
/// straight up or down, y and z turn about the same line, and z is given as zero.
pub fn to_euler(rotation: Quat) -> Vec3 {
    let [x, y, z, w] = normalize_rotation(rotation).to_array().map(f64::from);
    // Seen as points in a plane, (w + x, y − z) has the angle (yaw − roll) / 2, and (w − x, y + z)
    // has the angle (yaw + roll) / 2. Their distances from the origin depend on the pitch alone.
    // Unlike an arcsine, this stays accurate when looking almost straight up or down.
    let polar = |x: f64, y: f64| ((x * x + y * y).sqrt(), atan2_f64(y, x));
    let (down, mut half_difference) = polar(w + x, y - z);
    let (up, mut half_sum) = polar(w - x, y + z);
    if up < 1e-6 {
        half_sum = half_difference;
    } else if down < 1e-6 {
        half_difference = half_sum;
    }
    Vec3::new(
        (2.0 * atan2_f64(down, up) - FRAC_PI_2) as f32,
        within_half_turn(half_sum + half_difference) as f32,
        within_half_turn(half_sum - half_difference) as f32,
    )
}

/// The rotation that points +Z along `forward` and +Y as near to `up` as it can.
///
/// The vectors may have any length, and the result is never NaN. If `forward` is zero or not
/// finite there is no rotation. If `up` is, or lies along `forward`, +Y stands in for it; failing
/// that, the result is a plain pitch up or down.
pub fn look_rotation(forward: Vec3, up: Vec3) -> Quat {
    let Some(forward) = direction(forward) else { return Quat::IDENTITY };
    let right_of = |up: Vec3| {
        let right = direction(up)?.cross(forward);
        (right.length_squared() > 1e-10).then_some(right)
    };
    let right = right_of(up).or_else(|| right_of(Vec3::Y)).unwrap_or(Vec3::X);
    // If `up` nearly lies along `forward`, then `right` is short and mostly rounding error. Two
    // more cross products make the axes perpendicular again.
    let up = forward.cross(right).normalize();
    normalize_rotation(Quat::from_rotation_axes(up.cross(forward), up, forward))
}

/// The rotation that applies `inner` and then `outer`: the product `outer × inner`.
#[inline]
pub fn mul_rotations(outer: Quat, inner: Quat) -> Quat {
    let axis = outer.xyz() * inner.w + inner.xyz() * outer.w + outer.xyz().cross(inner.xyz());
    Quat::from_vec4(axis.extend(outer.w * inner.w - outer.xyz().dot(inner.xyz())))
}

/// `vector` turned by `rotation`.
#[inline]
pub fn rotate_vector(rotation: Quat, vector: Vec3) -> Vec3 {
    let twice_cross = rotation.xyz().cross(vector) * 2.0;
    vector + twice_cross * rotation.w + rotation.xyz().cross(twice_cross)
}

/// `rotation` at unit length, or no rotation if its length is zero or not finite.
#[inline]
pub fn normalize_rotation(rotation: Quat) -> Quat {
    let square = dot(rotation.into(), rotation.into());
    if square.is_normal() {
        Quat::from_vec4(Vec4::from(rotation) / square.sqrt())
    } else {
        Quat::IDENTITY
    }
}

/// The angle of the shortest turn from one rotation to another, in 0..=π.
pub fn angle_between(from: Quat, to: Quat) -> f32 {
    let turn = mul_rotations(from.conjugate(), to);
    2.0 * atan2(turn.xyz().length(), turn.w.abs())
}

/// The rotation a `fraction` of the way along the shortest turn from `from` to `to`.
pub fn slerp(from: Quat, to: Quat, fraction: f32) -> Quat {
    let arc = angle_between(from, to) * 0.5;
    let (from, to) = (Vec4::from(from), Vec4::from(to));
    let to = if dot(from, to) < 0.0 { -to } else { to };
    let weight = |share: f32| if arc < 1e-4 { share } else { sin(arc * share) };
    normalize_rotation(Quat::from_vec4(from * weight(1.0 - fraction) + to * weight(fraction)))
}

/// `from` turned towards `to` by at most `max_radians`, never overshooting.
pub fn rotate_towards(from: Quat, to: Quat, max_radians: f32) -> Quat {
    let (angle, step) = (angle_between(from, to), max_radians.max(0.0));
    if angle <= step { to } else { slerp(from, to, step / angle) }
}

/// `rotation` followed by a turn about its own `AXIS`, pulled back to unit length.
#[inline(always)]
pub(crate) fn turn<const AXIS: Axis>(rotation: Quat, radians: f32) -> Quat {
    let rotation = Vec4::from(rotation);
    let (sin, cos) = turn_factors(dot(rotation, rotation), radians);
    let partners = match AXIS {
        X => rotation.wzyx() * Vec4::new(1.0, 1.0, -1.0, -1.0),
        Y => rotation.zwxy() * Vec4::new(-1.0, 1.0, 1.0, -1.0),
        _ => rotation.yxwz() * Vec4::new(1.0, -1.0, 1.0, -1.0),
    };
    Quat::from_vec4(rotation * cos + partners * sin)
}

/// [`turn`] for a quaternion per lane.
#[inline(always)]
pub(crate) fn turn_lanes<const AXIS: Axis, L: Lanes>(rotation: [L; 4], radians: L) -> [L; 4] {
    let [x, y, z, w] = rotation;
    let (sin, cos) = turn_factors((x * x + y * y) + (z * z + w * w), radians);
    let (next, last) = ((AXIS + 1) % 3, (AXIS + 2) % 3);
    let mut turned = rotation;
    turned[AXIS] = rotation[AXIS] * cos + w * sin;
    turned[next] = rotation[next] * cos + rotation[last] * sin;
    turned[last] = rotation[last] * cos - rotation[next] * sin;
    turned[3] = w * cos - rotation[AXIS] * sin;
    turned
}

/// The sine and cosine of half the angle, scaled to take a nearly unit quaternion to unit length.
///
/// Turning by the same angle every frame repeats the same rounding error, which would change the
/// length by whole percents in a million frames. Unlike the usual Newton step, this correction
/// also converges from lengths far from one.
#[inline(always)]
fn turn_factors<L: Lanes>(length_squared: L, radians: L) -> (L, L) {
    let (sin, cos) = sin_cos_lanes(radians * L::splat(0.5));
    let correction = L::splat(2.0) / (L::splat(1.0) + length_squared);
    (sin * correction, cos * correction)
}

/// `vector` at unit length, however long or short it is, or `None` if it points nowhere.
#[inline]
pub(crate) fn direction(vector: Vec3) -> Option<Vec3> {
    if !vector.is_finite() || vector == Vec3::ZERO {
        return None;
    }
    let scaled = vector / vector.abs().max_element();
    Some(scaled / scaled.length())
}

/// The dot product, summed in one fixed order, which [`turn_lanes`] also uses.
#[inline]
fn dot(a: Vec4, b: Vec4) -> f32 {
    let products = a * b;
    let pairs = products + products.yxwz();
    (pairs + pairs.zwxy()).x
}
