//! Rapier's world, and what ties its bodies and colliders to entities.
//!
//! | Module | Job |
//! |---|---|
//! | `bodies` | Copies `Rigidbody`s in, and their motion back out |
//! | `colliders`, `shapes` | Copy colliders in |
//! | `contacts` | Turns the pairs that touch into events |
//! | `convert` | Crosses between our version of glam and rapier's |
//!
//! Changes are found by comparing values, so it does not matter by which route they were made. Rapier
//! has no handedness, so space needs no conversion.

mod bodies;
mod colliders;
mod contacts;
mod convert;
mod shapes;

use std::collections::BTreeMap;

use dotwork_ecs::{Entity, World};
use glam::Vec3;
use rapier3d::prelude::{Collider, ColliderHandle, PhysicsWorld, QueryFilter, Ray};
use serde::{Deserialize, Serialize};

use self::convert::Convert;
use crate::error::Faults;
use crate::{Party, RayHit};

/// The bits of an entity.
type Key = u64;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Simulation {
    rapier: PhysicsWorld,
    bodies: BTreeMap<Key, bodies::BodyLink>,
    colliders: BTreeMap<(Key, shapes::Kind), colliders::ColliderLink>,
    /// The pairs that touched in the last step.
    touching: BTreeMap<contacts::Pair, contacts::Owners>,
}

impl Simulation {
    /// Advances by one fixed step, and gives what had to be left out.
    pub fn step(&mut self, world: &mut World, gravity: Vec3) -> Faults {
        let (seconds, mut faults) = (world.time().fixed_step(), Faults::default());
        self.rapier.integration_parameters.dt = seconds;
        if self.rapier.gravity != gravity.convert() {
            self.rapier.gravity = gravity.convert();
            self.rapier.wake_up_all(true);
        }
        let bodies = self.read_bodies(world, &mut faults);
        self.read_colliders(world, &mut faults);
        self.drop_unseen_bodies();
        self.push_bodies(&bodies, seconds);
        self.rapier.step();
        self.write_bodies(world, &bodies, &mut faults);
        self.send_events(world);
        faults
    }

    /// `direction` must be a unit vector.
    pub fn raycast(&self, origin: Vec3, direction: Vec3, max_distance: f32) -> Option<RayHit> {
        let ray = Ray::new(origin.convert(), direction.convert());
        let is_outside = |_: ColliderHandle, collider: &Collider| {
            !collider.shape().contains_point(collider.position(), ray.origin)
        };
        let filter = QueryFilter::new().exclude_sensors().predicate(&is_outside);
        let (handle, hit) =
            self.rapier.cast_ray_and_get_normal(&ray, max_distance, true, filter)?;
        let (party, distance) = (self.party(handle)?, hit.time_of_impact);
        let (point, normal) = (origin + direction * distance, hit.normal.convert());
        Some(RayHit { party, point, normal, distance })
    }

    /// Whether the links name exactly rapier's bodies and colliders.
    pub fn is_linked(&self) -> bool {
        let PhysicsWorld { bodies, colliders, .. } = &self.rapier;
        (bodies.len(), colliders.len()) == (self.bodies.len(), self.colliders.len())
            && self.bodies.iter().all(|(&key, link)| {
                bodies.get(link.handle).is_some_and(|body| body.user_data == key.into())
            })
            && self.colliders.iter().all(|(&(key, _), link)| {
                colliders.get(link.handle).is_some_and(|collider| collider.user_data == key.into())
            })
    }

    fn party(&self, handle: ColliderHandle) -> Option<Party> {
        let collider = self.rapier.colliders.get(handle)?;
        let body = collider.parent().and_then(|body| self.rapier.bodies.get(body));
        let entity = |user_data: u128| Entity::from_bits(user_data as Key);
        Some(Party {
            collider: entity(collider.user_data),
            body: body.map(|body| entity(body.user_data)),
        })
    }
}
