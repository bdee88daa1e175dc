//! Surfaces on the GPU. Each is a bind group of its settings and its textures.

use std::rc::Rc;

use bytemuck::{Pod, Zeroable};
use dotwork::graphics::{AlphaMode, Surface, Surfaces};
use glam::{Vec2, Vec3, Vec4};
use wgpu::BindingResource;

use super::Gpu;
use super::cache::Cache;
use super::textures::{GpuTexture, Samplers, Textures};

/// The shader's `Surface`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SurfaceUniform {
    color: Vec4,
    emission: Vec3,
    emission_intensity: f32,
    tiling: Vec2,
    offset: Vec2,
    metallic: f32,
    smoothness: f32,
    cutoff: f32,
    flags: u32,
}

impl SurfaceUniform {
    fn new(surface: &Surface, [has_color, has_normals, has_emission]: [bool; 3]) -> Self {
        // In the order of the shader's constants, from the lowest bit up.
        let flags = [
            surface.material.is_some(),
            has_color,
            has_normals,
            has_emission,
            surface.alpha_mode != AlphaMode::Opaque,
            surface.unlit,
            surface.vertex_colors,
        ];
        let material = surface.material.unwrap_or_default();
        Self {
            color: material.color,
            emission: material.emission,
            emission_intensity: surface.emission_intensity,
            tiling: surface.tiling,
            offset: surface.offset,
            metallic: material.metallic,
            smoothness: material.smoothness,
            cutoff: surface.cutoff,
            flags: (0..)
                .zip(flags)
                .map(|(bit, is_set): (u32, bool)| u32::from(is_set) << bit)
                .sum(),
        }
    }
}

pub(super) struct GpuSurface {
    pub(super) surface: Surface,
    pub(super) group: wgpu::BindGroup,
    /// Holding them keeps them in their caches.
    textures: [Option<Rc<GpuTexture>>; 3],
}

impl GpuSurface {
    /// Why it is drawn without some of its textures.
    pub(super) fn problems(&self) -> impl Iterator<Item = &String> {
        self.textures.iter().flatten().filter_map(|texture| texture.as_ref().as_ref().err())
    }
}

/// Uploads lists of surfaces, and keeps those that are in use.
pub(super) struct SurfaceCache {
    lists: Cache<Vec<Surface>, Vec<GpuSurface>>,
    /// What an entity with no `Surfaces` has.
    plain: Surfaces,
    pub(super) colors: Textures,
    normals: Textures,
    samplers: Samplers,
    /// Fills the slots of the textures that a surface lacks. The shader does not read it.
    blank: wgpu::TextureView,
}

impl SurfaceCache {
    pub(super) fn new(gpu: &Gpu) -> Self {
        Self {
            lists: Cache::default(),
            plain: Surfaces::new([Surface::default()]),
            colors: Textures::new(wgpu::TextureFormat::Rgba8UnormSrgb),
            normals: Textures::new(wgpu::TextureFormat::Rgba8Unorm),
            samplers: Samplers::default(),
            blank: gpu.target([1, 1], wgpu::TextureFormat::Rgba8Unorm, 1),
        }
    }

    pub(super) fn get(
        &mut self,
        gpu: &Gpu,
        layout: &wgpu::BindGroupLayout,
        surfaces: Option<&Surfaces>,
    ) -> Rc<Vec<GpuSurface>> {
        let upload = |surface: &Surface| {
            let textures = [
                surface.texture.as_ref().map(|it| self.colors.get(gpu, it)),
                surface.normal_texture.as_ref().map(|it| self.normals.get(gpu, it)),
                surface.emission_texture.as_ref().map(|it| self.colors.get(gpu, it)),
            ];
            let views = textures.each_ref().map(|texture| texture.as_deref()?.as_ref().ok());
            let uniform = SurfaceUniform::new(surface, views.map(|view| view.is_some()));
            let uniform =
                gpu.filled_buffer(bytemuck::bytes_of(&uniform), wgpu::BufferUsages::UNIFORM);
            let sampler = self.samplers.get(gpu, surface.wrap, surface.filter);
            let views = views.map(|view| BindingResource::TextureView(view.unwrap_or(&self.blank)));
            let resources = [uniform.as_entire_binding(), BindingResource::Sampler(sampler)];
            let group = gpu.bind_group(layout, resources.into_iter().chain(views));
            GpuSurface { surface: surface.clone(), group, textures }
        };
        let surfaces = surfaces.unwrap_or(&self.plain);
        self.lists.get(surfaces.blob(), || surfaces.iter().map(upload).collect())
    }

    pub(super) fn free_unused(&mut self) {
        self.lists.free_unused();
        self.colors.cache.free_unused();
        self.normals.cache.free_unused();
    }
}
