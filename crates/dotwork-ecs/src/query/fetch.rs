//! Turns each data term of a query into references. This is where pointers into the store become
//! `&T` and `&mut T`.
//!
//! It takes three steps, so that the loop over rows has as little as possible left to do:
//!
//! | Step | How often | For `&T` |
//! |---|---|---|
//! | [`Fetch::tables`] | Once for a pass | Finds the type's table of blocks |
//! | [`Fetch::open`] | For each run of a chunk's rows | Takes the chunk's block from that table |
//! | [`Fetch::item`] | For each row | Adds the row to the block's address |
//!
//! A term that writes also *stamps* each span that it visits with the current tick. That is how
//! change filters and snapshots learn of the write.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::mem::needs_drop;
use std::ops::Range;
use std::slice;

use dotwork_storage::{
    Block, Blocks, CACHE_LINE, ChunkComponent, ChunkId, Component, ComponentId, Enableable, Entity,
    SPAN_ROWS, SharedComponent, SpanHeader, Store, Tick, prefetch,
};

use super::terms::{AccessKind, Terms};
use super::views::{
    ChunkMut, ChunkRef, EnableBits, EnableBitsMut, Enabled, EnabledMut, Shared, SliceSpans,
};

/// The unsafe half of a data term. A value holds the term's component ids in one store. The trait
/// cannot be named outside this crate.
///
/// # Safety
///
/// `register` must declare every type that the items read or write, and `WRITES_CHUNK` must be true
/// if the items of two rows can write one value.
pub unsafe trait Fetch: Copy + Send + Sync + 'static {
    /// What one row gives.
    type Item<'a>;
    /// What consecutive rows give.
    type Slices<'a>;
    /// Where each chunk's columns are found.
    type Tables<'w>: Copy + Send + Sync;
    /// One chunk's columns.
    type Columns: Copy;

    /// Whether the items of one chunk all write one value.
    const WRITES_CHUNK: bool = false;

    /// Registers the term's types with the store, and adds its reads and writes to `terms`.
    fn register(store: &mut Store, terms: &mut Terms) -> Self;

    /// Finds the tables. `store` must be the one that was given to `register`.
    fn tables(self, store: &Store) -> Self::Tables<'_>;

    /// Finds a chunk's columns. Gives `None` if the chunk lacks a type that is not optional.
    fn open(tables: Self::Tables<'_>, chunk: ChunkId) -> Option<Self::Columns>;

    /// Stamps span number `span` of each column that the term writes. It is called before any item
    /// or slice of that span is made.
    ///
    /// # Safety
    ///
    /// The span has a row in use, and the store has had no structural change since `open`.
    #[inline(always)]
    unsafe fn stamp(_columns: Self::Columns, _span: usize, _now: Tick) {}

    /// As `stamp`, when only the item of `row` will be made. A type that keeps write hints notes
    /// the row.
    ///
    /// # Safety
    ///
    /// The row is in use, and the store has had no structural change since `open`.
    #[inline(always)]
    unsafe fn stamp_row(columns: Self::Columns, row: usize, now: Tick) {
        // SAFETY: passed on to the caller.
        unsafe { Self::stamp(columns, row / SPAN_ROWS, now) }
    }

    /// Asks the processor to start loading the memory of a few rows. Nothing is read, so the rows
    /// need not be in use.
    #[inline(always)]
    fn prefetch(_columns: Self::Columns, _rows: Range<usize>) {}

    /// Says that a loop has reached `row`, so that later rows can be prefetched.
    #[inline(always)]
    fn look_ahead(_columns: Self::Columns, _row: usize) {}

    /// The references for one row.
    ///
    /// # Safety
    ///
    /// The row is in use. For `'a`, the store has no structural change, nothing else writes what
    /// the item reaches, and nothing else reaches what it writes.
    unsafe fn item<'a>(columns: Self::Columns, row: usize) -> Self::Item<'a>;

    /// The slices for consecutive rows.
    ///
    /// # Safety
    ///
    /// As for `item`, for each of the rows.
    unsafe fn slices<'a>(columns: Self::Columns, rows: Range<usize>) -> Self::Slices<'a>;
}

/// A [`Fetch`] that only reads, so that one row's item may exist several times at once.
///
/// # Safety
///
/// It declares no write.
pub unsafe trait ReadOnlyFetch: Fetch {}

