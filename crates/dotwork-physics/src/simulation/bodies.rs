//! Copies `Rigidbody` components into rapier, and their motion back out.

use std::collections::BTreeSet;

use dotwork_ecs::{Disabled, Entity, With, World};
use dotwork_transform::{Hierarchy, LocalTransform, math};
use glam::{BVec3, Vec3};
use rapier3d::prelude::{
    ColliderSet, LockedAxes, MassProperties, RigidBody, RigidBodyBuilder, Vector,
};

use super::Stage;
use super::convert::Convert;
use super::memory::{Body, Key, Memory, Place, is_rigid};
use crate::Rigidbody;
use crate::error::{Fault, Faults};

impl Memory {
    pub(super) fn read_bodies(&mut self, world: &mut World, faults: &mut Faults) {
        let all = world.query::<(Entity, &Rigidbody)>();
        let all: Vec<_> = all.iter().map(|(entity, body)| (entity, *body)).collect();
        for (entity, settings) in all {
            match check(&settings).and_then(|()| place_of(world, entity)) {
                Ok(place) => {
                    self.bodies.insert(entity.to_bits(), Body { settings, place, still_for: 0.0 });
                }
                Err(fault) => {
                    faults.add(entity, fault);
                    // A bad force would otherwise keep the body out for good.
                    _ = world.get_mut(entity).map(Rigidbody::clear_forces);
                }
            }
        }
    }

    /// Writes poses and velocities that have changed, so a body at rest stamps nothing.
    pub(super) fn write_bodies(
        &mut self,
        world: &mut World,
        stage: &Stage,
        sleepers: &BTreeSet<Key>,
        faults: &mut Faults,
    ) {
        // A pose is written relative to the parent's, which must be final by then.
        let mut downwards: Vec<_> = self.bodies.iter_mut().collect();
        downwards.sort_by_cached_key(|(key, _)| world.ancestors(Entity::from_bits(**key)).count());
        for (key, body) in downwards {
            let (entity, solved) =
                (Entity::from_bits(*key), &stage.rapier.bodies[stage.bodies[key]]);
            let (place, linear_velocity, angular_velocity) = match sleepers.contains(key) {
                true => (body.place, Vec3::ZERO, Vec3::ZERO),
                false => (
                    solved.position().convert(),
                    solved.linvel().convert(),
                    solved.angvel().convert(),
                ),
            };
            let mut after = Rigidbody { linear_velocity, angular_velocity, ..body.settings };
            after.clear_forces();
            if after != body.settings {
                *world.get_mut(entity).expect("a step changes no archetype") = after;
                body.settings = after;
            }
            if !after.is_kinematic
                && let Err(fault) = write_place(world, entity, body, place)
            {
                faults.add(entity, fault);
            }
        }
    }
}

impl Stage {
    pub(super) fn insert_bodies(&mut self, now: &Memory, before: &Memory) {
        for (key, Body { settings, place, .. }) in &now.bodies {
            let (builder, start) = match (settings.is_kinematic, before.bodies.get(key)) {
                // It travels from where it was, so as to push what is in its way.
                (true, old) => {
                    (RigidBodyBuilder::kinematic_position_based(), old.map(|it| it.place))
                }
                (false, _) => (RigidBodyBuilder::dynamic(), None),
            };
            let mut body = builder
                .pose(start.unwrap_or(*place).convert())
                .linear_damping(settings.linear_damping)
                .angular_damping(settings.angular_damping)
                .gravity_scale(settings.use_gravity.into())
                .locked_axes(locked_axes(settings))
                .gyroscopic_forces_enabled(false)
                .can_sleep(false)
                .build();
            body.set_next_kinematic_position(place.convert());
            self.bodies.insert(*key, self.rapier.insert_body(body));
        }
    }

    /// Gives each body its mass, and then its velocity with the effect of its forces. The colliders
    /// must have been inserted.
    pub(super) fn push_bodies(&mut self, now: &Memory, seconds: f32) {
        for (key, Body { settings, .. }) in &now.bodies {
            let body = &mut self.rapier.bodies[self.bodies[key]];
            set_mass(body, &self.rapier.colliders, settings.mass);
            if settings.is_kinematic {
                self.approaches.insert(*key, settings.linear_velocity);
                continue;
            }
            let (impulse, change) = settings.forces.over(seconds);
            let linear = settings.linear_velocity + impulse / settings.mass + change;
            let (twist, change) = settings.torques.over(seconds);
            let linear = free_part(linear, settings.freeze_position);
            let angular = free_part(settings.angular_velocity + change, settings.freeze_rotation);
            body.set_linvel(linear, true);
            body.set_angvel(angular, true);
            body.apply_torque_impulse(twist.convert(), true);
            self.approaches.insert(*key, linear.convert());
        }
    }
}

