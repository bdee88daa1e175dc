//! One entry of the schedule: a system or a group, with its settings and what the runner remembers
//! about it between frames.

#![allow(unsafe_code)]

use std::any::TypeId;
use std::sync::Arc;

use dotwork_storage::{Store, StoreId, Tick};

use super::config::{OrderSettings, SystemConfig};
use super::erased::ErasedSystem;
use super::structs::{CallbackDispatch, LifecycleCallback};
use crate::context::{Caller, CallerContext, SchedulingMode, WorldCore};
use crate::profile::TracingSpan;
use crate::query::MatchCache;
use crate::{BoxError, Condition, Random};

/// A system or a group. It is known by its index in the schedule, which never changes while a frame
/// or a callback is under way.
///
/// A node is several cache lines long, but an ordinary turn reads only the fields down to the start
/// of `caller`. The fixed order and alignment keep those in one line.
#[repr(C, align(64))]
pub(super) struct SystemNode {
    /// `None` for a group and for a removed system. It is also `None` while the system has
    /// `&mut World`, because the node is part of that world.
    pub system: Option<Box<dyn ErasedSystem>>,
    /// The store that its parameters, condition and requirements are set up for. If the world has
    /// another, the node must be bound again before it runs.
    pub bound_store: Option<StoreId>,
    /// `None` if it has no run condition, and while the condition is being bound or tested.
    pub condition: Option<Box<Condition>>,
    pub is_exclusive: bool,
    has_requirements: bool,
    /// Whether it ran on its latest turn. `start` and `stop` are called when this changes.
    pub running: bool,
    pub removed: bool,
    pub caller: Caller,
    /// The store whose clock `caller.last_run` was read from. A tick means nothing in another store.
    pub last_run_store: Option<StoreId>,
    /// For each call of `requires`, a function that makes its query for a store.
    pub requirements: Vec<fn(&mut Store) -> MatchCache>,
    /// Those queries, for `bound_store`.
    pub requirement_queries: Vec<MatchCache>,
    /// `None` unless the system is a struct.
    pub callbacks: Option<CallbackDispatch>,
    /// The callbacks that fell due while the system had the world. They are called when it returns.
    pub missed_callbacks: Vec<LifecycleCallback>,
    pub ignores_saved_flag: bool,
    pub runs_in_replays: bool,
    pub rollback: RollbackMemory,
    /// The type of its function or struct, by which labels find it. `None` for a group.
    pub rust_type: Option<TypeId>,
    pub order: OrderSettings,
    /// For a group, the position of its `EnterGroup` in the latest list of instructions.
    pub first_instruction: usize,
}

/// What a node remembers from the start of a rollback until the next frame that is shown. The
/// `presentation` module says why.
#[derive(Default)]
pub(super) struct RollbackMemory {
    pub before_restore: Option<PresentationState>,
    /// The tick at which the system really last ran, before replays left it out.
    pub unseen_since: Option<Tick>,
}

/// The state that a presentation system keeps through a rollback.
pub(super) struct PresentationState {
    pub enabled: bool,
    pub running: bool,
    pub random: Random,
}

impl SystemNode {
    /// `name` is the config's name, made unique. `seed` is the world's.
    pub fn new(config: SystemConfig, name: Arc<str>, seed: u64) -> Self {
        let SystemConfig { system, order, requirements, condition, enabled, .. } = config;
        let mut caller = Caller::new(name, SchedulingMode::Deferred);
        *caller.random.get_mut() = Random::named(seed, &caller.name);
        caller.enabled.set(enabled);
        Self {
            is_exclusive: system.as_ref().is_some_and(|system| system.is_exclusive()),
            system,
            bound_store: None,
            condition,
            has_requirements: !requirements.is_empty(),
            running: false,
            removed: false,
            caller,
            last_run_store: None,
            requirements,
            requirement_queries: Vec::new(),
            callbacks: config.callbacks,
            missed_callbacks: Vec::new(),
            ignores_saved_flag: config.ignores_saved_flag,
            runs_in_replays: config.runs_in_replays,
            rollback: RollbackMemory::default(),
            rust_type: config.rust_type,
            order,
            first_instruction: 0,
        }
    }

    pub fn is_group(&self) -> bool {
        self.rust_type.is_none()
    }

    #[inline(always)]
    pub fn is_bound_to(&self, store: &Store) -> bool {
        self.bound_store.as_ref() == Some(store.id())
    }

    /// Whether each of its requirements matches some entity. It must be bound to the core's store.
    #[inline(always)]
    pub fn meets_requirements(&mut self, core: &WorldCore) -> bool {
        !self.has_requirements || self.all_requirements_match(core)
    }

    #[inline(never)]
    fn all_requirements_match(&mut self, core: &WorldCore) -> bool {
        self.requirement_queries.iter_mut().all(|query| query.current(core).rows > 0)
    }

    /// Whether the system is *steady*: it ran on its last turn, it is to run on this one, and nothing
    /// has to happen first, such as binding it or testing a condition.
    #[inline(always)]
    pub fn is_steady(&mut self, core: &WorldCore) -> bool {
        self.running
            && self.caller.enabled.get()
            && self.condition.is_none()
            && self.is_bound_to(core.store())
            && self.meets_requirements(core)
    }

    /// Runs the system. Gives `None`, and runs nothing, if the system is exclusive or is not in the
    /// node.
    ///
    /// # Safety
    ///
    /// The node must be bound to the core's store, and nothing else on this thread may borrow from
    /// the core.
    #[inline(always)]
    pub unsafe fn run(&mut self, core: &WorldCore) -> Option<Result<(), BoxError>> {
        let system = self.system.as_mut().filter(|_| !self.is_exclusive)?;
        let context = CallerContext { core, caller: &self.caller };
        // SAFETY: passed on to the caller, and `&mut self` excludes other users of the random stream.
        let outcome = TracingSpan::system(&self.caller.name).run(|| unsafe { system.run(context) });
        // The system's own writes have this tick and later writes get a newer one. So on its next
        // turn, its change filters pass all writes but its own.
        self.caller.last_run = core.store().now();
        core.store().advance();
        Some(outcome)
    }
}
