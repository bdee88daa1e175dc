//! The world, as Unity's `World` and `EntityManager` in one.
//!
//! The entities themselves are in a [`Store`], which knows nothing of systems, jobs or callbacks. A
//! [`World`] owns a store and adds those. So most methods here call the store's method of the same
//! name, and run any hooks before and after it.
//!
//! | Module | Job |
//! |---|---|
//! | `entities`, `bulk`, `untyped` | Structural changes: to one entity, to many, and by component id |
//! | `partial` | Structural changes that depend on what an entity has already |
//! | `access`, `view` | Values, singletons and queries, and views of whole entities |
//! | `hooks` | Callbacks around structural changes |
//!
//! Resources, events, time, commands and systems add their methods in their own modules.

mod access;
mod bulk;
mod entities;
mod hooks;
mod partial;
mod untyped;
mod view;

use std::any::{Any, TypeId};
use std::sync::Arc;
use std::{fmt, thread};

pub use bulk::{Matching, Targets, matching};
use dotwork_jobs::{Scheduler, Simd};
use dotwork_storage::{
    ArchetypeStats, Blob, ComponentId, ComponentType, Data, Entity, Error, FastMap, Store, StoreId,
    Tick, TypeSet,
};
pub use hooks::{Destruction, HookContext, HookId, HookMoment, Setup};
pub use untyped::ComponentReport;
pub use view::{EntityMut, EntityRef};

use crate::context::{Caller, SchedulingMode, WorldCore};
use crate::events::EventType;
use crate::state::Persistence;
use crate::steps::Tracer;
use crate::system::Schedule;
use crate::{Failure, Random, SkippedCommand, SystemSpan, TypeList};

/// Tells one world from every other, by the address of an allocation, so that no global counter is
/// needed. Addresses differ between runs, so ids are only ever compared for equality.
#[derive(Clone, Debug, Default)]
pub(crate) struct WorldId(Arc<()>);

impl PartialEq for WorldId {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// Entities, their components, and the systems that update them.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Health(u32);
///
/// fn regenerate(mut units: Query<&mut Health>) {
///     units.for_each(|health| health.0 += 1);
/// }
///
/// let mut world = World::new();
/// let troll = world.spawn(Health(10));
/// world.add_system(regenerate);
/// world.update(1.0 / 60.0)?;
/// assert_eq!(world.get::<Health>(troll)?.0, 11);
/// # Ok::<(), BoxError>(())
/// ```
///
/// | To | Start at |
/// |---|---|
/// | Make and destroy entities | [`spawn`](Self::spawn), [`instantiate`](Self::instantiate), [`destroy`](Self::destroy) |
/// | Change what an entity has | [`add`](Self::add), [`remove`](Self::remove), [`add_all`](Self::add_all) |
/// | Read and write components | [`get`](Self::get), [`get_mut`](Self::get_mut), [`query`](Self::query) |
/// | Keep other data | [`insert_resource`](Self::insert_resource) |
/// | Run systems | [`add_system`](Self::add_system), [`update`](Self::update), [`run`](Self::run) |
/// | React to changes | [`on_add`](Self::on_add), [`add_observer`](Self::add_observer) |
///
/// A world has no global state and starts no thread, so a process can have any number of them. It
/// can move between threads. To have it use several threads at once, give it a [`Scheduler`] with
/// workers.
///
/// Dropping it destroys its systems in reverse order, runs the remove hooks of its entities, and
/// then drops the components and last the resources.
pub struct World {
    /// The store, and all else that systems' parameters reach.
    pub(crate) core: WorldCore,
    /// Queries and commands need to know which system is calling. This stands for whoever holds the
    /// world itself: the host, or an exclusive system.
    pub(crate) host: Caller,
    pub(crate) schedule: Schedule,
    pub(crate) seed: u64,
    pub(crate) random: Random,
    pub(crate) event_types: Vec<EventType>,
    pub(crate) persistence: Persistence,
    pub(crate) skipped: Vec<SkippedCommand>,
    /// The errors that the running or next update will return.
    pub(crate) failures: Vec<Failure>,
    pub(crate) profiling: bool,
    pub(crate) spans: Vec<SystemSpan>,
    pub(crate) tracer: Option<Tracer>,
    pub(crate) hooks: hooks::Hooks,
    caches: TypeCaches,
    /// Scratch space for the entities that `instantiate` makes, so that it need not allocate.
    instances: Vec<Entity>,
    id: WorldId,
}

/// What the world has worked out about Rust types. It contains component ids, so it is valid for
/// one store only.
struct TypeCaches {
    store: StoreId,
    /// The state of each query and lookup that was made through the world, by the state's own type.
    states: FastMap<TypeId, Box<dyn Any + Send>>,
    /// The set of components that each [`TypeList`] stands for.
    type_sets: FastMap<TypeId, TypeSet>,
}

impl TypeCaches {
    fn new(store: &Store) -> Self {
        Self {
            store: store.id().clone(),
            states: FastMap::default(),
            type_sets: FastMap::default(),
        }
    }

