//! The five joints, with their limits, motors and breaking.

use dotwork_ecs::{Bundle, Entity, World};
use dotwork_physics::{
    BallJoint, BoxCollider, CollisionEvent, FixedJoint, ForceMode, HingeJoint, JointBreakEvent,
    JointMotor, JointSpring, Rigidbody, SliderJoint, SpringJoint, teleport,
};
use dotwork_transform::LocalTransform;
use glam::{Quat, Vec3};

use crate::support::*;

/// A cube of one kilogram.
fn cube(world: &mut World, at: impl Into<Vec3>, joint: impl Bundle) -> Entity {
    let cube = spawn_form(world, Form::Box, at, Rigidbody::default());
    world.add(cube, joint).unwrap();
    cube
}

#[test]
fn a_hinge_swings_about_its_anchor_and_stops_at_its_limit() {
    let mut world = empty();
    let hinge = HingeJoint::about(Vec3::Z).with_anchor(Vec3::X * -2.0).with_limits(-0.5, 0.1);
    let flap = cube(&mut world, [2.0, 0.0, 0.0], hinge);
    body(&mut world, flap).add_force(Vec3::Z * 5.0, ForceMode::Impulse);
    steps(&mut world, 150);
    assert_near(position(&world, flap), [2.0 * 0.5_f32.cos(), -2.0 * 0.5_f32.sin(), 0.0], 0.02);
    assert!(physics(&world).is_sleeping(flap));
}

#[test]
fn motors_keep_their_speed_as_far_as_their_force_allows() {
    let mut world = empty();
    let wheel = cube(
        &mut world,
        [0.0; 3],
        HingeJoint::about(Vec3::Y).with_motor(JointMotor::new(2.0, 50.0)),
    );
    let piston = |force| {
        SliderJoint::along(Vec3::Y).with_limits(-1.0, 1.5).with_motor(JointMotor::new(1.0, force))
    };
    let (strong, weak) = (
        cube(&mut world, [3.0, 0.0, 0.0], piston(99.0)),
        cube(&mut world, [6.0, 0.0, 0.0], piston(5.0)),
    );
    let creeping = cube(
        &mut world,
        [9.0, 0.0, 0.0],
        SliderJoint::along(Vec3::Z).with_motor(JointMotor::new(0.02, 99.0)),
    );
    steps(&mut world, 50);
    assert_near(body(&mut world, wheel).angular_velocity, Vec3::Y * 2.0, 0.01);
    assert_height(&world, strong, 1.0);
    steps(&mut world, 100);
    assert_near(position(&world, strong), [3.0, 1.5, 0.0], 0.01);
    assert_near(position(&world, weak), [6.0, -1.0, 0.0], 0.01);
    assert_near(position(&world, creeping), [9.0, 0.0, 0.06], 0.002);

    world.get_mut::<SliderJoint>(weak).unwrap().motor = Some(JointMotor::new(1.0, 99.0));
    steps(&mut world, 50);
    assert_height(&world, weak, 0.0);
}

#[test]
fn springs_stretch_by_their_load() {
    let mut world = empty();
    let mut rope = SpringJoint::new(20.0, 6.0);
    let taut = cube(&mut world, [0.0; 3], rope);
    rope.max_distance = 2.0;
    let slack = cube(&mut world, [3.0, 0.0, 0.0], rope);
    let strut = SliderJoint::along(Vec3::Y).with_spring(JointSpring::new(1.0, 20.0, 6.0));
    let strut = cube(&mut world, [6.0, 0.0, 0.0], strut);
    let door = HingeJoint::about(Vec3::Y).with_spring(JointSpring::new(0.7, 5.0, 1.2));
    let door = cube(&mut world, [9.0, 0.0, 0.0], door);
    steps(&mut world, 250);
    for (entity, rest) in [(taut, 0.0), (slack, -2.0), (strut, 1.0)] {
        assert_height(&world, entity, rest - 9.81 / 20.0);
    }
    assert_near(pose(&mut world, door).euler(), Vec3::Y * 0.7, 0.02);
}

