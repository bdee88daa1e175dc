//! Names, and what an entity consists of.

use std::ffi::c_char;

use dotwork::ecs::{Entity, IncludeDisabled, IncludePrefabs, World};
use dotwork::scene::Name;

use crate::boundary::error::{ApiError, DW_ERROR_NOT_FOUND, dw_error, dw_status};
use crate::boundary::list::{dw_list, terminated};
use crate::boundary::pointers::{optional_text, text};
use crate::boundary::values::{dw_component, dw_entity};
use crate::state::handle::{ask_entity, ask_world, dw_world, with_entity};
use crate::state::types::HostTypes;

/// One component of an entity, from `dw_entity_components`.
#[repr(C)]
pub struct dw_component_info {
    pub name: *const c_char,
    /// Its fields as text for people to read, such as `{ speed: 4.0 }`. It is empty if it has no
    /// schema.
    pub value: *const c_char,
    /// 0 if the host has not defined it or a view of it.
    pub component: dw_component,
    pub enabled: bool,
}

/// Finds the first entity that has this name, as scene objects have theirs. It may be a prefab or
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
                ApiError::new(DW_ERROR_NOT_FOUND, format_args!("no entity is named `{wanted}`"))
            })
        })
    }
}

/// Gives the entity's name as text, which is empty if it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_name(
    world: dw_world,
    entity: dw_entity,
    name: *mut dw_list,
    error: *mut dw_error,
) -> dw_status {
    let ask = |world: &mut World, entity| {
        Ok(dw_list::text(world.get::<Name>(entity).map_or("", |name| &name.0)))
    };
    // SAFETY: POINTERS.
    unsafe { ask_entity(world, entity, (name, "name"), error, ask) }
}

/// Names the entity. Null takes its name away.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_set_name(
    world: dw_world,
    entity: dw_entity,
    name: *const c_char,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_entity(world, entity, error, |world, entity| {
            match optional_text(name, "name")? {
                Some(name) => world.add(entity, Name::new(name))?,
                None => _ = world.remove::<Name>(entity),
            }
            Ok(())
        })
    }
}

/// Lists all of the entity's components, as `dw_component_info`, in the order of their names. That
/// includes those which the host has not defined.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_components(
    world: dw_world,
    entity: dw_entity,
    components: *mut dw_list,
    error: *mut dw_error,
) -> dw_status {
    let ask = |world: &mut World| {
        let (mut items, mut texts) = (Vec::new(), Vec::new());
        for report in world.inspect(entity.into())? {
            let value = report.value.map(|value| value.to_string()).unwrap_or_default();
            let (name, value) = (terminated(report.info.name()), terminated(&value));
            items.push(dw_component_info {
                name: name.as_ptr().cast(),
                value: value.as_ptr().cast(),
                component: HostTypes::of(world).number_of(report.id).unwrap_or(0),
                enabled: report.enabled,
            });
            texts.push((name, value));
        }
        Ok(dw_list::pointing_into(items, texts))
    };
    // SAFETY: POINTERS.
    unsafe { ask_world(world, (components, "components"), error, ask) }
}
