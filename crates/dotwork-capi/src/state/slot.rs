//! Where a world lives. A slot lasts as long as its runtime, so a handle can always be checked, and
//! its lock is what refuses re-entry.

use std::collections::BTreeMap;
use std::mem;
use std::ops::{Deref, DerefMut};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use dotwork::ecs::{HookId, World};
use dotwork::scene::Snapshot;

use super::feed::FeedReader;
use super::pass::HostQuery;
use crate::boundary::error::{ApiError, DW_ERROR_BUSY, DW_ERROR_STALE, Result};

/// The library's side of a world handle.
#[derive(Default)]
pub struct dw_world_slot {
    /// Odd while it has a world. It changes only under the lock, and never repeats.
    serial: AtomicU64,
    tenant: Mutex<Option<Box<HostedWorld>>>,
    /// True while its last world is being dropped, which runs the host's remove hooks.
    is_vacating: AtomicBool,
}

/// A world and what the host has made of it.
pub(crate) struct HostedWorld {
    pub world: World,
    pub queries: IdTable<HostQuery>,
    pub snapshots: IdTable<Snapshot>,
    pub feeds: IdTable<FeedReader>,
    pub hooks: IdTable<HookId>,
    pub phase: WorldPhase,
    /// Takes the world's place while a frame has it.
    stand_in: Option<World>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WorldPhase {
    BetweenFrames,
    /// The frame has the world.
    Running,
    /// The frame has lent the world back, for a system's callback.
    InSystem,
}

/// The use of a world, for one call.
pub(crate) struct WorldGuard<'a> {
    slot: &'a dw_world_slot,
    tenant: MutexGuard<'a, Option<Box<HostedWorld>>>,
}

fn stale() -> ApiError {
    ApiError::new(DW_ERROR_STALE, "the world has been destroyed")
}

fn busy() -> ApiError {
    let message = "the world is in use by a query's callback, by a hook or by another thread; \
                   from a callback, use the `dw_chunk_` and `dw_defer_` functions";
    ApiError::new(DW_ERROR_BUSY, message)
}

impl dw_world_slot {
    /// The serial of its world, if it has one.
    pub(crate) fn serial(&self) -> Option<u64> {
        Some(self.serial.load(Ordering::Acquire)).filter(|serial| serial % 2 == 1)
    }

    /// Whether it can take a new world.
    pub(crate) fn is_vacant(&self) -> bool {
        self.serial().is_none() && !self.is_vacating.load(Ordering::Acquire)
    }

    /// Takes its world between two frames, or gives `None` if it is vacant.
    pub(crate) fn enter_to_vacate(&self) -> Result<Option<WorldGuard<'_>>> {
        match self.serial() {
            Some(serial) => self.enter(serial)?.between_frames().map(Some),
            None if self.is_vacant() => Ok(None),
            None => Err(busy()),
        }
    }

    /// Puts a world in a vacant slot, and gives its serial.
    pub(crate) fn fill(&self, world: World) -> u64 {
        let mut entered = self.wait();
        *entered.tenant = Some(Box::new(HostedWorld {
            world,
            queries: IdTable::new("query"),
            snapshots: IdTable::new("snapshot"),
            feeds: IdTable::new("feed"),
            hooks: IdTable::new("hook"),
            phase: WorldPhase::BetweenFrames,
            stand_in: Some(World::new()),
        }));
        self.serial.fetch_add(1, Ordering::Release) + 1
    }

    pub(crate) fn enter(&self, serial: u64) -> Result<WorldGuard<'_>> {
        // A stale handle must not make the slot's next world look busy.
        if self.serial() != Some(serial) {
            return Err(stale());
        }
        let tenant = match self.tenant.try_lock() {
            Ok(tenant) => tenant,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => return Err(busy()),
        };
        match tenant.as_ref().filter(|_| self.serial() == Some(serial)).map(|now| now.phase) {
            None => Err(stale()),
            Some(WorldPhase::Running) => Err(busy()),
            Some(_) => Ok(WorldGuard { slot: self, tenant }),
        }
    }

    /// Takes the lock on a thread that does not hold it.
    fn wait(&self) -> WorldGuard<'_> {
        WorldGuard {
            slot: self,
            tenant: self.tenant.lock().unwrap_or_else(PoisonError::into_inner),
        }
    }

    /// From a system of this slot's world: lets the world's handle work while `callback` runs.
    pub(crate) fn lend<R>(&self, world: &mut World, callback: impl FnOnce() -> R) -> R {
        self.wait().exchange(world, WorldPhase::InSystem);
        let result = callback();
        self.wait().exchange(world, WorldPhase::Running);
        result
    }
}

