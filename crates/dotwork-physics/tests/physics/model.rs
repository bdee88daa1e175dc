//! Random scenes and edits go on alike after a save, after a rollback, and on other numbers of workers.

use dotwork_ecs::{Entity, Event, Random, Scheduler, World};
use dotwork_graphics::PrimitiveShape;
use dotwork_physics::{
    BallJoint, BoxCollider, CharacterController, CharacterHitEvent, CollisionEvent, FixedJoint,
    ForceMode, HingeJoint, JointBreakEvent, JointMotor, Layer, MeshCollider, Physics,
    PhysicsMaterial, Rigidbody, SliderJoint, SpringJoint, TriggerEvent, move_character,
    sync_transforms, teleport,
};
use dotwork_scene::{Saves, Snapshot};
use dotwork_transform::{Hierarchy, LocalToWorld, LocalTransform, PostTransformMatrix};
use glam::{Quat, Vec3};

use crate::support::*;

const FRAMES: usize = 130;

fn somewhere(random: &mut Random) -> Vec3 {
    random.vec3(Vec3::new(-4.0, 0.5, -4.0), Vec3::new(4.0, 1.2, 4.0))
}

fn spawn_something(world: &mut World, random: &mut Random) {
    let at = LocalTransform::from_euler(Vec3::Y * random.f32()).with_position(somewhere(random));
    let entity = world.spawn((at, LocalToWorld::IDENTITY));
    let mut body = Rigidbody::new(random.range(0.5..4.0));
    (body.linear_damping, body.angular_damping) = (2.0, 6.0);
    (body.continuous, body.interpolate) = (random.chance(0.2), random.chance(0.2));
    match random.below(12) {
        0 => return world.add(entity, CharacterController::default()).unwrap(),
        1 => return world.add(entity, BoxCollider::new(Vec3::splat(3.0)).into_trigger()).unwrap(),
        2 => return world.add(entity, MeshCollider::new(mesh_of(PrimitiveShape::Cube))).unwrap(),
        3 => world.add(entity, Rigidbody::kinematic()).unwrap(),
        4 => {}
        _ => world.add(entity, body).unwrap(),
    }
    give_form(world, entity, FORMS[random.below(4) as usize]);
}

fn add_joint(world: &mut World, random: &mut Random, entity: Entity, other: Entity) {
    let other = if other == entity || random.chance(0.3) { Entity::NULL } else { other };
    _ = match random.below(5) {
        0 => world.add(entity, FixedJoint::default().connected_to(other).breaking_at(60.0)),
        1 => {
            world.add(entity, HingeJoint::about(Vec3::Y).connected_to(other).with_limits(-1.0, 1.0))
        }
        2 => world.add(entity, SpringJoint::default().connected_to(other)),
        3 => world.add(entity, BallJoint::default().connected_to(other)),
        _ => world.add(entity, SliderJoint::default().with_motor(JointMotor::new(0.5, 30.0))),
    };
}

/// Makes one edit. Many do not apply to the entity that they pick, and those change nothing.
fn edit(world: &mut World, random: &mut Random) {
    let mut all: Vec<Entity> = world.store().entities().filter(|it| it.index() > 1).collect();
    all.sort_unstable();
    let [entity, other] = [(); 2].map(|()| all[random.below(all.len() as u32) as usize]);
    let push = random.vec3(-Vec3::ONE, Vec3::ONE);
    match random.below(19) {
        0 | 1 => spawn_something(world, random),
        2 => _ = world.destroy(entity),
        3 => {
            _ = world
                .get_mut(entity)
                .map(|it: &mut Rigidbody| it.add_force(push * 3.0, ForceMode::Impulse))
        }
        4 => _ = world.get_mut(entity).map(|it: &mut Rigidbody| it.linear_velocity = push * 40.0),
        5 => _ = world.get_mut(entity).map(|it: &mut Rigidbody| it.is_kinematic ^= true),
        6 | 7 => pose(world, entity).position += push * 0.3,
        8 => _ = teleport(world, entity, somewhere(random), Quat::IDENTITY),
        9 => _ = world.set_parent_keeping_world(entity, Some(other).filter(|_| push.x > -0.5)),
        10 => _ = world.set_entity_enabled(entity, push.x > 0.0),
        11 => [false, true].into_iter().for_each(|it| _ = world.set_entity_enabled(entity, it)),
        12 => _ = world.set_enabled::<BoxCollider>(entity, push.x > 0.0),
        13 => {
            _ = world
                .add(entity, (Layer::new(random.below(3) as u8), PhysicsMaterial::new(0.3, 0.4)))
        }
        14 => _ = world.add(entity, PostTransformMatrix::from_scale(Vec3::ONE + push * 0.3)),
        15 => _ = world.remove::<Rigidbody>(entity),
        16 => world.resource_mut::<Physics>().set_layers_collide(1, 2, push.x > 0.0),
        17 => sync_transforms(world),
        _ => add_joint(world, random, entity, other),
    }
}

fn start(seed: u64) -> World {
    let ((mut world, _), mut random) = (with_ground(), Random::new(seed));
    world.spawn((
        LocalTransform::from_xyz(5.0, 0.0, 0.0),
        MeshCollider::new(mesh_of(PrimitiveShape::Plane)),
    ));
    (0..14).for_each(|_| spawn_something(&mut world, &mut random));
    world
}