/// Declares the fetch of a term that uses one type's blocks. The macro writes `register`, `tables`
/// and `open`, which are the same for all such terms, and the caller writes how items are made.
macro_rules! block_fetch {
    ($name:ident<T: $bound:ident> as $usage:ident $(, checked by $check:ident)? { $($rest:tt)* }) => {
        /// The fetch of one term. The table of terms in `data.rs` says which.
        pub struct $name<T>(ComponentId, PhantomData<fn(T) -> T>);

        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $name<T> {}

        // SAFETY: it declares its one use of `T`.
        unsafe impl<T: $bound> Fetch for $name<T> {
            type Tables<'w> = Blocks<'w>;
            type Columns = Block;

            fn register(store: &mut Store, terms: &mut Terms) -> Self {
                const {
                    assert!(
                        !(T::READ_ONLY && matches!(AccessKind::$usage, AccessKind::Write)),
                        "this component is read-only; change it through the methods of its crate"
                    );
                }
                $($check::<T>();)?
                let component = store.register::<T>();
                // A hand-written `Enableable` could claim bits that the store does not keep (ROWS).
                assert!(
                    !AccessKind::$usage.is_enabled_bit() || store.info(component).is_enableable(),
                    "`{}` implements `Enableable`, so its descriptor must be `enableable` too",
                    store.info(component).name()
                );
                Self(terms.access(component, AccessKind::$usage), PhantomData)
            }

            #[inline(always)]
            fn tables(self, store: &Store) -> Blocks<'_> {
                store.blocks(self.0)
            }

            #[inline(always)]
            fn open(blocks: Blocks<'_>, chunk: ChunkId) -> Option<Block> {
                blocks.get(chunk)
            }

            $($rest)*
        }
    };
}

pub(super) use block_fetch;

/// Prefetches a later row if `T` is wide and owns memory, as a buffer does. A loop reads uneven
/// parts of such rows, which the processor predicts badly. For other types this compiles to
/// nothing, because a prefetch would stop the loop from being vectorized.
#[inline(always)]
fn look_ahead<T>(block: Block, row: usize) {
    const ROWS_AHEAD: usize = 24;

    if const { needs_drop::<T>() && size_of::<T>() > CACHE_LINE } {
        let later = block.values::<T>().wrapping_add(row + ROWS_AHEAD).cast::<u8>();
        prefetch(later);
        prefetch(later.wrapping_add(CACHE_LINE));
    }
}

/// Prefetches the first and last cache lines of some rows. The processor predicts those between
/// them.
#[inline(always)]
fn prefetch_values<T>(block: Block, rows: Range<usize>) {
    prefetch(block.values::<T>().wrapping_add(rows.start).cast());
    prefetch(block.values::<T>().wrapping_add(rows.end).cast::<u8>().wrapping_sub(1));
}

/// Prefetches the header of the span that `row` is in. Headers lie before the values, in reverse
/// order.
#[inline(always)]
fn prefetch_span(block: Block, row: usize) {
    prefetch(block.values::<SpanHeader>().wrapping_sub(row / SPAN_ROWS + 1).cast());
}

/// Stamps each of the rows as written if `T` is tracked, and otherwise compiles to nothing.
///
/// # Safety
///
/// The rows must be in use in `block`, and there must be at least one. [`Fetch::stamp`] must have
/// stamped their spans, since the rows take the tick from there.
#[inline(always)]
unsafe fn stamp_lent_rows<T: Component>(block: Block, rows: Range<usize>) {
    if T::TRACKED {
        // SAFETY: passed on to the caller.
        unsafe {
            let span = block.span_of(rows.start);
            if rows.end == rows.start + 1 {
                span.stamp_row(rows.start, span.changed());
            } else {
                block.stamp_rows(rows, span.changed());
            }
        }
    }
}

block_fetch!(Read<T: Component> as Read {
    type Item<'a> = &'a T;
    type Slices<'a> = &'a [T];

    #[inline(always)]
    fn prefetch(block: Block, rows: Range<usize>) {
        prefetch_values::<T>(block, rows);
    }

    #[inline(always)]
    fn look_ahead(block: Block, row: usize) {
        look_ahead::<T>(block, row);
    }

    #[inline(always)]
    unsafe fn item<'a>(block: Block, row: usize) -> &'a T {
        // SAFETY: the block holds `T`s (TYPES, ROWS). The rest is passed on to the caller.
        unsafe { &*block.values::<T>().add(row) }
    }

    #[inline(always)]
    unsafe fn slices<'a>(block: Block, rows: Range<usize>) -> &'a [T] {
        // SAFETY: as for `item`.
        unsafe { slice::from_raw_parts(block.values::<T>().add(rows.start), rows.len()) }
    }
});

