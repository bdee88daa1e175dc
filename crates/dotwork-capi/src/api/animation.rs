//! The parameters and states of animated entities, and the skins that they move.

use std::ffi::c_char;

use dotwork::animation::{AnimationPlayer, Parameter, SkinMatrix};
use dotwork::ecs::{Buffer, Entity, World};

use super::drawing::node_of;
use super::feed::{ask_feed, dw_feed};
use crate::boundary::error::{ApiError, DW_ERROR_NOT_FOUND, Result, dw_error, dw_status};
use crate::boundary::list::dw_list;
use crate::boundary::pointers::{OutPointer, text};
use crate::boundary::values::{dw_entity, dw_local_to_world};
use crate::state::feed::FeedReader;
use crate::state::handle::{ask_world, dw_world, with_world};
use crate::state::modules::{DW_MODULE_ANIMATION, Modules};
use crate::state::skipped::defer_call;
use crate::state::visit::{defer, dw_chunk};

fn player_of(world: &World, entity: Entity) -> Result<&AnimationPlayer> {
    Modules::require(world, DW_MODULE_ANIMATION)?;
    Ok(world.get(entity)?)
}

fn parameter_of(world: &World, entity: Entity, name: &str) -> Result<Parameter> {
    player_of(world, entity)?.parameter(name).ok_or_else(|| {
        let message = format!("the controller of entity {entity} has no parameter `{name}`");
        ApiError::new(DW_ERROR_NOT_FOUND, message)
    })
}

fn set(world: &mut World, entity: Entity, name: &str, value: f32) -> Result {
    let value = match parameter_of(world, entity, name)? {
        Parameter::Bool(_) => Parameter::Bool(value != 0.0),
        Parameter::Trigger(_) => Parameter::Trigger(value != 0.0),
        _ => Parameter::Number(value),
    };
    world.get_mut::<AnimationPlayer>(entity)?.set(name, value).map_err(ApiError::argument)
}

/// Sets a parameter of the entity's controller. A switch or a trigger is on unless `value` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_animation_set(
    world: dw_world,
    entity: dw_entity,
    name: *const c_char,
    value: f32,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_world(world, error, |world| set(world, entity.into(), text(name, "name")?, value))
    }
}

/// Defers `dw_animation_set`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_defer_animation_set(
    chunk: *const dw_chunk,
    entity: dw_entity,
    name: *const c_char,
    value: f32,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        defer(chunk, entity, error, |commands, _, entity| {
            let name = text(name, "name")?.to_owned();
            defer_call(commands, "dw_defer_animation_set", entity, move |world, entity| {
                set(world, entity, &name, value)
            });
            Ok(())
        })
    }
}

/// Gives a parameter of the entity's controller. A switch or a trigger is 0 or 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_animation_get(
    world: dw_world,
    entity: dw_entity,
    name: *const c_char,
    value: *mut f32,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        ask_world(world, (value, "value"), error, |world| {
            match parameter_of(world, entity.into(), text(name, "name")?)? {
                Parameter::Number(number) => Ok(number),
                Parameter::Bool(is_on) | Parameter::Trigger(is_on) => Ok(is_on.into()),
                other => Err(ApiError::argument(format_args!("{other:?} is not a number"))),
            }
        })
    }
}

/// Fades to a state over some seconds, whatever the controller's transitions say.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_animation_cross_fade(
    world: dw_world,
    entity: dw_entity,
    state: *const c_char,
    seconds: f32,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_world(world, error, |world| {
            Modules::require(world, DW_MODULE_ANIMATION)?;
            let player = world.get_mut::<AnimationPlayer>(entity.into())?;
            player.cross_fade(text(state, "state")?, seconds).map_err(ApiError::argument)
        })
    }
}

/// Gives the name of the state that the entity is in, as text. `progress` is null, or receives how
/// many times the state has played, with the fraction.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_animation_state(
    world: dw_world,
    entity: dw_entity,
    state: *mut dw_list,
    progress: *mut f32,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        ask_world(world, (state, "state"), error, |world| {
            let player = player_of(world, entity.into())?;
            if let Some(progress) = OutPointer::optional(progress) {
                progress.put(player.progress());
            }
            Ok(dw_list::text(&player.state().name))
        })
    }
}

/// Lists the matrices that a node's mesh is skinned by, as `dw_local_to_world`, or none if it is
/// rigid. Each vertex is moved by its `joints` by their `weights`, and then by the node's pose.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_feed_skin(
    feed: dw_feed,
    entity: dw_entity,
    matrices: *mut dw_list,
    error: *mut dw_error,
) -> dw_status {
    let ask = |reader: &FeedReader| {
        let skin = node_of(reader, entity)?.get::<Buffer<SkinMatrix>>().map_or(&[][..], |all| all);
        let convert = |it: &SkinMatrix| reader.space.matrix(it.0).to_cols_array();
        Ok(dw_list::of(skin.iter().map(convert).map(|matrix| dw_local_to_world { matrix })))
    };
    // SAFETY: POINTERS.
    unsafe { ask_feed(feed, (matrices, "matrices"), error, ask) }
}
