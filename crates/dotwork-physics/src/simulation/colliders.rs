//! Copies collider components into rapier.

use std::{iter, mem};

use dotwork_ecs::{Entity, World};
use dotwork_transform::math::{mul_matrices, normalize_rotation};
use dotwork_transform::{Hierarchy, LocalTransform, PostTransformMatrix};
use glam::{Mat4, Vec4};
use rapier3d::prelude::{ActiveCollisionTypes, ColliderBuilder, ColliderHandle};
use serde::{Deserialize, Serialize};

use super::shapes::{Kind, Shaped, Solid};
use super::{Key, Simulation};
use crate::error::{Fault, Faults};
use crate::{BoxCollider, CapsuleCollider, PhysicsMaterial, SphereCollider};

#[derive(Serialize, Deserialize)]
pub(super) struct ColliderLink {
    pub handle: ColliderHandle,
    /// What rapier was last given.
    given: Description,
    /// Whether the step under way has found its component.
    is_seen: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Description {
    body: Option<Key>,
    is_trigger: bool,
    solid: Solid,
    friction: f32,
    bounciness: f32,
}

impl Description {
    /// Whether only their poses differ. Rapier reuses the contacts of a collider that has not moved,
    /// so any other change takes a new one.
    fn is_like(&self, other: &Self) -> bool {
        let settings = |it: &Self| (it.body, it.is_trigger, it.friction, it.bounciness);
        settings(self) == settings(other) && self.solid.has_shape_of(&other.solid)
    }
}

impl Simulation {
    /// Brings rapier's colliders up to date. The bodies must have been read.
    pub(super) fn read_colliders(&mut self, world: &mut World, faults: &mut Faults) {
        self.read_all::<BoxCollider>(world, faults);
        self.read_all::<SphereCollider>(world, faults);
        self.read_all::<CapsuleCollider>(world, faults);
        let unseen = self.colliders.extract_if(.., |_, link| !mem::take(&mut link.is_seen));
        for (_, link) in unseen.collect::<Vec<_>>() {
            self.remove_collider(&link);
        }
    }

    fn read_all<C: Shaped>(&mut self, world: &mut World, faults: &mut Faults) {
        let all = world.query::<(Entity, &C, Option<&PhysicsMaterial>)>();
        let all: Vec<_> = all.iter().map(|(it, shape, of)| (it, *shape, of.copied())).collect();
        for (entity, collider, material) in all {
            match self.describe(world, entity, &collider, material.unwrap_or_default()) {
                Ok(wanted) => self.read_collider((entity.to_bits(), C::KIND), wanted),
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
        let is_body = |it: &Entity| self.bodies.get(&it.to_bits()).is_some_and(|link| link.is_seen);
        let body = iter::once(entity).chain(world.ancestors(entity)).find(is_body);
        let matrix = match body {
            Some(body) => relative_to_body(world, entity, body),
            None => world.world_matrix(entity).ok(),
        };
        let solid = collider.solid(matrix.filter(Mat4::is_finite).ok_or(Fault::Transform)?);
        if !solid.is_finite() {
            return Err(Fault::Collider);
        }
        if !((0.0..f32::INFINITY).contains(&friction) && (0.0..=1.0).contains(&bounciness)) {
            return Err(Fault::Material);
        }
        let (body, is_trigger) = (body.map(Entity::to_bits), collider.is_trigger());
        Ok(Description { body, is_trigger, solid, friction, bounciness })
    }

    fn read_collider(&mut self, key: (Key, Kind), wanted: Description) {
        let link = self.colliders.get_mut(&key).filter(|link| link.given.is_like(&wanted));
        let Some(link) = link else { return self.replace_collider(key, wanted) };
        link.is_seen = true;
        let (given, pose) = (&mut link.given.solid, wanted.solid.pose);
        match wanted.body {
            Some(_) if !given.has_place_of(&wanted.solid) => {
                self.rapier.colliders[link.handle].set_position_wrt_parent(pose);
            }
            None if given.pose != pose => self.rapier.colliders[link.handle].set_position(pose),
            _ => return,
        }
        given.pose = pose;
        self.forget_mass(wanted.body);
    }

    fn replace_collider(&mut self, key: (Key, Kind), wanted: Description) {
        let pairs = match wanted.is_trigger {
            true => ActiveCollisionTypes::all() - ActiveCollisionTypes::FIXED_FIXED,
            false => ActiveCollisionTypes::default(),
        };
        let collider = ColliderBuilder::new(wanted.solid.shape(key.1))
            .position(wanted.solid.pose)
            .sensor(wanted.is_trigger)
            .active_collision_types(pairs)
            .friction(wanted.friction)
            .restitution(wanted.bounciness)
            .density(0.0)
            .user_data(key.0.into());
        let body = wanted.body.map(|body| self.bodies[&body].handle);
        let handle = self.rapier.insert_collider(collider, body);
        self.forget_mass(wanted.body);
        let link = ColliderLink { handle, given: wanted, is_seen: true };
        if let Some(old) = self.colliders.insert(key, link) {
            self.remove_collider(&old);
        }
    }

    fn remove_collider(&mut self, link: &ColliderLink) {
        self.rapier.remove_collider(link.handle);
        self.forget_mass(link.given.body);
    }

    fn forget_mass(&mut self, body: Option<Key>) {
        if let Some(link) = body.and_then(|body| self.bodies.get_mut(&body)) {
            link.mass = None;
        }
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
