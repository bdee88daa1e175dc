//! What a loader of scenes and saves needs from this crate.

use dotwork_ecs::{BoxError, Entity, LoadRules};
use dotwork_storage::{Store, TypeInfo};

use crate::{Children, LocalToWorld, LocalTransform, Parent, hierarchy, validate_hierarchy};

/// What loaders do for a file that has [`Parent`] or [`Children`]: they refuse it if its hierarchy
/// is broken, and otherwise add the hierarchy's hooks to the world that receives it.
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

/// Whether the [`LocalTransform`] of an entity that was just read from a file is in world space. It
/// is not if the entity has a parent, unless the loader set that to null because it could not be
/// reached from the entity's section.
pub fn is_root_in_file(store: &Store, entity: Entity) -> bool {
    let parent = store.find::<Parent>().filter(|&id| !store.info(id).is_loaded());
    !parent.is_some_and(|id| store.has(entity, id))
        || store.get::<Parent>(entity).is_ok_and(|parent| parent.entity().is_null())
}
