//! What is the same for every call of a frame: the camera, the lights and the sun's view.

use bytemuck::{Pod, Zeroable};
use dotwork::graphics::{Camera, Frustum};
use dotwork::transform::{LocalToWorld, LocalTransform};
use glam::{Mat4, Quat, Vec4};

use super::lights::{LightUniform, Lighting, MAX_LIGHTS};
use crate::camera::View;

pub(super) const SHADOW_TEXELS: u32 = 2048;

/// The camera that the shadow map is drawn from.
pub(super) struct SunView {
    lens: Camera,
    pose: LocalToWorld,
    /// The side of one texel of the map, in metres.
    texel: f32,
}

impl SunView {
    /// Shadows cover a square around what is looked at, and casters well above it.
    pub(super) fn new(view: &View, rotation: Quat) -> Self {
        let reach = view.distance * 1.5;
        let texel = 2.0 * reach / SHADOW_TEXELS as f32;
        let focus = view.pose.position() + view.pose.forward() * view.distance;
        // Moving by whole texels keeps the edges of shadows from crawling.
        let mut position = (rotation.inverse() * focus / texel).round() * texel;
        position.z -= 4.0 * reach;
        let pose = LocalTransform::from_position_rotation(rotation * position, rotation).into();
        Self { lens: Camera::orthographic(reach, 0.0, 8.0 * reach), pose, texel }
    }

    pub(super) fn frustum(&self) -> Frustum {
        self.lens.frustum(&self.pose, 1.0)
    }
}

/// The shader's `Frame`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct FrameUniform {
    view_projection: Mat4,
    sun_projection: Mat4,
    eye: Vec4,
    forward: Vec4,
    right: Vec4,
    up: Vec4,
    background: Vec4,
    shadow_texel: f32,
    light_count: u32,
    padding: [u32; 2],
    lights: [LightUniform; MAX_LIGHTS],
}

impl FrameUniform {
    pub(super) fn new(view: &View, lighting: &Lighting, sun: Option<&SunView>) -> Self {
        let (pose, half_height) = (&view.pose, (view.lens.field_of_view * 0.5).tan());
        let mut lights = [LightUniform::zeroed(); MAX_LIGHTS];
        lights[..lighting.lights.len()].copy_from_slice(&lighting.lights);
        Self {
            view_projection: view.view_projection(),
            sun_projection: sun.map_or(Mat4::ZERO, |sun| sun.lens.view_projection(&sun.pose, 1.0)),
            eye: pose.position().extend(1.0),
            forward: pose.forward().extend(0.0),
            right: pose.right().extend(0.0) * half_height * view.aspect,
            up: pose.up().extend(0.0) * half_height,
            background: view.lens.background.with_w(f32::from(!view.shows_sky)),
            shadow_texel: sun.map_or(0.0, |sun| sun.texel),
            light_count: lighting.lights.len() as u32,
            padding: [0; 2],
            lights,
        }
    }
}
