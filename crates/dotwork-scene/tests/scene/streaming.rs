//! Scenes in a running world.

use std::fs;
use std::sync::{Arc, Mutex};

use dotwork_ecs::{Entity, Group, IntoSystem, Prefab, Query, ResMut, Scheduler, World};
use dotwork_jobs::{Executor, ExecutorTask};
use dotwork_scene::{
    LoadOptions, Name, Saves, SceneErrorKind, SceneMember, Scenes, Section, Snapshot,
};
use dotwork_storage::Store;
use dotwork_transform::{LocalToWorld, LocalTransform};
use glam::{Mat4, Vec3};

use crate::game::run;
use crate::support::*;

fn world_with(name: &str, scene: &Store) -> World {
    let mut world = World::new();
    world.provide_scene(name, bake(scene));
    world
}

fn names(world: &World) -> String {
    let all = world.store().entities().filter_map(|entity| world.get::<Name>(entity).ok());
    let mut names: Vec<&str> = all.map(|name| &**name).collect();
    names.sort_unstable();
    names.join(" ")
}

/// A prefab and an object in each of three sections. The objects refer to the first.
fn town() -> Store {
    let mut store = Store::new();
    let well = store.spawn((Name::new("well"), Score(0)));
    store.spawn((Name::new("inn"), Score(1), Target(well), Section(1)));
    store.spawn((Name::new("mill"), Score(2), Target(well), Section(2)));
    for number in 0..3 {
        store.spawn((Prefab, Padded { alive: true, weight: number.into() }, Section(number)));
    }
    store
}

fn instantiate_prefabs(world: &mut World) {
    let prefabs = world.store().entities().filter(|&entity| world.has::<Prefab>(entity));
    for prefab in prefabs.collect::<Vec<Entity>>() {
        world.instantiate_batch(prefab, 10).unwrap();
    }
}

/// A host's pool that runs nothing until it is told to.
#[derive(Clone, Default)]
struct Held(Arc<Mutex<Vec<ExecutorTask>>>);

impl Executor for Held {
    fn workers(&self) -> usize {
        1
    }

    fn execute(&self, task: ExecutorTask) {
        self.0.lock().unwrap().push(task);
    }
}

impl Held {
    fn release(&self) {
        let tasks = std::mem::take(&mut *self.0.lock().unwrap());
        std::thread::spawn(|| tasks.into_iter().for_each(ExecutorTask::run)).join().unwrap();
    }
}

#[test]
fn a_blocking_load_is_there_at_once_and_runs_add_hooks_when_all_of_it_is() {
    let mut world = world_with("level", &populated());
    world.insert_resource(Vec::<usize>::new());
    world.on_add::<Score>(|world, _| {
        let count = world.entity_count();
        world.resource_mut::<Vec<usize>>().push(count);
    });
    let scene = world.load_scene_now("level").unwrap();
    assert_populated(world.store());
    assert_eq!(world.resource::<Vec<usize>>(), &[6, 6]);
    assert_eq!(world.get(named(world.store(), "Dog")), Ok(&SceneMember::new(scene, 3)));
    assert!(world.is_scene_loaded(scene));
}

#[test]
fn a_background_load_arrives_in_the_same_frame_however_fast_it_is_read() {
    fn count(scores: Query<&Score>, mut seen: ResMut<Vec<usize>>) {
        seen.push(scores.count());
    }
    let never_runs = Scheduler::with_executor(Held::default());
    let hashes = [Scheduler::default(), Scheduler::with_workers(2), never_runs].map(|scheduler| {
        let mut world = world_with("town", &town());
        world.set_scheduler(scheduler);
        world.insert_resource(Vec::<usize>::new());
        world.add_system(count.in_group(Group::INITIALIZATION).first());
        let scene = world.load_scene("town").unwrap();
        world.load_scene_with("town", LoadOptions::new().new_instance().after_frames(2)).unwrap();
        assert!(world.contains(scene) && world.scene_status(scene).unwrap().is_loading);
        run(&mut world, 5);
        assert_eq!(world.resource::<Vec<usize>>(), &[0, 3, 3, 6, 6]);
        assert!(world.is_scene_loaded(scene));
        world.hash()
    });
    assert_eq!(hashes, [hashes[0]; 3]);
}

