//! A short record of where the lists of chunks have changed. A query reads it to mend its cached
//! list in those places, instead of making the list again after every structural change.
//!
//! Invariant **JOURNAL**: if the chunk at some position of an archetype's list, or its length, is
//! not what a reader saw when it last caught up, then that position has an entry that the reader has
//! not read, or the reader is told that it has missed some.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Store;
use crate::{ArchetypeId, Chunk};

/// The journal keeps at least this many entries, and up to twice as many. A reader that falls
/// further behind starts afresh.
const KEPT_ENTRIES: usize = 2048;

/// A position in an archetype's list of chunks. It may be past the end of the list by now.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct ChunkPosition {
    /// The archetype.
    pub archetype: ArchetypeId,
    /// The index in its list.
    pub position: u32,
}

pub(super) struct Journal {
    entries: Vec<ChunkPosition>,
    /// Entries are numbered from one, and this is the number that the next will get.
    end: u64,
    /// Nobody has read the entries from this number on. It is zero until the first reader comes.
    first_unread: AtomicU64,
}

impl Journal {
    pub fn new() -> Self {
        Self { entries: Vec::new(), end: 1, first_unread: AtomicU64::new(0) }
    }

    /// Notes that a chunk's length has changed. An entry that nobody has read yet covers that too,
    /// so a run of changes to one chunk costs a comparison each.
    #[inline(always)]
    pub fn note_resized(&mut self, chunk: &mut Chunk) {
        if chunk.journal_entry < *self.first_unread.get_mut() {
            self.note(chunk);
        }
    }

    /// Notes that a chunk has come to its position, or is about to leave it.
    #[cold]
    pub fn note(&mut self, chunk: &mut Chunk) {
        if *self.first_unread.get_mut() == 0 {
            // A chunk that came from another store has a number from that store's journal.
            chunk.journal_entry = 0;
            return;
        }
        // Taking all the room at once keeps allocations out of later frames.
        self.entries.reserve_exact(2 * KEPT_ENTRIES - self.entries.len());
        if self.entries.len() == 2 * KEPT_ENTRIES {
            self.entries.drain(..KEPT_ENTRIES);
        }
        self.entries.push(ChunkPosition { archetype: chunk.archetype, position: chunk.position });
        chunk.journal_entry = self.end;
        self.end += 1;
    }

    /// Makes every reader start afresh.
    pub fn invalidate(&mut self) {
        self.entries.clear();
        self.end += 1;
    }
}

#[doc(hidden)]
impl Store {
    /// Where a reader of the journal stands once it has caught up. It is never zero.
    #[inline]
    pub fn journal_end(&self) -> u64 {
        self.journal.end
    }

    /// The positions that have changed since [`journal_end`](Self::journal_end) gave `start`, or
    /// `None` if they are no longer known. Either way the caller now stands at the end.
    pub fn read_journal(&self, start: u64) -> Option<&[ChunkPosition]> {
        let Journal { entries, end, first_unread } = &self.journal;
        first_unread.store(*end, Relaxed);
        let missed = usize::try_from(end.checked_sub(start)?).ok()?;
        Some(&entries[entries.len().checked_sub(missed)?..])
    }
}
