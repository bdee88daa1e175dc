//! All that one step leaves for the next. It is plain data, so it can be saved and checked.

use std::collections::{BTreeMap, BTreeSet};

use dotwork_ecs::Data;
use glam::{Quat, Vec3};

use super::colliders::Description;
use super::contacts::Touching;
use super::shapes::Kind;
use super::warm_start::{Grip, Grips, MAX_POINTS};
use crate::Rigidbody;

/// The bits of an entity.
pub(super) type Key = u64;

pub(super) type ColliderKey = (Key, Kind);

/// A position and a rotation.
pub(super) type Place = (Vec3, Quat);

pub(super) fn is_rigid((position, rotation): Place) -> bool {
    position.is_finite() && (rotation.length_squared() - 1.0).abs() < 1e-3
}

#[derive(Data, Clone, Default)]
pub(crate) struct Memory {
    pub(super) gravity: Vec3,
    pub(super) bodies: BTreeMap<Key, Body>,
    pub(super) colliders: BTreeMap<ColliderKey, Description>,
    pub(super) touching: Touching,
    pub(super) grips: Grips,
}

/// A body as it was last read or written. If its entity differs now, the user has changed it.
#[derive(Data, Clone, Copy)]
pub(super) struct Body {
    pub settings: Rigidbody,
    pub place: Place,
    /// For how many seconds it has hardly moved.
    pub still_for: f32,
}

impl Memory {
    /// What is here that no step could have left. Values that are only compared may be anything.
    pub fn flaw(&self) -> Option<&'static str> {
        let is_body =
            |it: &Body| is_rigid(it.place) && (0.0..f32::INFINITY).contains(&it.still_for);
        let is_collider = |it: &Description| {
            it.check().is_ok() && it.body.is_none_or(|body| self.bodies.contains_key(&body))
        };
        let is_contact = |it: &Vec<Grip>| it.len() <= MAX_POINTS && it.iter().all(Grip::is_valid);
        if !self.bodies.values().all(is_body) {
            Some("a body has an impossible pose or sleep timer")
        } else if !self.colliders.values().all(is_collider) {
            Some("a collider has an impossible shape, surface or body")
        } else if !self.grips.values().all(is_contact) {
            Some("a contact has impossible impulses")
        } else {
            None
        }
    }

    /// The entities whose bodies or colliders have come, gone or been changed, and the bodies of
    /// those colliders. Other bodies get their sleep timers from `before`.
    pub(super) fn changes_since(&mut self, before: &Self) -> BTreeSet<Key> {
        let gone = before.bodies.keys().filter(|key| !self.bodies.contains_key(key));
        let mut changed: BTreeSet<Key> = gone.copied().collect();
        for (one, other) in [(&*self, before), (before, &*self)] {
            for (key, collider) in &one.colliders {
                if other.colliders.get(key) != Some(collider) {
                    changed.insert(key.0);
                    changed.extend(collider.body);
                }
            }
        }
        let is_same_gravity = self.gravity == before.gravity;
        for (key, body) in &mut self.bodies {
            let is_same = |old: &&Body| (old.settings, old.place) == (body.settings, body.place);
            match before.bodies.get(key).filter(is_same) {
                Some(old) if is_same_gravity && !changed.contains(key) => {
                    body.still_for = old.still_for;
                }
                _ => _ = changed.insert(*key),
            }
        }
        changed
    }
}
