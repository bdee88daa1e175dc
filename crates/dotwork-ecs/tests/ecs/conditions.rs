//! Run conditions.

use dotwork_ecs::*;

use crate::support::*;

struct Open(bool);

fn is_open(open: Res<Open>) -> bool {
    open.0
}

/// What ran in each of the next frames.
fn frames<const N: usize>(world: &mut World, log: &Log) -> [String; N] {
    [(); N].map(|()| (frame(world), log.take()).1)
}

/// A condition that notes that it was asked.
fn answer(log: &Log, name: &'static str, answer: bool) -> Condition {
    let log = log.clone();
    (move || (log.note(name), answer).1).into_condition()
}

#[test]
fn a_condition_sees_what_earlier_systems_of_the_frame_did() {
    let (mut world, log) = (World::new(), Log::default());
    world.insert_resource(Open(false));
    world.add_system(log.system("before").run_if(is_open));
    world.add_system(|mut open: ResMut<Open>| open.0 = !open.0);
    world.add_system(log.system("after").run_if(is_open));
    assert_eq!(frames(&mut world, &log), ["after", "before", "after"]);
}

#[test]
fn conditions_combine_and_stop_at_the_first_that_decides() {
    let log = Log::default();
    let asked = |condition: Condition| {
        frame(World::new().add_system(log.system("ran").run_if(condition)));
        log.take()
    };
    let (yes, no) = (|| answer(&log, "yes", true), || answer(&log, "no", false));
    assert_eq!(asked(yes().and(no()).and(yes())), "yes no");
    assert_eq!(asked(no().or(yes()).or(no())), "no yes ran");
    assert_eq!(asked(no().and(yes()).or(no().not())), "no no ran");
    assert_eq!(asked(yes().or(no()).and(yes().not())), "yes yes");
    frame(World::new().add_system(log.system("ran").run_if(no()).run_if(yes())));
    assert_eq!(log.take(), "no");
}

#[test]
fn a_condition_is_not_asked_about_a_system_that_would_be_skipped_anyway() {
    let (mut world, log) = (World::new(), Log::default());
    world.add_system(log.system("off").disabled().run_if(answer(&log, "off?", true)));
    world.add_system(log.system("idle").requires::<With<Enemy>>().run_if(answer(&log, "?", true)));
    assert_eq!(frames(&mut world, &log), [""]);
}

#[test]
fn a_groups_condition_is_asked_once_for_all_its_members() {
    const GATED: Group = Group::new("Gated");

    let (mut world, log) = (World::new(), Log::default());
    world.insert_resource(Open(true));
    world.add_system(GATED.run_if(is_open));
    world.add_system((|mut open: ResMut<Open>| open.0 = false).in_group(GATED));
    world.add_system(log.system("member").in_group(GATED));
    assert_eq!(frames(&mut world, &log), ["member", ""]);
    world.update_group(&GATED).unwrap();
    assert_eq!(log.take(), "");
}

#[test]
fn a_struct_starts_and_stops_with_its_condition_which_is_asked_once_a_turn() {
    struct Bracketed(Log);

    impl System for Bracketed {
        fn update() -> Update<Self> {
            Update::new(|this: &mut Self| this.0.note("update"))
        }

        fn start(&mut self, _: &mut World) {
            self.0.note("start");
        }

        fn stop(&mut self, _: &mut World) {
            self.0.note("stop");
        }
    }

    let (mut world, log) = (World::new(), Log::default());
    let two_in_three = |mut turns: Local<u32>| (*turns += 1, !turns.is_multiple_of(3)).1;
    world.add_system(Bracketed(log.clone()).run_if(two_in_three));
    assert_eq!(frames(&mut world, &log), ["start update", "update", "stop", "start update"]);
}

