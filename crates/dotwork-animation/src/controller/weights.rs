//! How much each child of a blend tree counts, for given values of its parameters.
//!
//! Two dimensions use *gradient bands*: against each other child, a child's influence falls in a
//! straight line from one at its own point to zero at the other's, and it keeps the lowest of those.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use dotwork_transform::math;
use glam::Vec2;

/// The most children of one blend, so that weighing them needs no allocation.
pub(super) const MAX_CHILDREN: usize = 64;

/// How much a radian of direction counts against a relative difference in length.
const DIRECTION_SCALE: f32 = 2.0;

/// Shares the weight between the nearest point on each side of `at`, along X. `weights` start at zero.
pub(super) fn linear(points: &[Vec2], at: f32, weights: &mut [f32]) {
    let (mut below, mut above) = (None::<usize>, None::<usize>);
    for (index, point) in points.iter().enumerate() {
        if point.x <= at && below.is_none_or(|best| point.x > points[best].x) {
            below = Some(index);
        } else if point.x > at && above.is_none_or(|best| point.x < points[best].x) {
            above = Some(index);
        }
    }
    if let Some((below, above)) = below.zip(above) {
        let [low, high, at] = [points[below].x, points[above].x, at].map(f64::from);
        weights[above] = ((at - low) / (high - low)) as f32;
        weights[below] = 1.0 - weights[above];
    } else if let Some(nearest) = below.or(above) {
        weights[nearest] = 1.0;
    }
}

/// Gradient bands over the plane.
pub(super) fn cartesian(points: &[Vec2], at: Vec2, weights: &mut [f32]) {
    gradient_bands(weights, |own, other| (at - points[own], points[other] - points[own]));
}

/// Gradient bands over length and direction, so that half way between a walk forwards and a walk
/// sideways is a diagonal walk of the same speed.
pub(super) fn directional(points: &[Vec2], at: Vec2, weights: &mut [f32]) {
    let polar = |point: Vec2| (point.length(), math::atan2(point.y, point.x));
    let (length, angle) = polar(at);
    let mut polars = [(0.0, 0.0); MAX_CHILDREN];
    for (polar_point, &point) in polars.iter_mut().zip(points) {
        // The centre lies in every direction.
        *polar_point = if point == Vec2::ZERO { (0.0, angle) } else { polar(point) };
    }
    let around = polars[..points.len()].iter().filter(|(length, _)| *length > 0.0);
    let nearest_turn =
        around.map(|(_, other)| shortest(other - angle).abs()).fold(FRAC_PI_2, f32::min);
    gradient_bands(weights, |own, other| {
        let ((own_length, own_angle), (other_length, other_angle)) = (polars[own], polars[other]);
        let turn_to_input = if length == 0.0 { 0.0 } else { shortest(angle - own_angle) };
        let mut turn_to_other = shortest(other_angle - own_angle);
        if other_length == 0.0 {
            turn_to_other = turn_to_input;
        } else if own_length == 0.0 {
            // The centre must have given way by the length of the children that are nearest in
            // direction, even if the input lies between them.
            turn_to_other = turn_to_other.abs() - nearest_turn;
        } else if turn_to_other.abs() > PI - 1e-3 {
            // An opposite point is as near by either side.
            turn_to_other = PI.copysign(turn_to_input);
        }
        let mean_length = ((own_length + other_length) / 2.0).max(f32::MIN_POSITIVE);
        let offset = |length: f32, turn: f32| {
            Vec2::new((length - own_length) / mean_length, turn * DIRECTION_SCALE)
        };
        (offset(length, turn_to_input), offset(other_length, turn_to_other))
    });
}

fn shortest(turn: f32) -> f32 {
    if turn.abs() > PI { turn - TAU.copysign(turn) } else { turn }
}

/// `offsets` gives the ways from one child to the input and to another child.
fn gradient_bands(weights: &mut [f32], offsets: impl Fn(usize, usize) -> (Vec2, Vec2)) {
    let count = weights.len();
    for (own, weight) in weights.iter_mut().enumerate() {
        *weight = 1.0;
        for other in (0..count).filter(|&other| other != own) {
            let (to_input, to_other) = offsets(own, other);
            // Two children at one point give NaN here, which `min` passes over.
            *weight = weight.min(1.0 - to_input.dot(to_other) / to_other.length_squared());
            if *weight <= 0.0 {
                *weight = 0.0;
                break;
            }
        }
    }
    let total: f32 = weights.iter().sum();
    let equal_share = 1.0 / count as f32;
    weights.iter_mut().for_each(|it| *it = if total > 0.0 { *it / total } else { equal_share });
}
