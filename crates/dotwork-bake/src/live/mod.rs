//! Live baking: following edits to a scene's sources, and patching a running world with the
//! difference.
//!
//! A patch has two halves. The first bakes, can fail, and never touches the running world. The
//! second compares each changed entity with what that world was last given, and writes the rest.

mod label;
mod merge;
mod mirror;
mod snapshot;
mod source;
#[cfg(feature = "watch")]
mod watch;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use dotwork_authoring::{Document, FilePath, ObjectId, Warnings};
use dotwork_ecs::{Entity, World};
use dotwork_scene::{LoadOptions, Scenes};
use dotwork_transform::LocalTransform;

use mirror::{Holder, Mirror};
pub use source::LiveSource;
#[cfg(feature = "watch")]
pub use watch::Watcher;

use crate::{BakeError, Bakery, Step, subscenes};

/// A scene that stays baked as its sources change, and keeps a running world in step with them.
pub struct LiveScene {
    bakery: Bakery,
    file: FilePath,
    /// The scene and every subscene that it has had, whose edits are kept.
    sources: BTreeMap<FilePath, LiveSource>,
    /// The subscenes that it has now, at any depth.
    subscenes: Vec<FilePath>,
    /// Files that failed to open, which must be watched all the same.
    unopened: BTreeSet<FilePath>,
    /// Each copy of a source in the running world, by its scene entity.
    mirrors: BTreeMap<Entity, Mirror>,
    /// What has come up since the last patch that succeeded.
    warnings: Warnings,
}

