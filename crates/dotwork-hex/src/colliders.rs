//! Makes terrain solid. A terrain has no mesh of its own, so its `MeshCollider` is passed on to its
//! chunks, where it takes the mesh that each is drawn with.

use dotwork_ecs::{Component, Entity, World};
use dotwork_physics::{Layer, MeshCollider, PhysicsMaterial};

use crate::TerrainChunk;

/// Gives each chunk its terrain's collider, material and layer, or none if that has no collider.
pub(crate) fn share_with_chunks(world: &mut World) {
    let chunks = world.query::<(Entity, &TerrainChunk)>();
    let chunks: Vec<_> = chunks.iter().map(|(entity, chunk)| (entity, chunk.terrain())).collect();
    for (chunk, terrain) in chunks {
        let is_solid = world.is_enabled::<MeshCollider>(terrain) == Ok(true);
        let source = is_solid.then_some(terrain);
        share::<MeshCollider>(world, source, chunk);
        share::<PhysicsMaterial>(world, source, chunk);
        share::<Layer>(world, source, chunk);
    }
}

/// Writes only what differs, so that physics has nothing to look at while the terrain stands still.
fn share<T: Component + Clone + PartialEq>(world: &mut World, from: Option<Entity>, to: Entity) {
    let of = |entity: Entity| world.has::<T>(entity).then(|| world.get::<T>(entity).ok())?;
    let wanted = from.and_then(of);
    if wanted != of(to) {
        match wanted.cloned() {
            Some(value) => _ = world.add(to, value),
            None => _ = world.remove::<T>(to),
        }
    }
}
