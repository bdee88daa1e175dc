//! Model files: glTF 2.0, BVH, FBX and OBJ.
//!
//! All are right-handed, and are brought into our space by negating X. Each is read once into an
//! [`ImportedModel`], from which come its scene, its [`Model`](dotwork_animation::Model), its meshes and its textures.

mod bvh;
#[cfg(feature = "fbx")]
pub(crate) mod fbx;
mod files;
mod gltf;
mod handedness;
mod imported;
mod meshes;
mod report;
pub(crate) mod scene;

use std::collections::HashMap;
use std::sync::Arc;

use dotwork_authoring::{
    AssetRef, FilePath, LoadContext, Loader, Source, SourceError, SourceErrorKind, SourceLoader,
    StablePart,
};
use dotwork_graphics::Texture;

pub(crate) use imported::ImportedModel;
pub use report::{BonePair, RetargetReport, retarget};

/// A `.vrm` file is a `.glb` file with extensions.
const EXTENSIONS: &[&str] = &[
    "glb",
    "gltf",
    "vrm",
    "bvh",
    #[cfg(feature = "fbx")]
    "fbx",
    #[cfg(feature = "fbx")]
    "obj",
];

/// Lets `loader` read `.gltf`, `.glb`, `.vrm` and `.bvh` files: as scenes and prefabs, as a
/// [`Model`](dotwork_animation::Model), as a [`Mesh`](dotwork_graphics::Mesh) such as `model.glb#mesh/3`, and as a
/// [`Texture`] such as `model.glb#texture/0`. The `fbx` feature adds `.fbx` and `.obj`, and the
/// `unity` feature adds Unity's controllers and clips, and the meshes that are saved in its own files.
///
/// ```no_run
/// use dotwork_authoring::{DiskFiles, Loader};
///
/// let loader = dotwork_import::with_model_formats(Loader::new(DiskFiles));
/// let source = loader.context().source(&"Knight.glb".into())?;
/// # Ok::<(), dotwork_authoring::SourceError>(())
/// ```
#[must_use]
pub fn with_model_formats(loader: Loader) -> Loader {
    let import = |asset: &AssetRef, context: &mut LoadContext| {
        ImportedModel::load(&asset.file().cloned().unwrap_or_default(), context)
    };
    #[cfg(feature = "unity")]
    let loader = crate::unity::with_controllers(crate::unity::with_saved_meshes(loader));
    loader
        .with_format(ModelFormat)
        .with_asset_format(EXTENSIONS, move |asset, context| {
            Ok(import(asset, context)?.model.clone())
        })
        .with_asset_format(EXTENSIONS, move |asset, context| {
            meshes::find(&import(asset, context)?.meshes, asset.part())
        })
        .with_asset_format(EXTENSIONS, move |asset, context| {
            meshes::submeshes(&import(asset, context)?.meshes, asset.part())
        })
        .with_asset_format(EXTENSIONS, move |asset, context| {
            import(asset, context)?.texture(asset.part().unwrap_or_default())
        })
        .with_asset_format(EXTENSIONS, move |asset, context| {
            let imported = import(asset, context)?;
            let file = asset.file().cloned().unwrap_or_default();
            let names = context.cached(&file, |context| PartNames::of(&file, context))?;
            let stable =
                asset.part().map(|part| names.find(&imported, part).unwrap_or(part.to_owned()));
            Ok(StablePart(stable.unwrap_or_default()))
        })
}

/// What a model's meshes and textures are called in the names of assets, by their numbers.
struct PartNames {
    meshes: HashMap<usize, String>,
    textures: HashMap<usize, String>,
}

impl PartNames {
    fn of(file: &FilePath, context: &mut LoadContext) -> Result<Self, SourceError> {
        let imported = ImportedModel::load(file, context)?;
        let meshes = imported.meshes.iter().map(|mesh| mesh.name.as_deref().unwrap_or_default());
        let textures = imported.textures.iter().map(|(&number, texture)| (number, texture.name()));
        Ok(Self {
            meshes: meshes::stable_names(meshes.enumerate()),
            textures: meshes::stable_names(textures),
        })
    }

    fn find(&self, imported: &ImportedModel, part: &str) -> Option<String> {
        if let Some(number) = part.strip_prefix("texture/") {
            return Some(format!("texture/{}", self.textures.get(&number.parse().ok()?)?));
        }
        part.strip_prefix("mesh/")?;
        let (mesh, primitive) = meshes::locate(&imported.meshes, Some(part))?;
        let primitive = primitive.map(|number| format!("/{number}")).unwrap_or_default();
        Some(format!("mesh/{}{primitive}", self.meshes[&mesh]))
    }
}

struct ModelFormat;

impl SourceLoader for ModelFormat {
    fn extensions(&self) -> &[&str] {
        EXTENSIONS
    }

    fn load(&self, file: &FilePath, context: &mut LoadContext) -> Result<Source, SourceError> {
        let imported = ImportedModel::load(file, context)?;
        let as_prefab = context.is_loading_prefab();
        #[cfg(feature = "fbx")]
        if let Some(details) = &imported.fbx {
            let imported = crate::unity::with_project_materials(&imported, details, file, context)?;
            return Ok(scene::source(&imported, file, as_prefab));
        }
        Ok(scene::source(&imported, file, as_prefab))
    }
}

impl ImportedModel {
    pub fn load(file: &FilePath, context: &mut LoadContext) -> Result<Arc<Self>, SourceError> {
        context.cached(file, |context| match &*file.extension() {
            "bvh" => bvh::read(file, context),
            #[cfg(feature = "fbx")]
            "fbx" | "obj" => fbx::read(file, context),
            _ => gltf::read(file, context),
        })
    }

    fn texture(&self, part: &str) -> Result<Texture, SourceError> {
        let number = part.strip_prefix("texture/").and_then(|number| number.parse().ok());
        number.and_then(|number| self.textures.get(&number)).cloned().ok_or_else(|| {
            let cause = format!("`#{part}` names no texture that is stored in the file and used");
            SourceError::new(SourceErrorKind::DanglingReference, cause)
                .with_remedy("end the path with `#texture/` and a picture's number from 0")
        })
    }
}
