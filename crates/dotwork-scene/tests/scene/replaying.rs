//! What presentation and hosts see of a world that rolls back.

use dotwork_ecs::barrier::BeginPresentation;
use dotwork_ecs::*;
use dotwork_scene::{Snapshot, SnapshotRing};

#[derive(Event, Clone, Debug, PartialEq)]
struct Ping(u64);

#[derive(Component, Clone)]
struct Mark(u64);

/// What presentation has been told, by whichever system a test adds.
#[derive(Default)]
struct Shown(Vec<u64>);

fn ping_every_third_frame(time: Time, mut pings: EventWriter<Ping>) {
    if time.frame().is_multiple_of(3) {
        pings.send(Ping(time.frame()));
    }
}

/// Shows `frames` frames, and before each goes back 7 and replays them. `host` follows every frame,
/// replayed or not.
fn play_rolling_back(world: &mut World, frames: u64, mut host: impl FnMut(&mut World)) {
    let mut ring = SnapshotRing::new(8);
    ring.record(world).unwrap();
    for present in 0..frames {
        ring.roll_back(world, present.saturating_sub(7)).unwrap();
        while world.time().frame() <= present {
            match world.time().frame() < present {
                true => world.replay(0.02).unwrap(),
                false => world.update(0.02).unwrap(),
            }
            ring.record(world).unwrap();
            host(world);
        }
        world.confirm_frame(present.saturating_sub(6));
    }
}

fn shown_by<M>(simulation: impl IntoSystem<M>, presentation: SystemConfig) -> Vec<u64> {
    let mut world = World::new();
    world.insert_resource(Shown::default());
    world.add_system(simulation).add_system(presentation.in_group(Group::PRESENTATION));
    play_rolling_back(&mut world, 30, |_| ());
    world.remove_resource::<Shown>().unwrap().0
}

fn every_third() -> Vec<u64> {
    (1..=10).map(|it| it * 3).collect()
}

#[test]
fn presentation_runs_once_for_each_shown_frame_unless_it_asks_for_replays() {
    let show = |time: Time, mut shown: ResMut<Shown>| shown.0.push(time.frame());
    assert_eq!(shown_by(|| (), show.into_config()), Vec::from_iter(1..=30));
    let replays: usize = (0..30).map(|present: usize| present.min(7)).sum();
    assert_eq!(shown_by(|| (), show.into_config().also_in_replays()).len(), 30 + replays);
}

#[test]
fn groups_inside_presentation_follow_their_members() {
    const OVERLAY: Group = Group::new("Overlay");
    for (is_enabled, expected) in [(true, vec![2]), (false, vec![])] {
        let mut world = World::new();
        world.insert_resource(Shown::default());
        world.add_system(OVERLAY.in_group(Group::PRESENTATION));
        world.add_system((|mut shown: ResMut<Shown>| shown.0.push(1)).in_group(OVERLAY));
        let always = |mut shown: ResMut<Shown>| shown.0.push(2);
        world.add_system(always.in_group(OVERLAY).also_in_replays());
        world.set_system_enabled(OVERLAY, is_enabled);
        world.replay(0.02).unwrap();
        assert_eq!(world.resource::<Shown>().0, expected);
        assert!(!world.is_replaying());
    }
}

#[test]
fn presentation_reads_each_event_and_removal_once() {
    let hear = |pings: EventReader<Ping>, mut shown: ResMut<Shown>| {
        shown.0.extend(pings.read().map(|it| it.0));
    };
    assert_eq!(shown_by(ping_every_third_frame, hear.into_config()), every_third());

    let hear_by_name = |world: &mut World| {
        let pings = Vec::from_iter(world.read_events::<Ping>("speaker").map(|it| it.0));
        world.resource_mut::<Shown>().0.extend(pings);
    };
    assert_eq!(shown_by(ping_every_third_frame, hear_by_name.into_config()), every_third());

    let churn = |world: &mut World| {
        let entity = world.spawn(Mark(0));
        world.destroy(entity);
    };
    let count =
        |gone: Removed<Mark>, mut shown: ResMut<Shown>| shown.0.push(gone.read().len() as u64);
    assert_eq!(shown_by(churn, count.into_config()), [1; 30]);
}

#[test]
fn presentation_keeps_its_flag_and_its_random_stream() {
    let once = |this: ThisSystem, mut shown: ResMut<Shown>| {
        shown.0.push(0);
        this.disable();
    };
    assert_eq!(shown_by(|| (), once.into_config()), [0]);

    let roll = |random: &mut Random, mut shown: ResMut<Shown>| {
        shown.0.push(random.below(u32::MAX).into());
    };
    let mut rolls = shown_by(|| (), roll.into_config());
    rolls.sort_unstable();
    rolls.dedup();
    assert_eq!(rolls.len(), 30);
}