block_fetch!(Write<T: Component> as Write {
    type Item<'a> = &'a mut T;
    type Slices<'a> = &'a mut [T];

    #[inline(always)]
    fn prefetch(block: Block, rows: Range<usize>) {
        prefetch_span(block, rows.start);
        prefetch_values::<T>(block, rows);
    }

    #[inline(always)]
    fn look_ahead(block: Block, row: usize) {
        look_ahead::<T>(block, row);
    }

    #[inline(always)]
    unsafe fn stamp(block: Block, span: usize, now: Tick) {
        // SAFETY: passed on to the caller.
        unsafe { block.span(span) }.stamp(now);
    }

    #[inline(always)]
    unsafe fn stamp_row(block: Block, row: usize, now: Tick) {
        // SAFETY: passed on to the caller.
        let span = unsafe { block.span_of(row) };
        if T::HINTED { span.stamp_row_hinted(row, now) } else { span.stamp(now) }
    }

    #[inline(always)]
    unsafe fn item<'a>(block: Block, row: usize) -> &'a mut T {
        // SAFETY: the block holds `T`s (TYPES, ROWS). The rest is passed on to the caller.
        unsafe {
            stamp_lent_rows::<T>(block, row..row + 1);
            &mut *block.values::<T>().add(row)
        }
    }

    #[inline(always)]
    unsafe fn slices<'a>(block: Block, rows: Range<usize>) -> &'a mut [T] {
        // SAFETY: as for `item`.
        unsafe {
            stamp_lent_rows::<T>(block, rows.clone());
            slice::from_raw_parts_mut(block.values::<T>().add(rows.start), rows.len())
        }
    }
});

block_fetch!(ReadBit<T: Enableable> as ReadBit {
    type Item<'a> = Enabled<T>;
    type Slices<'a> = EnableBits<'a>;

    #[inline(always)]
    unsafe fn item<'a>(block: Block, row: usize) -> Self::Item<'a> {
        // SAFETY: passed on to the caller.
        Enabled(unsafe { block.span_of(row) }.is_enabled(row), PhantomData)
    }

    #[inline(always)]
    unsafe fn slices<'a>(block: Block, rows: Range<usize>) -> Self::Slices<'a> {
        // SAFETY: passed on to the caller.
        EnableBits(unsafe { SliceSpans::new(block, rows) })
    }
});

block_fetch!(WriteBit<T: Enableable> as WriteBit {
    type Item<'a> = EnabledMut<'a, T>;
    type Slices<'a> = EnableBitsMut<'a>;

    #[inline(always)]
    unsafe fn stamp(block: Block, span: usize, now: Tick) {
        // SAFETY: passed on to the caller.
        unsafe { Write::<T>::stamp(block, span, now) }
    }

    #[inline(always)]
    unsafe fn item<'a>(block: Block, row: usize) -> Self::Item<'a> {
        // SAFETY: passed on to the caller.
        EnabledMut { span: unsafe { block.span_of(row) }, row, of: PhantomData }
    }

    #[inline(always)]
    unsafe fn slices<'a>(block: Block, rows: Range<usize>) -> Self::Slices<'a> {
        // SAFETY: passed on to the caller.
        EnableBitsMut(EnableBits(unsafe { SliceSpans::new(block, rows) }), PhantomData)
    }
});

block_fetch!(ReadChunk<T: ChunkComponent> as Read {
    type Item<'a> = ChunkRef<'a, T>;
    type Slices<'a> = &'a T;

    #[inline(always)]
    unsafe fn item<'a>(block: Block, row: usize) -> Self::Item<'a> {
        // SAFETY: passed on to the caller.
        ChunkRef(unsafe { Self::slices(block, row..row + 1) })
    }

    #[inline(always)]
    unsafe fn slices<'a>(block: Block, _rows: Range<usize>) -> &'a T {
        // SAFETY: the block holds one `T` (TYPES, ROWS). The rest is passed on to the caller.
        unsafe { &*block.values() }
    }
});

