//! The memory of a command buffer: records of many types, packed one after another.
//!
//! ```text
//! bytes    │ destroy │ destroy │ destroy │ spawn<A> │ spawn<A> │ destroy │
//! segments └──────────── 3 ──────────────┴────────── 2 ────────┴─── 1 ───┘
//! ```
//!
//! A `Vec<Box<dyn Command>>` would cost an allocation and a dynamic call for each command. Here,
//! consecutive records of one type form a *segment*, which is an ordinary array. So a record costs
//! no allocation, and a whole segment costs one dynamic call.
//!
//! Invariant **ARENA**: each segment names `count` initialized records of its vtable's type,
//! aligned and inside the used bytes. The arena owns them, and no two segments overlap.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::mem::{self, ManuallyDrop, MaybeUninit};
use std::{ptr, slice};

use super::operand::SaveVisitor;
use super::playback::PlaybackContext;
use crate::BoxError;

/// The unit of the arena's memory. A record that needs more alignment than this is boxed.
#[repr(align(64))]
struct CacheLine(#[expect(dead_code, reason = "only its size matters")] [u8; 64]);

/// What an arena can hold: a command, or the marker that stands for all the commands of a job.
pub(super) trait ArenaRecord: Send + Sized + 'static {
    /// Carries out the records of one segment, in order.
    fn play(records: RecordDrain<'_, Self>, playback: &mut PlaybackContext<'_>);

    /// Passes each command that the record stands for to a save's visitor.
    fn inspect(&self, inspect: SaveVisitor<'_>) -> Result<(), BoxError>;
}

impl<R: ArenaRecord> ArenaRecord for Box<R> {
    fn play(records: RecordDrain<'_, Self>, playback: &mut PlaybackContext<'_>) {
        for boxed in records {
            let mut record = ManuallyDrop::new(*boxed);
            // SAFETY: this is one initialized record, which is not used or dropped here again.
            R::play(unsafe { RecordDrain::new(&raw mut *record, 1) }, playback);
        }
    }

    fn inspect(&self, inspect: SaveVisitor<'_>) -> Result<(), BoxError> {
        R::inspect(self, inspect)
    }
}

/// Owns the records of a segment that have not been played yet. Like `vec::Drain`, it moves them
/// out one at a time, and drops those that are left.
pub(super) struct RecordDrain<'a, R> {
    next: *mut R,
    left: usize,
    memory: PhantomData<&'a mut [R]>,
}

impl<R> RecordDrain<'_, R> {
    /// # Safety
    ///
    /// `first` must start an array of `count` initialized records. The caller gives them up, and
    /// leaves their memory alone while the result lives.
    unsafe fn new(first: *mut R, count: usize) -> Self {
        Self { next: first, left: count, memory: PhantomData }
    }

    /// The records that are left.
    #[inline]
    pub fn as_slice(&self) -> &[R] {
        // SAFETY: the promise of `new`; `next` skips only what has been moved out.
        unsafe { slice::from_raw_parts(self.next, self.left) }
    }

    /// The records that are left, for changing.
    #[inline]
    pub fn as_mut_slice(&mut self) -> &mut [R] {
        // SAFETY: the promise of `new`; `next` skips only what has been moved out.
        unsafe { slice::from_raw_parts_mut(self.next, self.left) }
    }

    /// Moves the next `count` records to a drain of their own.
    #[inline]
    pub fn split_off_front(&mut self, count: usize) -> Self {
        assert!(count <= self.left, "a segment was asked for more commands than it has");
        let first = self.next;
        (self.next, self.left) = (first.wrapping_add(count), self.left - count);
        // SAFETY: `self` owned these records, and has just given them up.
        unsafe { Self::new(first, count) }
    }
}

impl<R> Iterator for RecordDrain<'_, R> {
    type Item = R;

    #[inline]
    fn next(&mut self) -> Option<R> {
        self.left = self.left.checked_sub(1)?;
        let record = self.next;
        self.next = record.wrapping_add(1);
        // SAFETY: the promise of `new`. The record is no longer counted, so it is read once.
        Some(unsafe { record.read() })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl<R> ExactSizeIterator for RecordDrain<'_, R> {}

impl<R> Drop for RecordDrain<'_, R> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: it owns the records that are left, and nothing uses them afterwards.
        unsafe { ptr::drop_in_place(self.as_mut_slice()) }
    }
}

