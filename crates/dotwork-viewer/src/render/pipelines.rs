//! The pipelines of `scene.wgsl`, and the layouts of what they read.

use super::batches::INSTANCE_LAYOUTS;
use super::meshes::VERTEX_LAYOUT;
use super::{COLOR_FORMAT, DEPTH_FORMAT, SAMPLES};

pub(super) struct Pipelines {
    pub(super) frame_layout: wgpu::BindGroupLayout,
    pub(super) shadow_layout: wgpu::BindGroupLayout,
    pub(super) shadow: wgpu::RenderPipeline,
    pub(super) sky: wgpu::RenderPipeline,
    pub(super) front: wgpu::RenderPipeline,
    pub(super) either_side: wgpu::RenderPipeline,
    pub(super) transparent: wgpu::RenderPipeline,
}

/// How one pipeline differs from the others.
#[derive(Clone, Copy)]
struct Variant {
    vertex: &'static str,
    fragment: Option<&'static str>,
    has_mesh: bool,
    cull: Option<wgpu::Face>,
    is_solid: bool,
}

impl Pipelines {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        let buffer = |ty: wgpu::BufferBindingType| wgpu::BindingType::Buffer {
            ty,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let frame_layout = bind_group_layout(
            device,
            wgpu::ShaderStages::VERTEX_FRAGMENT,
            [
                buffer(wgpu::BufferBindingType::Uniform),
                buffer(wgpu::BufferBindingType::Storage { read_only: true }),
            ],
        );
        let shadow_map = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Depth,
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let sampler = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Comparison);
        let shadow_layout =
            bind_group_layout(device, wgpu::ShaderStages::FRAGMENT, [shadow_map, sampler]);

        let module = device.create_shader_module(wgpu::include_wgsl!("scene.wgsl"));
        let groups = [Some(&frame_layout), Some(&shadow_layout)];
        let make = |variant: Variant| pipeline(device, &module, &groups, variant);
        let either_side = Variant {
            vertex: "opaque_vertex",
            fragment: Some("either_side_fragment"),
            has_mesh: true,
            cull: None,
            is_solid: true,
        };
        Self {
            shadow: make(Variant { vertex: "shadow_vertex", fragment: None, ..either_side }),
            sky: make(Variant {
                vertex: "sky_vertex",
                fragment: Some("sky_fragment"),
                has_mesh: false,
                ..either_side
            }),
            front: make(Variant {
                fragment: Some("front_fragment"),
                cull: Some(wgpu::Face::Back),
                ..either_side
            }),
            either_side: make(either_side),
            transparent: make(Variant {
                vertex: "transparent_vertex",
                is_solid: false,
                ..either_side
            }),
            frame_layout,
            shadow_layout,
        }
    }
}

fn bind_group_layout(
    device: &wgpu::Device,
    visibility: wgpu::ShaderStages,
    types: [wgpu::BindingType; 2],
) -> wgpu::BindGroupLayout {
    let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let entries: Vec<wgpu::BindGroupLayoutEntry> = (0..).zip(types).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}

fn pipeline(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    groups: &[Option<&wgpu::BindGroupLayout>; 2],
    variant: Variant,
) -> wgpu::RenderPipeline {
    // The shadow pass writes the shadow map, so it cannot also bind it.
    let (groups, samples) =
        if variant.fragment.is_some() { (&groups[..], SAMPLES) } else { (&groups[..1], 1) };
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: groups,
        ..Default::default()
    });
    let [matrices, looks] = INSTANCE_LAYOUTS;
    let buffers = [VERTEX_LAYOUT, matrices, looks].map(Some);
    let targets = [Some(wgpu::ColorTargetState {
        format: COLOR_FORMAT,
        blend: (!variant.is_solid).then_some(wgpu::BlendState::ALPHA_BLENDING),
        write_mask: wgpu::ColorWrites::ALL,
    })];
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(variant.vertex),
        layout: Some(&layout),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(variant.vertex),
            buffers: if variant.has_mesh { &buffers } else { &[] },
            compilation_options: Default::default(),
        },
        fragment: variant.fragment.map(|entry| wgpu::FragmentState {
            module,
            entry_point: Some(entry),
            targets: &targets,
            compilation_options: Default::default(),
        }),
        primitive: wgpu::PrimitiveState {
            front_face: wgpu::FrontFace::Cw,
            cull_mode: variant.cull,
            ..Default::default()
        },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(variant.is_solid),
            depth_compare: Some(wgpu::CompareFunction::LessEqual),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: wgpu::MultisampleState { count: samples, ..Default::default() },
        multiview_mask: None,
        cache: None,
    })
}
