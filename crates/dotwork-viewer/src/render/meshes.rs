//! Meshes on the GPU.

use bytemuck::{Pod, Zeroable};
use dotwork::graphics::Mesh;
use glam::{Vec2, Vec3, Vec4};

use super::Gpu;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct GpuVertex {
    position: Vec3,
    normal: Vec3,
    uv: Vec2,
    color: [u8; 4],
    joints: [u16; 4],
    weights: [u16; 4],
}

pub(super) const VERTEX_LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
    array_stride: size_of::<GpuVertex>() as u64,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &wgpu::vertex_attr_array![
        0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Unorm8x4, 4 => Uint16x4, 5 => Unorm16x4
    ],
};

/// Four numbers in 0..=1, a byte each.
pub(super) fn to_bytes(values: Vec4) -> [u8; 4] {
    (values * 255.0 + 0.5).to_array().map(|value| value as u8)
}

pub(super) struct GpuMesh {
    pub(super) vertices: wgpu::Buffer,
    pub(super) indices: wgpu::Buffer,
}

impl GpuMesh {
    /// The size of the larger of the two buffers that `mesh` needs.
    pub(super) fn largest_buffer(mesh: &Mesh) -> usize {
        (mesh.vertex_count() * size_of::<GpuVertex>()).max(size_of_val(mesh.indices()))
    }

    pub(super) fn new(gpu: &Gpu, mesh: &Mesh) -> Self {
        let vertex = |index: usize| GpuVertex {
            position: mesh.positions()[index],
            normal: mesh.normals()[index],
            uv: mesh.uvs()[index],
            color: mesh.colors().map_or([u8::MAX; 4], |colors| to_bytes(colors[index])),
            joints: mesh.joints().map_or([0; 4], |joints| joints[index]),
            weights: mesh.weights().map_or([0; 4], |weights| {
                (weights[index] * 65_535.0 + 0.5).to_array().map(|weight| weight as u16)
            }),
        };
        let vertices: Vec<GpuVertex> = (0..mesh.vertex_count()).map(vertex).collect();
        let (vertices, indices) =
            (bytemuck::cast_slice(&vertices), bytemuck::cast_slice(mesh.indices()));
        Self {
            vertices: gpu.filled_buffer(vertices, wgpu::BufferUsages::VERTEX),
            indices: gpu.filled_buffer(indices, wgpu::BufferUsages::INDEX),
        }
    }
}
