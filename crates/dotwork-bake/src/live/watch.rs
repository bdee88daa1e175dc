//! Notices changes to source files on disk.
//!
//! It watches directories and not files, since many editors save by renaming a new file over the
//! old one. An event only prompts a look: a file has changed when its content has.
//!
//! Linux also says when a writer closes a file, so there the look waits for that. Elsewhere it can
//! only wait for the writes to stop for a moment.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{fmt, fs};

use dotwork_authoring::{DiskFiles, FilePath, Files, Limits, Loader, SourceErrorKind};
use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _, WatcherKind};

use super::read_log::{self, FileSighting, LoggedFiles, ReadLog};
use crate::BakeError;

/// How long a file must be left alone before it is read, since a save may take several writes.
const SETTLING: Duration = Duration::from_millis(40);

/// How long to wait for a writer that has stopped writing but has not closed the file. Some never do.
const PATIENCE: Duration = Duration::from_secs(30);

const CLOSED_BY_WRITER: EventKind = EventKind::Access(AccessKind::Close(AccessMode::Write));

/// Tells which source files have changed. It starts one thread, which ends when it is dropped.
pub struct Watcher {
    watcher: RecommendedWatcher,
    events: Receiver<(Instant, notify::Result<notify::Event>)>,
    files: BTreeMap<FilePath, WatchedFile>,
    directories: BTreeSet<PathBuf>,
    log: ReadLog,
}

struct WatchedFile {
    /// Where it is and, if it is a link, where that leads.
    paths: [PathBuf; 2],
    /// What was last found there.
    content: FileSighting,
    /// The time of the last event that has not been looked into.
    stirred: Option<Instant>,
    /// It has been written to, and the system has yet to say that the writer has closed it.
    is_open: bool,
}

impl WatchedFile {
    fn is_settled(&self) -> bool {
        let wait = if self.is_open { PATIENCE } else { SETTLING };
        self.stirred.is_some_and(|time| time.elapsed() >= wait)
    }

    /// Takes in an event that concerns it. `None` is one after which anything may have happened.
    fn stir(&mut self, time: Instant, kind: Option<EventKind>) {
        self.stirred = Some(time);
        self.is_open = match kind {
            Some(EventKind::Modify(ModifyKind::Data(_))) => {
                RecommendedWatcher::kind() == WatcherKind::Inotify
            }
            Some(EventKind::Modify(ModifyKind::Metadata(_))) => self.is_open,
            _ => false,
        };
    }
}

impl Watcher {
    /// A watcher of no files yet.
    pub fn new() -> Result<Self, BakeError> {
        let (sender, events) = mpsc::channel();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            // Reading a file is an event too, and the receiver may be gone.
            if !event.as_ref().is_ok_and(|it| it.kind.is_access() && it.kind != CLOSED_BY_WRITER) {
                let _ = sender.send((Instant::now(), event));
            }
        });
        let watcher = watcher.map_err(|error| cannot_watch("files", &error))?;
        let (files, directories, log) = Default::default();
        Ok(Self { watcher, events, files, directories, log })
    }

    /// A loader that tells this watcher what it finds in each file. Watching such a file starts from
    /// that content, so it is reported exactly if it has changed since it was read.
    pub fn observe(&self, loader: Loader) -> Loader {
        let files = LoggedFiles { files: loader.files(), log: self.log.clone() };
        loader.with_files(files)
    }

    /// Adds those of `files` that it does not watch yet. They need not exist.
    ///
    /// One that no [observed](Self::observe) loader has read is reported once at first, since it may
    /// have changed after it was read.
    pub fn watch<'a>(
        &mut self,
        files: impl IntoIterator<Item = &'a FilePath>,
    ) -> Result<(), BakeError> {
        for file in files {
            if !self.files.contains_key(file) {
                let paths = self.follow(file)?;
                let content = self.log.take(file).unwrap_or(FileSighting::Content(None));
                self.files.insert(
                    file.clone(),
                    WatchedFile { paths, content, stirred: Some(Instant::now()), is_open: false },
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

    /// Whether a program is in the middle of writing one of the files, where the system tells.
    ///
    /// [`changed`](Self::changed) holds that file back. But a patch that follows a failed one reads
    /// files again without being told to, so it is best not to patch at all meanwhile.
    pub fn is_file_being_written(&mut self) -> bool {
        self.take_events();
        self.files.values().any(|watched| watched.is_open && !watched.is_settled())
    }

    fn take_events(&mut self) {
        for (time, event) in self.events.try_iter() {
            // After an error or an overflow, anything may have happened.
            let event = event.ok().filter(|event| !event.need_rescan());
            let (kind, paths) = event.map(|event| (event.kind, event.paths)).unzip();
            let concerns = |path: &PathBuf| {
                paths.as_ref().is_none_or(|it| it.iter().any(|it| path.starts_with(it)))
            };
            for watched in
                self.files.values_mut().filter(|watched| watched.paths.iter().any(concerns))
            {
                watched.stir(time, kind);
            }
            // A directory that was replaced needs a new watch.
            self.directories.retain(|directory| !concerns(directory));
        }
    }

    /// The files whose content has changed since the last call, in order of path. It never waits.
    pub fn changed(&mut self) -> Result<Vec<FilePath>, BakeError> {
        self.take_events();
        let settled: Vec<FilePath> = self
            .files
            .iter()
            .filter(|(_, it)| it.is_settled())
            .map(|(file, _)| file.clone())
            .collect();
        let followed =
            settled.iter().map(|file| self.follow(file)).collect::<Result<Vec<_>, BakeError>>()?;
        let mut changed = Vec::new();
        for (file, paths) in settled.into_iter().zip(followed) {
            let content = FileSighting::Content(digest(&file));
            let old = self.files.insert(
                file.clone(),
                WatchedFile { paths, content, stirred: None, is_open: false },
            );
            let is_same = |old: WatchedFile| match old.content {
                FileSighting::Present => content != FileSighting::Content(None),
                before => before == content,
            };
            changed.extend((!old.is_some_and(is_same)).then_some(file));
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
    Some(read_log::digest(&DiskFiles.read(file, Limits::default().file_bytes).ok()?))
}

fn cannot_watch(what: &str, error: &dyn fmt::Display) -> BakeError {
    let remedy = "check the permissions, and the system's limit on watched directories";
    BakeError::of_kind(SourceErrorKind::Io, format!("cannot watch {what}: {error}"), remedy)
}

impl fmt::Debug for Watcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watcher").field("files", &self.files.keys()).finish_non_exhaustive()
    }
}
