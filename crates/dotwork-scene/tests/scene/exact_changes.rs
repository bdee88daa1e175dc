//! Row stamps and removals through scenes, older saves and damaged ones.

use dotwork_ecs::*;
use dotwork_scene::{Saves, SceneErrorKind, Scenes};
use dotwork_storage::Store;

use crate::forge::Forgery;
use crate::support::{Score, bake};

/// A later version of [`Score`].
#[derive(Component, Clone, Copy)]
#[component(tracked, name = "Points", former_name = "Score")]
struct Points(u32);

fn count<F: QueryFilter>(world: &mut World, since: Tick) -> usize {
    world.query_filtered::<(), F>().since(since).count()
}

#[test]
fn a_scenes_entities_are_added_when_it_loads_and_removed_when_it_unloads() {
    let (mut world, mut scene) = (World::new(), Store::new());
    scene.spawn_batch((0..200).map(Points));
    world.provide_scene("level", bake(&scene));
    world.spawn_batch((0..50).map(Points));
    world.read_removed::<Points>("host");

    let before = world.checkpoint();
    let level = world.load_scene_now("level").unwrap();
    let mut arrived = world.query_filtered::<Entity, Added<Points>>().since(before).entities();
    assert_eq!(arrived.len(), 200);

    world.unload_scene(level);
    world.update(0.1).unwrap();
    let mut gone = world.read_removed::<Points>("host").to_vec();
    arrived.sort();
    gone.sort();
    assert_eq!(gone, arrived);
}

#[test]
fn a_save_from_before_a_type_was_tracked_gives_each_row_the_stamps_of_its_span() {
    let mut old = World::new();
    let all = old.spawn_batch((0..300).map(Score));
    let before = old.checkpoint();
    old.get_mut::<Score>(all[0]).unwrap().0 = 7;
    for is_registered in [false, true] {
        let mut world = World::new();
        is_registered.then(|| world.register::<Points>());
        world.load_save(&old.save().unwrap()).unwrap();
        assert_eq!(count::<Written<Points>>(&mut world, before), 128);
        assert_eq!(count::<Added<Points>>(&mut world, before), 0);
        world.check_invariants().unwrap();
    }
}

#[test]
fn a_save_opens_in_a_program_that_no_longer_tracks_the_type() {
    #[derive(Component)]
    #[component(name = "Points")]
    struct Untracked(u32);

    let mut old = World::new();
    let entity = old.spawn(Points(3));
    for is_registered in [false, true] {
        let mut world = World::new();
        is_registered.then(|| world.register::<Untracked>());
        world.load_save(&old.save().unwrap()).unwrap();
        assert_eq!(world.get_mut::<Untracked>(entity).unwrap().0, 3);
        world.check_invariants().unwrap();
    }
}

#[test]
fn forged_stamps_and_removals_are_refused_or_harmless() {
    let mut world = World::new();
    let all = world.spawn_batch((0..4).map(Points));
    world.read_removed::<Points>("host");
    world.checkpoint();
    world.add(all[1], Points(9)).unwrap();
    world.destroy(all[3]);
    let (save, mut refused) = (world.save().unwrap(), 0);

    let mut again = World::new();
    again.load_save(&save).unwrap();
    assert_eq!(again.save().unwrap(), save);

    let forgery = Forgery::of(&save);
    let name = b"dotwork:changes";
    let start = forgery.parts[1].windows(name.len()).position(|bytes| bytes == name).unwrap();
    for at in start + name.len()..forgery.parts[1].len() {
        let (mut forged, mut world) = (forgery.clone(), World::new());
        forged.parts[1][at] ^= 0x42;
        match world.load_save(&forged.seal()) {
            Ok(()) => assert!(world.read_removed::<Points>("host").len() <= 1),
            Err(error) if error.to_string().contains("row stamps") => {
                assert_eq!(error.kind(), SceneErrorKind::Damaged);
                refused += 1;
            }
            Err(_) => {}
        }
        world.check_invariants().unwrap();
    }
    assert!(refused > 0);
}
