//! Entities that can be drawn by the same instanced calls, and the boxes by which they are culled.
//!
//! A batch is laid out as the world is. It has a column for each kind of data, and its rows are cut
//! into *chunks* and those into *spans*. A chunk has GPU buffers of its own, and a span is the least
//! that is culled or uploaded.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use dotwork::animation::SkinMatrix;
use dotwork::ecs::Entity;
use dotwork::graphics::{Bounds, Material, Mesh, Surfaces};
use dotwork::storage::Blob;
use dotwork::transform::LocalToWorld;
use glam::Mat4;

const SPAN_ROWS: usize = 128;
const MAX_CHUNK_SPANS: usize = 128;
/// Chunks of skinned meshes have fewer rows, so that their joints fit one buffer of 16 MiB.
const MAX_CHUNK_JOINTS: usize = 1 << 18;

/// All that is needed to draw one entity.
#[derive(Clone, Copy)]
pub(crate) struct DrawInstance<'a> {
    pub(crate) entity: Entity,
    pub(crate) pose: LocalToWorld,
    pub(crate) material: Material,
    pub(crate) mesh: &'a Blob<Mesh>,
    pub(crate) surfaces: Option<&'a Surfaces>,
    /// Empty unless the mesh is skinned.
    pub(crate) joints: &'a [SkinMatrix],
}

impl DrawInstance<'_> {
    /// A box in the world that holds all of it.
    pub(crate) fn bounds(&self) -> Bounds {
        SkinMatrix::bounds(self.joints, self.mesh.bounds()).transformed(&self.pose)
    }
}

/// What a pose does to the order of a triangle's corners.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Winding {
    Kept,
    /// The pose mirrors the mesh, so its fronts run anticlockwise.
    Reversed,
    /// The pose holds an infinity or a NaN.
    Undefined,
}

impl Winding {
    pub(crate) fn of(LocalToWorld(matrix): &LocalToWorld) -> Self {
        let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| axis.truncate());
        match x.cross(y).dot(z) {
            volume if !volume.is_finite() || !matrix.w_axis.is_finite() => Self::Undefined,
            volume if volume < 0.0 => Self::Reversed,
            _ => Self::Kept,
        }
    }
}

/// What the entities of a batch have in common: all that chooses a buffer or a pipeline.
#[derive(Clone, PartialEq)]
pub(crate) struct BatchKey {
    pub(crate) mesh: Blob<Mesh>,
    pub(crate) surfaces: Option<Surfaces>,
    pub(crate) joint_count: usize,
    pub(crate) winding: Winding,
    is_transparent: bool,
    is_double_sided: bool,
}

impl BatchKey {
    pub(super) fn of(instance: &DrawInstance<'_>) -> Self {
        Self {
            mesh: instance.mesh.clone(),
            surfaces: instance.surfaces.cloned(),
            joint_count: instance.joints.len(),
            winding: Winding::of(&instance.pose),
            is_transparent: instance.material.is_transparent(),
            is_double_sided: instance.material.double_sided,
        }
    }
}

// Blobs are compared by their encoded bytes, so even one that holds a NaN equals itself.
impl Eq for BatchKey {}

impl Hash for BatchKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.mesh.id(), self.surfaces.as_ref().map(|surfaces| surfaces.blob().id())).hash(state);
    }
}

/// A column that the GPU has a copy of. The joints go along with the poses.
#[derive(Clone, Copy)]
pub(crate) enum GpuColumn {
    Poses,
    Materials,
}

#[derive(Clone, Copy, Default)]
struct BatchSpan {
    /// The box around its entities. It is `None` from a move until the next `DrawBatch::measure`.
    bounds: Option<Bounds>,
    /// Whether the GPU's copy of each `GpuColumn` is up to date.
    is_uploaded: [bool; 2],
}

pub(crate) struct DrawBatch {
    pub(crate) key: BatchKey,
    pub(crate) entities: Vec<Entity>,
    pub(crate) poses: Vec<Mat4>,
    pub(crate) materials: Vec<Material>,
    /// `key.joint_count` matrices for each row.
    pub(crate) joints: Vec<SkinMatrix>,
    spans: Vec<BatchSpan>,
    /// The box around each chunk, or nothing from a move until the next `measure`.
    chunk_bounds: Vec<Bounds>,
}

impl DrawBatch {
    pub(super) fn new(key: BatchKey) -> Self {
        let (entities, poses, materials, joints, spans, chunk_bounds) = Default::default();
        Self { key, entities, poses, materials, joints, spans, chunk_bounds }
    }

    pub(crate) fn len(&self) -> usize {
        self.entities.len()
    }

    /// How many rows a full chunk has.
    pub(crate) fn chunk_rows(&self) -> usize {
        let spans = MAX_CHUNK_JOINTS / (SPAN_ROWS * self.key.joint_count.max(1));
        spans.clamp(1, MAX_CHUNK_SPANS) * SPAN_ROWS
    }

    /// The place in `joints` of these rows' matrices.
    pub(crate) fn joint_range(&self, rows: Range<usize>) -> Range<usize> {
        rows.start * self.key.joint_count..rows.end * self.key.joint_count
    }

