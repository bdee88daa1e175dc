//! Events for the host of a world that rolls back.
//!
//! A host must not play a sound again each time that its frame is replayed, and must stop one whose
//! cause a rollback has undone. So a *listener* is told of each event once, as new, and later told
//! whether it was cancelled or confirmed.
//!
//! The listener keeps a copy of the events of each frame that is not yet confirmed. When a frame
//! runs again, its events are matched with the copies by their encoding. The copies are not part of
//! the world's state, so no restore touches them.

use std::collections::{BTreeMap, HashMap, VecDeque};

use dotwork_storage::{Encoder, TypeInfo};

use super::{Event, EventCursors, SentEvents};
use crate::World;

/// News of an event, from [`World::hear_events`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Heard<E> {
    /// What has become of it.
    pub status: EventStatus,
    /// Identifies the event, so that its cancellation or confirmation can be matched with the news
    /// that it happened. It is unique among one listener's events of this type.
    pub id: u64,
    /// The frame that sent it.
    pub frame: u64,
    /// The event.
    pub event: E,
}

/// What has become of an event. Each is first new, and later either cancelled or confirmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventStatus {
    /// It has happened, as far as is known. Start its sound.
    New,
    /// A rollback has found that it did not happen. Stop its sound.
    Cancelled,
    /// No rollback can undo it. Show the score, or grant the achievement.
    Confirmed,
}

struct RecordedEvent<E> {
    /// `None` until the host has been told of the event.
    id: Option<u64>,
    event: E,
}

struct FrameEvents<E> {
    entries: Vec<RecordedEvent<E>>,
    /// Whether some entries may still have no id.
    has_unreported: bool,
}

/// One listener's events of one type.
struct Listener<E> {
    /// The events of each frame that is not confirmed. Frames later than the world's present one
    /// have been rolled back, and have not run again yet.
    frames: BTreeMap<u64, FrameEvents<E>>,
    cancelled: Vec<Heard<E>>,
    next_id: u64,
}

/// The listeners of one type, by name. It is a resource.
struct Listeners<E>(BTreeMap<Box<str>, Listener<E>>);

impl<E: Event + Clone> Listener<E> {
    fn new() -> Self {
        Self { frames: BTreeMap::new(), cancelled: Vec::new(), next_id: 0 }
    }

    /// Records `events` as all that `frame` has sent. If the frame has run before, an event that
    /// equals one of that run keeps its id, and those of that run which have no equal are
    /// cancelled.
    fn record(&mut self, frame: u64, events: &[E], info: &TypeInfo) {
        let earlier = self.frames.remove(&frame).map(|it| it.entries).unwrap_or_default();
        let mut unmatched: Vec<Option<RecordedEvent<E>>> = earlier.into_iter().map(Some).collect();
        // The map is never iterated, so its random order affects nothing.
        let mut places = HashMap::<Vec<u8>, VecDeque<usize>>::new();
        for (place, entry) in unmatched.iter().flatten().enumerate() {
            places.entry(encoding_of(&entry.event, info)).or_default().push_back(place);
        }
        let mut earlier_id = |event: &E| match places.is_empty() {
            true => None,
            false => unmatched[places.get_mut(&encoding_of(event, info))?.pop_front()?].take()?.id,
        };
        let entries: Vec<RecordedEvent<E>> = events
            .iter()
            .map(|event| RecordedEvent { id: earlier_id(event), event: event.clone() })
            .collect();
        self.cancel(frame, unmatched.into_iter().flatten());
        if !entries.is_empty() {
            self.frames.insert(frame, FrameEvents { entries, has_unreported: true });
        }
    }

    fn cancel_frames_after(&mut self, present: u64) {
        for (frame, events) in self.frames.split_off(&present.saturating_add(1)) {
            self.cancel(frame, events.entries);
        }
    }

    /// Cancels events. One that the host was never told of is dropped silently.
    fn cancel(&mut self, frame: u64, entries: impl IntoIterator<Item = RecordedEvent<E>>) {
        let status = EventStatus::Cancelled;
        let news = |RecordedEvent { id, event }| Some(Heard { status, id: id?, frame, event });
        self.cancelled.extend(entries.into_iter().filter_map(news));
    }

