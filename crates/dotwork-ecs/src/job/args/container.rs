//! Containers as arguments: resources that a parallel job fills, as Unity's `ParallelWriter`s do.

#![allow(unsafe_code)]

use std::fmt;
use std::sync::Arc;

use dotwork_jobs::JobHandle;
use dotwork_storage::Store;

use super::{Access, Duplicable, JobArgs, JobBatch, PackContext, Packed, Sealed, of_same_world};
use crate::ResMut;
use crate::job::parts::BatchParts;
use crate::resource::ResourcePointer;

/// A resource that a parallel job can write, through [`fill`] or [`append`].
///
/// Each batch of the job writes to a *part* of its own. When all are done, the parts are joined in
/// the order of the query's rows. So no lock is needed, and no result depends on the workers.
/// `dotwork::containers` has lists, maps and grids that are built on this.
///
/// ```
/// use dotwork::ecs::{Container, fill};
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Level(usize);
///
/// /// How many units there are of each level.
/// #[derive(Default)]
/// struct Histogram([u32; 4]);
///
/// impl Container for Histogram {
///     type Part = [u32; 4];
///
///     fn part(&self, _used: Option<[u32; 4]>) -> [u32; 4] {
///         [0; 4]
///     }
///
///     fn clear(&mut self) {
///         self.0 = [0; 4];
///     }
///
///     fn join(&mut self, parts: &mut [[u32; 4]]) {
///         for part in parts {
///             self.0.iter_mut().zip(part).for_each(|(sum, count)| *sum += *count);
///         }
///     }
/// }
///
/// fn count(units: Query<&Level>, mut histogram: ResMut<Histogram>) {
///     units.with(fill(&mut histogram)).schedule_parallel(|level, counts| counts[level.0] += 1);
/// }
///
/// let mut world = World::new();
/// world.spawn_batch((0..1000).map(|unit| Level(unit % 2)));
/// world.insert_resource(Histogram::default());
/// world.add_system(count).update(0.1).unwrap();
/// assert_eq!(world.resource::<Histogram>().0, [500, 500, 0, 0]);
/// ```
pub trait Container: Send + 'static {
    /// What one batch writes to.
    type Part: Send + 'static;

    /// An empty part. `used` is one that has been joined before, whose memory can serve again.
    /// Which one comes depends on timing, so nothing about it may show in a result: not even its
    /// capacity, as the order of a `HashMap` would.
    fn part(&self, used: Option<Self::Part>) -> Self::Part;

    /// Removes all content.
    fn clear(&mut self);

    /// Adds the content of `parts`, which are in the order of the rows that wrote them.
    fn join(&mut self, parts: &mut [Self::Part]);
}

/// An argument with which a job replaces all of a container's content. The job's closure gets a
/// [`Container::Part`] to write to.
///
/// If the query has no rows, the container ends empty. If the job panics, it is left as it was.
pub fn fill<'a, 'w, T: Container>(container: &'a mut ResMut<'w, T>) -> Fill<'a, 'w, T> {
    Fill { container, clears: true }
}

/// As [`fill`], but what the job writes goes after what the container has.
pub fn append<'a, 'w, T: Container>(container: &'a mut ResMut<'w, T>) -> Fill<'a, 'w, T> {
    Fill { container, clears: false }
}

/// A job's argument, from [`fill`] or [`append`]. [`Container`] has an example.
#[must_use = "nothing is written until a job is given this"]
pub struct Fill<'a, 'w, T> {
    container: &'a mut ResMut<'w, T>,
    clears: bool,
}

impl<T> fmt::Debug for Fill<'_, '_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fill").field("clears", &self.clears).finish_non_exhaustive()
    }
}

impl<T> Sealed for Fill<'_, '_, T> {}

impl<T: Container> JobArgs for Fill<'_, '_, T> {
    type Packed = PackedFill<T>;

    fn pack(&mut self, job: PackContext<'_>) -> PackedFill<T> {
        ResMut::mark_changed(self.container);
        PackedFill {
            container: of_same_world(self.container.resource, job),
            parts: job.context.core.tracker.scratch.take(),
            clears: self.clears,
        }
    }

    fn accesses(&self, visit: &mut impl FnMut(Access)) {
        visit(Access::write(self.container.resource.address()));
    }

    fn lent_to(&mut self, job: &JobHandle) {
        ResMut::lent_to_writer(self.container, job);
    }
}

/// A packed [`Fill`].
pub struct PackedFill<T: Container> {
    container: ResourcePointer<T>,
    parts: Arc<PartsOf<T>>,
    clears: bool,
}

/// A container's parts, as a type of their own. Scratch memory is found by its type, and two
/// containers that have one type of part should not trade memory that has grown to suit each.
struct PartsOf<T: Container>(BatchParts<T::Part>);

impl<T: Container> Default for PartsOf<T> {
    fn default() -> Self {
        Self(BatchParts::default())
    }
}

impl<T: Container> Packed for PackedFill<T> {
    type Local<'j> = T::Part;

    const SEES_BATCHES: bool = true;
    const HAS_STAGES: bool = true;

    unsafe fn begin(&self, batches: usize, _rows: usize) {
        // SAFETY: the resource outlives the job (QUIET), nothing else uses it meanwhile (ORDERED),
        // and batches never touch it.
        let container = unsafe { self.container.shared() };
        self.parts.0.prepare(batches, |used| container.part(used));
    }

    unsafe fn open<'j>(&'j self, _: &'j Store, batch: &JobBatch) -> T::Part {
        self.parts.0.take(batch.index)
    }

    fn close(&self, part: T::Part, batch: usize) {
        self.parts.0.put_back(batch, part);
    }

    unsafe fn finish(&self, _: &Store) {
        // SAFETY: as in `begin`.
        let container = unsafe { self.container.exclusive() };
        if self.clears {
            container.clear();
        }
        self.parts.0.join(|parts| container.join(parts));
    }
}

// SAFETY: each batch owns its part.
unsafe impl<T: Container> Duplicable for PackedFill<T> {}
