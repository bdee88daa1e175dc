//! Loading and unloading a few entities in each frame.

use std::collections::BTreeMap;

use dotwork_ecs::{Entity, Random, World};
use dotwork_scene::{
    LoadOptions, Name, Saves, SceneMember, SceneStreaming, SceneWriter, Scenes, Section, Snapshot,
    Subscene,
};
use dotwork_storage::Store;
use dotwork_transform::{Hierarchy, LocalToWorld, LocalTransform};

use crate::game::run;
use crate::support::*;

const BUDGET: u32 = 25;

/// A forest of 300 with references in both directions, in two sections, and two subscenes.
fn level(seed: u64) -> Vec<u8> {
    let (mut world, mut random) = (World::new(), Random::new(seed));
    let mut entities: Vec<Entity> = Vec::new();
    for index in 0..300 {
        let place = (LocalTransform::from_xyz(1.0, 0.0, 0.0), LocalToWorld::IDENTITY);
        let entity =
            world.spawn((Name::new(index.to_string()), place, Section(index / 200), Alert));
        world.set_enabled::<Alert>(entity, random.chance(0.5)).unwrap();
        if index % 50 != 0 {
            world.set_parent(entity, entities[random.below(index) as usize]).unwrap();
        }
        entities.push(entity);
    }
    // The leaves of section 0 refer to others, some in a circle.
    let mut leaves = entities[..200].to_vec();
    leaves.retain(|&entity| world.children(entity).next().is_none());
    for pair in leaves.chunks_exact(2).take(3) {
        world.add(pair[0], Target(pair[1])).unwrap();
        world.add(pair[1], friends([pair[0], Entity::NULL])).unwrap();
    }
    world.add(entities[250], Target(entities[199])).unwrap();
    world.add(entities[3], Subscene::new("zoo", true)).unwrap();
    world.add(entities[299], Subscene::new("zoo", true)).unwrap();
    SceneWriter::new(world.store()).embed("zoo", &bake(&populated())).write().unwrap().bytes
}

fn fresh(bytes: &[u8]) -> World {
    let mut world = World::new();
    register_all(world.store_mut());
    dotwork_transform::install(&mut world);
    world.provide_scene("level", bytes);
    world
}

fn gradually() -> LoadOptions {
    LoadOptions::new().after_frames(1).entities_per_frame(BUDGET)
}

/// Every entity's values, with names in place of handles.
fn contents(store: &Store) -> Vec<String> {
    let name = |entity: Entity| store.get::<Name>(entity).map(Name::to_string).ok();
    let describe = |entity: Entity| {
        let mut parts = BTreeMap::new();
        for &id in store.archetype_of(entity).unwrap().types() {
            let (mut value, mut targets) = (store.clone_value(entity, id).unwrap(), Vec::new());
            value.map_entities(&mut |target| {
                targets.push(name(target));
                Entity::NULL
            });
            let part = (value.to_encoded().unwrap().bytes, targets, store.is_enabled(entity, id));
            parts.insert(store.info(id).name().clone(), part);
        }
        parts.remove("SceneMember");
        format!("{:?} {parts:?}", store.get::<SceneMember>(entity).map(SceneMember::section).ok())
    };
    let mut all: Vec<String> = store.entities().map(describe).collect();
    all.sort();
    all
}

/// Runs a frame, in which no more than the budget may come or go, and no reference may dangle.
fn careful_frame(world: &mut World) {
    let before = world.entity_count();
    run(world, 1);
    assert!(world.entity_count().abs_diff(before) <= BUDGET as usize);
    for entity in world.store().entities() {
        let index = world.get::<Name>(entity).ok().and_then(|name| name.parse::<u32>().ok());
        assert!(index.is_none_or(|index| world.parent(entity).is_some() == (index % 50 != 0)));
    }
    world.check_invariants().unwrap();
}

#[test]
fn a_gradual_load_keeps_to_its_budget_and_gives_what_a_whole_one_does() {
    for seed in 0..4 {
        let (mut whole, mut world) = (fresh(&level(seed)), fresh(&level(seed)));
        whole.load_scene_now("level").unwrap();
        run(&mut whole, 1);
        world.on_add::<Target>(|context, entity| {
            assert!(context.contains(context.get::<Target>(entity).unwrap().0));
        });
        let scene = world.load_scene_with("level", gradually()).unwrap();
        while !world.is_scene_loaded(scene) {
            careful_frame(&mut world);
        }
        assert!(world.time().frame() < 20);
        assert_eq!(contents(world.store()), contents(whole.store()));
        assert_eq!(world.scenes().len(), 3);
    }
}

