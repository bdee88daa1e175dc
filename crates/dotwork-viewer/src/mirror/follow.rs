//! Keeps a mirror up to date from the change feed. This is all that drawing knows of the world.

use dotwork::animation::SkinMatrix;
use dotwork::ecs::{Buffer, Entity, World};
use dotwork::feed::{Feed, Node};
use dotwork::transform::LocalToWorld;

use super::{DrawInstance, DrawMirror};

/// The feed's reader for one mirror.
pub(crate) struct FeedFollower {
    feed: Feed,
}

impl Default for FeedFollower {
    fn default() -> Self {
        Self { feed: Feed::new().watching::<Buffer<SkinMatrix>>() }
    }
}

impl FeedFollower {
    /// Applies all that has happened since the last call, be it frames, edits, a rewind or a change
    /// to another world. With a `fraction`, poses lie that far from the frame before to the last one.
    pub(crate) fn update(&mut self, mirror: &mut DrawMirror, world: &World, fraction: Option<f32>) {
        let changes = match fraction {
            Some(fraction) => self.feed.read_interpolated(world, fraction),
            None => self.feed.read(world),
        };
        changes.vanished().iter().for_each(|&entity| mirror.forget(entity));
        let changed = changes.changed().iter().map(|(entity, _)| entity);
        for &entity in changes.appeared().iter().chain(changed) {
            changes.node(entity).into_iter().for_each(|node| mirror.copy(node));
        }
        let poses = changes.poses();
        let pose_of = |entity: Entity| LocalToWorld(poses[entity.index() as usize]);
        changes.moved().iter().for_each(|&entity| mirror.set_pose(entity, pose_of(entity)));
        // There are few lights, so this is quicker than looking for one behind every move.
        mirror.lights.iter_mut().for_each(|(&entity, (_, pose))| *pose = pose_of(entity));
        mirror.settle();
    }

    /// Where an entity was at the last update, whether or not it is drawn.
    pub(crate) fn pose(&self, entity: Entity) -> Option<LocalToWorld> {
        Some(LocalToWorld(self.feed.node(entity)?.pose()))
    }
}

impl DrawMirror {
    fn forget(&mut self, entity: Entity) {
        self.remove(entity);
        self.lights.remove(&entity);
        self.without_material.remove(&entity);
    }

    fn copy(&mut self, node: Node<'_>) {
        let (entity, pose) = (node.entity(), LocalToWorld(node.pose()));
        match node.light() {
            Some(&light) => self.lights.insert(entity, (light, pose)),
            None => self.lights.remove(&entity),
        };
        match (node.mesh(), node.material()) {
            (Some(_), None) => self.without_material.insert(entity),
            _ => self.without_material.remove(&entity),
        };
        let (Some((_, mesh)), Some(&material)) = (node.mesh(), node.material()) else {
            return self.remove(entity);
        };
        let skin = node.get::<Buffer<SkinMatrix>>().filter(|_| mesh.joints().is_some());
        let joints = skin.map_or(&[][..], |skin| &skin[..]);
        self.set(&DrawInstance { entity, pose, material, mesh, surfaces: node.surfaces(), joints });
    }
}
