//! Run conditions: read-only functions that decide, on each turn, whether a system or group runs.

#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::binder::Binder;
use super::function::sealed::Function;
use super::function::{Bound, NoReceiver};
use super::read_only::ReadOnlySignature;
use super::sources::Supply;
use crate::context::{Caller, CallerContext, SchedulingMode};
use crate::{BoxError, IntoSystem, SystemConfig, World};

/// A test of whether a system should run, made from functions by the methods of [`IntoCondition`].
///
/// ```
/// # use dotwork_ecs::{Condition, IntoCondition, Res, RunIf, Time, World};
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
/// (0..7).try_for_each(|_| world.update(0.01))?;
/// assert_eq!(world.entity_count(), 2);
/// # Ok::<(), dotwork_ecs::UpdateError>(())
/// ```
#[must_use = "it decides nothing until it is given to `run_if`"]
pub struct Condition(Expression);

enum Expression {
    /// A function of parameters. It has a caller of its own, so that it has its own place in each
    /// queue of events and takes none from its system.
    Function(Box<dyn Test>, Caller),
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
            Condition(Expression::All(parts)) => parts,
            single => vec![single],
        };
        parts.push(other.into_condition());
        Condition(Expression::All(parts))
    }

    /// Holds if either does. `other` is not called if this one holds.
    fn or<M>(self, other: impl IntoCondition<M>) -> Condition {
        let mut parts = match self.into_condition() {
            Condition(Expression::Any(parts)) => parts,
            single => vec![single],
        };
        parts.push(other.into_condition());
        Condition(Expression::Any(parts))
    }

    /// Holds if this one does not.
    fn not(self) -> Condition {
        Condition(Expression::Not(Box::new(self.into_condition())))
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
        // Binding gives it its name.
        let caller = Caller::new(Arc::default(), SchedulingMode::Deferred);
        Condition(Expression::Function(Box::new(Bound::new(self)), caller))
    }
}

/// Marks the impl for functions of `&World`.
pub struct OfWorld;

impl<F: FnMut(&World) -> bool> sealed::Condition<OfWorld> for F {}

#[diagnostic::do_not_recommend]
impl<F: FnMut(&World) -> bool + Send + 'static> IntoCondition<OfWorld> for F {
    fn into_condition(self) -> Condition {
        Condition(Expression::WholeWorld(Box::new(self)))
    }
}

/// Gives systems and groups [`run_if`](Self::run_if). It is not in the prelude.
pub trait RunIf<Marker>: IntoSystem<Marker> + sealed::System<Marker> {
    /// Skips the system, or the whole group, on each turn on which `condition` does not hold.
    ///
    /// Conditions are tested in the order given, just before the system would run, and only if it
    /// is enabled and has what it [requires](IntoSystem::requires). Their change filters compare
    /// with the system's last run. If one fails, as for want of a resource, the system is skipped
    /// and the frame reports the error.
    ///
    /// ```
    /// # use dotwork_ecs::{Res, ResMut, RunIf, World};
    /// struct Lives(u32);
    ///
    /// fn lose_one(mut lives: ResMut<Lives>) {
    ///     lives.0 -= 1;
    /// }
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Lives(2));
    /// world.add_system(lose_one.run_if(|lives: Res<Lives>| lives.0 > 0));
    /// (0..5).try_for_each(|_| world.update(0.01))?;
    /// assert_eq!(world.resource::<Lives>().0, 0);
    /// # Ok::<(), dotwork_ecs::UpdateError>(())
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

/// A [`Bound`] function of any signature that returns `bool`.
trait Test: Send {
    fn bind(&mut self, binder: &mut Binder<'_>);

    /// # Safety
    ///
    /// As for [`Bound::call`].
    unsafe fn call(&mut self, supply: Supply<'_>) -> Result<bool, BoxError>;
}

impl<Signature, F> Test for Bound<NoReceiver, Signature, F>
where
    F: Function<NoReceiver, Signature, Output = bool> + Send,
{
    fn bind(&mut self, binder: &mut Binder<'_>) {
        self.bind_params(binder);
    }

    unsafe fn call(&mut self, supply: Supply<'_>) -> Result<bool, BoxError> {
        // SAFETY: passed on to the caller.
        unsafe { Bound::call(self, &mut NoReceiver, supply) }
    }
}

impl Condition {
    /// Sets each function's parameters up for the world's store. `count` numbers the functions.
    fn bind(&mut self, world: &mut World, system: &str, count: &mut usize) {
        match &mut self.0 {
            Expression::Function(test, caller) => {
                *count += 1;
                let name: Arc<str> = format!("{system} (condition {count})").into();
                caller.name = name.clone();
                let mut binder = Binder::new(world, &name);
                test.bind(&mut binder);
                caller.scheduling = binder.scheduling();
            }
            Expression::WholeWorld(_) => {}
            Expression::Not(inner) => inner.bind(world, system, count),
            Expression::All(parts) | Expression::Any(parts) => {
                parts.iter_mut().for_each(|part| part.bind(world, system, count));
            }
        }
    }

    /// Stops the world from keeping events for its functions.
    pub(super) fn forget_readers(&self, world: &mut World) {
        match &self.0 {
            Expression::Function(_, caller) if !caller.name.is_empty() => {
                world.forget_event_reader(&caller.name);
            }
            Expression::Function(..) | Expression::WholeWorld(_) => {}
            Expression::Not(inner) => inner.forget_readers(world),
            Expression::All(parts) | Expression::Any(parts) => {
                parts.iter().for_each(|part| part.forget_readers(world));
            }
        }
    }

    /// # Safety
    ///
    /// It must be bound to the world's store.
    unsafe fn holds(&mut self, world: &mut World, index: usize) -> Result<bool, BoxError> {
        let (parts, decisive) = match &mut self.0 {
            Expression::Function(test, caller) => {
                let node = &world.schedule.nodes[index];
                caller.last_run = node.caller.last_run;
                let context = CallerContext { core: &world.core, caller };
                // SAFETY: the caller vouches for the store, and the world is borrowed exclusively.
                return unsafe { test.call(Supply { context, random: &node.random }) };
            }
            Expression::WholeWorld(test) => {
                // Nobody but the runner may hold the world while jobs run (QUIET).
                world.synchronize();
                return Ok(test(world));
            }
            // SAFETY: passed on to the caller.
            Expression::Not(inner) => return unsafe { inner.holds(world, index) }.map(|it| !it),
            Expression::All(parts) => (parts, false),
            Expression::Any(parts) => (parts, true),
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

    /// Whether the node's condition holds. An error is reported, and counts as no.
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

    /// Takes the condition out of its node for as long as `work` has the world. Neither binding nor
    /// testing lets a user's code change the world, so the node stays where it is.
    fn with_condition<R>(
        &mut self,
        index: usize,
        work: impl FnOnce(&mut Condition, &mut World) -> R,
    ) -> Option<R> {
        struct Lent<'w>(&'w mut World, usize, Option<Box<Condition>>);

        impl Drop for Lent<'_> {
            fn drop(&mut self) {
                self.0.schedule.nodes[self.1].condition = self.2.take();
            }
        }

        let condition = self.schedule.nodes[index].condition.take();
        let mut lent = Lent(self, index, condition);
        Some(work(lent.2.as_mut()?, lent.0))
    }
}
