//! An FBX or OBJ file as an asset of a project: its meshes, materials and clips by their ids.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use dotwork_animation::ModelPart;
use dotwork_authoring::{
    AssetRef, FilePath, LoadContext, Position, SourceComponent, SourceError, SourceLocation,
};
use dotwork_graphics::MaterialAuthoring;

use super::container::class;
use super::library::{Library, stem};
use super::material::{MaterialCache, grey};
use super::model_ids::Ids;
use super::model_settings::MaterialNaming;
use super::names::find_by_name;
use super::node::{FileId, Guid, YamlPosition};
use super::notes::Loss;
use super::project::Project;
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

    fn find(&self, id: FileId, wanted: u32) -> Option<usize> {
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

impl Library<'_> {
    /// The model with `guid`, or else why it cannot be read. It is `None` for any other asset.
    pub fn model_asset(&mut self, guid: Guid) -> Option<Result<Rc<ModelAsset>, String>> {
        if let Some(known) = self.model_assets.get(&guid) {
            return known.clone();
        }
        let file = self.path(guid).filter(|file| matches!(&*file.extension(), "fbx" | "obj"));
        let file = file.filter(|file| self.context.loader().can_load(file));
        let asset = file.map(|file| match ImportedModel::load(&file, self.context) {
            Ok(imported) => {
                self.notes.of_models.merge(&imported.warnings);
                Ok(Rc::new(ModelAsset::new(file, imported)))
            }
            Err(error) => Err(format!("{}: {}", file.file_name(), error.cause())),
        });
        self.model_assets.insert(guid, asset.clone());
        asset
    }
}

impl MaterialCache {
    /// The material with this id in a model, which a renderer at `place` uses.
    pub fn in_model(
        &mut self,
        model: &ModelAsset,
        id: FileId,
        place: YamlPosition,
        library: &mut Library,
    ) -> Option<MaterialAuthoring> {
        let index = model.find(id, class::MATERIAL)?;
        let replaced = self.replacement(model.details(), index, &model.file, place, library);
        Some(replaced.unwrap_or_else(|| {
            let own = &model.details().materials[index];
            for (kind, why) in &own.problems {
                let loss = if *kind == "Texture" { Loss::Texture } else { Loss::MissingMaterial };
                library.notes.add(loss, why, place);
            }
            // Unity gives it the standard shader, which has no use for vertex colours.
            let mut material = own.material.clone();
            material.vertex_colors = false;
            material
        }))
    }

    /// What the project uses in place of one of a model's materials, if anything.
    fn replacement(
        &mut self,
        details: &FbxDetails,
        index: usize,
        model: &FilePath,
        place: YamlPosition,
        library: &mut Library,
    ) -> Option<MaterialAuthoring> {
        let (settings, own) = (&details.settings, &details.materials[index]);
        let mut names = [&own.name].into_iter().chain(&own.name_in_file);
        if !settings.import_materials {
            return Some(grey());
        } else if let Some(&reference) = names.find_map(|it| settings.replaced_materials.get(it)) {
            return self.in_file(reference, place, library);
        }
        let name = match settings.material_naming? {
            MaterialNaming::Texture => own.texture_name.as_ref().unwrap_or(&own.name).clone(),
            MaterialNaming::Material => own.name.clone(),
            MaterialNaming::ModelAndMaterial => format!("{}-{}", stem(model), own.name),
        };
        let name = format!("{}.mat", name.replace(['/', '\\', ':', '|'], "_"));
        let beside = Some(model.sibling(&format!("Materials/{name}")));
        let beside = beside.filter(|file| library.context.exists(file));
        let file = beside.or_else(|| find_by_name(&name, model, library.context))?;
        self.first_in(&file, place, library)
    }
}

/// What a model's scene is made from, once the `.meta` file beside it has had its say on materials
/// and colliders. The result has no meshes or textures.
pub(crate) fn with_project_materials(
    imported: &ImportedModel,
    details: &FbxDetails,
    file: &FilePath,
    context: &mut LoadContext,
) -> Result<ImportedModel, SourceError> {
    let settings = &details.settings;
    let mut warnings = imported.warnings.clone();
    let used: BTreeSet<usize> =
        details.nodes.iter().flat_map(|it| &it.materials).copied().collect();
    let mut replaced = HashMap::new();
    // Finding the project reads all its `.meta` files, so it is done only when it can matter.
    if settings.material_naming.is_some()
        || !settings.replaced_materials.is_empty()
        || !settings.import_materials
    {
        let mut library = Library::new(Project::open(file, None, context)?, context);
        let (place, mut materials) = (library.whole_file(file), MaterialCache::default());
        for &index in &used {
            let material = materials.replacement(details, index, file, place, &mut library);
            replaced.extend(material.map(|material| (index, material)));
        }
        warnings.merge(&library.notes.into_warnings(&library.files));
    }
    let kept = used.iter().filter(|index| !replaced.contains_key(index));
    for (kind, why) in kept.flat_map(|&index| &details.materials[index].problems) {
        let message = format!("{why}: the material is used without it");
        warnings.add_loss(kind, message, SourceLocation::new(file, Position::default()));
    }

    let (model, components) = (imported.model.clone(), imported.components.clone());
    let mut result = ImportedModel { model, components, warnings, ..ImportedModel::default() };
    for (node, index) in details.nodes.iter().filter_map(|node| Some((node, node.part?))) {
        let part = &mut result.model.parts[index];
        for (material, own) in part.materials.iter_mut().zip(&node.materials) {
            replaced.get(own).into_iter().for_each(|other| material.clone_from(other));
        }
        result.hidden_parts.extend(node.is_hidden.then_some(index));
        if settings.add_colliders && !node.is_deformed {
            let collider = SourceComponent::new("dotwork:MeshCollider");
            result.components.push((part.joint, collider.with("mesh", part.mesh.clone())));
        }
    }
    Ok(result)
}
