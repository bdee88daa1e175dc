//! Reads the simulation from the saves of release 0.1.0, which held every body and collider.
//!
//! These types repeat that release's, field for field, and must not change.

use std::collections::{BTreeMap, BTreeSet};

use dotwork_ecs::{BoxError, Data, Entity, World};
use glam::Vec3;

use crate::geometry::{Place, ShapeKind, Solid, canonical};
use crate::layers::Membership;
use crate::mirror::{BodyRecord, ColliderRecord, Mirror, Record};
use crate::simulation::{Contact, ContactKey, Island, MAX_POINTS, Memory, Motion, Point, Sleepers};
use crate::{Party, PhysicsMaterial, Rigidbody};

pub(super) const PART: &str = "physics";

/// That release's impulses are for one of this many substeps.
const SUBSTEPS: f32 = 8.0;
const SECONDS_TO_SLEEP: f32 = 0.5;

/// The bits of an entity.
type Key = u64;

#[derive(Data)]
pub(crate) struct Stored {
    gravity: Vec3,
    memory: OldMemory,
}

#[derive(Data)]
struct OldMemory {
    /// As of the last step.
    gravity: Vec3,
    bodies: BTreeMap<Key, Body>,
    colliders: BTreeMap<(Key, Kind), Description>,
    touching: BTreeMap<Pair, [Option<Key>; 2]>,
    grips: BTreeMap<[(Key, Kind); 2], Vec<Grip>>,
}

#[derive(Data)]
struct Body {
    settings: Rigidbody,
    place: Place,
    still_for: f32,
}

#[derive(Data, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Box,
    Sphere,
    Capsule,
}

#[derive(Data)]
struct Description {
    body: Option<Key>,
    is_trigger: bool,
    solid: OldSolid,
    friction: f32,
    bounciness: f32,
}

#[derive(Data)]
struct OldSolid {
    half_extents: Vec3,
    radius: f32,
    place: Place,
}

#[derive(Data, PartialEq, Eq, PartialOrd, Ord)]
struct Pair {
    colliders: [Key; 2],
    is_trigger: bool,
}

/// What one contact point did to the first collider of its pair.
#[derive(Data)]
struct Grip {
    position: Vec3,
    total: f32,
    push: f32,
    friction: Vec3,
    twist: f32,
}

impl From<Kind> for ShapeKind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Box => Self::Box,
            Kind::Sphere => Self::Sphere,
            Kind::Capsule => Self::Capsule,
        }
    }
}

pub(super) fn check(_: &World, stored: Option<Stored>) -> Result<Option<Stored>, BoxError> {
    let Some(Stored { gravity, memory }) = &stored else { return Ok(None) };
    let is_timer = |body: &Body| (0.0..f32::INFINITY).contains(&body.still_for);
    if !gravity.is_finite() {
        Err(super::damaged("gravity is not finite"))
    } else if !(memory.records().values().all(Record::is_valid)
        && memory.bodies.values().all(is_timer))
    {
        Err(super::damaged("a body or a collider has an impossible value"))
    } else if !memory.contacts().iter().all(Contact::is_valid) {
        Err(super::damaged("a contact has impossible impulses"))
    } else {
        Ok(stored)
    }
}

fn parties(pair: &Pair, owners: &[Option<Key>; 2]) -> [Party; 2] {
    [0, 1].map(|side| Party {
        collider: Entity::from_bits(pair.colliders[side]),
        body: owners[side].map(Entity::from_bits),
    })
}

impl Stored {
    /// `mirror` must agree with the loaded components.
    pub(super) fn migrate(self, mirror: &Mirror) -> super::Stored {
        let Self { gravity, memory: old } = self;
        let mut records = old.records();
        mirror.entities().into_iter().for_each(|entity| _ = records.entry(entity).or_default());
        let triggers = old.touching.iter().filter(|(pair, _)| pair.is_trigger);
        let mut overlaps: Vec<_> = triggers.map(|(pair, owners)| parties(pair, owners)).collect();
        overlaps.sort_by_key(|parties| parties.map(|party| party.collider));

        let (mut memory, mut sleepers) =
            (Memory { overlaps, ..Memory::default() }, Sleepers::default());
        let timer = |body: Entity| old.bodies.get(&body.to_bits()).map_or(0.0, |it| it.still_for);
        for island in old.islands() {
            let is_drowsy = |&body: &Entity| timer(body) >= SECONDS_TO_SLEEP;
            if gravity == old.gravity && island.bodies.iter().all(is_drowsy) {
                sleepers.add(island);
                continue;
            }
            memory.contacts.extend(island.contacts);
            for body in island.bodies {
                let at_rest = Motion::at_rest(canonical(old.bodies[&body.to_bits()].place), false);
                memory.awake.insert(body, Motion { still_for: timer(body), ..at_rest });
            }
        }
        // A kinematic body's overlaps were found before its last move.
        for (&key, body) in old.bodies.iter().filter(|(_, body)| body.settings.is_kinematic) {
            memory
                .awake
                .insert(Entity::from_bits(key), Motion::at_rest(canonical(body.place), false));
        }
        let (outdated, sleepers) = (records.into_iter().collect(), sleepers.freeze());
        super::Stored { gravity, outdated, sleepers, memory, ..super::Stored::default() }
    }
}

