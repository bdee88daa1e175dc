//! Capturing and restoring all that is outside the store.

use dotwork_ecs::barrier::BeginInitialization;
use dotwork_ecs::*;
use dotwork_storage::{Encoded, Shape};

use crate::support::*;

#[derive(Data, Clone, Debug, Default, PartialEq)]
struct Score {
    points: u32,
}

/// Leaves a command of each kind waiting for the next frame, some from a job.
fn breed(
    random: &mut Random,
    living: Query<(Entity, &Health)>,
    mut commands: Commands<BeginInitialization>,
) {
    let child = commands.spawn((Health(random.below(100)), Shield(1), Enemy));
    let twin = commands.instantiate(child);
    commands.add(twin, Target(child));
    (0..2).for_each(|_| commands.append(twin, Friend(child)));
    commands.set_shared(child, Team(random.below(3)));
    commands.set_enabled::<Shield>(child, false);
    commands.set_entity_enabled(twin, random.chance(0.5));
    commands.remove::<(Enemy, Stunned)>(child);
    living.with(commands).schedule_parallel(|(entity, health), commands| {
        if health.0 % 3 == 0 {
            commands.destroy(entity);
            commands.send(Hit(health.0));
        }
    });
}

fn tally(hits: EventReader<Hit>, changed: Query<(), Changed<Shield>>, mut score: ResMut<Score>) {
    score.points += hits.read().map(|hit| hit.0).sum::<u32>() + changed.count() as u32;
}

fn add_game(world: &mut World) {
    world.insert_resource(Score::default());
    world.persist_resource::<Score>();
    world.add_system(breed).add_system(tally.in_group(Group::FIXED_STEP));
}

fn play(world: &mut World, frames: usize) {
    for _ in 0..frames {
        let delta = world.random().range(0.0..0.02);
        world.update(delta).unwrap();
        assert!(world.skipped_commands().is_empty(), "{:?}", world.skipped_commands());
    }
}

fn game_in_progress() -> World {
    let mut world = queueing_world(2);
    add_game(&mut world);
    world.set_seed(4);
    spawn_healths(&mut world, 20);
    play(&mut world, 9);
    world.send(Hit(1000));
    world
}

fn restore(world: &mut World, state: &WorldState) {
    world.prepare_restore(state).unwrap().apply(world);
}

#[test]
fn a_restored_world_replays_the_same_future() {
    let mut world = game_in_progress();
    let (snapshot, state) = (world.store_mut().snapshot().unwrap(), world.capture_state().unwrap());
    let future = |world: &mut World| {
        play(world, 20);
        (world.hash(), world.resource::<Score>().clone(), world.time(), world.random().clone())
    };
    let expected = future(&mut world);
    world.set_system_enabled(breed, false);
    world.store_mut().restore(&snapshot).unwrap();
    restore(&mut world, &state);
    assert_eq!(world.capture_state().unwrap(), state);
    assert_eq!(future(&mut world), expected);
}

#[test]
fn state_waits_for_systems_events_and_resources_that_are_added_later() {
    let (mut original, mut donor) = (game_in_progress(), game_in_progress());
    let (state, mut loaded) = (donor.capture_state().unwrap(), World::new());
    std::mem::swap(loaded.store_mut(), donor.store_mut());
    restore(&mut loaded, &state);
    assert_eq!(loaded.capture_state().unwrap(), state, "it is passed on meanwhile");
    add_game(&mut loaded);
    [&mut original, &mut loaded].into_iter().for_each(|world| play(world, 20));
    assert_eq!(loaded.hash(), original.hash());
    assert_eq!(loaded.capture_state().unwrap(), original.capture_state().unwrap());
}

#[test]
fn a_restored_last_run_holds_for_the_store_that_came_with_it() {
    let (log, [mut donor, mut loaded]) = (Log::default(), [World::new(), World::new()]);
    for world in [&mut donor, &mut loaded] {
        let log = log.clone();
        world.add_system(move |changed: Query<(), Changed<Health>>| log.note(changed.count()));
    }
    donor.spawn(Health(1));
    frame(&mut donor);
    std::mem::swap(loaded.store_mut(), donor.store_mut());
    restore(&mut loaded, &donor.capture_state().unwrap());
    frame(&mut loaded);
    assert_eq!(log.take(), "1 0");
}

#[test]
fn a_waiting_command_keeps_values_of_a_type_that_the_new_world_has_not_met() {
    let mut world = World::new();
    world.add_system(|mut next: Commands<BeginInitialization>| _ = next.spawn(Shield(7)));
    frame(&mut world);
    let mut loaded = World::new();
    restore(&mut loaded, &world.capture_state().unwrap());
    frame(&mut loaded);
    assert_eq!(loaded.query::<&Shield>().single(), Ok(&Shield(7)));
}

