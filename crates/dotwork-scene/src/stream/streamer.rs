//! The resource that holds a world's scenes and the loads that are under way. `requests` adds loads
//! to it, `system` carries them out, and `persistence` puts it in saves.

use std::path::Path;
use std::sync::Arc;

use dotwork_ecs::World;
use dotwork_storage::{ComponentId, Entity, OrderedSet};

use super::asset_index::AssetIndex;
use super::asset_lookup::MissingAsset;
use super::files::SceneAddress;
use super::instances::SceneInstances;
use super::ledger::{SceneInstance, SceneStatus};
use super::queue::{LoadQueue, LoadTicket, PendingLoad};
use super::read_context::{
    ProvidedAssets, ProvidedScenes, ReadContext, ReadListener, SceneProvider,
};
use super::resident::ResidentBlobs;
use super::unload_queue::UnloadQueue;
use crate::file::KnownTypes;
use crate::{NamedBlob, SceneError, SceneMember};

/// The resource behind [`Scenes`](crate::Scenes). `instances`, the requests in `queue` and
/// `departures` are the ledger, which is saved. The other fields are set by the host, or are caches
/// that can be made again.
#[derive(Default)]
pub(crate) struct Streamer {
    /// By scene entity.
    pub(super) instances: SceneInstances,
    /// The primary instance of each file: the one that loading the file again returns. A file can
    /// have several for a while, because an instance whose scene entity is destroyed stays until
    /// the next frame unloads it.
    primaries: OrderedSet<(SceneAddress, Entity)>,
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
    pub(super) has_fixed_arrivals: bool,
}

/// Makes the loads that would arrive [when they are ready](crate::LoadOptions::when_ready) arrive
/// after the default number of frames instead. That frame waits for the reading if need be.
///
/// When a file has been read depends on threads and disks, so it differs between peers and between a
/// frame and its replay. A [`SyncTest`](crate::SyncTest) calls this itself. It is not saved.
///
/// ```
/// use dotwork::prelude::*;
///
/// let mut world = World::new();
/// dotwork::scene::use_fixed_arrivals(&mut world);
/// # world.provide_scene("town", dotwork::scene::SceneWriter::new(World::new().store()).write()?.bytes);
///
/// let town = world.load_scene_with("town", LoadOptions::new().when_ready())?;
/// while !world.is_scene_loaded(town) {
///     world.update(0.02)?;
/// }
/// assert_eq!(world.time().frame(), 4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn use_fixed_arrivals(world: &mut World) {
    Streamer::of(world).has_fixed_arrivals = true;
}

impl Streamer {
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
        let from = self.primaries.iter_from(&(address.clone(), Entity::NULL));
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

    /// Records that `section` is neither loaded nor wanted any more. For section 0, that goes for
    /// every section. It returns the numbers of those sections that have entities in the world,
    /// which the caller must destroy.
    pub fn cancel(&mut self, scene: Entity, section: u32) -> OrderedSet<u32> {
        let Some(instance) = self.instances.get_mut(&scene) else { return OrderedSet::new() };
        let goes = |number: u32| section == 0 || number == section;
        let mut going: OrderedSet<u32> = instance.loaded.take_all(|&it| goes(it));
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

/// Copies out what a background task needs to read scenes for `world`.
pub(super) fn read_context(world: &mut World) -> ReadContext {
    world.register::<SceneMember>();
    read_context_for_save(world)
}

/// As [`read_context`], but it does not register `SceneMember`. Loading a save uses it, since that
/// makes no new members of a scene.
pub(crate) fn read_context_for_save(world: &mut World) -> ReadContext {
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

/// Whether the entity is alive, and not just lingering for the sake of its cleanup components.
pub(super) fn is_standing(world: &World, entity: Entity) -> bool {
    world.contains(entity) && !world.store().has(entity, ComponentId::DESTROYED)
}
