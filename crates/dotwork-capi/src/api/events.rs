//! Events that the host defines, and readers of those and of removals.

use std::ffi::c_char;
use std::sync::Arc;

use dotwork::ecs::{Blob, Entity, Event, World};
use dotwork::storage::{BlobSet, Decoder, Encoder, Shape, Values};

use crate::boundary::error::{Result, dw_error, dw_status};
use crate::boundary::list::dw_list;
use crate::boundary::pointers::text;
use crate::boundary::values::{dw_component, dw_entity, dw_value};
use crate::state::handle::{ask_world, dw_world, with_world};
use crate::state::types::{HostType, HostTypes};
use crate::state::visit::{dw_chunk, with_chunk};

/// An event of any of the host's types. They share the engine's queue for this one, which is what
/// saves them and rolls them back.
#[derive(Event)]
#[event(name = "dotwork:HostEvent")]
struct HostEvent {
    name: Arc<str>,
    /// The shape of `fields`, so that an event in an old save fits a struct that has changed.
    schema: Blob<Vec<u8>>,
    fields: Vec<u8>,
    /// The entities of the fields, which hold indexes into this instead. Here the engine sees them,
    /// and resolves placeholders.
    entities: Vec<Entity>,
}

/// Makes the world know the queue, so that a save which has such events can fill it.
pub(super) fn install(world: &mut World) {
    _ = world.read_recent_events::<HostEvent>("");
    world.forget_event_reader("");
}

fn schema_of(known: &HostType) -> Result<&Blob<Vec<u8>>> {
    let why = "cannot be an event; only a struct that the host has defined can, and no buffer";
    known.schema.as_ref().ok_or_else(|| known.refuse(why))
}

impl HostEvent {
    /// Needs POINTERS.
    unsafe fn new(types: &HostTypes, event: dw_value) -> Result<Self> {
        let known = types.get(event.component)?;
        let (name, schema) = (known.info.name().clone(), schema_of(known)?.clone());
        // SAFETY: passed on to the caller.
        let (mut value, mut entities) = (unsafe { types.copy(event) }?, Vec::new());
        value.map_entities(&mut |entity| {
            entities.push(entity);
            Entity::from_bits(entities.len() as u64)
        });
        Ok(Self { name, schema, fields: value.to_encoded()?.bytes, entities })
    }

    /// Appends the event's fields, encoded as the type that the host has now.
    fn write_as(&self, known: &HostType, output: &mut Encoder) -> Result {
        let (no_blobs, info) = (BlobSet::default(), &known.info);
        let mut fields = Decoder::new(&self.fields, &no_blobs);
        let mut value = if schema_of(known)?.id() == self.schema.id() {
            Values::decode(info, 1, &mut fields)?
        } else {
            let stored = Shape::read_from(&mut Decoder::new(&self.schema, &no_blobs))?;
            Values::decode_from(info, &stored, 1, &mut fields)?
        };
        // Counting from 1 leaves a field that the stored event lacked null.
        value.map_entities(&mut |number| {
            let index = (number.index() as usize).wrapping_sub(1);
            self.entities.get(index).copied().unwrap_or(Entity::NULL)
        });
        Ok(value.encode(output)?)
    }
}

/// A reader has a place in the queue for each type that it reads.
fn cursor_name(reader: &str, known: &HostType) -> String {
    format!("{}:{reader}/{}", reader.len(), known.info.name())
}

/// Sends an event, whose type is a struct from `dw_component_define`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_event_send(
    world: dw_world,
    event: dw_value,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_world(world, error, |world| {
            world.send(HostEvent::new(HostTypes::of(world), event)?);
            Ok(())
        })
    }
}

/// Defers `dw_event_send`, so that a parallel pass's events arrive in the order of its rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_defer_send(
    chunk: *const dw_chunk,
    event: dw_value,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_chunk(chunk, error, |visit| {
            visit.commands.borrow_mut().send(HostEvent::new(visit.around.types, event)?);
            Ok(())
        })
    }
}

/// Lists the events of one type that `reader` has not had yet, as an aligned array of its struct.
///
/// Any name makes a reader. Its first call gives the events of this frame and the last. From then on
/// events wait for it, in saves and snapshots too, so it must go on reading or be forgotten.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_events_read(
    world: dw_world,
    reader: *const c_char,
    event: dw_component,
    events: *mut dw_list,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        ask_world(world, (events, "events"), error, |world| {
            let known = HostTypes::of(world).get(event)?.clone();
            schema_of(&known)?;
            let all = world.read_events::<HostEvent>(&cursor_name(text(reader, "reader")?, &known));
            let (mut encoded, mut count) = (Encoder::new(), 0);
            for event in all.filter(|event| event.name == *known.info.name()) {
                event.write_as(&known, &mut encoded)?;
                count += 1;
            }
            if count == 0 {
                return Ok(dw_list::of::<u8>([]));
            }
            let values = Values::decode(&known.info, count, &mut encoded.finish().decoder())?;
            let first = values.as_bytes().expect("a run-time type has bytes").as_ptr();
            Ok(dw_list::within(first.cast(), count, values))
        })
    }
}

/// Lists the entities that have lost a component since `reader` last asked, as `dw_entity`: by
/// removal, destruction or unloading. The first call lists none, and from then on they wait for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_removals_read(
    world: dw_world,
    reader: *const c_char,
    component: dw_component,
    entities: *mut dw_list,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        ask_world(world, (entities, "entities"), error, |world| {
            let id = HostTypes::of(world).get(component)?.id;
            let removed = world.read_removed_id(id, text(reader, "reader")?)?;
            Ok(dw_list::of(removed.iter().copied().map(dw_entity::from)))
        })
    }
}

/// Stops keeping events and removals, of any type, for `reader`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_reader_forget(
    world: dw_world,
    reader: *const c_char,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_world(world, error, |world| {
            let reader = text(reader, "reader")?;
            let cursors = HostTypes::of(world).iter().map(|(_, known)| cursor_name(reader, known));
            let names: Vec<String> = cursors.chain([reader.to_owned()]).collect();
            names.iter().for_each(|name| world.forget_event_reader(name));
            Ok(())
        })
    }
}
