//! Walks up and down the hierarchy. No walk recurses, so depth has no limit, and each one ends even
//! on a cycle.

use std::iter;

use dotwork_ecs::{ComponentId, Entity};
use dotwork_storage::{FastMap, Store};

use super::{Children, HierarchyError, Parent};

/// The entity that the child's [`Parent`] names, whether or not it is alive.
pub(super) fn named_parent(store: &Store, child: Entity) -> Option<Entity> {
    store.get::<Parent>(child).ok().map(Parent::entity)
}

/// The child's parent, if it has one that is alive.
pub(super) fn parent(store: &Store, child: Entity) -> Option<Entity> {
    named_parent(store, child).filter(|&parent| store.locate(parent).is_ok())
}

/// The entries of the parent's [`Children`], whether or not each names it as its parent.
pub(super) fn listed(store: &Store, parent: Entity) -> impl DoubleEndedIterator<Item = Entity> {
    store.get::<Children>(parent).into_iter().flat_map(Children::iter)
}

/// Whether the parent's [`Children`] has `child`.
pub(super) fn lists(store: &Store, parent: Entity, child: Entity) -> bool {
    store.get::<Children>(parent).is_ok_and(|children| children.contains(child))
}

/// The listed children that also name `parent` as their parent.
pub(super) fn children(store: &Store, parent: Entity) -> impl DoubleEndedIterator<Item = Entity> {
    listed(store, parent).filter(move |&child| named_parent(store, child) == Some(parent))
}

/// The entity's parent and so on upwards. No chain is longer than the number of entities, so that
/// limit ends the walk on a cycle.
pub(super) fn ancestors(store: &Store, entity: Entity) -> impl Iterator<Item = Entity> {
    iter::successors(parent(store, entity), |&ancestor| parent(store, ancestor))
        .take(store.entity_count())
}

/// Everything below `root`, depth first, with parents before their children. Lists are read lazily,
/// so stopping early is cheap even under a parent with many children.
pub(super) fn descendants(store: &Store, root: Entity) -> impl Iterator<Item = Entity> {
    let mut open = vec![children(store, root)];
    iter::from_fn(move || {
        loop {
            match open.last_mut()?.next() {
                // An entity has one parent, so a cycle can only be entered at the root.
                Some(child) if child == root => {}
                Some(child) => {
                    open.push(children(store, child));
                    return Some(child);
                }
                None => _ = open.pop(),
            }
        }
    })
}

/// Refuses a link that would close a cycle, which it does if `child` is an ancestor of `parent`.
///
/// Climbing from `parent` to its root each time would make building a long chain quadratic. But if
/// `child` has n descendants, none is more than n steps below it. So the climb takes one step for
/// each descendant, and stops when either runs out.
pub(super) fn check_link(
    store: &Store,
    child: Entity,
    parent: Entity,
) -> Result<(), HierarchyError> {
    let is_below = || {
        let mut climb = ancestors(store, parent).zip(descendants(store, child));
        climb.any(|(ancestor, _)| ancestor == child)
    };
    match child == parent || store.get::<Children>(child).is_ok() && is_below() {
        true => Err(HierarchyError::Cycle { child, parent }),
        false => Ok(()),
    }
}

/// Refuses a cycle above any of `starts`, visiting each entity once.
pub(super) fn check_for_cycles(
    starts: impl IntoIterator<Item = Entity>,
    parent_of: impl Fn(Entity) -> Option<Entity>,
) -> Result<(), HierarchyError> {
    // Each entity is marked with the number of the latest climb to reach it. Meeting this climb's
    // mark is a cycle. Meeting an earlier one's means that the way up has been checked.
    let mut first_climbs = FastMap::<Entity, usize>::default();
    for (climb, mut child) in starts.into_iter().enumerate() {
        while let Some(parent) = parent_of(child) {
            match first_climbs.insert(child, climb) {
                Some(earlier) if earlier == climb => {
                    return Err(HierarchyError::Cycle { child, parent });
                }
                Some(_) => break,
                None => child = parent,
            }
        }
    }
    Ok(())
}

/// The entities that have one of the types, in the order in which queries visit them.
pub(super) fn entities_with_any(store: &Store, types: [ComponentId; 2]) -> Vec<Entity> {
    let mut archetypes = store.occupied_archetypes();
    archetypes.retain(|archetype| types.iter().any(|&id| archetype.contains(id)));
    let chunks = archetypes.into_iter().flat_map(|archetype| archetype.chunks());
    chunks.flat_map(|&chunk| store.chunk(chunk).entities()).copied().collect()
}
