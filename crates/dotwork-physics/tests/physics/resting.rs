//! Stacks, and falling asleep and waking.

use dotwork_ecs::{Entity, World};
use dotwork_physics::{BoxCollider, ForceMode, Phase, Rigidbody, SphereCollider, TriggerEvent};
use dotwork_transform::LocalTransform;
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
