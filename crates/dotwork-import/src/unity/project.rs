//! Finds the project that a file belongs to, and the project's assets by guid.
//!
//! The counterpart of Unity's `AssetDatabase`. Of a project's many `.meta` files, only those that
//! an import uses are recorded as read, so only they are watched.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dotwork_authoring::{DirectoryEntry, FilePath, LoadContext, SourceError};

use super::node::Guid;

/// How many files and folders are looked at in a project, and around one whose extent is a guess.
pub(super) const PROJECT_ENTRIES: usize = 2_000_000;
const SURROUNDING_ENTRIES: usize = 50_000;

/// How far above a file its project may be, and how far above that its repository.
const LEVELS_TO_PROJECT: usize = 32;
const LEVELS_TO_REPOSITORY: usize = 4;

/// How far above a file to search when nothing marks a project.
const LEVELS_WITHOUT_MARKS: usize = 2;

/// The folders to search, in order, each with the most entries to look at.
type SearchFolders = Vec<(FilePath, usize)>;

struct GuidIndex {
    extent: SearchFolders,
    /// Copies of a sample or package share their guids.
    assets: HashMap<Guid, Vec<FilePath>>,
    guids: HashMap<FilePath, Guid>,
    /// Guids that a fresh search did not find. Most are in packages and never will be found.
    missing: HashSet<Guid>,
}

/// The indices of a load context, which all its imports share.
type Indices = Mutex<Vec<GuidIndex>>;

/// One import's view of its project.
pub(super) struct Project {
    indices: Arc<Indices>,
    index: usize,
    file: FilePath,
    is_fresh: bool,
    found: HashMap<Guid, Option<FilePath>>,
}

impl Project {
    /// The project in the `given` folder, or else the one around `file`.
    pub fn open(
        file: &FilePath,
        given: Option<&FilePath>,
        context: &mut LoadContext,
    ) -> Result<Self, SourceError> {
        let indices = context.cached(&FilePath::default(), |_| Ok(Indices::default()))?;
        let mut all = lock(&indices);
        let mut is_fresh = false;
        // A package's prefab belongs to the project that led to it, wherever the package lies.
        let index = match all.iter().position(|index| index.guids.contains_key(file)) {
            Some(index) => index,
            None => {
                let extent = match given {
                    Some(folder) => {
                        context.list(folder).map(|_| vec![(folder.clone(), PROJECT_ENTRIES)])?
                    }
                    None => guess_extent(file, context),
                };
                all.iter().position(|index| index.extent == extent).unwrap_or_else(|| {
                    let (assets, guids, missing) = Default::default();
                    let mut index = GuidIndex { extent, assets, guids, missing };
                    index.search(context);
                    is_fresh = true;
                    all.push(index);
                    all.len() - 1
                })
            }
        };
        drop(all);
        Ok(Self { indices, index, file: file.clone(), is_fresh, found: HashMap::new() })
    }

    /// The path of the asset whose `.meta` file has `guid`. The asset itself may be absent.
    pub fn find(&mut self, guid: Guid, context: &mut LoadContext) -> Option<FilePath> {
        if let Some(found) = self.found.get(&guid) {
            return found.clone();
        }
        let index = &mut lock(&self.indices)[self.index];
        let mut found = index.confirm(guid, &self.file, context);
        // The asset may have been made or moved since an earlier import searched.
        if found.is_none()
            && !self.is_fresh
            && !guid.is_built_in()
            && !index.missing.contains(&guid)
        {
            self.is_fresh = true;
            index.search(context);
            found = index.confirm(guid, &self.file, context);
        }
        if found.is_none() {
            index.missing.insert(guid);
        }
        self.found.insert(guid, found.clone());
        found
    }

    /// The folder of its settings. The project may have been given as its `Assets` folder.
    pub fn settings_folder(&self, context: &LoadContext) -> Option<FilePath> {
        let top = lock(&self.indices)[self.index].extent.first()?.0.clone();
        let top = if top.file_name() == "Assets" { top.directory() } else { top };
        Some(top.join("ProjectSettings")).filter(|folder| context.list(folder).is_ok())
    }
}

/// Of several `assets`, the first of those that share the most folders with `file`.
pub(super) fn nearest(assets: &[FilePath], file: &FilePath) -> Option<FilePath> {
    let nearness = |asset: &&FilePath| {
        asset.as_str().split('/').zip(file.as_str().split('/')).take_while(|(a, b)| a == b).count()
    };
    assets.iter().rev().max_by_key(nearness).cloned()
}

fn lock(indices: &Indices) -> MutexGuard<'_, Vec<GuidIndex>> {
    indices.lock().unwrap_or_else(PoisonError::into_inner)
}

impl GuidIndex {
    /// Of the assets that still have `guid`, the nearest to `file`.
    fn confirm(
        &mut self,
        guid: Guid,
        file: &FilePath,
        context: &mut LoadContext,
    ) -> Option<FilePath> {
        let assets = self.assets.get_mut(&guid)?;
        assets.retain(|asset| {
            let still_has_it = read_meta(asset, context).is_some_and(|meta| meta.guid == guid);
            if !still_has_it {
                self.guids.remove(asset);
            }
            still_has_it
        });
        nearest(assets, file)
    }