    /// These caches, emptied first if the world's store has been replaced.
    #[inline]
    fn for_store(&mut self, store: &Store) -> &mut Self {
        if self.store != *store.id() {
            *self = Self::new(store);
        }
        self
    }
}

impl World {
    /// An empty world that runs its jobs on the calling thread.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let world = World::new();
    /// assert_eq!((world.entity_count(), world.scheduler().workers()), (0, 0));
    /// ```
    pub fn new() -> Self {
        Self::with_scheduler(Scheduler::default())
    }

    /// An empty world that runs its jobs on `scheduler`, which other worlds may share.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let workers = Scheduler::with_workers(2);
    /// let server = World::with_scheduler(workers.clone());
    /// let client = World::with_scheduler(workers);
    /// assert_eq!((server.scheduler().workers(), client.scheduler().workers()), (2, 2));
    /// ```
    pub fn with_scheduler(scheduler: Scheduler) -> Self {
        let core = WorldCore::new(scheduler);
        Self {
            caches: TypeCaches::new(core.store()),
            core,
            host: Caller::new("host".into(), SchedulingMode::Blocking),
            schedule: Schedule::default(),
            seed: 0,
            random: Random::new(0),
            event_types: Vec::new(),
            persistence: Persistence::default(),
            skipped: Vec::new(),
            failures: Vec::new(),
            profiling: false,
            spans: Vec::new(),
            tracer: None,
            hooks: hooks::Hooks::default(),
            instances: Vec::new(),
            id: WorldId::default(),
        }
    }

    /// The scheduler that runs the world's jobs.
    #[inline]
    pub fn scheduler(&self) -> &Scheduler {
        &self.core.scheduler
    }

    /// Changes the scheduler that runs the world's jobs. That affects only speed, and no result.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// world.set_scheduler(Scheduler::with_workers(3));
    /// assert_eq!(world.scheduler().workers(), 3);
    /// ```
    pub fn set_scheduler(&mut self, scheduler: Scheduler) {
        self.core.scheduler = scheduler;
        if self.profiling {
            self.set_profiling(true);
        }
    }

    /// The instruction set that queries' inner loops use. It is the best that the processor has,
    /// unless [`set_simd`](Self::set_simd) has chosen another.
    #[inline]
    pub fn simd(&self) -> Simd {
        self.core.simd
    }

    /// Chooses the instruction set for queries' inner loops. That affects only speed, and no
    /// result.
    pub fn set_simd(&mut self, simd: Simd) {
        self.core.simd = simd;
    }

    /// The number from which all the world's random streams are derived. It is 0 at first.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Restarts the world's random stream, and every system's, from `seed`.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// world.set_seed(7);
    /// let roll = world.random().u64();
    /// world.set_seed(7);
    /// assert_eq!(world.random().u64(), roll);
    /// ```
    pub fn set_seed(&mut self, seed: u64) {
        (self.seed, self.random) = (seed, Random::new(seed));
        self.schedule.reseed(seed);
    }

    /// The world's own random stream, for the host and exclusive systems.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// let die = 1 + world.random().below(6);
    /// assert!((1..=6).contains(&die));
    /// ```
    pub fn random(&mut self) -> &mut Random {
        &mut self.random
    }

