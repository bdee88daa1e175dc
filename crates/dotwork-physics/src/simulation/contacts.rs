//! Turns the pairs that touch after a step into events, by comparing them with the last step's.

use std::collections::{BTreeMap, BTreeSet};

use dotwork_ecs::{Data, Entity, World};
use glam::Vec3;
use rapier3d::prelude::{ColliderHandle, ContactPair};

use super::Stage;
use super::convert::Convert;
use super::memory::{Key, Memory};
use super::warm_start::solved_points;
use crate::{CollisionEvent, Party, Phase, TriggerEvent};

/// Two entities whose colliders touch. A trigger comes first, and otherwise the lower handle. Events
/// are sent in the order of their pairs.
#[derive(Data, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pair {
    pub colliders: [Key; 2],
    pub is_trigger: bool,
}

/// The bodies of a pair's colliders.
type Owners = [Option<Key>; 2];

pub(super) type Touching = BTreeMap<Pair, Owners>;

type Collisions = BTreeMap<Pair, CollisionEvent>;

fn keys(parties: [Party; 2], is_trigger: bool) -> (Pair, Owners) {
    let pair = Pair { colliders: parties.map(|party| party.collider.to_bits()), is_trigger };
    (pair, parties.map(|party| party.body.map(Entity::to_bits)))
}

fn parties(pair: Pair, owners: Owners) -> [Party; 2] {
    [0, 1].map(|side| Party {
        collider: Entity::from_bits(pair.colliders[side]),
        body: owners[side].map(Entity::from_bits),
    })
}

/// A collision with nothing measured.
fn bare(phase: Phase, [this, other]: [Party; 2]) -> CollisionEvent {
    let [point, normal, impulse, relative_velocity] = [Vec3::ZERO; 4];
    CollisionEvent { phase, this, other, point, normal, impulse, relative_velocity }
}

fn send_collision(world: &mut World, event: CollisionEvent) {
    world.send(event);
    #[cfg(feature = "behaviour")]
    crate::callbacks::tell_of_collision(world, event);
}

fn send_trigger(world: &mut World, event: TriggerEvent) {
    world.send(event);
    #[cfg(feature = "behaviour")]
    crate::callbacks::tell_of_trigger(world, event);
}

/// The events of a step in which everything sleeps.
pub(super) fn repeat_overlaps(world: &mut World, memory: &Memory) {
    for (&pair, &owners) in memory.touching.iter().filter(|(pair, _)| pair.is_trigger) {
        let [trigger, other] = parties(pair, owners);
        send_trigger(world, TriggerEvent { phase: Phase::Stay, trigger, other });
    }
}

impl Memory {
    /// Sends the exits, and then the rest.
    pub(super) fn send_events(
        &self,
        world: &mut World,
        before: &Self,
        collisions: &Collisions,
        sleepers: &BTreeSet<Key>,
    ) {
        let before = &before.touching;
        let is_at_rest =
            |key: &Key| sleepers.contains(key) || self.bodies[key].settings.is_kinematic;
        let ended = before.iter().filter(|(pair, _)| !self.touching.contains_key(pair));
        let present = self.touching.iter().map(|entry| match before.contains_key(entry.0) {
            true => (Phase::Stay, entry),
            false => (Phase::Enter, entry),
        });
        for (phase, (&pair, &owners)) in ended.map(|entry| (Phase::Exit, entry)).chain(present) {
            let sides @ [trigger, other] = parties(pair, owners);
            match phase {
                _ if pair.is_trigger => send_trigger(world, TriggerEvent { phase, trigger, other }),
                Phase::Exit => send_collision(world, bare(phase, sides)),
                Phase::Stay if owners.iter().flatten().all(is_at_rest) => {}
                _ => send_collision(world, CollisionEvent { phase, ..collisions[&pair] }),
            }
        }
    }
}

impl Stage {
    pub(super) fn touching(&self, collisions: &Collisions) -> Touching {
        let solid = collisions.values().map(|event| keys([event.this, event.other], false));
        solid.chain(self.overlaps().map(|sides| keys(sides, true))).collect()
    }

    pub(super) fn collisions(&self) -> Collisions {
        let mut collisions = Collisions::new();
        for event in self.rapier.narrow_phase.contact_pairs().filter_map(|it| self.measure(it)) {
            // An entity can have a collider of each shape.
            (collisions.entry(keys([event.this, event.other], false).0))
                .and_modify(|first| first.impulse += event.impulse)
                .or_insert(event);
        }
        collisions
    }

    fn measure(&self, pair: &ContactPair) -> Option<CollisionEvent> {
        let mut manifolds = pair.solver_manifolds().iter().map(|manifold| &manifold.data);
        let manifold = manifolds.find(|manifold| !manifold.solver_contacts.is_empty())?;
        let sides @ [this, other] = [pair.collider1, pair.collider2].map(|it| self.collider(it).1);
        let solved = pair.solver_manifolds().iter().flat_map(solved_points);
        let points = manifold.solver_contacts.iter().map(|contact| {
            let (first, second) =
                manifold.solver_contact_world_points(contact, &self.rapier.bodies);
            (first + second).convert() / 2.0
        });
        let approach =
            |party: Party| party.body.map_or(Vec3::ZERO, |body| self.approaches[&body.to_bits()]);
        let event = CollisionEvent {
            point: points.sum::<Vec3>() / manifold.solver_contacts.len() as f32,
            // Rapier's vectors lead from the first collider to the second.
            normal: -manifold.normal.convert(),
            impulse: -manifold.normal.convert() * solved.map(|it| it.data.impulse).sum::<f32>(),
            relative_velocity: approach(other) - approach(this),
            ..bare(Phase::Stay, sides)
        };
        Some(if this.collider < other.collider { event } else { event.mirrored() })
    }

    fn overlaps(&self) -> impl Iterator<Item = [Party; 2]> {
        let side = |handle: ColliderHandle| {
            (!self.rapier.colliders[handle].is_sensor(), self.collider(handle).1)
        };
        let pairs = self.rapier.narrow_phase.intersection_pairs();
        pairs.filter(|&(.., overlaps)| overlaps).map(move |(first, second, _)| {
            let mut sides = [side(first), side(second)];
            sides.sort_by_key(|&(is_solid, party)| (is_solid, party.collider));
            sides.map(|(_, party)| party)
        })
    }
}
