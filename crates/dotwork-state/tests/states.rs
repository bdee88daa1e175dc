//! States through the public API.

extern crate dotwork_ecs as dotwork;

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};

use dotwork_ecs::*;
use dotwork_scene::{Saves, Snapshot};
use dotwork_state::*;
use dotwork_transform::Hierarchy;

#[derive(Data, Clone, Copy, Debug, PartialEq)]
enum Screen {
    Menu,
    Level(u32),
}

use Screen::{Level, Menu};

#[derive(Data, Clone, Copy, Debug, PartialEq)]
struct Paused(bool);

#[derive(Default)]
struct Log(Vec<String>);

fn note(line: &'static str) -> SystemConfig {
    (move |mut log: ResMut<Log>| log.0.push(line.to_owned())).named(line)
}

fn taken(world: &mut World) -> String {
    mem::take(&mut world.resource_mut::<Log>().0).join(" ")
}

fn frame(world: &mut World) -> String {
    world.update(0.0).unwrap();
    taken(world)
}

/// Gives each screen an entity that ends with it, and notes what runs.
fn add_game(world: &mut World) {
    let furnish = |screen: Res<CurrentState<Screen>>, mut commands: Commands| {
        commands.spawn(EndsWith(*screen.current()));
    };
    world.insert_resource(Log::default());
    world.add_system(note("menu").in_state(Menu)).add_system(note("level").in_state(Level(1)));
    world.add_system(note("+menu").on_enter(Menu)).add_system(note("-menu").on_leave(Menu));
    world.add_system(note("+level").on_enter(Level(1)));
    world.add_system(note("-level").on_leave(Level(1)));
    world.add_system(furnish.in_group(enter_group::<Screen>())).add_state(Menu);
}

fn game() -> World {
    let mut world = World::new();
    add_game(&mut world);
    world
}

fn game_in_menu() -> World {
    let mut world = game();
    assert_eq!(frame(&mut world), "+menu menu");
    world
}

#[test]
fn the_last_request_takes_effect_at_the_start_of_the_next_frame() {
    let mut world = game_in_menu();
    world.set_state(Level(2));
    world.set_state(Level(1));
    assert_eq!(*world.state::<Screen>(), Menu);
    assert_eq!([frame(&mut world), frame(&mut world)], ["-menu +level level", "level"]);
    world.set_state(Menu);
    world.set_state(Level(1));
    assert_eq!(frame(&mut world), "level");
    world.resource_mut::<CurrentState<Screen>>().restart();
    assert_eq!(frame(&mut world), "-level +level level");
}

#[test]
fn the_first_value_is_entered_even_if_another_is_waiting() {
    let mut world = game();
    world.set_state(Level(1));
    assert_eq!(frame(&mut world), "+menu -menu +level level");
    assert_eq!(world.entity_count(), 1);
}

#[test]
fn each_step_of_a_transition_sees_the_steps_before_it_done() {
    fn report(
        screen: Res<CurrentState<Screen>>,
        all: Query<&EndsWith<Screen>>,
        mut log: ResMut<Log>,
    ) {
        let (previous, current, next) = (screen.previous(), screen.current(), screen.next());
        log.0.push(format!("[{previous:?} {current:?} {next:?} {}]", all.count()));
    }

    let mut world = game_in_menu();
    world.on_remove::<EndsWith<Screen>>(|world, _| {
        let line = format!("ended-in-{:?}", world.state::<Screen>());
        world.resource_mut::<Log>().0.push(line);
    });
    world.add_system((|mut commands: Commands| _ = commands.spawn(EndsWith(Menu))).on_leave(Menu));
    world.add_system(report.on_leave(Menu)).add_system(report.on_enter(Level(2)));
    world.add_system(report.in_group(Group::INITIALIZATION));
    world.set_state(Level(2));
    assert_eq!(
        frame(&mut world),
        "-menu [None Menu Some(Level(2)) 1] ended-in-Menu ended-in-Menu \
         [Some(Menu) Level(2) None 0] [Some(Menu) Level(2) None 1]"
    );
}

#[test]
fn a_request_made_in_a_transition_waits_for_the_next_frame() {
    let mut world = game_in_menu();
    world.add_system((|world: &mut World| world.set_state(Menu)).on_leave(Menu));
    world.set_state(Level(1));
    assert_eq!([frame(&mut world), frame(&mut world)], ["-menu +level level", "-level +menu menu"]);
}

#[test]
fn types_take_turns_in_the_order_added_and_combine_as_conditions() {
    let mut world = game();
    world.add_state(Paused(true)).add_system(note("+go").on_enter(Paused(false)));
    world.add_system((|world: &mut World| world.set_state(Paused(false))).on_enter(Level(1)));
    world.add_system(note("play").run_if(in_state(Menu).not().and(in_state(Paused(false)))));
    assert_eq!(frame(&mut world), "+menu menu");
    world.set_state(Level(1));
    assert_eq!(frame(&mut world), "-menu +level +go level play");
    world.set_state(Paused(true));
    assert_eq!((frame(&mut world), world.entity_count()), ("level".to_owned(), 1));
}

