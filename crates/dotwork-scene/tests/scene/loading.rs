//! What a program hears of loads and restores, and what they do to its resources.

use dotwork_ecs::{Data, Loaded, World};
use dotwork_scene::{Saves, Scenes, Snapshot};

use crate::support::*;

#[derive(Data, Debug, PartialEq)]
struct Difficulty(u8);

#[test]
fn restores_are_counted_and_every_load_is_announced_in_order_of_name() {
    let mut world = World::new();
    for name in ["second", "first", "second"] {
        world.on_load(name, move |world, loaded| {
            let what = match loaded {
                Loaded::Scene(entities) => format!("{} entities", entities.len()),
                other => format!("{other:?}"),
            };
            let line = format!("{name}: {what} {}", world.restore_count());
            world.resource_or_default::<Vec<String>>().push(line);
        });
    }
    let (snapshot, save) = (Snapshot::take(&mut world).unwrap(), world.save().unwrap());
    world.provide_scene("level", bake(&populated()));
    world.load_scene_now("level").unwrap();
    snapshot.restore(&mut world).unwrap();
    world.load_save(&save[..save.len() - 1]).unwrap_err();
    world.load_save(&save).unwrap();
    let expected = ["6 entities 0", "Snapshot 1", "Save 2"]
        .map(|what| [format!("first: {what}"), format!("second: {what}")]);
    assert_eq!(*world.resource::<Vec<String>>(), expected.concat());
}

fn world_with_difficulty() -> World {
    let mut world = World::new();
    world.insert_resource(Difficulty(3));
    world.persist_resource::<Difficulty>();
    world
}

#[test]
fn a_save_from_before_a_resource_was_persisted_leaves_it_alone() {
    let mut world = world_with_difficulty();
    world.load_save(&World::new().save().unwrap()).unwrap();
    assert_eq!(world.try_resource(), Some(&Difficulty(3)));
}

#[test]
fn a_persisted_resource_that_was_absent_is_removed_even_through_a_program_without_it() {
    let mut world = world_with_difficulty();
    world.remove_resource::<Difficulty>();
    let mut converter = World::new();
    converter.load_save(&world.save().unwrap()).unwrap();
    for save in [world.save().unwrap(), converter.save().unwrap()] {
        let mut world = world_with_difficulty();
        world.load_save(&save).unwrap();
        assert_eq!(world.try_resource::<Difficulty>(), None);
        assert_eq!(world.save().unwrap(), save);
    }
}

#[test]
fn a_rollback_removes_a_resource_that_was_first_persisted_in_the_abandoned_future() {
    let mut world = World::new();
    let snapshot = Snapshot::take(&mut world).unwrap();
    world.insert_resource(Difficulty(3));
    world.persist_resource::<Difficulty>();
    snapshot.restore(&mut world).unwrap();
    assert_eq!(world.try_resource::<Difficulty>(), None);
}
