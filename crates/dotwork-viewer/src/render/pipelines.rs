//! The pipelines of the shaders, and the layouts of what they read.

use std::collections::HashMap;

use super::instances::INSTANCE_LAYOUTS;
use super::meshes::VERTEX_LAYOUT;
use super::{COLOR_FORMAT, DEPTH_FORMAT, SAMPLES};

const SHADERS: &str = concat!(
    include_str!("shaders/frame.wgsl"),
    include_str!("shaders/lighting.wgsl"),
    include_str!("shaders/mesh.wgsl"),
    include_str!("shaders/sky.wgsl"),
);

/// What a pipeline draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum PipelinePurpose {
    Opaque,
    Cutout,
    Transparent,
    OpaqueShadow,
    CutoutShadow,
    Sky,
}

/// How one pipeline differs from the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct PipelineVariant {
    pub(super) purpose: PipelinePurpose,
    pub(super) is_mirrored: bool,
    pub(super) is_double_sided: bool,
}

impl PipelineVariant {
    /// One that takes no notice of which side of a triangle shows.
    pub(super) fn either_side(purpose: PipelinePurpose) -> Self {
        Self { purpose, is_mirrored: false, is_double_sided: true }
    }
}

/// The layouts of the bind groups, in the order of their numbers in the shaders.
pub(super) struct Layouts {
    pub(super) frame: wgpu::BindGroupLayout,
    pub(super) surface: wgpu::BindGroupLayout,
    pub(super) joints: wgpu::BindGroupLayout,
    pub(super) shadow: wgpu::BindGroupLayout,
}

impl Layouts {
    fn new(device: &wgpu::Device) -> Self {
        use wgpu::{BindingType, BufferBindingType, SamplerBindingType, ShaderStages};

        let layout = |visibility: ShaderStages, types: &[BindingType]| {
            let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility,
                ty,
                count: None,
            };
            let entries: Vec<wgpu::BindGroupLayoutEntry> = (0..).zip(types).map(entry).collect();
            let descriptor = wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries };
            device.create_bind_group_layout(&descriptor)
        };
        let buffer = |ty: BufferBindingType| BindingType::Buffer {
            ty,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let texture = |sample_type: wgpu::TextureSampleType| BindingType::Texture {
            sample_type,
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let uniform = buffer(BufferBindingType::Uniform);
        let storage = buffer(BufferBindingType::Storage { read_only: true });
        let picture = texture(wgpu::TextureSampleType::Float { filterable: true });
        let depth = texture(wgpu::TextureSampleType::Depth);
        let [filtering, comparing] =
            [SamplerBindingType::Filtering, SamplerBindingType::Comparison]
                .map(BindingType::Sampler);
        let both = ShaderStages::VERTEX_FRAGMENT;
        Self {
            frame: layout(both, &[uniform]),
            surface: layout(both, &[uniform, filtering, picture, picture, picture]),
            joints: layout(ShaderStages::VERTEX, &[storage]),
            shadow: layout(ShaderStages::FRAGMENT, &[depth, comparing]),
        }
    }
}

/// Each pipeline is compiled when it is first needed, since a scene uses only a few.
pub(super) struct Pipelines {
    pub(super) layouts: Layouts,
    device: wgpu::Device,
    module: wgpu::ShaderModule,
    compiled: HashMap<PipelineVariant, wgpu::RenderPipeline>,
}

impl Pipelines {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        let source = wgpu::ShaderSource::Wgsl(SHADERS.into());
        Self {
            layouts: Layouts::new(device),
            device: device.clone(),
            module: device
                .create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            compiled: HashMap::new(),
        }
    }

    pub(super) fn get(&mut self, variant: PipelineVariant) -> &wgpu::RenderPipeline {
        let compile = || compile(&self.device, &self.module, &self.layouts, variant);
        self.compiled.entry(variant).or_insert_with(compile)
    }
}

fn compile(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    layouts: &Layouts,
    PipelineVariant { purpose, is_mirrored, is_double_sided }: PipelineVariant,
) -> wgpu::RenderPipeline {
    let (vertex, fragment, group_count) = match purpose {
        PipelinePurpose::Opaque => ("mesh_vertex", Some("opaque_fragment"), 4),
        PipelinePurpose::Cutout => ("mesh_vertex", Some("cutout_fragment"), 4),
        PipelinePurpose::Transparent => ("mesh_vertex", Some("transparent_fragment"), 4),
        // These write the shadow map, so they cannot also bind it.
        PipelinePurpose::OpaqueShadow => ("shadow_vertex", None, 3),
        PipelinePurpose::CutoutShadow => ("shadow_vertex", Some("cutout_shadow_fragment"), 3),
        PipelinePurpose::Sky => ("sky_vertex", Some("sky_fragment"), 1),
    };
    let is_shadow =
        matches!(purpose, PipelinePurpose::OpaqueShadow | PipelinePurpose::CutoutShadow);
    let is_blended = purpose == PipelinePurpose::Transparent;

    let groups = [&layouts.frame, &layouts.surface, &layouts.joints, &layouts.shadow].map(Some);
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &groups[..group_count],
        ..Default::default()
    });
    let [poses, looks] = INSTANCE_LAYOUTS;
    let buffers = [VERTEX_LAYOUT, poses, looks].map(Some);
    let targets = [Some(wgpu::ColorTargetState {
        format: COLOR_FORMAT,
        blend: is_blended.then_some(wgpu::BlendState::ALPHA_BLENDING),
        write_mask: wgpu::ColorWrites::ALL,
    })];
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: fragment.or(Some(vertex)),
        layout: Some(&layout),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(vertex),
            buffers: if purpose == PipelinePurpose::Sky { &[] } else { &buffers },
            compilation_options: Default::default(),
        },
        fragment: fragment.map(|entry| wgpu::FragmentState {
            module,
            entry_point: Some(entry),
            targets: if is_shadow { &[] } else { &targets },
            compilation_options: Default::default(),
        }),
        primitive: wgpu::PrimitiveState {
            front_face: if is_mirrored { wgpu::FrontFace::Ccw } else { wgpu::FrontFace::Cw },
            cull_mode: (!is_double_sided).then_some(wgpu::Face::Back),
            ..Default::default()
        },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(!is_blended),
            depth_compare: Some(wgpu::CompareFunction::LessEqual),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: wgpu::MultisampleState {
            count: if is_shadow { 1 } else { SAMPLES },
            ..Default::default()
        },
        multiview_mask: None,
        cache: None,
    })
}
