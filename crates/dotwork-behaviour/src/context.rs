//! What a callback is given: the world, and the place of the behaviour in it.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use dotwork_ecs::{BoxError, Entity, World};
use dotwork_transform::LocalTransform;

use crate::runtime::{Pass, Runtime};
use crate::{Behaviour, Coroutine, CoroutineId, Error, GameObject, Handle, Input};

mod sealed {
    pub trait Sealed {}
}

/// A [`World`] or a [`Context`]. The methods of objects and handles take either, so they read the
/// same inside a callback and outside.
pub trait AsWorld: sealed::Sealed {
    /// The world.
    fn world(&self) -> &World;

    /// The world, for changing.
    fn world_mut(&mut self) -> &mut World;
}

impl sealed::Sealed for World {}

impl AsWorld for World {
    #[inline]
    fn world(&self) -> &World {
        self
    }

    #[inline]
    fn world_mut(&mut self) -> &mut World {
        self
    }
}

/// What a running behaviour of type `B` can reach: its own object, the input and, since this
/// dereferences to the [`World`], everything else.
pub struct Context<'w, B> {
    pub(crate) world: &'w mut World,
    entity: Entity,
    serial: u32,
    /// Set by the default body of an update callback, which is how a type's lack of one is learnt.
    pub(crate) lacks: Option<Pass>,
    behaviour: PhantomData<fn() -> B>,
}

impl<'w, B: Behaviour> Context<'w, B> {
    #[inline]
    pub(crate) fn new(world: &'w mut World, entity: Entity, serial: u32) -> Self {
        Self { world, entity, serial, lacks: None, behaviour: PhantomData }
    }

    /// The behaviour's object.
    #[inline]
    pub fn game_object(&self) -> GameObject {
        self.entity.into()
    }

    /// The entity of the behaviour's object.
    #[inline]
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// The behaviour's own handle, for others to keep.
    #[inline]
    pub fn handle(&self) -> Handle<B> {
        Handle::new(self.entity, self.serial)
    }

    /// The seconds that this frame simulates or, in a fixed step, that the step does.
    #[inline]
    pub fn delta_time(&self) -> f32 {
        self.world.time().delta()
    }

    /// This frame's input.
    #[inline]
    pub fn input(&self) -> &Input {
        self.world.resource()
    }

    /// The object's transform, relative to its parent. If its entity has been destroyed by a plain
    /// ECS call, this is the last that it had, in world space.
    #[inline]
    pub fn transform(&self) -> LocalTransform {
        let last = || Some(Runtime::of(self.world)?.objects.get(&self.entity)?.last_transform);
        self.world.get(self.entity).ok().copied().or_else(last).unwrap_or(LocalTransform::IDENTITY)
    }

    /// As [`transform`](Self::transform), for changing.
    #[inline]
    pub fn transform_mut(&mut self) -> &mut LocalTransform {
        if self.world.has::<LocalTransform>(self.entity) {
            return self.world.get_mut(self.entity).expect("it was just found");
        }
        let runtime = Runtime::of_mut(self.world);
        match runtime.objects.get_mut(&self.entity) {
            Some(object) => &mut object.last_transform,
            None => &mut runtime.stray_transform,
        }
    }

    /// Sets the behaviour's own switch. [`on_disable`](Behaviour::on_disable) follows when this
    /// callback returns.
    pub fn disable(&mut self) {
        self.handle().set_enabled(self.world, false);
    }

    /// Undoes [`disable`](Self::disable).
    pub fn enable(&mut self) {
        self.handle().set_enabled(self.world, true);
    }

    /// Copies the behaviour's own object. [`GameObject::instantiate`] cannot, because the running
    /// behaviour is out of its slot; pass it here as `this`.
    pub fn instantiate_self(&mut self, this: &B) -> Result<GameObject, Error> {
        let running = self.handle().id(self.world).ok().map(|id| (id, this.to_value()));
        let copy = crate::object::dormant_copy(self.world, self.entity, running)?;
        Ok(copy.wake_as_root(self.world))
    }

    /// Starts a coroutine, which runs to its first wait when this callback returns. It ends with
    /// the behaviour or when the object is deactivated, but not when the behaviour is disabled.
    ///
    /// On an inactive object it is not started, and the frame reports an error.
    pub fn start_coroutine<F: Future<Output = ()> + Send + 'static>(
        &mut self,
        routine: impl FnOnce(Coroutine<B>) -> F,
    ) -> CoroutineId {
        let started = self.handle().start_coroutine(self.world, routine);
        started.map_err(|error| self.report(error)).unwrap_or_default()
    }

    /// Calls `method` after so many scaled seconds, as a coroutine.
    pub fn invoke(
        &mut self,
        seconds: f32,
        method: impl FnOnce(&mut B, &mut Context<'_, B>) + Send + 'static,
    ) -> CoroutineId {
        self.start_coroutine(|co| async move {
            co.seconds(seconds).await;
            co.with(method);
        })
    }

    /// Calls `method` after `delay` scaled seconds and then every `interval`, as a coroutine. It is
    /// called at most once in a frame, and late frames do not shift the later calls.
    pub fn invoke_repeating(
        &mut self,
        delay: f32,
        interval: f32,
        mut method: impl FnMut(&mut B, &mut Context<'_, B>) + Send + 'static,
    ) -> CoroutineId {
        let first = self.time().elapsed() + f64::from(delay);
        self.start_coroutine(|co| async move {
            for round in 0u64.. {
                let due = first + round as f64 * f64::from(interval);
                co.seconds((due - co.time().elapsed()) as f32).await;
                co.with(&mut method);
            }
        })
    }

    /// Ends all the behaviour's coroutines.
    pub fn stop_all_coroutines(&mut self) {
        self.handle().stop_all_coroutines(self.world);
    }

    /// Has [`World::update`] return `error` under the behaviour's name. The frame goes on.
    pub fn report(&mut self, error: impl Into<BoxError>) {
        self.world.report_error(B::NAME, error);
    }
}

impl<B> sealed::Sealed for Context<'_, B> {}

impl<B> AsWorld for Context<'_, B> {
    #[inline]
    fn world(&self) -> &World {
        self.world
    }

    #[inline]
    fn world_mut(&mut self) -> &mut World {
        self.world
    }
}

impl<B> Deref for Context<'_, B> {
    type Target = World;

    #[inline]
    fn deref(&self) -> &World {
        self.world
    }
}

impl<B> DerefMut for Context<'_, B> {
    #[inline]
    fn deref_mut(&mut self) -> &mut World {
        self.world
    }
}

impl<B: Behaviour> fmt::Debug for Context<'_, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Context").field(&self.handle()).finish()
    }
}
