//! The mesh of one chunk of terrain: every cell's top, and the walls that can be seen.
//!
//! A wall belongs to the higher of the two cells that it parts, so neighbouring chunks neither both
//! draw it nor both leave it out. The ground outside the map counts as height 0.

use dotwork_graphics::Mesh;
use glam::{IVec2, Vec3, Vec4};

use crate::Terrain;
use crate::faces::{Faces, level_uv};
use crate::tile::sides;

/// Walls are darker than the tops above them, like bare earth.
const WALL_SHADE: f32 = 0.8;

/// How much darker than its biome a cell may be, so that single cells can be told apart.
const MOTTLE: f32 = 0.07;

pub(crate) struct ChunkMesh {
    pub(crate) mesh: Mesh,
    pub(crate) flat_tiles: u32,
    pub(crate) raised_tiles: u32,
}

/// Meshes a chunk of a checked terrain, in the terrain's space.
pub(crate) fn mesh_chunk(terrain: &Terrain, chunk: IVec2) -> ChunkMesh {
    let (grid, own) = (terrain.grid, terrain.cells_of(chunk));
    let region = terrain.grow(own.grown(1));
    let uvs = grid.corners(IVec2::ZERO).map(|corner| level_uv(corner, grid.radius));
    let (mut faces, mut flat_tiles, mut raised_tiles) = (Faces::default(), 0, 0);

    for (place, cell) in region.iter().filter(|&(place, _)| own.contains(place)) {
        let (corners, top) = (grid.corners(place), terrain.level(cell.height));
        let color = shaded(terrain.color(cell), 1.0 - MOTTLE * mottle(place));
        faces.polygon(corners.map(|corner| corner.with_y(top)), Vec3::Y, uvs);
        faces.paint(color);

        for ((side, next), neighbour) in sides().zip(grid.neighbours(place)) {
            let bottom = terrain.level(region.get(neighbour).unwrap_or_default().height);
            if bottom < top {
                faces.wall(corners[side], corners[next], bottom, top);
            }
        }
        faces.paint(shaded(color, WALL_SHADE));
        *if top > 0.0 { &mut raised_tiles } else { &mut flat_tiles } += 1;
    }
    ChunkMesh { mesh: faces.finish(), flat_tiles, raised_tiles }
}

fn shaded(color: Vec4, factor: f32) -> Vec4 {
    (color.truncate() * factor).extend(color.w)
}

/// A number in 0..=1 that looks unrelated from one cell to the next.
fn mottle(cell: IVec2) -> f32 {
    let bytes = cell.to_array().map(i32::to_le_bytes);
    f32::from(twox_hash::XxHash3_64::oneshot(bytes.as_flattened()) as u8) / 255.0
}
