//! Collects what a system's parameters reach, and refuses two that could alias (EXCLUSIVE).

use std::any::TypeId;
use std::sync::Arc;

use dotwork_storage::Store;

use crate::World;
use crate::context::SchedulingMode;
use crate::query::QueryPlan;

/// One system's parameters, as they are set up for a world.
pub struct Binder<'a> {
    pub(super) world: &'a mut World,
    pub(super) system: &'a str,
    /// Whether it is a system that the runner calls. An observer is not: it may be called in the
    /// middle of a structural change.
    pub(super) has_runner: bool,
    plans: Vec<Arc<QueryPlan>>,
    /// Everything else that is borrowed, and whether exclusively.
    claims: Vec<(TypeId, bool)>,
    scheduling: SchedulingMode,
}

impl<'a> Binder<'a> {
    pub(super) fn new(world: &'a mut World, system: &'a str) -> Self {
        let (plans, claims) = (Vec::new(), Vec::new());
        Self {
            world,
            system,
            has_runner: false,
            plans,
            claims,
            scheduling: SchedulingMode::Deferred,
        }
    }

    pub(super) fn for_runner(world: &'a mut World, system: &'a str) -> Self {
        Self { has_runner: true, ..Self::new(world, system) }
    }

    pub(super) fn store(&mut self) -> &mut Store {
        self.world.core.store_mut()
    }

    /// How the system's jobs must be run.
    pub(super) fn scheduling(&self) -> SchedulingMode {
        self.scheduling
    }

    /// Adds a query or a lookup.
    pub(super) fn add_plan(&mut self, plan: &Arc<QueryPlan>) {
        for earlier in &self.plans {
            if let Some((component, both_write)) = plan.conflict_with(earlier) {
                let (system, name) = (self.system, self.world.store().info(component).name());
                let what = if both_write { "both write" } else { "write and read" };
                panic!(
                    "system `{system}` has two queries or lookups that can {what} `{name}` on one \
                     entity; merge them, or keep them apart with `With<T>` on one and \
                     `Without<T>` (`WithAbsent<T>` if it is enableable) on the other, or use one \
                     at a time through `InTurn`"
                );
            }
            if plan.watches(earlier) || earlier.watches(plan) {
                self.scheduling = SchedulingMode::Serial;
            }
        }
        self.plans.push(plan.clone());
    }

    /// Sets up two parameters that are never used at once. Each is checked against all the others,
    /// and not against its fellow.
    pub(super) fn in_turn<A, B>(
        &mut self,
        first: impl FnOnce(&mut Self) -> A,
        second: impl FnOnce(&mut Self) -> B,
    ) -> (A, B) {
        let (plans_before, claims_before) = (self.plans.len(), self.claims.len());
        let first = first(self);
        let set_aside = (self.plans.split_off(plans_before), self.claims.split_off(claims_before));
        let second = second(self);
        self.plans.extend(set_aside.0);
        self.claims.extend(set_aside.1);
        (first, second)
    }

    /// Adds a borrow of the thing that `T` stands for.
    pub(super) fn claim<T: 'static>(&mut self, exclusive: bool, describe: fn() -> String) {
        let id = TypeId::of::<T>();
        assert!(
            !self.claims.iter().any(|&(other, also)| other == id && (exclusive || also)),
            "system `{}` writes {} and asks for it a second time; remove one of the two parameters",
            self.system,
            describe()
        );
        self.claims.push((id, exclusive));
    }
}
