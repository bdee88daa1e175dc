//! Game objects in saves and snapshots.
//!
//! They hold each object's flags, each behaviour's serialized fields and how far it has come, and
//! the input. Restoring calls no callback. What cannot be held stops the capture, by name.

mod restore;
mod values;

use std::collections::BTreeMap;
use std::sync::Arc;

use dotwork_ecs::{BoxError, Data, Entity, World};
use dotwork_transform::LocalTransform;
use values::Token;

use crate::runtime::{Doomed, Id, Progress, Runtime};
use crate::{GameObject, Input};

/// Entities are held as their bits: a restore keeps every handle, and some of these are dead.
#[derive(Data, Default)]
struct Saved {
    /// In the order that breaks ties.
    types: Vec<SavedType>,
    objects: Vec<SavedObject>,
    /// Objects, or behaviours by their places among their objects'.
    doomed: Vec<(u64, Option<u32>)>,
    delayed: Vec<(u64, f64)>,
    prefabs: BTreeMap<String, Vec<u64>>,
    startups_done: [u32; 2],
    latest_coroutine: u64,
    input: Input,
}

#[derive(Data)]
struct SavedType {
    name: String,
    /// In the order made.
    behaviours: Vec<SavedBehaviour>,
}

#[derive(Data)]
struct SavedBehaviour {
    entity: u64,
    /// Its place among its object's behaviours.
    place: u32,
    serial: u32,
    progress: Progress,
    fields: Vec<Token>,
}

#[derive(Data)]
struct SavedObject {
    entity: u64,
    name: Option<Arc<str>>,
    is_active_self: bool,
    is_active: bool,
    is_doomed: bool,
    next_serial: u32,
    last_transform: Option<LocalTransform>,
}

pub(crate) fn install(world: &mut World) {
    world.persist_checked("game objects", capture, restore::check, restore::apply);
}

fn capture(world: &World) -> Result<Option<Saved>, BoxError> {
    let Some(runtime) = Runtime::of(world) else { return Ok(None) };
    if let Some(owner) = runtime.coroutines.first_owner() {
        let owner = describe(world, runtime, owner);
        return Err(format!("{owner} has a coroutine running, which cannot be captured; let it finish or stop it first").into());
    }
    if let Some(entity) = runtime.contacts.first_receiver() {
        let object = GameObject::from(entity).label(world);
        return Err(format!(
            "a contact for {object} has not been delivered; capture between frames"
        )
        .into());
    }
    let objects = runtime.entities().into_iter().map(|entity| {
        let object = &runtime.objects[&entity];
        SavedObject {
            entity: entity.to_bits(),
            name: object.name.clone(),
            is_active_self: object.is_active_self,
            is_active: object.is_active,
            is_doomed: object.is_doomed,
            next_serial: object.next_serial,
            last_transform: Some(object.last_transform)
                .filter(|&it| it != LocalTransform::IDENTITY),
        }
    });
    let doomed = runtime.doomed.iter().map(|&doomed| match doomed {
        Doomed::Object(entity) => (entity.to_bits(), None),
        Doomed::Behaviour(id) => (id.entity.to_bits(), Some(place_of(runtime, id))),
    });
    let bits = |entities: &Vec<Entity>| entities.iter().map(|it| it.to_bits()).collect();
    Ok(Some(Saved {
        types: runtime
            .seniority
            .iter()
            .map(|&it| capture_type(world, runtime, it))
            .collect::<Result<_, _>>()?,
        objects: objects.collect(),
        doomed: doomed.collect(),
        delayed: runtime.delayed.all().map(|(entity, due)| (entity.to_bits(), due)).collect(),
        prefabs: runtime.prefabs.iter().map(|(file, all)| (file.to_string(), bits(all))).collect(),
        startups_done: runtime.startups.done,
        latest_coroutine: runtime.coroutines.latest,
        input: world.try_resource().cloned().unwrap_or_default(),
    }))
}

fn capture_type(world: &World, runtime: &Runtime, index: usize) -> Result<SavedType, String> {
    let (kind, mut behaviours) = (&runtime.kinds[index], Vec::new());
    let column = (kind.column)(world);
    for (column, row) in column.into_iter().flat_map(|it| (0..it.len()).map(move |row| (it, row))) {
        let id = column.row(row).id(index);
        let Some((_, attached)) = runtime.find(id) else { continue };
        let refuse =
            |why: String| format!("{} cannot be captured: {why}", describe(world, runtime, id));
        if let Some(field) = column.unsaved_field(row) {
            return Err(refuse(format!(
                "its field `{field}` is not serialized; use `#[field(hidden)]` in place of `skip`, \
                 or set `SKIPPED_FIELDS_ARE_TRANSIENT`"
            )));
        }
        let fields =
            column.values(row).ok_or_else(|| "it is running; capture between frames".to_owned());
        behaviours.push(SavedBehaviour {
            entity: id.entity.to_bits(),
            place: place_of(runtime, id),
            serial: id.serial,
            progress: attached.progress,
            fields: fields.and_then(values::flatten).map_err(refuse)?,
        });
    }
    let name = kind.name.to_owned();
    if !behaviours.is_empty() && runtime.kinds.iter().filter(|it| it.name == name).count() > 1 {
        return Err(format!(
            "two behaviour types are called `{name}`; rename one with `#[fields(name = \"...\")]`"
        ));
    }
    Ok(SavedType { name, behaviours })
}

fn place_of(runtime: &Runtime, id: Id) -> u32 {
    let ids = runtime.objects.get(&id.entity).into_iter().flat_map(|object| object.ids());
    ids.take_while(|&other| other != id).count() as u32
}

fn describe(world: &World, runtime: &Runtime, id: Id) -> String {
    format!("`{}` on {}", runtime.kinds[id.kind].name, GameObject::from(id.entity).label(world))
}
