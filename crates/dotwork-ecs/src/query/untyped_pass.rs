//! One use of an [`UntypedQuery`](super::UntypedQuery): its rows are chosen, cut into batches and
//! handed out run by run.
//!
//! The cuts depend on the rows alone, and each batch records into a command buffer of its own. The
//! buffers are joined in the order of the batches, so it does not matter which thread ran which.

#![allow(unsafe_code)]

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;
use std::{fmt, slice};

use dotwork_storage::{Block, Entity, Role, SPAN_ROWS, Store, Tick, TypeInfo};

use super::terms::DataTerm;
use super::{MatchedChunks, RowRun, SelectionForm};
use crate::{CommandBuffer, World};

/// About how many batches a parallel pass has, so that uneven ones still balance.
const BATCHES: usize = 32;

/// A query that is ready to visit its rows, from
/// [`UntypedQuery::begin`](super::UntypedQuery::begin). It borrows the world exclusively until it
/// has visited them.
///
/// ```
/// use dotwork::ecs::{RuntimeComponent, UntypedQuery};
/// use dotwork::prelude::*;
/// use dotwork::storage::{Shape, Values};
///
/// let mut world = World::new();
/// let layout = std::alloc::Layout::new::<u8>();
/// let fuse = world.define(RuntimeComponent::new("Fuse", layout).field("left", 0, Shape::U8))?;
/// for left in [1, 5] {
///     let value = Values::from_bytes(world.store().info(fuse), &[left])?;
///     world.spawn_values(1, vec![value])?;
/// }
///
/// let mut fuses = UntypedQuery::new().write(fuse);
/// let commands = fuses.begin(&mut world)?.par_for_each(|mut run, commands| {
///     let entities = run.entities();
///     for (left, &entity) in run.bytes_mut(0).unwrap().iter_mut().zip(entities) {
///         *left -= 1;
///         if *left == 0 {
///             commands.destroy(entity);
///         }
///     }
/// });
/// world.play(commands);
/// assert_eq!(world.entity_count(), 1);
/// # Ok::<(), dotwork::ecs::Error>(())
/// ```
#[must_use = "nothing is visited until `for_each` or `par_for_each` is called"]
pub struct UntypedPass<'a> {
    /// The world was borrowed exclusively for `'a`, so nothing else reaches its columns (QUIET).
    pub(super) world: &'a World,
    pub(super) matches: Cow<'a, Arc<MatchedChunks>>,
    pub(super) columns: &'a [DataTerm],
    pub(super) since: Tick,
}

impl fmt::Debug for UntypedPass<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UntypedPass").field("columns", &self.columns).finish_non_exhaustive()
    }
}

impl<'a> UntypedPass<'a> {
    /// How many entities it will visit.
    pub fn count(&self) -> usize {
        self.matches.count(self.world.store(), self.since)
    }

    /// One of the world's resources, for the closure to read during the pass.
    pub fn resource<T: 'static>(&self) -> Option<&'a T> {
        self.world.try_resource()
    }

