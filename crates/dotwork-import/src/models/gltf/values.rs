//! Reads numbers and colours from the parts of a glTF file that the parser leaves untyped.

use dotwork_graphics::linear_to_srgb;
use glam::Vec4;
use serde_json::Value;

pub(super) fn position(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

pub(super) fn number(value: &Value, default: f32) -> f32 {
    value.as_f64().map(|it| it as f32).filter(|it| it.is_finite()).unwrap_or(default)
}

pub(super) fn numbers<const N: usize>(list: &Value, defaults: [f32; N]) -> [f32; N] {
    std::array::from_fn(|index| number(&list[index], defaults[index]))
}

pub(super) fn srgb(linear: Vec4) -> Vec4 {
    linear_to_srgb(linear.map(|channel| if channel > 0.0 { channel.min(1.0) } else { 0.0 }))
}
