//! Chooses the lights of a frame, and the one of them that casts shadows.

use bytemuck::{Pod, Zeroable};
use dotwork::graphics::{Bounds, Frustum, Light, LightKind, srgb_to_linear};
use dotwork::transform::{LocalToWorld, LocalTransform};
use glam::{Quat, Vec2, Vec3};

/// Every pixel goes through every light, so there must be a limit. The shader has the same one.
pub(crate) const MAX_LIGHTS: usize = 64;

/// The shader's `Light`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct LightUniform {
    position: Vec3,
    range: f32,
    direction: Vec3,
    casts_shadows: u32,
    color: Vec3,
    is_directional: u32,
    /// What turns the cosine of the angle from the axis into a strength, by `x * cosine + y`.
    cone: Vec2,
    padding: Vec2,
}

impl LightUniform {
    fn new(light: &Light, pose: &LocalToWorld, casts_shadows: bool) -> Self {
        let [outer, inner] = [light.spot_angle, light.inner_spot_angle].map(|it| (it * 0.5).cos());
        let slope = (inner - outer).max(1e-4).recip();
        let is_spot = light.kind == LightKind::Spot;
        Self {
            position: pose.position(),
            range: light.range,
            direction: pose.forward().normalize_or(Vec3::Z),
            casts_shadows: casts_shadows.into(),
            color: srgb_to_linear(light.color.extend(1.0)).truncate() * light.intensity,
            is_directional: (light.kind == LightKind::Directional).into(),
            cone: if is_spot { Vec2::new(slope, -outer * slope) } else { Vec2::Y },
            padding: Vec2::ZERO,
        }
    }
}

/// What lights a scene that has no lights of its own: a warm sun, high up and to the right.
pub(super) fn default_sun() -> (Light, LocalToWorld) {
    let mut sun = Light::new(LightKind::Directional);
    (sun.color, sun.shadows) = (Vec3::new(0.936, 0.916, 0.876), true);
    (sun, LocalTransform::IDENTITY.looking_at(Vec3::new(-0.53, -0.76, 0.376), Vec3::Y).into())
}

/// The lights of one frame.
pub(super) struct Lighting {
    /// At most `MAX_LIGHTS`.
    pub(super) lights: Vec<LightUniform>,
    /// How many reach into the view, counting those that there was no room for.
    pub(super) in_view: usize,
    /// How the light that casts shadows is turned, if there is one.
    pub(super) sun: Option<Quat>,
}

impl Lighting {
    /// Directional lights come first, from the brightest down, and then the others by nearness.
    pub(super) fn choose<'a>(
        lights: impl Iterator<Item = &'a (Light, LocalToWorld)>,
        frustum: &Frustum,
        eye: Vec3,
        has_shadows: bool,
    ) -> Self {
        let is_directional = |light: &Light| light.kind == LightKind::Directional;
        let shines_in = |(light, pose): &&(Light, LocalToWorld)| {
            let reach =
                Bounds { center: pose.position(), extents: Vec3::splat(light.range.min(1e18)) };
            let is_sound = pose.0.is_finite() && (light.color * light.intensity).is_finite();
            let reaches = is_directional(light) || light.range > 0.0 && frustum.intersects(&reach);
            is_sound && light.intensity > 0.0 && reaches
        };
        let rank = |(light, pose): &(Light, LocalToWorld)| match is_directional(light) {
            true => -light.intensity,
            false => pose.position().distance(eye),
        };
        let mut chosen: Vec<&(Light, LocalToWorld)> = lights.filter(shines_in).collect();
        chosen.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
        let in_view = chosen.len();
        chosen.truncate(MAX_LIGHTS);

        let casts = |light: &Light| has_shadows && light.shadows && is_directional(light);
        let sun = chosen.iter().position(|(light, _)| casts(light));
        let uniform = |(index, (light, pose)): (usize, &&(Light, LocalToWorld))| {
            LightUniform::new(light, pose, Some(index) == sun)
        };
        Self {
            lights: chosen.iter().enumerate().map(uniform).collect(),
            in_view,
            sun: sun.map(|index| chosen[index].1.rotation()),
        }
    }
}
