//! Bakes the sources that a save names, when its world first needs them.
//!
//! A save holds only the names of its scenes. A level that was opened from text has no baked file, so
//! its remaining sections and subscenes have to come from baking it again.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use dotwork_authoring::FilePath;
use dotwork_bake::Bakery;
use dotwork_ecs::{BoxError, Scheduler, World};
use dotwork_scene::SceneStreaming;
#[cfg(feature = "graphics")]
use dotwork_scene::{MissingAsset, NamedBlob};
use dotwork_storage::OrderedMap;

use super::{Game, OpenOptions, Target};

impl Game {
    /// Has `world` bake any source that it is asked to load and has not been given.
    pub(super) fn provide_sources(&self, world: &mut World, options: &OpenOptions) {
        // It may run on a worker, where it should neither wait for others nor draw progress.
        let options =
            OpenOptions { scheduler: Scheduler::default(), progress: None, ..options.clone() };
        let (game, baked) = (self.clone(), Mutex::new(OrderedMap::new()));
        world.provide_scenes_with(move |name| {
            let mut baked = baked.lock().unwrap_or_else(PoisonError::into_inner);
            if !baked.contains_key(name) {
                baked.insert(name.to_owned(), game.bake_named(name, &options)?);
            }
            Ok(baked[name].clone())
        });
    }

    /// The bytes of the scene that a world calls `name`, if that is a source.
    fn bake_named(&self, name: &str, options: &OpenOptions) -> Result<Option<Arc<[u8]>>, BoxError> {
        #[cfg(feature = "behaviour")]
        if let Some(name) = dotwork_behaviour::StartedScene::file_called(name)
            && let Some((bakery, file, _)) = self.find_source(name, options)?
        {
            return Ok(Some(bakery.bake_objects(&bakery.load(file)?)?.into_bytes().into()));
        }
        let Some((bakery, file, _)) = self.find_source(name, options)? else { return Ok(None) };
        Ok(Some(bakery.bake(file)?.into_bytes().into()))
    }

    /// The source at a path or in a sample, with a bakery for it and whether it is on disk.
    pub(super) fn find_source(
        &self,
        path: &str,
        options: &OpenOptions,
    ) -> Result<Option<(Bakery, FilePath, bool)>, BoxError> {
        let file = FilePath::new(path);
        if !self.bakery()?.loader().can_load(&file) {
            return Ok(None);
        }
        let sample =
            self.samples().iter().find(|it| it.scene() == file && !Path::new(path).exists());
        Ok(match self.find(sample.map_or(path, |sample| sample.name()), options)? {
            Target::Source { bakery, file, is_sample } => Some((bakery, file, !is_sample)),
            Target::Binary(_) => None,
        })
    }
}

/// A white texture for one whose whole scene is absent, so that a save can be run by itself.
/// A texture that has gone from a scene that is there stays an error.
#[cfg(feature = "graphics")]
pub(super) fn stand_in_texture(missing: &MissingAsset) -> Option<NamedBlob> {
    use dotwork_ecs::{Blob, Data};
    use dotwork_graphics::Texture;

    let file = missing.scene();
    #[cfg(feature = "behaviour")]
    let file = dotwork_behaviour::StartedScene::file_called(file).unwrap_or(file);
    if *missing.shape() != Texture::shape() || Path::new(file).exists() {
        return None;
    }
    let white = Texture::from_pixels(missing.name(), 1, 1, vec![u8::MAX; 4]).ok()?;
    Some(NamedBlob::new(missing.name(), &Blob::new(white)).without_spare_copy())
}