    fn take_news(&mut self, present: u64, confirmed: u64) -> Vec<Heard<E>> {
        let mut news = std::mem::take(&mut self.cancelled);
        for (&frame, events) in
            self.frames.range_mut(..=present).filter(|(_, it)| it.has_unreported)
        {
            events.has_unreported = false;
            for entry in events.entries.iter_mut().filter(|entry| entry.id.is_none()) {
                let id = *entry.id.insert(self.next_id);
                self.next_id += 1;
                news.push(Heard {
                    status: EventStatus::New,
                    id,
                    frame,
                    event: entry.event.clone(),
                });
            }
        }
        while let Some(oldest) = self.frames.first_entry().filter(|it| *it.key() <= confirmed) {
            let ((frame, events), status) = (oldest.remove_entry(), EventStatus::Confirmed);
            let confirm =
                |RecordedEvent { id, event }| Some(Heard { status, id: id?, frame, event });
            news.extend(events.entries.into_iter().filter_map(confirm));
        }
        news
    }
}

/// The bytes by which events are compared. An opaque type has no encoding, so all its events count
/// as equal, and are matched in order.
fn encoding_of<E: Event>(event: &E, info: &TypeInfo) -> Vec<u8> {
    let mut output = Encoder::new();
    _ = info.encode_slice(std::slice::from_ref(event), &mut output);
    output.finish().bytes
}

/// The functions through which the world reaches the listeners of a type without knowing the type.
#[derive(Clone, Copy)]
pub(crate) struct ListenerOps {
    pub end_frame: fn(&mut World),
    pub forget: fn(&mut World, &str),
}

/// Records the events of the latest frame for one listener, or for all.
fn record_frame<E: Event + Clone>(world: &mut World, only: Option<&str>) {
    let mut listeners = std::mem::take(&mut world.resource_mut::<Listeners<E>>().0);
    let (queue, SentEvents(sent)) =
        (world.resource::<EventCursors<E>>(), world.resource::<SentEvents<E>>());
    let frame = world.time().frame();
    for (_, listener) in
        listeners.iter_mut().filter(|(name, _)| only.is_none_or(|it| it == &***name))
    {
        listener.record(frame, &sent[queue.old..], queue.info());
        // A frame that is shown is the present, so any later frames that had run have been
        // abandoned.
        if !world.is_replaying() {
            listener.cancel_frames_after(frame);
        }
    }
    world.resource_mut::<Listeners<E>>().0 = listeners;
}

impl World {
    /// The news of `E` that `listener` has not had: which events are new, which earlier ones a
    /// rollback has cancelled, and which are confirmed. A host that plays sounds or shows effects
    /// calls this between frames, as often or as seldom as it likes.
    ///
    /// An event is new once, however often its frame is [replayed](Self::replay). It is the same
    /// event if the replay sends an equal one in the same frame. It is confirmed with
    /// [its frame](Self::confirm_frame). Cancellations come first in the result, then new events and
    /// then confirmations.
    ///
    /// Any name makes a listener. It hears the events of the latest frame and of all that follow,
    /// and news is kept for it until [`forget_event_reader`](Self::forget_event_reader). Listeners
    /// are no part of saves, snapshots or the checksum.
    ///
    /// ```
    /// use dotwork::ecs::EventStatus;
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Event, Clone)]
    /// struct Goal;
    ///
    /// fn score(mut goals: EventWriter<Goal>) {
    ///     goals.send(Goal);
    /// }
    ///
    /// let mut world = World::new();
    /// world.add_system(score).update(0.1).unwrap();
    /// assert_eq!(world.hear_events::<Goal>("crowd")[0].status, EventStatus::New);
    /// assert!(world.hear_events::<Goal>("crowd").is_empty());
    ///
    /// world.confirm_frame(1);
    /// assert_eq!(world.hear_events::<Goal>("crowd")[0].status, EventStatus::Confirmed);
    /// ```
    #[track_caller]
    pub fn hear_events<E: Event + Clone>(&mut self, listener: &str) -> Vec<Heard<E>> {
        if self.try_resource::<Listeners<E>>().is_none() {
            self.start_listening::<E>();
        }
        let listeners = &mut self.resource_mut::<Listeners<E>>().0;
        if !listeners.contains_key(listener) {
            listeners.insert(listener.into(), Listener::new());
            record_frame::<E>(self, Some(listener));
        }
        let (present, confirmed) = (self.time().frame(), self.timeline().confirmed_frame());
        let found = self.resource_mut::<Listeners<E>>().0.get_mut(listener);
        found.expect("it was there or has been added").take_news(present, confirmed)
    }

    #[cold]
    #[track_caller]
    fn start_listening<E: Event + Clone>(&mut self) {
        let info = self.event_queue::<E>().info().clone();
        self.insert_resource(Listeners::<E>(BTreeMap::new()));
        let known = self.event_types.iter_mut().find(|known| known.info.is_same_type(&info));
        known.expect("a type with a queue is registered").listener_ops = Some(ListenerOps {
            end_frame: |world| record_frame::<E>(world, None),
            forget: |world, name| _ = world.resource_mut::<Listeners<E>>().0.remove(name),
        });
    }
}
