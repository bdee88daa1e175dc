//! Queries over types that are known only at run time, on the same plans and runs as typed ones.

#![allow(unsafe_code)]

use std::fmt;
use std::ops::Range;
use std::slice;
use std::sync::Arc;

use dotwork_storage::{Block, ComponentId, Entity, Error, Role, Store, StoreId, Tick, TypeInfo};

use super::exact::ExactFilter;
use super::terms::{Access, Match, Terms, Use};
use super::{Form, MatchCache, Matches, Plan, Run};
use crate::World;
use crate::job::default_grain;

/// A query built from component ids, for scripts, editors and hosts in other languages.
///
/// Its *columns* are numbered in the order in which they were added. It belongs to the first world
/// that it is used on; on another, it finds the same types again or gives an error.
#[derive(Debug, Default)]
#[must_use]
pub struct UntypedQuery {
    terms: Terms,
    since: Option<Tick>,
    bound: Option<Bound>,
}

#[derive(Debug)]
struct Bound {
    store: StoreId,
    type_epoch: u64,
    types: Vec<(ComponentId, Arc<TypeInfo>)>,
    cache: MatchCache,
}

impl UntypedQuery {
    /// A query with no terms, which matches everything but prefabs and disabled entities.
    pub fn new() -> Self {
        Self::default()
    }

    fn edited(mut self, edit: impl FnOnce(&mut Terms)) -> Self {
        edit(&mut self.terms);
        self.bound = None;
        self
    }

    fn column(self, component: ComponentId, usage: Use, optional: bool) -> Self {
        self.edited(|terms| terms.data.push(Access { component, usage, optional }))
    }

    /// Adds a column to read. The type must be present and enabled, unless a filter says otherwise.
    pub fn read(self, component: ComponentId) -> Self {
        self.column(component, Use::Read, false)
    }

    /// As [`read`](Self::read), for writing.
    pub fn write(self, component: ComponentId) -> Self {
        self.column(component, Use::Write, false)
    }

    /// Adds a column to read where it is present.
    pub fn read_optional(self, component: ComponentId) -> Self {
        self.column(component, Use::Read, true)
    }

    /// Adds a column to write where it is present.
    pub fn write_optional(self, component: ComponentId) -> Self {
        self.column(component, Use::Write, true)
    }

    /// Adds a filter.
    pub fn filter(self, component: ComponentId, mode: Match) -> Self {
        self.edited(|terms| terms.filters.push((component, mode)))
    }

    /// As [`WithAny`](crate::WithAny).
    pub fn any(self, components: &[ComponentId]) -> Self {
        self.edited(|terms| terms.any.push(components.to_vec()))
    }

    /// As [`Changed`](crate::Changed).
    pub fn changed(self, component: ComponentId) -> Self {
        self.edited(|terms| terms.changed.push(component))
    }

    /// As [`Added`](crate::Added). Using the query is an error unless the type is tracked.
    pub fn added(self, component: ComponentId) -> Self {
        self.edited(|terms| terms.exact.push(ExactFilter { component, only_added: true }))
    }

    /// As [`Written`](crate::Written). Using the query is an error unless the type is tracked.
    pub fn written(self, component: ComponentId) -> Self {
        self.edited(|terms| terms.exact.push(ExactFilter { component, only_added: false }))
    }

    /// As [`Reordered`](crate::Reordered).
    pub fn reordered(self) -> Self {
        self.edited(|terms| terms.reordered = true)
    }

    /// As [`IncludePrefabs`](crate::IncludePrefabs).
    pub fn include_prefabs(self) -> Self {
        self.edited(|terms| terms.include_prefabs = true)
    }

    /// As [`IncludeDisabled`](crate::IncludeDisabled).
    pub fn include_disabled(self) -> Self {
        self.edited(|terms| terms.include_disabled = true)
    }

    /// As [`Query::since`](crate::Query::since).
    pub fn set_since(&mut self, tick: Tick) {
        self.since = Some(tick);
    }

    /// How many entities match.
    pub fn count(&mut self, world: &mut World) -> Result<usize, Error> {
        let pass = self.pass(world)?;
        Ok(pass.matches.count(pass.store, pass.since))
    }

