//! Snapshots of a running world, and the ring that rolls it back.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use dotwork_ecs::barrier::BeginSimulation;
use dotwork_ecs::{
    Buffer, BufferElement, Changed, Commands, Component, Data, Entity, Error, Event, EventReader,
    EventWriter, Group, IntoSystem, Query, Random, Reordered, ResMut, Scheduler, Time, With, World,
};
use dotwork_scene::{LoadOptions, Scenes, Snapshot, SnapshotError, SnapshotRing, diff_worlds};

use crate::support::{Score, bake, populated};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Height(f32);

#[derive(Component, Clone, Copy)]
#[component(enableable)]
struct Rising;

#[derive(BufferElement, Clone, Copy)]
#[buffer(inline = 1)]
struct Echo(Entity);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Gold(u32);

#[derive(Component, Clone)]
#[component(shared)]
struct Side(u32);

#[derive(Event)]
struct Burst(Entity);

/// What the systems have seen, so that a filter or an event that behaves differently shows.
#[derive(Data, Clone, Debug, Default, PartialEq)]
struct Seen {
    changed: Vec<Entity>,
    reordered: usize,
    bursts: Vec<Entity>,
}

fn rise(time: Time, bubbles: Query<&mut Height, With<Rising>>) {
    let step = time.delta();
    bubbles.schedule_parallel(move |height| height.0 += step);
}

/// Its commands wait for the next frame, so a snapshot has to hold them.
fn burst(
    bubbles: Query<(Entity, &Height)>,
    random: &mut Random,
    mut bursts: EventWriter<Burst>,
    mut commands: Commands<BeginSimulation>,
) {
    for (bubble, _) in bubbles.iter().filter(|(_, height)| height.0 > 0.2 && random.chance(0.02)) {
        bursts.send(Burst(bubble));
        commands.destroy(bubble);
        let fresh = commands.spawn((Height(0.0), Rising));
        commands.append(fresh, Echo(bubble));
    }
}

/// Runs on fixed steps, so events stay unread across frames.
fn listen(bursts: EventReader<Burst>, mut seen: ResMut<Seen>) {
    seen.bursts = bursts.read().map(|burst| burst.0).collect();
}

fn watch(
    changed: Query<Entity, Changed<Gold>>,
    reordered: Query<Entity, Reordered>,
    mut seen: ResMut<Seen>,
) {
    (seen.changed, seen.reordered) = (changed.entities(), reordered.count());
}

fn game(workers: usize) -> World {
    let mut world = World::with_scheduler(Scheduler::with_workers(workers));
    world.insert_resource(Seen::default());
    world.persist_resource::<Seen>();
    world.set_fixed_step(0.05);
    world.spawn_batch((0..300).map(|n| (Height(n as f32 / 1000.0), Rising)));
    world.spawn_batch((0..600).map(Gold));
    world.add_system(watch).add_system(rise).add_system(burst);
    world.add_system(listen.in_group(Group::FIXED_STEP));
    world
}

/// Does what a player might, chosen by `input`, and runs a frame.
fn play(world: &mut World, input: u64) {
    let mut random = Random::new(input);
    let entities: Vec<Entity> = world.store().entities().collect();
    let target = entities[random.below(entities.len() as u32) as usize];
    match random.below(8) {
        0 => _ = world.destroy(target),
        1 => _ = world.spawn(Gold(input as u32)),
        2 => world.set_shared(target, Side(random.below(2))).unwrap(),
        3 => _ = world.set_enabled::<Rising>(target, false),
        4 => _ = world.instantiate(target).unwrap(),
        5 => world.add(target, Buffer::from([Echo(target); 3])).unwrap(),
        _ => _ = world.get_mut::<Gold>(target).map(|gold| gold.0 += 1),
    }
    if random.chance(0.1) {
        world.set_system_enabled(rise, random.chance(0.5));
    }
    world.update(random.range(0.01..0.04)).unwrap();
}

fn observe(world: &World) -> (u64, Vec<Entity>, Seen, f64) {
    world.check_invariants().unwrap();
    let order = world.store().entities().collect();
    (world.hash(), order, world.resource::<Seen>().clone(), world.time().elapsed())
}

#[test]
fn rolling_back_and_replaying_equals_never_having_rolled_back() {
    const FRAMES: u64 = 40;
    for seed in 0..4 {
        let input = |frame: u64| seed * 1000 + frame;
        let mut straight = game(0);
        let mut expected = vec![observe(&straight)];
        for frame in 0..FRAMES {
            play(&mut straight, input(frame));
            expected.push(observe(&straight));
        }
        // Otherwise agreement would show nothing about filters and events.
        let seen = || expected.iter().map(|(_, _, seen, _)| seen);
        assert!(seen().any(|seen| (1..600).contains(&seen.changed.len())));
        assert!(seen().any(|seen| seen.changed.is_empty() && !seen.bursts.is_empty()));

        let (mut world, mut ring) = (game(seed as usize % 3), SnapshotRing::new(9));
        let (mut random, mut confirmed) = (Random::new(seed), 0);
        ring.record(&mut world).unwrap();
        while confirmed < FRAMES {
            // The world runs ahead on wrong guesses, and then the true inputs arrive.
            for _ in 0..random.below(9) {
                play(&mut world, random.u64());
                ring.record(&mut world).unwrap();
            }
            ring.roll_back(&mut world, confirmed).unwrap();
            assert_eq!(observe(&world), expected[confirmed as usize], "seed {seed}");
            for _ in 0..u64::from(1 + random.below(4)).min(FRAMES - confirmed) {
                play(&mut world, input(confirmed));
                ring.record(&mut world).unwrap();
                confirmed += 1;
                assert_eq!(observe(&world), expected[confirmed as usize], "seed {seed}");
            }
        }
        assert_eq!(diff_worlds(&world, &straight), None);
    }
}

