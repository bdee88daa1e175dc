//! A skeleton understood as a humanoid. Unity's counterpart is `Avatar`.
//!
//! The *body's space* has +X to its right, +Y up and +Z forward, whichever way the model has them.

use dotwork_storage::Blob;
use dotwork_transform::math::{self, mul_rotations, rotate_vector};
use glam::{Quat, Vec3};

use super::HumanBone::{self, *};
use super::bone::{Limb, Side};
use super::retarget::Pin;
use super::{BoneMap, retarget};
use crate::error::require;
use crate::{AnimationError, JointPose, Skeleton};

/// The cosines within which a body's up and right count as an axis of the model. A stooped or
/// slightly turned rest pose should not tilt everything that it plays.
const UP_SNAP: f32 = 0.8;
const RIGHT_SNAP: f32 = 0.95;

/// The heights of the lowest joint, in leg lengths, at which a body stands on the model's floor.
const ON_THE_FLOOR: std::ops::Range<f32> = -0.15..0.35;

/// A skeleton with its bones named, its facing known and its T-pose worked out.
#[derive(Clone, Debug)]
pub struct Avatar {
    skeleton: Blob<Skeleton>,
    bones: BoneMap,
    pub(super) t_pose: Vec<JointPose>,
    facing: Quat,
    hip_height: f32,
    pub(super) pins: Vec<Pin>,
}

impl Avatar {
    /// The avatar of a skeleton, with its bones found by [`BoneMap::automatic`].
    pub fn automatic(skeleton: &Blob<Skeleton>) -> Result<Self, AnimationError> {
        Self::new(skeleton, BoneMap::automatic(skeleton, &[]))
    }

    /// The avatar of a skeleton that stands in its rest pose, with its limbs in any position.
    pub fn new(skeleton: &Blob<Skeleton>, bones: BoneMap) -> Result<Self, AnimationError> {
        Self::with_example(skeleton, bones, &[])
    }

    /// Like [`new`](Self::new), given an `example` of the body standing, such as the first frame
    /// of a clip. Motion capture needs it: the rest pose of such a skeleton usually has its hips
    /// at the origin, which says nothing of the floor, and sometimes is no human pose at all.
    pub fn with_example(
        skeleton: &Blob<Skeleton>,
        bones: BoneMap,
        example: &[JointPose],
    ) -> Result<Self, AnimationError> {
        bones.check(skeleton)?;
        let (facing, hip_height, pins) = (Quat::IDENTITY, 0.0, Vec::new());
        let rest = skeleton.rest_pose();
        let mut avatar =
            Self { skeleton: skeleton.clone(), bones, t_pose: rest, facing, hip_height, pins };
        let example = Some(example).filter(|example| example.len() == avatar.t_pose.len());
        if let Some(example) = example
            && !avatar.is_standing(&avatar.t_pose)
            && avatar.is_standing(example)
        {
            avatar.t_pose = example.to_vec();
        }
        avatar.check_lengths()?;
        avatar.facing = avatar.find_facing();
        avatar.pin_detached_ends();
        for side in Side::BOTH {
            avatar.straighten(Limb::Arm.bones(side), side.pick(Vec3::NEG_X, Vec3::X));
            avatar.straighten_leg(side);
        }
        avatar.stand_on_the_floor(example);
        require(
            avatar.hip_height.is_normal() && avatar.t_pose.iter().all(JointPose::is_finite),
            || "the skeleton is too large or too small to measure".to_owned(),
            "scale it to metres",
        )?;
        Ok(avatar)
    }

    /// The skeleton.
    pub fn skeleton(&self) -> &Blob<Skeleton> {
        &self.skeleton
    }

    /// Which joint is which bone.
    pub fn bones(&self) -> &BoneMap {
        &self.bones
    }

    /// The pose with the arms straight out to the sides and the legs straight down.
    pub fn t_pose(&self) -> &[JointPose] {
        &self.t_pose
    }

    /// The rotation that takes +Y to the body's up and +Z to its front, in the model's space.
    pub fn facing(&self) -> Quat {
        self.facing
    }

    /// The height of the hips above the floor in the T-pose, in the model's units.
    pub fn hip_height(&self) -> f32 {
        self.hip_height
    }

    pub(super) fn joint(&self, required: HumanBone) -> usize {
        self.bones.get(required).expect("required bones are checked first")
    }

    pub(super) fn position(&self, pose: &[JointPose], bone: HumanBone) -> Vec3 {
        self.skeleton.matrix(pose, Some(self.joint(bone))).w_axis.truncate()
    }

    fn span(&self, pose: &[JointPose], from: HumanBone, to: HumanBone) -> Vec3 {
        self.position(pose, to) - self.position(pose, from)
    }

    fn is_standing(&self, pose: &[JointPose]) -> bool {
        let up = self.span(pose, Hips, Head).normalize_or_zero();
        Side::BOTH.into_iter().all(|side| {
            let [thigh, _, foot] = Limb::Leg.bones(side);
            self.span(pose, foot, thigh).normalize_or_zero().dot(up) > 0.5
        })
    }

    fn check_lengths(&self) -> Result<(), AnimationError> {
        let mut bones = HumanBone::LIMBS.iter().flat_map(|limb| limb.array_windows());
        bones.try_for_each(|&[from, to]| {
            require(
                self.span(&self.t_pose, from, to).try_normalize().is_some(),
                || format!("`{from}` has no length: `{to}` is in the same place"),
                "name the right joints in the avatar's overrides",
            )
        })
    }