    /// Calls `body` for each run of consecutive entities. It is an error if the query writes a type
    /// twice, or writes one that is shared or was not defined at run time.
    pub fn for_each(
        &mut self,
        world: &mut World,
        mut body: impl FnMut(UntypedRun<'_>),
    ) -> Result<(), Error> {
        let pass = self.pass(world)?;
        for &run in pass.matches.select(pass.store, pass.since, Form::RunsOnly).rows().runs {
            // SAFETY: the world is borrowed exclusively (QUIET), and runs come one at a time.
            body(unsafe { pass.open(run) });
        }
        Ok(())
    }

    /// As [`for_each`](Self::for_each), on the world's workers. It returns when all runs are done.
    pub fn par_for_each(
        &mut self,
        world: &mut World,
        body: impl Fn(UntypedRun<'_>) + Sync,
    ) -> Result<(), Error> {
        let scheduler = world.scheduler().clone();
        let pass = self.pass(world)?;
        let whole_chunks = pass.columns.iter().any(|column| {
            column.usage.writes() && pass.store.info(column.component).role() == Role::PerChunk
        });
        scheduler.for_each_range(pass.matches.spans, default_grain(pass.matches.spans), |spans| {
            let mut pieces = pass.matches.pieces(spans, whole_chunks);
            let selection =
                pass.matches.plan.select(pass.store, &mut pieces, pass.since, Form::RunsOnly);
            // SAFETY: the world is borrowed exclusively (QUIET). Batches share no span, and no
            // chunk if a chunk's value is written; a batch's runs come one at a time.
            selection.rows().runs.iter().for_each(|&run| body(unsafe { pass.open(run) }));
        });
        Ok(())
    }

    fn pass<'a>(&'a mut self, world: &'a mut World) -> Result<Pass<'a>, Error> {
        let current = self.bound.as_ref().is_some_and(|bound| {
            bound.store == *world.store().id() && bound.type_epoch == world.store().type_epoch()
        });
        if !current {
            self.bind(world)?;
        }
        let bound = self.bound.as_mut().expect("it was just bound");
        Ok(Pass {
            store: world.store(),
            matches: bound.cache.current(&world.core),
            columns: &self.terms.data,
            since: self.since.unwrap_or(world.host.last_run),
        })
    }

    fn bind(&mut self, world: &mut World) -> Result<(), Error> {
        let store = world.core.store_in_place();
        let mut terms = self.terms.clone();
        if let Some(old) = self.bound.as_ref().filter(|old| old.store != *store.id()) {
            let find = |(id, info): &(ComponentId, _)| Ok((*id, store.register_info(info)?));
            let ids: Vec<(ComponentId, ComponentId)> =
                old.types.iter().map(find).collect::<Result<_, Error>>()?;
            terms.map_ids(|id| ids.iter().find(|(old, _)| *old == id).map_or(id, |&(_, new)| new));
        }
        let refuse = |component: ComponentId, reason: &str| Error::BadType {
            component: store.info(component).name().clone(),
            reason: reason.into(),
        };
        for Access { component, .. } in terms.data.iter().filter(|access| access.usage.writes()) {
            let info = store.info(*component);
            if !info.is_runtime() || info.role() == Role::Shared {
                let why = "cannot be written as bytes; only unshared types defined at run time can";
                return Err(refuse(*component, why));
            }
        }
        if let Some(filter) = terms.exact.iter().find(|it| !store.info(it.component).is_tracked()) {
            return Err(refuse(filter.component, "is not tracked; use `changed`, or track it"));
        }
        let plan = Plan::new(&terms, store)
            .map_err(|twice| refuse(twice, "is written by a query and asked for a second time"))?;
        self.bound = Some(Bound {
            store: store.id().clone(),
            type_epoch: store.type_epoch(),
            types: terms.mentioned().map(|id| (id, store.info(id).clone())).collect(),
            cache: MatchCache::new(plan),
        });
        self.terms = terms;
        Ok(())
    }
}

/// One use of an untyped query.
struct Pass<'a> {
    store: &'a Store,
    matches: &'a Matches,
    columns: &'a [Access],
    since: Tick,
}

impl Pass<'_> {
    /// # Safety
    ///
    /// `run` must be one of the matches. While the result lives, nothing else may write what it
    /// reaches or reach what it writes.
    unsafe fn open(&self, run: Run) -> UntypedRun<'_> {
        let opened = UntypedRun { store: self.store, columns: self.columns, run };
        for column in (0..self.columns.len()).filter(|&at| self.columns[at].usage.writes()) {
            let Some((block, rows)) = opened.block(column) else { continue };
            // SAFETY: the rows are in use (MATCHED).
            unsafe { block.stamp_rows(rows, self.store.now()) };
        }
        opened
    }
}

