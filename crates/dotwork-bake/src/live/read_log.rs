//! Records what a loader finds in the files that it reads, so that a watcher can start from there.

use std::hash::{DefaultHasher, Hasher};
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dotwork_authoring::{DirectoryEntry, FilePath, Files};
use dotwork_storage::OrderedMap;

/// What a loader knows of a file that is not watched yet.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FileSighting {
    /// It has only been found to exist, so any content will do.
    Present,
    /// The digest of its content, or `None` if it could not be read.
    Content(Option<u64>),
    /// It changed between two readings.
    Changed,
    /// The watcher has taken over.
    Watched,
}

/// Clones share their content.
#[derive(Clone, Default)]
pub(super) struct ReadLog(Arc<Mutex<OrderedMap<FilePath, FileSighting>>>);

impl ReadLog {
    /// What has been seen of `file`, of which nothing more is recorded.
    pub(super) fn take(&self, file: &FilePath) -> Option<FileSighting> {
        self.lock().insert(file.clone(), FileSighting::Watched)
    }

    fn add(&self, file: &FilePath, now: FileSighting) {
        let mut log = self.lock();
        let seen = log.entry(file.clone()).or_insert(now);
        *seen = match (*seen, now) {
            (FileSighting::Present, FileSighting::Content(Some(_))) => now,
            (FileSighting::Content(Some(_)), FileSighting::Present)
            | (FileSighting::Watched, _) => *seen,
            (before, now) if before == now => now,
            _ => FileSighting::Changed,
        };
    }

    fn lock(&self) -> MutexGuard<'_, OrderedMap<FilePath, FileSighting>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn digest(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

/// A tree of files whose readings go into a log.
pub(super) struct LoggedFiles {
    pub(super) files: Arc<dyn Files>,
    pub(super) log: ReadLog,
}

impl Files for LoggedFiles {
    fn read(&self, path: &FilePath, max_bytes: u64) -> io::Result<Vec<u8>> {
        let bytes = self.files.read(path, max_bytes);
        self.log.add(path, FileSighting::Content(bytes.as_deref().ok().map(digest)));
        bytes
    }

    fn exists(&self, path: &FilePath) -> bool {
        let exists = self.files.exists(path);
        self.log
            .add(path, if exists { FileSighting::Present } else { FileSighting::Content(None) });
        exists
    }

    fn list(&self, directory: &FilePath) -> io::Result<Vec<DirectoryEntry>> {
        self.files.list(directory)
    }

    fn real_path(&self, path: &FilePath) -> PathBuf {
        self.files.real_path(path)
    }
}
