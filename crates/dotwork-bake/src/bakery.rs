//! The set-up for baking: formats, authoring types, bakers and baking systems.

use std::fmt;
use std::sync::Arc;

use dotwork_authoring::{Authoring, FilePath, Files, Loader, Object, Scene, SceneComponent};
use dotwork_ecs::{ComponentType, Scheduler, World};
use dotwork_storage::{ColdSort, ComponentId, Entity, Error, OrderedMap, Store};

use crate::{Bake, BakeError, Baker, Progress, Step};

/// The authoring types of the physics module, which a program may leave out.
const PHYSICS_COMPONENTS: &[&str] = &[
    "Rigidbody",
    "BoxCollider",
    "SphereCollider",
    "CapsuleCollider",
    "PhysicsMaterial",
    "dotwork:MeshCollider",
    "dotwork:CharacterController",
    "dotwork:FixedJoint",
    "dotwork:HingeJoint",
    "dotwork:SpringJoint",
    "dotwork:BallJoint",
    "dotwork:SliderJoint",
    "dotwork:LayerMatrix",
    "dotwork:PhysicsSettings",
];

type BakeFn = dyn Fn(&SceneComponent, &mut Baker<'_>) -> Result<(), BakeError> + Send + Sync;

#[derive(Clone)]
pub(crate) struct RegisteredBaker {
    pub(crate) name: &'static str,
    pub(crate) bake: Arc<BakeFn>,
    /// Whether it came from [`Bakery::add_script_baker`].
    pub(crate) is_for_script: bool,
}

/// Adds a component to the entity of a whole object, given whether that is in a prefab.
type MarkFn = dyn Fn(&mut Store, Entity, &Object, bool) -> Result<(), Error> + Send + Sync;

/// Everything that baking needs to know. Clones are cheap.
///
/// ```
/// use dotwork::authoring::{Loader, MemoryFiles};
/// use dotwork::prelude::*;
///
/// let text = "[[object]]\nname = 'Hero'\nTag.name = 'Player'";
/// let bakery = Bakery::new(Loader::new(MemoryFiles::new().with("level.toml", text)));
/// let baked = bakery.bake("level.toml")?;
///
/// let mut world = World::new();
/// world.provide_scene("level", baked.into_bytes());
/// world.load_scene_now("level")?;
/// assert_eq!(world.singleton::<Name>()?.0, "Hero");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Bakery {
    loader: Loader,
    /// By the name of the authoring type, each list in order of the bakers' names.
    bakers: Arc<OrderedMap<&'static str, Vec<RegisteredBaker>>>,
    pub(crate) systems: Vec<Arc<dyn Fn(&mut World) + Send + Sync>>,
    pub(crate) baking_only: Vec<fn(&mut Store) -> ComponentId>,
    pub(crate) temporary: Vec<fn(&mut Store) -> ComponentId>,
    pub(crate) whole_mark: Option<Arc<MarkFn>>,
    pub(crate) part_mark: Option<Arc<MarkFn>>,
    pub(crate) scheduler: Option<Scheduler>,
    progress: Option<Arc<dyn Fn(Progress<'_>) + Send + Sync>>,
}

impl Bakery {
    /// A bakery with the files, formats and types of `loader`, and no bakers yet but those of
    /// `Tag` and `LayerNames`.
    ///
    /// Physics components are passed over until their bakers are added, so a scene that has them
    /// also bakes in a program that leaves physics out.
    pub fn new(mut loader: Loader) -> Self {
        PHYSICS_COMPONENTS.iter().for_each(|name| loader.types_mut().ignore(name));
        let (bakers, systems, baking_only, temporary, scheduler, progress) = Default::default();
        let mut bakery = Self {
            loader,
            bakers,
            systems,
            baking_only,
            temporary,
            whole_mark: None,
            part_mark: None,
            scheduler,
            progress,
        };
        // This fails only if the game has taken the prefixed name, and then its own type stands.
        bakery.add::<crate::tag::TagAuthoring>().ok();
        bakery.add::<crate::tag::LayerNamesAuthoring>().ok();
        bakery
    }

    /// What it loads scenes with. It knows the types of all the bakers added.
    pub fn loader(&self) -> &Loader {
        &self.loader
    }

    /// The loader, for adding types that have no baker, or for replacing it with one made from it.
    pub fn loader_mut(&mut self) -> &mut Loader {
        &mut self.loader
    }

    /// Adds an authoring type and its baker. It is an error if another type has its name.
    pub fn add<T: Bake>(&mut self) -> Result<&mut Self, BakeError> {
        self.add_baker(T::NAME, T::bake)
    }

    /// Adds an authoring type and one more baker for it. It replaces the type's baker of this name.
    pub fn add_baker<T: Authoring>(
        &mut self,
        name: &'static str,
        bake: fn(&T, &mut Baker<'_>) -> Result<(), BakeError>,
    ) -> Result<&mut Self, BakeError> {
        self.loader.types_mut().add(dotwork_authoring::AuthoringType::authoring::<T>())?;
        let bake: Arc<BakeFn> = Arc::new(move |component, baker| {
            component.get().map_or(Ok(()), |authoring| bake(authoring, baker))
        });
        let bakers = self.bakers_of_mut(T::NAME);
        bakers.retain(|other| other.name != name && !other.is_for_script);
        bakers.push(RegisteredBaker { name, bake, is_for_script: false });
        bakers.cold_sort_by_key(|baker| baker.name);
        Ok(self)
    }

    /// Adds every `#[derive(Authoring)]` type linked into the program, with its [`Bake`] impl if it
    /// has one.
    #[cfg(feature = "discover")]
    pub fn discover(&mut self) -> Result<&mut Self, BakeError> {
        self.loader.types_mut().discover()?;
        let mut found: Vec<_> = inventory::iter::<crate::__authoring::Discovered>().collect();
        found.cold_sort_by_key(|found| found.name);
        found.into_iter().try_for_each(|found| (found.add)(self))?;
        Ok(self)
    }

    /// Adds baking systems: `add` is called once with each baking world, and adds ordinary systems
    /// to it. They run after the bakers in every pass.
    ///
    /// An entity that is not baked again keeps what they did to it in earlier passes. So a system
    /// should give the same result on its own output, or act only on a
    /// [temporary](Self::temporary) type.
    pub fn add_systems(&mut self, add: impl Fn(&mut World) + Send + Sync + 'static) -> &mut Self {
        self.systems.push(Arc::new(add));
        self
    }

    /// Keeps a type in the baking world: baking systems see it, and the output does not have it.
    pub fn baking_only<T: ComponentType>(&mut self) -> &mut Self {
        self.baking_only.push(Store::register::<T>);
        self
    }

    /// Makes a type baking-only, and removes it at the end of each pass. Baking systems then find
    /// it only on the entities that were baked in this pass.
    pub fn temporary<T: ComponentType>(&mut self) -> &mut Self {
        self.temporary.push(Store::register::<T>);
        self.baking_only::<T>()
    }

    /// Has it read from `files` instead, with the same types and formats.
    pub fn set_files(&mut self, files: impl Files) -> &mut Self {
        self.loader = self.loader.clone().with_files(files);
        self
    }

    /// Gives baking systems threads for their jobs.
    pub fn set_scheduler(&mut self, scheduler: Scheduler) -> &mut Self {
        self.scheduler = Some(scheduler);
        self
    }

    /// Sets what is told of a bake's progress, at each step and every thousand or so items.
    pub fn on_progress(
        &mut self,
        report: impl Fn(Progress<'_>) + Send + Sync + 'static,
    ) -> &mut Self {
        self.progress = Some(Arc::new(report));
        self
    }

    /// Loads a scene with the [`loader`](Self::loader), and reports that as progress.
    pub fn load(&self, file: impl Into<FilePath>) -> Result<Scene, BakeError> {
        let file = file.into();
        self.report(&file, Step::Loading, 0, 0);
        Ok(self.loader.load(file)?)
    }

    pub(crate) fn bakers_of(&self, type_name: &str) -> &[RegisteredBaker] {
        self.bakers.get(type_name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn bakers_of_mut(&mut self, type_name: &'static str) -> &mut Vec<RegisteredBaker> {
        Arc::make_mut(&mut self.bakers).entry(type_name).or_default()
    }

    pub(crate) fn report(&self, file: &FilePath, step: Step, done: usize, total: usize) {
        if let Some(report) =
            self.progress.as_ref().filter(|_| done.is_multiple_of(1024) || done == total)
        {
            report(Progress { file, step, done, total });
        }
    }
}

impl fmt::Debug for Bakery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bakers: Vec<&str> = self.bakers.values().flatten().map(|baker| baker.name).collect();
        f.debug_struct("Bakery")
            .field("loader", &self.loader)
            .field("bakers", &bakers)
            .finish_non_exhaustive()
    }
}
