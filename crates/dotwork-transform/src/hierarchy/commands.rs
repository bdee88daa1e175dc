//! The hierarchy's methods on a command buffer.

use dotwork_ecs::{BoxError, CommandBuffer, Data, Entity, NamedCommand, World};

use super::sealed::Sealed;
use super::{Hierarchy, relink};

/// Records changes to the hierarchy in a [`CommandBuffer`]. Placeholders work for every entity. A
/// change that is refused at playback is skipped and reported, and the rest run.
///
/// Saves and snapshots hold those that wait. A world that loads such a save must have had
/// [`install`](crate::install) or [`install_hierarchy`](crate::install_hierarchy).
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
        // A 32-bit program must be able to load it, and no list is that long.
        let index = u32::try_from(index).unwrap_or(u32::MAX);
        self.run_named(HierarchyChange::SetSiblingIndex { child, index });
    }

    fn destroy_recursive(&mut self, entity: Entity) {
        self.run_named(HierarchyChange::DestroyRecursive { entity });
    }
}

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
