//! Makes Bevy's lights and cameras. They face −Z, as the feed's do in right-handed space.

use std::f32::consts::{FRAC_PI_2, PI};

use bevy_camera::{
    Camera, Camera3d, ClearColorConfig, Exposure, OrthographicProjection, PerspectiveProjection,
    Projection, ScalingMode,
};
use bevy_ecs::prelude::{Component, EntityWorldMut};
use bevy_light::{DirectionalLight, PointLight, SpotLight};
use bevy_math::Vec4;
use dotwork::feed::Node;
use dotwork::graphics::{Light, LightKind};

use super::materials::linear;

/// Says that the plugin gave a mirror its light, and of which kind. Any other light is the app's.
#[derive(Component, Clone, Copy)]
struct HasLight(LightKind);

/// The same for a camera.
#[derive(Component)]
struct HasCamera;

pub(super) fn set_light(mirror: &mut EntityWorldMut, light: Option<&Light>) {
    let old = mirror.get::<HasLight>().map(|it| it.0);
    if old.is_some() && old != light.map(|light| light.kind) {
        mirror.remove::<(HasLight, DirectionalLight, PointLight, SpotLight)>();
    }
    let Some(light) = light else { return };
    // At Bevy's default exposure, this many lux show a matt surface in its own colour.
    let illuminance = light.intensity * PI / Exposure::default().exposure();
    // A point or a spot of these lumens is that bright from a metre away.
    let intensity = 4.0 * PI * illuminance;
    let color = linear(light.color.extend(1.0)).into();
    let (range, shadow_maps_enabled) = (light.range, light.shadows);
    // Bevy measures from the axis, and needs a cone that is narrower than a half-space.
    let outer_angle = (light.spot_angle / 2.0).min(FRAC_PI_2 - 1e-3);
    let inner_angle = (light.inner_spot_angle / 2.0).min(outer_angle);
    match light.kind {
        LightKind::Directional => mirror.insert(DirectionalLight {
            color,
            illuminance,
            shadow_maps_enabled,
            ..Default::default()
        }),
        LightKind::Spot => mirror.insert(SpotLight {
            color,
            intensity,
            range,
            shadow_maps_enabled,
            outer_angle,
            inner_angle,
            ..Default::default()
        }),
        _ => mirror.insert(PointLight {
            color,
            intensity,
            range,
            shadow_maps_enabled,
            ..Default::default()
        }),
    };
    mirror.insert(HasLight(light.kind));
}

pub(super) fn set_camera(mirror: &mut EntityWorldMut, node: Node<'_>) {
    let Some(lens) = node.camera() else {
        if mirror.contains::<HasCamera>() {
            mirror.remove::<(HasCamera, Camera3d, Camera, Projection)>();
        }
        return;
    };
    let (near, far) = (lens.near, lens.far);
    let projection = match lens.orthographic {
        true => Projection::Orthographic(OrthographicProjection {
            near,
            far,
            scaling_mode: ScalingMode::FixedVertical {
                viewport_height: 2.0 * lens.orthographic_size,
            },
            ..OrthographicProjection::default_3d()
        }),
        false => Projection::Perspective(PerspectiveProjection {
            fov: lens.field_of_view,
            near,
            far,
            near_clip_plane: Vec4::new(0.0, 0.0, -1.0, -near),
            ..PerspectiveProjection::default()
        }),
    };
    if !mirror.contains::<Camera>() {
        // Bevy wants cameras in a definite order. The game's first is drawn last, below the app's own.
        let order = -1 - node.entity().index() as isize;
        mirror.insert((Camera3d::default(), Camera { order, ..Camera::default() }));
    }
    mirror.insert((HasCamera, projection));
    if let Some(mut camera) = mirror.get_mut::<Camera>() {
        camera.clear_color = ClearColorConfig::Custom(linear(lens.background).into());
    }
}
