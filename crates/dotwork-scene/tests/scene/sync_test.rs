//! The sync test passes a sound game, and names each planted fault.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::Instant;

use dotwork_ecs::barrier::BeginSimulation;
use dotwork_ecs::{
    Commands, Component, Group, IntoSystem, Local, Query, Random, ResMut, RunIf, Scheduler, Time,
    World,
};
use dotwork_scene::{Cause, Desync, LoadOptions, Scenes, SyncError, SyncTest};

use crate::game::{Tally, played, run};
use crate::support::*;

#[derive(Component, Clone, Copy)]
struct Charge(i16);

const DELTA: f32 = 0.008;

#[derive(Component, Clone, Default)]
struct Fuse {
    length: u32,
    lit_at: u64,
}

/// Its name sorts first, so a diff of the whole world would name this and not the cause.
#[derive(Component, Clone, Default)]
struct Ash(u64);

fn burn(mut all: Query<(&Fuse, &mut Ash)>) {
    all.for_each(|(fuse, ash)| ash.0 = fuse.lit_at + u64::from(fuse.length));
}

/// The first desync of the game with a fault planted among its systems.
#[track_caller]
fn desync_with(plant: impl FnOnce(&mut World)) -> Desync {
    let mut world = played(5, 0);
    world.set_scheduler(Scheduler::with_workers(2));
    world.spawn_batch(vec![(Fuse::default(), Ash::default()); 300]);
    plant(&mut world);
    world.add_system(burn);
    let mut test = SyncTest::new(3);
    for _ in 0..12 {
        match test.run_frame(&mut world, |world, frame| frame.run(world, DELTA)) {
            Err(SyncError::Desync(desync)) => return *desync,
            outcome => outcome.unwrap(),
        }
    }
    panic!("the fault went unnoticed");
}

#[track_caller]
fn assert_names(desync: &Desync, frame: u64, system: &str, field: &str) {
    assert_eq!((desync.frame, &desync.cause), (frame, &Cause::System(system.into())), "{desync}");
    let found = desync.difference.as_ref().expect("a field is named");
    let place = format!("{}.{}", found.component.as_deref().unwrap_or_default(), found.field);
    assert!(place.starts_with(field), "{desync}");
}

#[test]
fn a_sound_game_passes_and_ends_as_a_plain_run_does() {
    let give_input = |world: &mut World, frame: u64| {
        world.resource_mut::<Tally>().scored += frame as u32;
    };
    let (mut plain, mut tested, mut test) = (played(20, 2), played(20, 2), SyncTest::new(4));
    let mut asked = Vec::new();
    for number in 3..=12 {
        give_input(&mut plain, number);
        run(&mut plain, 1);
        asked.clear();
        let outcome = test.run_frame(&mut tested, |world, frame| {
            asked.push((frame.number(), frame.is_replay()));
            give_input(world, frame.number());
            frame.run(world, DELTA)
        });
        outcome.unwrap();
    }
    assert_eq!(asked, [(12, false), (9, true), (10, true), (11, true), (12, true)]);
    assert_eq!(tested.checksum().unwrap(), plain.checksum().unwrap());
}

#[test]
fn a_clock_read_is_named() {
    let start = Instant::now();
    let light = move |time: Time, mut fuses: Query<&mut Fuse>| {
        if time.frame() == 5 {
            fuses.for_each(|fuse| fuse.lit_at = start.elapsed().as_nanos() as u64);
        }
    };
    let desync = desync_with(|world| _ = world.add_system(light.named("light")));
    assert_names(&desync, 5, "light", "Fuse.lit_at");
}

#[test]
fn a_clock_read_in_a_parallel_job_is_named() {
    let start = Instant::now();
    let light = move |fuses: Query<&mut Fuse>| {
        fuses.schedule_parallel(move |fuse| fuse.lit_at = start.elapsed().as_nanos() as u64);
    };
    let desync = desync_with(|world| _ = world.add_system(light.named("light")));
    assert_names(&desync, 1, "light", "Fuse.lit_at");
}

fn in_random_order() -> impl Iterator<Item = u32> {
    (0..64).map(|key| (key, ())).collect::<HashMap<u32, ()>>().into_keys()
}

#[test]
fn iterating_a_hash_map_is_named_also_when_it_only_orders_commands() {
    fn cut(mut fuses: Query<&mut Fuse>) {
        fuses.iter_mut().zip(in_random_order()).for_each(|(fuse, length)| fuse.length = length);
    }
    fn hatch(mut commands: Commands) {
        in_random_order().for_each(|key| _ = commands.spawn(Charge(key as i16)));
    }
    fn hatch_later(mut commands: Commands<BeginSimulation>) {
        in_random_order().for_each(|key| _ = commands.spawn(Charge(key as i16)));
    }
    assert_names(&desync_with(|world| _ = world.add_system(cut)), 1, "cut", "Fuse.length");
    assert_names(&desync_with(|world| _ = world.add_system(hatch)), 1, "hatch", "Charge.0");
    let desync = desync_with(|world| _ = world.add_system(hatch_later));
    assert_names(&desync, 1, "hatch_later", "commands/hatch_later.");
}

