//! The view of a world that a hook gets. It derefs to `&World`, and passes on only those methods of
//! `&mut World` that make no structural change.

use std::fmt;
use std::ops::Deref;

use dotwork_storage::{ComponentType, Enableable, Entity, Error};

use super::reactions::Repair;
use crate::{CommandBuffer, Event, World};

/// What a hook can do: read the whole world, change values in place, and record commands.
/// [`World::on_add`] and its neighbours have examples.
pub struct HookContext<'a> {
    pub(super) world: &'a mut World,
    /// The hook's command buffer, if it has asked for one.
    pub(super) commands: Option<CommandBuffer>,
}

impl fmt::Debug for HookContext<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HookContext").field("world", &self.world).finish_non_exhaustive()
    }
}

impl Deref for HookContext<'_> {
    type Target = World;

    #[inline]
    fn deref(&self) -> &World {
        self.world
    }
}

impl HookContext<'_> {
    /// Commands that are played as soon as the change that ran the hook is done.
    pub fn commands(&mut self) -> &mut CommandBuffer {
        self.commands.get_or_insert_with(|| self.world.command_buffer())
    }

    /// Calls `repair(world, first, second)` as soon as the change that ran the hook is done, before
    /// any later observer or command. Unlike the hook, that function may make structural changes.
    ///
    /// A *repair* is for a library that keeps two components in agreement, such as the two ends of
    /// a link, so that no other code sees them differ. Game logic should use
    /// [`commands`](Self::commands). A repair is a plain function with two entities, so that
    /// queueing one needs no allocation; pass `Entity::NULL` for one that it does not use.
    ///
    /// Repairs run in the order in which they were asked for. Each sees the effects of those before
    /// it, so it should check what is still needed. A repair can lead to more repairs, and nothing
    /// stops an endless chain of them.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Engine;
    ///
    /// #[derive(Component)]
    /// struct Fuel(u32);
    ///
    /// fn give_tank(world: &mut World, car: Entity, _: Entity) {
    ///     _ = world.add_if_absent(car, Fuel(0));
    /// }
    ///
    /// let mut world = World::new();
    /// world.on_add::<Engine>(|world, car| world.repair(give_tank, car, Entity::NULL));
    /// let car = world.spawn(Engine);
    /// assert!(world.has::<Fuel>(car));
    /// ```
    #[inline]
    pub fn repair(
        &mut self,
        repair: fn(&mut World, Entity, Entity),
        first: Entity,
        second: Entity,
    ) {
        self.world.hooks.reactions.repairs.push_back(Repair { function: repair, first, second });
    }

    /// See [`World::get_mut`].
    pub fn get_mut<T: ComponentType>(&mut self, entity: Entity) -> Result<&mut T, Error> {
        self.world.get_mut(entity)
    }

    /// See [`World::set_enabled`].
    pub fn set_enabled<T: Enableable>(
        &mut self,
        entity: Entity,
        enabled: bool,
    ) -> Result<(), Error> {
        self.world.set_enabled::<T>(entity, enabled)
    }

    /// See [`World::singleton_mut`].
    pub fn singleton_mut<T: ComponentType>(&mut self) -> Result<&mut T, Error> {
        self.world.singleton_mut()
    }

    /// See [`World::try_resource_mut`].
    pub fn try_resource_mut<T: 'static>(&mut self) -> Option<&mut T> {
        self.world.try_resource_mut()
    }

    /// See [`World::resource_mut`].
    #[track_caller]
    pub fn resource_mut<T: 'static>(&mut self) -> &mut T {
        self.world.resource_mut()
    }

    /// See [`World::send`].
    pub fn send<E: Event>(&mut self, event: E) {
        self.world.send(event);
    }
}
