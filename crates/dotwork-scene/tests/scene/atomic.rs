//! Replacing files.

use std::{fs, io};

use dotwork_scene::{SceneErrorKind, replace_file};

use crate::support::assert_refused;

#[test]
fn a_file_is_created_and_then_replaced_with_nothing_left_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("slot one.dws");
    replace_file(&path, b"the first, longer content").unwrap();
    replace_file(&path, b"second").unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"second");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_missing_folder_and_a_read_only_file_are_errors_that_name_the_path() {
    let folder = tempfile::tempdir().unwrap();
    let missing = replace_file(folder.path().join("nowhere/slot.dws"), b"new");
    assert_refused(missing, SceneErrorKind::Io(io::ErrorKind::NotFound), "slot.dws: cannot write");

    let path = folder.path().join("locked.dws");
    fs::write(&path, "old").unwrap();
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    let denied = SceneErrorKind::Io(io::ErrorKind::PermissionDenied);
    assert_refused(replace_file(&path, b"new"), denied, "read-only");
    assert_eq!(fs::read(&path).unwrap(), b"old");
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [real, link, fresh] = ["real", "link", "fresh"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&real, "old").unwrap();
    replace_file(&fresh, b"new").unwrap();
    assert_eq!(mode(&fresh), mode(&real));

    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real", &link).unwrap();
    replace_file(&link, b"new").unwrap();
    assert!(link.is_symlink());
    assert_eq!((fs::read(&real).unwrap(), mode(&real)), (b"new".to_vec(), 0o640));
}
