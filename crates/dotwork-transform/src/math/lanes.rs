//! Lets one formula serve a single `f32` and a SIMD register.
//!
//! Every operation rounds each lane as the scalar one does, so a formula written over [`Lanes`]
//! gives the same bits at any width.

use std::ops::{Add, Div, Mul, Sub};

/// One or more `f32` values, operated on side by side.
pub(crate) trait Lanes:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    /// `value` in every lane.
    fn splat(value: f32) -> Self;

    fn abs(self) -> Self;

    /// Whether every lane is at most `limit`, which a NaN is not.
    fn all_at_most(self, limit: f32) -> bool;

    /// Applies `function` to one lane at a time. This is slow, and meant for rare cases.
    fn map(self, function: fn(f32) -> f32) -> Self;
}

impl Lanes for f32 {
    #[inline(always)]
    fn splat(value: f32) -> Self {
        value
    }

    #[inline(always)]
    fn abs(self) -> Self {
        f32::abs(self)
    }

    #[inline(always)]
    fn all_at_most(self, limit: f32) -> bool {
        self <= limit
    }

    #[inline(always)]
    fn map(self, function: fn(f32) -> f32) -> Self {
        function(self)
    }
}
