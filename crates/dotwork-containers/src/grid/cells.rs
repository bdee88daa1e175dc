//! Which bucket a point belongs in.
//!
//! Space is cut into cubic cells, counted from the lowest corner of the points. Where the cells of
//! that box are not many more than the points, each has a bucket of its own. Otherwise the cells wrap
//! around, and distant ones share a bucket. That bounds the memory however far apart the points lie,
//! and a search tells the strangers from its neighbours by their distance anyway.

use glam::{UVec3, Vec3};

/// The most buckets for each point.
const BUCKETS_PER_POINT: u64 = 8;

/// The farthest that a cell is counted from the origin. Those beyond count as the last.
const FARTHEST: f32 = (1 << 29) as f32;

#[derive(Clone, Copy, Debug)]
pub(super) struct Cells {
    cells_per_unit: f32,
    /// The first and the last cell that have a point, along each axis.
    first: [i32; 3],
    last: [i32; 3],
    /// Buckets along each axis. Each is a power of two, so that wrapping is a mask.
    pub buckets: UVec3,
}

impl Cells {
    /// Cells of `size` for `count` points that lie between `min` and `max`.
    pub fn new(size: f32, min: Vec3, max: Vec3, count: usize) -> Self {
        let cells_per_unit = size.recip();
        let (first, last) = (cell(min * cells_per_unit), cell(max * cells_per_unit));
        let mut buckets = [0, 1, 2].map(|axis| last[axis].abs_diff(first[axis]) + 1);
        buckets = buckets.map(u32::next_power_of_two);
        let most = (count as u64 * BUCKETS_PER_POINT).clamp(1, 1 << 30);
        while buckets.iter().map(|&along| u128::from(along)).product::<u128>() > most.into() {
            *buckets.iter_mut().max().expect("there are three axes") /= 2;
        }
        Self { cells_per_unit, first, last, buckets: buckets.into() }
    }

    pub fn bucket_count(&self) -> usize {
        self.buckets.element_product() as usize
    }

    /// The cell of a point, counted from the first. Points outside the box get the nearest.
    #[inline]
    pub fn cell_of(&self, point: Vec3) -> UVec3 {
        let cell = cell(point * self.cells_per_unit);
        let along = |axis: usize| cell[axis].min(self.last[axis]).max(self.first[axis]);
        UVec3::from([0, 1, 2].map(|axis| (along(axis) - self.first[axis]) as u32))
    }

    /// Cells that are neighbours along x have neighbouring buckets, unless they wrap.
    #[inline]
    pub fn bucket_of(&self, cell: UVec3) -> usize {
        let wrapped = cell & (self.buckets - 1);
        (wrapped.x + self.buckets.x * (wrapped.y + self.buckets.y * wrapped.z)) as usize
    }
}

/// Rounds down. `f32::floor` is a function call on baseline x86-64, and this is not.
#[inline]
fn cell(scaled: Vec3) -> [i32; 3] {
    scaled.to_array().map(|along| {
        let along = along.clamp(-FARTHEST, FARTHEST);
        let towards_zero = along as i32;
        towards_zero - i32::from(along < towards_zero as f32)
    })
}
