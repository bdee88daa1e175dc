//! Searches of a grid.
//!
//! The cells around a place form rows along x, and the points of one row lie side by side in memory.
//! Most of them are too far, and which ones is a matter of chance, so a branch for each point would
//! often be mispredicted. Instead a search tests several points at once, and collects the indexes of
//! the near ones without a branch.
//!
//! Each row lies somewhere else in memory, and waiting for it takes longer than testing it. So a search
//! first lists its rows and asks for all of them, which lets those waits overlap.

use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;

use dotwork_storage::prefetch;
use glam::{Vec3, Vec3A, Vec4};

use super::SpatialGrid;
use super::cells::Cells;

/// How many points are tested in one step.
pub(super) const LANES: usize = 8;

/// How many runs are listed at a time: all of a search that is three cells wide.
const LISTED: usize = 9;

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
        let has_any = !self.is_empty() && radius >= 0.0 && Vec3A::from(center).is_finite();
        Neighbors {
            grid: self,
            center,
            radius_squared: radius * radius,
            rows: if has_any { Rows::around(&self.cells, center, radius) } else { Rows::default() },
            runs: Default::default(),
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
        let (min, max): (Vec3, Vec3) = (self.bounds.0.into(), self.bounds.1.into());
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
#[derive(Clone, Default)]
struct Rows {
    /// The buckets to search in each row, counted from the row's first.
    x: Range<u32>,
    /// The cells to search along the other axes.
    y: Range<u32>,
    z: Range<u32>,
    /// The next row. There is none if `next_z` is the end of `z`.
    next_y: u32,
    next_z: u32,
    /// How many of the cells along x lie past the point where rows wrap around. They are searched in
    /// a second round.
    wrapped: u32,
}

impl Rows {
    #[inline(always)]
    fn around(cells: &Cells, center: Vec3, radius: f32) -> Self {
        // Rounding may let a point pass the test of distance though it is a hair beyond the radius.
        let (center, reach) = (Vec3A::from(center), radius * (1.0 + 4.0 * f32::EPSILON));
        let (first, last) = (cells.cell_of(center - reach), cells.cell_of(center + reach));
        // Cells wrap around, and no bucket may come twice.
        let counts = (last - first + 1).min(cells.buckets);
        let start_x = first.x & cells.masks.x;
        let end_x = (start_x + counts.x).min(cells.buckets.x);
        Self {
            x: start_x..end_x,
            y: first.y..first.y + counts.y,
            z: first.z..first.z + counts.z,
            next_y: first.y,
            next_z: first.z,
            wrapped: start_x + counts.x - end_x,
        }
    }

    #[inline(always)]
    fn is_over(&self) -> bool {
        self.next_z == self.z.end && self.wrapped == 0
    }

    /// The indexes of the next run of points. The search must not be over.
    #[inline(always)]
    fn next(&mut self, cells: &Cells, starts: &[u32]) -> Range<u32> {
        if self.next_z == self.z.end {
            (self.x, self.next_z, self.wrapped) = (0..self.wrapped, self.z.start, 0);
        }
        let row = cells.row_of(self.next_y, self.next_z);
        self.next_y += 1;
        if self.next_y == self.y.end {
            (self.next_y, self.next_z) = (self.y.start, self.next_z + 1);
        }
        let start_of = |x: u32| starts[(row + x) as usize];
        start_of(self.x.start)..start_of(self.x.end)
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
    /// Runs of points, of which those at `untested` have yet to be tested.
    runs: [Range<u32>; LISTED],
    untested: Range<usize>,
    /// The indexes of near points, of which those at `ungiven` have yet to be handed out.
    found: [u32; COLLECTED],
    ungiven: Range<usize>,
}

impl<'a, T: Copy> Neighbors<'a, T> {
    /// Whether every point has been tested.
    #[inline(always)]
    fn is_over(&self) -> bool {
        self.untested.is_empty() && self.rows.is_over()
    }

    /// Collects more near points. It finds none only when the search is over.
    fn collect_more(&mut self) {
        self.ungiven = 0..0;
        while self.ungiven.is_empty() && !self.is_over() {
            if self.untested.is_empty() {
                self.list_runs();
            }
            self.test_runs();
        }
    }

    /// Lists the runs of the next rows, and asks the processor for their points.
    #[inline(always)]
    fn list_runs(&mut self) {
        let SpatialGrid { cells, starts, coordinates, values, .. } = self.grid;
        let lists = coordinates.each_ref().map(Vec::as_ptr);
        let (mut rows, mut count) = (self.rows.clone(), 0);
        while count < LISTED && !rows.is_over() {
            let run = rows.next(cells, starts);
            let (first, end) = (run.start as usize, run.end as usize);
            for list in lists {
                prefetch(list.wrapping_add(first).cast());
                prefetch(list.wrapping_add(first + LANES - 1).cast());
            }
            prefetch(values.as_ptr().wrapping_add(first).cast());
            prefetch(values.as_ptr().wrapping_add((first + end) / 2).cast());
            prefetch(values.as_ptr().wrapping_add(end).cast::<u8>().wrapping_sub(1));
            self.runs[count] = run;
            count += 1;
        }
        (self.rows, self.untested) = (rows, 0..count);
    }

    /// Tests the listed runs, for as long as there is room for what they may give.
    #[inline(always)]
    fn test_runs(&mut self) {
        let [x, y, z] = &self.grid.coordinates;
        // Lists of one length need one test of bounds.
        let [x, y, z] = [x, y, z].map(|list| &list[..x.len()]);
        let [center_x, center_y, center_z] = self.center.to_array().map(Vec4::splat);
        let limit = Vec4::splat(self.radius_squared);
        let (Range { start: mut place, end }, mut count) = (self.untested.clone(), 0);
        'runs: while place < end {
            let Range { start: mut first, end: run_end } = self.runs[place];
            loop {
                if count > COLLECTED - LANES {
                    self.runs[place].start = first;
                    break 'runs;
                }
                let [x, y, z] = [x, y, z].map(|list| &list[first as usize..first as usize + LANES]);
                let near_ones = |lane: usize| {
                    let dx = Vec4::from_slice(&x[lane..]) - center_x;
                    let dy = Vec4::from_slice(&y[lane..]) - center_y;
                    let dz = Vec4::from_slice(&z[lane..]) - center_z;
                    (dx * dx + dy * dy + dz * dz).cmple(limit).bitmask() << lane
                };
                // The lanes past the end of the run hold other cells' points.
                let left = run_end - first;
                let near = (near_ones(0) | near_ones(4)) & ((1 << left.min(LANES as u32)) - 1);
                let (lanes, near_count) = &SET_BITS[near as usize];
                self.found[count..count + LANES].copy_from_slice(&lanes.map(|lane| first + lane));
                count += usize::from(*near_count);
                if left <= LANES as u32 {
                    break;
                }
                first += LANES as u32;
            }
            place += 1;
        }
        (self.untested.start, self.ungiven) = (place, 0..count);
    }

    /// A function from a point's index to what the search says of it.
    #[inline(always)]
    fn describer(&self) -> impl Fn(u32) -> Neighbor<'a, T> + use<'a, T> {
        let (center, values) = (self.center, &self.grid.values[..]);
        let [x, y, z] = self.grid.coordinates.each_ref().map(|list| &list[..values.len()]);
        move |index| {
            let index = index as usize;
            let (value, position) = (&values[index], Vec3::new(x[index], y[index], z[index]));
            let offset = position - center;
            Neighbor { value, position, offset, distance_squared: offset.length_squared() }
        }
    }
}

impl<'a, T: Copy> Iterator for Neighbors<'a, T> {
    type Item = Neighbor<'a, T>;

    #[inline(always)]
    fn next(&mut self) -> Option<Neighbor<'a, T>> {
        if self.ungiven.is_empty() && !self.is_over() {
            self.collect_more();
        }
        let place = self.ungiven.next()?;
        Some(self.describer()(self.found[place]))
    }

    #[inline]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut folded: B, mut step: F) -> B {
        let describe = self.describer();
        loop {
            for &index in &self.found[self.ungiven.clone()] {
                folded = step(folded, describe(index));
            }
            if self.is_over() {
                return folded;
            }
            self.collect_more();
        }
    }
}

impl<T: Copy> FusedIterator for Neighbors<'_, T> {}

impl<T> fmt::Debug for Neighbors<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Neighbors").field("center", &self.center).finish_non_exhaustive()
    }
}
