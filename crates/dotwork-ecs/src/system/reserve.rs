//! Real entity handles for a system, which cannot create entities itself.
//!
//! Creating an entity is a structural change, which cannot happen while jobs run. But the store's
//! free list fixes the order in which it will hand out handles, so a system can read ahead in that
//! list. The runner then creates those entities before anything else can touch the list.

#![allow(unsafe_code)]

use std::fmt;

use dotwork_storage::Entity;

use super::binder::ParamBinder;
use super::param_state::ParamState;
use crate::context::{CallerContext, ReservedEntities};
use crate::{BoxError, SystemParam, World};

/// A system parameter that gives the handles of new, empty entities at once.
///
/// The placeholder from [`Commands::spawn`](crate::CommandBuffer::spawn) means something only to its
/// own buffer. A reserved handle is the real one, so it can go into a resource, an event or another
/// entity's component right away. Give the entity its components with commands.
///
/// The entity comes alive before any command is played or any exclusive system runs, and at the end
/// of the frame at the latest. Until then, queries and lookups do not find it. It stays until it is
/// destroyed, even if it never gets a component. The handles are the same on every run, whatever the
/// number of workers, and after a load or a rollback. An observer cannot have this parameter.
///
/// ```
/// use dotwork::ecs::EntityReserver;
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Boss;
///
/// struct CameraTarget(Entity);
///
/// fn summon(entities: EntityReserver, mut commands: Commands, mut target: ResMut<CameraTarget>) {
///     target.0 = entities.reserve();
///     commands.add(target.0, Boss);
/// }
///
/// let mut world = World::new();
/// world.insert_resource(CameraTarget(Entity::NULL));
/// world.run(summon);
/// assert!(world.has::<Boss>(world.resource::<CameraTarget>().0));
/// ```
pub struct EntityReserver<'w>(CallerContext<'w>);

impl fmt::Debug for EntityReserver<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EntityReserver").finish_non_exhaustive()
    }
}

impl EntityReserver<'_> {
    /// The handle of a new entity.
    pub fn reserve(&self) -> Entity {
        let core = self.0.core;
        let ReservedEntities { count, last } = core.reserved.get();
        let entity = core.store().entity_table().handle_after(last);
        core.reserved.set(ReservedEntities { count: count + 1, last: Some(entity) });
        entity
    }

    /// The handles of `count` new entities. A job cannot reserve handles, so move these into it.
    pub fn reserve_many(&self, count: usize) -> Vec<Entity> {
        (0..count).map(|_| self.reserve()).collect()
    }
}

impl World {
    /// Finishes all jobs (QUIET) and creates the reserved entities. The runner calls it before it
    /// lends the world, so no structural change, save or snapshot ever meets a reservation.
    #[inline]
    pub(crate) fn synchronize(&mut self) {
        self.core.tracker.finish();
        self.create_reserved();
    }

    /// Creates the entities whose handles have been reserved. No job may be running.
    #[inline]
    pub(super) fn create_reserved(&mut self) {
        if self.core.reserved.get().count > 0 {
            self.spawn_reserved();
        }
    }

    #[cold]
    fn spawn_reserved(&mut self) {
        let ReservedEntities { count, last } = self.core.reserved.take();
        // An entity without components has no hooks, so this can go straight to the store.
        let created = self.store_mut().spawn_batch(std::iter::repeat_n((), count));
        assert!(created.last() == last.as_ref(), "the free list changed under a reservation");
    }
}

/// The state of [`EntityReserver`]. It is a type of its own so that a run condition cannot have it.
pub struct ReserverState;

// SAFETY: the context alone gives access to no component or resource.
unsafe impl ParamState for ReserverState {
    type Item<'w> = CallerContext<'w>;

    fn new(binder: &mut ParamBinder<'_>) -> Self {
        assert!(
            binder.is_system,
            "observer `{}` cannot reserve entities in the middle of a change; use `Commands::spawn`, \
             and `Commands::run` to learn the handle",
            binder.system
        );
        Self
    }

    #[inline]
    unsafe fn fetch<'w>(
        &'w mut self,
        context: CallerContext<'w>,
    ) -> Result<CallerContext<'w>, BoxError> {
        Ok(context)
    }
}

impl SystemParam for EntityReserver<'_> {
    type ParamState = ReserverState;
    type Item<'w> = EntityReserver<'w>;

    #[inline]
    fn assemble<'w>(context: super::RawParam<'w, Self>) -> Self::Item<'w> {
        EntityReserver(context)
    }
}
