//! The stable names of assets, by which a save finds them again after a patch.
//!
//! A name is a path from one folder, which is chosen so that the name depends neither on the working
//! directory nor on where the game's folder has been put.

use dotwork_scene::NamedBlob;
use dotwork_storage::{Blob, Data};

use crate::{AssetRef, FilePath, LoadContext, Loader};

/// The folder that marks the top of a Unity project.
const PROJECT_MARK: &str = "ProjectSettings";
const LEVELS_TO_PROJECT: usize = 32;

/// What a part of a file is called in an asset's name.
///
/// A format whose parts go by number loads this from the same reference as the part. The name then
/// survives an export that puts the parts in another order.
///
/// ```
/// use dotwork_authoring::{AssetRef, Loader, MemoryFiles, StablePart};
///
/// let loader = Loader::new(MemoryFiles::new())
///     .with_asset_format(&["atlas"], |_, _| Ok(StablePart("sprite/Hero".to_owned())));
/// let third = AssetRef::new("people.atlas").with_part("sprite/2");
/// assert_eq!(loader.context().asset_name(&third), "people.atlas#sprite/Hero");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StablePart(pub String);

impl Loader {
    /// Has assets named by their paths from `folder`. Without it, that is the Unity project around
    /// the scene that is baked, or else the scene's own folder.
    #[must_use]
    pub fn with_asset_folder(mut self, folder: impl Into<FilePath>) -> Self {
        self.asset_folder = Some(folder.into());
        self
    }
}

impl LoadContext {
    /// The stable name of an asset, such as `Assets/Art/Ship.fbx#mesh/Hull`.
    pub fn asset_name(&mut self, asset: &AssetRef) -> String {
        let Some(file) = asset.file() else { return String::new() };
        let loader = self.loader().clone();
        // This record is no file's, so it is made once.
        let base = self.cached(&FilePath::default(), |context| Ok(NameBase::new(context)));
        let path = base.ok().and_then(|base| base.path_of(file));
        let path = path.unwrap_or_else(|| file.file_name().to_owned());
        let stable = loader.can_load_asset::<StablePart>(file).then(|| self.asset(asset).ok());
        let stable: Option<std::sync::Arc<StablePart>> = stable.flatten();
        match stable.as_ref().map(|it| &*it.0).or(asset.part()) {
            Some(part) if !part.is_empty() => format!("{path}#{part}"),
            _ => path,
        }
    }

    /// Makes a blob that was loaded from `asset` an asset of the scene being baked, so that saves
    /// and running worlds get its later versions.
    pub fn name_blob<T: Data + Send + Sync>(&mut self, asset: &AssetRef, blob: &Blob<T>) {
        let name = self.asset_name(asset);
        self.add_asset(NamedBlob::new(&name, blob));
    }

    /// As [`name_blob`](Self::name_blob), for a blob that has its name already.
    pub fn add_asset(&mut self, asset: NamedBlob) {
        self.findings.assets.push(asset);
    }
}

/// The folder from which assets are named.
struct NameBase {
    /// Where relative paths start.
    working_directory: FilePath,
    /// It is absolute, if the files have such paths. There is none outside a bake.
    folder: Option<FilePath>,
}

impl NameBase {
    fn new(context: &LoadContext) -> Self {
        let loader = context.loader();
        let working_directory = FilePath::from(loader.files.real_path(&FilePath::default()));
        let absolute = |path: &FilePath| working_directory.join(path.as_str());
        let folder = loader.asset_folder.as_ref().map(absolute).or_else(|| {
            let own = absolute(loader.top_file.as_ref()?).directory();
            let above = std::iter::successors(Some(own.clone()), |it| Some(it.directory()));
            let is_project = |folder: &FilePath| context.list(&folder.join(PROJECT_MARK)).is_ok();
            Some(above.take(LEVELS_TO_PROJECT).find(is_project).unwrap_or(own))
        });
        Self { working_directory, folder }
    }

    fn path_of(&self, file: &FilePath) -> Option<String> {
        let any_file_in_folder = self.folder.as_ref()?.join("_");
        self.working_directory.join(file.as_str()).relative_to(&any_file_in_folder)
    }
}
