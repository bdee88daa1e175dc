//! `run --record` and `replay`.

use std::fs;

use serde_json::Value;

use crate::support::{Folder, SCENE};

fn without_times(mut result: Value) -> Value {
    result.as_object_mut().unwrap().remove("frame_ms").unwrap();
    result
}

#[test]
fn a_replay_prints_what_the_run_did() {
    let runs = [
        "cubes --count 30",
        "guards --dt 0.05",
        "lifecycle",
        "jumper --press space@3",
        "pool --press space@2 --press d@12",
        "retarget",
        "boids --count 40",
        "skirmish --count 20 --press w@2 --press space@5",
    ];
    let folder = Folder::new();
    for run in runs {
        let recorded = folder.json(&format!("run {run} --frames 12 --workers 0 --record game.dwr"));
        assert_eq!(
            without_times(folder.json("replay game.dwr --workers 2")),
            without_times(recorded),
            "{run}"
        );
    }
}

#[test]
fn recording_changes_nothing_and_a_replay_can_stop_early_and_save() {
    let folder = Folder::new();
    let run = "run pool --press space@4 --press d@6";
    folder.succeed(&format!("{run} --frames 9 --sync-test 2 --record game.dwr"));
    for frames in [0, 4, 9] {
        let plain = folder.json(&format!("{run} --frames {frames} --save run.dws"));
        let replayed = folder.json(&format!("replay game.dwr --frames {frames} --save replay.dws"));
        assert_eq!(without_times(replayed), without_times(plain));
        folder.succeed("diff run.dws replay.dws");
    }
    let beyond = folder.run("replay game.dwr --frames 10");
    assert!(beyond.status == 0 && beyond.err.contains("ends after 9 frames"), "{}", beyond.err);
    assert!(beyond.out.starts_with("pool: "), "{}", beyond.out);

    // A run that continues a save is recorded from there.
    let continued = folder.json("run run.dws --frames 3 --press space@1 --record more.dwr");
    assert_eq!(without_times(folder.json("replay more.dwr")), without_times(continued));
}

#[test]
fn a_recording_needs_no_other_file() {
    for mode in ["baked", "objects"] {
        let level = format!("mode = '{mode}'\n[[object]]\nname = 'Yard'\nsubscene = 'yard.toml'\n");
        let source = Folder::new().with("level.toml", level).with("yard.toml", SCENE);
        let recorded = source.json("run level.toml --frames 8 --record game.dwr");
        let elsewhere = Folder::new().with("game.dwr", fs::read(source.path("game.dwr")).unwrap());
        drop(source);
        assert_eq!(without_times(elsewhere.json("replay game.dwr")), without_times(recorded));
    }
}

#[test]
fn a_bad_recording_is_refused_with_its_name_and_its_fault() {
    let folder = Folder::new().with("a.toml", SCENE);
    folder.succeed("run a.toml --frames 2 --record good.dwr --save a.dws");
    let good = fs::read(folder.path("good.dwr")).unwrap();
    let mut flipped = good.clone();
    flipped[good.len() / 2] ^= 4;
    let folder = folder.with("short.dwr", &good[..good.len() - 1]).with("flipped.dwr", flipped);
    let cases = [
        ("short.dwr", "cut short"),
        ("flipped.dwr", "checksum does not match"),
        ("a.toml", "not a recording"),
        ("a.dws", "open it with `run`"),
        ("absent.dwr", "cannot read"),
    ];
    for (file, fault) in cases {
        let message = folder.fail(&format!("replay {file} --save out.dws"), 1);
        assert!(message.contains(file) && message.contains(fault), "{message}");
    }
    assert!(!folder.path("out.dws").exists());
}

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let folder = Folder::new().with("a.toml", SCENE);
    folder.succeed("run a.toml --frames 1 --record game.dwr --save a.dws");
    let content =
        || ["a.toml", "a.dws", "game.dwr"].map(|name| fs::read(folder.path(name)).unwrap());
    let before = content();
    for line in [
        "run a.toml --record a.toml",
        "run a.dws --record a.dws",
        "run a.toml --record x --save x",
        "run a.toml --record x --trace ./x",
        "replay game.dwr --save ./game.dwr",
        "replay game.dwr --save a.toml",
    ] {
        assert!(folder.fail(line, 1).contains("would overwrite"), "{line}");
    }
    assert!(content() == before && !folder.path("x").exists());
    assert!(folder.fail("run a.toml --watch --record x", 2).contains("--record"));
}
