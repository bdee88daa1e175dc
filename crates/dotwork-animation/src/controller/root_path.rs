//! Root motion: the travel of a body, taken out of its clip so that the entity can do it instead.
//!
//! The clip is sampled once for a *path*: where the entity would be at each moment. Poses are then
//! made relative to that place. So the entity and the pose together give the clip as it was, and
//! moving the entity needs no pose.

use dotwork_macros::Data;
use dotwork_transform::math::{self, mul_rotations, normalize_rotation, rotate_vector};
use glam::{Quat, Vec3, Vec4};

use crate::checked::checked_data;
use crate::error::{REBAKE, require};
use crate::{AnimationError, JointPose, Skeleton};

const SAMPLES_PER_SECOND: f32 = 60.0;
const MAX_SAMPLES: usize = 4096;

/// Each sample is a whole pose, so a huge skeleton gets fewer.
const MAX_JOINTS_SAMPLED: usize = 1 << 20;

/// Hips swing by about this many radians in a stride, so a smaller turn is no reason to face a clip
/// another way.
const HIP_SWING: f32 = 0.25;

/// A move and a turn, both in the space that the entity had before them.
///
/// ```
/// use dotwork_animation::Travel;
///
/// let mut step = Travel::NONE;
/// step.translation.z = 0.5;
/// assert_eq!(step.then(step).translation.z, 1.0);
/// ```
#[derive(Data, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Travel {
    /// The move.
    pub translation: Vec3,
    /// The turn, which follows the move.
    pub rotation: Quat,
}

impl Travel {
    /// Staying in place.
    pub const NONE: Self = Self { translation: Vec3::ZERO, rotation: Quat::IDENTITY };

    /// This, and `next` from where this ends.
    #[must_use]
    pub fn then(self, next: Self) -> Self {
        Self {
            translation: self.translation + rotate_vector(self.rotation, next.translation),
            rotation: normalize_rotation(mul_rotations(self.rotation, next.rotation)),
        }
    }

    fn inverse(self) -> Self {
        let rotation = self.rotation.conjugate();
        Self { translation: -rotate_vector(rotation, self.translation), rotation }
    }

    fn repeated(mut self, mut count: u64) -> Self {
        let mut total = Self::NONE;
        while count > 0 {
            if count % 2 == 1 {
                total = total.then(self);
            }
            (self, count) = (self.then(self), count / 2);
        }
        total
    }

    /// Adds `weight` of what `other` does to a mix that began as [`NONE`](Self::NONE). The mix's
    /// rotation has unit length again once it has been through [`then`](Self::then).
    pub(crate) fn mix_in(&mut self, other: Self, weight: f32) {
        let turn = Vec4::from(other.rotation) * other.rotation.w.signum();
        self.translation += other.translation * weight;
        self.rotation = Quat::from_vec4(Vec4::from(self.rotation) + (turn - Vec4::W) * weight);
    }
}

/// Which of a body's movement [`Motion::with_root_motion`](crate::Motion::with_root_motion) takes out
/// of its clip. By default that is its travel along the ground.
///
/// ```
/// use dotwork_animation::{AnimationPlayer, Controller, Motion, RootMotionOptions, State};
/// # use dotwork_animation::{Clip, Interpolation, Joint, JointPose, Skeleton, Track};
/// # use dotwork_storage::Blob;
/// # use glam::Vec3;
/// # let skeleton = Blob::new(Skeleton::new(vec![Joint::new("hips", None, JointPose::IDENTITY)])?);
/// # let track = Track::position(0, Interpolation::Linear, vec![0.0, 1.0], &[Vec3::ZERO, Vec3::Z]);
/// # let one_metre_a_second = Blob::new(Clip::new("Walk", vec![track])?);
///
/// let walk = Motion::new(one_metre_a_second).with_root_motion(&skeleton, &RootMotionOptions::default())?;
/// let mut player = AnimationPlayer::new(Blob::new(Controller::new(&skeleton, State::new("Walk", walk))?));
/// let travel = player.advance_with(2.5, |_, _| {});
/// assert!((travel.translation.z - 2.5).abs() < 1e-5);
/// assert!(player.pose()[0].position.length() < 1e-5);
/// # Ok::<(), dotwork_animation::AnimationError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RootMotionOptions {
    /// The joint that travels. By default it is the hips of a retargeted clip, and otherwise the
    /// joint with the most below it among those that the clip moves.
    pub joint: Option<usize>,
    /// Whether its travel along the ground is taken.
    pub ground: bool,
    /// Whether its rise and fall are.
    pub height: bool,
    /// Whether its turning about `up` is.
    pub turn: bool,
    /// Whether the clip is moved to start above the entity. With `ground` it always is.
    pub starts_centered: bool,
    /// Whether the clip is turned to start facing as the rest pose does.
    pub starts_facing_forward: bool,
    /// The model's up, of unit length.
    pub up: Vec3,
    /// Whether the joint stands for the entity itself, so that all its movement is taken.
    pub(crate) is_whole: bool,
}

