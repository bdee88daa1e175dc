//! The check that a system's parameters do not alias (EXCLUSIVE).
//!
//! The borrow checker cannot see that two queries reach the same components. So while a system is
//! bound, each parameter declares to a [`ParamBinder`] what it will read and write, and the binder
//! panics if that conflicts with an earlier declaration. Calling the system then needs no checks.

use std::any::TypeId;
use std::sync::Arc;

use dotwork_storage::Store;

use crate::World;
use crate::context::SchedulingMode;
use crate::query::QueryPlan;

/// Collects the declarations of one system's parameters, and lends them the world to set themselves
/// up in.
pub struct ParamBinder<'a> {
    pub(super) world: &'a mut World,
    pub(super) system: &'a str,
    /// False for an observer, which may be called in the middle of a structural change, and for a
    /// run condition.
    pub(super) is_system: bool,
    /// The plans of the queries and lookups so far.
    plans: Vec<Arc<QueryPlan>>,
    /// Every other borrow so far, such as that of a resource, and whether it is exclusive.
    claims: Vec<(TypeId, bool)>,
    scheduling: SchedulingMode,
}

impl<'a> ParamBinder<'a> {
    /// A binder for an observer or a run condition.
    pub(super) fn new(world: &'a mut World, system: &'a str) -> Self {
        let (plans, claims) = (Vec::new(), Vec::new());
        Self {
            world,
            system,
            is_system: false,
            plans,
            claims,
            scheduling: SchedulingMode::Deferred,
        }
    }

    pub(super) fn for_system(world: &'a mut World, system: &'a str) -> Self {
        Self { is_system: true, ..Self::new(world, system) }
    }

    pub(super) fn store(&mut self) -> &mut Store {
        self.world.core.store_mut()
    }

    /// How the system's jobs must be run.
    pub(super) fn scheduling(&self) -> SchedulingMode {
        self.scheduling
    }

    /// Declares a query or a lookup.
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

    /// Sets up two parameters that are never used at the same time. Each is checked against the
    /// system's other parameters, but the two are not checked against each other.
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

    /// Declares a borrow. `T` is only a key that names the borrowed thing, and `describe` names it
    /// for the panic's message.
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
