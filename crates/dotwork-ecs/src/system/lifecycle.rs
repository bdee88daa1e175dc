//! The life of a system: it is added, bound to a store, switched on and off, and removed.
//!
//! The callbacks of a [`System`] struct get `&mut World`, as exclusive systems do. They can
//! therefore remove systems or replace the whole world, so the code that calls one checks
//! afterwards that it still has the same world.

use std::cell::RefCell;
use std::mem;
use std::sync::Arc;

use dotwork_storage::Tick;

use super::binder::ParamBinder;
use super::erased::ErasedSystem;
use super::instruction::Instruction;
use super::schedule::BUILT_IN_GROUPS;
use super::structs::LifecycleCallback;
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
    /// Whether it is switched on. It still does not run if a group that it is in is off.
    pub enabled: bool,
}

impl World {
    /// Adds a system or a group. During a frame, it takes effect from the next.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Health(u32);
    ///
    /// fn regenerate(units: Query<&mut Health>) {
    ///     units.schedule_parallel(|health| health.0 += 1);
    /// }
    ///
    /// let mut world = World::new();
    /// let troll = world.spawn(Health(10));
    /// world.add_system(regenerate);
    /// world.update(0.1).unwrap();
    /// assert_eq!(world.get::<Health>(troll).unwrap().0, 11);
    /// ```
    ///
    /// # Panics
    ///
    /// If two of the system's parameters could alias, or a group's name is taken.
    #[track_caller]
    pub fn add_system<Marker>(&mut self, system: impl IntoSystem<Marker>) -> &mut Self {
        let config = system.into_config();
        assert!(
            config.system.is_some() || self.schedule.named(&config.name).is_none(),
            "the world already has a system or group named `{}`; check with `has_system` first",
            config.name
        );
        let index = self.schedule.insert(config, self.seed);
        // Binding panics if the parameters alias. The system must not stay in the schedule then.
        self.try_finally(
            |world| world.bind_system(index),
            |world| {
                if world.schedule.nodes[index].bound_store.is_none() {
                    world.forget_system(index);
                }
            },
        );
        self.claim_saved_system(index);
        self.notify_system(index, LifecycleCallback::Create);
        self.set_up_new_types();
        self
    }

    /// Whether the world has such a system or group.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// fn autosave() {}
    ///
    /// let mut world = World::new();
    /// assert!(!world.has_system(autosave));
    /// world.add_system(autosave);
    /// assert!(world.has_system(autosave));
    /// ```
    pub fn has_system<Marker>(&self, system: impl IntoLabel<Marker>) -> bool {
        self.schedule.find(&system.into_label()).next().is_some()
    }

    /// Switches systems or groups on or off. Gives whether there were any.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// fn spawn_enemy(mut commands: Commands) { commands.spawn(()); }
    ///
    /// let mut world = World::new();
    /// world.add_system(spawn_enemy).update(0.1).unwrap();
    /// assert!(world.set_system_enabled(spawn_enemy, false));
    /// world.update(0.1).unwrap();
    /// assert_eq!(world.entity_count(), 1);
    /// ```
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
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// fn show_tutorial() {}
    ///
    /// let mut world = World::new();
    /// world.add_system(show_tutorial);
    /// assert!(world.remove_system(show_tutorial));
    /// assert!(!world.has_system(show_tutorial));
    /// ```
    pub fn remove_system<Marker>(&mut self, system: impl IntoLabel<Marker>) -> bool {
        let found = self.schedule.find(&system.into_label());
        let found: Vec<usize> = found.filter(|&index| index >= BUILT_IN_GROUPS).collect();
        found.iter().rev().for_each(|&index| self.destroy_system(index));
        !found.is_empty()
    }

    /// The system of the struct type `S`. It is `None` if the world has no such system, or if that
    /// system is the one calling. [`Update`](crate::Update) has an example.
    pub fn system_mut<S: System>(&mut self) -> Option<&mut S> {
        let index = self.schedule.find(&Label::of::<S>()).next()?;
        self.schedule.nodes[index].system.as_mut()?.receiver().downcast_mut()
    }

    /// The systems and groups in the order in which they run, each group before its members.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// fn aim() {}
    /// fn shoot() {}
    ///
    /// let mut world = World::new();
    /// world.add_system(shoot.after(aim)).add_system(aim);
    /// let systems = world.systems().unwrap().into_iter().filter(|system| !system.is_group);
    /// assert_eq!(systems.map(|system| system.name.to_string()).collect::<Vec<_>>(), ["aim", "shoot"]);
    /// ```
    pub fn systems(&mut self) -> Result<Vec<SystemInfo>, UpdateError> {
        let (mut list, mut ends) = (Vec::new(), Vec::new());
        for (position, instruction) in self.schedule.sorted_instructions()?.iter().enumerate() {
            while ends.pop_if(|end| *end <= position).is_some() {}
            let (Instruction::RunSystem(index) | Instruction::EnterGroup { node: index, .. }) =
                *instruction
            else {
                continue;
            };
            let node = &self.schedule.nodes[index];
            let (name, enabled) = (node.caller.name.clone(), node.caller.enabled.get());
            list.push(SystemInfo { name, depth: ends.len(), is_group: node.is_group(), enabled });
            if let Instruction::EnterGroup { end, .. } = *instruction {
                ends.push(end);
            }
        }
        Ok(list)
    }

