//! Finds scenes by name: among those that the host has provided, inside other scenes, or on disk.

use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::{fmt, io};

use dotwork_macros::Data;
use dotwork_storage::OrderedMap;

use super::read_context::ReadContext;
use crate::__files::{is_inside, real_path};
use crate::file::{ByteSource, FileReader};
use crate::{FileKind, SceneError, SceneErrorKind};

/// Where a scene is: a file, and for a subscene also the name by which that file refers to it.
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

    /// The address of `path`, which must be Unicode, without its `.` components.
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
    context: &'a ReadContext,
    /// The files opened so far. A file is kept open only from its second use, and is `None` until
    /// then, because few are needed twice and a process can have only so many open.
    opened: OrderedMap<SceneAddress, Option<Rc<FileReader<'a>>>>,
}

impl<'a> SceneOpener<'a> {
    pub fn new(context: &'a ReadContext) -> Self {
        Self { context, opened: OrderedMap::new() }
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
        let file = Rc::new(file.sharing(&self.context.blobs));
        self.opened.insert(address.clone(), is_repeat.then(|| file.clone()));
        Ok(file)
    }

    fn open_anew(&mut self, address: &SceneAddress) -> Result<FileReader<'a>, SceneError> {
        if let Some(name) = &address.subscene {
            let missing = || SceneError::new(SceneErrorKind::NotFound, "there is no such subscene");
            return self.open(&address.outer())?.embedded(name)?.ok_or_else(missing);
        }
        let opened = self.open_file(&address.file, &address.file);
        let moved = || moved_file(&address.file, self.context.save_folder.as_deref()?);
        match opened.is_err().then(moved).flatten() {
            Some(moved) if !self.context.provided.contains_key(&address.file) => {
                self.open_file(&moved, &address.file)
            }
            _ => opened,
        }
    }

    /// Opens the file `name`, which the world calls `asked_for`.
    fn open_file(&self, name: &str, asked_for: &str) -> Result<FileReader<'a>, SceneError> {
        let ReadContext { provided, provider, root, .. } = self.context;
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
        let Some(listener) = &self.context.read_listener else {
            return FileReader::open_as(FileKind::Scene, source);
        };
        let bytes = source.into_whole()?;
        let file = FileReader::open_as(FileKind::Scene, ByteSource::Shared(bytes.clone()))?;
        listener(asked_for, &bytes);
        Ok(file)
    }
}

/// Looks for a scene that is not at its path, in case it has been moved together with a save in
/// `folder`. Ever shorter ends of the path are tried, from `folder` and from the folder above it,
/// and the first that leads to a file is taken.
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

/// Returns `path`, or an error if there is a root and the path leads outside it.
fn within<'a>(root: Option<&Path>, path: &'a Path) -> Result<&'a Path, SceneError> {
    match root {
        Some(root) if !is_inside(&real_path(path), root) => Err(SceneError::new(
            SceneErrorKind::Io(io::ErrorKind::PermissionDenied),
            "it is outside the root; move the file inside, or choose a root that holds it",
        )),
        _ => Ok(path),
    }
}
