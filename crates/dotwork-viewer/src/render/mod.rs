//! Draws a world into a texture, with wgpu. It reads the world through one query, in `batches`, and
//! knows nothing of windows or panels, so it can be lifted into another engine.

mod batches;
mod meshes;
mod pipelines;

use bytemuck::{Pod, Zeroable};
use dotwork::ecs::World;
use dotwork::graphics::Camera;
use dotwork::transform::{LocalToWorld, LocalTransform};
use glam::{Mat4, Vec3, Vec4};

pub(crate) use self::batches::{DrawStats, Drawn};
use self::{batches::Batches, pipelines::Pipelines};
use crate::camera::View;

/// Holds sRGB values as they are, which is how the panels expect a picture.
pub(crate) const COLOR_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
const SAMPLES: u32 = 4;
const SHADOW_TEXELS: u32 = 2048;
const TO_SUN: Vec3 = Vec3::new(0.53, 0.76, -0.376);

/// A device and its queue.
#[derive(Clone)]
pub(crate) struct Gpu {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
}

impl Gpu {
    /// A buffer that can be copied to.
    pub(crate) fn buffer(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let usage = usage | wgpu::BufferUsages::COPY_DST;
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.device.create_buffer(&descriptor)
    }

    /// A texture that can be drawn to. Without multisampling it can also be read.
    pub(crate) fn target(
        &self,
        [width, height]: [u32; 2],
        format: wgpu::TextureFormat,
        sample_count: u32,
    ) -> wgpu::TextureView {
        let mut usage = wgpu::TextureUsages::RENDER_ATTACHMENT;
        usage.set(
            wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_SRC,
            sample_count == 1,
        );
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage,
            view_formats: &[],
        });
        texture.create_view(&Default::default())
    }

    fn bind_group(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: [wgpu::BindingResource<'_>; 2],
    ) -> wgpu::BindGroup {
        let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
        let entries: Vec<wgpu::BindGroupEntry<'_>> = (0..).zip(resources).map(entry).collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
    }
}

/// Starts a pass that clears what it draws to.
pub(crate) fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    color: Option<(&wgpu::TextureView, Option<&wgpu::TextureView>)>,
    depth: Option<&wgpu::TextureView>,
) -> wgpu::RenderPass<'a> {
    let color = color.map(|(view, resolve_target)| {
        let ops = Default::default();
        Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target, ops })
    });
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), ..Default::default() });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: color.as_slice(),
        depth_stencil_attachment: depth.map(|view| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops,
            stencil_ops: None,
        }),
        ..Default::default()
    })
}

/// The shader's `Frame`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Frame {
    view_projection: Mat4,
    sun_projection: Mat4,
    eye: Vec4,
    forward: Vec4,
    right: Vec4,
    up: Vec4,
    sun: Vec4,
    background: Vec4,
}

impl Frame {
    fn new(view: &View, has_shadows: bool) -> Self {
        // Shadows cover a square around what is looked at, and casters well above it.
        let (pose, reach) = (&view.pose, view.distance * 1.5);
        let texel = 2.0 * reach / SHADOW_TEXELS as f32;
        let mut sun = LocalTransform::IDENTITY.looking_at(-TO_SUN, Vec3::Y);
        // Moving by whole texels keeps the edges of shadows from crawling.
        let center = sun.inverse_transform_point(pose.position() + pose.forward() * view.distance);
        sun.position = sun.transform_point((center / texel).round() * texel) + TO_SUN * 4.0 * reach;
        let sun_lens = Camera::orthographic(reach, 0.0, 8.0 * reach);

        let half_height = (view.lens.field_of_view * 0.5).tan();
        Self {
            view_projection: view.view_projection(),
            sun_projection: sun_lens.view_projection(&LocalToWorld::from(sun), 1.0),
            eye: pose.position().extend(1.0),
            forward: pose.forward().extend(0.0),
            right: pose.right().extend(0.0) * half_height * view.aspect,
            up: pose.up().extend(0.0) * half_height,
            sun: TO_SUN.extend(if has_shadows { texel } else { 0.0 }),
            background: view.lens.background.with_w(f32::from(!view.shows_sky)),
        }
    }
}

struct Targets {
    size: [u32; 2],
    samples: wgpu::TextureView,
    depth: wgpu::TextureView,
    picture: wgpu::TextureView,
}

