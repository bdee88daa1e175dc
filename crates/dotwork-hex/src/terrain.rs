//! The component that holds a map, its edits and its look.

use std::collections::BTreeMap;

use dotwork_ecs::{Component, Data};
use dotwork_storage::Encoded;
use glam::{IVec2, Vec3, Vec4};
use twox_hash::XxHash3_64;

use crate::error::{require, require_height, require_radius};
use crate::map::Area;
use crate::{Cell, HexError, HexGrid, MapRecipe, Region};

/// A map to be drawn in chunks. Its entity's `LocalToWorld`, if it has one, places it.
///
/// It holds the recipe and the cells that have been edited, so its size does not follow the map's.
/// Any change to it shows from the next frame on, and remeshes only the chunks that it affects.
#[derive(Component, Clone, Debug, PartialEq)]
pub struct Terrain {
    /// What is in the cells, apart from edits.
    pub map: MapRecipe,
    /// Where the cells lie.
    pub grid: HexGrid,
    /// The metres that a cell rises for each step of its height.
    pub step_height: f32,
    /// The sRGB colours of each biome's ground and of its raised cells. Biomes beyond the last
    /// start over with the first.
    pub colors: Vec<[Vec4; 2]>,
    /// The most chunks that are meshed in one frame, and the most that are unloaded.
    pub chunks_per_frame: u32,
    /// By row, then column.
    edits: BTreeMap<(i32, i32), CellEdit>,
}

#[derive(Data, Clone, Copy, Debug, Default, PartialEq)]
struct CellEdit {
    height: Option<u8>,
    biome: Option<u8>,
}

impl Terrain {
    /// The columns and rows of cells in a chunk.
    pub const CHUNK_CELLS: i32 = 16;

    pub(crate) const CHUNKS_PER_FRAME: u32 = 16;

    pub(crate) const COLORS: [[Vec4; 2]; 2] = [
        [Vec4::new(0.42, 0.64, 0.3, 1.0), Vec4::new(0.24, 0.46, 0.27, 1.0)],
        [Vec4::new(0.86, 0.77, 0.52, 1.0), Vec4::new(0.7, 0.52, 0.36, 1.0)],
    ];

    /// Grass and sand on the default grid, with steps of one metre and 16 chunks a frame.
    pub fn new(map: MapRecipe) -> Self {
        Self {
            map,
            grid: HexGrid::default(),
            step_height: 1.0,
            colors: Self::COLORS.to_vec(),
            chunks_per_frame: Self::CHUNKS_PER_FRAME,
            edits: BTreeMap::new(),
        }
    }

    /// What is in a cell, or `None` if it is outside the map or a setting is out of range. For many
    /// cells, [`region`](Self::region) is much quicker.
    pub fn cell(&self, cell: IVec2) -> Option<Cell> {
        self.region(cell, cell.saturating_add(IVec2::ONE)).ok()?.get(cell)
    }

    /// The middle of a cell's top in the terrain's space, if [`cell`](Self::cell) finds it.
    pub fn top(&self, cell: IVec2) -> Option<Vec3> {
        Some(self.grid.center(cell).with_y(self.level(self.cell(cell)?.height)))
    }

    /// As [`MapRecipe::region`], with the edits.
    pub fn region(&self, min: IVec2, max: IVec2) -> Result<Region, HexError> {
        self.map.check()?;
        Ok(self.grow(Area { min, max }))
    }

    /// Raises a cell by `height` steps from the ground. It is an error if the map lacks the cell.
    pub fn set_height(&mut self, cell: IVec2, height: u8) -> Result<(), HexError> {
        self.edit(cell)?.height = Some(height);
        Ok(())
    }

    /// Gives a cell another biome. It is an error if the map lacks the cell.
    pub fn set_biome(&mut self, cell: IVec2, biome: u8) -> Result<(), HexError> {
        self.edit(cell)?.biome = Some(biome);
        Ok(())
    }

    /// Returns every cell to what the recipe gives.
    pub fn clear_edits(&mut self) {
        self.edits.clear();
    }

    fn edit(&mut self, cell: IVec2) -> Result<&mut CellEdit, HexError> {
        if !self.map.contains(cell) {
            return Err(HexError::OutsideMap { cell, size: self.map.size });
        }
        Ok(self.edits.entry((cell.y, cell.x)).or_default())
    }

    pub(crate) fn check(&self) -> Result<(), HexError> {
        self.map.check()?;
        require_radius("radius", self.grid.radius)?;
        require_height("step_height", self.step_height)?;
        let mut channels = self.colors.as_flattened().iter().flat_map(Vec4::to_array);
        channels.try_for_each(|value| require(value.is_finite(), "colors", value, "finite"))
    }

    /// How far up a cell of this height reaches.
    pub(crate) fn level(&self, height: u8) -> f32 {
        f32::from(height) * self.step_height
    }

    pub(crate) fn color(&self, cell: Cell) -> Vec4 {
        let biome = usize::from(cell.biome).checked_rem(self.colors.len());
        biome.map_or(Vec4::ONE, |biome| self.colors[biome][usize::from(cell.height > 0)])
    }

    /// The coordinates of all its chunks.
    pub(crate) fn chunks(&self) -> Area {
        let max = (self.map.size.as_ivec2() + Self::CHUNK_CELLS - 1) / Self::CHUNK_CELLS;
        Area { min: IVec2::ZERO, max }
    }

    pub(crate) fn cells_of(&self, chunk: IVec2) -> Area {
        let min = chunk * Self::CHUNK_CELLS;
        self.map.clip(Area { min, max: min + Self::CHUNK_CELLS })
    }

    pub(crate) fn grow(&self, area: Area) -> Region {
        let mut region = self.map.grow(area);
        for (place, edit) in self.edits_in(self.map.clip(area)) {
            if let Some(cell) = region.get_mut(place) {
                cell.height = edit.height.unwrap_or(cell.height);
                cell.biome = edit.biome.unwrap_or(cell.biome);
            }
        }
        region
    }

    fn edits_in(&self, area: Area) -> impl Iterator<Item = (IVec2, CellEdit)> {
        let rows = if self.edits.is_empty() { 0..0 } else { area.min.y..area.max.y };
        rows.flat_map(move |row| self.edits.range((row, area.min.x)..(row, area.max.x)))
            .map(|(&(row, column), &edit)| (IVec2::new(column, row), edit))
    }

    /// A digest of the settings that every chunk's mesh depends on.
    pub(crate) fn settings_digest(&self) -> u64 {
        let settings = (self.map.clone(), self.grid, self.step_height, self.colors.clone());
        XxHash3_64::oneshot(&Encoded::of(&settings).bytes)
    }

    /// A digest of all that one chunk's mesh depends on: the settings, the edits to its own cells,
    /// and the heights given to the cells that touch them.
    pub(crate) fn chunk_digest(&self, settings_digest: u64, chunk: IVec2) -> u64 {
        let own = self.cells_of(chunk);
        self.edits_in(own.grown(1)).fold(settings_digest, |digest, (cell, edit)| {
            let biome = edit.biome.filter(|_| own.contains(cell));
            let touches = || self.grid.neighbours(cell).into_iter().any(|next| own.contains(next));
            let height = edit.height.filter(|_| own.contains(cell) || touches());
            if height.is_none() && biome.is_none() {
                return digest;
            }
            let [height, biome] = [height, biome].map(|value| value.map_or(-1, i32::from));
            let words = [cell.x, cell.y, height, biome].map(i32::to_le_bytes);
            XxHash3_64::oneshot_with_seed(digest, words.as_flattened())
        })
    }
}
