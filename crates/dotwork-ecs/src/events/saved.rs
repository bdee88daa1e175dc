//! A queue of events in saves, snapshots and checksums.
//!
//! Each event type is one part of the world's state, which holds the cursors and then the events.
//! Two functions here work on that encoding directly, because they have to handle event types that
//! this program has not registered.

use std::sync::Arc;

use dotwork_macros::Data;
use dotwork_storage::{Data, DataError, Decoder, Encoder, Field, Shape, TypeInfo, Values};

use super::{Event, EventCursors, SentEvents};
use crate::state::{PartHandler, RestoreAction, StatePart};
use crate::{BoxError, World};

/// How the name of each queue's part begins.
pub(crate) const PARTS: &str = "events/";

/// All of a queue but its events, as files hold it.
#[derive(Data, Default)]
struct SavedCursors {
    old: usize,
    readers: Vec<(Arc<str>, usize)>,
}

pub(super) fn part_handler<E: Event>(info: Arc<TypeInfo>) -> PartHandler {
    let name = format!("{PARTS}{}", info.name());
    PartHandler::new(name, capture::<E>, move |_, part| prepare::<E>(part, &info))
}

fn capture<E: Event>(world: &World) -> Result<Option<(Shape, Encoder)>, BoxError> {
    let (queue, SentEvents(events)) =
        (world.resource::<EventCursors<E>>(), world.resource::<SentEvents<E>>());
    let info = queue.info();
    let unread = queue.readers.values().any(|cursor| cursor.next() < events.len());
    // A queue with no events is usually left out. A parameter's cursor is made again when its
    // system is added, but a reader by name gets one only when it reads. A world that loads the
    // save must know of that reader, or it would drop events that this world keeps for it.
    let has_named_reader = queue.readers.values().any(|cursor| cursor.is_named_by_system);
    let is_needed = !events.is_empty() || has_named_reader;
    if !is_needed || info.is_transient() || info.shape().is_none() && !unread {
        return Ok(None);
    }
    let list = Field::new("events", Shape::List(Box::new(info.require_shape()?.clone())));
    let readers = queue.readers.iter().map(|(name, cursor)| (name.clone(), cursor.next()));
    let mut output = Encoder::new();
    output.write(&SavedCursors { old: queue.old, readers: readers.collect() });
    output.write_len(events.len());
    info.encode_slice(events, &mut output)?;
    Ok(Some((Shape::Struct(vec![Field::of::<SavedCursors>("cursors"), list]), output)))
}

fn prepare<E: Event>(
    part: Option<&StatePart>,
    info: &Arc<TypeInfo>,
) -> Result<RestoreAction, BoxError> {
    let (cursors, events) = match part {
        Some(part) => decode::<E>(part, info)?,
        None => (SavedCursors::default(), Vec::new()),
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

fn decode<E: Event>(
    part: &StatePart,
    info: &Arc<TypeInfo>,
) -> Result<(SavedCursors, Vec<E>), BoxError> {
    let StoredQueue { cursors, event, count, mut input } = StoredQueue::open(part)?;
    let events = Values::decode_from(info, event, count, &mut input)?;
    input.finish()?;
    Ok((cursors, events.into_vec().expect("the values were decoded as this type")))
}

/// A queue's part, read up to its first event.
struct StoredQueue<'a> {
    cursors: SavedCursors,
    event: &'a Shape,
    count: usize,
    input: Decoder<'a>,
}

impl<'a> StoredQueue<'a> {
    fn open(part: &'a StatePart) -> Result<Self, DataError> {
        let fields = if let Shape::Struct(fields) = &part.shape { &fields[..] } else { &[] };
        let shapes: Vec<&Shape> = fields.iter().map(Field::shape).collect();
        let event = match shapes[..] {
            [cursors, Shape::List(event)] if *cursors == SavedCursors::shape() => event,
            _ => return Err(DataError::new("it is not a queue of events")),
        };
        let mut input = part.data.decoder();
        let (cursors, count) = (input.read::<SavedCursors>()?, input.read_len()?);
        if cursors.old > count || cursors.readers.iter().any(|&(_, next)| next > count) {
            return Err(DataError::new("a reader is past the last event"));
        }
        Ok(Self { cursors, event, count, input })
    }

    /// Drops the events from before this frame that every reader has passed.
    fn drop_passed(&mut self) -> Result<(), DataError> {
        let SavedCursors { old, readers } = &mut self.cursors;
        let passed = readers.iter().map(|&(_, next)| next).fold(*old, usize::min);
        readers.iter_mut().for_each(|(_, next)| *next -= passed);
        (*old, self.count) = (*old - passed, self.count - passed);
        self.event.skip(passed, &mut self.input)
    }

    /// Encodes the queue again. `part` is the one that it was opened from.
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

/// A queue's part of a checksum: this frame's events, and those that are still unread by a reader
/// whose name passes `counts`. The host and presentation must not count, because they read at
/// different times on each peer.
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
    /// Drops the old events of restored queues whose types this world has not registered yet. They
    /// must age here as they do in the world that saved them, or the checksums of the two would
    /// differ.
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