block_fetch!(WriteChunk<T: ChunkComponent> as Write {
    type Item<'a> = ChunkMut<'a, T>;
    type Slices<'a> = &'a mut T;

    const WRITES_CHUNK: bool = true;

    #[inline(always)]
    unsafe fn stamp(block: Block, _span: usize, now: Tick) {
        // SAFETY: a chunk component's block has one span (BLOCKS).
        unsafe { block.span(0) }.stamp(now);
    }

    #[inline(always)]
    unsafe fn item<'a>(block: Block, row: usize) -> Self::Item<'a> {
        // SAFETY: passed on to the caller.
        ChunkMut(unsafe { Self::slices(block, row..row + 1) })
    }

    #[inline(always)]
    unsafe fn slices<'a>(block: Block, _rows: Range<usize>) -> &'a mut T {
        // SAFETY: the block holds one `T` (TYPES, ROWS). The rest is passed on to the caller.
        unsafe { &mut *block.values() }
    }
});

/// The fetch of [`Shared`].
pub struct ReadShared<T>(ComponentId, PhantomData<fn(T) -> T>);

impl<T> Clone for ReadShared<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for ReadShared<T> {}

// SAFETY: it declares its read of `T`.
unsafe impl<T: SharedComponent> Fetch for ReadShared<T> {
    type Item<'a> = Shared<'a, T>;
    type Slices<'a> = &'a T;
    type Tables<'w> = (&'w Store, ComponentId);
    type Columns = *const T;

    fn register(store: &mut Store, terms: &mut Terms) -> Self {
        Self(terms.access(store.register::<T>(), AccessKind::Read), PhantomData)
    }

    #[inline(always)]
    fn tables(self, store: &Store) -> Self::Tables<'_> {
        (store, self.0)
    }

    #[inline]
    fn open((store, component): Self::Tables<'_>, chunk: ChunkId) -> Option<*const T> {
        Some(store.chunk(chunk).shared(component)?.value().as_slice::<T>()?.first()?)
    }

    #[inline(always)]
    unsafe fn item<'a>(value: *const T, row: usize) -> Self::Item<'a> {
        // SAFETY: passed on to the caller.
        Shared(unsafe { Self::slices(value, row..row + 1) })
    }

    #[inline(always)]
    unsafe fn slices<'a>(value: *const T, _rows: Range<usize>) -> &'a T {
        // SAFETY: the chunk keeps its shared values, unchanged, until a structural change.
        unsafe { &*value }
    }
}

/// The fetch of [`Entity`].
#[derive(Clone, Copy)]
pub struct ReadEntity;

// SAFETY: only structural changes write a chunk's entities.
unsafe impl Fetch for ReadEntity {
    type Item<'a> = Entity;
    type Slices<'a> = &'a [Entity];
    type Tables<'w> = &'w Store;
    type Columns = *const Entity;

    fn register(_: &mut Store, _: &mut Terms) -> Self {
        Self
    }

    #[inline(always)]
    fn tables(self, store: &Store) -> &Store {
        store
    }

    #[inline(always)]
    fn open(store: &Store, chunk: ChunkId) -> Option<*const Entity> {
        Some(store.chunk(chunk).entities().as_ptr())
    }

    #[inline(always)]
    unsafe fn item<'a>(entities: *const Entity, row: usize) -> Self::Item<'a> {
        // SAFETY: there is an entity for each row in use.
        unsafe { *entities.add(row) }
    }

    #[inline(always)]
    unsafe fn slices<'a>(entities: *const Entity, rows: Range<usize>) -> &'a [Entity] {
        // SAFETY: as for `item`.
        unsafe { slice::from_raw_parts(entities.add(rows.start), rows.len()) }
    }
}

// SAFETY: it declares a read.
unsafe impl<T: Component> ReadOnlyFetch for Read<T> {}
// SAFETY: it declares a read.
unsafe impl<T: Enableable> ReadOnlyFetch for ReadBit<T> {}
// SAFETY: it declares a read.
unsafe impl<T: ChunkComponent> ReadOnlyFetch for ReadChunk<T> {}
// SAFETY: it declares a read.
unsafe impl<T: SharedComponent> ReadOnlyFetch for ReadShared<T> {}
// SAFETY: it declares nothing.
unsafe impl ReadOnlyFetch for ReadEntity {}