/// What a [`patch`](LiveScene::patch) did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Patch {
    /// How many bakers ran.
    pub bakers_run: usize,
    /// How many entities it created.
    pub created: usize,
    /// How many entities it changed.
    pub changed: usize,
    /// How many entities it destroyed.
    pub destroyed: usize,
    /// What came up in the parts that were loaded or baked again.
    pub warnings: Warnings,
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
        let sources = BTreeMap::from([(file.clone(), LiveSource::new(bakery, &file, document))]);
        let (subscenes, unopened, mirrors, warnings) = Default::default();
        let mut live =
            Self { bakery: bakery.clone(), file, sources, subscenes, unopened, mirrors, warnings };
        live.bake().map(|()| live)
    }

    /// The scene's own file.
    pub fn source(&self) -> &LiveSource {
        &self.sources[&self.file]
    }

    /// The scene's own file, for editing.
    pub fn source_mut(&mut self) -> &mut LiveSource {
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
        self.sources.get_mut(file)
    }

    /// Every file that has been read or looked for, in order of path. A patch can add to them,
    /// even one that fails.
    pub fn files(&self) -> Vec<FilePath> {
        let files = self.sources.values().flat_map(LiveSource::files).chain(&self.unopened);
        files.collect::<BTreeSet<&FilePath>>().into_iter().cloned().collect()
    }

    /// Says that these files have changed. The next patch reads them.
    pub fn reload(&mut self, changed: &[FilePath]) {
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
        Ok(())
    }

    /// What a clean bake of the sources as they now are would give: a `.dws` file's content.
    pub fn to_bytes(&mut self) -> Result<Vec<u8>, BakeError> {
        self.write(false)
    }

    fn write(&mut self, is_for_loading: bool) -> Result<Vec<u8>, BakeError> {
        self.bake()?;
        let mut write = |file: &FilePath, embedded: &BTreeMap<FilePath, Vec<u8>>| {
            let source = self.sources.get_mut(file).expect("baking opens every subscene");
            source.write(embedded, is_for_loading.then(|| label::source_number(&self.file, file)))
        };
        let embedded =
            self.subscenes.iter().map(|file| Ok((file.clone(), write(file, &BTreeMap::new())?)));
        let embedded = embedded.collect::<Result<_, BakeError>>()?;
        write(&self.file, &embedded)
    }

    /// Loads the scene as it now is, and gives its scene entity. Its entities are those that a
    /// baked file would give, and its sections and subscenes stream like that file's.
    ///
    /// From now on patches are for this world, and no longer for one loaded into before.
    pub fn load(&mut self, world: &mut World) -> Result<Entity, BakeError> {
        self.sources.values_mut().for_each(|source| source.provided = None);
        let bytes = self.write(true)?;
        world.provide_scene(self.file.as_str(), bytes);
        let scene = world
            .load_scene_with(self.file.as_str(), LoadOptions::new().blocking().new_instance())?;
        self.mirrors =
            BTreeMap::from([(scene, Mirror::new(&self.file, LocalTransform::IDENTITY, true))]);
        self.synchronize(world, &mut Patch::default())?;
        self.take_bakers_run();
        Ok(scene)
    }

    /// The warnings that have come up since this was last called, or a patch gave them.
    pub fn take_warnings(&mut self) -> Warnings {
        std::mem::take(&mut self.warnings)
    }

    fn take_bakers_run(&mut self) -> usize {
        self.sources
            .values_mut()
            .map(|source| std::mem::take(&mut source.session.shop.bakers_run))
            .sum()
    }

    /// Bakes what is out of date, and writes the difference into the world that the scene was
    /// [loaded](Self::load) into. With nothing to do, it is cheap enough to call every frame.
    ///
    /// If a source cannot be read or baked, the world is left as it was.
    pub fn patch(&mut self, world: &mut World) -> Result<Patch, BakeError> {
        self.bake()?;
        let mut patch = Patch::default();
        self.synchronize(world, &mut patch)?;
        patch.bakers_run = self.take_bakers_run();
        patch.warnings.merge(&self.take_warnings());
        Ok(patch)
    }

    fn synchronize(&mut self, world: &mut World, patch: &mut Patch) -> Result<(), BakeError> {
        for source in self.sources.values() {
            source.published.register_types(world.store_mut())?;
        }
        self.mirrors.retain(|&scene, mirror| mirror.is_standing(world, scene));
        for mirror in self.mirrors.values_mut() {
            mirror.pending.extend(&self.sources[&mirror.file].published.changed);
        }
        self.sources.values_mut().for_each(|source| source.published.changed.clear());

        // Patching an outer scene can load, move or remove inner ones.
        loop {
            self.adopt_arrivals(world);
            let mut holders = Vec::new();
            for (&scene, mirror) in &mut self.mirrors {
                holders.extend(mirror.apply(
                    scene,
                    &self.sources[&mirror.file].published,
                    world,
                    patch,
                )?);
            }
            if holders.is_empty() {
                return Ok(());
            }
            holders.into_iter().try_for_each(|holder| self.follow(holder, world, patch))?;
        }
    }

    fn adopt_arrivals(&mut self, world: &mut World) {
        for (file, source) in &self.sources {
            let Some(provided) = &source.provided else { continue };
            for (scene, pairs) in label::claim(world, label::source_number(&self.file, file)) {
                let offset =
                    world.scene_status(scene).map_or(LocalTransform::IDENTITY, |it| it.offset);
                let mirror =
                    self.mirrors.entry(scene).or_insert_with(|| Mirror::new(file, offset, true));
                mirror.adopt(&pairs, provided, offset, world);
            }
        }
    }

    /// Makes a subscene follow what has happened to the entity that stands for it.
    fn follow(
        &mut self,
        holder: Holder,
        world: &mut World,
        patch: &mut Patch,
    ) -> Result<(), BakeError> {
        match holder {
            Holder::Moved(scene, offset) => {
                self.mirrors.entry(scene).and_modify(|mirror| mirror.move_to(offset));
            }
            Holder::Closed(scene) => {
                let inner = self.mirrors.remove(&scene).map(|mirror| mirror.destroy(world, patch));
                inner
                    .into_iter()
                    .flatten()
                    .try_for_each(|inner| self.follow(inner, world, patch))?;
                world.unload_scene(scene);
            }
            Holder::Opened(scene, name, offset) => {
                let file = self.file.sibling(&name);
                match self.sources.get(&file).map(|source| source.provided.is_some()) {
                    _ if !world.contains(scene) => {}
                    Some(true) => world.load_sections(scene, LoadOptions::new().blocking())?,
                    // The bytes that the world has are older than this subscene.
                    Some(false) => {
                        drop(self.mirrors.insert(scene, Mirror::new(&file, offset, false)))
                    }
                    None => {}
                }
            }
        }
        Ok(())
    }

    /// The running entity of an object of the scene or subscene in `file`. Of a subscene that is
    /// there several times, it is the first copy's.
    pub fn entity_of(&self, file: &FilePath, object: ObjectId) -> Option<Entity> {
        let baked = self.sources.get(file)?.session.shop.handles.find(None, object)?;
        self.mirrors
            .values()
            .filter(|mirror| mirror.file == *file)
            .find_map(|mirror| mirror.running(baked))
    }

    /// The file and the object that a running entity was baked from. It searches all the entities.
    pub fn object_of(&self, entity: Entity) -> Option<(&FilePath, ObjectId)> {
        self.mirrors.values().find_map(|mirror| {
            let owner =
                self.sources[&mirror.file].session.shop.handles.owner(mirror.baked(entity)?)?;
            owner.prefab.is_none().then_some((&mirror.file, owner.object))
        })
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
