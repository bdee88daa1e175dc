//! Logs of the entities that have lost a component, which is how a system learns of removals.
//!
//! A type has a log only while somebody reads it. Every reader has a place in the log, and entries
//! that all readers have passed are forgotten. There are two kinds of reader:
//!
//! - A *named* reader is part of the world's state, so its place is saved and rolled back.
//! - A *cursor* belongs to a cache outside that state. It is told when a restore has made its place
//!   meaningless.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use dotwork_macros::Data;

use super::{Store, StoreId};
use crate::{ChunkId, ColdSort, ComponentId, DataError, Entity, OrderedMap, TypeInfo};

/// A save may name a reader that the program never claims. Such a reader is dropped once it is this
/// many entries behind, so that the log cannot grow for ever.
const MOST_UNCLAIMED_ENTRIES: u64 = 1 << 20;

/// Who has claimed a named reader, which decides what a restore does to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[doc(hidden)]
pub enum ReaderOwner {
    /// The reader came from a save or a snapshot, and nobody has claimed it since.
    Unclaimed,
    /// Code that subscribes as it reads. A restore of a state that lacks the reader removes it.
    Caller,
    /// A system, which subscribes when it is added and stays subscribed through a restore.
    System,
}

struct NamedReader {
    /// The number of the next entry to read. Only the thread that runs systems moves it.
    next: AtomicU64,
    owner: ReaderOwner,
}

/// A place in one store's log of one type, which is given up when this is dropped.
#[derive(Debug)]
#[doc(hidden)]
pub struct LogCursor {
    store: StoreId,
    component: ComponentId,
    next: Arc<AtomicU64>,
}

/// The entities that have lost one type, and each reader's place among them.
#[derive(Default)]
struct RemovalLog {
    entries: Vec<Entity>,
    /// The number of the first entry. A restore skips a number, so that every cursor finds that it
    /// has missed entries.
    first: u64,
    named: OrderedMap<Arc<str>, NamedReader>,
    cursors: Vec<Weak<AtomicU64>>,
}

impl RemovalLog {
    fn end(&self) -> u64 {
        self.first + self.entries.len() as u64
    }

    /// The entries from number `next` on, unless some of them are gone.
    fn entries_from(&self, next: u64) -> Option<&[Entity]> {
        Some(&self.entries[next.checked_sub(self.first)? as usize..])
    }

    /// The entries from a reader's place on, which moves to the end.
    fn read(&self, next: &AtomicU64) -> Option<&[Entity]> {
        self.entries_from(next.swap(self.end(), Relaxed))
    }

    fn forget_what_all_have_read(&mut self) {
        let (first, end) = (self.first, self.end());
        self.cursors.retain(|cursor| cursor.strong_count() > 0);
        self.named.retain(|_, reader| {
            reader.owner != ReaderOwner::Unclaimed
                || end - *reader.next.get_mut() <= MOST_UNCLAIMED_ENTRIES
        });
        let named = self.named.values().map(|reader| reader.next.load(Relaxed));
        let cursors = self.cursors.iter().filter_map(Weak::upgrade).map(|next| next.load(Relaxed));
        self.first = named.chain(cursors).filter(|&next| next >= first).min().unwrap_or(end);
        self.entries.drain(..(self.first - first) as usize);
    }
}

/// The unread part of one log, for its named readers.
#[derive(Data, Clone, Debug)]
pub(super) struct SavedRemovals {
    component: Arc<str>,
    entities: Vec<Entity>,
    /// Each reader's name, and how many of the entities it has read.
    readers: Vec<(Arc<str>, u64)>,
}

impl SavedRemovals {
    pub fn check(&self) -> Result<(), DataError> {
        match self.readers.iter().all(|&(_, read)| read <= self.entities.len() as u64) {
            true => Ok(()),
            false => Err(DataError::new("a reader is past the end of its removals")
                .in_field(&self.component)),
        }
    }
}

