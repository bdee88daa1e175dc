//! Cosmetic coroutines, which stop no capture and play once however often their frames do.

use dotwork_scene::{Saves, Snapshot, SnapshotRing};

use crate::support::*;

const DELTA: f32 = 0.01;

/// Flashes for three frames when it sees Space. It is as deterministic as any behaviour.
#[derive(Fields)]
struct Muzzle {}

async fn flash(co: Coroutine<Muzzle>) {
    for step in 0..3 {
        co.with(|_, cx| log(cx, step.to_string()));
        co.next_frame().await;
    }
}

impl Behaviour for Muzzle {
    fn update(&mut self, cx: &mut Context<Self>) {
        if cx.input().key_down(Key::Space) {
            cx.stop_all_coroutines();
            cx.start_cosmetic_coroutine(flash);
        }
    }
}

fn muzzle_world() -> (World, Handle<Muzzle>) {
    let mut world = new_world();
    let muzzle = GameObject::new(&mut world, "Gun").add_behaviour(&mut world, Muzzle {}).unwrap();
    (world, muzzle)
}

fn feed(world: &mut World, is_pressed: bool) {
    let input = world.resource_mut::<Input>();
    if is_pressed { input.press(Key::Space) } else { input.release(Key::Space) }
}

/// Plays a frame for each of `first`, rolls all back, replays them as `second`, and plays four more.
fn roll_back(first: &[bool], second: &[bool]) -> String {
    let (mut world, _) = muzzle_world();
    let snapshot = Snapshot::take(&mut world).unwrap();
    for &is_pressed in first {
        feed(&mut world, is_pressed);
        world.update(DELTA).unwrap();
    }
    snapshot.restore(&mut world).unwrap();
    log(&world, "|");
    for &is_pressed in second {
        feed(&mut world, is_pressed);
        world.replay(DELTA).unwrap();
    }
    feed(&mut world, false);
    (0..4).for_each(|_| world.update(DELTA).unwrap());
    trace(&world)
}

#[test]
fn a_replay_confirms_cancels_or_adds_an_effect() {
    assert_eq!(roll_back(&[true, false], &[true, false]), "0 1 | 2");
    assert_eq!(roll_back(&[true, false], &[false, false]), "0 1 |");
    assert_eq!(roll_back(&[false, false], &[true, false]), "| 0 1 2");
    assert_eq!(roll_back(&[true, false, false, false], &[true, false, false, false]), "0 1 2 |");
    // A plain restore has no replay.
    assert_eq!(roll_back(&[true, false], &[]), "0 1 |");
}

#[test]
fn effects_play_once_when_every_frame_is_rolled_back() {
    let is_pressed = |frame: u64| [2, 4, 9].contains(&frame);
    let ((mut plain, _), (mut world, _)) = (muzzle_world(), muzzle_world());
    let mut ring = SnapshotRing::new(8);
    for now in 0..15_u64 {
        ring.record(&mut world).unwrap();
        let back = now.saturating_sub(4);
        ring.roll_back(&mut world, back).unwrap();
        for replayed in back..now {
            feed(&mut world, is_pressed(replayed));
            world.replay(DELTA).unwrap();
            ring.record(&mut world).unwrap();
        }
        let shown = [&mut plain, &mut world].map(|world| {
            feed(world, is_pressed(now));
            (frame(world, DELTA), world.checksum().unwrap())
        });
        assert_eq!(shown[0], shown[1], "frame {now}");
    }
}

#[test]
fn an_effect_leaves_no_trace_in_a_checksum_or_a_save() {
    let states = [false, true].map(|has_effect| {
        let (mut world, muzzle) = muzzle_world();
        if has_effect {
            muzzle.start_cosmetic_coroutine(&mut world, flash).unwrap();
        }
        world.update(DELTA).unwrap();
        let state = (world.checksum().unwrap(), world.save().unwrap());
        (state, muzzle.start_coroutine(&mut world, async |_| {}).unwrap())
    });
    assert_eq!(states[0], states[1]);
}

#[test]
fn an_effect_ends_with_a_load_or_when_a_restore_removes_its_owner() {
    let mut world = new_world();
    let (empty, forever) = (Snapshot::take(&mut world).unwrap(), async |co: Coroutine<Silent>| {
        loop {
            co.next_frame().await;
            co.with(|_, cx| log(cx, "on"));
        }
    });
    let effect = silent(&mut world).start_cosmetic_coroutine(&mut world, forever).unwrap();
    world.load_save(&world.save().unwrap()).unwrap();
    assert!(!effect.is_running(&world));

    for frames_before in [0, 1] {
        (0..frames_before).for_each(|_| world.update(DELTA).unwrap());
        let effect = silent(&mut world).start_cosmetic_coroutine(&mut world, forever).unwrap();
        empty.restore(&mut world).unwrap();
        assert_eq!((frame(&mut world, DELTA).as_str(), effect.is_running(&world)), ("", false));
    }
}

#[test]
fn the_hosts_effect_keeps_its_pace_when_the_clock_is_wound_back() {
    let (mut world, muzzle) = muzzle_world();
    let snapshot = Snapshot::take(&mut world).unwrap();
    (0..50).for_each(|_| world.update(DELTA).unwrap());
    let fade = async |co: Coroutine<Muzzle>| {
        co.seconds(2.5 * DELTA).await;
        co.with(|_, cx| log(cx, "faded"));
    };
    muzzle.start_cosmetic_coroutine(&mut world, fade).unwrap();
    world.update(DELTA).unwrap();
    snapshot.restore(&mut world).unwrap();
    assert_eq!([(); 3].map(|()| frame(&mut world, DELTA)), ["", "faded", ""]);
}
