//! Walks up and down the hierarchy. None recurses, and all end even on a cycle.

use std::iter;

use dotwork_ecs::{ComponentId, Entity};
use dotwork_storage::{FastMap, Store};

use super::{Children, HierarchyError, Parent};

/// What the entity's `Parent` says, alive or not.
pub(super) fn named_parent(store: &Store, child: Entity) -> Option<Entity> {
    store.get::<Parent>(child).ok().map(Parent::entity)
}

pub(super) fn parent(store: &Store, child: Entity) -> Option<Entity> {
    named_parent(store, child).filter(|&parent| store.locate(parent).is_ok())
}

/// What the entity's `Children` says, whether or not they agree.
pub(super) fn listed(store: &Store, parent: Entity) -> impl DoubleEndedIterator<Item = Entity> {
    store.get::<Children>(parent).into_iter().flat_map(Children::iter)
}

pub(super) fn lists(store: &Store, parent: Entity, child: Entity) -> bool {
    store.get::<Children>(parent).is_ok_and(|children| children.contains(child))
}

/// The listed children that agree.
pub(super) fn children(store: &Store, parent: Entity) -> impl DoubleEndedIterator<Item = Entity> {
    listed(store, parent).filter(move |&child| named_parent(store, child) == Some(parent))
}

pub(super) fn ancestors(store: &Store, entity: Entity) -> impl Iterator<Item = Entity> {
    iter::successors(parent(store, entity), |&ancestor| parent(store, ancestor))
        .take(store.entity_count())
}

/// Depth first, parents before their children. The list of a wide parent is read as it is needed.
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

/// Refuses a link that would close a cycle.
///
/// A descendant is no more steps below `child` than `child` has descendants, so the climb stops when
/// those run out. A chain can therefore be built from either end in linear time.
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
