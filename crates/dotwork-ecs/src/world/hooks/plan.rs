//! Plans: the lists of callbacks that changes call.
//!
//! Which callbacks a change calls, and in what order, depends only on the kind of change and on the
//! entity's archetype. So the hook table works that out once for each pair, and caches it here.

use std::ops::Range;

use dotwork_storage::{ArchetypeId, ComponentId, FastMap, StructuralChange};

use crate::observer::ObserverSlot;

/// What happens to an entity, as far as hooks are concerned.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum HookCause {
    /// The entity has just been created, or has come from another world or a file.
    Arrival,
    /// The entity gains or loses types, or is destroyed.
    Change(StructuralChange),
    /// The entity leaves the world with all its types, cleanup components included.
    Departure,
}

#[derive(Clone, Copy)]
pub(super) enum Callee {
    /// A position in the hook table's list of hooks.
    Hook(usize),
    Observer(ObserverSlot),
}

/// One callback of a plan, and the type that it is for.
#[derive(Clone, Copy)]
pub(super) struct PlannedCall {
    pub callee: Callee,
    pub component: ComponentId,
}

/// The callbacks of one change, as three adjacent ranges of [`HookPlans::calls`]. A plan holds
/// positions and borrows nothing, so it can be followed while each callback has the world.
#[derive(Clone, Copy)]
pub(super) struct HookPlan {
    bounds: [u32; 4],
}

impl HookPlan {
    /// The hooks and observers of what is lost or overwritten.
    #[inline]
    pub fn before(self) -> Range<u32> {
        self.bounds[0]..self.bounds[1]
    }

    /// The hooks of what is gained or set.
    #[inline]
    pub fn hooks_after(self) -> Range<u32> {
        self.bounds[1]..self.bounds[2]
    }

    /// The observers of what is gained or set.
    #[inline]
    pub fn observers_after(self) -> Range<u32> {
        self.bounds[2]..self.bounds[3]
    }
}

/// Every plan that has been made since the hooks last changed.
#[derive(Default)]
pub(super) struct HookPlans {
    calls: Vec<PlannedCall>,
    known: FastMap<(ArchetypeId, HookCause), HookPlan>,
    /// The plan that was asked for last. The same change is often made to many entities in a row,
    /// and comparing with this is quicker than hashing.
    latest: Option<(ArchetypeId, HookCause, HookPlan)>,
}

impl HookPlans {
    #[inline]
    pub fn call(&self, position: u32) -> PlannedCall {
        self.calls[position as usize]
    }

    #[inline(always)]
    pub fn get(&mut self, from: ArchetypeId, cause: HookCause) -> Option<HookPlan> {
        match self.latest {
            Some((archetype, latest, plan)) if archetype == from && latest == cause => Some(plan),
            _ => self.search(from, cause),
        }
    }

    /// Caches a plan. `phases` are the calls before the change, the hooks after it and the
    /// observers after it.
    pub fn insert(
        &mut self,
        from: ArchetypeId,
        cause: HookCause,
        phases: [Vec<PlannedCall>; 3],
    ) -> HookPlan {
        let mut bounds = [self.calls.len() as u32; 4];
        for (phase, end) in phases.into_iter().zip(&mut bounds[1..]) {
            self.calls.extend(phase);
            *end = self.calls.len() as u32;
        }
        self.known.insert((from, cause), HookPlan { bounds });
        HookPlan { bounds }
    }

    fn search(&mut self, from: ArchetypeId, cause: HookCause) -> Option<HookPlan> {
        let plan = *self.known.get(&(from, cause))?;
        self.latest = Some((from, cause, plan));
        Some(plan)
    }
}
