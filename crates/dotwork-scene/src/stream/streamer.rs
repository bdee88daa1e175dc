//! Runs background loads, and merges each at the start of the frame that it is due in.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::Arc;

use dotwork_ecs::{BoxError, Group, IntoSystem, World};
use dotwork_jobs::Task;
use dotwork_storage::{BlobSet, ComponentId, Entity};

use super::files::Provided;
use super::ledger::{Ledger, Request};
use super::options::Arrival;
use super::staging::{Order, StagedScene, Surroundings};
use super::{merge, unload};
use crate::file::KnownTypes;
use crate::{SceneError, SceneMember};

/// The resource behind [`Scenes`](crate::Scenes). Only its ledger affects what happens; the rest is
/// the host's input, or can be made again.
#[derive(Default)]
pub(super) struct Streamer {
    pub ledger: Ledger,
    pub provided: Provided,
    pub root: Option<Arc<std::path::Path>>,
    /// The blobs of each loaded section, for later loads to share.
    pub blobs: BTreeMap<(Entity, u32), BlobSet>,
    /// For each of the ledger's requests, its reading if that has been started.
    readings: Vec<Option<Reading>>,
}

type Reading = Task<Result<StagedScene, SceneError>>;

/// Makes the ledger part of the world's saves and snapshots.
pub(crate) fn keep_ledger(world: &mut World) {
    if world.try_resource::<Streamer>().is_none() {
        world.insert_resource(Streamer::default());
        world.persist("scenes", capture_ledger, restore_ledger);
    }
}

fn capture_ledger(world: &World) -> Result<Option<Ledger>, BoxError> {
    let ledger = &world.resource::<Streamer>().ledger;
    Ok((!ledger.instances.is_empty()).then(|| ledger.clone()))
}

fn restore_ledger(world: &mut World, ledger: Option<Ledger>) {
    if ledger.is_some() {
        add_system(world);
    }
    let streamer = world.resource_mut::<Streamer>();
    let old = mem::replace(&mut streamer.ledger, ledger.unwrap_or_default());
    // A rollback usually finds the same loads under way, and need not read them again.
    let mut old: Vec<_> = old.requests.into_iter().zip(mem::take(&mut streamer.readings)).collect();
    for request in &streamer.ledger.requests {
        let same = old.iter_mut().find(|(was, task)| task.is_some() && was.order == request.order);
        streamer.readings.push(same.and_then(|(_, task)| task.take()));
    }
    let instances = &streamer.ledger.instances;
    streamer.blobs.retain(|(scene, section), _| {
        instances.get(scene).is_some_and(|instance| instance.loaded.contains(section))
    });
}

pub(super) fn add_system(world: &mut World) {
    if !world.has_system(stream_scenes) {
        world.add_system(stream_scenes.in_group(Group::INITIALIZATION).foremost());
    }
}

impl Streamer {
    pub fn of(world: &mut World) -> &mut Self {
        keep_ledger(world);
        world.resource_mut()
    }

    /// Forgets the requests that fail `keep`. Their reading is left to finish unseen.
    pub fn retain_requests(&mut self, mut keep: impl FnMut(&mut Request) -> bool) {
        let all = mem::take(&mut self.ledger.requests).into_iter().zip(self.readings.drain(..));
        let kept =
            all.filter_map(|(mut request, task)| keep(&mut request).then_some((request, task)));
        (self.ledger.requests, self.readings) = kept.unzip();
    }

    /// Takes out the first request that is due. Those that wait to be ready keep their order.
    fn take_due(&mut self) -> Option<(Request, Reading)> {
        let mut is_first_waiting = true;
        let mut all = self.ledger.requests.iter().zip(&self.readings);
        let due = all.position(|(request, reading)| match (request.arrival, reading) {
            (_, None) => false,
            (Arrival::AfterFrames(frames), _) => frames == 0,
            (Arrival::WhenReady, Some(task)) => {
                mem::take(&mut is_first_waiting) && task.is_complete()
            }
        })?;
        Some((self.ledger.requests.remove(due), self.readings.remove(due)?))
    }
}

