//! Copies `Rigidbody` components into rapier, and their motion back out.

use std::mem;

use dotwork_ecs::{Disabled, Entity, With, World};
use dotwork_transform::{Hierarchy, LocalTransform, math};
use glam::{BVec3, Vec3};
use rapier3d::prelude::{
    ColliderSet, LockedAxes, MassProperties, Pose, RigidBody, RigidBodyBuilder, RigidBodyHandle,
    RigidBodyType, Vector,
};
use serde::{Deserialize, Serialize};

use super::Simulation;
use super::convert::Convert;
use crate::Rigidbody;
use crate::error::{Fault, Faults};

#[derive(Serialize, Deserialize)]
pub(super) struct BodyLink {
    pub handle: RigidBodyHandle,
    /// The mass that rapier was given, or `None` if its colliders have changed since.
    pub mass: Option<f32>,
    /// The entity's pose when it was last read or written. If it is elsewhere now, the user moved it.
    pose: Pose,
    /// Its velocity going into the latest step.
    pub approach: Vector,
    /// Whether the step under way has found its entity.
    pub is_seen: bool,
}

impl Simulation {
    /// Brings rapier's bodies up to date, and gives the components that it has bodies for.
    pub(super) fn read_bodies(
        &mut self,
        world: &mut World,
        faults: &mut Faults,
    ) -> Vec<(Entity, Rigidbody)> {
        let all = world.query::<(Entity, &Rigidbody)>();
        let mut bodies: Vec<_> = all.iter().map(|(entity, body)| (entity, *body)).collect();
        bodies.retain(|(entity, settings)| {
            let pose = check(settings).and_then(|()| pose_of(world, *entity));
            pose.map(|pose| self.read_body(*entity, settings, pose))
                .map_err(|fault| {
                    faults.add(*entity, fault);
                    // A bad force would otherwise keep the body out for good.
                    _ = world.get_mut(*entity).map(Rigidbody::clear_forces);
                })
                .is_ok()
        });
        bodies
    }

    fn read_body(&mut self, entity: Entity, settings: &Rigidbody, pose: Pose) {
        let link = self.bodies.entry(entity.to_bits()).or_insert_with(|| {
            let body = RigidBodyBuilder::dynamic().pose(pose).user_data(entity.to_bits().into());
            let handle = self.rapier.insert_body(body.gyroscopic_forces_enabled(false));
            BodyLink { handle, mass: None, pose, approach: Vector::ZERO, is_seen: false }
        });
        link.is_seen = true;
        let was_moved = mem::replace(&mut link.pose, pose) != pose;
        let tuning = Tuning::wanted(settings);
        // Asking rapier for a body to write makes it do work, so that is left until there is a change.
        if Tuning::of(&self.rapier.bodies[link.handle]) != tuning {
            tuning.apply(&mut self.rapier.bodies[link.handle]);
        }
        if was_moved {
            let body = &mut self.rapier.bodies[link.handle];
            match settings.is_kinematic {
                true => body.set_next_kinematic_position(pose),
                false => body.set_position(pose, true),
            }
        }
    }

    /// Removes the bodies whose entities are gone or inactive. Their colliders have been seen to.
    pub(super) fn drop_unseen_bodies(&mut self) {
        self.bodies.retain(|_, link| {
            if !link.is_seen {
                self.rapier.remove_body(link.handle);
            }
            mem::take(&mut link.is_seen)
        });
    }

    /// Gives each body its mass, and then its velocity with the effect of its forces.
    pub(super) fn push_bodies(&mut self, bodies: &[(Entity, Rigidbody)], seconds: f32) {
        for (entity, settings) in bodies {
            let link = self.bodies.get_mut(&entity.to_bits()).expect("it was just read");
            if link.mass.replace(settings.mass) != Some(settings.mass) {
                set_mass(
                    &mut self.rapier.bodies[link.handle],
                    &self.rapier.colliders,
                    settings.mass,
                );
            }
            let body = &self.rapier.bodies[link.handle];
            link.approach = body.linvel();
            if settings.is_kinematic {
                continue;
            }
            let (impulse, change) = settings.forces.over(seconds);
            let linear = settings.linear_velocity + impulse / settings.mass + change;
            let (twist, change) = settings.torques.over(seconds);
            let linear = free_part(linear, settings.freeze_position);
            let angular = free_part(settings.angular_velocity + change, settings.freeze_rotation);
            if (linear, angular, twist) != (body.linvel(), body.angvel(), Vec3::ZERO) {
                let body = &mut self.rapier.bodies[link.handle];
                body.set_linvel(linear, true);
                body.set_angvel(angular, true);
                body.apply_torque_impulse(twist.convert(), true);
                link.approach = linear;
            }
        }
    }

