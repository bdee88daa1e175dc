//! Our trigonometry against the platform's, in double precision.

use std::f32::consts::{FRAC_PI_2, PI};

use dotwork_transform::math;

use crate::support::Dice;

fn error(radians: f32) -> f64 {
    let (sin, cos) = math::sin_cos(radians);
    let (true_sin, true_cos) = f64::from(radians).sin_cos();
    (f64::from(sin) - true_sin).abs().max((f64::from(cos) - true_cos).abs())
}

#[test]
fn sine_and_cosine_stay_within_their_stated_error() {
    let mut dice = Dice::new(1);
    for (limit, bound) in [(0.01, 1e-7), (7.0, 1e-7), (8192.0, 1e-7), (1e5, 3e-7), (1e9, 3e-7)] {
        let worst = (0..50_000).map(|_| error(dice.within(limit))).fold(0.0, f64::max);
        assert!(worst < bound, "error {worst:e} for angles up to {limit}");
    }
}

#[test]
fn tiny_angles_keep_their_precision() {
    for radians in [0.0, 1e-30, -1e-10, 1e-5] {
        assert_eq!(math::sin_cos(radians), (radians, 1.0));
    }
}

#[test]
fn every_float_gives_a_point_on_the_unit_circle() {
    let mut dice = Dice::new(2);
    for radians in (0..20_000).map(|_| dice.any_float()).chain([f32::MAX, f32::MIN]) {
        let (sin, cos) = math::sin_cos(radians);
        assert!((sin * sin + cos * cos - 1.0).abs() < 3e-7, "{radians} gave {sin}, {cos}");
        assert!(sin.abs() <= 1.0 && cos.abs() <= 1.0);
    }
}

#[test]
fn an_angle_that_is_not_finite_counts_as_zero() {
    for radians in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        assert_eq!(math::sin_cos(radians), (0.0, 1.0));
    }
}

#[test]
fn inverse_functions_are_right_to_the_last_place() {
    let close = |ours: f32, exact: f64| (f64::from(ours) - exact).abs() <= exact.abs() * 7e-8;
    let mut dice = Dice::new(3);
    for _ in 0..10_000 {
        let (y, x) = (dice.within(1.0), dice.within(1.0));
        assert!(close(math::atan2(y, x), f64::from(y).atan2(x.into())), "atan2({y}, {x})");
        assert!(close(math::asin(x), f64::from(x).asin()), "asin({x})");
        assert!(close(math::acos(x), f64::from(x).acos()), "acos({x})");
    }
    assert_eq!(math::atan2(0.0, 0.0), 0.0);
    assert_eq!(math::atan2(0.0, -1.0), PI);
    assert_eq!(math::asin(1.000_1), FRAC_PI_2);
    assert_eq!(math::acos(-1.000_1), PI);
}
