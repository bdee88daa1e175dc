//! Runs an operation on the store between the hooks that it concerns.
//!
//! Each entry point first asks the table whether any hook could care. That test is inlined, and
//! everything behind it is not.

use dotwork_storage::{ArchetypeId, Change, ComponentId, Entity, Store, TypeSet};

use super::HookContext;
use super::notices::Notice;
use super::plan::{Call, Callee, Passage, Plan};
use super::reactions::FirstPanic;
use super::table::Moments;
use crate::World;
use crate::observer::ObserverCall;

/// An entity that is about to change, and the archetype that it has before.
pub(in crate::world) type Changing = (Entity, ArchetypeId);

impl World {
    /// Whether making `change` to an entity of `from` could run a hook or a guard. If not, the change
    /// may go straight to the store. For [`Change::Instantiate`], `from` is the copy's archetype.
    ///
    /// It is also true while the table is out of date, which the careful path then mends.
    #[inline]
    pub(crate) fn may_be_hooked(&self, from: ArchetypeId, change: Change) -> bool {
        let (table, store) = (&self.hooks.table, self.store());
        !table.is_current(store) || table.concerns(store, from, change)
    }

    /// Whether spawning with these types, or adding them to any entity, could run a hook. It is also
    /// true if the table is out of date.
    #[inline]
    pub(crate) fn may_hook_writing(&self, types: TypeSet) -> bool {
        let (table, store) = (&self.hooks.table, self.store());
        !table.is_current(store)
            || table.of_set(store, types).overlaps(Moments::GAIN | Moments::REPLACE)
    }

    /// As [`may_hook_writing`](Self::may_hook_writing), for one type.
    #[inline]
    pub(in crate::world) fn may_hook_writing_one(&self, component: ComponentId) -> bool {
        let table = &self.hooks.table;
        !table.is_current(self.store())
            || table.of_type(component).overlaps(Moments::GAIN | Moments::REPLACE)
    }

    #[inline]
    pub(in crate::world) fn archetype_id(&self, entity: Entity) -> Option<ArchetypeId> {
        let store = self.store();
        Some(store.chunk(store.entity_table().locate(entity)?.chunk).archetype())
    }

    /// Runs `operation`, which makes `change` to `entity`, between that change's hooks.
    #[inline(never)]
    pub(in crate::world) fn change_with_hooks<R>(
        &mut self,
        entity: Entity,
        change: Change,
        operation: impl FnOnce(&mut Store) -> R,
    ) -> R {
        let Some(plan) = self.plan_for(entity, Passage::Change(change)) else {
            return operation(self.store_mut());
        };
        if !plan.before().is_empty() {
            self.cancelling_on_panic(|world| world.call_before(plan, entity));
        }
        // A destructor's panic comes when the change has been made, so the hooks must still hear of it.
        let mut panic = FirstPanic::default();
        let result = panic.catch(|| operation(self.store_mut()));
        self.call_after(plan, entity, true, &mut panic);
        self.run_reactions(&mut panic);
        panic.resume();
        result.expect("the operation's panic was resumed")
    }

    /// The plan for a live entity, once the table is up to date.
    #[inline(always)]
    fn plan_for(&mut self, entity: Entity, passage: Passage) -> Option<Plan> {
        if self.hooks.table.is_current(self.core.store())
            && let Some(plan) = self.hooks.table.plans.get(self.archetype_id(entity)?, passage)
        {
            return Some(plan);
        }
        self.new_plan_for(entity, passage)
    }

    #[cold]
    fn new_plan_for(&mut self, entity: Entity, passage: Passage) -> Option<Plan> {
        // This can move the entity, through a type's setup.
        self.refresh_hooks();
        Some(self.plan(self.archetype_id(entity)?, passage))
    }

    #[inline]
    fn plan(&mut self, from: ArchetypeId, passage: Passage) -> Plan {
        self.hooks.table.plan(self.core.store_mut(), from, passage)
    }

    /// As [`change_with_hooks`](Self::change_with_hooks), for distinct entities. The operation may
    /// also change others, which no hook concerns. The table must be up to date.
    pub(in crate::world) fn between_hooks<R>(
        &mut self,
        entities: &[Changing],
        change: Change,
        operation: impl FnOnce(&mut Store) -> R,
    ) -> R {
        let (passage, mut panic) = (Passage::Change(change), FirstPanic::default());
        self.call_before_each(entities, passage);
        let result = panic.catch(|| operation(self.store_mut()));
        for &(entity, from) in entities {
            let plan = self.plan(from, passage);
            self.call_after(plan, entity, false, &mut panic);
        }
        self.run_reactions(&mut panic);
        panic.resume();
        result.expect("the operation's panic was resumed")
    }

    /// Runs the hooks of entities that are about to leave the world. The table must be up to date.
    pub(in crate::world) fn hooks_of_departures(&mut self, entities: &[Changing]) {
        self.call_before_each(entities, Passage::Departure);
    }