#[test]
fn a_load_that_waits_to_be_ready_holds_up_no_frame() {
    let (mut world, pool) = (world_with("town", &town()), Held::default());
    world.set_scheduler(Scheduler::with_executor(pool.clone()));
    let scene = world.load_scene_with("town", LoadOptions::new().when_ready()).unwrap();
    run(&mut world, 10);
    assert!(!world.is_scene_loaded(scene));
    pool.release();
    run(&mut world, 1);
    assert_eq!(names(&world), "inn mill well");
}

#[test]
fn merging_hands_chunks_over_without_copying_them() {
    let mut source = Store::new();
    source.spawn_batch((0..16_384).map(|_| LocalToWorld::IDENTITY));
    let mut world = world_with("field", &source);
    world.load_scene_with("field", LoadOptions::new().after_frames(1)).unwrap();
    let allocated = allocation_counter::measure(|| run(&mut world, 1)).bytes_max;
    assert_eq!(world.query::<&LocalToWorld>().count(), 16_384);
    assert!(allocated < 16_384 * size_of::<LocalToWorld>() as u64, "{allocated} bytes");
}

#[test]
fn loading_twice_gives_the_same_scene_and_a_new_instance_a_copy() {
    let mut world = world_with("maps/town", &town());
    let scene = world.load_scene("maps/town").unwrap();
    assert_eq!(world.load_scene("./maps/town"), Ok(scene));
    assert_eq!(world.load_scene_now("maps//town"), Ok(scene));
    run(&mut world, 5);
    assert_eq!(names(&world), "inn mill well");

    let copy = world.load_scene_with("maps/town", LoadOptions::new().new_instance().blocking());
    assert_eq!((world.load_scene("maps/town"), world.scenes().len()), (Ok(scene), 2));
    for inn in all_named(world.store(), "inn") {
        let scene_of = |entity| world.get::<SceneMember>(entity).unwrap().scene();
        assert_eq!(scene_of(world.get::<Target>(inn).unwrap().0), scene_of(inn));
    }
    assert!(world.unload_scene(scene) && !world.unload_scene(scene));
    assert_eq!((names(&world), world.scenes()), ("inn mill well".into(), vec![copy.unwrap()]));
}

#[test]
fn an_instance_is_placed_at_its_offset_and_its_prefabs_are_not() {
    let mut source = Store::new();
    let local = LocalTransform::from_xyz(0.0, 0.0, 1.0);
    let matrix = LocalToWorld(local.to_matrix());
    source.spawn((Name::new("moving"), local, matrix, Section(1)));
    source.spawn((Name::new("still"), matrix));
    source.spawn((Name::new("prefab"), local, matrix, Prefab));
    let mut offset = LocalTransform::from_xyz(10.0, 0.0, 0.0).with_scale(2.0);
    offset.rotate_y(std::f32::consts::FRAC_PI_2);
    let mut world = world_with("yard", &source);
    let options = LoadOptions::new().blocking();
    let scene = world.load_scene_with("yard", options.clone().new_instance_at(offset).sections([]));
    world.load_sections(scene.unwrap(), options).unwrap();

    let [moving, still, prefab] = ["moving", "still", "prefab"].map(|it| named(world.store(), it));
    let expected = Mat4::from_translation(Vec3::X * 12.0) * Mat4::from_quat(offset.rotation);
    let expected = expected * Mat4::from_scale(Vec3::splat(2.0));
    assert!(world.get::<LocalTransform>(moving).unwrap().to_matrix().abs_diff_eq(expected, 1e-5));
    for entity in [moving, still] {
        assert!(world.get::<LocalToWorld>(entity).unwrap().0.abs_diff_eq(expected, 1e-5));
    }
    assert_eq!((world.get(prefab), world.get(prefab)), (Ok(&local), Ok(&matrix)));
}

