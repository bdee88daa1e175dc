//! Saves that name their meshes and textures, through the command.

use std::fs;

use serde_json::Value;

use crate::support::Folder;

/// An uncompressed TGA picture of one shade of grey.
fn picture(shade: u8) -> Vec<u8> {
    let header = [0, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 128, 0, 128, 0, 8, 0];
    [&header[..], &[shade; 128 * 128]].concat()
}

fn triangle(width: u32) -> String {
    format!("v 0 0 0\nv {width} 0 0\nv 0 1 0\ng Sail\nf 1 2 3\n")
}

fn game() -> Folder {
    let level = "[[object]]\nMeshRenderer = { mesh = '../art/ship.obj#mesh/0', texture = '../art/sail.tga' }";
    let folder = Folder::new();
    ["art", "levels"].iter().for_each(|name| fs::create_dir(folder.path(name)).unwrap());
    folder
        .with("levels/sea.toml", level)
        .with("art/ship.obj", triangle(1))
        .with("art/sail.tga", picture(9))
}

/// The name of each asset, and whether the file has its content.
fn assets(folder: &Folder, file: &str) -> Vec<(String, bool)> {
    let describe = |it: &Value| (it["name"].as_str().unwrap().to_owned(), it["bytes"] != 0);
    folder.json(&format!("inspect {file}"))["assets"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

fn hash(folder: &Folder, file: &str) -> Value {
    folder.json(&format!("run {file} --frames 0"))["hash"].clone()
}

#[test]
fn baked_bytes_do_not_depend_on_the_working_directory() {
    let folder = game();
    folder.succeed("bake levels/sea.toml -o outside.dws");
    let mut inside = folder.command("bake sea.toml -o ../inside.dws");
    assert!(inside.current_dir(folder.path("levels")).output().unwrap().status.success());
    assert!(
        fs::read(folder.path("inside.dws")).unwrap()
            == fs::read(folder.path("outside.dws")).unwrap()
    );
}

#[test]
fn a_save_picks_up_a_patch_unless_it_is_frozen() {
    let folder = game();
    let names = ["../art/sail.tga", "../art/ship.obj#mesh/Sail"].map(str::to_owned);
    let cases = [
        ("usual", "", [false, true]),
        ("names", "--saved-assets names", [false; 2]),
        ("frozen", "--saved-assets frozen", [true; 2]),
    ];
    for (save, flag, is_stored) in cases {
        folder.succeed(&format!("run levels/sea.toml --frames 0 --save {save}.dws {flag}"));
        assert!(
            assets(&folder, &format!("{save}.dws"))
                .into_iter()
                .eq(names.clone().into_iter().zip(is_stored))
        );
    }
    let before = hash(&folder, "levels/sea.toml");
    assert_eq!(hash(&folder, "usual.dws"), before);

    let folder = folder.with("art/ship.obj", triangle(2)).with("art/sail.tga", picture(200));
    let after = hash(&folder, "levels/sea.toml");
    assert_ne!(before, after);
    assert_eq!(
        ["usual.dws", "names.dws", "frozen.dws"].map(|it| hash(&folder, it)),
        [after.clone(), after, before]
    );
}

#[test]
fn a_missing_asset_is_named_and_a_save_still_runs_by_itself() {
    let folder = game();
    folder.succeed("run levels/sea.toml --frames 0 --save usual.dws");
    folder.succeed("run levels/sea.toml --frames 0 --save names.dws --saved-assets names");
    fs::remove_file(folder.path("art/sail.tga")).unwrap();
    assert!(
        folder
            .fail("run usual.dws", 1)
            .contains("the asset `../art/sail.tga` of `levels/sea.toml`")
    );

    fs::remove_dir_all(folder.path("levels")).unwrap();
    let alone = folder.run("run usual.dws --frames 1");
    assert!(alone.status == 0 && alone.err.contains("is missing"), "{}", alone.err);
    assert!(folder.fail("run names.dws", 1).contains("ship.obj#mesh/Sail"));
    assert_eq!(folder.succeed("diff names.dws names.dws").trim(), "no difference");
}
