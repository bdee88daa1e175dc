//! The part of a world that system parameters can reach, and the view of it that one system gets.
//!
//! A `World` also holds its systems, so a running system cannot be given a reference to the whole
//! of it. [`WorldCore`] is the part that can be shared: the store, the resources, the clock and the
//! means to run jobs. A [`Caller`] is the little that belongs to one system, and a
//! [`CallerContext`] is a reference to each. Every system parameter is made from a context.

#![allow(unsafe_code)]

use std::cell::{Cell, RefCell, UnsafeCell};
use std::ptr::NonNull;
use std::sync::Arc;

use crate::commands::CommandQueue;
use crate::job::DependencyTracker;
use crate::resource::Resources;
use crate::time::Clock;
use crate::{Random, Timeline};
use dotwork_jobs::{Scheduler, Simd};
use dotwork_storage::{Entity, Store, Tick};

/// The address of a world's store. Jobs hold a copy.
#[derive(Clone, Copy)]
pub(crate) struct StorePointer(NonNull<Store>);

// SAFETY: a store is `Send + Sync`, and every use of the address is `unsafe`.
unsafe impl Send for StorePointer {}
// SAFETY: as for `Send`.
unsafe impl Sync for StorePointer {}

impl StorePointer {
    /// # Safety
    ///
    /// For `'a`, the store must live and must not be borrowed exclusively.
    #[inline]
    pub unsafe fn get<'a>(self) -> &'a Store {
        // SAFETY: passed on to the caller.
        unsafe { self.0.as_ref() }
    }
}

/// Owns the store. It is not a `Box`, because borrowing a box mutably asserts that nothing else
/// points to its content, and the runner borrows the world mutably while jobs read the store.
struct OwnedStore(StorePointer);

impl Drop for OwnedStore {
    fn drop(&mut self) {
        // SAFETY: it came from `Box::leak`, and no job is running (QUIET).
        drop(unsafe { Box::from_raw(self.0.0.as_ptr()) });
    }
}

/// All of a world that a system's parameters can reach.
pub(crate) struct WorldCore {
    store: OwnedStore,
    pub scheduler: Scheduler,
    pub simd: Simd,
    /// Knows which jobs are unfinished, and what each of them reads and writes.
    pub tracker: DependencyTracker,
    pub clock: Clock,
    pub timeline: Timeline,
    /// The command buffers that wait for a barrier.
    pub waiting: RefCell<CommandQueue>,
    /// Set when a system adds to `waiting`, so that the runner need not look there after every
    /// system.
    pub has_new_commands: Cell<bool>,
    pub next_buffer_id: Cell<u32>,
    pub reserved: Cell<ReservedEntities>,
    /// This field is dropped last, so that components' destructors can still use whatever the
    /// resources keep alive.
    pub resources: Resources,
}

impl WorldCore {
    pub fn new(scheduler: Scheduler) -> Self {
        Self {
            store: OwnedStore(StorePointer(NonNull::from(Box::leak(Box::default())))),
            scheduler,
            simd: Simd::detect(),
            tracker: DependencyTracker::default(),
            clock: Clock::default(),
            timeline: Timeline::default(),
            waiting: RefCell::default(),
            has_new_commands: Cell::new(false),
            next_buffer_id: Cell::new(0),
            reserved: Cell::default(),
            resources: Resources::default(),
        }
    }

    /// The store. Jobs may be writing its components, so calling a method that reads values needs
    /// QUIET.
    #[inline]
    pub fn store(&self) -> &Store {
        // SAFETY: `self` owns the store, and lends it exclusively only through `&mut self`.
        unsafe { self.store.0.get() }
    }

    #[inline]
    pub fn store_pointer(&self) -> StorePointer {
        self.store.0
    }

    /// The store, for any change. Queries learn of it from the store's journal (MATCHED).
    #[inline]
    pub fn store_mut(&mut self) -> &mut Store {
        assert!(self.tracker.is_idle(), "the store was lent while jobs use it");
        // SAFETY: `self` owns the store, and no job is running (QUIET).
        unsafe { self.store.0.0.as_mut() }
    }

    /// The first of `count` consecutive ids for command buffers.
    #[inline]
    pub fn reserve_buffer_ids(&self, count: usize) -> u32 {
        self.next_buffer_id.replace(self.next_buffer_id.get().wrapping_add(count as u32))
    }
}

/// The handles that [`EntityReserver`](crate::EntityReserver) has given out for entities that do not
/// exist yet.
#[derive(Clone, Copy, Default)]
pub(crate) struct ReservedEntities {
    pub count: usize,
    /// The latest of them. The next handle is the one that follows it in the store's free list.
    pub last: Option<Entity>,
}

/// How a caller's jobs are run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SchedulingMode {
    /// Jobs may still be running after the system has returned. This is the usual mode.
    Deferred,
    /// A job finishes before the call that schedules it returns. Outside a system there is no
    /// runner to finish it later, so QUIET needs this.
    Blocking,
    /// Jobs run on the calling thread. This is for a system in which one parameter filters by
    /// stamps or enabled bits that another changes, so that the result would otherwise depend on
    /// timing.
    Serial,
}

/// Whoever is using the world: a system, a run condition, an observer or the host.
// The fields that every turn touches come first, to share a cache line with those of `SystemNode`.
#[repr(C)]
pub(crate) struct Caller {
    /// The tick at which it last ran. Its change filters pass what is newer than this.
    pub last_run: Tick,
    pub enabled: Cell<bool>,
    pub scheduling: SchedulingMode,
    /// Unique in its world. Event cursors and saved state are filed under it.
    pub name: Arc<str>,
    /// The stream that a `&mut Random` parameter borrows. Callers without one leave it unused.
    pub random: UnsafeCell<Random>,
}

impl Caller {
    pub fn new(name: Arc<str>, scheduling: SchedulingMode) -> Self {
        let (enabled, random) = (Cell::new(true), UnsafeCell::default());
        Self { last_run: Tick::NEVER, enabled, scheduling, name, random }
    }
}

/// One caller's view of a world, from which its parameters are made.
#[derive(Clone, Copy)]
pub struct CallerContext<'w> {
    pub(crate) core: &'w WorldCore,
    pub(crate) caller: &'w Caller,
}
