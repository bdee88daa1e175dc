//! Replaces a file all at once: the new content is made durable beside it and then renamed over it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::SceneError;

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

/// Makes `bytes` the content of the file at `path`. A crash, a full disk or any other failure
/// leaves the old file whole.
///
/// An existing file keeps its permissions, and a symbolic link keeps pointing at it.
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
    // Opening it here gives a new file the usual permissions, not a temporary file's private ones.
    let mut draft = tempfile::Builder::new()
        .prefix(".dotwork-")
        .make_in(folder, |draft| File::create_new(draft))?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions())?;
    }
    write(draft.as_file_mut())?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    // The file is in place either way, and not every system can sync a folder.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    path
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
}
