//! Scenes inside scenes.

use std::fs;

use dotwork_ecs::{Disabled, Prefab, World};
use dotwork_scene::{LoadOptions, Name, SceneErrorKind, SceneWriter, Scenes, Section, Subscene};
use dotwork_storage::Store;
use dotwork_transform::{LocalToWorld, LocalTransform};

use crate::game::run;
use crate::support::*;

fn at(x: f32) -> LocalToWorld {
    LocalToWorld(LocalTransform::from_xyz(x, 0.0, 0.0).to_matrix())
}

/// A scene with an object of this name at x = 1, and a subscene at x = 10 for each file.
fn holding(name: &str, files: &[&str]) -> Store {
    let mut store = Store::new();
    store.spawn((Name::new(name), at(1.0)));
    store.spawn_batch(files.iter().map(|&file| (Subscene::new(file, true), at(10.0))));
    store
}

fn places(world: &World, name: &str) -> Vec<f32> {
    let x = |entity| world.get::<LocalToWorld>(entity).unwrap().position().x;
    let mut places: Vec<f32> = all_named(world.store(), name).into_iter().map(x).collect();
    places.sort_by(f32::total_cmp);
    places
}

#[test]
fn embedded_subscenes_arrive_with_their_scene_where_their_entities_are() {
    let [house, chest] = [holding("house", &["chest"]), holding("chest", &[])].map(|it| bake(&it));
    let town = holding("town", &["house", "chest"]);
    let town = SceneWriter::new(&town).embed("house", &house).embed("chest", &chest);
    let mut world = World::new();
    world.provide_scene("town", town.write().unwrap().bytes);
    let options = LoadOptions::new().new_instance_at(LocalTransform::from_xyz(100.0, 0.0, 0.0));
    let scene = world.load_scene_with("town", options).unwrap();
    run(&mut world, 4);
    assert_eq!((places(&world, "house"), places(&world, "chest")), (vec![111.], vec![111., 121.]));
    assert_eq!(world.scenes().len(), 4);
    world.unload_scene(scene);
    assert_eq!((world.entity_count(), world.scenes().len()), (0, 0));
}

#[test]
fn other_subscenes_are_found_from_the_folder_of_their_scene() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("rooms")).unwrap();
    let write =
        |path: &str, scene: Store| fs::write(folder.path().join(path), bake(&scene)).unwrap();
    write("town.dws", holding("town", &["rooms\\hall.dws"]));
    write("rooms/hall.dws", holding("hall", &["../chest.dws"]));
    let (mut world, town) = (World::new(), folder.path().join("town.dws"));
    let missing = SceneErrorKind::Io(std::io::ErrorKind::NotFound);
    assert_refused(world.load_scene_now(&town), missing, "chest.dws: cannot open");
    assert_eq!(world.entity_count(), 0);

    write("chest.dws", holding("chest", &[]));
    world.load_scene_now(&town).unwrap();
    assert_eq!(places(&world, "chest"), [21.0]);
}

#[test]
fn a_subscene_that_does_not_load_by_itself_is_loaded_by_its_entity() {
    let mut town = Store::new();
    town.spawn((Name::new("door"), Subscene::new("cave", false), at(5.0), Section(1)));
    town.spawn((Subscene::new("cave", true), Prefab));
    town.spawn((Subscene::new("cave", true), Disabled));
    let cave = bake(&holding("bat", &[]));
    let mut world = World::new();
    world
        .provide_scene("town", SceneWriter::new(&town).embed("cave", &cave).write().unwrap().bytes);
    let scene = world.load_scene_now("town").unwrap();
    let door = named(world.store(), "door");
    assert_eq!((places(&world, "bat"), world.scene_status(door)), (vec![], None));

    world.load_sections(door, LoadOptions::new()).unwrap();
    run(&mut world, 4);
    assert_eq!(places(&world, "bat"), [6.0]);
    assert!(world.unload_scene(door) && world.contains(door) && places(&world, "bat").is_empty());

    world.load_sections(door, LoadOptions::new().blocking()).unwrap();
    world.unload_section(scene, 1).unwrap();
    assert_eq!((places(&world, "bat"), world.scenes()), (vec![], vec![scene]));
}

/// Provides scenes `0` to `levels`, each of which holds the next `width` times.
fn nested(levels: usize, width: usize, innermost: &Store) -> World {
    let mut world = World::new();
    for level in 0..levels {
        let next = (level + 1).to_string();
        world.provide_scene(&level.to_string(), bake(&holding("level", &vec![&*next; width])));
    }
    world.provide_scene(&levels.to_string(), bake(innermost));
    world
}

#[test]
fn subscenes_that_hold_each_other_are_refused_with_the_circle() {
    let mut world = nested(3, 1, &holding("last", &["1"]));
    assert_refused(world.load_scene_now("0"), SceneErrorKind::Limit, "1 -> 2 -> 3 -> 1");
    assert_eq!(world.entity_count(), 0);
}

#[test]
fn small_files_that_would_expand_without_bound_are_refused_before_they_do() {
    let (empty, mut crowd, mut essay) = (Store::new(), Store::new(), Store::new());
    crowd.spawn_batch((0..2000).map(|_| ()));
    essay.spawn(Name::new("x".repeat(120_000)));
    let cases = [
        (nested(33, 1, &empty), "more than 32 levels of subscenes"),
        (nested(12, 10, &empty), "more than 65536 subscenes"),
        (nested(4, 10, &crowd), "more than 16777216 entities"),
        (nested(4, 10, &essay), "more than 1073741824 bytes"),
    ];
    for (mut world, reason) in cases {
        let refuse = || assert_refused(world.load_scene_now("0"), SceneErrorKind::Limit, reason);
        assert!(allocation_counter::measure(refuse).bytes_total < 4_000_000);
    }
    let mut deepest = nested(32, 1, &holding("last", &[]));
    deepest.load_scene_now("0").unwrap();
    assert_eq!(places(&deepest, "last"), [321.0]);
}
