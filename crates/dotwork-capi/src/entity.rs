//! Entities and their values, changed at once.

use std::ffi::{c_char, c_void};
use std::ptr;

use dotwork::ecs::{Entity, IncludeDisabled, IncludePrefabs, World};
use dotwork::scene::Name;
use dotwork::storage::Values;

use crate::change::Change;
use crate::component::dw_component;
use crate::error::{DW_ERROR_NOT_FOUND, Refusal, Result, at_most, dw_error, dw_status};
use crate::pointers::{Out, array, copy_out, text};
use crate::types::Types;
use crate::world::{ask_world, dw_world, with_world};

/// The most components that one call gives a new entity.
pub const DW_MAX_VALUES: usize = 1024;
/// The most instances that one call makes.
pub const DW_MAX_INSTANCES: usize = 16777216;

/// A handle to an entity of one world. Two are the same if both fields are.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct dw_entity {
    pub index: u32,
    pub generation: u32,
}

impl From<dw_entity> for Entity {
    fn from(entity: dw_entity) -> Self {
        Self::from_bits(u64::from(entity.generation) << 32 | u64::from(entity.index))
    }
}

impl From<Entity> for dw_entity {
    fn from(entity: Entity) -> Self {
        Self { index: entity.index(), generation: entity.generation() }
    }
}

/// A component's value, which need not be aligned. A tag has no bytes, and a buffer has any whole
/// number of elements.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct dw_value {
    pub component: dw_component,
    pub data: *const c_void,
    /// In bytes.
    pub size: usize,
}

impl dw_value {
    /// Needs POINTERS, as does `copy`.
    unsafe fn bytes<'a>(&self, types: &Types) -> Result<&'a [u8]> {
        types.get(self.component)?.check_size(self.size)?;
        // SAFETY: POINTERS.
        unsafe { array(self.data.cast(), self.size, "data") }
    }

    pub(crate) unsafe fn copy(&self, types: &Types) -> Result<Values> {
        // SAFETY: POINTERS.
        types.get(self.component)?.value(unsafe { self.bytes(types) }?)
    }
}

/// The body of an exported function that makes one change. Needs POINTERS.
unsafe fn change_now(
    world: dw_world,
    entity: dw_entity,
    error: *mut dw_error,
    change: impl FnOnce(&Types) -> Result<Change>,
) -> dw_status {
    let apply = |world: &mut World| change(Types::of(world))?.apply(world, entity.into()).map(drop);
    // SAFETY: passed on to the caller.
    unsafe { with_world(world, error, apply) }
}

fn set(world: &mut World, entity: Entity, component: dw_component, bytes: &[u8]) -> Result {
    let known = Types::of(world).get(component)?;
    let id = known.id;
    if known.info.is_runtime() {
        world.store_mut().bytes_mut(entity, id)?.copy_from_slice(bytes);
    } else if known.is_buffer() {
        let buffer = world.store_mut().runtime_buffer_mut(entity, id)?;
        buffer.resize(0);
        buffer.extend_from_bytes(bytes);
    } else {
        // A built-in type can only be overwritten by adding it, so first see that it is there.
        known.read(world.store(), entity)?;
        Change::Add(known.value(bytes)?).apply(world, entity)?;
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
            let made =
                Change::create(Types::of(world), values, count)?.apply(world, Entity::NULL)?;
            if let Some(entity) = Out::optional(entity) {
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
    unsafe { change_now(world, entity, error, |_| Ok(Change::Destroy)) }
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

/// Finds the first entity that came from a scene object of this name. It may be a prefab or
/// disabled. The time grows with the number of named entities.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_find(
    world: dw_world,
    name: *const c_char,
    entity: *mut dw_entity,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        ask_world(world, (entity, "entity"), error, |world| {
            let wanted = text(name, "name")?;
            let named =
                world.query_filtered::<(Entity, &Name), (IncludePrefabs, IncludeDisabled)>();
            let found = named.iter().find(|(_, name)| name.0 == wanted);
            found.map(|(entity, _)| entity.into()).ok_or_else(|| {
                Refusal::new(DW_ERROR_NOT_FOUND, format_args!("no entity is named `{wanted}`"))
            })
        })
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
    unsafe { change_now(world, entity, error, |types| Change::add(types, value)) }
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
    unsafe { change_now(world, entity, error, |types| Change::remove(types, component)) }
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
        Ok(world.store().has(entity.into(), Types::of(world).get(component)?.id))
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
            let value = Types::of(world).get(component)?.read(world.store(), entity.into())?;
            copy_out(value, data, capacity, size)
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
            let bytes = value.bytes(Types::of(world))?;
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
    unsafe { change_now(world, entity, error, |types| Change::append(types, elements)) }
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
        change_now(world, entity, error, |types| Change::set_enabled(types, component, enabled))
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
        Ok(world.store().is_enabled(entity.into(), Types::of(world).get(component)?.id)?)
    };
    // SAFETY: POINTERS.
    unsafe { ask_world(world, (enabled, "enabled"), error, ask) }
}
