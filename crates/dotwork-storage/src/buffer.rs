//! Dynamic buffers, as Unity's `DynamicBuffer`: a component that is a list.
//!
//! A short list lives in the column itself, so a loop over many entities follows no pointers. A
//! list that outgrows that space moves to the heap. To the store, a buffer is an ordinary
//! component.
//!
//! Invariant **INLINE**: in `BufferStorage::Inline`, `len` is at most the array's length, and
//! exactly the first `len` slots are initialized.

#![allow(unsafe_code)]

use std::mem::{self, MaybeUninit};
use std::ops::{Deref, DerefMut, RangeBounds};
use std::{fmt, ptr, slice, vec};

use crate::{Component, ComponentType, Descriptor, Enableable, role};

/// An element of a [`Buffer`]. Derive it.
///
/// `#[buffer(inline = N)]` sets how many elements live in the chunk: 8 unless given, and 0 is
/// allowed. The other options are those of `#[component(..)]`, and apply to the buffer.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(BufferElement)]
/// #[buffer(inline = 2)]
/// struct Item(u32);
///
/// let mut inventory = Buffer::from([Item(1), Item(2)]);
/// assert!(inventory.is_inline());
/// inventory.push(Item(3));
/// assert!(!inventory.is_inline());
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an element of a `Buffer`",
    note = "add `#[derive(BufferElement)]` to it, or wrap it in a struct that has it"
)]
pub trait BufferElement: Send + Sync + Sized + 'static {
    /// `[Self; N]`, for `N` elements inline.
    type Inline: ArrayOf<Self>;

    /// As [`ComponentType::TRACKED`], for the buffer.
    const TRACKED: bool = false;

    /// Describes the buffer as a component.
    fn descriptor() -> Descriptor<Buffer<Self>>;
}

/// Marks an element whose buffer is enableable. The derive cannot implement `Enableable` for
/// `Buffer<T>` itself, because both are foreign to the user's crate.
#[doc(hidden)]
pub trait EnableableElement: BufferElement {}

mod sealed {
    /// Only `[T; N]` has this, so its storage is `LEN` values of `T`.
    pub trait ArrayOf<T>: Send + Sync {
        const LEN: usize;
    }

    impl<T: Send + Sync, const N: usize> ArrayOf<T> for [T; N] {
        const LEN: usize = N;
    }
}
use sealed::ArrayOf;

/// A component that is a list. It dereferences to a slice and grows like a `Vec`.
///
/// While the elements fit they are stored inline, in the chunk. One more moves them all to the
/// heap, where they stay until [`shrink_to_fit`](Self::shrink_to_fit).
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(BufferElement)]
/// struct Waypoint(Vec3);
///
/// let mut world = World::new();
/// let guard = world.spawn(Buffer::from([Waypoint(Vec3::X), Waypoint(Vec3::Z)]));
///
/// // Each guard has reached its first waypoint, which goes to the end of its round.
/// world.query::<&mut Buffer<Waypoint>>().for_each(|route| route.rotate_left(1));
/// assert_eq!(world.get::<Buffer<Waypoint>>(guard).unwrap()[0].0, Vec3::Z);
/// ```
pub struct Buffer<T: BufferElement>(BufferStorage<T>);

enum BufferStorage<T: BufferElement> {
    Inline { len: usize, slots: MaybeUninit<T::Inline> },
    Heap(Vec<T>),
}

impl<T: BufferElement> Buffer<T> {
    /// How many elements fit without an allocation.
    pub const INLINE_CAPACITY: usize = T::Inline::LEN;

    /// An empty buffer.
    #[inline]
    pub const fn new() -> Self {
        Self(BufferStorage::Inline { len: 0, slots: MaybeUninit::uninit() })
    }

    /// An empty buffer with room for `capacity` elements.
    pub fn with_capacity(capacity: usize) -> Self {
        let mut buffer = Self::new();
        buffer.reserve(capacity);
        buffer
    }

    /// Whether the elements are in the chunk and not on the heap.
    pub fn is_inline(&self) -> bool {
        matches!(self.0, BufferStorage::Inline { .. })
    }

    /// How many elements fit before the buffer has to grow.
    pub fn capacity(&self) -> usize {
        match &self.0 {
            BufferStorage::Inline { .. } => Self::INLINE_CAPACITY,
            BufferStorage::Heap(heap) => heap.capacity(),
        }
    }

