//! The records that a save holds of game objects, and how they are made.

use std::collections::BTreeMap;
use std::sync::Arc;

use dotwork_authoring::SourceValue;
use dotwork_ecs::{BoxError, Data, Entity, World};
use dotwork_transform::LocalTransform;

use super::refusals;
use crate::Input;
use crate::runtime::delays::DelayedDestroy;
use crate::runtime::timers::PendingTimer;
use crate::runtime::{
    BehaviourId, BehaviourRow, BehaviourTypes, LifecycleState, ObjectRecord, PendingRemoval,
    Prefabs, Runtime, SeniorityEntry,
};
use crate::tokens::{Token, TokenCodec};

/// Entities are held as their bits: a restore keeps every handle, and some of these are dead.
#[derive(Data, Default)]
pub(super) struct SavedRuntime {
    /// In the order of seniority.
    pub types: Vec<SavedType>,
    pub objects: Vec<SavedObject>,
    /// Objects, or behaviours by their places among their objects'.
    pub doomed: Vec<(u64, Option<u32>)>,
    pub delayed: Vec<(u64, f64)>,
    pub prefabs: BTreeMap<String, Vec<u64>>,
    pub startups_done: [u32; 2],
    pub latest_coroutine: u64,
    pub input: Input,
    /// In the order started.
    pub timers: Vec<SavedTimer>,
    pub latest_timer: u64,
}

#[derive(Data)]
pub(super) struct SavedType {
    pub name: String,
    /// In the order made.
    pub behaviours: Vec<SavedBehaviour>,
}

#[derive(Data)]
pub(super) struct SavedBehaviour {
    pub entity: u64,
    /// Its place among its object's behaviours.
    pub place: u32,
    pub serial: u32,
    pub progress: LifecycleState,
    pub fields: Vec<Token>,
}

#[derive(Data)]
pub(super) struct SavedObject {
    pub entity: u64,
    pub name: Option<Arc<str>>,
    pub is_active_self: bool,
    pub is_active: bool,
    pub is_doomed: bool,
    pub next_serial: u32,
    pub last_transform: Option<LocalTransform>,
}

#[derive(Data)]
pub(super) struct SavedTimer {
    pub number: u64,
    pub entity: u64,
    /// The place of its behaviour among that object's.
    pub place: u32,
    pub name: String,
    pub is_real_time: bool,
    pub due: f64,
    pub interval: Option<f32>,
    pub frame: u64,
    pub value: Vec<Token>,
}

/// What the records are made from, be that a world or a snapshot.
pub(super) struct RuntimeContents<'a> {
    pub kinds: &'a BehaviourTypes,
    /// By kind: its behaviours, with their fields.
    pub behaviours: Vec<Vec<(BehaviourRow, SourceValue)>>,
    pub objects: BTreeMap<Entity, &'a ObjectRecord>,
    pub doomed: &'a [PendingRemoval],
    pub delayed: Vec<DelayedDestroy>,
    pub timers: Vec<(u64, &'a PendingTimer)>,
    pub prefabs: &'a Prefabs,
    pub startups_done: [u32; 2],
    pub latest_coroutine: u64,
    pub latest_timer: u64,
    pub input: Input,
}

pub(super) fn save(world: &World) -> Result<Option<SavedRuntime>, BoxError> {
    let runtime = refusals::ready_for_capture(world)?;
    let behaviours = (0..runtime.kinds.len()).map(|kind| behaviours_of(world, runtime, kind));
    let contents = RuntimeContents {
        kinds: &runtime.kinds,
        behaviours: behaviours.collect::<Result<_, _>>()?,
        objects: runtime.objects.iter().collect(),
        doomed: &runtime.doomed,
        delayed: runtime.delayed.all().collect(),
        timers: runtime.timers.all().collect(),
        prefabs: &runtime.prefabs,
        startups_done: runtime.startups.done,
        latest_coroutine: runtime.coroutines.latest,
        latest_timer: runtime.timers.latest,
        input: world.try_resource().cloned().unwrap_or_default(),
    };
    let saved = contents.into_records();
    Ok(Some(saved.map_err(|(id, why)| refusals::refusal(world, runtime, id, &why))?))
}

