//! An object's behaviours, and the ECS components of its entity.

use std::any::TypeId;
use std::iter;

use dotwork_ecs::{Bundle, Component, ComponentType, Entity, World};
use dotwork_transform::Hierarchy;

use crate::runtime::{self, BehaviourType, Runtime, attach, guard, liveness};
use crate::{
    AnyHandle, AsWorld, Behaviour, BehaviourError, BehaviourErrorKind, Context, GameObject, Handle,
    frame,
};

impl GameObject {
    /// Attaches a behaviour, after whatever it [requires](Behaviour::REQUIRES). On an active object,
    /// Awake and OnEnable are called before this returns. Unity's `AddComponent`.
    ///
    /// It is an error if the object has been destroyed, or already has a
    /// [unique](Behaviour::UNIQUE) `B`.
    pub fn add_behaviour<B: Behaviour>(
        self,
        world: &mut impl AsWorld,
        behaviour: B,
    ) -> Result<Handle<B>, BehaviourError> {
        let (world, entity) = (world.world_mut(), self.entity());
        runtime::check_alive(world, entity)?;
        if B::UNIQUE && attach::count(world, entity, TypeId::of::<B>()) > 0 {
            let (object, name) = (self.label(world), B::NAME);
            let message =
                format!("{object} already has a `{name}`, and may have only one; use that");
            return Err(BehaviourError::new(BehaviourErrorKind::Duplicate, message));
        }
        frame::ensure_installed(world);
        runtime::adopt(world, entity);
        attach::ensure_transform(world, entity);
        let mut added = Runtime::of_mut(world).spare_ids.take();
        let new = (BehaviourType::of::<B>(), Box::new(behaviour) as _);
        // Making a required behaviour or component can panic when others are attached already.
        let id = guard::interruptible(world, |world| {
            attach::add(world, entity, new, &mut Vec::new(), &mut added)
        });
        liveness::settle_all(world, added);
        id.map(|id| Handle::new(entity, id.serial)).ok_or_else(|| BehaviourError::destroyed(entity))
    }

    /// Its first `B`. Unity's `GetComponent`.
    pub fn behaviour<B: Behaviour>(self, world: &impl AsWorld) -> Option<Handle<B>> {
        of_type(world.world(), self.entity()).next()
    }

    /// Each of its `B`s, in the order attached.
    pub fn behaviours<B: Behaviour>(self, world: &impl AsWorld) -> Vec<Handle<B>> {
        of_type(world.world(), self.entity()).collect()
    }

    /// The first `B` on it or, depth first, on a descendant. Inactive objects are searched too.
    pub fn behaviour_in_children<B: Behaviour>(self, world: &impl AsWorld) -> Option<Handle<B>> {
        self.downward(world.world()).find_map(|object| object.behaviour(world))
    }

    /// Every `B` on it and its descendants, depth first.
    pub fn behaviours_in_children<B: Behaviour>(self, world: &impl AsWorld) -> Vec<Handle<B>> {
        let world = world.world();
        self.downward(world).flat_map(|object| of_type(world, object.entity())).collect()
    }

    /// The first `B` on it or on its nearest ancestor that has one.
    pub fn behaviour_in_parents<B: Behaviour>(self, world: &impl AsWorld) -> Option<Handle<B>> {
        self.upward(world.world()).find_map(|object| object.behaviour(world))
    }

    /// Every `B` on it and its ancestors, nearest first.
    pub fn behaviours_in_parents<B: Behaviour>(self, world: &impl AsWorld) -> Vec<Handle<B>> {
        let world = world.world();
        self.upward(world).flat_map(|object| of_type(world, object.entity())).collect()
    }

    /// Its behaviours of every type, in the order attached.
    pub fn all_behaviours(self, world: &impl AsWorld) -> Vec<AnyHandle> {
        let Some(runtime) = Runtime::of(world.world()) else { return Vec::new() };
        let ids = runtime.objects.get(&self.entity()).into_iter().flat_map(|it| it.standing());
        ids.map(|id| AnyHandle::new(runtime, id)).collect()
    }

