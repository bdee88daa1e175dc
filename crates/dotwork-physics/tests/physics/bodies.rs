//! Forces, settings, and the exchange of poses with transforms.

use dotwork_ecs::{Changed, Group, IntoSystem, Query};
use dotwork_physics::{BoxCollider, ForceMode, Physics, Rigidbody, SphereCollider, install};
use dotwork_transform::{Hierarchy, LocalTransform};
use glam::Vec3;

use crate::support::*;

#[test]
fn each_force_mode_changes_velocity_once_at_the_next_step() {
    for (mode, expected) in [
        (ForceMode::Force, 10.0 * STEP / 4.0),
        (ForceMode::Acceleration, 10.0 * STEP),
        (ForceMode::Impulse, 10.0 / 4.0),
        (ForceMode::VelocityChange, 10.0),
    ] {
        let mut world = empty();
        let ball = world.spawn((LocalTransform::IDENTITY, Rigidbody::new(4.0).without_gravity()));
        body(&mut world, ball).add_force(Vec3::X * 4.0, mode);
        body(&mut world, ball).add_force(Vec3::X * 6.0, mode);
        world.update(STEP / 2.0).unwrap();
        assert_eq!(body(&mut world, ball).linear_velocity, Vec3::ZERO);
        for _ in 0..3 {
            steps(&mut world, 1);
            assert_near(body(&mut world, ball).linear_velocity, Vec3::X * expected, 1e-6);
        }
        assert_near(position(&world, ball), Vec3::X * expected * 3.0 * STEP, 1e-5);
    }
}

#[test]
fn a_torque_is_resisted_by_the_inertia_of_the_colliders() {
    let mut world = empty();
    let mut ball = Rigidbody::new(5.0).without_gravity();
    ball.angular_damping = 0.0;
    ball.add_torque(Vec3::Y * 8.0, ForceMode::Impulse);
    ball.add_torque(Vec3::Y, ForceMode::VelocityChange);
    let ball = world.spawn((LocalTransform::IDENTITY, ball, SphereCollider::new(2.0)));
    steps(&mut world, 10);
    // A solid sphere's inertia is 2/5 m r², which is 8.
    assert_near(body(&mut world, ball).angular_velocity, Vec3::Y * 2.0, 1e-4);
    assert_near(world.get::<LocalTransform>(ball).unwrap().euler(), Vec3::Y * 0.4, 1e-3);
}

#[test]
fn kinematic_and_inactive_bodies_ignore_forces() {
    let mut world = empty();
    let at_rest = (LocalTransform::IDENTITY, Rigidbody::default().without_gravity());
    let all @ [kinematic, inactive, briefly_inactive] = [(); 3].map(|()| world.spawn(at_rest));
    body(&mut world, kinematic).is_kinematic = true;
    world.set_entity_enabled(inactive, false).unwrap();
    world.set_entity_enabled(briefly_inactive, false).unwrap();
    all.iter().for_each(|&it| body(&mut world, it).add_force(Vec3::X, ForceMode::Impulse));
    world.set_entity_enabled(briefly_inactive, true).unwrap();
    steps(&mut world, 1);
    body(&mut world, kinematic).is_kinematic = false;
    world.set_entity_enabled(inactive, true).unwrap();
    steps(&mut world, 2);
    assert_eq!(all.map(|it| position(&world, it)), [Vec3::ZERO; 3]);
}

#[test]
fn physics_follows_the_fixed_step_systems_whenever_they_were_added() {
    fn thrust(mut bodies: Query<&mut Rigidbody>) {
        bodies.for_each(|body| body.add_force(Vec3::Y * 9.81, ForceMode::Acceleration));
    }
    let mut world = empty();
    install(&mut world);
    world.add_system(thrust.in_group(Group::FIXED_STEP));
    let ball = dropped(&mut world, 0.0, ());
    world.update(5.5 * STEP).unwrap();
    assert_near(body(&mut world, ball).linear_velocity, Vec3::ZERO, 1e-5);
}

#[test]
fn a_body_at_rest_stamps_nothing_and_wakes_when_gravity_changes() {
    let (mut world, _) = with_ground();
    let cube = dropped(&mut world, 2.0, BoxCollider::default());
    steps(&mut world, 200);
    assert_height(&world, cube, 0.5);
    let before = world.checkpoint();
    steps(&mut world, 5);
    let stamped = world.query_filtered::<(), Changed<(LocalTransform, Rigidbody)>>().since(before);
    assert_eq!(stamped.entities(), []);

    world.resource_mut::<Physics>().set_gravity(Vec3::Y * 2.0);
    steps(&mut world, 50);
    assert_height(&world, cube, 1.5);
}

