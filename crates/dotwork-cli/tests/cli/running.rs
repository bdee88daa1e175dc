use std::f64::consts::FRAC_1_SQRT_2;
use std::fs;

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_scene_runs_to_where_arithmetic_puts_it() {
    let result = Folder::new().with("a.toml", SCENE).json("run a.toml --frames 50 --dt 0.02");
    assert_eq!((&result["frames"], &result["report"]), (&json!(50), &json!({ "turning": 1 })));
    assert_near(&object(&result, "Wheel")["rotation"], &[0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2]);
    assert_near(&object(&result, "Hub")["position"], &[3.0, 2.0, 3.0]);
}

#[test]
fn zero_frames_show_the_state_as_loaded() {
    let result = Folder::new().with("a.toml", SCENE).json("run a.toml --frames 0");
    assert_near(&object(&result, "Hub")["position"], &[1.0, 2.0, 5.0]);
    assert_eq!(result["frame_ms"]["max"], 0.0);
}

#[test]
fn a_source_and_its_baked_file_run_to_the_same_hash() {
    let folder = Folder::new().with("a.toml", SCENE);
    for source in ["a.toml", "cubes", "guards"] {
        folder.succeed(&format!("bake {source} -o a.dws"));
        let [direct, baked] =
            [source, "a.dws"].map(|file| folder.json(&format!("run {file} --frames 9")));
        assert_eq!((&direct["hash"], &direct["objects"]), (&baked["hash"], &baked["objects"]));
    }
}

#[test]
fn a_save_continues_in_a_new_process() {
    let folder = Folder::new();
    for sample in ["cubes", "guards"] {
        let whole = folder.json(&format!("run {sample} --count 200 --frames 100 --workers 0"));
        let half = folder.json(&format!("run {sample} --count 200 --frames 50 --save half.dws"));
        let resumed = folder.json("run half.dws --frames 50 --workers 2 --no-avx2 --save half.dws");
        assert_ne!(half["hash"], whole["hash"]);
        assert_eq!(resumed["hash"], whole["hash"], "{sample}");
    }
}

#[test]
fn every_sample_is_listed_and_runs() {
    let folder = Folder::new();
    let listing = folder.succeed("samples");
    let names: Vec<&str> = listing.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(names[..2], ["cubes", "guards"]);
    for name in names {
        let text = folder.succeed(&format!("run {name} --frames 2"));
        assert!(text.contains("after 2 frames") && text.contains("ms median"), "{text}");
    }
}

#[test]
fn a_trace_shows_systems_and_which_job_waited_for_which() {
    let folder = Folder::new();
    folder.succeed("run guards --frames 1 --workers 1 --trace trace.json");
    let trace: Value =
        serde_json::from_slice(&fs::read(folder.path("trace.json")).unwrap()).unwrap();
    let find = |category: &str, name: &str| {
        let events = trace["traceEvents"].as_array().unwrap();
        events.iter().find(|event| event["cat"] == category && event["name"] == name).unwrap()
    };
    assert_eq!(find("system", "walk")["args"]["frame"], 1);
    let waited_for = find("job", "walk")["args"]["waited_for"].as_array().unwrap();
    assert!(waited_for.contains(&find("job", "idle")["args"]["job"]));
}

#[test]
fn pressed_keys_reach_behaviours_and_a_save_keeps_their_state() {
    let folder = Folder::new();
    let report = |line: &str| folder.json(line)["report"].clone();
    assert_eq!(report("run pool --frames 1 --press space@2"), json!({ "created": 10, "lent": 0 }));
    let twice = "run pool --frames 3 --press SPACE@2 --press Space@3 --save pool.dws";
    assert_eq!(report(twice), json!({ "created": 20, "lent": 20 }));
    let resumed = "run pool.dws --frames 2 --press d@1 --press space@2";
    assert_eq!(report(resumed), json!({ "created": 20, "lent": 10 }));
    assert!(folder.fail("run pool --press spaec@1", 2).contains("no key is called `spaec`"));
    assert!(folder.fail("run pool --press space@0", 2).contains("a frame from 1 on"));
}
