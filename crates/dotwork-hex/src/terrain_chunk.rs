//! The component that says which part of a terrain an entity shows.

use dotwork_ecs::{Component, Entity};
use glam::IVec2;

/// One loaded chunk of a [`Terrain`](crate::Terrain). Its entity also has a `RenderMesh`, a `Material` and the
/// terrain's `LocalToWorld`, and is destroyed when the chunk unloads.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct TerrainChunk {
    pub(crate) terrain: Entity,
    pub(crate) coordinates: IVec2,
    pub(crate) digest: u64,
    pub(crate) flat_tiles: u32,
    pub(crate) raised_tiles: u32,
}

impl TerrainChunk {
    /// The entity that has the terrain.
    pub fn terrain(&self) -> Entity {
        self.terrain
    }

    /// Its place among the chunks. Its first cell is this times [`Terrain::CHUNK_CELLS`](crate::Terrain::CHUNK_CELLS).
    pub fn coordinates(&self) -> IVec2 {
        self.coordinates
    }
}
