//! The grid that the rivals use, since none has one of its own. It is the usual fast design: dense
//! cells over known bounds, filled by a counting sort, with each row of cells searched as one run.

use glam::{IVec3, Vec3};

pub struct PlainGrid<T> {
    cells_per_unit: f32,
    cells: IVec3,
    /// Where each cell's points start, and last where they all end.
    starts: Vec<u32>,
    unsorted: Vec<(u32, Vec3, T)>,
    points: Vec<(Vec3, T)>,
}

impl<T: Copy> PlainGrid<T> {
    /// A grid for points between the origin and `extent`.
    pub fn new(cell_size: f32, extent: Vec3) -> Self {
        let cells = (extent / cell_size).as_ivec3() + 1;
        let starts = vec![0; cells.element_product() as usize + 1];
        Self {
            cells_per_unit: cell_size.recip(),
            cells,
            starts,
            unsorted: Vec::new(),
            points: Vec::new(),
        }
    }

    #[inline]
    fn cell(&self, point: Vec3) -> IVec3 {
        (point * self.cells_per_unit).as_ivec3().clamp(IVec3::ZERO, self.cells - 1)
    }

    #[inline]
    fn index(&self, cell: IVec3) -> usize {
        (cell.x + self.cells.x * (cell.y + self.cells.y * cell.z)) as usize
    }

    /// Adds a point for the next [`sort`](Self::sort).
    #[inline]
    pub fn insert(&mut self, point: Vec3, value: T) {
        self.unsorted.push((self.index(self.cell(point)) as u32, point, value));
    }

    /// Replaces the content with the points that were inserted since the last call.
    pub fn sort(&mut self) {
        self.starts.fill(0);
        self.unsorted.iter().for_each(|&(cell, ..)| self.starts[cell as usize] += 1);
        let mut end: u32 = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        let Some(&(_, point, value)) = self.unsorted.first() else { return };
        self.points.resize(self.unsorted.len(), (point, value));
        for (cell, point, value) in self.unsorted.drain(..).rev() {
            self.starts[cell as usize] -= 1;
            self.points[self.starts[cell as usize] as usize] = (point, value);
        }
    }

    /// Calls `visit` with the offset, the squared distance and the value of each point in reach.
    #[inline]
    pub fn within(&self, center: Vec3, radius: f32, mut visit: impl FnMut(Vec3, f32, &T)) {
        let (first, last) = (self.cell(center - radius), self.cell(center + radius));
        for z in first.z..last.z + 1 {
            for y in first.y..last.y + 1 {
                let row = self.index(IVec3::new(0, y, z));
                let start = self.starts[row + first.x as usize] as usize;
                let end = self.starts[row + last.x as usize + 1] as usize;
                for (point, value) in &self.points[start..end] {
                    let offset = *point - center;
                    let distance_squared = offset.length_squared();
                    if distance_squared <= radius * radius {
                        visit(offset, distance_squared, value);
                    }
                }
            }
        }
    }

    /// The nearest value that `accept` passes. The radius doubles until there is one.
    #[inline]
    pub fn nearest(&self, center: Vec3, reach: f32, accept: impl Fn(&T) -> bool) -> Option<T> {
        let mut radius = self.cells_per_unit.recip();
        loop {
            let (mut best, mut least) = (None, f32::INFINITY);
            self.within(center, radius.min(reach), |_, distance_squared, value| {
                if distance_squared < least && accept(value) {
                    (best, least) = (Some(*value), distance_squared);
                }
            });
            if best.is_some() || radius >= reach {
                return best;
            }
            radius *= 2.0;
        }
    }
}