    pub(crate) fn instance(&self, row: usize) -> DrawInstance<'_> {
        DrawInstance {
            entity: self.entities[row],
            pose: LocalToWorld(self.poses[row]),
            material: self.materials[row],
            mesh: &self.key.mesh,
            surfaces: self.key.surfaces.as_ref(),
            joints: &self.joints[self.joint_range(row..row + 1)],
        }
    }

    /// Adds a row for an instance that has this batch's key, and gives its number.
    pub(super) fn push(&mut self, instance: &DrawInstance<'_>) -> usize {
        let row = self.len();
        self.entities.push(instance.entity);
        self.poses.push(instance.pose.0);
        self.materials.push(instance.material);
        self.joints.extend_from_slice(instance.joints);
        self.spans.resize(self.len().div_ceil(SPAN_ROWS), BatchSpan::default());
        self.reset_span(row);
        row
    }

    /// Overwrites a row with an instance that has this batch's key.
    pub(super) fn replace(&mut self, row: usize, instance: &DrawInstance<'_>) {
        let joints = self.joint_range(row..row + 1);
        self.joints[joints].copy_from_slice(instance.joints);
        (self.poses[row], self.materials[row]) = (instance.pose.0, instance.material);
        self.entities[row] = instance.entity;
        self.reset_span(row);
    }

    pub(super) fn set_pose(&mut self, row: usize, pose: LocalToWorld) {
        self.poses[row] = pose.0;
        let span = &mut self.spans[row / SPAN_ROWS];
        (span.bounds, span.is_uploaded[GpuColumn::Poses as usize]) = (None, false);
        self.chunk_bounds.clear();
    }

    /// Removes a row. The last row takes its place, and its entity is given if there was one.
    pub(super) fn swap_remove(&mut self, row: usize) -> Option<Entity> {
        let last = self.len() - 1;
        self.reset_span(row);
        self.reset_span(last);
        let (gap, last_joints) = (self.joint_range(row..row + 1), self.joint_range(last..last + 1));
        self.joints.copy_within(last_joints.clone(), gap.start);
        self.joints.truncate(last_joints.start);
        self.entities.swap_remove(row);
        self.poses.swap_remove(row);
        self.materials.swap_remove(row);
        self.spans.truncate(last.div_ceil(SPAN_ROWS));
        self.entities.get(row).copied()
    }

    fn reset_span(&mut self, row: usize) {
        self.spans[row / SPAN_ROWS] = BatchSpan::default();
        self.chunk_bounds.clear();
    }

    fn span_rows(&self, span: usize) -> Range<usize> {
        span * SPAN_ROWS..self.len().min((span + 1) * SPAN_ROWS)
    }

    /// Renews the boxes of the spans in which something has moved, and then those of the chunks.
    pub(super) fn measure(&mut self) {
        if !self.chunk_bounds.is_empty() {
            return;
        }
        for span in 0..self.spans.len() {
            if self.spans[span].bounds.is_none() {
                let boxes = self.span_rows(span).map(|row| self.instance(row).bounds());
                self.spans[span].bounds = Some(union(boxes));
            }
        }
        let chunks = self.spans.chunks(self.chunk_rows() / SPAN_ROWS);
        self.chunk_bounds.extend(chunks.map(|spans| union(spans.iter().flat_map(|it| it.bounds))));
    }

    /// The runs of rows whose chunk and spans have boxes that pass `test`. No run crosses from one
    /// chunk into the next.
    pub(crate) fn runs(&self, test: impl Fn(&Bounds) -> bool) -> Vec<Range<usize>> {
        let chunks = self.spans.chunks(self.chunk_rows() / SPAN_ROWS).zip(&self.chunk_bounds);
        let seen = chunks.enumerate().filter(|(_, (_, bounds))| test(bounds));
        let runs = seen.flat_map(|(chunk, (spans, _))| {
            let numbered = (chunk * self.chunk_rows() / SPAN_ROWS..).zip(spans);
            let seen = numbered.filter(|(_, span)| span.bounds.as_ref().is_none_or(&test));
            join(seen.map(|(span, _)| self.span_rows(span)))
        });
        runs.collect()
    }

    /// The parts of a run that the GPU lacks. They count as uploaded from now on.
    pub(crate) fn take_stale(&mut self, column: GpuColumn, run: Range<usize>) -> Vec<Range<usize>> {
        let len = self.len();
        let spans = (run.start / SPAN_ROWS..run.end.div_ceil(SPAN_ROWS)).filter(|&span| {
            !std::mem::replace(&mut self.spans[span].is_uploaded[column as usize], true)
        });
        join(spans.map(|span| span * SPAN_ROWS..len.min((span + 1) * SPAN_ROWS)))
    }

    /// Notes that the GPU has lost its copy of these rows, as when their buffers are replaced.
    pub(crate) fn mark_stale(&mut self, rows: Range<usize>) {
        let spans = &mut self.spans[rows.start / SPAN_ROWS..rows.end.div_ceil(SPAN_ROWS)];
        spans.iter_mut().for_each(|span| span.is_uploaded = [false; 2]);
    }
}

/// The box around `boxes`. One with a NaN in it is passed over, so that it cannot hide the others.
fn union(boxes: impl Iterator<Item = Bounds>) -> Bounds {
    let finite = boxes.filter(|it| it.center.is_finite() && it.extents.is_finite());
    let corners = finite.map(|it| (it.min(), it.max())).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    corners.map_or_else(Bounds::default, |(min, max)| Bounds::from_corners(min, max))
}

/// Makes one range of each stretch of ascending ranges that touch.
fn join(ranges: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match runs.last_mut() {
            Some(run) if run.end == range.start => run.end = range.end,
            _ => runs.push(range),
        }
    }
    runs
}
