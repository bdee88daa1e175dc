//! A tree of named joints. Unity's counterpart is the transform hierarchy under an `Animator`.

use std::iter;

use dotwork_macros::Data;
use dotwork_transform::{LocalToWorld, math};
use glam::{Mat4, Quat, Vec3};

use crate::checked::checked_data;
use crate::error::require;
use crate::{AnimationError, JointMatrix, JointPose};

/// One joint of a [`Skeleton`].
#[derive(Data, Clone, Debug, PartialEq)]
pub struct Joint {
    name: String,
    parent: Option<u32>,
    rest: JointPose,
}

impl Joint {
    /// A joint below the one at index `parent`, or a root.
    pub fn new(name: impl Into<String>, parent: Option<usize>, rest: JointPose) -> Self {
        let parent = parent.map(|parent| u32::try_from(parent).unwrap_or(u32::MAX));
        Self { name: name.into(), parent, rest }
    }

    /// The name, which need not be unique.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The index of the parent, which is lower than the joint's own.
    #[inline]
    pub fn parent(&self) -> Option<usize> {
        self.parent.map(|parent| parent as usize)
    }

    /// Where the joint is when nothing moves it.
    pub fn rest(&self) -> JointPose {
        self.rest
    }
}

checked_data! {
    /// Joints, each after its parent. Share one as a `Blob<Skeleton>`.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Skeleton {
        joints: Vec<Joint>,
    }
}

impl Skeleton {
    /// A skeleton of `joints`, which may have several roots.
    pub fn new(joints: Vec<Joint>) -> Result<Self, AnimationError> {
        let skeleton = Self { joints };
        skeleton.check().map(|()| skeleton)
    }

    fn check(&self) -> Result<(), AnimationError> {
        self.joints.iter().enumerate().try_for_each(|(index, joint)| {
            let name = &joint.name;
            require(
                joint.parent().is_none_or(|parent| parent < index),
                || format!("the joint `{name}` does not come after its parent"),
                "list parents first",
            )?;
            require(
                joint.rest.is_finite() && joint.rest.rotation.is_normalized(),
                || format!("the rest pose of the joint `{name}` is not a transform"),
                "use finite numbers and a rotation of unit length",
            )
        })
    }

    /// The joints.
    pub fn joints(&self) -> &[Joint] {
        &self.joints
    }

    /// The index of the first joint called `name`.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.joints.iter().position(|joint| joint.name == name)
    }

    /// The pose with every joint at rest.
    pub fn rest_pose(&self) -> Vec<JointPose> {
        self.joints.iter().map(Joint::rest).collect()
    }

    /// Each joint's matrix in `pose`. Joints beyond the end of `pose` are at rest.
    pub fn matrices(&self, pose: &[JointPose]) -> Vec<JointMatrix> {
        let mut matrices = vec![JointMatrix::default(); self.joints.len()];
        self.write_matrices(pose, &mut matrices);
        matrices
    }

    pub(crate) fn write_matrices(&self, pose: &[JointPose], matrices: &mut [JointMatrix]) {
        for (index, joint) in self.joints.iter().enumerate() {
            let local = pose.get(index).unwrap_or(&joint.rest).to_matrix();
            let under = |parent: usize| math::mul_matrices(&matrices[parent].0, &local);
            matrices[index].0 = joint.parent().map_or(local, under);
        }
    }

    pub(crate) fn write_rest_pose(&self, pose: &mut [JointPose]) {
        pose.iter_mut().zip(&self.joints).for_each(|(local, joint)| *local = joint.rest);
    }

    /// `joint`, its parent, and so on up to a root.
    pub(crate) fn lineage(&self, joint: usize) -> impl Iterator<Item = usize> {
        iter::successors(Some(joint), |&joint| self.joints[joint].parent())
    }

    pub(crate) fn is_below(&self, joint: usize, ancestor: usize) -> bool {
        self.lineage(joint).skip(1).any(|above| above == ancestor)
    }

    /// The matrix of one joint, or the identity for none.
    pub(crate) fn matrix(&self, pose: &[JointPose], joint: Option<usize>) -> Mat4 {
        let lineage = joint.into_iter().flat_map(|joint| self.lineage(joint));
        lineage.fold(Mat4::IDENTITY, |inner, at| math::mul_matrices(&pose[at].to_matrix(), &inner))
    }

    /// The orientation of one joint in the model's space, or the identity for none.
    pub(crate) fn orientation(&self, pose: &[JointPose], joint: Option<usize>) -> Quat {
        let lineage = joint.into_iter().flat_map(|joint| self.lineage(joint));
        lineage.fold(Quat::IDENTITY, |inner, at| math::mul_rotations(pose[at].orientation(), inner))
    }

    /// Moves `joint` to `position` in the model's space.
    pub(crate) fn place(&self, pose: &mut [JointPose], joint: usize, position: Vec3) {
        let parent = LocalToWorld(self.matrix(pose, self.joints[joint].parent()));
        if let Some(local) = parent.inverse_transform_point(position) {
            pose[joint].position = local;
        }
    }

    /// Gives `joint` an orientation in the model's space.
    pub(crate) fn orient(&self, pose: &mut [JointPose], joint: usize, orientation: Quat) {
        let above = self.orientation(pose, self.joints[joint].parent());
        pose[joint].set_orientation(math::mul_rotations(above.conjugate(), orientation));
    }
}