#[test]
fn what_cannot_be_captured_is_an_error_that_names_it() {
    #[derive(Event)]
    #[event(opaque)]
    struct Secret;

    let error_with = |system: SystemConfig| {
        let mut world = World::new();
        world.add_system(system.named("culprit"));
        world.send(Secret);
        frame(&mut world);
        world.capture_state().unwrap_err()
    };
    let closure = |mut next: Commands<BeginInitialization>| next.run((), |_, ()| Ok(()));
    assert_mentions(error_with(closure.into_config()), "`run` from `culprit`: a closure cannot");
    let opaque =
        |mut next: Commands<BeginInitialization>| _ = next.spawn(Census::default().value());
    assert_mentions(error_with(opaque.into_config()), "`Counted` is opaque");
    assert_eq!(error_with((|_: EventReader<Secret>| {}).into_config()).part(), "events/Secret");
}

#[test]
fn a_persisted_part_is_migrated_and_one_that_was_absent_is_removed() {
    #[derive(Data, Debug, Default, PartialEq)]
    struct Later {
        lives: u8,
        points: u64,
    }

    let mut world = World::new();
    world.persist_resource::<Score>();
    world.persist("progress", |_| Ok(Some(Score { points: 12 })), |_, _| {});
    let state = world.capture_state().unwrap();
    world.insert_resource(Score::default());
    world.persist::<Later>("progress", |_| Ok(None), |world, it| _ = world.insert_resource(it));
    restore(&mut world, &state);
    assert_eq!(world.resource::<Option<Later>>(), &Some(Later { lives: 0, points: 12 }));
    assert_eq!(world.try_resource::<Score>(), None);
}

#[test]
fn a_part_that_is_cut_short_or_of_another_shape_is_refused_and_nothing_changes() {
    let world = game_in_progress();
    let state = world.capture_state().unwrap();
    let whole_parts =
        state.parts.iter().enumerate().filter(|(_, it)| !it.name.starts_with("commands/"));
    assert_eq!(whole_parts.clone().count(), 6);
    for (index, part) in whole_parts {
        let refusal = |damage: &dyn Fn(&mut StatePart)| {
            let mut damaged = state.clone();
            damage(&mut damaged.parts[index]);
            world.prepare_restore(&damaged).err().expect("it is damaged").part().to_owned()
        };
        for length in 0..part.data.bytes.len() {
            assert_eq!(refusal(&|part| part.data.bytes.truncate(length)), *part.name);
        }
        assert_eq!(refusal(&|part| part.data.bytes.push(0)), *part.name);
        let as_text = |part: &mut StatePart| {
            (part.shape, part.data) = (String::shape(), Encoded::of(&"text".to_owned()));
        };
        assert_eq!(refusal(&as_text), *part.name);
    }
    assert_eq!(world.capture_state().unwrap(), state);
}

#[test]
fn missing_parts_are_named() {
    let world = game_in_progress();
    for name in ["basics", "commands/0"] {
        let mut state = world.capture_state().unwrap();
        state.parts.retain(|part| *part.name != *name);
        let error = world.prepare_restore(&state).err().unwrap().to_string();
        assert!(error.contains(name) && error.contains("is missing"), "{error}");
    }
}

#[test]
fn a_damaged_value_skips_its_command_alone() {
    let mut world = game_in_progress();
    let mut state = world.capture_state().unwrap();
    let target = state.parts.iter_mut().find(|part| part.shape == Target::shape()).unwrap();
    target.shape = Shape::Bool;
    restore(&mut world, &state);
    frame(&mut world);
    assert_eq!(world.skipped_commands().len(), 1);
    assert_mentions(&world.skipped_commands()[0], "`add` from `breed` was skipped: in `Target`");
}

#[test]
fn no_changed_byte_makes_a_restore_or_the_next_frame_panic() {
    let mut world = game_in_progress();
    world.set_scheduler(Scheduler::default());
    let (snapshot, state) = (world.store_mut().snapshot().unwrap(), world.capture_state().unwrap());
    let mut outcomes = [0; 2];
    for (index, part) in state.parts.iter().enumerate() {
        for (byte, flip) in (0..part.data.bytes.len()).zip([1, 0x40, 0x80].into_iter().cycle()) {
            let mut damaged = state.clone();
            damaged.parts[index].data.bytes[byte] ^= flip;
            let prepared = world.prepare_restore(&damaged);
            outcomes[usize::from(prepared.is_ok())] += 1;
            if let Ok(prepared) = prepared {
                world.store_mut().restore(&snapshot).unwrap();
                prepared.apply(&mut world);
                _ = world.update(0.02);
                world.check_invariants().unwrap();
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 0));
}

#[test]
fn a_restore_neither_adds_nor_loses_a_change_of_a_persisted_resource() {
    let (mut world, log) = (World::new(), Log::default());
    let notes = log.clone();
    world.insert_resource(Score::default());
    world.persist_resource::<Score>();
    world.add_system(move |score: Res<Score>| notes.note(Res::is_changed(&score)));
    frame(&mut world);
    let seen = world.capture_state().unwrap();
    world.resource_mut::<Score>().points = 1;
    let unseen = world.capture_state().unwrap();
    for state in [&seen, &unseen] {
        restore(&mut world, state);
        (0..2).for_each(|_| frame(&mut world));
    }
    assert_eq!(log.take(), "true false false true false");
}
