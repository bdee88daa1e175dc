//! Saves and snapshots.

use std::ffi::{c_char, c_void};
use std::ptr;

use dotwork::ecs::Tick;
use dotwork::scene::{Saves, Snapshot};

use crate::boundary::error::{Result, boundary, dw_error, dw_status};
use crate::boundary::pointers::{OutPointer, array, text};
use crate::state::handle::dw_world;
use crate::state::slot::HostedWorld;

/// Memory that the library allocated. Give it back, unchanged, to `dw_bytes_free`.
#[repr(C)]
pub struct dw_bytes {
    pub data: *mut u8,
    pub size: usize,
}

/// A handle to a snapshot of one world. Its fields are private.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct dw_snapshot {
    pub world: dw_world,
    pub id: u64,
}

/// The body of an exported function that records a whole world. Needs POINTERS.
unsafe fn record(
    world: dw_world,
    error: *mut dw_error,
    body: impl FnOnce(&mut HostedWorld) -> Result,
) -> dw_status {
    // SAFETY: passed on to the caller.
    unsafe { boundary(error, || body(&mut *world.enter()?.between_frames()?)) }
}

/// As [`record`], for one that replaces a whole world.
unsafe fn replace(
    world: dw_world,
    error: *mut dw_error,
    body: impl FnOnce(&mut HostedWorld) -> Result,
) -> dw_status {
    let replace = |tenant: &mut HostedWorld| {
        body(tenant)?;
        // The stamps are of another history now, so everything counts as changed.
        tenant.queries.iter_mut().for_each(|query| query.last_pass = Tick::NEVER);
        Ok(())
    };
    // SAFETY: passed on to the caller.
    unsafe { record(world, error, replace) }
}

/// Saves a world's entities, clock, scenes and system switches to memory. Only between frames.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_save(
    world: dw_world,
    bytes: *mut dw_bytes,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        record(world, error, |tenant| {
            let out = OutPointer::new(bytes, "bytes")?;
            let saved = Box::into_raw(tenant.world.save()?.into_boxed_slice());
            out.put(dw_bytes { data: saved.cast(), size: saved.len() });
            Ok(())
        })
    }
}

/// Frees `*bytes` and zeroes it. Null and zeroed ones are left alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_bytes_free(bytes: *mut dw_bytes) {
    // SAFETY: POINTERS; `dw_world_save` made the address and the size from a box.
    unsafe {
        if let Some(bytes) = bytes.as_mut().filter(|bytes| !bytes.data.is_null()) {
            drop(Box::from_raw(ptr::slice_from_raw_parts_mut(bytes.data, bytes.size)));
            *bytes = dw_bytes { data: ptr::null_mut(), size: 0 };
        }
    }
}

/// As `dw_world_save`, to a file. Any failure leaves the old file whole.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_save_file(
    world: dw_world,
    path: *const c_char,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe { record(world, error, |tenant| Ok(tenant.world.save_file(text(path, "path")?)?)) }
}

/// Replaces a world's content with a save's. Its components, queries and systems stay. After an
/// error it is as it was. Only between frames.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_load(
    world: dw_world,
    data: *const c_void,
    size: usize,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        replace(world, error, |tenant| {
            Ok(tenant.world.load_save(array(data.cast(), size, "data")?)?)
        })
    }
}

/// As `dw_world_load`, from a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_load_file(
    world: dw_world,
    path: *const c_char,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe { replace(world, error, |tenant| Ok(tenant.world.load_save_file(text(path, "path")?)?)) }
}

/// Captures a world, sharing what has not changed with the snapshot before. Only between frames.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_snapshot_take(
    world: dw_world,
    snapshot: *mut dw_snapshot,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        record(world, error, |tenant| {
            let out = OutPointer::new(snapshot, "snapshot")?;
            let id = tenant.snapshots.insert(Snapshot::take(&mut tenant.world)?);
            out.put(dw_snapshot { world, id });
            Ok(())
        })
    }
}

/// Makes the snapshot's world what it was. Every snapshot stays usable. Only between frames.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_snapshot_restore(
    snapshot: dw_snapshot,
    error: *mut dw_error,
) -> dw_status {
    let restore = |tenant: &mut HostedWorld| {
        Ok(tenant.snapshots.get(snapshot.id)?.restore(&mut tenant.world)?)
    };
    // SAFETY: POINTERS.
    unsafe { replace(snapshot.world, error, restore) }
}

/// Frees a snapshot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_snapshot_destroy(
    snapshot: dw_snapshot,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe { boundary(error, || snapshot.world.enter()?.snapshots.remove(snapshot.id)) }
}
