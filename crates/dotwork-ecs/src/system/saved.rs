//! Each system's flags, last-run stamp and random stream in a [`WorldState`].

#![allow(unsafe_code)]

use std::sync::Arc;

use dotwork_macros::Data;
use dotwork_storage::Tick;

use super::schedule::Node;
use crate::state::{Apply, StateError, StatePart, WorldState};
use crate::{Random, World};

/// The name of the part.
pub(crate) const PART: &str = "systems";

#[derive(Data, Clone)]
pub(super) struct SavedSystem {
    name: Arc<str>,
    enabled: bool,
    running: bool,
    last_run: u64,
    random: Random,
}

impl SavedSystem {
    fn restore(self, node: &mut Node) {
        if !node.ignores_saved_flag {
            node.caller.enabled.set(self.enabled);
        }
        (node.running, node.caller.last_run) = (self.running, Tick::from_bits(self.last_run));
        *node.random.get_mut() = self.random;
    }
}

impl World {
    pub(crate) fn capture_systems(&self) -> StatePart {
        let added = self.schedule.live().map(|(_, node)| SavedSystem {
            name: node.caller.name.clone(),
            enabled: node.caller.enabled.get(),
            running: node.running,
            last_run: node.caller.last_run.to_bits(),
            // SAFETY: only a parameter borrows the stream, and none exists while the world is lent.
            random: unsafe { &*node.random.get() }.clone(),
        });
        let unclaimed = self.schedule.unclaimed.values().cloned();
        let mut systems: Vec<SavedSystem> = added.chain(unclaimed).collect();
        systems.sort_by(|a, b| a.name.cmp(&b.name));
        StatePart::of(PART, &systems)
    }

    pub(super) fn claim_saved_system(&mut self, index: usize) {
        let node = &mut self.schedule.nodes[index];
        if let Some(saved) = self.schedule.unclaimed.remove(&node.caller.name) {
            saved.restore(node);
        }
    }
}

pub(crate) fn prepare_restore(state: &WorldState) -> Result<Apply, StateError> {
    let systems = state.part(PART).map_or(Ok(Vec::new()), StatePart::read::<Vec<SavedSystem>>);
    let systems = systems.map_err(|cause| StateError::new(PART, cause))?;
    Ok(Box::new(move |world| {
        let schedule = &mut world.schedule;
        // A system that the state does not know starts as if it had just been added.
        schedule.reseed(world.seed);
        for node in &mut schedule.nodes {
            (node.caller.last_run, node.history) =
                (Tick::NEVER, Some(world.core.store().id().clone()));
        }
        schedule.unclaimed.clear();
        for saved in systems {
            match schedule.named(&saved.name) {
                Some(index) => saved.restore(&mut schedule.nodes[index]),
                None => _ = schedule.unclaimed.insert(saved.name.clone(), saved),
            }
        }
    }))
}
