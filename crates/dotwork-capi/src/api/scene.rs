//! Baked scenes.

use std::ffi::{c_char, c_void};

use dotwork::ecs::{Entity, World};
use dotwork::scene::{LoadOptions, Scenes};

use crate::boundary::error::{ApiError, DW_ERROR_NOT_FOUND, dw_error, dw_status, known_flags};
use crate::boundary::pointers::{array, text};
use crate::boundary::values::dw_entity;
use crate::state::handle::{ask_world, dw_world, with_world};
use crate::state::modules::Modules;

/// A scene flag: load another copy even if the scene is loaded.
pub const DW_SCENE_NEW_INSTANCE: u32 = 1;

/// Makes a copy of `size` bytes stand for the file `name` in `dw_scene_load`, for a host with its own
/// assets. A null `data` with no size frees the copy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_scene_provide(
    world: dw_world,
    name: *const c_char,
    data: *const c_void,
    size: usize,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_world(world, error, |world| {
            let (name, bytes) = (text(name, "name")?, array(data.cast::<u8>(), size, "data")?);
            match data.is_null() {
                true => _ = world.withdraw_scene(name),
                false => world.provide_scene(name, bytes),
            }
            Ok(())
        })
    }
}

/// Loads a baked scene, and gives the entity that stands for it.
///
/// If `frames` is 0, its content is there when this returns. Otherwise it is read in the background
/// and arrives at the start of that frame from now, whose `dw_world_update` reports any failure.
/// A scene that needs a module which the world lacks is `DW_ERROR_NO_MODULE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_scene_load(
    world: dw_world,
    path: *const c_char,
    frames: u32,
    flags: u32,
    scene: *mut dw_entity,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        ask_world(world, (scene, "scene"), error, |world| {
            known_flags(flags, DW_SCENE_NEW_INSTANCE)?;
            let mut options = LoadOptions::new().after_frames(frames);
            if flags & DW_SCENE_NEW_INSTANCE != 0 {
                options = options.new_instance();
            }
            let path = text(path, "path")?;
            let (loaded, needs) =
                Modules::checking(world, |world| world.load_scene_with(path, options));
            let scene = loaded?;
            if let Err(ApiError { code, message }) = needs {
                world.unload_scene(scene);
                return Err(ApiError::new(code, format_args!("{path}: {message}")));
            }
            Ok(scene.into())
        })
    }
}

/// Tells whether a scene's content has arrived.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_scene_is_loaded(
    world: dw_world,
    scene: dw_entity,
    loaded: *mut bool,
    error: *mut dw_error,
) -> dw_status {
    let ask = |world: &mut World| Ok(world.is_scene_loaded(scene.into()));
    // SAFETY: POINTERS.
    unsafe { ask_world(world, (loaded, "loaded"), error, ask) }
}

/// Destroys a scene's content, the instances of its prefabs and its entity, or cancels its loading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_scene_unload(
    world: dw_world,
    scene: dw_entity,
    error: *mut dw_error,
) -> dw_status {
    let scene = Entity::from(scene);
    let unload = |world: &mut World| {
        world.store().locate(scene)?;
        let missing =
            || ApiError::new(DW_ERROR_NOT_FOUND, format_args!("entity {scene} is no scene"));
        world.unload_scene(scene).then_some(()).ok_or_else(missing)
    };
    // SAFETY: POINTERS.
    unsafe { with_world(world, error, unload) }
}
