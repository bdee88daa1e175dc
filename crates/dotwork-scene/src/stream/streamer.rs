//! Runs background loads, and merges each at the start of the frame that it is due in.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use dotwork_ecs::{BoxError, Group, IntoSystem, World};
use dotwork_storage::{ComponentId, Entity};

use super::asset_index::AssetIndex;
use super::asset_lookup::{MissingAsset, ProvidedAssets};
use super::departures::{self, UnloadQueue};
use super::files::{ProvidedScenes, ReadListener, SceneAddress, SceneProvider};
use super::gradual::{self, BudgetSpent};
use super::instances::SceneInstances;
use super::ledger::{GradualLoad, LoadRequest, SceneInstance, SceneStatus};
use super::options::Arrival;
use super::queue::{BackgroundRead, LoadQueue, LoadTicket, PendingLoad};
use super::resident::ResidentBlobs;
use super::slices::SlicedScene;
use super::staging::{ReadContext, ReadPlan};
use super::{merge, persistence, unload};
use crate::file::KnownTypes;
use crate::{NamedBlob, SceneError, SceneMember};

/// The resource behind [`Scenes`](crate::Scenes). Only what goes into its ledger affects what
/// happens; the rest is the host's input, or can be made again.
#[derive(Default)]
pub(crate) struct Streamer {
    /// By scene entity.
    pub(super) instances: SceneInstances,
    /// The instances that loading their files again gives. A file can have several, until those
    /// whose entities have been destroyed are unloaded.
    primaries: BTreeSet<(SceneAddress, Entity)>,
    pub(super) queue: LoadQueue,
    pub(super) departures: UnloadQueue,
    pub(super) provided: ProvidedScenes,
    pub(super) provider: Option<SceneProvider>,
    pub(super) read_listener: Option<ReadListener>,
    pub root: Option<Arc<Path>>,
    pub(super) blobs: ResidentBlobs,
    pub assets: AssetIndex,
    pub provided_assets: ProvidedAssets,
    pub on_missing_asset: Option<Box<dyn Fn(&MissingAsset) -> Option<NamedBlob> + Send + Sync>>,
    pub missing_assets: Vec<MissingAsset>,
    /// The folder of the last save that was loaded from a file.
    pub save_folder: Option<Arc<Path>>,
    /// See [`use_fixed_arrivals`].
    has_fixed_arrivals: bool,
}

/// Has the loads that would arrive [when they are ready](crate::LoadOptions::when_ready) arrive after
/// the default number of frames instead, waiting for the reading if need be.
///
/// When a file has been read depends on threads and disks, so it differs between peers and between a
/// frame and its replay. A [`SyncTest`](crate::SyncTest) calls this itself. It is not saved.
///
/// ```
/// let mut world = dotwork_ecs::World::new();
/// dotwork_scene::use_fixed_arrivals(&mut world);
/// ```
pub fn use_fixed_arrivals(world: &mut World) {
    Streamer::of(world).has_fixed_arrivals = true;
}

pub(super) fn add_system(world: &mut World) {
    if !world.has_system(stream_scenes) {
        world.add_system(stream_scenes.in_group(Group::INITIALIZATION).foremost());
    }
}

impl Streamer {
    pub fn of(world: &mut World) -> &mut Self {
        if world.try_resource::<Self>().is_none() {
            world.insert_resource(Self::default());
            persistence::install(world);
        }
        world.resource_mut()
    }

    /// Takes the instances of a save or a snapshot.
    pub(super) fn replace_instances(&mut self, instances: SceneInstances) {
        self.blobs.retain(|scene, section| {
            instances.get(&scene).is_some_and(|instance| instance.loaded.contains(&section))
        });
        let primaries = instances.iter().filter(|(_, instance)| instance.is_primary);
        self.primaries = primaries.map(|(scene, it)| (it.address.clone(), scene)).collect();
        self.instances = instances;
    }

