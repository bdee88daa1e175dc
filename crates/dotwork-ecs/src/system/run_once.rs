//! [`World::run`]: calls a function as a system once, outside the schedule.

#![allow(unsafe_code)]

use std::sync::Arc;

use super::binder::ParamBinder;
use super::config::function_name;
use super::erased::FunctionSystem;
use super::function::NoReceiver;
use crate::context::{Caller, CallerContext};
use crate::{SystemFunction, World};

impl World {
    /// Runs a function once as a system, finishes its jobs, plays its commands and gives its result.
    /// The function may borrow local variables. This is the way to use several queries at once outside
    /// a frame.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Health(u32);
    /// #[derive(Component)]
    /// struct Target(Entity);
    ///
    /// let mut world = World::new();
    /// let goblin = world.spawn(Health(7));
    /// world.spawn(Target(goblin));
    /// let health_of_targets = world.run(|hunters: Query<&Target>, healths: Lookup<&Health>| {
    ///     hunters.iter().map(|target| healths.get(target.0).unwrap().0).sum::<u32>()
    /// });
    /// assert_eq!(health_of_targets, 7);
    /// ```
    ///
    /// # Panics
    ///
    /// If its parameters could alias, or it needs a resource that the world lacks.
    #[track_caller]
    pub fn run<Marker, F: SystemFunction<Marker>>(&mut self, mut function: F) -> F::Output {
        if F::IS_EXCLUSIVE {
            return function.call_exclusive(&mut NoReceiver, self);
        }
        // Event cursors are kept by name. No function has a name like this, so forgetting the cursors
        // of this name afterwards takes nothing from a system.
        let name: Arc<str> = format!("run({})", function_name::<F>()).into();
        let mut system = FunctionSystem::new(NoReceiver, function);
        let scheduling = loop {
            let mut binder = ParamBinder::for_system(self, &name);
            system.bind_params(&mut binder);
            let (scheduling, store) = (binder.scheduling(), self.store().id().clone());
            // Binding may have registered types. A type's `Setup` gets the whole world, so it could
            // replace the store that the parameters were just bound to.
            self.set_up_new_types();
            if *self.store().id() == store {
                break scheduling;
            }
        };
        // The function acts for whoever holds the world, with the same last run and random stream.
        let mut caller = Caller::new(name.clone(), scheduling);
        (caller.last_run, *caller.random.get_mut()) = (self.host.last_run, self.random.clone());
        let earlier_buffers = self.core.waiting.get_mut().len();
        let mut recorded = Vec::new();
        let output = self.try_finally(
            |world| {
                // SAFETY: it was just bound to this store, and the world is borrowed exclusively.
                let output =
                    unsafe { system.call(CallerContext { core: &world.core, caller: &caller }) };
                world.synchronize();
                output
            },
            |world| {
                _ = world.core.tracker.join();
                world.create_reserved();
                recorded = world.core.waiting.get_mut().split_off(earlier_buffers);
                world.forget_event_reader(&name);
            },
        );
        self.random = caller.random.into_inner();
        recorded.into_iter().for_each(|waiting| self.play_from(&name, waiting.buffer));
        match output {
            Ok(output) => output,
            Err(error) => panic!("in `{name}`: {error}"),
        }
    }
}
