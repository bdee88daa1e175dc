//! Sine, cosine and their inverses.
//!
//! A sine is found by taking whole quarter turns off the angle until it is within ±π/4, summing a
//! series for the small angle that is left, and then putting the quarter turns back.

use std::f32::consts::FRAC_2_PI;
use std::f64::consts::{FRAC_PI_2, PI, TAU};

use super::lanes::Lanes;

/// A little under π/4: up to this angle, the count of quarter turns is zero.
const SERIES_LIMIT: f32 = 0.78;

/// Up to this angle, the count of quarter turns fits in 13 bits.
const DIRECT_LIMIT: f32 = 8192.0;

/// π/2 as a sum. The first two parts have at most 11 significant bits, so their products with a
/// count of quarter turns are exact.
const QUARTER_TURN: [f32; 3] = [201.0 / 128.0, 2029.0 / 4_194_304.0, 7.549_79e-8];

/// The sine and cosine of an angle.
///
/// The error is below 1e-7 up to 8,192 radians and below 3e-7 up to a billion. Larger angles
/// still give a point on the unit circle. An infinite or NaN angle counts as zero, so it cannot
/// spoil a rotation.
#[inline]
pub fn sin_cos(radians: f32) -> (f32, f32) {
    sin_cos_lanes(radians)
}

/// The sine of an angle. See [`sin_cos`].
#[inline]
pub fn sin(radians: f32) -> f32 {
    sin_cos(radians).0
}

/// The cosine of an angle. See [`sin_cos`].
#[inline]
pub fn cos(radians: f32) -> f32 {
    sin_cos(radians).1
}

#[inline(always)]
pub(crate) fn sin_cos_lanes<L: Lanes>(radians: L) -> (L, L) {
    // A turn in one frame is usually this small. The general steps below would give the same bits.
    if radians.abs().all_at_most(SERIES_LIMIT) {
        return series(radians);
    }
    let direct = radians.abs().all_at_most(DIRECT_LIMIT);
    let radians = if direct { radians } else { radians.map(bring_in_range) };

    let quarters = round(radians * L::splat(FRAC_2_PI));
    let rest = radians
        - quarters * L::splat(QUARTER_TURN[0])
        - quarters * L::splat(QUARTER_TURN[1])
        - quarters * L::splat(QUARTER_TURN[2]);
    let (sin, cos) = series(rest);

    // The quadrant is a whole number from −2 to 2. Its sine and cosine are exactly 0 or ±1, so
    // the angle-sum formula puts the quarter turns back with no branch and no rounding.
    let quadrant = quarters - round(quarters * L::splat(0.25)) * L::splat(4.0);
    let quadrant_sin = quadrant * (L::splat(2.0) - quadrant.abs());
    let quadrant_cos = L::splat(1.0) - quadrant.abs();
    (sin * quadrant_cos + cos * quadrant_sin, cos * quadrant_cos - sin * quadrant_sin)
}

/// The sine and cosine of an angle within ±π/4, by Taylor's series. Terms are summed in pairs so
/// that fewer steps wait for one another.
#[inline(always)]
fn series<L: Lanes>(x: L) -> (L, L) {
    let x2 = x * x;
    let x4 = x2 * x2;
    let pair = |low: f32, high: f32| L::splat(1.0 / low) + x2 * L::splat(1.0 / high);
    let sin = x + (x * x2) * (pair(-6.0, 120.0) + x4 * pair(-5040.0, 362_880.0));
    let cos_tail = pair(24.0, -720.0) + x4 * pair(40_320.0, -3_628_800.0);
    (sin, L::splat(1.0) + (x4 * cos_tail - x2 * L::splat(0.5)))
}

/// Takes whole turns off an angle beyond [`DIRECT_LIMIT`]. Other angles are left exactly as they
/// are, so that a lane's result does not depend on whether a neighbouring lane needed this.
#[cold]
fn bring_in_range(radians: f32) -> f32 {
    if radians.abs() <= DIRECT_LIMIT {
        radians
    } else if radians.is_finite() {
        within_half_turn(f64::from(radians) % TAU) as f32
    } else {
        0.0
    }
}

/// Moves an angle of less than one and a half turns into −π..=π.
pub(super) fn within_half_turn(radians: f64) -> f64 {
    if radians.abs() > PI { radians - TAU.copysign(radians) } else { radians }
}

/// Rounds values below 2²² to the nearest whole number. Adding the large constant leaves the sum no
/// bits for a fraction, so the addition itself does the rounding.
#[inline(always)]
fn round<L: Lanes>(value: L) -> L {
    let shift = L::splat(1.5 * 8_388_608.0);
    (value + shift) - shift
}

/// The angle from the +X axis to the point (x, y), in −π..=π. The origin gives zero.
pub fn atan2(y: f32, x: f32) -> f32 {
    atan2_f64(y.into(), x.into()) as f32
}

/// The angle in −π/2..=π/2 with this sine. Values beyond ±1 count as ±1.
pub fn asin(sine: f32) -> f32 {
    let sine = f64::from(sine).clamp(-1.0, 1.0);
    atan2_f64(sine, (1.0 - sine * sine).sqrt()) as f32
}

/// The angle in 0..=π with this cosine. Values beyond ±1 count as ±1.
pub fn acos(cosine: f32) -> f32 {
    let cosine = f64::from(cosine).clamp(-1.0, 1.0);
    atan2_f64((1.0 - cosine * cosine).sqrt(), cosine) as f32
}

/// Good to about 1e-11, which leaves a margin for sums that end in an `f32`.
pub(super) fn atan2_f64(y: f64, x: f64) -> f64 {
    let (rise, run) = (y.abs(), x.abs());
    let acute = if rise == 0.0 {
        0.0
    } else if rise == run {
        FRAC_PI_2 / 2.0
    } else if rise < run {
        atan_to_one(rise / run)
    } else {
        FRAC_PI_2 - atan_to_one(run / rise)
    };
    (if x < 0.0 { PI - acute } else { acute }).copysign(y)
}

/// The arctangent of a value in 0..=1. Halving the angle twice makes the series converge quickly.
fn atan_to_one(tangent: f64) -> f64 {
    let halve = |tangent: f64| tangent / (1.0 + (1.0 + tangent * tangent).sqrt());
    let small = halve(halve(tangent));
    let series = [13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0]
        .iter()
        .fold(0.0, |sum: f64, divisor: &f64| 1.0 / divisor - small * small * sum);
    4.0 * small * series
}
