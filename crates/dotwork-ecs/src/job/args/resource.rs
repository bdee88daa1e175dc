//! Resources as arguments. The job holds the resource's address, which also identifies it to the
//! tracker.

#![allow(unsafe_code)]

use dotwork_jobs::JobHandle;
use dotwork_storage::Store;

use super::{Access, Duplicable, JobArgs, JobBatch, PackContext, Packed, Sealed};
use crate::resource::ResourcePointer;
use crate::{Res, ResMut};

/// Gives `resource` back if it belongs to the job's world. Only that world's tracker knows which
/// other jobs use it, and only that world keeps it alive for as long as the job runs.
#[track_caller]
pub(crate) fn of_same_world<T: 'static>(
    resource: ResourcePointer<T>,
    job: PackContext<'_>,
) -> ResourcePointer<T> {
    let own = job.context.core.resources.find::<T>();
    assert!(
        own.is_some_and(|own| own.address() == resource.address()),
        "a job was given a resource or events of another world; copy the data that it needs instead"
    );
    resource
}

/// A resource that a job reads.
pub struct PackedRes<T>(ResourcePointer<T>);

impl<T: Sync + 'static> Packed for PackedRes<T> {
    type Local<'j> = &'j T;

    #[inline]
    unsafe fn open<'j>(&'j self, _: &'j Store, _: &JobBatch) -> &'j T {
        // SAFETY: the resource outlives the job (QUIET), and nothing writes it meanwhile (ORDERED).
        unsafe { self.0.shared() }
    }
}

// SAFETY: it only reads.
unsafe impl<T: Sync + 'static> Duplicable for PackedRes<T> {}

/// Implements `JobArgs` for one way of passing a resource that the job only reads.
macro_rules! reading {
    ($argument:ty $(, when lent: $lent:path)?) => {
        impl<T> Sealed for $argument {}

        impl<T: Sync + 'static> JobArgs for $argument {
            type Packed = PackedRes<T>;

            fn pack(&mut self, job: PackContext<'_>) -> PackedRes<T> {
                PackedRes(of_same_world(self.resource, job))
            }

            fn accesses(&self, visit: &mut impl FnMut(Access)) {
                visit(Access::read(self.resource.address()));
            }

            $(fn lent_to(&mut self, job: &JobHandle) {
                $lent(self, job);
            })?
        }
    };
}

reading!(Res<'_, T>);
reading!(&Res<'_, T>);
reading!(&ResMut<'_, T>, when lent: ResMut::<T>::lent_to_reader);

/// A resource that a job writes.
pub struct PackedResMut<T>(ResourcePointer<T>);

impl<T: Send + 'static> Packed for PackedResMut<T> {
    type Local<'j> = &'j mut T;

    #[inline]
    unsafe fn open<'j>(&'j self, _: &'j Store, _: &JobBatch) -> &'j mut T {
        // SAFETY: the resource outlives the job (QUIET), nothing else uses it meanwhile (ORDERED),
        // and this is the only batch.
        unsafe { self.0.exclusive() }
    }
}

/// Implements `JobArgs` for one way of passing a resource that the job writes.
macro_rules! writing {
    ($argument:ty) => {
        impl<T> Sealed for $argument {}

        impl<T: Send + 'static> JobArgs for $argument {
            type Packed = PackedResMut<T>;

            fn pack(&mut self, job: PackContext<'_>) -> PackedResMut<T> {
                ResMut::<T>::mark_changed(self);
                PackedResMut(of_same_world(self.resource, job))
            }

            fn accesses(&self, visit: &mut impl FnMut(Access)) {
                visit(Access::write(self.resource.address()));
            }

            fn lent_to(&mut self, job: &JobHandle) {
                ResMut::<T>::lent_to_writer(self, job);
            }
        }
    };
}

writing!(ResMut<'_, T>);
writing!(&mut ResMut<'_, T>);
