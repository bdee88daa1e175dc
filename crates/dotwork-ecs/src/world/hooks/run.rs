//! Runs an operation on the store with the hooks that it concerns before and after it.
//!
//! Most changes concern no hook, and must not pay for hooks. So each structural method first calls
//! one of the `may_` functions here, which are inlined and cost a few loads. Only if that returns
//! true does it take the slow path, which is not inlined.

use dotwork_storage::{
    ArchetypeId, Bundle, ComponentId, Entity, HeldPanic, Store, StructuralChange,
};

use super::HookContext;
use super::notices::ObserverNotice;
use super::plan::{Callee, HookCause, HookPlan, PlannedCall};
use super::table::MomentSet;
use crate::World;
use crate::observer::ObserverCall;

/// An entity that is about to change, and the archetype that it has before.
pub(in crate::world) type ChangingEntity = (Entity, ArchetypeId);

impl World {
    /// Whether making `change` to an entity of `from` could run a hook or a guard. If not, the
    /// change may go straight to the store. For [`StructuralChange::Instantiate`], `from` is the copy's
    /// archetype.
    ///
    /// It is also true while the hook table is out of date, since the slow path is what updates the
    /// table.
    #[inline]
    pub(crate) fn may_be_hooked(&self, from: ArchetypeId, change: StructuralChange) -> bool {
        let (table, store) = (&self.hooks.table, self.store());
        !table.is_current(store) || table.concerns(store, from, change)
    }

    /// Whether spawning a bundle, or adding it to any entity, could run a hook. It is also true if
    /// the table is out of date.
    #[inline]
    #[track_caller]
    pub(crate) fn may_hook_writing<B: Bundle>(&mut self) -> bool {
        // The bundle's own archetype has one entry in the table for all of its types.
        let archetype = self.store_mut().bundle_archetype::<B>();
        let table = &self.hooks.table;
        !table.is_current(self.store())
            || table.of_archetype(archetype).overlaps(MomentSet::GAIN | MomentSet::REPLACE)
    }

    /// As [`may_hook_writing`](Self::may_hook_writing), for one type.
    #[inline]
    pub(in crate::world) fn may_hook_writing_one(&self, component: ComponentId) -> bool {
        let table = &self.hooks.table;
        !table.is_current(self.store())
            || table.of_type(component).overlaps(MomentSet::GAIN | MomentSet::REPLACE)
    }

    #[inline]
    pub(in crate::world) fn archetype_id(&self, entity: Entity) -> Option<ArchetypeId> {
        let store = self.store();
        Some(store.chunk(store.entity_table().locate(entity)?.chunk).archetype())
    }

    /// The slow path for one entity: runs `operation`, which makes `change` to `entity`, with that
    /// change's hooks before and after it, and then their reactions.
    #[inline(never)]
    pub(in crate::world) fn change_with_hooks<R>(
        &mut self,
        entity: Entity,
        change: StructuralChange,
        operation: impl FnOnce(&mut Store) -> R,
    ) -> R {
        let Some(plan) = self.plan_for(entity, HookCause::Change(change)) else {
            return operation(self.store_mut());
        };
        if !plan.before().is_empty() {
            self.cancelling_on_panic(|world| world.call_before(plan, entity));
        }
        // The store passes a destructor's panic on only after it has made the change, so the hooks
        // must still run.
        let mut panic = HeldPanic::default();
        let result = panic.guard(|| operation(self.store_mut()));
        self.call_after(plan, entity, true, &mut panic);
        self.run_reactions(&mut panic);
        panic.release();
        result.expect("the operation's panic was resumed")
    }

    /// The plan for an entity, or `None` if it is dead. This updates the hook table if need be.
    #[inline(always)]
    fn plan_for(&mut self, entity: Entity, cause: HookCause) -> Option<HookPlan> {
        if self.hooks.table.is_current(self.core.store())
            && let Some(plan) = self.hooks.table.plans.get(self.archetype_id(entity)?, cause)
        {
            return Some(plan);
        }
        self.new_plan_for(entity, cause)
    }

    #[cold]
    fn new_plan_for(&mut self, entity: Entity, cause: HookCause) -> Option<HookPlan> {
        // A type's setup may move the entity, so its archetype is read afterwards.
        self.refresh_hooks();
        Some(self.plan(self.archetype_id(entity)?, cause))
    }

    #[inline]
    fn plan(&mut self, from: ArchetypeId, cause: HookCause) -> HookPlan {
        self.hooks.table.plan(self.core.store_mut(), from, cause)
    }

    /// As [`change_with_hooks`](Self::change_with_hooks), for a list of entities with no repeats.
    /// The operation may also change unlisted entities, if no hook concerns them. The hook table
    /// must be up to date.
    pub(in crate::world) fn change_each_with_hooks<R>(
        &mut self,
        entities: &[ChangingEntity],
        change: StructuralChange,
        operation: impl FnOnce(&mut Store) -> R,
    ) -> R {
        let (cause, mut panic) = (HookCause::Change(change), HeldPanic::default());
        self.call_before_each(entities, cause);
        let result = panic.guard(|| operation(self.store_mut()));
        for &(entity, from) in entities {
            let plan = self.plan(from, cause);
            self.call_after(plan, entity, false, &mut panic);
        }
        self.run_reactions(&mut panic);
        panic.release();
        result.expect("the operation's panic was resumed")
    }

    /// Runs the hooks of entities that are about to leave the world. The table must be up to date.
    pub(in crate::world) fn run_departure_hooks(&mut self, entities: &[ChangingEntity]) {
        self.call_before_each(entities, HookCause::Departure);
    }

