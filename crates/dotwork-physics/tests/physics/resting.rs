//! Stacks, and falling asleep and waking.

use dotwork_ecs::{Entity, World};
use dotwork_physics::{BoxCollider, ForceMode, Phase, Rigidbody, SphereCollider, TriggerEvent};
use dotwork_transform::{Hierarchy, LocalTransform};
use glam::Vec3;

use crate::support::*;

/// Unit cubes on the ground, each turned by `twist` radians from the one below.
fn stack(count: usize, twist: f32) -> (World, Vec<Entity>) {
    let (mut world, _) = with_ground();
    let cubes = (0..count).map(|level| {
        let pose = LocalTransform::from_euler(Vec3::Y * twist * level as f32)
            .with_position(Vec3::Y * (level as f32 + 0.5));
        world.spawn((pose, Rigidbody::default(), BoxCollider::default()))
    });
    let cubes = cubes.collect();
    (world, cubes)
}

#[test]
fn a_stack_of_five_stands_for_ten_seconds_asleep_or_awake() {
    for (twist, is_kept_awake) in [(0.0, false), (0.0, true), (0.3, true)] {
        let (mut world, cubes) = stack(5, twist);
        for _ in 0..500 {
            if is_kept_awake {
                body(&mut world, cubes[0]).add_force(Vec3::Y * -1e-6, ForceMode::Force);
            }
            steps(&mut world, 1);
        }
        for (level, &cube) in cubes.iter().enumerate() {
            assert_near(position(&world, cube), Vec3::Y * (level as f32 + 0.5), 0.02);
            let slack = if is_kept_awake { 0.005 } else { 0.0 };
            assert_near(body(&mut world, cube).linear_velocity, Vec3::ZERO, slack);
        }
    }
}

#[test]
fn a_stack_of_twenty_stands_awake_for_a_minute() {
    for (form, count) in [(Form::Box, 3000), (Form::Hull, 500)] {
        let ((mut world, _), mut restless) = (with_ground(), Rigidbody::default());
        restless.can_sleep = false;
        let levels = (0..20).map(|level| Vec3::Y * (level as f32 + 0.5));
        let cubes: Vec<_> = levels.map(|at| spawn_form(&mut world, form, at, restless)).collect();
        steps(&mut world, count);
        assert_near(position(&world, cubes[19]), Vec3::Y * 19.5, 0.1);
        assert!(!physics(&world).is_sleeping(cubes[0]));
    }
}

#[test]
fn a_sleeper_wakes_for_what_touches_it_and_not_for_its_neighbours() {
    let (mut world, cubes) = stack(1, 0.0);
    let [near, far] = [1.2, 5.0].map(|x| block(&mut world, [x, 0.5, 0.0], Vec3::ONE));
    let other = spawn_form(&mut world, Form::Box, [-1.1, 0.5, 0.0], Rigidbody::default());
    steps(&mut world, 40);
    world.destroy(near);
    body(&mut world, other).add_force(Vec3::Y, ForceMode::Impulse);
    // Lending a component for writing changes nothing.
    body(&mut world, cubes[0]);
    steps(&mut world, 2);
    assert!(physics(&world).is_sleeping(cubes[0]) && !physics(&world).is_sleeping(other));
    pose(&mut world, far).position.x = 0.9;
    steps(&mut world, 30);
    assert!(position(&world, cubes[0]).x < -0.05);
}

#[test]
fn a_sleeper_falls_when_a_distant_ancestor_of_its_support_moves() {
    let mut world = empty();
    let [root, middle] = [(); 2].map(|()| world.spawn(LocalTransform::IDENTITY));
    let shelf = block(&mut world, [0.0, -0.5, 0.0], Vec3::ONE);
    world.set_parents(&[(middle, root), (shelf, middle)]).unwrap();
    let cube = dropped(&mut world, 0.5, BoxCollider::default());
    steps(&mut world, 40);
    pose(&mut world, root).position.y = -2.0;
    steps(&mut world, 60);
    assert_height(&world, cube, -1.5);
}

#[test]
fn a_box_that_is_pushed_too_gently_to_slide_does_not_creep() {
    let (mut world, cubes) = stack(1, 0.0);
    for _ in 0..500 {
        body(&mut world, cubes[0]).add_force(Vec3::X, ForceMode::Force);
        steps(&mut world, 1);
    }
    assert_near(position(&world, cubes[0]), Vec3::Y * 0.5, 0.005);
}

#[test]
fn a_sleeping_stack_falls_together_when_its_base_goes() {
    let (mut world, cubes) = stack(3, 0.0);
    steps(&mut world, 100);
    world.destroy(cubes[0]);
    steps(&mut world, 1);
    assert!(body(&mut world, cubes[2]).linear_velocity.y < -0.1);
    steps(&mut world, 60);
    assert_height(&world, cubes[2], 1.5);
}

#[test]
fn a_sleeper_stays_in_its_trigger_and_takes_its_share_of_a_blow() {
    let mut world = empty();
    let floating = Rigidbody::default().without_gravity();
    let sleeper = world.spawn((LocalTransform::IDENTITY, floating, SphereCollider::default()));
    world.spawn((LocalTransform::IDENTITY, BoxCollider::default().into_trigger()));
    steps(&mut world, 50);
    world.read_events::<TriggerEvent>("test").for_each(drop);
    steps(&mut world, 1);
    let phases: Vec<_> = world.read_events::<TriggerEvent>("test").map(|it| it.phase).collect();
    assert_eq!(phases, [Phase::Stay]);

    let start = LocalTransform::from_xyz(-2.0, 0.0, 0.0);
    world.spawn((start, floating.with_velocity(Vec3::X * 2.0), SphereCollider::default()));
    steps(&mut world, 40);
    assert_near(body(&mut world, sleeper).linear_velocity, Vec3::X, 0.05);
}
