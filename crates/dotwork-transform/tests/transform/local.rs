//! `LocalTransform` and the rotation functions, against glam and plain geometry.

use std::f32::consts::FRAC_PI_2;

use dotwork_transform::{LocalToWorld, LocalTransform, PostTransformMatrix, math};
use glam::{EulerRot, Mat4, Quat, Vec3};

use crate::support::{Dice, assert_near, assert_same_matrix, assert_same_rotation};

#[test]
fn a_quarter_turn_about_y_takes_forward_to_right() {
    let mut transform = LocalTransform::IDENTITY;
    transform.rotate_y(FRAC_PI_2);
    assert_near(transform.forward(), Vec3::X);
    assert_near(transform.right(), Vec3::NEG_Z);
    assert_near(transform.up(), Vec3::Y);
}

#[test]
fn turns_are_about_the_local_axes() {
    let mut dice = Dice::new(7);
    for _ in 0..100 {
        let (mut transform, angle, turn) = (dice.transform(), dice.within(10.0), dice.rotation());
        let expected = transform.rotation
            * Quat::from_rotation_x(angle)
            * Quat::from_rotation_y(angle)
            * Quat::from_rotation_z(angle)
            * turn;
        transform.rotate_x(angle);
        transform.rotate_y(angle);
        transform.rotate_z(angle);
        transform.rotate(turn);
        assert_same_rotation(transform.rotation, expected);
    }
}

#[test]
fn a_million_frames_of_turning_keep_length_axis_and_pace() {
    let step = 0.104_719_76_f32;
    let start = LocalTransform::from_euler(Vec3::new(0.3, 1.0, -0.7));
    let mut transform = start;
    (0..1_000_000).for_each(|_| transform.rotate_y(step));
    assert!((transform.rotation.length() - 1.0).abs() < 3e-7);
    let total = (f64::from(step) * 1e6 % std::f64::consts::TAU) as f32;
    let expected = start.rotation * Quat::from_rotation_y(total);
    assert!(math::angle_between(transform.rotation, expected) < 0.02);
    assert!(transform.up().abs_diff_eq(start.up(), 2e-3), "{} {}", transform.up(), start.up());
}

#[test]
fn turning_mends_a_rotation_of_the_wrong_length() {
    for length in [0.01, 0.7, 3.0, 100.0] {
        let mut transform = LocalTransform::from_rotation(Quat::IDENTITY * length);
        (0..20).for_each(|_| transform.rotate_y(0.1));
        assert_same_rotation(transform.rotation, Quat::from_rotation_y(2.0));
    }
}

#[test]
fn euler_angles_apply_z_then_x_then_y_and_come_back() {
    let mut dice = Dice::new(8);
    for _ in 0..500 {
        let angles = dice.vector(1.0) * Vec3::new(1.5, 3.1, 3.1);
        let transform = LocalTransform::from_euler(angles);
        let expected = Quat::from_euler(EulerRot::YXZ, angles.y, angles.x, angles.z);
        assert_same_rotation(transform.rotation, expected);
        assert_near(transform.euler(), angles);
        assert_near(math::to_euler(-transform.rotation), angles);
    }
}

#[test]
fn euler_angles_at_the_poles_give_the_same_rotation() {
    for pitch in [FRAC_PI_2, -FRAC_PI_2, FRAC_PI_2 - 1e-5, 1e-3 - FRAC_PI_2] {
        let rotation = math::euler(Vec3::new(pitch, 0.9, 0.4));
        assert_same_rotation(math::euler(math::to_euler(rotation)), rotation);
    }
    let straight_down = math::euler(Vec3::new(FRAC_PI_2, 0.9, 0.0));
    assert_near(math::to_euler(straight_down), Vec3::new(FRAC_PI_2, 0.9, 0.0));
}

#[test]
fn look_rotation_faces_forward_at_any_length() {
    let mut dice = Dice::new(9);
    for length in [1e-30, 1.0, 1e30] {
        let rotation = dice.rotation();
        let leaning_up = rotation * Vec3::new(0.0, 1.0, 0.5);
        let looked = math::look_rotation(rotation * Vec3::Z * length, leaning_up * length);
        assert_same_rotation(looked, rotation);
    }
}

