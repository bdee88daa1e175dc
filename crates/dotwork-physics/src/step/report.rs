//! Turns the pairs that touch into events, by comparing them with the last step's.

use std::mem;

use dotwork_ecs::{Entity, World};
use glam::Vec3;
use rapier3d::math::Vector;

use super::Step;
use super::islands::Islands;
use super::manifolds::Manifold;
use crate::geometry::{CONTACT_MARGIN, Convert};
use crate::simulation::Contact;
use crate::{CollisionEvent, JointBreakEvent, Party, Phase, TriggerEvent};

/// An event that has yet to be put in order.
enum Notice {
    Collision(CollisionEvent),
    Trigger(TriggerEvent),
}

impl Notice {
    /// Exits come first, and otherwise the order is that of the entities.
    fn order(&self) -> (bool, [Entity; 2]) {
        let (phase, parties) = match self {
            Self::Collision(it) => (it.phase, [it.this, it.other]),
            Self::Trigger(it) => (it.phase, [it.trigger, it.other]),
        };
        (phase != Phase::Exit, entities(&parties))
    }

    fn send(self, world: &mut World) {
        match self {
            Self::Collision(event) => {
                world.send(event);
                #[cfg(feature = "behaviour-runtime")]
                crate::callbacks::tell_of_collision(world, event);
            }
            Self::Trigger(event) => {
                world.send(event);
                #[cfg(feature = "behaviour-runtime")]
                crate::callbacks::tell_of_trigger(world, event);
            }
        }
    }
}

pub(super) fn send_break(world: &mut World, event: JointBreakEvent) {
    world.send(event);
    #[cfg(feature = "behaviour-runtime")]
    crate::callbacks::tell_of_break(world, event);
}

fn entities(parties: &[Party; 2]) -> [Entity; 2] {
    parties.map(|party| party.collider)
}

/// A collision with nothing measured.
fn bare(phase: Phase, [this, other]: [Party; 2]) -> CollisionEvent {
    let [point, normal, impulse, relative_velocity] = [Vec3::ZERO; 4];
    CollisionEvent { phase, this, other, point, normal, impulse, relative_velocity }
}

impl Step<'_> {
    /// Sends the step's collision and trigger events. `found` has the overlaps of the colliders that
    /// are awake.
    pub(super) fn send_events(
        &mut self,
        world: &mut World,
        found: Vec<[Party; 2]>,
        islands: &Islands,
        falls_asleep: &[bool],
    ) {
        let before = mem::take(&mut self.simulation.memory.overlaps);
        let overlaps = self.with_resting_overlaps(found, &before);
        let mut notices = Vec::with_capacity(self.manifolds.len() + overlaps.len());
        self.compare(&before, &overlaps, |phase, [trigger, other], _| {
            notices.push(Notice::Trigger(TriggerEvent { phase, trigger, other }));
        });
        self.simulation.memory.overlaps = overlaps;

        let old_contacts = self.simulation.memory.contacts.iter().filter(|it| it.is_touching);
        let mut before: Vec<[Party; 2]> = old_contacts.map(Contact::parties).collect();
        before.dedup();
        let pairs =
            self.manifolds.chunk_by(|a, b| a.contact.key.colliders == b.contact.key.colliders);
        let pairs: Vec<&[Manifold]> =
            pairs.filter(|pair| pair.iter().any(|it| it.contact.is_touching)).collect();
        let touching: Vec<[Party; 2]> = pairs.iter().map(|it| it[0].contact.parties()).collect();
        self.compare(&before, &touching, |phase, parties, index| match phase {
            Phase::Exit => notices.push(Notice::Collision(bare(phase, parties))),
            Phase::Stay if falls_asleep[islands.of_ends(pairs[index][0].actors)] => {}
            _ => notices.push(Notice::Collision(self.measure(phase, pairs[index]))),
        });

        notices.sort_by_key(Notice::order);
        notices.into_iter().for_each(|notice| notice.send(world));
    }

    /// Adds the old overlaps that nothing can have changed, and sorts them all.
    fn with_resting_overlaps(
        &self,
        mut found: Vec<[Party; 2]>,
        before: &[[Party; 2]],
    ) -> Vec<[Party; 2]> {
        let is_at_rest = |party: &Party| {
            !self.simulation.memory.edited.contains(&party.collider)
                && party.body.is_none_or(|body| !self.actor_of.contains_key(&body))
        };
        found.extend(before.iter().filter(|parties| parties.iter().all(is_at_rest)));
        found.sort_by_key(entities);
        found.dedup_by_key(|parties| entities(parties));
        found
    }

    /// Walks two sorted lists of pairs, and tells of each pair's phase and its index in `now`.
    ///
    /// A pair ends and begins again if a collider has passed to another body, so that each body hears
    /// of both. It also does if a collider has been switched off and on.
    fn compare(
        &self,
        before: &[[Party; 2]],
        now: &[[Party; 2]],
        mut tell: impl FnMut(Phase, [Party; 2], usize),
    ) {
        let renewed = &self.simulation.memory.renewed;
        let mut before = before.iter().peekable();
        for (index, parties) in now.iter().enumerate() {
            let mut phase = Phase::Enter;
            while let Some(old) = before.next_if(|old| entities(old) <= entities(parties)) {
                match old == parties && !old.iter().any(|it| renewed.contains(&it.collider)) {
                    true => phase = Phase::Stay,
                    false => tell(Phase::Exit, *old, index),
                }
            }
            tell(phase, *parties, index);
        }
        before.for_each(|old| tell(Phase::Exit, *old, now.len()));
    }

    /// Sums up the manifolds between the colliders of two entities.
    fn measure(&self, phase: Phase, manifolds: &[Manifold]) -> CollisionEvent {
        let (mut sum, mut count, mut impulse) = (Vector::ZERO, 0.0, Vector::ZERO);
        let (mut normal, mut strongest) = (Vector::ZERO, -1.0);
        for manifold in manifolds.iter().filter(|manifold| manifold.contact.is_touching) {
            let mut total = 0.0;
            for (index, point) in manifold.contact.points().iter().enumerate() {
                if point.distance < CONTACT_MARGIN || point.total > 0.0 {
                    (sum, count) = (sum + self.point_of_impact(manifold, index), count + 1.0);
                    total += point.total;
                }
            }
            // A manifold's normal leads from the first collider to the second.
            impulse -= manifold.normal * total;
            if total > strongest {
                (normal, strongest) = (-manifold.normal, total);
            }
        }
        let [this, other] = manifolds[0].actors.map(|actor| {
            actor.map_or(Vector::ZERO, |actor| self.actors[actor as usize].start.velocity)
        });
        CollisionEvent {
            point: (sum / count).convert(),
            normal: normal.convert(),
            impulse: impulse.convert(),
            relative_velocity: (other - this).convert(),
            ..bare(phase, manifolds[0].contact.parties())
        }
    }

    /// Of two colliders that were apart when the step began, the immovable one shows where they met.
    fn point_of_impact(&self, manifold: &Manifold, index: usize) -> Vector {
        if !manifold.is_predicted {
            return manifold.positions[index];
        }
        let sides = manifold.slots.map(|slot| self.side(slot));
        let struck = usize::from(sides[0].is_dynamic());
        *sides[struck].pose * manifold.contact.points[index].positions[struck].convert()
    }
}
