//! Unity's text scenes and prefabs.
//!
//! A file passes through three stages: [`container`] and [`yaml`] read its documents, [`expand`]
//! turns them into a [`graph`] with every prefab instance expanded, and [`convert`] turns that into
//! an authoring source. What cannot be carried over is counted in [`notes`] and never stops it.

#[cfg(feature = "models")]
mod animation;
mod built_in;
mod container;
mod convert;
mod expand;
mod fields;
mod files;
mod graph;
mod hierarchy;
mod joints;
mod library;
mod limits;
mod material;
mod model;
#[cfg(feature = "fbx")]
mod model_asset;
#[cfg(feature = "fbx")]
mod model_ids;
#[cfg(feature = "fbx")]
mod model_lookup;
#[cfg(feature = "fbx")]
mod model_prefab;
#[cfg(feature = "fbx")]
mod model_settings;
#[cfg(feature = "fbx")]
mod names;
mod node;
mod notes;
mod overrides;
mod physic_materials;
mod physics;
mod placeholder;
mod project;
mod renderers;
#[cfg(feature = "models")]
mod saved_mesh;
mod script;
mod scriptable;
mod settings;
mod shader;
mod transform;
mod unsupported;
mod yaml;

use dotwork_authoring::{
    AssetRef, FilePath, LoadContext, Source, SourceError, SourceLoader, TableSource,
};

use files::read_text;
use library::Library;
#[cfg(feature = "fbx")]
pub(crate) use model_lookup::with_project_materials;
#[cfg(feature = "fbx")]
pub(crate) use model_settings::ModelSettings;
#[cfg(feature = "fbx")]
pub(crate) use names::find_by_name;
use project::Project;
#[cfg(feature = "models")]
pub(crate) use {animation::with_controllers, saved_mesh::with_saved_meshes};

/// Loads `.unity` and `.prefab` files, along with the prefabs, models and materials they use.
///
/// ```no_run
/// use dotwork_authoring::{DiskFiles, Loader};
/// use dotwork_import::UnityFormat;
///
/// let loader = Loader::new(DiskFiles).with_format(UnityFormat::new());
/// let source = loader.context().source(&"Game/Assets/Level.unity".into())?;
/// # Ok::<(), dotwork_authoring::SourceError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct UnityFormat {
    project: Option<FilePath>,
}

impl UnityFormat {
    /// Looks for each file's project in the folders above it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Looks for assets in `folder`: a Unity project, or any folder with `.meta` files below it.
    #[must_use]
    pub fn with_project(self, folder: impl Into<FilePath>) -> Self {
        Self { project: Some(folder.into()) }
    }
}

impl SourceLoader for UnityFormat {
    fn extensions(&self) -> &[&str] {
        &["unity", "prefab"]
    }

    fn load(&self, file: &FilePath, context: &mut LoadContext) -> Result<Source, SourceError> {
        // Read first, so that a wrong file is refused before its project is searched.
        let text = read_text(file, context)?;
        let project = Project::open(file, self.project.as_ref(), context)?;
        let mut library = Library::new(project, context);
        let documents = library.parse(file, &text)?;
        drop(text);
        let graph = library.expand(file, documents)?;
        convert::to_source(&graph, library)
    }

    fn load_table(
        &self,
        table: &AssetRef,
        context: &mut LoadContext,
    ) -> Option<Result<TableSource, SourceError>> {
        let is_ours = scriptable::EXTENSIONS.contains(&&*table.file()?.extension());
        is_ours.then(|| scriptable::load(table, self.project.as_ref(), context))
    }

    fn project_of(&self, file: &FilePath, context: &LoadContext) -> Option<FilePath> {
        let is_unity_file = self.extensions().contains(&&*file.extension());
        self.project.clone().or_else(|| project::folder_of(file, is_unity_file, context))
    }
}
