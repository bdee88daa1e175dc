//! Textures on the GPU, with mipmaps, and the samplers that read them.

use std::collections::HashMap;
use std::rc::Rc;

use dotwork::graphics::{Texture, TextureFilter, TextureWrap};
use dotwork::storage::Blob;
use wgpu::BindingResource;

use super::cache::Cache;
use super::{Gpu, begin_pass};

/// A texture on the GPU, or why it could not be put there.
pub(super) type GpuTexture = Result<wgpu::TextureView, String>;

/// The textures of one pixel format.
pub(super) struct Textures {
    format: wgpu::TextureFormat,
    pub(super) cache: Cache<Texture, GpuTexture>,
    /// A scene with no textures never makes it.
    shrinker: Option<Shrinker>,
}

impl Textures {
    pub(super) fn new(format: wgpu::TextureFormat) -> Self {
        Self { format, cache: Cache::default(), shrinker: None }
    }

    pub(super) fn get(&mut self, gpu: &Gpu, texture: &Blob<Texture>) -> Rc<GpuTexture> {
        self.cache.get(texture, || {
            let left_out = |why: String| format!("texture `{}` is left out: {why}", texture.name());
            let uploaded = upload(gpu, texture, self.format).map_err(left_out)?;
            let shrinker = self.shrinker.get_or_insert_with(|| Shrinker::new(gpu, self.format));
            shrinker.draw_mipmaps(gpu, &uploaded);
            Ok(uploaded.create_view(&Default::default()))
        })
    }
}

/// Makes a texture that has room for mipmaps, and fills its first level.
fn upload(
    gpu: &Gpu,
    texture: &Texture,
    format: wgpu::TextureFormat,
) -> Result<wgpu::Texture, String> {
    let (width, height) = (texture.width(), texture.height());
    let limit = gpu.limits.max_texture_dimension_2d;
    if width.max(height) > limit {
        return Err(format!(
            "it is {width} by {height} pixels, and this GPU takes {limit} a side; make it smaller"
        ));
    }
    let pixels = texture.pixels().map_err(|error| error.to_string())?;
    let size = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
    let uploaded = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: size.max_mips(wgpu::TextureDimension::D2),
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::TEXTURE_BINDING
            | wgpu::TextureUsages::COPY_DST
            | wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    });
    let rows = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(width * 4), ..Default::default() };
    gpu.queue.write_texture(uploaded.as_image_copy(), &pixels, rows, size);
    Ok(uploaded)
}

/// Draws each mipmap from the one before. wgpu's own blitter will not do, since it picks single
/// texels when it shrinks.
struct Shrinker {
    pipeline: wgpu::RenderPipeline,
    sampler: wgpu::Sampler,
}

impl Shrinker {
    fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        let module = &gpu.device.create_shader_module(wgpu::include_wgsl!("shaders/mipmap.wgsl"));
        let pipeline = gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("mipmap"),
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: Some("cover"),
                buffers: &[],
                compilation_options: Default::default(),
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some("shrink"),
                targets: &[Some(format.into())],
                compilation_options: Default::default(),
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            ..Default::default()
        });
        Self { pipeline, sampler }
    }

    fn draw_mipmaps(&self, gpu: &Gpu, texture: &wgpu::Texture) {
        let level = |base_mip_level: u32| {
            texture.create_view(&wgpu::TextureViewDescriptor {
                base_mip_level,
                mip_level_count: Some(1),
                ..Default::default()
            })
        };
        let layout = self.pipeline.get_bind_group_layout(0);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        for number in 1..texture.mip_level_count() {
            let (larger, smaller) = (level(number - 1), level(number));
            let resources =
                [BindingResource::TextureView(&larger), BindingResource::Sampler(&self.sampler)];
            let mut pass = begin_pass(&mut encoder, Some((&smaller, None)), None);
            pass.set_pipeline(&self.pipeline);
            pass.set_bind_group(0, &gpu.bind_group(&layout, resources), &[]);
            pass.draw(0..3, 0..1);
        }
        gpu.queue.submit([encoder.finish()]);
    }
}

/// One sampler for each way of reading a texture, since a device allows only so many.
#[derive(Default)]
pub(super) struct Samplers(HashMap<(TextureWrap, TextureFilter), wgpu::Sampler>);

impl Samplers {
    pub(super) fn get(
        &mut self,
        gpu: &Gpu,
        wrap: TextureWrap,
        filter: TextureFilter,
    ) -> &wgpu::Sampler {
        self.0.entry((wrap, filter)).or_insert_with(|| {
            let address_mode = match wrap {
                TextureWrap::Clamp => wgpu::AddressMode::ClampToEdge,
                TextureWrap::Mirror => wgpu::AddressMode::MirrorRepeat,
                _ => wgpu::AddressMode::Repeat,
            };
            let filter = match filter {
                TextureFilter::Nearest => wgpu::FilterMode::Nearest,
                _ => wgpu::FilterMode::Linear,
            };
            gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u: address_mode,
                address_mode_v: address_mode,
                mag_filter: filter,
                min_filter: filter,
                mipmap_filter: wgpu::MipmapFilterMode::Linear,
                ..Default::default()
            })
        })
    }
}
