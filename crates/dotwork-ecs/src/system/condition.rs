//! Run conditions: read-only functions that decide, on each turn, whether a system or group runs.
//!
//! Each such function is stored and bound as a system is, and returns `bool`. `and`, `or` and `not`
//! combine them into a small tree, which the runner evaluates just before the system would run.

#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::binder::ParamBinder;
use super::erased::{ErasedSystem, FunctionSystem};
use super::function::NoReceiver;
use super::function::sealed::Function;
use super::read_only::ReadOnlySignature;
use crate::context::{Caller, CallerContext, SchedulingMode};
use crate::{BoxError, IntoSystem, SystemConfig, World};

/// A test of whether a system should run, made from functions by the methods of [`IntoCondition`].
///
/// ```
/// use dotwork::ecs::{Condition, IntoCondition, RunIf};
/// use dotwork::prelude::*;
///
/// struct Paused(bool);
///
/// fn every_unpaused(frames: u64) -> Condition {
///     let is_paused = |paused: Res<Paused>| paused.0;
///     is_paused.not().and(move |time: Time| time.frame() % frames == 0)
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Paused(false));
/// world.add_system((|world: &mut World| _ = world.spawn(())).run_if(every_unpaused(3)));
/// (0..7).for_each(|_| world.update(0.01).unwrap());
/// assert_eq!(world.entity_count(), 2);
/// ```
#[must_use = "it decides nothing until it is given to `run_if`"]
pub struct Condition(ConditionTree);

enum ConditionTree {
    /// A function of system parameters. It is a caller with a name of its own, so that it has its
    /// own event cursors, and reading events here does not take them from its system.
    Function(Box<dyn ErasedSystem<bool>>, Caller),
    WholeWorld(Box<dyn FnMut(&World) -> bool + Send>),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl fmt::Debug for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Condition").finish_non_exhaustive()
    }
}

mod sealed {
    pub trait Condition<Marker> {}
    pub trait System<Marker> {}
}

/// What [`run_if`](RunIf::run_if) takes: a [`Condition`], or a function that returns `bool`.
/// `Marker` is inferred.
///
/// The function's parameters are those that a system can have and that only read. It may take
/// `&World` alone instead, at the price of waiting for all jobs. See [`Condition`] for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a run condition",
    label = "not a condition",
    note = "it must return `bool` and be `Send + 'static`",
    note = "each parameter must only read, as `Res<T>`, `Query<&T>` and `Time` do; or the only one \
            must be `&World`"
)]
pub trait IntoCondition<Marker>: sealed::Condition<Marker> + Sized {
    /// The condition.
    fn into_condition(self) -> Condition;

    /// Holds if both do. `other` is not called if this one fails.
    fn and<M>(self, other: impl IntoCondition<M>) -> Condition {
        let mut parts = match self.into_condition() {
            Condition(ConditionTree::All(parts)) => parts,
            single => vec![single],
        };
        parts.push(other.into_condition());
        Condition(ConditionTree::All(parts))
    }

    /// Holds if either does. `other` is not called if this one holds.
    fn or<M>(self, other: impl IntoCondition<M>) -> Condition {
        let mut parts = match self.into_condition() {
            Condition(ConditionTree::Any(parts)) => parts,
            single => vec![single],
        };
        parts.push(other.into_condition());
        Condition(ConditionTree::Any(parts))
    }

    /// Holds if this one does not.
    fn not(self) -> Condition {
        Condition(ConditionTree::Not(Box::new(self.into_condition())))
    }
}

impl sealed::Condition<()> for Condition {}

impl IntoCondition<()> for Condition {
    fn into_condition(self) -> Condition {
        self
    }
}

/// Marks the impl for functions of parameters.
pub struct OfParams<Signature>(PhantomData<Signature>);

impl<Signature, F: Function<NoReceiver, Signature>> sealed::Condition<OfParams<Signature>> for F {}

#[diagnostic::do_not_recommend]
impl<Signature: ReadOnlySignature + 'static, F> IntoCondition<OfParams<Signature>> for F
where
    F: Function<NoReceiver, Signature, Output = bool> + Send + 'static,
{
    fn into_condition(self) -> Condition {
        // The name is made from the system's when the condition is bound.
        let caller = Caller::new(Arc::default(), SchedulingMode::Deferred);
        Condition(ConditionTree::Function(Box::new(FunctionSystem::new(NoReceiver, self)), caller))
    }
}

/// Marks the impl for functions of `&World`.
pub struct OfWorld;

impl<F: FnMut(&World) -> bool> sealed::Condition<OfWorld> for F {}

#[diagnostic::do_not_recommend]
impl<F: FnMut(&World) -> bool + Send + 'static> IntoCondition<OfWorld> for F {
    fn into_condition(self) -> Condition {
        Condition(ConditionTree::WholeWorld(Box::new(self)))
    }
}

