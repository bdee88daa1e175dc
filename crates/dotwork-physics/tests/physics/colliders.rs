//! Shapes, their scale and owners, materials and rays.

use dotwork_physics::{
    Axis, BoxCollider, CapsuleCollider, Physics, PhysicsMaterial, Rigidbody, SphereCollider,
};
use dotwork_transform::{Hierarchy, LocalTransform, PostTransformMatrix};
use glam::Vec3;

use crate::support::*;

#[test]
fn each_shape_rests_at_the_height_that_its_size_and_scale_give() {
    let (mut world, _) = with_ground();
    let resting = [
        (dropped(&mut world, 4.0, BoxCollider::new(Vec3::new(4.0, 1.0, 4.0))), 1.5),
        (dropped(&mut world, 4.0, BoxCollider::default().with_center(Vec3::Y * -0.25)), 2.25),
        (dropped(&mut world, 4.0, SphereCollider::default()), 1.5),
        (dropped(&mut world, 4.0, CapsuleCollider::default()), 3.0),
        (dropped(&mut world, 4.0, CapsuleCollider::new(0.25, 4.0).along(Axis::X)), 0.75),
    ];
    for (place, (entity, _)) in resting.into_iter().enumerate() {
        world.get_mut::<LocalTransform>(entity).unwrap().position.z = place as f32 * 7.0 - 14.0;
        world.add(entity, PostTransformMatrix::from_scale(Vec3::new(-1.0, 3.0, 2.0))).unwrap();
    }
    steps(&mut world, 80);
    resting.into_iter().for_each(|(entity, height)| assert_height(&world, entity, height));
}

#[test]
fn colliders_on_descendants_belong_to_the_body_until_they_are_detached() {
    let (mut world, _) = with_ground();
    let table = dropped(&mut world, 3.0, BoxCollider::default());
    let leg = world.spawn((LocalTransform::from_xyz(0.0, -1.0, 0.0), BoxCollider::default()));
    world.set_parent(leg, table).unwrap();
    steps(&mut world, 200);
    assert_height(&world, table, 1.5);

    world.add(leg, LocalTransform::from_xyz(9.0, 9.0, 0.0)).unwrap();
    world.set_parent(leg, None).unwrap();
    steps(&mut world, 50);
    assert_height(&world, table, 0.5);
    assert_height(&world, leg, 9.0);
}

#[test]
fn a_sleeper_falls_when_its_support_moves_shrinks_or_goes() {
    for change in 0..5 {
        let (mut world, _) = with_ground();
        let support =
            world.spawn((LocalTransform::from_xyz(0.0, 2.0, 0.0), BoxCollider::default()));
        let cube = dropped(&mut world, 3.0, BoxCollider::default());
        steps(&mut world, 150);
        assert_height(&world, cube, 3.0);
        match change {
            0 => world.get_mut::<LocalTransform>(support).unwrap().position.x = 5.0,
            1 => world.get_mut::<BoxCollider>(support).unwrap().size.y = 0.2,
            2 => world.get_mut::<BoxCollider>(support).unwrap().is_trigger = true,
            3 => world.set_enabled::<BoxCollider>(support, false).unwrap(),
            _ => assert!(world.destroy(support)),
        }
        steps(&mut world, 60);
        assert_height(&world, cube, if change == 1 { 2.6 } else { 0.5 });
    }
}

#[test]
fn a_collider_is_static_without_its_body() {
    let (mut world, _) = with_ground();
    let cube = dropped(&mut world, 5.0, BoxCollider::default());
    steps(&mut world, 10);
    let height = position(&world, cube).y;
    world.remove::<Rigidbody>(cube);
    let ball = dropped(&mut world, 7.0, SphereCollider::default());
    steps(&mut world, 60);
    assert_height(&world, ball, height + 1.0);
}

#[test]
fn materials_decide_how_bodies_slide_and_rebound() {
    let (mut world, ground) = with_ground();
    let slider = dropped(&mut world, 0.5, BoxCollider::default());
    body(&mut world, slider).linear_velocity = Vec3::X * 3.0;
    steps(&mut world, 50);
    assert_near(position(&world, slider), [9.0 / (2.0 * 0.6 * 9.81), 0.5, 0.0], 0.05);

    let rubber = PhysicsMaterial::new(0.0, 0.5);
    world.add(ground, rubber).unwrap();
    let ball = dropped(&mut world, 4.5, (SphereCollider::default(), rubber));
    world.destroy(slider);
    steps(&mut world, 69);
    assert_near(position(&world, ball), [0.0, 1.5, 0.0], 0.15);
}

#[test]
fn a_ray_meets_the_first_solid_collider_that_it_enters() {
    let (mut world, ground) = with_ground();
    world.spawn((LocalTransform::from_xyz(0.0, 2.0, 0.0), BoxCollider::default().into_trigger()));
    let caster = dropped(&mut world, 5.0, SphereCollider::default());
    steps(&mut world, 1);
    let physics = world.resource::<Physics>();
    let hit = physics.raycast(Vec3::Y * 5.0, Vec3::NEG_Y * 3.0, f32::INFINITY).unwrap();
    assert_eq!((hit.party.collider, hit.party.body, hit.distance), (ground, None, 5.0));
    assert_eq!((hit.point, hit.normal), (Vec3::ZERO, Vec3::Y));
    assert_eq!(physics.raycast(Vec3::Y, Vec3::Y, 9.0).unwrap().party.body, Some(caster));
    assert_eq!(physics.raycast(Vec3::Y, Vec3::Y, 3.0), None);
    assert_eq!(physics.raycast(Vec3::Y, Vec3::ZERO, 9.0), None);
}