#[derive(Default)]
pub(super) struct RemovalLogs {
    logs: OrderedMap<ComponentId, RemovalLog>,
    /// Restored logs of types that have no id yet.
    waiting: OrderedMap<Arc<str>, SavedRemovals>,
}

impl RemovalLogs {
    /// Notes that `entities` have lost a type.
    pub fn record(&mut self, component: ComponentId, entities: &[Entity]) {
        let Some(log) = self.logs.get_mut(&component) else { return };
        if log.entries.capacity() - log.entries.len() < entities.len() {
            log.forget_what_all_have_read();
            // Trimming costs a visit to every reader. Reserve enough that the next trim is far
            // enough away to pay for that.
            log.entries.reserve(log.entries.len().max(log.named.len() + log.cursors.len()));
        }
        log.entries.extend_from_slice(entities);
    }

    pub fn trim(&mut self) {
        for log in self.logs.values_mut() {
            log.forget_what_all_have_read();
            log.entries.shrink_to_fit();
        }
    }
}

#[doc(hidden)]
impl Store {
    /// Gives `reader` a place at the end of a per-entity type's log, unless it has one.
    pub fn subscribe_to_removals(
        &mut self,
        component: ComponentId,
        reader: &str,
        owner: ReaderOwner,
    ) {
        let log = self.removal_log(component);
        match log.named.get_mut(reader) {
            Some(known) => known.owner = known.owner.max(owner),
            None => {
                _ = log.named.insert(reader.into(), NamedReader { next: log.end().into(), owner })
            }
        }
    }

    /// The removals that `reader` has not read, or `None` if there is no such reader. If `advance`
    /// is true, they then count as read.
    pub fn unread_removals(
        &self,
        component: ComponentId,
        reader: &str,
        advance: bool,
    ) -> Option<&[Entity]> {
        let log = self.removals.logs.get(&component)?;
        let next = &log.named.get(reader)?.next;
        if advance { log.read(next) } else { log.entries_from(next.load(Relaxed)) }
    }

    /// Takes `reader` out of every log. A log that has no reader left ends.
    pub fn forget_removal_reader(&mut self, reader: &str) {
        let mut ended = Vec::new();
        for (&component, log) in self.removals.logs.iter_mut() {
            if log.named.remove(reader).is_some()
                && log.named.is_empty()
                && log.cursors.iter().all(|cursor| cursor.strong_count() == 0)
            {
                ended.push(component);
            }
        }
        for component in ended {
            self.removals.logs.remove(&component);
            self.registry.table_mut(component).logs_removals = false;
            self.refresh_watched(component);
        }
    }

    /// A cursor at the end of a per-entity type's log.
    pub fn removal_cursor(&mut self, component: ComponentId) -> LogCursor {
        let (store, log) = (self.id.clone(), self.removal_log(component));
        let next = Arc::new(AtomicU64::new(log.end()));
        log.cursors.retain(|cursor| cursor.strong_count() > 0);
        log.cursors.push(Arc::downgrade(&next));
        LogCursor { store, component, next }
    }

    /// The removals since the cursor last read. It is `None` if a load or a restore has come
    /// between, or if the cursor is another store's.
    pub fn read_cursor(&self, cursor: &mut LogCursor) -> Option<&[Entity]> {
        let log = self.removals.logs.get(&cursor.component).filter(|_| cursor.store == self.id)?;
        log.read(&cursor.next)
    }

    /// What each named reader has yet to read, as `(type name, reader name, entities)`. Transient
    /// types and readers that have caught up are left out.
    pub fn all_unread_removals(&self) -> Vec<(Arc<str>, Arc<str>, Vec<Entity>)> {
        let mut unread = Vec::new();
        for log in self.saved_removals(|info| !info.is_transient()) {
            for (reader, read) in log.readers {
                let entities = &log.entities[read as usize..];
                if !entities.is_empty() {
                    unread.push((log.component.clone(), reader, entities.to_vec()));
                }
            }
        }
        unread
    }

