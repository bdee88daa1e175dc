//! What a C program cannot provoke. The rest is tested from C, by `.ci/capi`.

use std::ffi::CStr;
use std::panic::panic_any;
use std::ptr::null_mut;

use dotwork::ecs::World;

use crate::api::world::dw_world_update;
use crate::boundary::error::*;
use crate::state::handle::dw_world;
use crate::state::modules::Modules;
use crate::state::runtime::dw_runtime;

fn outcome(call: impl FnOnce(*mut dw_error) -> dw_status) -> (dw_status, String) {
    let mut error = ApiError::new(DW_OK, "").to_c();
    assert_eq!(call(&raw mut error), error.code);
    let message = CStr::from_bytes_until_nul(bytemuck::cast_slice(&error.message)).unwrap();
    (error.code, message.to_str().unwrap().to_owned())
}

#[test]
fn a_panic_in_a_frame_becomes_a_code_and_the_world_goes_on() {
    let (runtime, mut world) = (dw_runtime::default(), World::new());
    Modules::install(&mut world, 0, true).unwrap();
    world.add_system(|world: &mut World| assert!(world.time().frame() > 1, "too early"));
    let world = dw_world::new(&runtime, world);
    // SAFETY: the runtime is alive, and the error is writable.
    let update = |error| unsafe { dw_world_update(world, 0.1, error) };
    assert_eq!(outcome(update), (DW_ERROR_PANIC, "too early".to_owned()));
    assert_eq!(outcome(update).0, DW_OK);
}

#[test]
fn a_payload_that_panics_when_dropped_stays_inside() {
    struct Bomb;

    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("again");
        }
    }

    // SAFETY: the error may be null.
    assert_eq!(unsafe { boundary(null_mut(), || panic_any(Bomb)) }, DW_ERROR_PANIC);
}

#[test]
fn a_long_message_is_cut_between_characters() {
    let refuse = || Err(ApiError::argument("é".repeat(1000)));
    // SAFETY: the error is writable.
    let (_, message) = outcome(|error| unsafe { boundary(error, refuse) });
    assert_eq!(message, "é".repeat((DW_MESSAGE_SIZE - 1) / 2));
}
