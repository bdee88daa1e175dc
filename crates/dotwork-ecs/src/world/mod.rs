//! The world, as Unity's `World` and `EntityManager` in one.
//!
//! | Module | Job |
//! |---|---|
//! | `entities`, `bulk`, `untyped` | Structural changes: to one entity, to many, and by component id |
//! | `partial` | Those that depend on what an entity has already |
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
pub(crate) use hooks::FirstPanic;
pub use hooks::{Destruction, HookContext, HookId, HookMoment, Setup};
pub use untyped::ComponentReport;
pub use view::{EntityMut, EntityRef};

use crate::context::{Caller, SchedulingMode, WorldCore};
use crate::events::EventType;
use crate::state::Persistence;
use crate::steps::Tracer;
use crate::system::Schedule;
use crate::{Failure, Random, SkippedCommand, SystemSpan, TypeList};

/// Tells one world from every other. It never decides an order.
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
/// A world has no global state and starts no thread, so a process can have any number. It can move
/// between threads; to use several at once, give it a [`Scheduler`] with workers.
///
/// Dropping it destroys its systems in reverse order, runs the remove hooks of its entities, and
/// then drops the components and last the resources.
pub struct World {
    pub(crate) core: WorldCore,
    /// Stands for whoever holds the world: the host, or an exclusive system.
    pub(crate) host: Caller,
    pub(crate) schedule: Schedule,
    pub(crate) seed: u64,
    pub(crate) random: Random,
    pub(crate) event_types: Vec<EventType>,
    pub(crate) persistence: Persistence,
    pub(crate) skipped: Vec<SkippedCommand>,
    /// What the next update will report.
    pub(crate) failures: Vec<Failure>,
    pub(crate) profiling: bool,
    pub(crate) spans: Vec<SystemSpan>,
    pub(crate) tracer: Option<Tracer>,
    pub(crate) hooks: hooks::Hooks,
    caches: Caches,
    /// Memory for the entities that one call of `instantiate` makes.
    instances: Vec<Entity>,
    id: WorldId,
}

/// What has been worked out for Rust types. It holds for one store.
struct Caches {
    store: StoreId,
    /// The states of queries and lookups, by their own types.
    states: FastMap<TypeId, Box<dyn Any + Send>>,
    type_sets: FastMap<TypeId, TypeSet>,
}

impl Caches {
    fn new(store: &Store) -> Self {
        Self {
            store: store.id().clone(),
            states: FastMap::default(),
            type_sets: FastMap::default(),
        }
    }

    /// Starts afresh if the store has been replaced.
    #[inline]
    fn checked(&mut self, store: &Store) -> &mut Self {
        if self.store != *store.id() {
            *self = Self::new(store);
        }
        self
    }
}

impl World {
    /// An empty world that runs its jobs on the calling thread.
    pub fn new() -> Self {
        Self::with_scheduler(Scheduler::default())
    }

    /// An empty world that runs its jobs on `scheduler`, which other worlds may share.
    pub fn with_scheduler(scheduler: Scheduler) -> Self {
        let core = WorldCore::new(scheduler);
        Self {
            caches: Caches::new(core.store()),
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

    /// What runs its jobs.
    #[inline]
    pub fn scheduler(&self) -> &Scheduler {
        &self.core.scheduler
    }

    /// Changes what runs its jobs. No result depends on it.
    pub fn set_scheduler(&mut self, scheduler: Scheduler) {
        self.core.scheduler = scheduler;
        if self.profiling {
            self.set_profiling(true);
        }
    }

    /// The instructions that its inner loops use: the best that the processor has, unless set.
    #[inline]
    pub fn simd(&self) -> Simd {
        self.core.simd
    }

    /// Chooses the instructions for inner loops. No result depends on it.
    pub fn set_simd(&mut self, simd: Simd) {
        self.core.simd = simd;
    }

    /// What its random streams follow from. It is 0 at first.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Restarts the world's random stream and every system's.
    pub fn set_seed(&mut self, seed: u64) {
        (self.seed, self.random) = (seed, Random::new(seed));
        self.schedule.reseed(seed);
    }

    /// The world's own random stream, for the host and exclusive systems.
    pub fn random(&mut self) -> &mut Random {
        &mut self.random
    }

    /// The untyped store under the world.
    #[inline]
    pub fn store(&self) -> &Store {
        self.core.store()
    }

    /// The untyped store, for changes that bypass hooks, linked groups and `read_only`. It may be
    /// replaced as a whole; systems and hooks then find their types in the new one, and change
    /// filters pass all of it once.
    #[inline]
    pub fn store_mut(&mut self) -> &mut Store {
        self.core.store_mut()
    }

    /// How many entities are alive, prefabs and disabled ones included.
    #[inline]
    pub fn entity_count(&self) -> usize {
        self.store().entity_count()
    }

    /// Whether `entity` is alive.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.store().entity_table().locate(entity).is_some()
    }

    /// The id of `T`. Types are registered on first use, so only untyped code needs this, and
    /// code that wants a type's [`Setup`] called before it loads a file.
    #[track_caller]
    pub fn register<T: ComponentType>(&mut self) -> ComponentId {
        let component = self.core.store_mut().register::<T>();
        self.set_up_new_types();
        component
    }

    /// Registers `T` under another name, for two crates' types that share one.
    pub fn register_as<T: ComponentType>(&mut self, name: &str) -> Result<ComponentId, Error> {
        self.store_mut().register_as::<T>(name)
    }

    /// A blob of `value`. Equal content gives the same blob, as long as one is in use.
    pub fn blob<T: Data + Send + Sync>(&mut self, value: T) -> Blob<T> {
        self.core.store_mut().blob(value)
    }

    /// A mark in the history of writes. Given to [`Query::since`](crate::Query::since), it passes
    /// exactly the changes made after this call.
    pub fn checkpoint(&mut self) -> Tick {
        let now = self.store().now();
        self.store().advance();
        now
    }

    /// When the exclusive system that has the world last ran. Outside a system it is
    /// [`Tick::NEVER`].
    pub fn last_run(&self) -> Tick {
        self.host.last_run
    }

    /// A digest of every entity and its components, for comparing runs. A
    /// [`checksum`](Self::checksum) covers more, and is quicker to repeat.
    pub fn hash(&self) -> u64 {
        self.store().hash()
    }

    /// Each archetype that has entities, with its chunks and bytes.
    pub fn archetypes(&self) -> Vec<ArchetypeStats> {
        self.store().archetype_stats()
    }

    /// Merges sparse chunks. This changes the order of iteration.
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

    /// Has the update that is running, or the next one, return `error` under the name `origin`. It
    /// is for code that has no caller to give an error to.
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
        struct Guard<'a, F: FnOnce(&mut World)>(&'a mut World, Option<F>);

        impl<F: FnOnce(&mut World)> Drop for Guard<'_, F> {
            #[inline]
            fn drop(&mut self) {
                if let Some(finally) = self.1.take() {
                    finally(self.0);
                }
            }
        }

        let guard = Guard(self, Some(finally));
        work(guard.0)
    }

    #[inline]
    pub(crate) fn type_set<L: TypeList>(&mut self) -> TypeSet {
        let store = self.core.store_mut();
        *self.caches.checked(store).type_sets.entry(TypeId::of::<L>()).or_insert_with(|| {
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
            self.run_last_hooks();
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
