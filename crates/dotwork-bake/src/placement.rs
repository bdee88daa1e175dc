//! Which transform components each entity gets, from the usage flags of the whole hierarchy.
//!
//! An object is *carried* if, going up, an ancestor that moves comes before one in world space. A
//! carried entity gets a parent, and so does every object between it and its carrier.

use std::collections::VecDeque;
use std::mem;

use dotwork_authoring::{Object, ObjectId, Pose, Scene};
use dotwork_transform::{LocalTransform, PostTransformMatrix};
use glam::Vec3;

use crate::TransformUsage as Usage;
use crate::unit::BakeUnit;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum TransformKind {
    /// There is no entity.
    #[default]
    Absent,
    /// No transform components.
    Bare,
    /// `LocalToWorld`.
    Static,
    /// And `LocalTransform`, in world space.
    Root,
    /// And `Parent`.
    Child,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct TransformPlacement {
    pub(crate) kind: TransformKind,
    pub(crate) is_baking_only: bool,
    pub(crate) is_whole: bool,
    /// It is in another section than its parent, whose list it joins only when it is loaded.
    pub(crate) is_apart: bool,
    forces_scale_matrix: bool,
    /// Whether its children and additional entities are carried.
    carries: bool,
    section: u32,
}

impl TransformPlacement {
    /// `leads` says that a child or an additional entity follows it.
    fn new(usage: Usage, is_carried: bool, leads: bool, is_in_baking_only: bool) -> Self {
        let kind = match usage {
            _ if usage.contains(Usage::MANUAL_OVERRIDE) => TransformKind::Bare,
            _ if is_carried && (usage.follows() || leads && !usage.stands_apart()) => {
                TransformKind::Child
            }
            _ if usage.contains(Usage::DYNAMIC) => TransformKind::Root,
            _ if usage.intersects(Usage::RENDERABLE | Usage::WORLD_SPACE) => TransformKind::Static,
            _ if usage.contains(Usage::REQUESTED) => TransformKind::Bare,
            _ => TransformKind::Absent,
        };
        Self {
            kind,
            is_baking_only: is_in_baking_only || usage.contains(Usage::BAKING_ONLY),
            is_whole: usage.contains(Usage::WHOLE),
            is_apart: false,
            section: 0,
            forces_scale_matrix: usage.contains(Usage::NON_UNIFORM_SCALE),
            carries: usage.is_carrier() || is_carried && !usage.contains(Usage::WORLD_SPACE),
        }
    }

    /// All that its children's placements depend on.
    fn passed_down(self) -> (bool, bool, bool, u32) {
        (self.carries, self.is_baking_only, self.is_whole, self.section)
    }

    /// The placement of an additional entity of the object that has this one.
    pub(crate) fn of_additional(self, usage: Usage) -> Self {
        Self::new(usage, self.carries, false, self.is_baking_only)
    }

    /// The local transform of an entity at `pose` in its parent.
    pub(crate) fn split(self, pose: Pose) -> (LocalTransform, Option<PostTransformMatrix>) {
        let unscaled = LocalTransform::from_position_rotation(pose.position, pose.rotation);
        if pose.scale == Vec3::splat(pose.scale.x) && !self.forces_scale_matrix {
            (unscaled.with_scale(pose.scale.x), None)
        } else {
            (unscaled, Some(PostTransformMatrix::from_scale(pose.scale)))
        }
    }

    /// The local transform of an entity with no parent that is where `object` is.
    pub(crate) fn split_in_world(
        self,
        object: &Object,
    ) -> (LocalTransform, Option<PostTransformMatrix>) {
        if object.pose().to_matrix() == object.world_matrix() {
            return self.split(object.pose());
        }
        match LocalTransform::decompose(object.world_matrix()) {
            (LocalTransform { position, rotation, scale }, None) => {
                self.split(Pose { position, rotation, scale: Vec3::splat(scale) })
            }
            sheared => sheared,
        }
    }
}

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
