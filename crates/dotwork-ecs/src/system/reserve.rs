//! Real entity handles for a system, which cannot create entities itself.
//!
//! The order in which the store hands out handles is fixed by its free list. So a system can read
//! ahead in that list, provided that the entities are created before anything else touches it.

#![allow(unsafe_code)]

use std::fmt;

use dotwork_storage::Entity;

use super::binder::Binder;
use super::sources::{Source, Supply};
use crate::context::CallerContext;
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
/// # extern crate dotwork_ecs as dotwork;
/// # use dotwork_ecs::{Commands, Component, Entity, EntityReserver, ResMut, World};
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
        let Reserved { count, last } = core.reserved.get();
        let entity = core.store().entity_table().handle_after(last);
        core.reserved.set(Reserved { count: count + 1, last: Some(entity) });
        entity
    }

    /// The handles of so many new entities. A job cannot reserve, so move these into it.
    pub fn reserve_many(&self, count: usize) -> Vec<Entity> {
        (0..count).map(|_| self.reserve()).collect()
    }
}

/// The handles that have been given out for entities that do not exist yet.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reserved {
    count: usize,
    last: Option<Entity>,
}

impl World {
    /// Finishes all jobs (QUIET) and creates the reserved entities. The runner calls it before it
    /// lends the world, so no structural change, save or snapshot ever meets a reservation.
    #[inline]
    pub(crate) fn synchronize(&mut self) {
        self.core.tracker.finish();
        self.create_reserved();
    }

    /// No job may be running.
    #[inline]
    pub(super) fn create_reserved(&mut self) {
        if self.core.reserved.get().count > 0 {
            self.spawn_reserved();
        }
    }

    #[cold]
    fn spawn_reserved(&mut self) {
        let Reserved { count, last } = self.core.reserved.take();
        // An entity without components has no hooks, so this can go straight to the store.
        let created = self.store_mut().spawn_batch(std::iter::repeat_n((), count));
        assert!(created.last() == last.as_ref(), "the free list changed under a reservation");
    }
}

/// The source of [`EntityReserver`]. Unlike the context's own, it is not allowed in a run condition.
pub struct ReserverSource;

// SAFETY: the context alone gives access to no component or resource.
unsafe impl Source for ReserverSource {
    type Item<'w> = CallerContext<'w>;

    fn new(binder: &mut Binder<'_>) -> Self {
        assert!(
            binder.has_runner,
            "observer `{}` cannot reserve entities in the middle of a change; use `Commands::spawn`, \
             and `Commands::run` to learn the handle",
            binder.system
        );
        Self
    }

    #[inline]
    unsafe fn fetch<'w>(&'w mut self, supply: Supply<'w>) -> Result<CallerContext<'w>, BoxError> {
        Ok(supply.context)
    }
}

impl SystemParam for EntityReserver<'_> {
    type Source = ReserverSource;
    type Item<'w> = EntityReserver<'w>;

    #[inline]
    fn assemble<'w>(context: super::RawParam<'w, Self>) -> Self::Item<'w> {
        EntityReserver(context)
    }
}