#[test]
fn frozen_axes_and_damping_hold_a_body_back() {
    let mut world = empty();
    let mut held = Rigidbody::default().with_velocity(Vec3::ONE);
    (held.freeze_position, held.freeze_rotation) = ([false, true, true], [true; 3]);
    held.linear_damping = 1.0;
    held.add_torque(Vec3::ONE, ForceMode::Impulse);
    held.add_torque(Vec3::ONE, ForceMode::VelocityChange);
    let held = world.spawn((LocalTransform::IDENTITY, held));
    steps(&mut world, 50);
    assert_near(body(&mut world, held).linear_velocity, [(-1.0_f32).exp(), 0.0, 0.0], 0.01);
    let pose = world.get::<LocalTransform>(held).unwrap();
    assert_eq!((pose.position.y, pose.position.z, pose.euler()), (0.0, 0.0, Vec3::ZERO));
}

#[test]
fn writing_the_transform_teleports_a_sleeping_body() {
    let (mut world, _) = with_ground();
    let cube = dropped(&mut world, 0.5, BoxCollider::default());
    steps(&mut world, 150);
    world.get_mut::<LocalTransform>(cube).unwrap().position = Vec3::new(7.0, 10.0, 0.0);
    steps(&mut world, 50);
    assert_near(position(&world, cube), [7.0, 10.0 - 9.81 / 2.0, 0.0], 0.05);
}

#[test]
fn a_kinematic_body_follows_its_transform_and_pushes_others() {
    let (mut world, _) = with_ground();
    let cube = dropped(&mut world, 0.5, BoxCollider::default());
    let start = LocalTransform::from_xyz(-2.0, 0.5, 0.0);
    let pusher = world.spawn((start, Rigidbody::kinematic(), BoxCollider::default()));
    for _ in 0..200 {
        world.get_mut::<LocalTransform>(pusher).unwrap().position.x += STEP;
        steps(&mut world, 1);
    }
    assert_near(position(&world, pusher), [2.0, 0.5, 0.0], 1e-4);
    assert_near(body(&mut world, pusher).linear_velocity, Vec3::X, 1e-3);
    assert_near(position(&world, cube), [3.0, 0.5, 0.0], 0.05);
    steps(&mut world, 2);
    assert_eq!(body(&mut world, pusher).linear_velocity, Vec3::ZERO);
}

#[test]
fn bodies_move_in_world_space_whatever_their_parents_do() {
    let mut world = empty();
    let child = dropped(&mut world, 0.0, ());
    let mut flying = Rigidbody::default().without_gravity().with_velocity(Vec3::X * 3.0);
    flying.angular_velocity = Vec3::Z;
    let parent = world.spawn((LocalTransform::from_scale(2.0), flying));
    world.set_parent(child, parent).unwrap();
    steps(&mut world, 50);
    assert_near(position(&world, parent), [3.0, 0.0, 0.0], 1e-3);
    assert_near(position(&world, child), [0.0, -9.81 / 2.0, 0.0], 0.05);
}

#[test]
fn bad_values_are_reported_by_entity_while_the_rest_go_on() {
    let cases: [(fn(&mut Rigidbody, &mut LocalTransform, &mut BoxCollider), &str); 5] = [
        (|body, _, _| body.mass = 0.0, "`mass` that is above zero"),
        (|body, _, _| body.linear_damping = -1.0, "damping that is finite"),
        (|body, _, _| body.add_force(Vec3::NAN, ForceMode::Force), "finite velocities and forces"),
        (|_, pose, _| pose.position.x = f32::NAN, "a finite transform"),
        (|_, _, shape| shape.size.x = f32::INFINITY, "a collider whose size"),
    ];
    for (spoil, expected) in cases {
        let mut world = empty();
        let [good, bad] =
            [0.0, 5.0].map(|height| dropped(&mut world, height, BoxCollider::default()));
        steps(&mut world, 1);
        let mut parts = world.query::<(&mut Rigidbody, &mut LocalTransform, &mut BoxCollider)>();
        let (spoilt, pose, shape) = parts.get_mut(bad).unwrap();
        spoil(spoilt, pose, shape);
        let message = world.update(STEP).unwrap_err().to_string();
        assert!(
            message.contains(&format!("entity {bad}")) && message.contains(expected),
            "{message}"
        );
        assert_near(body(&mut world, good).linear_velocity, Vec3::Y * -9.81 * 2.0 * STEP, 1e-4);

        world
            .add(bad, (Rigidbody::default(), LocalTransform::IDENTITY, BoxCollider::default()))
            .unwrap();
        steps(&mut world, 1);
    }
}

#[test]
fn extreme_but_finite_values_never_panic() {
    for extreme in [0.0, 1e-30, -3.0, 1e12, 1e18, 3e38] {
        let (mut world, _) = with_ground();
        let huge = Vec3::splat(extreme);
        dropped(&mut world, 0.5, BoxCollider::new(huge));
        dropped(&mut world, 0.5, SphereCollider::new(extreme));
        dropped(&mut world, extreme, SphereCollider::default());
        let cube = (LocalTransform::IDENTITY, BoxCollider::default());
        world.spawn((cube, Rigidbody::new(extreme)));
        world.spawn((cube, Rigidbody::default().with_velocity(huge)));
        (0..10).for_each(|_| _ = world.update(STEP));
        let poses = world.query::<&LocalTransform>();
        assert!(poses.iter().all(|pose| pose.position.is_finite() && pose.rotation.is_finite()));
    }
}
