//! Typed events. Each reader has a cursor in the type's queue, and an event stays until every reader
//! has passed it, so one that runs only on fixed steps misses nothing.

use std::cell::Cell;
use std::slice;
use std::sync::Arc;

use dotwork_macros::Data;
use dotwork_storage::{Data, DataError, Descriptor, Encoder, Field, Shape, TypeInfo, Values};

use crate::state::{Apply, Keeper, StatePart};
use crate::{BoxError, World};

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

/// One type's events. It is held as a resource.
pub(crate) struct Queue<E> {
    info: Arc<TypeInfo>,
    events: Vec<E>,
    /// How many of the events were sent before this frame began.
    old: usize,
    /// Each reader's name, and the index of its next event.
    readers: Vec<(Arc<str>, Cell<usize>)>,
}

/// All of a queue but its events, as files hold it.
#[derive(Data, Default)]
struct Cursors {
    old: usize,
    readers: Vec<(Arc<str>, usize)>,
}

impl<E> Queue<E> {
    pub fn info(&self) -> &Arc<TypeInfo> {
        &self.info
    }

    /// The cursor of `reader`. A new reader starts at the oldest event that is kept.
    pub fn subscribe(&mut self, reader: &str) -> &Cell<usize> {
        let index = self.readers.iter().position(|(name, _)| **name == *reader);
        let index = index.unwrap_or_else(|| {
            self.readers.push((reader.into(), Cell::new(0)));
            self.readers.len() - 1
        });
        &self.readers[index].1
    }

    pub fn reader(&self, reader: &str) -> Option<EventReader<'_, E>> {
        let (_, next) = self.readers.iter().find(|(name, _)| **name == *reader)?;
        Some(EventReader { events: &self.events, next })
    }

    pub fn writer(&mut self) -> EventWriter<'_, E> {
        EventWriter(&mut self.events)
    }

    /// Drops what every reader has read and has been kept for a whole frame.
    fn begin_frame(&mut self) {
        let done = self.readers.iter().map(|(_, next)| next.get()).fold(self.old, usize::min);
        self.readers.iter().for_each(|(_, next)| next.set(next.get() - done));
        self.old = self.events.len() - done;
        self.events.drain(..done);
    }
}

/// A system parameter that sends events. From a job, use
/// [`CommandBuffer::send`](crate::CommandBuffer::send).
#[derive(Debug)]
pub struct EventWriter<'w, E>(&'w mut Vec<E>);

impl<E> EventWriter<'_, E> {
    /// Sends an event. Later systems can read it in this frame, and earlier ones in the next.
    #[inline]
    pub fn send(&mut self, event: E) {
        self.0.push(event);
    }
}

/// A system parameter that gives each event exactly once. Events wait for it while its system is
/// disabled or does not read.
#[derive(Debug)]
pub struct EventReader<'w, E> {
    events: &'w [E],
    next: &'w Cell<usize>,
}

impl<'w, E> EventReader<'w, E> {
    /// The events sent since the last call, oldest first.
    pub fn read(&self) -> slice::Iter<'w, E> {
        self.events[self.next.replace(self.events.len())..].iter()
    }

    /// Whether [`read`](Self::read) would give nothing.
    pub fn is_empty(&self) -> bool {
        self.next.get() == self.events.len()
    }
}

/// What the world can do with an event type without naming it.
#[derive(Clone)]
pub(crate) struct EventType {
    pub info: Arc<TypeInfo>,
    pub begin_frame: fn(&mut World),
    pub forget_reader: fn(&mut World, &str),
    pub send_all: fn(&mut World, Values),
}

impl World {
    /// Sends an event.
    pub fn send<E: Event>(&mut self, event: E) {
        self.event_queue().events.push(event);
    }

