//! High speeds: caps, damping and continuous collision.

use dotwork_ecs::{Entity, World};
use dotwork_graphics::PrimitiveShape;
use dotwork_physics::{
    BoxCollider, CollisionEvent, MeshCollider, Phase, PhysicsMaterial, Rigidbody, TriggerEvent,
};
use dotwork_transform::{LocalTransform, PostTransformMatrix};
use glam::Vec3;

use crate::support::*;

fn bullet(world: &mut World, form: Form, at: [f32; 3], velocity: Vec3, continuous: bool) -> Entity {
    let mut flying = Rigidbody::default().without_gravity().with_velocity(velocity);
    flying.continuous = continuous;
    let bullet = spawn_form(world, form, at, flying);
    pose(world, bullet).scale = 0.2;
    bullet
}

fn thin_wall(world: &mut World, is_mesh: bool) -> Entity {
    let shape = (
        LocalTransform::from_xyz(10.3, 0.0, 0.0),
        PostTransformMatrix::from_scale(Vec3::new(0.05, 40.0, 40.0)),
    );
    match is_mesh {
        true => world.spawn((shape, MeshCollider::new(mesh_of(PrimitiveShape::Cube)))),
        false => world.spawn((shape, BoxCollider::default())),
    }
}

#[test]
fn speed_and_spin_have_no_cap() {
    let mut world = empty();
    let shot = bullet(&mut world, Form::Sphere, [0.0; 3], Vec3::X * 900.0, false);
    let spinning = body(&mut world, shot);
    (spinning.angular_velocity, spinning.angular_damping) = (Vec3::Y * 100.0, 0.0);
    steps(&mut world, 50);
    assert_near(position(&world, shot), Vec3::X * 900.0, 0.01);
    assert_near(body(&mut world, shot).angular_velocity, Vec3::Y * 100.0, 0.01);
}

#[test]
fn damping_takes_its_share_of_the_speed_in_each_step() {
    for (damping, distance) in [(5.0, 1.8), (10.0, 0.8), (50.0, 0.0), (80.0, 0.0)] {
        let mut world = empty();
        let puck = bullet(&mut world, Form::Sphere, [0.0; 3], Vec3::X * 10.0, false);
        body(&mut world, puck).linear_damping = damping;
        steps(&mut world, 150);
        assert_near(position(&world, puck), Vec3::X * distance, 0.005);
    }
}

#[test]
fn no_shape_passes_a_static_wall_and_no_continuous_one_passes_any() {
    let heavy = Rigidbody::new(1e5).without_gravity();
    for (form, speed) in FORMS.into_iter().flat_map(|form| [(form, 50.0), (form, 900.0)]) {
        for (owner, is_mesh) in [None, Some(Rigidbody::kinematic()), Some(heavy)]
            .into_iter()
            .flat_map(|it| [(it, false), (it, true)])
        {
            let mut world = empty();
            let wall = thin_wall(&mut world, is_mesh);
            owner.inspect(|&body| world.add(wall, body).unwrap());
            steps(&mut world, 30);
            let shot = bullet(&mut world, form, [0.0, 0.3, 0.0], Vec3::X * speed, owner.is_some());
            let events = events_of::<CollisionEvent>(&mut world, 15);
            let (end, case) =
                (position(&world, shot), format!("{form:?} at {speed}, {owner:?}, mesh {is_mesh}"));
            assert!(end.x < 10.3 && events[0].phase == Phase::Enter, "it is at {end}: {case}");
            assert!((events[0].point.x - 10.275).abs() < 0.05, "{:?}: {case}", events[0]);
        }
    }
}

#[test]
fn two_bullets_meet_head_on_and_a_near_miss_is_not_deflected() {
    for (form, offset) in FORMS.into_iter().flat_map(|form| [(form, 0.0), (form, 0.25)]) {
        let mut world = empty();
        let left = bullet(&mut world, form, [-7.0, 0.0, 0.0], Vec3::X * 200.0, true);
        let right = bullet(&mut world, form, [7.3, offset, 0.0], Vec3::X * -200.0, true);
        steps(&mut world, 5);
        match offset == 0.0 {
            // Upright capsules meet at one point, and tumble around each other.
            true if form == Form::Capsule => {
                assert!(body(&mut world, left).linear_velocity.x < 150.0)
            }
            true => assert!(position(&world, left).x < position(&world, right).x, "{form:?}"),
            false => assert_near(position(&world, left), [13.0, 0.0, 0.0], 1e-3),
        }
    }
}

#[test]
fn a_glancing_bullet_keeps_its_speed_along_the_wall_and_is_stopped_by_the_next() {
    let mut world = empty();
    let front = thin_wall(&mut world, false);
    let side = block(&mut world, [0.0, 0.0, 14.0], [40.0, 40.0, 0.05]);
    world.add(side, Rigidbody::kinematic()).unwrap();
    let shot = bullet(&mut world, Form::Sphere, [0.0; 3], Vec3::new(900.0, 0.0, 900.0), true);
    for smooth in [front, side, shot] {
        world.add(smooth, PhysicsMaterial::new(0.0, 0.0)).unwrap();
    }
    steps(&mut world, 4);
    assert_near(position(&world, shot), [10.175, 0.0, 13.875], 0.1);
}

#[test]
fn a_continuous_body_enters_and_leaves_a_trigger_that_it_crosses_in_one_step() {
    for form in FORMS {
        let mut world = empty();
        let gate = thin_wall(&mut world, false);
        world.get_mut::<BoxCollider>(gate).unwrap().is_trigger = true;
        let shot = bullet(&mut world, form, [0.0; 3], Vec3::X * 400.0, true);
        let events = events_of::<TriggerEvent>(&mut world, 5);
        assert_eq!(
            events.iter().map(|it| it.phase).collect::<Vec<_>>(),
            [Phase::Enter, Phase::Exit]
        );
        assert_near(position(&world, shot), Vec3::X * 40.0, 1e-3);
    }
}
