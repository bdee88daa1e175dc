//! The character controller.

use dotwork_ecs::{Entity, Query, Res, Scheduler, World};
use dotwork_graphics::PrimitiveShape;
use dotwork_physics::{
    BoxCollider, CharacterController, CharacterHitEvent, CharacterMove, Layer, LayerMask,
    MeshCollider, Phase, Physics, Rigidbody, TriggerEvent, move_character, teleport,
};
use dotwork_transform::{Hierarchy, LocalTransform};
use glam::{Quat, Vec3};

use crate::support::*;

/// The height of a standing character's middle above the ground.
const STANDING: f32 = 1.02;

fn hero_in(world: &mut World) -> Entity {
    let hero =
        world.spawn((LocalTransform::from_xyz(0.0, STANDING, 0.0), CharacterController::default()));
    walk(world, hero, Vec3::ZERO, 2);
    hero
}

/// Walks under gravity for `count` frames, and gives each move.
fn walk(world: &mut World, hero: Entity, velocity: Vec3, count: usize) -> Vec<CharacterMove> {
    let mut falling = 0.0;
    let moves = (0..count).map(|_| {
        steps(world, 1);
        falling += 9.81 * STEP;
        let outcome = move_character(world, hero, (velocity - Vec3::Y * falling) * STEP).unwrap();
        falling *= f32::from(!outcome.below);
        outcome
    });
    moves.collect()
}

/// A slope that rises along X from x = 2.
fn ramp(world: &mut World, degrees: f32) {
    let turned =
        LocalTransform::from_euler(Vec3::Z * degrees.to_radians()).with_position(Vec3::X * 2.0);
    world.spawn((turned, BoxCollider::new(Vec3::new(30.0, 1.0, 30.0)).with_center(Vec3::Y * -0.5)));
}

#[test]
fn it_keeps_its_speed_and_its_footing_on_any_flat_floor() {
    for floor in 0..3 {
        let mut world = empty();
        match floor {
            0 => _ = block(&mut world, [0.0, -0.5, 0.0], [4000.0, 1.0, 4000.0]),
            1 => (0..80).for_each(|n| {
                _ = block(&mut world, [(n % 8) as f32 - 1.0, -0.5, (n / 8) as f32 - 1.0], Vec3::ONE)
            }),
            _ => {
                _ = world.spawn((
                    LocalTransform::IDENTITY,
                    MeshCollider::new(mesh_of(PrimitiveShape::Plane)),
                ))
            }
        }
        let hero = hero_in(&mut world);
        let moves = walk(&mut world, hero, Vec3::new(4.0, 0.0, 3.0), 50);
        assert!(moves.iter().all(|it| it.below && !it.sides), "floor {floor}");
        assert_near(position(&world, hero), [4.0, STANDING, 3.0], 0.006);
    }
}

#[test]
fn it_slides_along_a_wall_and_stops_in_a_corner() {
    let (mut world, _) = with_ground();
    let wall = block(&mut world, [2.5, 1.0, 0.0], [1.0, 4.0, 30.0]);
    block(&mut world, [0.0, 1.0, 5.5], [30.0, 4.0, 1.0]);
    let hero = hero_in(&mut world);
    assert!(walk(&mut world, hero, Vec3::new(4.0, 0.0, 2.0), 50)[49].sides);
    assert_near(position(&world, hero), [1.48, STANDING, 2.0], 0.01);
    let hits = events_of::<CharacterHitEvent>(&mut world, 1);
    let hit = hits.iter().rfind(|hit| hit.other.collider == wall).unwrap();
    assert_near(hit.normal, Vec3::NEG_X, 1e-3);
    walk(&mut world, hero, Vec3::new(4.0, 0.0, 4.0), 80);
    assert_near(position(&world, hero), [1.48, STANDING, 4.48], 0.01);
    assert_near(move_character(&mut world, hero, Vec3::X * 500.0).unwrap().moved, Vec3::ZERO, 0.01);
}

