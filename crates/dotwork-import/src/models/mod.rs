//! Model files: glTF 2.0 and BVH.
//!
//! Both are right-handed, and are brought into our space by negating X. Each is read once into an
//! [`Imported`], from which come its scene, its [`Model`] and its meshes.

mod bvh;
mod gltf;
mod meshes;
mod report;
mod scene;

use std::sync::Arc;

use dotwork_animation::Model;
use dotwork_authoring::{
    AssetRef, Error, ErrorKind, FilePath, LoadContext, Loader, Source, SourceComponent,
    SourceLoader, Warnings,
};
use glam::{Quat, Vec3};

use meshes::NamedMesh;
pub use report::{BonePair, RetargetReport, retarget};

/// A `.vrm` file is a `.glb` file with extensions.
const EXTENSIONS: &[&str] = &["glb", "gltf", "vrm", "bvh"];

/// Lets `loader` read `.gltf`, `.glb`, `.vrm` and `.bvh` files: as scenes and prefabs, as a
/// [`Model`], and as a [`Mesh`](dotwork_graphics::Mesh) such as `model.glb#mesh/3`.
///
/// ```no_run
/// use dotwork_authoring::{DiskFiles, Loader};
///
/// let loader = dotwork_import::with_model_formats(Loader::new(DiskFiles));
/// let source = loader.context().source(&"Knight.glb".into())?;
/// # Ok::<(), dotwork_authoring::Error>(())
/// ```
#[must_use]
pub fn with_model_formats(loader: Loader) -> Loader {
    let import = |asset: &AssetRef, context: &mut LoadContext| {
        Imported::load(&asset.file().cloned().unwrap_or_default(), context)
    };
    loader
        .with_format(ModelFormat)
        .with_asset_format(EXTENSIONS, move |asset, context| {
            Ok(import(asset, context)?.model.clone())
        })
        .with_asset_format(EXTENSIONS, move |asset, context| {
            meshes::find(&import(asset, context)?.meshes, asset.part())
        })
}

struct ModelFormat;

impl SourceLoader for ModelFormat {
    fn extensions(&self) -> &[&str] {
        EXTENSIONS
    }

    fn load(&self, file: &FilePath, context: &mut LoadContext) -> Result<Source, Error> {
        let imported = Imported::load(file, context)?;
        Ok(scene::source(&imported, file, context.is_loading_prefab()))
    }
}

/// Everything that is taken from one file.
#[derive(Default)]
struct Imported {
    model: Model,
    meshes: Vec<NamedMesh>,
    /// Each camera with the index of its joint. It looks along the joint's -Z.
    cameras: Vec<(usize, SourceComponent)>,
    warnings: Warnings,
}

impl Imported {
    fn load(file: &FilePath, context: &mut LoadContext) -> Result<Arc<Self>, Error> {
        context.cached(file, |context| match &*file.extension() {
            "bvh" => bvh::read(file, context),
            _ => gltf::read(file, context),
        })
    }
}

/// The file's name without its extension.
fn stem(file: &FilePath) -> &str {
    file.file_name().rsplit_once('.').map_or(file.file_name(), |(stem, _)| stem)
}

/// Refuses what version control leaves in place of a file.
fn check_is_fetched(bytes: &[u8]) -> Result<(), Error> {
    if bytes.starts_with(b"version https://git-lfs") {
        let cause = "this is a Git LFS pointer, not the file itself";
        return Err(Error::new(ErrorKind::Unsupported, cause).with_remedy("run `git lfs pull`"));
    }
    Ok(())
}

/// Subtracting from zero, unlike negating, never gives -0.
fn mirror_vector(vector: Vec3) -> Vec3 {
    vector.with_x(0.0 - vector.x)
}

fn mirror_rotation(rotation: Quat) -> Quat {
    Quat::from_xyzw(rotation.x, 0.0 - rotation.y, 0.0 - rotation.z, rotation.w)
}
