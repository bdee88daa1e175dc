//! Goes through a world's chunks, finds the rows that may differ from the feed's copies, and has them
//! compared.
//!
//! A span whose entities have come, gone or changed places is compared whole, and whoever was in it
//! before is checked for having vanished. In any other span only the written rows are compared, one
//! column at a time. A chunk in which nothing happened costs one stamp for each span of each column.

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use dotwork_graphics::{RenderMesh, Surfaces};
use dotwork_storage::{
    Archetype, ArchetypeId, ChunkId, ComponentId, Entity, SPAN_ROWS, SpanCursor, StampEpoch, Store,
};
use dotwork_transform::{LocalToWorld, Parent};
use glam::Mat4;

use crate::Space;
use crate::assets::{Assets, Model};
use crate::column::{AnyColumn, ChunkRows};
use crate::hierarchy::Hierarchy;
use crate::table::{Table, is_same_pose, slot};

/// How many runs of rows are fetched before the first of them is compared. They must all fit in the
/// processor's nearest cache.
const RUNS_AT_ONCE: usize = 64;

/// Everything that the feed knows of its nodes.
#[derive(Default)]
pub(crate) struct Copies {
    pub space: Space,
    pub table: Table,
    pub columns: Vec<Box<dyn AnyColumn>>,
    pub hierarchy: Hierarchy,
    pub assets: Assets,
    /// If this is `Some`, it gets the earlier pose of each node that is listed as moved.
    pub earlier_poses: Option<Vec<Mat4>>,
}

/// One of the things that are copied from a column of the world.
#[derive(Clone, Copy)]
enum Source {
    Pose,
    Parent,
    /// An index in [`Copies::columns`].
    Column(usize),
}

/// A chunk as it was at the last read.
#[derive(Default)]
struct SeenChunk {
    /// `None` if the cursors mean nothing.
    archetype: Option<ArchetypeId>,
    /// The number of the last read that found it.
    read: u64,
    model: Option<Arc<Model>>,
    entities: Vec<Entity>,
    order: SpanCursor,
    /// One for each of [`Scanner::sources`].
    cursors: Vec<SpanCursor>,
}

#[derive(Default)]
pub(crate) struct Scanner {
    epoch: Option<StampEpoch>,
    reads: u64,
    /// By the index of the chunk's id.
    chunks: Vec<SeenChunk>,
    /// The entities that have left their rows during this read, and so may have vanished.
    leavers: Vec<Entity>,
    /// Each source with its type's id, if the present archetype has that type.
    sources: Vec<(Source, Option<ComponentId>)>,
    /// For each span of the present chunk, whether it has been compared whole.
    is_reordered: Vec<bool>,
    /// The runs of rows that may have been written, in one column of the present chunk.
    written: Vec<Range<usize>>,
}

fn holds_nodes(archetype: &Archetype, pose: Option<ComponentId>) -> bool {
    let marks = [ComponentId::DISABLED, ComponentId::PREFAB, ComponentId::DESTROYED];
    pose.is_some_and(|pose| archetype.contains(pose))
        && !marks.into_iter().any(|mark| archetype.contains(mark))
}

impl Scanner {
    /// Whether the last read was of this store, with no load since.
    pub fn is_in_epoch_of(&self, store: &Store) -> bool {
        self.epoch == Some(store.stamp_epoch())
    }

    /// Makes the next read compare every row.
    pub fn forget_stamps(&mut self) {
        self.chunks.iter_mut().for_each(|seen| seen.archetype = None);
    }

    /// Brings `copies` up to date with `store`.
    pub fn scan(&mut self, store: &Store, copies: &mut Copies) {
        if !self.is_in_epoch_of(store) {
            self.epoch = Some(store.stamp_epoch());
            self.forget_stamps();
        }
        self.reads += 1;
        let pose = store.find::<LocalToWorld>();
        self.sources.clear();
        self.sources.extend([(Source::Pose, pose), (Source::Parent, store.find::<Parent>())]);
        let columns = copies.columns.iter().enumerate();
        self.sources
            .extend(columns.map(|(index, it)| (Source::Column(index), it.component(store))));

        for &archetype in pose.map_or(&[][..], |pose| store.archetypes_with(pose)) {
            let archetype = store.archetype(archetype);
            if !archetype.chunks().is_empty() && holds_nodes(archetype, pose) {
                archetype.chunks().iter().for_each(|&chunk| self.scan_chunk(store, chunk, copies));
            }
        }
        for seen in &mut self.chunks {
            if seen.read != self.reads && !seen.entities.is_empty() {
                let SeenChunk { entities, model, .. } = std::mem::take(seen);
                self.leavers.extend(entities);
                model.inspect(|model| copies.assets.remove_user(model));
            }
        }
        for entity in self.leavers.drain(..) {
            let is_node = store.archetype_of(entity).is_some_and(|it| holds_nodes(it, pose));
            if !is_node && copies.table.record(entity).is_some() {
                copies.remove(entity);
            }
        }
    }

