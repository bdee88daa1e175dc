//! Changes that a query's callback asks for, to be made when the pass ends.

use std::ptr;

use dotwork::ecs::{Entity, Error};

use crate::change::{Change, Skipped};
use crate::chunk::{dw_chunk, with_chunk};
use crate::component::dw_component;
use crate::entity::{dw_entity, dw_value};
use crate::error::{DW_OK, Refusal, Result, dw_error, dw_status};
use crate::pointers::Out;
use crate::types::Types;
use crate::world::{ask_world, dw_world};

/// The body of an exported function that defers a change. Needs POINTERS.
unsafe fn defer(
    chunk: *const dw_chunk,
    target: Option<dw_entity>,
    placeholder: *mut dw_entity,
    error: *mut dw_error,
    change: impl FnOnce(&Types) -> Result<Change>,
) -> dw_status {
    // SAFETY: passed on to the caller.
    unsafe {
        with_chunk(chunk, error, |visit| {
            let target = target.map(Entity::from);
            if target.is_some_and(Entity::is_null) {
                return Err(Error::NoSuchEntity(Entity::NULL).into());
            }
            let change = change(visit.pass.types)?;
            let made = visit.piece.deferred.borrow_mut().record(target.unwrap_or_default(), change);
            if let Some(placeholder) = Out::optional(placeholder) {
                placeholder.put(made.into());
            }
            Ok(())
        })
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
    unsafe { defer(chunk, None, placeholder, error, |types| Change::create(types, values, count)) }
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
    unsafe { defer(chunk, Some(prefab), placeholder, error, |_| Ok(Change::Instantiate)) }
}

/// Defers `dw_entity_destroy`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_defer_destroy(
    chunk: *const dw_chunk,
    entity: dw_entity,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe { defer(chunk, Some(entity), ptr::null_mut(), error, |_| Ok(Change::Destroy)) }
}

/// Defers `dw_entity_add`, which is also the way to set another entity's component.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_defer_add(
    chunk: *const dw_chunk,
    entity: dw_entity,
    value: dw_value,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe { defer(chunk, Some(entity), ptr::null_mut(), error, |types| Change::add(types, value)) }
}

/// Defers `dw_entity_remove`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_defer_remove(
    chunk: *const dw_chunk,
    entity: dw_entity,
    component: dw_component,
    error: *mut dw_error,
) -> dw_status {
    let change = |types: &Types| Change::remove(types, component);
    // SAFETY: POINTERS.
    unsafe { defer(chunk, Some(entity), ptr::null_mut(), error, change) }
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
        defer(chunk, Some(entity), ptr::null_mut(), error, |types| Change::append(types, elements))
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
    let change = |types: &Types| Change::set_enabled(types, component, enabled);
    // SAFETY: POINTERS.
    unsafe { defer(chunk, Some(entity), ptr::null_mut(), error, change) }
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
            Ok(Skipped::of(world).pop_front().unwrap_or_else(|| Refusal::new(DW_OK, "")).to_c())
        })
    }
}
