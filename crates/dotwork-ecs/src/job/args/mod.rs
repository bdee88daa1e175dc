//! A job's arguments: the lookups, resources, events and command buffers that its closure uses.
//!
//! A job may outlast its system, so its closure must be `'static`, and cannot capture the system's
//! parameters. They travel beside the closure instead, in three forms:
//!
//! | Form | Lives | For `Res<T>` |
//! |---|---|---|
//! | The parameter, a [`JobArgs`] | In the system | `Res<'w, T>` |
//! | [`Packed`], with no lifetime | In the job | A pointer to the `T` |
//! | [`Packed::Local`], made by `open` | In one batch | `&T` |
//!
//! This is sound because each argument also lists what it reads and writes, so the job runs only
//! when nothing else uses that data (ORDERED). This file has the traits. Each kind of argument
//! implements them in a file of its own, or beside its type as events do.

#![allow(unsafe_code)]

mod commands;
mod container;
mod lookup;
mod query;
mod resource;
mod rows;

use std::ops::Range;

pub(crate) use container::PackedFill;
pub use container::{Container, Fill, append, fill};
use dotwork_jobs::JobHandle;
use dotwork_storage::Store;
pub use lookup::{Deferred, Outbox};
pub use query::QueryView;
pub(crate) use resource::of_same_world;
pub use rows::{PerRow, RowIndex, RowSlots, Slot, per_row};

use super::Access;
use crate::context::CallerContext;

/// What a job can be given beside its closure, through [`Query::with`](crate::Query::with) or
/// [`Jobs`](crate::Jobs). The job's dependencies follow from these and from its query.
///
/// | Argument | The closure gets a `&mut` to | In parallel |
/// |---|---|---|
/// | [`Lookup`](crate::Lookup) | A lookup | If it only reads |
/// | [`Query`](crate::Query) | A [`QueryView`] | If it only reads |
/// | [`Lookup::defer`](crate::Lookup::defer) | An [`Outbox`] | Yes |
/// | [`Commands`](crate::Commands), `&mut CommandBuffer` | A [`CommandBuffer`](crate::CommandBuffer) | Yes |
/// | [`Res<T>`](crate::Res), `&ResMut<T>` | `&T` | Yes |
/// | [`ResMut<T>`](crate::ResMut) | `&mut T` | No |
/// | [`fill`], [`append`] | A [`Container`]'s part | Yes |
/// | [`per_row`] | A [`Slot`] | Yes |
/// | [`EventReader<E>`](crate::EventReader) | `&[E]` | Yes |
/// | [`EventWriter`](crate::EventWriter) | An [`EventBatch`](crate::EventBatch) | Yes |
/// | [`RowIndex`] | The row's index in the query | Yes |
/// | A tuple of those | A tuple | If all are |
///
/// Pass a parameter by reference (`&mut` if it writes) to keep it for another job, or for the rest
/// of the system. Using it again waits for the job.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an argument of a job",
    note = "arguments are the system's parameters, such as lookups, resources, events and commands; \
            move other values into the closure"
)]
pub trait JobArgs: Sealed {
    /// The form that the job holds.
    #[doc(hidden)]
    type Packed: Packed;

    /// Called once, on the system's thread, when the job is scheduled.
    #[doc(hidden)]
    fn pack(&mut self, job: PackContext<'_>) -> Self::Packed;

    /// Names all that the packed form reads and writes.
    #[doc(hidden)]
    #[inline]
    fn accesses(&self, _visit: &mut impl FnMut(Access)) {}

    /// Tells the argument which job has its data, so that the system's next use of it can wait.
    #[doc(hidden)]
    #[inline]
    fn lent_to(&mut self, _job: &JobHandle) {}
}

/// Keeps [`JobArgs`] to this crate, since a wrong list of accesses would be a data race.
pub trait Sealed {}

/// Arguments that every thread of a parallel job can have. See the table of [`JobArgs`].
#[diagnostic::on_unimplemented(
    message = "a parallel job cannot write through a lookup, a query or a resource",
    label = "two threads could reach one value",
    note = "only read it, write through `defer`, `fill` or a command, or use `schedule`"
)]
pub trait ParallelArgs: JobArgs<Packed: Duplicable> {}

#[diagnostic::do_not_recommend]
impl<A: JobArgs<Packed: Duplicable>> ParallelArgs for A {}

/// What a job's closure gets in one batch, for the arguments `A`.
pub(super) type BatchArgs<'j, A> = <<A as JobArgs>::Packed as Packed>::Local<'j>;

/// What an argument is told about the job that it is being packed for.
#[derive(Clone, Copy)]
pub struct PackContext<'w> {
    pub(crate) context: CallerContext<'w>,
    pub(crate) batches: usize,
}