#[test]
fn entities_end_with_their_descendants_but_prefabs_and_those_of_other_values_stay() {
    let mut world = game_in_menu();
    let prefab = world.spawn((EndsWith(Menu), Prefab));
    let (instance, child) = (world.instantiate(prefab).unwrap(), world.spawn(()));
    world.set_parent(child, instance).unwrap();
    let (disabled, later) =
        (world.spawn((EndsWith(Menu), Disabled)), world.spawn(EndsWith(Level(1))));
    world.set_state(Level(1));
    frame(&mut world);
    let alive = [prefab, instance, child, disabled, later].map(|it| world.contains(it));
    assert_eq!(alive, [true, false, false, false, true]);
}

#[test]
fn a_load_enters_nothing_and_keeps_a_waiting_change() {
    let mut world = game_in_menu();
    world.set_state(Level(1));
    frame(&mut world);
    let settled = world.save().unwrap();
    world.set_state(Menu);
    let changing = world.save().unwrap();
    for (save, expected) in [(settled, "level"), (changing, "-level +menu menu")] {
        let (mut added_first, mut loaded_first) = (game(), World::new());
        added_first.load_save(&save).unwrap();
        loaded_first.load_save(&save).unwrap();
        add_game(&mut loaded_first);
        for mut loaded in [added_first, loaded_first] {
            assert_eq!((frame(&mut loaded).as_str(), loaded.entity_count()), (expected, 1));
        }
    }
}

#[test]
fn a_save_from_before_the_state_existed_leaves_it_alone() {
    let mut world = game_in_menu();
    world.load_save(&World::new().save().unwrap()).unwrap();
    assert_eq!(frame(&mut world), "menu");
}

#[test]
fn a_rollback_across_transitions_replays_them_exactly() {
    let mut world = game();
    world.add_system(|mut screen: ResMut<CurrentState<Screen>>, random: &mut Random| match random
        .below(5)
    {
        0 => screen.set(Menu),
        1 => screen.restart(),
        2 => screen.set(Level(random.below(2))),
        _ => {}
    });
    let step = |world: &mut World| (frame(world), world.hash(), *world.state::<Screen>());
    let (snapshots, history): (Vec<Snapshot>, Vec<_>) =
        (0..40).map(|_| (Snapshot::take(&mut world).unwrap(), step(&mut world))).unzip();
    assert!(history.iter().any(|(log, ..)| log.contains("-level")));
    for (start, snapshot) in snapshots.iter().enumerate().rev() {
        snapshot.restore(&mut world).unwrap();
        assert_eq!(taken(&mut world), "");
        history[start..].iter().for_each(|expected| assert_eq!(step(&mut world), *expected));
    }
}

#[test]
fn a_system_for_entering_may_load_a_save() {
    let mut world = game_in_menu();
    let save = world.save().unwrap();
    world.add_system((move |world: &mut World| world.load_save(&save)).on_enter(Level(1)).first());
    world.set_state(Level(1));
    assert_eq!([frame(&mut world), frame(&mut world)], ["-menu menu", "menu"]);
}

#[test]
fn a_transition_goes_on_after_a_panic_and_repeats_no_step() {
    let fail = |_: &mut World| -> () { panic!("on the way") };
    let cases = [
        (fail.on_leave(Menu), "-menu +level level"),
        (fail.on_enter(Level(1)), "-menu +level level"),
    ];
    for (system, expected) in cases {
        let mut world = game_in_menu();
        world.add_system(system).set_state(Level(1));
        assert!(catch_unwind(AssertUnwindSafe(|| world.update(0.0))).is_err());
        assert_eq!((frame(&mut world).as_str(), world.entity_count()), (expected, 1));
    }
}

#[test]
fn an_error_names_its_system_and_the_transition_goes_on() {
    let mut world = game_in_menu();
    let fail = || Err::<(), &str>("no room");
    world.add_system(fail.named("tidy").on_leave(Menu)).set_state(Level(1));
    let error = world.update(0.0).unwrap_err().to_string();
    assert_eq!(error, "in `dotwork:Leave<Screen>`: in `tidy`: no room");
    assert_eq!(taken(&mut world), "-menu +level level");
}

#[test]
fn names_have_no_module_paths() {
    assert_eq!(enter_group::<Option<(Screen, u8)>>().name(), "dotwork:Enter<Option<(Screen, u8)>>");
}

#[test]
#[should_panic(expected = "already has `dotwork:State<Screen>`; use `set_state`")]
fn adding_a_state_twice_is_refused() {
    game().add_state(Menu);
}

#[test]
#[should_panic(expected = "no `dotwork:State<Paused>`; call `add_state` first")]
fn a_missing_state_is_named() {
    game().set_state(Paused(true));
}