    /// The memory of the logs of removals.
    pub fn removal_bytes(&self) -> usize {
        self.removals.logs.values().map(|log| log.entries.capacity() * size_of::<Entity>()).sum()
    }
}

impl Store {
    /// The log of a type, which is started if need be.
    fn removal_log(&mut self, component: ComponentId) -> &mut RemovalLog {
        let table = self.registry.table_mut(component);
        if !std::mem::replace(&mut table.logs_removals, true) {
            let info = table.info.clone();
            self.refresh_watched(component);
            let mut names = [&**info.name()].into_iter().chain(info.former_names().iter().copied());
            if let Some(saved) = names.find_map(|name| self.removals.waiting.remove(name)) {
                self.restore_log(component, &saved);
            }
        }
        self.removals.logs.entry(component).or_default()
    }

    /// The logs of the types that pass `keep`, in order of name.
    pub(super) fn saved_removals(&self, keep: impl Fn(&TypeInfo) -> bool) -> Vec<SavedRemovals> {
        let logs = self.removals.logs.iter().filter(|&(&component, _)| keep(self.info(component)));
        let saved = logs.filter_map(|(&component, log)| {
            let places = log.named.iter().map(|(name, reader)| (name, reader.next.load(Relaxed)));
            let first = places.clone().map(|(_, next)| next).min()?;
            Some(SavedRemovals {
                component: self.info(component).name().clone(),
                entities: log.entries_from(first)?.to_vec(),
                readers: places.map(|(name, next)| (name.clone(), next - first)).collect(),
            })
        });
        let mut saved: Vec<SavedRemovals> =
            saved.chain(self.removals.waiting.values().cloned()).collect();
        saved.cold_sort_by(|a, b| a.component.cmp(&b.component));
        saved
    }

    /// Replaces every log with its saved form. A system that `saved` does not name starts with
    /// nothing to read.
    pub(super) fn restore_removals(&mut self, saved: &[SavedRemovals]) {
        let mut callers = Vec::new();
        for (&component, log) in self.removals.logs.iter_mut() {
            let first = log.end() + 1;
            log.first = first;
            log.entries.clear();
            log.named.retain(|name, reader| {
                if reader.owner == ReaderOwner::Caller {
                    callers.push((component, name.clone()));
                }
                reader.next = first.into();
                reader.owner == ReaderOwner::System
            });
        }
        self.removals.waiting.clear();
        for log in saved {
            match self.find_named(&log.component) {
                Some(component) => self.restore_log(component, log),
                None => _ = self.removals.waiting.insert(log.component.clone(), log.clone()),
            }
        }
        for (component, name) in callers {
            if let Some(reader) = self.removal_log(component).named.get_mut(&name) {
                reader.owner = ReaderOwner::Caller;
            }
        }
    }

    fn restore_log(&mut self, component: ComponentId, saved: &SavedRemovals) {
        let log = self.removal_log(component);
        let start = log.end();
        log.entries.extend_from_slice(&saved.entities);
        let end = log.end();
        log.named.values_mut().for_each(|reader| reader.next = end.into());
        for (name, read) in &saved.readers {
            let owner = log.named.get(name).map_or(ReaderOwner::Unclaimed, |reader| reader.owner);
            log.named.insert(name.clone(), NamedReader { next: (start + read).into(), owner });
        }
    }

    /// Notes that all the entities of a chunk are about to lose those of its types that pass `lost`.
    pub(super) fn record_chunk_removals(
        &mut self,
        id: ChunkId,
        lost: impl Fn(&Self, ComponentId) -> bool,
    ) {
        let archetype = self.chunk(id).archetype;
        for index in 0..self.archetype(archetype).watched.len() {
            let component = self.archetype(archetype).watched[index];
            if lost(self, component) {
                self.removals.record(component, &self.chunks[id.index()].entities);
            }
        }
    }
}
