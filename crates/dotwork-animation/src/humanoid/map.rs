//! Which joint is which bone. Unity's counterpart is `HumanDescription`.

use std::iter;

use super::HumanBone::{self, LeftFoot, LeftHand, RightFoot, RightHand};
use crate::error::require;
use crate::{AnimationError, Skeleton};

const SET_BY_HAND: &str = "name its joint in the avatar's overrides";

/// For each [`HumanBone`], the index of its joint in a skeleton, if it has one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BoneMap([Option<usize>; HumanBone::ALL.len()]);

impl BoneMap {
    /// A map with no bones.
    pub const EMPTY: Self = Self([None; HumanBone::ALL.len()]);

    /// The joint of `bone`.
    pub fn get(&self, bone: HumanBone) -> Option<usize> {
        self.0[bone as usize]
    }

    /// Gives `bone` a joint, or takes it away.
    pub fn set(&mut self, bone: HumanBone, joint: Option<usize>) {
        self.0[bone as usize] = joint;
    }

    /// The bones that have joints, in the order of [`HumanBone::ALL`].
    pub fn iter(&self) -> impl Iterator<Item = (HumanBone, usize)> {
        HumanBone::ALL.iter().filter_map(|&bone| Some((bone, self.get(bone)?)))
    }

    /// Checks that the bones make a body in `skeleton`.
    pub(super) fn check(&self, skeleton: &Skeleton) -> Result<(), AnimationError> {
        let is_missing = |bone: &&HumanBone| bone.is_required() && self.get(**bone).is_none();
        let missing: Vec<&str> =
            HumanBone::ALL.iter().filter(is_missing).map(|bone| bone.name()).collect();
        require(
            missing.is_empty(),
            || format!("the skeleton is not a whole humanoid: it lacks `{}`", missing.join("`, `")),
            "add what is missing, or name the joints in the avatar's overrides",
        )?;
        for (bone, joint) in self.iter() {
            let cause = || format!("`{bone}` is joint {joint}, which the skeleton does not have");
            require(joint < skeleton.joints().len(), cause, SET_BY_HAND)?;
            let name = |joint: usize| skeleton.joints()[joint].name();
            if let Some((first, _)) = self.iter().find(|&(other, at)| other < bone && at == joint) {
                let cause = format!("`{first}` and `{bone}` are both the joint `{}`", name(joint));
                return Err(AnimationError::new(cause, "give each bone a joint of its own"));
            }
            let mut above = iter::successors(bone.parent(), |bone| bone.parent());
            let Some((parent, at)) = above.find_map(|bone| Some((bone, self.get(bone)?))) else {
                continue;
            };
            // Rigs made for inverse kinematics often hang their feet and hands from the root.
            let may_be_detached = matches!(bone, LeftHand | RightHand | LeftFoot | RightFoot);
            require(
                skeleton.is_below(joint, at) || may_be_detached && !skeleton.is_below(at, joint),
                || format!("`{bone}` (`{}`) is not below `{parent}` (`{}`)", name(joint), name(at)),
                SET_BY_HAND,
            )?;
        }
        Ok(())
    }
}
