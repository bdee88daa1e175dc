//! From the host's handle to the world behind it.

use dotwork::ecs::{Entity, World};

use super::runtime::dw_runtime;
use super::slot::{WorldGuard, dw_world_slot};
use crate::boundary::error::{ApiError, DW_ERROR_NULL, Result, boundary, dw_error, dw_status};
use crate::boundary::pointers::OutPointer;
use crate::boundary::values::dw_entity;

/// A handle to a world. Its fields are private. Any thread may use it, one call at a time.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct dw_world {
    pub slot: *const dw_world_slot,
    pub serial: u64,
}

// SAFETY: a slot is `Sync`, and every use of the address is `unsafe`.
unsafe impl Send for dw_world {}

impl dw_world {
    /// Gives a world to a runtime.
    pub(crate) fn new(runtime: &dw_runtime, world: World) -> Self {
        let (slot, serial) = runtime.adopt(world);
        Self { slot, serial }
    }

    /// Needs POINTERS.
    pub(crate) unsafe fn enter<'a>(self) -> Result<WorldGuard<'a>> {
        // SAFETY: POINTERS; a slot lasts as long as its runtime.
        let slot = unsafe { self.slot.as_ref() };
        slot.ok_or_else(|| ApiError::new(DW_ERROR_NULL, "the handle is null"))?.enter(self.serial)
    }
}

/// The body of an exported function that uses a world. Needs POINTERS.
pub(crate) unsafe fn with_world(
    world: dw_world,
    error: *mut dw_error,
    body: impl FnOnce(&mut World) -> Result,
) -> dw_status {
    // SAFETY: passed on to the caller.
    unsafe { boundary(error, || body(&mut world.enter()?.world)) }
}

/// As [`with_world`], for one with a result, which `out` names.
pub(crate) unsafe fn ask_world<T>(
    world: dw_world,
    (out, name): (*mut T, &str),
    error: *mut dw_error,
    body: impl FnOnce(&mut World) -> Result<T>,
) -> dw_status {
    // SAFETY: passed on to the caller.
    unsafe {
        with_world(world, error, |world| {
            OutPointer::new(out, name)?.put(body(world)?);
            Ok(())
        })
    }
}

/// As [`with_world`], for one that needs a live entity.
pub(crate) unsafe fn with_entity(
    world: dw_world,
    entity: dw_entity,
    error: *mut dw_error,
    body: impl FnOnce(&mut World, Entity) -> Result,
) -> dw_status {
    let checked = |world: &mut World| {
        world.store().locate(entity.into())?;
        body(world, entity.into())
    };
    // SAFETY: passed on to the caller.
    unsafe { with_world(world, error, checked) }
}

/// As [`ask_world`], for one that needs a live entity.
pub(crate) unsafe fn ask_entity<T>(
    world: dw_world,
    entity: dw_entity,
    out: (*mut T, &str),
    error: *mut dw_error,
    body: impl FnOnce(&mut World, Entity) -> Result<T>,
) -> dw_status {
    let checked = |world: &mut World| {
        world.store().locate(entity.into())?;
        body(world, entity.into())
    };
    // SAFETY: passed on to the caller.
    unsafe { ask_world(world, out, error, checked) }
}
