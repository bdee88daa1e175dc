//! Files of each released format version, which every later release has to load.
//!
//! When the version changes, add its files with `cargo test -p dotwork-scene write_fixtures --
//! --ignored`, and leave the old ones as they are.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use dotwork_ecs::World;
use dotwork_scene::{Assets, Name, Saves, SceneWriter, Scenes, Subscene};
use dotwork_storage::Store;

use crate::assets;
use crate::forge::Forgery;
use crate::game::{self, Tally};
use crate::support::*;

fn fixture(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "fixtures", name].iter().collect()
}

/// A scene with two sections, blobs and an embedded subscene.
pub fn sample_scene() -> Vec<u8> {
    let (mut outer, mut inner) = (populated(), Store::new());
    outer.spawn(Subscene::new("cellar", true));
    inner.spawn((Name::new("Rat"), Score(3)));
    SceneWriter::new(&outer).embed("cellar", &bake(&inner)).write().unwrap().bytes
}

/// A save with a loaded scene, a load under way, free slots, unread events and waiting commands.
pub fn sample_save() -> Vec<u8> {
    let mut world = game::played(0, 4);
    world.provide_scene("sample", sample_scene());
    world.provide_scene("empty", bake(&Store::new()));
    world.load_scene_now("sample").unwrap();
    world.load_scene("empty").unwrap();
    let gone = world.spawn(());
    world.destroy(gone);
    world.save().unwrap()
}

#[test]
fn a_version_1_scene_loads() {
    let mut world = World::new();
    world.load_scene_now(fixture("v1-scene.dws")).unwrap();
    assert_populated(world.store());
    assert_eq!(world.get(named(world.store(), "Rat")), Ok(&Score(3)));
}

#[test]
fn a_version_1_save_loads_and_goes_on() {
    let mut world = game::fresh();
    world.provide_scene("empty", bake(&Store::new()));
    world.load_save_file(fixture("v1-save.dws")).unwrap();
    assert_populated(world.store());
    assert_eq!((world.time().frame(), world.seed(), world.scenes().len()), (4, 7, 3));
    let before = *world.resource::<Tally>();
    game::run(&mut world, 4);
    assert!(world.scenes().into_iter().all(|scene| world.is_scene_loaded(scene)));
    let after = world.resource::<Tally>();
    assert!(after.greetings == 1 && after.scored > before.scored, "{before:?} {after:?}");
}

#[test]
fn a_version_2_scene_and_save_load_and_take_a_patch() {
    let mut world = World::new();
    world.provide_scene("town", fs::read(fixture("v2-scene.dws")).unwrap());
    world.load_save_file(fixture("v2-save.dws")).unwrap();
    assert_eq!(world.hash(), assets::played().hash());
    world.load_scene_now("town").unwrap();
    world.provide_scene("town", assets::town(4, 1));
    assert_eq!(world.reload_assets("town"), Ok(4));
}

#[test]
fn sections_and_blobs_are_still_written_as_in_the_newest_fixture() {
    // The other parts record sizes in memory, which depend on the target.
    let parts = |file: &[u8]| Forgery::of(file).parts[..5].to_vec();
    assert_eq!(parts(&sample_scene()), parts(&fs::read(fixture("v1-scene.dws")).unwrap()));
}

#[test]
fn another_process_with_another_heap_writes_the_same_bytes() {
    const OUTPUT: &str = "DOTWORK_TEST_OUTPUT";
    let files = || [sample_scene(), sample_save()].concat();
    if let Some(path) = env::var_os(OUTPUT) {
        let litter: Vec<Vec<u8>> = (0..2000).map(|len| vec![0xAB; len]).collect();
        let _kept: Vec<Vec<u8>> = litter.into_iter().step_by(3).collect();
        return fs::write(path, files()).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let (path, mut child) = (folder.path().join("out"), Command::new(env::current_exe().unwrap()));
    child.arg("another_process_with_another_heap").env(OUTPUT, &path);
    assert!(child.output().unwrap().status.success());
    assert!(fs::read(path).unwrap() == files());
}

#[test]
#[ignore = "writes files that are checked in"]
fn write_fixtures() {
    for (kind, bytes) in [("scene", assets::town(3, 1)), ("save", assets::played().save().unwrap())]
    {
        let path = fixture(&format!("v{}-{kind}.dws", u16::from_le_bytes([bytes[8], bytes[9]])));
        assert!(!path.exists(), "{} has been released", path.display());
        fs::write(path, bytes).unwrap();
    }
}
