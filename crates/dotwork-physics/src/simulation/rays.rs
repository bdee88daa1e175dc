//! The solid colliders where the last step left them, for rays to meet.

use glam::Vec3;
use rapier3d::prelude::{Collider, ColliderBuilder, ColliderHandle, Pose, QueryFilter, Ray};

use super::Stage;
use super::convert::Convert;
use super::memory::Memory;
use crate::RayHit;

/// It is made from the memory alone, so rays give the same answers after a load.
pub(super) struct Targets(Stage);

impl Targets {
    pub fn new(memory: &Memory) -> Self {
        let mut stage = Stage::default();
        for (&key, collider) in memory.colliders.iter().filter(|(_, it)| !it.is_trigger) {
            let body =
                collider.body.map_or(Pose::IDENTITY, |it| memory.bodies[&it].place.convert());
            let target = ColliderBuilder::new(collider.solid.shape(key.1))
                .position(body * collider.solid.place.convert());
            let target = stage.label(target, key, collider);
            stage.rapier.insert_collider(target, None);
        }
        // With no bodies, this only builds the tree of bounds.
        stage.rapier.step();
        Self(stage)
    }

    pub fn raycast(&self, origin: Vec3, direction: Vec3, max_distance: f32) -> Option<RayHit> {
        let ray = Ray::new(origin.convert(), direction.convert());
        let is_outside = |_: ColliderHandle, collider: &Collider| {
            !collider.shape().contains_point(collider.position(), ray.origin)
        };
        let filter = QueryFilter::new().exclude_sensors().predicate(&is_outside);
        let (handle, hit) =
            self.0.rapier.cast_ray_and_get_normal(&ray, max_distance, true, filter)?;
        let (party, distance) = (self.0.collider(handle).1, hit.time_of_impact);
        let (point, normal) = (origin + direction * distance, hit.normal.convert());
        Some(RayHit { party, point, normal, distance })
    }
}
