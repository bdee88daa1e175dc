//! Which callbacks each kind of change calls, worked out once for each archetype that it is made to.

use std::ops::Range;

use dotwork_storage::{ArchetypeId, Change, ComponentId, FastMap, Role, Store};

use super::table::{Callback, HookTable, Moments};
use crate::observer::ObserverSlot;

/// What happens to an entity of some archetype.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Passage {
    /// It has just been made, or has come from elsewhere.
    Arrival,
    Change(Change),
    /// It leaves the world with all its types, cleanup components included.
    Departure,
}

#[derive(Clone, Copy)]
pub(super) enum Callee {
    /// A position in [`HookTable::hooks`].
    Hook(usize),
    Observer(ObserverSlot),
}

#[derive(Clone, Copy)]
pub(super) struct Call {
    pub callee: Callee,
    pub component: ComponentId,
}

/// Three adjacent runs of [`Plans::calls`], each in the order in which they are made.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    bounds: [u32; 4],
}

impl Plan {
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

#[derive(Default)]
pub(super) struct Plans {
    calls: Vec<Call>,
    known: FastMap<(ArchetypeId, Passage), Plan>,
    /// The latest one to be asked for. Changes come in runs, and a comparison beats a probe.
    latest: Option<(ArchetypeId, Passage, Plan)>,
}

impl Plans {
    #[inline]
    pub fn call(&self, position: u32) -> Call {
        self.calls[position as usize]
    }

    #[inline(always)]
    pub fn get(&mut self, from: ArchetypeId, passage: Passage) -> Option<Plan> {
        match self.latest {
            Some((archetype, latest, plan)) if archetype == from && latest == passage => Some(plan),
            _ => self.search(from, passage),
        }
    }

    fn search(&mut self, from: ArchetypeId, passage: Passage) -> Option<Plan> {
        let plan = *self.known.get(&(from, passage))?;
        self.latest = Some((from, passage, plan));
        Some(plan)
    }
}

impl HookTable {
    /// The plan for an entity of `from`. The table must describe `store`. Earlier plans stay valid.
    #[inline]
    pub fn plan(&mut self, store: &mut Store, from: ArchetypeId, passage: Passage) -> Plan {
        self.plans.get(from, passage).unwrap_or_else(|| self.make_plan(store, from, passage))
    }

    #[cold]
    fn make_plan(&mut self, store: &mut Store, from: ArchetypeId, passage: Passage) -> Plan {
        let (old, new) = match passage {
            Passage::Arrival => (None, Some(from)),
            Passage::Change(change) => (Some(from), store.transition(from, change)),
            Passage::Departure => (Some(from), None),
        };
        let store = &*store;
        let has = |archetype: Option<ArchetypeId>, component: ComponentId| {
            archetype.is_some_and(|archetype| store.archetype(archetype).contains(component))
        };
        // A chunk component's value belongs to the chunk, so no entity has its own overwritten.
        let is_written = |component: ComponentId| {
            matches!(passage, Passage::Change(Change::Add(set)) if store.types_in(set).contains(&component))
                && store.info(component).role() != Role::PerChunk
        };
        let moments_of = |component: ComponentId| match (has(old, component), has(new, component)) {
            (false, _) => Moments::GAIN,
            (true, false) => Moments::REMOVE,
            (true, true) if is_written(component) => Moments::REPLACE | Moments::SET,
            (true, true) => Moments::default(),
        };

        let types = [old, new].into_iter().flatten().flat_map(|id| store.archetype(id).types());
        let mut positions: Vec<usize> = types.flat_map(|&id| self.positions_of(id)).collect();
        positions.sort_unstable();
        positions.dedup();
        let mut runs: [Vec<Call>; 3] = Default::default();
        for (position, hook) in positions.into_iter().map(|at| (at, &self.hooks[at])) {
            let (callee, run_after) = match hook.callback {
                Callback::Observer(slot) => (Callee::Observer(slot), 2),
                _ => (Callee::Hook(position), 1),
            };
            if moments_of(hook.component).overlaps(hook.moment) {
                let run = if hook.moment.overlaps(Moments::GAIN) { run_after } else { 0 };
                runs[run].push(Call { callee, component: hook.component });
            }
        }

        let mut bounds = [self.plans.calls.len() as u32; 4];
        for (run, end) in runs.into_iter().zip(&mut bounds[1..]) {
            self.plans.calls.extend(run);
            *end = self.plans.calls.len() as u32;
        }
        self.plans.known.insert((from, passage), Plan { bounds });
        Plan { bounds }
    }
}
