//! The systems and groups of one world.

use std::any::TypeId;
use std::cell::{Cell, UnsafeCell};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use dotwork_storage::{FastMap, Store, StoreId, Tick};

use super::config::{Key, Placement, SystemConfig, Tier};
use super::function::{Body, Notice};
use super::names::Names;
use super::order::{self, Step};
use super::presentation::RollbackMemory;
use super::saved::SavedSystem;
use crate::context::{Caller, SchedulingMode};
use crate::query::MatchCache;
use crate::{Condition, Group, IntoSystem, Label, Random, UpdateError};

/// A system or a group. Its index changes only when [`Schedule::close_gaps`] finds nobody using it.
pub(super) struct Node {
    pub caller: Caller,
    /// Absent for a group, for a system that has been removed, and while the system has the world.
    pub body: Option<Box<dyn Body>>,
    /// The store that its parameters and requirements are for.
    pub bound: Option<StoreId>,
    /// The store whose stamps `caller.last_run` is to be compared with.
    pub history: Option<StoreId>,
    pub required: Vec<MatchCache>,
    /// Absent if it has none, and while that is being bound or tested.
    pub condition: Option<Box<Condition>>,
    pub ignores_saved_flag: bool,
    pub runs_in_replays: bool,
    pub rollback: RollbackMemory,
    pub is_exclusive: bool,
    /// Whether its latest turn was an update.
    pub running: bool,
    pub removed: bool,
    /// The callbacks that fell due while it had the world.
    pub missed: Vec<Notice>,
    pub random: UnsafeCell<Random>,
    /// `None` for a group.
    pub rust_type: Option<TypeId>,
    pub placement: Placement,
    /// For a group, where it begins in the latest list of steps.
    pub first_step: usize,
    pub requirements: Vec<fn(&mut Store) -> MatchCache>,
}

impl Node {
    fn new(config: SystemConfig, name: Arc<str>, seed: u64) -> Self {
        let SystemConfig { body, placement, requirements, condition, enabled, .. } = config;
        let (rust_type, body) = body.unzip();
        let random = UnsafeCell::new(Random::named(seed, &name));
        let caller = Caller::new(name, SchedulingMode::Deferred);
        caller.enabled.set(enabled);
        Self {
            caller,
            is_exclusive: body.as_ref().is_some_and(|body| body.is_exclusive()),
            body,
            bound: None,
            history: None,
            required: Vec::new(),
            condition,
            ignores_saved_flag: config.ignores_saved_flag,
            runs_in_replays: config.runs_in_replays,
            rollback: RollbackMemory::default(),
            running: false,
            removed: false,
            missed: Vec::new(),
            random,
            rust_type,
            placement,
            first_step: 0,
            requirements,
        }
    }

    pub fn is_group(&self) -> bool {
        self.rust_type.is_none()
    }
}

/// The indices of the built-in groups.
pub(super) const INITIALIZATION: usize = 0;
pub(super) const SIMULATION: usize = 1;
pub(super) const PRESENTATION: usize = 2;
pub(super) const FIXED_STEP: usize = 3;
pub(super) const BUILT_IN_GROUPS: usize = 6;
const BUILT_IN: [(Group, Option<Group>, Tier); BUILT_IN_GROUPS] = [
    (Group::INITIALIZATION, None, Tier::Initialization),
    (Group::SIMULATION, None, Tier::Ordinary),
    (Group::PRESENTATION, None, Tier::Late),
    (Group::FIXED_STEP, Some(Group::SIMULATION), Tier::FixedStep),
    (Group::TRANSFORMS, Some(Group::SIMULATION), Tier::Transforms),
    (Group::LATE, Some(Group::SIMULATION), Tier::Late),
];

pub(crate) struct Schedule {
    /// In the order added. A removed node stays until the gaps are next closed.
    pub(super) nodes: Vec<Node>,
    gaps: usize,
    names: Names,
    /// The systems of each Rust type that have not been removed.
    by_type: FastMap<TypeId, BTreeSet<usize>>,
    /// `None` when it has to be sorted again.
    pub(super) steps: Option<Arc<[Step]>>,
    /// Whoever runs the steps holds a clone. A flag would stay set in a world that a system moved
    /// out from under the runner.
    pub(super) runner: Arc<()>,
    /// Whoever lends the world to a system's code holds a clone, since it will need that system's
    /// index again.
    pub(super) lenders: Arc<()>,
    /// The latest tick whose writes count as those of the exclusive system that has the world.
    pub(super) own_writes: Cell<Tick>,
    /// Restored states of systems that have not been added.
    pub(super) unclaimed: BTreeMap<Arc<str>, SavedSystem>,
}

