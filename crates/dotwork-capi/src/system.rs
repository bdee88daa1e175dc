//! Callbacks that run in every frame.

use std::ffi::{c_char, c_int, c_void};

use dotwork::ecs::{Group, IntoSystem, World};

use crate::chunk::dw_chunk_fn;
use crate::error::{DW_ERROR_NOT_FOUND, Refusal, Result, boundary, dw_error, dw_status};
use crate::pass::{Callback, check_returned};
use crate::pointers::{User, text};
use crate::query::{build, dw_query};
use crate::types::Types;
use crate::world::{dw_world, with_world};

/// A part of the frame: one of the `DW_GROUP_` constants, which run in this order. Within a group,
/// systems run in the order added.
pub type dw_group = u32;

pub const DW_GROUP_INITIALIZATION: dw_group = 1;
/// Runs once for each fixed step that is due.
pub const DW_GROUP_FIXED_STEP: dw_group = 2;
pub const DW_GROUP_SIMULATION: dw_group = 3;
/// Runs when `DW_LOCAL_TO_WORLD` is current.
pub const DW_GROUP_LATE: dw_group = 4;
pub const DW_GROUP_PRESENTATION: dw_group = 5;

/// A system that has the whole world, on the thread that called `dw_world_update`. It may make any
/// call but those marked "only between frames". It returns 0, or anything else to report a failure.
pub type dw_system_fn =
    Option<unsafe extern "C" fn(world: dw_world, delta: f32, user: *mut c_void) -> c_int>;

fn add(
    world: &mut World,
    name: &str,
    group: dw_group,
    system: impl FnMut(&mut World) -> Result + Send + 'static,
) -> Result {
    let group = match group {
        DW_GROUP_INITIALIZATION => Group::INITIALIZATION,
        DW_GROUP_FIXED_STEP => Group::FIXED_STEP,
        DW_GROUP_SIMULATION => Group::SIMULATION,
        DW_GROUP_LATE => Group::LATE,
        DW_GROUP_PRESENTATION => Group::PRESENTATION,
        _ => return Err(Refusal::argument(format_args!("{group} is no `DW_GROUP_`"))),
    };
    if world.has_system(name) {
        let message =
            format!("`{name}` is the name of another system or a group; choose a new one");
        return Err(Refusal::argument(message));
    }
    world.add_system(system.named(name).in_group(group));
    Ok(())
}

fn check_found(found: bool, name: &str) -> Result {
    let missing = || Refusal::new(DW_ERROR_NOT_FOUND, format_args!("no system is named `{name}`"));
    found.then_some(()).ok_or_else(missing)
}

/// Adds a system, from the next frame on. Saves know it by its name, which must be new to the world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_system_add(
    world: dw_world,
    name: *const c_char,
    group: dw_group,
    callback: dw_system_fn,
    user: *mut c_void,
    error: *mut dw_error,
) -> dw_status {
    let (handle, user) = (world, User(user));
    // SAFETY: POINTERS. The slot outlives its world, and so this system.
    unsafe {
        with_world(world, error, |world| {
            let callback = callback.ok_or_else(|| Refusal::null("callback"))?;
            add(world, text(name, "name")?, group, move |world| {
                // Naming them whole captures them whole, and only then are they `Send`.
                let (handle, user, delta) = (handle, user, world.time().delta());
                check_returned((*handle.slot).lend(world, || callback(handle, delta, user.0)))
            })
        })
    }
}

/// As `dw_system_add`, for a system that does `dw_query_each` on its own copy of the query.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_system_add_each(
    query: dw_query,
    name: *const c_char,
    group: dw_group,
    callback: dw_chunk_fn,
    user: *mut c_void,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        boundary(error, || {
            let tenant = &mut *query.world.enter()?;
            let original = tenant.queries.get(query.id)?;
            let mut query = build(Types::of(&tenant.world), &original.terms, original.flags)?;
            let (name, callback) = (text(name, "name")?, Callback::new(callback, user)?);
            let origin = name.to_owned();
            add(&mut tenant.world, name, group, move |world| query.pass(world, callback, &origin))
        })
    }
}

/// Switches a system on or off. Saves and snapshots record this.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_system_set_enabled(
    world: dw_world,
    name: *const c_char,
    enabled: bool,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_world(world, error, |world| {
            let name = text(name, "name")?;
            check_found(world.set_system_enabled(name, enabled), name)
        })
    }
}

/// Removes a system. Its callback is not called again, so its `user` data may be freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_system_remove(
    world: dw_world,
    name: *const c_char,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_world(world, error, |world| {
            let name = text(name, "name")?;
            check_found(world.remove_system(name), name)
        })
    }
}
