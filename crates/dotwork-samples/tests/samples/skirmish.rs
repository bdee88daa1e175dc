use std::collections::BTreeMap;

use dotwork::prelude::*;
use dotwork::scene::{SnapshotRing, SyncTest};
use dotwork::storage::Value;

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

/// Has the red army's waves come every second. It must be called before the first frame.
fn hasten_waves(world: &mut World) {
    dotwork::behaviour::wake_baked(world);
    let waves = GameObject::find(world, "Red army").unwrap().all_behaviours(world)[0];
    waves.set_field(world, "interval", 1.0).unwrap();
}

#[test]
fn three_waves_come_by_the_games_clock_and_across_a_save() {
    let mut world = sample("skirmish", Some(40), 0);
    hasten_waves(&mut world);
    let enlisted = |world: &mut World, frames: usize| {
        (0..frames).for_each(|_| world.update(0.1).unwrap());
        let (alive, killed) = tally(world);
        alive + killed
    };
    assert_eq!([9, 4].map(|frames| enlisted(&mut world, frames)), [40.0, 42.0]);
    tap(&mut world, Key::P);
    assert_eq!(enlisted(&mut world, 15), 42.0);
    tap(&mut world, Key::P);
    let mut loaded = dotwork_samples::game().world(Scheduler::default());
    loaded.load_save(&world.save().unwrap()).unwrap();
    assert_eq!([10, 10, 10].map(|frames| enlisted(&mut loaded, frames)), [44.0, 46.0, 46.0]);
}

/// Who carries each piece of loot that is carried.
fn carriers(world: &World) -> BTreeMap<Entity, Entity> {
    let (store, link) = (world.store(), world.store().find_named("CarriedBy").unwrap());
    let pieces = store.entities().filter(|&entity| store.has(entity, link));
    let carried = pieces.map(|piece| match store.value(piece, link).unwrap().get("0") {
        Some(&Value::Entity(carrier)) => (piece, carrier),
        other => panic!("{other:?} is not a carrier"),
    });
    carried.collect()
}

#[test]
fn loot_goes_to_whoever_kills_its_carrier() {
    let mut world = sample("skirmish", Some(100), 0);
    run(&mut world, 1);
    let field = |world: &World, entity: Entity, component: &str, path: &str| {
        let value = world.store().value(entity, world.store().find_named(component)?).ok()?;
        value.get(path).cloned()
    };
    let first = carriers(&world);
    let team = |world: &World, soldier: Entity| field(world, soldier, "Soldier", "team").unwrap();
    let teams: BTreeMap<Entity, Value> = first.values().map(|&it| (it, team(&world, it))).collect();
    let (mut before, mut plundered) = (first.clone(), None);
    for _ in 0..300 {
        world.update(0.05).unwrap();
        let now = carriers(&world);
        // It passes straight from its first carrier to another, without lying on the ground.
        let has_passed = |(piece, carrier): &(&Entity, &Entity)| {
            before.get(piece) == Some(&first[piece]) && first[piece] != **carrier
        };
        plundered = now.iter().find(has_passed).map(|(&piece, &carrier)| (piece, carrier));
        if plundered.is_some() {
            break;
        }
        before = now;
    }
    let (piece, killer) = plundered.expect("no loot changed hands");
    assert!(!world.contains(first[&piece]));
    assert_ne!(team(&world, killer), teams[&first[&piece]]);
    run(&mut world, 1);
    let [piece, killer] =
        [piece, killer].map(|it| world.get::<LocalTransform>(it).unwrap().position);
    assert!(piece.with_y(0.0).distance(killer.with_y(0.0)) < 0.2 && piece.y > killer.y);
}

#[test]
fn the_captain_the_waves_and_the_pause_pass_the_sync_test() {
    let (mut world, mut test) = (sample("skirmish", Some(20), 0), SyncTest::new(2));
    hasten_waves(&mut world);
    let keys = [
        (Key::W, 2..12),
        (Key::Space, 3..4),
        (Key::Space, 11..12),
        (Key::P, 6..7),
        (Key::P, 9..10),
    ];
    for _ in 0..24 {
        let outcome = test.run_frame(&mut world, |world, frame| {
            let input = world.resource_mut::<Input>();
            for (key, held) in &keys {
                (frame.number() == held.start).then(|| input.press(*key));
                (frame.number() == held.end).then(|| input.release(*key));
            }
            frame.run(world, 0.06)
        });
        outcome.unwrap_or_else(|error| panic!("{error}"));
    }
    let (alive, killed) = tally(&mut world);
    assert_eq!(alive + killed, 21.0);
}
