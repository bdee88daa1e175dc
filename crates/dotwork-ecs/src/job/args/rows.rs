//! Arguments that follow the job from row to row: the row's index, and its slot in an array.

#![allow(unsafe_code)]

use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::{fmt, mem, slice};

use dotwork_jobs::JobHandle;
use dotwork_storage::__ecs::short_type_name;
use dotwork_storage::Store;

use super::{Access, Duplicable, JobArgs, JobBatch, PackContext, Packed, Sealed, of_same_world};
use crate::ResMut;
use crate::resource::ResourcePointer;

/// A job's argument that gives the index of the current row among those that the query matches, as
/// Unity's `EntityIndexInQuery`. For a run of rows, it is the index of the first.
///
/// ```
/// use dotwork::ecs::RowIndex;
/// use dotwork::prelude::*;
///
/// #[derive(Component, Clone)]
/// struct Rank(usize);
///
/// let mut world = World::new();
/// let soldiers = world.spawn_batch(vec![Rank(0); 500]);
/// world.query::<&mut Rank>().with(RowIndex).schedule_parallel(|rank, row| rank.0 = *row);
/// assert_eq!(world.get::<Rank>(soldiers[321]).unwrap().0, 321);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct RowIndex;

impl Sealed for RowIndex {}

impl JobArgs for RowIndex {
    type Packed = Self;

    fn pack(&mut self, _: PackContext<'_>) -> Self {
        Self
    }
}

impl Packed for RowIndex {
    type Local<'j> = usize;

    // A closure can overwrite its index, which then counts on from there until the batch ends. So
    // even this argument can show where the batches are cut.
    const SEES_BATCHES: bool = true;
    const COUNTS_ROWS: bool = true;

    #[inline]
    unsafe fn open<'j>(&'j self, _: &'j Store, batch: &JobBatch) -> usize {
        batch.rows.start
    }

    #[inline(always)]
    fn advance(index: &mut usize, rows: usize) {
        *index = index.wrapping_add(rows);
    }
}

// SAFETY: it reaches nothing.
unsafe impl Duplicable for RowIndex {}

/// A resource with a slot for each row of a job, which [`per_row`] hands out. A `Vec` is one.
pub trait RowSlots: Send + 'static {
    /// What one row has.
    type Item: Send + 'static;

    /// Grows or shrinks to `rows` slots, and gives them all.
    fn slots(&mut self, rows: usize) -> &mut [Self::Item];
}

impl<T: Default + Send + 'static> RowSlots for Vec<T> {
    type Item = T;

    fn slots(&mut self, rows: usize) -> &mut [T] {
        self.resize_with(rows, T::default);
        self
    }
}

/// An argument that sizes an array to the job's rows, and gives each row its own [`Slot`] of it.
/// Later jobs can read the whole array, and find a row's slot by [`RowIndex`].
///
/// ```
/// use dotwork::ecs::per_row;
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Height(f32);
///
/// fn copy(units: Query<&Height>, mut heights: ResMut<Vec<f32>>) {
///     units.with(per_row(&mut heights)).schedule_parallel(|height, slot| slot.set(height.0));
/// }
///
/// let mut world = World::new();
/// world.spawn_batch([Height(1.5), Height(1.8)]);
/// world.insert_resource(Vec::<f32>::new());
/// world.add_system(copy).update(0.1).unwrap();
/// assert_eq!(world.resource::<Vec<f32>>(), &[1.5, 1.8]);
/// ```
pub fn per_row<'a, 'w, T: RowSlots>(array: &'a mut ResMut<'w, T>) -> PerRow<'a, 'w, T> {
    PerRow(array)
}

/// A job's argument, from [`per_row`], which has an example.
#[must_use = "nothing is written until a job is given this"]
pub struct PerRow<'a, 'w, T>(&'a mut ResMut<'w, T>);

impl<T> fmt::Debug for PerRow<'_, '_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PerRow").finish_non_exhaustive()
    }
}

/// The current row's slot of an array. It holds what was last written there, or the array's
/// default. [`per_row`] has an example.
#[derive(Debug)]
pub struct Slot<'j, T> {
    /// The slots from the current row's to the end of the batch.
    rest: &'j mut [T],
}

impl<T> Slot<'_, T> {
    /// Replaces the value.
    #[inline]
    pub fn set(&mut self, value: T) {
        *self.get_mut() = value;
    }

    /// The value.
    #[inline]
    pub fn get_mut(&mut self) -> &mut T {
        &mut self.rest[0]
    }

    /// The slots of a run of `len` rows, for a closure that takes slices of that length.
    #[inline]
    #[track_caller]
    pub fn run(&mut self, len: usize) -> &mut [T] {
        assert!(len <= self.rest.len(), "the run is shorter than {len}; pass its slices' length");
        &mut self.rest[..len]
    }
}

impl<T> Sealed for PerRow<'_, '_, T> {}

impl<T: RowSlots> JobArgs for PerRow<'_, '_, T> {
    type Packed = PackedSlots<T>;

    fn pack(&mut self, job: PackContext<'_>) -> PackedSlots<T> {
        ResMut::mark_changed(self.0);
        PackedSlots { array: of_same_world(self.0.resource, job), first: AtomicPtr::default() }
    }

    fn accesses(&self, visit: &mut impl FnMut(Access)) {
        visit(Access::write(self.0.resource.address()));
    }

    fn lent_to(&mut self, job: &JobHandle) {
        ResMut::lent_to_writer(self.0, job);
    }
}

/// A packed [`PerRow`].
pub struct PackedSlots<T: RowSlots> {
    array: ResourcePointer<T>,
    /// The first slot, once `begin` has sized the array.
    first: AtomicPtr<T::Item>,
}

impl<T: RowSlots> Packed for PackedSlots<T> {
    type Local<'j> = Slot<'j, T::Item>;

    const SEES_BATCHES: bool = true;
    const HAS_STAGES: bool = true;
    const COUNTS_ROWS: bool = true;

    unsafe fn begin(&self, _batches: usize, rows: usize) {
        // SAFETY: the resource outlives the job (QUIET), nothing else uses it meanwhile (ORDERED),
        // and no batch is open yet.
        let slots = unsafe { self.array.exclusive() }.slots(rows);
        let (name, given) = (short_type_name::<T>, slots.len());
        assert!(given == rows, "`{}` gave {given} slots for {rows} rows", name());
        self.first.store(slots.as_mut_ptr(), Relaxed);
    }

    #[inline]
    unsafe fn open<'j>(&'j self, _: &'j Store, batch: &JobBatch) -> Self::Local<'j> {
        let (first, rows) = (self.first.load(Relaxed), &batch.rows);
        // SAFETY: `begin` found a slot for each row, and nothing has touched the resource since. No
        // other batch has one of these rows.
        Slot { rest: unsafe { slice::from_raw_parts_mut(first.add(rows.start), rows.len()) } }
    }

    #[inline(always)]
    fn advance(slot: &mut Self::Local<'_>, rows: usize) {
        slot.rest = &mut mem::take(&mut slot.rest)[rows..];
    }
}

// SAFETY: each batch has the slots of its own rows alone.
unsafe impl<T: RowSlots> Duplicable for PackedSlots<T> {}