#[test]
fn a_chain_of_ball_joints_keeps_its_length_and_a_limit_holds_its_link_out() {
    let (mut world, mut last) = (empty(), Entity::NULL);
    for link in 0..10 {
        let joint = BallJoint::default().with_anchor(Vec3::X * -0.5).connected_to(last);
        last = cube(&mut world, [link as f32 + 0.5, 0.0, 0.0], joint);
        body(&mut world, last).linear_damping = 1.5;
    }
    let mut stiff = BallJoint::default().with_anchor(Vec3::X * -1.0);
    stiff.swing_limit = Some(0.4);
    let stiff = cube(&mut world, [1.0, 0.0, 9.0], stiff);
    for _ in 0..400 {
        assert_eq!(events_of::<CollisionEvent>(&mut world, 1), [], "neighbours do not collide");
        assert!(position(&world, last).length() < 9.55);
    }
    assert_near(position(&world, last), [0.0, -9.5, 0.0], 0.3);
    assert_near(position(&world, stiff), [0.4_f32.cos(), -0.4_f32.sin(), 9.0], 0.03);
}

#[test]
fn a_sleeper_follows_the_body_that_it_is_fixed_to_and_falls_when_that_goes() {
    let mut world = empty();
    let crane = spawn_form(&mut world, Form::Box, [0.0, 5.0, 0.0], Rigidbody::kinematic());
    let load = cube(&mut world, [2.0, 5.0, 0.0], FixedJoint::default().connected_to(crane));
    for goal in [1.0, 2.0] {
        steps(&mut world, 50);
        assert!(physics(&world).is_sleeping(load));
        for _ in 0..50 {
            pose(&mut world, crane).position.z += STEP;
            steps(&mut world, 1);
        }
        assert_near(position(&world, load), [2.0, 5.0, goal], 0.01);
    }
    steps(&mut world, 50);
    world.destroy(crane);
    steps(&mut world, 50);
    assert!(position(&world, load).y < 1.0);
}

#[test]
fn a_joint_breaks_just_above_its_load_or_under_a_blow_and_can_be_mended() {
    let mut world = empty();
    let [holds, breaks] = [10.2, 9.4]
        .map(|it| cube(&mut world, [it * 9.0, 0.0, 0.0], FixedJoint::default().breaking_at(it)));
    let [event] = events_of::<JointBreakEvent>(&mut world, 50)[..] else { panic!("one is due") };
    assert_eq!((event.joint, event.connected), (breaks, None));
    assert!((event.force - 9.81).abs() < 0.2 && position(&world, breaks).y < -4.0, "{event:?}");
    assert_height(&world, holds, 0.0);

    body(&mut world, holds).add_force(Vec3::X * 0.5, ForceMode::Impulse);
    assert_eq!(events_of::<JointBreakEvent>(&mut world, 1)[0].joint, holds);

    let fallen = position(&world, breaks).y;
    world.get_mut::<FixedJoint>(breaks).unwrap().break_force = f32::INFINITY;
    world.set_enabled::<FixedJoint>(breaks, true).unwrap();
    steps(&mut world, 20);
    assert_height(&world, breaks, fallen);
}

#[test]
fn a_copy_or_a_teleported_body_takes_hold_where_it_is() {
    let mut world = empty();
    let sign = cube(&mut world, [0.0; 3], HingeJoint::about(Vec3::Y));
    steps(&mut world, 5);
    let copy = world.instantiate(sign).unwrap();
    pose(&mut world, copy).position.x = 5.0;
    teleport(&mut world, sign, Vec3::Z * 7.0, Quat::IDENTITY).unwrap();
    steps(&mut world, 20);
    assert_near(position(&world, copy), [5.0, 0.0, 0.0], 0.01);
    assert_near(position(&world, sign), [0.0, 0.0, 7.0], 0.01);
}

#[test]
fn an_impossible_joint_is_named_and_its_body_goes_on() {
    let cases = [
        (HingeJoint::about(Vec3::ZERO), "`axis` is not zero"),
        (HingeJoint::default().with_anchor(Vec3::NAN), "anchors are finite"),
        (HingeJoint::default().with_limits(1.0, 0.0), "limits are in order"),
        (HingeJoint::default().breaking_at(f32::NAN), "not negative"),
    ];
    for (joint, expected) in cases {
        let mut world = empty();
        let door = cube(&mut world, [0.0; 3], joint);
        let message = world.update(STEP).unwrap_err().to_string();
        assert!(
            message.contains(expected) && body(&mut world, door).linear_velocity.y < 0.0,
            "{message}"
        );
    }
    let mut world = empty();
    world.spawn((LocalTransform::IDENTITY, BoxCollider::default(), FixedJoint::default()));
    assert!(world.update(STEP).unwrap_err().to_string().contains("a `Rigidbody` for its joint"));
}
