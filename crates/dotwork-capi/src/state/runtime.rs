//! The root of all handles. It holds what another library would keep in globals.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dotwork::ecs::World;

use super::slot::{WorldGuard, dw_world_slot};
use crate::boundary::error::Result;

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

    /// Gives the world's slot and serial.
    pub(crate) fn adopt(&self, world: World) -> (*const dw_world_slot, u64) {
        let mut slots = self.slots();
        let index = slots.iter().position(|slot| slot.serial().is_none()).unwrap_or_else(|| {
            slots.push(Arc::default());
            slots.len() - 1
        });
        (Arc::as_ptr(&slots[index]), slots[index].fill(world))
    }

    /// Destroys every world, or none if one is in use.
    pub(crate) fn clear(&self) -> Result {
        let slots = self.slots();
        let worlds = slots.iter().filter_map(|slot| Some(slot.enter(slot.serial()?)));
        let worlds: Vec<WorldGuard<'_>> =
            worlds.map(|entered| entered?.between_frames()).collect::<Result<_>>()?;
        worlds.into_iter().for_each(WorldGuard::vacate);
        Ok(())
    }
}
