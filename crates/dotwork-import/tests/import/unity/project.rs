//! Finding a file's project and the assets in it.

use dotwork_authoring::{FilePath, Loader, MemoryFiles};
use dotwork_import::UnityFormat;

use super::support::*;

fn prefab(name: &str) -> String {
    file(&[object(10, name, 0, "")])
}

fn scene() -> [String; 1] {
    [instance(1000, 1, 0, &[], "")]
}

/// Whether a scene at `from` finds a prefab at `to`, with empty files at `marks`.
fn finds(format: UnityFormat, from: &str, to: &str, marks: &[&str]) -> bool {
    let files = marks.iter().fold(MemoryFiles::new(), |files, &mark| files.with(mark, ""));
    let meta = format!("\u{feff}fileFormatVersion: 2\r\nguid: {}\r\n: not: yaml", guid(1));
    let files =
        files.with(from, file(&scene())).with(to, prefab("Found")).with(format!("{to}.meta"), meta);
    let source = Loader::new(files).with_format(format).context().source(&from.into()).unwrap();
    paths(&source) == ["Found"]
}

#[test]
fn a_whole_project_is_searched_where_unity_keeps_assets() {
    let finds = |to| {
        finds(
            UnityFormat::new(),
            "/r/g/Assets/A/B/C/S.unity",
            to,
            &["/r/g/ProjectSettings/x", "/r/.git/HEAD"],
        )
    };
    assert!(finds("/r/g/Assets/P.prefab"));
    assert!(finds("/r/g/Packages/com.a.b/P.prefab"));
    assert!(finds("/r/g/Library/PackageCache/com.a.b@1/P.prefab"));
    assert!(!finds("/r/g/Library/Other/P.prefab"));
    assert!(!finds("/r/other/P.prefab"));
}

#[test]
fn part_of_a_project_is_searched_up_to_its_repository() {
    let finds = |from, to, marks: &[&str]| finds(UnityFormat::new(), from, to, marks);
    assert!(finds("/r/g/Assets/A/B/C/S.unity", "/r/g/Assets/P.prefab", &[]));
    assert!(finds("/r/g/Assets/S.unity", "/r/com.a.b/P.prefab", &["/r/.git/HEAD"]));
    assert!(!finds("/r/g/Assets/S.unity", "/r/com.a.b/P.prefab", &[]));
    assert!(finds("/r/com.a.b/Samples~/A/B/S.unity", "/r/com.a.b/Runtime/P.prefab", &[]));
    assert!(finds("Scenes/S.unity", "Prefabs/P.prefab", &[]));
}

#[test]
fn a_given_project_is_searched_wherever_the_file_is() {
    assert!(finds(
        UnityFormat::new().with_project("/far"),
        "/a/b/c/d/S.unity",
        "/far/P.prefab",
        &[]
    ));

    let mut project = Project::new();
    project.loader = project.loader.with_format(UnityFormat::new().with_project("/typo"));
    assert!(project.refusal(file(&[])).contains("cannot list `/typo`"));
}

#[test]
fn local_packages_are_found_through_the_manifest() {
    let project = Project::new().with(1, "/shared/kit/P.prefab", prefab("Found"));
    project.files.insert(
        "/game/Packages/manifest.json",
        r#"{"dependencies": {"com.a.kit": "file:../../shared/kit"}}"#,
    );
    assert_eq!(paths(&project.import(&scene())), ["Found"]);
}

#[test]
fn of_two_assets_with_one_guid_the_nearer_is_used() {
    let project = Project::new().with(1, "/game/Packages/kit/P.prefab", prefab("Far")).with(
        1,
        "Z/Y/P.prefab",
        prefab("Near"),
    );
    assert_eq!(paths(&project.import(&scene())), ["Near"]);
}

#[test]
fn a_reload_finds_a_moved_asset_and_depends_only_on_what_it_used() {
    let project = Project::new().with(1, "Old.prefab", prefab("Old")).with(2, "Unused.prefab", "");
    project.files.insert(SCENE, file(&scene()));
    let mut context = project.loader.context();
    assert_eq!(paths(&context.source(&SCENE.into()).unwrap()), ["Old"]);
    let read: Vec<&str> = context.files_read().map(FilePath::file_name).collect();
    assert_eq!(
        read,
        [
            "Level.unity",
            "Old.prefab",
            "Old.prefab.meta",
            "DynamicsManager.asset",
            "GraphicsSettings.asset",
            "ProjectSettings.asset",
            "TagManager.asset",
            "TimeManager.asset"
        ]
    );

    project.files.remove("/game/Assets/Old.prefab.meta");
    project.with(1, "Moved/New.prefab", prefab("New"));
    assert_eq!(paths(&context.source(&SCENE.into()).unwrap()), ["New"]);
}

#[cfg(unix)]
#[test]
fn linked_folders_are_followed_and_loops_of_them_end() {
    use std::fs;
    use std::os::unix::fs::symlink;

    let root = tempfile::tempdir().unwrap();
    let (assets, shared) = (root.path().join("game/Assets"), root.path().join("shared"));
    let folder_meta = |asset| format!("guid: {}\nfolderAsset: yes\n", guid(asset));
    for (folder, link, asset) in [(&assets, "Shared", 2), (&shared, "Again", 3)] {
        fs::create_dir_all(folder).unwrap();
        symlink(&shared, folder.join(link)).unwrap();
        fs::write(folder.join(format!("{link}.meta")), folder_meta(asset)).unwrap();
    }
    fs::write(shared.join("P.prefab"), prefab("Found")).unwrap();
    fs::write(shared.join("P.prefab.meta"), format!("guid: {}\n", guid(1))).unwrap();
    fs::write(assets.join("S.unity"), file(&scene())).unwrap();

    let loader = Loader::new(dotwork_authoring::DiskFiles)
        .with_format(UnityFormat::new().with_project(&assets));
    assert_eq!(paths(&loader.context().source(&assets.join("S.unity").into()).unwrap()), ["Found"]);
}
