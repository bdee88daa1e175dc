//! Typed events.

use dotwork_ecs::*;

use crate::support::*;

fn reader(log: &Log) -> SystemConfig {
    let log = log.clone();
    (move |hits: EventReader<Hit>| hits.read().for_each(|hit| log.note(hit.0))).into_config()
}

fn send_frame_number(time: Time, mut hits: EventWriter<Hit>) {
    hits.send(Hit(time.frame() as u32));
}

#[test]
fn each_reader_gets_each_event_once_wherever_it_runs() {
    let (mut world, [early, late, fixed]) = (World::new(), <[Log; 3]>::default());
    world.add_system(reader(&early)).add_system(send_frame_number).add_system(reader(&late));
    world.add_system(reader(&fixed).in_group(Group::FIXED_STEP));
    // Five frames without a fixed step, and one with several.
    [0.001, 0.001, 0.001, 0.001, 0.001, 0.1].iter().for_each(|&dt| world.update(dt).unwrap());
    assert_eq!(
        [early.take(), late.take(), fixed.take()],
        ["1 2 3 4 5", "1 2 3 4 5 6", "1 2 3 4 5"]
    );
}

#[test]
fn events_wait_for_a_disabled_reader_and_not_for_a_removed_one() {
    #[derive(Event)]
    #[event(opaque)]
    struct Parcel(#[allow(dead_code)] Counted);

    fn receive(parcels: EventReader<Parcel>) {
        parcels.read().count();
    }

    let (mut world, census) = (World::new(), Census::default());
    world.add_system(receive.disabled());
    world.send(Parcel(census.value()));
    (0..5).for_each(|_| frame(&mut world));
    assert_eq!(census.alive(), 1);
    world.remove_system(receive);
    frame(&mut world);
    assert_eq!(census.alive(), 0);
}

#[test]
fn a_new_reader_gets_this_frame_and_the_last() {
    let mut world = World::new();
    world.add_system(send_frame_number);
    (0..5).for_each(|_| frame(&mut world));
    assert_eq!(world.read_events::<Hit>("host").as_slice(), [Hit(4), Hit(5)]);
    (0..3).for_each(|_| frame(&mut world));
    assert_eq!(world.read_events::<Hit>("host").as_slice(), [Hit(6), Hit(7), Hit(8)]);
    assert_eq!(world.read_events::<Hit>("host").len(), 0);
}

#[test]
fn a_second_handlers_work_for_a_target_that_the_first_destroyed_is_reported() {
    #[derive(Event)]
    struct Struck(Entity);

    fn kill(strikes: EventReader<Struck>, mut commands: Commands) {
        strikes.read().for_each(|strike| commands.destroy(strike.0));
    }

    fn stun(strikes: EventReader<Struck>, mut commands: Commands) {
        strikes.read().for_each(|strike| commands.add(strike.0, Stunned));
    }

    let mut world = World::new();
    let target = world.spawn(());
    world.add_system(kill).add_system(stun).send(Struck(target));
    frame(&mut world);
    assert_mentions(&world.skipped_commands()[0], "`add` from `stun` was skipped");
}

#[test]
fn a_system_has_one_parameter_for_each_event_type() {
    let mut world = World::new();
    assert_panics("the queue of `Hit` events", || {
        world.add_system(|_: EventReader<Hit>, _: EventWriter<Hit>| {});
    });
    assert_panics("its place in the queue of `Hit` events", || {
        world.add_system(|_: EventReader<Hit>, _: EventReader<Hit>| {});
    });
}

#[test]
fn two_event_types_cannot_share_a_name() {
    #[derive(Event)]
    #[event(name = "Hit")]
    struct Blow;

    let mut world = World::new();
    world.send(Hit(1));
    assert_panics("`Hit` is the name of two event types", || world.send(Blow));
}

#[test]
fn a_reader_that_lags_is_named_and_one_that_skips_holds_nothing_back() {
    fn flood(mut hits: EventWriter<Hit>) {
        (0..4000).for_each(|number| hits.send(Hit(number)));
    }

    fn patient(hits: EventReader<Hit>) {
        hits.read().count();
    }

    fn hasty(hits: RecentEvents<Hit>, mut heard: ResMut<usize>) {
        *heard = hits.read().count();
    }

    let mut world = World::new();
    world.insert_resource(0_usize);
    world.add_system(flood).add_system(patient.disabled()).add_system(hasty.disabled());
    (0..4).for_each(|_| frame(&mut world));
    assert_eq!(world.event_backlogs(), []);
    frame(&mut world);
    let backlogs = world.event_backlogs();
    assert_eq!(backlogs.len(), 1);
    assert_mentions(&backlogs[0], "12000 old `Hit` events are kept for `patient`");
    // Those that skip get two frames' worth, whatever is kept for others.
    assert_eq!(world.read_recent_events::<Hit>("host").len(), 8000);
    world.set_system_enabled(hasty, true);
    frame(&mut world);
    assert_eq!(*world.resource::<usize>(), 8000);
    world.set_system_enabled(hasty, false);
    world.remove_system(patient);
    (0..10).for_each(|_| frame(&mut world));
    assert_eq!(world.read_events::<Hit>("newcomer").len(), 8000);
}
