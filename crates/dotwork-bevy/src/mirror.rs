//! Keeps a Bevy entity for each node of the feed, with its name, its parent and its transform.

use bevy_ecs::prelude::{
    ChildOf, Children, Component, DetectChangesMut, Entity as BevyEntity, EntityWorldMut,
    Name as BevyName, World,
};
use bevy_math::{Quat, Vec3};
use bevy_transform::components::Transform;
use dotwork::ecs::Entity;
use dotwork::feed::{Changes, Node, Parts};
use dotwork::glam::Mat4;
use dotwork::scene::Name;
use dotwork::transform::{LocalToWorld, math};

/// Marks a Bevy entity that follows one of the game's.
///
/// You can give it more components and children, which are despawned with it. The plugin writes its
/// `Transform`, its `Name` and its `ChildOf` whenever the game changes them.
///
/// ```
/// use bevy_ecs::prelude::{Added, Query};
/// use dotwork_bevy::Mirror;
///
/// fn greet(new: Query<&Mirror, Added<Mirror>>) {
///     new.iter().for_each(|mirror| println!("{} is here", mirror.entity()));
/// }
/// # bevy_ecs::system::assert_is_system(greet);
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable)]
#[cfg_attr(feature = "pbr", require(bevy_camera::visibility::Visibility))]
pub struct Mirror(Entity);

impl Mirror {
    /// The entity in the game's world.
    pub fn entity(self) -> Entity {
        self.0
    }
}

/// The mirror of each node, by the index of the node's entity.
#[derive(Default)]
pub(crate) struct Mirrors(Vec<Option<BevyEntity>>);

/// Each node that has appeared or changed, after its ancestors, with the parts to look at.
pub(crate) fn updated_nodes(changes: Changes<'_>) -> impl Iterator<Item = (Node<'_>, Parts)> {
    let appeared = changes.appeared().iter().map(|&entity| (entity, Parts::ALL));
    let updated = appeared.chain(changes.changed().iter().copied());
    updated.filter_map(move |(entity, parts)| Some((changes.node(entity)?, parts)))
}

impl Mirrors {
    pub fn get(&self, node: Entity) -> Option<BevyEntity> {
        *self.0.get(node.index() as usize)?
    }

    /// `None` if the app has despawned it. It then stays away until its node appears again.
    pub fn entity_mut<'w>(&self, host: &'w mut World, node: Entity) -> Option<EntityWorldMut<'w>> {
        host.get_entity_mut(self.get(node)?).ok()
    }

    pub fn despawn_all(&mut self, host: &mut World) {
        self.0.drain(..).flatten().for_each(|mirror| despawn(host, mirror));
    }

    pub fn apply(&mut self, host: &mut World, changes: Changes<'_>) {
        // Bevy searches a list of children from its end, which is where the later ones are.
        for entity in changes.vanished().iter().rev() {
            self.0[entity.index() as usize].take().inspect(|&mirror| despawn(host, mirror));
        }
        self.0.resize(changes.poses().len(), None);
        for node in changes.appeared().iter().filter_map(|&entity| changes.node(entity)) {
            let mirror = host.spawn((Mirror(node.entity()), transform_of(node, changes))).id();
            self.0[node.entity().index() as usize] = Some(mirror);
        }
        for (node, parts) in updated_nodes(changes) {
            if parts.contains(Parts::PARENT) {
                self.reparent(host, node, changes);
            }
            if parts.contains(Parts::WATCHED) {
                self.rename(host, node);
            }
        }
        self.move_all(host, changes);
    }

    fn reparent(&self, host: &mut World, node: Node<'_>, changes: Changes<'_>) {
        let parent = node.parent().and_then(|parent| Some(self.entity_mut(host, parent)?.id()));
        let Some(mut mirror) = self.entity_mut(host, node.entity()) else { return };
        match parent {
            Some(parent) => mirror.insert(ChildOf(parent)),
            None => mirror.remove::<ChildOf>(),
        };
        mirror.insert(transform_of(node, changes));
    }

    fn rename(&self, host: &mut World, node: Node<'_>) {
        let Some(mut mirror) = self.entity_mut(host, node.entity()) else { return };
        let name = node.get::<Name>().map(|name| name.0.as_str());
        if mirror.get::<BevyName>().map(BevyName::as_str) != name {
            match name {
                Some(name) => mirror.insert(BevyName::new(name.to_owned())),
                None => mirror.remove::<BevyName>(),
            };
        }
    }

    fn move_all(&self, host: &mut World, changes: Changes<'_>) {
        let mut children = Vec::new();
        for &entity in changes.moved() {
            self.place(host, entity, changes);
            let own = self.get(entity).and_then(|mirror| host.get::<Children>(mirror));
            let own = own.into_iter().flatten().filter_map(|&child| host.get::<Mirror>(child));
            children.extend(own.map(|child| child.0));
        }
        // A child that stayed where it was while its parent moved is not listed, but needs another
        // local transform.
        children.into_iter().for_each(|child| self.place(host, child, changes));
    }

    fn place(&self, host: &mut World, entity: Entity, changes: Changes<'_>) {
        let transform = self.get(entity).and_then(|mirror| host.get_mut::<Transform>(mirror));
        if let Some((mut transform, node)) = transform.zip(changes.node(entity)) {
            transform.set_if_neq(transform_of(node, changes));
        }
    }
}

/// Despawns a mirror with the children that the app gave it. Other mirrors go only when their nodes do.
fn despawn(host: &mut World, mirror: BevyEntity) {
    let children = host.get::<Children>(mirror).into_iter().flatten().copied();
    let mirrors: Vec<BevyEntity> =
        children.filter(|&it| host.get::<Mirror>(it).is_some()).collect();
    for &child in mirrors.iter().rev() {
        host.entity_mut(child).remove::<ChildOf>();
    }
    _ = host.try_despawn(mirror);
}

/// The transform that gives a node its pose under its parent's. Working it out from the two poses keeps
/// whatever interpolation is in them.
fn transform_of(node: Node<'_>, changes: Changes<'_>) -> Transform {
    let local = match node.parent().and_then(|parent| changes.node(parent)) {
        None => node.pose(),
        // Everything below a parent with a scale of zero is squashed, whatever its own transform.
        Some(parent) => {
            math::affine_inverse(&parent.pose()).map_or(Mat4::IDENTITY, |it| it * node.pose())
        }
    };
    // Bevy has another version of glam, so values cross as arrays.
    let local = LocalToWorld(local);
    Transform {
        translation: Vec3::from_array(local.position().to_array()),
        rotation: Quat::from_array(local.rotation().to_array()),
        scale: Vec3::from_array(local.scale().to_array()),
    }
}
