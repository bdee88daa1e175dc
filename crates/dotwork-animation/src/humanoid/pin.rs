//! Keeps a hand or a foot at the end of its limb, in rigs where the hierarchy does not.

use dotwork_macros::Data;
use dotwork_transform::LocalToWorld;
use glam::Vec3;

use crate::{JointPose, Skeleton};

/// Ties a hand or foot to the end of its limb, when it is not the limb's child.
#[derive(Data, Clone, Copy, Debug, PartialEq)]
pub(super) struct Pin {
    pub joint: u32,
    pub anchor: u32,
    /// The joint's position in the anchor's space.
    offset: Vec3,
}

impl Pin {
    pub fn new(
        skeleton: &Skeleton,
        pose: &[JointPose],
        joint: usize,
        anchor: usize,
    ) -> Option<Self> {
        let [end, limb] = [joint, anchor].map(|at| LocalToWorld(skeleton.matrix(pose, Some(at))));
        let offset = limb.inverse_transform_point(end.position())?;
        Some(Self { joint: joint as u32, anchor: anchor as u32, offset })
    }

    pub fn joint(&self) -> usize {
        self.joint as usize
    }

    pub fn apply(&self, skeleton: &Skeleton, pose: &mut [JointPose]) {
        let anchor = LocalToWorld(skeleton.matrix(pose, Some(self.anchor as usize)));
        skeleton.place(pose, self.joint as usize, anchor.transform_point(self.offset));
    }
}
