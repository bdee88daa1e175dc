//! Live baking: following edits to a scene's sources, and patching a running world with the
//! difference.
//!
//! A patch has two halves. The first bakes, can fail, and never touches the running world. The
//! second compares each changed entity with what that world was last given, and writes the rest.
//!
//! | Module | Job |
//! |---|---|
//! | `source`, `snapshot` | One file's document and baking session, and its last good output |
//! | `key`, `label`, `copies` | Which running entity is which, in a form that saves hold |
//! | `history` | What the world was given earlier |
//! | `difference`, `mirror`, `merge` | Compare one copy of a file, and write what differs |
//! | `follower` | Does that for every copy, and opens and closes subscenes |
//! | `assets` | Gives edited assets to whatever else holds them |
//! | `patch` | The summary of what was done |
//! | `watch`, `read_log` | Notice files that differ from what was read |

mod assets;
mod copies;
mod difference;
mod follower;
mod history;
mod key;
mod label;
mod merge;
mod mirror;
mod patch;
#[cfg(feature = "watch")]
mod read_log;
mod snapshot;
mod source;
#[cfg(feature = "watch")]
mod watch;

use std::fmt;

use dotwork_authoring::{Document, FilePath, ObjectId, Warnings};
use dotwork_ecs::{Entity, World};
use dotwork_scene::{LoadOptions, Scenes};
use dotwork_storage::{OrderedMap, OrderedSet};

use assets::LiveAssets;
use follower::WorldPatcher;
use history::PatchHistory;
pub use patch::Patch;
pub use source::LiveSource;
#[cfg(feature = "watch")]
pub use watch::Watcher;

use crate::{BakeError, Bakery, Step, subscenes};
use source::LiveSources;

/// A scene that stays baked as its sources change, and keeps a running world in step with them.
pub struct LiveScene {
    bakery: Bakery,
    file: FilePath,
    /// The scene and every subscene that it has had, whose edits are kept.
    sources: LiveSources,
    /// The subscenes that it has now, at any depth.
    subscenes: Vec<FilePath>,
    /// Files that failed to open, which must be watched all the same.
    unopened: OrderedSet<FilePath>,
    /// Its hold on the running world, once it has been loaded into one.
    follower: Option<WorldPatcher>,
    /// What has come up since the last patch that succeeded.
    warnings: Warnings,
    /// The files that have been checked for lying outside the project.
    checked_files: OrderedSet<FilePath>,
    /// A source may have been edited since that check.
    may_use_new_files: bool,
}

impl LiveScene {
    /// Opens a scene of any known format, and bakes it.
    pub fn open(bakery: &Bakery, file: impl Into<FilePath>) -> Result<Self, BakeError> {
        let file = file.into();
        bakery.report(&file, Step::Loading, 0, 0);
        Self::new(bakery, Document::open(bakery.loader(), file)?)
    }

    /// Bakes a document that was opened with the bakery's [`loader`](Bakery::loader).
    pub fn new(bakery: &Bakery, document: Document) -> Result<Self, BakeError> {
        let file = document.scene().file().clone();
        let sources =
            OrderedMap::from_iter([(file.clone(), LiveSource::new(bakery, &file, document))]);
        let (subscenes, unopened, follower, warnings) = Default::default();
        let mut live = Self {
            bakery: bakery.clone(),
            file,
            sources,
            subscenes,
            unopened,
            follower,
            warnings,
            checked_files: OrderedSet::new(),
            may_use_new_files: true,
        };
        live.bake().map(|()| live)
    }

    /// The scene's own file.
    pub fn source(&self) -> &LiveSource {
        &self.sources[&self.file]
    }

    /// The scene's own file, for editing.
    pub fn source_mut(&mut self) -> &mut LiveSource {
        self.may_use_new_files = true;
        self.sources.get_mut(&self.file).expect("the scene's own source is never removed")
    }

    /// The files of its subscenes at any depth, in order of path.
    pub fn subscenes(&self) -> &[FilePath] {
        &self.subscenes
    }

    /// A subscene's file.
    pub fn subscene(&self, file: &FilePath) -> Option<&LiveSource> {
        self.sources.get(file)
    }

    /// A subscene's file, for editing.
    pub fn subscene_mut(&mut self, file: &FilePath) -> Option<&mut LiveSource> {
        self.may_use_new_files = true;
        self.sources.get_mut(file)
    }

    /// Every file that has been read or looked for, in order of path. A patch can add to them,
    /// even one that fails.
    pub fn files(&self) -> Vec<FilePath> {
        let files = self.sources.values().flat_map(LiveSource::files).chain(&self.unopened);
        files.collect::<OrderedSet<&FilePath>>().into_iter().cloned().collect()
    }

    /// Says that these files have changed. The next patch reads them.
    pub fn reload(&mut self, changed: &[FilePath]) {
        self.may_use_new_files |= !changed.is_empty();
        for source in self.sources.values_mut() {
            changed.iter().for_each(|file| source.note_file(file));
        }
    }

    /// Brings the scene and each of its subscenes up to date.
    fn bake(&mut self) -> Result<(), BakeError> {
        let Self { bakery, file: origin, sources, unopened, warnings, .. } = self;
        let mut bake = |file: &FilePath| {
            if !sources.contains_key(file) {
                bakery.report(file, Step::Loading, 0, 0);
                let document = Document::open(bakery.loader(), file).inspect_err(|error| {
                    unopened.extend(error.location().file.iter().chain([file]).cloned());
                })?;
                sources.insert(file.clone(), LiveSource::new(bakery, origin, document));
            }
            let source = sources.get_mut(file).expect("it was added above");
            source.refresh(warnings).map(|()| source.contents.clone())
        };
        self.subscenes = subscenes::walk(bakery, origin, &bake(origin)?, bake)?;
        if std::mem::take(&mut self.may_use_new_files) {
            self.warn_of_new_outside_files();
        }
        Ok(())
    }

