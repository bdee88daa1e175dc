//! The memory of a command buffer: records of many types, packed one after another.
//!
//! ```text
//! bytes │ destroy │ destroy │ destroy │ spawn<A> │ spawn<A> │ destroy │
//! runs  └──────────── 3 ──────────────┴────────── 2 ────────┴─── 1 ───┘
//! ```
//!
//! Consecutive records of one type form a *run*, which is an ordinary array. So a record costs no
//! allocation, and a whole run costs one dynamic call.
//!
//! **ARENA**: each run names `count` initialized records of its kind's type, aligned and inside the
//! used bytes. The arena owns them, and no two runs overlap.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::mem::{self, ManuallyDrop, MaybeUninit};
use std::{ptr, slice};

use super::playback::Playback;
use super::stored::Inspect;
use crate::BoxError;

/// The unit of the arena's memory. A record that needs more alignment than this is boxed.
#[repr(align(64))]
struct CacheLine(#[expect(dead_code, reason = "only its size matters")] [u8; 64]);

/// What an arena can hold.
pub(super) trait Record: Send + Sized + 'static {
    /// Carries out a run of records, in order.
    fn play(run: Records<'_, Self>, playback: &mut Playback<'_>);

    /// Shows the commands that it stands for to a save.
    fn inspect(&self, inspect: Inspect<'_>) -> Result<(), BoxError>;
}

impl<R: Record> Record for Box<R> {
    fn play(run: Records<'_, Self>, playback: &mut Playback<'_>) {
        for boxed in run {
            let mut record = ManuallyDrop::new(*boxed);
            // SAFETY: this is one initialized record, which is not used or dropped here again.
            R::play(unsafe { Records::new(&raw mut *record, 1) }, playback);
        }
    }

    fn inspect(&self, inspect: Inspect<'_>) -> Result<(), BoxError> {
        R::inspect(self, inspect)
    }
}

/// Owns the records of a run that have not been played yet, and drops those that are left.
pub(super) struct Records<'a, R> {
    next: *mut R,
    left: usize,
    memory: PhantomData<&'a mut [R]>,
}

impl<R> Records<'_, R> {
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

    /// Moves the next `count` records to a run of their own.
    #[inline]
    pub fn split_off_front(&mut self, count: usize) -> Self {
        assert!(count <= self.left, "a run was asked for more commands than it has");
        let first = self.next;
        (self.next, self.left) = (first.wrapping_add(count), self.left - count);
        // SAFETY: `self` owned these records, and has just given them up.
        unsafe { Self::new(first, count) }
    }
}

impl<R> Iterator for Records<'_, R> {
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

impl<R> ExactSizeIterator for Records<'_, R> {}

impl<R> Drop for Records<'_, R> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: it owns the records that are left, and nothing uses them afterwards.
        unsafe { ptr::drop_in_place(self.as_mut_slice()) }
    }
}

/// What can be done with a run without naming its type. Each function takes the address of the
/// first record and their number.
struct Kind {
    play: unsafe fn(*mut u8, usize, &mut Playback<'_>),
    inspect: unsafe fn(*const u8, usize, Inspect<'_>) -> Result<(), BoxError>,
    drop: unsafe fn(*mut u8, usize),
}

impl Kind {
    /// One type may have several addresses, which only cuts a run in two. Two types have the same
    /// address only if all three functions are the same code, so either can stand for the other.
    #[inline(always)]
    fn of<R: Record>() -> &'static Self {
        &const {
            Self {
                // SAFETY: the caller gives up a run of `R` (ARENA).
                play: |first, count, playback| unsafe {
                    R::play(Records::new(first.cast(), count), playback);
                },
                inspect: |first, count, inspect| {
                    // SAFETY: the caller lends a run of `R` (ARENA).
                    let records = unsafe { slice::from_raw_parts(first.cast::<R>(), count) };
                    records.iter().try_for_each(|record| record.inspect(inspect))
                },
                // SAFETY: the caller gives up a run of `R` (ARENA).
                drop: |first, count| drop(unsafe { Records::<R>::new(first.cast(), count) }),
            }
        }
    }
}

struct Run {
    kind: &'static Kind,
    /// In bytes, from the start of the arena.
    offset: usize,
    count: usize,
}

/// Records in the order in which they were pushed. Emptying it keeps its memory.
#[derive(Default)]
pub(super) struct Arena {
    memory: Vec<MaybeUninit<CacheLine>>,
    /// How many bytes of `memory` the runs cover. The last run ends here.
    used: usize,
    runs: Vec<Run>,
    /// Records are `Send`, but need not be `Sync`.
    records: PhantomData<Box<dyn Send>>,
}

impl Arena {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// How many records it holds.
    pub fn len(&self) -> usize {
        self.runs.iter().map(|run| run.count).sum()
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
    pub fn push<R: Record>(&mut self, record: R) {
        if const { align_of::<R>() > align_of::<CacheLine>() } {
            self.push_in_place(Box::new(record));
        } else {
            self.push_in_place(record);
        }
    }

    /// `R` must need no more alignment than a [`CacheLine`].
    #[inline]
    fn push_in_place<R: Record>(&mut self, record: R) {
        // Within a run this adds no padding, since a type's size is a multiple of its alignment.
        let offset = self.used.next_multiple_of(align_of::<R>());
        let end = offset + size_of::<R>();
        if end > self.capacity() {
            self.grow(end);
        }
        let kind = Kind::of::<R>();
        match self.runs.last_mut() {
            Some(run) if ptr::eq(run.kind, kind) => run.count += 1,
            _ => self.runs.push(Run { kind, offset, count: 1 }),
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

    /// Plays every record. If one panics, the arena keeps the later runs until it is cleared.
    pub fn play(&mut self, playback: &mut Playback<'_>) {
        let memory = self.memory.as_mut_ptr().cast::<u8>();
        for run in &mut self.runs {
            // SAFETY: ARENA. Setting the count to zero gives the records up.
            unsafe { (run.kind.play)(memory.add(run.offset), mem::take(&mut run.count), playback) };
        }
        self.runs.clear();
    }

    /// Shows every record to a save, in order.
    pub fn inspect(&self, inspect: Inspect<'_>) -> Result<(), BoxError> {
        let memory = self.memory.as_ptr().cast::<u8>();
        // SAFETY: ARENA. The arena is not `Sync`, so only this thread sees the records.
        (self.runs.iter()).try_for_each(|run| unsafe {
            (run.kind.inspect)(memory.add(run.offset), run.count, inspect)
        })
    }

    /// Drops every record.
    #[inline]
    pub fn clear(&mut self) {
        let memory = self.memory.as_mut_ptr().cast::<u8>();
        for run in &mut self.runs {
            // SAFETY: ARENA. Setting the count to zero gives the records up.
            unsafe { (run.kind.drop)(memory.add(run.offset), mem::take(&mut run.count)) };
        }
        self.runs.clear();
        self.used = 0;
    }
}

impl Drop for Arena {
    #[inline]
    fn drop(&mut self) {
        self.clear();
    }
}
