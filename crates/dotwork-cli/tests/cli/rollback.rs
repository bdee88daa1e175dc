//! Checksums, `--sync-test` and `diff`, on the samples.

use crate::support::*;

/// Each sample at a small size, with the keys that make it do something.
const SAMPLES: [&str; 9] = [
    "cubes --count 20",
    "guards --count 4",
    "lifecycle",
    "jumper --press space@2",
    "pool --press space@2 --press d@4 --press space@5",
    "hexmap --count 12",
    "retarget",
    "boids --count 30",
    "skirmish --count 20 --press w@2 --press space@3 --press p@6 --press p@8",
];

#[test]
fn every_sample_passes_the_sync_test_and_ends_as_a_plain_run_does() {
    let folder = Folder::new();
    assert_eq!(folder.succeed("samples").lines().count(), SAMPLES.len());
    for sample in SAMPLES {
        let plain = folder.json(&format!("run {sample} --frames 10 --workers 0"));
        let tested = folder.json(&format!("run {sample} --frames 10 --workers 2 --sync-test 2"));
        assert!(plain["checksum"].is_string(), "{sample}");
        for key in ["checksum", "hash", "report", "log"] {
            assert_eq!(tested[key], plain[key], "{sample}: {key}");
        }
    }
}

#[test]
fn a_sync_test_writes_and_continues_saves() {
    let folder = Folder::new();
    let whole = folder.json("run jumper --frames 16 --press space@2 --press space@11");
    let half = folder.json("run jumper --frames 8 --press space@2 --sync-test 3 --save half.dws");
    assert_eq!(folder.json("run half.dws --frames 0")["checksum"], half["checksum"]);
    let resumed = folder.json("run half.dws --frames 8 --press space@3 --sync-test 3");
    assert_eq!(resumed["checksum"], whole["checksum"]);

    folder.succeed("run jumper --frames 8 --press space@2 --save plain.dws");
    assert_eq!(folder.succeed("diff half.dws plain.dws"), "no difference\n");
    assert!(folder.fail("run jumper --sync-test 0", 2).contains("1..=256"));
}

#[test]
fn a_source_and_its_baked_file_have_one_checksum() {
    let folder = Folder::new().with("a.toml", SCENE);
    folder.succeed("bake a.toml -o b.dws");
    let [source, baked] =
        ["a.toml", "b.dws"].map(|it| folder.json(&format!("run {it} --frames 3")));
    assert_eq!(source["checksum"], baked["checksum"]);
}
