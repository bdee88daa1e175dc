//! Input, from the host to behaviours and systems.

use dotwork_ecs::{Query, Res, ResMut, SystemConfig};
use glam::Vec2;

use crate::support::*;

/// Feeds a frame, and gives what a system saw of Space: down, held and up.
fn space(world: &mut World, feed: fn(&mut Input)) -> [bool; 3] {
    feed(world.resource_mut());
    world.update(TICK).unwrap();
    world.run(|input: Res<Input>| {
        [Input::key_down, Input::key, Input::key_up].map(|it| it(&input, Key::Space))
    })
}

#[test]
fn key_down_and_key_up_are_true_for_exactly_one_frame() {
    let world = &mut new_world();
    assert_eq!(space(world, |it| it.press(Key::Space)), [true, true, false]);
    assert_eq!(space(world, |it| it.press(Key::Space)), [false, true, false]);
    assert_eq!(space(world, |it| it.release(Key::Space)), [false, false, true]);
    assert_eq!(space(world, |it| it.release(Key::Space)), [false, false, false]);
    let tap = |input: &mut Input| {
        input.press(Key::Space);
        input.release_all();
    };
    assert_eq!(space(world, tap), [true, true, true]);
    assert_eq!(space(world, |_| ()), [false, false, false]);
}

#[test]
fn axes_follow_keys_unless_set_and_movements_last_a_frame() {
    let (mut world, _) = started(["a"]);
    let input = world.resource_mut::<Input>();
    [Key::A, Key::W].into_iter().for_each(|key| input.press(key));
    input.set_axis("Vertical", 0.25);
    (0..2).for_each(|_| input.add_mouse_delta(Vec2::X));
    on(&mut world, "a.update", |cx| {
        let input = cx.input();
        log(
            cx,
            format!(
                "{} {} {}",
                input.axis("Horizontal"),
                input.axis("Vertical"),
                input.mouse_delta()
            ),
        );
    });
    assert_eq!(frame(&mut world, TICK), "a.update -1 0.25 [2, 0] a.late");
    frame(&mut world, TICK);
    assert_eq!(world.resource::<Input>().mouse_delta(), Vec2::ZERO);
}

#[test]
fn keys_are_named_in_any_case() {
    for &key in Key::ALL {
        assert_eq!(
            [key.name().to_lowercase(), key.name().to_uppercase()].map(|it| it.parse()),
            [Ok(key), Ok(key)]
        );
    }
    let others = [
        ("left shift", Key::LeftShift),
        ("ENTER", Key::Return),
        ("7", Key::Alpha7),
        ("-", Key::Minus),
        ("/", Key::Slash),
    ];
    others.into_iter().for_each(|(text, key)| assert_eq!(text.parse(), Ok(key)));
    for text in ["", "spaec", "12", "é"] {
        assert!(
            text.parse::<Key>()
                .unwrap_err()
                .to_string()
                .starts_with(&format!("no key is called `{text}`"))
        );
    }
}

#[test]
fn a_key_held_in_a_save_stays_down_unless_the_host_ignores_saved_input() {
    use dotwork_scene::Saves;

    let mut world = new_world();
    world.resource_mut::<Input>().press(Key::W);
    frame(&mut world, TICK);
    let save = world.save().unwrap();
    for (ignore, held) in [(false, [true, false]), (true, [false, true])] {
        let mut loaded = new_world();
        loaded.resource_mut::<Input>().ignore_saved_input(ignore);
        loaded.resource_mut::<Input>().press(Key::E);
        (0..2).for_each(|_| loaded.load_save(&save).unwrap());
        frame(&mut loaded, TICK);
        assert_eq!([Key::W, Key::E].map(|key| loaded.resource::<Input>().key(key)), held);
    }
}

/// All the presses, releases, movements and messages that a system has seen.
#[derive(Default, Debug, PartialEq)]
struct Stepped {
    downs: u32,
    ups: u32,
    mouse: f32,
    messages: Vec<u32>,
}

fn tally(input: &Input, stepped: &mut Stepped) {
    stepped.downs += u32::from(input.key_down(Key::Space));
    stepped.ups += u32::from(input.key_up(Key::Space));
    stepped.mouse += input.mouse_delta().x;
    stepped.messages.extend(input.messages::<u32>());
    assert!(input.key(Key::Space) || !input.key_down(Key::Space));
}

fn tally_steps(input: Res<Input>, mut stepped: ResMut<Stepped>) {
    tally(&input, &mut stepped);
}

/// Taps Space 20 times, a tenth of a second apart, and gives what `system` saw.
fn taps_seen(frames_a_second: u32, system: SystemConfig) -> Stepped {
    let mut world = new_world();
    world.insert_resource(Stepped::default());
    world.add_system(system);
    for tap in 0..20_u32 {
        let input = world.resource_mut::<Input>();
        input.press(Key::Space);
        input.add_mouse_delta(Vec2::X);
        input.send(&tap);
        for _ in 0..frames_a_second / 10 {
            world.update(1.0 / frames_a_second as f32).unwrap();
            world.resource_mut::<Input>().release(Key::Space);
        }
    }
    world.remove_resource().unwrap()
}

