//! Points in space, sorted into cells so that the neighbours of a place are quick to find.
//!
//! | Module | Job |
//! |---|---|
//! | `cells` | Which bucket a point belongs in |
//! | `search` | Finds the points within a radius, and the nearest |

mod cells;
mod search;

use std::{mem, slice};

use cells::Cells;
use dotwork_ecs::{Container, Data, Entity};
use dotwork_storage::{DataError, Decoder, Encoder, Shape};
use glam::{Vec3, Vec3A};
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
/// use dotwork::containers::{SpatialGrid, fill};
/// use dotwork::prelude::*;
///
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
///
/// let mut world = World::new();
/// let units = world.spawn_batch([0.0, 1.0, 9.0].map(|x| (Position(Vec3::X * x), Crowding(0))));
/// world.insert_resource(SpatialGrid::<Entity>::new(2.0));
/// world.add_system(sort).add_system(count).update(0.1).unwrap();
/// assert_eq!(world.get::<Crowding>(units[0]).unwrap().0, 2);
/// ```
#[derive(Clone, Debug)]
pub struct SpatialGrid<T> {
    cell_size: f32,
    cells: Cells,
    /// The corners of a box around the points.
    bounds: (Vec3A, Vec3A),
    /// Where each bucket's points start, and last where they all end.
    starts: Vec<u32>,
    /// The points by bucket, one list for each axis so that a search can test several at once. Each
    /// list ends with [`LANES`] more, so that it can do so up to the last point.
    coordinates: [Vec<f32>; 3],
    values: Vec<T>,
    /// Working memory: the points that it had before more came, the bucket of each point, and for each
    /// place in the sorted lists the part and the index that its point comes from.
    earlier: GridWriter<T>,
    buckets: Vec<u32>,
    sources: Vec<(u32, u32)>,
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
            cells: Cells::new(cell_size, Default::default(), 0),
            bounds: Default::default(),
            starts: Vec::new(),
            coordinates: Default::default(),
            values: Vec::new(),
            earlier: GridWriter::new(),
            buckets: Vec::new(),
            sources: Vec::new(),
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

    /// Sorts the points that it has together with those that `add` inserts.
    fn add_points(&mut self, add: impl FnOnce(&mut GridWriter<T>)) {
        let mut all = mem::replace(&mut self.earlier, GridWriter::new());
        self.iter().for_each(|(position, &value)| all.insert(position, value));
        add(&mut all);
        self.replace_points(slice::from_mut(&mut all));
        self.earlier = all;
    }

    /// Replaces the content with that of `parts`, which are left empty.
    fn replace_points(&mut self, parts: &mut [GridWriter<T>]) {
        let count: usize = parts.iter().map(|part| part.points.len()).sum();
        assert!(count < u32::MAX as usize - LANES, "a grid holds under 4 billion points");
        self.values.clear();
        if count > 0 {
            let corners = parts.iter().map(|part| part.bounds);
            self.bounds = corners.fold(NO_BOUNDS, |a, b| (a.0.min(b.0), a.1.max(b.1)));
            self.cells = Cells::new(self.cell_size, self.bounds, count);
            self.sort_sources(parts);
            self.gather(parts);
        }
        parts.iter_mut().for_each(GridWriter::clear);
    }

    /// A counting sort, which keeps the order of the points within a bucket.
    fn sort_sources(&mut self, parts: &[GridWriter<T>]) {
        let Self { cells, starts, buckets, sources, .. } = self;
        let cells = *cells;
        buckets.clear();
        for part in parts {
            buckets.extend(part.points.iter().map(|&(at, _)| cells.bucket_of(at)));
        }
        starts.clear();
        starts.resize(cells.bucket_count() + 1, 0);
        // Each bucket counts in the entry after its own. That entry then becomes the bucket's start,
        // and moves on as the bucket fills, until it is the start of the next.
        let next_places = &mut starts[1..];
        buckets.iter().for_each(|&bucket| next_places[bucket as usize] += 1);
        let mut start: u32 = 0;
        for count in next_places.iter_mut() {
            start += mem::replace(count, start);
        }
        sources.resize(buckets.len(), (0, 0));
        let (mut buckets, sources) = (buckets.iter(), &mut sources[..]);
        for (number, part) in (0..).zip(parts) {
            for (index, &bucket) in (0..part.points.len() as u32).zip(&mut buckets) {
                let place = &mut next_places[bucket as usize];
                sources[mem::replace(place, *place + 1) as usize] = (number, index);
            }
        }
    }

    /// Fetches each place's point. Scattered reads overlap in the processor, where the scattered
    /// writes of putting each point in its place would wait for one another.
    fn gather(&mut self, parts: &[GridWriter<T>]) {
        let Self { coordinates, values, sources, .. } = self;
        coordinates.iter_mut().for_each(|list| list.resize(sources.len() + LANES, 0.0));
        let [x, y, z] = coordinates;
        let places = sources.iter().zip(x).zip(y).zip(z);
        values.extend(places.map(|(((&(part, index), x), y), z)| {
            let (at, value) = parts[part as usize].points[index as usize];
            (*x, *y, *z) = (at.x, at.y, at.z);
            value
        }));
    }
}

/// The box around no points, which any point makes its own.
const NO_BOUNDS: (Vec3A, Vec3A) = (Vec3A::INFINITY, Vec3A::NEG_INFINITY);

fn is_cell_size(size: f32) -> bool {
    size > 0.0 && size.is_finite() && size.recip().is_finite()
}

/// Each call sorts the whole grid again, so add many points at a time.
impl<T: Copy> Extend<(Vec3, T)> for SpatialGrid<T> {
    fn extend<I: IntoIterator<Item = (Vec3, T)>>(&mut self, points: I) {
        self.add_points(|all| points.into_iter().for_each(|(at, value)| all.insert(at, value)));
    }
}

/// One batch's part of a [`SpatialGrid`], which has an example.
#[derive(Clone, Debug)]
pub struct GridWriter<T> {
    points: Vec<(Vec3, T)>,
    /// The box around them. Batches keep it as they go, which spares the join a pass on one thread.
    bounds: (Vec3A, Vec3A),
}

impl<T> GridWriter<T> {
    fn new() -> Self {
        Self { points: Vec::new(), bounds: NO_BOUNDS }
    }

    fn clear(&mut self) {
        self.points.clear();
        self.bounds = NO_BOUNDS;
    }

    /// Puts `value` at `position`.
    #[inline]
    pub fn insert(&mut self, position: Vec3, value: T) {
        let at = Vec3A::from(position);
        if at.is_finite() {
            self.bounds = (self.bounds.0.min(at), self.bounds.1.max(at));
            self.points.push((position, value));
        }
    }
}

impl<T: Copy + Send + 'static> Container for SpatialGrid<T> {
    type Part = GridWriter<T>;

    fn part(&self, used: Option<GridWriter<T>>) -> GridWriter<T> {
        used.unwrap_or_else(GridWriter::new)
    }

    fn clear(&mut self) {
        Self::clear(self);
    }

    fn join(&mut self, parts: &mut [GridWriter<T>]) {
        if self.is_empty() {
            return self.replace_points(parts);
        }
        self.add_points(|all| {
            for part in parts {
                part.points.iter().for_each(|&(at, value)| all.insert(at, value));
                part.clear();
            }
        });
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
