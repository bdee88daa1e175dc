//! Events: typed messages from one system to others, or to the host.
//!
//! Each event type has a *queue*: one list of the events that were sent, and a *cursor* for each
//! reader that says how far it has read. An event is dropped once every reader has passed it. So a
//! reader that does not run in every frame, such as a system in the fixed step, misses nothing.
//! Readers are known by name, which is how a cursor finds its system again after a load.
//!
//! | Module | Job |
//! |---|---|
//! | `queue` | One type's events and cursors |
//! | `params` | The system parameters, and their use in jobs |
//! | `heard` | Tells a host of each event once, even if its frame is replayed |
//! | `saved` | A queue in saves and snapshots |

mod heard;
mod params;
mod queue;
mod saved;

use std::sync::Arc;
use std::{fmt, slice};

use dotwork_storage::{ColdSort, Descriptor, TypeInfo, Values};
use heard::ListenerOps;
pub use heard::{EventStatus, Heard};
pub use params::{EventReader, EventWriter, RecentEvents};
pub use queue::EventBatch;
pub(crate) use queue::{EventCursors, SentEvents};
pub(crate) use saved::{PARTS, agreed_part};

use crate::{Loaded, World};

/// A message from one system to others. Derive it.
///
/// `#[event(..)]` takes `opaque`, `transient`, `name` and `migrate`, as `#[component(..)]` does. A
/// save holds the events that a reader has yet to read.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Event)]
/// struct Scored { points: u32 }
/// struct Total(u32);
///
/// fn kick(mut scores: EventWriter<Scored>) { scores.send(Scored { points: 3 }); }
///
/// fn add_up(scores: EventReader<Scored>, mut total: ResMut<Total>) {
///     total.0 += scores.read().map(|scored| scored.points).sum::<u32>();
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Total(0));
/// world.add_system(kick).add_system(add_up).update(0.1).unwrap();
/// assert_eq!(world.resource::<Total>().0, 3);
/// ```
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
/// use dotwork::prelude::*;
///
/// #[derive(Event)]
/// struct Bounce;
///
/// fn play_sounds(bounces: EventReader<Bounce>) {}
///
/// let mut world = World::new();
/// world.add_system(play_sounds.disabled());
/// (0..20_000).for_each(|_| world.send(Bounce));
/// (0..2).for_each(|_| world.update(0.1).unwrap());
/// assert_eq!(&*world.event_backlogs()[0].reader, "play_sounds");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EventBacklog {
    /// The name of the event type.
    pub event: Arc<str>,
    /// The name of the system, or the one that was given to [`World::read_events`].
    pub reader: Arc<str>,
    /// How many events from before the previous frame this reader has not read.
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

/// An event type that the world has registered. The functions are instantiated for the type, so
/// that the world can work on all queues in one loop without knowing their types.
#[derive(Clone)]
pub(crate) struct EventType {
    pub info: Arc<TypeInfo>,
    pub begin_frame: fn(&mut World),
    pub forget_reader: fn(&mut World, &str),
    pub send_all: fn(&mut World, Values),
    list_backlogs: fn(&World, &mut Vec<EventBacklog>),
    skip_spectators: fn(&World),
    forget_readers_made_after: fn(&mut World, Option<u64>),
    /// `None` until a host listens to the type.
    listener_ops: Option<ListenerOps>,
}

