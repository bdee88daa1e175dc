//! Root motion.

use std::f32::consts::FRAC_PI_2;

use dotwork_animation::{
    AnimationPlayer, Avatar, BlendTree, Clip, Controller, Interpolation::Linear, Motion,
    Retargeter, RootMotion, RootMotionOptions, State, Track, Transition, Travel, animated,
};
use dotwork_storage::Blob;
use dotwork_transform::{LocalToWorld, LocalTransform, math};
use glam::{Quat, Vec3};

use crate::support::*;

/// A walk along X, at `speed` metres a second.
fn walk(speed: f32) -> Motion {
    sliding(3.0, 3.0 + speed, 1.0)
        .with_root_motion(&one_joint(), &RootMotionOptions::default())
        .unwrap()
}

fn travelled(player: &mut AnimationPlayer, seconds: f32, frames: usize) -> Travel {
    let step =
        |total: Travel, _| total.then(player.advance_with(seconds / frames as f32, |_, _| {}));
    (0..frames).fold(Travel::NONE, step)
}

#[test]
fn travel_adds_up_across_loops_fades_and_mixes_while_the_pose_stays_in_place() {
    let mix = BlendTree::linear("x").with(-1.0, walk(1.0)).with(1.0, walk(3.0));
    let speeding_up = [Transition::new("A", "B").with_duration(1.0)];
    let cases = [
        (vec![State::new("A", walk(2.0))], &[][..], 7.0),
        (vec![State::new("A", walk(2.0)).once()], &[], 2.0),
        (vec![State::new("A", walk(2.0)).with_speed(-1.0)], &[], -7.0),
        (vec![State::blending("A", mix)], &[], 7.0),
        (
            vec![State::new("A", walk(2.0)), State::new("B", walk(4.0))],
            &speeding_up,
            2.0 + 3.0 + 6.0,
        ),
    ];
    for (states, transitions, expected) in cases {
        for frames in [1, 5, 70] {
            let mut player = player_of(states.clone(), transitions);
            assert_near(travelled(&mut player, 3.5, frames).translation, Vec3::X * expected);
            assert_near(player.pose()[0].position, Vec3::ZERO);
        }
    }
}

#[test]
fn the_entity_and_the_pose_together_are_the_clip_and_turns_carry_over_loops() {
    // The hips go up, forwards and round, and a target for a foot goes along beside them.
    let rig = skeleton("rig = 0 0 0\n hips = 0 1 0\n  head = 0 1 0\n target = 1 0 0", SIDES);
    let times = || vec![0.0, 1.0];
    let tracks = vec![
        Track::position(1, Linear, times(), &[Vec3::Y, Vec3::new(0.0, 1.5, 2.0)]),
        Track::rotation(
            1,
            Linear,
            times(),
            &[Quat::IDENTITY, math::axis_angle(Vec3::Y, FRAC_PI_2)],
        ),
        Track::position(3, Linear, times(), &[Vec3::X, Vec3::new(1.0, 0.0, 2.0)]),
    ];
    let clip = Blob::new(Clip::new("Turn", tracks).unwrap());
    let mut options = RootMotionOptions::default();
    (options.turn, options.height) = (true, true);
    let motion = Motion::new(clip.clone()).with_root_motion(&rig, &options).unwrap();
    let start =
        AnimationPlayer::new(Blob::new(Controller::new(&rig, State::new("Turn", motion)).unwrap()));

    let (mut player, mut original) = (start.clone(), rig.rest_pose());
    let travel = travelled(&mut player, 0.7, 9);
    clip.sample(0.7, &mut original);
    let (in_place, original) = (rig.matrices(&player.pose()), rig.matrices(&original));
    assert_near(in_place[1].position(), Vec3::Y);
    for joint in 1..4 {
        let placed = travel.translation + travel.rotation * in_place[joint].position();
        assert_near(placed, original[joint].position());
    }
    for frames in [1, 13] {
        assert_near(
            travelled(&mut start.clone(), 2.0, frames).translation,
            Vec3::new(2.0, 1.0, 2.0),
        );
        assert_near(travelled(&mut start.clone(), 4.0, frames).translation, Vec3::Y * 2.0);
    }
}

#[test]
fn a_retargeted_clip_travels_by_the_size_of_its_target() {
    let [source, target] = [tall(), short()].map(|rig| Avatar::automatic(&rig).unwrap());
    let motion = Motion::retargeted(
        slide("Slide", 0.0, 4.0, 2.0),
        Blob::new(Retargeter::new(&source, &target)),
    );
    let motion = motion.with_root_motion(&short(), &RootMotionOptions::default()).unwrap();
    let controller = Controller::new(&short(), State::new("Slide", motion)).unwrap();
    let mut player = AnimationPlayer::new(Blob::new(controller));
    assert_near(travelled(&mut player, 3.0, 4).translation, Vec3::X * 3.0);
}

#[test]
fn it_moves_an_entity_in_its_own_space_unless_the_game_wants_to() {
    let mut world = world(0);
    let turned =
        LocalTransform::from_position_rotation(Vec3::ZERO, math::axis_angle(Vec3::Y, -FRAC_PI_2));
    let [moved, told, stopped] =
        [RootMotion::applied(), RootMotion::reported(), RootMotion::applied()].map(|root| {
            let player = player_of(vec![State::new("A", walk(2.0))], &[]);
            world.spawn((animated(player), root, turned.with_scale(3.0), LocalToWorld::IDENTITY))
        });
    world.update(0.25).unwrap();
    world.set_enabled::<AnimationPlayer>(stopped, false).unwrap();
    world.update(0.25).unwrap();
    for (entity, z) in [(moved, 3.0), (told, 0.0), (stopped, 1.5)] {
        assert_near(world.get::<LocalToWorld>(entity).unwrap().position(), Vec3::Z * z);
    }
    assert_near(world.get::<RootMotion>(told).unwrap().travel.translation, Vec3::X * 0.5);
}

#[cfg(feature = "physics")]
#[test]
fn a_character_controller_stops_it_at_a_wall_also_under_rollback() {
    use dotwork_physics::{BoxCollider, CharacterController};
    use dotwork_scene::Snapshot;
    use dotwork_transform::Hierarchy;

    let mut world = world(2);
    dotwork_physics::install(&mut world);
    world.spawn((
        LocalTransform::from_xyz(2.5, 0.0, 0.0),
        BoxCollider::new(Vec3::new(1.0, 9.0, 20.0)),
    ));
    let holder = world.spawn((LocalTransform::from_xyz(0.0, 0.0, 5.0), LocalToWorld::IDENTITY));
    let walkers = [(); 2].map(|()| {
        let body =
            (CharacterController::default(), LocalTransform::IDENTITY, LocalToWorld::IDENTITY);
        world.spawn((
            animated(player_of(vec![State::new("A", walk(2.0))], &[])),
            RootMotion::applied(),
            body,
        ))
    });
    world.set_parent(walkers[1], holder).unwrap();
    let run = |world: &mut dotwork_ecs::World, frames: usize| {
        (0..frames).for_each(|_| world.update(0.05).unwrap());
        walkers.map(|it| world.get::<LocalTransform>(it).unwrap().position.x)
    };
    assert!(run(&mut world, 10).iter().all(|x| (x - 1.0).abs() < 1e-3));
    let snapshot = Snapshot::take(&mut world).unwrap();
    let at_the_wall = run(&mut world, 20);
    assert!(at_the_wall.iter().all(|x| (x - 1.48).abs() < 0.01), "{at_the_wall:?}");
    snapshot.restore(&mut world).unwrap();
    assert_eq!(run(&mut world, 20), at_the_wall);
}
