//! One type's events, and where each reader is among them.
//!
//! They are two resources. A job may be writing the events while the calling thread looks up a later
//! system's cursor, so no borrow may cover both.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dotwork_storage::TypeInfo;

use super::{Event, EventBacklog};
use crate::Container;

/// The events that are kept, oldest first.
#[derive(Debug)]
pub struct Sent<E>(pub(super) Vec<E>);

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

impl<E: Event> Container for Sent<E> {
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

/// One reader's place.
#[derive(Debug, Default)]
pub(crate) struct Cursor {
    /// The index of its next event. It is atomic because a job that reads events moves it.
    next: AtomicUsize,
    /// Whether old events are dropped without waiting for it.
    skips: bool,
    /// Whether the host or a presentation system has read through it by name.
    is_onlooker: bool,
    /// Whether a system of the simulation has.
    pub(super) is_named_by_system: bool,
    /// The frame in which a system made it by name. A rollback to before then forgets it.
    made_in: Option<u64>,
}

impl Cursor {
    #[inline]
    pub fn next(&self) -> usize {
        self.next.load(Relaxed)
    }

    /// Moves to `index`, and gives where it was.
    #[inline]
    pub fn advance_to(&self, index: usize) -> usize {
        // One step, so that threads which share a reader are never given the same events.
        self.next.swap(index, Relaxed)
    }
}

/// A cursor that has been found or made by [`Queue::subscribe`].
pub(crate) struct Subscription<'a> {
    cursor: &'a mut Cursor,
    overdue: usize,
}

impl<'a> Subscription<'a> {
    /// Says whether the reader only watches the simulation, and takes no part in it.
    pub fn set_onlooker(self, is_onlooker: bool) -> Self {
        self.cursor.is_onlooker = is_onlooker;
        self.cursor.is_named_by_system = !is_onlooker;
        self
    }

    /// Says whether the reader skips old events, and gives its cursor.
    pub fn set_skipping(self, skips: bool) -> &'a Cursor {
        self.cursor.skips = skips;
        if skips {
            self.cursor.advance_to(self.cursor.next().max(self.overdue));
        }
        self.cursor
    }
}

/// The readers of one event type.
pub(crate) struct Queue<E> {
    info: Arc<TypeInfo>,
    /// How many of the events were sent before this frame began.
    pub(super) old: usize,
    /// How many were sent before the previous frame began. They are kept only for readers that lag.
    pub(super) overdue: usize,
    pub(super) readers: BTreeMap<Arc<str>, Cursor>,
    event: PhantomData<fn(E) -> E>,
}

impl<E> Queue<E> {
    pub(super) fn new(info: Arc<TypeInfo>) -> Self {
        Self { info, old: 0, overdue: 0, readers: BTreeMap::new(), event: PhantomData }
    }

    pub fn info(&self) -> &Arc<TypeInfo> {
        &self.info
    }

    /// The cursor of `reader`. A new reader starts at the oldest event that is kept.
    pub fn subscribe(&mut self, reader: &str) -> Subscription<'_> {
        if !self.readers.contains_key(reader) {
            self.readers.insert(reader.into(), Cursor::default());
        }
        let cursor = self.readers.get_mut(reader).expect("it was there or has been added");
        Subscription { cursor, overdue: self.overdue }
    }

    /// As [`subscribe`](Self::subscribe), for a reader that a system makes in `frame` if it is new.
    pub(super) fn subscribe_in(&mut self, reader: &str, frame: Option<u64>) -> Subscription<'_> {
        let is_new = !self.readers.contains_key(reader);
        let subscription = self.subscribe(reader);
        if is_new {
            subscription.cursor.made_in = frame;
        }
        subscription
    }

    /// Forgets the readers that systems made after `frame`. `None` says that frames have other numbers
    /// from now on, so that all readers must count as old.
    pub(super) fn forget_made_after(&mut self, frame: Option<u64>) {
        match frame {
            Some(frame) => self.readers.retain(|_, it| it.made_in.is_none_or(|made| made <= frame)),
            None => self.readers.values_mut().for_each(|cursor| cursor.made_in = None),
        }
    }

    /// Moves the readers that only watch the simulation past all `sent` events.
    pub(super) fn skip_onlookers(&self, sent: usize, only_presents: impl Fn(&str) -> bool) {
        for (name, cursor) in &self.readers {
            if cursor.is_onlooker || only_presents(name) {
                cursor.advance_to(sent);
            }
        }
    }

    pub(super) fn forget(&mut self, reader: &str) {
        self.readers.remove(reader);
    }

    /// Gives how many of the `sent` events to drop: those that have been kept for a whole frame, and
    /// that no reader is waiting for.
    pub(super) fn begin_frame(&mut self, sent: usize) -> usize {
        let mut done = self.old;
        for cursor in self.readers.values() {
            if cursor.skips {
                cursor.advance_to(cursor.next().max(self.old));
            }
            done = done.min(cursor.next());
        }
        for cursor in self.readers.values() {
            cursor.advance_to(cursor.next() - done);
        }
        (self.overdue, self.old) = (self.old - done, sent - done);
        done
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