pub(super) fn clear_inactive_forces(world: &mut World) {
    let inactive = world.query_filtered::<(Entity, &Rigidbody), With<Disabled>>();
    let pushed =
        inactive.iter().filter(|(_, body)| (body.forces, body.torques) != Default::default());
    for entity in pushed.map(|(entity, _)| entity).collect::<Vec<_>>() {
        _ = world.get_mut(entity).map(Rigidbody::clear_forces);
    }
}

fn write_place(
    world: &mut World,
    entity: Entity,
    body: &mut Body,
    place: Place,
) -> Result<(), Fault> {
    // A sleeper stays where it is even if its parent is a body that has moved.
    if place != body.place || place_of(world, entity)? != place {
        world.set_world_pose(entity, place.0, place.1).map_err(|_| Fault::Transform)?;
        body.place = place_of(world, entity)?;
    }
    Ok(())
}

fn place_of(world: &World, entity: Entity) -> Result<Place, Fault> {
    world.get::<LocalTransform>(entity).map_err(|_| Fault::NoTransform)?;
    let place = world.world_pose(entity).ok().filter(|(_, rotation)| rotation.is_finite());
    let place = place.map(|(position, rotation)| (position, math::normalize_rotation(rotation)));
    place.filter(|&place| is_rigid(place)).ok_or(Fault::Transform)
}

fn check(body: &Rigidbody) -> Result<(), Fault> {
    let ((force, change), (torque, spin)) = (body.forces.over(1.0), body.torques.over(1.0));
    let motion = [body.linear_velocity, body.angular_velocity, force, change, torque, spin];
    if !(f32::MIN_POSITIVE..f32::INFINITY).contains(&body.mass) {
        Err(Fault::Mass)
    } else if ![body.linear_damping, body.angular_damping]
        .iter()
        .all(|it| (0.0..f32::INFINITY).contains(it))
    {
        Err(Fault::Damping)
    } else if !motion.iter().all(|vector| vector.is_finite()) {
        Err(Fault::Motion)
    } else {
        Ok(())
    }
}

fn free_part(velocity: Vec3, frozen: [bool; 3]) -> Vector {
    Vec3::select(BVec3::from_array(frozen), Vec3::ZERO, velocity).convert()
}

/// Spreads `mass` evenly through the body's solid colliders.
fn set_mass(body: &mut RigidBody, colliders: &ColliderSet, mass: f32) {
    let solids = body.colliders().iter().map(|&it| &colliders[it]).filter(|it| !it.is_sensor());
    let mut spread: MassProperties = solids
        .filter_map(|it| {
            Some(it.shape().mass_properties(1.0).transform_by(it.position_wrt_parent()?))
        })
        .sum();
    spread.set_mass(mass, true);
    let inertia = spread.principal_inertia();
    if !(inertia.is_finite() && inertia.min_element() > 0.0) {
        // With no volume it still has to be able to turn.
        spread = MassProperties::new(Vector::ZERO, mass, Vector::splat(mass));
    }
    body.set_additional_mass_properties(spread, true);
    body.recompute_mass_properties_from_colliders(colliders);
}

fn locked_axes(body: &Rigidbody) -> LockedAxes {
    let axes = [
        LockedAxes::TRANSLATION_LOCKED_X,
        LockedAxes::TRANSLATION_LOCKED_Y,
        LockedAxes::TRANSLATION_LOCKED_Z,
        LockedAxes::ROTATION_LOCKED_X,
        LockedAxes::ROTATION_LOCKED_Y,
        LockedAxes::ROTATION_LOCKED_Z,
    ];
    let frozen = body.freeze_position.into_iter().chain(body.freeze_rotation);
    frozen.zip(axes).filter(|&(is_frozen, _)| is_frozen).map(|it| it.1).collect()
}
