use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dotwork_bake::*;
use dotwork_ecs::{Component, Query, Scheduler, World};

use crate::support::*;

#[derive(Component, Clone, Copy)]
struct Boost(f32);

fn boosted(objects: &[&str]) -> Bakery {
    let mut bakery = bakery(&files(objects));
    let add_boost = |note: &Note, baker: &mut Baker| {
        let entity = baker.entity(TransformUsage::NONE);
        baker.add(entity, Boost(note.text.len() as f32))
    };
    bakery.add_baker("boost", add_boost).unwrap().set_scheduler(Scheduler::with_workers(1));
    bakery
}

fn apply_boost(spins: Query<(&mut Spin, &Boost)>) {
    spins.schedule_parallel(|(spin, boost)| spin.speed *= boost.0);
}

const PAIR: [&str; 2] = [
    "name = 'A', Spinner.speed = 1, Note.text = 'xx'",
    "name = 'B', Spinner.speed = 2, Note.text = 'xxx'",
];

#[test]
fn temporary_types_last_one_pass() {
    let mut bakery = boosted(&PAIR);
    bakery.temporary::<Boost>().add_systems(|world| {
        world.add_system(apply_boost);
    });
    let (mut live, mut world) = running(&bakery);
    live.source_mut().apply(set::<Spinner>("A", "speed", 5)).unwrap();
    assert_eq!(live.patch(&mut world).unwrap().changed, 1);
    assert_eq!(["A", "B"].map(|name| get::<Spin>(&world, name).speed), [10.0, 6.0]);
    assert_eq!(all_with::<Boost>(&world), []);
    assert_eq!(
        live.to_bytes().unwrap(),
        bakery.bake_scene(live.source().document().scene()).unwrap().bytes()
    );
}

#[test]
fn systems_run_every_pass_and_see_what_the_output_never_has() {
    let mut bakery = boosted(&[PAIR[0], "name = 'Helper', Uses.flags = 'b', Note = {}"]);
    let seen = Arc::new(AtomicUsize::new(0));
    let counter = seen.clone();
    bakery.baking_only::<Boost>().add_systems(move |world| {
        let counter = counter.clone();
        world.add_system(move |boosts: Query<&Boost>| {
            counter.fetch_add(boosts.count(), Relaxed);
        });
        world.add_system(|world: &mut World| {
            world.spawn(Spawns(Default::default()));
        });
    });
    let (mut live, mut world) = running(&bakery);
    live.source_mut().apply(set::<Spinner>("A", "speed", 5)).unwrap();
    live.patch(&mut world).unwrap();
    assert_eq!(seen.load(Relaxed), 4);
    assert_eq!((all_with::<Boost>(&world), all_with::<Spawns>(&world)), (vec![], vec![]));
    assert!(named(&world, "Helper").is_null());
}

#[test]
fn a_failing_system_fails_the_bake() {
    let mut failing = boosted(&PAIR);
    failing.add_systems(|world| {
        world.add_system(|_: Query<&Spin>| Err::<(), _>(BakeError::new("no room")));
    });
    assert!(failing.bake(FILE).unwrap_err().cause().contains("no room"));

    let mut destroying = boosted(&PAIR);
    destroying.add_systems(|world| {
        world.add_system(|world: &mut World| {
            world.destroy(named(world, "A"));
        });
    });
    assert_eq!(destroying.bake(FILE).unwrap_err().remedy(), Some("add `BakingOnly` to it instead"));
}
