//! Copies collider components into rapier.

use std::iter;

use dotwork_ecs::{Data, Entity, World};
use dotwork_transform::math::{mul_matrices, normalize_rotation};
use dotwork_transform::{Hierarchy, LocalTransform, PostTransformMatrix};
use glam::{Mat4, Vec4};
use rapier3d::prelude::{ActiveCollisionTypes, ColliderBuilder};

use super::Stage;
use super::convert::Convert;
use super::memory::{ColliderKey, Key, Memory};
use super::shapes::{Shaped, Solid};
use crate::error::{Fault, Faults};
use crate::{BoxCollider, CapsuleCollider, Party, PhysicsMaterial, SphereCollider};

#[derive(Data, Clone, Copy, PartialEq)]
pub(super) struct Description {
    pub body: Option<Key>,
    pub is_trigger: bool,
    pub solid: Solid,
    friction: f32,
    bounciness: f32,
}

impl Description {
    pub fn check(&self) -> Result<(), Fault> {
        if !self.solid.is_valid() {
            Err(Fault::Collider)
        } else if !((0.0..f32::INFINITY).contains(&self.friction)
            && (0.0..=1.0).contains(&self.bounciness))
        {
            Err(Fault::Material)
        } else {
            Ok(())
        }
    }
}

impl Memory {
    /// The bodies must have been read.
    pub(super) fn read_colliders(&mut self, world: &mut World, before: &Self, faults: &mut Faults) {
        self.read_all::<BoxCollider>(world, before, faults);
        self.read_all::<SphereCollider>(world, before, faults);
        self.read_all::<CapsuleCollider>(world, before, faults);
    }

    fn read_all<C: Shaped>(&mut self, world: &mut World, before: &Self, faults: &mut Faults) {
        let all = world.query::<(Entity, &C, Option<&PhysicsMaterial>)>();
        let all: Vec<_> = all.iter().map(|(it, shape, of)| (it, *shape, of.copied())).collect();
        for (entity, collider, material) in all {
            let key = (entity.to_bits(), C::KIND);
            match self.describe(world, entity, &collider, material.unwrap_or_default()) {
                Ok(mut found) => {
                    // Rounding must not pass for a change, or the body would never sleep.
                    if let Some(old) = before.colliders.get(&key)
                        && found.body.is_some()
                        && old.solid.is_nearly(&found.solid)
                    {
                        found.solid = old.solid;
                    }
                    self.colliders.insert(key, found);
                }
                Err(fault) => faults.add(entity, fault),
            }
        }
    }

    fn describe(
        &self,
        world: &World,
        entity: Entity,
        collider: &impl Shaped,
        PhysicsMaterial { friction, bounciness }: PhysicsMaterial,
    ) -> Result<Description, Fault> {
        let is_body = |it: &Entity| self.bodies.contains_key(&it.to_bits());
        let body = iter::once(entity).chain(world.ancestors(entity)).find(is_body);
        let matrix = match body {
            Some(body) => relative_to_body(world, entity, body),
            None => world.world_matrix(entity).ok(),
        };
        let solid = collider.solid(matrix.filter(Mat4::is_finite).ok_or(Fault::Transform)?);
        let (body, is_trigger) = (body.map(Entity::to_bits), collider.is_trigger());
        let description = Description { body, is_trigger, solid, friction, bounciness };
        description.check().map(|()| description)
    }
}

impl Stage {
    /// The bodies must have been inserted.
    pub(super) fn insert_colliders(&mut self, now: &Memory) {
        for (&key, wanted) in &now.colliders {
            let pairs = match wanted.is_trigger {
                true => ActiveCollisionTypes::all() - ActiveCollisionTypes::FIXED_FIXED,
                false => ActiveCollisionTypes::default(),
            };
            let collider = ColliderBuilder::new(wanted.solid.shape(key.1))
                .position(wanted.solid.place.convert())
                .sensor(wanted.is_trigger)
                .active_collision_types(pairs)
                .friction(wanted.friction)
                .restitution(wanted.bounciness)
                .density(0.0);
            let collider = self.label(collider, key, wanted);
            self.rapier.insert_collider(collider, wanted.body.map(|body| self.bodies[&body]));
        }
    }

    /// Marks a collider, so that [`collider`](Self::collider) can tell whose it is.
    pub(super) fn label(
        &mut self,
        collider: ColliderBuilder,
        key: ColliderKey,
        description: &Description,
    ) -> ColliderBuilder {
        let body = description.body.map(Entity::from_bits);
        self.colliders.push((key, Party { collider: Entity::from_bits(key.0), body }));
        collider.user_data(self.colliders.len() as u128 - 1)
    }
}

/// From the space of `entity` to that of its body, which has no scale in rapier.
///
/// No world position goes into it, so it stays the same however far the body travels.
fn relative_to_body(world: &World, entity: Entity, body: Entity) -> Option<Mat4> {
    let between = iter::once(entity).chain(world.ancestors(entity)).take_while(|&it| it != body);
    let below = between.fold(Mat4::IDENTITY, |below, step| {
        let Ok(local) = world.get::<LocalTransform>(step) else { return below };
        let post = world.get::<PostTransformMatrix>(step).copied().unwrap_or_default();
        mul_matrices(&mul_matrices(&local.to_matrix(), &post.0), &below)
    });
    let unturn = normalize_rotation(world.world_pose(body).ok()?.1).conjugate();
    let mut in_place = world.world_matrix(body).ok()?;
    in_place.w_axis = Vec4::W;
    let scale = mul_matrices(&LocalTransform::from_rotation(unturn).to_matrix(), &in_place);
    Some(mul_matrices(&scale, &below))
}