    /// The untyped store under the world.
    #[inline]
    pub fn store(&self) -> &Store {
        self.core.store()
    }

    /// The untyped store, for changes that bypass hooks, linked groups and `read_only`.
    ///
    /// The store may even be replaced as a whole. Systems and hooks then look their types up in the
    /// new one, and each change filter passes every entity once.
    #[inline]
    pub fn store_mut(&mut self) -> &mut Store {
        self.core.store_mut()
    }

    /// How many entities are alive, prefabs and disabled ones included.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// world.spawn(());
    /// world.spawn(Prefab);
    /// assert_eq!(world.entity_count(), 2);
    /// ```
    #[inline]
    pub fn entity_count(&self) -> usize {
        self.store().entity_count()
    }

    /// Whether `entity` is alive. A destroyed entity's handle stays dead, even after a new entity
    /// has taken its index.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// let old = world.spawn(());
    /// world.destroy(old);
    /// let new = world.spawn(());
    /// assert!(world.contains(new) && !world.contains(old));
    /// ```
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.store().entity_table().locate(entity).is_some()
    }

    /// The id of `T`. Types are registered on first use, so few programs call this. It is for
    /// untyped code that needs the id, and for having a type's [`Setup`] called before a file is
    /// loaded.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// let id = world.register::<Disabled>();
    /// let ghost = world.spawn(Disabled);
    /// assert!(world.remove_ids(ghost, &[id]));
    /// ```
    #[track_caller]
    pub fn register<T: ComponentType>(&mut self) -> ComponentId {
        let component = self.core.store_mut().register::<T>();
        self.set_up_new_types();
        component
    }

    /// Registers `T` under another name. A type's name is its identity in a world, so this is how
    /// to use two crates' types that have the same one.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Health(u32);
    ///
    /// mod vehicles {
    ///     #[derive(dotwork::prelude::Component)]
    ///     pub struct Health(pub f32);
    /// }
    ///
    /// let mut world = World::new();
    /// world.register_as::<vehicles::Health>("VehicleHealth")?;
    /// let manned_tank = world.spawn((Health(10), vehicles::Health(500.0)));
    /// assert_eq!(world.entity(manned_tank)?.types().len(), 2);
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn register_as<T: ComponentType>(&mut self, name: &str) -> Result<ComponentId, Error> {
        self.store_mut().register_as::<T>(name)
    }

    /// Makes `value` a [`Blob`]: immutable data that many components can point to. Equal content
    /// gives the same blob, as long as one is in use.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Patrol(Blob<Vec<Vec3>>);
    ///
    /// let mut world = World::new();
    /// let route = world.blob(vec![Vec3::ZERO, Vec3::X, Vec3::Z]);
    /// let guards = world.spawn_batch((0..100).map(|_| Patrol(route.clone())));
    /// assert_eq!(world.get::<Patrol>(guards[99])?.0.len(), 3);
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn blob<T: Data + Send + Sync>(&mut self, value: T) -> Blob<T> {
        self.core.store_mut().blob(value)
    }

    /// Marks this moment in the history of writes. Keep the result, and later give it to
    /// [`Query::since`](crate::Query::since) to find what has changed in between.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Score(u32);
    ///
    /// let mut world = World::new();
    /// let player = world.spawn(Score(0));
    /// let drawn = world.checkpoint();
    /// assert!(world.query_filtered::<Entity, Changed<Score>>().since(drawn).is_empty());
    ///
    /// world.get_mut::<Score>(player)?.0 += 1;
    /// assert!(world.query_filtered::<Entity, Changed<Score>>().since(drawn).contains(player));
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn checkpoint(&mut self) -> Tick {
        let now = self.store().now();
        self.store().advance();
        now
    }

    /// When the exclusive system that has the world last ran. Outside a system it is
    /// [`Tick::NEVER`].
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// world.spawn(LocalTransform::IDENTITY);
    /// world.insert_resource(Vec::<usize>::new());
    /// world.add_system(|world: &mut World| {
    ///     let since = world.last_run();
    ///     let moved = world.query_filtered::<(), Changed<LocalTransform>>().since(since).count();
    ///     world.resource_mut::<Vec<usize>>().push(moved);
    /// });
    /// world.update(0.02)?;
    /// world.update(0.02)?;
    /// assert_eq!(world.resource::<Vec<usize>>(), &[1, 0]);
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn last_run(&self) -> Tick {
        self.host.last_run
    }