#[test]
fn presentations_change_filters_pass_what_was_replayed_and_nothing_older() {
    let mark_in_frame_10 = |time: Time, mut commands: Commands| {
        if time.frame() == 10 {
            commands.spawn(Mark(time.frame()));
        }
    };
    let notice = |time: Time, marks: Query<&Mark, Changed<Mark>>, mut shown: ResMut<Shown>| {
        shown.0.extend(marks.iter().filter(|mark| mark.0 == 10).map(|_| time.frame()));
    };
    assert_eq!(shown_by(mark_in_frame_10, notice.into_config()), Vec::from_iter(10..=17));
}

#[test]
fn commands_that_wait_for_presentation_are_played_in_a_replay() {
    let mut world = World::new();
    world.add_system(|mut commands: Commands<BeginPresentation>| _ = commands.spawn(Mark(0)));
    world.replay(0.02).unwrap();
    assert_eq!(world.entity_count(), 1);
}

#[test]
fn a_host_hears_each_event_once() {
    let mut world = World::new();
    world.add_system(ping_every_third_frame);
    let (mut read, mut news) = (Vec::new(), Vec::new());
    play_rolling_back(&mut world, 30, |world| {
        read.extend(world.read_events::<Ping>("host").map(|it| it.0));
        news.extend(world.hear_events::<Ping>("host"));
    });
    let with =
        |status| Vec::from_iter(news.iter().filter(|it| it.status == status).map(|it| it.frame));
    assert_eq!(read, every_third());
    assert_eq!(with(EventStatus::New), every_third());
    assert_eq!(with(EventStatus::Confirmed), every_third()[..7]);
    assert_eq!(news.len(), 17);
}

/// A world whose frames send what the host has put in its list.
fn scripted_world() -> World {
    let mut world = World::new();
    world.insert_resource(Vec::<u64>::new());
    world.add_system(|mut script: ResMut<Vec<u64>>, mut pings: EventWriter<Ping>| {
        script.drain(..).for_each(|number| pings.send(Ping(number)));
    });
    assert!(world.hear_events::<Ping>("host").is_empty());
    world
}

fn send_in(
    world: &mut World,
    frame: fn(&mut World, f32) -> Result<(), UpdateError>,
    pings: &[u64],
) {
    world.resource_mut::<Vec<u64>>().extend(pings);
    frame(world, 0.02).unwrap();
}

fn news(world: &mut World) -> String {
    let heard = world.hear_events::<Ping>("host");
    Vec::from_iter(heard.iter().map(|it| format!("{:?} {} #{}", it.status, it.event.0, it.id)))
        .join(", ")
}

#[test]
fn a_rollback_cancels_what_it_does_not_repeat_and_tells_what_it_adds() {
    let world = &mut scripted_world();
    let start = Snapshot::take(world).unwrap();
    send_in(world, World::update, &[1, 1, 2]);
    send_in(world, World::update, &[3]);
    assert_eq!(news(world), "New 1 #0, New 1 #1, New 2 #2, New 3 #3");

    start.restore(world).unwrap();
    send_in(world, World::replay, &[2, 9, 1]);
    assert_eq!(news(world), "Cancelled 1 #1, New 9 #4");
    send_in(world, World::replay, &[3]);
    world.confirm_frame(1);
    assert_eq!(news(world), "Confirmed 2 #2, Confirmed 9 #4, Confirmed 1 #0");
    (0..Timeline::LONGEST_ROLLBACK).for_each(|_| send_in(world, World::update, &[]));
    assert_eq!(news(world), "Confirmed 3 #3");
}

#[test]
fn playing_on_from_the_past_cancels_the_future_and_the_unheard_leave_no_news() {
    let world = &mut scripted_world();
    let start = Snapshot::take(world).unwrap();
    send_in(world, World::update, &[]);
    send_in(world, World::update, &[1]);
    assert_eq!(news(world), "New 1 #0");
    send_in(world, World::update, &[2]);
    start.restore(world).unwrap();
    send_in(world, World::update, &[]);
    assert_eq!(news(world), "Cancelled 1 #0");

    world.forget_event_reader("host");
    send_in(world, World::update, &[4]);
    send_in(world, World::update, &[]);
    assert_eq!(news(world), "");
}

#[test]
fn a_reader_from_an_abandoned_future_holds_no_events_back() {
    let read_from_frame_12 = |world: &mut World| {
        if world.time().frame() == 12 {
            let count = world.read_events::<Ping>("latecomer").count();
            world.resource_mut::<Shown>().0.push(count as u64);
        }
    };
    let mut world = World::new();
    world.insert_resource(Shown::default());
    world.add_system(ping_every_third_frame).add_system(read_from_frame_12);
    play_rolling_back(&mut world, 30, |_| ());
    assert_eq!(world.resource::<Shown>().0, [1; 8]);
}
