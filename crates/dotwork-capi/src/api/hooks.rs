//! Callbacks around structural changes.

use std::cell::RefCell;
use std::ffi::c_void;
use std::mem;

use dotwork::ecs::{Entity, HookContext, HookMoment};

use crate::boundary::error::{ApiError, boundary, dw_error, dw_status};
use crate::boundary::pointers::OutPointer;
use crate::boundary::values::dw_component;
use crate::state::handle::dw_world;
use crate::state::skipped::defer_call;
use crate::state::types::HostTypes;
use crate::state::visit::{
    ChunkAccess, ChunkCallback, PassContext, check_returned, dw_chunk_fn, random_of,
};

/// When a hook is called: one of the `DW_HOOK_` constants.
pub type dw_hook_moment = u32;

/// After an entity has gained the component.
pub const DW_HOOK_ADD: dw_hook_moment = 1;
/// After it has been given a value by `dw_entity_add` or at its creation, whether or not it had one.
pub const DW_HOOK_SET: dw_hook_moment = 2;
/// Before `dw_entity_add` overwrites a value. The hook reads the old one.
pub const DW_HOOK_REPLACE: dw_hook_moment = 3;
/// Before an entity loses the component, also when it or its world is destroyed.
pub const DW_HOOK_REMOVE: dw_hook_moment = 4;

/// A handle to a hook of one world. Its fields are private.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct dw_hook {
    pub world: dw_world,
    pub id: u64,
}

fn call(context: &mut HookContext<'_>, entity: Entity, callback: ChunkCallback, origin: &str) {
    // The callback reads the world while it records, so the buffer cannot stay in the context.
    let stand_in = context.command_buffer();
    let mut commands = mem::replace(context.commands(), stand_in);
    let around = PassContext {
        types: HostTypes::of(context),
        #[cfg(feature = "physics")]
        physics: context.try_resource(),
        columns: &[],
        delta: context.time().delta(),
        random: random_of(context, origin),
    };
    let visit = ChunkAccess {
        around: &around,
        store: context.store(),
        entities: &[entity],
        offset: 0,
        first_values: &[],
        commands: RefCell::new(&mut commands),
    };
    // SAFETY: the visit has no columns.
    if let Err(failure) = check_returned(unsafe { visit.call(callback) }) {
        defer_call(&mut commands, "dw_hook_add", (), |_, ()| Err(failure));
    }
    *context.commands() = commands;
}

/// Has `callback` called at a moment in the life of each entity's component. It gets a chunk of that
/// one entity, with no columns. It can use `dw_chunk_lookup`, and what it defers is done as soon as
/// the change is. A failure is reported by `dw_world_take_skipped`. `hook` may be null.
///
/// Writing a value in place, loading a save and restoring a snapshot call no hook.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_hook_add(
    world: dw_world,
    component: dw_component,
    moment: dw_hook_moment,
    callback: dw_chunk_fn,
    user: *mut c_void,
    hook: *mut dw_hook,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        boundary(error, || {
            let tenant = &mut *world.enter()?;
            let callback = ChunkCallback::new(callback, user)?;
            let known = HostTypes::of(&tenant.world).get(component)?;
            let (id, origin) = (known.id, format!("{}/{moment}", known.info.name()));
            let moment = match moment {
                DW_HOOK_ADD => HookMoment::Add,
                DW_HOOK_SET => HookMoment::Set,
                DW_HOOK_REPLACE => HookMoment::Replace,
                DW_HOOK_REMOVE => HookMoment::Remove,
                _ => return Err(ApiError::argument(format_args!("{moment} is no `DW_HOOK_`"))),
            };
            let added = tenant.world.add_hook_id(id, moment, move |context, entity| {
                call(context, entity, callback, &origin);
            });
            let id = tenant.hooks.insert(added);
            if let Some(hook) = OutPointer::optional(hook) {
                hook.put(dw_hook { world, id });
            }
            Ok(())
        })
    }
}

/// Removes a hook. Its callback is not called again, so its `user` data may be freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_hook_remove(hook: dw_hook, error: *mut dw_error) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        boundary(error, || {
            let tenant = &mut *hook.world.enter()?;
            tenant.world.remove_hook(*tenant.hooks.get(hook.id)?);
            tenant.hooks.remove(hook.id)
        })
    }
}
