//! The set-up for loading: where files are, which formats can be read and which types exist.
//!
//! The counterpart of Unity's asset database and its scripted importers.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use dotwork_storage::OrderedMap;

use crate::TableSource;
use crate::registry::SharedAny;
use crate::{
    AssetRef, FilePath, Files, Limits, LoadContext, Scene, Source, SourceError, TypeRegistry,
};

#[cfg(feature = "text")]
pub(crate) const SCENE_TEXT_EXTENSION: &str = "toml";

/// Reads one file format into the source model.
pub trait SourceLoader: Send + Sync + 'static {
    /// The extensions of the format, without the dot.
    fn extensions(&self) -> &[&str];

    /// Reads `file`. All reading must go through `context`, so that it is limited and watched.
    /// An error with a position and no file is given `file`.
    fn load(&self, file: &FilePath, context: &mut LoadContext) -> Result<Source, SourceError>;

    /// The folder of the project that `file` is in, if this format has projects. The file may be of
    /// any format. It may use whatever is in that folder without a warning.
    fn project_of(&self, file: &FilePath, context: &LoadContext) -> Option<FilePath> {
        let _ = (file, context);
        None
    }

    /// Reads a [data table](LoadContext::table), or gives `None` if it is not of this format.
    fn load_table(
        &self,
        table: &AssetRef,
        context: &mut LoadContext,
    ) -> Option<Result<TableSource, SourceError>> {
        let _ = (table, context);
        None
    }
}

type AssetLoader =
    Arc<dyn Fn(&AssetRef, &mut LoadContext) -> Result<SharedAny, SourceError> + Send + Sync>;

/// Loads scenes and assets from a tree of files. Clones are cheap.
#[derive(Clone)]
pub struct Loader {
    pub(crate) files: Arc<dyn Files>,
    pub(crate) formats: Arc<OrderedMap<String, Arc<dyn SourceLoader>>>,
    pub(crate) assets: Arc<HashMap<TypeId, OrderedMap<String, AssetLoader>>>,
    types: Arc<TypeRegistry>,
    limits: Limits,
    pub(crate) root: Option<FilePath>,
    /// The file that a load started from, if that is not the one asked for.
    pub(crate) top_file: Option<FilePath>,
    pub(crate) asset_folder: Option<FilePath>,
    pub(crate) listener: Option<Arc<dyn Fn(&FilePath) + Send + Sync>>,
}

impl Loader {
    /// A loader that reads scene text from `files` and knows no component types yet.
    pub fn new(files: impl Files) -> Self {
        let loader = Self {
            files: Arc::new(files),
            formats: Arc::default(),
            assets: Arc::default(),
            types: Arc::default(),
            limits: Limits::default(),
            root: None,
            top_file: None,
            asset_folder: None,
            listener: None,
        };
        #[cfg(feature = "text")]
        let loader = loader.with_format(SceneTextLoader);
        loader
    }

    /// Replaces the component types that scenes may name.
    #[must_use]
    pub fn with_types(self, types: TypeRegistry) -> Self {
        Self { types: Arc::new(types), ..self }
    }

    /// The component types that scenes may name.
    pub fn types(&self) -> &TypeRegistry {
        &self.types
    }

    /// The component types, for adding to them.
    pub fn types_mut(&mut self) -> &mut TypeRegistry {
        Arc::make_mut(&mut self.types)
    }

    /// Reads the scene in `file` and expands it.
    pub fn load(&self, file: impl Into<FilePath>) -> Result<Scene, SourceError> {
        let (file, mut context) = (file.into(), self.context());
        let mut scene = context.scene(&file)?;
        self.warn_of_outside_files(&file, context.files_read(), &mut scene.warnings);
        Ok(scene)
    }

    /// Has `listener` told of each file that any load reads or looks for.
    #[doc(hidden)]
    #[must_use]
    pub fn with_listener(self, listener: impl Fn(&FilePath) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), ..self }
    }

    /// The tree of files that it reads.
    pub fn files(&self) -> Arc<dyn Files> {
        self.files.clone()
    }

    /// The same set-up over other files.
    #[must_use]
    pub fn with_files(self, files: impl Files) -> Self {
        Self { files: Arc::new(files), ..self }
    }

    /// Replaces the limits.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Adds a source format. It replaces an earlier one with the same extension.
    #[must_use]
    pub fn with_format(mut self, format: impl SourceLoader) -> Self {
        let format: Arc<dyn SourceLoader> = Arc::new(format);
        for extension in format.extensions() {
            Arc::make_mut(&mut self.formats).insert(extension.to_lowercase(), format.clone());
        }
        self
    }

    /// Says how [`LoadContext::asset`] gets an `A` from files with these extensions.
    #[must_use]
    pub fn with_asset_format<A: Any + Send + Sync>(
        mut self,
        extensions: &[&str],
        load: impl Fn(&AssetRef, &mut LoadContext) -> Result<A, SourceError> + Send + Sync + 'static,
    ) -> Self {
        let load: AssetLoader = Arc::new(move |asset, context| Ok(Arc::new(load(asset, context)?)));
        let formats = Arc::make_mut(&mut self.assets).entry(TypeId::of::<A>()).or_default();
        formats.extend(extensions.iter().map(|extension| (extension.to_lowercase(), load.clone())));
        self
    }

    /// The limits in force.
    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// Whether a source format is registered for the extension of `file`.
    pub fn can_load(&self, file: &FilePath) -> bool {
        self.formats.contains_key(&file.extension())
    }

    /// Whether a format is registered that gets an `A` from files with the extension of `file`.
    pub fn can_load_asset<A: Any>(&self, file: &FilePath) -> bool {
        let formats = self.assets.get(&TypeId::of::<A>());
        formats.is_some_and(|formats| formats.contains_key(&file.extension()))
    }

    /// A context for loading, which records the files it reads.
    pub fn context(&self) -> LoadContext {
        LoadContext::new(self.clone())
    }
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader")
            .field("formats", &Vec::from_iter(self.formats.keys()))
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}

/// The format that every loader starts with.
#[cfg(feature = "text")]
struct SceneTextLoader;

#[cfg(feature = "text")]
impl SourceLoader for SceneTextLoader {
    fn extensions(&self) -> &[&str] {
        &[SCENE_TEXT_EXTENSION]
    }

    fn load(&self, file: &FilePath, context: &mut LoadContext) -> Result<Source, SourceError> {
        Source::from_text(&crate::context::decode(context.read_toml(file)?)?, file)
    }
}
