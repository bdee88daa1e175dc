//! `.controller` and `.overrideController` files.

use dotwork_animation::{AnimationPlayer, Parameter};

use super::support::*;
use crate::support::assert_says;

/// Assets 2, 3 and 4 are clips that slide the arm on from 20, 30 and 40.
pub fn with_controller(text: String) -> Project {
    let project = project().with(CONTROLLER, "A.controller", text);
    (2..5).fold(project, |project, n| project.with(n, &format!("{n}.anim"), slide(n as f32 * 10.0)))
}

fn clip_of(asset: u32) -> String {
    external(asset, CLIP_ID)
}

fn player_of(text: String) -> AnimationPlayer {
    player(&mut start(&with_controller(text), &robot(""))).clone()
}

fn state_after(player: &mut AnimationPlayer, seconds: f32) -> String {
    player.advance(seconds);
    player.state().name.clone()
}

fn arm(player: &AnimationPlayer) -> f32 {
    player.pose()[player.controller().skeleton().find("Arm").unwrap()].position.x
}

fn to(state: i64) -> String {
    format!("m_DstState: {}", local(state))
}

#[test]
fn transitions_keep_their_conditions_times_and_switches() {
    let timed =
        "m_HasExitTime: 1\nm_ExitTime: 0.5\nm_TransitionDuration: 0.25\nm_TransitionOffset: 0.5";
    let player = &mut player_of(controller(
        &[
            machine(100, "Base", &[1, 2, 3], &format!("m_AnyStateTransitions: {}", ids(&[13]))),
            state(2, "Walk", &clip_of(3), &[12]),
            state(1, "Idle", &clip_of(2), &[14, 15, 11]),
            state(3, "Hit", &clip_of(4), &[]),
            state(4, "Leftover", &clip_of(9), &[]),
            transition(11, &[(3, "speed", 1.0), (6, "gear", 2.0), (2, "armed?", 0.0)], &to(2)),
            transition(12, &[], &format!("{}\n{timed}", to(1))),
            transition(13, &[(1, "go", 0.0)], &to(3)),
            transition(14, &[], &to(3)),
            transition(15, &[(4, "speed", 9.0)], &format!("{}\nm_Mute: 1", to(3))),
        ],
        "",
    ));
    assert_eq!(player.controller().states().len(), 3);
    assert_eq!(player.parameter("speed"), Some(Parameter::Number(0.5)));
    player.set_number("speed", 2.0).unwrap();
    assert_eq!(state_after(player, 2.0), "Idle");
    player.set_number("gear", 2.0).unwrap();
    assert_eq!(state_after(player, 0.0), "Walk");
    assert_eq!((state_after(player, 0.625), player.progress()), ("Idle".into(), 0.625));
    assert_eq!(player.fading().unwrap().1, 0.5);
    for _ in 0..2 {
        player.trigger("go").unwrap();
        assert_eq!((state_after(player, 0.0625), player.progress()), ("Hit".into(), 0.0));
    }
}

/// A machine `Air` inside the base, with an entry and an exit that conditions steer.
pub fn nested_machines() -> Vec<String> {
    let inner = format!(
        "m_ChildStateMachines:\n- m_StateMachine: {0}\nm_StateMachineTransitions:\n- first: {0}\n  second: {1}\n\
         m_EntryTransitions: {2}",
        local(200),
        ids(&[14]),
        ids(&[15]),
    );
    vec![
        machine(100, "Base", &[1, 2], &inner),
        machine(200, "Air", &[3, 4], &format!("m_EntryTransitions: {}", ids(&[12]))),
        state(1, "Idle", &clip_of(2), &[11]),
        state(2, "Run", &local(50), &[11]),
        state(3, "Idle", &clip_of(3), &[13]),
        state(4, "Leap", &clip_of(4), &[13]),
        transition(11, &[(1, "go", 0.0)], &format!("m_DstStateMachine: {}", local(200))),
        transition(12, &[(3, "speed", 1.0)], &to(4)).replace("!u!1101", "!u!1109"),
        transition(13, &[], "m_IsExit: 1\nm_HasExitTime: 1\nm_ExitTime: 1"),
        transition(14, &[(3, "speed", 1.0)], &to(2)).replace("!u!1101", "!u!1109"),
        transition(15, &[(6, "gear", 1.0)], &to(2)).replace("!u!1101", "!u!1109"),
        tree(50, 0, &[(&clip_of(2), "m_Threshold: 0"), (&local(51), "m_Threshold: 1")]),
        tree(
            51,
            2,
            &[
                (&clip_of(3), "m_Position: {x: 1, y: 0}"),
                (&clip_of(4), "m_Position: {x: 1, y: 1}\n  m_TimeScale: -1"),
            ],
        ),
    ]
}

fn tree(id: i64, kind: u32, children: &[(&str, &str)]) -> String {
    let children: String =
        children.iter().map(|(motion, rest)| format!("- m_Motion: {motion}\n  {rest}\n")).collect();
    let fields = format!(
        "m_Childs:\n{children}m_BlendParameter: speed\nm_BlendParameterY: gear\nm_BlendType: {kind}"
    );
    document(206, id, "BlendTree", &fields)
}

#[test]
fn entries_and_exits_of_nested_machines_lead_on_to_states() {
    let fresh = player_of(controller(&nested_machines(), ""));
    for (speed, expected) in [(0.0, ["Idle", "Air.Idle", "Idle"]), (2.0, ["Idle", "Leap", "Run"])] {
        let player = &mut fresh.clone();
        player.set_number("speed", speed).unwrap();
        let first = state_after(player, 0.1);
        player.trigger("go").unwrap();
        assert_eq!([first, state_after(player, 0.1), state_after(player, 1.5)], expected);
    }
}