    /// Makes room for `additional` more elements.
    pub fn reserve(&mut self, additional: usize) {
        match &mut self.0 {
            BufferStorage::Heap(heap) => heap.reserve(additional),
            BufferStorage::Inline { len, .. } if additional <= Self::INLINE_CAPACITY - *len => {}
            BufferStorage::Inline { len, slots } => {
                let wanted = len.saturating_add(additional);
                let mut heap = Vec::with_capacity(wanted.max(Self::INLINE_CAPACITY * 2));
                // SAFETY: moves the `len` values (INLINE) to a vector with room for them. The slots
                // have no destructor, so replacing the storage drops none of them.
                unsafe {
                    ptr::copy_nonoverlapping(slots.as_ptr().cast::<T>(), heap.as_mut_ptr(), *len);
                    heap.set_len(*len);
                }
                self.0 = BufferStorage::Heap(heap);
            }
        }
    }

    /// Frees spare capacity, and brings the elements back inline if they fit.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(BufferElement, Debug, PartialEq)]
    /// struct Arrow;
    ///
    /// let mut quiver: Buffer<Arrow> = (0..100).map(|_| Arrow).collect();
    /// quiver.truncate(3);
    /// assert!(!quiver.is_inline());
    /// quiver.shrink_to_fit();
    /// assert!(quiver.is_inline());
    /// ```
    pub fn shrink_to_fit(&mut self) {
        match &mut self.0 {
            BufferStorage::Heap(heap) if heap.len() <= Self::INLINE_CAPACITY => {
                *self = mem::take(heap).into_iter().collect();
            }
            BufferStorage::Heap(heap) => heap.shrink_to_fit(),
            BufferStorage::Inline { .. } => {}
        }
    }

    /// Adds an element at the end.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(BufferElement, Debug, PartialEq)]
    /// struct Hit(u32);
    ///
    /// let mut hits = Buffer::new();
    /// hits.push(Hit(10));
    /// hits.push(Hit(25));
    /// assert_eq!(hits.iter().map(|hit| hit.0).sum::<u32>(), 35);
    /// ```
    #[inline]
    pub fn push(&mut self, value: T) {
        match &mut self.0 {
            BufferStorage::Heap(heap) => heap.push(value),
            BufferStorage::Inline { len, slots } if *len < Self::INLINE_CAPACITY => {
                // SAFETY: slot `len` exists and is vacant (INLINE).
                unsafe { slots.as_mut_ptr().cast::<T>().add(*len).write(value) };
                *len += 1;
            }
            BufferStorage::Inline { .. } => self.spill_and_push(value),
        }
    }

    #[cold]
    fn spill_and_push(&mut self, value: T) {
        self.reserve(1);
        self.push(value);
    }

