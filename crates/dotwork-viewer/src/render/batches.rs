//! The mirror's batches on the GPU, and what has to be left out of the picture.

use std::ops::Range;
use std::rc::Rc;

use dotwork::ecs::Entity;
use dotwork::graphics::{AlphaMode, Mesh};

use super::Gpu;
use super::cache::Cache;
use super::instances::{GpuChunk, GpuChunks};
use super::meshes::GpuMesh;
use super::pipelines::{Layouts, PipelinePurpose, PipelineVariant};
use super::surfaces::{GpuSurface, SurfaceCache};
use crate::mirror::{BatchId, DrawBatch, DrawMirror, Winding};

/// Something that is missing from the picture.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Omission {
    /// One of the entities that it concerns.
    pub(crate) entity: Entity,
    /// What is missing and why, and what to do about it.
    pub(crate) reason: String,
}

/// One surface of a batch.
pub(super) struct BatchSurface {
    pub(super) variant: PipelineVariant,
    pub(super) indices: Range<u32>,
    pub(super) surface: wgpu::BindGroup,
}

pub(super) struct GpuBatch {
    pub(super) mesh: Rc<GpuMesh>,
    pub(super) parts: Vec<BatchSurface>,
    pub(super) chunks: GpuChunks,
    chunk_rows: usize,
    surfaces: Rc<Vec<GpuSurface>>,
}

impl GpuBatch {
    /// The buffers that hold a run of rows, and its place in them.
    pub(super) fn locate(&self, rows: &Range<usize>) -> (&GpuChunk, Range<u32>) {
        let first = rows.start % self.chunk_rows;
        (self.chunks.chunk(rows.start / self.chunk_rows), first as u32..(first + rows.len()) as u32)
    }
}

enum BatchStatus {
    Drawn(GpuBatch),
    /// Its mesh has no triangles.
    Blank,
    Skipped,
}

pub(super) struct GpuBatches {
    /// Indexed by `BatchId`. It is `None` for a batch that has not been looked at yet.
    states: Vec<Option<BatchStatus>>,
    pub(super) meshes: Cache<Mesh, GpuMesh>,
    pub(super) surfaces: SurfaceCache,
    /// Whether it has been said that some entity lacks a material.
    has_told_of_materials: bool,
    /// Those that have come up since they were last taken.
    pub(super) omissions: Vec<Omission>,
}

impl GpuBatches {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let (states, meshes, omissions) = Default::default();
        let surfaces = SurfaceCache::new(gpu);
        Self { states, meshes, surfaces, has_told_of_materials: false, omissions }
    }

    /// A batch's buffers, unless it is not drawn.
    pub(super) fn get(&self, id: BatchId) -> Option<&GpuBatch> {
        match self.states.get(id)? {
            Some(BatchStatus::Drawn(batch)) => Some(batch),
            _ => None,
        }
    }

    /// Uploads the meshes and textures of new batches, and frees those that only old ones used.
    /// Gives the number of entities that cannot be drawn.
    pub(super) fn update(
        &mut self,
        gpu: &Gpu,
        layouts: &Layouts,
        mirror: &mut DrawMirror,
    ) -> usize {
        let (dropped, mut skipped) = (mirror.take_dropped(), mirror.without_material.len());
        if let Some(&entity) =
            mirror.without_material.first().filter(|_| !self.has_told_of_materials)
        {
            let reason = "its mesh is not drawn: it has no `Material`; add one".to_owned();
            self.omissions.push(Omission { entity, reason });
        }
        self.has_told_of_materials = skipped > 0;
        for &id in &dropped {
            self.states.get_mut(id).map(Option::take);
        }
        for (id, batch) in mirror.batches_mut() {
            self.states.resize_with(self.states.len().max(id + 1), || None);
            let mut state =
                self.states[id].take().unwrap_or_else(|| self.admit(gpu, layouts, batch));
            match &mut state {
                BatchStatus::Drawn(drawn) => drawn.chunks.fit(gpu, &layouts.joints, batch),
                BatchStatus::Blank => {}
                BatchStatus::Skipped => skipped += batch.len(),
            }
            self.states[id] = Some(state);
        }
        // This comes last, so that what a new batch shares with an old one is not uploaded again.
        if !dropped.is_empty() {
            self.meshes.free_unused();
            self.surfaces.free_unused();
        }
        skipped
    }

    fn admit(&mut self, gpu: &Gpu, layouts: &Layouts, batch: &DrawBatch) -> BatchStatus {
        let (key, entity) = (&batch.key, batch.entities[0]);
        if key.mesh.indices().is_empty() {
            return BatchStatus::Blank;
        }
        if let Some(why) = obstacle(gpu, batch) {
            self.omissions
                .push(Omission { entity, reason: format!("its mesh is not drawn: {why}") });
            return BatchStatus::Skipped;
        }
        let surfaces = self.surfaces.get(gpu, &layouts.surface, key.surfaces.as_ref());
        let mut drawn = GpuBatch {
            mesh: self.meshes.get(&key.mesh, || GpuMesh::new(gpu, &key.mesh)),
            parts: surfaces.iter().map(|surface| part(batch, surface)).collect(),
            chunks: GpuChunks::default(),
            chunk_rows: batch.chunk_rows(),
            surfaces,
        };
        drawn.parts.retain(|part| !part.indices.is_empty());
        let problems = drawn.surfaces.iter().flat_map(GpuSurface::problems);
        self.omissions.extend(problems.map(|reason| Omission { entity, reason: reason.clone() }));
        BatchStatus::Drawn(drawn)
    }
}

/// Why a batch cannot be drawn, if it cannot.
fn obstacle(gpu: &Gpu, batch: &DrawBatch) -> Option<String> {
    let (bytes, limit) = (GpuMesh::largest_buffer(&batch.key.mesh), gpu.limits.max_buffer_size);
    let joint_bytes = GpuChunks::largest_joint_buffer(batch) as u64;
    if batch.key.winding == Winding::Undefined {
        Some("its pose is infinite or NaN; look for what last changed its transform".to_owned())
    } else if bytes as u64 > limit {
        Some(format!("it needs a buffer of {bytes} bytes, and this GPU allows {limit}; split it"))
    } else if joint_bytes > gpu.limits.max_storage_buffer_binding_size.min(limit) {
        Some(format!("its {} joints are too many for this GPU; use fewer", batch.key.joint_count))
    } else {
        None
    }
}

fn part(batch: &DrawBatch, GpuSurface { surface, group, .. }: &GpuSurface) -> BatchSurface {
    // A batch's materials agree on all that chooses a pipeline, so any one of them will do.
    let material = &batch.materials[0];
    let purpose = match surface.alpha_mode {
        _ if surface.is_transparent(material) => PipelinePurpose::Transparent,
        AlphaMode::Cutout => PipelinePurpose::Cutout,
        _ => PipelinePurpose::Opaque,
    };
    let is_mirrored = batch.key.winding == Winding::Reversed;
    let is_double_sided = surface.material(material).double_sided;
    let indices = surface.indices(&batch.key.mesh);
    BatchSurface {
        variant: PipelineVariant { purpose, is_mirrored, is_double_sided },
        indices: indices.start as u32..indices.end as u32,
        surface: group.clone(),
    }
}
