//! A queue of events in saves, snapshots and checksums.

use std::sync::Arc;

use dotwork_macros::Data;
use dotwork_storage::{Data, DataError, Decoder, Encoder, Field, Shape, TypeInfo, Values};

use super::{Event, Queue, Sent};
use crate::state::{Keeper, RestoreAction, StatePart};
use crate::{BoxError, World};

/// How the name of each queue's part begins.
pub(crate) const PARTS: &str = "events/";

/// All of a queue but its events, as files hold it.
#[derive(Data, Default)]
struct Cursors {
    old: usize,
    readers: Vec<(Arc<str>, usize)>,
}

pub(super) fn keeper<E: Event>(info: Arc<TypeInfo>) -> Keeper {
    let name = format!("{PARTS}{}", info.name());
    Keeper::new(name, capture::<E>, move |_, part| prepare::<E>(part, &info))
}

fn capture<E: Event>(world: &World) -> Result<Option<(Shape, Encoder)>, BoxError> {
    let (queue, Sent(events)) = (world.resource::<Queue<E>>(), world.resource::<Sent<E>>());
    let info = queue.info();
    let unread = queue.readers.values().any(|cursor| cursor.next() < events.len());
    // A parameter subscribes when its system is added, but a reader by name only when it reads. A
    // world that loads the save must know of it, or would drop the events that wait for it here.
    let has_named_reader = queue.readers.values().any(|cursor| cursor.is_named_by_system);
    let is_needed = !events.is_empty() || has_named_reader;
    if !is_needed || info.is_transient() || info.shape().is_none() && !unread {
        return Ok(None);
    }
    let list = Field::new("events", Shape::List(Box::new(info.require_shape()?.clone())));
    let readers = queue.readers.iter().map(|(name, cursor)| (name.clone(), cursor.next()));
    let mut output = Encoder::new();
    output.write(&Cursors { old: queue.old, readers: readers.collect() });
    output.write_len(events.len());
    info.encode_slice(events, &mut output)?;
    Ok(Some((Shape::Struct(vec![Field::of::<Cursors>("cursors"), list]), output)))
}

fn prepare<E: Event>(
    part: Option<&StatePart>,
    info: &Arc<TypeInfo>,
) -> Result<RestoreAction, BoxError> {
    let (cursors, events) = match part {
        Some(part) => decode::<E>(part, info)?,
        None => (Cursors::default(), Vec::new()),
    };
    Ok(Box::new(move |world| {
        let queue = world.event_queue::<E>();
        (queue.old, queue.overdue) = (cursors.old, 0);
        queue.readers.values().for_each(|cursor| _ = cursor.advance_to(0));
        for (name, next) in cursors.readers {
            queue.readers.entry(name).or_default().advance_to(next);
        }
        *world.sent_events() = events;
    }))
}

fn decode<E: Event>(part: &StatePart, info: &Arc<TypeInfo>) -> Result<(Cursors, Vec<E>), BoxError> {
    let StoredQueue { cursors, event, count, mut input } = StoredQueue::open(part)?;
    let events = Values::decode_from(info, event, count, &mut input)?;
    input.finish()?;
    Ok((cursors, events.into_vec().expect("the values were decoded as this type")))
}

/// A queue's part, read up to its first event.
struct StoredQueue<'a> {
    cursors: Cursors,
    event: &'a Shape,
    count: usize,
    input: Decoder<'a>,
}

impl<'a> StoredQueue<'a> {
    fn open(part: &'a StatePart) -> Result<Self, DataError> {
        let fields = if let Shape::Struct(fields) = &part.shape { &fields[..] } else { &[] };
        let shapes: Vec<&Shape> = fields.iter().map(Field::shape).collect();
        let event = match shapes[..] {
            [cursors, Shape::List(event)] if *cursors == Cursors::shape() => event,
            _ => return Err(DataError::new("it is not a queue of events")),
        };
        let mut input = part.data.decoder();
        let (cursors, count) = (input.read::<Cursors>()?, input.read_len()?);
        if cursors.old > count || cursors.readers.iter().any(|&(_, next)| next > count) {
            return Err(DataError::new("a reader is past the last event"));
        }
        Ok(Self { cursors, event, count, input })
    }

    /// Drops the events from before this frame that every reader has passed.
    fn drop_passed(&mut self) -> Result<(), DataError> {
        let Cursors { old, readers } = &mut self.cursors;
        let passed = readers.iter().map(|&(_, next)| next).fold(*old, usize::min);
        readers.iter_mut().for_each(|(_, next)| *next -= passed);
        (*old, self.count) = (*old - passed, self.count - passed);
        self.event.skip(passed, &mut self.input)
    }

    /// What `part`, from which it was opened, has become.
    fn into_part(self, part: &StatePart) -> StatePart {
        let mut output = Encoder::new();
        output.write(&self.cursors);
        output.write_len(self.count);
        output.write_bytes(self.input.remaining());
        let mut data = output.finish();
        data.blobs = part.data.blobs.clone();
        StatePart { name: part.name.clone(), shape: part.shape.clone(), data }
    }
}

/// A queue's part of a checksum: this frame's events, and those that a reader which passes `counts`
/// has yet to read. The host and presentation read at other times on each peer, and hold back other
/// events.
pub(crate) fn agreed_part(
    part: &StatePart,
    counts: impl Fn(&str) -> bool,
) -> Result<Option<StatePart>, DataError> {
    let mut queue = StoredQueue::open(part)?;
    queue.cursors.readers.retain(|(reader, next)| *next < queue.count && counts(reader));
    queue.drop_passed()?;
    Ok((queue.count > 0).then(|| queue.into_part(part)))
}

impl World {
    /// Starts a frame for the restored queues of event types that this world has not met. Their
    /// events must grow old here as they do in the world that saved them.
    pub(crate) fn age_unclaimed_events(&mut self) {
        let unclaimed = self.persistence.unclaimed.iter_mut();
        for part in unclaimed.filter(|part| part.name.starts_with(PARTS)) {
            // A damaged queue is reported when its type claims it.
            let Ok(mut queue) = StoredQueue::open(part) else { continue };
            if queue.count > 0 && queue.drop_passed().is_ok() {
                queue.cursors.old = queue.count;
                *part = queue.into_part(part);
            }
        }
    }
}
