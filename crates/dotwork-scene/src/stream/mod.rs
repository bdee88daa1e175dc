//! Scenes in a running world, as Unity's `SceneSystem`.
//!
//! A load has two halves. *Staging* reads the file into stores of its own, and can run on any
//! thread. *Merging* hands their chunks to the world, between systems. A gradual load also cuts the
//! staged entities into *slices*, and merges a few in each frame.
//!
//! | Module | Job |
//! |---|---|
//! | `files`, `read_context` | Find a scene by its name, with what the host has provided |
//! | `staging`, `placement` | Read it and move it into place, away from the world |
//! | `merge`, `unload` | Hand its chunks to the world, and destroy them |
//! | `ordering`, `slices` | Cut it up for a gradual load, also away from the world |
//! | `gradual`, `departures` | Add and destroy a few entities in each frame |
//! | `ledger`, `queue`, `unload_queue` | Record what is loaded and what is asked for |
//! | `instances`, `persistence` | Put that record in saves, snapshots and checksums |
//! | `resident` | Keeps loaded blobs for later loads to share |
//! | `asset_index`, `asset_lookup`, `asset_reload` | Name the assets, find their newest versions, and swap those in |
//! | `streamer` | The resource that holds all of that |
//! | `requests`, `system` | Start the background loads, and bring each in when it is due |

mod asset_index;
mod asset_lookup;
mod asset_reload;
mod departures;
mod extras;
mod files;
mod gradual;
mod instances;
mod ledger;
mod merge;
mod options;
mod ordering;
mod persistence;
mod placement;
mod queue;
mod read_context;
mod requests;
mod resident;
mod slices;
mod staging;
mod streamer;
mod system;
mod unload;
mod unload_queue;

use std::path::Path;
use std::sync::Arc;

use dotwork_ecs::World;
use dotwork_storage::Entity;
use dotwork_transform::LocalTransform;

pub(crate) use asset_lookup::AssetLookup;
pub use asset_lookup::MissingAsset;
pub(crate) use asset_reload::reload_assets;
pub use extras::SceneStreaming;
use files::SceneAddress;
use ledger::SceneInstance;
pub use ledger::SceneStatus;
pub use options::LoadOptions;
pub(crate) use read_context::ReadContext;
pub use streamer::use_fixed_arrivals;
pub(crate) use streamer::{Streamer, read_context_for_save};

use crate::sealed::Sealed;
use crate::{SceneError, SceneErrorKind, SceneMember, SceneRoot, Subscene};
use requests::request;
use system::{add_system, settle};

