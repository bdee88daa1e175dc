//! Systems that are structs, with fields and callbacks. Unity's counterpart is `ISystem`.
//!
//! Such a system is an ordinary [`FunctionSystem`] whose function is a method and whose receiver is
//! the struct. `lifecycle` decides when its callbacks are due.

use std::any::Any;
use std::fmt;

use super::erased::{ErasedSystem, FunctionSystem};
use super::function::Method;
use super::function::sealed::Function;
use crate::{SystemOutput, World};

/// A system with fields of its own and callbacks, as Unity's `ISystem`. Most systems need neither,
/// and are plain functions.
///
/// Saves and snapshots leave its fields out. They do record whether it is running, so `start` is not
/// called again after a load.
///
/// ```
/// use dotwork::prelude::*;
///
/// struct Spawner { per_frame: usize }
///
/// impl System for Spawner {
///     fn update() -> Update<Self> {
///         Update::new(|this: &mut Self, mut commands: Commands| {
///             (0..this.per_frame).for_each(|_| _ = commands.spawn(()));
///         })
///     }
/// }
///
/// let mut world = World::new();
/// world.add_system(Spawner { per_frame: 3 }).update(0.1).unwrap();
/// assert_eq!(world.entity_count(), 3);
/// ```
pub trait System: Send + Sized + 'static {
    /// Names the method to call on each update, as in `Update::new(Self::step)`. The method is named
    /// and not declared here because each system has parameters of its own.
    fn update() -> Update<Self>;

    /// Gives the system its usual group, order and requirements. Whoever adds it can change them.
    fn configure(config: crate::SystemConfig) -> crate::SystemConfig {
        config
    }

    /// Called when the system is added.
    fn create(&mut self, _world: &mut World) {}

    /// Called before the first update, and before each update that follows a skipped one.
    fn start(&mut self, _world: &mut World) {}

    /// Called in place of the first update that is skipped, and before `destroy` if the system is
    /// running.
    fn stop(&mut self, _world: &mut World) {}

    /// Called when the system is removed or its world is dropped.
    fn destroy(&mut self, _world: &mut World) {}
}

/// The method that updates a [`System`].
///
/// ```
/// use dotwork::prelude::*;
///
/// struct Fuse { seconds_left: f32 }
///
/// impl Fuse {
///     fn burn(&mut self, time: Time) { self.seconds_left -= time.delta(); }
/// }
///
/// impl System for Fuse {
///     fn update() -> Update<Self> { Update::new(Self::burn) }
/// }
///
/// let mut world = World::new();
/// world.add_system(Fuse { seconds_left: 1.0 }).update(0.25).unwrap();
/// assert_eq!(world.system_mut::<Fuse>().unwrap().seconds_left, 0.75);
/// ```
pub struct Update<S>(Box<dyn FnOnce(S) -> Box<dyn ErasedSystem> + Send>);

impl<S> fmt::Debug for Update<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Update").finish_non_exhaustive()
    }
}

impl<S: System> Update<S> {
    /// `method` takes `&mut self` and then either [`SystemParam`](crate::SystemParam)s or
    /// `&mut World`.
    pub fn new<Marker: 'static, F>(method: F) -> Self
    where
        F: Function<S, Method<Marker>, Output: SystemOutput> + Send + 'static,
    {
        // The method's type is known only here, and the struct arrives later, when it is added.
        Self(Box::new(|receiver| Box::new(FunctionSystem::new(receiver, method))))
    }

    /// The system that calls the method on `receiver`.
    pub(super) fn into_system(self, receiver: S) -> Box<dyn ErasedSystem> {
        self.0(receiver)
    }
}

/// Names one of the callbacks of [`System`].
#[derive(Clone, Copy)]
pub(super) enum LifecycleCallback {
    Create,
    Start,
    Stop,
    Destroy,
}

/// [`dispatch_callback`] for one type of struct.
pub(super) type CallbackDispatch = fn(&mut dyn Any, LifecycleCallback, &mut World);

/// Calls one of the callbacks of `receiver`, which is an `S`.
pub(super) fn dispatch_callback<S: System>(
    receiver: &mut dyn Any,
    callback: LifecycleCallback,
    world: &mut World,
) {
    let system: &mut S = receiver.downcast_mut().expect("a system is kept with its own callbacks");
    match callback {
        LifecycleCallback::Create => system.create(world),
        LifecycleCallback::Start => system.start(world),
        LifecycleCallback::Stop => system.stop(world),
        LifecycleCallback::Destroy => system.destroy(world),
    }
}
