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
        let index = slots.iter().position(|slot| slot.is_vacant()).unwrap_or_else(|| {
            slots.push(Arc::default());
            slots.len() - 1
        });
        (Arc::as_ptr(&slots[index]), slots[index].fill(world))
    }

    /// Destroys every world, or none if one is in use.
    pub(crate) fn clear(&self) -> Result {
        // Dropping a world runs the host's hooks, which may call this runtime and even make a world.
        // So the list is not locked meanwhile, and is gone through until it is empty.
        loop {
            let slots = self.slots().clone();
            let worlds = slots.iter().filter_map(|slot| slot.enter_to_vacate().transpose());
            let worlds: Vec<WorldGuard<'_>> = worlds.collect::<Result<_>>()?;
            if worlds.is_empty() {
                return Ok(());
            }
            worlds.into_iter().for_each(WorldGuard::vacate);
        }
    }
}