    /// Checking a file asks the disk, so each is checked once.
    fn warn_of_new_outside_files(&mut self) {
        let files = self.sources.values().flat_map(LiveSource::files);
        let new = files.filter(|&file| self.checked_files.insert(file.clone()));
        self.bakery.loader().warn_of_outside_files(&self.file, new, &mut self.warnings);
    }

    /// What a clean bake of the sources as they now are would give: a `.dws` file's content.
    pub fn to_bytes(&mut self) -> Result<Vec<u8>, BakeError> {
        self.write(None)
    }

    /// Bytes that are written for a follower have its labels.
    fn write(&mut self, follower: Option<&WorldPatcher>) -> Result<Vec<u8>, BakeError> {
        self.bake()?;
        let mut write = |file: &FilePath, embedded: &OrderedMap<FilePath, Vec<u8>>| {
            let source = self.sources.get_mut(file).expect("baking opens every subscene");
            source.write(embedded, follower.map(|follower| follower.number_of(file)))
        };
        let embedded =
            self.subscenes.iter().map(|file| Ok((file.clone(), write(file, &OrderedMap::new())?)));
        let embedded = embedded.collect::<Result<_, BakeError>>()?;
        write(&self.file, &embedded)
    }

    /// Loads the scene as it now is, and gives its scene entity. Its entities are those that a
    /// baked file would give, and its sections and subscenes stream like that file's.
    ///
    /// From now on patches are for this world, and no longer for one loaded into before.
    pub fn load(&mut self, world: &mut World) -> Result<Entity, BakeError> {
        let mut follower = self.provide(world)?;
        follower.forget_copies(&self.sources);
        let scene = world
            .load_scene_with(self.file.as_str(), LoadOptions::new().blocking().new_instance())?;
        let synchronized = follower.synchronize(&mut self.sources, world, &mut Patch::default());
        self.follower = Some(follower);
        self.take_bakers_run();
        synchronized.map(|()| scene)
    }

    /// Whether `world` has a copy of the scene in `file` that was loaded live, by this run of the
    /// program or by the one that made a save.
    pub fn is_live_in(file: &FilePath, world: &mut World) -> bool {
        WorldPatcher::has_any_copy(file, world)
    }

    /// Takes over the scene in a world that has it from a save, in place of [`load`](Self::load).
    /// The next patch brings it up to date with the sources.
    ///
    /// That needs a save of a world into which the scene was loaded live, which
    /// [`is_live_in`](Self::is_live_in) tells.
    pub fn resume(&mut self, world: &mut World) -> Result<(), BakeError> {
        let follower = self.provide(world)?;
        self.follower.insert(follower).compare_all();
        self.take_bakers_run();
        Ok(())
    }

    /// Lets go of the old world, and gives `world` the bytes to load the scene from.
    fn provide(&mut self, world: &mut World) -> Result<WorldPatcher, BakeError> {
        self.follower = None;
        self.sources.values_mut().for_each(|source| source.history = PatchHistory::default());
        let mut follower = WorldPatcher::new(&self.file, world);
        let bytes = self.write(Some(&follower))?;
        follower.assets = LiveAssets::new(&self.sources);
        world.provide_scene(self.file.as_str(), bytes);
        Ok(follower)
    }

    /// The warnings that have come up since this was last called, or a patch gave them.
    pub fn take_warnings(&mut self) -> Warnings {
        std::mem::take(&mut self.warnings)
    }

    fn take_bakers_run(&mut self) -> usize {
        self.sources
            .values_mut()
            .map(|source| std::mem::take(&mut source.session.baking.bakers_run))
            .sum()
    }

    /// Bakes what is out of date, and writes the difference into the world that the scene was
    /// [loaded](Self::load) into. With nothing to do, it is cheap enough to call every frame.
    ///
    /// If a source cannot be read or baked, the world is left as it was. After a snapshot or a save
    /// has been restored, the patch makes again whatever edits that undid.
    pub fn patch(&mut self, world: &mut World) -> Result<Patch, BakeError> {
        self.bake()?;
        let mut patch = Patch::default();
        match &mut self.follower {
            Some(follower) => follower.synchronize(&mut self.sources, world, &mut patch)?,
            None => self.sources.values_mut().for_each(|source| source.published.changed.clear()),
        }
        patch.bakers_run = self.take_bakers_run();
        patch.warnings.merge(&self.take_warnings());
        Ok(patch)
    }

    /// The running entity of an object of the scene or subscene in `file`. Of a subscene that is
    /// there several times, it is the first copy's.
    pub fn entity_of(&self, file: &FilePath, object: ObjectId) -> Option<Entity> {
        self.follower.as_ref()?.entity_of(file, object)
    }

    /// The file and the object that a running entity was baked from.
    pub fn object_of(&self, entity: Entity) -> Option<(&FilePath, ObjectId)> {
        self.follower.as_ref()?.object_of(&self.sources, entity)
    }
}

impl fmt::Debug for LiveScene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LiveScene")
            .field("file", &self.file)
            .field("subscenes", &self.subscenes)
            .finish_non_exhaustive()
    }
}
