//! Mesh and convex colliders.

use dotwork_ecs::Blob;
use dotwork_graphics::{Mesh, PrimitiveShape, RenderMesh};
use dotwork_physics::{MeshCollider, Phase, Rigidbody, TriggerEvent};
use dotwork_transform::{LocalTransform, PostTransformMatrix};
use glam::Vec3;

use crate::support::*;

#[test]
fn every_shape_comes_to_rest_on_a_stretched_and_mirrored_mesh() {
    let mut world = empty();
    let stretch = PostTransformMatrix::from_scale(Vec3::new(-30.0, 2.0, 10.0));
    world.spawn((
        LocalTransform::IDENTITY,
        stretch,
        MeshCollider::new(mesh_of(PrimitiveShape::Cube)),
    ));
    let at = |form: Form| [form as u8 as f32 * 3.0 - 5.0, 3.0, 0.3];
    let bodies = FORMS.map(|form| spawn_form(&mut world, form, at(form), Rigidbody::default()));
    steps(&mut world, 100);
    for body in bodies {
        assert_height(&world, body, 1.5);
        assert!(physics(&world).is_sleeping(body));
    }
    let hit = physics(&world).raycast(Vec3::new(12.0, 5.0, 1.0), Vec3::NEG_Y, 9.0).unwrap();
    assert_near(hit.point, [12.0, 1.0, 1.0], 1e-4);
    assert_near(hit.normal, Vec3::Y, 1e-4);
    assert_eq!(physics(&world).raycast(Vec3::X * 12.0, Vec3::Y, 9.0), None, "backs are not hit");
}

#[test]
fn a_collider_without_a_mesh_follows_the_one_that_is_drawn() {
    let mut world = empty();
    let floor = world.spawn((LocalTransform::IDENTITY, MeshCollider::default()));
    world.set_shared(floor, RenderMesh(mesh_of(PrimitiveShape::Cube))).unwrap();
    let ball = spawn_form(&mut world, Form::Sphere, [0.0, 1.0, 0.0], Rigidbody::default());
    steps(&mut world, 60);
    assert_height(&world, ball, 1.0);
    world.set_shared(floor, RenderMesh(mesh_of(PrimitiveShape::Plane))).unwrap();
    steps(&mut world, 60);
    assert_height(&world, ball, 0.5);
}

#[test]
fn a_concave_mesh_holds_what_its_hull_would_keep_out() {
    let rim =
        [[-2.0, -2.0], [2.0, -2.0], [2.0, 2.0], [-2.0, 2.0]].map(|[x, z]| Vec3::new(x, 2.0, z));
    let funnel =
        Mesh::builder([&rim[..], &[Vec3::ZERO]].concat(), vec![1, 0, 4, 2, 1, 4, 3, 2, 4, 0, 3, 4]);
    let funnel = MeshCollider::new(Blob::new(funnel.build().unwrap()));
    for (collider, height) in [(funnel.clone(), 0.5 * 2.0_f32.sqrt()), (funnel.into_convex(), 2.5)]
    {
        let mut world = empty();
        world.spawn((LocalTransform::IDENTITY, collider));
        let ball = spawn_form(&mut world, Form::Sphere, [0.2, 3.0, 0.1], Rigidbody::default());
        steps(&mut world, 200);
        assert_height(&world, ball, height);
    }
}

#[test]
fn dynamic_bodies_and_triggers_use_the_hull_even_of_a_flat_mesh() {
    let (mut world, _) = with_ground();
    let sheet = dropped(&mut world, 1.0, MeshCollider::new(mesh_of(PrimitiveShape::Plane)));
    let zone = MeshCollider::new(mesh_of(PrimitiveShape::Cube)).into_trigger();
    world.spawn((LocalTransform::from_scale(30.0), zone));
    let phases = events_of::<TriggerEvent>(&mut world, 60).into_iter().map(|it| it.phase);
    assert!(phases.eq([Phase::Enter].into_iter().chain([Phase::Stay; 59])));
    assert_height(&world, sheet, 0.0);
}

#[test]
fn a_kinematic_mesh_carries_a_load() {
    let mut world = empty();
    let deck = MeshCollider::new(mesh_of(PrimitiveShape::Plane));
    let lift = world.spawn((LocalTransform::IDENTITY, Rigidbody::kinematic(), deck));
    let load = spawn_form(&mut world, Form::Box, [0.3, 0.5, 0.2], Rigidbody::default());
    steps(&mut world, 50);
    for _ in 0..50 {
        pose(&mut world, lift).position.y += STEP;
        steps(&mut world, 1);
    }
    assert_near(position(&world, load), [0.3, 1.5, 0.2], 0.02);
}

#[test]
fn an_empty_or_flattened_mesh_touches_nothing() {
    let mut world = empty();
    for convex in [false, true] {
        for (mesh, scale) in [(Blob::default(), 1.0), (mesh_of(PrimitiveShape::Cube), 0.0)] {
            let mut collider = MeshCollider::new(mesh);
            collider.convex = convex;
            world.spawn((LocalTransform::from_scale(scale), collider));
        }
    }
    let ball = spawn_form(&mut world, Form::Sphere, Vec3::Y, Rigidbody::default());
    steps(&mut world, 50);
    assert!(position(&world, ball).y < -3.0);
}

#[test]
fn a_game_without_mesh_colliders_may_have_its_own_render_mesh() {
    #[derive(dotwork_ecs::Component)]
    struct RenderMesh(u32);

    let (mut world, _) = with_ground();
    let cube = spawn_form(&mut world, Form::Box, Vec3::Y, Rigidbody::default());
    steps(&mut world, 1);
    world.add(cube, RenderMesh(7)).unwrap();
    steps(&mut world, 30);
    assert_eq!(world.get::<RenderMesh>(cube).unwrap().0, 7);
    assert_height(&world, cube, 0.5);
}
