//! The simulation between steps: what it holds, how it takes in edits, and what those wake.
//!
//! | Part | Holds | In a save |
//! |---|---|---|
//! | [`Mirror`] | Every body, collider and joint | Only the records that an edit has outdated |
//! | [`Memory`] | What is awake, with its contacts | Whole |
//! | [`Sleepers`] | What is asleep, with its contacts | Shared with earlier snapshots |
//!
//! Stamps only say where to look. Whether something has changed is decided by comparing values, so it
//! does not matter by which route a change was made, or which entities share a span.

mod memory;
mod sleepers;
mod workspace;

use dotwork_ecs::{Entity, World};
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};

pub(crate) use self::memory::{
    Arrival, Contact, ContactKey, JointImpulses, JointKey, MAX_POINTS, Memory, Motion, Point,
    are_valid,
};
pub(crate) use self::sleepers::{FrozenPage, Island, Sleepers};
pub(crate) use self::workspace::{Workspace, Workspaces};
use crate::LayerMatrix;
use crate::geometry::CONTACT_MARGIN;
use crate::layers::IgnoredPairs;
use crate::mirror::{BodyRecord, JointRecord, Mirror, Record, read_record};

#[derive(Default)]
pub(crate) struct Simulation {
    pub mirror: Mirror,
    pub memory: Memory,
    pub sleepers: Sleepers,
    pub workspaces: Workspaces,
}

/// A collider's entity, and its bounds before it was changed.
type Disturbance = (Entity, Aabb);

impl Simulation {
    /// Brings the mirror up to date with the components, and wakes what the changes concern.
    pub fn sync(&mut self, world: &mut World) {
        // Later writes then have stamps that differ from the ones about to be remembered.
        world.checkpoint();
        let arrival = match world.time().in_fixed_step() {
            true => Arrival::NextStep,
            false => Arrival::NextFrame,
        };
        let mut disturbances = Vec::new();
        for entity in self.mirror.take_suspects(world, false) {
            let record = read_record(world, entity);
            self.mirror.relink(world, entity, &record);
            self.take_in(entity, record, arrival, &mut disturbances);
        }
        self.mirror.commit();
        for (entity, bounds) in disturbances {
            self.wake_those_touching(entity, bounds);
        }

        let mut matrix = IgnoredPairs::default();
        world.query::<&LayerMatrix>().for_each(|part| part.add_to(&mut matrix));
        if matrix != self.memory.scene_matrix {
            self.memory.scene_matrix = matrix;
            self.wake_all();
        }
    }

    fn take_in(
        &mut self,
        entity: Entity,
        record: Record,
        arrival: Arrival,
        disturbances: &mut Vec<Disturbance>,
    ) {
        let (mirror, nothing) = (&self.mirror, Record::default());
        let old = mirror.record(entity).unwrap_or(&nothing);
        if *old == record {
            return self.mirror.replace(entity, record);
        }
        let [old_body, body] = [old, &record].map(|it| it.body.as_deref().copied());
        let (mut concerned, mut moved_slots) = (Vec::new(), Vec::new());
        let are_same_colliders = old.colliders.len() == record.colliders.len()
            && old.colliders.iter().zip(&record.colliders).all(|(old, new)| old.is_nearly(new));
        if !are_same_colliders {
            self.memory.edited.insert(entity);
            concerned
                .extend(old.colliders.iter().chain(&record.colliders).filter_map(|it| it.body));
            moved_slots.extend(mirror.slots_on(entity));
        }
        let stance = |body: BodyRecord| (body.place, body.settings.is_kinematic);
        if old_body.map(stance) != body.map(stance) {
            concerned.extend(mirror.joints_of(entity).flat_map(|(_, joint)| joint.ends()));
            moved_slots.extend(mirror.slots_of_body(entity));
        }
        if old.joints != record.joints {
            concerned.extend(old.joints.iter().chain(&record.joints).flat_map(JointRecord::ends));
        }
        if !self.sleepers.is_empty() {
            let colliders = moved_slots.iter().map(|&slot| mirror.collider(slot));
            disturbances.extend(colliders.map(|collider| (collider.key.0, collider.bounds)));
        }
        concerned.extend((old_body != body).then_some(entity));
        concerned.into_iter().for_each(|body| self.wake(body));
        self.mirror.replace(entity, record);

        let Some(BodyRecord { settings, place }) = body else {
            self.memory.awake.remove(&entity);
            return;
        };
        if old_body != body {
            let at_rest = Motion::at_rest(place, settings.interpolate);
            let motion = self.memory.awake.entry(entity).or_insert(at_rest);
            motion.interpolates = settings.interpolate;
            if settings.is_teleported || !settings.is_kinematic && motion.current != place {
                *motion = at_rest;
            } else if old_body.is_some_and(|old| old.place != place) {
                motion.arrival = arrival;
            }
        }
    }

    /// Wakes a body with its island, and restarts its sleep timer.
    pub fn wake(&mut self, body: Entity) {
        let island = self.sleepers.remove(body);
        if let Some(island) = &island {
            self.memory.contacts.extend(&island.contacts);
            self.memory.joint_impulses.extend(island.joint_impulses.iter().copied());
        }
        for &body in island.as_ref().map_or(&[body][..], |island| &island.bodies) {
            if let Some(BodyRecord { settings, place }) = self.mirror.body(body) {
                let at_rest = Motion::at_rest(*place, settings.interpolate);
                self.memory.awake.entry(body).or_insert(at_rest).still_for = 0.0;
            }
        }
    }

    pub fn wake_all(&mut self) {
        self.mirror.entities().into_iter().for_each(|entity| self.wake(entity));
    }

    /// Wakes the sleepers that had a contact with the colliders of `entity`, which were in `bounds`.
    fn wake_those_touching(&mut self, entity: Entity, bounds: Aabb) {
        let (region, mut bodies) = (bounds.loosened(2.0 * CONTACT_MARGIN), Vec::new());
        self.mirror.body_tree.for_each_near(&region, |slot| {
            let collider = self.mirror.collider(slot);
            let island = collider.body.and_then(|body| self.sleepers.island_of(body));
            let island = island.filter(|_| collider.bounds.intersects(&region));
            bodies.extend(island.and_then(|island| island.bodies.first().copied()));
        });
        bodies.sort_unstable();
        bodies.dedup();
        for body in bodies {
            let contacts = self.sleepers.island_of(body).map_or(&[][..], |it| &it.contacts);
            if contacts.iter().any(|contact| contact.key.colliders.contains(&entity)) {
                self.wake(body);
            }
        }
    }

    /// Notes that an entity has become active again, if physics has not yet seen it go.
    pub fn renew(&mut self, entity: Entity) {
        if self.mirror.record(entity).is_some() || self.memory.edited.contains(&entity) {
            self.memory.renewed.insert(entity);
        }
    }
}
