//! Finds an asset by its file name alone, as Unity does for a model's textures and materials.

use std::collections::{HashMap, VecDeque};

use dotwork_authoring::{FilePath, LoadContext};

use super::project::{PROJECT_ENTRIES, nearest};

/// By name in lower case, the pictures and materials below a folder.
struct FilesByName(HashMap<String, Vec<FilePath>>);

const EXTENSIONS: [&str; 5] = ["mat", "png", "jpg", "jpeg", "tga"];

/// The file called `name`, in any case, that is nearest to `model` within its `Assets` folder.
pub(crate) fn find_by_name(
    name: &str,
    model: &FilePath,
    context: &mut LoadContext,
) -> Option<FilePath> {
    // The folder may be above the working directory, where the path as it was given does not show it.
    let whole = FilePath::from(context.loader().files().real_path(&FilePath::default()))
        .join(model.as_str());
    let levels = whole.as_str().rsplit('/').skip(1).position(|folder| folder == "Assets")?;
    let assets = (0..=levels).fold(model.clone(), |path, _| path.directory());
    let files = context.cached(&assets, |context| Ok(list(&assets, context))).ok()?;
    let found = nearest(files.0.get(&name.to_lowercase())?, model)?;
    context.exists(&found).then_some(found)
}

fn list(top: &FilePath, context: &LoadContext) -> FilesByName {
    let mut files: HashMap<String, Vec<FilePath>> = HashMap::new();
    let (mut folders, mut entries_left) = (VecDeque::from([top.clone()]), PROJECT_ENTRIES);
    while let Some(folder) = folders.pop_front().filter(|_| entries_left > 0) {
        let entries = context.list(&folder).unwrap_or_default();
        entries_left = entries_left.saturating_sub(entries.len());
        for entry in entries {
            if entry.is_directory {
                folders.push_back(entry.path);
            } else if EXTENSIONS.contains(&&*entry.path.extension()) {
                files.entry(entry.path.file_name().to_lowercase()).or_default().push(entry.path);
            }
        }
    }
    FilesByName(files)
}
