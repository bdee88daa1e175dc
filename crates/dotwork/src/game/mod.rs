//! One description of a game, for everything that has to open its files: the game itself, the command
//! line and the viewer.
//!
//! It is a convenience. A host that wants to can set up a [`Bakery`] and a [`World`] by hand.

mod find;
#[cfg(feature = "behaviour")]
mod objects;
mod report;
mod sample;
mod session;

use std::fmt;
use std::sync::Arc;

use dotwork_authoring::{DiskFiles, Loader};
use dotwork_bake::{Bake, BakeError, Bakery};
#[cfg(feature = "behaviour")]
use dotwork_behaviour::{Behaviour, Behaviours, Startup};
use dotwork_ecs::{Scheduler, World};
pub use find::{OpenOptions, Target};
pub use report::{Log, Report};
pub use sample::Sample;
pub use session::Session;

type BakerySetup = dyn Fn(&mut Bakery) -> Result<(), BakeError> + Send + Sync;
type WorldSetup = dyn Fn(&mut World) + Send + Sync;
type Reporter = dyn Fn(&mut World, &mut Report) + Send + Sync;

/// A game's authoring types, systems and built-in scenes. Clones are cheap.
///
/// ```
/// use dotwork::game::Game;
/// use dotwork::prelude::*;
///
/// fn greet(this: ThisSystem) {
///     this.disable();
/// }
///
/// let game = Game::new("hello").with_setup(|world| {
///     world.add_system(greet);
/// });
/// game.world(Scheduler::default()).update(0.02)?;
/// # Ok::<(), dotwork::ecs::UpdateError>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Game {
    name: Arc<str>,
    bakery_setups: Vec<Arc<BakerySetup>>,
    world_setups: Vec<Arc<WorldSetup>>,
    reporters: Vec<Arc<Reporter>>,
    samples: Vec<Sample>,
    #[cfg(feature = "behaviour")]
    behaviours: Behaviours,
}

impl Game {
    /// A game with transforms, and the bakers and systems of each module whose feature is on.
    pub fn new(name: &str) -> Self {
        let game = Self {
            name: name.into(),
            bakery_setups: Vec::new(),
            world_setups: vec![Arc::new(dotwork_transform::install)],
            reporters: Vec::new(),
            samples: Vec::new(),
            #[cfg(feature = "behaviour")]
            behaviours: Behaviours::new(),
        };
        #[cfg(feature = "graphics")]
        let game = game.with_bakery(dotwork_graphics::add_bakers);
        #[cfg(feature = "animation")]
        let game =
            game.with_bakery(dotwork_animation::add_bakers).with_setup(dotwork_animation::install);
        #[cfg(feature = "physics")]
        let game =
            game.with_bakery(dotwork_physics::add_bakers).with_setup(dotwork_physics::install);
        #[cfg(feature = "hex")]
        let game = game.with_bakery(dotwork_hex::add_bakers).with_setup(dotwork_hex::install);
        #[cfg(all(feature = "hex", feature = "behaviour"))]
        let game = game.with_behaviour::<dotwork_hex::HexRenderer>();
        game
    }

    /// Adds an authoring type and its baker.
    pub fn with_baker<T: Bake>(self) -> Self {
        self.with_bakery(|bakery| bakery.add::<T>().map(drop))
    }

    /// Adds a behaviour type, so that scenes and saves can name it.
    #[cfg(feature = "behaviour")]
    pub fn with_behaviour<B: Behaviour>(mut self) -> Self {
        self.behaviours.add::<B>();
        self
    }

    /// Adds a function that runs once in each world, before or after its first scene starts.
    #[cfg(feature = "behaviour")]
    pub fn with_startup(
        mut self,
        moment: Startup,
        function: impl Fn(&mut World) + Send + Sync + 'static,
    ) -> Self {
        self.behaviours.add_startup(moment, function);
        self
    }

    /// Has `setup` called on each bakery, for formats, baking systems and whatever else it takes.
    pub fn with_bakery(
        mut self,
        setup: impl Fn(&mut Bakery) -> Result<(), BakeError> + Send + Sync + 'static,
    ) -> Self {
        self.bakery_setups.push(Arc::new(setup));
        self
    }

    /// Has `setup` called on each world before anything is loaded, to add systems, hooks and resources.
    pub fn with_setup(mut self, setup: impl Fn(&mut World) + Send + Sync + 'static) -> Self {
        self.world_setups.push(Arc::new(setup));
        self
    }

    /// Adds every authoring type in the program, and whatever is marked `#[system]`,
    /// `#[behaviour]` or `#[startup]`.
    #[cfg(feature = "discover")]
    pub fn with_discovered(self) -> Self {
        #[cfg(feature = "behaviour")]
        let game = Self { behaviours: self.behaviours.clone().discover().clone(), ..self };
        #[cfg(not(feature = "behaviour"))]
        let game = self;
        game.with_bakery(|bakery| bakery.discover().map(drop)).with_setup(|world| {
            world.add_discovered_systems();
        })
    }

    /// Has `reporter` add the game's own figures to each [`Report`].
    pub fn with_report(
        mut self,
        reporter: impl Fn(&mut World, &mut Report) + Send + Sync + 'static,
    ) -> Self {
        self.reporters.push(Arc::new(reporter));
        self
    }

    /// Adds a scene that is part of the program.
    pub fn with_sample(mut self, sample: Sample) -> Self {
        self.samples.push(sample);
        self
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its built-in scenes, in the order added.
    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }

    /// Its behaviour types and start-up functions.
    #[cfg(feature = "behaviour")]
    pub fn behaviours(&self) -> &Behaviours {
        &self.behaviours
    }

    /// A bakery that reads from disk, and knows the game's types and every format whose feature is on.
    pub fn bakery(&self) -> Result<Bakery, BakeError> {
        let loader = Loader::new(DiskFiles);
        #[cfg(feature = "import")]
        let loader = dotwork_import::with_model_formats(
            loader.with_format(dotwork_import::UnityFormat::new()),
        );
        let mut bakery = Bakery::new(loader);
        #[cfg(feature = "behaviour")]
        self.behaviours.add_types_to(bakery.loader_mut().types_mut())?;
        self.bakery_setups.iter().try_for_each(|setup| setup(&mut bakery))?;
        Ok(bakery)
    }

    /// An empty world with the game's systems.
    pub fn world(&self, scheduler: Scheduler) -> World {
        let mut world = World::with_scheduler(scheduler);
        #[cfg(feature = "behaviour")]
        self.behaviours.install(&mut world);
        self.world_setups.iter().for_each(|setup| setup(&mut world));
        world
    }

    /// The game's figures for `world`.
    pub fn report(&self, world: &mut World) -> Report {
        let mut report = Report::default();
        self.reporters.iter().for_each(|reporter| reporter(world, &mut report));
        report
    }
}

impl fmt::Debug for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("Game");
        out.field("name", &self.name).field("samples", &self.samples).finish_non_exhaustive()
    }
}
