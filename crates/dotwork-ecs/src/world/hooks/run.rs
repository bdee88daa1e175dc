//! Runs an operation on the store between the hooks that it concerns.
//!
//! Each entry point first asks the table whether any hook could care. That test is inlined, and
//! everything behind it is not.

use std::mem;

use dotwork_storage::{ArchetypeId, Change, ComponentId, Entity, Role, Store, TypeSet};

use super::HookContext;
use super::notices::Notice;
use super::reactions::FirstPanic;
use super::table::{Callback, Hook, Moments};
use crate::World;
use crate::observer::Occasion;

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
        self.refresh_hooks();
        match self.archetype_id(entity) {
            Some(from) => self.between_hooks(&[(entity, from)], change, operation),
            None => operation(self.store_mut()),
        }
    }

    /// As [`change_with_hooks`](Self::change_with_hooks), for distinct entities. The operation may
    /// also change others, which no hook concerns.
    #[inline]
    pub(in crate::world) fn between_hooks<R>(
        &mut self,
        entities: &[Changing],
        change: Change,
        operation: impl FnOnce(&mut Store) -> R,
    ) -> R {
        self.hooks_before(entities, Some(change));
        // A destructor's panic comes when the change has been made, so the hooks must still hear of it.
        let mut panic = FirstPanic::default();
        let result = panic.catch(|| operation(self.store_mut()));
        self.hooks_after(entities, change, panic);
        result.expect("the operation's panic was resumed")
    }

    /// Runs the hooks of what the entities are about to lose or have overwritten. With no change, they
    /// lose everything.
    pub(in crate::world) fn hooks_before(&mut self, entities: &[Changing], change: Option<Change>) {
        self.hooks.table.update(self.core.store_in_place());
        let written = written_by(change);
        let moment = if written.is_some() { Moments::REPLACE } else { Moments::REMOVE };
        if !entities.iter().any(|&(_, from)| self.hooks.table.of_archetype(from).overlaps(moment)) {
            return;
        }
        let (queued, mut panic) = (self.hooks.reactions.lengths(), FirstPanic::default());
        // Hooks cannot add or remove hooks, so nothing misses the list while they run.
        let hooks = mem::take(&mut self.hooks.table.hooks);
        panic.catch(|| {
            for &(entity, from) in entities {
                let taking = change.filter(|_| written.is_none());
                let to =
                    taking.and_then(|change| self.core.store_in_place().transition(from, change));
                for index in 0..self.hooks.table.positions(from).len() {
                    let hook = &hooks[self.hooks.table.positions(from)[index] as usize];
                    let is_due = hook.moment == moment
                        && match written {
                            Some(types) => is_written(self.store(), types, hook.component),
                            None => !has(self.store(), to, hook.component),
                        };
                    if is_due {
                        self.call_hook(hook, entity);
                    }
                }
            }
        });
        self.hooks.table.hooks = hooks;
        if panic.is_held() {
            self.hooks.reactions.truncate(queued);
            panic.resume();
        }
    }

    fn hooks_after(&mut self, entities: &[Changing], change: Change, mut panic: FirstPanic) {
        if !matches!(change, Change::Remove(_)) {
            let entities = entities.iter().map(|&(entity, from)| (entity, Some(from)));
            self.hooks_of_arrivals(entities, written_by(Some(change)), &mut panic);
        }
        self.react(&mut panic);
        panic.resume();
    }

    /// Runs the hooks of the types that each entity has gained since it had the given archetype, and
    /// of those among `written` that it had already.
    #[inline]
    fn hooks_of_arrivals(
        &mut self,
        entities: impl Iterator<Item = (Entity, Option<ArchetypeId>)>,
        written: Option<TypeSet>,
        panic: &mut FirstPanic,
    ) {
        self.hooks.table.update(self.core.store_in_place());
        let hooks = mem::take(&mut self.hooks.table.hooks);
        for (entity, from) in entities {
            let Some(to) = self.archetype_id(entity) else { continue };
            for index in 0..self.hooks.table.positions(to).len() {
                let hook = &hooks[self.hooks.table.positions(to)[index] as usize];
                let (store, component) = (self.store(), hook.component);
                let is_due = hook.moment.overlaps(Moments::GAIN)
                    && (!has(store, from, component)
                        || hook.moment == Moments::SET
                            && written.is_some_and(|types| is_written(store, types, component)));
                if is_due {
                    panic.catch(|| self.call_hook(hook, entity));
                }
            }
        }
        self.hooks.table.hooks = hooks;
    }

    #[inline]
    fn call_hook(&mut self, hook: &Hook, entity: Entity) {
        match &hook.callback {
            Callback::Hook(callback) => {
                let mut context = HookContext { world: self, commands: None };
                callback(&mut context, entity);
                if let Some(buffer) = context.commands {
                    self.queue_reaction(hook.name.clone(), buffer);
                }
            }
            &Callback::Observer(observer) if hook.moment.overlaps(Moments::GAIN) => {
                let notice = Notice { observer, entity, component: hook.component };
                self.hooks.reactions.notices.push(notice);
            }
            &Callback::Observer(observer) => {
                if self.has_waiting_observers() {
                    self.deliver_notices_about(entity, hook.component);
                }
                self.call_observer(observer, &mut Occasion::new(entity, ()));
            }
            Callback::Guard(_) => unreachable!("a guard has a moment of its own"),
        }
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
        self.hooks_of_arrivals(entities.map(|entity| (entity, None)), None, &mut panic);
        self.react(&mut panic);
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
        self.hooks_before(&entities, None);
        self.hooks.reactions = Default::default();
    }
}

/// The types that a change gives values for.
#[inline]
fn written_by(change: Option<Change>) -> Option<TypeSet> {
    match change {
        Some(Change::Add(types)) => Some(types),
        _ => None,
    }
}

#[inline]
fn has(store: &Store, archetype: Option<ArchetypeId>, component: ComponentId) -> bool {
    archetype.is_some_and(|archetype| store.archetype(archetype).contains(component))
}

/// A chunk component's value belongs to the chunk, so no entity has its own overwritten.
#[inline]
fn is_written(store: &Store, written: TypeSet, component: ComponentId) -> bool {
    store.types_in(written).contains(&component) && store.info(component).role() != Role::PerChunk
}
