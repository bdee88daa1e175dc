//! The hierarchy's methods on a world.

use dotwork_ecs::{Entity, Linked, LinkedGroup, World};
use glam::{Mat4, Quat, Vec3};

use super::pose::{self, WorldPlacement};
use super::sealed::Sealed;
use super::{Children, HierarchyError, relink, walk};

/// Reads and changes the hierarchy of a [`World`].
///
/// [`Parent`](crate::Parent) and [`Children`] agree as soon as a call returns. They also do after
/// any other change to the world: destroying a parent makes roots of its children, with their local
/// transforms unchanged, and a copy of a child becomes its last sibling.
///
/// ```
/// use dotwork::prelude::*;
///
/// let mut world = World::new();
/// let horse = world.spawn(LocalTransform::from_xyz(5.0, 0.0, 0.0));
/// let rider = world.spawn(LocalTransform::from_xyz(0.0, 1.0, 0.0));
/// world.set_parent(rider, horse)?;
/// assert_eq!(world.world_pose(rider)?.0, Vec3::new(5.0, 1.0, 0.0));
///
/// world.set_parent_keeping_world(rider, None)?;
/// assert_eq!(world.get::<LocalTransform>(rider)?.position, Vec3::new(5.0, 1.0, 0.0));
/// # Ok::<(), BoxError>(())
/// ```
pub trait Hierarchy: Sealed {
    /// The entity's parent, if it has one.
    fn parent(&self, entity: Entity) -> Option<Entity>;

    /// The entity's children, in order.
    fn children(&self, entity: Entity) -> impl DoubleEndedIterator<Item = Entity>;

    /// The entity's parent, that one's parent, and so on up to the root.
    fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity>;

    /// Everything below the entity, depth first: each child in order, followed by its descendants.
    fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity>;

    /// How many siblings come before the entity, if it has a parent.
    fn sibling_index(&self, entity: Entity) -> Option<usize>;

    /// Makes `child` the last child of `parent`, or a root for `None`, and keeps its local transform.
    /// Giving it the parent that it has changes nothing. A cycle is refused.
    fn set_parent(
        &mut self,
        child: Entity,
        parent: impl Into<Option<Entity>>,
    ) -> Result<(), HierarchyError>;

    /// As [`set_parent`](Self::set_parent), but changes the local transform so that the child stays
    /// where it is. If that takes shear or a scale that differs by axis, the child gets a
    /// [`PostTransformMatrix`](crate::PostTransformMatrix).
    fn set_parent_keeping_world(
        &mut self,
        child: Entity,
        parent: impl Into<Option<Entity>>,
    ) -> Result<(), HierarchyError>;

    /// Sets many parents at once. For each `(child, parent)` pair, in the order given, the child
    /// becomes the parent's last child, even if it had that parent already. Only the end result has
    /// to be free of cycles, and after an error nothing has changed. If several pairs name one
    /// child, the last counts.
    fn set_parents(&mut self, links: &[(Entity, Entity)]) -> Result<(), HierarchyError>;

    /// Moves `child` to have `index` siblings before it, or to the end if it has fewer. The time
    /// grows with the number of siblings; [`set_parents`](Self::set_parents) orders many at once.
    fn set_sibling_index(&mut self, child: Entity, index: usize) -> Result<(), HierarchyError>;

    /// Destroys the entity, its descendants and their linked groups. Returns how many entities that
    /// was.
    fn destroy_recursive(&mut self, entity: Entity) -> usize;

    /// Adds the entity's present descendants to its [`LinkedGroup`], so that they are instantiated,
    /// destroyed and switched on or off with it.
    fn link_descendants(&mut self, entity: Entity) -> Result<(), HierarchyError>;

    /// The entity's matrix right now: what its [`LocalToWorld`](crate::LocalToWorld) would be after a
    /// transform update. The time grows with its depth.
    fn world_matrix(&self, entity: Entity) -> Result<Mat4, HierarchyError>;

    /// The entity's position in the world right now, and the product of its and its ancestors'
    /// rotations.
    fn world_pose(&self, entity: Entity) -> Result<(Vec3, Quat), HierarchyError>;

    /// Sets the local position and rotation that give this [`world_pose`](Self::world_pose).
    fn set_world_pose(
        &mut self,
        entity: Entity,
        position: Vec3,
        rotation: Quat,
    ) -> Result<(), HierarchyError>;
}

impl Hierarchy for World {
    fn parent(&self, entity: Entity) -> Option<Entity> {
        walk::parent(self.store(), entity)
    }

    fn children(&self, entity: Entity) -> impl DoubleEndedIterator<Item = Entity> {
        walk::children(self.store(), entity)
    }

    fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        walk::ancestors(self.store(), entity)
    }

    fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        walk::descendants(self.store(), entity)
    }

    fn sibling_index(&self, entity: Entity) -> Option<usize> {
        self.get::<Children>(self.parent(entity)?).ok()?.position(entity)
    }

    fn set_parent(
        &mut self,
        child: Entity,
        parent: impl Into<Option<Entity>>,
    ) -> Result<(), HierarchyError> {
        let parent = parent.into();
        relink::check_parent(self, child, parent).map(|()| relink::set_parent(self, child, parent))
    }

    fn set_parent_keeping_world(
        &mut self,
        child: Entity,
        parent: impl Into<Option<Entity>>,
    ) -> Result<(), HierarchyError> {
        pose::set_parent_keeping_world(self, child, parent.into())
    }

    fn set_parents(&mut self, links: &[(Entity, Entity)]) -> Result<(), HierarchyError> {
        relink::set_parents(self, links)
    }

    fn set_sibling_index(&mut self, child: Entity, index: usize) -> Result<(), HierarchyError> {
        relink::set_sibling_index(self, child, index)
    }

    fn destroy_recursive(&mut self, entity: Entity) -> usize {
        relink::add_hooks(self);
        let family: Vec<Entity> = [entity].into_iter().chain(self.descendants(entity)).collect();
        self.destroy_all(&family)
    }

    fn link_descendants(&mut self, entity: Entity) -> Result<(), HierarchyError> {
        relink::require_alive(self, entity)?;
        let members = self.store().linked_group(entity).into_iter().chain(self.descendants(entity));
        let group: LinkedGroup = Children::of(members).iter().map(Linked).collect();
        self.add(entity, group).map_err(|_| HierarchyError::NoSuchEntity(entity))
    }

    fn world_matrix(&self, entity: Entity) -> Result<Mat4, HierarchyError> {
        relink::require_alive(self, entity).map(|()| WorldPlacement::of(self, Some(entity)).matrix)
    }

    fn world_pose(&self, entity: Entity) -> Result<(Vec3, Quat), HierarchyError> {
        relink::require_alive(self, entity)?;
        let WorldPlacement { matrix, rotation } = WorldPlacement::of(self, Some(entity));
        Ok((matrix.w_axis.truncate(), rotation))
    }

    fn set_world_pose(
        &mut self,
        entity: Entity,
        position: Vec3,
        rotation: Quat,
    ) -> Result<(), HierarchyError> {
        pose::set_world_pose(self, entity, position, rotation)
    }
}
