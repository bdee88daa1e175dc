//! Moves a staged section to where its scene is placed.

use dotwork_storage::{ComponentId, ComponentType, Entity, Error, Store};
use dotwork_transform::math::mul_matrices;
use dotwork_transform::{LocalToWorld, LocalTransform, Parent};

use crate::components::{entities_with, find_bound};

/// Prefabs stay as they are, since their instances are placed by whoever makes them.
pub(super) fn place(section: &mut Store, offset: LocalTransform) -> Result<(), Error> {
    if offset == LocalTransform::IDENTITY {
        return Ok(());
    }
    for entity in placed_with::<LocalTransform>(section) {
        if is_root(section, entity) {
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

/// A parent that could not be reached from this section is null.
fn is_root(section: &Store, entity: Entity) -> bool {
    let has_parent = find_bound::<Parent>(section).is_some_and(|id| section.has(entity, id));
    !has_parent || section.get::<Parent>(entity).is_ok_and(|parent| parent.entity().is_null())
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
