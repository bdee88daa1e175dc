//! What a model file holds, whatever its format. Unity's counterpart is an imported model asset.

use std::collections::HashMap;
use std::sync::Arc;

use dotwork_authoring::{
    AssetRef, Entry, FilePath, LoadContext, NamedBlob, SourceError, SourceErrorKind, names_match,
};
use dotwork_graphics::{Material, MaterialAuthoring};
use dotwork_storage::Blob;

use super::placed::UserKeyedTable;
use crate::error::list;
use crate::{Avatar, BoneMap, Clip, HumanBone, Joint, Motion, Retargeter, Skeleton, Skin};

/// The skeleton, clips and meshes of a file.
///
/// To read another format, give [`Loader::with_asset_format`] a function that makes one.
///
/// [`Loader::with_asset_format`]: dotwork_authoring::Loader::with_asset_format
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Model {
    /// Every node of the file, including those that only hold a mesh.
    pub skeleton: Blob<Skeleton>,
    /// The clips, made for that skeleton.
    pub clips: Vec<Blob<Clip>>,
    /// What is drawn.
    pub parts: Vec<ModelPart>,
}

/// A mesh of a [`Model`], with its materials.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ModelPart {
    /// The index of the joint that holds it.
    pub joint: usize,
    /// The mesh.
    pub mesh: AssetRef,
    /// The first material, without its textures.
    pub material: Material,
    /// The material of each submesh in full. If there are none, `material` is all that it has.
    pub materials: Vec<MaterialAuthoring>,
    /// The joints that bend it. With none, it moves rigidly with its joint.
    pub skin: Option<Blob<Skin>>,
}

impl ModelPart {
    /// A rigid part.
    pub fn new(joint: usize, mesh: AssetRef, material: Material) -> Self {
        Self { joint, mesh, material, materials: Vec::new(), skin: None }
    }

    /// A rigid part that may have textures, and a material for each submesh.
    pub fn with_materials(joint: usize, mesh: AssetRef, materials: Vec<MaterialAuthoring>) -> Self {
        let material = materials.first().map(MaterialAuthoring::material).unwrap_or_default();
        Self { joint, mesh, material, materials, skin: None }
    }
}

impl Model {
    /// A model with no clips or meshes yet.
    pub fn new(skeleton: Skeleton) -> Self {
        Self { skeleton: Blob::new(skeleton), clips: Vec::new(), parts: Vec::new() }
    }

    /// The model in `file`.
    pub fn load(file: &FilePath, context: &mut LoadContext) -> Result<Arc<Self>, SourceError> {
        context.asset(&AssetRef::new(file))
    }

    /// The clip with this name, in any case, or with this number from zero. With no name, the first.
    pub fn clip(&self, name: Option<&str>) -> Result<&Blob<Clip>, SourceError> {
        let names = || self.clips.iter().map(|clip| clip.name());
        let wanted = name.unwrap_or_default();
        let index = name.map_or(Some(0), |name| {
            let exact = names().position(|known| known == name);
            let near = || names().position(|known| names_match(known, name));
            exact.or_else(near).or(name.parse().ok())
        });
        index.and_then(|index| self.clips.get(index)).ok_or_else(|| {
            if self.clips.is_empty() {
                return SourceError::new(
                    SourceErrorKind::DanglingReference,
                    "the file has no clips",
                )
                .with_remedy("export it with its animations, or take them from another file");
            }
            SourceError::new(
                SourceErrorKind::DanglingReference,
                format!("there is no clip `{wanted}`"),
            )
            .suggesting(wanted, names())
            .with_remedy(format!("use one of {}", list(names())))
        })
    }
}

