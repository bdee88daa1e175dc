//! Entities and their values, changed at once.

use std::ffi::c_void;
use std::ptr;

use dotwork::ecs::{Entity, World};

use crate::boundary::error::{Result, at_most, dw_error, dw_status};
use crate::boundary::pointers::{OutPointer, copy_out};
use crate::boundary::values::{dw_component, dw_entity, dw_value};
use crate::state::handle::{ask_world, dw_world, with_entity, with_world};
use crate::state::types::{AccessRights, HostTypes};

/// The most instances that one call makes.
pub const DW_MAX_INSTANCES: usize = 16777216;

/// `bytes` must have the size that the component takes.
pub(super) fn set(
    world: &mut World,
    entity: Entity,
    component: dw_component,
    bytes: &[u8],
) -> Result {
    let known = HostTypes::of(world).get(component)?;
    let id = known.id;
    if known.info.is_runtime() && known.rights == AccessRights::WriteInPlace {
        world.store_mut().bytes_mut(entity, id)?.copy_from_slice(bytes);
    } else if known.is_buffer() {
        let buffer = world.store_mut().runtime_buffer_mut(entity, id)?;
        buffer.resize(0);
        buffer.extend_from_bytes(bytes);
    } else {
        // The other types can only be overwritten by adding them again.
        let value = known.replacement(world.store(), entity, bytes)?;
        world.add_values(entity, vec![value])?;
    }
    Ok(())
}

/// Creates an entity with `count` components. `entity` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_create(
    world: dw_world,
    values: *const dw_value,
    count: usize,
    entity: *mut dw_entity,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_world(world, error, |world| {
            let values = HostTypes::of(world).copy_all(values, count)?;
            let made = world.spawn_values(1, values)?[0];
            if let Some(entity) = OutPointer::optional(entity) {
                entity.put(made.into());
            }
            Ok(())
        })
    }
}

/// Makes `count` copies of any entity, without `DW_PREFAB` and cleanup components. A baked prefab's
/// children are copied with it. `instances` is null or has room for `count`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_instantiate(
    world: dw_world,
    prefab: dw_entity,
    count: usize,
    instances: *mut dw_entity,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS. An `Entity` is laid out like a `dw_entity`.
    unsafe {
        with_world(world, error, |world| {
            at_most(DW_MAX_INSTANCES, count, "count")?;
            let made = world.instantiate_batch(prefab.into(), count)?;
            if !instances.is_null() {
                ptr::copy_nonoverlapping(made.as_ptr().cast(), instances, made.len());
            }
            Ok(())
        })
    }
}

/// Destroys an entity, and the children that were instantiated with it. If it has cleanup
/// components, it keeps those and gains `DW_DESTROYED` until they are removed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_destroy(
    world: dw_world,
    entity: dw_entity,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_entity(world, entity, error, |world, entity| {
            world.destroy(entity);
            Ok(())
        })
    }
}

/// Tells whether a handle names a live entity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_exists(
    world: dw_world,
    entity: dw_entity,
    exists: *mut bool,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        ask_world(world, (exists, "exists"), error, |world| Ok(world.contains(entity.into())))
    }
}

/// Adds a component, or overwrites it if the entity has it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_add(
    world: dw_world,
    entity: dw_entity,
    value: dw_value,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_world(world, error, |world| {
            let value = HostTypes::of(world).copy(value)?;
            Ok(world.add_values(entity.into(), vec![value])?)
        })
    }
}

/// Removes a component, if the entity has it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_remove(
    world: dw_world,
    entity: dw_entity,
    component: dw_component,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_entity(world, entity, error, |world, entity| {
            let id = HostTypes::of(world).get(component)?.changeable()?;
            world.remove_ids(entity, &[id]);
            Ok(())
        })
    }
}

/// Tells whether the entity has a component, enabled or not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_has(
    world: dw_world,
    entity: dw_entity,
    component: dw_component,
    has: *mut bool,
    error: *mut dw_error,
) -> dw_status {
    let ask = |world: &mut World| {
        world.store().locate(entity.into())?;
        Ok(world.store().has(entity.into(), HostTypes::of(world).get(component)?.id))
    };
    // SAFETY: POINTERS.
    unsafe { ask_world(world, (has, "has"), error, ask) }
}

/// Copies a component, or a buffer's elements, to the `capacity` bytes at `data`.
///
/// If `size` is null, the value must fill them exactly. Otherwise `*size` is set to the value's
/// bytes, even if they do not fit, and a null `data` with no capacity asks for that alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_get(
    world: dw_world,
    entity: dw_entity,
    component: dw_component,
    data: *mut c_void,
    capacity: usize,
    size: *mut usize,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_world(world, error, |world| {
            let known = HostTypes::of(world).get(component)?;
            copy_out(
                known.info.name(),
                &known.read(world.store(), entity.into())?,
                data,
                capacity,
                size,
            )
        })
    }
}

/// Overwrites a component that the entity has, or replaces all the elements of its buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_set(
    world: dw_world,
    entity: dw_entity,
    value: dw_value,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_world(world, error, |world| {
            let bytes = HostTypes::of(world).bytes(value)?;
            set(world, entity.into(), value.component, bytes)
        })
    }
}

/// Puts elements at the end of the entity's buffer, which is added if need be.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_append(
    world: dw_world,
    entity: dw_entity,
    elements: dw_value,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_world(world, error, |world| {
            let elements = HostTypes::of(world).copy_elements(elements)?;
            Ok(world.append_values(entity.into(), elements)?)
        })
    }
}

/// Switches an enableable component on or off. It keeps its value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_set_enabled(
    world: dw_world,
    entity: dw_entity,
    component: dw_component,
    enabled: bool,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_world(world, error, |world| {
            let id = HostTypes::of(world).get(component)?.enableable()?;
            Ok(world.store_mut().set_enabled(entity.into(), id, enabled)?)
        })
    }
}

/// Tells whether the entity's component is on. One that is not enableable always is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_is_enabled(
    world: dw_world,
    entity: dw_entity,
    component: dw_component,
    enabled: *mut bool,
    error: *mut dw_error,
) -> dw_status {
    let ask = |world: &mut World| {
        Ok(world.store().is_enabled(entity.into(), HostTypes::of(world).get(component)?.id)?)
    };
    // SAFETY: POINTERS.
    unsafe { ask_world(world, (enabled, "enabled"), error, ask) }
}