    /// Destroys every system, newest first, as the world is dropped.
    pub(crate) fn destroy_systems(&mut self) {
        // A callback may add systems, or replace the world.
        while self.schedule.live().nth(BUILT_IN_GROUPS).is_some() {
            for index in (BUILT_IN_GROUPS..self.schedule.nodes.len()).rev() {
                self.destroy_system(index);
            }
        }
    }

    fn destroy_system(&mut self, index: usize) {
        // The system is removed even if a callback panics. Otherwise it could run again after its
        // `destroy`.
        let id = self.id().clone();
        self.try_finally(
            |world| {
                world.stop_system(index);
                world.notify_system(index, LifecycleCallback::Destroy);
            },
            |world| {
                if *world.id() == id {
                    world.forget_system(index);
                }
            },
        );
    }

    /// Takes a system out of the schedule and drops it, without calling any callback.
    fn forget_system(&mut self, index: usize) {
        let Some(node) = self.schedule.remove(index) else { return };
        let (name, system, condition) =
            (node.caller.name.clone(), node.system.take(), node.condition.take());
        self.forget_event_reader(&name);
        condition.iter().for_each(|condition| condition.forget_readers(self));
        drop((system, condition));
    }

    /// Sets the node's parameters, condition and requirements up for the world's store.
    #[cold]
    pub(super) fn bind_system(&mut self, index: usize) {
        self.synchronize();
        let node = &mut self.schedule.nodes[index];
        let store = self.core.store_mut();
        node.bound_store = None;
        node.requirement_queries = node.requirements.iter().map(|require| require(store)).collect();
        let (name, store) = (node.caller.name.clone(), store.id().clone());
        if node.last_run_store.replace(store.clone()).as_ref() != Some(&store) {
            node.caller.last_run = Tick::NEVER;
        }
        self.bind_condition(index);
        let scheduling = self.lend_world_to_system(index, |system, world| {
            let mut binder = ParamBinder::for_system(world, &name);
            system.bind(&mut binder);
            binder.scheduling()
        });
        let node = &mut self.schedule.nodes[index];
        // A system that has the world at this moment is out of its node. It stays unbound until its
        // next turn.
        if scheduling.is_some() || node.is_group() {
            (node.caller.scheduling, node.bound_store) =
                (scheduling.unwrap_or(SchedulingMode::Deferred), Some(store));
        }
    }

    /// Calls the system's `stop` if it was running.
    #[inline]
    pub(super) fn stop_system(&mut self, index: usize) {
        if self.schedule.nodes.get_mut(index).is_some_and(|node| mem::take(&mut node.running)) {
            self.notify_system(index, LifecycleCallback::Stop);
        }
    }

    /// Calls one of a system's callbacks, if it has any. If the system has the world at this moment,
    /// the call is made when it returns.
    #[cold]
    pub(super) fn notify_system(&mut self, index: usize, callback: LifecycleCallback) {
        let node = self.schedule.nodes.get_mut(index);
        let Some(node) = node.filter(|node| !node.removed) else { return };
        let Some(dispatch) = node.callbacks else { return };
        if node.system.is_none() {
            return node.missed_callbacks.push(callback);
        }
        self.lend_world_to_system(index, |system, world| {
            dispatch(system.receiver(), callback, world);
            if let (LifecycleCallback::Destroy, Some(node)) =
                (callback, world.schedule.nodes.get_mut(index))
            {
                // No callback may follow `destroy`, even if `destroy` removed the system again.
                node.missed_callbacks.clear();
            }
        });
    }

    /// Finishes all jobs, and calls `work` with a system and the world. The system is part of the
    /// world, so it is taken out of its node for the call. Gives `None` if it is not in its node.
    ///
    /// Meanwhile the world's `host` has the system's name and last run, so that what the system
    /// does through `&mut World` is done as that system.
    pub(super) fn lend_world_to_system<R>(
        &mut self,
        index: usize,
        work: impl FnOnce(&mut dyn ErasedSystem, &mut World) -> R,
    ) -> Option<R> {
        self.synchronize();
        let node = &mut self.schedule.nodes[index];
        let (system, callbacks) = (RefCell::new(Some(node.system.take()?)), node.callbacks);
        let outer = (
            mem::replace(&mut self.host.name, node.caller.name.clone()),
            mem::replace(&mut self.host.last_run, node.caller.last_run),
        );
        let (id, _lender) = (self.id().clone(), self.schedule.lender_token.clone());
        self.try_finally(
            |world| {
                let mut system = system.borrow_mut();
                let system = system.as_deref_mut()?;
                let result = work(system, world);
                while let Some(dispatch) = callbacks
                    && *world.id() == id
                    && !world.schedule.nodes[index].missed_callbacks.is_empty()
                {
                    let callback = world.schedule.nodes[index].missed_callbacks.remove(0);
                    dispatch(system.receiver(), callback, world);
                }
                Some(result)
            },
            |world| {
                if *world.id() == id {
                    (world.host.name, world.host.last_run) = outer;
                    let node = &mut world.schedule.nodes[index];
                    // A panic leaves missed callbacks behind. If they stayed, the next binding of
                    // this system would call them, and they could replace the store that it had
                    // just been bound to.
                    node.missed_callbacks.clear();
                    node.system = system.take().filter(|_| !node.removed);
                }
            },
        )
    }
}