impl Targets {
    fn new(gpu: &Gpu, size: [u32; 2]) -> Self {
        Self {
            size,
            samples: gpu.target(size, COLOR_FORMAT, SAMPLES),
            depth: gpu.target(size, DEPTH_FORMAT, SAMPLES),
            picture: gpu.target(size, COLOR_FORMAT, 1),
        }
    }
}

pub(crate) struct Renderer {
    gpu: Gpu,
    pipelines: Pipelines,
    batches: Batches,
    frame: wgpu::Buffer,
    joints: wgpu::Buffer,
    shadow_map: wgpu::TextureView,
    shadow_group: wgpu::BindGroup,
    targets: Targets,
}

impl Renderer {
    pub(crate) fn new(gpu: Gpu) -> Self {
        let pipelines = Pipelines::new(&gpu.device);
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
            shadow_group: gpu.bind_group(&pipelines.shadow_layout, shadow_resources),
            batches: Batches::default(),
            frame: gpu.buffer(size_of::<Frame>() as u64, wgpu::BufferUsages::UNIFORM),
            joints: gpu.buffer(size_of::<Mat4>() as u64, wgpu::BufferUsages::STORAGE),
            targets: Targets::new(&gpu, [1, 1]),
            shadow_map,
            pipelines,
            gpu,
        }
    }

    /// What [`draw`](Self::draw) last drew. It is another texture after each change of size.
    pub(crate) fn picture(&self) -> &wgpu::TextureView {
        &self.targets.picture
    }

    /// Draws `world` into a picture of `size` pixels.
    pub(crate) fn draw(
        &mut self,
        world: &mut World,
        view: &View,
        size: [u32; 2],
        has_shadows: bool,
    ) -> DrawStats {
        let size =
            size.map(|side| side.clamp(1, self.gpu.device.limits().max_texture_dimension_2d));
        if size != self.targets.size {
            self.targets = Targets::new(&self.gpu, size);
        }
        self.batches.gather(&self.gpu, world, view.pose.position());
        let frame_group = self.upload(Frame::new(view, has_shadows));

        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        if has_shadows {
            let mut pass = begin_pass(&mut encoder, None, Some(&self.shadow_map));
            pass.set_bind_group(0, &frame_group, &[]);
            pass.set_pipeline(&self.pipelines.shadow);
            self.batches.opaque.iter().for_each(|batch| self.batches.draw(&mut pass, batch));
        }
        self.draw_scene(&mut encoder, &frame_group);
        self.gpu.queue.submit([encoder.finish()]);
        self.batches.stats
    }

    fn upload(&mut self, frame: Frame) -> wgpu::BindGroup {
        let joints: &[u8] = bytemuck::cast_slice(&self.batches.joints);
        if joints.len() as u64 > self.joints.size() {
            let size = joints.len().next_power_of_two() as u64;
            self.joints = self.gpu.buffer(size, wgpu::BufferUsages::STORAGE);
        }
        self.gpu.queue.write_buffer(&self.joints, 0, joints);
        self.gpu.queue.write_buffer(&self.frame, 0, bytemuck::bytes_of(&frame));
        let resources = [self.frame.as_entire_binding(), self.joints.as_entire_binding()];
        self.gpu.bind_group(&self.pipelines.frame_layout, resources)
    }

    fn draw_scene(&self, encoder: &mut wgpu::CommandEncoder, frame_group: &wgpu::BindGroup) {
        let Self { pipelines, batches, targets, .. } = self;
        let color = (&targets.samples, Some(&targets.picture));
        let mut pass = begin_pass(encoder, Some(color), Some(&targets.depth));
        pass.set_bind_group(0, frame_group, &[]);
        pass.set_bind_group(1, &self.shadow_group, &[]);
        for batch in &batches.opaque {
            pass.set_pipeline(if batch.shows_back_faces {
                &pipelines.either_side
            } else {
                &pipelines.front
            });
            batches.draw(&mut pass, batch);
        }
        pass.set_pipeline(&pipelines.sky);
        pass.draw(0..3, 0..1);
        pass.set_pipeline(&pipelines.transparent);
        batches.transparent.iter().for_each(|(_, batch)| batches.draw(&mut pass, batch));
    }
}
