//! Points in space, sorted into cells so that the neighbours of a place are quick to find.
//!
//! | Module | Job |
//! |---|---|
//! | `cells` | Which bucket a point belongs in |
//! | `search` | Finds the points within a radius, and the nearest |

mod cells;
mod search;

use std::mem;

use cells::Cells;
use dotwork_ecs::{Container, Data, Entity};
use dotwork_storage::{DataError, Decoder, Encoder, Shape};
use glam::Vec3;
use search::LANES;
pub use search::{Neighbor, Neighbors};

/// Values at points in space, for finding those near a place: flock mates, targets, things to pick up.
///
/// It has no bounds, and its memory follows the number of points alone. Searches are quickest if a
/// cell is about as wide as the usual radius. For a flat world, leave one coordinate at zero.
///
/// Results come in an order that depends only on the points and the order of their insertion. A point
/// that is not finite is left out.
///
/// ```
/// # extern crate self as dotwork; use dotwork_ecs::*; use dotwork_containers::SpatialGrid;
/// # use glam::Vec3;
/// #[derive(Component)]
/// struct Position(Vec3);
///
/// #[derive(Component)]
/// struct Crowding(usize);
///
/// fn sort(units: Query<(Entity, &Position)>, mut grid: ResMut<SpatialGrid<Entity>>) {
///     units.with(fill(&mut grid)).schedule_parallel(|(unit, at), grid| grid.insert(at.0, unit));
/// }
///
/// fn count(units: Query<(&Position, &mut Crowding)>, grid: Res<SpatialGrid<Entity>>) {
///     units.with(grid).schedule_parallel(|(at, crowding), grid| {
///         crowding.0 = grid.within(at.0, 2.0).count();
///     });
/// }
/// # fn main() {
/// let mut world = World::new();
/// let units = world.spawn_batch([0.0, 1.0, 9.0].map(|x| (Position(Vec3::X * x), Crowding(0))));
/// world.insert_resource(SpatialGrid::<Entity>::new(2.0));
/// world.add_system(sort).add_system(count).update(0.1).unwrap();
/// assert_eq!(world.get::<Crowding>(units[0]).unwrap().0, 2);
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct SpatialGrid<T> {
    cell_size: f32,
    cells: Cells,
    /// The corners of a box around the points.
    bounds: (Vec3, Vec3),
    /// Where each bucket's points start, and last where they all end.
    starts: Vec<u32>,
    /// The points by bucket, one list for each axis so that a search can test several at once. Each
    /// list ends with [`LANES`] more, so that it can do so up to the last point.
    coordinates: [Vec<f32>; 3],
    values: Vec<T>,
    /// Working memory: the entries before they are sorted, and the bucket of each.
    unsorted: Vec<(Vec3, T)>,
    buckets: Vec<u32>,
}

impl<T: Copy> SpatialGrid<T> {
    /// An empty grid of cubic cells.
    ///
    /// # Panics
    ///
    /// Unless `cell_size` is a positive, finite number.
    #[track_caller]
    pub fn new(cell_size: f32) -> Self {
        assert!(is_cell_size(cell_size), "a grid's cells cannot be {cell_size} wide");
        Self {
            cell_size,
            cells: Cells::new(cell_size, Vec3::ZERO, Vec3::ZERO, 0),
            bounds: (Vec3::ZERO, Vec3::ZERO),
            starts: Vec::new(),
            coordinates: Default::default(),
            values: Vec::new(),
            unsorted: Vec::new(),
            buckets: Vec::new(),
        }
    }