    fn find_facing(&self) -> Quat {
        let span = |from, to| self.span(&self.t_pose, from, to);
        let snapped = |direction: Vec3, cosine: f32| {
            let direction = direction.normalize_or_zero();
            let axis = Vec3::AXES[direction.abs().max_position()];
            let along = direction.dot(axis);
            if along.abs() > cosine { axis * along.signum() } else { direction }
        };
        let up = snapped(span(LeftFoot, Head) + span(RightFoot, Head), UP_SNAP);
        let across = span(LeftUpperArm, RightUpperArm) + span(LeftUpperLeg, RightUpperLeg);
        let right = snapped(across - up * across.dot(up), RIGHT_SNAP);
        math::look_rotation(right.cross(up), up)
    }

    fn pin_detached_ends(&mut self) {
        for [_, lower, end] in HumanBone::LIMBS {
            let (anchor, joint) = (self.joint(lower), self.joint(end));
            if !self.skeleton.is_below(joint, anchor) {
                self.pins.extend(Pin::new(&self.skeleton, &self.t_pose, joint, anchor));
            }
        }
    }

    fn orientation(&self, joint: usize) -> Quat {
        self.skeleton.orientation(&self.t_pose, Some(joint))
    }

    /// Gives a joint an orientation in the model's space.
    fn orient(&mut self, joint: usize, orientation: Quat) {
        let parent = self.skeleton.joints()[joint].parent();
        let above = self.skeleton.orientation(&self.t_pose, parent);
        self.t_pose[joint].set_orientation(mul_rotations(above.conjugate(), orientation));
    }

    /// Points both bones of a limb along `direction` in the body's space, by the shortest turns.
    fn straighten(&mut self, [upper, lower, end]: [HumanBone; 3], direction: Vec3) {
        let direction = rotate_vector(self.facing, direction);
        let forward = rotate_vector(self.facing, Vec3::Z);
        for (from, to) in [(upper, lower), (lower, end)] {
            let turn = shortest_turn(self.span(&self.t_pose, from, to), direction, forward);
            // The end is named as well, because it may not be below the limb.
            let turned = [from, end]
                .map(|bone| self.joint(bone))
                .map(|joint| (joint, mul_rotations(turn, self.orientation(joint))));
            turned.into_iter().for_each(|(joint, orientation)| self.orient(joint, orientation));
            self.pins.iter().for_each(|pin| pin.apply(&self.skeleton, &mut self.t_pose));
        }
    }

    /// A foot that was flat on the floor stays flat. One that leaned out with its leg, as shown by
    /// where its toes were, comes back with the leg.
    fn straighten_leg(&mut self, side: Side) {
        let bones @ [thigh, _, foot] = Limb::Leg.bones(side);
        let toes = side.pick(LeftToes, RightToes);
        let in_body =
            |from, to| rotate_vector(self.facing.conjugate(), self.span(&self.t_pose, from, to));
        let roll = shortest_turn(in_body(thigh, foot).with_z(0.0), Vec3::NEG_Y, Vec3::Z);
        let sole = self.bones.get(toes).map_or(Vec3::ZERO, |_| in_body(foot, toes));
        let mut orientation = self.orientation(self.joint(foot));
        if rotate_vector(roll, sole).x.abs() < 0.2 * sole.x.abs() {
            let roll = mul_rotations(self.facing, mul_rotations(roll, self.facing.conjugate()));
            orientation = mul_rotations(roll, orientation);
        }
        self.straighten(bones, Vec3::NEG_Y);
        self.orient(self.joint(foot), orientation);
    }

    fn stand_on_the_floor(&mut self, example: Option<&[JointPose]>) {
        let up = rotate_vector(self.facing, Vec3::Y);
        let height = |pose: &[JointPose], bone| self.position(pose, bone).dot(up);
        let lowest = |pose: &[JointPose]| {
            let feet = [LeftFoot, RightFoot, LeftToes, RightToes].into_iter();
            let present = feet.filter(|&bone| self.bones.get(bone).is_some());
            present.map(|bone| height(pose, bone)).fold(f32::INFINITY, f32::min)
        };
        let (sole, thigh) = (lowest(&self.t_pose), height(&self.t_pose, LeftUpperLeg));
        let leg = thigh - sole;
        let is_on_the_floor = ON_THE_FLOOR.contains(&(sole / leg));
        let floor = if is_on_the_floor { 0.0 } else { sole };
        // A joint on the floor may stand in for the hips, but cannot give their height.
        let hips = height(&self.t_pose, Hips) - floor;
        let hip_height = if hips > leg / 2.0 { hips } else { thigh - floor };
        let moves_on_the_floor = example.is_some_and(|pose| lowest(pose).abs() < sole.abs() / 2.0);
        self.hip_height = hip_height;
        if !is_on_the_floor && moves_on_the_floor {
            let (hips, raised) = (self.joint(Hips), self.position(&self.t_pose, Hips) - up * sole);
            retarget::place(&self.skeleton, &mut self.t_pose, hips, raised);
            self.pins.iter().for_each(|pin| pin.apply(&self.skeleton, &mut self.t_pose));
        }
    }
}

/// The shortest turn from one direction to another, or half a turn about `fallback` if they are
/// opposite.
fn shortest_turn(from: Vec3, to: Vec3, fallback: Vec3) -> Quat {
    let (axis, along) = (from.cross(to), from.dot(to));
    let is_opposite = axis.length() < -1e-5 * along;
    math::axis_angle(if is_opposite { fallback } else { axis }, math::atan2(axis.length(), along))
}
