//! Blocks, which are the memory of columns, and the pool that recycles them.
//!
//! A block is one allocation that holds one column of one chunk. A header for each span of 128 rows
//! comes before the values, in reverse order:
//!
//! ```text
//! [ padding | span n | … | span 1 | span 0 ][ row 0 | row 1 | … ]
//!                                           ^ `Block` points here
//! ```
//!
//! So one pointer reaches both the values and their stamps and enable bits, and neither offset
//! depends on the block's capacity. The values start on a cache line, except in blocks of a few
//! rows, where that padding would outweigh them. A block does not know its own type or length:
//! those are in the type's table and in the chunk (BLOCKS, ROWS).
//!
//! Invariant **STAMPS**: a span's `row_stamps` is null, or is a write hint, or owns a `Box` of row
//! stamps. A box is put there, taken away or borrowed mutably only while nothing else can reach the
//! block.

#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};

use crate::chunk::spans_of;
use crate::write_hint::{HINT_TAG, WriteHint, empty_hint, hint_bits};
use crate::{CACHE_LINE, FastMap, RowStamps};

/// Rows in a span: the unit of change stamps, enable masks and parallel work.
pub const SPAN_ROWS: usize = 128;

/// A block with at most this many rows is aligned only for an AVX2 register.
const FEW_ROWS: usize = 32;

/// The bit of a span's stamp that says that its write hint is valid (HINT). No tick gets this high,
/// so storing an ordinary stamp clears the bit at no extra cost.
const HINTED: u64 = 1 << 63;

/// A moment in a world's history of writes. Unity calls it a version.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tick(pub(crate) u64);

impl Tick {
    /// Earlier than every write.
    pub const NEVER: Self = Self(0);

    /// The tick as a number, for files.
    pub const fn to_bits(self) -> u64 {
        self.0
    }

    /// The inverse of [`to_bits`](Self::to_bits).
    #[inline]
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

/// The header of 128 rows of one column: their change stamp and enable bits. All zeros means never
/// written and all enabled.
///
/// Job dependencies give each span one writer at a time. The fields are atomic so that soundness
/// does not rest on that. Relaxed loads and stores compile to ordinary moves.
#[derive(Debug)]
#[repr(C)]
#[doc(hidden)]
pub struct SpanHeader {
    changed: AtomicU64,
    disabled: [AtomicU64; 2],
    /// The stamps of the rows if the type is tracked, and otherwise null or a write hint (STAMPS).
    row_stamps: AtomicPtr<RowStamps>,
}

impl SpanHeader {
    /// When write access was last given.
    #[inline]
    pub fn changed(&self) -> Tick {
        Tick(self.changed.load(Relaxed) & !HINTED)
    }

    /// Records write access.
    #[inline]
    pub fn stamp(&self, now: Tick) {
        self.changed.store(now.0, Relaxed);
    }

    /// Records a write to one row in use, which counts from the start of the chunk.
    #[inline]
    pub fn stamp_row(&self, row: usize, now: Tick) {
        self.stamp(now);
        if let Some(stamps) = self.row_stamps() {
            stamps.stamp(row, now);
        }
    }

    /// As [`stamp_row`](Self::stamp_row), leaving a hint unless the type is tracked.
    #[inline]
    pub fn stamp_row_hinted(&self, row: usize, now: Tick) {
        if self.row_stamps().is_some() {
            return self.stamp_row(row, now);
        }
        self.stamp_hinted(now);
        self.add_to_hint(row..row + 1);
    }

    /// Records write access with an empty hint. The caller must then add each row that it writes,
    /// with [`Block::hint_rows`].
    #[inline]
    pub fn stamp_hinted(&self, now: Tick) {
        let earlier = self.changed();
        if earlier == now {
            return;
        }
        match empty_hint(earlier, now).filter(|_| self.row_stamps().is_none()) {
            Some(hint) => {
                self.row_stamps.store(ptr::without_provenance_mut(hint), Relaxed);
                self.changed.store(now.0 | HINTED, Relaxed);
            }
            None => self.stamp(now),
        }
    }

