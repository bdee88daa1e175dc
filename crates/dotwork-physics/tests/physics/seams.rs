//! Floors that are made of many parts, and walls that must not pass for seams.

use dotwork_ecs::{Blob, World};
use dotwork_graphics::{Mesh, PrimitiveShape};
use dotwork_physics::{MeshCollider, PhysicsMaterial, Rigidbody};
use dotwork_transform::LocalTransform;
use glam::Vec3;

use crate::support::*;

#[derive(Clone, Copy, Debug)]
enum Floor {
    Boxes,
    Hulls,
    CubeMeshes,
    Planes,
}

fn tiled(floor: Floor) -> World {
    let (mut world, cube) = (empty(), MeshCollider::new(mesh_of(PrimitiveShape::Cube)));
    for (x, z) in (-1..10).flat_map(|x| (-1..5).map(move |z| (x as f32, z as f32))) {
        let tile = LocalTransform::from_xyz(x, -0.5, z);
        match floor {
            Floor::Boxes => _ = block(&mut world, tile.position, Vec3::ONE),
            Floor::Hulls => _ = world.spawn((tile, cube.clone().into_convex())),
            Floor::CubeMeshes => _ = world.spawn((tile, cube.clone())),
            Floor::Planes => {}
        }
    }
    if let Floor::Planes = floor {
        let plane = MeshCollider::new(mesh_of(PrimitiveShape::Plane));
        world.spawn_batch(
            [0.0, 10.0].map(|x| (LocalTransform::from_xyz(x, 0.0, 0.0), plane.clone())),
        );
    }
    world
}

/// Drives a body along at 4 m/s, and gives where it ends and how high it ever was.
fn drive(world: &mut World, form: Form, heading: Vec3, count: usize) -> (Vec3, f32) {
    let mut upright = Rigidbody::default();
    upright.freeze_rotation = [form == Form::Capsule; 3];
    let driven = spawn_form(world, form, [0.0, 0.5, 0.1], upright);
    world.add(driven, PhysicsMaterial::new(0.0, 0.0)).unwrap();
    steps(world, 3);
    let mut highest = 0.0_f32;
    for _ in 0..count {
        let velocity = &mut body(world, driven).linear_velocity;
        *velocity = (heading * 4.0).with_y(velocity.y);
        steps(world, 1);
        highest = highest.max(position(world, driven).y);
    }
    let end = position(world, driven);
    world.destroy(driven);
    (end, highest)
}

#[test]
fn every_shape_crosses_every_kind_of_seam_as_it_would_one_slab() {
    for floor in [Floor::Boxes, Floor::Hulls, Floor::CubeMeshes, Floor::Planes] {
        let mut world = tiled(floor);
        for (form, heading) in
            FORMS.into_iter().flat_map(|it| [(it, Vec3::X), (it, Vec3::new(0.96, 0.0, 0.28))])
        {
            let (expected, _) = drive(&mut with_ground().0, form, heading, 60);
            let (end, highest) = drive(&mut world, form, heading, 60);
            assert!(
                end.abs_diff_eq(expected, 0.02) && highest < 0.503,
                "{form:?} on {floor:?} ends at {end}, not {expected}, and rose to {highest}"
            );
        }
    }
}

#[test]
fn a_kerb_and_a_wall_still_stop_a_box() {
    for height in [0.15, 3.0] {
        let mut world = tiled(Floor::Boxes);
        block(&mut world, [3.0, height / 2.0, 0.0], [1.0, height, 5.0]);
        let mut upright = Rigidbody::default().with_velocity(Vec3::X * 6.0);
        upright.freeze_rotation = [true; 3];
        let slider = spawn_form(&mut world, Form::Box, [0.95, 0.5, 0.1], upright);
        steps(&mut world, 40);
        assert_near(position(&world, slider), [2.0, 0.5, 0.1], 0.01);
    }
}

// A fast box would be inside so low a kerb after one step, and be pushed out upwards.
#[test]
fn a_kerb_of_two_centimetres_is_not_taken_for_a_seam() {
    let mut world = tiled(Floor::Boxes);
    block(&mut world, [3.0, 0.01, 0.0], [1.0, 0.02, 5.0]);
    let mut upright = Rigidbody::default();
    upright.freeze_rotation = [true; 3];
    let slider = spawn_form(&mut world, Form::Box, [1.7, 0.5, 0.1], upright);
    for _ in 0..60 {
        world.get_mut::<Rigidbody>(slider).unwrap().linear_velocity.x = 0.6;
        steps(&mut world, 1);
    }
    assert_near(position(&world, slider), [2.0, 0.5, 0.1], 0.01);
}

#[test]
fn a_box_slides_up_a_crease_in_a_mesh() {
    let profile = [(-2.0, 0.0), (2.0, 0.0), (12.0, 1.5)];
    let corners = profile.iter().flat_map(|&(x, y)| [-3.0, 3.0].map(|z| Vec3::new(x, y, z)));
    let ramp = Mesh::builder(corners.collect(), vec![0, 1, 2, 2, 1, 3, 2, 3, 4, 4, 3, 5]);
    let mut world = empty();
    world.spawn((LocalTransform::IDENTITY, MeshCollider::new(Blob::new(ramp.build().unwrap()))));
    let (end, _) = drive(&mut world, Form::Box, Vec3::X, 75);
    assert!(end.x > 5.7 && end.y > 1.0, "it ends at {end}");
}