    /// A digest of every entity and its components, for comparing runs. A
    /// [`checksum`](Self::checksum) covers more, and is quicker to repeat.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let (mut ours, mut theirs) = (World::new(), World::new());
    /// ours.spawn(LocalTransform::from_xyz(1.0, 0.0, 0.0));
    /// let drifter = theirs.spawn(LocalTransform::from_xyz(1.0, 0.0, 0.0));
    /// assert_eq!(ours.hash(), theirs.hash());
    ///
    /// theirs.get_mut::<LocalTransform>(drifter)?.position.x += 0.001;
    /// assert_ne!(ours.hash(), theirs.hash());
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn hash(&self) -> u64 {
        self.store().hash()
    }

    /// Each archetype that has entities, with its chunks and bytes.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([LocalTransform::IDENTITY; 10]);
    /// world.spawn((LocalTransform::IDENTITY, Disabled));
    /// let sizes: Vec<usize> = world.archetypes().iter().map(|stats| stats.entities).collect();
    /// assert!(sizes.len() == 2 && sizes.contains(&10));
    /// ```
    pub fn archetypes(&self) -> Vec<ArchetypeStats> {
        self.store().archetype_stats()
    }

    /// Merges chunks that are mostly empty, as after many entities were destroyed. This changes the
    /// order of iteration.
    pub fn compact(&mut self) {
        self.store_mut().compact();
    }

    /// Gives spare memory back to the allocator.
    pub fn trim(&mut self) {
        self.store_mut().trim();
        self.core.waiting.get_mut().trim();
        self.core.tracker.scratch.clear();
    }

    /// Checks all the store's bookkeeping, for tests. An error is a bug in Dotwork.
    pub fn check_invariants(&self) -> Result<(), String> {
        self.store().check_invariants()
    }

    pub(crate) fn id(&self) -> &WorldId {
        &self.id
    }

    /// Makes the running [`update`](Self::update), or else the next one, return `error` under the
    /// name `origin`. It is for code that has no caller to return an error to, such as a hook's
    /// command.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// world.report_error("autosave", "the disk is full");
    /// assert!(world.update(0.02).unwrap_err().to_string().contains("the disk is full"));
    /// ```
    pub fn report_error(&mut self, origin: &str, error: impl Into<crate::BoxError>) {
        self.report(Failure { system: origin.into(), error: error.into() });
    }

    /// Has the next update, or the one that is running, report `failure`.
    #[cold]
    pub(crate) fn report(&mut self, failure: Failure) {
        self.failures.push(failure);
    }

    /// Calls `work` and then `finally`, also if `work` unwinds.
    #[inline]
    pub(crate) fn try_finally<R>(
        &mut self,
        work: impl FnOnce(&mut Self) -> R,
        finally: impl FnOnce(&mut Self),
    ) -> R {
        struct Finally<'a, F: FnOnce(&mut World)>(&'a mut World, Option<F>);

        impl<F: FnOnce(&mut World)> Drop for Finally<'_, F> {
            #[inline]
            fn drop(&mut self) {
                if let Some(finally) = self.1.take() {
                    finally(self.0);
                }
            }
        }

        let guard = Finally(self, Some(finally));
        work(guard.0)
    }

    /// The store's handle for the set of types in `L`, which are registered on first use.
    #[inline]
    pub(crate) fn type_set<L: TypeList>(&mut self) -> TypeSet {
        let store = self.core.store_mut();
        *self.caches.for_store(store).type_sets.entry(TypeId::of::<L>()).or_insert_with(|| {
            let types = store.register_list::<L>();
            store.type_set(&types)
        })
    }
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        // A second panic would abort the process.
        if !thread::panicking() {
            self.destroy_systems();
            self.run_hooks_on_drop();
        }
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("World");
        out.field("entities", &self.entity_count()).field("frame", &self.time().frame());
        out.finish_non_exhaustive()
    }
}