impl WorldGuard<'_> {
    /// Refuses what would pull the world from under a frame, or record half of one.
    pub(crate) fn between_frames(self) -> Result<Self> {
        let message = "a system cannot do this to its own world; call it between frames";
        match self.phase {
            WorldPhase::BetweenFrames => Ok(self),
            _ => Err(ApiError::new(DW_ERROR_BUSY, message)),
        }
    }

    /// Runs `frame` with the world out of its slot and the lock released, so that it can be lent.
    pub(crate) fn run_frame<R>(self, frame: impl FnOnce(&mut World) -> R) -> Result<R> {
        let mut entered = self.between_frames()?;
        let mut world = entered.stand_in.take().expect("no frame is using the stand-in");
        entered.exchange(&mut world, WorldPhase::Running);
        let slot = entered.slot;
        drop(entered);

        let outcome = catch_unwind(AssertUnwindSafe(|| frame(&mut world)));
        let mut entered = slot.wait();
        entered.exchange(&mut world, WorldPhase::BetweenFrames);
        entered.stand_in = Some(world);
        Ok(outcome.unwrap_or_else(|panic| resume_unwind(panic)))
    }

    /// Ends the world, which makes every handle to it stale.
    pub(crate) fn vacate(mut self) {
        let (slot, tenant) = (self.slot, self.tenant.take());
        slot.is_vacating.store(true, Ordering::Release);
        slot.serial.fetch_add(1, Ordering::Release);
        drop(self);
        let outcome = catch_unwind(AssertUnwindSafe(|| drop(tenant)));
        slot.is_vacating.store(false, Ordering::Release);
        outcome.unwrap_or_else(|panic| resume_unwind(panic));
    }

    fn exchange(&mut self, world: &mut World, phase: WorldPhase) {
        mem::swap(&mut self.world, world);
        self.phase = phase;
    }
}

impl Deref for WorldGuard<'_> {
    type Target = HostedWorld;

    fn deref(&self) -> &HostedWorld {
        self.tenant.as_ref().expect("an entered slot has a world")
    }
}

impl DerefMut for WorldGuard<'_> {
    fn deref_mut(&mut self) -> &mut HostedWorld {
        self.tenant.as_mut().expect("an entered slot has a world")
    }
}

/// Things by an id that is never given twice.
pub(crate) struct IdTable<T> {
    noun: &'static str,
    last_id: u64,
    items: BTreeMap<u64, T>,
}

impl<T> IdTable<T> {
    fn new(noun: &'static str) -> Self {
        Self { noun, last_id: 0, items: BTreeMap::new() }
    }

    pub(crate) fn insert(&mut self, item: T) -> u64 {
        self.last_id += 1;
        self.items.insert(self.last_id, item);
        self.last_id
    }

    pub(crate) fn get(&mut self, id: u64) -> Result<&mut T> {
        let stale =
            || ApiError::new(DW_ERROR_STALE, format_args!("the {} has been destroyed", self.noun));
        self.items.get_mut(&id).ok_or_else(stale)
    }

    pub(crate) fn remove(&mut self, id: u64) -> Result {
        self.get(id)?;
        self.items.remove(&id);
        Ok(())
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.items.values_mut()
    }
}
