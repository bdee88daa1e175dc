//! Holds still the bodies that have hardly moved for a while, so that they neither creep nor stamp
//! their components.
//!
//! Sleepers go through the solver like the rest, and the result is dropped. So whatever hits one
//! meets its true mass in that very step.

use std::collections::{BTreeMap, BTreeSet};

use super::Stage;
use super::convert::Convert;
use super::memory::{Body, Key, Memory};

const SECONDS_TO_SLEEP: f32 = 0.5;
/// In metres per second.
const SLOW: f32 = 0.05;
/// In radians per second.
const SLOW_SPIN: f32 = 0.1;

/// Whether it would sleep if all that it touches did.
pub(super) fn is_drowsy(body: &Body) -> bool {
    body.still_for >= SECONDS_TO_SLEEP
}

impl Memory {
    /// Advances the sleep timers by a step that has been solved, and gives the bodies that sleep.
    pub(super) fn settle(
        &mut self,
        stage: &Stage,
        before: &Self,
        changed: &BTreeSet<Key>,
        seconds: f32,
    ) -> BTreeSet<Key> {
        for (key, body) in &mut self.bodies {
            let solved = &stage.rapier.bodies[stage.bodies[key]];
            // Being pushed out of an overlap moves a body without giving it speed.
            let is_slow = solved.translation().convert().distance(body.place.0) < SLOW * seconds
                && solved.linvel().length() < SLOW
                && solved.angvel().length() < SLOW_SPIN;
            body.still_for = match is_slow || body.settings.is_kinematic {
                true => (body.still_for + seconds).min(SECONDS_TO_SLEEP),
                false => 0.0,
            };
        }

        // The last step's pairs count too: what has just gone may have been a support.
        let pairs = before.touching.iter().chain(&self.touching).filter(|it| !it.0.is_trigger);
        let mut neighbours = BTreeMap::<Key, Vec<Key>>::new();
        for (pair, owners) in pairs {
            let mut involved = pair.colliders.iter().chain(owners.iter().flatten());
            let is_disturbed = involved.any(|key| changed.contains(key));
            let dynamic = owners.map(|owner| {
                let body = self.bodies.get_mut(&owner?).filter(|it| !it.settings.is_kinematic)?;
                if is_disturbed {
                    body.still_for = 0.0;
                }
                owner
            });
            if let [Some(first), Some(second)] = dynamic {
                neighbours.entry(first).or_default().push(second);
                neighbours.entry(second).or_default().push(first);
            }
        }

        let (drowsy, mut awake): (Vec<Key>, Vec<Key>) =
            self.bodies.keys().partition(|key| is_drowsy(&self.bodies[key]));
        let mut sleepers = BTreeSet::from_iter(drowsy);
        while let Some(key) = awake.pop() {
            awake.extend(
                neighbours.get(&key).into_iter().flatten().filter(|it| sleepers.remove(it)),
            );
        }
        sleepers
    }
}