impl Avatar {
    /// The avatar of the model in `file`, mapped automatically. A file beside it whose name adds
    /// `.avatar.toml` may override bones, with lines such as `left_hand = "hand.l"`.
    pub fn load(file: &FilePath, context: &mut LoadContext) -> Result<Arc<Self>, SourceError> {
        context.cached(file, |context| {
            let model = Model::load(file, context)?;
            let beside = overrides_file(file);
            let has_overrides = context.exists(&beside);
            let overrides =
                has_overrides.then(|| read_overrides(&beside, &model.skeleton, context));
            let overrides = overrides.transpose()?.unwrap_or_default();
            let clip = model.clips.first().cloned().unwrap_or_default();
            let bones = BoneMap::automatic(&model.skeleton, &overrides);
            Self::with_clip(&model.skeleton, bones, &clip).map_err(|error| {
                let remedy = format!("{} (`{}`)", error.remedy(), beside.file_name());
                SourceError::from(error).with_remedy(remedy).in_file(file)
            })
        })
    }
}

fn overrides_file(model: &FilePath) -> FilePath {
    format!("{model}.avatar.toml").into()
}

fn read_overrides(
    file: &FilePath,
    skeleton: &Skeleton,
    context: &mut LoadContext,
) -> Result<Vec<(HumanBone, Option<usize>)>, SourceError> {
    let UserKeyedTable(entries) = context.read_fields(file)?;
    let read = |entry: &Entry| {
        let (key, bones) = (&*entry.key, HumanBone::ALL.iter());
        let bone = bones.clone().find(|bone| names_match(bone.name(), key)).ok_or_else(|| {
            SourceError::new(SourceErrorKind::UnknownName, format!("no bone is called `{key}`"))
                .suggesting(key, bones.map(|bone| bone.name()))
                .with_remedy("write lines such as `left_hand = \"hand.l\"`")
        })?;
        let name = entry.value.as_str();
        if name == Some("") {
            return Ok((*bone, None));
        }
        let joint = name.and_then(|name| skeleton.find(name)).ok_or_else(|| {
            SourceError::new(
                SourceErrorKind::DanglingReference,
                format!("`{key}` names no joint of the model"),
            )
            .suggesting(name.unwrap_or_default(), skeleton.joints().iter().map(Joint::name))
            .with_remedy("give a node's name in quotes, or \"\" to leave the bone out")
        })?;
        Ok((*bone, Some(joint)))
    };
    let placed = |entry| read(entry).map_err(|error: SourceError| error.at(entry.at).in_file(file));
    entries.iter().map(placed).collect()
}

impl Motion {
    /// The clip that `clip` refers to, such as `moves.glb#Walk`, made ready for the model in `model`.
    ///
    /// A clip of another skeleton is retargeted if both are humanoids. If they are not, it plays
    /// on the joints with the same names, provided the model has them all.
    pub fn load(
        clip: &AssetRef,
        model: &FilePath,
        context: &mut LoadContext,
    ) -> Result<Self, SourceError> {
        let file = clip.file().unwrap_or(model);
        let (source, target) = (Model::load(file, context)?, Model::load(model, context)?);
        let clip = source.clip(clip.part())?.clone();
        let name = format!("{}#{}", context.asset_name(&AssetRef::new(file)), clip.name());
        context.add_asset(NamedBlob::new(&name, &clip));
        if source.skeleton == target.skeleton {
            return Ok(Self::new(clip));
        }
        match Avatar::load(file, context).and_then(|from| Ok((from, Avatar::load(model, context)?)))
        {
            Ok((from, to)) => Ok(Self::retargeted(clip, Blob::new(Retargeter::new(&from, &to)))),
            // Whoever wrote overrides wants a humanoid, and should hear what is wrong with them.
            Err(error) if [file, model].iter().any(|it| context.exists(&overrides_file(it))) => {
                Err(error)
            }
            Err(error) => {
                let joints = target.skeleton.joints().iter().enumerate().rev();
                let by_name: HashMap<&str, usize> =
                    joints.map(|(at, it)| (it.name(), at)).collect();
                let namesake = |joint: usize| {
                    by_name.get(source.skeleton.joints().get(joint)?.name()).copied()
                };
                let moved = clip.on_joints(namesake);
                let is_whole = moved.tracks().len() == clip.tracks().len();
                is_whole.then(|| Self::new(Blob::new(moved))).ok_or(error)
            }
        }
    }
}
