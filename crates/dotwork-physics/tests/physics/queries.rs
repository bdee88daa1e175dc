//! Rays, casts, overlaps, nearest points and debug lines.

use dotwork_ecs::{Component, Entity, Query, Random, Res, Scheduler, World};
use dotwork_physics::{
    BoxCollider, DebugKind, DebugOptions, HingeJoint, HitFilter, Layer, LayerMask, Physics,
    QueryShape, RayHit, Rigidbody,
};
use dotwork_transform::LocalTransform;
use glam::{Quat, Vec3};

use crate::support::*;

/// A trigger at 2 m along X, and then each form at 4, 6, 8 and 10 m, on layers 1 to 4.
fn range() -> (World, Entity, [Entity; 4]) {
    let mut world = empty();
    let gate = world
        .spawn((LocalTransform::from_xyz(2.0, 0.0, 0.0), BoxCollider::default().into_trigger()));
    let targets = FORMS.map(|form| {
        let at = LocalTransform::from_xyz(4.0 + 2.0 * form as u8 as f32, 0.0, 0.0);
        let target = world.spawn((at, Layer::new(form as u8 + 1)));
        give_form(&mut world, target, form);
        target
    });
    steps(&mut world, 1);
    (world, gate, targets)
}

fn colliders(hits: &[RayHit]) -> Vec<Entity> {
    hits.iter().map(|hit| hit.party.collider).collect()
}

#[test]
fn filters_choose_by_trigger_layer_and_entity() {
    let (world, gate, targets) = range();
    let all_along = |filter| {
        let mut hits = Vec::new();
        physics(&world).cast_ray_all(Vec3::ZERO, Vec3::X, 99.0, filter, &mut hits);
        assert_eq!(
            physics(&world).cast_ray(Vec3::ZERO, Vec3::X, 99.0, filter),
            hits.first().copied()
        );
        assert_eq!(
            physics(&world).is_line_clear(Vec3::ZERO, Vec3::X * 99.0, filter),
            hits.is_empty()
        );
        colliders(&hits)
    };
    assert_eq!(all_along(HitFilter::SOLIDS), targets);
    assert_eq!(all_along(HitFilter::TRIGGERS), [gate]);
    assert_eq!(all_along(HitFilter::ALL.on_layers(LayerMask::of(&[0, 3]))), [gate, targets[2]]);
    assert_eq!(all_along(HitFilter::SOLIDS.ignoring(targets[0])), targets[1..]);
    assert_eq!(all_along(HitFilter::ALL.on_layers(LayerMask::NONE)), []);
}

#[test]
fn each_shape_is_cast_against_each_collider() {
    let (world, _, targets) = range();
    let shapes = [
        QueryShape::sphere(Vec3::ZERO, 0.25),
        QueryShape::cuboid(Vec3::ZERO, Vec3::splat(0.5), Quat::IDENTITY),
        QueryShape::capsule(Vec3::Y, Vec3::NEG_Y, 0.25),
    ];
    for shape in shapes {
        let mut hits = Vec::new();
        physics(&world).cast_shape_all(&shape, Vec3::X * 7.0, 99.0, HitFilter::SOLIDS, &mut hits);
        assert_eq!(colliders(&hits), targets);
        for (hit, face) in hits.iter().zip([3.5, 5.5, 7.7, 9.5]) {
            assert!(
                (hit.distance - (face - 0.25)).abs() < 2e-3 && (hit.point.x - face).abs() < 2e-3,
                "{hit:?}"
            );
            assert_near(hit.normal, Vec3::NEG_X, 0.02);
        }
        assert_eq!(
            physics(&world).cast_shape(&shape, Vec3::X, 99.0, HitFilter::SOLIDS),
            Some(hits[0])
        );
        assert_eq!(physics(&world).cast_shape(&shape, Vec3::X, 3.2, HitFilter::SOLIDS), None);
    }
}

#[test]
fn overlaps_and_nearest_points_use_the_true_shapes() {
    let (world, gate, targets) = range();
    let (physics, mut found) = (physics(&world), Vec::new());
    // It reaches into the sphere's bounds, but not into the sphere.
    let beam = QueryShape::capsule(Vec3::new(0.0, 0.45, 0.45), Vec3::new(7.0, 0.45, 0.45), 0.01);
    physics.overlap(&beam, HitFilter::ALL, &mut found);
    assert_eq!(found.iter().map(|it| it.collider).collect::<Vec<_>>(), [gate, targets[0]]);
    assert!(physics.overlaps_any(&beam, HitFilter::SOLIDS));
    assert!(!physics.overlaps_any(&beam, HitFilter::SOLIDS.ignoring(targets[0])));

    let nearest = physics.nearest_point(Vec3::new(6.0, 1.5, 0.0), 9.0, HitFilter::SOLIDS).unwrap();
    assert_eq!(
        (nearest.party.collider, nearest.distance, nearest.normal),
        (targets[1], 1.0, Vec3::Y)
    );
    assert_eq!(physics.nearest_point(Vec3::new(6.0, 1.5, 0.0), 0.9, HitFilter::SOLIDS), None);
    assert_eq!(physics.nearest_point(Vec3::X * 4.1, 0.0, HitFilter::SOLIDS).unwrap().distance, 0.0);
}

