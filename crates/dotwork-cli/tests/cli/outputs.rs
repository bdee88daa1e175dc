//! No output replaces an input or another output, and a closed pipe hides no result.

use std::fs;
use std::process::Stdio;

use crate::support::*;

const MODEL: &str = r#"{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{}],
    "buffers": [{"byteLength": 4, "uri": "data.bin"}]}"#;

#[track_caller]
fn assert_refused(folder: &Folder, command: &str, kept: &str) {
    let before = fs::read(folder.path(kept)).unwrap();
    let message = folder.fail(command, 1);
    assert!(message.contains("would overwrite"), "`{command}` said: {message}");
    assert!(fs::read(folder.path(kept)).unwrap() == before, "`{command}` changed {kept}");
}

#[test]
fn nothing_that_a_source_uses_is_overwritten() {
    let top = "[[object]]\nprefab = 'prefab.toml'\n[[object]]\nsubscene = 'room.toml'\n\
               [[object]]\nname = 'S'\nSpawner = { prefab = 'spawned.toml' }\n\
               [[object]]\nname = 'M'\nprefab = 'model.gltf'";
    let folder =
        Folder::new().with("a.toml", top).with("model.gltf", MODEL).with("data.bin", "1234");
    let folder =
        folder.with("prefab.toml", "[[object]]\nname = 'P'").with("spawned.toml", "[[object]]");
    let folder = folder
        .with("room.toml", "[[object]]\nprefab = 'chair.toml'")
        .with("chair.toml", "[[object]]");
    for file in ["prefab.toml", "room.toml", "spawned.toml", "model.gltf", "data.bin", "chair.toml"]
    {
        for command in ["bake a.toml -o", "run a.toml --save", "run a.toml --watch --trace"] {
            assert_refused(&folder, &format!("{command} ./{file}"), file);
        }
    }
    assert_refused(&folder, "import a.toml -o room.toml", "room.toml");
    assert_refused(&folder, "import model.gltf -o data.bin", "data.bin");
    folder.succeed("bake a.toml -o a.dws");
    folder.succeed("bake a.toml -o a.dws");
}

#[test]
fn a_save_replaces_a_save_but_not_the_scene_that_it_streams_from() {
    let folder = Folder::new().with("a.toml", SCENE);
    folder.succeed("bake a.toml -o level.dws");
    assert_refused(&folder, "run level.dws --save level.dws", "level.dws");
    folder.succeed("run level.dws --save slot.dws");
    folder.succeed("run slot.dws --save slot.dws");
    assert_refused(&folder, "run slot.dws --save level.dws", "level.dws");
    assert_refused(&folder, "run slot.dws --trace slot.dws", "slot.dws");
}

#[test]
fn two_outputs_are_never_one_file() {
    let folder = Folder::new();
    assert!(folder.fail("run jumper --save x --trace ./x", 1).contains("would overwrite"));
    assert!(!folder.path("x").exists());
}

#[cfg(unix)]
#[test]
fn a_link_is_no_way_round_and_a_device_is_no_file() {
    let folder = Folder::new().with("a.toml", SCENE);
    std::os::unix::fs::symlink("a.toml", folder.path("alias")).unwrap();
    std::os::unix::fs::symlink("new", folder.path("dangling")).unwrap();
    assert_refused(&folder, "bake a.toml -o alias", "a.toml");
    assert!(folder.fail("run a.toml --save new --trace dangling", 1).contains("would overwrite"));
    folder.succeed("run a.toml --save /dev/null --trace /dev/null");
}

/// The status of a command whose standard output nobody reads.
fn status_unread(folder: &Folder, line: &str) -> Option<i32> {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    folder.command(line).stdout(writer).stderr(Stdio::null()).status().unwrap().code()
}

#[test]
fn a_closed_pipe_changes_neither_the_status_nor_the_files() {
    let folder = Folder::new().with("a.toml", SCENE).with("b.toml", SCENE.replace("90", "91"));
    folder.succeed("bake a.toml -o a.dws");
    folder.succeed("bake b.toml -o b.dws");
    assert_eq!(status_unread(&folder, "diff a.dws b.dws"), Some(1));
    assert_eq!(status_unread(&folder, "diff a.dws a.dws"), Some(0));

    // This sample prints from its first frame on.
    assert_eq!(status_unread(&folder, "run lifecycle --save unread.dws"), Some(0));
    folder.succeed("run lifecycle --save read.dws");
    folder.succeed("diff read.dws unread.dws");
    assert_eq!(status_unread(&folder, "run lifecycle --watch"), Some(0));
}
