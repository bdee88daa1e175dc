//! Searches of a grid.
//!
//! The cells around a place form rows along x, and the points of one row lie side by side in memory.
//! Most of them are too far, and which ones is a matter of chance, so a branch for each point would
//! often be mispredicted. Instead a search tests several points at once, and collects the indexes of
//! the near ones without a branch.

use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;

use glam::{UVec3, Vec3, Vec4};

use super::SpatialGrid;

/// How many points are tested in one step.
pub(super) const LANES: usize = 8;

/// How many indexes are collected before they are handed out.
const COLLECTED: usize = 64;

/// For each mask of [`LANES`] bits, the numbers of its set bits, lowest first, and how many they are.
static SET_BITS: [([u32; LANES], u8); 1 << LANES] = {
    let mut table = [([0; LANES], 0); 1 << LANES];
    let mut mask = 0;
    while mask < table.len() {
        let (mut rest, mut count) = (mask, 0);
        while rest != 0 {
            table[mask].0[count] = rest.trailing_zeros();
            (rest, count) = (rest & (rest - 1), count + 1);
        }
        table[mask].1 = count as u8;
        mask += 1;
    }
    table
};

/// A point that a search has found.
///
/// ```
/// # use dotwork_containers::SpatialGrid; use glam::Vec3;
/// let mut grid = SpatialGrid::new(4.0);
/// grid.extend([(Vec3::X * 3.0, "well"), (Vec3::X * 8.0, "mill")]);
/// let found = grid.nearest(Vec3::X, 100.0).unwrap();
/// assert_eq!((*found.value, found.offset, found.distance_squared), ("well", Vec3::X * 2.0, 4.0));
/// ```
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub struct Neighbor<'a, T> {
    /// What was put there.
    pub value: &'a T,
    /// Where it is.
    pub position: Vec3,
    /// From the centre of the search to the point.
    pub offset: Vec3,
    /// The square of the offset's length.
    pub distance_squared: f32,
}

impl<T> Clone for Neighbor<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Neighbor<'_, T> {}

impl<T: Copy> SpatialGrid<T> {
    /// The points that are at most `radius` from `center`, one at `center` itself included. They do
    /// not come in order of distance.
    #[inline]
    pub fn within(&self, center: Vec3, radius: f32) -> Neighbors<'_, T> {
        // Rounding may let a point pass the test of distance though it is a hair beyond the radius.
        let reach = Vec3::splat(radius * (1.0 + 4.0 * f32::EPSILON));
        let (first, last) =
            (self.cells.cell_of(center - reach), self.cells.cell_of(center + reach));
        let has_any = !self.is_empty() && radius >= 0.0 && center.is_finite();
        // Cells wrap around, and no bucket may come twice.
        let counts = match has_any {
            true => (last - first + 1).min(self.cells.buckets),
            false => UVec3::ZERO,
        };
        Neighbors {
            grid: self,
            center,
            radius_squared: radius * radius,
            rows: Rows { first, counts, y: 0, z: 0, wrapped: 0..0 },
            untested: 0..0,
            found: [0; COLLECTED],
            ungiven: 0..0,
        }
    }

    /// The point nearest to `center`, if any is within `max_distance`, which may be infinite.
    #[inline]
    pub fn nearest(&self, center: Vec3, max_distance: f32) -> Option<Neighbor<'_, T>> {
        self.nearest_where(center, max_distance, |_| true)
    }

    /// As [`nearest`](Self::nearest), among the points whose value `accept` passes.
    #[inline]
    pub fn nearest_where(
        &self,
        center: Vec3,
        max_distance: f32,
        accept: impl FnMut(&T) -> bool,
    ) -> Option<Neighbor<'_, T>> {
        let [nearest] = self.several_nearest(center, max_distance, accept);
        nearest
    }

    /// As [`nearest_where`](Self::nearest_where), for the `N` nearest points, nearest first. If there
    /// are fewer, the rest are `None`. `accept` may be asked about a point more than once.
    pub fn several_nearest<const N: usize>(
        &self,
        center: Vec3,
        max_distance: f32,
        mut accept: impl FnMut(&T) -> bool,
    ) -> [Option<Neighbor<'_, T>>; N] {
        let (min, max) = self.bounds;
        let to_bounds = center.clamp(min, max).distance(center);
        let to_far_corner = (center - min).abs().max((center - max).abs()).length();
        // The radius doubles until it holds enough points, so the last search costs more than all
        // the others together.
        let mut beyond_bounds = self.cell_size;
        loop {
            let radius = to_bounds + beyond_bounds;
            let has_room_to_grow = radius < max_distance && radius <= to_far_corner;
            let mut best = [None; N];
            let radius = if has_room_to_grow { radius } else { max_distance };
            self.within(center, radius).for_each(|found| keep_best(&mut best, found, &mut accept));
            if !has_room_to_grow || best.last().is_none_or(Option::is_some) {
                return best;
            }
            beyond_bounds *= 2.0;
        }
    }
}

