//! A queue of events in saves and snapshots.

use std::sync::Arc;

use dotwork_macros::Data;
use dotwork_storage::{Data, DataError, Encoder, Field, Shape, TypeInfo, Values};

use super::{Event, Queue, Sent};
use crate::state::{Apply, Keeper, StatePart};
use crate::{BoxError, World};

/// All of a queue but its events, as files hold it.
#[derive(Data, Default)]
struct Cursors {
    old: usize,
    readers: Vec<(Arc<str>, usize)>,
}

pub(super) fn keeper<E: Event>(info: Arc<TypeInfo>) -> Keeper {
    let name = format!("events/{}", info.name());
    Keeper::new(name, capture::<E>, move |_, part| prepare::<E>(part, &info))
}

fn capture<E: Event>(world: &World) -> Result<Option<(Shape, Encoder)>, BoxError> {
    let (queue, Sent(events)) = (world.resource::<Queue<E>>(), world.resource::<Sent<E>>());
    let info = queue.info();
    let unread = queue.readers.values().any(|cursor| cursor.next() < events.len());
    if events.is_empty() || info.is_transient() || info.shape().is_none() && !unread {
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

fn prepare<E: Event>(part: Option<&StatePart>, info: &Arc<TypeInfo>) -> Result<Apply, BoxError> {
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