/// The edits before a frame. There are none for a while, so that bodies fall asleep.
fn edit_before(frame: usize, world: &mut World, seed: u64) {
    let mut random = Random::new(seed).split(frame as u64);
    if !(15..60).contains(&frame) {
        (0..random.below(3)).for_each(|_| edit(world, &mut random));
        for character in world.query::<(Entity, &CharacterController)>().entities() {
            _ = move_character(
                world,
                character,
                random.vec3(Vec3::splat(-0.2), Vec3::new(0.2, 0.0, 0.2)),
            );
        }
    }
}

fn unread<E: Event + std::fmt::Debug>(world: &mut World) -> String {
    format!("{:?}", world.read_events::<E>("model").collect::<Vec<_>>())
}

/// Runs a frame of none, one or two steps, and gives all that can be seen before and after it.
fn run(frame: usize, world: &mut World) -> String {
    let rays = |world: &World| {
        let origins = (-4..=4).map(|x| Vec3::new(x as f32, 9.0, x as f32 / 2.0));
        origins.map(|origin| physics(world).raycast(origin, Vec3::NEG_Y, 20.0)).collect::<Vec<_>>()
    };
    let before = rays(world);
    let outcome = world.update([0.02, 0.011, 0.033][frame % 3]).map_err(|error| error.to_string());
    let events = [
        unread::<CollisionEvent>,
        unread::<TriggerEvent>,
        unread::<JointBreakEvent>,
        unread::<CharacterHitEvent>,
    ];
    let events = events.map(|read| read(world));
    format!("{before:?}\n{outcome:?}\n{events:#?}\n{:?}\n{}", rays(world), world.hash())
}

/// What each frame shows if nothing interrupts it, and the most bodies that were ever asleep.
fn history(seed: u64) -> (Vec<String>, usize) {
    let (mut world, mut most_asleep) = (start(seed), 0);
    let frames = (0..FRAMES).map(|frame| {
        edit_before(frame, &mut world, seed);
        let asleep = world.store().entities().filter(|&it| physics(&world).is_sleeping(it));
        most_asleep = most_asleep.max(asleep.count());
        run(frame, &mut world)
    });
    (frames.collect(), most_asleep)
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("DOTWORK_PHYSICS_SEEDS").map_or(2, |count| count.parse().unwrap())
}

#[test]
fn a_new_world_that_loads_a_save_before_every_frame_goes_on_alike() {
    let mut sleepers = 0;
    for seed in seeds() {
        let ((expected, asleep), mut world) = (history(seed), start(seed));
        sleepers += asleep;
        for (frame, expected) in expected.iter().enumerate() {
            edit_before(frame, &mut world, seed);
            let save = world.save().unwrap();
            world = empty();
            world.load_save(&save).unwrap();
            assert_eq!(run(frame, &mut world), *expected, "seed {seed}, frame {frame}");
        }
    }
    assert!(sleepers >= 4, "only {sleepers} bodies slept, so waking is hardly tested");
}

#[test]
fn a_world_that_comes_back_from_another_future_before_every_frame_goes_on_alike() {
    for seed in seeds() {
        let (mut world, mut detours) = (start(seed), Random::new(!seed));
        for (frame, expected) in history(seed).0.iter().enumerate() {
            edit_before(frame, &mut world, seed);
            let snapshot = Snapshot::take(&mut world).unwrap();
            for _ in 0..detours.below(3) {
                edit(&mut world, &mut detours);
                run(frame, &mut world);
                edit(&mut world, &mut detours);
            }
            snapshot.restore(&mut world).unwrap();
            assert_eq!(run(frame, &mut world), *expected, "seed {seed}, frame {frame}");
        }
    }
}

#[test]
fn many_islands_give_the_same_world_on_any_number_of_workers() {
    let [alone, together] = [0, 3].map(|workers| {
        let ((mut world, _), mut random) = (with_ground(), Random::new(5));
        world.set_scheduler(Scheduler::with_workers(workers));
        for index in 0..200 {
            let at = random.vec3(Vec3::new(-15.0, 0.5, -15.0), Vec3::new(15.0, 1.5, 15.0));
            spawn_form(&mut world, FORMS[index % 4], at, Rigidbody::default());
        }
        (events_of::<CollisionEvent>(&mut world, 20), world.hash())
    });
    assert!(alone == together && alone.0.len() > 1000);
}

#[test]
fn a_snapshot_holds_nothing_for_static_colliders_and_little_for_sleepers() {
    let sizes = [10_u16, 250].map(|count| {
        let mut world = empty();
        for x in (0..count).map(|it| f32::from(it) * 2.0) {
            block(&mut world, [x, -0.5, 0.0], Vec3::ONE);
            spawn_form(&mut world, Form::Box, [x, 0.5, 0.0], Rigidbody::default());
        }
        steps(&mut world, 30);
        let state = world.capture_state().unwrap();
        state
            .parts
            .iter()
            .find(|part| &*part.name == "parts/dotwork:physics")
            .unwrap()
            .data
            .bytes
            .len()
    });
    assert!(sizes[1] < sizes[0] + 50, "{sizes:?}");
}