fn behaviours_of(
    world: &World,
    runtime: &Runtime,
    index: usize,
) -> Result<Vec<(BehaviourRow, SourceValue)>, String> {
    let (kind, mut behaviours) = (&runtime.kinds[index], Vec::new());
    let Some(column) = (kind.column)(world) else { return Ok(behaviours) };
    for row in 0..column.len() {
        refusals::unsaved_field(world, index, column, row).map_or(Ok(()), Err)?;
        behaviours.extend(column.values(row).map(|fields| (*column.row(row), fields)));
    }
    let name = kind.name;
    if !behaviours.is_empty() && runtime.kinds.iter().filter(|it| it.name == name).count() > 1 {
        return Err(format!(
            "two behaviour types are called `{name}`; rename one with `#[fields(name = \"...\")]`"
        ));
    }
    Ok(behaviours)
}

/// A behaviour that has no saved form, and why.
type Unsaveable = (BehaviourId, String);

impl RuntimeContents<'_> {
    pub fn into_records(mut self) -> Result<SavedRuntime, Unsaveable> {
        let (mut codec, mut types) = (TokenCodec::default(), Vec::new());
        for senior in self.kinds.seniority() {
            let behaviours = match *senior {
                SeniorityEntry::Known(kind) => self.take_behaviours(kind, &mut codec)?,
                SeniorityEntry::Unknown(_) => Vec::new(),
            };
            types.push(SavedType { name: self.kinds.name_of(senior).to_owned(), behaviours });
        }
        let objects = self.objects.iter().map(|(entity, object)| SavedObject {
            entity: entity.to_bits(),
            name: object.name.clone(),
            is_active_self: object.is_active_self,
            is_active: object.is_active,
            is_doomed: object.is_doomed,
            next_serial: object.next_serial,
            last_transform: Some(object.last_transform)
                .filter(|&it| it != LocalTransform::IDENTITY),
        });
        let doomed = self.doomed.iter().map(|&doomed| match doomed {
            PendingRemoval::Object(entity) => (entity.to_bits(), None),
            PendingRemoval::Behaviour(id) => (id.entity.to_bits(), Some(self.place_of(id))),
        });
        let timers =
            self.timers.iter().map(|&(number, timer)| self.timer(number, timer, &mut codec));
        let bits = |entities: &Vec<Entity>| entities.iter().map(|it| it.to_bits()).collect();
        Ok(SavedRuntime {
            types,
            objects: objects.collect(),
            doomed: doomed.collect(),
            delayed: self.delayed.iter().map(|&(entity, due)| (entity.to_bits(), due)).collect(),
            prefabs: self.prefabs.iter().map(|(file, all)| (file.to_string(), bits(all))).collect(),
            startups_done: self.startups_done,
            latest_coroutine: self.latest_coroutine,
            timers: timers.collect::<Result<_, _>>()?,
            latest_timer: self.latest_timer,
            input: self.input,
        })
    }

    fn take_behaviours(
        &mut self,
        kind: usize,
        codec: &mut TokenCodec,
    ) -> Result<Vec<SavedBehaviour>, Unsaveable> {
        let mut saved = Vec::new();
        for (row, fields) in std::mem::take(&mut self.behaviours[kind]) {
            let (id, place) = (row.id(kind), self.place_of(row.id(kind)));
            let object = self.objects.get(&id.entity);
            let Some(attached) = object.and_then(|it| it.behaviours.get(place as usize)) else {
                continue;
            };
            saved.push(SavedBehaviour {
                entity: id.entity.to_bits(),
                place,
                serial: id.serial,
                progress: attached.progress,
                fields: codec.flatten(fields).map_err(|why| (id, why))?,
            });
        }
        Ok(saved)
    }

    fn timer(
        &self,
        number: u64,
        timer: &PendingTimer,
        codec: &mut TokenCodec,
    ) -> Result<SavedTimer, Unsaveable> {
        let &PendingTimer { owner, method, is_real_time, due, interval, frame, .. } = timer;
        let kind =
            (self.kinds[owner.kind].timer)(method).expect("it was found when it was started");
        let value = (kind.unpack)(&timer.value.packed).map_err(|error| error.to_string());
        let value = value.and_then(|value| codec.flatten(value));
        Ok(SavedTimer {
            number,
            entity: owner.entity.to_bits(),
            place: self.place_of(owner),
            name: kind.name.to_owned(),
            is_real_time,
            due,
            interval,
            frame,
            value: value.map_err(|why| (owner, format!("in its timer `{}`, {why}", kind.name)))?,
        })
    }

    fn place_of(&self, id: BehaviourId) -> u32 {
        let ids = self.objects.get(&id.entity).into_iter().flat_map(|object| object.ids());
        ids.take_while(|&other| other != id).count() as u32
    }
}
