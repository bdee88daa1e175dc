use std::fs;

use crate::support::*;

#[test]
fn a_broken_scene_gives_file_line_column_and_cause() {
    let folder =
        Folder::new().with("a.toml", SCENE.replace("DegreesPerSecond", "degres_per_second"));
    for command in ["run a.toml", "inspect a.toml --json", "bake a.toml -o a.dws"] {
        let message = folder.fail(command, 1);
        assert!(message.starts_with("error: a.toml:5:1: "), "{message}");
        assert!(message.contains("`degrees_per_second`"), "{message}");
    }
    assert!(!folder.path("a.dws").exists());
}

#[test]
fn a_damaged_baked_file_is_an_error() {
    let folder = Folder::new();
    folder.succeed("bake guards -o good.dws");
    let mut bytes = fs::read(folder.path("good.dws")).unwrap();
    let folder = folder.with("short.dws", &bytes[..bytes.len() / 2]).with("empty.dws", "");
    *bytes.last_mut().unwrap() ^= 1;
    let folder = folder.with("flipped.dws", bytes);
    for file in ["short.dws", "empty.dws", "flipped.dws", "missing.dws"] {
        for command in ["run", "inspect", "diff good.dws"] {
            let message = folder.fail(&format!("{command} {file}"), 1);
            assert!(message.starts_with("error: ") && message.contains(file), "{message}");
        }
    }
}

#[test]
fn an_unknown_name_lists_the_samples() {
    assert!(Folder::new().fail("run cubs", 1).contains("the samples are cubes, guards"));
}

#[test]
fn an_output_never_replaces_its_source() {
    let folder = Folder::new().with("a.toml", SCENE);
    for command in
        ["bake a.toml -o ./a.toml", "run a.toml --save a.toml", "run a.toml --trace a.toml"]
    {
        assert!(folder.fail(command, 1).contains("would overwrite the source"));
    }
    assert_eq!(fs::read_to_string(folder.path("a.toml")).unwrap(), SCENE);
}

#[test]
fn bad_usage_has_status_two() {
    let folder = Folder::new().with("a.toml", SCENE);
    let cases = [
        ("fly", "unrecognized subcommand"),
        ("run cubes --dt nan", "--dt"),
        ("run cubes --dt 1/0", "--dt"),
        ("run cubes --workers 100000", "--workers"),
        ("run a.toml --count 5", "--count"),
        ("bake a.toml", "--output"),
    ];
    for (command, mention) in cases {
        let message = folder.fail(command, 2);
        assert!(message.contains(mention), "{message}");
    }
}