    /// Removes the last element.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(BufferElement, Debug, PartialEq)]
    /// struct Card(u8);
    ///
    /// let mut deck = Buffer::from([Card(7)]);
    /// assert_eq!(deck.pop(), Some(Card(7)));
    /// assert_eq!(deck.pop(), None);
    /// ```
    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        match &mut self.0 {
            BufferStorage::Heap(heap) => heap.pop(),
            BufferStorage::Inline { len, slots } => {
                *len = len.checked_sub(1)?;
                // SAFETY: that slot was initialized (INLINE) and no longer counts.
                Some(unsafe { slots.as_ptr().cast::<T>().add(*len).read() })
            }
        }
    }

    /// Drops all but the first `keep` elements.
    #[inline]
    pub fn truncate(&mut self, keep: usize) {
        match &mut self.0 {
            BufferStorage::Heap(heap) => heap.truncate(keep),
            BufferStorage::Inline { len, slots } if keep < *len => {
                let dropped = mem::replace(len, keep) - keep;
                // SAFETY: those slots were initialized (INLINE) and no longer count, even if a
                // destructor panics.
                unsafe {
                    let first = slots.as_mut_ptr().cast::<T>().add(keep);
                    ptr::slice_from_raw_parts_mut(first, dropped).drop_in_place();
                }
            }
            BufferStorage::Inline { .. } => {}
        }
    }

    /// Drops every element.
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    /// Puts `value` at `index`, shifting the later elements up. Panics if `index` is past the end.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(BufferElement, Debug, PartialEq)]
    /// struct Order(char);
    ///
    /// let mut orders = Buffer::from([Order('b'), Order('c')]);
    /// orders.insert(0, Order('a')); // An urgent one goes first.
    /// assert_eq!(orders[..], [Order('a'), Order('b'), Order('c')]);
    /// ```
    #[track_caller]
    pub fn insert(&mut self, index: usize, value: T) {
        assert!(index <= self.len(), "cannot insert at {index} in a buffer of {}", self.len());
        self.push(value);
        self[index..].rotate_right(1);
    }

    /// Takes out the element at `index`, shifting the later ones down. Panics if there is none.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(BufferElement, Debug, PartialEq)]
    /// struct Stop(u32);
    ///
    /// let mut route = Buffer::from([Stop(1), Stop(2), Stop(3)]);
    /// assert_eq!(route.remove(0), Stop(1));
    /// assert_eq!(route[..], [Stop(2), Stop(3)]);
    /// ```
    #[track_caller]
    pub fn remove(&mut self, index: usize) -> T {
        let last = self.last_index_for(index);
        self[index..].rotate_left(1);
        self.swap_remove(last)
    }

    /// Takes out the element at `index` and puts the last in its place. Panics if there is none.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(BufferElement, Debug, PartialEq)]
    /// struct Item(u32);
    ///
    /// let mut bag = Buffer::from([Item(1), Item(2), Item(3)]);
    /// assert_eq!(bag.swap_remove(0), Item(1));
    /// assert_eq!(bag[..], [Item(3), Item(2)]);
    /// ```
    #[track_caller]
    pub fn swap_remove(&mut self, index: usize) -> T {
        let last = self.last_index_for(index);
        self.swap(index, last);
        self.pop().expect("the buffer has an element at `index`")
    }

    #[track_caller]
    fn last_index_for(&self, removed: usize) -> usize {
        assert!(removed < self.len(), "cannot remove element {removed} of {}", self.len());
        self.len() - 1
    }

    /// Keeps the elements that pass, in order.
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        self.retain_mut(|element| keep(element));
    }

    /// As [`retain`](Self::retain), and the test may change the element.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(BufferElement, Debug, PartialEq)]
    /// struct Poison { turns: u32 }
    ///
    /// let mut effects = Buffer::from([Poison { turns: 1 }, Poison { turns: 3 }]);
    /// effects.retain_mut(|poison| {
    ///     poison.turns -= 1;
    ///     poison.turns > 0
    /// });
    /// assert_eq!(effects[..], [Poison { turns: 2 }]);
    /// ```
    pub fn retain_mut(&mut self, mut keep: impl FnMut(&mut T) -> bool) {
        let mut kept = 0;
        for index in 0..self.len() {
            if keep(&mut self[index]) {
                self.swap(kept, index);
                kept += 1;
            }
        }
        self.truncate(kept);
    }

    /// Drops each element that equals the one before it.
    pub fn dedup(&mut self)
    where
        T: PartialEq,
    {
        let mut kept = self.len().min(1);
        for index in 1..self.len() {
            if self[index] != self[kept - 1] {
                self.swap(kept, index);
                kept += 1;
            }
        }
        self.truncate(kept);
    }

    /// Takes out a range of elements. Panics if it is out of bounds.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(BufferElement, Debug, PartialEq)]
    /// struct Hit(u32);
    ///
    /// let mut hits = Buffer::from([Hit(10), Hit(25)]);
    /// let damage: u32 = hits.drain(..).map(|hit| hit.0).sum();
    /// assert_eq!((damage, hits.len()), (35, 0));
    /// ```
    #[track_caller]
    pub fn drain(&mut self, range: impl RangeBounds<usize>) -> vec::IntoIter<T> {
        let (start, end) = (range.start_bound().cloned(), range.end_bound().cloned());
        let count = self[(start, end)].len();
        self[(start, std::ops::Bound::Unbounded)].rotate_left(count);
        let mut drained: Vec<T> = (0..count).filter_map(|_| self.pop()).collect();
        drained.reverse();
        drained.into_iter()
    }

    /// Takes out the elements from `at` on. Panics if `at` is past the end.
    #[track_caller]
    pub fn split_off(&mut self, at: usize) -> Self {
        self.drain(at..).collect()
    }

    /// Moves all of `other`'s elements to the end.
    pub fn append(&mut self, other: &mut Self) {
        self.extend(other.drain(..));
    }

    /// Adds a copy of each element of `values` at the end.
    pub fn extend_from_slice(&mut self, values: &[T])
    where
        T: Clone,
    {
        self.extend(values.iter().cloned());
    }

    /// Truncates to `len`, or grows to it with copies of `value`.
    pub fn resize(&mut self, len: usize, value: T)
    where
        T: Clone,
    {
        self.resize_with(len, || value.clone());
    }

    /// Truncates to `len`, or grows to it with values from `make`.
    pub fn resize_with(&mut self, len: usize, make: impl FnMut() -> T) {
        self.truncate(len);
        self.extend(std::iter::repeat_with(make).take(len - self.len()));
    }

    /// The elements.
    #[inline]
    pub fn as_slice(&self) -> &[T] {
        match &self.0 {
            BufferStorage::Heap(heap) => heap,
            // SAFETY: INLINE.
            BufferStorage::Inline { len, slots } => unsafe {
                slice::from_raw_parts(slots.as_ptr().cast(), *len)
            },
        }
    }

    /// The elements, for writing.
    #[inline]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        match &mut self.0 {
            BufferStorage::Heap(heap) => heap,
            // SAFETY: INLINE, and `&mut self` excludes other views.
            BufferStorage::Inline { len, slots } => unsafe {
                slice::from_raw_parts_mut(slots.as_mut_ptr().cast(), *len)
            },
        }
    }
}