/// Consecutive entities that an [`UntypedQuery`] matches. Its methods panic if the query has no such
/// column.
pub struct UntypedRun<'a> {
    store: &'a Store,
    columns: &'a [Access],
    run: Run,
}

impl fmt::Debug for UntypedRun<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UntypedRun").field("entities", &self.entities()).finish_non_exhaustive()
    }
}

impl<'a> UntypedRun<'a> {
    /// The entities.
    pub fn entities(&self) -> &'a [Entity] {
        &self.store.chunk(self.run.chunk).entities()[self.run.rows()]
    }

    /// The type of a column.
    pub fn info(&self, column: usize) -> &'a Arc<TypeInfo> {
        self.store.info(self.columns[column].component)
    }

    /// The column's block, and the rows of it that belong to the run.
    fn block(&self, column: usize) -> Option<(Block, Range<usize>)> {
        let blocks = self.store.blocks(self.columns[column].component);
        let per_chunk = self.info(column).role() == Role::PerChunk;
        Some((blocks.get(self.run.chunk)?, if per_chunk { 0..1 } else { self.run.rows() }))
    }

    /// The address and byte length of a column's values: one for each entity, or one in all for a
    /// chunk component. `None` if the type is absent, shared, or loaded and not yet defined.
    ///
    /// The pointer is valid while the run is, and for writing only if the query writes the column.
    pub fn raw(&self, column: usize) -> Option<(*mut u8, usize)> {
        let (block, rows) = self.block(column).filter(|_| !self.info(column).is_loaded())?;
        let size = self.info(column).layout().size();
        Some((block.values::<u8>().wrapping_add(rows.start * size), rows.len() * size))
    }

    /// The values of a type defined at run time: as [`raw`](Self::raw), or a shared type's one value.
    pub fn bytes(&self, column: usize) -> Option<&[u8]> {
        if let Some(shared) =
            self.store.chunk(self.run.chunk).shared(self.columns[column].component)
        {
            return shared.value().as_bytes();
        }
        let (first, len) = self.raw(column).filter(|_| self.info(column).is_runtime())?;
        // SAFETY: the rows are in use (MATCHED) and initialized (BYTES), and only this run, which is
        // borrowed, could write them.
        Some(unsafe { slice::from_raw_parts(first, len) })
    }

    /// The bytes of several different columns at once, as [`bytes`](Self::bytes) gives them: those
    /// of `written` for writing, and those of `read`.
    ///
    /// # Panics
    ///
    /// If a column of `written` is named twice, or the query does not write it.
    #[track_caller]
    pub fn split<const W: usize, const R: usize>(
        &mut self,
        written: [usize; W],
        read: [usize; R],
    ) -> ([Option<&mut [u8]>; W], [Option<&[u8]>; R]) {
        for (index, column) in written.iter().enumerate() {
            assert!(self.columns[*column].usage.writes(), "column {column} is only read");
            let twice = written[..index].contains(column) || read.contains(column);
            assert!(!twice, "column {column} is written, so it can be named only once");
        }
        let write = |column: usize| {
            let (first, len) = self.raw(column)?;
            // SAFETY: a written column is a run-time type (BYTES) that no other column names
            // (EXCLUSIVE), it is taken once, and the run is borrowed exclusively.
            Some(unsafe { slice::from_raw_parts_mut(first, len) })
        };
        (written.map(write), read.map(|column| self.bytes(column)))
    }

    /// [`split`](Self::split) for one column.
    #[track_caller]
    pub fn bytes_mut(&mut self, column: usize) -> Option<&mut [u8]> {
        let ([bytes], []) = self.split([column], []);
        bytes
    }
}
