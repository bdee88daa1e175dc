//! Trigonometry and rotations that give the same bits everywhere. Unity's counterpart is
//! `Unity.Mathematics`.
//!
//! The standard library's `sin` and `atan2`, and the glam functions built on them, call the
//! platform's maths library, whose last bits vary. The functions here use only addition,
//! multiplication, division, remainder and square root, which IEEE 754 defines exactly.
//!
//! ```
//! use dotwork::prelude::*;
//! use dotwork::transform::math;
//!
//! let quarter_turn = math::axis_angle(Vec3::Y, std::f32::consts::FRAC_PI_2);
//! assert!(math::rotate_vector(quarter_turn, Vec3::Z).abs_diff_eq(Vec3::X, 1e-6));
//! ```

pub(crate) mod lanes;
pub(crate) mod matrix;
pub(crate) mod rotation;
pub(crate) mod trig;

pub use matrix::{affine_inverse, mul_matrices};
pub use rotation::{
    angle_between, axis_angle, euler, look_rotation, mul_rotations, normalize_rotation,
    rotate_towards, rotate_vector, slerp, to_euler,
};
pub use trig::{acos, asin, atan2, cos, sin, sin_cos};
