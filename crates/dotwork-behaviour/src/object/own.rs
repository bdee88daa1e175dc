//! What a callback's context can do with its own behaviour and object.

use std::fmt;

use dotwork_ecs::{BoxError, Entity};
use dotwork_transform::LocalTransform;

use super::copy::dormant_copy;
use crate::runtime::Runtime;
use crate::{Behaviour, BehaviourError, Context, GameObject, Handle, Input, Players};

impl<B: Behaviour> Context<'_, B> {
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

    /// This frame's input for each player.
    #[inline]
    pub fn players(&self) -> &Players {
        self.resource()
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
    pub fn instantiate_self(&mut self, this: &B) -> Result<GameObject, BehaviourError> {
        let running = self.handle().id(self.world).ok().map(|id| (id, this.to_value()));
        let copy = dormant_copy(self.world, self.entity, running)?;
        Ok(copy.wake_as_root(self.world))
    }

    /// Has [`World::update`](dotwork_ecs::World::update) return `error` under the behaviour's name. The frame goes on.
    pub fn report(&mut self, error: impl Into<BoxError>) {
        self.world.report_error(B::NAME, error);
    }
}

impl<B: Behaviour> fmt::Debug for Context<'_, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Context").field(&self.handle()).finish()
    }
}
