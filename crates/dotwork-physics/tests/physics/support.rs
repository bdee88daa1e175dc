//! Small worlds, stepped one fixed step a frame.

use dotwork_ecs::{Bundle, Entity, World};
use dotwork_physics::{BoxCollider, Rigidbody, install};
use dotwork_transform::{Hierarchy, LocalTransform};
use glam::Vec3;

pub const STEP: f32 = 0.02;

pub fn empty() -> World {
    let mut world = World::new();
    install(&mut world);
    world
}

/// A world with a static floor whose top is at height zero.
pub fn with_ground() -> (World, Entity) {
    let mut world = empty();
    let floor = BoxCollider::new(Vec3::new(40.0, 1.0, 40.0));
    let ground = world.spawn((LocalTransform::from_xyz(0.0, -0.5, 0.0), floor));
    (world, ground)
}

/// A body of one kilogram at this height.
pub fn dropped(world: &mut World, height: f32, collider: impl Bundle) -> Entity {
    world.spawn((LocalTransform::from_xyz(0.0, height, 0.0), Rigidbody::default(), collider))
}

pub fn steps(world: &mut World, count: usize) {
    (0..count).for_each(|_| world.update(STEP).unwrap());
}

pub fn position(world: &World, entity: Entity) -> Vec3 {
    world.world_pose(entity).unwrap().0
}

pub fn body(world: &mut World, entity: Entity) -> &mut Rigidbody {
    world.get_mut(entity).unwrap()
}

#[track_caller]
pub fn assert_near(actual: Vec3, expected: impl Into<Vec3>, slack: f32) {
    let expected = expected.into();
    assert!(actual.abs_diff_eq(expected, slack), "{actual} is not {expected}");
}

#[track_caller]
pub fn assert_height(world: &World, entity: Entity, expected: f32) {
    let actual = position(world, entity).y;
    assert!((actual - expected).abs() < 0.02, "it is at height {actual}, not {expected}");
}
