//! The order of a frame, time, and contacts.

use dotwork_ecs::Time;
use dotwork_transform::LocalToWorld;

use crate::support::*;

fn logging(line: &'static str) -> impl FnMut(&mut World) {
    move |world| log(world, line)
}

#[test]
fn a_frame_runs_in_the_documented_order() {
    let mut world = new_world();
    let (object, probe) = probe(&mut world, "a");
    let physics = move |world: &mut World| {
        log(world, "physics");
        Contact::CollisionStay(Collision::default()).send(world, object.entity());
    };
    world
        .add_system(logging("presentation").in_group(Group::PRESENTATION))
        .add_system(logging("late-system").in_group(Group::LATE))
        .add_system(logging("simulation"))
        .add_system(physics.in_group(Group::FIXED_STEP).last().before(phase::CONTACTS))
        .add_system(logging("fixed-system").in_group(Group::FIXED_STEP))
        .add_system(logging("initialization").in_group(Group::INITIALIZATION));
    let routine = |co: Coroutine<Probe>| async move {
        co.fixed_step().await;
        co.with(|_, cx| log(cx, "after-step"));
        co.until(|_, _| true).await;
        co.with(|_, cx| log(cx, "after-update"));
        co.end_of_frame().await;
        co.with(|_, cx| log(cx, "end"));
    };
    probe.start_coroutine(&mut world, routine).unwrap();
    assert_eq!(
        frame(&mut world, 0.05),
        "a.awake a.enable initialization a.start \
         a.fixed fixed-system physics a.touch after-step a.fixed fixed-system physics a.touch \
         a.update after-update simulation late-system a.late presentation end"
    );
}

#[test]
fn types_run_by_execution_order_then_registration_then_creation() {
    #[derive(Fields)]
    struct Ordered<const ORDER: i32, const TYPE: u8> {
        number: u8,
    }
    impl<const ORDER: i32, const TYPE: u8> Behaviour for Ordered<ORDER, TYPE> {
        const EXECUTION_ORDER: i32 = ORDER;

        fn start(&mut self, cx: &mut Context<Self>) {
            log(cx, self.number.to_string());
        }

        fn update(&mut self, cx: &mut Context<Self>) {
            self.start(cx);
        }
    }

    let mut world = new_world();
    let object = GameObject::new(&mut world, "");
    object.add_behaviour(&mut world, Ordered::<5, 0> { number: 5 }).unwrap();
    object.add_behaviour(&mut world, Ordered::<0, 1> { number: 2 }).unwrap();
    object.add_behaviour(&mut world, Ordered::<0, 0> { number: 4 }).unwrap();
    object.add_behaviour(&mut world, Ordered::<0, 1> { number: 3 }).unwrap();
    object.add_behaviour(&mut world, Ordered::<-1, 0> { number: 1 }).unwrap();
    assert_eq!(frame(&mut world, TICK), "1 2 3 4 5 1 2 3 4 5");
}

#[test]
fn order_of_creation_outlasts_removals() {
    let (mut world, probes) = started(["a", "b", "c", "d"]);
    [0, 2].into_iter().for_each(|index| probes[index].0.destroy(&mut world));
    probe(&mut world, "e");
    frame(&mut world, TICK);
    assert_eq!(frame(&mut world, TICK), "b.update d.update e.update b.late d.late e.late");
    assert_eq!(probes[3].1.get(&world).unwrap().label, "d");
}

#[test]
fn calling_one_default_callback_from_another_does_not_switch_that_one_off() {
    #[derive(Fields)]
    struct Forwarding {}
    impl Behaviour for Forwarding {
        fn update(&mut self, cx: &mut Context<Self>) {
            log(cx, "update");
            self.late_update(cx);
        }
    }

    let mut world = new_world();
    GameObject::new(&mut world, "").add_behaviour(&mut world, Forwarding {}).unwrap();
    assert_eq!([frame(&mut world, TICK), frame(&mut world, TICK)], ["update", "update"]);
}

#[test]
fn delta_time_is_capped_and_scaled_and_is_the_step_in_fixed_update() {
    let (mut world, _) = started(["a"]);
    world.set_time_scale(0.5);
    on(&mut world, "a.fixed", |cx| assert_eq!(cx.delta_time(), 0.02));
    on(&mut world, "a.update", |cx| {
        let time = cx.time();
        cx.insert_resource(time);
    });
    frame(&mut world, 2.0);
    let time = world.remove_resource::<Time>().unwrap();
    assert_eq!((time.delta(), time.unscaled_delta()), (0.5 / 3.0, 2.0));
}