    fn call_before_each(&mut self, entities: &[ChangingEntity], cause: HookCause) {
        self.cancelling_on_panic(|world| {
            for &(entity, from) in entities {
                let plan = world.plan(from, cause);
                world.call_before(plan, entity);
            }
        });
    }

    /// Runs the callbacks that come before a change. If one panics, the change will not be made, so
    /// the reactions that they have queued are dropped.
    #[inline]
    fn cancelling_on_panic(&mut self, calls: impl FnOnce(&mut Self)) {
        let (queued, mut panic) = (self.hooks.reactions.lengths(), HeldPanic::default());
        if panic.guard(|| calls(self)).is_none() {
            self.hooks.reactions.truncate(queued);
            panic.release();
        }
    }

    #[inline]
    fn call_before(&mut self, plan: HookPlan, entity: Entity) {
        for position in plan.before() {
            let PlannedCall { callee, component } = self.hooks.table.plans.call(position);
            if matches!(callee, Callee::Observer(_)) && self.has_waiting_observers() {
                self.deliver_notices_about(entity, component);
            }
            self.call(callee, entity);
        }
    }

    /// Calls the hooks of what the entity was given, and queues notices for its observers. If it is
    /// the only entity in the change (`is_alone`) and no repair is pending, the observers have
    /// nothing to wait for and are called at once.
    #[inline(always)]
    fn call_after(
        &mut self,
        plan: HookPlan,
        entity: Entity,
        is_alone: bool,
        panic: &mut HeldPanic,
    ) {
        for position in plan.hooks_after() {
            let PlannedCall { callee, component } = self.hooks.table.plans.call(position);
            // The operation may have failed before it added this component.
            if self.store().has(entity, component) {
                panic.guard(|| self.call(callee, entity));
            }
        }
        for position in plan.observers_after() {
            let PlannedCall { callee, component } = self.hooks.table.plans.call(position);
            let Callee::Observer(observer) = callee else { continue };
            let notice = ObserverNotice { observer, entity, component };
            if is_alone && self.hooks.reactions.is_settled() {
                panic.guard(|| self.deliver(notice));
            } else {
                self.hooks.reactions.notices.push(notice);
            }
        }
    }

    #[inline]
    fn call(&mut self, callee: Callee, entity: Entity) {
        match callee {
            Callee::Hook(position) => self.call_hook(position, entity),
            Callee::Observer(slot) => self.call_observer(slot, &mut ObserverCall::new(entity, ())),
        }
    }

    fn call_hook(&mut self, position: usize, entity: Entity) {
        // The hook is stored in the world that it is about to borrow, so it is taken out for the
        // call. Hooks cannot add or remove hooks, so its position is the same afterwards.
        let hook = self.hooks.table.hook_at(position).take().expect("no hook can set off itself");
        let mut context = HookContext { world: self, commands: None };
        let mut panic = HeldPanic::default();
        let has_returned = panic.guard(|| hook(&mut context, entity)).is_some();
        let commands = context.commands.filter(|_| has_returned);
        *self.hooks.table.hook_at(position) = Some(hook);
        if let Some(commands) = commands {
            self.queue_reaction(self.hooks.table.hooks[position].name.clone(), commands);
        }
        panic.release();
    }

    /// Runs the add hooks of entities that were made through [`store_mut`](Self::store_mut).
    #[doc(hidden)]
    #[inline(never)]
    pub fn run_add_hooks(&mut self, entities: &[Entity]) {
        self.run_arrival_hooks(entities.iter().copied());
    }

    /// Runs the hooks of new entities. The list is made of groups of `count` entities that share an
    /// archetype, so one test of each group tells whether it has any hooks.
    #[inline]
    pub(in crate::world) fn run_arrival_hooks_by_group(
        &mut self,
        entities: &[Entity],
        count: usize,
    ) {
        let groups = entities.chunks(count.max(1));
        let is_hooked = |world: &Self, group: &[Entity]| {
            world
                .archetype_id(group[0])
                .is_some_and(|id| world.may_be_hooked(id, StructuralChange::Instantiate))
        };
        if groups.clone().any(|group| is_hooked(self, group)) {
            self.refresh_hooks();
            let hooked: Vec<&[Entity]> = groups.filter(|group| is_hooked(self, group)).collect();
            self.run_arrival_hooks(hooked.into_iter().flatten().copied());
        }
    }

    /// Runs the add and set hooks of every component of these new entities, and then the reactions.
    pub(in crate::world) fn run_arrival_hooks(&mut self, entities: impl Iterator<Item = Entity>) {
        self.refresh_hooks();
        let mut panic = HeldPanic::default();
        for entity in entities {
            let Some(archetype) = self.archetype_id(entity) else { continue };
            let plan = self.plan(archetype, HookCause::Arrival);
            self.call_after(plan, entity, false, &mut panic);
        }
        self.run_reactions(&mut panic);
        panic.release();
    }

    /// Every entity that has a type with a remove hook, in the order of queries.
    pub(in crate::world) fn entities_with_remove_hooks(&mut self) -> Vec<ChangingEntity> {
        self.refresh_hooks();
        let (store, mut entities) = (self.store(), Vec::new());
        for archetype in store.occupied_archetypes() {
            if self.hooks.table.of_archetype(archetype.id()).overlaps(MomentSet::REMOVE) {
                let members = archetype.chunks().iter().flat_map(|&id| store.chunk(id).entities());
                entities.extend(members.map(|&entity| (entity, archetype.id())));
            }
        }
        entities
    }

    /// Runs the remove hooks of a world that is being dropped, and discards their reactions.
    pub(in crate::world) fn run_hooks_on_drop(&mut self) {
        let entities = self.entities_with_remove_hooks();
        self.run_departure_hooks(&entities);
        self.hooks.reactions = Default::default();
    }
}
