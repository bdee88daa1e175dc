//! Timers: when they fire, what ends them, and what saves keep of them.

use dotwork_scene::{Saves, Snapshot};

use crate::support::*;

#[derive(Fields)]
struct Clock {}

const RING: Timer<Clock, String> = Timer::new("ring", |_, cx, text| log(cx, text));
const WAKE: Timer<Clock> = Timer::new("wake", |_, cx, ()| log(cx, "wake")).in_real_time();
const AGAIN: Timer<Clock, u8> = Timer::new("again", |_, cx, count| {
    log(cx, count.to_string());
    RING.cancel(cx);
    AGAIN.start(cx, 0.0, count + 1);
});
const BREAK: Timer<Clock> = Timer::new("break", |_, _, ()| panic!("a broken timer"));

impl Behaviour for Clock {
    const TIMERS: TimerList<Self> = &[&RING, &WAKE, &AGAIN, &BREAK];
}

fn clock_world() -> (World, Handle<Clock>) {
    let mut world = new_world();
    Behaviours::new().add::<Clock>().install(&mut world);
    let clock = GameObject::new(&mut world, "Clock").add_behaviour(&mut world, Clock {}).unwrap();
    (world, clock)
}

fn ring(world: &mut World, clock: Handle<Clock>, seconds: f32, text: &str) -> TimerId {
    clock.call(world, |_, cx| RING.start(cx, seconds, text.into())).unwrap()
}

fn frames<const N: usize>(world: &mut World, delta: f32) -> [String; N] {
    [(); N].map(|()| frame(world, delta))
}

#[test]
fn timers_fire_after_update_earliest_first_and_before_coroutines() {
    let (mut world, clock) = clock_world();
    probe(&mut world, "a");
    frame(&mut world, TICK);
    let routine = async |co: Coroutine<Clock>| {
        co.next_frame().await;
        co.with(|_, cx| log(cx, "routine"));
    };
    clock.start_coroutine(&mut world, routine).unwrap();
    let delays = [(0.0009, "late"), (0.0002, "soon"), (0.0002, "too"), (f32::NAN, "nan")];
    for (seconds, text) in delays.into_iter().chain([(0.002, "next"), (f32::INFINITY, "never")]) {
        ring(&mut world, clock, seconds, text);
    }
    let expected = ["nan soon too late routine ", "next ", ""];
    assert_eq!(frames(&mut world, TICK), expected.map(|it| format!("a.update {it}a.late")));
}

#[test]
fn a_repeating_timer_keeps_its_beat_and_fires_once_a_frame() {
    let (mut world, clock) = clock_world();
    let id = clock.call(&mut world, |_, cx| RING.start_repeating(cx, 0.04, 0.06, "x".into()));
    assert_eq!(frames(&mut world, 0.02), ["", "x", "", "", "x"]);
    // This passes the calls at 0.16 and 0.22, and the next is still at 0.28.
    assert_eq!(frame(&mut world, 0.12), "x");
    assert_eq!(frames(&mut world, 0.02), ["x", "", "x"]);
    assert!((id.clone().unwrap().remaining(&world).unwrap() - 0.06).abs() < 1e-5);
    id.unwrap().cancel(&mut world);
    assert_eq!(frames(&mut world, 0.1), ["", ""]);
}

#[test]
fn only_a_real_time_timer_goes_on_in_a_pause() {
    let (mut world, clock) = clock_world();
    world.set_time_scale(0.0);
    let scaled = ring(&mut world, clock, 0.01, "scaled");
    clock.call(&mut world, |_, cx| WAKE.start(cx, 0.03, ())).unwrap();
    assert_eq!(frames(&mut world, 0.02), ["", "wake", ""]);
    assert!(scaled.is_pending(&world));
}

#[test]
fn a_timer_may_start_and_cancel_others_in_its_call() {
    let (mut world, clock) = clock_world();
    clock.call(&mut world, |_, cx| AGAIN.start(cx, 0.0, 1)).unwrap();
    ring(&mut world, clock, TICK / 2.0, "cancelled");
    assert_eq!(frames(&mut world, TICK), ["1", "2", "3"]);
    let pending = clock.call(&mut world, |_, cx| [AGAIN.is_pending(cx), RING.is_pending(cx)]);
    assert_eq!(pending, Ok([true, false]));
}

#[test]
fn destroying_and_deactivating_cancel_a_timer_and_disabling_does_not() {
    let changes: [(fn(&mut World, Handle<Clock>), &str); 5] = [
        (|world, clock| clock.set_enabled(world, false), "x"),
        (|world, clock| clock.destroy(world).unwrap(), ""),
        (|world, clock| clock.game_object().destroy(world), ""),
        (|world, clock| _ = world.destroy(clock.game_object().entity()), ""),
        (
            |world, it| {
                [false, true].into_iter().for_each(|on| it.game_object().set_active(world, on))
            },
            "",
        ),
    ];
    for (change, expected) in changes {
        let (mut world, clock) = clock_world();
        let id = ring(&mut world, clock, 0.0, "x");
        change(&mut world, clock);
        assert_eq!(id.is_pending(&world), !expected.is_empty());
        assert_eq!(frame(&mut world, TICK), expected);
    }
}

