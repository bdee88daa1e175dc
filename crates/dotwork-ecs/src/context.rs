//! The part of a world that system parameters share, and the view of it that one system gets.

#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::sync::Arc;

use dotwork_jobs::{Scheduler, Simd};
use dotwork_storage::{Store, Tick};

use crate::Timeline;
use crate::commands::CommandQueue;
use crate::job::DependencyTracker;
use crate::resource::Resources;
use crate::system::Reserved;
use crate::time::Clock;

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

/// Owns the store. A `Box` would claim sole access each time that the world is borrowed mutably,
/// which the system runner does while jobs read the store.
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
    pub tracker: DependencyTracker,
    pub clock: Clock,
    pub timeline: Timeline,
    pub waiting: RefCell<CommandQueue>,
    /// Set when a system adds to `waiting`.
    pub recorded: Cell<bool>,
    pub next_buffer_id: Cell<u32>,
    pub reserved: Cell<Reserved>,
    /// Last, so that components' destructors can still use what resources keep alive.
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
            recorded: Cell::new(false),
            next_buffer_id: Cell::new(0),
            reserved: Cell::default(),
            resources: Resources::default(),
        }
    }

    /// Jobs may be writing components, so the store's methods that read values need QUIET.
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

/// How a caller's jobs are run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SchedulingMode {
    /// They may outlast the system.
    Deferred,
    /// They finish before the call that schedules them returns, as QUIET needs outside a system.
    Blocking,
    /// They run on the calling thread, because one parameter filters by what another changes, and
    /// the result would otherwise depend on timing.
    Serial,
}

/// Whoever is using the world: a system, or the host.
pub(crate) struct Caller {
    pub name: Arc<str>,
    pub scheduling: SchedulingMode,
    /// Change filters pass what is newer than this.
    pub last_run: Tick,
    pub enabled: Cell<bool>,
}

impl Caller {
    pub fn new(name: Arc<str>, scheduling: SchedulingMode) -> Self {
        Self { name, scheduling, last_run: Tick::NEVER, enabled: Cell::new(true) }
    }
}

/// One caller's view of a world.
#[derive(Clone, Copy)]
pub struct CallerContext<'w> {
    pub(crate) core: &'w WorldCore,
    pub(crate) caller: &'w Caller,
}