pub(super) fn surroundings(world: &mut World) -> Surroundings {
    world.register::<SceneMember>();
    let types = KnownTypes::of(world.store());
    let (streamer, mut blobs) = (Streamer::of(world), BlobSet::default());
    streamer.blobs.values().flat_map(BlobSet::iter).for_each(|blob| blobs.insert(blob));
    Surroundings {
        types,
        provided: streamer.provided.clone(),
        root: streamer.root.clone(),
        blobs: Arc::new(blobs),
    }
}

fn start_reading(world: &mut World, order: Order) -> Reading {
    let surroundings = surroundings(world);
    world.scheduler().labelled("read scene").background(move || order.stage(&surroundings))
}

/// Starts a background load, unless the same one is under way and arrives no later.
pub(super) fn request(world: &mut World, scene: Entity, order: Order, arrival: Arrival) {
    let is_repeat = Streamer::of(world).ledger.requests.iter().any(|earlier| {
        let in_time = match (earlier.arrival, arrival) {
            (Arrival::AfterFrames(earlier), Arrival::AfterFrames(now)) => earlier <= now,
            (earlier, now) => earlier == now,
        };
        earlier.scene == scene && earlier.order == order && earlier.cancelled.is_empty() && in_time
    });
    if !is_repeat {
        let (reading, streamer) = (start_reading(world, order.clone()), Streamer::of(world));
        streamer.ledger.requests.push(Request {
            scene,
            order,
            arrival,
            cancelled: BTreeSet::new(),
        });
        streamer.readings.push(Some(reading));
    }
}

/// Unloads the scenes whose scene entities have been destroyed.
fn sweep(world: &mut World) {
    let scenes = world.resource::<Streamer>().ledger.instances.keys().copied();
    let orphans: Vec<Entity> = scenes.filter(|&scene| !is_standing(world, scene)).collect();
    if !orphans.is_empty() {
        unload::scenes(world, orphans);
    }
}

pub(super) fn is_standing(world: &World, entity: Entity) -> bool {
    world.contains(entity) && !world.store().has(entity, ComponentId::DESTROYED)
}

fn stream_scenes(world: &mut World) -> Result<(), BoxError> {
    sweep(world);
    for index in 0..Streamer::of(world).readings.len() {
        let streamer = Streamer::of(world);
        let request = &mut streamer.ledger.requests[index];
        if let Arrival::AfterFrames(frames) = &mut request.arrival {
            *frames = frames.saturating_sub(1);
        }
        if streamer.readings[index].is_none() {
            let order = request.order.clone();
            Streamer::of(world).readings[index] = Some(start_reading(world, order));
        }
    }
    let mut errors = Vec::new();
    while let Some((request, reading)) = Streamer::of(world).take_due() {
        if let Err(error) = arrive(world, &request, reading) {
            if let Some(instance) = Streamer::of(world).ledger.instances.get_mut(&request.scene) {
                instance.failure = Some(error.to_string());
            }
            errors.push(error);
        }
    }
    errors.into_iter().reduce(SceneError::and).map_or(Ok(()), |error| Err(error.into()))
}

fn arrive(world: &mut World, request: &Request, reading: Reading) -> Result<(), SceneError> {
    // The hooks of an earlier arrival may have destroyed the scene entity.
    let instance = Streamer::of(world).ledger.instances.get(&request.scene).cloned();
    let Some(instance) = instance.filter(|_| is_standing(world, request.scene)) else {
        return Ok(());
    };
    let mut staged = reading.complete()?;
    staged.sections.retain(|(section, _)| !request.cancelled.contains(&section.number));
    merge::merge(world, Some(request.scene), instance, staged).map(drop)
}
