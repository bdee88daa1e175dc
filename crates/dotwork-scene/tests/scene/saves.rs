//! Saving a running world and going on from the save.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dotwork_ecs::barrier::BeginSimulation;
use dotwork_ecs::{Commands, Entity, With, World, matching};
use dotwork_scene::{DwsFile, FileKind, Saves, SceneErrorKind, Scenes};
use dotwork_storage::Store;

use crate::game::{self, Tally};
use crate::support::*;

/// The entities of each chunk, in the order in which queries visit them.
fn layout(store: &Store) -> Vec<Vec<Entity>> {
    let chunks = store.chunks_in_order().into_iter();
    chunks.map(|chunk| store.chunk(chunk).entities().to_vec()).collect()
}

#[track_caller]
fn assert_same(a: &World, b: &World) {
    b.check_invariants().unwrap();
    assert!(layout(a.store()) == layout(b.store()));
    assert_eq!((a.hash(), a.time()), (b.hash(), b.time()));
    assert_eq!(a.try_resource::<Tally>(), b.try_resource::<Tally>());
}

fn reloaded(world: &World) -> World {
    let mut loaded = World::new();
    loaded.load_save(&world.save().unwrap()).unwrap();
    loaded
}

#[test]
fn a_fresh_world_goes_on_with_the_same_ids_order_and_hash() {
    let (mut original, mut loaded) = (game::played(400, 50), game::fresh());
    loaded.load_save(&original.save().unwrap()).unwrap();
    for _ in 0..100 {
        assert_same(&original, &loaded);
        game::run(&mut original, 1);
        game::run(&mut loaded, 1);
    }
    let tally = loaded.resource::<Tally>();
    assert!(tally.greetings == 1 && tally.scored > 0 && tally.changes > 0, "{tally:?}");
    assert!(original.save().unwrap() == loaded.save().unwrap());
}

#[test]
fn a_save_from_any_frame_rewinds_the_world_that_made_it() {
    for frame in 0..6 {
        let mut world = game::played(200, frame);
        let save = world.save().unwrap();
        game::run(&mut world, 9);
        world.load_save(&save).unwrap();
        game::run(&mut world, 12 - frame);
        assert_same(&game::played(200, 12), &world);
    }
}

#[test]
fn a_program_with_none_of_the_types_or_systems_passes_a_save_on_whole() {
    let mut original = game::played(10, 20);
    populate(original.store_mut());
    let mut loaded = game::fresh();
    loaded.load_save(&reloaded(&original).save().unwrap()).unwrap();
    assert_populated(loaded.store());
    game::run(&mut original, 10);
    game::run(&mut loaded, 10);
    assert_same(&original, &loaded);
}

#[test]
fn exactly_the_disabled_row_is_off_with_types_registered_in_another_order() {
    let mut world = World::new();
    let entities = world.spawn_batch((0..300).map(Score));
    world.add_all(matching::<With<Score>>(), Alert);
    for _ in 0..2 {
        world.set_enabled::<Alert>(entities[200], false).unwrap();
    }
    let mut loaded = World::new();
    register_all(loaded.store_mut());
    loaded.register::<Cache>();
    loaded.load_save(&world.save().unwrap()).unwrap();
    let off = entities.iter().filter(|&&entity| !loaded.is_enabled::<Alert>(entity).unwrap());
    assert_eq!(off.collect::<Vec<_>>(), [&entities[200]]);
    assert_eq!(loaded.query::<&Score>().count(), 300);
    loaded.check_invariants().unwrap();
}

#[test]
fn uneven_chunks_free_slots_and_retired_slots_come_back() {
    let mut world = World::new();
    let entities = world.spawn_batch((0..140_000).map(Score));
    entities.iter().step_by(31).for_each(|&entity| assert!(world.destroy(entity)));
    let last_of_its_slot = world.store_mut().age_for_test(entities[1], 0);
    world.destroy(last_of_its_slot);
    let mut loaded = reloaded(&world);
    assert!(!loaded.contains(entities[0]) && !loaded.contains(last_of_its_slot));
    let [ours, theirs] = [&mut world, &mut loaded].map(|it| it.spawn_batch((0..2000).map(Score)));
    assert!(ours == theirs && ours.iter().all(|entity| entity.index() != entities[1].index()));
    assert_same(&world, &loaded);
}

#[test]
fn cleanup_components_are_kept_and_transient_ones_are_not() {
    #[derive(dotwork_ecs::Component)]
    #[component(cleanup, transient)]
    struct Lease;

    let mut world = World::new();
    let [cached, lingering, leased] =
        [world.spawn((Score(1), Cache(1))), world.spawn(Handle(2)), world.spawn(Lease)];
    world.destroy_all(&[lingering, leased]);
    let mut loaded = reloaded(&world);
    assert!(loaded.has::<Score>(cached) && !loaded.has::<Cache>(cached));
    assert_eq!((loaded.get(lingering), loaded.contains(leased)), (Ok(&Handle(2)), false));
    loaded.remove::<Handle>(lingering);
    assert!(!loaded.contains(lingering));
}