#[test]
fn each_press_reaches_one_fixed_step_and_one_frame_at_any_frame_rate() {
    let all = Stepped { downs: 20, ups: 20, mouse: 20.0, messages: (0..20).collect() };
    let in_step = || tally_steps.in_group(Group::FIXED_STEP);
    let of_player =
        |players: Res<Players>, mut stepped: ResMut<Stepped>| tally(players.input(0), &mut stepped);
    for rate in [144, 60, 50, 20] {
        let systems = [
            in_step().first().before(phase::FIXED_UPDATE),
            in_step().last(),
            of_player.in_group(Group::FIXED_STEP),
            tally_steps.first(),
        ];
        for system in systems {
            assert_eq!(taps_seen(rate, system), all, "{rate} frames a second");
        }
    }
}

#[test]
fn a_press_that_waits_for_a_step_is_saved() {
    use dotwork_scene::Saves;

    let (mut world, mut loaded) = (new_world(), new_world());
    world.resource_mut::<Input>().press(Key::Space);
    world.update(0.001).unwrap();
    loaded.insert_resource(Stepped::default());
    loaded.add_system(tally_steps.in_group(Group::FIXED_STEP));
    loaded.load_save(&world.save().unwrap()).unwrap();
    loaded.update(0.1).unwrap();
    assert_eq!(loaded.resource::<Stepped>().downs, 1);
}

#[test]
fn presses_while_no_steps_run_do_not_reach_later_ones() {
    let switches: [fn(&mut World, bool); 2] = [
        |world, runs| world.set_time_scale(f32::from(runs)),
        |world, runs| _ = world.set_system_enabled(Group::FIXED_STEP, runs),
    ];
    for switch in switches {
        let mut world = new_world();
        world.insert_resource(Stepped::default());
        world.add_system(tally_steps.in_group(Group::FIXED_STEP));
        switch(&mut world, false);
        world.resource_mut::<Input>().press(Key::Space);
        (0..5).for_each(|_| world.update(0.02).unwrap());
        switch(&mut world, true);
        world.update(0.1).unwrap();
        assert_eq!(*world.resource::<Stepped>(), Stepped::default());
    }
}

#[test]
fn players_come_and_go_and_the_worlds_input_is_all_of_theirs() {
    let mut world = new_world();
    let mut play = |frames: &[Option<&[Key]>]| {
        let frame = |keys: &Option<&[Key]>| keys.map(|it| InputFrame::holding(it.iter().copied()));
        world.resource_mut::<Players>().supply(frames.iter().map(frame));
        world.update(TICK).unwrap();
        (world.resource::<Players>().clone(), world.resource::<Input>().clone())
    };
    let (players, all) = play(&[Some(&[Key::A]), Some(&[Key::W])]);
    assert!(players.input(0).key_down(Key::A) && !players.input(1).key(Key::A));
    assert!(all.key_down(Key::A) && all.key_down(Key::W));

    let (players, all) = play(&[Some(&[Key::A])]);
    assert!(players.input(0).key(Key::A) && !players.input(0).key_down(Key::A));
    assert!(players.input(1).key_up(Key::W) && all.key_up(Key::W) && !players.is_connected(1));
    assert!(!players.input(99).any_key());

    let (players, _) = play(&[None, None, Some(&[])]);
    assert_eq!(Vec::from_iter(players.iter().map(|(player, _)| player)), [2]);

    // With nothing supplied, the host's input is player 0's.
    world.resource_mut::<Input>().press(Key::E);
    world.update(TICK).unwrap();
    let players = world.resource::<Players>();
    assert_eq!(Vec::from_iter(players.iter().map(|(_, it)| it.key_down(Key::E))), [true]);
    assert_eq!(players.supplied(), None);
}

#[test]
fn jobs_and_behaviours_read_each_players_input() {
    #[derive(Component)]
    struct Paddle {
        player: usize,
        x: f32,
    }

    fn steer(paddles: Query<&mut Paddle>, players: Res<Players>) {
        paddles.with(players).schedule_parallel(|paddle, players| {
            paddle.x += players.input(paddle.player).axis("Horizontal");
        });
    }

    let (mut world, _) = started(["a"]);
    let paddles = world.spawn_batch([0, 1].map(|player| Paddle { player, x: 0.0 }));
    world.add_system(steer);
    on(&mut world, "a.update", |cx| {
        let went_right = cx.players().input(1).key_down(Key::D);
        log(cx, went_right.to_string());
    });
    let frames = [Key::A, Key::D].map(|key| Some(InputFrame::holding([key])));
    world.resource_mut::<Players>().supply(frames);
    assert_eq!(frame(&mut world, TICK), "a.update true a.late");
    assert_eq!([0, 1].map(|it| world.get::<Paddle>(paddles[it]).unwrap().x), [-1.0, 1.0]);
}

#[test]
fn a_message_of_another_type_is_left_out() {
    let mut world = new_world();
    let input = world.resource_mut::<Input>();
    input.send(&1_u8);
    input.send(&2_u32);
    input.send(&3_u64);
    world.update(TICK).unwrap();
    assert_eq!(Vec::from_iter(world.resource::<Input>().messages::<u32>()), [2]);
}
