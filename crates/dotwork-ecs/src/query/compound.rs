//! The fetches that are made of others: an `Option` of one, and a tuple of several. Each passes
//! every call on to its parts, and all of that is inlined, so a tuple costs no more than its terms
//! do.

#![allow(unsafe_code)]

use std::ops::Range;

use dotwork_storage::{ChunkId, Store, Tick};

use super::fetch::{Fetch, ReadOnlyFetch};
use super::terms::Terms;

/// The fetch of `Option`. It accepts every chunk, and has no columns for those that lack the types.
#[derive(Clone, Copy)]
pub struct Optional<F>(F);

// SAFETY: it declares what `F` does.
unsafe impl<F: Fetch> Fetch for Optional<F> {
    type Item<'a> = Option<F::Item<'a>>;
    type Slices<'a> = Option<F::Slices<'a>>;
    type Tables<'w> = F::Tables<'w>;
    type Columns = Option<F::Columns>;

    const WRITES_CHUNK: bool = F::WRITES_CHUNK;

    fn register(store: &mut Store, terms: &mut Terms) -> Self {
        Self(terms.optional(|terms| F::register(store, terms)))
    }

    #[inline(always)]
    fn tables(self, store: &Store) -> Self::Tables<'_> {
        self.0.tables(store)
    }

    #[inline(always)]
    fn open(tables: Self::Tables<'_>, chunk: ChunkId) -> Option<Self::Columns> {
        Some(F::open(tables, chunk))
    }

    #[inline(always)]
    unsafe fn stamp(columns: Self::Columns, span: usize, now: Tick) {
        if let Some(columns) = columns {
            // SAFETY: passed on to the caller.
            unsafe { F::stamp(columns, span, now) }
        }
    }

    #[inline(always)]
    unsafe fn stamp_row(columns: Self::Columns, row: usize, now: Tick) {
        if let Some(columns) = columns {
            // SAFETY: passed on to the caller.
            unsafe { F::stamp_row(columns, row, now) }
        }
    }

    #[inline(always)]
    unsafe fn item<'a>(columns: Self::Columns, row: usize) -> Self::Item<'a> {
        // SAFETY: passed on to the caller.
        Some(unsafe { F::item(columns?, row) })
    }

    #[inline(always)]
    unsafe fn slices<'a>(columns: Self::Columns, rows: Range<usize>) -> Self::Slices<'a> {
        // SAFETY: passed on to the caller.
        Some(unsafe { F::slices(columns?, rows) })
    }
}

// SAFETY: it declares what `F` does.
unsafe impl<F: ReadOnlyFetch> ReadOnlyFetch for Optional<F> {}

macro_rules! tuple_fetch {
    ($($part:ident $index:tt)*) => {
        // SAFETY: it declares what its parts do.
        unsafe impl<$($part: ReadOnlyFetch),*> ReadOnlyFetch for ($($part,)*) {}

        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        // SAFETY: it declares what its parts do.
        unsafe impl<$($part: Fetch),*> Fetch for ($($part,)*) {
            type Item<'a> = ($($part::Item<'a>,)*);
            type Slices<'a> = ($($part::Slices<'a>,)*);
            type Tables<'w> = ($($part::Tables<'w>,)*);
            type Columns = ($($part::Columns,)*);

            const WRITES_CHUNK: bool = false $(|| $part::WRITES_CHUNK)*;

            fn register(store: &mut Store, terms: &mut Terms) -> Self {
                ($($part::register(store, terms),)*)
            }

            #[inline(always)]
            fn tables(self, store: &Store) -> Self::Tables<'_> {
                ($(self.$index.tables(store),)*)
            }

            #[inline(always)]
            fn open(tables: Self::Tables<'_>, chunk: ChunkId) -> Option<Self::Columns> {
                Some(($($part::open(tables.$index, chunk)?,)*))
            }

            #[inline(always)]
            unsafe fn stamp(columns: Self::Columns, span: usize, now: Tick) {
                // SAFETY: passed on to the caller.
                unsafe { $($part::stamp(columns.$index, span, now);)* }
            }

            #[inline(always)]
            unsafe fn stamp_row(columns: Self::Columns, row: usize, now: Tick) {
                // SAFETY: passed on to the caller.
                unsafe { $($part::stamp_row(columns.$index, row, now);)* }
            }

            #[inline(always)]
            fn prefetch(columns: Self::Columns, rows: Range<usize>) {
                $($part::prefetch(columns.$index, rows.clone());)*
            }

            #[inline(always)]
            fn look_ahead(columns: Self::Columns, row: usize) {
                $($part::look_ahead(columns.$index, row);)*
            }

            #[inline(always)]
            unsafe fn item<'a>(columns: Self::Columns, row: usize) -> Self::Item<'a> {
                // SAFETY: passed on to the caller. No two parts conflict (EXCLUSIVE).
                unsafe { ($($part::item(columns.$index, row),)*) }
            }

            #[inline(always)]
            unsafe fn slices<'a>(columns: Self::Columns, rows: Range<usize>) -> Self::Slices<'a> {
                // SAFETY: as for `item`.
                unsafe { ($($part::slices(columns.$index, rows.clone()),)*) }
            }
        }
    };
}

dotwork_storage::for_each_tuple!(tuple_fetch);
