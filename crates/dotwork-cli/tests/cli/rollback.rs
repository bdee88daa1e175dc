//! Checksums, `--sync-test` and `diff`, on the samples and on games with a planted fault.

use std::process::ExitCode;
use std::time::Instant;

use dotwork::game::Game;
use dotwork::prelude::*;
use dotwork::scene::{Cause, History, SyncError, SyncTest, diff_states};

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
    "skirmish --count 20 --press w@2 --press space@3 --press p@4 --press p@6",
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
fn a_process_that_joins_any_sample_from_a_save_ends_with_the_same_checksum() {
    let folder = Folder::new();
    for sample in SAMPLES {
        let whole = folder.json(&format!("run {sample} --frames 10"));
        folder.succeed(&format!("run {sample} --frames 6 --save part.dws"));
        assert_eq!(
            folder.json("run part.dws --frames 4")["checksum"],
            whole["checksum"],
            "{sample}"
        );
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

#[derive(Fields, Default)]
struct Lantern {
    fuel: u32,
    lit_at: f64,
}

impl Behaviour for Lantern {
    fn update(&mut self, cx: &mut Context<Self>) {
        if cx.time().frame() == 3 {
            self.fuel += 1;
            let start = cx.try_resource::<Instant>();
            self.lit_at = start.map_or(0.0, |start| start.elapsed().as_secs_f64());
        }
    }
}

/// It runs in the same phase, and is not at fault.
#[derive(Fields, Default)]
struct Moth {
    laps: u32,
}

impl Behaviour for Moth {
    fn update(&mut self, _: &mut Context<Self>) {
        self.laps += 1;
    }
}

fn lantern_game() -> Game {
    Game::empty("lanterns").with_behaviour::<Lantern>().with_behaviour::<Moth>()
}

fn lantern_world(fuel: u32) -> (World, Handle<Lantern>) {
    let mut world = lantern_game().world(Scheduler::default());
    let object = GameObject::new(&mut world, "Lantern");
    object.add_behaviour(&mut world, Moth::default()).unwrap();
    let lantern = object.add_behaviour(&mut world, Lantern { fuel, lit_at: 0.0 }).unwrap();
    (world, lantern)
}

#[test]
fn a_behaviours_field_is_in_the_checksum_and_the_diff() {
    let [(ours, _), (theirs, _)] = [4, 5].map(lantern_world);
    assert_eq!(ours.hash(), theirs.hash());
    assert_ne!(ours.checksum().unwrap(), theirs.checksum().unwrap());
    let words = "entity 0v1, `Lantern`, field `fuel`: 4 in the first, 5 in the second";
    assert_eq!(diff_states(&ours, &theirs).unwrap().unwrap().to_string(), words);

    // The command knows nothing of this game's types.
    let folder = Folder::new().with("a.dws", ours.save().unwrap());
    let outcome = folder.with("b.dws", theirs.save().unwrap()).run("diff a.dws b.dws");
    assert_eq!((outcome.status, outcome.out.trim_end()), (1, words));
}

#[test]
fn a_behaviour_that_reads_the_clock_is_named() {
    let ((mut world, _), mut test) = (lantern_world(0), SyncTest::new(2));
    world.insert_resource(Instant::now());
    let mut outcomes = (0..5).map(|_| test.run_frame(&mut world, |it, frame| frame.run(it, 0.02)));
    let Some(SyncError::Desync(desync)) = outcomes.find_map(Result::err) else {
        panic!("no desync")
    };
    assert_eq!((desync.frame, &desync.cause), (3, &Cause::System("Lantern::update".into())));
    assert!(desync.to_string().contains("`Lantern`, field `lit_at`"), "{desync}");
}

#[test]
fn a_desync_ends_the_command_with_status_1_and_no_save() {
    let scene = "mode = 'objects'\n[[object]]\nname = 'Lantern'\n[object.Lantern]\n";
    let folder = Folder::new().with("a.toml", scene);
    let [source, save] = ["a.toml", "a.dws"].map(|name| folder.path(name).display().to_string());
    let game = lantern_game().with_setup(|world| _ = world.insert_resource(Instant::now()));
    let line = ["lanterns", "run", &source, "--sync-test", "2", "--save", &save];
    assert_eq!(dotwork_cli::main_with(&game, line), ExitCode::FAILURE);
    assert!(!folder.path("a.dws").exists());
    let before_the_fault = line.into_iter().chain(["--frames", "2"]);
    assert_eq!(dotwork_cli::main_with(&game, before_the_fault), ExitCode::SUCCESS);
}

#[test]
fn a_history_names_the_behaviour_that_changed_a_field() {
    let ((mut world, lantern), mut history) = (lantern_world(0), History::new(10));
    (0..6).for_each(|_| history.update(&mut world, 0.02).unwrap());
    let fuel = move |world: &World| lantern.get(world).map(|lantern| lantern.fuel).ok();
    let change = history.last_change(&mut world, fuel).unwrap().unwrap();
    assert_eq!((change.frame, change.cause), (3, Cause::System("Lantern::update".into())));
}
