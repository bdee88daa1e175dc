//! Brings the transform placements of a unit's objects up to date, by passing each change through the
//! hierarchy. `placement` has the rule for one object.

use std::collections::VecDeque;
use std::mem;

use dotwork_authoring::{Object, ObjectId, Scene};

use crate::TransformUsage as Usage;
use crate::placement::{TransformKind, TransformPlacement};
use crate::unit::BakeUnit;

impl BakeUnit {
    /// Works out the placement of each object whose flags or place have changed, and of those that
    /// this affects in turn. It marks the objects whose placement is new.
    ///
    /// Being carried passes down from parents, and leading passes up from children. The first does
    /// not depend on the second, so the work comes to an end.
    pub(crate) fn place(&mut self, scene: &Scene) {
        let mut objects = mem::take(&mut self.moved);
        objects.extend(self.requested.drain(..).filter(|object| {
            let record = &self.records[object];
            record.requests.combined() != record.placed_usage
        }));
        let mut queue = VecDeque::new();
        objects.into_iter().for_each(|object| self.enqueue(object, &mut queue));
        while let Some(id) = queue.pop_front() {
            let object = scene.object(id);
            let new = object.map(|object| self.placement_of(object)).unwrap_or_default();
            let parent = object.and_then(Object::parent);
            let leader = parent.filter(|_| new.kind == TransformKind::Child);

            let record = self.records.entry(id).or_default();
            (record.is_queued, record.placed_usage) = (false, record.requests.combined());
            let old = mem::replace(&mut record.placement, new);
            let old_leader = mem::replace(&mut record.leader, leader);
            if old != new {
                self.dirty.push(id);
                self.dirty.extend(parent);
            }
            if old.passed_down() != new.passed_down() {
                let children = object.map_or(&[][..], Object::children);
                children.iter().for_each(|&child| self.enqueue(child, &mut queue));
            }
            if old_leader != leader {
                old_leader.into_iter().for_each(|it| self.count_follower(it, -1, &mut queue));
                leader.into_iter().for_each(|it| self.count_follower(it, 1, &mut queue));
            }
        }
    }

    fn enqueue(&mut self, object: ObjectId, queue: &mut VecDeque<ObjectId>) {
        if !mem::replace(&mut self.records.entry(object).or_default().is_queued, true) {
            queue.push_back(object);
        }
    }

    fn count_follower(&mut self, leader: ObjectId, step: isize, queue: &mut VecDeque<ObjectId>) {
        let followers = &mut self.records.entry(leader).or_default().followers;
        let before = mem::replace(followers, followers.saturating_add_signed(step));
        if before == 0 || *followers == 0 {
            self.enqueue(leader, queue);
        }
    }

    /// An object's placement, given those that its parent and children have now.
    fn placement_of(&self, object: &Object) -> TransformPlacement {
        // Game objects are all loaded as section 0.
        let section = if self.keeps_all { 0 } else { object.section() };
        let parent = object.parent().and_then(|parent| self.records.get(&parent));
        let parent = parent.map(|parent| parent.placement);
        let usage = self.usage_of(object, parent.is_some_and(|parent| parent.is_whole));
        let is_apart = self.prefab.is_none() && parent.is_some_and(|it| it.section != section);
        // Only section 0 is sure to be loaded while another is.
        let is_carried = parent.is_some_and(|it| it.carries && (!is_apart || it.section == 0));
        let leads = usage.contains(Usage::HAS_FOLLOWER)
            || self.records.get(&object.id()).is_some_and(|record| record.followers > 0);
        let is_in_baking_only = parent.is_some_and(|parent| parent.is_baking_only);
        TransformPlacement {
            is_apart,
            section,
            ..TransformPlacement::new(usage, is_carried, leads, is_in_baking_only)
        }
    }

    fn usage_of(&self, object: &Object, has_whole_parent: bool) -> Usage {
        let mut usage =
            self.records.get(&object.id()).map_or(Usage::NONE, |it| it.requests.combined());
        if has_whole_parent || self.is_whole && object.parent().is_some() {
            // It stays its parent's child, as a game object does.
            usage = usage.without(Usage::WORLD_SPACE);
        }
        if has_whole_parent || self.is_whole && self.prefab.is_none() {
            usage |= Usage::WHOLE;
        }
        let is_kept = self.keeps_all || self.is_whole || usage.contains(Usage::WHOLE);
        if is_kept || self.prefab.is_some() && object.parent().is_none() {
            usage |= Usage::DYNAMIC | Usage::REQUESTED;
        }
        if object.subscene().is_some() {
            usage |= Usage::RENDERABLE | Usage::REQUESTED;
        }
        usage
    }
}
