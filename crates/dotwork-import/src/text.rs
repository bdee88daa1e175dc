//! Converts a file of any format into scene text.

use dotwork_authoring::{FilePath, Loader, SourceError, Warnings};

/// The outcome of [`to_scene_text`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SceneText {
    /// The TOML to write.
    pub text: String,
    /// The number of objects in it.
    pub objects: usize,
    /// What could not be carried over.
    pub warnings: Warnings,
}

/// The scene in `file` as text that bakes to the same result once it is saved as `output`.
///
/// Prefab instances are expanded. Meshes, subscenes and prefabs that fields refer to stay in their
/// files, with paths written from `output`. Scripts that `loader` does not know keep their data
/// under `unknown`, which baking ignores.
pub fn to_scene_text(
    loader: &Loader,
    file: &FilePath,
    output: &FilePath,
) -> Result<SceneText, SourceError> {
    let scene = loader.load(file)?;
    let (objects, warnings) = (scene.objects().len(), scene.warnings().clone());
    Ok(SceneText { text: scene.to_text(output)?, objects, warnings })
}