    /// Adds the `.meta` files that are not known yet.
    fn search(&mut self, context: &LoadContext) {
        let mut unrecorded = context.loader().context();
        let mut visited = HashSet::new();
        for (top, mut entries_left) in self.extent.clone() {
            let mut folders = VecDeque::from([top]);
            while let Some(folder) = folders.pop_front().filter(|_| entries_left > 0) {
                if !visited.insert(folder.clone()) {
                    continue;
                }
                let entries = context.list(&folder).unwrap_or_default();
                entries_left = entries_left.saturating_sub(entries.len());
                if is_project(&entries) {
                    folders.extend(asset_folders(&folder, &mut unrecorded));
                    continue;
                }
                for DirectoryEntry { path, is_directory } in entries {
                    if path.file_name().starts_with('.') {
                        continue;
                    } else if is_directory {
                        folders.push_back(path);
                    } else if let Some(asset) = path.as_str().strip_suffix(".meta") {
                        folders.extend(self.add(asset.into(), &mut unrecorded));
                    }
                }
            }
        }
    }

    /// Records an asset, and gives it back if it is a folder to search. Listings do not show that
    /// a link leads to a folder, and entering each guid only once ends any loop of links.
    fn add(&mut self, asset: FilePath, context: &mut LoadContext) -> Option<FilePath> {
        if self.guids.contains_key(&asset) {
            return None;
        }
        let meta = read_meta(&asset, context)?;
        let copies = self.assets.entry(meta.guid).or_default();
        copies.push(asset.clone());
        self.guids.insert(asset.clone(), meta.guid);
        (meta.is_folder && copies.len() == 1).then_some(asset)
    }
}

struct Meta {
    guid: Guid,
    is_folder: bool,
}

/// Takes two lines from a `.meta` file, the rest of which is often not valid YAML.
fn read_meta(asset: &FilePath, context: &mut LoadContext) -> Option<Meta> {
    let text = context.read_text(&format!("{asset}.meta").into()).ok()?;
    let value = |key: &str| {
        let line = text.split(['\n', '\r']).take(32).find_map(|line| line.strip_prefix(key))?;
        Some(line.trim().trim_matches(['"', '\'']))
    };
    Some(Meta {
        guid: Guid::parse(value("guid:")?)?,
        is_folder: value("folderAsset:") == Some("yes"),
    })
}

/// The folders of a whole project that hold assets: its own, and those of its packages.
fn asset_folders(project: &FilePath, context: &mut LoadContext) -> Vec<FilePath> {
    let packages = project.join("Packages");
    let mut folders = vec![project.join("Assets")];
    folders.extend(context.list(&packages).unwrap_or_default().into_iter().map(|entry| entry.path));
    let manifest = context.read_text(&packages.join("manifest.json")).unwrap_or_default();
    let manifest: serde_json::Value = serde_json::from_str(&manifest).unwrap_or_default();
    let versions = manifest["dependencies"].as_object().into_iter().flat_map(|all| all.values());
    let local = versions.filter_map(|version| version.as_str()?.strip_prefix("file:"));
    folders.extend(local.map(|path| packages.join(path)));
    folders.push(project.join("Library/PackageCache"));
    folders
}

fn holds(entries: &[DirectoryEntry], names: &[&str]) -> bool {
    entries.iter().any(|entry| names.contains(&entry.path.file_name()))
}

fn is_project(entries: &[DirectoryEntry]) -> bool {
    holds(entries, &["Assets"]) && holds(entries, &["ProjectSettings"])
}

fn is_repository(entries: &[DirectoryEntry]) -> bool {
    holds(entries, &[".git", ".hg", ".svn", ".plastic", "LICENSE", "LICENSE.md", "LICENSE.txt"])
}

/// The folder of the whole project above `file`. A Unity file may also be in a package or in part of
/// a project, and then this is the outermost folder that is searched for its assets.
pub(super) fn folder_of(
    file: &FilePath,
    is_unity_file: bool,
    context: &LoadContext,
) -> Option<FilePath> {
    let extent = guess_extent(file, context);
    let (marked, _) = extent.iter().find(|&&(_, entries)| entries == PROJECT_ENTRIES)?;
    match context.list(marked).is_ok_and(|entries| is_project(&entries)) {
        true => Some(marked.clone()),
        false => extent.last().filter(|_| is_unity_file).map(|(folder, _)| folder.clone()),
    }
}

/// The nearest whole project above `file`. Failing that, the file is in a package or in part of a
/// project, whose repository may keep more packages beside it.
fn guess_extent(file: &FilePath, context: &LoadContext) -> SearchFolders {
    let mut above: Vec<(FilePath, Vec<DirectoryEntry>)> = Vec::new();
    let mut folder = file.directory();
    while above.len() < LEVELS_TO_PROJECT
        && above.last().is_none_or(|(last, _)| *last != folder)
        && let Ok(entries) = context.list(&folder)
    {
        if is_project(&entries) {
            return vec![(folder, PROJECT_ENTRIES), (file.directory(), SURROUNDING_ENTRIES)];
        }
        above.push((folder.clone(), entries));
        folder = folder.directory();
    }
    let level_with = |names: &[&str]| above.iter().position(|(_, entries)| holds(entries, names));
    let marked = level_with(&["Assets"]).or_else(|| level_with(&["package.json", "Samples~"]));
    let start = marked.unwrap_or(0);
    let mut candidates = above.iter().enumerate().skip(start).take(LEVELS_TO_REPOSITORY + 1);
    let repository =
        candidates.find(|(_, (_, entries))| is_repository(entries)).map(|(level, _)| level);
    let end = repository.or(marked).unwrap_or(LEVELS_WITHOUT_MARKS);
    let levels = above.into_iter().enumerate().take(end + 1).skip(start);
    let entries = |level| if Some(level) == marked { PROJECT_ENTRIES } else { SURROUNDING_ENTRIES };
    levels.map(|(level, (folder, _))| (folder, entries(level))).collect()
}