impl Default for RootMotionOptions {
    fn default() -> Self {
        Self {
            joint: None,
            ground: true,
            height: false,
            turn: false,
            starts_centered: false,
            starts_facing_forward: false,
            up: Vec3::Y,
            is_whole: false,
        }
    }
}

impl RootMotionOptions {
    /// Where the entity is when the joint is at `now`, given where that is at rest and at the start.
    fn entity_place(&self, rest: Travel, start: Travel, now: Travel) -> Travel {
        if self.is_whole {
            return now;
        }
        let turn_between = |from: Travel, to: Travel| {
            let turn = mul_rotations(to.rotation, from.rotation.conjugate());
            normalize_rotation(Quat::from_vec4((self.up * turn.xyz().dot(self.up)).extend(turn.w)))
        };
        let mut rotation = turn_between(rest, start);
        let is_turned = math::angle_between(Quat::IDENTITY, rotation) > HIP_SWING;
        if !(self.starts_facing_forward && is_turned) {
            rotation = Quat::IDENTITY;
        }
        let anchor = if self.ground { now } else { start };
        let rotation_at_start = rotation;
        if self.turn {
            rotation = mul_rotations(turn_between(start, now), rotation);
        }
        let rise = |offset: Vec3| self.up * offset.dot(self.up);
        let mut translation = Vec3::ZERO;
        if self.ground || self.starts_centered {
            let turned = if self.ground { rotation } else { rotation_at_start };
            let offset = anchor.translation - rotate_vector(turned, rest.translation);
            translation += offset - rise(offset);
        }
        if self.height {
            translation += rise(now.translation - start.translation);
        }
        Travel { translation, rotation }
    }
}

checked_data! {
    /// Where a clip would have its entity, at evenly spaced moments from its start to its end.
    #[derive(Clone, Debug, PartialEq)]
    pub struct RootPath {
        places: Vec<Travel>,
        /// The joints that are moved back as the entity goes on: those that the clip moves and whose
        /// ancestors it does not. Beside the hips, these are such things as targets for the feet.
        held: Vec<u32>,
    }
}

impl RootPath {
    /// The path of a clip, if anything in it travels. `sample` writes the pose at a phase from 0 to 1.
    pub(super) fn new(
        skeleton: &Skeleton,
        duration: f32,
        options: &RootMotionOptions,
        mut sample: impl FnMut(f64, &mut [JointPose]),
    ) -> Result<Option<Self>, AnimationError> {
        let joints = skeleton.joints();
        let cause = || "the joint for root motion is not in the skeleton".to_owned();
        require(options.joint.is_none_or(|it| it < joints.len()), cause, "name one that is")?;
        let most = (MAX_JOINTS_SAMPLED / joints.len().max(1)).clamp(1, MAX_SAMPLES);
        let steps = ((duration * SAMPLES_PER_SECOND).ceil() as usize).clamp(1, most);
        let phases = (0..=steps).map(|step| step as f64 / steps as f64);

        let rest = skeleton.rest_pose();
        let (mut first, mut pose) = (rest.clone(), rest.clone());
        sample(0.0, &mut first);
        let (mut changes, mut travels) = (vec![false; joints.len()], vec![false; joints.len()]);
        for phase in phases.clone() {
            sample(phase, &mut pose);
            for (joint, (now, first)) in pose.iter().zip(&first).enumerate() {
                travels[joint] |= !now.position.abs_diff_eq(first.position, 1e-6);
                changes[joint] |= travels[joint] || !now.rotation.abs_diff_eq(first.rotation, 1e-5);
            }
        }
        let root = options.joint.or_else(|| with_most_below(skeleton, &travels));
        let turning = || with_most_below(skeleton, &changes).filter(|_| options.turn);
        let Some(root) = root.or_else(turning) else { return Ok(None) };

        let place_in = |pose: &[JointPose]| Travel {
            translation: skeleton.matrix(pose, Some(root)).w_axis.truncate(),
            rotation: skeleton.orientation(pose, Some(root)),
        };
        let (rest, start) = (place_in(&rest), place_in(&first));
        let place_at = |phase| {
            sample(phase, &mut pose);
            options.entity_place(rest, start, place_in(&pose))
        };
        let places = phases.map(place_at).collect();

        changes[root] = true;
        let mut held = Vec::new();
        for (index, joint) in joints.iter().enumerate() {
            let is_carried = joint.parent().is_some_and(|parent| changes[parent]);
            let is_held = if options.is_whole { index == root } else { changes[index] };
            held.extend((is_held && !is_carried).then_some(index as u32));
            changes[index] |= is_carried;
        }
        let path = Self { places, held };
        let cause = || "the root motion is too large to measure".to_owned();
        require(path.check().is_ok(), cause, "scale the model to metres")?;
        Ok(Some(path))
    }