    #[inline]
    fn add_to_hint(&self, rows: Range<usize>) {
        let word = self.row_stamps.load(Relaxed).addr();
        if word & HINT_TAG != 0 {
            self.row_stamps.store(ptr::without_provenance_mut(word | hint_bits(rows)), Relaxed);
        }
    }

    #[inline]
    pub(crate) fn write_hint(&self) -> Option<WriteHint> {
        let word = self.row_stamps.load(Relaxed).addr();
        let holds = self.changed.load(Relaxed) & HINTED != 0 && word & HINT_TAG != 0;
        holds.then(|| WriteHint::new(word, self.changed()))
    }

    /// A set bit for each row that may have been written after `since`. The answer holds only if
    /// the span's rows have not been reordered since then. Vacant rows may have a bit too.
    #[inline]
    pub fn hinted_rows(&self, since: Tick) -> u128 {
        if self.changed() <= since {
            return 0;
        }
        self.write_hint().filter(|hint| hint.earlier() <= since).map_or(u128::MAX, WriteHint::rows)
    }

    #[inline]
    fn row_stamps_box(&self) -> Option<NonNull<RowStamps>> {
        NonNull::new(self.row_stamps.load(Relaxed)).filter(|it| it.addr().get() & HINT_TAG == 0)
    }

    /// The stamps of its rows, if the type is tracked.
    #[inline]
    pub fn row_stamps(&self) -> Option<&RowStamps> {
        // SAFETY: the span owns the box, and nothing frees it or borrows it mutably while `self` is
        // borrowed, because the block is reachable (STAMPS).
        self.row_stamps_box().map(|stamps| unsafe { stamps.as_ref() })
    }

    /// A set bit for each row whose component is disabled.
    #[inline]
    pub fn disabled_rows(&self) -> u128 {
        u128::from(self.disabled[0].load(Relaxed))
            | u128::from(self.disabled[1].load(Relaxed)) << 64
    }

    /// Replaces the whole mask.
    #[inline]
    pub(crate) fn set_disabled_rows(&self, rows: u128) {
        self.disabled[0].store(rows as u64, Relaxed);
        self.disabled[1].store((rows >> 64) as u64, Relaxed);
    }

    /// Whether the component is enabled at `row`, which counts from the start of the chunk.
    #[inline]
    pub fn is_enabled(&self, row: usize) -> bool {
        self.disabled[row / 64 % 2].load(Relaxed) >> (row % 64) & 1 == 0
    }

    /// Sets the bit of `row`, which counts from the start of the chunk.
    #[inline]
    pub fn set_enabled(&self, row: usize, enabled: bool) {
        let word = &self.disabled[row / 64 % 2];
        let (bits, bit) = (word.load(Relaxed), 1 << (row % 64));
        word.store(if enabled { bits & !bit } else { bits | bit }, Relaxed);
    }
}

/// A pointer to one column of one chunk. It is valid until the next structural change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
#[doc(hidden)]
pub struct Block(NonNull<u8>);

// SAFETY: a block is only an address. Every access through it is `unsafe`, and the values behind
// it are `Send + Sync` (TYPES).
unsafe impl Send for Block {}
// SAFETY: as for `Send`.
unsafe impl Sync for Block {}

impl Block {
    /// The first value. The pointer is aligned for the column's type.
    #[inline]
    pub fn values<T>(self) -> *mut T {
        self.0.as_ptr().cast()
    }

    /// The address of `row`, for values of `size` bytes.
    #[inline]
    pub(crate) fn row(self, row: usize, size: usize) -> *mut u8 {
        self.0.as_ptr().wrapping_add(row * size)
    }

    /// The stamp and mask of span number `span`.
    ///
    /// # Safety
    ///
    /// The block must stay allocated for `'a`, and the span's first row must be within its capacity.
    #[inline]
    pub unsafe fn span<'a>(self, span: usize) -> &'a SpanHeader {
        // SAFETY: the header before the values has an initialized `SpanHeader` for each 128 rows.
        unsafe { self.0.cast::<SpanHeader>().sub(span + 1).as_ref() }
    }