    /// Calls a method of its first `B`, as in `door.call(cx, Door::open)`. It is an error if it has
    /// none, or that one is further up the call stack.
    pub fn call<B: Behaviour, R>(
        self,
        world: &mut impl AsWorld,
        method: impl FnOnce(&mut B, &mut Context<'_, B>) -> R,
    ) -> Result<R, BehaviourError> {
        let Some(handle) = self.behaviour::<B>(world) else {
            runtime::check_alive(world.world(), self.entity())?;
            let (object, name) = (self.label(world.world()), B::NAME);
            let message =
                format!("{object} has no `{name}`; add one, or check with `behaviour` first");
            return Err(BehaviourError::new(BehaviourErrorKind::Missing, message));
        };
        handle.call(world, method)
    }

    /// Whether its entity has a `T`. A tag component does the job of Unity's `CompareTag`.
    pub fn has_component<T: ComponentType>(self, world: &impl AsWorld) -> bool {
        world.world().has::<T>(self.entity())
    }

    /// Its entity's `T`.
    pub fn component<T: ComponentType>(self, world: &impl AsWorld) -> Option<&T> {
        world.world().get(self.entity()).ok()
    }

    /// Its entity's `T`, for changing.
    pub fn component_mut<T: ComponentType>(self, world: &mut impl AsWorld) -> Option<&mut T> {
        world.world_mut().get_mut(self.entity()).ok()
    }

    /// It or, depth first, its first descendant whose entity has a `T`.
    pub fn find_in_children<T: ComponentType>(self, world: &impl AsWorld) -> Option<Self> {
        self.downward(world.world()).find(|object| object.has_component::<T>(world))
    }

    /// It or its nearest ancestor whose entity has a `T`.
    pub fn find_in_parents<T: ComponentType>(self, world: &impl AsWorld) -> Option<Self> {
        self.upward(world.world()).find(|object| object.has_component::<T>(world))
    }

    /// Adds components to its entity, overwriting those that it has.
    #[track_caller]
    pub fn add_component(self, world: &mut impl AsWorld, components: impl Bundle) {
        self.change(world.world_mut(), "add_component", |world, entity| {
            world.add(entity, components).map_err(BehaviourError::of_world)
        });
    }

    /// Removes a component from its entity, and gives whether it had one. It is an error if one of
    /// its behaviours requires that.
    pub fn remove_component<T: Component>(
        self,
        world: &mut impl AsWorld,
    ) -> Result<bool, BehaviourError> {
        let (world, entity) = (world.world_mut(), self.entity());
        attach::check_not_required(world, entity, TypeId::of::<T>(), || {
            world.store().name_of::<T>().to_string()
        })?;
        Ok(world.remove::<T>(entity))
    }

    pub(super) fn downward(self, world: &World) -> impl Iterator<Item = Self> {
        iter::once(self).chain(world.descendants(self.entity()).map(Self::from))
    }

    pub(super) fn upward(self, world: &World) -> impl Iterator<Item = Self> {
        iter::once(self).chain(world.ancestors(self.entity()).map(Self::from))
    }
}

/// Those of a destroyed object are still found, so that OnDisable and OnDestroy can reach them.
fn of_type<B: Behaviour>(world: &World, entity: Entity) -> impl Iterator<Item = Handle<B>> {
    let kind = Runtime::of(world).and_then(|runtime| runtime.kinds.index_of(TypeId::of::<B>()));
    runtime::object(world, entity).into_iter().flat_map(move |object| {
        (object.behaviours.iter())
            .filter(move |it| {
                Some(it.id.kind) == kind && (object.is_doomed || !it.progress.is_doomed)
            })
            .map(move |it| Handle::new(entity, it.id.serial))
    })
}
