//! Model files: glTF 2.0, BVH, FBX and OBJ.
//!
//! All are right-handed, and are brought into our space by negating X. Each is read once into an
//! [`ImportedModel`], from which come its scene, its [`Model`], its meshes and its textures.

mod bvh;
#[cfg(feature = "fbx")]
pub(crate) mod fbx;
mod gltf;
mod meshes;
mod report;
pub(crate) mod scene;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use dotwork_animation::Model;
use dotwork_authoring::{
    AssetRef, FilePath, LoadContext, Loader, Source, SourceComponent, SourceError, SourceErrorKind,
    SourceLoader, StablePart, Warnings,
};
use dotwork_graphics::Texture;
use glam::{Mat4, Quat, Vec3, Vec4};

pub(crate) use meshes::NamedMesh;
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
/// [`Model`], as a [`Mesh`](dotwork_graphics::Mesh) such as `model.glb#mesh/3`, and as a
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

/// Everything that is taken from one file.
#[derive(Default)]
pub(crate) struct ImportedModel {
    pub model: Model,
    pub meshes: Vec<NamedMesh>,
    /// The pictures that are stored in the file itself, by their numbers in it.
    pub textures: BTreeMap<usize, Texture>,
    /// Cameras and lights that face their joint's -Z, each with that joint and a word for it.
    pub reversed: Vec<(usize, &'static str, SourceComponent)>,
    /// Components that go on their joint's own object.
    pub components: Vec<(usize, SourceComponent)>,
    /// The parts whose renderers start switched off.
    pub hidden_parts: BTreeSet<usize>,
    pub warnings: Warnings,
    #[cfg(feature = "fbx")]
    pub fbx: Option<fbx::FbxDetails>,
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

/// The file's name without its extension.
fn stem(file: &FilePath) -> &str {
    file.file_name().rsplit_once('.').map_or(file.file_name(), |(stem, _)| stem)
}

/// Refuses what version control leaves in place of a file.
fn check_is_fetched(bytes: &[u8]) -> Result<(), SourceError> {
    if bytes.starts_with(b"version https://git-lfs") {
        let cause = "this is a Git LFS pointer, not the file itself";
        return Err(
            SourceError::new(SourceErrorKind::Unsupported, cause).with_remedy("run `git lfs pull`")
        );
    }
    Ok(())
}

/// Subtracting from zero, unlike negating, never gives -0.
fn mirror_vector(vector: Vec3) -> Vec3 {
    vector.with_x(0.0 - vector.x)
}

/// The same transform between spaces whose X is negated.
fn mirror_matrix(matrix: Mat4) -> Mat4 {
    let flip = Vec4::new(-1.0, 1.0, 1.0, 1.0);
    let [x, y, z, w] = [0, 1, 2, 3].map(|column| matrix.col(column) * flip * flip[column]);
    Mat4::from_cols(x, y, z, w)
}

fn mirror_rotation(rotation: Quat) -> Quat {
    Quat::from_xyzw(rotation.x, 0.0 - rotation.y, 0.0 - rotation.z, rotation.w)
}
