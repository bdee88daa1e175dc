//! Meshes on the GPU. A blob's id is a digest of its content, so a mesh is uploaded once however
//! many entities use it, and a remeshed one is simply another.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use dotwork::graphics::Mesh;
use dotwork::storage::{Blob, BlobId};
use glam::{Vec3, Vec4};
use wgpu::util::DeviceExt;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Vertex {
    position: Vec3,
    normal: Vec3,
    color: [u8; 4],
    joints: [u16; 4],
    weights: [u16; 4],
}

pub(super) const VERTEX_LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
    array_stride: size_of::<Vertex>() as u64,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &wgpu::vertex_attr_array![
        0 => Float32x3, 1 => Float32x3, 2 => Unorm8x4, 3 => Uint16x4, 4 => Unorm16x4
    ],
};

/// Four numbers in 0..=1, a byte each.
pub(super) fn to_bytes(values: Vec4) -> [u8; 4] {
    (values * 255.0 + 0.5).to_array().map(|value| value as u8)
}

#[derive(Clone)]
pub(super) struct GpuMesh {
    pub(super) vertices: wgpu::Buffer,
    pub(super) indices: wgpu::Buffer,
    pub(super) index_count: u32,
}

/// The meshes of this frame and the last. GPU memory thus follows what the world has.
#[derive(Default)]
pub(super) struct Meshes {
    current: BTreeMap<BlobId, (Blob<Mesh>, GpuMesh)>,
    previous: BTreeMap<BlobId, (Blob<Mesh>, GpuMesh)>,
}

impl Meshes {
    /// The mesh's buffers, unless it is empty or too large for the device.
    pub(super) fn get(&mut self, device: &wgpu::Device, mesh: &Blob<Mesh>) -> Option<GpuMesh> {
        let known = self.current.get(&mesh.id()).cloned();
        let known = known.or_else(|| self.previous.remove(&mesh.id()));
        // Different meshes can have the same id.
        let known = known.filter(|(uploaded, _)| uploaded == mesh).map(|(_, buffers)| buffers);
        let buffers = known.or_else(|| upload(device, mesh))?;
        self.current.insert(mesh.id(), (mesh.clone(), buffers.clone()));
        Some(buffers)
    }

    /// Frees the meshes that this frame did not ask for.
    pub(super) fn end_frame(&mut self) {
        self.previous = std::mem::take(&mut self.current);
    }
}

fn upload(device: &wgpu::Device, mesh: &Mesh) -> Option<GpuMesh> {
    let largest = (mesh.vertex_count() * size_of::<Vertex>()).max(size_of_val(mesh.indices()));
    if mesh.indices().is_empty() || largest as u64 > device.limits().max_buffer_size {
        return None;
    }
    let vertex = |index: usize| Vertex {
        position: mesh.positions()[index],
        normal: mesh.normals()[index],
        color: to_bytes(mesh.colors().map_or(Vec4::ONE, |colors| colors[index])),
        joints: mesh.joints().map_or([0; 4], |joints| joints[index]),
        weights: mesh.weights().map_or([0; 4], |weights| {
            (weights[index] * 65_535.0 + 0.5).to_array().map(|weight| weight as u16)
        }),
    };
    let vertices: Vec<Vertex> = (0..mesh.vertex_count()).map(vertex).collect();
    let buffer = |contents: &[u8], usage: wgpu::BufferUsages| {
        device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage,
        })
    };
    Some(GpuMesh {
        vertices: buffer(bytemuck::cast_slice(&vertices), wgpu::BufferUsages::VERTEX),
        indices: buffer(bytemuck::cast_slice(mesh.indices()), wgpu::BufferUsages::INDEX),
        index_count: mesh.indices().len() as u32,
    })
}
