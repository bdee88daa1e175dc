//! The glTF models that a scene uses, which are handed to another loader if one is registered.
//!
//! Unity refers to a model's meshes by ids that an add-on's importer makes up. They are not in the model,
//! so a renderer takes the mesh of the model's node that has its object's name.

use std::collections::HashMap;
use std::rc::Rc;

use dotwork_authoring::{AssetRef, FilePath, Source, SourceData};

use super::library::Library;
use super::node::Guid;

const EXTENSIONS: [&str; 2] = ["glb", "gltf"];

pub(super) struct ReferencedModel {
    pub file: FilePath,
    /// By the name of a node, the part of the file that is its whole mesh.
    meshes: HashMap<String, String>,
    has_one_mesh: bool,
}

impl ReferencedModel {
    fn new(file: FilePath, source: &Source) -> Self {
        let meshes = source.objects.iter().rev().filter_map(|object| {
            let mut fields = object.components.iter().flat_map(|component| &component.fields);
            let SourceData::File(mesh) = &fields.find(|field| field.key == "mesh")?.value.data
            else {
                return None;
            };
            let without_primitive: Vec<&str> = mesh.part()?.split('/').take(2).collect();
            Some((object.name.clone(), without_primitive.join("/")))
        });
        let meshes: Vec<(String, String)> = meshes.collect();
        let has_one_mesh = meshes.array_windows().all(|[a, b]| a.1 == b.1);
        Self { file, meshes: meshes.into_iter().collect(), has_one_mesh }
    }

    /// The mesh for an object called `name`, or else what to call it in a warning.
    pub fn mesh(&self, name: &str) -> Result<AssetRef, String> {
        // Unity numbers the copies of an object.
        let original = name.rsplit_once(" (").map_or(name, |(original, _)| original);
        let named = self.meshes.get(name).or(self.meshes.get(original));
        match named.or_else(|| self.meshes.values().next().filter(|_| self.has_one_mesh)) {
            Some(part) => Ok(AssetRef::new(&self.file).with_part(part)),
            None if self.has_one_mesh => Ok(AssetRef::new(&self.file)),
            None => Err(format!("{}, which has no node `{name}`", self.file.file_name())),
        }
    }
}

/// The models met so far.
#[derive(Default)]
pub(super) struct Models(HashMap<Guid, Result<Rc<ReferencedModel>, String>>);

impl Models {
    /// A model that can be read, or else what to call it in a warning.
    pub fn get(
        &mut self,
        guid: Guid,
        library: &mut Library,
    ) -> Result<Rc<ReferencedModel>, String> {
        #[cfg(feature = "fbx")]
        if let Some(Err(why)) = library.model_asset(guid) {
            return Err(why);
        }
        let model = self.0.entry(guid).or_insert_with(|| {
            let loader = library.context.loader().clone();
            let readable =
                |file: &FilePath| EXTENSIONS.contains(&&*file.extension()) && loader.can_load(file);
            let file =
                library.existing(guid).filter(readable).ok_or_else(|| library.label(guid))?;
            match library.context.source(&file) {
                Ok(source) => Ok(Rc::new(ReferencedModel::new(file, &source))),
                Err(error) => Err(format!("{}: {}", file.file_name(), error.cause())),
            }
        });
        model.clone()
    }
}
