//! Adding, switching and removing systems, and the callbacks that go with that.

use std::cell::RefCell;
use std::mem;
use std::sync::Arc;

use dotwork_storage::Tick;

use super::binder::Binder;
use super::function::{Body, Notice};
use super::order::Step;
use super::schedule::BUILT_IN_GROUPS;
use crate::context::SchedulingMode;
use crate::{IntoLabel, IntoSystem, Label, System, UpdateError, World};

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
        self.try_finally(
            |world| world.bind_system(index),
            |world| {
                if world.schedule.nodes[index].bound.is_none() {
                    world.forget_system(index);
                }
            },
        );
        self.claim_saved_system(index);
        self.notify_system(index, Notice::Create);
        self.set_up_new_types();
        self
    }

    /// Whether the world has such a system or group.
    pub fn has_system<Marker>(&self, system: impl IntoLabel<Marker>) -> bool {
        self.schedule.find(&system.into_label()).next().is_some()
    }

    /// Switches systems or groups on or off. Gives whether there were any.
    pub fn set_system_enabled<Marker>(
        &mut self,
        system: impl IntoLabel<Marker>,
        enabled: bool,
    ) -> bool {
        let found: Vec<usize> = self.schedule.find(&system.into_label()).collect();
        found.iter().for_each(|&index| self.schedule.nodes[index].caller.enabled.set(enabled));
        !found.is_empty()
    }

    /// Stops, destroys and drops systems, or removes a group that was added. Gives whether there were
    /// any. A system that removes itself gets its callbacks when it returns.
    pub fn remove_system<Marker>(&mut self, system: impl IntoLabel<Marker>) -> bool {
        let found = self.schedule.find(&system.into_label());
        let found: Vec<usize> = found.filter(|&index| index >= BUILT_IN_GROUPS).collect();
        found.iter().rev().for_each(|&index| self.destroy_system(index));
        !found.is_empty()
    }

    /// The fields of the system `S`, unless it is the caller.
    pub fn system_mut<S: System>(&mut self) -> Option<&mut S> {
        let index = self.schedule.find(&Label::of::<S>()).next()?;
        self.schedule.nodes[index].body.as_mut()?.as_struct()?.downcast_mut()
    }

    /// The systems and groups in the order in which they run, each group before its members.
    pub fn systems(&mut self) -> Result<Vec<SystemInfo>, UpdateError> {
        let (mut list, mut ends) = (Vec::new(), Vec::new());
        for (position, step) in self.schedule.sorted()?.iter().enumerate() {
            while ends.pop_if(|end| *end <= position).is_some() {}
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
        while self.schedule.live().nth(BUILT_IN_GROUPS).is_some() {
            for index in (BUILT_IN_GROUPS..self.schedule.nodes.len()).rev() {
                self.destroy_system(index);
            }
        }
    }

    fn destroy_system(&mut self, index: usize) {
        // It goes even if a callback panics. Otherwise it would be left stopped or destroyed, and run.
        let id = self.id().clone();
        self.try_finally(
            |world| {
                world.stop_system(index);
                world.notify_system(index, Notice::Destroy);
            },
            |world| {
                if *world.id() == id {
                    world.forget_system(index);
                }
            },
        );
    }

    fn forget_system(&mut self, index: usize) {
        let Some(node) = self.schedule.remove(index) else { return };
        let (name, body, condition) =
            (node.caller.name.clone(), node.body.take(), node.condition.take());
        self.forget_event_reader(&name);
        condition.iter().for_each(|condition| condition.forget_readers(self));
        drop((body, condition));
    }

    /// Sets the node's parameters and requirements up for the world's store.
    #[cold]
    pub(super) fn bind_system(&mut self, index: usize) {
        self.synchronize();
        let node = &mut self.schedule.nodes[index];
        let store = self.core.store_mut();
        node.bound = None;
        node.required = node.requirements.iter().map(|require| require(store)).collect();
        let (name, store) = (node.caller.name.clone(), store.id().clone());
        if node.history.replace(store.clone()).as_ref() != Some(&store) {
            node.caller.last_run = Tick::NEVER;
        }
        self.bind_condition(index);
        let scheduling = self.with_body(index, |body, world| {
            let mut binder = Binder::for_runner(world, &name);
            body.bind(&mut binder);
            binder.scheduling()
        });
        let node = &mut self.schedule.nodes[index];
        // A system that has the world right now is bound on a later turn.
        if scheduling.is_some() || node.is_group() {
            (node.caller.scheduling, node.bound) =
                (scheduling.unwrap_or(SchedulingMode::Deferred), Some(store));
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
        self.synchronize();
        let node = &mut self.schedule.nodes[index];
        let body = RefCell::new(Some(node.body.take()?));
        let outer = (
            mem::replace(&mut self.host.name, node.caller.name.clone()),
            mem::replace(&mut self.host.last_run, node.caller.last_run),
        );
        let (id, _lender) = (self.id().clone(), self.schedule.lenders.clone());
        self.try_finally(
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
