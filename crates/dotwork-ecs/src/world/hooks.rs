//! Callbacks around structural changes.
//!
//! A hook cannot make a structural change itself, so no operation is ever re-entered. It records
//! commands, which are played when the operation is done.

use std::collections::VecDeque;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use dotwork_storage::{
    ArchetypeId, Change, ComponentId, ComponentType, Enableable, Entity, Error, Store, StoreId,
    TypeKey,
};

use super::World;
use crate::{CommandBuffer, Event};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Moment {
    Added,
    Removing,
}

#[derive(Clone)]
struct Hook {
    key: TypeKey,
    component: ComponentId,
    moment: Moment,
    /// The origin of its commands.
    name: Arc<str>,
    callback: Arc<dyn Fn(&mut HookContext<'_>, Entity) + Send + Sync>,
}

#[derive(Default)]
pub(super) struct Hooks {
    /// Sorted by the type's name, and then in the order added.
    list: Arc<Vec<Hook>>,
    /// Whether the list has any, so that a world without hooks pays for one test.
    any: bool,
    /// The store that the ids are for.
    store: Option<StoreId>,
    recorded: VecDeque<(Arc<str>, CommandBuffer)>,
    /// Whether an outer call is playing `recorded`, so that chains of hooks do not grow the stack.
    playing: bool,
}

/// What a hook can do: read the whole world, change values in place, and record commands.
pub struct HookContext<'a> {
    world: &'a mut World,
    commands: Option<CommandBuffer>,
}

impl fmt::Debug for HookContext<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HookContext").field("world", &self.world).finish_non_exhaustive()
    }
}

impl Deref for HookContext<'_> {
    type Target = World;

    fn deref(&self) -> &World {
        self.world
    }
}

impl HookContext<'_> {
    /// Commands that are played as soon as the change that ran the hook is done.
    pub fn commands(&mut self) -> &mut CommandBuffer {
        self.commands.get_or_insert_with(|| self.world.command_buffer())
    }

    /// See [`World::get_mut`].
    pub fn get_mut<T: ComponentType>(&mut self, entity: Entity) -> Result<&mut T, Error> {
        self.world.get_mut(entity)
    }

    /// See [`World::set_enabled`].
    pub fn set_enabled<T: Enableable>(
        &mut self,
        entity: Entity,
        enabled: bool,
    ) -> Result<(), Error> {
        self.world.set_enabled::<T>(entity, enabled)
    }

    /// See [`World::singleton_mut`].
    pub fn singleton_mut<T: ComponentType>(&mut self) -> Result<&mut T, Error> {
        self.world.singleton_mut()
    }

    /// See [`World::try_resource_mut`].
    pub fn try_resource_mut<T: 'static>(&mut self) -> Option<&mut T> {
        self.world.try_resource_mut()
    }

    /// See [`World::resource_mut`].
    #[track_caller]
    pub fn resource_mut<T: 'static>(&mut self) -> &mut T {
        self.world.resource_mut()
    }

    /// See [`World::send`].
    pub fn send<E: Event>(&mut self, event: E) {
        self.world.send(event);
    }
}

