//! Clocks, threads, input and events.

use std::sync::mpsc;
use std::thread;

use bevy_app::{App, AppExit};
use bevy_ecs::prelude::{Entity as BevyEntity, Message, Messages};
use bevy_input::ButtonState;
use bevy_input::keyboard::{Key as LogicalKey, KeyCode, KeyboardInput};
use bevy_time::{Fixed, Time as BevyTime, Virtual};
use bevy_transform::components::Transform;
use dotwork::behaviour::{Input, Key};
use dotwork::ecs::{Entity, Event, EventStatus, EventWriter, Query, Res, Time, World};
use dotwork::scene::Snapshot;
use dotwork::transform::{LocalToWorld, LocalTransform};
use dotwork_bevy::{Clock, DotworkPlugin, EventNews, GameEvent};

use crate::support::*;

#[derive(Event, Clone, Debug, PartialEq)]
struct Jumped(u64);

/// Runners go along X at ten metres a second, and Space makes an event.
fn runners(world: &mut World) {
    fn run(time: Time, runners: Query<&mut LocalTransform>) {
        let distance = 10.0 * time.delta();
        runners.schedule_parallel(move |runner| runner.position.x += distance);
    }
    fn jump(time: Time, input: Res<Input>, mut jumps: EventWriter<Jumped>) {
        if input.key_down(Key::Space) {
            jumps.send(Jumped(time.frame()));
        }
    }
    world.add_system(run).add_system(jump);
    world.spawn((LocalTransform::IDENTITY, LocalToWorld::IDENTITY));
}

/// An app whose fixed step is 40 ms.
fn start_fixed(plugin: DotworkPlugin, clock: Clock) -> App {
    let mut app = start(plugin.with_clock(clock).with_events::<Jumped>());
    app.insert_resource(BevyTime::<Fixed>::from_seconds(0.04));
    app
}

fn runner_x(app: &mut App) -> f32 {
    let runner: Entity = game(app).singleton_entity::<LocalTransform>().unwrap();
    get::<Transform>(app, runner).unwrap().translation.x
}

fn space(app: &mut App, state: ButtonState) {
    app.world_mut().write_message(KeyboardInput {
        key_code: KeyCode::Space,
        logical_key: LogicalKey::Space,
        state,
        text: None,
        repeat: false,
        window: BevyEntity::PLACEHOLDER,
    });
}

fn take<M: Message>(app: &mut App) -> Vec<M> {
    app.world_mut().resource_mut::<Messages<M>>().drain().collect()
}

#[test]
fn the_game_follows_bevys_virtual_clock() {
    let mut app = start(plugin(runners));
    (0..5).for_each(|_| app.update());
    assert!((runner_x(&mut app) - 1.0).abs() < 1e-5);
    app.world_mut().resource_mut::<BevyTime<Virtual>>().pause();
    app.update();
    assert!((runner_x(&mut app) - 1.0).abs() < 1e-5);
}

#[test]
fn a_fixed_clock_gives_one_game_at_any_frame_rate_and_draws_it_smoothly() {
    let hashes = [10, 200].map(|frame_time| {
        let mut app = start_fixed(plugin(runners), Clock::Fixed);
        set_frame_time(&mut app, frame_time);
        for elapsed in (1..=400 / frame_time).map(|frame| frame * frame_time) {
            app.update();
            // What is drawn is one step behind.
            let expected = elapsed.saturating_sub(40) as f32 / 100.0;
            assert!((runner_x(&mut app) - expected).abs() < 1e-4, "after {elapsed} ms");
        }
        assert_eq!(game(&mut app).time().frame(), 10);
        game(&mut app).hash()
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn jobs_run_on_bevys_compute_pool() {
    let mut app = start(plugin(|_| {}));
    let (sender, receiver) = mpsc::channel();
    let job = game(&mut app).scheduler().schedule(&[], move || {
        sender.send(thread::current().name().map(String::from)).unwrap();
    });
    // Nothing waits for the job, so only a thread of the pool can run it.
    let name = receiver.recv().unwrap().unwrap();
    assert!(name.starts_with("Compute Task Pool"), "{name}");
    drop(job);
}

#[test]
fn a_tap_between_two_steps_makes_one_event() {
    let mut app = start_fixed(plugin(runners), Clock::Fixed);
    set_frame_time(&mut app, 10);
    space(&mut app, ButtonState::Pressed);
    space(&mut app, ButtonState::Released);
    let mut jumps = Vec::new();
    for _ in 0..12 {
        app.update();
        jumps.extend(take::<GameEvent<Jumped>>(&mut app));
    }
    assert_eq!(jumps, [GameEvent(Jumped(1))]);
    assert!(!game(&mut app).resource::<Input>().key(Key::Space));
}

#[test]
fn events_of_the_first_of_several_steps_are_not_lost() {
    let mut app = start_fixed(plugin(runners), Clock::Fixed);
    set_frame_time(&mut app, 200);
    space(&mut app, ButtonState::Pressed);
    app.update();
    assert_eq!(take::<GameEvent<Jumped>>(&mut app), [GameEvent(Jumped(1))]);
    let news = take::<EventNews<Jumped>>(&mut app).into_iter().map(|news| news.0.status);
    assert!(news.eq([EventStatus::New, EventStatus::Confirmed]));
}

#[test]
fn a_replayed_event_comes_once_and_a_mispredicted_one_is_cancelled() {
    let mut app = start_fixed(plugin(runners).without_input(), Clock::Manual);
    let before = Snapshot::take(game(&mut app)).unwrap();
    let mut play = |is_jumping: bool| {
        let world = game(&mut app);
        before.restore(world).unwrap();
        if is_jumping {
            world.resource_mut::<Input>().press(Key::Space);
        }
        world.replay(0.04).unwrap();
        world.update(0.04).unwrap();
        app.update();
        let news = take::<EventNews<Jumped>>(&mut app).into_iter().map(|news| news.0.status);
        (take::<GameEvent<Jumped>>(&mut app).len(), Vec::from_iter(news))
    };
    assert_eq!(play(true), (1, vec![EventStatus::New]));
    assert_eq!(play(true), (0, vec![]));
    assert_eq!(play(false), (0, vec![EventStatus::Cancelled]));
}

#[test]
fn a_scene_that_cannot_be_opened_ends_the_app() {
    let app = start(plugin(|_| {}).with_scene("missing.scene.toml"));
    assert_eq!(app.should_exit(), Some(AppExit::error()));
}
