//! A short record of where the archetypes' lists of chunks have changed.
//!
//! A query caches the chunks that it matches. By reading the journal, it mends that cache in just
//! the places that changed, and need not rebuild it after every structural change.
//!
//! Invariant **JOURNAL**: suppose that the chunk at some position of an archetype's list, or that
//! chunk's length, is not what a reader saw when it last caught up. Then either that position has
//! an entry that the reader has not read, or the reader is told that it has missed entries.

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

pub(super) struct ChunkJournal {
    entries: Vec<ChunkPosition>,
    /// The number that the next entry will get. Entries are numbered from one.
    end: u64,
    /// Nobody has read the entries from this number on. It is zero until the first reader comes.
    first_unread: AtomicU64,
}

impl ChunkJournal {
    pub fn new() -> Self {
        Self { entries: Vec::new(), end: 1, first_unread: AtomicU64::new(0) }
    }

    /// Notes that a chunk's length has changed. If the chunk has an entry that nobody has read yet,
    /// that entry will do, so repeated changes to one chunk cost only a comparison each.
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
            // With no reader there is nothing to record. But the chunk may have come from another
            // store, with an entry number that means nothing here.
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
        let ChunkJournal { entries, end, first_unread } = &self.journal;
        first_unread.store(*end, Relaxed);
        let missed = usize::try_from(end.checked_sub(start)?).ok()?;
        Some(&entries[entries.len().checked_sub(missed)?..])
    }
}
