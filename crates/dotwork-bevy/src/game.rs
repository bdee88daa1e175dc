//! The running game, as Bevy's systems reach it.

use std::collections::BTreeSet;
use std::fmt;

use bevy_ecs::prelude::{Entity as BevyEntity, World as BevyWorld};
use dotwork::behaviour::Input;
use dotwork::ecs::{BoxError, Entity, World};
use dotwork::feed::{Feed, Space};
use dotwork::game::{Game, Log, OpenOptions, Session};
use dotwork::scene::Name;

use crate::events::EventBridge;
use crate::mirror::Mirrors;
use crate::watched::WatchedType;

/// A system that fails may do so in every frame, so each message is logged once. This many are
/// remembered.
const REMEMBERED_ERRORS: usize = 256;

/// What it takes to start a world of the game.
#[derive(Clone)]
pub(crate) struct GameSetup {
    pub game: Game,
    pub options: OpenOptions,
    pub events: Vec<EventBridge>,
    pub watched: Vec<WatchedType>,
    pub teleport_distance: f32,
    pub has_live_input: bool,
    #[cfg(feature = "pbr")]
    pub has_cameras: bool,
}

impl GameSetup {
    pub fn new(game: Game) -> Self {
        Self {
            game,
            options: OpenOptions::default(),
            events: Vec::new(),
            watched: Vec::new(),
            teleport_distance: f32::INFINITY,
            has_live_input: true,
            #[cfg(feature = "pbr")]
            has_cameras: true,
        }
    }

    fn feed(&self) -> Feed {
        let feed = Feed::new().with_space(Space::RightHanded).watching::<Name>();
        let feed = feed.with_teleport_distance(self.teleport_distance);
        #[cfg(feature = "pbr")]
        let feed = feed.watching::<crate::pbr::Joints>();
        self.watched.iter().fold(feed, |feed, watched| (watched.add_to)(feed))
    }
}

enum Running {
    Scene(Box<Session>),
    NoScene(Box<World>),
}

/// The running game. Systems reach it as `NonSend<Dotwork>` or `NonSendMut<Dotwork>` from `Startup` on.
///
/// It stays on the main thread, because a game's world may hold values that are bound to one.
///
/// ```
/// use bevy_ecs::prelude::NonSendMut;
/// use dotwork_bevy::Dotwork;
///
/// fn slow_motion(mut game: NonSendMut<Dotwork>) {
///     game.world_mut().set_time_scale(0.25);
/// }
/// # bevy_ecs::system::assert_is_system(slow_motion);
/// ```
pub struct Dotwork {
    setup: GameSetup,
    running: Running,
    feed: Feed,
    mirrors: Mirrors,
    /// Whether the mirrors are those of an earlier world.
    is_replaced: bool,
    #[cfg(feature = "pbr")]
    pbr: crate::pbr::Pbr,
    logged_errors: BTreeSet<String>,
}

impl Dotwork {
    /// If the scene cannot be opened, the game starts without it.
    pub(crate) fn start(setup: GameSetup, scene: Option<&str>) -> (Self, Result<(), BoxError>) {
        let opened = scene.map(|name| setup.game.open(name, &setup.options)).transpose();
        let (session, outcome) = match opened {
            Ok(session) => (session, Ok(())),
            Err(error) => (None, Err(error)),
        };
        let running = match session {
            Some(session) => Running::Scene(Box::new(session)),
            None => Running::NoScene(Box::new(setup.game.world(setup.options.scheduler.clone()))),
        };
        let mut dotwork = Self {
            running,
            feed: setup.feed(),
            mirrors: Mirrors::default(),
            is_replaced: false,
            #[cfg(feature = "pbr")]
            pbr: crate::pbr::Pbr::new(setup.has_cameras),
            logged_errors: BTreeSet::new(),
            setup,
        };
        dotwork.prepare_world();
        (dotwork, outcome)
    }

