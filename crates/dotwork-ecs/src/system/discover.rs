//! Finds the systems that are marked `#[system]`, in every crate of the program.

use dotwork_storage::ColdSort;

use crate::{SystemConfig, World};

/// What `#[system]` submits.
pub struct DiscoveredSystem {
    /// The item's name.
    pub name: &'static str,
    /// The module that it is in.
    pub module: &'static str,
    /// Makes it, with its settings.
    pub config: fn() -> SystemConfig,
}

inventory::collect!(DiscoveredSystem);

impl World {
    /// Adds every system and group that is marked [`#[system]`](macro@crate::system), in the order
    /// of their names, so that the linker's order does not matter. That macro has an example.
    pub fn add_discovered_systems(&mut self) -> &mut Self {
        let mut found: Vec<&DiscoveredSystem> = inventory::iter::<DiscoveredSystem>().collect();
        found.cold_sort_by_key(|system| (system.name, system.module));
        for system in found {
            self.add_system((system.config)());
        }
        self
    }
}
