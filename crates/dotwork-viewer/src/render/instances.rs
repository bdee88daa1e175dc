//! A batch's rows on the GPU: a set of buffers for each chunk, into which spans are copied when
//! they have changed and are about to be drawn.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use dotwork::graphics::Material;
use glam::{Mat4, Vec4};

use super::Gpu;
use super::meshes::to_bytes;
use crate::mirror::{DrawBatch, GpuColumn};

/// All of an instance but its matrices.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Look {
    color: [u8; 4],
    emission: [u8; 4],
    finish: [u8; 4],
    joint_count: u32,
}

impl Look {
    fn new(material: &Material, joint_count: usize) -> Self {
        Self {
            color: to_bytes(material.color),
            emission: to_bytes(material.emission.extend(0.0)),
            finish: to_bytes(Vec4::new(material.metallic, material.smoothness, 0.0, 0.0)),
            joint_count: joint_count as u32,
        }
    }
}

pub(super) const INSTANCE_LAYOUTS: [wgpu::VertexBufferLayout<'static>; 2] = [
    wgpu::VertexBufferLayout {
        array_stride: size_of::<Mat4>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![
            6 => Float32x4, 7 => Float32x4, 8 => Float32x4, 9 => Float32x4
        ],
    },
    wgpu::VertexBufferLayout {
        array_stride: size_of::<Look>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![
            10 => Unorm8x4, 11 => Unorm8x4, 12 => Unorm8x4, 13 => Uint32
        ],
    },
];

pub(super) struct GpuChunk {
    /// How many rows its buffers have room for.
    capacity: usize,
    pub(super) poses: wgpu::Buffer,
    pub(super) looks: wgpu::Buffer,
    joints: wgpu::Buffer,
    pub(super) joint_group: wgpu::BindGroup,
}

impl GpuChunk {
    fn new(gpu: &Gpu, layout: &wgpu::BindGroupLayout, capacity: usize, joint_count: usize) -> Self {
        // The shader needs something bound even if there are no joints.
        let joint_bytes = (capacity * joint_count).max(1) * size_of::<Mat4>();
        let joints = gpu.buffer(joint_bytes, wgpu::BufferUsages::STORAGE);
        Self {
            capacity,
            poses: gpu.buffer(capacity * size_of::<Mat4>(), wgpu::BufferUsages::VERTEX),
            looks: gpu.buffer(capacity * size_of::<Look>(), wgpu::BufferUsages::VERTEX),
            joint_group: gpu.bind_group(layout, [joints.as_entire_binding()]),
            joints,
        }
    }
}

/// The buffers of each of a batch's chunks.
#[derive(Default)]
pub(super) struct GpuChunks(Vec<GpuChunk>);

impl GpuChunks {
    /// The size of the largest buffer of joints that `batch` can come to need.
    pub(super) fn largest_joint_buffer(batch: &DrawBatch) -> usize {
        batch.chunk_rows() * batch.key.joint_count * size_of::<Mat4>()
    }

    pub(super) fn chunk(&self, number: usize) -> &GpuChunk {
        &self.0[number]
    }

    /// Gives every row of `batch` room. A buffer that is too small is replaced by one twice its size.
    pub(super) fn fit(&mut self, gpu: &Gpu, layout: &wgpu::BindGroupLayout, batch: &mut DrawBatch) {
        let chunk_rows = batch.chunk_rows();
        self.0.truncate(batch.len().div_ceil(chunk_rows));
        for (number, start) in (0..batch.len()).step_by(chunk_rows).enumerate() {
            let rows = start..batch.len().min(start + chunk_rows);
            if self.0.get(number).is_none_or(|chunk| chunk.capacity < rows.len()) {
                let capacity = rows.len().next_power_of_two().min(chunk_rows);
                // Only the last chunk can be short of room, so this drops no other.
                self.0.truncate(number);
                self.0.push(GpuChunk::new(gpu, layout, capacity, batch.key.joint_count));
                batch.mark_stale(rows);
            }
        }
    }

    /// Copies what has changed in a run of rows, and gives the number of bytes that it took.
    pub(super) fn upload(&self, gpu: &Gpu, batch: &mut DrawBatch, run: Range<usize>) -> usize {
        let (chunk_rows, joint_count) = (batch.chunk_rows(), batch.key.joint_count);
        let (chunk, mut total) = (&self.0[run.start / chunk_rows], 0);
        let mut write = |buffer: &wgpu::Buffer, rows: &Range<usize>, bytes: &[u8]| {
            let offset = rows.start % chunk_rows * (bytes.len() / rows.len());
            gpu.queue.write_buffer(buffer, offset as u64, bytes);
            total += bytes.len();
        };
        for rows in batch.take_stale(GpuColumn::Poses, run.clone()) {
            write(&chunk.poses, &rows, bytemuck::cast_slice(&batch.poses[rows.clone()]));
            if joint_count > 0 {
                let joints = batch.joints[batch.joint_range(rows.clone())].iter();
                let joints: Vec<Mat4> = joints.map(|joint| joint.0).collect();
                write(&chunk.joints, &rows, bytemuck::cast_slice(&joints));
            }
        }
        for rows in batch.take_stale(GpuColumn::Materials, run) {
            let materials = batch.materials[rows.clone()].iter();
            let looks: Vec<Look> = materials.map(|it| Look::new(it, joint_count)).collect();
            write(&chunk.looks, &rows, bytemuck::cast_slice(&looks));
        }
        total
    }
}