impl<T: BufferElement> Drop for Buffer<T> {
    #[inline]
    fn drop(&mut self) {
        self.clear();
    }
}

impl<T: BufferElement> ComponentType for Buffer<T> {
    type Role = role::PerEntity;

    const TRACKED: bool = T::TRACKED;

    fn descriptor() -> Descriptor<Self> {
        T::descriptor()
    }
}

impl<T: BufferElement> Component for Buffer<T> {}

impl<T: EnableableElement> Enableable for Buffer<T> {}

impl<T: BufferElement> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.as_slice()
    }
}

impl<T: BufferElement> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        self.as_mut_slice()
    }
}

impl<T: BufferElement> Default for Buffer<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: BufferElement + Clone> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        self.iter().cloned().collect()
    }
}

impl<T: BufferElement + fmt::Debug> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().fmt(f)
    }
}

impl<T: BufferElement + PartialEq> PartialEq for Buffer<T> {
    fn eq(&self, other: &Self) -> bool {
        self.as_slice() == other.as_slice()
    }
}

impl<T: BufferElement + Eq> Eq for Buffer<T> {}

impl<T: BufferElement> Extend<T> for Buffer<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, values: I) {
        let values = values.into_iter();
        self.reserve(values.size_hint().0);
        values.for_each(|value| self.push(value));
    }
}

impl<T: BufferElement> FromIterator<T> for Buffer<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut buffer = Self::new();
        buffer.extend(values);
        buffer
    }
}

impl<T: BufferElement> From<Vec<T>> for Buffer<T> {
    fn from(values: Vec<T>) -> Self {
        if values.len() <= Self::INLINE_CAPACITY {
            return values.into_iter().collect();
        }
        Self(BufferStorage::Heap(values))
    }
}

impl<T: BufferElement, const N: usize> From<[T; N]> for Buffer<T> {
    fn from(values: [T; N]) -> Self {
        values.into_iter().collect()
    }
}

impl<T: BufferElement> IntoIterator for Buffer<T> {
    type Item = T;
    type IntoIter = vec::IntoIter<T>;

    fn into_iter(mut self) -> vec::IntoIter<T> {
        match &mut self.0 {
            BufferStorage::Heap(heap) => mem::take(heap).into_iter(),
            BufferStorage::Inline { .. } => self.drain(..),
        }
    }
}

impl<'a, T: BufferElement> IntoIterator for &'a Buffer<T> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> slice::Iter<'a, T> {
        self.iter()
    }
}

impl<'a, T: BufferElement> IntoIterator for &'a mut Buffer<T> {
    type Item = &'a mut T;
    type IntoIter = slice::IterMut<'a, T>;

    fn into_iter(self) -> slice::IterMut<'a, T> {
        self.iter_mut()
    }
}
