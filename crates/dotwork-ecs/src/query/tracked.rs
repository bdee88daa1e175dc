//! [`Mut`], the query term that counts a value as written only when it really is.
//!
//! A *tracked* type has a stamp for each row. `&mut T` must stamp every row that it lends, since a
//! plain reference cannot tell whether it is used. `Mut` stamps its row when it is dereferenced
//! mutably.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};
use std::{fmt, slice};

use dotwork_storage::{Block, Blocks, ChunkId, Component, ComponentId, SpanHeader, Store, Tick};

use super::fetch::{Fetch, Write, block_fetch};
use super::terms::{AccessKind, Terms};

/// A query term: a tracked `T` that counts as written only once it is dereferenced mutably. With
/// `&mut T`, every entity that the query visits counts as written.
///
/// ```
/// use dotwork::ecs::{Mut, Written};
/// use dotwork::prelude::*;
///
/// #[derive(Component, PartialEq)]
/// #[component(tracked)]
/// struct Health(u32);
///
/// let mut world = World::new();
/// let units = world.spawn_batch([Health(80), Health(130), Health(100)]);
/// let before = world.checkpoint();
/// world.query::<Mut<Health>>().for_each(|mut health| {
///     let capped = Health(health.0.min(100));
///     Mut::set_if_different(&mut health, capped);
/// });
/// let written = world.query_filtered::<Entity, Written<Health>>().since(before);
/// assert_eq!(written.entities(), [units[1]]);
/// ```
pub struct Mut<'a, T> {
    value: &'a mut T,
    span: &'a SpanHeader,
    row: usize,
    /// Makes it neither `Send` nor `Sync`. The rows of a span share the memory of their stamps, so
    /// only the thread that is visiting the span may stamp one.
    thread: PhantomData<*const ()>,
}

// These functions take no `self`, because methods would hide those of `T` that have the same names.
impl<'a, T> Mut<'a, T> {
    /// Writes `value` unless the component equals it. Gives whether it wrote.
    #[inline]
    pub fn set_if_different(this: &mut Self, value: T) -> bool
    where
        T: PartialEq,
    {
        let differs = *this.value != value;
        if differs {
            **this = value;
        }
        differs
    }

    /// A plain reference, which counts as a write.
    #[inline]
    pub fn into_inner(this: Self) -> &'a mut T {
        this.stamp();
        this.value
    }

    #[inline]
    fn stamp(&self) {
        let stamps = self.span.row_stamps().expect("a tracked type's rows have stamps (TRACKED)");
        self.span.stamp_row(self.row, stamps.loan());
    }
}

impl<T> Deref for Mut<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.value
    }
}

impl<T> DerefMut for Mut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.stamp();
        self.value
    }
}

impl<T: fmt::Debug> fmt::Debug for Mut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Mut").field(self.value).finish()
    }
}

/// The slice form of [`Mut`]. It reads as a `[T]`, and is written one value at a time.
///
/// ```
/// use dotwork::ecs::{Mut, Written};
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// #[component(tracked)]
/// struct Turn(bool);
///
/// let mut world = World::new();
/// let players = world.spawn_batch([Turn(false), Turn(false)]);
/// let before = world.checkpoint();
/// world.query::<Mut<Turn>>().for_each_slice(|mut turns| turns.at_mut(1).0 = !turns[0].0);
/// let written = world.query_filtered::<Entity, Written<Turn>>().since(before);
/// assert_eq!(written.entities(), [players[1]]);
/// ```
pub struct MutSlice<'a, T> {
    values: &'a mut [T],
    /// The block that holds `values`, from row `first_row` on.
    block: Block,
    first_row: usize,
    /// As for [`Mut`].
    thread: PhantomData<*const ()>,
}

impl<T> MutSlice<'_, T> {
    /// The value at `index`. Panics if that is outside the slice.
    #[inline]
    #[track_caller]
    pub fn at_mut(&mut self, index: usize) -> Mut<'_, T> {
        let (value, row) = (&mut self.values[index], self.first_row + index);
        // SAFETY: the row is one of `values`, which stay in use while they are borrowed (BLOCKS).
        Mut { value, span: unsafe { self.block.span_of(row) }, row, thread: PhantomData }
    }
}

impl<T> Deref for MutSlice<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.values
    }
}

impl<T: fmt::Debug> fmt::Debug for MutSlice<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MutSlice").field(&self.values).finish()
    }
}

/// Stops the program from building unless `T` is tracked.
pub(super) fn assert_tracked<T: Component>() {
    const {
        assert!(
            T::TRACKED,
            "`Added`, `Written` and `Mut` need a tracked type; add `#[component(tracked)]` to it"
        );
    }
}

block_fetch!(WriteTracked<T: Component> as Write, checked by assert_tracked {
    type Item<'a> = Mut<'a, T>;
    type Slices<'a> = MutSlice<'a, T>;

    #[inline(always)]
    fn prefetch(block: Block, rows: Range<usize>) {
        Write::<T>::prefetch(block, rows);
    }

    /// Nothing has been written yet, so this only leaves the tick in the span, for a `Mut` to stamp
    /// with.
    #[inline(always)]
    unsafe fn stamp(block: Block, span: usize, now: Tick) {
        // SAFETY: passed on to the caller.
        if let Some(stamps) = unsafe { block.span(span) }.row_stamps() {
            stamps.lend(now);
        }
    }

    #[inline(always)]
    unsafe fn item<'a>(block: Block, row: usize) -> Self::Item<'a> {
        // SAFETY: the block holds `T`s (TYPES, ROWS). The rest is passed on to the caller.
        unsafe {
            Mut {
                value: &mut *block.values::<T>().add(row),
                span: block.span_of(row),
                row,
                thread: PhantomData,
            }
        }
    }

    #[inline(always)]
    unsafe fn slices<'a>(block: Block, rows: Range<usize>) -> Self::Slices<'a> {
        let first = block.values::<T>().wrapping_add(rows.start);
        // SAFETY: as for `item`.
        let values = unsafe { slice::from_raw_parts_mut(first, rows.len()) };
        MutSlice { values, block, first_row: rows.start, thread: PhantomData }
    }
});
