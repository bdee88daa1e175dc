//! Sources of light. Unity's counterpart has the same name.

use dotwork_macros::{Component, Data};
use glam::Vec3;

/// A light at its entity's `LocalToWorld`. One that has a direction shines along +Z.
///
/// ```
/// use dotwork_graphics::{Light, LightKind};
///
/// let mut torch = Light::new(LightKind::Spot);
/// (torch.range, torch.spot_angle) = (25.0, 40_f32.to_radians());
/// assert_eq!(torch.intensity, 1.0);
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "dotwork:Light")]
#[non_exhaustive]
pub struct Light {
    /// How its light spreads.
    pub kind: LightKind,
    /// Its sRGB colour.
    pub color: Vec3,
    /// What multiplies that colour. At 1, a directional light shows a surface that faces it in the
    /// surface's own colour.
    pub intensity: f32,
    /// The distance in metres at which a point or spot light has faded to nothing.
    pub range: f32,
    /// The angle from one side of a spot light's cone to the other, in radians.
    pub spot_angle: f32,
    /// The same for the inner cone, within which it is at full strength.
    pub inner_spot_angle: f32,
    /// Whether things in its way cast shadows.
    pub shadows: bool,
}

impl Light {
    /// A white light of intensity 1 that reaches 10 metres.
    pub const fn new(kind: LightKind) -> Self {
        Self {
            kind,
            color: Vec3::ONE,
            intensity: 1.0,
            range: 10.0,
            spot_angle: 30_f32.to_radians(),
            inner_spot_angle: 21.8_f32.to_radians(),
            shadows: false,
        }
    }
}

impl Default for Light {
    fn default() -> Self {
        Self::new(LightKind::default())
    }
}

/// How a [`Light`] spreads.
///
/// ```
/// let sun = dotwork_graphics::Light::new(dotwork_graphics::LightKind::Directional);
/// ```
#[derive(Data, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "bake", derive(dotwork_authoring::Fields))]
#[non_exhaustive]
pub enum LightKind {
    /// In every direction from a point, like a bulb's.
    #[default]
    Point,
    /// In parallel rays from far away, like the sun's.
    Directional,
    /// In a cone from a point.
    Spot,
}
