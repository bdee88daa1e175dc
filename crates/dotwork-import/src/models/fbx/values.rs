//! Brings the numbers and colours of an FBX file into the ranges that our components take.

use dotwork_authoring::Color;

pub(super) fn color(red: f64, green: f64, blue: f64) -> Color {
    [red, green, blue].map(|channel| bounded(channel, 0.0, 1.0)).into()
}

/// `value` within the bounds. NaN gives the lower one.
pub(super) fn bounded(value: f64, least: f32, most: f32) -> f32 {
    if value.is_nan() { least } else { (value as f32).clamp(least, most) }
}
