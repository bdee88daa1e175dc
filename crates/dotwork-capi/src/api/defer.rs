//! Changes that a callback asks for, to be made when its pass or its hook's change is done.

use dotwork::ecs::Entity;

use crate::boundary::error::{ApiError, DW_OK, dw_error, dw_status};
use crate::boundary::pointers::OutPointer;
use crate::boundary::values::{dw_component, dw_entity, dw_value};
use crate::state::handle::{ask_world, dw_world};
use crate::state::skipped::{Skipped, defer_call};
use crate::state::visit::{defer, dw_chunk, with_chunk};

/// Needs POINTERS.
unsafe fn give(placeholder: *mut dw_entity, made: Entity) {
    // SAFETY: passed on to the caller.
    if let Some(placeholder) = unsafe { OutPointer::optional(placeholder) } {
        placeholder.put(made.into());
    }
}

/// Defers `dw_entity_create`. `placeholder` may be null. A placeholder stands for the new entity in
/// this callback's later `dw_defer_` calls, as a target or inside a value, and nowhere else.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_defer_create(
    chunk: *const dw_chunk,
    values: *const dw_value,
    count: usize,
    placeholder: *mut dw_entity,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_chunk(chunk, error, |visit| {
            let values = visit.around.types.copy_all(values, count)?;
            give(placeholder, visit.commands.borrow_mut().spawn_values(values));
            Ok(())
        })
    }
}

/// Defers `dw_entity_instantiate`, for one instance. `placeholder` is as for `dw_defer_create`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_defer_instantiate(
    chunk: *const dw_chunk,
    prefab: dw_entity,
    placeholder: *mut dw_entity,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        defer(chunk, prefab, error, |commands, _, prefab| {
            give(placeholder, commands.instantiate(prefab));
            Ok(())
        })
    }
}

/// Defers `dw_entity_destroy`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_defer_destroy(
    chunk: *const dw_chunk,
    entity: dw_entity,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        defer(chunk, entity, error, |commands, _, entity| {
            commands.destroy(entity);
            Ok(())
        })
    }
}

/// Defers `dw_entity_add`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_defer_add(
    chunk: *const dw_chunk,
    entity: dw_entity,
    value: dw_value,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        defer(chunk, entity, error, |commands, types, entity| {
            commands.add_values(entity, vec![types.copy(value)?]);
            Ok(())
        })
    }
}

/// Defers `dw_entity_set`. Unlike `dw_defer_add`, it keeps the fields that a view lacks. The value
/// cannot hold a placeholder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_defer_set(
    chunk: *const dw_chunk,
    entity: dw_entity,
    value: dw_value,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        defer(chunk, entity, error, |commands, types, entity| {
            let (component, bytes) = (value.component, types.bytes(value)?.to_vec());
            defer_call(commands, "dw_defer_set", entity, move |world, entity| {
                super::entity::set(world, entity, component, &bytes)
            });
            Ok(())
        })
    }
}

/// Defers `dw_entity_remove`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_defer_remove(
    chunk: *const dw_chunk,
    entity: dw_entity,
    component: dw_component,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        defer(chunk, entity, error, |commands, types, entity| {
            commands.remove_ids(entity, &[types.get(component)?.changeable()?]);
            Ok(())
        })
    }
}

/// Defers `dw_entity_append`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_defer_append(
    chunk: *const dw_chunk,
    entity: dw_entity,
    elements: dw_value,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        defer(chunk, entity, error, |commands, types, entity| {
            commands.append_values(entity, types.copy_elements(elements)?);
            Ok(())
        })
    }
}

/// Defers `dw_entity_set_enabled`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_defer_set_enabled(
    chunk: *const dw_chunk,
    entity: dw_entity,
    component: dw_component,
    enabled: bool,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        defer(chunk, entity, error, |commands, types, entity| {
            commands.set_enabled_id(entity, types.get(component)?.enableable()?, enabled);
            Ok(())
        })
    }
}

/// Takes the oldest report of a deferred change that was skipped, such as one whose entity had been
/// destroyed. `reason->code` is `DW_OK` if none is left. Each frame starts with none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_take_skipped(
    world: dw_world,
    reason: *mut dw_error,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        ask_world(world, (reason, "reason"), error, |world| {
            Ok(Skipped::of(world).pop_front().unwrap_or_else(|| ApiError::new(DW_OK, "")).to_c())
        })
    }
}