impl OldMemory {
    fn records(&self) -> BTreeMap<Entity, Record> {
        let mut records = BTreeMap::<Entity, Record>::new();
        for (&key, &Body { settings, place, .. }) in &self.bodies {
            let body = BodyRecord { settings, place: canonical(place) };
            records.entry(Entity::from_bits(key)).or_default().body = Some(Box::new(body));
        }
        for (&(key, kind), old) in &self.colliders {
            let OldSolid { half_extents, radius, place } = old.solid;
            records.entry(Entity::from_bits(key)).or_default().colliders.push(ColliderRecord {
                kind: kind.into(),
                body: old.body.map(Entity::from_bits),
                solid: Solid { half_extents, radius, place: canonical(place) },
                mesh: None,
                is_trigger: old.is_trigger,
                material: PhysicsMaterial::new(old.friction, old.bounciness),
                membership: Membership::default(),
            });
        }
        records
    }

    /// They have no normals, so the next step finds their points anew and takes only the impulses.
    fn contacts(&self) -> Vec<Contact> {
        let solid = self.touching.iter().filter(|(pair, _)| !pair.is_trigger);
        let kinds = [Kind::Box, Kind::Sphere, Kind::Capsule];
        let mut contacts = Vec::new();
        for (pair, owners) in solid {
            let sides = parties(pair, owners);
            let touching = |kinds: [Kind; 2]| {
                let (colliders, kinds) = (sides.map(|it| it.collider), kinds.map(ShapeKind::from));
                let key = ContactKey { colliders, kinds, piece: 0 };
                Contact { is_touching: true, ..Contact::new(key, sides.map(|it| it.body)) }
            };
            let count = contacts.len();
            for [first, second] in kinds.into_iter().flat_map(|a| kinds.map(|b| [a, b])) {
                // Grips that were kept in the other order are on the wrong collider, and are left out.
                let key = [(pair.colliders[0], first), (pair.colliders[1], second)];
                let grips = self.grips.get(&key);
                contacts.extend(grips.map(|grips| with_grips(touching([first, second]), grips)));
            }
            if contacts.len() == count {
                contacts.push(touching([Kind::Box; 2]));
            }
        }
        contacts
    }

    /// The dynamic bodies, grouped by the contacts between them.
    fn islands(&self) -> Vec<Island> {
        let is_dynamic = |body: &Entity| {
            self.bodies.get(&body.to_bits()).is_some_and(|body| !body.settings.is_kinematic)
        };
        let ends = |contact: &Contact| contact.bodies.into_iter().flatten().filter(is_dynamic);
        let mut contacts_of = BTreeMap::<Entity, Vec<Contact>>::new();
        for contact in self.contacts() {
            ends(&contact).for_each(|body| contacts_of.entry(body).or_default().push(contact));
        }
        let (mut islands, mut placed) = (Vec::new(), BTreeSet::new());
        for first in self.bodies.keys().copied().map(Entity::from_bits).filter(is_dynamic) {
            let (mut island, mut open) = (Island::default(), vec![first]);
            while let Some(body) = open.pop() {
                if placed.insert(body) {
                    island.bodies.push(body);
                    for contact in contacts_of.remove(&body).unwrap_or_default() {
                        open.extend(ends(&contact));
                        island
                            .contacts
                            .extend((ends(&contact).next() == Some(body)).then_some(contact));
                    }
                }
            }
            islands.extend((!island.bodies.is_empty()).then_some(island));
        }
        islands
    }
}

fn with_grips(mut contact: Contact, grips: &[Grip]) -> Contact {
    for grip in grips.iter().take(MAX_POINTS) {
        (contact.friction, contact.twist) = (grip.friction * SUBSTEPS, grip.twist * SUBSTEPS);
        let (positions, total, push) = ([grip.position; 2], grip.total, grip.push * SUBSTEPS);
        contact.push(Point { positions, distance: 0.0, total, push });
    }
    contact
}
