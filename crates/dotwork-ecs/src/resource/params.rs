//! The system parameters for resources.
//!
//! A job that an earlier system scheduled may still be using the resource. So a parameter holds a
//! raw pointer and a list of those jobs, and waits for them only when it is first dereferenced. A
//! system that just passes the parameter on to a job of its own never blocks.

#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use dotwork_jobs::JobHandle;
use dotwork_storage::Tick;

use super::ResourcePointer;
use crate::context::CallerContext;
use crate::job::{Access, PendingJobs};

/// A system parameter that reads a resource. If the world lacks it, the system fails with an error;
/// `Option<Res<T>>` gives `None` instead.
///
/// It can be an argument of a job, which then runs after the jobs that write the resource.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Speed(f32);
///
/// struct Wind(f32);
///
/// fn blow(sails: Query<&mut Speed>, wind: Res<Wind>) {
///     if Res::is_changed(&wind) {
///         sails.with(wind).schedule_parallel(|speed, wind| speed.0 = wind.0);
///     }
/// }
///
/// let mut world = World::new();
/// let boat = world.spawn(Speed(0.0));
/// world.insert_resource(Wind(3.0));
/// world.add_system(blow).update(0.1).unwrap();
/// assert_eq!(world.get::<Speed>(boat).unwrap().0, 3.0);
/// ```
pub struct Res<'w, T> {
    pub(crate) resource: ResourcePointer<T>,
    /// The jobs that write the resource, if there were any when the system began.
    pending: Option<&'w PendingJobs>,
    /// The tick at which the system last ran.
    since: Tick,
    borrow: PhantomData<&'w T>,
}

// These functions take `this` and not `self`, so that they cannot hide methods of `T` that have the
// same names.
impl<'w, T: 'static> Res<'w, T> {
    /// # Safety
    ///
    /// For `'w`, no other parameter may write the resource (EXCLUSIVE).
    #[inline]
    pub(crate) unsafe fn new(
        context: CallerContext<'w>,
        pending: &'w mut PendingJobs,
    ) -> Option<Self> {
        let resource = context.core.resources.find::<T>()?;
        // SAFETY: a resource cannot be removed while its world is borrowed.
        unsafe { resource.stamps() }.clamp(context.core.store().now());
        let must_wait = pending.renew(&context.core.tracker, [Access::read(resource.address())]);
        let (pending, since) = (must_wait.then_some(&*pending), context.caller.last_run);
        Some(Self { resource, pending, since, borrow: PhantomData })
    }

    /// Whether the resource was inserted or lent for writing since this system last ran.
    pub fn is_changed(this: &Self) -> bool {
        // SAFETY: the resource lives for `'w`.
        unsafe { this.resource.stamps() }.changed() > this.since
    }

    /// Whether the world gained the resource since this system last ran.
    pub fn is_added(this: &Self) -> bool {
        // SAFETY: the resource lives for `'w`.
        unsafe { this.resource.stamps() }.added() > this.since
    }
}

impl<'w, T> Res<'w, T> {
    /// The value, for as long as the system runs.
    #[inline]
    pub(crate) fn value(this: &Self) -> &'w T {
        if let Some(pending) = this.pending {
            pending.wait();
        }
        // SAFETY: the jobs that write it are complete (ORDERED), and no other parameter writes it
        // (EXCLUSIVE). Jobs are given it to read only if it is `Sync`.
        unsafe { this.resource.shared() }
    }
}

impl<T> Deref for Res<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        Self::value(self)
    }
}

