//! What saves, snapshots and checksums hold of each system: its flags, the tick at which it last
//! ran, and its random stream. Systems are matched by name.

#![allow(unsafe_code)]

use std::sync::Arc;

use dotwork_macros::Data;
use dotwork_storage::{ColdSort, Tick};

use super::node::SystemNode;
use crate::state::{RestoreAction, StatePart};
use crate::{Random, World};

/// The name of the state part that holds all the systems.
pub(crate) const PART: &str = "systems";

#[derive(Data, Clone)]
pub(crate) struct SavedSystem {
    name: Arc<str>,
    enabled: bool,
    running: bool,
    last_run: u64,
    random: Random,
    /// Whether replays leave it out. A peer that loads the save before it has added the system
    /// needs this for its checksum.
    only_presents: bool,
}

/// What peers must agree on about a system.
#[derive(Data)]
struct AgreedSystem {
    enabled: bool,
    random: Random,
}

impl SavedSystem {
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn simulates(&self) -> bool {
        !self.only_presents
    }

    /// The system's part of a checksum. A system that is still as it was when added has none, so
    /// that a peer which has not added it yet gets the same checksum.
    pub(crate) fn agreed_part(&self, seed: u64) -> Option<StatePart> {
        let Self { name, enabled, random, .. } = self;
        let is_as_added = *enabled && *random == Random::named(seed, name);
        (self.simulates() && !is_as_added).then(|| {
            let agreed = AgreedSystem { enabled: *enabled, random: random.clone() };
            StatePart::of(&format!("{PART}/{name}"), &agreed)
        })
    }

    fn restore(self, node: &mut SystemNode) {
        if !node.ignores_saved_flag {
            node.caller.enabled.set(self.enabled);
        }
        (node.running, node.caller.last_run) = (self.running, Tick::from_bits(self.last_run));
        *node.caller.random.get_mut() = self.random;
    }
}

impl World {
    /// The state of every system, sorted by name. That includes restored systems that have not been
    /// added.
    pub(crate) fn capture_systems(&self) -> Vec<SavedSystem> {
        let added = self.schedule.live().map(|(index, node)| SavedSystem {
            name: node.caller.name.clone(),
            enabled: node.caller.enabled.get(),
            running: node.running,
            last_run: node.caller.last_run.to_bits(),
            // SAFETY: only a parameter borrows the stream, and none exists while the world is lent.
            random: unsafe { &*node.caller.random.get() }.clone(),
            only_presents: self.schedule.only_presents(index),
        });
        let unclaimed = self.schedule.unclaimed.values().cloned();
        let mut systems: Vec<SavedSystem> = added.chain(unclaimed).collect();
        systems.cold_sort_by(|a, b| a.name.cmp(&b.name));
        systems
    }

    /// Gives a system that has just been added the state that an earlier restore had for its name.
    pub(super) fn claim_saved_system(&mut self, index: usize) {
        let node = &mut self.schedule.nodes[index];
        if let Some(saved) = self.schedule.unclaimed.remove(&node.caller.name) {
            saved.restore(node);
        }
    }
}

/// The action that gives a world's systems this state.
pub(crate) fn prepare_restore(systems: Vec<SavedSystem>) -> RestoreAction {
    Box::new(move |world| {
        let schedule = &mut world.schedule;
        schedule.remember_before_restore();
        // A system that the state does not know starts as if it had just been added.
        schedule.reseed(world.seed);
        for node in &mut schedule.nodes {
            (node.caller.last_run, node.last_run_store) =
                (Tick::NEVER, Some(world.core.store().id().clone()));
        }
        schedule.unclaimed.clear();
        for saved in systems {
            match schedule.named(&saved.name) {
                Some(index) => saved.restore(&mut schedule.nodes[index]),
                None => _ = schedule.unclaimed.insert(saved.name.clone(), saved),
            }
        }
    })
}
