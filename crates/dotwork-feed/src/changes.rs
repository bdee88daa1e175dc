//! The result of one read.

use std::fmt;

use dotwork_graphics::Texture;
use dotwork_storage::{Blob, Entity};
use glam::Mat4;

use crate::scan::Copies;
use crate::{AssetChange, AssetId, Node, Parts, RenderAsset};

/// How a world differed from what its feed had last given. Apply the lists in the order of the methods.
///
/// A node that has appeared is in no other list. One can be both changed and moved.
///
/// ```
/// use std::collections::HashMap;
///
/// use dotwork_ecs::{Entity, World};
/// use dotwork_feed::{Changes, Feed};
/// use dotwork_transform::LocalToWorld;
/// use glam::Mat4;
///
/// fn apply(changes: Changes<'_>, sprites: &mut HashMap<Entity, Mat4>) {
///     for entity in changes.vanished() {
///         sprites.remove(entity);
///     }
///     for &entity in changes.appeared().iter().chain(changes.moved()) {
///         sprites.insert(entity, changes.poses()[entity.index() as usize]);
///     }
/// }
///
/// let (mut world, mut feed, mut sprites) = (World::new(), Feed::new(), HashMap::new());
/// let entity = world.spawn(LocalToWorld::IDENTITY);
/// apply(feed.read(&world), &mut sprites);
/// assert_eq!(sprites[&entity], Mat4::IDENTITY);
/// ```
#[derive(Clone, Copy)]
pub struct Changes<'a> {
    copies: &'a Copies,
    is_restored: bool,
}

impl<'a> Changes<'a> {
    #[inline]
    pub(crate) fn new(copies: &'a Copies, is_restored: bool) -> Self {
        Self { copies, is_restored }
    }

    /// The meshes and textures that have arrived or changed, and after them those that have gone.
    pub fn assets(self) -> &'a [AssetChange] {
        &self.copies.assets.changes
    }

    /// The entities that are no longer nodes, in no particular order. Any of their children that are
    /// still nodes are listed as changed.
    pub fn vanished(self) -> &'a [Entity] {
        &self.copies.table.vanished
    }

    /// The entities that have become nodes, each after its ancestors.
    pub fn appeared(self) -> &'a [Entity] {
        &self.copies.table.appeared
    }

    /// The nodes that differ in some parts, each after its ancestors.
    pub fn changed(self) -> &'a [(Entity, Parts)] {
        &self.copies.table.changed
    }

    /// The nodes whose pose differs, which includes those that their parents have carried along.
    pub fn moved(self) -> &'a [Entity] {
        &self.copies.table.moved
    }

    /// Whether all five lists are empty.
    pub fn is_empty(self) -> bool {
        [self.vanished(), self.appeared(), self.moved()].iter().all(|list| list.is_empty())
            && self.changed().is_empty()
            && self.assets().is_empty()
    }

    /// Whether the world has restored a snapshot or a save since the last read. The lists are right
    /// either way, but a handle may now be another entity's, so a host might end its trails and sounds.
    pub fn restored(self) -> bool {
        self.is_restored
    }

    /// The node of `entity`, if it is one.
    #[inline]
    pub fn node(self, entity: Entity) -> Option<Node<'a>> {
        Some(Node::new(self.copies, self.copies.table.record(entity)?))
    }

    /// The pose of every node, at the [index](Entity::index) of its entity. Other places hold anything.
    #[inline]
    pub fn poses(self) -> &'a [Mat4] {
        &self.copies.table.poses
    }

    /// An asset that some node uses.
    pub fn asset(self, id: AssetId) -> Option<&'a RenderAsset> {
        self.copies.assets.get(id)
    }

    /// The name of such an asset, as in `ship.glb#mesh/Hull`, by which a host can put its own in its
    /// place. Built-in shapes and meshes that the game has made have none.
    pub fn asset_name(self, id: AssetId) -> Option<&'a str> {
        self.copies.assets.name(id)
    }

    /// The id of a texture of some node's surfaces.
    pub fn texture_id(self, texture: &Blob<Texture>) -> Option<AssetId> {
        let is_it =
            |asset: &RenderAsset| matches!(asset, RenderAsset::Texture(it) if it == texture);
        self.copies.assets.id_of(texture.id(), is_it)
    }
}

impl fmt::Debug for Changes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Changes")
            .field("assets", &self.assets())
            .field("vanished", &self.vanished())
            .field("appeared", &self.appeared())
            .field("changed", &self.changed())
            .field("moved", &self.moved())
            .finish_non_exhaustive()
    }
}