    fn check(&self) -> Result<(), AnimationError> {
        let is_finite =
            |place: &Travel| place.translation.is_finite() && place.rotation.is_finite();
        let is_sound = self.places.len() >= 2 && self.places.iter().all(is_finite);
        require(is_sound, || "a clip's root motion is damaged".to_owned(), REBAKE)
    }

    pub(super) fn fits(&self, skeleton: &Skeleton) -> bool {
        self.held_joints().all(|joint| joint < skeleton.joints().len())
    }

    pub(super) fn held_joints(&self) -> impl Iterator<Item = usize> {
        self.held.iter().map(|&joint| joint as usize)
    }

    fn place(&self, phase: f64) -> Travel {
        let steps = self.places.len() - 1;
        let position = phase.clamp(0.0, 1.0) * steps as f64;
        let index = (position as usize).min(steps - 1);
        let (from, to) = (self.places[index], self.places[index + 1]);
        let fraction = (position - index as f64) as f32;
        Travel {
            translation: from.translation + (to.translation - from.translation) * fraction,
            rotation: match from.rotation == to.rotation {
                true => from.rotation,
                false => math::slerp(from.rotation, to.rotation, fraction),
            },
        }
    }

    /// The travel from one position to another, each a number of the clip's cycles.
    pub(super) fn travel(&self, [from, to]: [f64; 2], is_looping: bool) -> Travel {
        let between = |from, to| self.place(from).inverse().then(self.place(to));
        if !is_looping {
            return between(from, to);
        } else if to < from {
            return self.travel([to, from], true).inverse();
        }
        let (start, end) = (from - from.floor(), to - to.floor());
        match (to.floor() - from.floor()) as u64 {
            0 => between(start, end),
            seams => between(start, 1.0)
                .then(between(0.0, 1.0).repeated(seams - 1))
                .then(between(0.0, end)),
        }
    }

    /// Makes the clip's `pose` at `phase` relative to where the entity is then.
    pub(super) fn hold_in_place(&self, phase: f64, skeleton: &Skeleton, pose: &mut [JointPose]) {
        let back = self.place(phase).inverse();
        for joint in self.held_joints() {
            let position = skeleton.matrix(pose, Some(joint)).w_axis.truncate();
            skeleton.place(pose, joint, back.translation + rotate_vector(back.rotation, position));
            if back.rotation != Quat::IDENTITY {
                let orientation = skeleton.orientation(pose, Some(joint));
                skeleton.orient(pose, joint, mul_rotations(back.rotation, orientation));
            }
        }
    }
}

/// Of the joints that are `marked`, the first of those with the most descendants.
fn with_most_below(skeleton: &Skeleton, marked: &[bool]) -> Option<usize> {
    let mut sizes = vec![1_usize; marked.len()];
    for (index, joint) in skeleton.joints().iter().enumerate().rev() {
        joint.parent().into_iter().for_each(|parent| sizes[parent] += sizes[index]);
    }
    (0..marked.len()).rev().filter(|&joint| marked[joint]).max_by_key(|&joint| sizes[joint])
}
