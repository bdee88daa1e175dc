//! Finds what each awake collider is close to: the contacts of the dynamic ones, and the overlaps
//! with triggers of all.

use dotwork_ecs::Scheduler;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::query::intersection_test;

use super::Step;
use super::actors::{AwakeCollider, Side};
use super::manifolds::{Manifold, Scratch};
use crate::Party;
use crate::geometry::Surroundings;

/// How many awake colliders one job looks at.
const COLLIDERS_PER_JOB: usize = 32;

#[derive(Default)]
struct Found {
    manifolds: Vec<Manifold>,
    overlaps: Vec<[Party; 2]>,
    /// For the slots whose static neighbours had to be searched for.
    surroundings: Vec<(u32, Surroundings)>,
}

/// The trigger comes first, or of two triggers the lower entity.
pub(super) fn overlap_of(this: &Side<'_>, other: &Side<'_>) -> [Party; 2] {
    let mut colliders = [this.collider, other.collider];
    colliders.sort_by_key(|collider| (!collider.is_trigger, collider.key));
    colliders.map(|collider| collider.party())
}

impl Step<'_> {
    /// Whether their bodies and layers let them meet.
    #[inline]
    pub(super) fn may_meet(&self, this: &Side<'_>, other: &Side<'_>) -> bool {
        this.collider.body != other.collider.body
            && this.collider.membership.meets(other.collider.membership, &self.matrices)
    }

    /// Whether they may meet, and are close enough to.
    #[inline]
    pub(super) fn can_meet(&self, this: &Side<'_>, other: &Side<'_>) -> bool {
        this.bounds.intersects(other.bounds) && self.may_meet(this, other)
    }

    /// Whether a joint keeps their bodies from colliding.
    #[inline]
    pub(super) fn are_joined(&self, this: &Side<'_>, other: &Side<'_>) -> bool {
        let (Some(a), Some(b)) = (this.collider.body, other.collider.body) else { return false };
        self.joined.binary_search(&[a.min(b), a.max(b)]).is_ok()
    }

    /// Fills in the manifolds, and gives the overlaps that awake colliders have, in no order.
    pub(super) fn find_pairs(&mut self, scheduler: &Scheduler) -> Vec<[Party; 2]> {
        let mut parts = Vec::new();
        parts.resize_with(self.awake_colliders.len().div_ceil(COLLIDERS_PER_JOB), Found::default);
        scheduler.for_each_slice(&mut parts, 1, |number, part| {
            let (mut scratch, found) = (Scratch::default(), &mut part[0]);
            let colliders = self.awake_colliders[number * COLLIDERS_PER_JOB..].iter();
            found.manifolds.reserve(colliders.len().min(COLLIDERS_PER_JOB));
            for awake in colliders.take(COLLIDERS_PER_JOB) {
                self.search_around(awake, &mut scratch, found);
            }
        });
        let all = parts.iter().flat_map(|part| &part.manifolds);
        let mut order: Vec<_> = all.map(|manifold| (manifold.contact.key, manifold)).collect();
        order.sort_unstable_by_key(|&(key, _)| key);
        self.manifolds = order.into_iter().map(|(_, manifold)| *manifold).collect();
        for &(slot, found) in parts.iter().flat_map(|part| &part.surroundings) {
            match &mut self.simulation.mirror.collider_mut(slot).surroundings {
                Some(known) => **known = found,
                unknown => *unknown = Some(Box::new(found)),
            }
        }
        parts.into_iter().flat_map(|part| part.overlaps).collect()
    }

    fn search_around(&self, awake: &AwakeCollider, scratch: &mut Scratch, found: &mut Found) {
        let (this, mirror) = (self.side(awake.slot), &self.simulation.mirror);
        let first = found.manifolds.len();
        let mut visit = |slot: u32| {
            let other = self.side(slot);
            if !self.can_meet(&this, &other) {
                return;
            }
            // If both look, the one with the lower key does the work.
            let is_first = this.collider.key < other.collider.key;
            if this.collider.is_trigger || other.collider.is_trigger {
                if (is_first || other.collider.awake_index.is_none()) && overlap(&this, &other) {
                    found.overlaps.push(overlap_of(&this, &other));
                }
            } else if this.is_dynamic()
                && (is_first || !other.is_dynamic())
                && !self.are_joined(&this, &other)
            {
                self.collide(this, other, scratch, &mut found.manifolds);
            }
        };
        mirror.body_tree.for_each_near(this.bounds, &mut visit);
        if this.collider.body.is_some() {
            let known = this.collider.surroundings.as_deref();
            let renewed = mirror.static_tree.for_each_near_again(this.bounds, known, visit);
            found.surroundings.extend(renewed.map(|it| (awake.slot, it)));
        }
        self.hide_seams(awake.slot, &mut found.manifolds, first);
    }
}

fn overlap(this: &Side<'_>, other: &Side<'_>) -> bool {
    // Which of the two looks depends on which is awake, and the answer must not.
    let [a, b] = if this.collider.key < other.collider.key { [this, other] } else { [other, this] };
    intersection_test(a.pose, &*a.collider.shape, b.pose, &*b.collider.shape)
        .is_ok_and(|test| test.intersecting)
}