/// The functions that handle a segment without naming its type. Each takes the address of the first
/// record and the number of records.
struct RecordVTable {
    play: unsafe fn(*mut u8, usize, &mut PlaybackContext<'_>),
    inspect: unsafe fn(*const u8, usize, SaveVisitor<'_>) -> Result<(), BoxError>,
    drop: unsafe fn(*mut u8, usize),
}

impl RecordVTable {
    /// The vtable of `R`. The arena compares vtables by address, which the compiler does not
    /// promise to be one to one with types. Both exceptions are harmless. A type with two addresses
    /// only has a segment cut in two. Two types share an address only if all three functions are
    /// the same code, so either can stand for the other.
    #[inline(always)]
    fn of<R: ArenaRecord>() -> &'static Self {
        &const {
            Self {
                // SAFETY: the caller gives up a segment of `R` (ARENA).
                play: |first, count, playback| unsafe {
                    R::play(RecordDrain::new(first.cast(), count), playback);
                },
                inspect: |first, count, inspect| {
                    // SAFETY: the caller lends a segment of `R` (ARENA).
                    let records = unsafe { slice::from_raw_parts(first.cast::<R>(), count) };
                    records.iter().try_for_each(|record| record.inspect(inspect))
                },
                // SAFETY: the caller gives up a segment of `R` (ARENA).
                drop: |first, count| drop(unsafe { RecordDrain::<R>::new(first.cast(), count) }),
            }
        }
    }
}

/// Consecutive records of one type.
struct RecordSegment {
    vtable: &'static RecordVTable,
    /// In bytes, from the start of the arena.
    offset: usize,
    count: usize,
}

/// Records in the order in which they were pushed. Emptying it keeps its memory.
#[derive(Default)]
pub(super) struct CommandArena {
    memory: Vec<MaybeUninit<CacheLine>>,
    /// How many bytes of `memory` the segments cover. The last segment ends here.
    used: usize,
    segments: Vec<RecordSegment>,
    /// Keeps the arena from being `Sync`, since records are `Send` but need not be `Sync`.
    records: PhantomData<Box<dyn Send>>,
}

impl CommandArena {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.segments.is_empty()
    }

    /// How many records it holds.
    pub fn len(&self) -> usize {
        self.segments.iter().map(|segment| segment.count).sum()
    }

    /// How many bytes its records take, or took before they were played.
    #[inline]
    pub fn used(&self) -> usize {
        self.used
    }

    /// How many bytes it has room for.
    #[inline]
    pub fn capacity(&self) -> usize {
        size_of_val(&*self.memory)
    }

    #[inline]
    pub fn push<R: ArenaRecord>(&mut self, record: R) {
        if const { align_of::<R>() > align_of::<CacheLine>() } {
            self.push_in_place(Box::new(record));
        } else {
            self.push_in_place(record);
        }
    }

    /// `R` must need no more alignment than a [`CacheLine`].
    #[inline]
    fn push_in_place<R: ArenaRecord>(&mut self, record: R) {
        // Within a segment this adds no padding, since a type's size is a multiple of its
        // alignment.
        let offset = self.used.next_multiple_of(align_of::<R>());
        let end = offset + size_of::<R>();
        if end > self.capacity() {
            self.grow(end);
        }
        let vtable = RecordVTable::of::<R>();
        match self.segments.last_mut() {
            Some(segment) if ptr::eq(segment.vtable, vtable) => segment.count += 1,
            _ => self.segments.push(RecordSegment { vtable, offset, count: 1 }),
        }
        self.used = end;
        // SAFETY: the place is inside the memory, aligned, and past every other record. Nothing can
        // unwind between counting the record and writing it (ARENA).
        unsafe { self.memory.as_mut_ptr().byte_add(offset).cast::<R>().write(record) };
    }

    #[cold]
    fn grow(&mut self, bytes: usize) {
        let lines = bytes.div_ceil(size_of::<CacheLine>()).max(2 * self.memory.len());
        self.memory.resize_with(lines, MaybeUninit::uninit);
    }

    /// Plays every record. If one panics, the rest of its segment is dropped, and the later
    /// segments stay until the arena is cleared.
    pub fn play(&mut self, playback: &mut PlaybackContext<'_>) {
        let memory = self.memory.as_mut_ptr().cast::<u8>();
        for segment in &mut self.segments {
            // SAFETY: ARENA. Setting the count to zero gives the records up.
            unsafe {
                (segment.vtable.play)(
                    memory.add(segment.offset),
                    mem::take(&mut segment.count),
                    playback,
                )
            };
        }
        self.segments.clear();
    }

    /// Passes every command to a save's visitor, in order.
    pub fn inspect(&self, inspect: SaveVisitor<'_>) -> Result<(), BoxError> {
        let memory = self.memory.as_ptr().cast::<u8>();
        // SAFETY: ARENA. The arena is not `Sync`, so only this thread sees the records.
        (self.segments.iter()).try_for_each(|segment| unsafe {
            (segment.vtable.inspect)(memory.add(segment.offset), segment.count, inspect)
        })
    }

    /// Drops every record.
    #[inline]
    pub fn clear(&mut self) {
        let memory = self.memory.as_mut_ptr().cast::<u8>();
        for segment in &mut self.segments {
            // SAFETY: ARENA. Setting the count to zero gives the records up.
            unsafe {
                (segment.vtable.drop)(memory.add(segment.offset), mem::take(&mut segment.count))
            };
        }
        self.segments.clear();
        self.used = 0;
    }
}

impl Drop for CommandArena {
    #[inline]
    fn drop(&mut self) {
        self.clear();
    }
}
