//! A reference that leaves the project is named in a warning, and refused under `--root`.

use std::fs;

use dotwork::prelude::*;
use dotwork::scene::{SceneWriter, Subscene};

use crate::support::*;

/// Three vertices' worth of bytes.
const PRIVATE: &str = "a private text of thirty-six bytes..";

fn model(uri: &str) -> String {
    let uri = serde_json::to_string(uri).unwrap();
    format!(
        r#"{{"asset": {{"version": "2.0"}}, "scenes": [{{"nodes": [0]}}], "nodes": [{{"mesh": 0}}],
        "meshes": [{{"primitives": [{{"attributes": {{"POSITION": 0}}}}]}}],
        "accessors": [{{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}}],
        "bufferViews": [{{"buffer": 0, "byteLength": 36}}],
        "buffers": [{{"byteLength": 36, "uri": {uri}}}]}}"#
    )
}

/// A folder with `private.txt` and these empty folders in it.
fn with_folders(names: &[&str]) -> Folder {
    let folder = Folder::new().with("private.txt", PRIVATE);
    names.iter().for_each(|name| fs::create_dir_all(folder.path(name)).unwrap());
    folder
}

/// Each command that opens `source` names `outside`: once in a warning, or in an error under a root.
#[track_caller]
fn assert_reported(folder: &Folder, source: &str, outside: &str) {
    for command in ["bake -o out.dws", "inspect", "run --frames 0", "run --frames 0 --watch"] {
        let Outcome { status, err, .. } = folder.run(&format!("{command} {source}"));
        let is_named = |line: &&str| line.contains(outside) && line.contains("is outside");
        assert_eq!((status, err.lines().filter(is_named).count()), (0, 1), "{command}: {err}");

        let message = folder.fail(&format!("{command} {source} --root mod"), 1);
        assert!(message.contains(outside) && message.contains("outside the root"), "{message}");
    }
    assert_eq!(folder.run(&format!("inspect {source} --root .")).err, "");
}

#[test]
fn a_buffer_outside_the_folder_is_reported_however_it_is_spelled() {
    let mut folder = with_folders(&["mod"]);
    let absolute = folder.path("private.txt").to_str().unwrap().to_owned();
    for uri in
        ["../private.txt", "..%2Fprivate.txt", "..\\private.txt", "x/../../private.txt", &absolute]
    {
        folder = folder.with("mod/a.gltf", model(uri));
        assert_reported(&folder, "mod/a.gltf", "private.txt");
    }
    assert!(folder.run("import mod/a.gltf -o a.toml").err.contains("private.txt"));
    let message = folder.fail("retarget mod/a.gltf mod/a.gltf --root mod", 1);
    assert!(message.contains("outside the root"), "{message}");
}

#[test]
fn every_kind_of_reference_is_reported() {
    let folder = with_folders(&["mod", "mod2"]).with("mod2/far.toml", "[[object]]");
    let mut folder = folder.with("mod/near.gltf", model("../private.txt"));
    let cases = [
        ("[[object]]\nprefab = '../mod2/far.toml'", "far.toml"),
        ("[[object]]\nsubscene = '../mod2/far.toml'", "far.toml"),
        ("[[object]]\nSpawner = { prefab = '../mod2/far.toml' }", "far.toml"),
        ("[[object]]\nMeshRenderer = { mesh = 'near.gltf' }", "private.txt"),
        ("[[object]]\nsubscene = 'near.gltf'", "private.txt"),
        ("mode = 'objects'\n[[object]]\nMeshRenderer = { mesh = 'near.gltf' }", "private.txt"),
    ];
    for (scene, outside) in cases {
        folder = folder.with("mod/a.toml", scene);
        assert_reported(&folder, "mod/a.toml", outside);
    }
}

#[test]
fn a_prefab_that_only_a_behaviour_names_is_judged_by_the_top_file() {
    let pool = "mode = 'objects'\n[[object]]\nObjectPool = { prefab = 'parts/ball.toml' }";
    let ball = |prefab: &str| format!("[[object]]\nprefab = '{prefab}'");
    let folder = with_folders(&["mod/parts"]).with("mod/a.toml", pool);
    let folder = folder.with("far.toml", "[[object]]").with("mod/near.toml", "[[object]]");
    let folder = folder.with("mod/parts/ball.toml", ball("../near.toml"));
    assert_eq!(folder.run("run mod/a.toml").err, "");
    let folder = folder.with("mod/parts/ball.toml", ball("../../far.toml"));
    assert!(folder.run("run mod/a.toml").err.contains("`far.toml`, which is outside"));
}

#[cfg(unix)]
#[test]
fn links_are_followed() {
    let folder = with_folders(&["mod"]).with("mod/a.gltf", model("data.bin"));
    let folder = folder.with("mod/b.gltf", model("up/private.txt"));
    std::os::unix::fs::symlink("../private.txt", folder.path("mod/data.bin")).unwrap();
    std::os::unix::fs::symlink("..", folder.path("mod/up")).unwrap();
    assert_reported(&folder, "mod/a.gltf", "data.bin");
    assert_reported(&folder, "mod/b.gltf", "up/private.txt");

    std::os::unix::fs::symlink("mod", folder.path("alias")).unwrap();
    folder.with("mod/c.toml", "[[object]]").succeed("inspect mod/c.toml --root alias");
}

#[test]
fn references_within_the_top_folder_or_the_project_are_not_reported() {
    let folder = with_folders(&["mod/rooms", "Game/Assets/Models", "Game/ProjectSettings"]);
    let folder = (folder.with("mod/a.toml", "[[object]]\nsubscene = 'rooms/b.toml'"))
        .with("mod/rooms/b.toml", "[[object]]\nprefab = '../c.toml'")
        .with("mod/c.toml", "[[object]]")
        .with("Game/Assets/Models/a.gltf", model("../data.bin"))
        .with("Game/Assets/data.bin", PRIVATE);
    for source in ["mod/a.toml", "mod/rooms/b.toml --project mod", "Game/Assets/Models/a.gltf"] {
        let Outcome { status, err, .. } = folder.run(&format!("run {source}"));
        assert_eq!((status, &*err), (0, ""));
    }
}

#[test]
fn a_root_does_not_reveal_what_exists_outside_it() {
    let folder = with_folders(&["mod"]).with("mod/a.gltf", model("../privat.txt"));
    let message = folder.fail("inspect mod/a.gltf --root mod", 1);
    assert!(message.contains("outside the root") && !message.contains("private.txt"), "{message}");
    assert!(folder.fail("inspect mod/a.gltf --root mdo", 2).contains("no such folder"));
}

#[test]
fn a_root_holds_for_the_named_file_and_for_baked_subscenes() {
    let mut outer = World::new();
    outer.spawn(Subscene::new("../far.dws", true));
    let outer = SceneWriter::new(outer.store()).write().unwrap().bytes;
    let folder = with_folders(&["mod"]).with("far.toml", SCENE).with("mod/outer.dws", outer);
    folder.succeed("bake far.toml -o far.dws");
    folder.succeed("run mod/outer.dws --root .");
    for command in ["run mod/outer.dws", "run far.dws", "inspect far.dws", "run far.toml"] {
        let message = folder.fail(&format!("{command} --root mod"), 1);
        assert!(message.contains("far.") && message.contains("outside the root"), "{message}");
    }
    folder.succeed("run jumper --root mod");
}
