//! The feed's copies of one per-entity component type, such as `Material`.

use std::any::Any;
use std::ops::Range;

use dotwork_storage::{ChunkId, Component, ComponentId, Entity, Store, prefetch};

use crate::Parts;
use crate::table::{Table, slot};

/// Values are kept in pages, so that one light among a million entities takes little room.
const PAGE_SLOTS: usize = 64;

/// Some rows of a chunk, as runs of consecutive ones.
pub(crate) struct ChunkRows<'a> {
    pub store: &'a Store,
    pub chunk: ChunkId,
    pub runs: &'a [Range<usize>],
}

impl<'a> ChunkRows<'a> {
    /// Asks the processor for the start of each run: its entity, its `T`, and what `copy_of` gives for
    /// that entity. Scattered rows each lie somewhere else, and this lets the waits for them overlap.
    #[inline]
    pub fn prefetch<T: Component, C>(&self, copy_of: impl Fn(Entity) -> *const C) {
        let Some(values) = self.store.column::<T>(self.chunk) else { return };
        let entities = self.store.chunk(self.chunk).entities();
        for run in self.runs {
            prefetch(entities.as_ptr().wrapping_add(run.start).cast());
            prefetch(values.as_ptr().wrapping_add(run.start).cast());
        }
        for run in self.runs {
            // Unlike a column, the copies do not start on a cache line, so one may lie in two.
            let copy = copy_of(entities[run.start]);
            prefetch(copy.cast());
            prefetch(copy.wrapping_add(1).cast::<u8>().wrapping_sub(1));
        }
    }

    /// Visits each entity with its `T`. One that is switched off counts as absent. `component` is the
    /// type's id, or `None` if the chunk lacks the type.
    #[inline]
    pub fn for_each<T: Component>(
        &self,
        component: Option<ComponentId>,
        mut visit: impl FnMut(Entity, Option<&'a T>),
    ) {
        let (store, all) = (self.store, self.store.chunk(self.chunk).entities());
        let entities = self.runs.iter().flat_map(|run| &all[run.clone()]).copied();
        let Some(component) = component else {
            return entities.for_each(|entity| visit(entity, None));
        };
        match store.column::<T>(self.chunk).filter(|_| !store.info(component).is_enableable()) {
            Some(values) => {
                for run in self.runs {
                    let rows = all[run.clone()].iter().zip(&values[run.clone()]);
                    rows.for_each(|(&entity, value)| visit(entity, Some(value)));
                }
            }
            // `get` also reads a type that was loaded and that the game has not used yet.
            None => entities.for_each(|entity| {
                let is_enabled = store.is_enabled(entity, component).unwrap_or(false);
                visit(entity, store.get::<T>(entity).ok().filter(|_| is_enabled));
            }),
        }
    }
}

/// A [`Column`] of any type.
pub(crate) trait AnyColumn: Any + Send + Sync {
    fn component(&self, store: &Store) -> Option<ComponentId>;

    /// Brings the copies of some nodes up to date, and marks the nodes that differed.
    fn refresh(&mut self, rows: &ChunkRows<'_>, component: Option<ComponentId>, table: &mut Table);

    fn remove(&mut self, entity: Entity);
}

pub(crate) struct Column<T> {
    part: Parts,
    pages: Vec<Option<Box<[Option<T>]>>>,
}

impl<T: Component + Clone + PartialEq> Column<T> {
    pub fn boxed(part: Parts) -> Box<dyn AnyColumn> {
        Box::new(Self { part, pages: Vec::new() })
    }

    #[inline]
    pub fn get(&self, entity: Entity) -> Option<&T> {
        self.pages.get(slot(entity) / PAGE_SLOTS)?.as_ref()?[slot(entity) % PAGE_SLOTS].as_ref()
    }

    fn set(&mut self, entity: Entity, value: &T) {
        let page = slot(entity) / PAGE_SLOTS;
        if self.pages.len() <= page {
            self.pages.resize(page + 1, None);
        }
        let page = self.pages[page].get_or_insert_with(|| vec![None; PAGE_SLOTS].into());
        match &mut page[slot(entity) % PAGE_SLOTS] {
            Some(copy) => copy.clone_from(value),
            vacant => *vacant = Some(value.clone()),
        }
    }
}

impl<T: Component + Clone + PartialEq> AnyColumn for Column<T> {
    fn component(&self, store: &Store) -> Option<ComponentId> {
        store.find::<T>()
    }

    fn refresh(&mut self, rows: &ChunkRows<'_>, component: Option<ComponentId>, table: &mut Table) {
        if component.is_none() && self.pages.is_empty() {
            return;
        }
        rows.for_each::<T>(component, |entity, value| {
            if self.get(entity) != value {
                match value {
                    Some(value) => self.set(entity, value),
                    None => self.remove(entity),
                }
                table.mark(entity, self.part);
            }
        });
    }

    fn remove(&mut self, entity: Entity) {
        if let Some(Some(page)) = self.pages.get_mut(slot(entity) / PAGE_SLOTS) {
            page[slot(entity) % PAGE_SLOTS] = None;
        }
    }
}

/// The column of `T` among `columns`.
#[inline]
pub(crate) fn find<T: Component>(columns: &[Box<dyn AnyColumn>]) -> Option<&Column<T>> {
    columns.iter().find_map(|column| (&**column as &dyn Any).downcast_ref())
}
