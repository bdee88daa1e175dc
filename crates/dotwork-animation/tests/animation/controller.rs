//! States, transitions and cross-fades.

use dotwork_animation::{
    AnimationPlayer, Avatar, Controller, Interruption, Motion, Parameter, Retargeter, State,
    Transition,
};
use dotwork_storage::{Blob, Encoded};

use crate::support::*;

/// `Idle` goes from 0 to 1 in a second, `Walk` from 10 to 12 in two, and `Jump` once from 20 to 21.
fn controller() -> Controller {
    let start = State::new("Idle", sliding(0.0, 1.0, 1.0));
    let mut controller = Controller::new(&skeleton("root = 0 0 0", SIDES), start).unwrap();
    controller.add_state(State::new("Walk", sliding(10.0, 12.0, 2.0))).unwrap();
    controller.add_state(State::new("Jump", sliding(20.0, 21.0, 1.0)).once()).unwrap();
    controller.add_parameter("speed", Parameter::Number(0.0)).unwrap();
    controller.add_parameter("tired", Parameter::Bool(false)).unwrap();
    controller.add_parameter("jump", Parameter::Trigger(false)).unwrap();
    controller
}

fn player(transitions: &[Transition]) -> AnimationPlayer {
    let mut controller = controller();
    transitions.iter().for_each(|it| controller.add_transition(it).unwrap());
    AnimationPlayer::new(Blob::new(controller))
}

/// The state and the joint's position after `seconds` more.
fn after(player: &mut AnimationPlayer, seconds: f32) -> (String, f32) {
    player.advance(seconds);
    (player.state().name.clone(), player.pose()[0].position.x)
}

#[test]
fn clips_loop_hold_or_run_backwards() {
    let position = |change: fn(State) -> State, seconds| {
        let state = change(State::new("Only", sliding(0.0, 4.0, 4.0)));
        let controller = Controller::new(controller().skeleton(), state).unwrap();
        after(&mut AnimationPlayer::new(Blob::new(controller)), seconds).1
    };
    assert_eq!(position(|state| state, 5.0), 1.0);
    assert_eq!(position(State::once, 5.0), 4.0);
    assert_eq!(position(|state| state.with_speed(-2.0), 0.5), 3.0);
    assert_eq!(position(|state| state, f32::NAN), 0.0);
}

#[test]
fn a_transition_waits_for_all_its_conditions_and_blends_both_moving_clips() {
    let walk = Transition::new("Idle", "Walk").when("speed >= 1").when("!tired").with_duration(1.0);
    let mut player = player(&[walk]);
    player.set_number("speed", 1.0).unwrap();
    player.set_bool("tired", true).unwrap();
    assert_eq!(after(&mut player, 0.25), ("Idle".into(), 0.25));
    player.set_bool("tired", false).unwrap();
    assert_eq!(after(&mut player, 0.0), ("Walk".into(), 0.25));
    assert_eq!(after(&mut player, 0.25).1, 0.75 * 0.5 + 0.25 * 10.25);
    assert_eq!(player.fading().map(|(state, weight)| (&*state.name, weight)), Some(("Idle", 0.75)));
    assert_eq!(after(&mut player, 0.75).1, 11.0);
    assert!(player.fading().is_none());
}

#[test]
fn each_comparison_has_its_meaning() {
    for (sign, expected) in
        [("<", "100"), ("<=", "110"), ("==", "010"), ("!=", "101"), (">=", "011"), (">", "001")]
    {
        let is_taken = |speed: f32| {
            let mut player =
                player(&[Transition::new("Idle", "Walk").when(format!("speed{sign}-1"))]);
            player.set_number("speed", speed).unwrap();
            if after(&mut player, 0.1).0 == "Walk" { '1' } else { '0' }
        };
        assert_eq!(String::from_iter([-2.0, -1.0, 0.0].map(is_taken)), expected, "{sign}");
    }
}

#[test]
fn a_trigger_is_used_once_and_a_bare_transition_waits_for_the_clips_end() {
    let mut player = player(&[
        Transition::new("Idle", "Walk").when("jump"),
        Transition::from_any("Jump").when("jump").with_duration(0.0),
        Transition::new("Jump", "Idle").with_duration(0.0),
    ]);
    player.trigger("jump").unwrap();
    assert_eq!(after(&mut player, 0.5), ("Jump".into(), 20.0));
    assert_eq!(player.parameter("jump"), Some(Parameter::Trigger(false)));
    assert_eq!(after(&mut player, 0.75).0, "Jump");
    assert_eq!(after(&mut player, 0.25).0, "Idle");
    assert_eq!(after(&mut player, 0.25).0, "Idle");
}

