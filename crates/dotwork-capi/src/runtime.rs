//! The root of all handles. It holds what another library would keep in globals.

use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dotwork::ecs::World;

use crate::error::{Refusal, Result, boundary, dw_error, dw_status};
use crate::pointers::Out;
use crate::slot::{Entered, dw_world_slot};
use crate::world::dw_world;

/// The revision of this header. It rises when something is added; nothing is changed or removed.
pub const DW_API_VERSION: u32 = 1;

/// Owns worlds, and remembers the destroyed ones so that their handles can be refused. A process
/// may have any number of runtimes, which share nothing.
#[derive(Default)]
pub struct dw_runtime {
    slots: Mutex<Vec<Arc<dw_world_slot>>>,
}

impl dw_runtime {
    fn slots(&self) -> MutexGuard<'_, Vec<Arc<dw_world_slot>>> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn adopt(&self, world: World) -> dw_world {
        let mut slots = self.slots();
        let index = slots.iter().position(|slot| slot.serial().is_none()).unwrap_or_else(|| {
            slots.push(Arc::default());
            slots.len() - 1
        });
        dw_world { slot: Arc::as_ptr(&slots[index]), serial: slots[index].fill(world) }
    }

    /// Destroys every world, or none if one is in use.
    fn clear(&self) -> Result {
        let slots = self.slots();
        let worlds = slots.iter().filter_map(|slot| Some(slot.enter(slot.serial()?)));
        let worlds: Vec<Entered<'_>> =
            worlds.map(|entered| entered?.between_frames()).collect::<Result<_>>()?;
        worlds.into_iter().for_each(Entered::vacate);
        Ok(())
    }
}

/// The `DW_API_VERSION` that the library was built with. It should be at least the header's.
#[unsafe(no_mangle)]
pub extern "C" fn dw_api_version() -> u32 {
    DW_API_VERSION
}

/// Creates a runtime with no worlds. It starts no thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_runtime_create(
    runtime: *mut *mut dw_runtime,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        boundary(error, || {
            Out::new(runtime, "runtime")?.put(Box::into_raw(Box::default()));
            Ok(())
        })
    }
}

/// Destroys `*runtime` with its worlds, and sets it to null. It is refused from a callback of one
/// of them. No other thread may be using the runtime, and its handles must never be used again:
/// nothing is left to check them against.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_runtime_destroy(
    runtime: *mut *mut dw_runtime,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS. The runtime came from a box, and `clear` found no call that is using it.
    unsafe {
        boundary(error, || {
            let cleared = Out::new(runtime, "runtime")?;
            let owned = runtime.read();
            owned.as_ref().ok_or_else(|| Refusal::null("*runtime"))?.clear()?;
            cleared.put(ptr::null_mut());
            drop(Box::from_raw(owned));
            Ok(())
        })
    }
}
