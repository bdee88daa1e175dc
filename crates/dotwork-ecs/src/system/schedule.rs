//! The systems and groups of one world.

use std::any::TypeId;
use std::cell::{RefCell, UnsafeCell};
use std::collections::HashMap;
use std::mem;
use std::sync::Arc;

use dotwork_storage::{Store, StoreId, Tick};

use super::binder::Binder;
use super::config::{Key, Placement, SystemConfig, Tier};
use super::function::{Body, Notice};
use super::order::{self, Step};
use super::saved::SavedSystem;
use crate::context::{Caller, Pace};
use crate::query::MatchCache;
use crate::{Group, IntoLabel, IntoSystem, Label, Random, System, UpdateError, World};

/// A system or a group. Its index never changes.
pub(super) struct Node {
    pub caller: Caller,
    /// Absent for a group, for a system that has been removed, and while the system has the world.
    pub body: Option<Box<dyn Body>>,
    /// The store that its parameters and requirements are for.
    pub bound: Option<StoreId>,
    /// The store whose stamps `caller.last_run` is to be compared with.
    pub history: Option<StoreId>,
    pub required: Vec<MatchCache>,
    pub is_exclusive: bool,
    /// Whether its latest turn was an update.
    pub running: bool,
    pub removed: bool,
    /// The callbacks that fell due while it had the world.
    missed: Vec<Notice>,
    pub random: UnsafeCell<Random>,
    /// `None` for a group.
    pub rust_type: Option<TypeId>,
    pub placement: Placement,
    requirements: Vec<fn(&mut Store) -> MatchCache>,
}

