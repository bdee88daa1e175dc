//! Notices changes to source files on disk.
//!
//! It watches directories and not files, since many editors save by renaming a new file over the
//! old one. An event only prompts a look: a file has changed when its content has.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{fmt, fs};

use dotwork_authoring::{DiskFiles, ErrorKind, FilePath, Files, Limits};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::BakeError;

/// How long a file must be left alone before it is read, since a save may take several writes.
const SETTLING: Duration = Duration::from_millis(40);

/// Tells which source files have changed. It starts one thread, which ends when it is dropped.
pub struct Watcher {
    watcher: RecommendedWatcher,
    events: Receiver<(Instant, notify::Result<notify::Event>)>,
    files: BTreeMap<FilePath, Watched>,
    directories: BTreeSet<PathBuf>,
}

struct Watched {
    /// Where it is and, if it is a link, where that leads.
    paths: [PathBuf; 2],
    /// A digest of its content, unless it cannot be read.
    content: Option<u64>,
    /// The time of the last event that has not been looked into.
    stirred: Option<Instant>,
}

impl Watcher {
    /// A watcher of no files yet.
    pub fn new() -> Result<Self, BakeError> {
        let (sender, events) = mpsc::channel();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            // Reading a file is an event too, and the receiver may be gone.
            if !event.as_ref().is_ok_and(|event| matches!(event.kind, EventKind::Access(_))) {
                let _ = sender.send((Instant::now(), event));
            }
        });
        let watcher = watcher.map_err(|error| cannot_watch("files", &error))?;
        Ok(Self { watcher, events, files: BTreeMap::new(), directories: BTreeSet::new() })
    }

    /// Adds those of `files` that it does not watch yet. They need not exist.
    ///
    /// Each is reported once at first, since it may have changed after it was read.
    pub fn watch<'a>(
        &mut self,
        files: impl IntoIterator<Item = &'a FilePath>,
    ) -> Result<(), BakeError> {
        for file in files {
            if !self.files.contains_key(file) {
                let paths = self.follow(file)?;
                self.files.insert(
                    file.clone(),
                    Watched { paths, content: None, stirred: Some(Instant::now()) },
                );
            }
        }
        Ok(())
    }

    /// Watches the directories that `file` is in, or the nearest above them that exist.
    fn follow(&mut self, file: &FilePath) -> Result<[PathBuf; 2], BakeError> {
        let path =
            std::path::absolute(file).map_err(|error| cannot_watch(file.as_str(), &error))?;
        let paths = [resolved(&path), fs::canonicalize(&path).unwrap_or_else(|_| resolved(&path))];
        for directory in
            paths.iter().filter_map(|path| path.ancestors().skip(1).find(|it| it.is_dir()))
        {
            if !self.directories.contains(directory) {
                (self.watcher.watch(directory, RecursiveMode::NonRecursive))
                    .map_err(|error| cannot_watch(file.as_str(), &error))?;
                self.directories.insert(directory.to_owned());
            }
            // The removal or return of the directory itself shows only in its parent.
            if let Some(parent) = directory.parent().filter(|it| !self.directories.contains(*it))
                && self.watcher.watch(parent, RecursiveMode::NonRecursive).is_ok()
            {
                self.directories.insert(parent.to_owned());
            }
        }
        Ok(paths)
    }

    /// The files whose content has changed since the last call, in order of path. It never waits.
    pub fn changed(&mut self) -> Result<Vec<FilePath>, BakeError> {
        for (time, event) in self.events.try_iter() {
            // After an error or an overflow, anything may have happened.
            let paths = event.ok().filter(|event| !event.need_rescan()).map(|event| event.paths);
            let concerns = |path: &PathBuf| {
                paths.as_ref().is_none_or(|it| it.iter().any(|it| path.starts_with(it)))
            };
            for watched in
                self.files.values_mut().filter(|watched| watched.paths.iter().any(concerns))
            {
                watched.stirred = Some(time);
            }
            // A directory that was replaced needs a new watch.
            self.directories.retain(|directory| !concerns(directory));
        }
        let is_settled =
            |watched: &Watched| watched.stirred.is_some_and(|time| time.elapsed() >= SETTLING);
        let settled: Vec<FilePath> = self
            .files
            .iter()
            .filter(|(_, it)| is_settled(it))
            .map(|(file, _)| file.clone())
            .collect();
        let followed =
            settled.iter().map(|file| self.follow(file)).collect::<Result<Vec<_>, BakeError>>()?;
        let mut changed = Vec::new();
        for (file, paths) in settled.into_iter().zip(followed) {
            let content = digest(&file);
            let old = self.files.insert(file.clone(), Watched { paths, content, stirred: None });
            changed.extend(old.is_some_and(|old| old.content != content).then_some(file));
        }
        Ok(changed)
    }
}

/// `path` with the links in its directories followed, as events give it.
fn resolved(path: &Path) -> PathBuf {
    let through = |directory: &Path| {
        Some(fs::canonicalize(directory).ok()?.join(path.strip_prefix(directory).ok()?))
    };
    path.ancestors().skip(1).find_map(through).unwrap_or_else(|| path.to_owned())
}

fn digest(file: &FilePath) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    hasher.write(&DiskFiles.read(file, Limits::default().file_bytes).ok()?);
    Some(hasher.finish())
}

fn cannot_watch(what: &str, error: &dyn fmt::Display) -> BakeError {
    let remedy = "check the permissions, and the system's limit on watched directories";
    BakeError::of_kind(ErrorKind::Io, format!("cannot watch {what}: {error}"), remedy)
}

impl fmt::Debug for Watcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watcher").field("files", &self.files.keys()).finish_non_exhaustive()
    }
}