#[test]
fn an_exit_time_comes_round_in_each_cycle() {
    let mut player = player(&[Transition::new("Idle", "Walk").when("tired").with_exit_time(0.5)]);
    player.advance(0.75);
    player.set_bool("tired", true).unwrap();
    assert_eq!(after(&mut player, 0.5).0, "Idle");
    assert_eq!(after(&mut player, 0.25).0, "Walk");
}

#[test]
fn only_code_interrupts_a_cross_fade() {
    let mut player = player(&[Transition::new("Walk", "Idle").when("speed == 0")]);
    player.cross_fade("Walk", 1.0).unwrap();
    assert_eq!(after(&mut player, 0.25).0, "Walk");
    player.cross_fade("Jump", 1.0).unwrap();
    assert_eq!((&*player.state().name, &*player.fading().unwrap().0.name), ("Jump", "Idle"));
}

#[test]
fn mistakes_are_named_and_change_nothing() {
    let mut edited = controller();
    let mut add = |transition: Transition| edited.add_transition(&transition);
    assert_says(add(Transition::new("Idle", "Run")), &["no state `Run`", "`Walk`"]);
    assert_says(add(Transition::from_any("Idle").when("sped > 1")), &["no parameter `sped`"]);
    assert_says(add(Transition::from_any("Idle").when("speed")), &["does not suit a number"]);
    assert_says(add(Transition::from_any("Idle").when("tired > 0")), &["a boolean"]);
    assert_says(add(Transition::from_any("Idle").with_duration(-1.0)), &["negative"]);
    assert_says(edited.add_state(State::new("Walk", None)), &["two states called `Walk`"]);
    assert_says(edited.add_parameter("a>b", Parameter::Bool(true)), &["`a>b`"]);
    assert_eq!(edited, controller());
    assert_says(player(&[]).set_bool("speed", true), &["is a number, not a boolean"]);
    let elsewhere = State::new("Idle", sliding(0.0, 1.0, 1.0));
    assert_says(Controller::new(&Default::default(), elsewhere), &["another skeleton"]);
}

#[test]
fn a_player_saved_during_a_retargeted_cross_fade_continues_exactly() {
    let [source, target] = [tall(), short()].map(|rig| Avatar::automatic(&rig).unwrap());
    let retargeter = Blob::new(Retargeter::new(&source, &target));
    let motion = Motion::retargeted(slide("Slide", 0.0, 4.0, 2.0), retargeter);
    let mut controller = Controller::new(&short(), State::new("Rest", None)).unwrap();
    controller.add_state(State::new("Slide", motion)).unwrap();
    let mut player = AnimationPlayer::new(Blob::new(controller));
    player.cross_fade("Slide", 2.0).unwrap();
    player.advance(0.3);

    let mut loaded: AnimationPlayer = Encoded::of(&player).decoder().read().unwrap();
    [&mut player, &mut loaded].into_iter().for_each(|player| player.advance(0.7));
    assert_eq!(loaded.pose(), player.pose());
    assert!((loaded.pose()[1].position.x - 0.5).abs() < 1e-5);
}

#[test]
fn an_interrupted_cross_fade_goes_on_from_the_mix_that_it_had() {
    let mut player = player(&[]);
    for state in ["Walk", "Jump", "Idle"].into_iter().cycle().take(40) {
        let before = player.pose()[0].position.x;
        player.cross_fade(state, 0.5).unwrap();
        // Past eight states, the lightest gives up its weight.
        assert!((player.pose()[0].position.x - before).abs() < 0.4, "{state}");
        player.advance(0.2);
    }
    let mut player = self::player(&[]);
    player.cross_fade("Walk", 1.0).unwrap();
    player.advance(0.25);
    player.cross_fade("Jump", 1.0).unwrap();
    let expected = 0.5 * (0.75 * 0.75 + 0.25 * 10.75) + 0.5 * 20.5;
    assert!((after(&mut player, 0.5).1 - expected).abs() < 1e-5);
    assert_eq!(after(&mut player, 0.5).1, 21.0);
}

