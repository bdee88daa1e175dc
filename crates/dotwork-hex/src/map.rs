//! Maps grown by a cellular automaton.
//!
//! No map is ever stored. A cell's first value is a function of the seed and its place, and a pass
//! of smoothing carries influence one cell. So any rectangle can be grown alone, from a margin as
//! wide as the number of passes, and comes out as it would in the whole map.

use dotwork_ecs::{Data, Random};
use glam::{IVec2, UVec2, ivec2};

use crate::HexError;
use crate::error::require;

/// What is in one cell. A recipe gives 0 or 1 for each layer, and edits may give more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cell {
    /// How many steps it is raised.
    pub height: u8,
    /// What covers it.
    pub biome: u8,
}

/// All that decides a map. The same recipe gives the same cells on every platform.
///
/// Each of the two layers starts as noise and is smoothed: a cell becomes 1 if more than four of
/// the eight around it in its rows and columns are 1, and 0 if fewer are. Cells outside count as 1.
#[derive(Data, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MapRecipe {
    /// Any text.
    pub seed: String,
    /// The number of columns and rows, each from 1 to 16,384.
    pub size: UVec2,
    /// The percentage of cells whose height starts as 0. Those on the border start as 1.
    pub block_percent: u8,
    /// The percentage of cells whose biome starts as 0.
    pub biome_percent: u8,
    /// The number of passes of smoothing, up to 32.
    pub smoothing: u8,
}

impl Default for MapRecipe {
    /// 96 × 96 cells, half and half in each layer, smoothed five times.
    fn default() -> Self {
        let size = UVec2::splat(96);
        Self { seed: String::new(), size, block_percent: 50, biome_percent: 50, smoothing: 5 }
    }
}

impl MapRecipe {
    /// The default recipe with this seed and size.
    pub fn new(seed: impl Into<String>, size: UVec2) -> Self {
        Self { seed: seed.into(), size, ..Self::default() }
    }

    /// Whether the map has `cell`.
    pub fn contains(&self, cell: IVec2) -> bool {
        cell.min_element() >= 0 && cell.as_uvec2().cmplt(self.size).all()
    }

    /// Grows the cells from `min` up to but not including `max`, as far as the map has them. The
    /// cost follows the size of the rectangle and not that of the map.
    ///
    /// # Errors
    /// A setting is out of range.
    pub fn region(&self, min: IVec2, max: IVec2) -> Result<Region, HexError> {
        self.check()?;
        Ok(self.grow(Area { min, max }))
    }

    pub(crate) fn check(&self) -> Result<(), HexError> {
        for side in self.size.to_array() {
            require((1..=16_384).contains(&side), "size", side as f32, "1 to 16,384 each way")?;
        }
        let percents =
            [("block_percent", self.block_percent), ("biome_percent", self.biome_percent)];
        for (name, percent) in percents {
            require(percent <= 100, name, percent.into(), "0 to 100")?;
        }
        require(self.smoothing <= 32, "smoothing", self.smoothing.into(), "0 to 32")
    }

    /// As [`region`](Self::region), for a recipe that has been checked.
    pub(crate) fn grow(&self, area: Area) -> Region {
        let area = self.clip(area);
        let seed = Random::from_text(&self.seed);
        let last = self.size.as_ivec2() - 1;
        let on_border = |cell: IVec2| cell.min_element() == 0 || cell.cmpeq(last).any();
        let (heights, biomes) = (seed.split(0), seed.split(1));
        let heights =
            self.layer(area, |cell| on_border(cell) || noise(&heights, cell, self.block_percent));
        let biomes = self.layer(area, |cell| noise(&biomes, cell, self.biome_percent));
        let cells = heights.into_iter().zip(biomes).map(|(height, biome)| Cell { height, biome });
        Region { area, cells: cells.collect() }
    }

    /// The part of `area` that the map has.
    pub(crate) fn clip(&self, area: Area) -> Area {
        let min = area.min.clamp(IVec2::ZERO, self.size.as_ivec2());
        Area { min, max: area.max.clamp(min, self.size.as_ivec2()) }
    }

    /// One layer over `area`, row by row. Each pass uses up one cell of the margin.
    fn layer(&self, area: Area, start: impl Fn(IVec2) -> bool) -> Vec<u8> {
        let mut area = area.grown(self.smoothing.into());
        let first = area.cells().map(|cell| u8::from(!self.contains(cell) || start(cell)));
        let mut values: Vec<u8> = first.collect();
        for _ in 0..self.smoothing {
            let (inner, width) = (area.grown(-1), area.width());
            let smooth = |cell: IVec2| {
                let at = area.index(cell);
                let three = |at: usize| values[at - 1] + values[at] + values[at + 1];
                // With its own value, a cell between four and four tips the balance its own way.
                let nine = three(at - width) + three(at) + three(at + width);
                u8::from(nine > 4 || !self.contains(cell))
            };
            (values, area) = (inner.cells().map(smooth).collect(), inner);
        }
        values
    }
}

/// Whether a cell starts as 1.
fn noise(layer: &Random, cell: IVec2, zero_percent: u8) -> bool {
    let key = (cell.y as u64) << 32 | cell.x as u64;
    layer.split(key).below(100) >= zero_percent.into()
}

/// The cells of a rectangle of a map.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    area: Area,
    cells: Vec<Cell>,
}

impl Region {
    /// What is in `cell`, if the region has it.
    pub fn get(&self, cell: IVec2) -> Option<Cell> {
        self.area.contains(cell).then(|| self.cells[self.area.index(cell)])
    }

    /// Each cell and what is in it, row by row.
    pub fn iter(&self) -> impl Iterator<Item = (IVec2, Cell)> {
        self.area.cells().zip(self.cells.iter().copied())
    }

    pub(crate) fn get_mut(&mut self, cell: IVec2) -> Option<&mut Cell> {
        self.area.contains(cell).then(|| &mut self.cells[self.area.index(cell)])
    }
}

/// A rectangle of cells or chunks, from `min` up to but not including `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Area {
    pub(crate) min: IVec2,
    pub(crate) max: IVec2,
}

impl Area {
    pub(crate) fn grown(self, margin: i32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub(crate) fn contains(self, cell: IVec2) -> bool {
        cell.cmpge(self.min).all() && cell.cmplt(self.max).all()
    }

    pub(crate) fn cells(self) -> impl Iterator<Item = IVec2> {
        let row = move |y: i32| (self.min.x..self.max.x).map(move |x| ivec2(x, y));
        (self.min.y..self.max.y).flat_map(row)
    }

    fn width(self) -> usize {
        (self.max.x - self.min.x) as usize
    }

    fn index(self, cell: IVec2) -> usize {
        (cell.y - self.min.y) as usize * self.width() + (cell.x - self.min.x) as usize
    }
}
