//! Small worlds, stepped one fixed step a frame.

use dotwork_ecs::{Blob, Bundle, Entity, Event, World};
use dotwork_graphics::{Mesh, PrimitiveShape};
use dotwork_physics::{
    BoxCollider, CapsuleCollider, MeshCollider, Physics, Rigidbody, SphereCollider, install,
};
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

/// One of each kind of collider, each a metre high and resting with its middle half a metre up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Box,
    Sphere,
    Capsule,
    Hull,
}

pub const FORMS: [Form; 4] = [Form::Box, Form::Sphere, Form::Capsule, Form::Hull];

pub fn mesh_of(shape: PrimitiveShape) -> Blob<Mesh> {
    Blob::new(shape.mesh())
}

pub fn give_form(world: &mut World, entity: Entity, form: Form) {
    match form {
        Form::Box => world.add(entity, BoxCollider::default()),
        Form::Sphere => world.add(entity, SphereCollider::default()),
        Form::Capsule => world.add(entity, CapsuleCollider::new(0.3, 1.0)),
        Form::Hull => {
            world.add(entity, MeshCollider::new(mesh_of(PrimitiveShape::Cube)).into_convex())
        }
    }
    .unwrap();
}

pub fn spawn_form(world: &mut World, form: Form, at: impl Into<Vec3>, body: Rigidbody) -> Entity {
    let entity = world.spawn((LocalTransform::from_position(at.into()), body));
    give_form(world, entity, form);
    entity
}

/// A static box.
pub fn block(world: &mut World, at: impl Into<Vec3>, size: impl Into<Vec3>) -> Entity {
    world.spawn((LocalTransform::from_position(at.into()), BoxCollider::new(size.into())))
}

pub fn pose(world: &mut World, entity: Entity) -> &mut LocalTransform {
    world.get_mut(entity).unwrap()
}

pub fn physics(world: &World) -> &Physics {
    world.resource()
}

/// The events of the next `count` steps, with any that were unread.
pub fn events_of<E: Event + Copy>(world: &mut World, count: usize) -> Vec<E> {
    let mut events = Vec::new();
    for _ in 0..count {
        steps(world, 1);
        events.extend(world.read_events::<E>("test").copied());
    }
    events
}
