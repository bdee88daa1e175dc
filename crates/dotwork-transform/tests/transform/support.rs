//! Seeded inputs and approximate comparisons.

use dotwork_transform::{LocalTransform, math};
use glam::{Mat4, Quat, Vec3};
use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg32;

pub struct Dice(Pcg32);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Pcg32::seed_from_u64(seed))
    }

    /// Any bit pattern, NaN included.
    pub fn any_float(&mut self) -> f32 {
        f32::from_bits(self.0.next_u32())
    }

    pub fn within(&mut self, limit: f32) -> f32 {
        self.0.next_u32() as i32 as f32 / 2_147_483_648.0 * limit
    }

    pub fn vector(&mut self, limit: f32) -> Vec3 {
        Vec3::new(self.within(limit), self.within(limit), self.within(limit))
    }

    pub fn rotation(&mut self) -> Quat {
        math::axis_angle(self.vector(1.0), self.within(6.3))
    }

    pub fn transform(&mut self) -> LocalTransform {
        LocalTransform::new(self.vector(5.0), self.rotation(), 1.0 + self.within(0.3))
    }
}

#[track_caller]
pub fn assert_near(actual: Vec3, expected: Vec3) {
    assert!(actual.abs_diff_eq(expected, 1e-4), "{actual} is not {expected}");
}

#[track_caller]
pub fn assert_same_rotation(actual: Quat, expected: Quat) {
    let same = actual.abs_diff_eq(expected, 1e-5) || actual.abs_diff_eq(-expected, 1e-5);
    assert!(same, "{actual} is not {expected}");
}

#[track_caller]
pub fn assert_same_matrix(actual: Mat4, expected: Mat4) {
    let largest = expected.to_cols_array().iter().fold(1.0, |most, x| x.abs().max(most));
    assert!(actual.abs_diff_eq(expected, largest * 2e-4), "{actual} is not {expected}");
}
