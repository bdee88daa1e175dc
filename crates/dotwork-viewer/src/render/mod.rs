//! Draws a [`DrawMirror`] of the world into a texture, with wgpu. It knows nothing of windows or
//! panels, so the two modules can be lifted into another engine.
//!
//! A frame uploads what is new (`batches`), culls and lists the draw calls (`calls`), and then draws
//! the shadow map, the solid surfaces, the sky and the transparent surfaces, in that order.

mod batches;
mod cache;
mod calls;
mod frame;
mod gpu;
mod instances;
mod lights;
mod meshes;
mod pipelines;
mod surfaces;
#[cfg(test)]
mod tests;
mod textures;

use self::batches::GpuBatches;
pub(crate) use self::batches::Omission;
use self::calls::DrawCalls;
use self::frame::{FrameUniform, SHADOW_TEXELS, SunView};
pub(crate) use self::gpu::{Gpu, begin_pass};
use self::lights::Lighting;
pub(crate) use self::lights::MAX_LIGHTS;
use self::pipelines::{PipelinePurpose, PipelineVariant, Pipelines};
use crate::camera::View;
use crate::mirror::DrawMirror;

/// Holds sRGB values as they are, which is how the panels expect a picture.
pub(crate) const COLOR_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
const SAMPLES: u32 = 4;

/// What the user can switch off.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DrawOptions {
    pub(crate) has_shadows: bool,
    /// Without this, or if the scene has no lights, the viewer's own sun shines.
    pub(crate) has_scene_lights: bool,
}

impl Default for DrawOptions {
    fn default() -> Self {
        Self { has_shadows: true, has_scene_lights: true }
    }
}

/// How much a frame drew.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct DrawStats {
    pub(crate) instances: usize,
    /// Entities whose chunk or span is out of sight.
    pub(crate) culled: usize,
    /// Entities that cannot be drawn at all. Each cause is reported as an [`Omission`].
    pub(crate) skipped: usize,
    pub(crate) triangles: usize,
    pub(crate) calls: usize,
    /// The lights that reach into the view. Only `MAX_LIGHTS` of them shine.
    pub(crate) lights: usize,
    /// The bytes of poses, materials and joints that went to the GPU.
    pub(crate) uploaded_bytes: usize,
}

struct RenderTargets {
    size: [u32; 2],
    samples: wgpu::TextureView,
    depth: wgpu::TextureView,
    picture: wgpu::TextureView,
}

impl RenderTargets {
    fn new(gpu: &Gpu, size: [u32; 2]) -> Self {
        Self {
            size,
            samples: gpu.target(size, COLOR_FORMAT, SAMPLES),
            depth: gpu.target(size, DEPTH_FORMAT, SAMPLES),
            picture: gpu.target(size, COLOR_FORMAT, 1),
        }
    }
}

/// The passes of a frame, and what they draw to.
struct Passes {
    pipelines: Pipelines,
    frame: wgpu::Buffer,
    frame_group: wgpu::BindGroup,
    shadow_map: wgpu::TextureView,
    shadow_group: wgpu::BindGroup,
    targets: RenderTargets,
}

impl Passes {
    fn new(gpu: &Gpu) -> Self {
        let pipelines = Pipelines::new(&gpu.device);
        let frame = gpu.buffer(size_of::<FrameUniform>(), wgpu::BufferUsages::UNIFORM);
        let shadow_map = gpu.target([SHADOW_TEXELS; 2], DEPTH_FORMAT, 1);
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            compare: Some(wgpu::CompareFunction::LessEqual),
            ..Default::default()
        });
        let shadow_resources = [
            wgpu::BindingResource::TextureView(&shadow_map),
            wgpu::BindingResource::Sampler(&sampler),
        ];
        Self {
            frame_group: gpu.bind_group(&pipelines.layouts.frame, [frame.as_entire_binding()]),
            shadow_group: gpu.bind_group(&pipelines.layouts.shadow, shadow_resources),
            targets: RenderTargets::new(gpu, [1, 1]),
            pipelines,
            frame,
            shadow_map,
        }
    }

    fn draw_shadows(&mut self, encoder: &mut wgpu::CommandEncoder, calls: &DrawCalls<'_>) {
        let mut pass = begin_pass(encoder, None, Some(&self.shadow_map));
        pass.set_bind_group(0, &self.frame_group, &[]);
        calls.shadows.iter().for_each(|call| call.draw(&mut pass, &mut self.pipelines));
    }

    fn draw_scene(&mut self, encoder: &mut wgpu::CommandEncoder, calls: &DrawCalls<'_>) {
        let Self { pipelines, targets, .. } = self;
        let color = (&targets.samples, Some(&targets.picture));
        let mut pass = begin_pass(encoder, Some(color), Some(&targets.depth));
        pass.set_bind_group(0, &self.frame_group, &[]);
        pass.set_bind_group(3, &self.shadow_group, &[]);
        calls.solid.iter().for_each(|call| call.draw(&mut pass, pipelines));
        pass.set_pipeline(pipelines.get(PipelineVariant::either_side(PipelinePurpose::Sky)));
        pass.draw(0..3, 0..1);
        calls.transparent.iter().for_each(|(_, call)| call.draw(&mut pass, pipelines));
    }
}

