//! A skeleton understood as a humanoid. Unity's counterpart is `Avatar`.
//!
//! The *body's space* has +X to its right, +Y up and +Z forward, whichever way the model has them.

use dotwork_storage::Blob;
use dotwork_transform::math::{mul_rotations, rotate_vector};
use glam::{Quat, Vec3};

use super::BoneMap;
use super::HumanBone::{self, *};
use super::axes::{MotionAxes, ON_THE_FLOOR, Stance, shortest_turn};
use super::bone::{BodySide, Limb};
use super::pin::Pin;
use crate::error::require;
use crate::{AnimationError, Clip, JointPose, Skeleton};

/// How many poses of a clip are looked at to learn its axes.
const EXAMPLES: usize = 16;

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
        Self::with_examples(skeleton, bones, &[example.to_vec()])
    }

    /// Like [`with_example`](Self::with_example), given poses from all through a `clip`. They also
    /// show whether its motion has another up axis or facing than the rest pose has.
    pub fn with_clip(
        skeleton: &Blob<Skeleton>,
        bones: BoneMap,
        clip: &Clip,
    ) -> Result<Self, AnimationError> {
        let example = |number: usize| {
            let mut pose = skeleton.rest_pose();
            clip.sample(clip.duration() * (number as f32 / EXAMPLES as f32), &mut pose);
            pose
        };
        Self::with_examples(skeleton, bones, &(0..EXAMPLES).map(example).collect::<Vec<_>>())
    }

    fn with_examples(
        skeleton: &Blob<Skeleton>,
        bones: BoneMap,
        examples: &[Vec<JointPose>],
    ) -> Result<Self, AnimationError> {
        bones.check(skeleton)?;
        let (facing, hip_height, pins) = (Quat::IDENTITY, 0.0, Vec::new());
        let rest = skeleton.rest_pose();
        let mut avatar =
            Self { skeleton: skeleton.clone(), bones, t_pose: rest, facing, hip_height, pins };
        let examples: Vec<&[JointPose]> = examples
            .iter()
            .filter(|it| it.len() == avatar.t_pose.len())
            .map(|it| &it[..])
            .collect();
        let axes = {
            let stance = |pose: &[JointPose]| Stance::new(|bone| avatar.position(pose, bone));
            let stances: Vec<Stance> = examples.iter().map(|pose| stance(pose)).collect();
            MotionAxes::find(&stance(&avatar.t_pose), &stances)
        };
        if let Some(stand_in) = axes.stand_in {
            avatar.t_pose = examples[stand_in].to_vec();
        }
        avatar.check_lengths()?;
        avatar.facing = axes.of_body;
        avatar.pin_detached_ends();
        for side in BodySide::BOTH {
            avatar.straighten(Limb::Arm.bones(side), side.pick(Vec3::NEG_X, Vec3::X));
            avatar.straighten_leg(side);
        }
        if axes.of_motion != axes.of_body {
            avatar.turn_to(axes.of_motion, axes.stand_in.is_none());
        }
        avatar.stand_on_the_floor(examples.first().copied());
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
    /// Where the model's motion has other axes than its rest pose, these are the motion's.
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

    /// Turns the whole T-pose to a new `facing`: about the model's origin, or else about the hips.
    fn turn_to(&mut self, facing: Quat, is_about_origin: bool) {
        let (turn, hips) = (mul_rotations(facing, self.facing.conjugate()), self.joint(Hips));
        let joints = [hips].into_iter().chain(self.pins.iter().map(Pin::joint));
        let turned: Vec<_> =
            joints.map(|it| (it, mul_rotations(turn, self.orientation(it)))).collect();
        if is_about_origin {
            let position = rotate_vector(turn, self.position(&self.t_pose, Hips));
            self.skeleton.place(&mut self.t_pose, hips, position);
        }
        turned.into_iter().for_each(|(joint, orientation)| self.orient(joint, orientation));
        self.pins.iter().for_each(|pin| pin.apply(&self.skeleton, &mut self.t_pose));
        self.facing = facing;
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
        self.skeleton.orient(&mut self.t_pose, joint, orientation);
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
    fn straighten_leg(&mut self, side: BodySide) {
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
            self.skeleton.place(&mut self.t_pose, hips, raised);
            self.pins.iter().for_each(|pin| pin.apply(&self.skeleton, &mut self.t_pose));
        }
    }
}
