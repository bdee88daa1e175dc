//! Moves a staged section to where its scene is placed.

use dotwork_storage::{ComponentId, ComponentType, Entity, Error, Store};
use dotwork_transform::math::mul_matrices;
use dotwork_transform::{LocalToWorld, LocalTransform, is_root_in_file};

use crate::components::entities_with;

/// Moves a section's root entities and world matrices by `offset`. Prefabs are left alone, since
/// their instances are placed by whoever makes them.
pub(super) fn place(section: &mut Store, offset: LocalTransform) -> Result<(), Error> {
    if offset == LocalTransform::IDENTITY {
        return Ok(());
    }
    for entity in placed_with::<LocalTransform>(section) {
        if is_root_in_file(section, entity) {
            let local = section.get_mut::<LocalTransform>(entity)?;
            *local = offset.compose(local);
        }
    }
    let matrix = offset.to_matrix();
    for entity in placed_with::<LocalToWorld>(section) {
        let world = &mut section.get_mut::<LocalToWorld>(entity)?.0;
        *world = mul_matrices(&matrix, world);
    }
    Ok(())
}

fn placed_with<T: ComponentType>(section: &Store) -> Vec<Entity> {
    let mut entities = entities_with::<T>(section);
    entities.retain(|&entity| !section.has(entity, ComponentId::PREFAB));
    entities
}

/// Where an entity is in the world, if it has a transform.
pub(super) fn pose_of(store: &Store, entity: Entity) -> Option<LocalTransform> {
    match store.get::<LocalToWorld>(entity) {
        Ok(world) => Some(LocalTransform::from_matrix(world.0)),
        Err(_) => store.get::<LocalTransform>(entity).ok().copied(),
    }
}