    /// Calls `body` for each run of consecutive entities, and gives the commands that it recorded.
    pub fn for_each(
        self,
        mut body: impl FnMut(UntypedRun<'_>, &mut CommandBuffer),
    ) -> CommandBuffer {
        let mut commands = self.world.command_buffer();
        self.open_runs(usize::MAX).into_iter().for_each(|run| body(run, &mut commands));
        commands
    }

    /// As [`for_each`](Self::for_each), on the world's workers. Runs are cut shorter unless the
    /// query writes a chunk component. They are the same for any number of workers, and the
    /// commands are in the order of the rows.
    pub fn par_for_each(
        self,
        body: impl Fn(UntypedRun<'_>, &mut CommandBuffer) + Sync,
    ) -> CommandBuffer {
        let batch_rows = (self.count() / BATCHES).max(1).next_multiple_of(SPAN_ROWS);
        let longest = if self.writes_chunk_value() { usize::MAX } else { batch_rows };
        let mut batches = self.in_batches(self.open_runs(longest), batch_rows);
        let (mut commands, core) = (self.world.command_buffer(), &self.world.core);
        let buffers = commands.reserve_for_job(core.reserve_buffer_ids(batches.len()));
        self.world.scheduler().for_each_slice(&mut batches, 1, |number, batch| {
            let mut own = buffers.buffer_for(number);
            batch[0].drain(..).for_each(|run| body(run, &mut own));
            buffers.hand_in(number, own);
        });
        if buffers.is_empty() { self.world.command_buffer() } else { commands }
    }

    /// Every matching row, once, in runs of at most `longest`. Written columns are stamped here, on
    /// one thread, because two runs may share a span.
    fn open_runs(&self, longest: usize) -> Vec<UntypedRun<'a>> {
        let (store, columns) = (self.world.store(), self.columns);
        let (mut opened, mut offset) = (Vec::new(), 0);
        for whole in self.matches.select(store, self.since, SelectionForm::RunsOnly).rows().runs {
            for start in whole.rows().step_by(longest) {
                let rows = start..whole.rows().end.min(start.saturating_add(longest));
                let run =
                    UntypedRun { store, columns, run: RowRun::new(whole.chunk, rows), offset };
                offset += run.entities().len();
                run.stamp_written_columns();
                opened.push(run);
            }
        }
        opened
    }

    fn writes_chunk_value(&self) -> bool {
        let is_per_chunk = |id| self.world.store().info(id).role() == Role::PerChunk;
        self.columns.iter().any(|column| column.usage.writes() && is_per_chunk(column.component))
    }

    /// Joins short runs into batches of at least `rows`. If a chunk's own value is written, all of
    /// that chunk's runs go to one batch, where they come one at a time.
    fn in_batches(&self, runs: Vec<UntypedRun<'a>>, rows: usize) -> Vec<Vec<UntypedRun<'a>>> {
        let whole_chunks = self.writes_chunk_value();
        let mut batches: Vec<Vec<UntypedRun<'a>>> = Vec::new();
        for run in runs {
            let joins = |batch: &&mut Vec<UntypedRun<'a>>| {
                run.offset - batch[0].offset < rows
                    || whole_chunks && batch[batch.len() - 1].run.chunk == run.run.chunk
            };
            match batches.last_mut().filter(joins) {
                Some(batch) => batch.push(run),
                None => batches.push(vec![run]),
            }
        }
        batches
    }
}

/// Consecutive entities that an [`UntypedQuery`](super::UntypedQuery) matches. Its methods panic if
/// the query has no such column.
pub struct UntypedRun<'a> {
    store: &'a Store,
    columns: &'a [DataTerm],
    /// Rows that the query matches. While they are lent, nothing else writes what the query reaches
    /// in them or reaches what it writes: a pass has the world to itself, and lends each row to one
    /// call.
    run: RowRun,
    offset: usize,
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

    /// How many entities of the pass come before these, so that parallel calls can fill one array.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The store, for reading other entities.
    ///
    /// # Safety
    ///
    /// It must not be used to read a value of a type that the query writes, since another call may
    /// be writing that value.
    pub unsafe fn store(&self) -> &'a Store {
        self.store
    }

    fn stamp_written_columns(&self) {
        for column in (0..self.columns.len()).filter(|&at| self.columns[at].usage.writes()) {
            let Some((block, rows)) = self.block(column) else { continue };
            // SAFETY: the rows are in use (MATCHED).
            unsafe { block.stamp_rows(rows, self.store.now()) };
        }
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

    /// The values of a type defined at run time: as [`raw`](Self::raw), or a shared type's one
    /// value.
    pub fn bytes(&self, column: usize) -> Option<&[u8]> {
        if let Some(shared) =
            self.store.chunk(self.run.chunk).shared(self.columns[column].component)
        {
            return shared.value().as_bytes();
        }
        let (first, len) = self.raw(column).filter(|_| self.info(column).is_runtime())?;
        // SAFETY: the rows are in use (MATCHED) and initialized (BYTES), and only this run, which
        // is borrowed, could write them.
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
            let (first, len) = self.raw(column).filter(|_| self.info(column).is_runtime())?;
            // SAFETY: the column is a run-time type (BYTES) that no other column names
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
