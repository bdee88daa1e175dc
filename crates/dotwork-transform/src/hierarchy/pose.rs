//! Where one entity is in the world right now, worked out from its ancestors' local transforms.
//!
//! [`LocalToWorld`] is only as recent as the last propagation. These functions serve code that has
//! just moved something and cannot wait for the next.

use dotwork_ecs::{Entity, World};
use glam::{Mat4, Quat, Vec3};

use super::{HierarchyError, relink, walk};
use crate::math::matrix::{mul_affine, mul_direction};
use crate::math::{affine_inverse, mul_matrices, mul_rotations, normalize_rotation};
use crate::{LocalToWorld, LocalTransform, PostTransformMatrix};

/// The world matrix of an entity whose parent's world matrix is `above`, which is `None` for a
/// root. Propagation uses this function too, so both give the same bits.
#[inline(always)]
pub(crate) fn compose_world_matrix(
    above: Option<&Mat4>,
    local: &LocalTransform,
    post: Option<&PostTransformMatrix>,
) -> Mat4 {
    let local = local.to_matrix();
    let placed = above.map_or(local, |above| mul_affine(above, &local));
    post.map_or(placed, |post| mul_matrices(&placed, &post.0))
}

/// A world matrix, and the product of the rotations that went into it.
#[derive(Clone, Copy)]
pub(super) struct WorldPlacement {
    pub matrix: Mat4,
    pub rotation: Quat,
}

impl WorldPlacement {
    const WORLD: Self = Self { matrix: Mat4::IDENTITY, rotation: Quat::IDENTITY };

    /// The placement of `entity`, or the identity for `None`.
    pub fn of(world: &World, entity: Option<Entity>) -> Self {
        let Some(entity) = entity else { return Self::WORLD };
        let ancestors: Vec<Entity> = walk::ancestors(world.store(), entity).collect();
        let downwards = ancestors.into_iter().rev().chain([entity]);
        downwards.fold(None, |above, step| Self::below(world, above, step)).unwrap_or(Self::WORLD)
    }

    /// One step down the hierarchy: the placement of `entity`, given its parent's. An entity
    /// without a [`LocalTransform`] has the [`LocalToWorld`] that the game wrote, or else its
    /// parent's placement.
    fn below(world: &World, above: Option<Self>, entity: Entity) -> Option<Self> {
        let Ok(local) = world.get::<LocalTransform>(entity) else {
            let by_hand = world.get::<LocalToWorld>(entity).ok();
            return by_hand.map(|own| Self { matrix: own.0, rotation: own.rotation() }).or(above);
        };
        let matrix = compose_world_matrix(
            above.as_ref().map(|above| &above.matrix),
            local,
            world.get(entity).ok(),
        );
        let rotation =
            above.map_or(local.rotation, |above| mul_rotations(above.rotation, local.rotation));
        Some(Self { matrix, rotation })
    }

    /// The matrix from world space to this placement's. `owner` is only for the error.
    fn inverse(&self, owner: Entity) -> Result<Mat4, HierarchyError> {
        affine_inverse(&self.matrix).ok_or(HierarchyError::ZeroScale(owner))
    }
}

pub(super) fn set_world_pose(
    world: &mut World,
    entity: Entity,
    mut position: Vec3,
    mut rotation: Quat,
) -> Result<(), HierarchyError> {
    relink::require_alive(world, entity)?;
    if let Some(parent) = walk::parent(world.store(), entity) {
        let above = WorldPlacement::of(world, Some(parent));
        let inverse = above.inverse(parent)?;
        position = (mul_direction(&inverse, position.extend(0.0)) + inverse.w_axis).truncate();
        rotation = normalize_rotation(mul_rotations(above.rotation.conjugate(), rotation));
    }
    let local = world.get_mut::<LocalTransform>(entity);
    let local = local.map_err(|_| HierarchyError::NoTransform(entity))?;
    (local.position, local.rotation) = (position, rotation);
    Ok(())
}

pub(super) fn set_parent_keeping_world(
    world: &mut World,
    child: Entity,
    parent: Option<Entity>,
) -> Result<(), HierarchyError> {
    relink::check_parent(world, child, parent)?;
    let old = walk::parent(world.store(), child);
    let local = world.get::<LocalTransform>(child).ok().filter(|_| old != parent).copied();
    let Some(local) = local else {
        relink::set_parent(world, child, parent);
        return Ok(());
    };
    let mut wanted =
        compose_world_matrix(Some(&WorldPlacement::of(world, old).matrix), &local, None);
    if let Some(parent) = parent {
        wanted = mul_matrices(&WorldPlacement::of(world, Some(parent)).inverse(parent)?, &wanted);
    }
    let (local, post) = split(wanted, world.get(child).ok());
    relink::set_parent(world, child, parent);
    // A hook may have destroyed the child by now, which is not this call's failure.
    _ = match post {
        Some(post) => world.add(child, (local, post)),
        None => world.add(child, local),
    };
    Ok(())
}

/// Splits `matrix × post` into the two components. The second is `None` if the entity's present
/// `post`, or its lack of one, can stay.
fn split(
    matrix: Mat4,
    post: Option<&PostTransformMatrix>,
) -> (LocalTransform, Option<PostTransformMatrix>) {
    match (LocalTransform::decompose(matrix), post) {
        ((_, Some(_)), Some(post)) => {
            let (local, rest) = LocalTransform::decompose(mul_matrices(&matrix, &post.0));
            (local, rest.or(Some(PostTransformMatrix::IDENTITY)))
        }
        (parts, _) => parts,
    }
}