#[test]
fn look_rotation_is_a_unit_quaternion_whatever_it_is_given() {
    let nearly_up = Vec3::new(2e-5, 1.0, 0.0);
    let vectors =
        [Vec3::ZERO, Vec3::Y, Vec3::NEG_Y, Vec3::ONE, Vec3::NAN, Vec3::INFINITY, nearly_up];
    for (forward, up) in vectors.into_iter().flat_map(|a| vectors.map(|b| (a, b))) {
        let rotation = math::look_rotation(forward, up);
        assert!(rotation.is_normalized(), "{forward} and {up} gave {rotation}");
        assert_near(rotation * Vec3::Z, forward.try_normalize().unwrap_or(Vec3::Z));
    }
}

#[test]
fn looking_at_its_own_position_changes_nothing() {
    let transform = Dice::new(10).transform();
    assert_eq!(transform.looking_at(transform.position, Vec3::Y), transform);
    assert_near(transform.looking_at(transform.position + Vec3::X, Vec3::Y).forward(), Vec3::X);
}

#[test]
fn points_and_transforms_map_as_their_matrices_do() {
    let mut dice = Dice::new(11);
    for _ in 0..100 {
        let (a, b, point) = (dice.transform(), dice.transform(), dice.vector(3.0));
        let matrix =
            Mat4::from_scale_rotation_translation(Vec3::splat(a.scale), a.rotation, a.position);
        assert_same_matrix(a.to_matrix(), matrix);
        assert_same_matrix(a.to_inverse_matrix(), matrix.inverse());
        assert_near(a.transform_point(point), matrix.transform_point3(point));
        assert_near(a.inverse_transform_point(a.transform_point(point)), point);
        assert_same_matrix(a.compose(&b).to_matrix(), matrix * b.to_matrix());
        assert_same_matrix(a.compose(&b).relative_to(&a).to_matrix(), b.to_matrix());
        assert_same_matrix(math::mul_matrices(&matrix, &b.to_matrix()), matrix * b.to_matrix());

        let world = LocalToWorld::from(a);
        assert_near(world.transform_point(point), a.transform_point(point));
        assert_near(world.inverse_transform_point(a.transform_point(point)).unwrap(), point);
        assert_near(world.forward(), a.forward());
        assert_near(world.scale(), Vec3::splat(a.scale));
        assert_same_rotation(world.rotation(), a.rotation);
    }
    assert_eq!(math::affine_inverse(&LocalTransform::from_scale(0.0).to_matrix()), None);
}

#[test]
fn decomposing_loses_nothing() {
    let mut dice = Dice::new(12);
    for _ in 0..100 {
        for scale in [2.0, -0.5, 0.0] {
            let matrix = dice.transform().with_scale(scale).to_matrix();
            let (transform, rest) = LocalTransform::decompose(matrix);
            assert_eq!(rest, None);
            assert_same_matrix(transform.to_matrix(), matrix);
        }
        for scale in [dice.vector(3.0), Vec3::new(1.0, 0.0, 2.0)] {
            let stretch = PostTransformMatrix::from_scale(scale).0;
            let sheared = dice.transform().to_matrix() * stretch * dice.transform().to_matrix();
            let (transform, rest) = LocalTransform::decompose(sheared);
            assert_same_matrix(transform.to_matrix() * rest.unwrap().0, sheared);
        }
    }
}

#[test]
fn interpolation_takes_the_short_way_at_an_even_pace() {
    let mut dice = Dice::new(13);
    for _ in 0..100 {
        let (from, to) = (dice.transform(), dice.transform());
        let angle = math::angle_between(from.rotation, to.rotation);
        let quarter = from.interpolate(&to, 0.25);
        assert!((math::angle_between(from.rotation, quarter.rotation) - angle * 0.25).abs() < 1e-5);
        assert!((math::angle_between(quarter.rotation, to.rotation) - angle * 0.75).abs() < 1e-5);
        assert_near(quarter.position, from.position.lerp(to.position, 0.25));
        let stepped = math::rotate_towards(from.rotation, to.rotation, angle * 0.25);
        assert_same_rotation(stepped, quarter.rotation);
        assert_eq!(math::rotate_towards(from.rotation, to.rotation, 4.0), to.rotation);
        assert_same_rotation(math::slerp(to.rotation, to.rotation, 0.5), to.rotation);
    }
}

#[test]
fn orbiting_moves_and_turns() {
    let mut transform = LocalTransform::from_xyz(1.0, 0.0, 2.0);
    transform.rotate_around(Vec3::X, math::axis_angle(Vec3::Y, FRAC_PI_2));
    assert_near(transform.position, Vec3::new(3.0, 0.0, 0.0));
    assert_near(transform.forward(), Vec3::X);
}