#[test]
fn no_time_is_lost_at_an_exit_time_whatever_the_frame_rate() {
    let transitions = [
        Transition::new("Idle", "Jump").with_duration(0.25),
        Transition::new("Jump", "Walk").with_exit_time(0.125).with_duration(0.0),
        Transition::new("Walk", "Idle").with_exit_time(0.7).with_duration(0.5),
    ];
    for frames in [1, 3, 7, 60, 1000] {
        let mut player = player(&transitions);
        (0..frames).for_each(|_| player.advance(5.5 / frames as f32));
        // Each round takes 1 + 0.25 + 1.4 seconds, since the jump is left when its fade ends.
        assert_eq!(player.state().name, "Idle", "{frames}");
        assert!((player.progress() - 0.2).abs() < 1e-4, "{frames}: {}", player.progress());
        assert!((player.fading().unwrap().1 - 0.6).abs() < 1e-4, "{frames}");
    }
}

#[test]
fn a_condition_met_long_after_its_exit_time_starts_the_next_state_afresh() {
    let mut player = player(&[Transition::new("Jump", "Walk").when("tired").with_exit_time(1.0)]);
    player.cross_fade("Jump", 0.0).unwrap();
    player.advance(5.0);
    player.set_bool("tired", true).unwrap();
    assert_eq!((after(&mut player, 0.5).0, player.progress()), ("Walk".into(), 0.0));
}

#[test]
fn states_that_leave_at_once_do_not_hold_up_a_frame() {
    let at_once = |from, to| Transition::new(from, to).with_exit_time(0.0).with_duration(0.0);
    let mut player = player(&[at_once("Idle", "Walk"), at_once("Walk", "Idle")]);
    assert_eq!(after(&mut player, 0.5), ("Walk".into(), 10.5));
    assert_eq!(after(&mut player, 0.5), ("Idle".into(), 0.5));
}

#[test]
fn a_transition_says_which_others_may_interrupt_it() {
    use Interruption::*;

    let outcome = |interruption, rival: &Transition, is_rival_first: bool| {
        let fade = Transition::new("Idle", "Walk").when("tired").with_interruption(interruption);
        let mut both = [fade, rival.clone().when("jump")];
        both.rotate_left(usize::from(is_rival_first));
        let mut player = player(&both);
        player.set_bool("tired", true).unwrap();
        player.advance(0.0);
        player.trigger("jump").unwrap();
        after(&mut player, 0.1).0 == "Jump"
    };
    let rivals = [
        Transition::from_any("Jump"),
        Transition::new("Idle", "Jump"),
        Transition::new("Walk", "Jump"),
    ];
    for (interruption, expected) in [
        (Never, [false, false, false]),
        (AnyState, [true, false, false]),
        (Source, [true, true, false]),
        (Destination, [true, false, true]),
        (DestinationThenSource, [true, true, true]),
    ] {
        assert_eq!(
            rivals.each_ref().map(|it| outcome(interruption, it, true)),
            expected,
            "{interruption:?}"
        );
    }
    assert!(!outcome(Source, &rivals[1], false), "one of lower priority may not");
}

#[test]
fn a_transition_can_restart_a_state_skip_into_it_and_last_for_cycles() {
    let mut again = Transition::from_any("Walk").when("jump").with_duration(0.5);
    (again.can_restart, again.offset, again.is_duration_in_cycles) = (true, 0.25, true);
    let mut player = player(&[again]);
    player.cross_fade("Walk", 0.0).unwrap();
    player.trigger("jump").unwrap();
    player.advance(0.1);
    assert_eq!(player.progress(), 0.25);
    player.advance(0.25);
    assert_eq!(player.fading().unwrap().1, 0.75);
}

#[test]
fn another_controller_keeps_the_states_and_values_that_it_has_names_for() {
    let mut player = player(&[]);
    player.set_number("speed", 3.0).unwrap();
    player.set_bool("tired", true).unwrap();
    player.cross_fade("Walk", 1.0).unwrap();
    let before = after(&mut player, 0.5);

    let old = controller();
    let first = [
        ("new", Parameter::Number(7.0)),
        ("speed", Parameter::Number(1.0)),
        ("tired", Parameter::Number(2.0)),
    ];
    let mut edited =
        Controller::with_parameters(old.skeleton(), first, State::new("New", None)).unwrap();
    old.states().iter().rev().for_each(|state| edited.add_state(state.clone()).unwrap());
    player.set_controller(Blob::new(edited));
    assert_eq!((player.state().name.clone(), player.pose()[0].position.x), before);
    assert_eq!(after(&mut player, 0.0), before);
    let values = ["new", "speed", "tired"].map(|name| player.parameter(name).unwrap());
    assert_eq!(values, [7.0, 3.0, 2.0].map(Parameter::Number));

    player.set_controller(Blob::new(Controller::new(&tall(), State::new("Only", None)).unwrap()));
    assert_eq!(after(&mut player, 0.25).0, "Only");
}
