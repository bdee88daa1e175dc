use std::fs;
use std::time::{Duration, Instant};

use dotwork_authoring::{DiskFiles, FilePath, Loader};
use dotwork_bake::Watcher;

/// The deadline only turns a hang into a failure.
fn next_changes(watcher: &mut Watcher) -> Vec<FilePath> {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        let changed = watcher.changed().unwrap();
        if !changed.is_empty() {
            return changed;
        }
        assert!(Instant::now() < deadline, "no change was seen");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn every_way_of_saving_is_seen() {
    let directory = tempfile::tempdir().unwrap();
    let [scene, draft, late] =
        ["scene.toml", "scene.toml~", "parts/late.toml"].map(|it| directory.path().join(it));
    let files = [FilePath::from(&scene), FilePath::from(&late)];
    fs::write(&scene, "first").unwrap();
    let mut watcher = Watcher::new().unwrap();
    watcher.watch(&files).unwrap();
    assert_eq!(next_changes(&mut watcher), files[..1]);

    fs::write(&scene, "in place").unwrap();
    assert_eq!(next_changes(&mut watcher), files[..1]);
    for text in ["by rename", "by rename again"] {
        fs::write(&draft, text).unwrap();
        fs::rename(&draft, &scene).unwrap();
        assert_eq!(next_changes(&mut watcher), files[..1]);
    }
    fs::remove_file(&scene).unwrap();
    assert_eq!(next_changes(&mut watcher), files[..1]);

    fs::create_dir(late.parent().unwrap()).unwrap();
    for text in ["in a new directory", "and again"] {
        fs::write(&late, text).unwrap();
        assert_eq!(next_changes(&mut watcher), files[1..]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_is_not_reported_until_its_writer_has_closed_it() {
    use std::io::Write;

    let directory = tempfile::tempdir().unwrap();
    let scene = directory.path().join("scene.toml");
    let files = [FilePath::from(&scene)];
    fs::write(&scene, "first").unwrap();
    let mut watcher = Watcher::new().unwrap();
    watcher.watch(&files).unwrap();
    assert_eq!(next_changes(&mut watcher), files);

    let mut writer = fs::File::create(&scene).unwrap();
    writer.write_all(b"one half").unwrap();
    for _ in 0..50 {
        std::thread::sleep(Duration::from_millis(5));
        assert_eq!(watcher.changed().unwrap(), []);
    }
    assert!(watcher.is_file_being_written());
    writer.write_all(b" and the other").unwrap();
    drop(writer);
    assert_eq!(next_changes(&mut watcher), files);
    assert!(!watcher.is_file_being_written());
}

#[test]
fn watching_starts_from_what_was_read() {
    let directory = tempfile::tempdir().unwrap();
    let files = ["edited", "made", "present", "removed", "unread", "untouched"]
        .map(|name| FilePath::from(directory.path().join(name)));
    let [edited, made, present, removed, unread, untouched] = &files;
    for file in [edited, present, removed, unread, untouched] {
        fs::write(file, "first").unwrap();
    }
    let mut watcher = Watcher::new().unwrap();
    let mut context = watcher.observe(Loader::new(DiskFiles)).context();
    assert!(context.read(edited).is_ok() && context.read(untouched).is_ok());
    assert!(context.exists(present) && context.exists(removed) && !context.exists(made));

    [edited, made].iter().for_each(|file| fs::write(file, "second").unwrap());
    fs::remove_file(removed).unwrap();
    watcher.watch(&files).unwrap();
    // After this, all of them have settled and are looked at together.
    std::thread::sleep(Duration::from_millis(50));
    assert_eq!(next_changes(&mut watcher), [edited, made, removed, unread].map(FilePath::clone));
}
