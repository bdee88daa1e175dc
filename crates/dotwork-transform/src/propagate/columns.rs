//! Direct access to the transform components of a whole store, for several threads at once.
//!
//! A query cannot do this job, because each thread must write the matrices of entities that are
//! scattered over every chunk. The borrow checker cannot tell that no two threads pick the same
//! entity, so writing is `unsafe`, and callers cite ONCE.

use dotwork_ecs::{Entity, Tick, World};
use dotwork_storage::{Block, Blocks, ChunkId, EntityTable, Location, SPAN_ROWS, Store};
use glam::Mat4;

use crate::{Children, LocalToWorld, LocalTransform, Parent, PostTransformMatrix};

/// One per-entity component type's blocks, by chunk.
struct TypedBlocks<'a, T> {
    blocks: Blocks<'a>,
    of: std::marker::PhantomData<&'a T>,
}

impl<'a, T> TypedBlocks<'a, T> {
    #[inline(always)]
    fn block(&self, chunk: ChunkId) -> Option<Block> {
        self.blocks.get(chunk)
    }

    /// # Safety
    ///
    /// Nothing may write the value while the reference is in use.
    #[inline(always)]
    unsafe fn get(&self, LiveRow(at): LiveRow) -> Option<&'a T> {
        // SAFETY: the row is in use and the block holds `T` (ROWS, TYPES).
        self.block(at.chunk).map(|block| unsafe { &*block.values::<T>().add(at.row) })
    }

    /// When the row's span was last written, or never if its chunk lacks the type.
    #[inline]
    fn changed(&self, LiveRow(at): LiveRow) -> Tick {
        // SAFETY: a row in use is within its block (BLOCKS).
        self.block(at.chunk).map_or(Tick::NEVER, |block| unsafe { block.span_of(at.row) }.changed())
    }
}

/// A row that is in use, in the store of the [`TransformColumns`] that gave it.
#[derive(Clone, Copy)]
pub(super) struct LiveRow(Location);

/// The transform components of every entity. Only matrices can be written.
pub(super) struct TransformColumns<'a> {
    store: &'a Store,
    entities: &'a EntityTable,
    since: Tick,
    now: Tick,
    locals: TypedBlocks<'a, LocalTransform>,
    posts: TypedBlocks<'a, PostTransformMatrix>,
    parents: TypedBlocks<'a, Parent>,
    children: TypedBlocks<'a, Children>,
    matrices: TypedBlocks<'a, LocalToWorld>,
}

impl<'a> TransformColumns<'a> {
    /// What was written after `since` counts as changed.
    pub fn new(world: &'a mut World, since: Tick) -> Self {
        let locals = world.register::<LocalTransform>();
        let posts = world.register::<PostTransformMatrix>();
        let parents = world.register::<Parent>();
        let children = world.register::<Children>();
        let matrices = world.register::<LocalToWorld>();
        let store = world.store();
        macro_rules! columns {
            ($($name:ident),*) => {
                Self {
                    store,
                    entities: store.entity_table(),
                    since,
                    now: store.now(),
                    $($name: TypedBlocks { blocks: store.blocks($name), of: std::marker::PhantomData }),*
                }
            };
        }
        columns!(locals, posts, parents, children, matrices)
    }

    /// The first row and the entities of each changed span that the fast path does not handle. A
    /// span counts if its entities have children, or if they have matrices to compute from a parent
    /// or a [`PostTransformMatrix`].
    pub fn changed_spans(&self) -> Vec<(LiveRow, &'a [Entity])> {
        let mut spans = Vec::new();
        for &chunk in self.store.archetypes().iter().flat_map(|archetype| archetype.chunks()) {
            let is_computed = self.locals.block(chunk).and(self.matrices.block(chunk)).is_some();
            let needs_slow_path = self.parents.block(chunk).or(self.posts.block(chunk)).is_some();
            if self.children.block(chunk).is_some() || is_computed && needs_slow_path {
                let firsts = (0..).step_by(SPAN_ROWS).map(|row| LiveRow(Location { chunk, row }));
                let all = firsts.zip(self.store.chunk(chunk).entities().chunks(SPAN_ROWS));
                spans.extend(all.filter(|&(first, _)| self.has_changed(first)));
            }
        }
        spans
    }

