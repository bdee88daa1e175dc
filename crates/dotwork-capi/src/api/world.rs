//! Worlds and their frames.

use dotwork::ecs::{Scheduler, World};
use dotwork::scene::diff_states;

use super::events;
use super::threads::{HostThreads, dw_executor};
use crate::boundary::error::{ApiError, at_most, boundary, dw_error, dw_status, known_flags};
use crate::boundary::list::dw_list;
use crate::boundary::pointers::OutPointer;
use crate::state::handle::{ask_world, dw_world};
use crate::state::modules::Modules;
use crate::state::runtime::dw_runtime;
use crate::state::skipped::Skipped;
use crate::state::slot::WorldGuard;
use crate::state::types::HostTypes;

/// The most threads that a world may start.
pub const DW_MAX_WORKERS: usize = 256;

/// A world flag: content that needs a module which the world lacks is no error. It is reported by
/// `dw_world_take_skipped` instead.
pub const DW_WORLD_ALLOW_MISSING_MODULES: u32 = 1;

/// Describes a new world. All zero is one with no threads and no modules.
#[repr(C)]
pub struct dw_world_desc {
    /// How many threads it starts, or how many `executor` lends, beside the caller.
    pub workers: usize,
    /// `DW_MODULE_` flags.
    pub modules: u32,
    /// `DW_WORLD_` flags.
    pub flags: u32,
    /// The host's thread pool, or null.
    pub executor: *const dw_executor,
}

/// Creates a world that starts `workers` threads beside the caller. With 0 it starts none. No result
/// depends on the number. It has no modules, and `DW_WORLD_ALLOW_MISSING_MODULES`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_create(
    runtime: *mut dw_runtime,
    workers: usize,
    world: *mut dw_world,
    error: *mut dw_error,
) -> dw_status {
    let flags = DW_WORLD_ALLOW_MISSING_MODULES;
    let desc = dw_world_desc { workers, modules: 0, flags, executor: std::ptr::null() };
    // SAFETY: POINTERS.
    unsafe { dw_world_create_with(runtime, &desc, world, error) }
}

/// Creates a world with modules, or on the host's own threads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_create_with(
    runtime: *mut dw_runtime,
    desc: *const dw_world_desc,
    world: *mut dw_world,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        boundary(error, || {
            let runtime = runtime.as_ref().ok_or_else(|| ApiError::null("runtime"))?;
            let desc = desc.as_ref().ok_or_else(|| ApiError::null("desc"))?;
            let out = OutPointer::new(world, "world")?;
            at_most(DW_MAX_WORKERS, desc.workers, "workers")?;
            known_flags(desc.flags, DW_WORLD_ALLOW_MISSING_MODULES)?;

            let mut world = World::new();
            HostTypes::install(&mut world);
            events::install(&mut world);
            dotwork::transform::install(&mut world);
            let is_strict = desc.flags & DW_WORLD_ALLOW_MISSING_MODULES == 0;
            Modules::install(&mut world, desc.modules, is_strict)?;
            // This comes last, so that a call that is refused does not release the host's executor.
            world.set_scheduler(match desc.executor.as_ref() {
                Some(executor) => {
                    Scheduler::with_executor(HostThreads::new(executor, desc.workers)?)
                }
                None => Scheduler::with_workers(desc.workers),
            });
            out.put(dw_world::new(runtime, world));
            Ok(())
        })
    }
}

/// Destroys a world with its queries, snapshots and feeds, and stops its threads. Only between frames.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_destroy(world: dw_world, error: *mut dw_error) -> dw_status {
    // SAFETY: POINTERS.
    unsafe { boundary(error, || world.enter()?.between_frames().map(WorldGuard::vacate)) }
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
            return Err(ApiError::argument(format_args!("a frame cannot last {delta} seconds")));
        }
        Skipped::of(world).clear();
        world.update(delta)?;
        Modules::check_arrivals(world)
    };
    // SAFETY: POINTERS.
    unsafe { boundary(error, || world.enter()?.run_frame(frame)?) }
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

/// Gives a digest of all that a snapshot restores: entities, the clock, random streams, events and
/// physics. It costs what has changed since the last one. Peers compare it to notice a desync. Only
/// between frames.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_checksum(
    world: dw_world,
    checksum: *mut u64,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        boundary(error, || {
            let tenant = world.enter()?.between_frames()?;
            OutPointer::new(checksum, "checksum")?.put(tenant.world.checksum()?);
            Ok(())
        })
    }
}

/// Gives text that names the first difference in what two worlds' checksums cover, down to the field and its two
/// values. It is empty if there is none. Only between frames.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_diff(
    left: dw_world,
    right: dw_world,
    difference: *mut dw_list,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        boundary(error, || {
            let (first, out) =
                (left.enter()?.between_frames()?, OutPointer::new(difference, "difference")?);
            let found = match (left.slot, left.serial) == (right.slot, right.serial) {
                true => None,
                false => diff_states(&first.world, &right.enter()?.between_frames()?.world)?,
            };
            out.put(dw_list::text(&found.map(|it| it.to_string()).unwrap_or_default()));
            Ok(())
        })
    }
}
