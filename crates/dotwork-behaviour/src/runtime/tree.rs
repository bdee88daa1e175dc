//! Walks the transform hierarchy without recursing and, once warm, without allocating.

use dotwork_ecs::{Entity, World};
use dotwork_transform::Hierarchy;

use super::state::Runtime;

/// Siblings keep their order in both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TraversalOrder {
    ParentsFirst,
    ChildrenFirst,
}

/// `root` and its descendants, without those that fail `includes` and all below them. The list comes
/// from [`Runtime::spare_entities`].
pub(crate) fn subtree(
    world: &mut World,
    root: Entity,
    order: TraversalOrder,
    includes: impl Fn(&World, Entity) -> bool,
) -> Vec<Entity> {
    let spares = &mut Runtime::of_mut(world).spare_entities;
    let (mut found, mut stack) = (spares.take(), spares.take());
    stack.push(root);
    while let Some(entity) = stack.pop() {
        found.push(entity);
        let children = world.children(entity).filter(|&it| it != root && includes(world, it));
        match order {
            TraversalOrder::ParentsFirst => stack.extend(children.rev()),
            TraversalOrder::ChildrenFirst => stack.extend(children),
        }
    }
    if order == TraversalOrder::ChildrenFirst {
        found.reverse();
    }
    Runtime::of_mut(world).spare_entities.put(stack);
    found
}
