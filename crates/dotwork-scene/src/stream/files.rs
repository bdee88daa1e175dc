//! Finds scenes by name: among those that the host has provided, inside other scenes, or on disk.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::{fmt, io};

use dotwork_ecs::BoxError;
use dotwork_macros::Data;

use super::staging::ReadContext;
use crate::__files::{is_inside, real_path};
use crate::file::{ByteSource, FileReader};
use crate::{FileKind, SceneError, SceneErrorKind};

/// Baked scenes in memory, by name.
pub(super) type ProvidedScenes = Arc<BTreeMap<String, Arc<[u8]>>>;

/// Makes the bytes of the scene with a name, if it knows the name.
pub(super) type SceneProvider =
    Arc<dyn Fn(&str) -> Result<Option<Arc<[u8]>>, BoxError> + Send + Sync>;

/// Is given the name and the bytes of each scene file that is opened.
pub(super) type ReadListener = Arc<dyn Fn(&str, &[u8]) + Send + Sync>;

/// A file, or a subscene as that file names it.
#[derive(Data, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SceneAddress {
    pub file: String,
    pub subscene: Option<String>,
}

impl SceneAddress {
    /// The file of this name. Saves hold the name, so it is never made absolute.
    pub fn named(name: &str) -> Self {
        Self::tidied(Path::new(name))
    }

    pub fn of(path: &Path) -> Result<Self, SceneError> {
        path.to_str().map(Self::named).ok_or_else(|| {
            let message = "the path is not Unicode; read the file and give it to `provide_scene`";
            SceneError::new(SceneErrorKind::NotFound, message).in_file(path.display())
        })
    }

    /// `path` is Unicode.
    fn tidied(path: &Path) -> Self {
        let tidy: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
        Self { file: tidy.to_string_lossy().into_owned(), subscene: None }
    }

    /// The subscene that this scene calls `name`.
    pub fn subscene(&self, name: &str) -> Self {
        Self { file: self.file.clone(), subscene: Some(name.to_owned()) }
    }

    fn outer(&self) -> Self {
        Self { file: self.file.clone(), subscene: None }
    }

    /// The file at a path from this one's folder.
    fn beside(&self, relative: &str) -> Self {
        let mut path = Path::new(&self.file).parent().unwrap_or(Path::new("")).to_owned();
        for part in Path::new(&relative.replace('\\', "/")).components() {
            match part {
                Component::ParentDir if path.file_name().is_some() => _ = path.pop(),
                part => path.push(part),
            }
        }
        Self::tidied(&path)
    }
}

impl fmt::Display for SceneAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.subscene {
            Some(name) => write!(f, "{name} (in {})", self.file),
            None => f.write_str(&self.file),
        }
    }
}

/// Opens the scenes of one load.
pub(super) struct SceneOpener<'a> {
    surroundings: &'a ReadContext,
    /// `None` for a file that has been opened once. Few are needed again, and a process can have
    /// only so many open.
    opened: BTreeMap<SceneAddress, Option<Rc<FileReader<'a>>>>,
}

impl<'a> SceneOpener<'a> {
    pub fn new(surroundings: &'a ReadContext) -> Self {
        Self { surroundings, opened: BTreeMap::new() }
    }

    /// Where the scene really is: the same address, unless it is a subscene that is not embedded.
    pub fn resolve(&mut self, address: &SceneAddress) -> Result<SceneAddress, SceneError> {
        match &address.subscene {
            Some(name)
                if self.open(&address.outer())?.embedded_names().binary_search(name).is_err() =>
            {
                Ok(address.beside(name))
            }
            _ => Ok(address.clone()),
        }
    }

    /// Opens the scene at a resolved address.
    pub fn open(&mut self, address: &SceneAddress) -> Result<Rc<FileReader<'a>>, SceneError> {
        let is_repeat = match self.opened.get(address) {
            Some(Some(file)) => return Ok(file.clone()),
            earlier => earlier.is_some(),
        };
        let file = self.open_anew(address).map_err(|error| error.in_file(address))?;
        let file = Rc::new(file.sharing(&self.surroundings.blobs));
        self.opened.insert(address.clone(), is_repeat.then(|| file.clone()));
        Ok(file)
    }

    fn open_anew(&mut self, address: &SceneAddress) -> Result<FileReader<'a>, SceneError> {
        if let Some(name) = &address.subscene {
            let missing = || SceneError::new(SceneErrorKind::NotFound, "there is no such subscene");
            return self.open(&address.outer())?.embedded(name)?.ok_or_else(missing);
        }
        let opened = self.open_file(&address.file, &address.file);
        let moved = || moved_file(&address.file, self.surroundings.save_folder.as_deref()?);
        match opened.is_err().then(moved).flatten() {
            Some(moved) if !self.surroundings.provided.contains_key(&address.file) => {
                self.open_file(&moved, &address.file)
            }
            _ => opened,
        }
    }

    /// Opens the file `name`, which the world calls `asked_for`.
    fn open_file(&self, name: &str, asked_for: &str) -> Result<FileReader<'a>, SceneError> {
        let ReadContext { provided, provider, root, .. } = self.surroundings;
        let made = || provider.as_ref().map_or(Ok(None), |provider| provider(name));
        let source = match provided.get(name) {
            Some(bytes) => ByteSource::borrowed(bytes),
            None => match made() {
                Ok(Some(bytes)) => ByteSource::Shared(bytes),
                Ok(None) => ByteSource::open(within(root.as_deref(), Path::new(name))?)?,
                Err(error) => {
                    return Err(SceneError::new(SceneErrorKind::NotFound, error.to_string()));
                }
            },
        };
        let Some(listener) = &self.surroundings.read_listener else {
            return FileReader::open_as(FileKind::Scene, source);
        };
        let bytes = source.into_whole()?;
        let file = FileReader::open_as(FileKind::Scene, ByteSource::Shared(bytes.clone()))?;
        listener(asked_for, &bytes);
        Ok(file)
    }
}

/// Where a scene is that is no longer at its path, if it has moved together with a save in `folder`.
/// The longest end of the path that leads to a file from there, or from the folder above, is taken.
fn moved_file(name: &str, folder: &Path) -> Option<String> {
    let is_name = |part: &Component<'_>| matches!(part, Component::Normal(_));
    let parts: Vec<Component<'_>> = Path::new(name).components().filter(is_name).collect();
    if Path::new(name).exists() {
        return None;
    }
    let ends = (0..parts.len()).map(|start| parts[start..].iter().collect::<PathBuf>());
    let mut candidates = ends.flat_map(|end| [folder.join(&end), folder.join("..").join(end)]);
    candidates.find(|path| path.is_file())?.to_str().map(str::to_owned)
}

/// Gives `path` back, unless there is a root and it leads outside.
fn within<'a>(root: Option<&Path>, path: &'a Path) -> Result<&'a Path, SceneError> {
    match root {
        Some(root) if !is_inside(&real_path(path), root) => Err(SceneError::new(
            SceneErrorKind::Io(io::ErrorKind::PermissionDenied),
            "it is outside the root; move the file inside, or choose a root that holds it",
        )),
        _ => Ok(path),
    }
}
