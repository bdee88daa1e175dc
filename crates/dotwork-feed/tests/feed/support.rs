//! Worlds and parts for the tests.

use dotwork_ecs::{Blob, Component, Entity, World};
use dotwork_graphics::{Material, PrimitiveShape, RenderMesh, Surface, Surfaces, Texture};
use dotwork_transform::{LocalToWorld, LocalTransform};

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(enableable)]
pub struct Health(pub u32);

/// Moves an entity to another archetype, and means nothing to a host.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Team;

pub fn world() -> World {
    let mut world = World::new();
    dotwork_transform::install(&mut world);
    world
}

pub fn step(world: &mut World) {
    world.update(0.02).unwrap();
}

pub fn at(x: f32) -> (LocalTransform, LocalToWorld) {
    let transform = LocalTransform::from_xyz(x, 0.0, 0.0);
    (transform, transform.into())
}

pub fn spawn_row(world: &mut World, count: usize) -> Vec<Entity> {
    world.spawn_batch((0..count).map(|index| at(index as f32)))
}

pub fn mesh(shape: PrimitiveShape) -> RenderMesh {
    RenderMesh(Blob::new(shape.mesh()))
}

pub fn spawn_drawn(world: &mut World, shape: PrimitiveShape) -> Entity {
    let entity = world.spawn((at(0.0), Material::default()));
    world.set_shared(entity, mesh(shape)).unwrap();
    entity
}

/// One surface, whose texture is one grey pixel.
pub fn textured(name: &str, grey: u8) -> Surfaces {
    let mut surface = Surface::default();
    surface.texture = Some(Blob::new(Texture::from_pixels(name, 1, 1, vec![grey; 4]).unwrap()));
    Surfaces::new([surface])
}

pub fn put(world: &mut World, entity: Entity, x: f32) {
    world.get_mut::<LocalTransform>(entity).unwrap().position.x = x;
}

pub fn sorted(entities: &[Entity]) -> Vec<Entity> {
    let mut entities = entities.to_vec();
    entities.sort();
    entities
}
