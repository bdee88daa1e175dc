//! One type's events, and where each reader is among them.
//!
//! The events and the cursors are two separate resources. A job may be writing the events while the
//! calling thread looks up a later system's cursor, so no single borrow may cover both. As
//! resources, the events also get job dependencies and parallel writing with no code of their own.

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dotwork_storage::{OrderedMap, TypeInfo};

use super::{Event, EventBacklog};
use crate::Container;

/// The events that are kept, oldest first.
#[derive(Debug)]
pub struct SentEvents<E>(pub(super) Vec<E>);

/// What a job sends events through. [`EventWriter`](crate::EventWriter) has an example.
#[derive(Debug)]
pub struct EventBatch<E>(Vec<E>);

impl<E> EventBatch<E> {
    /// Sends an event. A parallel job's events arrive in the order of its query's rows.
    #[inline]
    pub fn send(&mut self, event: E) {
        self.0.push(event);
    }
}

impl<E: Event> Container for SentEvents<E> {
    type Part = EventBatch<E>;

    fn part(&self, used: Option<EventBatch<E>>) -> EventBatch<E> {
        used.unwrap_or(EventBatch(Vec::new()))
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn join(&mut self, parts: &mut [EventBatch<E>]) {
        parts.iter_mut().for_each(|part| self.0.append(&mut part.0));
    }
}

/// How far one reader has read.
#[derive(Debug, Default)]
pub(crate) struct EventCursor {
    /// The index of its next event. It is atomic because a job that reads events moves it.
    next: AtomicUsize,
    /// Whether old events are dropped without waiting for it.
    skips: bool,
    /// Whether it belongs to a *spectator*: the host or a presentation system, reading by name. A
    /// spectator watches the simulation without taking part, so it skips the events of replayed
    /// frames.
    is_spectator: bool,
    /// Whether an exclusive system of the simulation reads through it by name.
    pub(super) is_named_by_system: bool,
    /// The frame in which such a system made it. A rollback to an earlier frame forgets the cursor.
    made_in: Option<u64>,
}

impl EventCursor {
    #[inline]
    pub fn next(&self) -> usize {
        self.next.load(Relaxed)
    }

    /// Moves to `index`, and gives where it was.
    #[inline]
    pub fn advance_to(&self, index: usize) -> usize {
        // This is one atomic operation, so threads that share a reader never get the same events.
        self.next.swap(index, Relaxed)
    }
}

/// A cursor that [`EventCursors::subscribe`] has found or made, and whose options can be set.
pub(crate) struct CursorSetup<'a> {
    cursor: &'a mut EventCursor,
    overdue: usize,
}

impl<'a> CursorSetup<'a> {
    /// Says whether the reader only watches the simulation, and takes no part in it.
    pub fn set_spectator(self, is_spectator: bool) -> Self {
        self.cursor.is_spectator = is_spectator;
        self.cursor.is_named_by_system = !is_spectator;
        self
    }

    /// Says whether the reader skips old events, and gives its cursor.
    pub fn set_skipping(self, skips: bool) -> &'a EventCursor {
        self.cursor.skips = skips;
        if skips {
            self.cursor.advance_to(self.cursor.next().max(self.overdue));
        }
        self.cursor
    }
}

/// The cursors of one event type, by the names of their readers. They and the two counts are
/// indices into [`SentEvents`], so all move down when old events are dropped.
///
/// ```text
/// 0             overdue              old              len
/// | older       | the previous frame | this frame     |
/// ```
pub(crate) struct EventCursors<E> {
    info: Arc<TypeInfo>,
    /// How many of the events were sent before this frame began.
    pub(super) old: usize,
    /// How many were sent before the previous frame began. They are kept only for readers that lag.
    pub(super) overdue: usize,
    pub(super) readers: OrderedMap<Arc<str>, EventCursor>,
    event: PhantomData<fn(E) -> E>,
}

impl<E> EventCursors<E> {
    pub(super) fn new(info: Arc<TypeInfo>) -> Self {
        Self { info, old: 0, overdue: 0, readers: OrderedMap::new(), event: PhantomData }
    }

    pub fn info(&self) -> &Arc<TypeInfo> {
        &self.info
    }

    /// The cursor of `reader`. A new reader starts at the oldest event that is kept.
    pub fn subscribe(&mut self, reader: &str) -> CursorSetup<'_> {
        if !self.readers.contains_key(reader) {
            self.readers.insert(reader.into(), EventCursor::default());
        }
        let cursor = self.readers.get_mut(reader).expect("it was there or has been added");
        CursorSetup { cursor, overdue: self.overdue }
    }

    /// As [`subscribe`](Self::subscribe), and notes `frame` as the one that made the cursor if it
    /// is new.
    pub(super) fn subscribe_in(&mut self, reader: &str, frame: Option<u64>) -> CursorSetup<'_> {
        let is_new = !self.readers.contains_key(reader);
        let subscription = self.subscribe(reader);
        if is_new {
            subscription.cursor.made_in = frame;
        }
        subscription
    }

    /// Forgets the readers that systems made after `frame`. `None` is for a loaded save, whose
    /// frame numbers cannot be compared with this world's. All readers are then kept, and count as
    /// having always been there.
    pub(super) fn forget_made_after(&mut self, frame: Option<u64>) {
        match frame {
            Some(frame) => self.readers.retain(|_, it| it.made_in.is_none_or(|made| made <= frame)),
            None => self.readers.values_mut().for_each(|cursor| cursor.made_in = None),
        }
    }

    /// Moves spectators and presentation systems past all `sent` events.
    pub(super) fn skip_spectators(&self, sent: usize, only_presents: impl Fn(&str) -> bool) {
        for (name, cursor) in &self.readers {
            if cursor.is_spectator || only_presents(name) {
                cursor.advance_to(sent);
            }
        }
    }

    pub(super) fn forget(&mut self, reader: &str) {
        self.readers.remove(reader);
    }

    /// Gives how many of the `sent` events the caller must drop from the front: those that have
    /// been kept for a whole frame, and that no reader is waiting for. The cursors are moved down
    /// to match.
    pub(super) fn begin_frame(&mut self, sent: usize) -> usize {
        let mut droppable = self.old;
        for cursor in self.readers.values() {
            if cursor.skips {
                cursor.advance_to(cursor.next().max(self.old));
            }
            droppable = droppable.min(cursor.next());
        }
        for cursor in self.readers.values() {
            cursor.advance_to(cursor.next() - droppable);
        }
        (self.overdue, self.old) = (self.old - droppable, sent - droppable);
        droppable
    }

    pub(super) fn backlogs(&self) -> impl Iterator<Item = EventBacklog> {
        self.readers.iter().filter_map(|(reader, cursor)| {
            let overdue = self.overdue.saturating_sub(cursor.next());
            (overdue > EventBacklog::LIMIT).then(|| EventBacklog {
                event: self.info.name().to_string().into(),
                reader: reader.clone(),
                overdue,
            })
        })
    }
}
