//! Blend trees.

use dotwork_animation::{AnimationPlayer, BlendTree, Controller, Parameter, State};
use glam::{Vec2, Vec3};
use rand_core::Rng;
use rand_pcg::Pcg32;

use crate::support::*;

fn playing(tree: BlendTree) -> AnimationPlayer {
    player_of(vec![State::blending("Mix", tree)], &[])
}

fn at(player: &mut AnimationPlayer, x: f32, y: f32) -> Vec3 {
    player.set_number("x", x).unwrap();
    player.set_number("y", y).unwrap();
    player.pose()[0].position
}

/// Each child holds the joint at its own point, so the pose shows the weights.
fn over(tree: BlendTree, points: &[[f32; 2]]) -> AnimationPlayer {
    playing(
        points
            .iter()
            .fold(tree, |tree, &[x, y]| tree.with_point([x, y], holding(Vec3::new(x, y, 0.0)))),
    )
}

#[test]
fn one_dimension_mixes_the_two_neighbours_and_holds_at_the_ends() {
    let children = [(4.0, Vec3::Z), (0.0, Vec3::X), (2.0, Vec3::Y)];
    let tree = children
        .into_iter()
        .fold(BlendTree::linear("x"), |tree, (x, it)| tree.with(x, holding(it)));
    let player = &mut playing(tree);
    assert_near(at(player, 0.5, 0.0), Vec3::new(0.75, 0.25, 0.0));
    assert_near(at(player, 3.0, 0.0), Vec3::new(0.0, 0.5, 0.5));
    for (x, expected) in [(-1.0, Vec3::X), (2.0, Vec3::Y), (9.0, Vec3::Z), (f32::NAN, Vec3::X)] {
        assert_eq!(at(player, x, 0.0), expected);
    }
}

#[test]
fn two_dimensions_give_each_child_alone_at_its_point_and_change_smoothly() {
    let points =
        [[0.0, 0.0], [0.0, 1.0], [0.0, 3.0], [1.0, 0.0], [-1.0, 0.0], [0.0, -1.0], [0.7, 0.7]];
    for tree in [BlendTree::cartesian("x", "y"), BlendTree::directional("x", "y")] {
        let player = &mut over(tree, &points);
        for [x, y] in points {
            assert_near(at(player, x, y), Vec3::new(x, y, 0.0));
        }
        assert_near(at(player, 0.0, -0.25), Vec3::NEG_Y * 0.25);
        let random = &mut Pcg32::new(1, 1);
        for _ in 0..300 {
            let [x, y] = [(); 2].map(|()| random.next_u32() as f32 / u32::MAX as f32 * 8.0 - 4.0);
            let step = at(player, x, y).distance(at(player, x + 1e-3, y - 1e-3));
            assert!(step < 0.02, "{step} at {x}, {y}");
        }
    }
}

#[test]
fn a_directional_tree_does_not_slow_down_between_directions() {
    let points = [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [0.0, -1.0], [-1.0, 0.0]];
    let diagonal = Vec2::NEG_ONE.normalize();
    let player = &mut over(BlendTree::directional("x", "y"), &points);
    assert_near(at(player, diagonal.x, diagonal.y), Vec3::new(-0.5, -0.5, 0.0));
    let player = &mut over(BlendTree::directional("x", "y"), &[[0.0, 1.0], [0.0, -1.0]]);
    for x in [-1.0, 0.0, 1.0] {
        assert_near(at(player, x, 0.0), Vec3::ZERO);
    }
}

#[test]
fn trees_nest_and_their_clips_keep_in_step() {
    let fast = BlendTree::from(sliding(0.0, 1.0, 2.0)).with_speed(2.0);
    let inner = BlendTree::linear("y").with(0.0, fast).with(1.0, sliding(10.0, 11.0, 5.0));
    let player =
        &mut playing(BlendTree::linear("x").with(0.0, inner).with(1.0, sliding(20.0, 21.0, 1.0)));
    at(player, 0.5, 0.5);
    // A cycle takes 0.25 × 1 + 0.25 × 5 + 0.5 × 1 seconds.
    player.advance(0.5);
    assert_eq!(player.progress(), 0.25);
    assert_near(at(player, 0.5, 0.5), Vec3::X * 12.75);
    assert_near(at(player, 0.0, 1.0), Vec3::X * 10.25);
}

#[test]
fn a_child_can_run_backwards_start_ahead_or_hold_its_end() {
    let clip = || sliding(0.0, 1.0, 1.0);
    let children = [
        BlendTree::from(clip()).with_speed(-1.0),
        BlendTree::from(clip()).with_cycle_offset(0.125),
        BlendTree::from(clip().once()),
    ];
    let tree = children
        .into_iter()
        .zip(0..)
        .fold(BlendTree::linear("x"), |tree, (it, x)| tree.with(x as f32, it));
    let player = &mut playing(tree);
    player.advance(1.25);
    assert_eq!([0.0, 1.0, 2.0].map(|x| at(player, x, 0.0).x), [0.75, 0.375, 1.0]);
}

#[test]
fn a_parameter_can_scale_a_states_speed_and_turn_it_back() {
    let player = &mut player_of(
        vec![State::new("Open", sliding(0.0, 4.0, 4.0)).with_speed_parameter("x")],
        &[],
    );
    for (rate, expected) in [(2.0, 2.0), (0.0, 2.0), (-0.5, 1.5), (-2.0, 3.5)] {
        at(player, rate, 0.0);
        player.advance(1.0);
        assert_eq!(player.pose()[0].position.x, expected);
    }
}

#[test]
fn a_tree_that_cannot_be_played_is_refused() {
    let refusal = |tree: BlendTree| {
        let parameters = [("x", Parameter::Number(0.0)), ("on", Parameter::Bool(true))];
        Controller::with_parameters(&one_joint(), parameters, State::blending("Mix", tree))
    };
    let (blend, clip) = (|| BlendTree::linear("x"), || BlendTree::from(holding(Vec3::X)));
    assert_says(refusal(BlendTree::linear("z")), &["no parameter `z`"]);
    assert_says(refusal(BlendTree::linear("on")), &["a boolean, not a number"]);
    assert_says(refusal(blend().with(f32::NAN, clip())), &["`Mix`", "not finite"]);
    assert_says(refusal(blend().with(0.0, clip().with_speed(0.0))), &["speed of zero"]);
    assert_says(refusal(clip().with(0.0, clip())), &["children to a clip"]);
    assert_says(refusal((0..65).fold(blend(), |tree, _| tree.with(0.0, None))), &["64 children"]);
    assert_says(refusal((0..17).fold(clip(), |inner, _| blend().with(0.0, inner))), &["16 levels"]);
}