/// A system parameter that reads and writes a resource. It is otherwise like [`Res`]. Dereferencing
/// it mutably counts as a change, and so does lending it to a job that writes.
///
/// | As a job's argument | The job gets |
/// |---|---|
/// | `resource` or `&mut resource` | `&mut T`, if it runs on one thread |
/// | `&resource` | `&T` |
/// | [`fill`](crate::fill), [`append`](crate::append) or [`per_row`](crate::per_row) of it | A part of its own for each batch |
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Coins(u32);
///
/// struct Richest(u32);
///
/// fn compare(purses: Query<&Coins>, richest: ResMut<Richest>) {
///     purses.with(richest).schedule(|coins, richest| richest.0 = richest.0.max(coins.0));
/// }
///
/// let mut world = World::new();
/// world.spawn_batch([Coins(4), Coins(9)]);
/// world.insert_resource(Richest(0));
/// world.add_system(compare).update(0.1).unwrap();
/// assert_eq!(world.resource::<Richest>().0, 9);
/// ```
pub struct ResMut<'w, T> {
    pub(crate) resource: ResourcePointer<T>,
    /// The jobs that use the resource, including those that this system has lent it to.
    pending: &'w PendingJobs,
    since: Tick,
    now: Tick,
    // With these two flags, dereferencing in a loop does not have to look at `pending` each time.
    // That would keep the compiler from hoisting the resource's value out of the loop.
    /// True while no job can be writing the resource.
    may_read: bool,
    /// True while no job can be using the resource and the change has been stamped. It is atomic
    /// only because lending `&self` to a job clears it.
    may_write: AtomicBool,
    borrow: PhantomData<&'w mut T>,
}

impl<'w, T: 'static> ResMut<'w, T> {
    /// # Safety
    ///
    /// For `'w`, no other parameter may reach the resource (EXCLUSIVE).
    #[inline]
    pub(crate) unsafe fn new(
        context: CallerContext<'w>,
        pending: &'w mut PendingJobs,
    ) -> Option<Self> {
        let (resource, now) = (context.core.resources.find::<T>()?, context.core.store().now());
        // SAFETY: a resource cannot be removed while its world is borrowed.
        unsafe { resource.stamps() }.clamp(now);
        let must_wait = pending.renew(&context.core.tracker, [Access::write(resource.address())]);
        Some(Self {
            resource,
            pending,
            since: context.caller.last_run,
            now,
            may_read: !must_wait,
            may_write: AtomicBool::new(false),
            borrow: PhantomData,
        })
    }

    /// As [`Res::is_changed`]. The system's own writes count until it returns.
    pub fn is_changed(this: &Self) -> bool {
        // SAFETY: the resource lives for `'w`.
        unsafe { this.resource.stamps() }.changed() > this.since
    }

    /// As [`Res::is_added`].
    pub fn is_added(this: &Self) -> bool {
        // SAFETY: the resource lives for `'w`.
        unsafe { this.resource.stamps() }.added() > this.since
    }

    /// Writes `value` unless the resource equals it, so that writing the same again is no change.
    /// Gives whether it wrote.
    pub fn set_if_different(this: &mut Self, value: T) -> bool
    where
        T: PartialEq,
    {
        let differs = **this != value;
        if differs {
            **this = value;
        }
        differs
    }
}

impl<T> ResMut<'_, T> {
    #[inline]
    pub(crate) fn mark_changed(this: &Self) {
        // SAFETY: the resource lives for `'w`.
        unsafe { this.resource.stamps() }.set_changed(this.now);
    }

    /// Makes later writes wait for `job`, which reads the resource.
    pub(crate) fn lent_to_reader(this: &Self, job: &JobHandle) {
        this.pending.add(job);
        this.may_write.store(false, Relaxed);
    }

    /// Makes every later use wait for `job`, which writes the resource.
    pub(crate) fn lent_to_writer(this: &mut Self, job: &JobHandle) {
        Self::lent_to_reader(this, job);
        this.may_read = false;
    }
}

impl<T> Deref for ResMut<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        if !self.may_read {
            self.pending.wait();
        }
        // SAFETY: the jobs that write it are complete (ORDERED), and no other parameter reaches it
        // (EXCLUSIVE). Jobs are given it to read only if it is `Sync`.
        unsafe { self.resource.shared() }
    }
}

impl<T> DerefMut for ResMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        if !*self.may_write.get_mut() {
            self.pending.wait();
            Self::mark_changed(self);
            (self.may_read, *self.may_write.get_mut()) = (true, true);
        }
        // SAFETY: the jobs that use it are complete (ORDERED), and no other parameter reaches it
        // (EXCLUSIVE). Lending it to another job borrows `self`, which ends this borrow.
        unsafe { self.resource.exclusive() }
    }
}

impl<T: fmt::Debug> fmt::Debug for Res<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Res").field(&**self).finish()
    }
}

impl<T: fmt::Debug> fmt::Debug for ResMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ResMut").field(&**self).finish()
    }
}