    /// Writes poses and velocities that have changed, so a body at rest stamps nothing.
    pub(super) fn write_bodies(
        &mut self,
        world: &mut World,
        bodies: &[(Entity, Rigidbody)],
        faults: &mut Faults,
    ) {
        // A pose is written relative to the parent's, which must be final by then.
        let mut downwards: Vec<_> = bodies.iter().collect();
        downwards.sort_by_cached_key(|(entity, _)| world.ancestors(*entity).count());
        for (entity, before) in downwards {
            let link = self.bodies.get_mut(&entity.to_bits()).expect("it was just read");
            let body = &self.rapier.bodies[link.handle];
            let mut after = *before;
            after.clear_forces();
            after.linear_velocity = body.linvel().convert();
            after.angular_velocity = body.angvel().convert();
            if after != *before {
                *world.get_mut(*entity).expect("a step changes no archetype") = after;
            }
            if !before.is_kinematic
                && let Err(fault) = write_pose(world, *entity, link, body)
            {
                faults.add(*entity, fault);
            }
        }
        let inactive = world.query_filtered::<(Entity, &Rigidbody), With<Disabled>>();
        let pushed =
            inactive.iter().filter(|(_, body)| (body.forces, body.torques) != Default::default());
        for entity in pushed.map(|(entity, _)| entity).collect::<Vec<_>>() {
            _ = world.get_mut(entity).map(Rigidbody::clear_forces);
        }
    }
}

fn write_pose(
    world: &mut World,
    entity: Entity,
    link: &mut BodyLink,
    body: &RigidBody,
) -> Result<(), Fault> {
    // A sleeper stays where it is even if its parent is a body that has moved.
    let is_still = body.is_sleeping() || *body.position() == link.pose;
    if !is_still || pose_of(world, entity)? != link.pose {
        let (position, rotation) = body.position().convert();
        world.set_world_pose(entity, position, rotation).map_err(|_| Fault::Transform)?;
        link.pose = pose_of(world, entity)?;
    }
    Ok(())
}

fn pose_of(world: &World, entity: Entity) -> Result<Pose, Fault> {
    world.get::<LocalTransform>(entity).map_err(|_| Fault::NoTransform)?;
    match world.world_pose(entity) {
        Ok((position, rotation)) if position.is_finite() && rotation.is_finite() => {
            Ok((position, math::normalize_rotation(rotation)).convert())
        }
        _ => Err(Fault::Transform),
    }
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

/// The settings that rapier can be asked for again.
#[derive(PartialEq)]
struct Tuning {
    kind: RigidBodyType,
    linear_damping: f32,
    angular_damping: f32,
    gravity_scale: f32,
    locked: LockedAxes,
}

impl Tuning {
    fn of(body: &RigidBody) -> Self {
        Self {
            kind: body.body_type(),
            linear_damping: body.linear_damping(),
            angular_damping: body.angular_damping(),
            gravity_scale: body.gravity_scale(),
            locked: body.locked_axes(),
        }
    }

    fn wanted(body: &Rigidbody) -> Self {
        let axes = [
            LockedAxes::TRANSLATION_LOCKED_X,
            LockedAxes::TRANSLATION_LOCKED_Y,
            LockedAxes::TRANSLATION_LOCKED_Z,
            LockedAxes::ROTATION_LOCKED_X,
            LockedAxes::ROTATION_LOCKED_Y,
            LockedAxes::ROTATION_LOCKED_Z,
        ];
        let frozen = body.freeze_position.into_iter().chain(body.freeze_rotation);
        Self {
            kind: match body.is_kinematic {
                true => RigidBodyType::KinematicPositionBased,
                false => RigidBodyType::Dynamic,
            },
            linear_damping: body.linear_damping,
            angular_damping: body.angular_damping,
            gravity_scale: body.use_gravity.into(),
            locked: frozen.zip(axes).filter(|&(is_frozen, _)| is_frozen).map(|it| it.1).collect(),
        }
    }

    fn apply(&self, body: &mut RigidBody) {
        body.set_body_type(self.kind, true);
        body.set_linear_damping(self.linear_damping);
        body.set_angular_damping(self.angular_damping);
        body.set_gravity_scale(self.gravity_scale, true);
        body.set_locked_axes(self.locked, true);
    }
}
