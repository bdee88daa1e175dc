//! Hooks by component id, for types that are defined at run time.

use dotwork_storage::{ComponentId, Entity};

use super::table::{HookCallback, HookedType};
use super::{HookContext, HookId, HookMoment};
use crate::World;

impl World {
    /// As [`add_hook`](Self::add_hook), by id.
    ///
    /// ```
    /// use dotwork::ecs::{HookMoment, RuntimeComponent};
    /// use dotwork::prelude::*;
    /// use dotwork::storage::Values;
    ///
    /// let mut world = World::new();
    /// let doomed = world.define(RuntimeComponent::new("Doomed", std::alloc::Layout::new::<()>()))?;
    /// world.add_hook_id(doomed, HookMoment::Add, |world, entity| world.commands().destroy(entity));
    ///
    /// let tag = Values::from_bytes(world.store().info(doomed), &[])?;
    /// world.spawn_values(1, vec![tag])?;
    /// assert_eq!(world.entity_count(), 0);
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn add_hook_id(
        &mut self,
        component: ComponentId,
        moment: HookMoment,
        hook: impl Fn(&mut HookContext<'_>, Entity) + Send + Sync + 'static,
    ) -> HookId {
        let ((moment, method), info) = (moment.bit_and_method(), self.store().info(component));
        let name = format!("{method}<{}>", info.name()).into();
        let (subject, hook) =
            (HookedType::Untyped(info.clone()), HookCallback::Hook(Some(Box::new(hook))));
        self.hooks.table.add(subject, component, moment, name, hook)
    }
}