#[test]
fn it_climbs_steps_up_to_its_offset_at_any_speed() {
    for (height, speed) in [0.1, 0.29, 0.35, 0.6].into_iter().flat_map(|it| [(it, 0.5), (it, 8.0)])
    {
        let (mut world, _) = with_ground();
        block(&mut world, [6.0, height / 2.0, 0.0], [10.0, height, 10.0]);
        let hero = hero_in(&mut world);
        walk(&mut world, hero, Vec3::X * speed, (2.0 / speed / STEP) as usize);
        let end = position(&world, hero);
        match height < 0.3 {
            true => assert!(
                end.x > 1.8 && (end.y - STANDING - height).abs() < 0.01,
                "{height} m: {end}"
            ),
            false => assert!(end.x < 0.6 && (end.y - STANDING).abs() < 0.01, "{height} m: {end}"),
        }
    }
}

#[test]
fn it_goes_up_and_down_stairs_without_leaving_the_ground() {
    let (mut world, _) = with_ground();
    for stair in (1..=10).map(|it| it as f32) {
        block(&mut world, [stair * 0.3 + 6.0, stair * 0.1, 0.0], [10.0, stair * 0.2, 4.0]);
    }
    let hero = hero_in(&mut world);
    for (speed, height) in [(3.0, 2.0), (-3.0, 0.0)] {
        assert!(walk(&mut world, hero, Vec3::X * speed, 90).iter().all(|it| it.below));
        assert_height(&world, hero, STANDING + height);
    }
}

#[test]
fn it_stands_on_a_gentle_slope_and_cannot_climb_a_steep_one() {
    let (mut world, _) = with_ground();
    ramp(&mut world, 40.0);
    let hero = hero_in(&mut world);
    assert!(walk(&mut world, hero, Vec3::X * 3.0, 100).iter().all(|it| it.below));
    let high = position(&world, hero);
    assert!((high.x - 6.0).abs() < 0.05 && high.y > 4.0, "{high}");
    walk(&mut world, hero, Vec3::ZERO, 50);
    assert_near(position(&world, hero), high, 1e-3);
    assert!(walk(&mut world, hero, Vec3::X * -3.0, 100).iter().all(|it| it.below));

    let (mut world, _) = with_ground();
    ramp(&mut world, 50.0);
    let hero = hero_in(&mut world);
    walk(&mut world, hero, Vec3::X * 3.0, 100);
    assert_height(&world, hero, STANDING);
    pose(&mut world, hero).position = Vec3::new(4.0, 4.5, 0.0);
    assert!(!walk(&mut world, hero, Vec3::ZERO, 100)[20].below);
    assert_height(&world, hero, STANDING);
}

#[test]
fn it_falls_off_a_ledge_and_bumps_its_head() {
    let mut world = empty();
    block(&mut world, [0.0, -0.5, 0.0], [2.0, 1.0, 2.0]);
    block(&mut world, [0.0, 3.0, 0.0], [2.0, 1.0, 2.0]);
    let hero = hero_in(&mut world);
    let jump = move_character(&mut world, hero, Vec3::Y * 2.0).unwrap();
    assert!(jump.above && !jump.below && (jump.moved.y - 0.46).abs() < 0.01, "{jump:?}");
    let moves = walk(&mut world, hero, Vec3::X, 120);
    assert!(moves[30].below && !moves[119].below && position(&world, hero).y < -1.0);
}

#[test]
fn it_rides_a_platform_whether_or_not_it_is_moved() {
    for (is_moved, velocity) in
        [(true, [2.0, 1.0, 0.0]), (false, [2.0, 1.0, 0.0]), (true, [0.0, -3.0, 1.0])]
    {
        let mut world = empty();
        let platform = spawn_form(&mut world, Form::Box, [0.0, -0.5, 0.0], Rigidbody::kinematic());
        let (hero, velocity) = (hero_in(&mut world), Vec3::from(velocity));
        for _ in 0..50 {
            pose(&mut world, platform).position += velocity * STEP;
            match is_moved {
                true => assert!(walk(&mut world, hero, Vec3::ZERO, 1)[0].below),
                false => steps(&mut world, 1),
            }
        }
        assert_near(position(&world, hero), velocity + Vec3::Y * STANDING, 0.01);
        teleport(&mut world, hero, Vec3::Z * 9.0, Quat::IDENTITY).unwrap();
        pose(&mut world, platform).position.x += 1.0;
        steps(&mut world, 1);
        assert_eq!(position(&world, hero), Vec3::Z * 9.0);
    }
}

