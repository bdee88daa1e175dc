//! An FBX or OBJ file as an asset of a project: its meshes, materials and clips by their ids.

use std::collections::HashMap;
use std::sync::Arc;

use dotwork_animation::ModelPart;
use dotwork_authoring::{AssetRef, FilePath};

use super::container::class;
use super::model_ids::Ids;
use super::node::FileId;
use crate::models::ImportedModel;
use crate::models::fbx::FbxDetails;

pub(super) struct ModelAsset {
    pub file: FilePath,
    pub imported: Arc<ImportedModel>,
    /// An id for each of the model's parts, and for each of its materials.
    pub mesh_ids: Vec<FileId>,
    pub material_ids: Vec<FileId>,
    /// By id, its class and its index among the model's parts, materials or clips.
    contents: HashMap<FileId, (u32, usize)>,
    /// By name, the first joint that has it.
    pub joints: HashMap<String, usize>,
}

impl ModelAsset {
    pub fn new(file: FilePath, imported: Arc<ImportedModel>) -> Self {
        let details = details_of(&imported);
        let (mut ids, mut contents) = (Ids::new(&details.settings), HashMap::new());
        let mut name = |class: u32, index: usize, name: &str| {
            let ids = ids.of_asset(class, name);
            for &id in &ids {
                contents.entry(id).or_insert((class, index));
            }
            ids[0]
        };
        let meshes = details.nodes.iter().filter_map(|node| Some((node.part?, &node.mesh_name)));
        let mesh_ids = meshes.map(|(part, mesh)| name(class::MESH, part, mesh)).collect();
        // The material for polygons with none goes last, so that one of its name in the file wins.
        let mut material_ids = vec![0; details.materials.len()];
        for index in (1..material_ids.len()).chain([0]) {
            material_ids[index] = name(class::MATERIAL, index, &details.materials[index].name);
        }
        for (index, clip) in imported.model.clips.iter().enumerate() {
            name(class::ANIMATION_CLIP, index, clip.name());
        }
        let joints = imported.model.skeleton.joints().iter().enumerate().rev();
        let joints = joints.map(|(index, joint)| (joint.name().to_owned(), index)).collect();
        Self { file, mesh_ids, material_ids, contents, joints, imported }
    }

    pub fn details(&self) -> &FbxDetails {
        details_of(&self.imported)
    }

    /// Whether its one top-level node is the root of its prefab. If not, a root is added.
    pub fn first_is_root(&self) -> bool {
        let (details, joints) = (self.details(), self.imported.model.skeleton.joints());
        let top_level = joints.iter().filter(|joint| joint.parent().is_none()).count();
        top_level == 1 && !details.is_obj && !details.settings.preserve_hierarchy
    }

    pub fn find(&self, id: FileId, wanted: u32) -> Option<usize> {
        self.contents.get(&id).filter(|(class, _)| *class == wanted).map(|&(_, index)| index)
    }

    /// The part whose mesh has this id, with its index.
    pub fn mesh(&self, id: FileId) -> Option<(usize, &ModelPart)> {
        self.find(id, class::MESH).map(|index| (index, &self.imported.model.parts[index]))
    }

    /// The mesh or the clip with this id. Any other id stands for the whole file.
    pub fn reference(&self, id: FileId) -> AssetRef {
        let whole = AssetRef::new(&self.file);
        match (self.mesh(id), self.find(id, class::ANIMATION_CLIP)) {
            (Some((_, part)), _) => part.mesh.clone(),
            (_, Some(clip)) => whole.with_part(self.imported.model.clips[clip].name()),
            _ => whole,
        }
    }
}

fn details_of(imported: &ImportedModel) -> &FbxDetails {
    imported.fbx.as_ref().expect("only FBX and OBJ files become model assets")
}
