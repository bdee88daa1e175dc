//! The authoring component of a light.

use dotwork_authoring::{Authoring, Color};
use dotwork_bake::{Bake, BakeError, Baker, TransformUsage};
use glam::Vec4;

use crate::{Light, LightKind};

/// A source of light, called `Light` in scenes. It bakes to a [`Light`].
///
/// ```
/// use dotwork_authoring::{Loader, MemoryFiles};
/// use dotwork_graphics::{LightAuthoring, LightKind};
///
/// let text = "[[object]]\nLight = { kind = 'directional', color = '#fff4d6' }";
/// let mut bakery = dotwork_bake::Bakery::new(Loader::new(MemoryFiles::new().with("a.toml", text)));
/// dotwork_graphics::add_bakers(&mut bakery)?;
/// let scene = bakery.load("a.toml")?;
/// assert_eq!(scene.objects()[0].get::<LightAuthoring>().unwrap().kind, LightKind::Directional);
/// # Ok::<(), dotwork_bake::BakeError>(())
/// ```
#[derive(Authoring, Clone, Debug, PartialEq)]
#[fields(name = "dotwork:Light")]
#[non_exhaustive]
pub struct LightAuthoring {
    /// How its light spreads.
    pub kind: LightKind,
    /// Its colour.
    pub color: Color,
    /// What multiplies that colour.
    #[field(default = 1.0, range = 0.0..)]
    pub intensity: f32,
    /// How far a point or spot light reaches, in metres.
    #[field(default = 10.0, range = 0.0..)]
    pub range: f32,
    /// The angle across a spot light's cone, in degrees.
    #[field(default = 30.0, range = 0.0..=180.0)]
    pub spot_angle: f32,
    /// The angle across the part of that cone that is at full strength.
    #[field(default = 21.8, range = 0.0..=180.0)]
    pub inner_spot_angle: f32,
    /// Whether things in its way cast shadows.
    pub shadows: bool,
}

impl Bake for LightAuthoring {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let Self { kind, intensity, range, shadows, .. } = *self;
        let color = Vec4::from(self.color.to_array()).truncate();
        let spot_angle = self.spot_angle.to_radians();
        let inner_spot_angle = self.inner_spot_angle.to_radians().min(spot_angle);
        let entity = baker.entity(TransformUsage::RENDERABLE);
        let light = Light { kind, color, intensity, range, spot_angle, inner_spot_angle, shadows };
        baker.add(entity, light)
    }
}
