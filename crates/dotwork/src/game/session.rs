//! Opens a sample or a file of any kind as a running world.

use std::fmt;

use dotwork_authoring::{FilePath, Scene, SceneMode, SourceLocation, Warnings};
#[cfg(feature = "watch")]
use dotwork_bake::Watcher;
use dotwork_bake::{BakeError, Bakery, LiveScene, Patch};
use dotwork_ecs::{BoxError, Scheduler, World};
use dotwork_scene::{Assets, DwsFile, FileKind, Saves, Scenes};
use dotwork_storage::{OrderedMap, OrderedSet};

#[cfg(feature = "behaviour")]
use super::objects::ObjectScene;
use super::{Game, Log, OpenOptions, Target};

impl Game {
    /// Makes a world and loads a sample, a source file, a baked scene or a save into it. A source is
    /// baked first or, if its `mode` says so, started as game objects.
    ///
    /// A save names the sources of its scenes, and those are baked when more of them is loaded. A
    /// save of a baked scene that was [`live`](OpenOptions::live) can be opened live again.
    pub fn open(&self, name: &str, options: &OpenOptions) -> Result<Session, BoxError> {
        let mut session = Session::new(self, options);
        match self.find(name, options)? {
            Target::Source { bakery, file, is_sample } if options.live => {
                session.open_live(self, &bakery, &file, !is_sample)?;
            }
            Target::Source { bakery, file, .. } => session.open_source(self, &bakery, &file)?,
            Target::Binary(path) => session.open_binary(self, &path)?,
        }
        Ok(session)
    }
}

/// A running world and the sources that it came from.
pub struct Session {
    world: World,
    options: OpenOptions,
    live: Option<LiveScene>,
    #[cfg(feature = "watch")]
    watcher: Option<Watcher>,
    #[cfg(feature = "behaviour")]
    objects: Option<ObjectScene>,
    warnings: Warnings,
}

impl Session {
    fn new(game: &Game, options: &OpenOptions) -> Self {
        #[cfg_attr(not(feature = "graphics"), expect(unused_mut))]
        let mut world = World::with_scheduler(options.scheduler.clone());
        // This comes first, so that the game's own set-up can replace it.
        #[cfg(feature = "graphics")]
        world.on_missing_asset(super::provider::stand_in_texture);
        let mut world = game.set_up(world);
        options.root.iter().for_each(|root| world.set_scene_root(root));
        game.provide_sources(&mut world, options);
        world.resource_or_default::<Log>();
        Self {
            world,
            // The world has the scheduler, and may be given another.
            options: OpenOptions { scheduler: Scheduler::default(), ..options.clone() },
            live: None,
            #[cfg(feature = "watch")]
            watcher: None,
            #[cfg(feature = "behaviour")]
            objects: None,
            warnings: Warnings::default(),
        }
    }

    #[cfg(feature = "behaviour")]
    fn start_objects(
        &mut self,
        game: &Game,
        bakery: &Bakery,
        scene: &Scene,
    ) -> Result<(), BoxError> {
        if !game.has_module(super::Module::Behaviours) {
            let remedy = "give the game `Module::Behaviours`, or remove the `mode`";
            return Err(
                format!("{}: it is to start as game objects; {remedy}", scene.file()).into()
            );
        }
        let objects = ObjectScene::start(&mut self.world, game.behaviours(), bakery, scene)?;
        self.warnings.merge(&self.objects.insert(objects).latest().warnings);
        Ok(())
    }

    #[cfg(not(feature = "behaviour"))]
    fn start_objects(&mut self, _: &Game, _: &Bakery, scene: &Scene) -> Result<(), BoxError> {
        let remedy = "turn on Dotwork's `behaviour` feature, or remove the `mode`";
        Err(format!("{}: it is to start as game objects; {remedy}", scene.file()).into())
    }

    fn open_source(
        &mut self,
        game: &Game,
        bakery: &Bakery,
        file: &FilePath,
    ) -> Result<(), BoxError> {
        let scene = bakery.load(file)?;
        if scene.mode() == SceneMode::Objects {
            return self.start_objects(game, bakery, &scene);
        }
        let baked = bakery.bake_scene(&scene)?;
        self.warnings.merge(baked.warnings());
        self.world.provide_scene(file.as_str(), baked.into_bytes());
        self.world.load_scene_now(file)?;
        Ok(())
    }