    /// Replaces the world with a new one that has a sample, a source file, a baked scene or a save in
    /// it. All mirrors are made anew. After an error the old world goes on.
    pub fn open(&mut self, name: &str) -> Result<(), BoxError> {
        self.running = Running::Scene(Box::new(self.setup.game.open(name, &self.setup.options)?));
        self.is_replaced = true;
        self.prepare_world();
        Ok(())
    }

    fn prepare_world(&mut self) {
        let (events, has_live_input) = (self.setup.events.clone(), self.setup.has_live_input);
        let world = self.world_mut();
        events.iter().for_each(|events| (events.listen)(world));
        // A key that was held in a save must not stay down on the real keyboard.
        if let Some(input) = world.try_resource_mut::<Input>().filter(|_| has_live_input) {
            input.ignore_saved_input(true);
        }
    }

    /// The game's world.
    pub fn world(&self) -> &World {
        match &self.running {
            Running::Scene(session) => session.world(),
            Running::NoScene(world) => world,
        }
    }

    /// The game's world, to change, save or restore it. The mirrors follow in Bevy's next frame.
    pub fn world_mut(&mut self) -> &mut World {
        match &mut self.running {
            Running::Scene(session) => session.world_mut(),
            Running::NoScene(world) => world,
        }
    }

    /// The open scene with its sources, if there is one.
    pub fn session_mut(&mut self) -> Option<&mut Session> {
        match &mut self.running {
            Running::Scene(session) => Some(session),
            Running::NoScene(_) => None,
        }
    }

    /// The feed that the mirrors follow. It has each one's pose, mesh, material, light and camera.
    pub fn feed(&self) -> &Feed {
        &self.feed
    }

    /// The Bevy entity that mirrors one of the game's, if it has one yet.
    pub fn mirror_of(&self, entity: Entity) -> Option<BevyEntity> {
        self.feed.node(entity).filter(|_| !self.is_replaced).and_then(|_| self.mirrors.get(entity))
    }

    /// Runs a frame that no rollback is expected to undo.
    pub(crate) fn step(&mut self, delta: f32) {
        let world = self.world_mut();
        let outcome = world.update(delta);
        world.confirm_frame(world.time().frame());
        if let Err(error) = outcome {
            error.failures().iter().for_each(|failure| self.log_error(failure));
        }
    }

    /// Brings the mirrors up to date, and passes on the game's events and messages.
    pub(crate) fn show_in(&mut self, host: &mut BevyWorld, fraction: Option<f32>) {
        self.apply_edits();
        if std::mem::take(&mut self.is_replaced) {
            self.mirrors.despawn_all(host);
            self.feed = self.setup.feed();
            #[cfg(feature = "pbr")]
            self.pbr.forget_assets();
        }
        let world = match &mut self.running {
            Running::Scene(session) => session.world_mut(),
            Running::NoScene(world) => world,
        };
        let changes = match fraction {
            Some(fraction) => self.feed.read_interpolated(world, fraction),
            None => self.feed.read(world),
        };
        self.mirrors.apply(host, changes);
        for watched in &self.setup.watched {
            (watched.apply)(host, &self.mirrors, changes);
        }
        #[cfg(feature = "pbr")]
        self.pbr.apply(host, &self.mirrors, changes);

        self.setup.events.iter().for_each(|events| (events.pass_on)(world, host));
        for line in world.try_resource_mut::<Log>().map(Log::take).unwrap_or_default() {
            log::info!("{line}");
        }
    }

    fn apply_edits(&mut self) {
        let Some(session) = self.session_mut() else { return };
        let outcome = session.patch();
        session.take_warnings().iter().for_each(|warning| log::warn!("{warning}"));
        if let Err(error) = outcome {
            self.log_error(&error);
        }
    }

    fn log_error(&mut self, error: &dyn fmt::Display) {
        if self.logged_errors.len() == REMEMBERED_ERRORS {
            self.logged_errors.clear();
        }
        if self.logged_errors.insert(error.to_string()) {
            log::error!("{error}");
        }
    }
}

impl fmt::Debug for Dotwork {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("Dotwork");
        out.field("world", self.world()).field("feed", &self.feed).finish_non_exhaustive()
    }
}
