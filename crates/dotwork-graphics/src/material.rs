//! How a surface looks. Unity's counterpart is a material with the standard lit shader.
//!
//! Colours are stored in sRGB, as people pick them. Convert them before lighting with them.

use dotwork_macros::Component;
use glam::{Vec3, Vec4};

/// The look of a surface.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// The sRGB colour and the opacity, each in 0..=1.
    pub color: Vec4,
    /// The sRGB colour of the light that the surface gives off.
    pub emission: Vec3,
    /// From 0 for paint or stone to 1 for bare metal.
    pub metallic: f32,
    /// From 0 for matt to 1 for a mirror.
    pub smoothness: f32,
    /// Whether triangles also show from behind.
    pub double_sided: bool,
}

impl Default for Material {
    /// Opaque grey.
    fn default() -> Self {
        Self::from_color(Vec4::new(0.6, 0.6, 0.6, 1.0))
    }
}

impl Material {
    /// A half-smooth painted surface of an sRGB colour and opacity.
    pub const fn from_color(color: Vec4) -> Self {
        Self { color, emission: Vec3::ZERO, metallic: 0.0, smoothness: 0.5, double_sided: false }
    }

    /// Whether what lies behind shows through.
    pub fn is_transparent(&self) -> bool {
        self.color.w < 1.0
    }
}

/// Takes a colour from sRGB to linear light, keeping its opacity.
pub fn srgb_to_linear(color: Vec4) -> Vec4 {
    map_channels(color, |value| {
        if value <= 0.04045 { value / 12.92 } else { power((value + 0.055) / 1.055, 12, 5) }
    })
}

/// Takes a colour from linear light to sRGB, keeping its opacity.
pub fn linear_to_srgb(color: Vec4) -> Vec4 {
    map_channels(color, |value| {
        if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * power(value, 5, 12) - 0.055 }
    })
}

fn map_channels(color: Vec4, convert: impl Fn(f64) -> f64) -> Vec4 {
    color.truncate().map(|channel| convert(channel.into()) as f32).extend(color.w)
}

/// A positive `base` to a fractional power. Baked colours must not depend on the platform's
/// `powf`, so this finds the root by Newton's method, descending from above until it stalls.
fn power(base: f64, numerator: u32, denominator: u32) -> f64 {
    let repeat = |factor: f64, times: u32| (0..times).fold(1.0, |product, _| product * factor);
    let mut root = base.sqrt().sqrt().max(1.0);
    loop {
        let next = root - (root - base / repeat(root, denominator - 1)) / f64::from(denominator);
        if next < root {
            root = next;
        } else {
            return repeat(next, numerator);
        }
    }
}