/// Draws one mirror, frame after frame.
pub(crate) struct Renderer {
    gpu: Gpu,
    batches: GpuBatches,
    passes: Passes,
}

impl Renderer {
    pub(crate) fn new(gpu: Gpu) -> Self {
        Self { batches: GpuBatches::new(&gpu), passes: Passes::new(&gpu), gpu }
    }

    /// What [`draw`](Self::draw) last drew. It is another texture after each change of size.
    pub(crate) fn picture(&self) -> &wgpu::TextureView {
        &self.passes.targets.picture
    }

    /// Removes and returns word of what could not be drawn. Each is told once, when it appears.
    pub(crate) fn take_omissions(&mut self) -> Vec<Omission> {
        std::mem::take(&mut self.batches.omissions)
    }

    /// Draws `mirror` into a picture of `size` pixels.
    pub(crate) fn draw(
        &mut self,
        mirror: &mut DrawMirror,
        view: &View,
        size: [u32; 2],
        options: DrawOptions,
    ) -> DrawStats {
        let Self { gpu, batches, passes } = self;
        let size = size.map(|side| side.clamp(1, gpu.limits.max_texture_dimension_2d));
        if size != passes.targets.size {
            passes.targets = RenderTargets::new(gpu, size);
        }
        let skipped = batches.update(gpu, &passes.pipelines.layouts, mirror);

        let (frustum, eye) = (view.lens.frustum(&view.pose, view.aspect), view.pose.position());
        let lighting = if options.has_scene_lights && !mirror.lights.is_empty() {
            Lighting::choose(mirror.lights.values(), &frustum, eye, options.has_shadows)
        } else {
            Lighting::choose(
                [&lights::default_sun()].into_iter(),
                &frustum,
                eye,
                options.has_shadows,
            )
        };
        let sun = lighting.sun.map(|rotation| SunView::new(view, rotation));
        let frame = FrameUniform::new(view, &lighting, sun.as_ref());
        gpu.queue.write_buffer(&passes.frame, 0, bytemuck::bytes_of(&frame));

        let (mut calls, mut drawable) = (DrawCalls::default(), 0);
        let sun_frustum = sun.as_ref().map(SunView::frustum);
        for (id, batch) in mirror.batches_mut() {
            let Some(drawn) = batches.get(id) else { continue };
            drawable += batch.len();
            calls.add_seen(gpu, (batch, drawn), &frustum, eye);
            if let Some(sun_frustum) = &sun_frustum {
                calls.add_shadows(gpu, (batch, drawn), sun_frustum);
            }
        }
        calls.sort();

        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        if sun.is_some() {
            passes.draw_shadows(&mut encoder, &calls);
        }
        passes.draw_scene(&mut encoder, &calls);
        gpu.queue.submit([encoder.finish()]);

        let seen = || calls.solid.iter().chain(calls.transparent.iter().map(|(_, call)| call));
        DrawStats {
            instances: calls.instances,
            culled: drawable - calls.instances,
            skipped,
            triangles: seen().map(|call| call.triangles()).sum(),
            calls: seen().count(),
            lights: lighting.in_view,
            uploaded_bytes: calls.uploaded_bytes,
        }
    }
}
