//! Creates entities, from typed bundles or from untyped columns of values.
//!
//! Every way has the same steps: find the archetype, find a chunk with a vacant row, write the
//! values there, and only then make the entity. A row counts only once it has an entity, so a panic
//! in between cannot expose a half-written row.

use std::ptr;

use super::graph::first_repeat;
use super::{Store, TypeSet};
use crate::shared::SharedSet;
use crate::types::ComponentRegistry;
use crate::{Bundle, ChunkId, ComponentId, Entity, Error, Location, Role, Values};

/// # Spawning
impl Store {
    /// Creates an entity with the bundle's components.
    ///
    /// # Panics
    ///
    /// If the bundle has a type twice.
    #[inline(never)]
    #[track_caller]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        let (set, archetype) = self.bundle::<B>();
        let id = self.chunk_with_room(archetype, &SharedSet::default(), 1);
        let (row, now) = (self.chunk(id).rows(), self.now());
        // SAFETY: the chunk has exactly the bundle's types, and `row` is vacant.
        unsafe { bundle.write(self.columns::<B>(set, id), row) };
        let entity = self.entities.create(Location { chunk: id, row }, now);
        self.push_entity(id, entity, now);
        entity
    }

    /// Creates an entity for each bundle. If the iterator panics, the entities made so far are
    /// kept.
    ///
    /// # Panics
    ///
    /// If the bundle has a type twice.
    #[track_caller]
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) -> Vec<Entity> {
        let mut created = Vec::new();
        self.spawn_into(bundles, &mut created);
        created
    }

    /// The id of the type of `values`, checking that they are enough for `rows` entities.
    pub(super) fn component_of(
        &mut self,
        values: &Values,
        rows: usize,
    ) -> Result<ComponentId, Error> {
        let info = values.info();
        let component = self.register_info(info)?;
        // A Rust type's id is found by `TypeId` alone, but a detached description of that type may
        // claim another role.
        if !self.info(component).is_same_type(info) {
            return Err(info.bad_type("is registered in another role"));
        }
        let needed = if info.role() == Role::PerEntity { rows } else { 1 };
        if values.count() != needed {
            return Err(
                info.bad_type(format!("needs {needed} values here, not {}", values.count()))
            );
        }
        Ok(component)
    }

    /// The columns of a bundle in a chunk.
    ///
    /// # Safety
    ///
    /// `set` must be the bundle's, and the chunk must have all its types.
    #[inline(always)]
    pub(super) unsafe fn columns<B: Bundle>(&self, set: TypeSet, chunk: ChunkId) -> B::Columns {
        let (mut types, tables) = (self.graph.types_of(set).iter(), &*self.registry.tables);
        // SAFETY: the set has an id for each of the bundle's types; the rest is the caller's promise.
        B::columns(&mut || unsafe {
            ComponentRegistry::column(tables, *types.next().unwrap_unchecked(), chunk).1
        })
    }
}

#[doc(hidden)]
impl Store {
    /// As [`spawn_batch`](Self::spawn_batch), and appends the entities to `created`.
    #[track_caller]
    pub fn spawn_into<B: Bundle>(
        &mut self,
        bundles: impl IntoIterator<Item = B>,
        created: &mut Vec<Entity>,
    ) {
        let (set, archetype) = self.bundle::<B>();
        let mut bundles = bundles.into_iter().fuse();
        created.reserve(bundles.size_hint().0);
        while let Some(first) = bundles.next() {
            let wanted = bundles.size_hint().0.saturating_add(1);
            let chunk = self.chunk_with_room(archetype, &SharedSet::default(), wanted);
            let (start, room) = (self.chunk(chunk).rows(), self.room(chunk));
            // SAFETY: the chunk is of the bundle's archetype.
            let columns = unsafe { self.columns::<B>(set, chunk) };
            let mut written = 0;
            self.panic.guard(|| {
                let mut rows = RowCounter { next: start, report: &mut written };
                let mut write = |bundle: B| {
                    // SAFETY: the chunk has exactly the bundle's types, and at most `room` vacant
                    // rows are written, each once.
                    unsafe { bundle.write(columns, rows.next) };
                    rows.next += 1;
                };
                write(first);
                bundles.by_ref().take(room - 1).for_each(write);
            });
            self.commit_rows(chunk, written - start, created);
            self.panic.release();
        }
    }

    /// Creates `count` entities from untyped columns: `count` values of each per-entity type, and
    /// one value of each shared or chunk component.
    pub fn spawn_values(
        &mut self,
        count: usize,
        columns: Vec<Values>,
    ) -> Result<Vec<Entity>, Error> {
        let types: Vec<ComponentId> = columns
            .iter()
            .map(|column| self.component_of(column, count))
            .collect::<Result<_, _>>()?;
        if let Some(twice) = first_repeat(&types) {
            return Err(self.info(twice).bad_type("is listed twice for one entity"));
        }
        let archetype = self.archetype_with(types.clone());
        let (mut per_entity, mut per_chunk, mut shared) = (Vec::new(), Vec::new(), Vec::new());
        for (component, column) in types.into_iter().zip(columns) {
            match column.info().role() {
                Role::PerEntity => per_entity.push((component, column)),
                Role::Shared => shared.push(self.shared.intern(component, column)),
                Role::PerChunk if column.info().is_cloneable() => {
                    per_chunk.push((component, column))
                }
                Role::PerChunk => {
                    return Err(Error::NotCloneable { component: column.info().name().clone() });
                }
            }
        }
        let shared = SharedSet::new(shared);
        // The columns give up their values here. If a chunk component's `Default` or `Clone` panics
        // later, the values that have not been moved yet are leaked.
        per_entity.iter_mut().for_each(|(_, column)| column.disown());

        let mut created = Vec::with_capacity(count);
        while created.len() < count {
            let (done, left) = (created.len(), count - created.len());
            let chunk_values: Vec<Values> =
                per_chunk.iter().map(|(_, value)| value.try_clone()).collect::<Result<_, _>>()?;
            let chunk = match per_chunk.is_empty() {
                true => self.chunk_with_room(archetype, &shared, left),
                // Use a new chunk, since an open one has chunk values that belong to other
                // entities.
                false => {
                    self.add_chunk(archetype, &shared, left.min(self.archetype(archetype).max_rows))
                }
            };
            let (start, rows) = (self.chunk(chunk).rows(), self.room(chunk).min(left));
            for (component, column) in &per_entity {
                let table = self.registry.table(*component);
                let target = table.block(chunk).row(start, table.size);
                // SAFETY: the column has the table's type and has given up its `count` values; each
                // moves once, to a vacant row.
                unsafe {
                    ptr::copy_nonoverlapping(column.address(done), target, rows * table.size)
                };
            }
            self.commit_rows(chunk, rows, &mut created);
            for ((component, _), value) in per_chunk.iter().zip(chunk_values) {
                self.overwrite(Location { chunk, row: 0 }, *component, value);
            }
            self.panic.release();
        }
        Ok(created)
    }
}

/// Counts the rows that a loop has written. The count can stay in a register, and is copied to
/// `report` when the loop ends, even by a panic.
pub(super) struct RowCounter<'a> {
    pub next: usize,
    pub report: &'a mut usize,
}

impl Drop for RowCounter<'_> {
    #[inline]
    fn drop(&mut self) {
        *self.report = self.next;
    }
}