#[test]
fn section_zero_loads_first_and_unloads_last() {
    let mut world = world_with("town", &town());
    world.insert_resource(Vec::<bool>::new());
    world.on_remove::<Target>(|world, entity| {
        let is_there = world.contains(world.get::<Target>(entity).unwrap().0);
        world.resource_mut::<Vec<bool>>().push(is_there);
    });
    let now = || LoadOptions::new().blocking();
    let scene = world.load_scene_with("town", now().sections([2])).unwrap();
    let status = world.scene_status(scene).unwrap();
    assert_eq!((status.sections, status.loaded_sections), (vec![0, 1, 2], vec![0, 2]));

    world.load_sections(scene, LoadOptions::new().sections([1])).unwrap();
    run(&mut world, 4);
    let [well, inn] = ["well", "inn"].map(|name| named(world.store(), name));
    assert_eq!(world.get(inn), Ok(&Target(well)));
    world.unload_section(scene, 2).unwrap();
    assert_eq!(names(&world), "inn well");
    world.unload_section(scene, 0).unwrap();
    assert_eq!((world.entity_count(), world.is_scene_loaded(scene)), (1, false));

    world.load_sections(scene, now()).unwrap();
    assert_eq!(names(&world), "inn mill well");
    world.unload_scene(scene);
    assert_eq!(world.resource::<Vec<bool>>(), &[true; 4]);
}

#[test]
fn what_does_not_exist_is_an_error_that_changes_nothing() {
    let mut world = world_with("town", &town());
    let seventh = LoadOptions::new().blocking().sections([7]);
    let kind = SceneErrorKind::NotFound;
    assert_refused(world.load_scene_with("town", seventh), kind, "town: there is no section 7");
    assert_eq!(world.entity_count(), 0);
    let (scene, other) = (world.load_scene_now("town").unwrap(), world.spawn(()));
    assert_refused(world.unload_section(scene, 7), kind, "no section 7");
    assert_refused(world.load_sections(other, LoadOptions::new()), kind, "stands for no scene");
    assert!(!world.unload_scene(other) && world.contains(other));
}

#[test]
fn unloading_takes_the_instances_of_prefabs_and_spares_everything_else() {
    let mut world = world_with("town", &town());
    let (bystander, scene) = (world.spawn(Score(9)), world.load_scene_now("town").unwrap());
    instantiate_prefabs(&mut world);
    world.unload_section(scene, 1).unwrap();
    assert_eq!(world.query::<&Padded>().count(), 20);
    let adopted = named(world.store(), "mill");
    world.remove::<SceneMember>(adopted);
    world.unload_scene(scene);
    assert!(world.entity_count() == 2 && world.contains(bystander) && world.contains(adopted));
    world.check_invariants().unwrap();
}

#[test]
fn destroying_the_scene_entity_unloads_the_scene_in_the_next_frame() {
    let mut world = world_with("town", &town());
    let first = world.load_scene_now("town").unwrap();
    world.destroy(first);
    let second = world.load_scene_now("town").unwrap();
    run(&mut world, 1);
    assert_eq!((names(&world), world.scenes()), ("inn mill well".into(), vec![second]));
}

#[test]
fn unloading_cancels_what_is_on_its_way() {
    let mut world = world_with("town", &town());
    let [gone, emptied, partial] =
        [(); 3].map(|()| world.load_scene_with("town", LoadOptions::new().new_instance()).unwrap());
    world.unload_scene(gone);
    world.unload_section(emptied, 0).unwrap();
    world.unload_section(partial, 1).unwrap();
    run(&mut world, 5);
    assert_eq!(names(&world), "mill well");
}

#[test]
fn a_failed_background_load_is_reported_when_it_is_due_and_can_be_tried_again() {
    let mut world = world_with("town", &town());
    world.provide_scene("ruin", &bake(&town())[..90]);
    let [ruin, town_scene] = ["ruin", "town"].map(|name| world.load_scene(name).unwrap());
    run(&mut world, 3);
    let error = world.update(0.01).unwrap_err().to_string();
    assert!(error.contains("ruin: the file is damaged"), "{error}");
    assert!(world.scene_status(ruin).unwrap().failure.unwrap().contains("damaged"));
    assert!(world.is_scene_loaded(town_scene) && !world.is_scene_loaded(ruin));

    world.provide_scene("ruin", bake(&town()));
    assert_eq!(world.load_scene_now("ruin"), Ok(ruin));
    assert_eq!(world.scene_status(ruin).unwrap().failure, None);
    assert!(world.withdraw_scene("ruin") && !world.withdraw_scene("ruin"));
}