#[test]
fn blend_trees_nest_and_the_first_state_can_depend_on_a_parameter() {
    let player = &mut player_of(controller(&nested_machines(), ""));
    player.set_number("gear", 1.0).unwrap();
    assert_eq!(state_after(player, 0.0), "Run");
    player.advance(0.25);
    for (speed, gear, expected) in [(1.0, 1.0, 40.75), (1.0, 0.0, 30.25), (0.5, 0.0, 25.25)] {
        player.set_number("speed", speed).unwrap();
        player.set_number("gear", gear).unwrap();
        assert!((arm(player) - expected).abs() < 1e-4, "{}", arm(player));
    }
}

#[test]
fn a_controller_of_unity_4_plays() {
    let lists = "m_States: [{fileID: 1}, {fileID: 2}]\nm_DefaultState: {fileID: 2}\nm_OrderedTransitions:\n  \
        data:\n    first: {fileID: 0}\n    second: []\n  data:\n    first: {fileID: 2}\n    second:\n    - {fileID: 11}";
    let exit = "m_DstState: {fileID: 1}\nm_TransitionDuration: .25\nm_Conditions:\n- m_ConditionMode: 5\n  m_ExitTime: .5";
    let old = |id, name: &str, asset| {
        document(
            1102,
            id,
            "State",
            &format!("m_Name: {name}\nm_Speed: .5\nm_Motions:\n- {}", clip_of(asset)),
        )
    };
    let documents = [
        document(1107, 100, "StateMachine", lists),
        old(1, "B", 3),
        old(2, "A", 2),
        document(1101, 11, "Transition", exit),
    ];
    let player = &mut player_of(controller(&documents, ""));
    assert_eq!(state_after(player, 1.25), "B");
    assert_eq!(arm(player), (20.625 + 30.125) / 2.0);
}

pub fn overriding(base: u32) -> String {
    let pairs = format!(
        "- m_OriginalClip: {}\n  m_OverrideClip: {}\n- m_OriginalClip: {}\n  m_OverrideClip: {{fileID: 0}}",
        clip_of(2),
        clip_of(4),
        clip_of(3)
    );
    let fields = format!("m_Controller: {}\nm_Clips:\n{pairs}", external(base, CONTROLLER_ID));
    file(&[document(221, 22_100_000, "AnimatorOverrideController", &fields)])
}

#[test]
fn an_override_controller_swaps_clips() {
    let base = controller(
        &[
            machine(100, "Base", &[1, 2], ""),
            state(1, "A", &clip_of(2), &[]),
            state(2, "B", &clip_of(3), &[]),
        ],
        "",
    );
    let project = with_controller(String::new()).with(6, "A.controller", base);
    let world =
        &mut start(&project.with(CONTROLLER, "B.overrideController", overriding(6)), &robot(""));
    assert_eq!(arm(player(world)), 40.0);
    player(world).cross_fade("B", 0.0).unwrap();
    assert_eq!(arm(player(world)), 30.0);
}

#[test]
fn all_that_is_not_carried_over_is_counted() {
    let documents = [
        machine(100, "Base", &[1, 2, 3], "m_StateMachineBehaviours: [{fileID: 70}]"),
        state(1, "A", &clip_of(9), &[11])
            + "  m_Mirror: 1\n  m_WriteDefaultValues: 0\n  m_StateMachineBehaviours: [{fileID: 71}]\n",
        state(2, "B", &local(50), &[]),
        state(3, "C", &clip_of(2), &[]),
        tree(50, 4, &[(&clip_of(2), "")]),
        transition(11, &[(1, "gone", 0.0)], &to(2)),
    ];
    let layer = format!("- m_Name: Arms\n  m_Mask: {}", external(8, 31_900_000));
    let project = with_controller(controller(&documents, &layer)).with(
        2,
        "2.anim",
        slide(0.0) + "    m_LoopBlend: 1\n",
    );
    assert_eq!(
        losses(&project, &robot("m_UpdateMode: 1\nm_CullingMode: 2")),
        [
            "AnimationClip 1",
            "AnimationClip.m_LoopBlend 1",
            "Animator.m_CullingMode 1",
            "Animator.m_UpdateMode 1",
            "AnimatorLayer 1",
            "AnimatorLayer.m_Mask 1",
            "AnimatorState.m_Mirror 1",
            "AnimatorState.m_WriteDefaultValues 1",
            "AnimatorTransition 1",
            "BlendTree.m_BlendType 1",
            "StateMachineBehaviour 2",
        ]
    );
}

#[test]
fn a_controller_that_cannot_be_used_costs_only_its_animator() {
    let endless = format!("m_EntryTransitions: {}", ids(&[11; 2]));
    let again = transition(11, &[(1, "go", 0.0)], &format!("m_DstStateMachine: {}", local(100)));
    let own_child = [
        machine(100, "Base", &[1], ""),
        state(1, "A", &local(50), &[]),
        tree(50, 0, &[(&local(50), "")]),
    ];
    let cases = [
        ("\0\0\0binary".to_owned(), "binary file"),
        (playing("{unclosed"), "damaged YAML"),
        (overriding(CONTROLLER), "more than 8 deep"),
        (overriding(9), "not in the project"),
        (controller(&own_child, ""), "contain each other"),
        (
            controller(&[machine(100, "Base", &[1], &endless), state(1, "A", "", &[]), again], ""),
            "in a circle",
        ),
    ];
    for (text, cause) in cases {
        let project = with_controller(text);
        assert_eq!(losses(&project, &robot("")), ["Animator 1"]);
        let source = project.import(&robot(""));
        assert_says(&source.warnings[0].message, &["A.controller", cause]);
        assert_eq!(named(&source, "Robot").unknown[0].type_name, "Animator");
    }
}
