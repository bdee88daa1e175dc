//! Recordings that are whole.

use dotwork::scene::Snapshot;

use crate::support::*;

#[test]
fn a_recording_plays_back_to_the_same_world_with_its_own_scenes() {
    let (recording, recorded) = varied_recording();
    let read = Recording::from_bytes(&recording.to_bytes()).unwrap();
    assert_eq!((read.game(), read.frames(), read.note("title")), ("walk", 12, Some("A walk")));
    assert_eq!(read.to_bytes(), varied_recording().0.to_bytes());

    let mut world = new_world();
    world.provide_scene("forest", forest(99));
    let mut played = play_in(world, &read).unwrap();
    assert_eq!(played.checksum().unwrap(), recorded.checksum().unwrap());
    assert_eq!(played.query::<&Tree>().iter().map(|tree| tree.0).sum::<u32>(), 3);
    assert_ne!(played.singleton::<Walker>().unwrap().0, 0.0);
}

#[test]
fn a_scene_on_disk_is_kept_even_if_its_load_was_under_way_at_the_start() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("forest.dws");
    std::fs::write(&file, forest(5)).unwrap();
    let mut world = new_world();
    world.load_scene(&file).unwrap();
    world.update(0.02).unwrap();
    let mut recorder = Recorder::start("walk", &mut world).unwrap();
    for _ in 0..4 {
        world.update(0.02).unwrap();
        recorder.record(&world).unwrap();
    }
    let recording = recorder.finish(&mut world).unwrap();

    std::fs::write(&file, forest(6)).unwrap();
    let mut played = play_in(new_world(), &recording).unwrap();
    assert_eq!(played.query::<&Tree>().count(), 5);

    // Nor can a recording make the game read a file.
    let other = folder.path().join("other.dws");
    std::fs::write(&other, forest(1)).unwrap();
    assert!(played.load_scene_now(&other).unwrap_err().to_string().contains("did not load this"));
}

#[test]
fn the_first_frame_that_differs_is_named() {
    let mut changed = new_world();
    changed.add_system(|time: Time, mut walkers: Query<&mut Walker>| {
        walkers.for_each(|walker| walker.0 += f32::from(time.frame() == 7));
    });
    let error = play_in(changed, &varied_recording().0).unwrap_err();
    assert_eq!(error.kind(), RecordingErrorKind::Differs { frame: 7 });
    assert!(error.to_string().starts_with("frame 7 differs from the recording"), "{error}");
}

#[test]
fn another_game_or_version_is_refused() {
    let (recording, mut world) = (varied_recording().0, new_world());
    let error = recording.play("chess", &mut world).unwrap_err();
    assert_eq!(error.kind(), RecordingErrorKind::OtherGame);
    assert!(error.to_string().contains("`walk`, not `chess`"), "{error}");

    world.insert_resource(5_u32);
    world.persist_resource::<u32>();
    let error = recording.play("walk", &mut world).unwrap_err();
    assert!(error.to_string().contains("another version of the game"), "{error}");
}

#[test]
fn a_recorder_follows_rollbacks_and_refuses_gaps_and_changed_scenes() {
    let mut world = new_world();
    world.spawn(Walker(0.0));
    let mut recorder = Recorder::start("walk", &mut world).unwrap();
    let start = Snapshot::take(&mut world).unwrap();
    for (key, frames) in [(Key::A, 5), (Key::D, 3)] {
        start.restore(&mut world).unwrap();
        world.resource_mut::<Input>().press(key);
        for _ in 0..frames {
            world.update(0.25).unwrap();
            recorder.record(&world).unwrap();
        }
    }
    (0..2).for_each(|_| world.update(0.25).unwrap());
    assert!(recorder.record(&world).unwrap_err().to_string().contains("frame 5 does not follow"));
    let played = play_in(new_world(), &recorder.finish(&mut world).unwrap()).unwrap();
    assert_eq!(played.singleton::<Walker>().unwrap().0, 0.75);

    let recorder = Recorder::start("walk", &mut world).unwrap();
    for trees in [1, 2] {
        world.provide_scene("forest", forest(trees));
        world.load_scene_with("forest", LoadOptions::new().new_instance().blocking()).unwrap();
    }
    assert!(recorder.finish(&mut world).unwrap_err().to_string().contains("`forest` changed"));
}

#[test]
fn a_frame_with_no_new_input_takes_nine_bytes() {
    let bytes_for = |frames: u32| {
        let mut world = new_world();
        let mut recorder = Recorder::start("walk", &mut world).unwrap();
        world.resource_mut::<Input>().press(Key::D);
        for _ in 0..frames {
            world.update(0.02).unwrap();
            recorder.record(&world).unwrap();
        }
        recorder.finish(&mut world).unwrap().to_bytes().len()
    };
    assert_eq!(bytes_for(12) - bytes_for(2), 90);
}
