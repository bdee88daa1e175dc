//! Puts still islands to sleep, and writes what the step did to the other bodies' components.

use std::collections::BTreeMap;

use dotwork_ecs::{Entity, World};
use dotwork_transform::{Hierarchy, LocalTransform};
use glam::Vec3;

use super::Step;
use super::actors::{Actor, State};
use super::islands::Islands;
use crate::Rigidbody;
use crate::error::{Fault, Faults};
use crate::geometry::{Convert, Place, is_rigid};
use crate::mirror::place_of;
use crate::simulation::{Arrival, Island, Motion, are_valid};

const SECONDS_TO_SLEEP: f32 = 0.5;
/// In metres per second.
pub(super) const SLOW: f32 = 0.05;
/// In radians per second.
const SLOW_SPIN: f32 = 0.1;

impl Actor {
    fn is_slow(&self, seconds: f32) -> bool {
        // Being pushed out of an overlap moves a body without giving it speed.
        self.end.pose.translation.distance(self.start.pose.translation) < SLOW * seconds
            && self.end.velocity.length() < SLOW
            && self.end.spin.length() < SLOW_SPIN
    }
}

impl Step<'_> {
    /// Advances the sleep timers, and says of each island whether it falls asleep.
    pub(super) fn choose_sleepers(&mut self, islands: &Islands) -> Vec<bool> {
        let mut falls_asleep = vec![true; self.actors.len()];
        for (index, actor) in self.actors.iter().enumerate() {
            let motion = self.simulation.memory.awake.get_mut(&actor.entity);
            let (Some(island), Some(motion)) = (islands.of(index), motion) else { continue };
            motion.still_for = match actor.settings.can_sleep && actor.is_slow(self.seconds) {
                true => (motion.still_for + self.seconds).min(SECONDS_TO_SLEEP),
                false => 0.0,
            };
            falls_asleep[island] &= motion.still_for >= SECONDS_TO_SLEEP;
        }
        // A platform or a motor may be moving its bodies very slowly.
        let contacts = self.manifolds.iter().map(|manifold| (manifold.actors, false));
        let joints = self.joints.iter().map(|joint| {
            let is_driven = joint.record.freedom.motor.is_some_and(|motor| {
                motor.target_velocity != 0.0 && motor.target_velocity.abs() < 2.0 * SLOW_SPIN
            });
            (joint.actors, is_driven || joint.is_broken)
        });
        for (ends, is_restless) in contacts.chain(joints) {
            let mut actors = ends.iter().flatten().map(|&actor| &self.actors[actor as usize]);
            if is_restless || actors.any(|actor| !actor.is_dynamic() && actor.disturbs) {
                falls_asleep[islands.of_ends(ends)] = false;
            }
        }
        falls_asleep
    }

    /// Keeps the contacts and the joints' impulses for the next step, or for when their island wakes.
    pub(super) fn keep_contacts(&mut self, islands: &Islands, falls_asleep: &[bool]) {
        let (memory, mut asleep) = (&mut self.simulation.memory, BTreeMap::<usize, Island>::new());
        for (index, actor) in self.actors.iter().enumerate() {
            if let Some(island) = islands.of(index).filter(|&island| falls_asleep[island]) {
                asleep.entry(island).or_default().bodies.push(actor.entity);
            }
        }
        memory.contacts.clear();
        for manifold in self.manifolds.iter().filter(|manifold| manifold.contact.is_valid()) {
            let island = asleep.get_mut(&islands.of_ends(manifold.actors));
            island.map_or(&mut memory.contacts, |it| &mut it.contacts).push(manifold.contact);
        }
        memory.joint_impulses.clear();
        for joint in self.joints.iter().filter(|it| !it.is_broken && are_valid(&it.load.impulses)) {
            match asleep.get_mut(&islands.of_ends(joint.actors)) {
                Some(island) => island.joint_impulses.push((joint.key, joint.load.impulses)),
                None => _ = memory.joint_impulses.insert(joint.key, joint.load.impulses),
            }
        }
        asleep.into_values().for_each(|island| self.simulation.sleepers.add(island));
    }

    /// Writes only what has changed, so a body at rest stamps nothing.
    pub(super) fn write_bodies(
        &mut self,
        world: &mut World,
        islands: &Islands,
        falls_asleep: &[bool],
        faults: &mut Faults,
    ) {
        // The bodies that have a parent or may have children, with where they are to be.
        let mut in_families = BTreeMap::new();
        let (mirror, awake) = (&mut self.simulation.mirror, &mut self.simulation.memory.awake);
        for (index, actor) in self.actors.iter().enumerate() {
            let (entity, State { pose, velocity, spin }) = (actor.entity, actor.end);
            let is_sound = is_rigid(pose.convert()) && velocity.is_finite() && spin.is_finite();
            if !is_sound {
                faults.add(entity, Fault::Motion);
            }
            let rests = match islands.of(index) {
                Some(island) => falls_asleep[island],
                None => !actor.disturbs,
            };
            let moves = is_sound && !rests;
            let [linear_velocity, angular_velocity] =
                [velocity, spin].map(|it| if moves { it.convert() } else { Vec3::ZERO });
            let mut settings = Rigidbody {
                linear_velocity,
                angular_velocity,
                is_teleported: false,
                ..actor.settings
            };
            settings.clear_forces();
            // A character has no `Rigidbody`.
            if settings != actor.settings && world.has::<Rigidbody>(entity) {
                _ = world.get_mut(entity).map(|body| *body = settings);
                mirror.set_settings(entity, settings);
            }

            let (previous, mut current) = (actor.start.pose.convert(), actor.waypoint);
            if actor.is_dynamic() && moves && pose.convert() != current {
                current = pose.convert();
                if mirror.is_ancestor(entity) || mirror.ancestors(entity).next().is_some() {
                    in_families.insert(entity, current);
                } else if let Ok(local) = world.get_mut::<LocalTransform>(entity) {
                    (local.position, local.rotation) = current;
                    mirror.set_root_transform(entity, *local);
                    current = mirror.body(entity).map_or(current, |body| body.place);
                }
            }
            if rests {
                awake.remove(&entity);
            } else if let Some(motion) = awake.get_mut(&entity).filter(|_| is_rigid(current)) {
                (motion.previous, motion.current) = (previous, current);
            }
        }
        if !in_families.is_empty() {
            self.write_families(world, in_families, faults);
        }
    }

    /// Writes the poses of bodies in hierarchies. A dynamic body below another stays where the solver
    /// has put it, and a kinematic one goes along with its parent.
    fn write_families(
        &mut self,
        world: &mut World,
        moved: BTreeMap<Entity, Place>,
        faults: &mut Faults,
    ) {
        let (mirror, awake) = (&mut self.simulation.mirror, &mut self.simulation.memory.awake);
        let below = mirror.known_descendants(world, moved.keys().copied().collect());
        let carried = below.iter().copied().filter(|&it| mirror.body(it).is_some());
        // A pose is written relative to the parent's, which must be final by then.
        let mut bodies: Vec<Entity> = moved.keys().copied().chain(carried).collect();
        bodies.sort_by_cached_key(|&body| (mirror.ancestors(body).count(), body));
        bodies.dedup();
        for &entity in &bodies {
            let Some(body) = mirror.body(entity).filter(|it| !it.settings.is_kinematic) else {
                continue;
            };
            let place = moved.get(&entity).copied().unwrap_or(body.place);
            if place_of(world, entity) != Ok(place)
                && world.set_world_pose(entity, place.0, place.1).is_err()
            {
                faults.add(entity, Fault::Transform);
            }
        }
        for entity in bodies {
            let before = mirror.body(entity).map(|body| body.place);
            mirror.refresh_moved(world, entity);
            let (Some(before), Some(body)) = (before, mirror.body(entity)) else { continue };
            if body.settings.is_kinematic && body.place != before {
                let motion = Motion::at_rest(before, body.settings.interpolate);
                awake.entry(entity).or_insert(motion).arrival = Arrival::NextStep;
            }
            awake.entry(entity).and_modify(|motion| motion.current = body.place);
        }
    }
}