/// Loads baked scenes into a [`World`], and unloads them.
///
/// A scene is named by the path of its file, or by the name that it was
/// [provided](Self::provide_scene) under. Each instance of it has a *scene entity*, and its content
/// has a [`SceneMember`] that names that entity.
///
/// ```
/// use dotwork::prelude::*;
///
/// # let mut source = World::new();
/// # source.spawn(Name::new("Well"));
/// # let town = dotwork::scene::SceneWriter::new(source.store()).write()?.bytes;
/// // `town` is the content of a baked scene that has one entity, a well.
/// let mut world = World::new();
/// world.provide_scene("town", town);
///
/// let scene = world.load_scene_now("town")?;
/// assert_eq!(world.singleton::<Name>()?.0, "Well");
/// world.unload_scene(scene);
/// assert_eq!(world.query::<&Name>().count(), 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Scenes: Sealed {
    /// Makes `bytes` the scene of this name, for a host that has its own assets or no file system.
    /// Saves hold only the name.
    ///
    /// If the last save to be loaded [missed](crate::Assets::missing_assets) this scene's assets, the
    /// world gets them now.
    fn provide_scene(&mut self, name: &str, bytes: impl Into<Arc<[u8]>>);

    /// Frees a provided scene's bytes, and gives whether there were any. Loaded content stays.
    fn withdraw_scene(&mut self, name: &str) -> bool;

    /// Makes it an error to load a scene from a file outside `folder`, by its path or through a
    /// link. Use it for scenes and saves from strangers, since each can name further files.
    fn set_scene_root(&mut self, folder: impl AsRef<Path>);

    /// Starts loading a scene in the background, and gives its scene entity at once. A scene that
    /// is loaded already is not loaded again.
    ///
    /// If the load fails, the update in which it is due reports that, and so does its
    /// [status](Self::scene_status).
    fn load_scene(&mut self, file: impl AsRef<Path>) -> Result<Entity, SceneError> {
        self.load_scene_with(file, LoadOptions::new())
    }

    /// As [`load_scene`](Self::load_scene), but the content is there when this returns. After an
    /// error the world has the entities that it had.
    fn load_scene_now(&mut self, file: impl AsRef<Path>) -> Result<Entity, SceneError> {
        self.load_scene_with(file, LoadOptions::new().blocking())
    }

    /// As [`load_scene`](Self::load_scene), with a choice of timing, sections and instance.
    fn load_scene_with(
        &mut self,
        file: impl AsRef<Path>,
        options: LoadOptions,
    ) -> Result<Entity, SceneError>;

    /// Loads the sections that a scene lacks, or those of them that `options` names. `scene` is a
    /// scene entity, or any entity with a [`Subscene`]. It decides the instance and its place.
    fn load_sections(&mut self, scene: Entity, options: LoadOptions) -> Result<(), SceneError>;

    /// Destroys a section's entities and the instances of its prefabs, and cancels its loading.
    /// Section 0 goes last, so unloading it unloads them all; the scene entity stays.
    fn unload_section(&mut self, scene: Entity, section: u32) -> Result<(), SceneError>;

    /// Destroys a scene's content, the instances of its prefabs, its subscenes and its scene
    /// entity, and gives whether it was a scene. A subscene's entity stays with the outer scene.
    ///
    /// Destroying a scene entity has the same effect at the start of the next frame.
    fn unload_scene(&mut self, scene: Entity) -> bool;

    /// What has become of a scene, if `scene` stands for one that has been asked for.
    fn scene_status(&self, scene: Entity) -> Option<SceneStatus>;

    /// Whether the scene has content in the world and none on its way.
    fn is_scene_loaded(&self, scene: Entity) -> bool {
        self.scene_status(scene)
            .is_some_and(|now| !now.is_loading && !now.loaded_sections.is_empty())
    }

    /// The scene entity of every scene and subscene that is loaded or asked for.
    fn scenes(&self) -> Vec<Entity>;
}

impl Scenes for World {
    fn provide_scene(&mut self, name: &str, bytes: impl Into<Arc<[u8]>>) {
        let (streamer, file) = (Streamer::of(self), file_name(name));
        let was_missed = streamer.missing_assets.iter().any(|missing| missing.scene() == file);
        Arc::make_mut(&mut streamer.provided_assets).remove(&file);
        Arc::make_mut(&mut streamer.provided).insert(file, bytes.into());
        // If the bytes are no scene, the assets stay listed as missing.
        if was_missed {
            reload_assets(self, name).ok();
        }
    }

    fn withdraw_scene(&mut self, name: &str) -> bool {
        Arc::make_mut(&mut Streamer::of(self).provided)
            .remove(&SceneAddress::named(name).file)
            .is_some()
    }

    fn set_scene_root(&mut self, folder: impl AsRef<Path>) {
        Streamer::of(self).root = Some(crate::__files::real_path(folder.as_ref()).into());
    }

    fn load_scene_with(
        &mut self,
        file: impl AsRef<Path>,
        options: LoadOptions,
    ) -> Result<Entity, SceneError> {
        let address = SceneAddress::of(file.as_ref())?;
        let primaries = Streamer::of(self).primaries(&address);
        let known = primaries.into_iter().find(|&scene| streamer::is_standing(self, scene));
        match known.filter(|_| !options.new_instance) {
            Some(scene) => self.load_sections(scene, options).map(|()| scene),
            None => {
                let instance = SceneInstance::new(address, options.offset, !options.new_instance);
                load(self, None, instance, options)
            }
        }
    }