    /// The events that `reader` has not yet been given. Any name makes a reader, for a host or an
    /// exclusive system. Its first call gives those of this frame and the last; from then on, events
    /// wait for it.
    pub fn read_events<E: Event>(&mut self, reader: &str) -> slice::Iter<'_, E> {
        let queue = self.event_queue::<E>();
        let sent = queue.events.len();
        let next = queue.subscribe(reader).replace(sent);
        queue.events[next..].iter()
    }

    /// Sends events of a type that the world has registered.
    pub(crate) fn send_value(&mut self, events: Values) {
        let known = self.event_types.iter().find(|known| known.info.is_same_type(events.info()));
        if let Some(send_all) = known.map(|known| known.send_all) {
            send_all(self, events);
        }
    }

    /// Stops keeping events for `reader`.
    pub fn forget_event_reader(&mut self, reader: &str) {
        for index in 0..self.event_types.len() {
            (self.event_types[index].forget_reader)(self, reader);
        }
    }

    #[track_caller]
    pub(crate) fn event_queue<E: Event>(&mut self) -> &mut Queue<E> {
        if self.try_resource::<Queue<E>>().is_none() {
            self.register_event::<E>();
        }
        self.resource_mut()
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
        self.insert_resource(Queue::<E> {
            info: info.clone(),
            events: Vec::new(),
            old: 0,
            readers: Vec::new(),
        });
        self.event_types.push(EventType {
            info: info.clone(),
            begin_frame: |world| world.resource_mut::<Queue<E>>().begin_frame(),
            forget_reader: |world, reader| {
                world.resource_mut::<Queue<E>>().readers.retain(|(name, _)| **name != *reader);
            },
            send_all: |world, events| {
                world.event_queue::<E>().events.extend(events.into_vec().into_iter().flatten());
            },
        });
        self.keep(Keeper::new(
            format!("events/{}", info.name()),
            |world| capture(world.resource::<Queue<E>>()),
            move |_, part| prepare::<E>(part, &info),
        ));
    }
}

fn capture<E: Event>(queue: &Queue<E>) -> Result<Option<(Shape, Encoder)>, BoxError> {
    let info = &queue.info;
    let unread = queue.readers.iter().any(|(_, next)| next.get() < queue.events.len());
    if queue.events.is_empty() || info.is_transient() || info.shape().is_none() && !unread {
        return Ok(None);
    }
    let events = Field::new("events", Shape::List(Box::new(info.require_shape()?.clone())));
    let readers = queue.readers.iter().map(|(name, next)| (name.clone(), next.get())).collect();
    let mut output = Encoder::new();
    output.write(&Cursors { old: queue.old, readers });
    output.write_len(queue.events.len());
    info.encode_slice(&queue.events, &mut output)?;
    Ok(Some((Shape::Struct(vec![Field::of::<Cursors>("cursors"), events]), output)))
}

fn prepare<E: Event>(part: Option<&StatePart>, info: &Arc<TypeInfo>) -> Result<Apply, BoxError> {
    let (cursors, events) = match part {
        Some(part) => decode::<E>(part, info)?,
        None => (Cursors::default(), Vec::new()),
    };
    Ok(Box::new(move |world| {
        let queue = world.resource_mut::<Queue<E>>();
        queue.readers.iter().for_each(|(_, next)| next.set(0));
        cursors.readers.iter().for_each(|(name, next)| queue.subscribe(name).set(*next));
        (queue.old, queue.events) = (cursors.old, events);
    }))
}

fn decode<E: Event>(part: &StatePart, info: &Arc<TypeInfo>) -> Result<(Cursors, Vec<E>), BoxError> {
    let fields = if let Shape::Struct(fields) = &part.shape { &fields[..] } else { &[] };
    let shapes: Vec<&Shape> = fields.iter().map(Field::shape).collect();
    let stored = match shapes[..] {
        [cursors, Shape::List(event)] if *cursors == Cursors::shape() => event,
        _ => return Err(DataError::new("it is not a queue of events").into()),
    };
    let mut input = part.data.decoder();
    let (cursors, count) = (input.read::<Cursors>()?, input.read_len()?);
    let events = Values::decode_from(info, stored, count, &mut input)?;
    input.finish()?;
    if cursors.old > count || cursors.readers.iter().any(|&(_, next)| next > count) {
        return Err(DataError::new("a reader is past the last event").into());
    }
    Ok((cursors, events.into_vec().expect("the values were decoded as this type")))
}