#[test]
fn it_enters_triggers_is_seen_by_rays_and_passes_what_it_excludes() {
    let (mut world, _) = with_ground();
    let zone = world
        .spawn((LocalTransform::from_xyz(2.0, 1.0, 0.0), BoxCollider::default().into_trigger()));
    let curtain = block(&mut world, [2.0, 1.0, 0.0], Vec3::ONE);
    world.add(curtain, Layer::new(7)).unwrap();
    let hero = hero_in(&mut world);
    world.get_mut::<CharacterController>(hero).unwrap().exclude_layers = LayerMask::of(&[7]);
    let sword = block(&mut world, [0.5, 0.0, 0.0], [0.2; 3]);
    world.set_parent(sword, hero).unwrap();
    let mut seen = Vec::new();
    for _ in 0..60 {
        walk(&mut world, hero, Vec3::X * 4.0, 1);
        let events =
            world.read_events::<TriggerEvent>("test").filter(|it| it.other.collider == hero);
        seen.extend(events.map(|it| (it.phase, it.trigger.collider)));
    }
    seen.dedup();
    assert_eq!(seen, [Phase::Enter, Phase::Stay, Phase::Exit].map(|phase| (phase, zone)));
    let hit = physics(&world).raycast(Vec3::new(4.7, 9.0, 0.0), Vec3::NEG_Y, 9.0).unwrap();
    assert_eq!(hit.party.body, Some(hero));
}

#[test]
fn it_is_pushed_out_of_what_overlaps_it() {
    let (mut world, _) = with_ground();
    let hero = hero_in(&mut world);
    block(&mut world, [0.7, 1.0, 0.0], [1.0, 4.0, 4.0]);
    pose(&mut world, hero).position.y = 0.6;
    walk(&mut world, hero, Vec3::ZERO, 3);
    assert_near(position(&world, hero), [-0.32, STANDING, 0.0], 0.01);
}

#[test]
fn a_crowd_is_moved_by_a_parallel_job_alike_on_any_number_of_workers() {
    fn march(
        crowd: Query<(Entity, &mut CharacterController, &mut LocalTransform)>,
        physics: Res<Physics>,
    ) {
        crowd.grain(128).with(physics).schedule_parallel(|(entity, controller, pose), physics| {
            controller.move_by(physics, entity, pose, Vec3::new(0.1, -0.05, 0.0)).unwrap();
        });
    }

    let [alone, together] = [0, 3].map(|workers| {
        let mut world = empty();
        world.set_scheduler(Scheduler::with_workers(workers));
        block(&mut world, [0.0, -0.5, 0.0], [9.0, 1.0, 900.0]);
        block(&mut world, [1.5, 1.0, 0.0], [1.0, 4.0, 900.0]);
        let at = |n: u8| LocalTransform::from_xyz(0.0, 1.1, f32::from(n) * 1.5);
        let crowd = world.spawn_batch((0..200).map(|n| (at(n), CharacterController::default())));
        world.add_system(march);
        steps(&mut world, 8);
        assert_near(position(&world, crowd[199]), [0.48, STANDING, 298.5], 0.01);
        world.hash()
    });
    assert_eq!(alone, together);
}

#[test]
fn impossible_values_are_refused_and_named() {
    let (mut world, _) = with_ground();
    let hero = hero_in(&mut world);
    assert!(
        move_character(&mut world, hero, Vec3::NAN)
            .unwrap_err()
            .to_string()
            .contains("finite motion")
    );
    world.get_mut::<CharacterController>(hero).unwrap().radius = 0.0;
    assert!(
        move_character(&mut world, hero, Vec3::X).unwrap_err().to_string().contains("`radius`")
    );
    assert!(world.update(STEP).unwrap_err().to_string().contains(&format!("entity {hero}")));
    assert_near(position(&world, hero), Vec3::Y * STANDING, 0.01);
}

#[test]
fn its_first_move_sees_the_level_that_was_made_with_it() {
    let (mut world, _) = with_ground();
    let hero =
        world.spawn((LocalTransform::from_xyz(0.0, 5.0, 0.0), CharacterController::default()));
    assert!(move_character(&mut world, hero, Vec3::Y * -9.0).unwrap().below);
    assert_height(&world, hero, STANDING);
}
