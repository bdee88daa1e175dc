//! One entity as a host sees it.

use std::fmt;

use dotwork_graphics::{Bounds, Camera, Light, Material, Mesh, Surfaces};
use dotwork_storage::{Blob, Component, Entity};
use glam::Mat4;

use crate::scan::Copies;
use crate::table::{Record, slot};
use crate::{AssetId, RenderAsset, column};

/// An entity that has a place in the world, as of a feed's last read. It borrows only the feed.
///
/// It is drawn if it has both a mesh and a material.
///
/// ```
/// use dotwork_ecs::World;
/// use dotwork_feed::Feed;
/// use dotwork_graphics::Light;
/// use dotwork_transform::LocalToWorld;
///
/// let (mut world, mut feed) = (World::new(), Feed::new());
/// let lamp = world.spawn((LocalToWorld::IDENTITY, Light::default()));
/// let node = feed.read(&world).node(lamp).unwrap();
/// assert_eq!((node.light(), node.parent()), (Some(&Light::default()), None));
/// ```
#[derive(Clone, Copy)]
pub struct Node<'a> {
    copies: &'a Copies,
    record: &'a Record,
}

impl<'a> Node<'a> {
    #[inline]
    pub(crate) fn new(copies: &'a Copies, record: &'a Record) -> Self {
        Self { copies, record }
    }

    /// Its entity.
    #[inline]
    pub fn entity(self) -> Entity {
        self.record.entity
    }

    /// The matrix from its own space to the world, whether or not it has a parent.
    #[inline]
    pub fn pose(self) -> Mat4 {
        self.copies.table.poses[slot(self.entity())]
    }

    /// Its parent, if that is a node too.
    pub fn parent(self) -> Option<Entity> {
        self.record.parent()
    }

    /// Its mesh, in the feed's space.
    pub fn mesh(self) -> Option<(AssetId, &'a Blob<Mesh>)> {
        let (assets, source) = (&self.copies.assets, self.record.model.as_ref()?.mesh.as_ref()?);
        let id =
            assets.id_of(source.id(), |it| matches!(it, RenderAsset::Mesh(it) if it == source))?;
        let RenderAsset::Mesh(mesh) = assets.get(id)? else { return None };
        Some((id, mesh))
    }

    /// Its textures and further materials. Without these it has one default surface.
    pub fn surfaces(self) -> Option<&'a Surfaces> {
        self.record.model.as_ref()?.surfaces.as_ref()
    }

    /// Its own material.
    pub fn material(self) -> Option<&'a Material> {
        self.get()
    }

    /// The box that stands in for the bounds of its mesh, in the feed's space.
    pub fn bounds(self) -> Option<Bounds> {
        let &Bounds { center, extents } = self.get()?;
        Some(Bounds { center: self.copies.space.vector(center), extents })
    }

    /// Its light.
    pub fn light(self) -> Option<&'a Light> {
        self.get()
    }

    /// Its camera.
    pub fn camera(self) -> Option<&'a Camera> {
        self.get()
    }

    /// Its value of a type that the feed is [watching](crate::Feed::watching), as it is in the world.
    #[inline]
    pub fn get<T: Component + Clone + PartialEq>(self) -> Option<&'a T> {
        column::find::<T>(&self.copies.columns)?.get(self.entity())
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("Node");
        out.field("entity", &self.entity()).field("parent", &self.parent());
        out.field("pose", &self.pose()).finish_non_exhaustive()
    }
}