    /// The span that holds `row`.
    ///
    /// # Safety
    ///
    /// As for [`span`](Self::span).
    #[inline]
    pub unsafe fn span_of<'a>(self, row: usize) -> &'a SpanHeader {
        // SAFETY: passed on to the caller.
        unsafe { self.span(row / SPAN_ROWS) }
    }

    /// Records a write to each of `rows`.
    ///
    /// # Safety
    ///
    /// The block must be allocated, and the rows must be in use.
    #[inline]
    pub unsafe fn stamp_rows(self, rows: Range<usize>, now: Tick) {
        for index in spans_of(rows.clone()) {
            // SAFETY: passed on to the caller.
            let span = unsafe { self.span(index) };
            span.stamp(now);
            if let Some(stamps) = span.row_stamps() {
                let (first, end) = (index * SPAN_ROWS, (index + 1) * SPAN_ROWS);
                stamps.stamp_all(first.max(rows.start)..end.min(rows.end), now);
            }
        }
    }

    /// Adds `rows` to the hints of their spans, after [`SpanHeader::stamp_hinted`].
    ///
    /// # Safety
    ///
    /// The block must be allocated, and the rows must be in use.
    #[inline]
    pub unsafe fn hint_rows(self, rows: Range<usize>) {
        for index in spans_of(rows.clone()) {
            let (first, end) = (index * SPAN_ROWS, (index + 1) * SPAN_ROWS);
            // SAFETY: passed on to the caller.
            unsafe { self.span(index) }.add_to_hint(first.max(rows.start)..end.min(rows.end));
        }
    }

    /// The row stamps of span number `span`, which are made if it has none.
    ///
    /// # Safety
    ///
    /// As for [`span`](Self::span), and nothing else may reach the block during `'a`.
    pub(crate) unsafe fn row_stamps_mut<'a>(self, span: usize) -> &'a mut RowStamps {
        // SAFETY: passed on to the caller.
        let span = unsafe { self.span(span) };
        if span.row_stamps_box().is_none() {
            span.row_stamps.store(Box::into_raw(Box::default()), Relaxed);
        }
        // SAFETY: STAMPS, and the caller's promise.
        unsafe { &mut *span.row_stamps.load(Relaxed) }
    }

    /// Frees the row stamps of the spans that hold the first `rows` rows.
    ///
    /// # Safety
    ///
    /// Those spans must be within the block, and nothing else may reach it.
    pub(crate) unsafe fn drop_row_stamps(self, rows: usize) {
        for index in spans_of(0..rows) {
            // SAFETY: passed on to the caller. The span gives up its box (STAMPS).
            unsafe {
                let span = self.span(index);
                if let Some(stamps) = span.row_stamps_box() {
                    span.row_stamps.store(ptr::null_mut(), Relaxed);
                    drop(Box::from_raw(stamps.as_ptr()));
                }
            }
        }
    }

    /// Takes the stamps and masks of the first `rows` rows from `source`, which it is replacing.
    ///
    /// # Safety
    ///
    /// Both blocks must be allocated, with capacity for `rows`, and nothing else may reach them.
    pub(crate) unsafe fn take_spans_from(self, source: Self, rows: usize) {
        for index in 0..rows.div_ceil(SPAN_ROWS) {
            // SAFETY: passed on to the caller.
            let (from, to) = unsafe { (source.span(index), self.span(index)) };
            to.stamp(from.changed());
            to.set_disabled_rows(from.disabled_rows());
            let (theirs, ours) = (from.row_stamps.load(Relaxed), to.row_stamps.load(Relaxed));
            to.row_stamps.store(theirs, Relaxed);
            from.row_stamps.store(ours, Relaxed);
        }
    }
}

/// The size and parts of the allocation for a block of some type and capacity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BlockLayout {
    pub whole: Layout,
    /// The bytes before the first value.
    header: usize,
    spans: usize,
}

impl BlockLayout {
    pub fn new(value: Layout, capacity: usize) -> Self {
        let align =
            value.align().max(if capacity > FEW_ROWS { CACHE_LINE } else { CACHE_LINE / 2 });
        let spans = capacity.div_ceil(SPAN_ROWS).max(1);
        let header = (spans * size_of::<SpanHeader>()).next_multiple_of(align);
        let size = value.size().checked_mul(capacity).and_then(|rows| rows.checked_add(header));
        match size.and_then(|size| Layout::from_size_align(size, align).ok()) {
            Some(whole) => Self { whole, header, spans },
            // The size exceeds the address space. Report it as running out of memory, which does
            // not unwind (NO-UNWIND).
            None => alloc::handle_alloc_error(value),
        }
    }
}