#[test]
fn an_inactive_object_starts_no_timer() {
    let (mut world, clock) = clock_world();
    clock.game_object().set_active(&mut world, false);
    assert_eq!(ring(&mut world, clock, 0.0, "x"), TimerId::default());
    let error = world.update(TICK).unwrap_err().to_string();
    assert!(error.contains("`Clock` cannot start a timer, since `Clock` is inactive"), "{error}");
}

#[test]
#[should_panic(expected = "`Clock` does not list its timer `stray`; add it to `TIMERS`")]
fn a_timer_must_be_listed() {
    let (mut world, clock) = clock_world();
    _ = clock.call(&mut world, |_, cx| Timer::new("stray", |_, _, ()| {}).start(cx, 1.0, ()));
}

#[test]
fn a_panic_in_one_timer_loses_no_other() {
    let (mut world, clock) = clock_world();
    clock.call(&mut world, |_, cx| BREAK.start(cx, 0.0, ())).unwrap();
    ring(&mut world, clock, 0.0, "x");
    let update = std::panic::AssertUnwindSafe(|| world.update(TICK));
    assert!(std::panic::catch_unwind(update).is_err());
    assert_eq!(frames(&mut world, TICK), ["x", ""]);
}

#[test]
fn timers_go_on_from_a_save_and_a_snapshot() {
    let (mut world, clock) = clock_world();
    let once = ring(&mut world, clock, 0.05, "once");
    clock.call(&mut world, |_, cx| RING.start_repeating(cx, 0.0, 0.04, "beat".into())).unwrap();
    assert_eq!(frame(&mut world, 0.02), "beat");
    let (bytes, snapshot) = (world.save().unwrap(), Snapshot::take(&mut world).unwrap());
    let go_on = |world: &mut World| {
        assert!(once.is_pending(world));
        let (checksum, next) = (world.checksum().unwrap(), ring(world, clock, 0.07, "new"));
        assert_eq!(frames(world, 0.02), ["beat", "once", "beat", "new"]);
        (checksum, next)
    };
    let expected = go_on(&mut world);
    let (mut loaded, _) = clock_world();
    loaded.load_save(&bytes).unwrap();
    snapshot.restore(&mut world).unwrap();
    assert_eq!([&mut world, &mut loaded].map(go_on), [expected; 2]);
}

#[test]
fn a_saved_timer_survives_changes_to_its_name_and_its_value() {
    #[derive(Fields)]
    enum OldOrder {
        Attack { size: u8, removed: bool },
    }
    #[derive(Fields, Debug)]
    enum NewOrder {
        Rest,
        #[field(former_name = "Attack")]
        Raid {
            size: u32,
            #[field(default = 2)]
            added: u8,
        },
    }
    #[derive(Fields)]
    #[fields(name = "Camp")]
    struct Camp<const VERSION: u8> {}
    const OLD: Timer<Camp<1>, OldOrder> = Timer::new("wave", |_, _, _| {});
    const NEW: Timer<Camp<2>, NewOrder> =
        Timer::new("order", |_, cx, order| log(cx, format!("{order:?}"))).formerly(&["wave"]);
    impl Behaviour for Camp<1> {
        const TIMERS: TimerList<Self> = &[&OLD];
    }
    impl Behaviour for Camp<2> {
        const TIMERS: TimerList<Self> = &[&Timer::new("other", |_, _, ()| {}), &NEW];
    }
    impl Behaviour for Camp<3> {}

    let mut world = new_world();
    let camp = GameObject::new(&mut world, "").add_behaviour(&mut world, Camp::<1> {}).unwrap();
    let order = OldOrder::Attack { size: 7, removed: true };
    camp.call(&mut world, |_, cx| OLD.start(cx, 0.0, order)).unwrap();
    let (bytes, mut newer, mut lacking) = (world.save().unwrap(), new_world(), new_world());

    Behaviours::new().add::<Camp<2>>().install(&mut newer);
    newer.load_save(&bytes).unwrap();
    assert_eq!(frame(&mut newer, TICK), "Raid { size: 7, added: 2 }");

    Behaviours::new().add::<Camp<3>>().install(&mut lacking);
    let error = lacking.load_save(&bytes).unwrap_err().to_string();
    assert!(error.contains("the timer `wave` of a saved `Camp` cannot be restored"), "{error}");
    assert_eq!(lacking.entity_count(), 0);
}

#[test]
fn a_pending_invoke_is_refused_with_timers_as_the_remedy() {
    let (mut world, clock) = clock_world();
    clock.call(&mut world, |_, cx| cx.invoke(1.0, |_, _| {})).unwrap();
    let errors = [world.save().unwrap_err().to_string(), world.checksum().unwrap_err().to_string()];
    assert!(errors.iter().all(|error| error.contains("wait with a `Timer`")), "{errors:?}");
}