/// Gives systems and groups [`run_if`](Self::run_if). It is not in the prelude.
pub trait RunIf<Marker>: IntoSystem<Marker> + sealed::System<Marker> {
    /// Skips the system, or the whole group, on each turn on which `condition` does not hold.
    ///
    /// Conditions are tested in the order given, just before the system would run, and only if it
    /// is enabled and has what it [requires](IntoSystem::requires). Their change filters compare
    /// with the system's last run. If one cannot be tested, say because its resource is missing,
    /// the system is skipped and the frame reports the error.
    ///
    /// ```
    /// use dotwork::ecs::RunIf;
    /// use dotwork::prelude::*;
    ///
    /// struct Lives(u32);
    ///
    /// fn lose_one(mut lives: ResMut<Lives>) {
    ///     lives.0 -= 1;
    /// }
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Lives(2));
    /// world.add_system(lose_one.run_if(|lives: Res<Lives>| lives.0 > 0));
    /// (0..5).for_each(|_| world.update(0.01).unwrap());
    /// assert_eq!(world.resource::<Lives>().0, 0);
    /// ```
    fn run_if<M>(self, condition: impl IntoCondition<M>) -> SystemConfig {
        let mut config = self.into_config();
        config.condition = Some(Box::new(match config.condition.take() {
            Some(earlier) => earlier.and(condition),
            None => condition.into_condition(),
        }));
        config
    }
}

impl<Marker, S: IntoSystem<Marker>> sealed::System<Marker> for S {}

impl<Marker, S: IntoSystem<Marker>> RunIf<Marker> for S {}

impl Condition {
    /// Sets each function's parameters up for the world's store. `count` numbers the functions.
    fn bind(&mut self, world: &mut World, system: &str, count: &mut usize) {
        match &mut self.0 {
            ConditionTree::Function(test, caller) => {
                *count += 1;
                let name: Arc<str> = format!("{system} (condition {count})").into();
                caller.name = name.clone();
                let mut binder = ParamBinder::new(world, &name);
                test.bind(&mut binder);
                caller.scheduling = binder.scheduling();
            }
            ConditionTree::WholeWorld(_) => {}
            ConditionTree::Not(inner) => inner.bind(world, system, count),
            ConditionTree::All(parts) | ConditionTree::Any(parts) => {
                parts.iter_mut().for_each(|part| part.bind(world, system, count));
            }
        }
    }

    /// Stops the world from keeping events for its functions.
    pub(super) fn forget_readers(&self, world: &mut World) {
        match &self.0 {
            ConditionTree::Function(_, caller) if !caller.name.is_empty() => {
                world.forget_event_reader(&caller.name);
            }
            ConditionTree::Function(..) | ConditionTree::WholeWorld(_) => {}
            ConditionTree::Not(inner) => inner.forget_readers(world),
            ConditionTree::All(parts) | ConditionTree::Any(parts) => {
                parts.iter().for_each(|part| part.forget_readers(world));
            }
        }
    }

    /// Tests the condition for the node at `index`.
    ///
    /// # Safety
    ///
    /// It must be bound to the world's store.
    unsafe fn holds(&mut self, world: &mut World, index: usize) -> Result<bool, BoxError> {
        // `decisive` is the result of one part that settles an `and` or an `or`.
        let (parts, decisive) = match &mut self.0 {
            ConditionTree::Function(test, caller) => {
                caller.last_run = world.schedule.nodes[index].caller.last_run;
                let context = CallerContext { core: &world.core, caller };
                // SAFETY: the caller vouches for the store, and the world is borrowed exclusively.
                return unsafe { test.run(context) };
            }
            ConditionTree::WholeWorld(test) => {
                // Nobody but the runner may hold the world while jobs run (QUIET).
                world.synchronize();
                return Ok(test(world));
            }
            // SAFETY: passed on to the caller.
            ConditionTree::Not(inner) => return unsafe { inner.holds(world, index) }.map(|it| !it),
            ConditionTree::All(parts) => (parts, false),
            ConditionTree::Any(parts) => (parts, true),
        };
        for part in parts {
            // SAFETY: passed on to the caller. A condition only reads, so the store stays the same.
            if unsafe { part.holds(world, index) }? == decisive {
                return Ok(decisive);
            }
        }
        Ok(!decisive)
    }
}

impl World {
    /// Sets the node's condition, if it has one, up for the world's store.
    pub(super) fn bind_condition(&mut self, index: usize) {
        self.with_condition(index, |condition, world| {
            let system = world.schedule.nodes[index].caller.name.clone();
            condition.bind(world, &system, &mut 0);
        });
    }

    /// Whether the node's condition holds. An error is reported, and counts as false.
    ///
    /// # Safety
    ///
    /// The condition must be bound to the world's store.
    #[inline(never)]
    pub(super) unsafe fn condition_holds(&mut self, index: usize) -> bool {
        // SAFETY: passed on to the caller.
        let outcome = self.with_condition(index, |it, world| unsafe { it.holds(world, index) });
        outcome.unwrap_or(Ok(true)).unwrap_or_else(|error| {
            let system = self.schedule.nodes[index].caller.name.clone();
            self.report_error(&system, format!("in its run condition: {error}"));
            false
        })
    }

    /// Takes the condition out of its node while `work` has both it and the world, and puts it back
    /// even after a panic. Neither binding nor testing gives a user's code `&mut World`, so the
    /// node's index stays valid.
    fn with_condition<R>(
        &mut self,
        index: usize,
        work: impl FnOnce(&mut Condition, &mut World) -> R,
    ) -> Option<R> {
        struct ConditionLoan<'w>(&'w mut World, usize, Option<Box<Condition>>);

        impl Drop for ConditionLoan<'_> {
            fn drop(&mut self) {
                self.0.schedule.nodes[self.1].condition = self.2.take();
            }
        }

        let condition = self.schedule.nodes[index].condition.take();
        let mut lent = ConditionLoan(self, index, condition);
        Some(work(lent.2.as_mut()?, lent.0))
    }
}