#[test]
fn no_section_arrives_if_a_later_one_does_not_fit_the_world() {
    #[derive(dotwork_ecs::Component)]
    #[component(name = "Target")]
    struct Words(String);

    let mut world = world_with("town", &town());
    world.load_scene("town").unwrap();
    world.register::<Words>();
    run(&mut world, 3);
    assert!(world.update(0.01).unwrap_err().to_string().contains("town: in `Target`"));
    assert_eq!(world.entity_count(), 1);
}

#[test]
fn a_section_is_read_from_disk_alone_and_only_from_the_file_that_section_zero_came_from() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut bytes) = (folder.path().join("town.dws"), bake(&town()));
    let mill = bytes.windows(4).position(|window| window == b"mill").unwrap();
    bytes[mill] = b'h';
    fs::write(&path, bytes).unwrap();
    let (mut world, now) = (World::new(), || LoadOptions::new().blocking());
    let scene = world.load_scene_with(&path, now().sections([1])).unwrap();
    assert_refused(world.load_sections(scene, now()), SceneErrorKind::Damaged, "checksum");

    let mut rebuilt = town();
    rebuilt.spawn(Score(3));
    fs::write(&path, bake(&rebuilt)).unwrap();
    assert_refused(world.load_sections(scene, now()), SceneErrorKind::Incompatible, "has changed");
    assert_eq!(names(&world), "inn well");
}

#[test]
fn instances_share_their_blobs() {
    let mut world = world_with("level", &populated());
    world.register::<Look>();
    for _ in 0..2 {
        world.load_scene_with("level", LoadOptions::new().new_instance().blocking()).unwrap();
    }
    let dogs = all_named(world.store(), "Dog");
    let [first, second] = [0, 1].map(|at| &*world.get::<Look>(dogs[at]).unwrap().0);
    assert!(std::ptr::eq(first, second));
}

#[test]
fn a_save_keeps_loaded_scenes_and_the_frame_in_which_a_load_is_due() {
    let mut world = world_with("town", &town());
    let scene = world.load_scene_with("town", LoadOptions::new().blocking().sections([])).unwrap();
    world.load_sections(scene, LoadOptions::new()).unwrap();
    run(&mut world, 2);
    let save = world.save().unwrap();
    run(&mut world, 2);
    let arrived = world.hash();
    for world in [&mut world, &mut world_with("town", &town())] {
        world.load_save(&save).unwrap();
        run(world, 1);
        assert_eq!(names(world), "well");
        run(world, 1);
        assert_eq!((world.hash(), world.load_scene("town")), (arrived, Ok(scene)));
        world.unload_scene(scene);
        assert_eq!(world.entity_count(), 0);
    }
}

#[test]
fn loading_and_unloading_again_and_again_holds_no_more_memory() {
    let mut source = populated();
    source.spawn_batch((0..5000).map(Score));
    let mut world = world_with("level", &source);
    world.register::<Score>();
    let mut cycle = |times: usize| {
        for _ in 0..times {
            let scene = world.load_scene_now("level").unwrap();
            world.unload_scene(scene);
        }
    };
    cycle(3);
    let held = allocation_counter::measure(|| cycle(10)).bytes_current;
    assert!(held < 10_000, "{held} bytes");
}

#[test]
fn a_rollback_undoes_and_redoes_an_arrival_and_an_unload() {
    let mut world = world_with("town", &town());
    world.set_scheduler(Scheduler::with_workers(1));
    let before = Snapshot::take(&mut world).unwrap();
    let scene = world.load_scene("town").unwrap();
    run(&mut world, 1);
    let under_way = Snapshot::take(&mut world).unwrap();
    run(&mut world, 3);
    let arrived = world.hash();
    for frames in [1, 3] {
        world.unload_scene(scene);
        under_way.restore(&mut world).unwrap();
        run(&mut world, frames);
    }
    assert_eq!((world.hash(), world.is_scene_loaded(scene)), (arrived, true));
    before.restore(&mut world).unwrap();
    run(&mut world, 5);
    assert_eq!((world.entity_count(), world.scenes()), (0, vec![]));
}
