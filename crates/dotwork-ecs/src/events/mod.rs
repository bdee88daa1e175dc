//! Typed events. Each reader has a cursor in the type's queue, and an event stays until every reader
//! has passed it, so one that runs only on fixed steps misses nothing.
//!
//! | Module | Job |
//! |---|---|
//! | `queue` | One type's events and cursors |
//! | `params` | The system parameters, and their use in jobs |
//! | `heard` | Events for a host, once each whatever is rolled back |
//! | `saved` | A queue in saves and snapshots |

mod heard;
mod params;
mod queue;
mod saved;

use std::sync::Arc;
use std::{fmt, slice};

use dotwork_storage::{Descriptor, TypeInfo, Values};
use heard::Listening;
pub use heard::{EventStatus, Heard};
pub use params::{EventReader, EventWriter, RecentEvents};
pub use queue::EventBatch;
pub(crate) use queue::{Queue, Sent};
pub(crate) use saved::{PARTS, agreed_part};

use crate::{Loaded, World};

/// A message from one system to others. Derive it.
///
/// `#[event(..)]` takes `opaque`, `transient`, `name` and `migrate`, as `#[component(..)]` does. A
/// save holds the events that a reader has yet to read.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an event",
    note = "add `#[derive(Event)]` to the type"
)]
pub trait Event: Send + Sync + Sized + 'static {
    /// The type's name and schema.
    fn descriptor() -> Descriptor<Self>;
}

/// A reader that has fallen far behind, from [`World::event_backlogs`]. Its events take memory, and
/// go into every save and snapshot.
///
/// ```
/// # extern crate self as dotwork; use dotwork_ecs::*;
/// #[derive(Event)]
/// struct Bounce;
///
/// fn play_sounds(bounces: EventReader<Bounce>) {}
/// # fn main() {
/// let mut world = World::new();
/// world.add_system(play_sounds.disabled());
/// (0..20_000).for_each(|_| world.send(Bounce));
/// (0..2).for_each(|_| world.update(0.1).unwrap());
/// assert_eq!(&*world.event_backlogs()[0].reader, "play_sounds");
/// # }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EventBacklog {
    /// The name of the event type.
    pub event: Arc<str>,
    /// The name of the system, or the one that was given to [`World::read_events`].
    pub reader: Arc<str>,
    /// How many events are kept only because this reader or another has not read them.
    pub overdue: usize,
}

impl EventBacklog {
    /// A reader is reported once more than this many events from before the previous frame wait for it.
    pub const LIMIT: usize = 10_000;
}

impl fmt::Display for EventBacklog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { event, reader, overdue } = self;
        write!(
            f,
            "{overdue} old `{event}` events are kept for `{reader}`, which does not read them; \
             let it read, or have it skip what it misses with `RecentEvents`"
        )
    }
}

/// What the world can do with an event type without naming it.
#[derive(Clone)]
pub(crate) struct EventType {
    pub info: Arc<TypeInfo>,
    pub begin_frame: fn(&mut World),
    pub forget_reader: fn(&mut World, &str),
    pub send_all: fn(&mut World, Values),
    list_backlogs: fn(&World, &mut Vec<EventBacklog>),
    skip_onlookers: fn(&World),
    forget_readers_made_after: fn(&mut World, Option<u64>),
    /// `None` until a host listens to the type.
    listening: Option<Listening>,
}

impl World {
    /// Sends an event.
    #[track_caller]
    pub fn send<E: Event>(&mut self, event: E) {
        self.sent_events().push(event);
    }

