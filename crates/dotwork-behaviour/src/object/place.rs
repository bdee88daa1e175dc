//! An object's place in the hierarchy and in space. World poses are worked out from the ancestors
//! when asked for, so they are right straight after a change.

use dotwork_ecs::World;
use dotwork_transform::math::{look_rotation, rotate_vector};
use dotwork_transform::{Hierarchy, LocalToWorld, LocalTransform, PostTransformMatrix};
use glam::{Quat, Vec3};

use crate::runtime::{self, attach, liveness};
use crate::{AsWorld, Behaviour, BehaviourError, Context, GameObject, frame};

impl GameObject {
    /// Its parent.
    pub fn parent(self, world: &impl AsWorld) -> Option<Self> {
        world.world().parent(self.entity()).map(Self::from)
    }

    /// Its topmost ancestor, or itself.
    pub fn root(self, world: &impl AsWorld) -> Self {
        self.upward(world.world()).last().unwrap_or(self)
    }

    /// Its children, in order.
    pub fn children(self, world: &impl AsWorld) -> Vec<Self> {
        world.world().children(self.entity()).map(Self::from).collect()
    }

    /// The descendant at a path of names, such as `Arm/Hand`, active or not.
    pub fn find_child(self, world: &impl AsWorld, path: &str) -> Option<Self> {
        path.split('/').try_fold(self, |parent, name| {
            let mut children = world.world().children(parent.entity()).map(Self::from);
            children.find(|child| child.name(world) == name)
        })
    }

    /// Makes it the last child of `parent`, or a root for `None`. It stays where it is in the
    /// world, and becomes active or inactive with its new parent.
    ///
    /// It is an error if either has been destroyed, or if it would be its own ancestor.
    pub fn set_parent(
        self,
        world: &mut impl AsWorld,
        parent: impl Into<Option<Self>>,
    ) -> Result<(), BehaviourError> {
        self.reparent(world.world_mut(), parent.into(), true)
    }

    /// As [`set_parent`](Self::set_parent), but it keeps its local transform.
    pub fn set_parent_keeping_local(
        self,
        world: &mut impl AsWorld,
        parent: impl Into<Option<Self>>,
    ) -> Result<(), BehaviourError> {
        self.reparent(world.world_mut(), parent.into(), false)
    }

    fn reparent(
        self,
        world: &mut World,
        parent: Option<Self>,
        stays: bool,
    ) -> Result<(), BehaviourError> {
        let (entity, parent) =
            (self.entity(), parent.filter(|&it| it != Self::NONE).map(Self::entity));
        [entity].iter().chain(&parent).try_for_each(|&it| runtime::check_alive(world, it))?;
        frame::ensure_installed(world);
        runtime::adopt(world, entity);
        let outcome = match stays {
            true => world.set_parent_keeping_world(entity, parent),
            false => world.set_parent(entity, parent),
        };
        outcome.map(|()| liveness::refresh(world, entity)).map_err(BehaviourError::of_world)
    }

    /// Its transform, relative to its parent.
    pub fn transform(self, world: &impl AsWorld) -> Option<LocalTransform> {
        self.component(world).copied()
    }

    /// As [`transform`](Self::transform), for changing.
    pub fn transform_mut(self, world: &mut impl AsWorld) -> Option<&mut LocalTransform> {
        self.component_mut(world)
    }

    /// Its position in the world.
    pub fn position(self, world: &impl AsWorld) -> Option<Vec3> {
        world.world().world_pose(self.entity()).ok().map(|(position, _)| position)
    }

    /// Its rotation in the world.
    pub fn rotation(self, world: &impl AsWorld) -> Option<Quat> {
        world.world().world_pose(self.entity()).ok().map(|(_, rotation)| rotation)
    }

    /// Its matrix as it is now, for directions and for converting points.
    pub fn local_to_world(self, world: &impl AsWorld) -> Option<LocalToWorld> {
        world.world().world_matrix(self.entity()).ok().map(LocalToWorld)
    }

    /// Puts it at a position in the world.
    pub fn set_position(self, world: &mut impl AsWorld, position: Vec3) {
        self.repose(world.world_mut(), "set_position", |_, _| (Some(position), None));
    }

    /// Gives it a rotation in the world.
    pub fn set_rotation(self, world: &mut impl AsWorld, rotation: Quat) {
        self.repose(world.world_mut(), "set_rotation", |_, _| (None, Some(rotation)));
    }

