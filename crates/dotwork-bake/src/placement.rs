//! Which transform components each entity gets, from the usage flags of the whole hierarchy.
//!
//! An object is *carried* if, going up, an ancestor that moves comes before one in world space. A
//! carried entity gets a parent, and so does every object between it and its carrier.

use dotwork_authoring::{Object, Pose};
use dotwork_transform::{LocalTransform, PostTransformMatrix};
use glam::Vec3;

use crate::TransformUsage as Usage;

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
    pub(crate) forces_scale_matrix: bool,
    /// Whether its children and additional entities are carried.
    pub(crate) carries: bool,
    pub(crate) section: u32,
}

impl TransformPlacement {
    /// `leads` says that a child or an additional entity follows it.
    pub(crate) fn new(
        usage: Usage,
        is_carried: bool,
        leads: bool,
        is_in_baking_only: bool,
    ) -> Self {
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
    pub(crate) fn passed_down(self) -> (bool, bool, bool, u32) {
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
