//! Checking the links of entities that came from a file.

use dotwork_storage::Store;

use super::{Children, HierarchyError, Parent, walk};

/// Refuses a cycle, or a parent and a child that disagree, in linear time. A loader calls it before
/// it moves a file's entities into a world.
///
/// A link to an entity that is not in `store` is allowed. When the entities reach a world, such a
/// link is completed if that entity is there, and dropped otherwise. The store is borrowed mutably
/// only because the links may still have to be decoded.
pub fn validate_hierarchy(store: &mut Store) -> Result<(), HierarchyError> {
    let links = [store.register::<Parent>(), store.register::<Children>()];
    let store = &*store;
    let linked = walk::entities_with_any(store, links);
    for &entity in &linked {
        let unlisted = walk::parent(store, entity)
            .filter(|&parent| !walk::lists(store, parent, entity))
            .map(|parent| (entity, parent));
        let disowning = walk::listed(store, entity)
            .filter(|&child| store.locate(child).is_ok())
            .find(|&child| walk::named_parent(store, child) != Some(entity))
            .map(|child| (child, entity));
        if let Some((child, parent)) = unlisted.or(disowning) {
            return Err(HierarchyError::OneSided { child, parent });
        }
    }
    walk::check_for_cycles(linked, |child| walk::parent(store, child))
}
