//! Culls the batches, and makes the lists of draw calls for the passes of a frame.

use std::ops::Range;

use dotwork::graphics::Frustum;
use glam::Vec3;

use super::Gpu;
use super::batches::{BatchSurface, GpuBatch};
use super::pipelines::{PipelinePurpose, PipelineVariant, Pipelines};
use crate::mirror::DrawBatch;

/// One surface of a run of a batch's rows.
pub(super) struct DrawCall<'a> {
    batch: &'a GpuBatch,
    part: &'a BatchSurface,
    variant: PipelineVariant,
    rows: Range<usize>,
}

impl DrawCall<'_> {
    pub(super) fn triangles(&self) -> usize {
        self.rows.len() * self.part.indices.len() / 3
    }

    pub(super) fn draw(&self, pass: &mut wgpu::RenderPass<'_>, pipelines: &mut Pipelines) {
        let (mesh, (chunk, instances)) = (&self.batch.mesh, self.batch.locate(&self.rows));
        pass.set_pipeline(pipelines.get(self.variant));
        pass.set_bind_group(1, &self.part.surface, &[]);
        pass.set_bind_group(2, &chunk.joint_group, &[]);
        pass.set_vertex_buffer(0, mesh.vertices.slice(..));
        pass.set_vertex_buffer(1, chunk.poses.slice(..));
        pass.set_vertex_buffer(2, chunk.looks.slice(..));
        pass.set_index_buffer(mesh.indices.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(self.part.indices.clone(), 0, instances);
    }
}

/// The calls of one frame.
#[derive(Default)]
pub(super) struct DrawCalls<'a> {
    pub(super) shadows: Vec<DrawCall<'a>>,
    /// Opaque and cut-out surfaces.
    pub(super) solid: Vec<DrawCall<'a>>,
    /// One entity each, with its squared distance from the eye.
    pub(super) transparent: Vec<(f32, DrawCall<'a>)>,
    /// How many entities were not culled.
    pub(super) instances: usize,
    pub(super) uploaded_bytes: usize,
}

impl<'a> DrawCalls<'a> {
    /// Adds the calls for what the camera sees of a batch, and uploads what they need.
    pub(super) fn add_seen(
        &mut self,
        gpu: &Gpu,
        (batch, drawn): (&mut DrawBatch, &'a GpuBatch),
        frustum: &Frustum,
        eye: Vec3,
    ) {
        for rows in batch.runs(|bounds| frustum.intersects(bounds)) {
            self.uploaded_bytes += drawn.chunks.upload(gpu, batch, rows.clone());
            self.instances += rows.len();
            for part in &drawn.parts {
                let call = |rows| DrawCall { batch: drawn, part, variant: part.variant, rows };
                if part.variant.purpose != PipelinePurpose::Transparent {
                    self.solid.push(call(rows.clone()));
                    continue;
                }
                // Each of these is a call of its own, so it is worth culling one by one.
                for row in rows.clone() {
                    let bounds = batch.instance(row).bounds();
                    if frustum.intersects(&bounds) {
                        let distance = bounds.center.distance_squared(eye);
                        self.transparent.push((distance, call(row..row + 1)));
                    }
                }
            }
        }
    }

    /// The same for what the sun sees. What is out of the camera's sight can still shade what is in it.
    pub(super) fn add_shadows(
        &mut self,
        gpu: &Gpu,
        (batch, drawn): (&mut DrawBatch, &'a GpuBatch),
        frustum: &Frustum,
    ) {
        for rows in batch.runs(|bounds| frustum.intersects(bounds)) {
            self.uploaded_bytes += drawn.chunks.upload(gpu, batch, rows.clone());
            for part in &drawn.parts {
                let variant = PipelineVariant::either_side(match part.variant.purpose {
                    PipelinePurpose::Opaque => PipelinePurpose::OpaqueShadow,
                    PipelinePurpose::Cutout => PipelinePurpose::CutoutShadow,
                    _ => continue,
                });
                self.shadows.push(DrawCall { batch: drawn, part, variant, rows: rows.clone() });
            }
        }
    }

    /// Puts the farthest transparent entity first. The surfaces of each keep their order.
    pub(super) fn sort(&mut self) {
        self.transparent.sort_by(|a, b| b.0.total_cmp(&a.0));
    }
}