/// One batch of a running job.
#[derive(Clone)]
pub struct JobBatch {
    /// Batches are numbered from 0, in the order of their rows.
    pub(crate) index: usize,
    /// Its rows, numbered through the whole job. Empty unless the arguments count rows.
    pub(crate) rows: Range<usize>,
}

/// Arguments in the form that a job holds, with no lifetime. The trait cannot be named outside this
/// crate.
///
/// A job calls `begin`, then `open` and `close` for each batch, and last `finish`. Each of the
/// `unsafe` methods may be called only by the job that the arguments were packed for, after its
/// dependencies (ORDERED), and with its world's store.
pub trait Packed: Send + Sync + 'static {
    /// What the closure gets in one batch.
    type Local<'j>;

    /// Whether the job's result could depend on where its batches are cut. If so, a job that stays
    /// on one thread is still run batch by batch.
    const SEES_BATCHES: bool = false;

    /// Whether `begin` and `finish` do anything. If so, they run even for a query with no rows.
    const HAS_STAGES: bool = false;

    /// Whether the arguments need to know how many rows the job has, and which row it is at.
    const COUNTS_ROWS: bool = false;

    /// Prepares for `batches` batches of `rows` rows in all.
    ///
    /// # Safety
    ///
    /// See the trait. It is called once, before any batch is opened.
    #[inline]
    unsafe fn begin(&self, _batches: usize, _rows: usize) {}

    /// Makes the arguments for one batch.
    ///
    /// # Safety
    ///
    /// See the trait. Each batch is opened once, its rows are among those given to `begin`, and no
    /// two share a row. Unless the arguments are [`Duplicable`], there is only one batch.
    unsafe fn open<'j>(&'j self, store: &'j Store, batch: &JobBatch) -> Self::Local<'j>;

    /// Called after each call of the closure, with the number of rows that the call covered.
    #[inline(always)]
    fn advance(_local: &mut Self::Local<'_>, _rows: usize) {}

    /// Takes back a batch's arguments, with whatever the closure has written to them.
    #[inline]
    fn close(&self, _local: Self::Local<'_>, _batch: usize) {}

    /// Joins what the batches made. It is not called if one of them panicked.
    ///
    /// # Safety
    ///
    /// See the trait. It is called once, after every batch has been closed.
    #[inline]
    unsafe fn finish(&self, _store: &Store) {}
}

/// Packed arguments that several batches may have open at once, as a parallel job needs.
///
/// # Safety
///
/// No batch's [`Local`](Packed::Local) may write anything that another's can reach.
pub unsafe trait Duplicable: Packed {}

macro_rules! tuple_args {
    ($($part:ident $index:tt)*) => {
        impl<$($part: JobArgs),*> Sealed for ($($part,)*) {}

        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($part: JobArgs),*> JobArgs for ($($part,)*) {
            type Packed = ($($part::Packed,)*);

            #[inline]
            fn pack(&mut self, job: PackContext<'_>) -> Self::Packed {
                ($(self.$index.pack(job),)*)
            }

            #[inline]
            fn accesses(&self, visit: &mut impl FnMut(Access)) {
                $(self.$index.accesses(visit);)*
            }

            #[inline]
            fn lent_to(&mut self, job: &JobHandle) {
                $(self.$index.lent_to(job);)*
            }
        }

        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($part: Packed),*> Packed for ($($part,)*) {
            type Local<'j> = ($($part::Local<'j>,)*);

            const SEES_BATCHES: bool = false $(|| $part::SEES_BATCHES)*;
            const HAS_STAGES: bool = false $(|| $part::HAS_STAGES)*;
            const COUNTS_ROWS: bool = false $(|| $part::COUNTS_ROWS)*;

            #[inline]
            unsafe fn begin(&self, batches: usize, rows: usize) {
                // SAFETY: passed on to the caller.
                unsafe { $(self.$index.begin(batches, rows);)* }
            }

            #[inline]
            unsafe fn open<'j>(&'j self, store: &'j Store, batch: &JobBatch) -> Self::Local<'j> {
                // SAFETY: passed on to the caller.
                unsafe { ($(self.$index.open(store, batch),)*) }
            }

            #[inline(always)]
            fn advance(local: &mut Self::Local<'_>, rows: usize) {
                $($part::advance(&mut local.$index, rows);)*
            }

            #[inline]
            fn close(&self, local: Self::Local<'_>, batch: usize) {
                $(self.$index.close(local.$index, batch);)*
            }

            #[inline]
            unsafe fn finish(&self, store: &Store) {
                // SAFETY: passed on to the caller.
                unsafe { $(self.$index.finish(store);)* }
            }
        }

        // SAFETY: it holds for each part.
        unsafe impl<$($part: Duplicable),*> Duplicable for ($($part,)*) {}
    };
}

dotwork_storage::for_each_tuple!(tuple_args);
