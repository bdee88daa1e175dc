//! One description of a game, for everything that has to open its files: the game itself, the command
//! line and the viewer.
//!
//! It is a convenience. A host that wants to can set up a [`Bakery`] and a [`World`] by hand.

mod find;
mod module;
#[cfg(feature = "behaviour")]
mod objects;
mod provider;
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
pub use module::Module;
pub use report::{Log, Report};
pub use sample::Sample;
pub use session::Session;

type BakerySetup = dyn Fn(&mut Bakery) -> Result<(), BakeError> + Send + Sync;
type WorldSetup = dyn Fn(&mut World) + Send + Sync;
type Reporter = dyn Fn(&mut World, &mut Report) + Send + Sync;

/// A game's authoring types, systems and built-in scenes. Clones are cheap.
///
/// ```
/// use dotwork::prelude::*;
///
/// struct Day(u32);
///
/// let game = Game::new("harvest").with_setup(|world| {
///     world.insert_resource(Day(0));
///     world.add_system(|mut day: ResMut<Day>| day.0 += 1);
/// });
/// let mut world = game.world(Scheduler::default());
/// world.update(0.02)?;
/// assert_eq!(world.resource::<Day>().0, 1);
/// # Ok::<(), dotwork::ecs::UpdateError>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Game {
    name: Arc<str>,
    modules: Vec<Module>,
    bakery_setups: Vec<Arc<BakerySetup>>,
    world_setups: Vec<Arc<WorldSetup>>,
    reporters: Vec<Arc<Reporter>>,
    samples: Vec<Sample>,
    #[cfg(feature = "behaviour")]
    behaviours: Behaviours,
}

impl Game {
    /// A game with every [`Module`] whose Cargo feature is on.
    ///
    /// Any crate in a build can turn a feature on, and so change what this game's scenes do. Start
    /// from [`empty`](Self::empty) if its results must not depend on that.
    pub fn new(name: &str) -> Self {
        Module::ALL.iter().copied().fold(Self::empty(name), Self::with_module)
    }

    /// A game with no bakers and no systems, to which [`with_module`](Self::with_module) adds those
    /// that it wants.
    pub fn empty(name: &str) -> Self {
        Self {
            name: name.into(),
            modules: Vec::new(),
            bakery_setups: Vec::new(),
            world_setups: Vec::new(),
            reporters: Vec::new(),
            samples: Vec::new(),
            #[cfg(feature = "behaviour")]
            behaviours: Behaviours::new(),
        }
    }

    /// Adds a module and those that it needs. Modules are installed before the game's own set-up and
    /// in a fixed order, whatever the order of these calls.
    pub fn with_module(self, module: Module) -> Self {
        if self.has_module(module) {
            return self;
        }
        let mut game = module.needs().iter().copied().fold(self, Self::with_module);
        game.modules.push(module);
        #[cfg(all(feature = "hex", feature = "behaviour"))]
        if game.has_module(Module::Hex) && game.has_module(Module::Behaviours) {
            game.behaviours.add::<dotwork_hex::HexRenderer>();
        }
        game
    }

    /// Whether it has a module.
    pub fn has_module(&self, module: Module) -> bool {
        self.modules.contains(&module)
    }

    /// Its modules, in the order in which they are installed.
    fn modules(&self) -> impl Iterator<Item = Module> {
        Module::ALL.iter().copied().filter(|&module| self.has_module(module))
    }

    /// Adds an authoring type and its baker.
    pub fn with_baker<T: Bake>(self) -> Self {
        self.with_bakery(|bakery| bakery.add::<T>().map(drop))
    }

    /// Adds a behaviour type, so that scenes and saves can name it, and [`Module::Behaviours`].
    #[cfg(feature = "behaviour")]
    pub fn with_behaviour<B: Behaviour>(mut self) -> Self {
        self = self.with_module(Module::Behaviours);
        self.behaviours.add::<B>();
        self
    }

    /// Adds a function that runs once in each world, before or after its first scene starts, and
    /// [`Module::Behaviours`].
    #[cfg(feature = "behaviour")]
    pub fn with_startup(
        mut self,
        moment: Startup,
        function: impl Fn(&mut World) + Send + Sync + 'static,
    ) -> Self {
        self = self.with_module(Module::Behaviours);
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
    /// `#[behaviour]` or `#[startup]`. The last two take effect with the module `Behaviours`.
    ///
    /// It finds the authoring types of every crate in the build, those of modules included, but it
    /// adds no module's systems.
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

    /// A bakery that reads from disk, and knows the types and formats of the game and its modules.
    pub fn bakery(&self) -> Result<Bakery, BakeError> {
        let mut bakery = Bakery::new(Loader::new(DiskFiles));
        #[cfg(feature = "behaviour")]
        if self.has_module(Module::Behaviours) {
            self.behaviours.add_bakers(&mut bakery)?;
        }
        self.modules().filter_map(Module::bakery_setup).try_for_each(|setup| setup(&mut bakery))?;
        self.bakery_setups.iter().try_for_each(|setup| setup(&mut bakery))?;
        Ok(bakery)
    }

    /// An empty world with the systems of the game and its modules.
    pub fn world(&self, scheduler: Scheduler) -> World {
        self.set_up(World::with_scheduler(scheduler))
    }

    fn set_up(&self, mut world: World) -> World {
        #[cfg(feature = "behaviour")]
        if self.has_module(Module::Behaviours) {
            self.behaviours.install(&mut world);
        }
        self.modules().filter_map(Module::world_setup).for_each(|setup| setup(&mut world));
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
