//! Saves: a whole world in a file, exactly. The file's first body is the store (`entities`), and
//! its second is all other state (`state`). `docs/walkthroughs/save.md` follows one through the
//! code.

mod assets;
pub(crate) mod changes;
pub(crate) mod entities;
pub(crate) mod state;

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;

use dotwork_ecs::{LoadRules, World};
use dotwork_storage::{BlobSet, OrderedMap};

pub use assets::SavedAssets;

use crate::file::{ByteSource, FileExtras, FileReader};
use crate::sealed::Sealed;
use crate::stream::Streamer;
use crate::{FileKind, SceneError, replace_file, stream};

/// Saves a [`World`] and loads it again, so that it goes on exactly as it would have.
///
/// A save holds the entities with their handles, order and change stamps. It also holds the state
/// outside them, such as the clock, random streams, events, waiting commands and [persisted
/// resources](World::persist_resource). Transient components are left out. An opaque component is
/// an error that names it, and so is a waiting command that runs a closure.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Gold(u32);
///
/// let mut world = World::new();
/// let hero = world.spawn(Gold(50));
/// let checkpoint = world.save()?;
///
/// world.destroy(hero);
/// world.load_save(&checkpoint)?;
/// assert_eq!(world.get::<Gold>(hero)?.0, 50);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Saves: Sealed {
    /// The bytes of a save. The same world always gives the same bytes.
    fn save(&self) -> Result<Vec<u8>, SceneError> {
        let mut bytes = Vec::new();
        self.save_into(&mut bytes).map(|()| bytes)
    }

    /// As [`save`](Self::save), reusing the memory of `bytes`. After an error they are empty.
    fn save_into(&self, bytes: &mut Vec<u8>) -> Result<(), SceneError>;

    /// Saves to a file. Any failure, a crash included, leaves the old file whole.
    fn save_file(&self, path: impl AsRef<Path>) -> Result<(), SceneError> {
        replace_file(path, &self.save()?)
    }

    /// Replaces the world's entities and state with a save's. Its systems and hooks stay, and no
    /// hook runs. After an error the world is as it was.
    ///
    /// The [assets](crate::Assets) that it names are taken from their scenes as those are today.
    fn load_save(&mut self, bytes: &[u8]) -> Result<(), SceneError>;

    /// As [`load_save`](Self::load_save), from a file.
    fn load_save_file(&mut self, path: impl AsRef<Path>) -> Result<(), SceneError>;
}

impl Saves for World {
    fn save_into(&self, bytes: &mut Vec<u8>) -> Result<(), SceneError> {
        *bytes = write(self, SavedAssets::default(), mem::take(bytes))?;
        Ok(())
    }

    fn load_save(&mut self, bytes: &[u8]) -> Result<(), SceneError> {
        load(self, ByteSource::borrowed(bytes), None)
    }

    fn load_save_file(&mut self, path: impl AsRef<Path>) -> Result<(), SceneError> {
        let path = path.as_ref();
        let loaded = ByteSource::open(path).and_then(|source| load(self, source, path.parent()));
        loaded.map_err(|error| error.in_file(path.display()))
    }
}

/// Writes a save in the given memory.
pub(crate) fn write(
    world: &World,
    policy: SavedAssets,
    memory: Vec<u8>,
) -> Result<Vec<u8>, SceneError> {
    let mut state = world.capture_state()?;
    changes::add(world.store(), &mut state);
    let mut file = entities::write(world.store(), memory)?;
    state::write(&state, &mut file)?;
    let extras = FileExtras {
        describe: &assets::describe(world, policy),
        embedded: &OrderedMap::new(),
        lent: &BlobSet::default(),
        outline: None,
        is_frozen: policy == SavedAssets::Frozen,
    };
    file.finish(FileKind::Save, &extras)
}

/// Loads a save. All that can fail is done first, on a separate store, so an error leaves the world
/// as it was. `folder` is the one that the save's file is in, where scenes that have moved are
/// looked for.
fn load(
    world: &mut World,
    source: ByteSource<'_>,
    folder: Option<&Path>,
) -> Result<(), SceneError> {
    let mut file = FileReader::open_as(FileKind::Save, source)?;
    let mut context = stream::read_context_for_save(world);
    context.save_folder = folder.map(Into::into).or(context.save_folder);
    let found = assets::resolve(&mut file, &context, world)?;
    let mut state = state::read(&file)?;
    let mut store = entities::read(&file, &context.types)?;
    changes::load(&mut state, &mut store)?;
    let restore = world.prepare_load(&state)?;
    LoadRules::prepare_all(world, Some(&store));
    let outcome = catch_unwind(AssertUnwindSafe(|| world.store_mut().replace_with(&mut store)));
    // The destructor of an old component may panic after the new entities are in. An empty `store`
    // shows that they are, and then the other state must be applied too before the panic goes on.
    if store.entity_count() == 0 && !matches!(outcome, Ok(Err(_))) {
        let streamer = Streamer::of(world);
        found.records.into_iter().for_each(|record| streamer.assets.add(record));
        (streamer.missing_assets, streamer.save_folder) = (found.missing, context.save_folder);
        restore.apply(world);
    }
    Ok(outcome.unwrap_or_else(|panic| resume_unwind(panic))?)
}
