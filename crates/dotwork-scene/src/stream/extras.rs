//! More of a world's methods for scenes, which the prelude does not bring in.

use std::sync::Arc;

use dotwork_ecs::{BoxError, World};
use dotwork_storage::Entity;

use super::streamer::Streamer;
use super::system::add_system;
use super::{require_section, unload};
use crate::SceneError;
use crate::sealed::Sealed;

/// Unloads scenes a few entities at a time, and makes scenes on demand. It adds to
/// [`Scenes`](crate::Scenes).
///
/// ```
/// use dotwork_ecs::World;
/// use dotwork_scene::{LoadOptions, Name, SceneStreaming, SceneWriter, Scenes};
///
/// let mut world = World::new();
/// world.provide_scenes_with(|name| {
///     let mut source = World::new();
///     source.spawn_batch((0..250).map(|_| Name::new(name)));
///     Ok(Some(SceneWriter::new(source.store()).write()?.bytes.into()))
/// });
///
/// let options = LoadOptions::new().after_frames(1).entities_per_frame(100);
/// let forest = world.load_scene_with("forest", options)?;
/// let mut counts = Vec::new();
/// while !world.is_scene_loaded(forest) {
///     world.update(0.02)?;
///     counts.push(world.query::<&Name>().count());
/// }
/// world.unload_scene_gradually(forest, 200);
/// while world.is_unloading(forest) {
///     world.update(0.02)?;
///     counts.push(world.query::<&Name>().count());
/// }
/// assert_eq!(counts, [100, 200, 250, 50, 0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait SceneStreaming: Sealed {
    /// As [`unload_scene`](crate::Scenes::unload_scene), but the following frames destroy the
    /// entities, at most `entities_per_frame` in each. Children go before their parents, and the
    /// scene entity goes last.
    ///
    /// The scene stops counting as loaded at once. `unload_scene` finishes the work early.
    fn unload_scene_gradually(&mut self, scene: Entity, entities_per_frame: u32) -> bool;

    /// The same for [`unload_section`](crate::Scenes::unload_section).
    fn unload_section_gradually(
        &mut self,
        scene: Entity,
        section: u32,
        entities_per_frame: u32,
    ) -> Result<(), SceneError>;

    /// Whether a gradual unloading of the scene, or of one of its sections, is under way.
    fn is_unloading(&self, scene: Entity) -> bool;

    /// Sets a function that is called for the bytes of each scene that has not been
    /// [provided](crate::Scenes::provide_scene). If `provider` returns `None`, the name is taken as
    /// a path.
    ///
    /// It is called whenever a part of the scene is read, perhaps on a worker, and should give the
    /// same bytes each time. It replaces any earlier provider.
    fn provide_scenes_with(
        &mut self,
        provider: impl Fn(&str) -> Result<Option<Arc<[u8]>>, BoxError> + Send + Sync + 'static,
    );

    /// Gives `listener` the name and all the bytes of each scene file that the world reads from now
    /// on, wherever it comes from, as a recording needs. Loads that are under way read theirs again.
    /// It may be called on any thread, and replaces any earlier listener.
    fn listen_to_scene_reads(&mut self, listener: impl Fn(&str, &[u8]) + Send + Sync + 'static);

    /// Removes the [listener](Self::listen_to_scene_reads), so that files are again read only in part.
    fn stop_listening_to_scene_reads(&mut self);
}

impl SceneStreaming for World {
    fn unload_scene_gradually(&mut self, scene: Entity, entities_per_frame: u32) -> bool {
        let is_scene = Streamer::of(self).instances.contains_key(&scene);
        if is_scene {
            unload::scenes(self, &[scene], Some(entities_per_frame));
            add_system(self);
        }
        is_scene
    }

    fn unload_section_gradually(
        &mut self,
        scene: Entity,
        section: u32,
        entities_per_frame: u32,
    ) -> Result<(), SceneError> {
        require_section(self, scene, section)?;
        unload::section(self, scene, section, Some(entities_per_frame));
        Ok(())
    }

    fn is_unloading(&self, scene: Entity) -> bool {
        self.try_resource::<Streamer>().is_some_and(|streamer| streamer.departures.concern(scene))
    }

    fn provide_scenes_with(
        &mut self,
        provider: impl Fn(&str) -> Result<Option<Arc<[u8]>>, BoxError> + Send + Sync + 'static,
    ) {
        Streamer::of(self).provider = Some(Arc::new(provider));
    }

    fn listen_to_scene_reads(&mut self, listener: impl Fn(&str, &[u8]) + Send + Sync + 'static) {
        let streamer = Streamer::of(self);
        streamer.read_listener = Some(Arc::new(listener));
        streamer.queue.forget_readings();
    }

    fn stop_listening_to_scene_reads(&mut self) {
        Streamer::of(self).read_listener = None;
    }
}
