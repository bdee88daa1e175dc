//! Gathers the bodies that take part in a step, with the velocities that they start it with.

use dotwork_ecs::Entity;
use glam::{BVec3, Vec3};
use rapier3d::math::{Pose, Rotation, Vector};
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d::parry::mass_properties::MassProperties;

use super::Step;
use crate::Rigidbody;
use crate::geometry::{CONTACT_MARGIN, Convert, Place, swept};
use crate::mirror::{BodyRecord, Collider};
use crate::simulation::{Arrival, Motion};

/// A body that is awake.
pub(super) struct Actor {
    pub entity: Entity,
    pub settings: Rigidbody,
    pub mass: MassProperties,
    /// The share of gravity that it feels.
    pub gravity_scale: f32,
    pub start: State,
    /// For a dynamic body this is `start` until the solver has run.
    pub end: State,
    /// For a kinematic body, where it will have got to on the way to its transform.
    pub waypoint: Place,
    /// Whether it wakes what it touches. A kinematic body does only while it moves.
    pub disturbs: bool,
}

#[derive(Clone, Copy)]
pub(super) struct State {
    pub pose: Pose,
    pub velocity: Vector,
    pub spin: Vector,
}

impl Actor {
    pub fn is_dynamic(&self) -> bool {
        !self.settings.is_kinematic
    }
}

/// A collider that looks for what it touches: one on an actor, or one that has just been edited.
pub(super) struct AwakeCollider {
    pub slot: u32,
    pub actor: Option<u32>,
    /// At the start of the step.
    pub pose: Pose,
    /// How far it will go unless something is in its way.
    pub travel: Vector,
    /// How far its surface may come forward by turning. Only a continuous body allows for that.
    pub swing: f32,
    /// All that it may reach during the step.
    pub bounds: Aabb,
}

/// Any collider as the step sees it, awake or not.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub slot: u32,
    pub collider: &'a Collider,
    pub actor: Option<(u32, &'a Actor)>,
    pub pose: &'a Pose,
    pub bounds: &'a Aabb,
    pub travel: Vector,
    pub swing: f32,
}

impl Side<'_> {
    pub fn is_dynamic(&self) -> bool {
        self.actor.is_some_and(|(_, actor)| actor.is_dynamic())
    }

    pub fn is_continuous(&self) -> bool {
        self.actor.is_some_and(|(_, actor)| actor.settings.continuous)
    }
}

fn free_part(vector: Vec3, frozen: [bool; 3]) -> Vec3 {
    // Adding zero turns −0 into 0, which the mirror does not tell apart.
    Vec3::select(BVec3::from_array(frozen), Vec3::ZERO, vector + 0.0)
}