    fn open_live(
        &mut self,
        game: &Game,
        bakery: &Bakery,
        file: &FilePath,
        is_on_disk: bool,
    ) -> Result<(), BoxError> {
        let bakery = &self.start_watching(bakery, is_on_disk)?;
        let mut live = LiveScene::open(bakery, file)?;
        let warnings = live.take_warnings();
        match live.source().document().scene() {
            scene if scene.mode() == SceneMode::Objects => {
                self.start_objects(game, bakery, scene)?;
                bakery.loader().warn_of_outside_files(file, &live.files(), &mut self.warnings);
            }
            _ => {
                live.load(&mut self.world)?;
                self.warnings.merge(&warnings);
                self.warnings.merge(&live.take_warnings());
            }
        }
        self.keep_open(live)
    }

    /// Gives the bakery to read the sources with, from which the watcher learns what they held.
    #[cfg(feature = "watch")]
    fn start_watching(&mut self, bakery: &Bakery, is_on_disk: bool) -> Result<Bakery, BoxError> {
        let mut bakery = bakery.clone();
        if is_on_disk {
            let watcher = self.watcher.insert(Watcher::new()?);
            *bakery.loader_mut() = watcher.observe(bakery.loader().clone());
        }
        Ok(bakery)
    }

    #[cfg(not(feature = "watch"))]
    fn start_watching(&mut self, bakery: &Bakery, _: bool) -> Result<Bakery, BoxError> {
        Ok(bakery.clone())
    }

    fn keep_open(&mut self, live: LiveScene) -> Result<(), BoxError> {
        self.live = Some(live);
        #[cfg(feature = "watch")]
        {
            let files = self.files();
            self.watcher.iter_mut().try_for_each(|watcher| watcher.watch(&files))?;
        }
        Ok(())
    }

    fn open_binary(&mut self, game: &Game, path: &str) -> Result<(), BoxError> {
        if DwsFile::open(path)?.kind() != FileKind::Save {
            return Ok(self.world.load_scene_now(path).map(drop)?);
        }
        self.world.load_save_file(path)?;
        self.warn_of_missing_assets(path);
        let names = self.world.scenes().into_iter().filter_map(|it| self.world.scene_status(it));
        let files: OrderedSet<FilePath> = names.map(|status| FilePath::new(&status.file)).collect();
        let live = files.into_iter().find(|file| LiveScene::is_live_in(file, &mut self.world));
        // The save goes on without its sources. If it comes to need them, that load says what is wrong.
        if let Some(file) = live
            && let Err(error) = self.resume(game, &file)
            && self.options.live
        {
            let message = format!("edits will not reach the saved scene: {error}");
            self.warnings.add(message, SourceLocation::new(&file, Default::default()));
        }
        Ok(())
    }

    /// One warning for each scene, since a scene that is not there has all its assets missing.
    fn warn_of_missing_assets(&mut self, save: &str) {
        let mut by_scene = OrderedMap::new();
        for missing in self.world.missing_assets() {
            let first = *by_scene.entry(missing.scene()).or_insert(missing);
            let message = format!("{first}; the save's own copy or a stand-in is used");
            self.warnings.add(message, SourceLocation::new(&save.into(), Default::default()));
        }
    }

    /// Opens the sources of a scene that was live when it was saved. Its sections must come from
    /// bytes like those that it was loaded from, so this is needed even if nothing is to be edited.
    fn resume(&mut self, game: &Game, file: &FilePath) -> Result<(), BoxError> {
        let Some((bakery, file, is_on_disk)) = game.find_source(file.as_str(), &self.options)?
        else {
            return Err("the program does not read its format".into());
        };
        let bakery = self.start_watching(&bakery, is_on_disk && self.options.live)?;
        let mut live = LiveScene::open(&bakery, file)?;
        live.resume(&mut self.world)?;
        if !self.options.live {
            return Ok(());
        }
        self.warnings.merge(&live.take_warnings());
        self.keep_open(live)
    }