impl Default for Schedule {
    fn default() -> Self {
        let mut schedule = Self {
            nodes: Vec::new(),
            gaps: 0,
            names: Names::default(),
            by_type: FastMap::default(),
            steps: None,
            runner: Arc::default(),
            lenders: Arc::default(),
            own_writes: Cell::new(Tick::NEVER),
            unclaimed: BTreeMap::new(),
        };
        for (group, parent, tier) in BUILT_IN {
            let mut config = group.into_config();
            (config.placement.group, config.placement.tier) = (parent, tier);
            schedule.insert(config, 0);
        }
        schedule
    }
}

impl Schedule {
    pub(super) fn insert(&mut self, config: SystemConfig, seed: u64) -> usize {
        if self.gaps * 2 > self.nodes.len() {
            self.close_gaps();
        }
        let index = self.nodes.len();
        let name = self.names.insert(&config.name, index);
        let node = Node::new(config, name, seed);
        if let Some(rust_type) = node.rust_type {
            self.by_type.entry(rust_type).or_default().insert(index);
        }
        self.nodes.push(node);
        self.steps = None;
        index
    }

    /// Marks a node as removed, and gives it. `None` if it was removed before.
    pub(super) fn remove(&mut self, index: usize) -> Option<&mut Node> {
        let node = self.nodes.get_mut(index).filter(|node| !node.removed)?;
        (node.removed, node.required) = (true, Vec::new());
        self.names.remove(&node.caller.name);
        if let Some(of_type) = node.rust_type.and_then(|it| self.by_type.get_mut(&it)) {
            of_type.remove(&index);
        }
        self.gaps += 1;
        self.steps = None;
        Some(node)
    }

    /// Drops the removed nodes, so that they cost later frames nothing. That renumbers the others,
    /// so it is left for another time if a frame or a callback is under way.
    fn close_gaps(&mut self) {
        if self.gaps == 0 || self.is_running() || Arc::strong_count(&self.lenders) > 1 {
            return;
        }
        self.nodes.retain(|node| !node.removed);
        (self.gaps, self.steps) = (0, None);
        self.by_type.clear();
        for (index, node) in self.nodes.iter().enumerate() {
            self.names.moved(&node.caller.name, index);
            if let Some(rust_type) = node.rust_type {
                self.by_type.entry(rust_type).or_default().insert(index);
            }
        }
    }

    pub fn is_running(&self) -> bool {
        Arc::strong_count(&self.runner) > 1
    }

    pub(super) fn named(&self, name: &str) -> Option<usize> {
        self.names.get(name)
    }

    /// The nodes that a label refers to, in the order added.
    pub(super) fn find(&self, label: &Label) -> impl Iterator<Item = usize> + use<'_> {
        let (named, typed) = match &label.0 {
            Key::Name(name) => (self.named(name), None),
            Key::Type(rust_type) => (None, self.by_type.get(rust_type)),
        };
        named.into_iter().chain(typed.into_iter().flatten().copied())
    }

    pub(super) fn live(&self) -> impl Iterator<Item = (usize, &Node)> {
        self.nodes.iter().enumerate().filter(|(_, node)| !node.removed)
    }

    pub(super) fn sorted(&mut self) -> Result<Arc<[Step]>, UpdateError> {
        self.close_gaps();
        if let Some(steps) = &self.steps {
            return Ok(steps.clone());
        }
        let steps: Arc<[Step]> = order::sort(self)?.into();
        for (position, step) in steps.iter().enumerate() {
            if let Step::Group { node, .. } = *step {
                self.nodes[node].first_step = position;
            }
        }
        Ok(self.steps.insert(steps).clone())
    }

    pub fn reseed(&mut self, seed: u64) {
        for node in &mut self.nodes {
            *node.random.get_mut() = Random::named(seed, &node.caller.name);
        }
    }
}
