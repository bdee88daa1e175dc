//! Callbacks that run in every frame.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use dotwork::ecs::{Group, IntoSystem, SystemConfig, World};

use super::query::{copy_of, dw_query};
use crate::boundary::error::{
    ApiError, DW_ERROR_NOT_FOUND, Result, boundary, dw_error, dw_status, known_flags,
};
use crate::boundary::list::{dw_list, terminated};
use crate::boundary::pointers::{OutPointer, UserPointer, optional_text, text};
use crate::state::handle::{dw_world, with_world};
use crate::state::slot::{HostedWorld, WorldPhase};
use crate::state::visit::{ChunkCallback, check_returned, dw_chunk_fn};

/// A part of the frame: one of the `DW_GROUP_` constants, which run in this order. Within a group,
/// systems run in the order added, unless `dw_system_add_with` places them.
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

/// A system flag: it runs before the ordinary systems of its group.
pub const DW_SYSTEM_FIRST: u32 = 1;
/// A system flag: it runs after the ordinary systems of its group. So does the group `Physics`, in
/// `DW_GROUP_FIXED_STEP`.
pub const DW_SYSTEM_LAST: u32 = 2;

/// Describes a system. It has either `callback`, or `query` and `each`.
#[repr(C)]
pub struct dw_system_desc {
    pub name: *const c_char,
    pub group: dw_group,
    /// `DW_SYSTEM_` flags.
    pub flags: u32,
    /// Null, or the name of a system or a group that it runs before.
    pub before: *const c_char,
    /// Null, or the name of one that it runs after.
    pub after: *const c_char,
    pub callback: dw_system_fn,
    pub query: dw_query,
    pub each: dw_chunk_fn,
    pub user: *mut c_void,
}

/// One system or group, from `dw_world_systems`.
#[repr(C)]
pub struct dw_system_info {
    pub name: *const c_char,
    /// How many groups it is in. A group comes just before its members.
    pub depth: usize,
    pub is_group: bool,
    pub enabled: bool,
}

impl dw_system_desc {
    fn new(name: *const c_char, group: dw_group) -> Self {
        let query = dw_query { world: dw_world { slot: ptr::null(), serial: 0 }, id: 0 };
        let (before, after, user) = (ptr::null(), ptr::null(), ptr::null_mut());
        Self { name, group, flags: 0, before, after, callback: None, query, each: None, user }
    }

    /// Needs POINTERS, for as long as the system is in the world that `handle` names.
    unsafe fn body(
        &self,
        handle: dw_world,
        tenant: &mut HostedWorld,
        name: &str,
    ) -> Result<SystemConfig> {
        let (user, owner) = (UserPointer(self.user), self.query.world);
        match (self.callback, owner.slot.is_null()) {
            (None, true) => Err(ApiError::null("callback")),
            (Some(callback), true) if self.each.is_none() => {
                let system = move |world: &mut World| {
                    // Naming them whole captures them whole, and only then are they `Send`.
                    let (handle, user, delta) = (handle, user, world.time().delta());
                    // SAFETY: POINTERS. The slot outlives its world, and so this system.
                    check_returned(unsafe {
                        (*handle.slot).lend(world, || callback(handle, delta, user.0))
                    })
                };
                Ok(system.into_config())
            }
            (None, false) if (owner.slot, owner.serial) == (handle.slot, handle.serial) => {
                let (mut query, origin) = (copy_of(tenant, self.query.id)?, name.to_owned());
                // SAFETY: passed on to the caller.
                let each = unsafe { ChunkCallback::new(self.each, self.user) }?;
                Ok((move |world: &mut World| query.pass(world, each, &origin)).into_config())
            }
            _ => Err(ApiError::argument(
                "a system has either `callback`, or `each` and a query of its own world",
            )),
        }
    }

    /// Needs POINTERS.
    unsafe fn placed(&self, world: &World, system: SystemConfig) -> Result<SystemConfig> {
        let system = system.in_group(match self.group {
            DW_GROUP_INITIALIZATION => Group::INITIALIZATION,
            DW_GROUP_FIXED_STEP => Group::FIXED_STEP,
            DW_GROUP_SIMULATION => Group::SIMULATION,
            DW_GROUP_LATE => Group::LATE,
            DW_GROUP_PRESENTATION => Group::PRESENTATION,
            other => return Err(ApiError::argument(format_args!("{other} is no `DW_GROUP_`"))),
        });
        known_flags(self.flags, DW_SYSTEM_FIRST | DW_SYSTEM_LAST)?;
        let mut system = match self.flags {
            0 => system,
            DW_SYSTEM_FIRST => system.first(),
            DW_SYSTEM_LAST => system.last(),
            _ => return Err(ApiError::argument("a system cannot be both first and last")),
        };
        // SAFETY: passed on to the caller.
        let (before, after) =
            unsafe { (optional_text(self.before, "before")?, optional_text(self.after, "after")?) };
        if let Some(other) = before {
            check_found(world.has_system(other), other)?;
            system = system.before(other);
        }
        if let Some(other) = after {
            check_found(world.has_system(other), other)?;
            system = system.after(other);
        }
        Ok(system)
    }
}

fn check_found(found: bool, name: &str) -> Result {
    let missing = || ApiError::new(DW_ERROR_NOT_FOUND, format_args!("no system is named `{name}`"));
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
    let desc = dw_system_desc { callback, user, ..dw_system_desc::new(name, group) };
    // SAFETY: POINTERS.
    unsafe { dw_system_add_with(world, &desc, error) }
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
    let desc = dw_system_desc { query, each: callback, user, ..dw_system_desc::new(name, group) };
    // SAFETY: POINTERS.
    unsafe { dw_system_add_with(query.world, &desc, error) }
}

/// As `dw_system_add` or `dw_system_add_each`, with a place among the others of its group. An order
/// that cannot be kept is refused; from a system, the next `dw_world_update` reports it instead.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_system_add_with(
    world: dw_world,
    desc: *const dw_system_desc,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        boundary(error, || {
            let tenant = &mut *world.enter()?;
            let desc = desc.as_ref().ok_or_else(|| ApiError::null("desc"))?;
            let name = text(desc.name, "name")?;
            let system = desc.body(world, tenant, name)?;
            let system = desc.placed(&tenant.world, system)?;
            if tenant.world.has_system(name) {
                let why = "is the name of another system or a group; choose a new one";
                return Err(ApiError::argument(format_args!("`{name}` {why}")));
            }
            tenant.world.add_system(system.named(name));
            let is_constrained = !(desc.before.is_null() && desc.after.is_null());
            if is_constrained
                && tenant.phase == WorldPhase::BetweenFrames
                && let Err(disorder) = tenant.world.systems()
            {
                tenant.world.remove_system(name);
                return Err(ApiError::argument(disorder));
            }
            Ok(())
        })
    }
}

/// Lists the world's systems and groups, as `dw_system_info`, in the order in which they run. Only
/// between frames.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_systems(
    world: dw_world,
    systems: *mut dw_list,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        boundary(error, || {
            let (mut tenant, out) =
                (world.enter()?.between_frames()?, OutPointer::new(systems, "systems")?);
            let found = tenant.world.systems()?;
            let names: Vec<Vec<u8>> = found.iter().map(|it| terminated(&it.name)).collect();
            let items = found.iter().zip(&names).map(|(it, name)| dw_system_info {
                name: name.as_ptr().cast(),
                depth: it.depth,
                is_group: it.is_group,
                enabled: it.enabled,
            });
            out.put(dw_list::pointing_into(items.collect(), names));
            Ok(())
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
