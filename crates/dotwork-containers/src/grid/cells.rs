//! Which bucket a point belongs in.
//!
//! Space is cut into cells, counted from the lowest corner of the points. Where the cells of that box
//! are not many more than the points, each has a bucket of its own. Otherwise the cells wrap around,
//! and distant ones share a bucket. That bounds the memory however far apart the points lie, and a
//! search tells the strangers from its neighbours by their distance anyway.

use glam::{UVec3, Vec3, Vec3A};

/// The most buckets for each point.
const BUCKETS_PER_POINT: u64 = 8;

/// A search reads a row of cells along x as one run, however many they are. So narrower cells along
/// that axis cost it nothing, and leave it fewer points to test.
const SLICES: Vec3A = Vec3A::new(2.0, 1.0, 1.0);

/// Between these two, an `f32` holds whole numbers and nothing else. Adding their middle to a number
/// rounds it, and the bits of the sums count up one by one. Unlike `floor` and `as`, that takes one
/// instruction for all three axes. Points beyond the 4 millionth cell count as being in it.
const WHOLE_NUMBERS: [f32; 2] = [(1 << 23) as f32, (1 << 24) as f32];
const MIDDLE: f32 = (WHOLE_NUMBERS[0] + WHOLE_NUMBERS[1]) / 2.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Cells {
    cells_per_unit: Vec3A,
    /// The first and the last cell that have a point, each with [`MIDDLE`] added.
    first: Vec3A,
    last: Vec3A,
    /// Buckets along each axis.
    pub buckets: UVec3,
    /// What wraps a cell's number. An axis that wraps has a power of two of buckets, and the others
    /// have every bit set here.
    pub masks: UVec3,
}

impl Cells {
    /// Cells of `size` for `count` points that lie between `min` and `max`.
    pub fn new(size: f32, (min, max): (Vec3A, Vec3A), count: usize) -> Self {
        let cells_per_unit = (SLICES / size).min(Vec3A::MAX);
        let [lowest, highest] = WHOLE_NUMBERS.map(Vec3A::splat);
        let [first, last] =
            [min, max].map(|corner| (corner * cells_per_unit + MIDDLE).clamp(lowest, highest));
        let (mut buckets, mut masks) = ((bits(last) - bits(first) + 1).to_array(), UVec3::MAX);
        let most = (count as u64 * BUCKETS_PER_POINT).clamp(1, 1 << 30);
        while buckets.iter().map(|&along| u128::from(along)).product::<u128>() > most.into() {
            let longest = (0..3).max_by_key(|&axis| buckets[axis]).expect("there are three axes");
            buckets[longest] = buckets[longest].next_power_of_two() / 2;
            masks[longest] = buckets[longest] - 1;
        }
        Self { cells_per_unit, first, last, buckets: buckets.into(), masks }
    }

    pub fn bucket_count(&self) -> usize {
        self.buckets.element_product() as usize
    }

    /// The cell of a point, counted from the first. Points outside the box get the nearest.
    #[inline]
    pub fn cell_of(&self, point: Vec3A) -> UVec3 {
        let cell = (point * self.cells_per_unit + MIDDLE).max(self.first).min(self.last);
        bits(cell).wrapping_sub(bits(self.first))
    }

    #[inline]
    pub fn bucket_of(&self, point: Vec3) -> u32 {
        let cell = self.cell_of(point.into());
        self.row_of(cell.y, cell.z) + (cell.x & self.masks.x)
    }

    /// The first bucket of a row of cells along x. The others follow it.
    #[inline]
    pub fn row_of(&self, y: u32, z: u32) -> u32 {
        self.buckets.x * ((y & self.masks.y) + self.buckets.y * (z & self.masks.z))
    }
}

#[inline]
fn bits(numbers: Vec3A) -> UVec3 {
    numbers.to_array().map(f32::to_bits).into()
}