impl World {
    /// Calls `hook` after an entity has gained a `T`, in any way. Overwriting a value is not gaining
    /// it, and restoring a save or a snapshot runs no hook.
    ///
    /// Within one change, remove hooks run before it and add hooks after it: entity by entity, types
    /// in the order of their names, and each type's hooks in the order added. Their commands are
    /// played last.
    pub fn on_add<T: ComponentType>(
        &mut self,
        hook: impl Fn(&mut HookContext<'_>, Entity) + Send + Sync + 'static,
    ) {
        self.add_hook::<T>(Moment::Added, "on_add", Arc::new(hook));
    }

    /// Calls `hook` before an entity loses its `T`: by removal, by destruction, by a move to another
    /// world, or when the world is cleared or dropped. In the last case its commands are discarded.
    pub fn on_remove<T: ComponentType>(
        &mut self,
        hook: impl Fn(&mut HookContext<'_>, Entity) + Send + Sync + 'static,
    ) {
        self.add_hook::<T>(Moment::Removing, "on_remove", Arc::new(hook));
    }

    fn add_hook<T: ComponentType>(
        &mut self,
        moment: Moment,
        method: &str,
        callback: Arc<dyn Fn(&mut HookContext<'_>, Entity) + Send + Sync>,
    ) {
        let (key, component) = (TypeKey::of::<T>(), self.register::<T>());
        let name = format!("{method}<{}>", self.store().info(component).name()).into();
        Arc::make_mut(&mut self.hooks.list).push(Hook { key, component, moment, name, callback });
        (self.hooks.any, self.hooks.store) = (true, None);
    }

    #[inline]
    pub(super) fn has_hooks(&self) -> bool {
        self.hooks.any
    }

    /// Runs `operation` on one entity between its hooks. `losing` is the change, unless it only adds.
    #[inline]
    pub(super) fn changing<R>(
        &mut self,
        entity: Entity,
        losing: Option<Change>,
        operation: impl FnOnce(&mut Store) -> R,
    ) -> R {
        let before = if self.has_hooks() { self.hooks_before(entity, losing) } else { None };
        let result = operation(self.store_mut());
        if before.is_some() {
            self.hooks_after(entity, before);
            self.play_hook_commands();
        }
        result
    }

    /// As [`changing`](Self::changing), for distinct entities.
    pub(super) fn between_hooks<R>(
        &mut self,
        entities: &[Entity],
        losing: Option<Change>,
        operation: impl FnOnce(&mut Store) -> R,
    ) -> R {
        let before: Vec<_> =
            entities.iter().map(|&entity| self.hooks_before(entity, losing)).collect();
        let result = operation(self.store_mut());
        entities.iter().zip(before).for_each(|(&entity, before)| self.hooks_after(entity, before));
        self.play_hook_commands();
        result
    }

    /// Runs the add hooks of entities that were made through [`store_mut`](Self::store_mut).
    #[doc(hidden)]
    pub fn run_add_hooks(&mut self, entities: &[Entity]) {
        self.created(entities);
    }

    /// Runs the hooks of new entities.
    #[inline]
    pub(super) fn created(&mut self, entities: &[Entity]) {
        if self.has_hooks() {
            self.hooks_after_creation(entities);
        }
    }

    fn hooks_after_creation(&mut self, entities: &[Entity]) {
        self.bind_hooks();
        // New entities come in runs of one archetype, and most archetypes have no hook.
        let mut unhooked = None;
        for &entity in entities {
            let archetype = self.store().archetype_of(entity).map(|archetype| archetype.id());
            if archetype != unhooked && !self.run_hooks(entity, Moment::Added, archetype, None) {
                unhooked = archetype;
            }
        }
        self.play_hook_commands();
    }

    /// Runs the remove hooks of entities that are about to leave the world.
    pub(super) fn hooks_before_end(&mut self, entities: &[Entity]) {
        self.bind_hooks();
        for &entity in entities {
            let archetype = self.store().archetype_of(entity).map(|archetype| archetype.id());
            self.run_hooks(entity, Moment::Removing, archetype, None);
        }
    }

    /// Every entity, if any hook could care.
    pub(super) fn hooked_entities(&self) -> Vec<Entity> {
        if self.has_hooks() { self.store().entities().collect() } else { Vec::new() }
    }

    pub(super) fn run_last_hooks(&mut self) {
        self.hooks_before_end(&self.hooked_entities());
        self.hooks.recorded.clear();
    }

    /// Runs the hooks of the types that the entity is about to lose, and gives its archetype.
    fn hooks_before(&mut self, entity: Entity, losing: Option<Change>) -> Option<ArchetypeId> {
        self.bind_hooks();
        let from = self.store().archetype_of(entity)?.id();
        if let Some(change) = losing {
            let to = self.store_mut().transition(from, change);
            self.run_hooks(entity, Moment::Removing, Some(from), to);
        }
        Some(from)
    }

    fn hooks_after(&mut self, entity: Entity, before: Option<ArchetypeId>) {
        let now = self.store().archetype_of(entity).map(|archetype| archetype.id());
        self.run_hooks(entity, Moment::Added, now, before);
    }

    /// Runs the hooks of the types that `with` has and `without` lacks. Gives whether there were any.
    fn run_hooks(
        &mut self,
        entity: Entity,
        moment: Moment,
        with: Option<ArchetypeId>,
        without: Option<ArchetypeId>,
    ) -> bool {
        let applies = |world: &Self, hook: &Hook| {
            let has = |id: ArchetypeId| world.store().archetype(id).contains(hook.component);
            hook.moment == moment && with.is_some_and(has) && !without.is_some_and(has)
        };
        if !self.hooks.list.iter().any(|hook| applies(self, hook)) {
            return false;
        }
        for hook in Arc::clone(&self.hooks.list).iter() {
            if applies(self, hook) {
                let mut context = HookContext { world: self, commands: None };
                (hook.callback)(&mut context, entity);
                let recorded = context.commands.map(|buffer| (hook.name.clone(), buffer));
                self.hooks.recorded.extend(recorded);
            }
        }
        true
    }

    #[inline]
    pub(super) fn play_hook_commands(&mut self) {
        if self.hooks.recorded.is_empty() || self.hooks.playing {
            return;
        }
        self.hooks.playing = true;
        self.guarded(
            |world| {
                while let Some((origin, buffer)) = world.hooks.recorded.pop_front() {
                    world.play_from(&origin, buffer);
                }
            },
            |world| {
                world.hooks.playing = false;
                world.hooks.recorded.clear();
            },
        );
    }

    #[inline]
    fn bind_hooks(&mut self) {
        if self.hooks.store.as_ref() == Some(self.core.store().id()) {
            return;
        }
        let (store, list) = (self.core.store_mut(), Arc::make_mut(&mut self.hooks.list));
        list.iter_mut().for_each(|hook| hook.component = store.register_key(hook.key));
        list.sort_by(|a, b| store.info(a.component).name().cmp(store.info(b.component).name()));
        self.hooks.store = Some(store.id().clone());
    }
}
