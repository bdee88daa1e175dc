//! Parents, children, and places in the world.

use dotwork::ecs::{Entity, World};
use dotwork::transform::{Hierarchy, LocalTransform, PostTransformMatrix};

use crate::boundary::error::{Result, dw_error, dw_status, known_flags};
use crate::boundary::list::dw_list;
use crate::boundary::pointers::vector;
use crate::boundary::values::{dw_entity, dw_local_to_world};
use crate::state::handle::{ask_entity, dw_world, with_entity, with_world};
use crate::state::skipped::defer_call;
use crate::state::visit::{defer, dw_chunk};

/// A reparenting flag: the child's local transform changes so that it stays where it is.
pub const DW_REPARENT_KEEP_WORLD: u32 = 1;

fn reparent(world: &mut World, child: Entity, parent: Option<Entity>, flags: u32) -> Result {
    known_flags(flags, DW_REPARENT_KEEP_WORLD)?;
    match flags {
        0 => Ok(world.set_parent(child, parent)?),
        _ => Ok(world.set_parent_keeping_world(child, parent)?),
    }
}

fn destroy_tree(world: &mut World, entity: Entity) -> Result {
    world.store().locate(entity)?;
    world.destroy_recursive(entity);
    Ok(())
}

/// Makes `child` the last child of `parent`, or a root if that is null. A cycle is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_set_parent(
    world: dw_world,
    child: dw_entity,
    parent: dw_entity,
    flags: u32,
    error: *mut dw_error,
) -> dw_status {
    let change = |world: &mut World| reparent(world, child.into(), parent.unless_null(), flags);
    // SAFETY: POINTERS.
    unsafe { with_world(world, error, change) }
}

/// Defers `dw_entity_set_parent`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_defer_set_parent(
    chunk: *const dw_chunk,
    child: dw_entity,
    parent: dw_entity,
    flags: u32,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        defer(chunk, child, error, |commands, _, child| {
            known_flags(flags, DW_REPARENT_KEEP_WORLD)?;
            let pair = (child, parent.unless_null());
            defer_call(commands, "dw_defer_set_parent", pair, move |world, (child, parent)| {
                reparent(world, child, parent, flags)
            });
            Ok(())
        })
    }
}

/// Gives the entity's parent, which is null for a root.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_parent(
    world: dw_world,
    entity: dw_entity,
    parent: *mut dw_entity,
    error: *mut dw_error,
) -> dw_status {
    let ask = |world: &mut World, entity| Ok(world.parent(entity).into());
    // SAFETY: POINTERS.
    unsafe { ask_entity(world, entity, (parent, "parent"), error, ask) }
}

/// Lists the entity's children in order, as `dw_entity`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_children(
    world: dw_world,
    entity: dw_entity,
    children: *mut dw_list,
    error: *mut dw_error,
) -> dw_status {
    let ask =
        |world: &mut World, entity| Ok(dw_list::of(world.children(entity).map(dw_entity::from)));
    // SAFETY: POINTERS.
    unsafe { ask_entity(world, entity, (children, "children"), error, ask) }
}

/// Moves a child to have `index` siblings before it, or to the end if it has fewer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_set_sibling_index(
    world: dw_world,
    child: dw_entity,
    index: usize,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe { with_world(world, error, |world| Ok(world.set_sibling_index(child.into(), index)?)) }
}

/// As `dw_entity_destroy`, for the entity and all its descendants.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_destroy_tree(
    world: dw_world,
    entity: dw_entity,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe { with_world(world, error, |world| destroy_tree(world, entity.into())) }
}

/// Defers `dw_entity_destroy_tree`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_defer_destroy_tree(
    chunk: *const dw_chunk,
    entity: dw_entity,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        defer(chunk, entity, error, |commands, _, entity| {
            defer_call(commands, "dw_defer_destroy_tree", entity, destroy_tree);
            Ok(())
        })
    }
}

/// Sets the scale along each of the entity's own axes, from three floats. If they are equal, that is
/// the `scale` of its `DW_LOCAL_TRANSFORM`, and otherwise it is a `DW_POST_TRANSFORM`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_set_scale(
    world: dw_world,
    entity: dw_entity,
    scale: *const f32,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_entity(world, entity, error, |world, entity| {
            let scale = vector(scale, "scale")?;
            let is_uniform = scale.x == scale.y && scale.y == scale.z;
            world.get_mut::<LocalTransform>(entity)?.scale = if is_uniform { scale.x } else { 1.0 };
            match is_uniform {
                true => _ = world.remove::<PostTransformMatrix>(entity),
                false => world.add(entity, PostTransformMatrix::from_scale(scale))?,
            }
            Ok(())
        })
    }
}

/// Works out the entity's matrix in the world right now, without waiting for a frame to renew its
/// `DW_LOCAL_TO_WORLD`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_entity_world_matrix(
    world: dw_world,
    entity: dw_entity,
    matrix: *mut dw_local_to_world,
    error: *mut dw_error,
) -> dw_status {
    let ask = |world: &mut World, entity| {
        Ok(dw_local_to_world { matrix: world.world_matrix(entity)?.to_cols_array() })
    };
    // SAFETY: POINTERS.
    unsafe { ask_entity(world, entity, (matrix, "matrix"), error, ask) }
}
