//! Coroutines: when they begin, resume and end.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use crate::support::*;

fn say<B: Behaviour>(co: &Coroutine<B>, line: &str) {
    co.with(|_, cx| log(cx, line));
}

async fn ticking<B: Behaviour>(co: Coroutine<B>) {
    loop {
        say(&co, "tick");
        co.next_frame().await;
    }
}

/// The number of frames of `delta` after which `routine` has finished.
fn frames_for<F: Future<Output = ()> + Send + 'static>(
    (delta, scale): (f32, f32),
    routine: impl FnOnce(Coroutine<Silent>) -> F,
) -> u64 {
    let mut world = new_world();
    world.set_time_scale(scale);
    let id = silent(&mut world).start_coroutine(&mut world, routine).unwrap();
    while id.is_running(&world) && world.time().frame() < 200 {
        world.update(delta).unwrap();
    }
    world.time().frame()
}

#[test]
fn starting_runs_to_the_first_wait_now_or_when_the_owner_returns() {
    let (mut world, [_, (_, b)]) = started(["a", "b"]);
    on(&mut world, "a.update", move |cx| {
        b.start_coroutine(cx, async |co| say(&co, "other's")).unwrap();
        cx.start_coroutine(ticking);
        log(cx, "returning");
    });
    assert_eq!(frame(&mut world, TICK), "a.update other's returning tick b.update a.late b.late");
    assert_eq!(frame(&mut world, TICK), "a.update b.update tick a.late b.late");
}

#[test]
fn starting_on_an_inactive_object_is_an_error() {
    let (mut world, [(object, probe)]) = started(["a"]);
    on(&mut world, "a.disable", |cx| assert!(!cx.start_coroutine(ticking).is_running(cx)));
    object.set_active(&mut world, false);
    assert_eq!(
        probe.start_coroutine(&mut world, ticking).unwrap_err().kind(),
        BehaviourErrorKind::Inactive
    );
    assert_eq!(
        world.update(TICK).unwrap_err().to_string(),
        "in `Probe`: `Probe` cannot start a coroutine, since `a` is inactive; activate it first"
    );
}

#[test]
fn each_wait_lasts_as_long_as_it_says() {
    assert_eq!(frames_for((0.02, 1.0), async |co| co.next_frame().await), 1);
    assert_eq!(frames_for((0.02, 1.0), async |co| co.seconds(1.0).await), 50);
    assert_eq!(frames_for((0.02, 0.5), async |co| co.seconds(1.0).await), 100);
    assert_eq!(frames_for((0.02, 0.0), async |co| co.real_seconds(1.0).await), 50);
    assert_eq!(
        frames_for((0.02, 1.0), async |co| co.until(|_, cx| cx.time().frame() == 7).await),
        7
    );
    assert_eq!(frames_for((0.006, 1.0), async |co| co.fixed_step().await), 4);
    assert_eq!(frames_for((0.02, 1.0), async |co| co.end_of_frame().await), 1);
}

#[test]
fn a_wait_for_the_next_frame_from_start_does_not_end_in_the_same_one() {
    let mut world = new_world();
    on(&mut world, "a.start", |cx| _ = cx.start_coroutine(ticking));
    probe(&mut world, "a");
    assert_eq!(frame(&mut world, TICK), "a.awake a.enable a.start tick a.update a.late");
}

#[test]
fn waiting_for_another_resumes_as_soon_as_it_finishes_or_after_it_is_stopped() {
    let mut world = new_world();
    let host = silent(&mut world);
    let outer = async |co: Coroutine<Silent>| {
        let inner = co.with(|_, cx| cx.invoke(0.002, |_, cx| log(cx, "inner")));
        co.join(inner).await;
        co.join(inner).await;
        say(&co, "joined");
        co.join(co.with(|_, cx| cx.start_coroutine(ticking))).await;
        say(&co, "released");
    };
    host.start_coroutine(&mut world, outer).unwrap();
    assert_eq!([(); 2].map(|()| frame(&mut world, TICK)), ["", "inner joined tick"]);

    let endless = host.start_coroutine(&mut world, async |co| co.seconds(1e9).await).unwrap();
    let waiter = host.start_coroutine(&mut world, async move |co| co.join(endless).await).unwrap();
    endless.stop(&mut world);
    assert!(waiter.is_running(&world));
    frame(&mut world, TICK);
    assert!(!waiter.is_running(&world));
}

#[test]
fn stopping_destroying_and_deactivating_end_a_coroutine_for_good_but_disabling_does_not() {
    type Action = fn(&mut World, Handle<Silent>, CoroutineId);
    let cases: [(Action, &str); 6] = [
        (|world, host, _| host.set_enabled(world, false), "tick tick"),
        (|world, _, id| id.stop(world), "tick"),
        (|world, host, _| host.stop_all_coroutines(world), "tick"),
        (|world, host, _| host.destroy(world).unwrap(), "tick"),
        (|world, host, _| host.game_object().destroy(world), "tick"),
        (
            |world, host, _| {
                [false, true].into_iter().for_each(|it| host.game_object().set_active(world, it))
            },
            "tick",
        ),
    ];
    for (action, expected) in cases {
        let (mut world, count) = (new_world(), Arc::new(()));
        let (host, held) = (silent(&mut world), count.clone());
        let routine = async move |co| {
            ticking(co).await;
            drop(held);
        };
        let id = host.start_coroutine(&mut world, routine).unwrap();
        action(&mut world, host, id);
        assert_eq!(frame(&mut world, TICK), expected);
        assert_eq!(Arc::strong_count(&count) == 2, id.is_running(&world));
    }
}

#[test]
fn a_coroutine_that_destroys_its_object_runs_on_to_its_next_wait() {
    let (mut world, [(_, probe)]) = started(["a"]);
    let routine = async |co: Coroutine<Probe>| {
        co.next_frame().await;
        co.with(|_, cx| cx.game_object().destroy(cx));
        ticking(co).await;
    };
    probe.start_coroutine(&mut world, routine).unwrap();
    assert_eq!(frame(&mut world, TICK), "a.update a.disable tick a.destroy");
    assert_eq!(frame(&mut world, TICK), "");
}

#[test]
fn repeated_invocation_does_not_drift() {
    let mut world = new_world();
    let note = |_: &mut Silent, cx: &mut Context<Silent>| log(cx, cx.time().frame().to_string());
    silent(&mut world).call(&mut world, |_, cx| cx.invoke_repeating(0.1, 0.25, note)).unwrap();
    (0..11).for_each(|_| world.update(0.1).unwrap());
    assert_eq!(trace(&world), "1 4 6 9 11");
}

#[test]
fn a_panic_ends_the_coroutine_and_gives_the_world_back() {
    let (mut world, [(_, probe)]) = started(["a"]);
    let routine = async |co: Coroutine<Probe>| {
        co.next_frame().await;
        co.with(|_, _| co.with(|_, _| ()));
    };
    let id = probe.start_coroutine(&mut world, routine).unwrap();
    let panic = catch_unwind(AssertUnwindSafe(|| world.update(TICK))).unwrap_err();
    assert!(panic.downcast_ref::<String>().unwrap().contains("not from inside `with`"));
    assert!(!id.is_running(&world));
    assert_eq!(frame(&mut world, TICK), "a.update a.update a.late");
}