/// Puts `found` among `best` in order of distance, if it belongs there. Of two equally near points,
/// the one that came first stays ahead.
#[inline]
fn keep_best<'a, T>(
    best: &mut [Option<Neighbor<'a, T>>],
    found: Neighbor<'a, T>,
    accept: &mut impl FnMut(&T) -> bool,
) {
    let is_beaten = |other: &Option<Neighbor<'a, T>>| {
        other.is_none_or(|other| found.distance_squared < other.distance_squared)
    };
    if best.last().is_some_and(is_beaten) && accept(found.value) {
        let place = best.iter().position(is_beaten).expect("it beats the last");
        best.copy_within(place..best.len() - 1, place + 1);
        best[place] = Some(found);
    }
}

/// The rows of cells that a search has yet to go through.
#[derive(Clone)]
struct Rows {
    /// The lowest cell of the search, and how many it covers along each axis.
    first: UVec3,
    counts: UVec3,
    /// The next row, counted from `first`.
    y: u32,
    z: u32,
    /// The buckets of the latest row that lie past the point where it wraps around.
    wrapped: Range<usize>,
}

impl Rows {
    /// The indexes of the next run of points.
    #[inline]
    fn next<T>(&mut self, grid: &SpatialGrid<T>) -> Option<Range<usize>> {
        let buckets = if !self.wrapped.is_empty() {
            std::mem::take(&mut self.wrapped)
        } else if self.z < self.counts.z {
            let cell = self.first + UVec3::new(0, self.y, self.z);
            (self.y, self.z) =
                if self.y + 1 == self.counts.y { (0, self.z + 1) } else { (self.y + 1, self.z) };
            let (start, width) = (grid.cells.bucket_of(cell), grid.cells.buckets.x as usize);
            let (row_start, end) = (start & !(width - 1), start + self.counts.x as usize);
            self.wrapped = row_start..end.saturating_sub(width);
            start..end.min(row_start + width)
        } else {
            return None;
        };
        Some(grid.starts[buckets.start] as usize..grid.starts[buckets.end] as usize)
    }
}

/// The points within a radius, from [`SpatialGrid::within`]. The grid has an example.
#[derive(Clone)]
#[must_use = "a search does nothing until it is iterated"]
pub struct Neighbors<'a, T> {
    grid: &'a SpatialGrid<T>,
    center: Vec3,
    radius_squared: f32,
    rows: Rows,
    /// What is left of the current run of points.
    untested: Range<usize>,
    /// The indexes of near points, of which those at `ungiven` have yet to be handed out.
    found: [u32; COLLECTED],
    ungiven: Range<usize>,
}

impl<'a, T: Copy> Neighbors<'a, T> {
    /// Collects more near points. It finds none only when the search is over.
    fn collect_more(&mut self) {
        let [x, y, z] = self.grid.coordinates.each_ref().map(Vec::as_slice);
        let (center, limit) = (self.center, Vec4::splat(self.radius_squared));
        let (mut rows, mut untested, mut count) = (self.rows.clone(), self.untested.clone(), 0);
        while count <= COLLECTED - LANES {
            if untested.is_empty() {
                let Some(run) = rows.next(self.grid) else { break };
                untested = run;
            }
            let first = untested.start;
            let [x, y, z] = [x, y, z].map(|list| &list[first..first + LANES]);
            let near_ones = |lane: usize| {
                let dx = Vec4::from_slice(&x[lane..]) - center.x;
                let dy = Vec4::from_slice(&y[lane..]) - center.y;
                let dz = Vec4::from_slice(&z[lane..]) - center.z;
                (dx * dx + dy * dy + dz * dz).cmple(limit).bitmask() << lane
            };
            // The lanes past the end of the run hold other cells' points.
            let tested = untested.len().min(LANES);
            let near = (near_ones(0) | near_ones(4)) & ((1 << tested) - 1);
            let (lanes, near_count) = &SET_BITS[near as usize];
            let indexes = lanes.map(|lane| first as u32 + lane);
            self.found[count..count + LANES].copy_from_slice(&indexes);
            count += usize::from(*near_count);
            untested.start += tested;
        }
        (self.rows, self.untested, self.ungiven) = (rows, untested, 0..count);
    }

    #[inline(always)]
    fn neighbor(&self, index: u32) -> Neighbor<'a, T> {
        let position = self.grid.position(index as usize);
        let offset = position - self.center;
        let value = &self.grid.values[index as usize];
        Neighbor { value, position, offset, distance_squared: offset.length_squared() }
    }
}

impl<'a, T: Copy> Iterator for Neighbors<'a, T> {
    type Item = Neighbor<'a, T>;

    #[inline(always)]
    fn next(&mut self) -> Option<Neighbor<'a, T>> {
        if self.ungiven.is_empty() {
            self.collect_more();
        }
        let place = self.ungiven.next()?;
        Some(self.neighbor(self.found[place]))
    }

    #[inline]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut folded: B, mut step: F) -> B {
        loop {
            for &index in &self.found[self.ungiven.clone()] {
                folded = step(folded, self.neighbor(index));
            }
            self.collect_more();
            if self.ungiven.is_empty() {
                return folded;
            }
        }
    }
}

impl<T: Copy> FusedIterator for Neighbors<'_, T> {}

impl<T> fmt::Debug for Neighbors<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Neighbors").field("center", &self.center).finish_non_exhaustive()
    }
}