impl Step<'_> {
    #[inline]
    pub(super) fn side(&self, slot: u32) -> Side<'_> {
        let collider = self.simulation.mirror.collider(slot);
        let Some(index) = collider.awake_index else {
            let Collider { pose, bounds, .. } = collider;
            let (travel, swing) = (Vector::ZERO, 0.0);
            return Side { slot, collider, actor: None, pose, bounds, travel, swing };
        };
        let AwakeCollider { actor, ref pose, ref bounds, travel, swing, .. } =
            self.awake_colliders[index as usize];
        let actor = actor.map(|actor| (actor, &self.actors[actor as usize]));
        Side { slot, collider, actor, pose, bounds, travel, swing }
    }

    /// Makes actors of the bodies that are awake, then of the sleepers that those reach, and so on.
    /// So whatever hits a sleeper meets its true mass in that very step.
    pub(super) fn gather_actors(&mut self) {
        let mut bodies: Vec<Entity> = self.simulation.memory.awake.keys().copied().collect();
        self.actor_of.reserve(bodies.len());
        let mut is_first_round = true;
        while is_first_round || !bodies.is_empty() {
            let (first_actor, first_collider) = (self.actors.len(), self.awake_colliders.len());
            bodies.drain(..).for_each(|body| self.add_actor(body));
            for actor in first_actor..self.actors.len() {
                self.add_colliders_of(actor as u32);
            }
            if std::mem::take(&mut is_first_round) {
                self.add_edited_colliders();
            }
            self.simulation.mirror.commit();
            if !self.simulation.sleepers.is_empty() {
                for body in self.sleepers_reached(first_actor, first_collider) {
                    let island = self.simulation.sleepers.island_of(body).cloned();
                    bodies.extend(island.iter().flat_map(|island| &island.bodies));
                    self.simulation.wake(body);
                }
            }
        }
    }

    fn add_actor(&mut self, entity: Entity) {
        let simulation = &mut *self.simulation;
        let Some(&BodyRecord { settings, place }) = simulation.mirror.body(entity) else {
            simulation.memory.awake.remove(&entity);
            return;
        };
        if self.actor_of.contains_key(&entity) {
            return;
        }
        let actor = match settings.is_kinematic {
            true => self.kinematic_actor(entity, settings, place),
            false => self.dynamic_actor(entity, settings, place),
        };
        self.actor_of.insert(entity, self.actors.len() as u32);
        self.actors.push(actor);
    }

    fn dynamic_actor(&mut self, entity: Entity, settings: Rigidbody, place: Place) -> Actor {
        let (seconds, pose) = (self.seconds, place.convert());
        let mass = self.simulation.mirror.mass_of(entity, settings.mass);
        let [kept_speed, kept_spin] = [settings.linear_damping, settings.angular_damping]
            .map(|damping| (1.0 - damping * seconds).max(0.0));
        let (impulse, change) = settings.forces.over(seconds);
        let velocity = settings.linear_velocity + impulse / settings.mass + change;
        let (twist, change) = settings.torques.over(seconds);
        let mut spin = settings.angular_velocity + change;
        if twist != Vec3::ZERO {
            let axes = pose.rotation * mass.principal_inertia_local_frame;
            let twist = axes.inverse() * free_part(twist, settings.freeze_rotation).convert();
            spin += (axes * (twist * mass.inv_principal_inertia)).convert();
        }
        let start = State {
            pose,
            velocity: free_part(velocity * kept_speed, settings.freeze_position).convert(),
            spin: free_part(spin * kept_spin, settings.freeze_rotation).convert(),
        };
        let gravity_scale = if settings.use_gravity { kept_speed } else { 0.0 };
        let (end, waypoint) = (start, place);
        Actor { entity, settings, mass, gravity_scale, start, end, waypoint, disturbs: true }
    }

    fn kinematic_actor(&self, entity: Entity, settings: Rigidbody, goal: Place) -> Actor {
        let memory = &self.simulation.memory;
        let jumps = settings.is_teleported || memory.renewed.contains(&entity);
        let motion = memory.awake.get(&entity).filter(|_| !jumps).copied();
        let Motion { current, arrival, .. } = motion.unwrap_or(Motion::at_rest(goal, false));
        let (from, to) = (current.convert(), goal.convert());
        let (mut shift, mut turn, mut waypoint) = (Vector::ZERO, Vector::ZERO, goal);
        if current != goal {
            let rotation = to.rotation * from.rotation.inverse();
            turn = if rotation.w < 0.0 { -rotation } else { rotation }.to_scaled_axis();
            shift = to.translation - from.translation;
            if let Arrival::At(time) = arrival
                && time > self.clock
            {
                let share = self.seconds / (self.seconds + (time - self.clock) as f32);
                (shift, turn) = (shift * share, turn * share);
                let rotation = (Rotation::from_scaled_axis(turn) * from.rotation).normalize();
                waypoint = Pose::from_parts(from.translation + shift, rotation).convert();
            }
        }
        let start = State { pose: from, velocity: shift / self.seconds, spin: turn / self.seconds };
        let (end, mass) = (State { pose: waypoint.convert(), ..start }, MassProperties::default());
        let disturbs = current != goal || jumps;
        Actor { entity, settings, mass, gravity_scale: 0.0, start, end, waypoint, disturbs }
    }

    /// Adds to a kinematic body's velocity that of the dynamic body that it hangs from.
    fn carry(&mut self, index: usize) {
        let mut above = self.simulation.mirror.ancestors(self.actors[index].entity);
        let carrier = above.find_map(|ancestor| {
            Some(&self.actors[*self.actor_of.get(&ancestor)? as usize]).filter(|it| it.is_dynamic())
        });
        let Some(&Actor { start: carrier, mass, .. }) = carrier else { return };
        let actor = &mut self.actors[index];
        let arm = actor.start.pose.translation - carrier.pose * mass.local_com;
        let velocity = carrier.velocity + carrier.spin.cross(arm);
        actor.start.velocity += velocity;
        actor.start.spin += carrier.spin;
        let pose = Pose::from_translation(velocity * self.seconds) * actor.end.pose;
        actor.end = State { pose, ..actor.start };
        actor.disturbs |= velocity.length() > super::results::SLOW;
    }

    fn add_colliders_of(&mut self, index: u32) {
        if !self.actors[index as usize].is_dynamic() {
            self.carry(index as usize);
        }
        let (actor, mirror) = (&self.actors[index as usize], &mut self.simulation.mirror);
        let State { pose: body_pose, velocity, spin } = actor.start;
        let travel =
            (velocity + self.gravity * (actor.gravity_scale * self.seconds)) * self.seconds;
        let first = self.awake_colliders.len();
        self.awake_colliders.extend(mirror.slots_of_body(actor.entity).map(|slot| {
            let Collider { ref shape, offset, mut pose, mut bounds, .. } = *mirror.collider(slot);
            if !actor.is_dynamic() {
                pose = body_pose * offset;
                bounds = shape.compute_aabb(&pose);
            }
            let mut swing = 0.0;
            if actor.settings.continuous {
                let to_collider = (offset.translation - actor.mass.local_com).length();
                let size = shape.as_ball().map_or(bounds.half_extents().length(), |_| 0.0);
                swing = (spin.length() * self.seconds).min(2.0) * (to_collider + size);
            }
            let bounds = swept(bounds, travel).loosened((CONTACT_MARGIN + swing).min(f32::MAX));
            AwakeCollider { slot, actor: Some(index), pose, travel, swing, bounds }
        }));
        for (index, awake) in self.awake_colliders.iter().enumerate().skip(first) {
            mirror.collider_mut(awake.slot).awake_index = Some(index as u32);
            mirror.cover_path(awake.slot, &awake.bounds);
        }
    }

    fn add_edited_colliders(&mut self) {
        let (mirror, edited) = (&mut self.simulation.mirror, &self.simulation.memory.edited);
        let slots: Vec<u32> = edited.iter().flat_map(|&it| mirror.slots_on(it)).copied().collect();
        for slot in slots {
            let collider = mirror.collider_mut(slot);
            if collider.body.is_none() {
                collider.awake_index = Some(self.awake_colliders.len() as u32);
                self.awake_colliders.push(AwakeCollider {
                    slot,
                    actor: None,
                    pose: collider.pose,
                    travel: Vector::ZERO,
                    swing: 0.0,
                    bounds: collider.bounds.loosened(CONTACT_MARGIN),
                });
            }
        }
    }

    /// The sleepers that the newest actors and colliders touch or are joined to, in order.
    fn sleepers_reached(&self, first_actor: usize, first_collider: usize) -> Vec<Entity> {
        let (mirror, sleepers) = (&self.simulation.mirror, &self.simulation.sleepers);
        let is_asleep = |body: &Entity| sleepers.island_of(*body).is_some();
        let mut reached = Vec::new();
        for actor in self.actors[first_actor..].iter().filter(|actor| actor.disturbs) {
            let joints = mirror.joints_of(actor.entity);
            reached.extend(joints.flat_map(|(_, joint)| joint.ends()).filter(is_asleep));
        }
        for awake in &self.awake_colliders[first_collider..] {
            let this = self.side(awake.slot);
            let is_edited = || self.simulation.memory.edited.contains(&this.collider.key.0);
            let disturbs = this.actor.is_none_or(|(_, actor)| actor.disturbs || is_edited());
            if this.collider.is_trigger || !disturbs {
                continue;
            }
            mirror.body_tree.for_each_near(this.bounds, |slot| {
                let other = self.side(slot);
                let is_candidate = other.actor.is_none() && !other.collider.is_trigger;
                let body = other.collider.body.filter(|body| is_candidate && is_asleep(body));
                reached.extend(
                    body.filter(|_| self.can_meet(&this, &other) && self.meet(this, other)),
                );
            });
        }
        reached.sort_unstable();
        reached.dedup();
        reached
    }
}
