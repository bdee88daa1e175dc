//! From chunks to draw calls. This is all that a renderer has to know of the world.
//!
//! `RenderMesh` is shared, so a chunk's entities have one mesh: its `LocalToWorld` column is copied
//! as it is into an instance buffer, and drawn with one call.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use dotwork::animation::SkinMatrix;
use dotwork::ecs::{Buffer, Shared, World};
use dotwork::graphics::{Material, RenderMesh};
use dotwork::transform::LocalToWorld;
use glam::{Mat4, Vec3, Vec4};

use super::Gpu;
use super::meshes::{GpuMesh, Meshes, to_bytes};

/// Instances are kept in buffers of this many, so that none has to grow or meets a device's limit.
const PAGE_INSTANCES: usize = 1 << 16;

/// What an entity needs to be drawn, and the joints of one that is skinned.
pub(crate) type Drawn<'a> =
    (&'a LocalToWorld, &'a Material, Shared<'a, RenderMesh>, Option<&'a Buffer<SkinMatrix>>);

/// All of an instance but its matrix.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Look {
    color: [u8; 4],
    emission: [u8; 4],
    finish: [u8; 4],
    first_joint: u32,
    joint_count: u32,
}

pub(super) const INSTANCE_LAYOUTS: [wgpu::VertexBufferLayout<'static>; 2] = [
    wgpu::VertexBufferLayout {
        array_stride: size_of::<LocalToWorld>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![
            5 => Float32x4, 6 => Float32x4, 7 => Float32x4, 8 => Float32x4
        ],
    },
    wgpu::VertexBufferLayout {
        array_stride: size_of::<Look>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![
            9 => Unorm8x4, 10 => Unorm8x4, 11 => Unorm8x4, 12 => Uint32x2
        ],
    },
];

/// One instanced draw call.
#[derive(Clone)]
pub(super) struct Batch {
    mesh: GpuMesh,
    page: usize,
    instances: Range<u32>,
    /// Whether some of its entities are mirrored or double-sided.
    pub(super) shows_back_faces: bool,
}

/// How much a frame drew.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct DrawStats {
    pub(crate) instances: usize,
    pub(crate) triangles: usize,
    pub(crate) calls: usize,
}

/// One frame's draw calls, and the buffers behind them.
#[derive(Default)]
pub(super) struct Batches {
    pub(super) opaque: Vec<Batch>,
    /// One entity each, with its squared distance, farthest first.
    pub(super) transparent: Vec<(f32, Batch)>,
    pub(super) joints: Vec<Mat4>,
    pub(super) stats: DrawStats,
    meshes: Meshes,
    pages: Vec<[wgpu::Buffer; 2]>,
    /// The page that is being filled, and its content so far.
    page: usize,
    matrices: Vec<Mat4>,
    looks: Vec<Look>,
}

impl Batches {
    /// Replaces the batches with those of `world`, and uploads their instances.
    pub(super) fn gather(&mut self, gpu: &Gpu, world: &mut World, eye: Vec3) {
        self.opaque.clear();
        self.transparent.clear();
        self.joints.clear();
        (self.page, self.stats) = (0, DrawStats::default());
        let joint_limit = gpu.device.limits().max_storage_buffer_binding_size as usize / 128;

        world.query::<Drawn<'_>>().for_each_slice(|(poses, materials, mesh, skins)| {
            let Some(buffers) = self.meshes.get(&gpu.device, &mesh.0) else { return };
            if self.looks.len() + poses.len() > PAGE_INSTANCES {
                self.send_page(gpu);
            }
            let first = self.looks.len();
            self.matrices.extend(poses.iter().map(|pose| pose.0));
            self.looks.extend(materials.iter().map(look));
            for (look, skin) in self.looks[first..].iter_mut().zip(skins.unwrap_or_default()) {
                if self.joints.len() + skin.len() <= joint_limit {
                    (look.first_joint, look.joint_count) =
                        (self.joints.len() as u32, skin.len() as u32);
                    self.joints.extend(skin.iter().map(|joint| joint.0));
                }
            }

            let batch = Batch {
                mesh: buffers,
                page: self.page,
                instances: first as u32..self.looks.len() as u32,
                shows_back_faces: materials.iter().any(|material| material.double_sided)
                    || poses.iter().any(is_mirrored),
            };
            for (index, pose) in batch.instances.clone().zip(poses) {
                if self.looks[index as usize].color[3] < u8::MAX {
                    let center = pose.transform_point(mesh.0.bounds().center);
                    let alone = Batch { instances: index..index + 1, ..batch.clone() };
                    self.transparent.push((center.distance_squared(eye), alone));
                }
            }
            self.opaque.push(batch);
            self.stats.instances += poses.len();
            self.stats.triangles += poses.len() * mesh.0.triangle_count();
        });

        self.send_page(gpu);
        self.pages.truncate(self.page);
        self.meshes.end_frame();
        self.transparent.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.stats.calls = self.opaque.len() + self.transparent.len();
    }

    fn send_page(&mut self, gpu: &Gpu) {
        if self.page == self.pages.len() {
            let usage = wgpu::BufferUsages::VERTEX;
            let page = |layout: wgpu::VertexBufferLayout<'_>| {
                gpu.buffer(layout.array_stride * PAGE_INSTANCES as u64, usage)
            };
            self.pages.push(INSTANCE_LAYOUTS.map(page));
        }
        let [matrices, looks] = &self.pages[self.page];
        gpu.queue.write_buffer(matrices, 0, bytemuck::cast_slice(&self.matrices));
        gpu.queue.write_buffer(looks, 0, bytemuck::cast_slice(&self.looks));
        self.matrices.clear();
        self.looks.clear();
        self.page += 1;
    }

    pub(super) fn draw(&self, pass: &mut wgpu::RenderPass<'_>, batch: &Batch) {
        let [matrices, looks] = &self.pages[batch.page];
        pass.set_vertex_buffer(0, batch.mesh.vertices.slice(..));
        pass.set_vertex_buffer(1, matrices.slice(..));
        pass.set_vertex_buffer(2, looks.slice(..));
        pass.set_index_buffer(batch.mesh.indices.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(0..batch.mesh.index_count, 0, batch.instances.clone());
    }
}

fn look(material: &Material) -> Look {
    let sides = f32::from(material.double_sided);
    Look {
        color: to_bytes(material.color),
        emission: to_bytes(material.emission.extend(0.0)),
        finish: to_bytes(Vec4::new(material.metallic, material.smoothness, sides, 0.0)),
        first_joint: 0,
        joint_count: 0,
    }
}

fn is_mirrored(LocalToWorld(matrix): &LocalToWorld) -> bool {
    matrix.x_axis.truncate().cross(matrix.y_axis.truncate()).dot(matrix.z_axis.truncate()) < 0.0
}