impl World {
    /// Sends an event, from the host or an exclusive system. Other systems use an [`EventWriter`].
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Event)]
    /// struct FirePressed;
    ///
    /// fn shoot(presses: EventReader<FirePressed>, mut commands: Commands) {
    ///     presses.read().for_each(|_| _ = commands.spawn(()));
    /// }
    ///
    /// let mut world = World::new();
    /// world.add_system(shoot);
    /// world.send(FirePressed);
    /// world.update(0.1).unwrap();
    /// assert_eq!(world.entity_count(), 1);
    /// ```
    #[track_caller]
    pub fn send<E: Event>(&mut self, event: E) {
        self.sent_events().push(event);
    }

    /// The events that `reader` has not had yet. This is for the host or an exclusive system, and
    /// any name makes a reader.
    ///
    /// The first call under a name gives the events of this frame and the last. From then on,
    /// events are kept until that reader has had them. If the world rolls back, the host should use
    /// [`hear_events`](Self::hear_events).
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Event)]
    /// struct Explosion { size: u32 }
    ///
    /// let mut world = World::new();
    /// world.add_system(|mut blasts: EventWriter<Explosion>| blasts.send(Explosion { size: 4 }));
    /// world.update(0.1).unwrap();
    /// assert_eq!(world.read_events::<Explosion>("audio").next().unwrap().size, 4);
    /// assert_eq!(world.read_events::<Explosion>("audio").count(), 0);
    /// assert_eq!(world.read_events::<Explosion>("camera").count(), 1);
    /// ```
    pub fn read_events<E: Event>(&mut self, reader: &str) -> slice::Iter<'_, E> {
        self.read_events_as(reader, false)
    }

    /// As [`read_events`](Self::read_events), but old events are not kept for this reader. It gets
    /// only those of this frame and the last that it has not had, as [`RecentEvents`] does.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Event)]
    /// struct Footstep;
    ///
    /// let mut world = World::new();
    /// assert_eq!(world.read_recent_events::<Footstep>("audio").count(), 0);
    /// world.send(Footstep); // Nobody reads this one in time.
    /// (0..3).try_for_each(|_| world.update(0.02))?;
    /// world.send(Footstep);
    /// assert_eq!(world.read_recent_events::<Footstep>("audio").count(), 1);
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn read_recent_events<E: Event>(&mut self, reader: &str) -> slice::Iter<'_, E> {
        self.read_events_as(reader, true)
    }

    fn read_events_as<E: Event>(&mut self, reader: &str, skips: bool) -> slice::Iter<'_, E> {
        let sent = self.sent_events::<E>().len();
        let is_spectator =
            !self.schedule.is_running() || self.schedule.name_only_presents(&self.host.name);
        let made_in = (!is_spectator).then(|| self.time().frame());
        let cursor = self.event_queue::<E>().subscribe_in(reader, made_in);
        let next = cursor.set_spectator(is_spectator).set_skipping(skips).advance_to(sent);
        self.resource::<SentEvents<E>>().0[next..].iter()
    }

    /// The readers for which more than [`EventBacklog::LIMIT`] old events wait, by event type and
    /// name. Ask now and then: a reader that never runs is the usual cause of a save that keeps growing.
    pub fn event_backlogs(&self) -> Vec<EventBacklog> {
        let mut backlogs = Vec::new();
        self.event_types.iter().for_each(|known| (known.list_backlogs)(self, &mut backlogs));
        backlogs.cold_sort_by(|a, b| (&a.event, &a.reader).cmp(&(&b.event, &b.reader)));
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
            if let Some(listener_ops) = self.event_types[index].listener_ops {
                (listener_ops.forget)(self, reader);
            }
        }
    }

    /// Records the frame's events for the host's listeners. If the frame was a replay, the readers
    /// of the host and of presentation skip its events, because they had them when it first ran.
    #[inline]
    pub(crate) fn end_frame_of_events(&mut self) {
        for index in 0..self.event_types.len() {
            if let Some(listener_ops) = self.event_types[index].listener_ops {
                (listener_ops.end_frame)(self);
            }
            if self.is_replaying() {
                (self.event_types[index].skip_spectators)(self);
            }
        }
    }

    /// After a restore, forgets the named readers that systems made in frames which have been
    /// undone. Such a reader would otherwise hold on to events, and get more when its frame runs
    /// again than it did the first time.
    pub(crate) fn forget_later_event_readers(&mut self, source: Loaded<'_>) {
        let frame = (source == Loaded::Snapshot).then(|| self.time().frame());
        for index in 0..self.event_types.len() {
            (self.event_types[index].forget_readers_made_after)(self, frame);
        }
    }

    /// The cursors of an event type, which is registered if it is new.
    #[track_caller]
    pub(crate) fn event_queue<E: Event>(&mut self) -> &mut EventCursors<E> {
        if self.try_resource::<EventCursors<E>>().is_none() {
            self.register_event::<E>();
        }
        self.resource_mut()
    }

    /// The events of a type that are kept, oldest first.
    #[track_caller]
    pub(crate) fn sent_events<E: Event>(&mut self) -> &mut Vec<E> {
        if self.try_resource::<SentEvents<E>>().is_none() {
            self.register_event::<E>();
        }
        &mut self.resource_mut::<SentEvents<E>>().0
    }

    /// Makes the queue of `E`, and adds it to saves and snapshots.
    #[cold]
    #[track_caller]
    fn register_event<E: Event>(&mut self) {
        let info = Arc::new(E::descriptor().into_detached_info());
        assert!(
            self.event_types.iter().all(|known| known.info.name() != info.name()),
            "`{}` is the name of two event types; give one `#[event(name = \"..\")]`",
            info.name()
        );
        self.insert_resource(EventCursors::<E>::new(info.clone()));
        self.insert_resource(SentEvents::<E>(Vec::new()));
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
                backlogs.extend(world.resource::<EventCursors<E>>().backlogs());
            },
            skip_spectators: |world| {
                let (queue, sent) =
                    (world.resource::<EventCursors<E>>(), world.resource::<SentEvents<E>>());
                queue.skip_spectators(sent.0.len(), |name| world.schedule.name_only_presents(name));
            },
            forget_readers_made_after: |world, frame| {
                world.event_queue::<E>().forget_made_after(frame);
            },
            listener_ops: None,
        });
        self.add_part_handler(saved::part_handler::<E>(info));
    }
}
