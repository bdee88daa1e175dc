//! The clips and the avatar of an FBX file, as its `.meta` file describes them.

use std::collections::HashMap;
use std::sync::Arc;

use dotwork_animation::{Avatar, Clip, HumanBone, Joint, Skeleton};
use dotwork_authoring::{FilePath, LoadContext, SourceError, Warnings, names_match};
use dotwork_storage::Blob;
use dotwork_transform::math;
use glam::Quat;

use super::avatar::AvatarModel;
use super::clip::{self, ClipSettings, SourceClip, number};
use crate::models::ImportedModel;
use crate::unity::model_asset::ModelAsset;
use crate::unity::model_settings::read_sections;
use crate::unity::node::{FileId, YamlNode};
use crate::unity::notes::Loss;

/// The `motionNodeName` that means the model's own root, whose curves are root motion in any case.
const OWN_ROOT: &str = "<Root Transform>";

/// What controllers need of one model.
pub(super) struct AnimatedModel {
    asset: ModelAsset,
    pub avatar: AvatarModel,
    /// By name.
    clips: HashMap<String, Arc<SourceClip>>,
}

/// The clip with this id in the model in `file`.
pub(super) fn clip(
    file: &FilePath,
    id: FileId,
    context: &mut LoadContext,
) -> Result<Option<Arc<SourceClip>>, SourceError> {
    let model = AnimatedModel::load(file, context)?;
    Ok(model.asset.reference(id).part().and_then(|name| model.clips.get(name)).cloned())
}

impl AnimatedModel {
    pub fn load(file: &FilePath, context: &mut LoadContext) -> Result<Arc<Self>, SourceError> {
        context.cached(file, |context| {
            let asset = ModelAsset::new(file.clone(), ImportedModel::load(file, context)?);
            let mut damage = Warnings::default();
            let meta =
                read_sections(file, &["animations", "humanDescription"], context, &mut damage)?;
            let avatar = avatar_model(&asset, meta.get("humanDescription"))?;

            let listed = meta.get("animations").map_or(&[][..], |it| it.list_of("clipAnimations"));
            let listed: HashMap<_, _> =
                listed.iter().rev().map(|it| (it.text_of("name"), it)).collect();
            let motion_node = meta.at("animations.motionNodeName").and_then(YamlNode::text);
            let motion_node = motion_node.filter(|path| !matches!(*path, "" | OWN_ROOT));
            let has_lost_curves =
                asset.imported.warnings.losses().any(|(kind, _)| kind == "Animation");
            let bones = avatar.bone_map(&avatar.skeleton, Some);
            let mut clips = HashMap::new();
            for clip in asset.imported.model.clips.iter().rev() {
                let mut made = source_clip(clip, listed.get(&Some(clip.name())).copied(), &avatar);
                if let Some(bones) = &bones {
                    made.avatar = Avatar::with_clip(&avatar.skeleton, bones.clone(), clip).ok();
                    made.losses.extend(
                        made.avatar.is_none().then(|| (Loss::Avatar, file.file_name().to_owned())),
                    );
                }
                if let Some(path) = motion_node {
                    made.root_joint = path.rsplit('/').next().map(str::to_owned);
                    made.settings.root_motion =
                        ClipSettings::read(None, str::to_owned, &mut Vec::new()).root_motion;
                }
                made.losses.extend(
                    has_lost_curves.then(|| (Loss::PropertyCurve, file.file_name().to_owned())),
                );
                made.losses.extend(
                    damage.iter().map(|_| (Loss::UnfitValue, format!("{}.meta", file.file_name()))),
                );
                clips.insert(clip.name().to_owned(), Arc::new(made));
            }
            Ok(Self { asset, avatar, clips })
        })
    }
}

/// `entry` is the clip's in the `.meta` file's list, if that has one.
fn source_clip(clip: &Blob<Clip>, entry: Option<&YamlNode>, model: &AvatarModel) -> SourceClip {
    let mut losses = Vec::new();
    let list = |name: &str| entry.map_or(&[][..], |entry| entry.list_of(name));
    for curve in list("curves") {
        losses.push((Loss::PropertyCurve, curve.text_of("name").unwrap_or_default().to_owned()));
    }
    // A humanoid's mask leaves out all that is no bone, and so does retargeting.
    let hides_joints = !model.is_humanoid
        && list("transformMask").iter().any(|it| number(it, "weight", 1.0) == 0.0);
    let body_mask = entry.and_then(|entry| entry.bytes_of("bodyMask")).unwrap_or_default();
    if hides_joints || model.is_humanoid && body_mask.iter().step_by(4).any(|&part| part == 0) {
        losses.push((Loss::Setting, "AnimationClip.m_Mask".to_owned()));
    }
    // The names here are those of a clip's own file, as in `loopTime` for `m_LoopTime`.
    let field = |name: &str| name[2..3].to_lowercase() + &name[3..];
    SourceClip {
        clip: clip.clone(),
        skeleton: model.skeleton.clone(),
        first_is_own: model.first_is_own,
        model: Some(model.file.clone()),
        avatar: None,
        root_joint: model.root_joint.clone(),
        settings: ClipSettings::read(entry, field, &mut losses),
        // Here times are fractions of the clip.
        events: clip::events(list("events"), |time| time * clip.duration(), &mut losses),
        losses,
    }
}

fn avatar_model(
    asset: &ModelAsset,
    description: Option<&YamlNode>,
) -> Result<AvatarModel, SourceError> {
    let list = |name: &str| description.map_or(&[][..], |it| it.list_of(name));
    let is_humanoid = asset.details().settings.is_humanoid;
    let mut skeleton = asset.imported.model.skeleton.clone();
    if is_humanoid {
        skeleton = Blob::new(in_t_pose(&skeleton, list("skeleton"))?);
    }
    let mapped = list("human").iter().filter_map(|entry| {
        let name =
            entry.text_of("humanName")?.replace("Proximal", "1").replace("Intermediate", "2");
        let name = name.replace("Distal", "3").replace(' ', "");
        let bone = HumanBone::ALL.iter().find(|bone| names_match(bone.name(), &name))?;
        Some((*bone, *asset.joints.get(entry.text_of("boneName")?)?))
    });
    let root_joint = description.and_then(|it| it.text_of("rootMotionBoneName"));
    Ok(AvatarModel {
        file: asset.file.clone(),
        skeleton,
        first_is_own: asset.first_is_root(),
        is_humanoid,
        bones: mapped.collect(),
        root_joint: root_joint.filter(|name| !name.is_empty()).map(str::to_owned),
    })
}

/// The skeleton with the rotations that Unity has saved as its T-pose. A file of clips often rests in
/// its first frame, from which only the limbs could be straightened.
fn in_t_pose(skeleton: &Skeleton, saved: &[YamlNode]) -> Result<Skeleton, SourceError> {
    // The first entry is the model's root, whatever its name.
    let rotations = saved.iter().skip(1).filter_map(|entry| {
        let rotation = entry.get("rotation")?;
        let parts = ["x", "y", "z", "w"].map(|part| number(rotation, part, 0.0));
        Some((entry.text_of("name")?, math::normalize_rotation(Quat::from_array(parts))))
    });
    let rotations: HashMap<&str, Quat> = rotations.collect();
    let joints = skeleton.joints().iter().map(|joint| {
        let mut rest = joint.rest();
        rest.rotation = rotations.get(joint.name()).copied().unwrap_or(rest.rotation);
        Joint::new(joint.name(), joint.parent(), rest)
    });
    Ok(Skeleton::new(joints.collect())?)
}
