//! What a loader of scenes and saves needs from this crate.

use dotwork_ecs::{BoxError, Entity, LoadRules};
use dotwork_storage::{Store, TypeInfo};

use crate::{Children, LocalToWorld, LocalTransform, Parent, hierarchy, validate_hierarchy};

/// A file with a broken hierarchy is refused, and a world that gets a sound one gets its hooks.
pub(crate) fn hierarchy_rules() -> LoadRules {
    fn check(store: &mut Store) -> Result<(), BoxError> {
        Ok(validate_hierarchy(store)?)
    }
    LoadRules::new().checked_by(check).prepared_by(hierarchy::add_hooks)
}

/// The types that a loader must understand even if the program has not used them yet.
pub fn types_in_files() -> impl Iterator<Item = TypeInfo> {
    let describers = [
        TypeInfo::of::<Children>,
        TypeInfo::of::<LocalToWorld>,
        TypeInfo::of::<LocalTransform>,
        TypeInfo::of::<Parent>,
    ];
    describers.into_iter().map(|describe| describe())
}

/// Whether the [`LocalTransform`] of an entity that was just read is in world space. A parent that
/// could not be reached from the entity's section is null.
pub fn is_root_in_file(store: &Store, entity: Entity) -> bool {
    let parent = store.find::<Parent>().filter(|&id| !store.info(id).is_loaded());
    !parent.is_some_and(|id| store.has(entity, id))
        || store.get::<Parent>(entity).is_ok_and(|parent| parent.entity().is_null())
}
