//! Each fixture is compared with what the release recorded of it, field by field.

use dotwork::prelude::*;
use dotwork::scene::Snapshot;

use crate::game::{FIXTURES, named, run};
use crate::record;
use crate::support::*;

#[test]
fn baked_scenes_load_whole() {
    for fixture in FIXTURES.iter().filter(|fixture| fixture.is_baked) {
        assert_agrees(&fixture.start(released_scene(fixture)), fixture, "loaded");
    }
}

#[test]
fn baked_scenes_play_as_they_did() {
    for fixture in without_physics().filter(|fixture| fixture.is_baked) {
        let mut world = fixture.start(released_scene(fixture));
        (fixture.play)(&mut world);
        assert_agrees(&world, fixture, "saved");
    }
}

#[test]
fn saves_open_whole_and_call_nothing() {
    for fixture in &FIXTURES {
        let mut world = open_save(fixture);
        assert_agrees(&world, fixture, "saved");
        assert_eq!(record::log(&mut world), [""; 0]);
        world.check_invariants().unwrap();
    }
}

#[test]
fn saves_go_on_as_they_did() {
    for fixture in without_physics() {
        let mut world = open_save(fixture);
        run(&mut world, LATER);
        assert_agrees(&world, fixture, "later");
        if !fixture.is_baked {
            assert_eq!(record::log(&mut world), lines(&format!("{}.log.txt", fixture.name)));
        }
    }
}

#[test]
fn a_key_that_was_held_is_still_held() {
    let world = open_save(fixture("behaviours"));
    assert!(world.resource::<Input>().key(Key::W));
}

#[test]
fn a_saved_level_goes_on_streaming() {
    let mut world = open_save(fixture("streaming"));
    let chairs =
        |world: &mut World| world.query::<&Name>().iter().filter(|name| name.0 == "Chair").count();
    run(&mut world, 5);
    assert_eq!(chairs(&mut world), 2);

    let locked = named(&mut world, "Locked room");
    world.load_sections(locked, LoadOptions::new().blocking()).unwrap();
    assert_eq!(chairs(&mut world), 3);

    let square = named(&mut world, "Square");
    let level = world.get::<dotwork::scene::SceneMember>(square).unwrap().scene();
    assert!(world.unload_scene(level));
    run(&mut world, 1);
    assert_eq!(chairs(&mut world), 1);
}

#[test]
fn an_opened_save_can_be_saved_again_and_rolled_back() {
    let outcome = |world: &mut World| {
        run(world, LATER);
        (world.hash(), record::log(world))
    };
    for fixture in &FIXTURES {
        let mut world = open_save(fixture);
        let mut copy = fixture.empty_world(released_scene(fixture));
        copy.load_save(&world.save().unwrap()).unwrap();
        let snapshot = Snapshot::take(&mut world).unwrap();

        let expected = outcome(&mut world);
        assert_eq!(outcome(&mut copy), expected, "{}, saved again", fixture.name);
        snapshot.restore(&mut world).unwrap();
        assert_eq!(outcome(&mut world), expected, "{}, rolled back", fixture.name);
    }
}

#[test]
fn games_have_the_hashes_that_they_had() {
    let hashes = lines("hashes.txt");
    for fixture in without_physics() {
        let mut world = fixture.start(fixture.bake());
        (fixture.play)(&mut world);
        assert_agrees(&world, fixture, "saved");
        // The hash takes in every field, and players and controllers have gained some.
        if fixture.name != "animation" {
            let line = format!("{} {:016x}", fixture.name, world.hash());
            assert!(hashes.contains(&line), "{line} is not among {hashes:?}");
        }
    }
}
