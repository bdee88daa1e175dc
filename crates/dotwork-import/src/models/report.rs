//! Plays a clip on another file's humanoid, and measures how well that went.

use dotwork_animation::{Avatar, HumanBone, JointMatrix, Model, Retargeter};
use dotwork_authoring::{FilePath, Loader, SourceError};
use dotwork_transform::math;
use glam::Vec3;

/// A clip is measured as often as its densest track has keys, and at least at this rate.
const FRAMES_PER_SECOND: f32 = 30.0;

/// The most frames that are added to reach that rate.
const MAX_SPARSE_FRAMES: f32 = 10_000.0;

/// A body that travels less than this many heights of its hips has no direction to speak of.
const LEAST_TRAVEL: f32 = 0.05;

/// The outcome of [`retarget`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RetargetReport {
    /// The name of the clip.
    pub clip: String,
    /// Its length in seconds.
    pub duration: f32,
    /// The number of evenly spaced moments at which it was measured.
    pub frames: usize,
    /// Each bone that either body has.
    pub bones: Vec<BonePair>,
    /// Over all frames, the largest angle between an upper or lower arm or leg and the source's,
    /// each seen from its own body's T-pose facing.
    pub max_limb_error_degrees: f32,
    /// Over all frames, the largest change in the distance from a joint to its parent below the
    /// target's hips, in the model's units.
    pub max_bone_length_change: f32,
    /// Over all frames, the largest angle between the two trunks, along them or across the hips.
    /// Like the travel below, it is measured in world space and rests on no guess of which way a body
    /// faces. So it is also large when the two files have different axes.
    pub max_trunk_error_degrees: f32,
    /// From the source's hips in the first frame to those in the last, in heights of the hips.
    pub source_travel: Vec3,
    /// The same for the target.
    pub target_travel: Vec3,
    /// The angle between those two, or zero if the source stays in place.
    pub travel_error_degrees: f32,
}

/// A bone, and its joint in each of two skeletons.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BonePair {
    /// The bone.
    pub bone: HumanBone,
    /// The name of its joint in the clip's file.
    pub source: Option<String>,
    /// The name of its joint in the model.
    pub target: Option<String>,
}

/// Retargets the clip called `clip` in `clip_file`, or its first, to the humanoid in `model`.
/// `loader` must have the [model formats](super::with_model_formats).
pub fn retarget(
    loader: &Loader,
    clip_file: &FilePath,
    model: &FilePath,
    clip: Option<&str>,
) -> Result<RetargetReport, SourceError> {
    let context = &mut loader.context();
    let clips = Model::load(clip_file, context)?;
    let clip = clips.clip(clip).map_err(|error| error.in_file(clip_file))?;
    let (source, target) = (Avatar::load(clip_file, context)?, Avatar::load(model, context)?);
    let retargeter = Retargeter::new(&source, &target);

    let keys = clip.tracks().iter().map(|track| track.times().len()).max().unwrap_or(0);
    let frames =
        keys.max((clip.duration() * FRAMES_PER_SECOND).min(MAX_SPARSE_FRAMES) as usize + 1);
    let bones = bones_below_hips(&target);
    let at_rest = target.skeleton().matrices(&[]);
    let (mut worst_angle, mut worst_length, mut worst_trunk) = (0.0, 0.0, 0.0);
    let (mut first_hips, mut last_hips) = (None, [Vec3::ZERO; 2]);
    for frame in 0..frames {
        let mut pose = source.skeleton().rest_pose();
        clip.sample(clip.duration() * (frame as f32 / (frames - 1).max(1) as f32), &mut pose);
        let theirs = source.skeleton().matrices(&pose);
        let ours = target.skeleton().matrices(&retargeter.retarget(&pose));
        for (a, b) in limbs(&source, &theirs).zip(limbs(&target, &ours)) {
            worst_angle = angle_between(a, b).max(worst_angle);
        }
        for (a, b) in trunk(&source, &theirs).into_iter().zip(trunk(&target, &ours)) {
            worst_trunk = angle_between(a, b).max(worst_trunk);
        }
        last_hips = [(&source, &theirs), (&target, &ours)].map(|(body, matrices)| {
            matrices[joint(body, HumanBone::Hips)].position() / body.hip_height()
        });
        first_hips.get_or_insert(last_hips);
        for &ends in &bones {
            let change = span(&ours, ends).length() - span(&at_rest, ends).length();
            worst_length = change.abs().max(worst_length);
        }
    }

    let first_hips = first_hips.unwrap_or_default();
    let [source_travel, target_travel] = [0, 1].map(|body| last_hips[body] - first_hips[body]);
    let travels = source_travel.length() > LEAST_TRAVEL;
    let travel_error = if travels { angle_between(source_travel, target_travel) } else { 0.0 };
    let joint_name = |avatar: &Avatar, bone| {
        avatar.bones().get(bone).map(|joint| avatar.skeleton().joints()[joint].name().to_owned())
    };
    let pairs = HumanBone::ALL.iter().map(|&bone| BonePair {
        bone,
        source: joint_name(&source, bone),
        target: joint_name(&target, bone),
    });
    Ok(RetargetReport {
        clip: clip.name().to_owned(),
        duration: clip.duration(),
        frames,
        bones: pairs.filter(|pair| pair.source.is_some() || pair.target.is_some()).collect(),
        max_limb_error_degrees: worst_angle.to_degrees(),
        max_bone_length_change: worst_length,
        max_trunk_error_degrees: worst_trunk.to_degrees(),
        source_travel,
        target_travel,
        travel_error_degrees: travel_error.to_degrees(),
    })
}

fn angle_between(a: Vec3, b: Vec3) -> f32 {
    math::atan2(a.cross(b).length(), a.dot(b))
}

fn joint(avatar: &Avatar, required: HumanBone) -> usize {
    avatar.bones().get(required).expect("an avatar has its required bones")
}

/// From the hips to the head, and from the left hip to the right, in the model's space.
fn trunk(avatar: &Avatar, matrices: &[JointMatrix]) -> [Vec3; 2] {
    use HumanBone::{Head, Hips, LeftUpperLeg, RightUpperLeg};

    [[Hips, Head], [LeftUpperLeg, RightUpperLeg]]
        .map(|bones| span(matrices, bones.map(|it| joint(avatar, it))))
}

fn span(matrices: &[JointMatrix], [from, to]: [usize; 2]) -> Vec3 {
    matrices[to].position() - matrices[from].position()
}

/// The upper and lower bones of the limbs, in the body's space.
fn limbs(avatar: &Avatar, matrices: &[JointMatrix]) -> impl Iterator<Item = Vec3> {
    HumanBone::LIMBS.iter().flat_map(|limb| limb.array_windows()).map(|bones: &[HumanBone; 2]| {
        let ends = bones.map(|bone| joint(avatar, bone));
        math::rotate_vector(avatar.facing().conjugate(), span(matrices, ends))
    })
}

fn bones_below_hips(avatar: &Avatar) -> Vec<[usize; 2]> {
    let (joints, hips) = (avatar.skeleton().joints(), avatar.bones().get(HumanBone::Hips));
    let mut is_below = vec![false; joints.len()];
    let bones = joints.iter().enumerate().filter_map(|(index, joint)| {
        let parent = joint.parent().filter(|&parent| is_below[parent] || Some(parent) == hips)?;
        is_below[index] = true;
        Some([parent, index])
    });
    bones.collect()
}