impl Node {
    fn new(config: SystemConfig, name: Arc<str>, seed: u64) -> Self {
        let SystemConfig { body, placement, requirements, enabled, .. } = config;
        let (rust_type, body) = body.unzip();
        let random = UnsafeCell::new(Random::named(seed, &name));
        let caller = Caller::new(name, Pace::Deferred);
        caller.enabled.set(enabled);
        Self {
            caller,
            is_exclusive: body.as_ref().is_some_and(|body| body.is_exclusive()),
            body,
            bound: None,
            history: None,
            required: Vec::new(),
            running: false,
            removed: false,
            missed: Vec::new(),
            random,
            rust_type,
            placement,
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
const BUILT_IN: [(Group, Option<Group>, Tier); 6] = [
    (Group::INITIALIZATION, None, Tier::Initialization),
    (Group::SIMULATION, None, Tier::Ordinary),
    (Group::PRESENTATION, None, Tier::Late),
    (Group::FIXED_STEP, Some(Group::SIMULATION), Tier::FixedStep),
    (Group::TRANSFORMS, Some(Group::SIMULATION), Tier::Transforms),
    (Group::LATE, Some(Group::SIMULATION), Tier::Late),
];

pub(crate) struct Schedule {
    pub(super) nodes: Vec<Node>,
    /// Holds the nodes that have not been removed. It is only probed.
    by_name: HashMap<Arc<str>, usize>,
    /// `None` when it has to be sorted again.
    pub(super) steps: Option<Arc<[Step]>>,
    /// Whoever runs the steps holds a clone. A flag would stay set in a world that a system moved
    /// out from under the runner.
    pub(super) runner: Arc<()>,
    /// Restored states of systems that have not been added.
    pub(super) unclaimed: Vec<SavedSystem>,
}

impl Default for Schedule {
    fn default() -> Self {
        let mut schedule = Self {
            nodes: Vec::new(),
            by_name: HashMap::new(),
            steps: None,
            runner: Arc::default(),
            unclaimed: Vec::new(),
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
    fn insert(&mut self, config: SystemConfig, seed: u64) -> usize {
        let numbered = (2..).map(|number| format!("{}#{number}", config.name));
        let mut names = [config.name.clone()].into_iter().chain(numbered);
        let name: Arc<str> =
            names.find(|name| self.named(name).is_none()).expect("the numbers never end").into();
        self.by_name.insert(name.clone(), self.nodes.len());
        self.nodes.push(Node::new(config, name, seed));
        self.steps = None;
        self.nodes.len() - 1
    }

    pub(super) fn is_running(&self) -> bool {
        Arc::strong_count(&self.runner) > 1
    }

    pub(super) fn named(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    pub(super) fn find(&self, label: &Label) -> Vec<usize> {
        match &label.0 {
            Key::Name(name) => self.named(name).into_iter().collect(),
            Key::Type(id) => self
                .live()
                .filter(|(_, node)| node.rust_type == Some(*id))
                .map(|(at, _)| at)
                .collect(),
        }
    }

    pub(super) fn live(&self) -> impl Iterator<Item = (usize, &Node)> {
        self.nodes.iter().enumerate().filter(|(_, node)| !node.removed)
    }

    pub(super) fn sorted(&mut self) -> Result<Arc<[Step]>, UpdateError> {
        match &self.steps {
            Some(steps) => Ok(steps.clone()),
            None => Ok(self.steps.insert(order::sort(self)?.into()).clone()),
        }
    }

    pub fn reseed(&mut self, seed: u64) {
        for node in &mut self.nodes {
            *node.random.get_mut() = Random::named(seed, &node.caller.name);
        }
    }
}

/// A system or group, from [`World::systems`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SystemInfo {
    /// Its name. Where two share one, the second gets `#2`.
    pub name: Arc<str>,
    /// How many groups it is inside.
    pub depth: usize,
    /// Whether it is a group.
    pub is_group: bool,
    /// Its own flag, whatever those of its groups.
    pub enabled: bool,
}

impl World {
    /// Adds a system or a group. During a frame, it takes effect from the next.
    ///
    /// # Panics
    ///
    /// If two of the system's parameters could alias, or a group's name is taken.
    #[track_caller]
    pub fn add_system<Marker>(&mut self, system: impl IntoSystem<Marker>) -> &mut Self {
        let config = system.into_config();
        assert!(
            config.body.is_some() || self.schedule.named(&config.name).is_none(),
            "the world already has a system or group named `{}`; check with `has_system` first",
            config.name
        );
        let index = self.schedule.insert(config, self.seed);
        // A system that is refused must not stay.
        self.guarded(
            |world| world.bind_system(index),
            |world| {
                if world.schedule.nodes[index].bound.is_none() {
                    world.forget_system(index);
                }
            },
        );
        self.claim_saved_system(index);
        self.notify_system(index, Notice::Create);
        self
    }

    /// Whether the world has such a system or group.
    pub fn has_system<Marker>(&self, system: impl IntoLabel<Marker>) -> bool {
        !self.schedule.find(&system.into_label()).is_empty()
    }

    /// Switches systems or groups on or off. Gives whether there were any.
    pub fn set_system_enabled<Marker>(
        &mut self,
        system: impl IntoLabel<Marker>,
        enabled: bool,
    ) -> bool {
        let found = self.schedule.find(&system.into_label());
        found.iter().for_each(|&index| self.schedule.nodes[index].caller.enabled.set(enabled));
        !found.is_empty()
    }

    /// Stops, destroys and drops systems, or removes a group that was added. Gives whether there were
    /// any. A system that removes itself gets its callbacks when it returns.
    pub fn remove_system<Marker>(&mut self, system: impl IntoLabel<Marker>) -> bool {
        let mut found = self.schedule.find(&system.into_label());
        found.retain(|&index| index >= BUILT_IN.len());
        found.iter().rev().for_each(|&index| self.destroy_system(index));
        !found.is_empty()
    }

    /// The fields of the system `S`, unless it is the caller.
    pub fn system_mut<S: System>(&mut self) -> Option<&mut S> {
        let &index = self.schedule.find(&Label::of::<S>()).first()?;
        self.schedule.nodes[index].body.as_mut()?.as_struct()?.downcast_mut()
    }

    /// The systems and groups in the order in which they run, each group before its members.
    pub fn systems(&mut self) -> Result<Vec<SystemInfo>, UpdateError> {
        let (mut list, mut ends) = (Vec::new(), Vec::new());
        for (position, step) in self.schedule.sorted()?.iter().enumerate() {
            ends.retain(|&end| end > position);
            let (Step::System(index) | Step::Group { node: index, .. }) = *step else { continue };
            let node = &self.schedule.nodes[index];
            let (name, enabled) = (node.caller.name.clone(), node.caller.enabled.get());
            list.push(SystemInfo { name, depth: ends.len(), is_group: node.is_group(), enabled });
            if let Step::Group { end, .. } = *step {
                ends.push(end);
            }
        }
        Ok(list)
    }

    pub(crate) fn destroy_systems(&mut self) {
        // A callback may add systems, or replace the world.
        while self.schedule.live().nth(BUILT_IN.len()).is_some() {
            for index in (BUILT_IN.len()..self.schedule.nodes.len()).rev() {
                self.destroy_system(index);
            }
        }
    }

    fn destroy_system(&mut self, index: usize) {
        self.stop_system(index);
        self.notify_system(index, Notice::Destroy);
        self.forget_system(index);
    }

    fn forget_system(&mut self, index: usize) {
        let Some(node) = self.schedule.nodes.get_mut(index).filter(|node| !node.removed) else {
            return;
        };
        let (name, body) = (node.caller.name.clone(), node.body.take());
        (node.removed, node.required) = (true, Vec::new());
        self.schedule.by_name.remove(&name);
        self.schedule.steps = None;
        self.forget_event_reader(&name);
        drop(body);
    }

    /// Sets the node's parameters and requirements up for the world's store.
    #[cold]
    pub(super) fn bind_system(&mut self, index: usize) {
        self.core.tracker.finish();
        let node = &mut self.schedule.nodes[index];
        let store = self.core.store_in_place();
        node.bound = None;
        node.required = node.requirements.iter().map(|require| require(store)).collect();
        let (name, store) = (node.caller.name.clone(), store.id().clone());
        if node.history.replace(store.clone()).as_ref() != Some(&store) {
            node.caller.last_run = Tick::NEVER;
        }
        let pace = self.with_body(index, |body, world| {
            let mut binder = Binder::new(world, &name);
            body.bind(&mut binder);
            binder.pace()
        });
        let node = &mut self.schedule.nodes[index];
        // A system that has the world right now is bound on a later turn.
        if pace.is_some() || node.is_group() {
            (node.caller.pace, node.bound) = (pace.unwrap_or(Pace::Deferred), Some(store));
        }
    }

    #[inline]
    pub(super) fn stop_system(&mut self, index: usize) {
        if self.schedule.nodes.get_mut(index).is_some_and(|node| mem::take(&mut node.running)) {
            self.notify_system(index, Notice::Stop);
        }
    }

    #[cold]
    pub(super) fn notify_system(&mut self, index: usize, notice: Notice) {
        let node = self.schedule.nodes.get_mut(index);
        let Some(node) = node.filter(|node| !node.removed && !node.is_group()) else { return };
        match node.body.as_mut().map(|body| body.as_struct().is_some()) {
            Some(true) => {
                self.with_body(index, |body, world| {
                    body.notify(notice, world);
                    if let (Notice::Destroy, Some(node)) =
                        (notice, world.schedule.nodes.get_mut(index))
                    {
                        // Nothing follows this one, even if it removed the system again.
                        node.missed.clear();
                    }
                });
            }
            Some(false) => {}
            None => node.missed.push(notice),
        }
    }

    /// Lends the world to a system's code, which is out of its node meanwhile.
    pub(super) fn with_body<R>(
        &mut self,
        index: usize,
        work: impl FnOnce(&mut dyn Body, &mut World) -> R,
    ) -> Option<R> {
        self.core.tracker.finish();
        let node = &mut self.schedule.nodes[index];
        let body = RefCell::new(Some(node.body.take()?));
        let outer = (
            mem::replace(&mut self.host.name, node.caller.name.clone()),
            mem::replace(&mut self.host.last_run, node.caller.last_run),
        );
        let id = self.id().clone();
        self.guarded(
            |world| {
                let mut body = body.borrow_mut();
                let body = body.as_deref_mut()?;
                let result = work(body, world);
                while *world.id() == id && !world.schedule.nodes[index].missed.is_empty() {
                    body.notify(world.schedule.nodes[index].missed.remove(0), world);
                }
                Some(result)
            },
            |world| {
                if *world.id() == id {
                    (world.host.name, world.host.last_run) = outer;
                    let node = &mut world.schedule.nodes[index];
                    // After a panic some are left. Binding must not run them: they could replace
                    // the store that it has just bound to.
                    node.missed.clear();
                    node.body = body.take().filter(|_| !node.removed);
                }
            },
        )
    }
}
