//! Culling of animation. Unity's counterpart is `Animator.cullingMode`.

use std::collections::BTreeSet;

use dotwork_ecs::Entity;

/// The animated entities that the host does not draw, and that so need no pose. It is a resource.
///
/// It belongs to one peer, and is in no save or snapshot. An unseen player still changes state,
/// sends its events and gives its root motion, so the simulation is the same whatever is seen. For
/// the same reason it is still posed if any entity's transform follows its joints.
///
/// ```
/// use dotwork_animation::Unseen;
///
/// let mut world = dotwork_ecs::World::new();
/// dotwork_animation::install(&mut world);
/// let behind_the_camera = world.spawn(());
/// world.resource_mut::<Unseen>().set(behind_the_camera, true);
/// assert!(world.resource::<Unseen>().contains(behind_the_camera));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Unseen {
    entities: BTreeSet<Entity>,
    /// Whether posing also stops for those that have attachments or move objects, which then stay
    /// as they are. That lets what is seen affect the simulation, so it suits a game with one peer.
    pub freezes_transforms: bool,
}

impl Unseen {
    /// Says whether an entity is out of sight. One that comes back is posed in the next update.
    pub fn set(&mut self, entity: Entity, is_unseen: bool) {
        match is_unseen {
            true => self.entities.insert(entity),
            false => self.entities.remove(&entity),
        };
    }

    /// Replaces the whole set, which also forgets the entities that are gone.
    pub fn replace(&mut self, entities: impl IntoIterator<Item = Entity>) {
        self.entities = entities.into_iter().collect();
    }

    /// Whether an entity is out of sight.
    pub fn contains(&self, entity: Entity) -> bool {
        self.entities.contains(&entity)
    }
}