#[test]
fn a_stall_of_a_second_gives_16_or_17_fixed_updates() {
    let (mut world, _) = started(["a"]);
    let counts = [(); 3].map(|()| frame(&mut world, 1.0).matches("a.fixed").count());
    assert_eq!(counts, [16, 17, 17]);
}

#[test]
fn a_time_scale_of_zero_halts_fixed_updates_and_scaled_waits_from_the_next_frame() {
    let (mut world, [(_, probe)]) = started(["a"]);
    let waits = |co: Coroutine<Probe>| async move {
        co.next_frame().await;
        co.next_frame().await;
        co.with(|_, cx| log(cx, "frames"));
        co.seconds(0.01).await;
        co.with(|_, cx| log(cx, "seconds"));
    };
    probe.start_coroutine(&mut world, waits).unwrap();
    on(&mut world, "a.fixed", |cx| cx.set_time_scale(0.0));
    assert_eq!(frame(&mut world, 0.04), "a.fixed a.fixed a.update a.late");
    assert_eq!(frame(&mut world, 0.04), "a.update frames a.late");
    assert_eq!(frame(&mut world, 0.04), "a.update a.late");
    world.set_time_scale(1.0);
    assert_eq!(frame(&mut world, 0.02), "a.fixed a.update seconds a.late");
}

#[test]
fn what_late_update_moves_is_in_place_for_presentation() {
    let (mut world, [(object, _)]) = started(["a"]);
    on(&mut world, "a.late", |cx| cx.set_position(Vec3::X));
    frame(&mut world, TICK);
    assert_eq!(object.component::<LocalToWorld>(&world).unwrap().position(), Vec3::X);
}

#[test]
fn transforms_are_updated_once_when_no_behaviour_has_late_update() {
    let mut world = new_world();
    silent(&mut world);
    world.add_system(logging("transforms").in_group(Group::TRANSFORMS));
    assert_eq!([(); 2].map(|()| frame(&mut world, TICK)), ["transforms"; 2]);
}

#[test]
fn contacts_reach_disabled_behaviours_but_not_inactive_objects() {
    let (mut world, [(a, probe), (b, _)]) = started(["a", "b"]);
    probe.set_enabled(&mut world, false);
    let hit = Collision::new(b);
    let collisions =
        [Contact::CollisionEnter, Contact::CollisionStay, Contact::CollisionExit].map(|it| it(hit));
    let overlaps =
        [Contact::TriggerEnter, Contact::TriggerStay, Contact::TriggerExit].map(|it| it(b));
    for contact in collisions.into_iter().chain(overlaps) {
        [a, b].into_iter().for_each(|object| contact.send(&mut world, object.entity()));
    }
    b.set_active(&mut world, false);
    assert_eq!(
        frame(&mut world, 0.02),
        "a.disable b.disable a.hit a.touch a.part a.enter a.stay a.exit"
    );
}

#[test]
fn work_for_a_target_that_an_earlier_handler_destroyed_is_skipped_and_reported() {
    let (mut world, [(object, _), (target, _)]) = started(["first", "target"]);
    attach(&mut world, object, "second");
    frame(&mut world, TICK);
    on(&mut world, "first.hit", move |cx| target.destroy(cx));
    on(&mut world, "second.hit", move |cx| {
        assert_eq!(
            target.add_behaviour(cx, Silent {}).unwrap_err().kind(),
            BehaviourErrorKind::Destroyed
        );
        cx.invoke(0.0, move |_, cx| target.set_position(cx, Vec3::X));
    });
    Contact::CollisionEnter(Collision::new(target)).send(&mut world, object.entity());
    Contact::CollisionEnter(Collision::new(object)).send(&mut world, target.entity());
    assert!(
        frame(&mut world, 0.02)
            .contains("first.hit target.disable second.hit target.destroy first.update")
    );
    let report = world.update(TICK).unwrap_err().to_string();
    assert!(report.starts_with("in `set_position`: skipped, because the object"), "{report}");
    assert!(trace(&world).ends_with("first.late second.late"));
}

#[test]
#[should_panic(expected = "update the world from the host")]
fn a_callback_cannot_run_a_phase() {
    let (mut world, _) = started(["a"]);
    on(&mut world, "a.update", |cx| _ = cx.update_group(&Group::LATE));
    frame(&mut world, TICK);
}