#[test]
fn impossible_arguments_find_nothing() {
    let (world, ..) = range();
    let (physics, all) = (physics(&world), HitFilter::ALL);
    assert_eq!(physics.cast_ray(Vec3::NAN, Vec3::X, 9.0, all), None);
    assert_eq!(physics.cast_ray(Vec3::ZERO, Vec3::X, f32::NAN, all), None);
    assert_eq!(physics.nearest_point(Vec3::INFINITY, 9.0, all), None);
    for radius in [-1.0, f32::NAN, f32::INFINITY] {
        let shape = QueryShape::sphere(Vec3::X * 4.0, radius);
        assert!(
            !physics.overlaps_any(&shape, all)
                && physics.cast_shape(&shape, Vec3::X, 9.0, all).is_none()
        );
    }
}

#[test]
fn a_tie_goes_to_the_lowest_entity_however_the_colliders_arrived() {
    let mut world = empty();
    let twins: Vec<Entity> =
        (0..40).map(|n| block(&mut world, [n as f32, 0.0, 9.0], Vec3::ONE)).collect();
    for (arrived, &twin) in twins.iter().enumerate().rev() {
        pose(&mut world, twin).position = Vec3::Z * 5.0;
        steps(&mut world, 1);
        let mut hits = Vec::new();
        physics(&world).cast_ray_all(Vec3::ZERO, Vec3::Z, 6.0, HitFilter::SOLIDS, &mut hits);
        assert_eq!(colliders(&hits), twins[arrived..]);
        assert_eq!(physics(&world).raycast(Vec3::ZERO, Vec3::Z, 6.0).unwrap().party.collider, twin);
    }
}

#[test]
fn rays_see_moves_additions_and_removals_while_time_stands_still() {
    let (mut world, _, targets) = range();
    world.set_time_scale(0.0);
    let first = |world: &mut World| {
        steps(world, 1);
        physics(world).raycast(Vec3::ZERO, Vec3::X, 99.0).unwrap().party.collider
    };
    pose(&mut world, targets[0]).position.y = 5.0;
    assert_eq!(first(&mut world), targets[1]);
    let door = spawn_form(&mut world, Form::Box, [3.0, 0.0, 0.0], Rigidbody::kinematic());
    assert_eq!(first(&mut world), door);
    pose(&mut world, door).position.y = 5.0;
    world.destroy(targets[1]);
    assert_eq!(first(&mut world), targets[2]);
}

#[test]
fn a_scheduled_parallel_job_sees_what_the_host_does() {
    #[derive(Component)]
    struct Sight(Vec3, Option<Entity>);

    fn look(sights: Query<&mut Sight>, physics: Res<Physics>) {
        sights.grain(128).with(physics).schedule_parallel(|sight, physics| {
            sight.1 = physics.raycast(sight.0, Vec3::NEG_Y, 9.0).map(|hit| hit.party.collider);
        });
    }

    let ((mut world, ..), mut random) = (range(), Random::new(3));
    world.set_scheduler(Scheduler::with_workers(3));
    let above = |_| Sight(random.vec3(Vec3::new(3.0, 2.0, -0.6), Vec3::new(11.0, 3.0, 0.6)), None);
    let sights = world.spawn_batch((0..2000).map(above));
    world.add_system(look);
    steps(&mut world, 2);
    let mut hits = 0;
    for &Sight(origin, seen) in sights.iter().map(|&sight| world.get::<Sight>(sight).unwrap()) {
        assert_eq!(
            seen,
            physics(&world).raycast(origin, Vec3::NEG_Y, 9.0).map(|it| it.party.collider)
        );
        hits += usize::from(seen.is_some());
    }
    assert!((400..1000).contains(&hits), "{hits}");
}

#[test]
fn debug_lines_lie_on_the_colliders_contacts_and_joints() {
    let (mut world, _) = with_ground();
    let bodies = FORMS.map(|form| {
        spawn_form(&mut world, form, [form as u8 as f32 * 3.0, 0.5, 0.0], Rigidbody::default())
    });
    let door = spawn_form(&mut world, Form::Box, [0.0, 5.0, 0.0], Rigidbody::default());
    world.add(door, HingeJoint::about(Vec3::Y)).unwrap();
    let (mut lines, mut options) = (Vec::new(), DebugOptions::default());
    for (count, state) in [(2, DebugKind::Awake), (50, DebugKind::Asleep)] {
        steps(&mut world, count);
        physics(&world).debug_lines(options, &mut lines);
        let of = |kind| lines.iter().filter(move |line| line.kind == kind);
        for body in bodies {
            let reach = |point: Vec3| (point - position(&world, body)).abs().max_element();
            let outline = of(state).filter(|line| line.entity == body);
            let furthest = outline.map(|it| reach(it.from).max(reach(it.to))).fold(0.0, f32::max);
            assert!((furthest - 0.5).abs() < 0.01, "{furthest}");
        }
        assert!(of(DebugKind::Contact).count() >= 10);
        assert!(of(DebugKind::Contact).all(|it| it.from.y.abs() < 0.01 && it.to.y > 0.2));
        assert_near(of(DebugKind::Joint).next().unwrap().to, [0.0, 5.25, 0.0], 0.01);
    }
    (options.contacts, options.joints) = (false, false);
    options.region = Some([Vec3::new(-1.0, 4.0, -1.0), Vec3::splat(6.0)]);
    physics(&world).debug_lines(options, &mut lines);
    assert!(lines.len() == 12 && lines.iter().all(|line| line.entity == door));
}
