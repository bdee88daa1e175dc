//! A watcher reports each file once at first, in case it changed after it was read. That costs a baked
//! scene nothing, but a scene of game objects starts again when a prefab changes. So there a first
//! report counts only if the file is newer than the session.

use std::collections::BTreeSet;
use std::fs;
use std::time::SystemTime;

use dotwork_authoring::FilePath;

pub(super) struct FirstReports {
    opened: SystemTime,
    reported: BTreeSet<FilePath>,
}

impl FirstReports {
    pub(super) fn new() -> Self {
        Self { opened: SystemTime::now(), reported: BTreeSet::new() }
    }

    pub(super) fn without_untouched(&mut self, mut changed: Vec<FilePath>) -> Vec<FilePath> {
        changed.retain(|file| {
            let modified = fs::metadata(file).and_then(|metadata| metadata.modified());
            let is_first = self.reported.insert(file.clone());
            !(is_first && modified.is_ok_and(|time| time < self.opened))
        });
        changed
    }
}
