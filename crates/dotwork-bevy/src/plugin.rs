//! The plugin's settings, and where its systems go in Bevy's frame.

use std::fmt;

use bevy_app::{
    App, AppExit, FixedUpdate, Plugin, PreStartup, PreUpdate, RunFixedMainLoop,
    RunFixedMainLoopSystems,
};
use bevy_ecs::prelude::{IntoScheduleConfigs, NonSendMut, Res, SystemSet, World};
use bevy_input::InputSystems;
use bevy_time::{Fixed, Time};
use dotwork::behaviour::Input;
use dotwork::ecs::{Component, Event};
use dotwork::game::{Game, OpenOptions};

use crate::events::EventBridge;
use crate::game::{Dotwork, GameSetup};
use crate::watched::WatchedType;
use crate::{pass_input, pool};

/// When the game's frames run. Bevy's `Time<Virtual>` slows and pauses them.
///
/// ```
/// # use dotwork_bevy::{Clock, DotworkPlugin};
/// let plugin = DotworkPlugin::new(dotwork::game::Game::new("duel")).with_clock(Clock::Fixed);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Clock {
    /// One in each of Bevy's frames, and just as long.
    #[default]
    EveryFrame,
    /// One in each run of `FixedUpdate`, so that the same input gives the same game at any frame rate.
    /// Mirrors are drawn between the last two.
    Fixed,
    /// As `Fixed`, but a system of your own runs them, as a rollback session does.
    Manual,
}

/// The plugin's systems, for ordering your own around them. All run before `Update`.
///
/// ```
/// # use bevy_app::{App, FixedUpdate};
/// # use bevy_ecs::prelude::IntoScheduleConfigs;
/// # use dotwork_bevy::DotworkSystems;
/// fn give_orders() {}
///
/// App::new().add_systems(FixedUpdate, give_orders.before(DotworkSystems::Step));
/// ```
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DotworkSystems {
    /// Passes keys and the mouse to the game, in `PreUpdate`.
    Input,
    /// Runs a frame of the game: in `FixedUpdate`, or with [`Clock::EveryFrame`] just before `Mirror`.
    Step,
    /// Brings the mirrors up to date and sends the game's events, in `RunFixedMainLoop` after the loop.
    Mirror,
}

/// Runs a [`Game`] in a Bevy app, which must have `TimePlugin`. The [crate's documentation](crate) has
/// an example.
#[derive(Clone)]
#[must_use]
pub struct DotworkPlugin {
    setup: GameSetup,
    scene: Option<String>,
    clock: Clock,
    passes_input: bool,
}

impl DotworkPlugin {
    /// Runs `game` with no scene, so its world has only what its set-up puts there.
    pub fn new(game: Game) -> Self {
        Self {
            setup: GameSetup::new(game),
            scene: None,
            clock: Clock::default(),
            passes_input: true,
        }
    }

    /// Starts with a sample, a source file, a baked scene or a save. If it cannot be opened, the error
    /// is logged and the app exits.
    pub fn with_scene(mut self, name: impl Into<String>) -> Self {
        self.scene = Some(name.into());
        self
    }

    /// Opens scenes with these options. Their scheduler is replaced by one on Bevy's compute pool.
    pub fn with_options(mut self, options: OpenOptions) -> Self {
        self.setup.options = options;
        self
    }

    /// Chooses when the game's frames run.
    pub fn with_clock(mut self, clock: Clock) -> Self {
        self.clock = clock;
        self
    }

    /// Passes the game's events of type `E` on as Bevy messages: [`GameEvent<E>`](crate::GameEvent) and
    /// [`EventNews<E>`](crate::EventNews).
    pub fn with_events<E: Event + Clone>(mut self) -> Self {
        self.setup.events.push(EventBridge::of::<E>());
        self
    }

    /// Gives each mirror a copy of its entity's `T`, as [`Mirrored<T>`](crate::Mirrored).
    pub fn watching<T: Component + Clone + PartialEq>(mut self) -> Self {
        self.setup.watched.push(WatchedType::of::<T>());
        self
    }

    /// With a fixed clock, shows whatever goes further than this in one frame at its new place at once.
    pub fn with_teleport_distance(mut self, metres: f32) -> Self {
        self.setup.teleport_distance = metres;
        self
    }

    /// Leaves the game's input to you. [`pass_input`] can still fill an `Input` of your own.
    pub fn without_input(mut self) -> Self {
        self.passes_input = false;
        self
    }

    /// Makes no Bevy cameras of the game's, for an app that has its own.
    #[cfg(feature = "pbr")]
    pub fn without_cameras(mut self) -> Self {
        self.setup.has_cameras = false;
        self
    }

    fn start(&self, host: &mut World) {
        let mut setup = self.setup.clone();
        setup.options.scheduler = pool::scheduler();
        setup.has_live_input = self.passes_input;
        let (dotwork, outcome) = Dotwork::start(setup, self.scene.as_deref());
        host.insert_non_send(dotwork);
        if let Err(error) = outcome {
            log::error!("{error}");
            host.write_message(AppExit::error());
        }
    }
}

impl Plugin for DotworkPlugin {
    fn build(&self, app: &mut App) {
        self.setup.events.iter().for_each(|events| (events.register)(app));
        let (plugin, clock) = (self.clone(), self.clock);
        app.add_systems(PreStartup, move |host: &mut World| plugin.start(host));
        if self.passes_input {
            app.add_systems(
                PreUpdate,
                feed_input.in_set(DotworkSystems::Input).after(InputSystems),
            );
        }
        let after_loop = RunFixedMainLoopSystems::AfterFixedMainLoop;
        let mirror = move |host: &mut World| mirror(host, clock);
        app.add_systems(RunFixedMainLoop, mirror.in_set(DotworkSystems::Mirror).in_set(after_loop));
        let step = step.in_set(DotworkSystems::Step);
        if clock == Clock::EveryFrame {
            app.add_systems(
                RunFixedMainLoop,
                step.in_set(after_loop).before(DotworkSystems::Mirror),
            );
        } else if clock == Clock::Fixed {
            app.add_systems(FixedUpdate, step);
        }
    }
}

impl fmt::Debug for DotworkPlugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("DotworkPlugin");
        out.field("game", &self.setup.game).field("scene", &self.scene);
        out.field("clock", &self.clock).finish_non_exhaustive()
    }
}

/// Lends the game and the rest of Bevy's world together.
fn with_game(host: &mut World, work: impl FnOnce(&mut World, &mut Dotwork)) {
    if let Some(mut dotwork) = host.remove_non_send::<Dotwork>() {
        work(host, &mut dotwork);
        host.insert_non_send(dotwork);
    }
}

fn feed_input(host: &mut World) {
    with_game(host, |host, dotwork| {
        if let Some(input) = dotwork.world_mut().try_resource_mut::<Input>() {
            pass_input(host, input);
        }
    });
}

/// In `FixedUpdate`, Bevy's `Time` is the fixed one.
fn step(mut dotwork: NonSendMut<Dotwork>, time: Res<Time>) {
    dotwork.step(time.delta_secs());
}

fn mirror(host: &mut World, clock: Clock) {
    let fixed = host.get_resource::<Time<Fixed>>().filter(|_| clock != Clock::EveryFrame);
    let fraction = fixed.map(Time::overstep_fraction);
    with_game(host, |host, dotwork| dotwork.show_in(host, fraction));
}