    /// The files of the scenes that are loaded or asked for, with repeats.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.instances.iter().map(|(_, instance)| &*instance.address.file)
    }

    pub(super) fn primaries(&self, address: &SceneAddress) -> Vec<Entity> {
        let from = self.primaries.range((address.clone(), Entity::NULL)..);
        from.take_while(|(theirs, _)| theirs == address).map(|&(_, scene)| scene).collect()
    }

    pub(super) fn add_instance(&mut self, scene: Entity, instance: SceneInstance) {
        self.primaries.extend(instance.is_primary.then(|| (instance.address.clone(), scene)));
        self.instances.insert(scene, instance);
    }

    /// Takes a scene out of the ledger, with its loads.
    pub fn forget(&mut self, scene: Entity) {
        self.cancel(scene, 0);
        if let Some(instance) = self.instances.remove(&scene) {
            self.primaries.remove(&(instance.address, scene));
        }
    }

    /// Records that a section is no longer loaded or wanted, or for section 0 that none is. It gives
    /// those among them that have entities in the world.
    pub fn cancel(&mut self, scene: Entity, section: u32) -> BTreeSet<u32> {
        let Some(instance) = self.instances.get_mut(&scene) else { return BTreeSet::new() };
        let goes = |number: u32| section == 0 || number == section;
        let mut going: BTreeSet<u32> = instance.loaded.extract_if(.., |&it| goes(it)).collect();
        going.iter().for_each(|&number| self.blobs.remove(scene, number));
        for ticket in self.queue.of(scene).map(|(ticket, _)| ticket).collect::<Vec<LoadTicket>>() {
            let Some(PendingLoad { request, .. }) = self.queue.get_mut(ticket) else { continue };
            request.cancelled.insert(section);
            let progress = request.gradual.as_mut().map(|gradual| &mut gradual.progress);
            going.extend(
                progress.and_then(|it| it.take_if(|it| goes(it.section))).map(|it| it.section),
            );
            if section == 0 {
                self.queue.remove(ticket);
            }
        }
        going
    }

    pub fn note_failure(&mut self, scene: Entity, error: &SceneError) {
        if let Some(instance) = self.instances.get_mut(&scene) {
            instance.failure = Some(error.to_string());
        }
    }

    pub fn status(&self, scene: Entity) -> Option<SceneStatus> {
        Some(self.instances.get(&scene)?.status(self.queue.within(scene).next().is_some()))
    }
}

pub(super) fn surroundings(world: &mut World) -> ReadContext {
    world.register::<SceneMember>();
    surroundings_as_they_are(world)
}

/// For reading that makes no entities of a scene, and so has no type to register.
pub(crate) fn surroundings_as_they_are(world: &mut World) -> ReadContext {
    let types = KnownTypes::of(world.store());
    let streamer = Streamer::of(world);
    ReadContext {
        types,
        provided: streamer.provided.clone(),
        provider: streamer.provider.clone(),
        read_listener: streamer.read_listener.clone(),
        assets: streamer.provided_assets.clone(),
        root: streamer.root.clone(),
        save_folder: streamer.save_folder.clone(),
        blobs: Arc::new(streamer.blobs.all()),
    }
}

/// Starts to read for a load, unless that has been done.
pub(super) fn start_reading(world: &mut World, ticket: LoadTicket) {
    let Some(PendingLoad { request, reading: None }) = Streamer::of(world).queue.get_mut(ticket)
    else {
        return;
    };
    let (order, budget) = (request.order.clone(), request.gradual.as_ref().map(|it| it.budget));
    let reading = read(world, order, budget);
    Streamer::of(world).queue.get_mut(ticket).expect("it was just seen").reading = Some(reading);
}

fn read(world: &mut World, order: ReadPlan, budget: Option<u32>) -> BackgroundRead {
    let surroundings = surroundings(world);
    let (stage, jobs) =
        (move || order.stage(&surroundings), world.scheduler().labelled("read scene"));
    match budget {
        Some(budget) => {
            BackgroundRead::Slicing(jobs.background(move || SlicedScene::new(stage()?, budget)))
        }
        None => BackgroundRead::Whole(jobs.background(stage)),
    }
}

