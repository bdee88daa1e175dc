//! One pass of a query: find the rows, hand out their columns, and make the deferred changes.
//!
//! How rows are cut into pieces does not depend on the number of workers, and each piece has its own
//! list of changes. Playing the lists in order therefore undoes whatever the threads did.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::ptr;

use dotwork::ecs::{Entity, Tick, UntypedQuery, World};
use dotwork::storage::{Block, ChunkId, SPAN_ROWS, Store};

use crate::change::Deferred;
use crate::chunk::{dw_chunk, dw_chunk_fn};
use crate::error::{DW_ERROR_CALLBACK, Refusal, Result};
use crate::pointers::User;
use crate::query::{DW_QUERY_PARALLEL, dw_term};
use crate::types::{Type, Types};

/// About how many parts a parallel pass has, so that uneven ones still balance.
const PARTS: usize = 32;

pub(crate) struct Query {
    pub terms: Vec<dw_term>,
    pub flags: u32,
    pub matcher: UntypedQuery,
    /// One for each term; a filter has none.
    pub columns: Vec<Option<Column>>,
    pub last_pass: Tick,
}

pub(crate) struct Column {
    pub of: Type,
    pub writes: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Callback(unsafe extern "C" fn(*const dw_chunk, *mut c_void) -> c_int, User);

impl Callback {
    /// Needs POINTERS, for as long as the result is used.
    pub(crate) unsafe fn new(function: dw_chunk_fn, user: *mut c_void) -> Result<Self> {
        Ok(Self(function.ok_or_else(|| Refusal::null("callback"))?, User(user)))
    }
}

/// The error for what a callback returned, unless that is 0.
pub(crate) fn check_returned(returned: c_int) -> Result {
    match returned {
        0 => Ok(()),
        _ => Err(Refusal::new(DW_ERROR_CALLBACK, format_args!("the callback returned {returned}"))),
    }
}

/// The rows of one call, and what came of it.
pub(crate) struct Piece {
    chunk: ChunkId,
    pub rows: Range<usize>,
    offset: usize,
    pub deferred: RefCell<Deferred>,
    returned: c_int,
}

/// What all the calls of a pass share.
pub(crate) struct Pass<'a> {
    pub store: &'a Store,
    pub types: &'a Types,
    pub columns: &'a [Option<Column>],
    delta: f32,
}

/// What `dw_chunk::state` points to.
pub(crate) struct Visit<'a> {
    pub pass: &'a Pass<'a>,
    pub piece: &'a Piece,
}

impl Query {
    pub(crate) fn pass(&mut self, world: &mut World, callback: Callback, origin: &str) -> Result {
        let mut pieces = self.pieces(world)?;
        let (store, types) = (world.store(), Types::of(world));
        let pass = Pass { store, types, columns: &self.columns, delta: world.time().delta() };
        pieces.iter().for_each(|piece| pass.stamp(piece));
        if self.is_parallel() {
            let batch = (pieces.len() / PARTS).max(1);
            world
                .scheduler()
                .for_each_slice(&mut pieces, batch, |_, part| pass.call(part, callback));
        } else {
            pass.call(&mut pieces, callback);
        }

        if pieces.iter().any(|piece| !piece.deferred.borrow().is_empty()) {
            // A change filter skips its own pass's writes, but sees what that pass deferred.
            world.checkpoint();
        }
        let outcome = pieces.iter().try_for_each(|piece| check_returned(piece.returned));
        let lists = pieces.into_iter().map(|piece| piece.deferred.into_inner());
        lists.for_each(|list| list.play(world, origin));
        outcome
    }

    fn is_parallel(&self) -> bool {
        self.flags & DW_QUERY_PARALLEL != 0
    }

    fn pieces(&mut self, world: &mut World) -> Result<Vec<Piece>> {
        let mut runs: Vec<(Entity, usize)> = Vec::new();
        self.matcher.for_each(world, |run| runs.push((run.entities()[0], run.entities().len())))?;
        let total: usize = runs.iter().map(|(_, len)| len).sum();
        let longest = if self.is_parallel() { total / PARTS } else { total };
        let longest = longest.max(1).next_multiple_of(SPAN_ROWS);

        let (mut pieces, mut offset) = (Vec::with_capacity(runs.len()), 0);
        for (first, len) in runs {
            let at = world.store().locate(first)?;
            for done in (0..len).step_by(longest) {
                let rows = at.row + done..at.row + len.min(done + longest);
                let deferred = RefCell::new(Deferred::new(pieces.len()));
                pieces.push(Piece {
                    chunk: at.chunk,
                    rows,
                    offset: offset + done,
                    deferred,
                    returned: 0,
                });
            }
            offset += len;
        }
        Ok(pieces)
    }
}

impl Pass<'_> {
    fn block(&self, column: &Column, piece: &Piece) -> Option<Block> {
        self.store.blocks(column.of.id).get(piece.chunk)
    }

    /// The piece's first value in a column, unless its entities lack the type.
    pub(crate) fn first_value(&self, column: &Column, piece: &Piece) -> Option<*mut u8> {
        let skipped = piece.rows.start * column.of.info.layout().size();
        Some(self.block(column, piece)?.values::<u8>().wrapping_add(skipped))
    }

    /// Marks the piece's written columns as changed, for filters and snapshots.
    fn stamp(&self, piece: &Piece) {
        let written = self.columns.iter().flatten().filter(|column| column.writes);
        for block in written.filter_map(|column| self.block(column, piece)) {
            // SAFETY: the rows are in use, and each of `Types` has a value per row (BLOCKS).
            unsafe { block.stamp_rows(piece.rows.clone(), self.store.now()) };
        }
    }

    fn call(&self, pieces: &mut [Piece], Callback(function, user): Callback) {
        let mut addresses: Vec<*mut c_void> = Vec::with_capacity(self.columns.len());
        for piece in pieces {
            addresses.clear();
            addresses.extend(self.columns.iter().map(|column| {
                let plain = column.as_ref().filter(|column| !column.of.is_buffer());
                let first = plain.and_then(|column| self.first_value(column, piece));
                first.map_or(ptr::null_mut(), <*mut u8>::cast)
            }));
            let visit = Visit { pass: self, piece };
            let chunk = dw_chunk {
                count: piece.rows.len(),
                offset: piece.offset,
                entities: self.store.chunk(piece.chunk).entities()[piece.rows.clone()]
                    .as_ptr()
                    .cast(),
                columns: addresses.as_ptr(),
                delta: self.delta,
                state: (&raw const visit).cast(),
            };
            // SAFETY: POINTERS. These rows are this call's alone (PASS), and any bytes that it
            // writes are valid values of a `Type`.
            piece.returned = unsafe { function(&chunk, user.0) };
        }
    }
}
