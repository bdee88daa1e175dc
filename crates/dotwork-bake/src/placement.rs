//! Which transform components each entity gets, from the usage flags of the whole hierarchy.
//!
//! An object is *carried* if, going up, an ancestor that moves comes before one in world space. A
//! carried entity gets a parent, and so does every object between it and its carrier.

use dotwork_authoring::{Object, Pose, Scene};
use dotwork_transform::{LocalTransform, PostTransformMatrix};
use glam::Vec3;

use crate::TransformUsage as Usage;
use crate::unit::Unit;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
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
pub(crate) struct Placement {
    pub(crate) kind: Kind,
    pub(crate) is_baking_only: bool,
    /// It is in another section than its parent, whose list it joins only when it is loaded.
    pub(crate) is_apart: bool,
    forces_scale_matrix: bool,
    /// Whether its children and additional entities are carried.
    carries: bool,
}

impl Placement {
    /// `leads` says that a child or an additional entity follows it.
    fn new(usage: Usage, is_carried: bool, leads: bool, is_in_baking_only: bool) -> Self {
        let kind = match usage {
            _ if usage.contains(Usage::MANUAL_OVERRIDE) => Kind::Bare,
            _ if is_carried && (usage.follows() || leads && !usage.stands_apart()) => Kind::Child,
            _ if usage.contains(Usage::DYNAMIC) => Kind::Root,
            _ if usage.intersects(Usage::RENDERABLE | Usage::WORLD_SPACE) => Kind::Static,
            _ if usage.contains(Usage::REQUESTED) => Kind::Bare,
            _ => Kind::Absent,
        };
        Self {
            kind,
            is_baking_only: is_in_baking_only || usage.contains(Usage::BAKING_ONLY),
            is_apart: false,
            forces_scale_matrix: usage.contains(Usage::NON_UNIFORM_SCALE),
            carries: usage.is_carrier() || is_carried && !usage.contains(Usage::WORLD_SPACE),
        }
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

impl Unit {
    /// Works out every placement again if a flag or the hierarchy has changed, and marks the
    /// objects whose placement is new.
    pub(crate) fn place(&mut self, scene: &Scene) {
        for object in self.requested.drain(..) {
            let record = &self.records[&object];
            self.needs_placing |= record.requests.combined() != record.placed_usage;
        }
        if !std::mem::take(&mut self.needs_placing) {
            return;
        }
        let objects = scene.objects();
        let usages: Vec<Usage> = objects.iter().map(|object| self.usage_of(object)).collect();
        let place = |index: usize, leads: bool, placements: &[Placement]| {
            let parent = objects[index].parent_index();
            let is_other = |parent: usize| objects[parent].section() != objects[index].section();
            let is_apart = self.prefab.is_none() && parent.is_some_and(is_other);
            // Only section 0 is sure to be loaded while another is.
            let can_hold = |&parent: &usize| !is_apart || objects[parent].section() == 0;
            let is_carried =
                parent.filter(can_hold).is_some_and(|parent| placements[parent].carries);
            let is_in_baking_only = parent.is_some_and(|parent| placements[parent].is_baking_only);
            Placement {
                is_apart,
                ..Placement::new(usages[index], is_carried, leads, is_in_baking_only)
            }
        };

        // What an object passes down does not depend on whether it leads, which comes from below.
        let mut placements = Vec::with_capacity(objects.len());
        (0..objects.len()).for_each(|index| placements.push(place(index, false, &placements)));
        let mut leads: Vec<bool> =
            usages.iter().map(|it| it.contains(Usage::HAS_FOLLOWER)).collect();
        for index in (0..objects.len()).rev() {
            placements[index] = place(index, leads[index], &placements);
            if let (Kind::Child, Some(parent)) =
                (placements[index].kind, objects[index].parent_index())
            {
                leads[parent] = true;
            }
        }

        for (object, placement) in objects.iter().zip(placements) {
            let record = self.records.entry(object.id()).or_default();
            record.placed_usage = record.requests.combined();
            if std::mem::replace(&mut record.placement, placement) != placement {
                self.dirty.push(object.id());
                self.dirty.extend(object.parent());
            }
        }
    }

    fn usage_of(&self, object: &Object) -> Usage {
        let mut usage =
            self.records.get(&object.id()).map_or(Usage::NONE, |it| it.requests.combined());
        if self.keeps_all || self.prefab.is_some() && object.parent().is_none() {
            usage |= Usage::DYNAMIC | Usage::REQUESTED;
        }
        if object.subscene().is_some() {
            usage |= Usage::RENDERABLE | Usage::REQUESTED;
        }
        usage
    }
}
