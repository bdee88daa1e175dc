//! Finds the model files that a Unity file refers to, and gives their parts the project's materials.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use dotwork_authoring::{
    FilePath, LoadContext, Position, SourceComponent, SourceError, SourceLocation,
};
use dotwork_graphics::MaterialAuthoring;

use super::container::class;
use super::files::stem;
use super::library::Library;
use super::material::MaterialCache;
use super::material::grey;
use super::model_asset::ModelAsset;
use super::model_settings::MaterialNaming;
use super::names::find_by_name;
use super::node::{FileId, Guid, YamlPosition};
use super::notes::Loss;
use super::project::Project;
use crate::models::ImportedModel;
use crate::models::fbx::FbxDetails;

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
