//! Where the cells of a hexagonal grid lie. Unity's counterpart is a `Grid` with a hexagon layout.
//!
//! Centres and corners all fall on one rectangular lattice, and are worked out there in whole
//! numbers. Cells that share a corner therefore get the same bits for it, and meshes have no cracks.

use dotwork_ecs::Data;
use glam::{IVec2, Vec2, Vec3, ivec2};

const SQRT_3: f32 = 1.732_050_8;

/// Which way hexagons face, seen from above with +Z at the top.
#[derive(Data, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Orientation {
    /// A corner points along Z. Odd rows are shifted half a cell along X.
    #[default]
    PointyTop,
    /// A side faces along Z. Odd columns are shifted half a cell along Z.
    FlatTop,
}

impl Orientation {
    #[cfg(feature = "bake")]
    pub(crate) fn flat_if(is_flat: bool) -> Self {
        if is_flat { Self::FlatTop } else { Self::PointyTop }
    }

    /// Flat-top is pointy-top with its axes swapped.
    fn swap<T>(self, [x, y]: [T; 2]) -> [T; 2] {
        if self == Self::FlatTop { [y, x] } else { [x, y] }
    }

    fn swap_cell(self, cell: IVec2) -> IVec2 {
        self.swap(cell.to_array()).into()
    }

    /// The lattice steps from a centre to its corner.
    fn corner(self, corner: usize) -> IVec2 {
        const POINTY: [[i32; 2]; 6] = [[1, -1], [1, 1], [0, 2], [-1, 1], [-1, -1], [0, -2]];
        const FLAT: [[i32; 2]; 6] = [[2, 0], [1, 1], [-1, 1], [-2, 0], [-1, -1], [1, -1]];
        let corners = if self == Self::FlatTop { &FLAT } else { &POINTY };
        corners[corner % 6].into()
    }
}

/// Hexagons that tile the XZ plane. A cell is named by its column (`x`) and row (`y`), and cell
/// (0, 0) is centred on the origin.
#[derive(Data, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HexGrid {
    /// Which way the hexagons face.
    pub orientation: Orientation,
    /// The distance from a centre to a corner, in metres.
    pub radius: f32,
}

impl Default for HexGrid {
    /// Pointy-top cells of radius 1.
    fn default() -> Self {
        Self::new(Orientation::PointyTop, 1.0)
    }
}

impl HexGrid {
    /// A grid whose cells have their corners `radius` from their centres.
    pub const fn new(orientation: Orientation, radius: f32) -> Self {
        Self { orientation, radius }
    }

    /// The middle of a cell, at height 0.
    pub fn center(&self, cell: IVec2) -> Vec3 {
        self.place(cell, IVec2::ZERO)
    }

    /// A cell's corners, at height 0. Corner `i` lies 60·i degrees from +X towards +Z if the grid
    /// is flat-top, and 30 degrees short of that if it is pointy-top.
    pub fn corners(&self, cell: IVec2) -> [Vec3; 6] {
        std::array::from_fn(|corner| self.place(cell, self.orientation.corner(corner)))
    }

    /// The cells around a cell. Neighbour `i` lies across the side from corner `i` to the next.
    pub fn neighbours(&self, cell: IVec2) -> [IVec2; 6] {
        let is_odd = self.orientation.swap_cell(cell).y & 1;
        std::array::from_fn(|side| {
            // Two corners add up to the way to the centre beyond their side.
            let way = self.orientation.corner(side) + self.orientation.corner(side + 1);
            let way = self.orientation.swap_cell(way);
            let step = ivec2((way.x + is_odd).div_euclid(2), way.y / 3);
            cell.wrapping_add(self.orientation.swap_cell(step))
        })
    }

    /// The cell that a point is above or below.
    pub fn cell_at(&self, point: Vec3) -> IVec2 {
        let [along, across] = self.orientation.swap([point.x, point.z]).map(f64::from);
        let (along, across) = (along / f64::from(SQRT_3), across / 1.5);
        let (along, across) = (along / f64::from(self.radius), across / f64::from(self.radius));
        // The point is between two rows, and belongs to the nearest centre of one of them.
        let nearest_in = |row: f64| {
            let shift = row.rem_euclid(2.0) * 0.5;
            let column = (along - shift).round();
            let (x, z) = (along - shift - column, across - row);
            (3.0 * x * x + 2.25 * z * z, ivec2(column as i32, row as i32))
        };
        let (below, above) = (nearest_in(across.floor()), nearest_in(across.floor() + 1.0));
        self.orientation.swap_cell(if below.0 <= above.0 { below.1 } else { above.1 })
    }

    /// The fewest steps between neighbours that lead from one cell to another.
    pub fn distance(&self, from: IVec2, to: IVec2) -> u64 {
        let axial = |cell: IVec2| {
            let [column, row] = self.orientation.swap(cell.to_array()).map(i64::from);
            (column - (row >> 1), row)
        };
        let (from, to) = (axial(from), axial(to));
        let (q, r) = (to.0 - from.0, to.1 - from.1);
        (q.abs() + r.abs() + (q + r).abs()).unsigned_abs() / 2
    }

    /// The distance from one column to the next, and from one row to the next.
    pub(crate) fn spacing(&self) -> Vec2 {
        Vec2::from(self.orientation.swap([SQRT_3, 1.5])) * self.radius
    }

    /// The point that is `offset` lattice steps from a cell's centre.
    fn place(&self, cell: IVec2, offset: IVec2) -> Vec3 {
        let [column, row] = self.orientation.swap(cell.to_array()).map(i64::from);
        let [right, up] = self.orientation.swap(offset.to_array()).map(i64::from);
        let along = (2 * column + (row & 1) + right) as f32 * (SQRT_3 * 0.5 * self.radius);
        let across = (3 * row + up) as f32 * (0.5 * self.radius);
        let [x, z] = self.orientation.swap([along, across]);
        Vec3::new(x, 0.0, z)
    }
}
