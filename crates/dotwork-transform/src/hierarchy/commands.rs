//! The hierarchy's methods on a command buffer.

use dotwork_ecs::{BoxError, CommandBuffer, Data, Entity, NamedCommand, World};

use super::sealed::Sealed;
use super::{Hierarchy, relink};

/// Records changes to the hierarchy in a [`CommandBuffer`]. Any of the entities may be a
/// placeholder from the same buffer. A change that is refused at playback is skipped and reported,
/// and the other commands still run.
///
/// Saves and snapshots include these commands while they wait. Call [`install`](crate::install) on
/// a world before it loads such a save.
///
/// ```
/// use dotwork::prelude::*;
///
/// let mut world = World::new();
/// let tank = world.spawn(LocalTransform::IDENTITY);
/// world.run(move |mut commands: Commands| {
///     let turret = commands.spawn(LocalTransform::from_xyz(0.0, 2.0, 0.0));
///     commands.set_parent(turret, tank);
/// });
/// assert_eq!(world.children(tank).count(), 1);
/// ```
pub trait HierarchyCommands: Sealed {
    /// As [`Hierarchy::set_parent`].
    fn set_parent(&mut self, child: Entity, parent: impl Into<Option<Entity>>);

    /// As [`Hierarchy::set_parent_keeping_world`].
    fn set_parent_keeping_world(&mut self, child: Entity, parent: impl Into<Option<Entity>>);

    /// As [`Hierarchy::set_sibling_index`].
    fn set_sibling_index(&mut self, child: Entity, index: usize);

    /// As [`Hierarchy::destroy_recursive`].
    fn destroy_recursive(&mut self, entity: Entity);
}

impl HierarchyCommands for CommandBuffer {
    fn set_parent(&mut self, child: Entity, parent: impl Into<Option<Entity>>) {
        self.run_named(HierarchyChange::SetParent { child, parent: parent.into() });
    }

    fn set_parent_keeping_world(&mut self, child: Entity, parent: impl Into<Option<Entity>>) {
        self.run_named(HierarchyChange::SetParentKeepingWorld { child, parent: parent.into() });
    }

    fn set_sibling_index(&mut self, child: Entity, index: usize) {
        // A save that holds this command must load in a 32-bit program too. No list has that many
        // children, so the clamped index still means the end.
        let index = u32::try_from(index).unwrap_or(u32::MAX);
        self.run_named(HierarchyChange::SetSiblingIndex { child, index });
    }

    fn destroy_recursive(&mut self, entity: Entity) {
        self.run_named(HierarchyChange::DestroyRecursive { entity });
    }
}

/// One recorded call of [`HierarchyCommands`]. It is data and not a closure, so that it can be
/// saved.
#[derive(Data)]
pub(crate) enum HierarchyChange {
    SetParent { child: Entity, parent: Option<Entity> },
    SetParentKeepingWorld { child: Entity, parent: Option<Entity> },
    SetSiblingIndex { child: Entity, index: u32 },
    DestroyRecursive { entity: Entity },
}

impl NamedCommand for HierarchyChange {
    fn name() -> String {
        "dotwork:HierarchyChange".to_owned()
    }

    fn apply(self, world: &mut World) -> Result<(), BoxError> {
        match self {
            Self::SetParent { child, parent } => world.set_parent(child, parent)?,
            Self::SetParentKeepingWorld { child, parent } => {
                world.set_parent_keeping_world(child, parent)?;
            }
            Self::SetSiblingIndex { child, index } => {
                world.set_sibling_index(child, index as usize)?;
            }
            Self::DestroyRecursive { entity } => {
                relink::require_alive(world, entity)?;
                world.destroy_recursive(entity);
            }
        }
        Ok(())
    }
}