/// Keeps freed blocks for reuse. Fresh memory has to be paged in, which costs far more than writing
/// the rows.
#[derive(Debug, Default)]
pub(crate) struct BlockPool {
    free: FastMap<Layout, Vec<NonNull<u8>>>,
}

impl BlockPool {
    /// A block with zeroed spans and uninitialized rows.
    pub fn take(&mut self, layout: BlockLayout) -> Block {
        let start = self.free.get_mut(&layout.whole).and_then(Vec::pop).unwrap_or_else(|| {
            // SAFETY: the header makes the size non-zero.
            NonNull::new(unsafe { alloc::alloc(layout.whole) })
                .unwrap_or_else(|| alloc::handle_alloc_error(layout.whole))
        });
        // SAFETY: the header lies inside the allocation and ends with room for `spans` spans.
        unsafe {
            let values = start.add(layout.header);
            ptr::write_bytes(
                values.cast::<SpanHeader>().sub(layout.spans).as_ptr(),
                0,
                layout.spans,
            );
            Block(values)
        }
    }

    /// Takes a block back without dropping its values.
    ///
    /// # Safety
    ///
    /// The block must have come from some pool with this `layout`, and must not be used again.
    pub unsafe fn give_back(&mut self, block: Block, layout: BlockLayout) {
        // SAFETY: the layout has that many spans, and the caller gives up the block.
        unsafe { block.drop_row_stamps(layout.spans * SPAN_ROWS) };
        // SAFETY: undoes the offset that `take` added.
        let start = unsafe { block.0.sub(layout.header) };
        if cfg!(dotwork_sanitize) {
            // A sanitizer can only see a use after free if the block is really freed.
            // SAFETY: allocated in `take` with this layout.
            unsafe { alloc::dealloc(start.as_ptr(), layout.whole) };
        } else {
            self.free.entry(layout.whole).or_default().push(start);
        }
    }

    pub fn bytes(&self) -> usize {
        self.free.iter().map(|(layout, blocks)| layout.size() * blocks.len()).sum()
    }
}

impl Drop for BlockPool {
    fn drop(&mut self) {
        for (layout, blocks) in &self.free {
            for start in blocks {
                // SAFETY: each list holds unused allocations of its key's layout.
                unsafe { alloc::dealloc(start.as_ptr(), *layout) };
            }
        }
    }
}

/// Copies one value for each pair of addresses, in order. Most values are small, and a call to
/// `memcpy` would cost more than the copy.
///
/// # Safety
///
/// As for [`ptr::copy_nonoverlapping`], with `size` bytes for each pair of a source and a target.
#[inline(always)]
pub(crate) unsafe fn copy_values<const PAIRS: usize>(
    size: usize,
    pairs: [(*mut u8, *mut u8); PAIRS],
) {
    /// Covers `N..=2 * N` bytes with two moves that may overlap each other.
    #[inline(always)]
    unsafe fn both_ends<const N: usize>(size: usize, pairs: &[(*mut u8, *mut u8)]) {
        for &(source, target) in pairs {
            // SAFETY: `N <= size`, so both moves stay inside the value.
            unsafe {
                ptr::copy_nonoverlapping(source, target, N);
                ptr::copy_nonoverlapping(source.add(size - N), target.add(size - N), N);
            }
        }
    }
    // SAFETY: each arm copies exactly `size` bytes; the rest is passed on to the caller.
    unsafe {
        match size {
            8..=16 => both_ends::<8>(size, &pairs),
            33..=64 => both_ends::<32>(size, &pairs),
            4..=7 => both_ends::<4>(size, &pairs),
            17..=32 => both_ends::<16>(size, &pairs),
            0 => {}
            _ => pairs
                .iter()
                .for_each(|&(source, target)| ptr::copy_nonoverlapping(source, target, size)),
        }
    }
}