#[test]
fn a_restore_rewinds_handles_and_generations() {
    let mut world = World::new();
    let first = world.spawn(Gold(1));
    let snapshot = Snapshot::take(&mut world).unwrap();
    world.destroy(first);
    let second = world.spawn(Gold(2));

    snapshot.restore(&mut world).unwrap();
    assert_eq!(world.get(first), Ok(&Gold(1)));
    assert_eq!(world.get::<Gold>(second), Err(Error::NoSuchEntity(second)));
    world.destroy(first);
    assert_eq!(world.spawn(Gold(2)), second);
    world.check_invariants().unwrap();
}

#[test]
fn a_type_that_cannot_be_copied_is_named_unless_it_is_excluded() {
    #[derive(Component, Default)]
    #[component(opaque)]
    struct Voice(Option<u32>);

    let mut world = World::new();
    let singer = world.spawn((Gold(1), Voice(Some(1))));
    assert_eq!(
        Snapshot::take(&mut world).unwrap_err().to_string(),
        "`Voice` cannot be copied; implement `Clone` for it, or leave it out with `Snapshot::exclude`"
    );

    Snapshot::exclude::<Voice>(&mut world);
    let snapshot = Snapshot::take(&mut world).unwrap();
    world.add(singer, (Gold(2), Voice(Some(2)))).unwrap();
    snapshot.restore(&mut world).unwrap();
    assert_eq!((world.get(singer), world.get::<Voice>(singer).unwrap().0), (Ok(&Gold(1)), Some(2)));
}

#[test]
fn state_that_cannot_be_captured_is_named() {
    let mut world = World::new();
    world.persist::<u8>("socket", |_| Err("it is open".into()), |_, _| {});
    let error = Snapshot::take(&mut world).unwrap_err();
    assert!(matches!(&error, SnapshotError::State(_)) && error.to_string().contains("socket"));
}

#[test]
fn another_world_s_snapshot_is_refused_and_changes_nothing() {
    let (snapshot, mut world) = (Snapshot::take(&mut game(0)).unwrap(), game(0));
    play(&mut world, 1);
    let before = observe(&world);
    let error = snapshot.restore(&mut world).unwrap_err();
    assert!(matches!(error, SnapshotError::Entities(Error::ForeignSnapshot)));
    assert_eq!(observe(&world), before);
}

#[test]
fn a_destructor_that_panics_does_not_leave_a_world_half_restored() {
    #[derive(Component, Clone)]
    struct Fragile;

    impl Drop for Fragile {
        fn drop(&mut self) {
            resume_unwind(Box::new(()));
        }
    }

    let mut world = game(0);
    let (snapshot, before) = (Snapshot::take(&mut world).unwrap(), observe(&world));
    play(&mut world, 1);
    world.spawn(Fragile);
    assert!(catch_unwind(AssertUnwindSafe(|| snapshot.restore(&mut world))).is_err());
    assert_eq!(observe(&world), before);
}

#[test]
fn a_ring_keeps_the_last_frames_and_forgets_an_abandoned_future() {
    let (mut world, mut ring) = (World::new(), SnapshotRing::new(3));
    assert_eq!(ring.frames(), None);
    for _ in 0..5 {
        world.update(0.1).unwrap();
        ring.record(&mut world).unwrap();
        // A second snapshot of a frame replaces the first.
        ring.record(&mut world).unwrap();
    }
    let mut refusal = |frame| ring.roll_back(&mut world, frame).unwrap_err().to_string();
    assert_eq!(
        refusal(2),
        "frame 2 is older than the oldest snapshot, of frame 3; keep more frames"
    );
    assert_eq!(refusal(6), "there is no snapshot of frame 6; call `record` after each frame");
    assert_eq!((ring.frames(), world.time().frame()), (Some(3..=5), 5));

    ring.roll_back(&mut world, 4).unwrap();
    assert_eq!((ring.frames(), world.time().frame()), (Some(3..=4), 4));
}

#[test]
fn any_frame_of_a_scene_s_loading_and_unloading_can_be_replayed() {
    /// Runs the frame after the one that the world has reached, and gives the hash.
    fn advance(world: &mut World) -> u64 {
        match world.time().frame() {
            1 => _ = world.load_scene_with("level", LoadOptions::new().after_frames(2)).unwrap(),
            // This binds a type that the earlier snapshots hold encoded.
            5 => world.query::<&mut Score>().for_each(|score| score.0 += 1),
            6 => assert!(world.unload_scene(world.scenes()[0])),
            _ => {}
        }
        world.update(0.1).unwrap();
        world.check_invariants().unwrap();
        world.hash()
    }

    let mut world = World::new();
    world.provide_scene("level", bake(&populated()));
    let take_and_advance = |_| (Snapshot::take(&mut world).unwrap(), advance(&mut world));
    let (snapshots, hashes): (Vec<Snapshot>, Vec<u64>) = (0..8).map(take_and_advance).unzip();
    assert!(hashes[1] != hashes[4] && hashes[4] != hashes[5] && hashes[7] == hashes[0]);
    for (frame, snapshot) in snapshots.iter().enumerate() {
        snapshot.restore(&mut world).unwrap();
        let replayed: Vec<u64> = (frame..8).map(|_| advance(&mut world)).collect();
        assert_eq!(replayed, hashes[frame..], "from frame {frame}");
    }
}
