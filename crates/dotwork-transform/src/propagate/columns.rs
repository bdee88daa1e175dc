//! Direct access to the transform components of a whole store, for several threads at once.

use dotwork_ecs::{Entity, Tick, World};
use dotwork_storage::{Block, Blocks, ChunkId, EntityTable, Location, SPAN_ROWS, Store};
use glam::Mat4;

use crate::{Children, LocalToWorld, LocalTransform, Parent, PostTransformMatrix};

/// Starts to bring an address into the cache, on processors for which stable Rust can.
#[inline(always)]
pub(super) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch reads nothing.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    let _ = address;
}

/// One per-entity component type's blocks, by chunk.
struct Column<'a, T> {
    blocks: Blocks<'a>,
    of: std::marker::PhantomData<&'a T>,
}

impl<'a, T> Column<'a, T> {
    #[inline(always)]
    fn block(&self, chunk: ChunkId) -> Option<Block> {
        self.blocks.get(chunk)
    }

    /// # Safety
    ///
    /// Nothing may write the value while the reference is in use.
    #[inline(always)]
    unsafe fn get(&self, Row(at): Row) -> Option<&'a T> {
        // SAFETY: the row is in use and the block holds `T` (ROWS, TYPES).
        self.block(at.chunk).map(|block| unsafe { &*block.values::<T>().add(at.row) })
    }

    #[inline]
    fn changed(&self, Row(at): Row) -> Tick {
        // SAFETY: a row in use is within its block (BLOCKS).
        self.block(at.chunk).map_or(Tick::NEVER, |block| unsafe { block.span_of(at.row) }.changed())
    }
}

/// A row that is in use, in the store of the [`Columns`] that gave it.
#[derive(Clone, Copy)]
pub(super) struct Row(Location);

/// The transform components of every entity. Only matrices can be written.
pub(super) struct Columns<'a> {
    store: &'a Store,
    entities: &'a EntityTable,
    since: Tick,
    now: Tick,
    locals: Column<'a, LocalTransform>,
    posts: Column<'a, PostTransformMatrix>,
    parents: Column<'a, Parent>,
    children: Column<'a, Children>,
    matrices: Column<'a, LocalToWorld>,
}

impl<'a> Columns<'a> {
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
                    $($name: Column { blocks: store.blocks($name), of: std::marker::PhantomData }),*
                }
            };
        }
        columns!(locals, posts, parents, children, matrices)
    }

    /// Each span that has changed and is not left to the fast path: its first row and its entities.
    pub fn changed_spans(&self) -> Vec<(Row, &'a [Entity])> {
        let mut spans = Vec::new();
        for &chunk in self.store.archetypes().iter().flat_map(|archetype| archetype.chunks()) {
            let is_computed = self.locals.block(chunk).and(self.matrices.block(chunk)).is_some();
            let is_complicated = self.parents.block(chunk).or(self.posts.block(chunk)).is_some();
            if self.children.block(chunk).is_some() || is_computed && is_complicated {
                let firsts = (0..).step_by(SPAN_ROWS).map(|row| Row(Location { chunk, row }));
                let all = firsts.zip(self.store.chunk(chunk).entities().chunks(SPAN_ROWS));
                spans.extend(all.filter(|&(first, _)| self.has_changed(first)));
            }
        }
        spans
    }

    /// Whether anything that the row's own part of its matrix follows from may have changed. The
    /// rows of a span all give the same answer.
    #[inline]
    pub fn has_changed(&self, row: Row) -> bool {
        let Row(Location { chunk, row: index }) = row;
        // Such an entity has no matrix from which its children could start.
        let is_go_between = || {
            self.matrices.block(chunk).is_none()
                && self.parents.block(chunk).and(self.children.block(chunk)).is_some()
        };
        self.locals.changed(row) > self.since
            || self.store.chunk(chunk).order_stamps(index / SPAN_ROWS).entered > self.since
            || self.parents.changed(row) > self.since
            || self.posts.changed(row) > self.since
            || self.matrices.changed(row) > self.since
            || is_go_between()
    }

    /// The `Parent` of each row from `first` to the end of its span, if they have one.
    pub fn parents_of_span(&self, Row(first): Row) -> Option<&'a [Parent]> {
        let count = (self.store.chunk(first.chunk).rows() - first.row).min(SPAN_ROWS);
        let values = self.parents.block(first.chunk)?.values::<Parent>();
        // SAFETY: those rows are in use (ROWS), and only matrices are written (OWNED).
        Some(unsafe { std::slice::from_raw_parts(values.add(first.row), count) })
    }

    #[inline(always)]
    pub fn row(&self, entity: Entity) -> Option<Row> {
        self.entities.locate(entity).map(Row)
    }

    #[inline(always)]
    pub fn local(&self, row: Row) -> Option<&'a LocalTransform> {
        // SAFETY: only matrices are written (OWNED).
        unsafe { self.locals.get(row) }
    }

    #[inline(always)]
    pub fn post(&self, row: Row) -> Option<&'a PostTransformMatrix> {
        // SAFETY: only matrices are written (OWNED).
        unsafe { self.posts.get(row) }
    }

    /// What the row's `Parent` says, alive or not.
    #[inline(always)]
    pub fn parent(&self, row: Row) -> Option<Entity> {
        // SAFETY: only matrices are written (OWNED).
        unsafe { self.parents.get(row) }.map(Parent::entity)
    }

    /// What the row's `Children` says, with its gaps.
    #[inline(always)]
    pub fn children(&self, row: Row) -> &'a [Entity] {
        // SAFETY: only matrices are written (OWNED).
        unsafe { self.children.get(row) }.map_or(&[], Children::slots)
    }

    /// # Safety
    ///
    /// No other thread may be writing the row's matrix.
    #[inline(always)]
    pub unsafe fn matrix(&self, row: Row) -> Option<Mat4> {
        // SAFETY: passed on to the caller; the value is copied at once.
        unsafe { self.matrices.get(row) }.map(|matrix| matrix.0)
    }

    /// Writes and stamps the row's matrix, if it has one.
    ///
    /// # Safety
    ///
    /// No other thread may be reading or writing that matrix.
    #[inline(always)]
    pub unsafe fn set_matrix(&self, Row(at): Row, matrix: Mat4) {
        let Some(block) = self.matrices.block(at.chunk) else { return };
        // SAFETY: the row is in use and the block holds matrices (ROWS, TYPES). The rest is OWNED
        // and the caller's promise.
        let span = unsafe {
            block.values::<LocalToWorld>().add(at.row).write(LocalToWorld(matrix));
            block.span_of(at.row)
        };
        // Threads share spans, and needless stores would pass the cache line back and forth.
        if span.changed() != self.now {
            span.stamp(self.now);
        }
    }
}
