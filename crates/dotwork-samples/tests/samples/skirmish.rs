use dotwork::prelude::*;
use dotwork::scene::SnapshotRing;

use crate::support::*;

fn tally(world: &mut World) -> (f64, f64) {
    (figure(world, "alive").unwrap(), figure(world, "killed").unwrap())
}

fn tap(world: &mut World, key: Key) {
    world.resource_mut::<Input>().press(key);
    run(world, 1);
    world.resource_mut::<Input>().release(key);
}

#[test]
fn the_armies_fight_and_every_soldier_is_accounted_for() {
    let mut world = sample("skirmish", Some(201), 1);
    run(&mut world, 1);
    assert_eq!(tally(&mut world), (201.0, 0.0));
    for _ in 1..300 {
        run(&mut world, 1);
        assert!(world.skipped_commands().is_empty(), "{}", world.skipped_commands()[0]);
    }
    let (alive, killed) = tally(&mut world);
    assert!(killed > 10.0 && alive + killed == 201.0, "{alive} alive and {killed} killed");
    world.check_invariants().unwrap();
}

#[test]
fn the_thick_of_the_battle_is_the_same_on_any_workers_and_after_a_rollback_or_a_save() {
    let mut plain = sample("skirmish", Some(400), 0);
    plain.set_simd(Simd::BASELINE);
    run(&mut plain, 260);
    assert!(tally(&mut plain).1 > 0.0);

    let (mut world, mut ring) = (sample("skirmish", Some(400), 8), SnapshotRing::new(10));
    // This sends even small jobs to the workers.
    world.set_profiling(true);
    run(&mut world, 230);
    for _ in 230..238 {
        run(&mut world, 1);
        ring.record(&mut world).unwrap();
    }
    ring.roll_back(&mut world, 231).unwrap();
    run(&mut world, 9);
    let mut loaded = dotwork_samples::game().world(Scheduler::with_workers(2));
    loaded.load_save(&world.save().unwrap()).unwrap();
    for world in [&mut world, &mut loaded] {
        run(world, 20);
        assert_eq!(world.hash(), plain.hash());
    }
}

#[test]
fn p_pauses_the_battle() {
    let mut world = sample("skirmish", Some(200), 0);
    run(&mut world, 10);
    tap(&mut world, Key::P);
    run(&mut world, 2);
    let paused = world.hash();
    run(&mut world, 10);
    assert_eq!(world.hash(), paused);
    tap(&mut world, Key::P);
    run(&mut world, 2);
    assert_ne!(world.hash(), paused);
}

#[test]
fn the_captain_lands_walks_and_has_the_outskirts_streamed_in_and_out() {
    let mut world = sample("skirmish", Some(80), 0);
    let (captain, north) = (named(&mut world, "Captain"), named(&mut world, "North"));
    run(&mut world, 60);
    let landed = place(&mut world, "Captain").position();
    assert!((0.0..2.1).contains(&landed.y) && !world.is_scene_loaded(north), "{landed}");
    world.resource_mut::<Input>().press(Key::W);
    run(&mut world, 30);
    assert!(place(&mut world, "Captain").position().z > landed.z + 1.0);
    for (z, is_loaded) in [(60.0, true), (-60.0, false)] {
        world.get_mut::<LocalTransform>(captain).unwrap().position.z = z;
        run(&mut world, 15);
        assert_eq!(world.is_scene_loaded(north), is_loaded);
    }
}

#[test]
fn space_fires_a_shot() {
    let mut world = sample("skirmish", Some(20), 0);
    run(&mut world, 5);
    let before = world.entity_count();
    tap(&mut world, Key::Space);
    assert_eq!(world.entity_count(), before + 1);
}
