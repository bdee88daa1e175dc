//! The hierarchy's methods on a command buffer.

use dotwork_ecs::{CommandBuffer, Entity};

use super::sealed::Sealed;
use super::{Hierarchy, relink};

/// Records changes to the hierarchy in a [`CommandBuffer`]. Placeholders work for every entity. A
/// change that is refused at playback is skipped and reported, and the rest run.
///
/// These are [`CommandBuffer::run`] commands, so a world cannot be saved while one waits.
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
        self.run((child, parent.into()), |world, (child, parent)| {
            Ok(world.set_parent(child, parent)?)
        });
    }

    fn set_parent_keeping_world(&mut self, child: Entity, parent: impl Into<Option<Entity>>) {
        self.run((child, parent.into()), |world, (child, parent)| {
            Ok(world.set_parent_keeping_world(child, parent)?)
        });
    }

    fn set_sibling_index(&mut self, child: Entity, index: usize) {
        self.run(child, move |world, child| Ok(world.set_sibling_index(child, index)?));
    }

    fn destroy_recursive(&mut self, entity: Entity) {
        self.run(entity, |world, entity| {
            relink::require_alive(world, entity)?;
            world.destroy_recursive(entity);
            Ok(())
        });
    }
}
