//! Gives a controller one skeleton for all its clips, and makes each ready to play on it.
//!
//! A humanoid's clip is retargeted to the animator's avatar. Any other goes by the paths of its joints.

use dotwork_animation::{Avatar, BoneMap, Clip, HumanBone, Motion, Retargeter, Skeleton, Track};
use dotwork_authoring::{FilePath, SourceError};
use dotwork_storage::Blob;
use dotwork_transform::math;
use glam::Vec3;

use super::assets::ControllerAssets;
use super::avatar::AvatarModel;
use super::clip::SourceClip;
use super::paths::{OWN, Paths};
use crate::unity::notes::Loss;

impl AvatarModel {
    /// The model in `file`, if it is one that can be an avatar.
    fn load(file: &FilePath, assets: &mut ControllerAssets<'_>) -> Option<Self> {
        #[cfg(feature = "fbx")]
        if file.extension() == "fbx" {
            let model = super::model_clips::AnimatedModel::load(file, assets.library.context);
            return model.ok().map(|model| model.avatar.clone());
        }
        let _ = (file, assets);
        None
    }

    /// If it is a humanoid, its bones in `skeleton`, where `index_of` gives each of its own joints.
    pub fn bone_map(
        &self,
        skeleton: &Blob<Skeleton>,
        index_of: impl Fn(usize) -> Option<usize>,
    ) -> Option<BoneMap> {
        let mut named = BoneMap::EMPTY;
        self.bones.iter().for_each(|&(bone, joint)| named.set(bone, index_of(joint)));
        // Unity leaves the list empty where it maps the bones by itself.
        self.is_humanoid.then(|| match Avatar::new(skeleton, named.clone()) {
            Ok(_) => named,
            Err(_) => BoneMap::automatic(skeleton, &[]),
        })
    }
}

pub(super) struct ReadyClip {
    pub motion: Motion,
    pub is_looping: bool,
    pub cycle_offset: f32,
}

pub(super) struct ControllerRig {
    pub skeleton: Blob<Skeleton>,
    /// In the order of [`ControllerAssets::clips`].
    pub clips: Vec<ReadyClip>,
}

impl ControllerRig {
    /// The rig for the clips in `assets`, on an animator whose avatar is the model in `model`.
    pub fn new(
        model: Option<&FilePath>,
        assets: &mut ControllerAssets<'_>,
    ) -> Result<Self, SourceError> {
        let model = model.and_then(|file| AvatarModel::load(file, assets));
        let mut paths = Paths::new();
        let has_humanoid_clips = assets.clips.iter().any(|(clip, _)| clip.avatar.is_some());
        let mut target = None;
        if let Some(model) = model.as_ref().filter(|it| it.is_humanoid && has_humanoid_clips) {
            let all = 0..model.skeleton.joints().len();
            target = Some((model, paths.graft(&model.skeleton, model.first_is_own, all)?));
        }
        // The skeleton has to be whole before it can have an avatar, so this tries the model's own.
        let target = target.filter(|(model, _)| {
            let bones = model.bone_map(&model.skeleton, Some);
            bones.is_some_and(|bones| Avatar::new(&model.skeleton, bones).is_ok())
        });
        let mut by_path = Vec::new();
        for (source, _) in &assets.clips {
            let is_retargeted = source.avatar.is_some()
                && target
                    .as_ref()
                    .is_some_and(|(model, _)| source.model.as_ref() != Some(&model.file));
            let added = (!is_retargeted).then(|| add_by_path(source, model.as_ref(), &mut paths));
            by_path.push(added.transpose()?);
        }
        let skeleton = paths.finish()?;
        let avatar = target.and_then(|(model, indices)| {
            Avatar::new(&skeleton, model.bone_map(&skeleton, |joint| indices[joint])?).ok()
        });

        let mut clips = Vec::new();
        for ((source, place), by_path) in assets.clips.iter().zip(by_path) {
            let avatars = source.avatar.as_ref().zip(avatar.as_ref());
            if source.avatar.is_some() && avatars.is_none() {
                assets.library.notes.add(Loss::Avatar, source.clip.name(), *place);
            }
            let mut motion = match (by_path, avatars) {
                (Some(clip), _) => Motion::new(Blob::new(clip)),
                (None, Some((from, to))) => {
                    Motion::retargeted(source.clip.clone(), Blob::new(Retargeter::new(from, to)))
                }
                (None, None) => Motion::new(Blob::new(source.clip.on_joints(|_| None))),
            };
            let mut options = source.settings.root_motion;
            if let Some((_, avatar)) = avatars {
                options.joint = avatar.bones().get(HumanBone::Hips);
                options.up = math::rotate_vector(avatar.facing(), Vec3::Y);
            } else {
                let name = source
                    .root_joint
                    .as_ref()
                    .or(model.as_ref().and_then(|it| it.root_joint.as_ref()));
                options.joint = name.and_then(|name| skeleton.find(name));
                options.starts_facing_forward = false;
            }
            let wanted = [options.ground, options.height, options.turn];
            let is_moved = options.starts_centered || options.starts_facing_forward;
            if options.joint.is_some() && (wanted.contains(&true) || is_moved) {
                motion = motion.with_root_motion(&skeleton, &options)?;
            }
            let (is_looping, cycle_offset) =
                (source.settings.is_looping, source.settings.cycle_offset);
            let motion = motion.with_events(source.events.iter().cloned());
            let motion = if is_looping { motion } else { motion.once() };
            clips.push(ReadyClip { motion, is_looping, cycle_offset });
        }
        Ok(Self { skeleton, clips })
    }
}

/// Adds the joints that a clip moves to `paths`, and gives the clip for those.
fn add_by_path(
    source: &SourceClip,
    avatar: Option<&AvatarModel>,
    paths: &mut Paths,
) -> Result<Clip, SourceError> {
    // A file of clips may have only the one top node that its character has beside a mesh.
    let is_child_of_avatar = |avatar: &AvatarModel| {
        let mut top_nodes =
            avatar.skeleton.joints().iter().filter(|joint| joint.parent().is_none());
        let name = source.skeleton.joints().first().map(|joint| joint.name());
        !avatar.first_is_own
            && source.model.is_some()
            && top_nodes.any(|it| Some(it.name()) == name)
    };
    let first_is_own = source.first_is_own && !avatar.is_some_and(is_child_of_avatar);
    let moved = source.clip.tracks().iter().map(Track::joint);
    let indices = paths.graft(&source.skeleton, first_is_own, moved)?;
    let clip = source.clip.on_joints(|joint| indices[joint]);
    // A model's node gets all three tracks if any part of it moves. Those that only repeat its place
    // in the file must not hold an instance at the origin.
    let is_filler =
        |track: &&Track| source.model.is_some() && track.joint() == OWN && track.is_constant();
    let tracks = clip.tracks().iter().filter(|track| !is_filler(track)).cloned().collect();
    Ok(Clip::new(clip.name(), tracks)?.with_duration(clip.duration())?)
}
