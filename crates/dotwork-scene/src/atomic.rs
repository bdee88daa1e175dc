//! Replaces a file all at once: the new content is made durable beside it and then renamed over it.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::__files::follow_links;
use crate::{FileKind, SceneError};

/// A draft is the new content before it is renamed. Its name has random letters between these.
const DRAFT_PREFIX: &str = ".dotwork-";
const DRAFT_SUFFIX: &str = ".draft";
const DRAFT_LETTERS: usize = 6;

/// How many random names are tried for a draft before the write fails.
const MAX_DRAFT_NAMES: usize = 1000;

/// How many of a folder's entries are searched for abandoned drafts, so that a write does not get
/// ever slower as the folder grows.
const MAX_SEARCHED: usize = 10_000;

/// Makes `bytes` the content of the file at `path`. A crash, a full disk or any other failure
/// leaves the old file whole.
///
/// An existing file keeps its permissions, and a symbolic link keeps pointing at it.
///
/// The bytes go first to a hidden `.dotwork-*` file in the same folder. If the process is killed
/// just then, the next call that writes to that folder removes it.
pub fn replace_file(path: impl AsRef<Path>, bytes: &[u8]) -> Result<(), SceneError> {
    let path = path.as_ref();
    replace_with(path, |file| file.write_all(bytes))
        .map_err(|error| SceneError::io("write", &error).in_file(path.display()))
}

fn replace_with(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let old = match fs::metadata(path) {
        // A device or a pipe has no content to keep, and renaming would remove the thing itself.
        Ok(old) if !old.is_file() => return write(&mut File::options().write(true).open(path)?),
        Ok(old) if old.permissions().readonly() => {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
        }
        Ok(old) => Some(old),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let path = follow_links(path);
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    // Abandoned drafts are removed before writing, because they may be what has filled the disk.
    remove_abandoned_drafts(folder);
    let mut draft = Draft::create_in(folder)?;
    if let Some(old) = old {
        draft.file.set_permissions(old.permissions())?;
    }
    write(&mut draft.file)?;
    draft.file.sync_all()?;
    draft.rename_to(&path)?;
    // The file is in place either way, and not every system can sync a folder.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

/// An open draft. Dropping it removes the file, unless that has been renamed.
struct Draft {
    file: File,
    path: Option<PathBuf>,
}

impl Draft {
    /// Makes a draft, and locks it for as long as it is open. The lock ends with the process,
    /// however that ends, and so tells a draft in use from an abandoned one.
    fn create_in(folder: &Path) -> io::Result<Self> {
        // The draft must still be found if another thread changes the working directory.
        let folder = if folder.is_relative() { &std::path::absolute(folder)? } else { folder };
        for _ in 0..MAX_DRAFT_NAMES {
            let path = folder.join(random_draft_name());
            let file = match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => continue,
                file => file?,
            };
            // Another writer may take the draft for abandoned and remove it before it is locked.
            // Where files cannot be locked, nobody can take the lock to remove this one either.
            if file.lock().is_err() || path.exists() {
                return Ok(Self { file, path: Some(path) });
            }
        }
        Err(io::Error::new(io::ErrorKind::AlreadyExists, "no name is free for a draft"))
    }

    fn rename_to(mut self, target: &Path) -> io::Result<()> {
        if let Some(path) = &self.path {
            fs::rename(path, target)?;
        }
        self.path = None;
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if let Some(path) = &self.path {
            let _ = fs::remove_file(path);
        }
    }
}

fn random_draft_name() -> String {
    // Each `RandomState` has keys of its own, so even the hash of nothing differs every time.
    let random = RandomState::new().hash_one(()) % (1 << (4 * DRAFT_LETTERS));
    format!("{DRAFT_PREFIX}{random:0DRAFT_LETTERS$x}{DRAFT_SUFFIX}")
}

/// Removes the drafts that killed writers have left in `folder`. Errors are ignored, since they are
/// no reason to give up the write.
fn remove_abandoned_drafts(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().take(MAX_SEARCHED).flatten();
    for entry in entries {
        let name = entry.file_name();
        let Some(rest) = name.to_str().and_then(|name| name.strip_prefix(DRAFT_PREFIX)) else {
            continue;
        };
        let random = rest.strip_suffix(DRAFT_SUFFIX).unwrap_or(rest);
        if random.len() == DRAFT_LETTERS
            && random.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(draft) = File::open(entry.path())
            && (rest.ends_with(DRAFT_SUFFIX) || is_part_of_ours(&draft))
            && draft.try_lock().is_ok()
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Whether a file is empty, or starts as a scene or a save does. The drafts of 0.1.0 had no suffix, so
/// only their content tells them from a user's file such as `.dotwork-config`.
fn is_part_of_ours(file: &File) -> bool {
    let mut start = Vec::new();
    let read = file.take(FileKind::PREFIX_BYTES as u64).read_to_end(&mut start);
    read.is_ok() && (start.is_empty() || FileKind::of(&start).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_half_way_leaves_the_old_file_and_no_litter() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("slot.dws");
        fs::write(&path, "old").unwrap();
        let result = replace_with(&path, |file| {
            file.write_all(b"half of the n")?;
            assert_eq!(fs::read(&path).unwrap(), b"old", "a crash here would lose nothing");
            Err(io::ErrorKind::StorageFull.into())
        });
        assert_eq!(result.unwrap_err().kind(), io::ErrorKind::StorageFull);
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_write_that_panics_leaves_no_litter() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("slot.dws");
        let result = std::panic::catch_unwind(|| replace_with(&path, |_| panic!("half way")));
        assert!(result.is_err());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }

    #[test]
    fn drafts_get_different_names_that_are_recognized_once_abandoned() {
        let folder = tempfile::tempdir().unwrap();
        for _ in 0..20 {
            fs::write(folder.path().join(random_draft_name()), "half a scene").unwrap();
        }
        assert!(fs::read_dir(folder.path()).unwrap().count() > 1);
        remove_abandoned_drafts(folder.path());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }

    #[test]
    fn a_write_removes_abandoned_drafts_and_nothing_else() {
        use crate::Saves;

        let folder = tempfile::tempdir().unwrap();
        let save = dotwork_ecs::World::new().save().unwrap();
        let put = |name: &str, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
        put(".dotwork-a1B2c3.draft", b"half a scene's te");
        put(".dotwork-d4E5f6", &save[..save.len() / 2]);
        put(".dotwork-g7H8i9", b"");
        put(".dotwork-config", b"colour = true");
        put(".dotwork-backup.dws", &save);

        // The inner write finds the outer one's draft, which is in use.
        let outer = replace_with(&folder.path().join("outer"), |file| {
            replace_file(folder.path().join("inner"), b"2").unwrap();
            file.write_all(b"1")
        });
        outer.unwrap();
        let entries = fs::read_dir(folder.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
        names.sort();
        assert_eq!(names, [".dotwork-backup.dws", ".dotwork-config", "inner", "outer"]);
    }
}