#[test]
fn loading_runs_no_hook_and_drops_what_was_there_once() {
    #[derive(dotwork_ecs::Component)]
    #[component(opaque)]
    struct Held(#[expect(dead_code, reason = "it is counted")] Arc<AtomicUsize>);

    let (save, mut world) = (game::played(0, 0).save().unwrap(), World::new());
    let calls = Arc::new(AtomicUsize::new(0));
    world.spawn((Held(calls.clone()), Score(0)));
    let [added, removed] = [(); 2].map(|()| calls.clone());
    world.on_add::<Score>(move |_, _| _ = added.fetch_add(1, Relaxed));
    world.on_remove::<Score>(move |_, _| _ = removed.fetch_add(1, Relaxed));
    world.load_save(&save).unwrap();
    assert_eq!((calls.load(Relaxed), Arc::strong_count(&calls)), (0, 3));
    world.spawn(Score(9));
    assert_eq!((calls.load(Relaxed), world.query::<&Score>().count()), (1, 4));
}

#[test]
fn an_unused_type_may_differ_from_one_save_to_the_next() {
    #[derive(dotwork_ecs::Component)]
    #[component(name = "Score")]
    struct Words(String);

    let [mut first, mut second, mut loaded] = [(); 3].map(|()| World::new());
    let (_, entity) = (first.spawn(Score(1)), second.spawn(Words("many".into())));
    loaded.load_save(&first.save().unwrap()).unwrap();
    assert_eq!(loaded.get(entity), Ok(&Score(1)));
    loaded.load_save(&second.save().unwrap()).unwrap();
    assert_eq!(loaded.get::<Words>(entity).unwrap().0, "many");
    loaded.check_invariants().unwrap();
}

#[test]
fn what_cannot_be_captured_is_refused_by_name_and_the_old_file_stays() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut world) = (folder.path().join("slot.dws"), game::played(5, 3));
    world.save_file(&path).unwrap();
    let socket = world.spawn(Socket);
    assert_refused(world.save_file(&path), SceneErrorKind::Incompatible, "`Socket` is opaque");
    world.destroy(socket);

    fn defer(mut commands: Commands<BeginSimulation>) {
        commands.run((), |_, ()| Ok(()));
    }
    world.add_system(defer);
    game::run(&mut world, 1);
    assert_refused(world.save_file(&path), SceneErrorKind::Incompatible, "`defer`");

    let mut world = game::fresh();
    world.persist::<()>("network", |_| Err("a match is on".into()), |_, _| ());
    assert_refused(world.save(), SceneErrorKind::Incompatible, "network`: a match is on");
    world.load_save_file(&path).unwrap();
    assert_same(&game::played(5, 3), &world);
}

#[test]
fn each_kind_of_file_is_refused_where_the_other_belongs() {
    let mut world = World::new();
    let (scene, save) = (bake(&populated()), world.save().unwrap());
    assert_eq!(
        [&scene, &save].map(|it| FileKind::of(it).unwrap()),
        [FileKind::Scene, FileKind::Save]
    );
    assert_refused(world.load_save(&scene), SceneErrorKind::WrongKind, "with `load_scene`");
    world.provide_scene("slot", save);
    assert_refused(world.load_scene_now("slot"), SceneErrorKind::WrongKind, "with `load_save`");
    assert_refused(world.load_save(b"[[object]]"), SceneErrorKind::NotDotwork, "baked first");
}

#[test]
fn tools_read_a_save_with_its_handles() {
    let world = game::played(20, 20);
    let save = world.save().unwrap();
    let file = DwsFile::from_bytes(&save).unwrap();
    assert_eq!(file.to_store().unwrap().hash(), world.hash());
    let summary = file.summary().unwrap();
    assert_eq!((summary.kind, summary.entities), (FileKind::Save, world.entity_count()));
    assert_eq!(summary.archetypes.len(), world.archetypes().len());
}

#[test]
fn loading_again_and_again_holds_no_more_memory() {
    let mut world = game::played(5000, 1);
    let save = world.save().unwrap();
    let mut load = |times: usize| (0..times).for_each(|_| world.load_save(&save).unwrap());
    load(2);
    let held = allocation_counter::measure(|| load(10)).bytes_current;
    assert!(held < 10_000, "{held} bytes");
}

#[test]
fn a_destructor_that_panics_leaves_the_save_wholly_loaded() {
    #[derive(dotwork_ecs::Component)]
    struct Bomb;

    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("bang");
        }
    }
    let (original, mut world) = (game::played(5, 6), game::fresh());
    let save = original.save().unwrap();
    world.spawn(Bomb);
    let panic = catch_unwind(AssertUnwindSafe(|| world.load_save(&save))).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"bang"));
    assert_same(&original, &world);
}

#[test]
fn a_name_can_be_tracked_in_one_save_and_a_chunks_in_the_next() {
    #[derive(dotwork_ecs::Component, Clone, Copy)]
    #[component(tracked, name = "Mark")]
    struct ForEachRow(u32);

    #[derive(dotwork_ecs::Component, Clone, Copy, Default)]
    #[component(chunk, name = "Mark")]
    struct ForEachChunk(u32);

    let (mut first, mut second, mut world) = (World::new(), World::new(), World::new());
    first.spawn(ForEachRow(1));
    let crowd = second.spawn_batch([(); 1000]);
    second.add_chunk_component_all::<ForEachChunk>(&crowd[..]);
    for saved in [first, second] {
        world.load_save(&saved.save().unwrap()).unwrap();
        world.check_invariants().unwrap();
        assert_eq!(world.entity_count(), saved.entity_count());
    }
}