    /// The events that `reader` has not yet been given. Any name makes a reader, for a host or an
    /// exclusive system. Its first call gives those of this frame and the last; from then on, events
    /// wait for it. A host whose world rolls back wants [`hear_events`](Self::hear_events).
    pub fn read_events<E: Event>(&mut self, reader: &str) -> slice::Iter<'_, E> {
        self.read_events_as(reader, false)
    }

    /// As [`read_events`](Self::read_events), for a reader that events do not wait for. It gets
    /// those of this frame and the last that it has not had, as [`RecentEvents`] does.
    pub fn read_recent_events<E: Event>(&mut self, reader: &str) -> slice::Iter<'_, E> {
        self.read_events_as(reader, true)
    }

    fn read_events_as<E: Event>(&mut self, reader: &str, skips: bool) -> slice::Iter<'_, E> {
        let sent = self.sent_events::<E>().len();
        let is_onlooker =
            !self.schedule.is_running() || self.schedule.name_only_presents(&self.host.name);
        let made_in = (!is_onlooker).then(|| self.time().frame());
        let subscription = self.event_queue::<E>().subscribe_in(reader, made_in);
        let next = subscription.set_onlooker(is_onlooker).set_skipping(skips).advance_to(sent);
        self.resource::<Sent<E>>().0[next..].iter()
    }

    /// The readers for which more than [`EventBacklog::LIMIT`] old events wait, by event type and
    /// name. Ask now and then: a reader that never runs is the usual cause of a save that keeps growing.
    pub fn event_backlogs(&self) -> Vec<EventBacklog> {
        let mut backlogs = Vec::new();
        self.event_types.iter().for_each(|known| (known.list_backlogs)(self, &mut backlogs));
        backlogs.sort_by(|a, b| (&a.event, &a.reader).cmp(&(&b.event, &b.reader)));
        backlogs
    }

    /// Sends events of a type that the world has registered.
    pub(crate) fn send_value(&mut self, events: Values) {
        let known = self.event_types.iter().find(|known| known.info.is_same_type(events.info()));
        if let Some(send_all) = known.map(|known| known.send_all) {
            send_all(self, events);
        }
    }

    /// Stops keeping events, and [removals](Self::read_removed), for `reader`.
    pub fn forget_event_reader(&mut self, reader: &str) {
        self.forget_removal_reader(reader);
        for index in 0..self.event_types.len() {
            (self.event_types[index].forget_reader)(self, reader);
            if let Some(listening) = self.event_types[index].listening {
                (listening.forget)(self, reader);
            }
        }
    }

    /// Gives listeners the frame's events. If it was a replay, the host's and presentation's readers
    /// skip them.
    #[inline]
    pub(crate) fn end_frame_of_events(&mut self) {
        for index in 0..self.event_types.len() {
            if let Some(listening) = self.event_types[index].listening {
                (listening.end_frame)(self);
            }
            if self.is_replaying() {
                (self.event_types[index].skip_onlookers)(self);
            }
        }
    }

    /// A reader that a system made in a frame that has been rolled back would otherwise hold on to
    /// events, and get more of them when that frame runs again.
    pub(crate) fn forget_later_event_readers(&mut self, source: Loaded<'_>) {
        let frame = (source == Loaded::Snapshot).then(|| self.time().frame());
        for index in 0..self.event_types.len() {
            (self.event_types[index].forget_readers_made_after)(self, frame);
        }
    }

    #[track_caller]
    pub(crate) fn event_queue<E: Event>(&mut self) -> &mut Queue<E> {
        if self.try_resource::<Queue<E>>().is_none() {
            self.register_event::<E>();
        }
        self.resource_mut()
    }

    /// The events of a type that are kept, oldest first.
    #[track_caller]
    pub(crate) fn sent_events<E: Event>(&mut self) -> &mut Vec<E> {
        if self.try_resource::<Sent<E>>().is_none() {
            self.register_event::<E>();
        }
        &mut self.resource_mut::<Sent<E>>().0
    }

    #[cold]
    #[track_caller]
    fn register_event<E: Event>(&mut self) {
        let info = Arc::new(E::descriptor().into_detached_info());
        assert!(
            self.event_types.iter().all(|known| known.info.name() != info.name()),
            "`{}` is the name of two event types; give one `#[event(name = \"..\")]`",
            info.name()
        );
        self.insert_resource(Queue::<E>::new(info.clone()));
        self.insert_resource(Sent::<E>(Vec::new()));
        self.event_types.push(EventType {
            info: info.clone(),
            begin_frame: |world| {
                let sent = world.sent_events::<E>().len();
                let done = world.event_queue::<E>().begin_frame(sent);
                world.sent_events::<E>().drain(..done);
            },
            forget_reader: |world, reader| world.event_queue::<E>().forget(reader),
            send_all: |world, events| {
                world.sent_events::<E>().extend(events.into_vec().into_iter().flatten());
            },
            list_backlogs: |world, backlogs| {
                backlogs.extend(world.resource::<Queue<E>>().backlogs());
            },
            skip_onlookers: |world| {
                let (queue, sent) = (world.resource::<Queue<E>>(), world.resource::<Sent<E>>());
                queue.skip_onlookers(sent.0.len(), |name| world.schedule.name_only_presents(name));
            },
            forget_readers_made_after: |world, frame| {
                world.event_queue::<E>().forget_made_after(frame);
            },
            listening: None,
        });
        self.keep(saved::keeper::<E>(info));
    }
}
