//! The systems and groups of one world, as a list of nodes in the order in which they were added.
//!
//! The order in which they run is a separate list of instructions. The `order` module makes it
//! again whenever a node has been added or removed.

use std::any::TypeId;
use std::cell::Cell;
use std::sync::Arc;

use dotwork_storage::{FastMap, OrderedMap, OrderedSet, Tick};

use super::config::{LabelKey, OrderTier, SystemConfig};
use super::instruction::Instruction;
use super::names::SystemNames;
use super::node::SystemNode;
use super::saved::SavedSystem;
use crate::{Group, IntoSystem, Label, Random};

/// The indices of the built-in groups.
pub(super) const INITIALIZATION: usize = 0;
pub(super) const SIMULATION: usize = 1;
pub(super) const PRESENTATION: usize = 2;
pub(super) const FIXED_STEP: usize = 3;
pub(super) const BUILT_IN_GROUPS: usize = 6;
const BUILT_IN: [(Group, Option<Group>, OrderTier); BUILT_IN_GROUPS] = [
    (Group::INITIALIZATION, None, OrderTier::Initialization),
    (Group::SIMULATION, None, OrderTier::Ordinary),
    (Group::PRESENTATION, None, OrderTier::Late),
    (Group::FIXED_STEP, Some(Group::SIMULATION), OrderTier::FixedStep),
    (Group::TRANSFORMS, Some(Group::SIMULATION), OrderTier::Transforms),
    (Group::LATE, Some(Group::SIMULATION), OrderTier::Late),
];

pub(crate) struct Schedule {
    /// In the order added. A removed node keeps its place until `drop_removed_nodes`, so that the
    /// indices of the others stay valid.
    pub(super) nodes: Vec<SystemNode>,
    /// How many of `nodes` have been removed.
    removed_count: usize,
    names: SystemNames,
    /// The systems of each Rust type that have not been removed.
    by_type: FastMap<TypeId, OrderedSet<usize>>,
    /// What a frame executes. `None` if nodes have been added or removed since it was made.
    pub(super) instructions: Option<Arc<[Instruction]>>,
    /// The runner holds a clone while it runs a frame, so the reference count says whether one is
    /// under way. A flag would stay set for ever in a world that a system had swapped out from
    /// under the runner.
    pub(super) runner_token: Arc<()>,
    /// Code that lends the world to a system holds a clone meanwhile, because it will need that
    /// system's index afterwards.
    pub(super) lender_token: Arc<()>,
    /// While an exclusive system has the world: the latest tick whose writes count as that system's
    /// own. It becomes the system's `last_run`.
    pub(super) own_writes: Cell<Tick>,
    /// The state from a save or a snapshot of systems that this world does not have yet, by name.
    pub(super) unclaimed: OrderedMap<Arc<str>, SavedSystem>,
}

impl Default for Schedule {
    fn default() -> Self {
        let mut schedule = Self {
            nodes: Vec::new(),
            removed_count: 0,
            names: SystemNames::default(),
            by_type: FastMap::default(),
            instructions: None,
            runner_token: Arc::default(),
            lender_token: Arc::default(),
            own_writes: Cell::new(Tick::NEVER),
            unclaimed: OrderedMap::new(),
        };
        for (group, parent, tier) in BUILT_IN {
            let mut config = group.into_config();
            (config.order.group, config.order.tier) = (parent, tier);
            schedule.insert(config, 0);
        }
        schedule
    }
}

impl Schedule {
    pub(super) fn insert(&mut self, config: SystemConfig, seed: u64) -> usize {
        if self.removed_count * 2 > self.nodes.len() {
            self.drop_removed_nodes();
        }
        let index = self.nodes.len();
        let name = self.names.insert(&config.name, index);
        let node = SystemNode::new(config, name, seed);
        if let Some(rust_type) = node.rust_type {
            self.by_type.entry(rust_type).or_default().insert(index);
        }
        self.nodes.push(node);
        self.instructions = None;
        index
    }

    /// Marks a node as removed, and gives it. `None` if it was removed before.
    pub(super) fn remove(&mut self, index: usize) -> Option<&mut SystemNode> {
        let node = self.nodes.get_mut(index).filter(|node| !node.removed)?;
        (node.removed, node.requirement_queries) = (true, Vec::new());
        self.names.remove(&node.caller.name);
        if let Some(of_type) = node.rust_type.and_then(|it| self.by_type.get_mut(&it)) {
            of_type.remove(&index);
        }
        self.removed_count += 1;
        self.instructions = None;
        Some(node)
    }

    /// Drops the removed nodes, so that they cost later frames nothing. That changes the indices of
    /// the others, so it does nothing while a frame or a callback is under way.
    pub(super) fn drop_removed_nodes(&mut self) {
        if self.removed_count == 0 || self.is_running() || Arc::strong_count(&self.lender_token) > 1
        {
            return;
        }
        self.nodes.retain(|node| !node.removed);
        (self.removed_count, self.instructions) = (0, None);
        self.by_type.clear();
        for (index, node) in self.nodes.iter().enumerate() {
            self.names.moved(&node.caller.name, index);
            if let Some(rust_type) = node.rust_type {
                self.by_type.entry(rust_type).or_default().insert(index);
            }
        }
    }

    /// Whether a frame or an `update_group` is under way.
    pub fn is_running(&self) -> bool {
        Arc::strong_count(&self.runner_token) > 1
    }

    pub(super) fn named(&self, name: &str) -> Option<usize> {
        self.names.get(name)
    }

    /// The nodes that a label refers to, in the order added.
    pub(super) fn find(&self, label: &Label) -> impl Iterator<Item = usize> + use<'_> {
        let (named, typed) = match &label.0 {
            LabelKey::Name(name) => (self.named(name), None),
            LabelKey::Type(rust_type) => (None, self.by_type.get(rust_type)),
        };
        named.into_iter().chain(typed.into_iter().flatten().copied())
    }

    /// The nodes that have not been removed, with their indices.
    pub(super) fn live(&self) -> impl Iterator<Item = (usize, &SystemNode)> {
        self.nodes.iter().enumerate().filter(|(_, node)| !node.removed)
    }

    /// Restarts the random stream of every system.
    pub fn reseed(&mut self, seed: u64) {
        for node in &mut self.nodes {
            *node.caller.random.get_mut() = Random::named(seed, &node.caller.name);
        }
    }
}