#[test]
fn a_gradual_unloading_takes_children_first_and_leaves_nothing() {
    let mut world = fresh(&level(1));
    let own = world.spawn(Score(1));
    let scene = world.load_scene_now("level").unwrap();
    world.unload_section_gradually(scene, 1, BUDGET).unwrap();
    careful_frame(&mut world);
    assert!(world.unload_scene_gradually(scene, BUDGET));
    assert_eq!(world.scenes(), []);
    while world.is_unloading(scene) {
        assert!(world.contains(scene));
        careful_frame(&mut world);
    }
    assert!(world.store().entities().eq([own]) && world.time().frame() < 15);
}

/// Loads, unloads a section, asks for it again while it is going, and unloads all.
fn play(world: &mut World) {
    let scene = world.scenes().first().copied().unwrap_or_default();
    match world.time().frame() {
        0 => _ = world.load_scene_with("level", gradually()).unwrap(),
        17 => world.unload_section_gradually(scene, 1, BUDGET).unwrap(),
        18 => world.load_sections(scene, gradually()).unwrap(),
        30 => assert!(world.is_scene_loaded(scene) && world.unload_scene_gradually(scene, BUDGET)),
        _ => {}
    }
    careful_frame(world);
}

#[test]
fn a_save_or_a_rollback_at_any_frame_goes_on_in_the_same_way() {
    let bytes = level(2);
    let mut world = fresh(&bytes);
    let mut history = Vec::new();
    for _ in 0..45 {
        history.push((Snapshot::take(&mut world).unwrap(), world.save().unwrap(), world.hash()));
        play(&mut world);
    }
    assert_eq!(world.entity_count(), 0);
    for (frame, (snapshot, save, _)) in history.iter().enumerate() {
        let mut loaded = fresh(&bytes);
        loaded.load_save(save).unwrap();
        snapshot.restore(&mut world).unwrap();
        for (.., hash) in history.iter().skip(frame + 1).take(3) {
            [&mut world, &mut loaded].into_iter().for_each(play);
            assert_eq!([world.hash(), loaded.hash()], [*hash; 2], "from frame {frame}");
        }
    }
}

#[test]
fn a_rollback_does_not_read_the_file_again() {
    let mut world = fresh(&level(0));
    let scene = world.load_scene_with("level", gradually()).unwrap();
    world.withdraw_scene("level");
    while !world.is_scene_loaded(scene) {
        let snapshot = Snapshot::take(&mut world).unwrap();
        run(&mut world, 3);
        snapshot.restore(&mut world).unwrap();
        run(&mut world, 1);
    }
    assert_eq!(world.entity_count(), 311);
}

#[test]
fn a_load_that_cannot_wait_completes_what_is_coming_and_going() {
    let mut whole = fresh(&level(3));
    whole.load_scene_now("level").unwrap();
    run(&mut whole, 1);
    for frames in 0..15 {
        let mut world = fresh(&level(3));
        let scene = world.load_scene_with("level", gradually()).unwrap();
        run(&mut world, frames);
        assert_eq!(world.load_scene_now("level"), Ok(scene));
        assert_eq!(world.entity_count(), whole.entity_count());
        world.unload_section_gradually(scene, 0, BUDGET).unwrap();
        run(&mut world, frames);
        world.load_sections(scene, LoadOptions::new().after_frames(1)).unwrap();
        run(&mut world, 2);
        assert_eq!(contents(world.store()), contents(whole.store()), "after {frames} frames");
    }
}

#[test]
fn unloading_cancels_a_gradual_load_wherever_it_is() {
    for frames in 1..15 {
        let mut world = fresh(&level(3));
        let scene = world.load_scene_with("level", gradually()).unwrap();
        run(&mut world, frames);
        world.unload_section(scene, 1).unwrap();
        run(&mut world, 15);
        assert_eq!((world.entity_count(), world.is_scene_loaded(scene)), (206, true));
        world.load_sections(scene, gradually()).unwrap();
        run(&mut world, 2);
        world.unload_scene(scene);
        run(&mut world, 1);
        assert_eq!(world.entity_count(), 0);
    }
}

#[test]
fn a_file_that_has_changed_since_a_save_fails_and_leaves_no_half_section() {
    let mut world = fresh(&level(0));
    let scene = world.load_scene_with("level", gradually()).unwrap();
    run(&mut world, 2);
    let mut later = fresh(&level(1));
    later.load_save(&world.save().unwrap()).unwrap();
    assert!(later.update(0.02).unwrap_err().to_string().contains("the file has changed"));
    assert!(later.store().entities().eq([scene]));
    assert!(later.scene_status(scene).is_some_and(|it| it.failure.is_some() && !it.is_loading));
}