    /// Sets both its position and its rotation in the world.
    pub fn set_pose(self, world: &mut impl AsWorld, position: Vec3, rotation: Quat) {
        self.repose(world.world_mut(), "set_pose", |_, _| (Some(position), Some(rotation)));
    }

    /// Moves it along its own axes, by world lengths.
    pub fn translate(self, world: &mut impl AsWorld, offset: Vec3) {
        self.repose(world.world_mut(), "translate", |position, rotation| {
            (Some(position + rotate_vector(rotation, offset)), None)
        });
    }

    /// Turns it to face a point in the world, with its top toward +Y.
    pub fn look_at(self, world: &mut impl AsWorld, target: Vec3) {
        self.repose(world.world_mut(), "look_at", |position, _| {
            (None, (target != position).then(|| look_rotation(target - position, Vec3::Y)))
        });
    }

    /// Its scale along each of its own axes.
    pub fn local_scale(self, world: &impl AsWorld) -> Option<Vec3> {
        let diagonal = |post: &PostTransformMatrix| {
            Vec3::new(post.0.x_axis.x, post.0.y_axis.y, post.0.z_axis.z)
        };
        Some(self.transform(world)?.scale * self.component(world).map_or(Vec3::ONE, diagonal))
    }

    /// Sets its scale. One that differs by axis is kept in a [`PostTransformMatrix`].
    pub fn set_local_scale(self, world: &mut impl AsWorld, scale: Vec3) {
        self.change(world.world_mut(), "set_local_scale", |world, entity| {
            attach::ensure_transform(world, entity);
            let is_uniform = scale == Vec3::splat(scale.x);
            let local =
                world.get_mut::<LocalTransform>(entity).map_err(BehaviourError::of_world)?;
            local.scale = if is_uniform { scale.x } else { 1.0 };
            if is_uniform {
                world.remove::<PostTransformMatrix>(entity);
                return Ok(());
            }
            world
                .add(entity, PostTransformMatrix::from_scale(scale))
                .map_err(BehaviourError::of_world)
        });
    }

    /// Changes the world pose. The half that `change` leaves alone keeps its exact local value.
    fn repose(
        self,
        world: &mut World,
        operation: &str,
        change: impl FnOnce(Vec3, Quat) -> (Option<Vec3>, Option<Quat>),
    ) {
        self.change(world, operation, |world, entity| {
            attach::ensure_transform(world, entity);
            let (position, rotation) =
                world.world_pose(entity).map_err(BehaviourError::of_world)?;
            let before = self.transform(world).unwrap_or_default();
            let (moved, turned) = change(position, rotation);
            (world.set_world_pose(entity, moved.unwrap_or(position), turned.unwrap_or(rotation)))
                .map_err(BehaviourError::of_world)?;
            let local =
                world.get_mut::<LocalTransform>(entity).map_err(BehaviourError::of_world)?;
            local.position = moved.map_or(before.position, |_| local.position);
            local.rotation = turned.map_or(before.rotation, |_| local.rotation);
            Ok(())
        });
    }
}

/// The same for the behaviour's own object, which is always there to read.
impl<B: Behaviour> Context<'_, B> {
    /// The object's position in the world.
    pub fn position(&self) -> Vec3 {
        self.game_object().position(self).unwrap_or_else(|| self.transform().position)
    }

    /// The object's rotation in the world.
    pub fn rotation(&self) -> Quat {
        self.game_object().rotation(self).unwrap_or_else(|| self.transform().rotation)
    }

    /// The direction in the world that the object faces.
    pub fn forward(&self) -> Vec3 {
        rotate_vector(self.rotation(), Vec3::Z)
    }

    /// See [`GameObject::set_position`].
    pub fn set_position(&mut self, position: Vec3) {
        self.game_object().set_position(self, position);
    }

    /// See [`GameObject::set_rotation`].
    pub fn set_rotation(&mut self, rotation: Quat) {
        self.game_object().set_rotation(self, rotation);
    }

    /// See [`GameObject::translate`].
    pub fn translate(&mut self, offset: Vec3) {
        self.game_object().translate(self, offset);
    }

    /// See [`GameObject::look_at`].
    pub fn look_at(&mut self, target: Vec3) {
        self.game_object().look_at(self, target);
    }
}
