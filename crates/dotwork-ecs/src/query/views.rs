//! The query terms that are more than a plain reference: those for enabled bits, shared components
//! and chunk components. Their fetches are in `fetch`.

#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};

use dotwork_storage::{Block, SpanHeader};

/// A query term: whether the entity's `T` is enabled. It matches either state.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// #[component(enableable)]
/// struct Lamp;
///
/// let mut world = World::new();
/// let lamps = world.spawn_batch([Lamp, Lamp]);
/// world.set_enabled::<Lamp>(lamps[1], false).unwrap();
/// let lit: Vec<bool> = world.query::<Enabled<Lamp>>().iter().map(|lamp| lamp.get()).collect();
/// assert_eq!(lit, [true, false]);
/// ```
pub struct Enabled<T>(pub(super) bool, pub(super) PhantomData<fn() -> T>);

impl<T> Enabled<T> {
    /// Whether it is enabled.
    #[inline]
    pub fn get(&self) -> bool {
        self.0
    }
}

/// A query term: the switch of the entity's `T`. It matches either state, and counts as a write.
/// Switching moves no entity, so a parallel job can do it. Unity calls it `EnabledRefRW`.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Fuel(u32);
///
/// #[derive(Component)]
/// #[component(enableable)]
/// struct Engine;
///
/// let mut world = World::new();
/// world.spawn_batch([(Fuel(0), Engine), (Fuel(9), Engine)]);
/// world.query::<(&Fuel, EnabledMut<Engine>)>().for_each(|(fuel, engine)| engine.set(fuel.0 > 0));
/// assert_eq!(world.query::<&Engine>().count(), 1);
/// ```
pub struct EnabledMut<'a, T> {
    pub(super) span: &'a SpanHeader,
    pub(super) row: usize,
    /// Makes it neither `Send` nor `Sync`. The rows of a span share the words that hold their bits,
    /// so only the thread that is visiting the span may set one.
    pub(super) of: PhantomData<*const T>,
}

impl<T> EnabledMut<'_, T> {
    /// Whether it is enabled.
    #[inline]
    pub fn get(&self) -> bool {
        self.span.is_enabled(self.row)
    }

    /// Switches it on or off. A loop that has already begun still visits the rows that it chose.
    #[inline]
    pub fn set(&self, enabled: bool) {
        self.span.set_enabled(self.row, enabled);
    }
}

/// The span headers, which hold the enabled bits, of the rows that a slice covers.
pub(super) struct SliceSpans<'a> {
    block: Block,
    rows: Range<usize>,
    borrow: PhantomData<&'a SpanHeader>,
}

impl<'a> SliceSpans<'a> {
    /// # Safety
    ///
    /// The rows of `block` must stay in use for `'a`.
    #[inline(always)]
    pub unsafe fn new(block: Block, rows: Range<usize>) -> Self {
        Self { block, rows, borrow: PhantomData }
    }

    /// The span and row of the slice's entity number `index`.
    #[inline]
    #[track_caller]
    fn at(&self, index: usize) -> (&'a SpanHeader, usize) {
        let len = self.rows.len();
        assert!(index < len, "index {index} is outside a slice of {len} entities");
        let row = self.rows.start + index;
        // SAFETY: the row is one of those given to `new`, so its span is in the block (BLOCKS).
        (unsafe { self.block.span_of(row) }, row)
    }
}

/// The slice form of [`Enabled`].
pub struct EnableBits<'a>(pub(super) SliceSpans<'a>);

impl fmt::Debug for EnableBits<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EnableBits").finish_non_exhaustive()
    }
}

impl EnableBits<'_> {
    /// Whether the component is enabled at `index`. Panics if that is outside the slices.
    #[inline]
    #[track_caller]
    pub fn get(&self, index: usize) -> bool {
        let (span, row) = self.0.at(index);
        span.is_enabled(row)
    }
}

/// The slice form of [`EnabledMut`].
pub struct EnableBitsMut<'a>(pub(super) EnableBits<'a>, pub(super) PhantomData<*const ()>);

impl fmt::Debug for EnableBitsMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EnableBitsMut").finish_non_exhaustive()
    }
}

impl EnableBitsMut<'_> {
    /// As [`EnableBits::get`].
    #[inline]
    #[track_caller]
    pub fn get(&self, index: usize) -> bool {
        self.0.get(index)
    }

    /// Switches the component at `index`. Panics if that is outside the slices.
    #[inline]
    #[track_caller]
    pub fn set(&self, index: usize, enabled: bool) {
        let (span, row) = self.0.0.at(index);
        span.set_enabled(row, enabled);
    }
}

/// A query term: the entity's value of the shared component `T`.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// #[component(shared)]
/// struct Species { speed: u32 }
///
/// let mut world = World::new();
/// let wolf = world.spawn(());
/// world.set_shared(wolf, Species { speed: 12 }).unwrap();
/// assert_eq!(world.query::<Shared<Species>>().get(wolf).unwrap().speed, 12);
/// ```
#[derive(Debug)]
pub struct Shared<'a, T>(pub &'a T);

/// A query term: the chunk component `T` of the entity's chunk. All the chunk's entities get one
/// value.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component, Default)]
/// #[component(chunk)]
/// struct InView(bool);
///
/// let mut world = World::new();
/// let trees = world.spawn_batch([(); 10]);
/// world.add_chunk_component_all::<InView>(&trees);
/// world.get_mut::<InView>(trees[0]).unwrap().0 = true;
/// assert!(world.query::<ChunkRef<InView>>().iter().all(|in_view| in_view.0.0));
/// ```
#[derive(Debug)]
pub struct ChunkRef<'a, T>(pub &'a T);

/// As [`ChunkRef`], for writing. Parallel jobs then give each chunk to one thread, and the query
/// has no iterator, since two entities' items would be the same value.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Height(u32);
///
/// #[derive(Component, Default)]
/// #[component(chunk)]
/// struct Bounds { top: u32 }
///
/// let mut world = World::new();
/// let trees = world.spawn_batch([Height(4), Height(9)]);
/// world.add_chunk_component_all::<Bounds>(&trees);
/// let mut query = world.query::<(&Height, ChunkMut<Bounds>)>();
/// query.for_each(|(height, mut bounds)| bounds.top = bounds.top.max(height.0));
/// assert_eq!(world.get::<Bounds>(trees[0]).unwrap().top, 9);
/// ```
#[derive(Debug)]
pub struct ChunkMut<'a, T>(pub &'a mut T);

macro_rules! dereferences {
    ($($view:ident),*) => {$(
        impl<T> Deref for $view<'_, T> {
            type Target = T;

            #[inline]
            fn deref(&self) -> &T {
                self.0
            }
        }
    )*};
}

dereferences!(Shared, ChunkRef, ChunkMut);

impl<T> DerefMut for ChunkMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

impl<T> fmt::Debug for Enabled<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Enabled").field(&self.get()).finish()
    }
}

impl<T> fmt::Debug for EnabledMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("EnabledMut").field(&self.get()).finish()
    }
}