    /// How many points it has.
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether it has no points.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Every point with its value, cell by cell.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Vec3, &T)> {
        self.values.iter().enumerate().map(|(index, value)| (self.position(index), value))
    }

    /// Removes every point, and keeps the memory.
    pub fn clear(&mut self) {
        self.values.clear();
    }

    #[inline]
    fn position(&self, index: usize) -> Vec3 {
        let [x, y, z] = &self.coordinates;
        Vec3::new(x[index], y[index], z[index])
    }

    /// Sorts the points that it has and those that `add` pushes, which must be finite.
    fn rebuild(&mut self, add: impl FnOnce(&mut Vec<(Vec3, T)>)) {
        let mut entries = mem::take(&mut self.unsorted);
        entries.extend(self.iter().map(|(position, &value)| (position, value)));
        add(&mut entries);
        assert!(entries.len() < u32::MAX as usize - LANES, "a grid holds under 4 billion points");
        if let Some(&(first, filler)) = entries.first() {
            let grow = |(min, max): (Vec3, Vec3), &(at, _): &(Vec3, T)| (min.min(at), max.max(at));
            self.bounds = entries.iter().fold((first, first), grow);
            self.cells = Cells::new(self.cell_size, self.bounds.0, self.bounds.1, entries.len());
            self.values.resize(entries.len(), filler);
            self.sort_into_buckets(&entries);
        }
        entries.clear();
        self.unsorted = entries;
    }

    /// A counting sort, which keeps the order of the entries within a bucket.
    fn sort_into_buckets(&mut self, entries: &[(Vec3, T)]) {
        let Self { cells, starts, coordinates, values, buckets, .. } = self;
        buckets.clear();
        buckets.extend(entries.iter().map(|&(at, _)| cells.bucket_of(cells.cell_of(at)) as u32));
        starts.clear();
        starts.resize(cells.bucket_count() + 1, 0);
        buckets.iter().for_each(|&bucket| starts[bucket as usize] += 1);
        // Each start begins at its bucket's end, and steps back as the bucket fills from behind.
        let mut end: u32 = 0;
        for start in starts.iter_mut() {
            end += *start;
            *start = end;
        }
        coordinates.iter_mut().for_each(|list| list.resize(entries.len() + LANES, 0.0));
        let [x, y, z] = coordinates;
        for (&(at, value), &bucket) in entries.iter().zip(&*buckets).rev() {
            let start = &mut starts[bucket as usize];
            *start -= 1;
            let index = *start as usize;
            (x[index], y[index], z[index], values[index]) = (at.x, at.y, at.z, value);
        }
    }
}

fn is_cell_size(size: f32) -> bool {
    size > 0.0 && size.is_finite() && size.recip().is_finite()
}

/// Each call sorts the whole grid again, so add many points at a time.
impl<T: Copy> Extend<(Vec3, T)> for SpatialGrid<T> {
    fn extend<I: IntoIterator<Item = (Vec3, T)>>(&mut self, points: I) {
        self.rebuild(|entries| entries.extend(points.into_iter().filter(|(at, _)| at.is_finite())));
    }
}

/// One batch's part of a [`SpatialGrid`], which has an example.
#[derive(Debug)]
pub struct GridWriter<T>(Vec<(Vec3, T)>);

impl<T> GridWriter<T> {
    /// Puts `value` at `position`.
    #[inline]
    pub fn insert(&mut self, position: Vec3, value: T) {
        if position.is_finite() {
            self.0.push((position, value));
        }
    }
}

impl<T: Copy + Send + 'static> Container for SpatialGrid<T> {
    type Part = GridWriter<T>;

    fn part(&self, used: Option<GridWriter<T>>) -> GridWriter<T> {
        used.unwrap_or(GridWriter(Vec::new()))
    }

    fn clear(&mut self) {
        Self::clear(self);
    }

    fn join(&mut self, parts: &mut [GridWriter<T>]) {
        self.rebuild(|entries| parts.iter_mut().for_each(|part| entries.append(&mut part.0)));
    }
}

/// It is stored as its cell size and its points. Sorting those again gives the same order.
impl<T: Data + Copy> Data for SpatialGrid<T> {
    const HAS_ENTITIES: bool = T::HAS_ENTITIES;
    const SKIPS_FIELDS: bool = T::SKIPS_FIELDS;

    fn shape() -> Shape {
        <(f32, Vec<(Vec3, T)>)>::shape()
    }

    fn encode(&self, output: &mut Encoder) {
        output.write(&self.cell_size);
        output.write_len(self.len());
        self.iter().for_each(|(position, &value)| output.write(&(position, value)));
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        let (cell_size, points) = input.read::<(f32, Vec<(Vec3, T)>)>()?;
        if !is_cell_size(cell_size) {
            return Err(DataError::new(format!("a grid's cells cannot be {cell_size} wide")));
        }
        let mut grid = Self::new(cell_size);
        grid.extend(points);
        Ok(grid)
    }

    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.values.map_entities(map);
    }
}