    /// Whether the row's matrix may be stale for a reason of its own, leaving its ancestors aside:
    /// one of its transform components was written, or an entity has entered its span. Stamps are
    /// kept for whole spans, so all the rows of a span give the same answer.
    #[inline]
    pub fn has_changed(&self, row: LiveRow) -> bool {
        let LiveRow(Location { chunk, row: index }) = row;
        // An entity between a parent and children that has no `LocalToWorld` keeps no result for
        // its children to start from. So it always counts as changed.
        let passes_matrix_on = || {
            self.matrices.block(chunk).is_none()
                && self.parents.block(chunk).and(self.children.block(chunk)).is_some()
        };
        self.locals.changed(row) > self.since
            || self.store.chunk(chunk).order_stamps(index / SPAN_ROWS).entered > self.since
            || self.parents.changed(row) > self.since
            || self.posts.changed(row) > self.since
            || self.matrices.changed(row) > self.since
            || passes_matrix_on()
    }

    /// The `Parent` of each row from `first` to the end of its span, if they have one.
    pub fn parents_of_span(&self, LiveRow(first): LiveRow) -> Option<&'a [Parent]> {
        let count = (self.store.chunk(first.chunk).rows() - first.row).min(SPAN_ROWS);
        let values = self.parents.block(first.chunk)?.values::<Parent>();
        // SAFETY: those rows are in use (ROWS), and only matrices are written (OWNED).
        Some(unsafe { std::slice::from_raw_parts(values.add(first.row), count) })
    }

    #[inline(always)]
    pub fn row(&self, entity: Entity) -> Option<LiveRow> {
        self.entities.locate(entity).map(LiveRow)
    }

    #[inline(always)]
    pub fn local(&self, row: LiveRow) -> Option<&'a LocalTransform> {
        // SAFETY: only matrices are written (OWNED).
        unsafe { self.locals.get(row) }
    }

    #[inline(always)]
    pub fn post(&self, row: LiveRow) -> Option<&'a PostTransformMatrix> {
        // SAFETY: only matrices are written (OWNED).
        unsafe { self.posts.get(row) }
    }

    /// The entity that the row's `Parent` names, whether or not it is alive.
    #[inline(always)]
    pub fn parent(&self, row: LiveRow) -> Option<Entity> {
        // SAFETY: only matrices are written (OWNED).
        unsafe { self.parents.get(row) }.map(Parent::entity)
    }

    /// The row's `Children`, with a null for each gap.
    #[inline(always)]
    pub fn children(&self, row: LiveRow) -> &'a [Entity] {
        // SAFETY: only matrices are written (OWNED).
        unsafe { self.children.get(row) }.map_or(&[], Children::slots)
    }

    /// # Safety
    ///
    /// No other thread may be writing the row's matrix.
    #[inline(always)]
    pub unsafe fn matrix(&self, row: LiveRow) -> Option<Mat4> {
        // SAFETY: passed on to the caller; the value is copied at once.
        unsafe { self.matrices.get(row) }.map(|matrix| matrix.0)
    }

    /// Writes and stamps the row's matrix, if it has one.
    ///
    /// # Safety
    ///
    /// No other thread may be reading or writing that matrix.
    #[inline(always)]
    pub unsafe fn set_matrix(&self, LiveRow(at): LiveRow, matrix: Mat4) {
        let Some(block) = self.matrices.block(at.chunk) else { return };
        // SAFETY: the row is in use and the block holds matrices (ROWS, TYPES). Nothing outside the
        // pass uses the value (OWNED), and the caller promises that nothing inside does.
        let span = unsafe {
            block.values::<LocalToWorld>().add(at.row).write(LocalToWorld(matrix));
            block.span_of(at.row)
        };
        // Several threads may write rows of one span. Storing its stamp each time would pass that
        // cache line back and forth between them.
        if span.changed() != self.now {
            span.stamp(self.now);
        }
    }
}
