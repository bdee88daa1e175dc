//! Worlds and their frames.

use dotwork::ecs::{Scheduler, World};

use crate::change::Skipped;
use crate::error::{DW_ERROR_NULL, Refusal, Result, at_most, boundary, dw_error, dw_status};
use crate::pointers::Out;
use crate::runtime::dw_runtime;
use crate::slot::{Entered, dw_world_slot};
use crate::types::Types;

/// The most threads that a world may start.
pub const DW_MAX_WORKERS: usize = 256;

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
    /// Needs POINTERS.
    pub(crate) unsafe fn enter<'a>(self) -> Result<Entered<'a>> {
        // SAFETY: POINTERS; a slot lasts as long as its runtime.
        let slot = unsafe { self.slot.as_ref() };
        slot.ok_or_else(|| Refusal::new(DW_ERROR_NULL, "the handle is null"))?.enter(self.serial)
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
            Out::new(out, name)?.put(body(world)?);
            Ok(())
        })
    }
}

/// Creates a world that starts `workers` threads beside the caller. With 0 it starts none. No result
/// depends on the number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_create(
    runtime: *mut dw_runtime,
    workers: usize,
    world: *mut dw_world,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        boundary(error, || {
            let runtime = runtime.as_ref().ok_or_else(|| Refusal::null("runtime"))?;
            let out = Out::new(world, "world")?;
            at_most(DW_MAX_WORKERS, workers, "workers")?;
            let mut world = World::with_scheduler(Scheduler::with_workers(workers));
            Types::install(&mut world);
            dotwork::transform::install(&mut world);
            out.put(runtime.adopt(world));
            Ok(())
        })
    }
}

/// Destroys a world with its queries and snapshots, and stops its threads. Only between frames.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_destroy(world: dw_world, error: *mut dw_error) -> dw_status {
    // SAFETY: POINTERS.
    unsafe { boundary(error, || world.enter()?.between_frames().map(Entered::vacate)) }
}

/// Runs one frame of `delta` seconds, of which at most a third of a second is simulated. If a system
/// fails, the others still run, and the message names each that failed. Only between frames.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_update(
    world: dw_world,
    delta: f32,
    error: *mut dw_error,
) -> dw_status {
    let frame = |world: &mut World| {
        if !(0.0..f32::INFINITY).contains(&delta) {
            return Err(Refusal::argument(format_args!("a frame cannot last {delta} seconds")));
        }
        Skipped::of(world).clear();
        Ok(world.update(delta)?)
    };
    // SAFETY: POINTERS.
    unsafe { boundary(error, || world.enter()?.run_frame(frame)?) }
}

/// Sets the step of `DW_GROUP_FIXED_STEP`, from 0.0001 to 10 seconds. It is 0.02 at first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_set_fixed_step(
    world: dw_world,
    seconds: f32,
    error: *mut dw_error,
) -> dw_status {
    let set = |world: &mut World| {
        if !(0.0001..=10.0).contains(&seconds) {
            let message = format!("a fixed step is from 0.0001 to 10 seconds, not {seconds}");
            return Err(Refusal::argument(message));
        }
        world.set_fixed_step(seconds);
        Ok(())
    };
    // SAFETY: POINTERS.
    unsafe { with_world(world, error, set) }
}

/// Gives the number of frames that have begun.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_frame(
    world: dw_world,
    frame: *mut u64,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe { ask_world(world, (frame, "frame"), error, |world| Ok(world.time().frame())) }
}

/// Gives the number of entities, prefabs and disabled ones included.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_entity_count(
    world: dw_world,
    count: *mut usize,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe { ask_world(world, (count, "count"), error, |world| Ok(world.entity_count())) }
}

/// Gives a digest of every entity and its fields. Worlds that were given the same calls agree.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_hash(
    world: dw_world,
    hash: *mut u64,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe { ask_world(world, (hash, "hash"), error, |world| Ok(world.hash())) }
}
