//! Kinematic motion, teleports, entities that come back, and interpolation.

use dotwork_ecs::{Group, IntoSystem, Query, Time, With, World};
use dotwork_physics::{BoxCollider, CollisionEvent, Phase, Rigidbody, TriggerEvent, teleport};
use dotwork_transform::{Hierarchy, LocalToWorld, LocalTransform};
use glam::{Quat, Vec3};

use crate::support::*;

#[test]
fn a_lift_that_is_moved_in_update_does_not_toss_its_load() {
    fn raise(time: Time, mut lifts: Query<(&mut LocalTransform, &Rigidbody), With<BoxCollider>>) {
        let lifts = lifts.iter_mut().filter(|(_, body)| body.is_kinematic);
        lifts.for_each(|(pose, _)| pose.position.y += 2.0 * time.delta());
    }

    for (form, rate) in FORMS.into_iter().flat_map(|it| [(it, 30), (it, 60), (it, 144)]) {
        let mut world = empty();
        let lift = spawn_form(&mut world, Form::Box, [0.0, -0.5, 0.0], Rigidbody::kinematic());
        let load = spawn_form(&mut world, form, [0.0, 0.5, 0.0], Rigidbody::default());
        steps(&mut world, 40);
        world.add_system(raise);
        for frame in 0..rate {
            world.update(1.0 / rate as f32).unwrap();
            let speed = body(&mut world, load).linear_velocity.y;
            assert!(
                speed < 2.05 && (frame < rate / 4 || speed > 1.95),
                "{form:?} at {rate}: {speed}"
            );
        }
        let lag = position(&world, lift).y + 1.0 - position(&world, load).y;
        assert!((0.0..2.0 / rate as f32 + 0.045).contains(&lag), "{lag}");
    }
}

#[test]
fn a_body_that_jumps_pushes_nothing_and_one_that_comes_back_is_new() {
    for (form, is_reactivated) in FORMS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let (mut world, _) = with_ground();
        let pusher = spawn_form(&mut world, form, [-0.8, 0.5, 0.0], Rigidbody::kinematic());
        let neighbour = spawn_form(&mut world, Form::Box, [0.2, 0.5, 0.0], Rigidbody::default());
        steps(&mut world, 10);
        let before = position(&world, neighbour);
        if is_reactivated {
            world.set_entity_enabled(pusher, false).unwrap();
            pose(&mut world, pusher).position.x = 50.0;
            world.set_entity_enabled(pusher, true).unwrap();
        } else {
            teleport(&mut world, pusher, Vec3::X * 50.0, Quat::IDENTITY).unwrap();
        }
        steps(&mut world, 1);
        assert_eq!(body(&mut world, pusher).linear_velocity, Vec3::ZERO);
        steps(&mut world, 10);
        assert_near(position(&world, neighbour), before, 0.005);
    }

    let (mut world, _) = with_ground();
    let cube = dropped(&mut world, 0.5, BoxCollider::default());
    events_of::<CollisionEvent>(&mut world, 50);
    [false, true].into_iter().for_each(|it| world.set_entity_enabled(cube, it).unwrap());
    let events = events_of::<CollisionEvent>(&mut world, 1);
    assert_eq!(events.iter().map(|it| it.phase).collect::<Vec<_>>(), [Phase::Exit, Phase::Enter]);
}

#[test]
fn a_kinematic_child_of_a_fast_body_is_where_its_entity_is() {
    for form in FORMS {
        let mut world = empty();
        let flying = Rigidbody::default().without_gravity().with_velocity(Vec3::X * 100.0);
        let ship = world.spawn((LocalTransform::IDENTITY, flying));
        let turret = spawn_form(&mut world, form, [0.0, 2.0, 0.0], Rigidbody::kinematic());
        world.set_parent(turret, ship).unwrap();
        world.spawn((
            LocalTransform::from_xyz(10.0, 2.0, 0.0),
            BoxCollider::default().into_trigger(),
        ));
        // A step reports overlaps as they were when it began.
        assert_eq!(events_of::<TriggerEvent>(&mut world, 5), []);
        let hit = physics(&world).raycast(position(&world, turret).with_y(9.0), Vec3::NEG_Y, 9.0);
        assert_eq!(hit.unwrap().party.collider, turret);
        assert_eq!(events_of::<TriggerEvent>(&mut world, 1)[0].phase, Phase::Enter);
        assert_near(body(&mut world, turret).linear_velocity, Vec3::X * 100.0, 0.01);
    }
}

#[test]
fn both_bodies_hear_all_of_a_collider_that_passes_between_them_in_a_trigger() {
    for form in FORMS {
        let mut world = empty();
        world.spawn((LocalTransform::IDENTITY, BoxCollider::default().into_trigger()));
        let [first, second] =
            [(); 2].map(|()| world.spawn((LocalTransform::IDENTITY, Rigidbody::kinematic())));
        let (part, mut events) = (world.spawn(LocalTransform::IDENTITY), Vec::new());
        give_form(&mut world, part, form);
        for owner in [Some(first), Some(second), None] {
            world.set_parent(part, owner).unwrap();
            events.extend(events_of::<TriggerEvent>(&mut world, 3));
        }
        let seen =
            events.iter().filter(|it| it.phase != Phase::Stay).map(|it| (it.phase, it.other.body));
        let expected =
            [first, second].map(|it| [(Phase::Enter, Some(it)), (Phase::Exit, Some(it))]);
        assert_eq!(seen.collect::<Vec<_>>(), expected.concat());
    }
}

#[test]
fn interpolation_draws_a_body_and_its_children_evenly_and_changes_nothing_else() {
    let [(plain, uneven), (smooth, even)] = [false, true].map(|interpolate| {
        let mut world = empty();
        let mut flying = Rigidbody::default().without_gravity().with_velocity(Vec3::X * 3.0);
        flying.interpolate = interpolate;
        let ship = world.spawn((LocalTransform::IDENTITY, LocalToWorld::IDENTITY, flying));
        let mast = world.spawn((LocalTransform::from_xyz(0.0, 1.0, 0.0), LocalToWorld::IDENTITY));
        world.set_parent(mast, ship).unwrap();
        let check = move |world: &mut World| {
            let matrix = world.get::<LocalToWorld>(ship).unwrap().position();
            assert_eq!(
                matrix,
                position(world, ship),
                "the next frame's systems see the true place"
            );
        };
        world.add_system(check.in_group(Group::INITIALIZATION));
        let drawn = (0..30).map(|_| {
            world.update(1.0 / 144.0).unwrap();
            world.get::<LocalToWorld>(mast).unwrap().position().x
        });
        let drawn: Vec<f32> = drawn.skip(5).collect();
        (
            position(&world, ship),
            drawn.windows(2).map(|it| (it[1] - it[0]) * 144.0).collect::<Vec<_>>(),
        )
    });
    assert_eq!(plain, smooth);
    assert!(
        uneven.contains(&0.0) && even.iter().all(|speed| (speed - 3.0).abs() < 0.01),
        "{even:?}"
    );
}