#[test]
fn a_stray_local_is_named_even_if_it_acts_only_once() {
    // Frames run in the order 1 1, 2 1 2, 3 1 2 3. So the sixth call is a first run, and the seventh
    // is a replay.
    for (call, frame) in [(6, 3), (7, 1)] {
        let reward = move |mut calls: Local<u32>, mut tally: ResMut<Tally>| {
            *calls += 1;
            tally.greetings += u32::from(*calls == call);
        };
        let desync = desync_with(|world| _ = world.add_system(reward.named("reward")));
        assert_names(&desync, frame, "reward", "resources/Tally.greetings");
    }
}

#[test]
fn a_stray_local_in_a_fixed_step_that_only_moves_a_random_stream_is_named() {
    fn waste(mut has_run: Local<bool>, random: &mut Random) {
        (0..1 + u32::from(std::mem::replace(&mut *has_run, true))).for_each(|_| _ = random.u32());
    }
    let desync = desync_with(|world| _ = world.add_system(waste.in_group(Group::FIXED_STEP)));
    assert_names(&desync, 3, "waste", "systems/waste.random.draws");
}

#[test]
fn a_system_that_runs_in_only_one_of_the_two_runs_is_named() {
    fn trim(mut fuses: Query<&mut Fuse>) {
        fuses.for_each(|fuse| fuse.length += 1);
    }
    for parity in [0, 1] {
        let every_other = move |mut turns: Local<u32>| {
            *turns += 1;
            *turns % 2 == parity
        };
        let desync = desync_with(|world| _ = world.add_system(trim.run_if(every_other)));
        assert_names(&desync, 1, "trim", "Fuse.length");
    }
    let desync = desync_with(|world| _ = world.add_system(trim.in_group(Group::PRESENTATION)));
    assert_names(&desync, 1, "trim", "Fuse.length");
}

#[test]
fn input_that_is_not_repeated_is_blamed_on_the_host() {
    let (mut world, mut calls) = (played(5, 0), 0);
    let outcome = SyncTest::new(2).run_frame(&mut world, |world, frame| {
        calls += 1;
        frame.run(world, DELTA * calls as f32)
    });
    let Err(SyncError::Desync(desync)) = outcome else { panic!("{outcome:?}") };
    assert_eq!((desync.cause, &*desync.parts), (Cause::BetweenFrames, &["time".into()][..]));
    assert_eq!(world.time().delta(), DELTA, "the world is left as the first run made it");
}

#[test]
fn a_restore_that_changes_the_world_is_named() {
    let restores = Arc::new(AtomicU32::new(0));
    let desync = desync_with(|world| {
        world.on_load("meddle", move |world, _| {
            world.resource_mut::<Tally>().scored = restores.fetch_add(1, Relaxed) + 1;
        });
    });
    assert_eq!((desync.frame, &desync.cause), (0, &Cause::Restore));
    assert!(desync.to_string().contains("`resources/Tally`"), "{desync}");
}

#[test]
fn no_rollback_crosses_a_change_between_calls() {
    let (mut world, mut test) = (played(5, 0), SyncTest::new(4));
    for _ in 0..6 {
        test.run_frame(&mut world, |world, frame| frame.run(world, DELTA)).unwrap();
        world.resource_mut::<Tally>().greetings += 10;
    }
    assert_eq!(world.resource::<Tally>().greetings, 61);
}

#[test]
fn a_systems_error_is_passed_on_and_the_test_goes_on() {
    let (mut world, mut test) = (played(5, 0), SyncTest::new(2));
    world.add_system(|time: Time| if time.frame() == 2 { Err("stumbled") } else { Ok(()) });
    let outcomes = (0..4).map(|_| test.run_frame(&mut world, |it, frame| frame.run(it, DELTA)));
    let failed: Vec<bool> = outcomes.map(|it| matches!(it, Err(SyncError::Update(_)))).collect();
    assert_eq!(failed, [false, true, false, false]);
}

#[test]
fn scenes_that_would_arrive_when_ready_arrive_in_one_frame_in_every_replay() {
    for options in [LoadOptions::new(), LoadOptions::new().entities_per_frame(1)] {
        let mut world = World::with_scheduler(Scheduler::with_workers(1));
        world.provide_scene("level", bake(&populated()));
        let (arrivals, frames) = mpsc::channel();
        world.add_system(move |world: &mut World| {
            match (world.time().frame(), world.scenes().first()) {
                (2, _) => _ = world.load_scene_with("level", options.clone().when_ready()).unwrap(),
                (18, Some(&scene)) => assert!(world.unload_scene(scene)),
                (frame, _) if world.entity_count() > 1 => arrivals.send(frame).unwrap(),
                _ => {}
            }
        });
        let mut test = SyncTest::new(5);
        for _ in 0..20 {
            test.run_frame(&mut world, |world, frame| frame.run(world, DELTA)).unwrap();
        }
        assert_eq!((frames.try_iter().min(), world.entity_count()), (Some(6), 0));
    }
}
