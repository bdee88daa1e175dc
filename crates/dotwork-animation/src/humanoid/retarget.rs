//! Carries a pose from one humanoid to another.
//!
//! In the body's space, each bone turns away from its T-pose as its counterpart does:
//!
//! ```text
//! target = source × inverse(source's T-pose) × target's T-pose
//! ```
//!
//! So a T-pose maps to a T-pose, and since joints only turn, no bone changes its length. The hips
//! alone also move, by the source's movement times the ratio of the hips' heights.

use dotwork_macros::Data;
use dotwork_storage::Blob;
use dotwork_transform::math::{mul_rotations, rotate_vector};
use glam::{Quat, Vec3};

use super::pin::Pin;
use super::{Avatar, HumanBone};
use crate::checked::checked_data;
use crate::error::{REBAKE, require};
use crate::{AnimationError, JointPose, Skeleton};

/// A target joint's counterpart.
#[derive(Data, Clone, Copy, Debug, PartialEq)]
struct JointMapping {
    source: u32,
    /// The part of the formula that follows `source`.
    offset: Quat,
}

/// The hips of one of the two bodies.
#[derive(Data, Clone, Copy, Debug, PartialEq)]
struct Hips {
    joint: u32,
    /// Where they are in the T-pose.
    origin: Vec3,
}

checked_data! {
    /// Turns poses of one [`Avatar`] into poses of another.
    ///
    /// A bone that only the source has still moves those below it. A bone that only the target
    /// has, and every joint that is no bone, keeps its T-pose relative to its parent.
    #[derive(Clone, Debug, PartialEq)]
    pub struct Retargeter {
        source: Blob<Skeleton>,
        target: Blob<Skeleton>,
        t_pose: Vec<JointPose>,
        links: Vec<Option<JointMapping>>,
        /// From the source model's space to the target's.
        turn: Quat,
        source_hips: Hips,
        target_hips: Hips,
        hip_ratio: f32,
        pins: Vec<Pin>,
    }
}

impl Retargeter {
    /// Prepares to carry poses from `source` to `target`.
    pub fn new(source: &Avatar, target: &Avatar) -> Self {
        let turn = mul_rotations(target.facing(), source.facing().conjugate());
        let in_t_pose = |avatar: &Avatar, joint: usize| {
            avatar.skeleton().orientation(&avatar.t_pose, Some(joint))
        };
        let mut links = vec![None; target.t_pose.len()];
        for (bone, joint) in target.bones().iter() {
            links[joint] = source.bones().get(bone).map(|counterpart| {
                let theirs = mul_rotations(turn, in_t_pose(source, counterpart));
                let offset = mul_rotations(theirs.conjugate(), in_t_pose(target, joint));
                JointMapping { source: counterpart as u32, offset }
            });
        }
        let hips = |avatar: &Avatar| Hips {
            joint: avatar.joint(HumanBone::Hips) as u32,
            origin: avatar.position(&avatar.t_pose, HumanBone::Hips),
        };
        Self {
            source: source.skeleton().clone(),
            target: target.skeleton().clone(),
            t_pose: target.t_pose.clone(),
            links,
            turn,
            source_hips: hips(source),
            target_hips: hips(target),
            hip_ratio: target.hip_height() / source.hip_height(),
            pins: target.pins.clone(),
        }
    }

    fn check(&self) -> Result<(), AnimationError> {
        let (sources, targets) = (self.source.joints().len(), self.target.joints().len());
        let linked = self.links.iter().flatten().map(|link| link.source);
        let pinned = self.pins.iter().flat_map(|pin| [pin.joint, pin.anchor]);
        let fits = [self.t_pose.len(), self.links.len()] == [targets; 2]
            && linked.chain([self.source_hips.joint]).all(|joint| (joint as usize) < sources)
            && pinned.chain([self.target_hips.joint]).all(|joint| (joint as usize) < targets);
        require(fits, || "a retargeter does not fit its skeletons".to_owned(), REBAKE)
    }

    /// The skeleton that poses come from.
    pub fn source(&self) -> &Blob<Skeleton> {
        &self.source
    }

    /// The skeleton that poses go to.
    pub fn target(&self) -> &Blob<Skeleton> {
        &self.target
    }

    pub(crate) fn target_hips(&self) -> usize {
        self.target_hips.joint as usize
    }

    /// Notes in `channels` which parts of each target joint's pose follow the source.
    #[cfg(feature = "bake")]
    pub(crate) fn mark_channels(&self, channels: &mut [crate::pose::Channels]) {
        channels.iter_mut().zip(&self.links).for_each(|(it, link)| it.rotation |= link.is_some());
        for joint in self.pins.iter().map(|pin| pin.joint).chain([self.target_hips.joint]) {
            channels[joint as usize].position = true;
        }
    }

    /// The same for a target with the same joints, which stay at its rest unless they follow the
    /// source.
    #[cfg(feature = "bake")]
    pub(crate) fn refitted(&self, target: &Blob<Skeleton>) -> Self {
        Self { target: target.clone(), t_pose: target.rest_pose(), ..self.clone() }
    }

    /// The target's version of the source's `pose`.
    ///
    /// # Panics
    ///
    /// If `pose` does not have one element for each joint of the source.
    #[track_caller]
    pub fn retarget(&self, pose: &[JointPose]) -> Vec<JointPose> {
        let (given, joints) = (pose.len(), self.source.joints().len());
        assert!(given == joints, "a pose of {given} joints was given for a skeleton of {joints}");
        let mut result = self.t_pose.clone();
        self.write(pose, &mut result, &mut Vec::new());
        result
    }

    /// `orientations` is scratch space: the source's joints in its model's space, then the target's.
    pub(crate) fn write(
        &self,
        source: &[JointPose],
        target: &mut [JointPose],
        orientations: &mut Vec<Quat>,
    ) {
        orientations.clear();
        for (joint, local) in self.source.joints().iter().zip(source) {
            let above = joint.parent().map_or(self.turn, |parent| orientations[parent]);
            orientations.push(mul_rotations(above, local.orientation()));
        }
        target.copy_from_slice(&self.t_pose);
        let first = orientations.len();
        for ((joint, local), link) in self.target.joints().iter().zip(&mut *target).zip(&self.links)
        {
            let above = joint.parent().map_or(Quat::IDENTITY, |at| orientations[first + at]);
            if let Some(link) = link {
                let wanted = mul_rotations(orientations[link.source as usize], link.offset);
                local.set_orientation(mul_rotations(above.conjugate(), wanted));
            }
            orientations.push(mul_rotations(above, local.orientation()));
        }

        let hips = self.source.matrix(source, Some(self.source_hips.joint as usize)).w_axis;
        let movement = rotate_vector(self.turn, hips.truncate() - self.source_hips.origin);
        let position = self.target_hips.origin + movement * self.hip_ratio;
        self.target.place(target, self.target_hips.joint as usize, position);
        self.pins.iter().for_each(|pin| pin.apply(&self.target, target));
    }
}