    fn call_before_each(&mut self, entities: &[Changing], passage: Passage) {
        self.cancelling_on_panic(|world| {
            for &(entity, from) in entities {
                let plan = world.plan(from, passage);
                world.call_before(plan, entity);
            }
        });
    }

    /// A panic before a change prevents it, so what its callbacks have asked for is dropped.
    #[inline]
    fn cancelling_on_panic(&mut self, calls: impl FnOnce(&mut Self)) {
        let (queued, mut panic) = (self.hooks.reactions.lengths(), FirstPanic::default());
        if panic.catch(|| calls(self)).is_none() {
            self.hooks.reactions.truncate(queued);
            panic.resume();
        }
    }

    #[inline]
    fn call_before(&mut self, plan: Plan, entity: Entity) {
        for position in plan.before() {
            let Call { callee, component } = self.hooks.table.plans.call(position);
            if matches!(callee, Callee::Observer(_)) && self.has_waiting_observers() {
                self.deliver_notices_about(entity, component);
            }
            self.call(callee, entity);
        }
    }

    /// Calls the hooks of what the entity was given, and has its observers wait for repairs. If it
    /// `is_alone` in its change and there is nothing to wait for, they are called too.
    #[inline(always)]
    fn call_after(&mut self, plan: Plan, entity: Entity, is_alone: bool, panic: &mut FirstPanic) {
        for position in plan.hooks_after() {
            let Call { callee, component } = self.hooks.table.plans.call(position);
            // The operation may have failed before it got this far.
            if self.store().has(entity, component) {
                panic.catch(|| self.call(callee, entity));
            }
        }
        for position in plan.observers_after() {
            let Call { callee, component } = self.hooks.table.plans.call(position);
            let Callee::Observer(observer) = callee else { continue };
            let notice = Notice { observer, entity, component };
            if is_alone && self.hooks.reactions.is_settled() {
                panic.catch(|| self.deliver(notice));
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
        // The hook leaves the table while it has the world. It cannot add or remove any, so its place
        // is still there afterwards.
        let hook = self.hooks.table.hook_at(position).take().expect("no hook can set off itself");
        let mut context = HookContext { world: self, commands: None };
        let mut panic = FirstPanic::default();
        let has_returned = panic.catch(|| hook(&mut context, entity)).is_some();
        let commands = context.commands.filter(|_| has_returned);
        *self.hooks.table.hook_at(position) = Some(hook);
        if let Some(commands) = commands {
            self.queue_reaction(self.hooks.table.hooks[position].name.clone(), commands);
        }
        panic.resume();
    }

    /// Runs the add hooks of entities that were made through [`store_mut`](Self::store_mut).
    #[doc(hidden)]
    #[inline(never)]
    pub fn run_add_hooks(&mut self, entities: &[Entity]) {
        self.hooks_of_new(entities.iter().copied());
    }

    /// Runs the hooks of new entities that come in groups of `count`, each of one archetype.
    #[inline]
    pub(in crate::world) fn hooks_of_new_groups(&mut self, entities: &[Entity], count: usize) {
        let groups = entities.chunks(count.max(1));
        let is_hooked = |world: &Self, group: &[Entity]| {
            world
                .archetype_id(group[0])
                .is_some_and(|id| world.may_be_hooked(id, Change::Instantiate))
        };
        if groups.clone().any(|group| is_hooked(self, group)) {
            self.refresh_hooks();
            let hooked: Vec<&[Entity]> = groups.filter(|group| is_hooked(self, group)).collect();
            self.hooks_of_new(hooked.into_iter().flatten().copied());
        }
    }

    pub(in crate::world) fn hooks_of_new(&mut self, entities: impl Iterator<Item = Entity>) {
        self.refresh_hooks();
        let mut panic = FirstPanic::default();
        for entity in entities {
            let Some(archetype) = self.archetype_id(entity) else { continue };
            let plan = self.plan(archetype, Passage::Arrival);
            self.call_after(plan, entity, false, &mut panic);
        }
        self.run_reactions(&mut panic);
        panic.resume();
    }

    /// Every entity that has a type with a remove hook, in the order of queries.
    pub(in crate::world) fn entities_with_remove_hooks(&mut self) -> Vec<Changing> {
        self.refresh_hooks();
        let (store, mut entities) = (self.store(), Vec::new());
        for archetype in store.occupied_archetypes() {
            if self.hooks.table.of_archetype(archetype.id()).overlaps(Moments::REMOVE) {
                let members = archetype.chunks().iter().flat_map(|&id| store.chunk(id).entities());
                entities.extend(members.map(|&entity| (entity, archetype.id())));
            }
        }
        entities
    }

    /// Runs the remove hooks of a world that is being dropped.
    pub(in crate::world) fn run_last_hooks(&mut self) {
        let entities = self.entities_with_remove_hooks();
        self.hooks_of_departures(&entities);
        self.hooks.reactions = Default::default();
    }
}