/// Starts a background load, unless the same one is under way and arrives no later.
pub(super) fn request(
    world: &mut World,
    scene: Entity,
    order: ReadPlan,
    arrival: Arrival,
    budget: Option<u32>,
) {
    let arrival = if Streamer::of(world).has_fixed_arrivals { arrival.fixed() } else { arrival };
    let is_repeat = Streamer::of(world).queue.of(scene).any(|(_, earlier)| {
        let in_time = match (earlier.arrival, arrival) {
            (Arrival::AfterFrames(earlier), Arrival::AfterFrames(now)) => earlier <= now,
            (Arrival::AfterFrames(0), Arrival::WhenReady) => true,
            (earlier, now) => earlier == now,
        };
        let is_as_fast =
            earlier.gradual.as_ref().is_none_or(|it| budget.is_some_and(|now| now <= it.budget));
        earlier.order.covers(&order) && earlier.cancelled.is_empty() && in_time && is_as_fast
    });
    if !is_repeat {
        let reading = read(world, order.clone(), budget);
        let gradual =
            budget.map(|budget| GradualLoad { budget, outer: Vec::new(), progress: None });
        let request = LoadRequest { scene, order, arrival, cancelled: BTreeSet::new(), gradual };
        Streamer::of(world).queue.push(request, Some(reading));
    }
}

/// Unloads the scenes whose scene entities have been destroyed.
fn sweep(world: &mut World) {
    let scenes = world.resource::<Streamer>().instances.keys().copied();
    let orphans: Vec<Entity> = scenes.filter(|&scene| !is_standing(world, scene)).collect();
    if !orphans.is_empty() {
        unload::scenes(world, &orphans, None);
    }
}

pub(super) fn is_standing(world: &World, entity: Entity) -> bool {
    world.contains(entity) && !world.store().has(entity, ComponentId::DESTROYED)
}

fn stream_scenes(world: &mut World) -> Result<(), BoxError> {
    sweep(world);
    let (frame, mut last) = (world.time().frame(), LoadTicket::default());
    Streamer::of(world).queue.forget_ended(frame);
    let has_fixed_arrivals = Streamer::of(world).has_fixed_arrivals;
    while let Some((ticket, load)) = Streamer::of(world).queue.after(last) {
        // The load may be from before arrivals were fixed, or from a save.
        if has_fixed_arrivals {
            load.request.arrival = load.request.arrival.fixed();
        }
        if let Arrival::AfterFrames(frames) = &mut load.request.arrival {
            *frames = frames.saturating_sub(1);
        }
        start_reading(world, ticket);
        last = ticket;
    }

    let (mut spent, mut errors) = (BudgetSpent::default(), Vec::new());
    departures::advance(world, &mut spent);
    // Loads that arrive when they are ready keep their order.
    let (mut last, mut is_any_unready) = (LoadTicket::default(), false);
    while let Some((ticket, PendingLoad { request, reading })) =
        Streamer::of(world).queue.after(last)
    {
        last = ticket;
        let is_due = match request.arrival {
            Arrival::AfterFrames(frames) => frames == 0,
            Arrival::WhenReady => {
                is_any_unready |= !reading.as_ref().is_some_and(BackgroundRead::is_complete);
                !is_any_unready
            }
        };
        errors.extend(match request.gradual {
            _ if !is_due => None,
            Some(_) => gradual::advance(world, ticket, Some(&mut spent)).err(),
            None => arrive(world, ticket).err(),
        });
    }
    errors.into_iter().reduce(SceneError::and).map_or(Ok(()), |error| Err(error.into()))
}

/// Completes whatever is gradually arriving in a scene or leaving it, ahead of a load that cannot wait.
pub(super) fn settle(world: &mut World, scene: Entity) -> Result<(), SceneError> {
    unload::finish(world, scene);
    gradual::finish(world, scene)
}

/// Merges a load that is due, all at once.
fn arrive(world: &mut World, ticket: LoadTicket) -> Result<(), SceneError> {
    start_reading(world, ticket);
    let Some(PendingLoad { request, reading: Some(BackgroundRead::Whole(reading)) }) =
        Streamer::of(world).queue.remove(ticket)
    else {
        return Ok(());
    };
    let merge = || {
        settle(world, request.scene)?;
        // The hooks of an earlier arrival may have destroyed the scene entity.
        let instance = Streamer::of(world).instances.get(&request.scene).cloned();
        let Some(instance) = instance.filter(|_| is_standing(world, request.scene)) else {
            return Ok(());
        };
        let mut staged = reading.complete()?;
        staged.sections.retain(|(section, _)| !request.cancelled.contains(&section.number));
        merge::merge(world, Some(request.scene), instance, staged).map(drop)
    };
    merge().inspect_err(|error| Streamer::of(world).note_failure(request.scene, error))
}