    fn scan_chunk(&mut self, store: &Store, id: ChunkId, copies: &mut Copies) {
        if self.chunks.len() <= id.index() {
            self.chunks.resize_with(id.index() + 1, SeenChunk::default);
        }
        let (seen, chunk) = (&mut self.chunks[id.index()], store.chunk(id));
        let archetype = store.archetype(chunk.archetype());
        seen.read = self.reads;
        // A whole chunk can change its archetype or its shared values without a row moving.
        let has_new_model = seen.refresh_model(store, chunk.entities()[0], &mut copies.assets);
        if has_new_model || seen.archetype != Some(archetype.id()) {
            (seen.archetype, seen.order) = (Some(archetype.id()), SpanCursor::default());
            seen.cursors.clear();
            seen.cursors.resize(self.sources.len(), SpanCursor::default());
        }
        let sources = self.sources.iter().map(|&(source, component)| {
            (source, component.filter(|&component| archetype.contains(component)))
        });

        self.leavers.extend(seen.entities.drain(chunk.rows().min(seen.entities.len())..));
        seen.entities.resize(chunk.rows(), Entity::NULL);
        self.is_reordered.clear();
        self.is_reordered.resize(chunk.rows().div_ceil(SPAN_ROWS), false);
        store.for_each_reordered_span(id, &mut seen.order, |rows| {
            self.is_reordered[rows.start / SPAN_ROWS] = true;
            let present = &chunk.entities()[rows.clone()];
            for (known, &entity) in seen.entities[rows.clone()].iter_mut().zip(present) {
                let left = std::mem::replace(known, entity);
                self.leavers.extend((left != entity && !left.is_null()).then_some(left));
                copies.place(entity, &seen.model);
            }
            let rows = ChunkRows { store, chunk: id, runs: slice::from_ref(&rows) };
            sources.clone().for_each(|(source, id)| copies.refresh(source, &rows, id, true));
        });

        for ((source, component), cursor) in sources.zip(&mut seen.cursors) {
            let Some(written) = component else { continue };
            self.written.clear();
            store.for_each_written_run(id, written, cursor, |rows| {
                if !self.is_reordered[rows.start / SPAN_ROWS] {
                    self.written.push(rows);
                }
            });
            for runs in self.written.chunks(RUNS_AT_ONCE) {
                copies.refresh(source, &ChunkRows { store, chunk: id, runs }, component, false);
            }
        }
    }
}

impl SeenChunk {
    /// Reads the shared values of the chunk that `member` is in. Gives whether they differ.
    fn refresh_model(&mut self, store: &Store, member: Entity, assets: &mut Assets) -> bool {
        // Asking first spares the making of an error for each chunk that lacks the type.
        let has = |component: Option<ComponentId>| component.filter(|&id| store.has(member, id));
        let mesh = has(store.find::<RenderMesh>()).and_then(|_| store.get(member).ok());
        let mesh = mesh.map(|RenderMesh(mesh)| mesh);
        let surfaces = has(store.find::<Surfaces>()).and_then(|_| store.get(member).ok());
        if Model::split(&self.model) == (mesh, surfaces) {
            return false;
        }
        let model = (mesh.is_some() || surfaces.is_some())
            .then(|| Arc::new(Model { mesh: mesh.cloned(), surfaces: surfaces.cloned() }));
        let old = std::mem::replace(&mut self.model, model);
        self.model.iter().for_each(|model| assets.add_user(model));
        old.iter().for_each(|model| assets.remove_user(model));
        true
    }
}

impl Copies {
    /// Makes `entity` a node if it is not one, and gives it its chunk's model.
    fn place(&mut self, entity: Entity, model: &Option<Arc<Model>>) {
        let tenant = self.table.records.get(slot(entity)).map_or(Entity::NULL, |it| it.entity);
        if tenant != entity {
            if !tenant.is_null() {
                self.remove(tenant);
            }
            self.table.insert(entity);
        }
        let record = &mut self.table.records[slot(entity)];
        if record.model.as_ref().map(Arc::as_ptr) != model.as_ref().map(Arc::as_ptr) {
            let (mesh, surfaces) = Model::split(model);
            let parts = Model::differences(&record.model, mesh, surfaces);
            record.model.clone_from(model);
            self.table.mark(entity, parts);
        }
    }

    fn remove(&mut self, entity: Entity) {
        self.hierarchy.unlink(self.table.records[slot(entity)].declared_parent, entity);
        self.columns.iter_mut().for_each(|column| column.remove(entity));
        self.table.remove(entity);
    }

    #[inline]
    fn refresh(
        &mut self,
        source: Source,
        rows: &ChunkRows<'_>,
        component: Option<ComponentId>,
        may_be_new: bool,
    ) {
        match source {
            Source::Pose => self.refresh_poses(rows, component, may_be_new),
            Source::Parent => self.hierarchy.refresh(rows, component, &mut self.table),
            Source::Column(index) => self.columns[index].refresh(rows, component, &mut self.table),
        }
    }

    fn refresh_poses(&mut self, rows: &ChunkRows<'_>, id: Option<ComponentId>, may_be_new: bool) {
        let Self { space, table, earlier_poses, .. } = self;
        let poses = table.poses.as_ptr();
        rows.prefetch::<LocalToWorld, Mat4>(|entity| poses.wrapping_add(slot(entity)));
        rows.for_each::<LocalToWorld>(id, |entity, pose| {
            // A pose that needs no conversion is compared where it lies.
            let pose = pose.map_or(&Mat4::IDENTITY, |pose| &pose.0);
            let pose = if *space == Space::LeftHanded { pose } else { &space.matrix(*pose) };
            let known = &mut table.poses[slot(entity)];
            if !is_same_pose(known, pose) {
                let earlier = std::mem::replace(known, *pose);
                if !(may_be_new && table.records[slot(entity)].is_new) {
                    table.moved.push(entity);
                    earlier_poses.iter_mut().for_each(|poses| poses.push(earlier));
                }
            }
        });
    }
}
