//! Going back through the last frames, and finding who changed a field. Also what is not rolled back.

use dotwork_ecs::barrier::BeginSimulation;
use dotwork_ecs::{Commands, Component, Entity, Query, Res, Scheduler, Time, World};
use dotwork_scene::{Cause, History, Saves, SideTable, Snapshot, SnapshotError};

use crate::game::{Tally, played, run};
use crate::support::*;

#[derive(Component, Clone, Copy)]
struct Charge(i16);

const DELTA: f32 = 0.008;

fn play(history: &mut History, world: &mut World, frames: usize) {
    (0..frames).for_each(|_| history.update(world, DELTA).unwrap());
}

#[test]
fn it_goes_both_ways_and_plays_on_from_anywhere() {
    let (mut world, mut history) = (played(20, 0), History::new(5));
    play(&mut history, &mut world, 8);
    assert_eq!(history.frames(), Some(3..=8));
    for frame in [5, 3, 8, 4] {
        history.seek(&mut world, frame).unwrap();
        assert_eq!(world.checksum().unwrap(), played(20, frame as usize).checksum().unwrap());
    }
    assert!(matches!(history.seek(&mut world, 2), Err(SnapshotError::FrameNotKept { .. })));

    play(&mut history, &mut world, 2);
    assert_eq!(history.frames(), Some(3..=6));
    assert_eq!(world.checksum().unwrap(), played(20, 6).checksum().unwrap());

    // Frames that it did not see leave a gap, which it does not pretend to cross.
    run(&mut world, 1);
    play(&mut history, &mut world, 1);
    assert_eq!(history.frames(), Some(7..=8));
}

#[derive(Component, Clone, Default)]
struct Unit {
    health: u32,
    age: u64,
    aim: f32,
    rank: u8,
}

#[test]
fn it_finds_the_frame_and_the_system_that_last_changed_a_field() {
    fn grow(time: Time, mut units: Query<&mut Unit>) {
        units.for_each(|unit| unit.age = time.frame());
    }
    /// It acts only on the host's input, in a job.
    fn heal(tally: Res<Tally>, units: Query<&mut Unit>) {
        let amount = tally.scored;
        units.schedule_parallel(move |unit| unit.health += amount);
    }
    fn warm(time: Time, units: Query<(Entity, &Unit)>, mut commands: Commands<BeginSimulation>) {
        for (unit, _) in units.iter().filter(|_| time.frame() == 4) {
            commands.add(unit, Charge(1));
        }
    }
    let (mut world, mut history) =
        (World::with_scheduler(Scheduler::with_workers(1)), History::new(20));
    world.persist_resource::<Tally>();
    world.add_system(heal).add_system(grow).add_system(warm);
    let unit = world.spawn(Unit { aim: f32::NAN, ..Unit::default() });
    for frame in 1..=9 {
        world.insert_resource(Tally { scored: u32::from(frame == 3), ..Tally::default() });
        world.get_mut::<Unit>(unit).unwrap().rank += u8::from(frame == 7);
        play(&mut history, &mut world, 1);
    }

    let last = |world: &mut World, component: &str, path: &str| {
        let before = world.checksum().unwrap();
        let change = history.last_change_of_field(world, unit, component, path).unwrap();
        assert_eq!(world.checksum().unwrap(), before);
        change.map(|change| (change.frame, change.cause))
    };
    let system = |frame: u64, name: &str| Some((frame, Cause::System(name.into())));
    assert_eq!(last(&mut world, "Unit", "health"), system(3, "heal"));
    assert_eq!(last(&mut world, "Unit", ""), system(9, "grow"));
    assert_eq!(last(&mut world, "Charge", ""), system(5, "warm"));
    assert_eq!(last(&mut world, "Unit", "rank"), Some((6, Cause::BetweenFrames)));
    assert_eq!(last(&mut world, "Unit", "aim"), None);
    world.get_mut::<Unit>(unit).unwrap().aim = 0.0;
    assert_eq!(last(&mut world, "Unit", "aim"), Some((9, Cause::BetweenFrames)));

    history.seek(&mut world, 2).unwrap();
    assert_eq!(last(&mut world, "Unit", "age"), system(2, "grow"));
    assert_eq!(last(&mut world, "Unit", "health"), None);
}

#[test]
fn it_keeps_within_its_memory() {
    let (mut world, mut history) = (World::new(), History::new(100).with_memory_limit(100_000));
    world.spawn_batch((0..5000).map(Score));
    world.spawn_batch((0..50_000).map(|_| Charge(0)));
    world.add_system(|mut scores: Query<&mut Score>| scores.for_each(|score| score.0 += 1));
    play(&mut history, &mut world, 10);
    // Each frame changes 20,000 bytes.
    assert_eq!(history.frames(), Some(6..=10));
    assert!((80_000..=100_000).contains(&history.bytes()));
}

#[test]
fn a_world_that_cannot_be_captured_still_runs() {
    let (mut world, mut history) = (World::new(), History::new(10));
    play(&mut history, &mut world, 2);
    let holder = world.spawn(Socket);
    play(&mut history, &mut world, 1);
    assert!(history.error().unwrap().to_string().contains("`Socket`"));
    assert_eq!((history.frames(), world.time().frame()), (None, 3));
    world.destroy(holder);
    play(&mut history, &mut world, 1);
    assert_eq!((history.frames(), history.error().is_some()), (Some(3..=4), false));
}

fn labels(world: &mut World) -> Vec<&'static str> {
    SideTable::of(world).iter().map(|(_, &label)| label).collect()
}

#[test]
fn a_side_table_outlasts_rollbacks_but_never_labels_another_entity() {
    let mut world = World::new();
    let old = world.spawn(());
    SideTable::of(&mut world).insert(old, "old");
    let with_old = Snapshot::take(&mut world).unwrap();
    world.destroy(old);
    let without_old = Snapshot::take(&mut world).unwrap();
    let young = world.spawn(());
    SideTable::of(&mut world).insert(young, "young");

    without_old.restore(&mut world).unwrap();
    assert_eq!(world.spawn(Score(1)), young, "the handle now means another entity");
    assert_eq!(labels(&mut world), ["old"]);
    with_old.restore(&mut world).unwrap();
    assert_eq!(SideTable::of(&mut world).get(old), Some(&"old"));

    world.load_save(&world.save().unwrap()).unwrap();
    assert_eq!(labels(&mut world), [""; 0]);
}

#[test]
fn a_side_table_drops_a_value_once_its_entitys_end_is_confirmed() {
    let mut world = World::new();
    let [kept, ended] = ["kept", "ended"].map(|label| {
        let entity = world.spawn(());
        SideTable::of(&mut world).insert(entity, label);
        entity
    });
    world.destroy(ended);
    run(&mut world, 200);
    assert_eq!(labels(&mut world), ["kept", "ended"]);
    world.confirm_frame(200);
    run(&mut world, 64);
    assert_eq!(SideTable::<&str>::of(&mut world).iter().collect::<Vec<_>>(), [(kept, &"kept")]);
}
