//! Where source files come from: the disk, memory, or a host's own store.

use std::fs;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};

use dotwork_storage::{OrderedMap, OrderedSet};

use crate::FilePath;

/// Read-only access to a tree of files.
pub trait Files: Send + Sync + 'static {
    /// The content of a file. One longer than `max_bytes` is refused with
    /// [`io::ErrorKind::FileTooLarge`], without being read.
    fn read(&self, path: &FilePath, max_bytes: u64) -> io::Result<Vec<u8>>;

    /// Whether there is a file at `path`.
    fn exists(&self, path: &FilePath) -> bool;

    /// What a directory holds, in any order.
    fn list(&self, directory: &FilePath) -> io::Result<Vec<DirectoryEntry>>;

    /// Where `path` leads once links are followed, which decides whether it is inside a
    /// [root](crate::Loader::with_root). A tree that has links, or wraps one, must override this.
    fn real_path(&self, path: &FilePath) -> PathBuf {
        path.as_str().into()
    }
}

/// A file or directory in a listing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DirectoryEntry {
    /// Its whole path.
    pub path: FilePath,
    /// Whether it is a directory.
    pub is_directory: bool,
}

/// The computer's files. Relative paths start at the working directory.
#[derive(Clone, Copy, Debug, Default)]
pub struct DiskFiles;

impl Files for DiskFiles {
    fn read(&self, path: &FilePath, max_bytes: u64) -> io::Result<Vec<u8>> {
        // Asked before opening, since opening a pipe would block.
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not an ordinary file"));
        }
        check_size(metadata.len(), max_bytes)?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        fs::File::open(path)?.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
        check_size(bytes.len() as u64, max_bytes)?;
        Ok(bytes)
    }

    fn exists(&self, path: &FilePath) -> bool {
        fs::metadata(path).is_ok_and(|metadata| metadata.is_file())
    }

    /// Links to directories are not marked as directories, so a walk of the tree always ends.
    fn list(&self, directory: &FilePath) -> io::Result<Vec<DirectoryEntry>> {
        let describe = |entry: fs::DirEntry| {
            let path = directory.join(&entry.file_name().to_string_lossy());
            Ok(DirectoryEntry { path, is_directory: entry.file_type()?.is_dir() })
        };
        fs::read_dir(directory)?.map(|entry| describe(entry?)).collect()
    }

    fn real_path(&self, path: &FilePath) -> PathBuf {
        dotwork_scene::__files::real_path(path.as_ref())
    }
}

/// Files held in memory. Clones share their content, so a file can be replaced under a loader.
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles(Arc<RwLock<OrderedMap<FilePath, Vec<u8>>>>);

impl MemoryFiles {
    /// An empty tree.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file and returns the tree.
    #[must_use]
    pub fn with(self, path: impl Into<FilePath>, content: impl Into<Vec<u8>>) -> Self {
        self.insert(path, content);
        self
    }

    /// Adds or replaces a file.
    pub fn insert(&self, path: impl Into<FilePath>, content: impl Into<Vec<u8>>) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).insert(path.into(), content.into());
    }

    /// Removes a file, and says whether it was there.
    pub fn remove(&self, path: impl Into<FilePath>) -> bool {
        self.0.write().unwrap_or_else(PoisonError::into_inner).remove(&path.into()).is_some()
    }
}

impl Files for MemoryFiles {
    fn read(&self, path: &FilePath, max_bytes: u64) -> io::Result<Vec<u8>> {
        let files = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let bytes = files.get(path).ok_or(io::ErrorKind::NotFound)?;
        check_size(bytes.len() as u64, max_bytes)?;
        Ok(bytes.clone())
    }

    fn exists(&self, path: &FilePath) -> bool {
        self.0.read().unwrap_or_else(PoisonError::into_inner).contains_key(path)
    }

    fn list(&self, directory: &FilePath) -> io::Result<Vec<DirectoryEntry>> {
        let prefix = match directory.as_str() {
            "" => String::new(),
            path => format!("{}/", path.trim_end_matches('/')),
        };
        let files = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let inside = files.keys().filter_map(|path| path.as_str().strip_prefix(&prefix));
        let entries: OrderedSet<DirectoryEntry> = inside
            .filter_map(|rest| {
                let name = rest.split('/').next().filter(|name| !matches!(*name, "" | ".."))?;
                Some(DirectoryEntry { path: directory.join(name), is_directory: name != rest })
            })
            .collect();
        if entries.is_empty() && !prefix.is_empty() {
            return Err(io::ErrorKind::NotFound.into());
        }
        Ok(entries.into_iter().collect())
    }
}

fn check_size(bytes: u64, max_bytes: u64) -> io::Result<()> {
    if bytes > max_bytes { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
}
