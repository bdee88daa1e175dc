//! A world's clock.

use dotwork::ecs::World;

use crate::boundary::error::{ApiError, dw_error, dw_status};
use crate::state::handle::{ask_world, dw_world, with_world};

/// A world's clock, in seconds.
#[repr(C)]
pub struct dw_time {
    /// The number of frames that have begun.
    pub frame: u64,
    /// The simulated time, up to the end of the current frame or fixed step.
    pub elapsed: f64,
    /// As `elapsed`, without the time scale.
    pub unscaled_elapsed: f64,
    /// What the current frame or fixed step simulates.
    pub delta: f32,
    /// The length of the frame, without the time scale.
    pub unscaled_delta: f32,
    pub scale: f32,
    pub fixed_step: f32,
    /// How far the frame is past the last fixed step, as a fraction of a step.
    pub overstep: f32,
    pub in_fixed_step: bool,
}

/// Sets the step of `DW_GROUP_FIXED_STEP`, from 0.0001 to 10 seconds. It is 0.02 at first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_set_fixed_step(
    world: dw_world,
    seconds: f32,
    error: *mut dw_error,
) -> dw_status {
    let set = |world: &mut World| {
        if !(0.0001..=10.0).contains(&seconds) {
            let message = format!("a fixed step is from 0.0001 to 10 seconds, not {seconds}");
            return Err(ApiError::argument(message));
        }
        world.set_fixed_step(seconds);
        Ok(())
    };
    // SAFETY: POINTERS.
    unsafe { with_world(world, error, set) }
}

/// Gives the number of frames that have begun.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_frame(
    world: dw_world,
    frame: *mut u64,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe { ask_world(world, (frame, "frame"), error, |world| Ok(world.time().frame())) }
}

/// Gives the world's clock.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_time(
    world: dw_world,
    time: *mut dw_time,
    error: *mut dw_error,
) -> dw_status {
    let ask = |world: &mut World| {
        let time = world.time();
        Ok(dw_time {
            frame: time.frame(),
            elapsed: time.elapsed(),
            unscaled_elapsed: time.unscaled_elapsed(),
            delta: time.delta(),
            unscaled_delta: time.unscaled_delta(),
            scale: time.scale(),
            fixed_step: time.fixed_step(),
            overstep: time.overstep(),
            in_fixed_step: time.in_fixed_step(),
        })
    };
    // SAFETY: POINTERS.
    unsafe { ask_world(world, (time, "time"), error, ask) }
}

/// Sets how fast simulated time passes, from 0 to 100, from the next frame on. It is 1 at first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_set_time_scale(
    world: dw_world,
    scale: f32,
    error: *mut dw_error,
) -> dw_status {
    let set = |world: &mut World| {
        if !(0.0..=100.0).contains(&scale) {
            return Err(ApiError::argument(format_args!(
                "a time scale is from 0 to 100, not {scale}"
            )));
        }
        world.set_time_scale(scale);
        Ok(())
    };
    // SAFETY: POINTERS.
    unsafe { with_world(world, error, set) }
}