#[test]
fn a_condition_takes_no_events_from_its_system_and_keeps_none_once_removed() {
    let (mut world, log) = (World::new(), Log::default());
    let noted = log.clone();
    let report = move |hits: EventReader<Hit>| noted.note(hits.read().count());
    let was_hit = |hits: EventReader<Hit>| hits.read().count() > 0;
    world.add_system(report.named("report").run_if(was_hit));
    (0..2).for_each(|_| world.send(Hit(1)));
    assert_eq!(frames(&mut world, &log), ["2", ""]);
    world.remove_system("report");
    world.send(Hit(1));
    frames::<3>(&mut world, &log);
    assert_eq!(world.read_events::<Hit>("newcomer").count(), 0);
}

#[test]
fn change_filters_miss_nothing_while_another_condition_holds_the_system_back() {
    const GATED: Group = Group::new("Gated");

    let (mut world, log) = (World::new(), Log::default());
    let changed = |healths: Query<(), Changed<Health>>| !healths.is_empty();
    world.insert_resource(Open(true));
    world.add_system(log.system("alone").run_if(is_open.and(changed)));
    world.add_system(GATED.run_if(is_open.and(changed)));
    world.add_system(log.system("member").in_group(GATED));
    let entity = world.spawn(Health(1));
    assert_eq!(frames(&mut world, &log), ["alone member", ""]);
    world.insert_resource(Open(false));
    world.get_mut::<Health>(entity).unwrap().0 = 2;
    assert_eq!(frames(&mut world, &log), ["", ""]);
    world.insert_resource(Open(true));
    assert_eq!(frames(&mut world, &log), ["alone member", ""]);
}

#[test]
fn a_condition_waits_for_the_jobs_that_write_what_it_reads() {
    let (mut world, log) = (queueing_world(2), Log::default());
    let last = spawn_healths(&mut world, 50_000)[49_999];
    let heal = |healths: Query<&mut Health>| _ = healths.schedule_parallel(|it| it.0 += 1);
    let by_lookup = move |healths: Lookup<&Health>| healths.get(last).unwrap().0.is_multiple_of(2);
    let by_world = move |world: &World| world.get::<Health>(last).unwrap().0 % 2 == 1;
    world.add_system(heal).add_system(log.system("lookup").run_if(by_lookup));
    world.add_system(heal).add_system(log.system("world").run_if(by_world));
    assert_eq!(frames(&mut world, &log), ["lookup world"; 20]);
}

#[test]
fn a_failed_condition_is_reported_and_one_that_panics_is_kept() {
    let (mut world, log) = (World::new(), Log::default());
    world.add_system(log.system("gated").run_if(is_open.not()));
    let error = world.update(0.0).unwrap_err();
    assert_mentions(error, "in `gated`: in its run condition: the world has no resource `Open`");

    let mut world = World::new();
    let late = |time: Time| (assert!(time.frame() > 1, "too early"), time.frame() > 2).1;
    world.add_system(log.system("ran").run_if(late));
    assert_panics("too early", || world.update(0.0));
    assert_eq!(frames(&mut world, &log), ["", "ran"]);
}

#[test]
fn a_condition_follows_the_world_to_another_store() {
    let (mut world, mut other, log) = (World::new(), World::new(), Log::default());
    world.add_system(log.system("ran").run_if(|armor: Query<&Armor>| !armor.is_empty()));
    assert_eq!(frames(&mut world, &log), [""]);
    other.spawn((Health(1), Enemy, Armor(1)));
    std::mem::swap(world.store_mut(), other.store_mut());
    assert_eq!(frames(&mut world, &log), ["ran"]);
}

#[test]
fn a_restore_winds_back_what_conditions_have_seen() {
    let (mut world, log) = (World::new(), Log::default());
    world.add_system(log.system("hit").run_if(|hits: EventReader<Hit>| hits.read().count() > 0));
    world.add_system(log.system("new").run_if(|it: Query<(), Changed<Health>>| !it.is_empty()));
    world.send(Hit(1));
    world.spawn(Health(1));
    let (snapshot, state) = (world.store_mut().snapshot().unwrap(), world.capture_state().unwrap());
    for _ in 0..2 {
        assert_eq!(frames(&mut world, &log), ["hit new", ""]);
        world.store_mut().restore(&snapshot).unwrap();
        world.prepare_restore(&state).unwrap().apply(&mut world);
    }
}