    /// The world.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The world, to update it or change it.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// Closes the sources and keeps the world.
    pub fn into_world(self) -> World {
        self.world
    }

    /// The open sources, if it was opened [`live`](OpenOptions::live) from any.
    pub fn live(&self) -> Option<&LiveScene> {
        self.live.as_ref()
    }

    /// The open sources, for editing. Edits reach the world at the next [`patch`](Self::patch).
    pub fn live_mut(&mut self) -> Option<&mut LiveScene> {
        #[cfg(feature = "behaviour")]
        self.objects.iter_mut().for_each(ObjectScene::expect_edits);
        self.live.as_mut()
    }

    /// Replaces the world with a new one of `game`, loaded from the open sources as they now are,
    /// saved or not. It is an error if there are none, or if they do not bake.
    pub fn restart(&mut self, game: &Game) -> Result<(), BoxError> {
        let live = self.live.as_mut().ok_or("no sources are open; open the scene `live`")?;
        let options =
            OpenOptions { scheduler: self.world.scheduler().clone(), ..self.options.clone() };
        let mut world = Self::new(game, &options).world;
        #[cfg(feature = "behaviour")]
        if let Some(objects) = &mut self.objects {
            objects.restart(&mut world, live.source().document().scene())?;
            self.world = world;
            return Ok(());
        }
        // Loading forgets the old world first, so find out before then whether it can succeed.
        live.patch(&mut self.world)?;
        live.load(&mut world)?;
        self.world = world;
        Ok(())
    }

    /// The scene, if it was started as game objects. After a restore it is the scene as it then was,
    /// or `None` if the world has come from a save of a version that this session never had.
    #[cfg(feature = "behaviour")]
    pub fn started(&self) -> Option<&dotwork_behaviour::StartedScene> {
        self.objects.as_ref()?.started(&self.world)
    }

    /// Every file that the open sources have read or looked for.
    #[cfg(feature = "watch")]
    fn files(&self) -> Vec<FilePath> {
        let files = self.live.iter().flat_map(LiveScene::files);
        #[cfg(feature = "behaviour")]
        let files = files.chain(self.objects.iter().flat_map(|it| it.latest().prefabs.clone()));
        files.collect()
    }

    /// Bakes the edits made since the last call into the world: those in memory and, with the `watch`
    /// feature, those saved to disk. It is cheap enough for every frame. After an error the world is
    /// as it was. While a program is known to be writing one of the files, nothing is patched.
    ///
    /// Game objects take edits to their fields, names, transforms and flags as they run. Any other
    /// edit starts their scene again.
    pub fn patch(&mut self) -> Result<Patch, BakeError> {
        #[cfg(feature = "watch")]
        if let Some(watcher) = &mut self.watcher {
            if watcher.is_file_being_written() {
                return Ok(Patch::default());
            }
            let changed = watcher.changed()?;
            let outcome = self.patch_after(&changed);
            // Even a bake that failed may have looked for new files.
            if !changed.is_empty() || !matches!(&outcome, Ok(patch) if patch.bakers_run == 0) {
                let files = self.files();
                self.watcher.iter_mut().try_for_each(|watcher| watcher.watch(&files))?;
            }
            return outcome;
        }
        self.patch_after(&[])
    }

    fn patch_after(&mut self, changed: &[FilePath]) -> Result<Patch, BakeError> {
        let Some(live) = &mut self.live else { return Ok(Patch::default()) };
        live.reload(changed);
        #[cfg(feature = "behaviour")]
        if let Some(objects) = &mut self.objects {
            return objects.patch(&mut self.world, live, changed);
        }
        live.patch(&mut self.world)
    }

    /// Removes and returns what opening passed over.
    pub fn take_warnings(&mut self) -> Warnings {
        std::mem::take(&mut self.warnings)
    }

    /// Removes and returns the lines that the game has written to its [`Log`].
    pub fn take_log(&mut self) -> Vec<String> {
        self.world.resource_or_default::<Log>().take()
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("Session");
        out.field("world", &self.world).field("live", &self.live).finish_non_exhaustive()
    }
}
