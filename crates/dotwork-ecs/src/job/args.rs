//! A job's arguments. Its closure is `'static`, so whatever borrows the world travels beside it:
//! *packed* when the job is scheduled, and *opened* for each batch.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ptr;
use std::sync::Arc;

use dotwork_storage::{Store, Tick};

use crate::commands::{JobCommands, barrier::Barrier};
use crate::context::Context;
use crate::query::{Grant, LookupState, Plan};
use crate::{CommandBuffer, Commands, Lookup, QueryData, QueryFilter, ReadOnlyData};

/// What a job can be given beside its closure: a [`Lookup`], [`Commands`], a `&mut` [`CommandBuffer`],
/// or a tuple of those.
///
/// The closure gets a `&mut` to the same, with a `CommandBuffer` in place of `Commands`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an argument of a job",
    note = "arguments are lookups and command buffers; move other values into the closure"
)]
pub trait JobArgs {
    #[doc(hidden)]
    type Packed: Packed;

    #[doc(hidden)]
    fn pack(self, job: &mut Packing<'_>) -> Self::Packed;
}

/// Arguments that every thread of a parallel job can have: all but a lookup that writes.
#[diagnostic::on_unimplemented(
    message = "a parallel job cannot write through a lookup",
    label = "two threads could reach one entity",
    note = "make the lookup read-only, record a command instead, or use `schedule`"
)]
pub trait ParallelArgs: JobArgs<Packed: Duplicable> {}

#[diagnostic::do_not_recommend]
impl<A: JobArgs<Packed: Duplicable>> ParallelArgs for A {}

/// What a job's closure gets for the arguments `A`.
pub(super) type Local<'j, A> = <<A as JobArgs>::Packed as Packed>::Local<'j>;

/// A job that is about to be scheduled.
pub struct Packing<'w> {
    pub(super) context: Context<'w>,
    pub(super) batches: usize,
    /// The plans of its lookups.
    pub(super) lookups: Vec<Arc<Plan>>,
}

/// Arguments with no lifetime. The trait cannot be named outside this crate.
pub trait Packed: Send + Sync + 'static {
    /// One batch's copy.
    type Local<'j>;

    /// Whether the result shows where batches are cut.
    const SEES_BATCHES: bool = false;

    /// # Safety
    ///
    /// The caller must be the job that these were packed for, after its dependencies (ORDERED), and
    /// `store` its world's. Unless they are [`Duplicable`], one copy may exist at a time.
    unsafe fn open<'j>(&'j self, store: &'j Store, batch: usize) -> Self::Local<'j>;

    /// Ends a batch.
    #[inline]
    fn close(&self, _local: Self::Local<'_>, _batch: usize) {}
}

/// Packed arguments of which several copies may be open at once.
///
/// # Safety
///
/// They write no component.
pub unsafe trait Duplicable: Packed {}

/// A packed [`Lookup`].
pub struct PackedLookup<D: QueryData, F> {
    state: LookupState<D::Fetch, F>,
    since: Tick,
    now: Tick,
    data: PhantomData<fn(D) -> D>,
}

impl<D: QueryData, F: QueryFilter> JobArgs for Lookup<'_, D, F> {
    type Packed = PackedLookup<D::Static, F>;

    fn pack(self, job: &mut Packing<'_>) -> Self::Packed {
        let Grant { state, store, since, now, .. } = self.grant;
        assert!(
            ptr::eq(store, job.context.core.store()),
            "a job was given a lookup of another world; copy the data that it needs instead"
        );
        job.lookups.push(state.plan.clone());
        PackedLookup { state: state.clone(), since, now, data: PhantomData }
    }
}

impl<D: QueryData + 'static, F: QueryFilter> Packed for PackedLookup<D, F> {
    type Local<'j> = Lookup<'j, D, F>;

    #[inline]
    unsafe fn open<'j>(&'j self, store: &'j Store, _batch: usize) -> Lookup<'j, D, F> {
        let Self { ref state, since, now, .. } = *self;
        Lookup::new(Grant { state, store, since, now, conflicts: None })
    }
}

// SAFETY: the data is read-only.
unsafe impl<D: ReadOnlyData + 'static, F: QueryFilter> Duplicable for PackedLookup<D, F> {}

impl JobArgs for &mut CommandBuffer {
    type Packed = Arc<JobCommands>;

    fn pack(self, job: &mut Packing<'_>) -> Arc<JobCommands> {
        self.reserve_for_job(job.context.core.reserve_buffer_ids(job.batches))
    }
}

impl<At: Barrier> JobArgs for &mut Commands<'_, At> {
    type Packed = Arc<JobCommands>;

    fn pack(self, job: &mut Packing<'_>) -> Arc<JobCommands> {
        (&mut **self).pack(job)
    }
}

impl<At: Barrier> JobArgs for Commands<'_, At> {
    type Packed = Arc<JobCommands>;

    fn pack(mut self, job: &mut Packing<'_>) -> Arc<JobCommands> {
        (&mut self).pack(job)
    }
}

impl Packed for Arc<JobCommands> {
    type Local<'j> = CommandBuffer;

    const SEES_BATCHES: bool = true;

    unsafe fn open<'j>(&'j self, _store: &'j Store, batch: usize) -> CommandBuffer {
        self.buffer_for(batch)
    }

    fn close(&self, buffer: CommandBuffer, batch: usize) {
        self.hand_in(batch, buffer);
    }
}

// SAFETY: commands write nothing until they are played.
unsafe impl Duplicable for Arc<JobCommands> {}

macro_rules! tuple_args {
    ($($part:ident $index:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($part: JobArgs),*> JobArgs for ($($part,)*) {
            type Packed = ($($part::Packed,)*);

            #[inline]
            fn pack(self, job: &mut Packing<'_>) -> Self::Packed {
                ($(self.$index.pack(job),)*)
            }
        }

        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($part: Packed),*> Packed for ($($part,)*) {
            type Local<'j> = ($($part::Local<'j>,)*);

            const SEES_BATCHES: bool = false $(|| $part::SEES_BATCHES)*;

            #[inline]
            unsafe fn open<'j>(&'j self, store: &'j Store, batch: usize) -> Self::Local<'j> {
                // SAFETY: passed on to the caller.
                unsafe { ($(self.$index.open(store, batch),)*) }
            }

            #[inline]
            fn close(&self, local: Self::Local<'_>, batch: usize) {
                $(self.$index.close(local.$index, batch);)*
            }
        }

        // SAFETY: no part writes.
        unsafe impl<$($part: Duplicable),*> Duplicable for ($($part,)*) {}
    };
}

dotwork_storage::for_each_tuple!(tuple_args);