    fn load_sections(&mut self, scene: Entity, options: LoadOptions) -> Result<(), SceneError> {
        if options.arrival.is_none() {
            settle(self, scene)?;
        }
        if !streamer::is_standing(self, scene) {
            return Err(not_a_scene(scene));
        }
        let instance = match Streamer::of(self).instances.get(&scene) {
            Some(known) => known.clone(),
            None => subscene_instance(self, scene)?,
        };
        load(self, Some(scene), instance, options).map(drop)
    }

    fn unload_section(&mut self, scene: Entity, section: u32) -> Result<(), SceneError> {
        require_section(self, scene, section)?;
        unload::finish(self, scene);
        unload::section(self, scene, section, None);
        Ok(())
    }

    fn unload_scene(&mut self, scene: Entity) -> bool {
        let was_unloading = unload::finish(self, scene);
        let is_scene = Streamer::of(self).instances.contains_key(&scene);
        if is_scene {
            unload::scenes(self, &[scene], None);
        }
        is_scene || was_unloading
    }

    fn scene_status(&self, scene: Entity) -> Option<SceneStatus> {
        self.try_resource::<Streamer>()?.status(scene)
    }

    fn scenes(&self) -> Vec<Entity> {
        let streamer = self.try_resource::<Streamer>().into_iter();
        streamer.flat_map(|streamer| streamer.instances.keys()).copied().collect()
    }
}

/// The name under which a world knows the scene at a path.
pub(crate) fn file_name(path: &str) -> String {
    SceneAddress::named(path).file
}

/// Loads the sections that `instance` lacks, at once or in the background. If `scene` is `None`, a
/// new scene entity is made.
fn load(
    world: &mut World,
    scene: Option<Entity>,
    instance: SceneInstance,
    options: LoadOptions,
) -> Result<Entity, SceneError> {
    let Some(order) = instance.order_for(options.sections) else {
        return Ok(scene.expect("an instance with content has a scene entity"));
    };
    let Some(arrival) = options.arrival else {
        let staged = order.stage(&streamer::read_context(world))?;
        return system::bring_in(world, scene, instance, staged);
    };
    let scene = scene.unwrap_or_else(|| world.spawn(SceneRoot));
    Streamer::of(world).add_instance(scene, SceneInstance { failure: None, ..instance });
    request(world, scene, order, arrival, options.budget);
    add_system(world);
    Ok(scene)
}

/// The scene that an entity's [`Subscene`] names, placed where the entity is now.
fn subscene_instance(world: &World, holder: Entity) -> Result<SceneInstance, SceneError> {
    let subscene = world.get::<Subscene>(holder).map_err(|_| not_a_scene(holder))?;
    let instances = &world.resource::<Streamer>().instances;
    let outer = world.get::<SceneMember>(holder).ok().and_then(|of| instances.get(&of.scene()));
    let (address, origin) = match outer {
        Some(outer) => (outer.address.subscene(&subscene.file), outer.offset),
        None => (SceneAddress::named(&subscene.file), LocalTransform::IDENTITY),
    };
    Ok(SceneInstance::new(
        address,
        placement::pose_of(world.store(), holder).unwrap_or(origin),
        false,
    ))
}

fn require_section(world: &World, scene: Entity, section: u32) -> Result<(), SceneError> {
    let SceneStatus { file, sections, .. } =
        world.scene_status(scene).ok_or_else(|| not_a_scene(scene))?;
    match sections.is_empty() || sections.contains(&section) {
        true => Ok(()),
        false => Err(SceneError::no_section(section).in_file(file)),
    }
}

fn not_a_scene(entity: Entity) -> SceneError {
    let message = format!("entity {entity} stands for no scene; use one that `load_scene` gave");
    SceneError::new(SceneErrorKind::NotFound, message)
}
