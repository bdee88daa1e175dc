//! The resource that holds all of a world's bookkeeping, and the basic questions that it answers.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use dotwork_authoring::FilePath;
use dotwork_ecs::{Buffer, Destroyed, Disabled, Entity, HookContext, Prefab, World};
use dotwork_scene::Name;
use dotwork_transform::{Hierarchy, LocalTransform};

use super::baked::{BakedBehaviour, BakedGameObject, TemplatePart};
use super::contacts::Contacts;
use super::coroutines::Coroutines;
use super::cosmetics::CosmeticCoroutines;
use super::delays::DelayedDestroys;
use super::kinds::BehaviourTypes;
use super::name_index::NameIndex;
use super::records::{
    AttachedBehaviour, BehaviourId, LifecycleState, Marker, ObjectRecord, PendingRemoval,
};
use super::startups::Startups;
use super::timers::Timers;

use crate::error::BehaviourError;
use crate::paged::PagedMap;

/// The templates of each prefab file, oldest first. Every scene that names it brings its own.
/// Snapshots share it.
pub(crate) type Prefabs = Arc<BTreeMap<FilePath, Vec<Entity>>>;

/// A resource of every world that has game objects.
#[derive(Default)]
pub(crate) struct Runtime {
    /// Whether the world has the systems and hooks that go with it.
    pub is_installed: bool,
    pub kinds: BehaviourTypes,
    pub objects: PagedMap<Entity, ObjectRecord>,
    /// Behaviours that may be owed Start. Some may be gone, or no longer live.
    pub unstarted: Vec<BehaviourId>,
    pub doomed: Vec<PendingRemoval>,
    pub delayed: DelayedDestroys,
    pub timers: Timers,
    /// The behaviours of a scene that has just started, until their OnValidate.
    pub unvalidated: VecDeque<BehaviourId>,
    /// Objects that a panic may have left with `Disabled` although active, or the reverse.
    pub unmarked: VecDeque<Entity>,
    pub names: NameIndex,
    has_name_hooks: bool,
    /// Rises when an object is destroyed and at each restore, so that a pool knows when it need not
    /// look for losses.
    pub losses: u64,
    pub contacts: Contacts,
    pub coroutines: Coroutines,
    pub cosmetics: CosmeticCoroutines,
    /// Empty worlds to swap with the real one while a coroutine has that. Its link takes a box.
    #[expect(clippy::vec_box)]
    pub stand_ins: Vec<Box<World>>,
    pub prefabs: Prefabs,
    pub startups: Startups,
    /// How many callbacks and coroutines are on the call stack.
    pub calls: usize,
    /// A panic may have left work undone, which the next phase finishes.
    pub was_interrupted: bool,
    /// Takes the writes of a callback whose whole world has been replaced.
    pub stray_transform: LocalTransform,
    /// Lists are reused, so that switching objects on and off does not allocate.
    pub spare_ids: ListPool<BehaviourId>,
    pub spare_entities: ListPool<Entity>,
}

/// Empty lists that have capacity. Callbacks nest, so one is not enough.
pub(crate) struct ListPool<T>(Vec<Vec<T>>);

impl<T> Default for ListPool<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> ListPool<T> {
    pub fn take(&mut self) -> Vec<T> {
        self.0.pop().unwrap_or_default()
    }

    pub fn put(&mut self, mut list: Vec<T>) {
        list.clear();
        self.0.push(list);
    }
}

impl Runtime {
    #[inline]
    pub fn of(world: &World) -> Option<&Self> {
        world.try_resource()
    }

    /// The world's runtime, which is added if need be. Whatever can make a world's first object must
    /// also install its systems.
    #[inline]
    pub fn of_mut(world: &mut World) -> &mut Self {
        world.resource_or_default()
    }

    pub fn find(&self, id: BehaviourId) -> Option<(&ObjectRecord, &AttachedBehaviour)> {
        let object = self.objects.get(&id.entity)?;
        Some((object, object.behaviours.iter().find(|attached| attached.id == id)?))
    }

    pub fn progress(&self, id: BehaviourId) -> Option<LifecycleState> {
        self.find(id).map(|(_, attached)| attached.progress)
    }

    pub fn attached_mut(&mut self, id: BehaviourId) -> Option<&mut AttachedBehaviour> {
        self.objects.get_mut(&id.entity)?.behaviours.iter_mut().find(|attached| attached.id == id)
    }

    pub fn progress_mut(&mut self, id: BehaviourId) -> Option<&mut LifecycleState> {
        self.attached_mut(id).map(|attached| &mut attached.progress)
    }

    /// Whether a behaviour may have coroutines and timers: it has not been destroyed, and its object
    /// is active.
    pub fn can_wait(&self, id: BehaviourId) -> bool {
        self.find(id).is_some_and(|(object, it)| object.is_active && !it.progress.is_doomed)
    }

    /// Whether a behaviour hears of contacts and messages, as it does even while it is disabled.
    pub fn listens(&self, id: BehaviourId) -> bool {
        self.can_wait(id) && self.progress(id).is_some_and(|progress| progress.has_awoken)
    }

    /// Ends the coroutines and timers of all an object's behaviours. The coroutines' variables must
    /// be dropped afterwards.
    pub fn end_waits_of(&mut self, entity: Entity) {
        self.coroutines.stop_object(entity);
        self.timers.cancel_object(entity);
    }
}

/// The record of an entity, if it has been treated as a game object.
pub(crate) fn object(world: &World, entity: Entity) -> Option<&ObjectRecord> {
    Runtime::of(world)?.objects.get(&entity)
}

/// The row of a behaviour in its column. `name` is that of its type, for the error.
pub(crate) fn row_of(world: &World, id: BehaviourId, name: &str) -> Result<usize, BehaviourError> {
    let found = Runtime::of(world).and_then(|runtime| runtime.find(id));
    found.map(|(_, attached)| attached.row).ok_or_else(|| BehaviourError::behaviour_destroyed(name))
}

/// Whether the entity is there, and more than the remains of a destroyed one.
pub(crate) fn exists(world: &World, entity: Entity) -> bool {
    world.contains(entity) && !world.has::<Destroyed>(entity)
}

pub(crate) fn is_alive(world: &World, entity: Entity) -> bool {
    exists(world, entity) && object(world, entity).is_none_or(|object| !object.is_doomed)
}

pub(crate) fn check_alive(world: &World, entity: Entity) -> Result<(), BehaviourError> {
    if is_alive(world, entity) { Ok(()) } else { Err(BehaviourError::destroyed(entity)) }
}

pub(crate) fn is_active(world: &World, entity: Entity) -> bool {
    let by_its_marks =
        || exists(world, entity) && !world.has::<Disabled>(entity) && !world.has::<Prefab>(entity);
    object(world, entity).map_or_else(by_its_marks, |object| object.is_active)
}

pub(crate) fn is_active_self(world: &World, entity: Entity) -> bool {
    // Unless it was baked as a game object, an entity does not say why it is disabled. A disabled
    // parent then gets the blame.
    let by_its_marks = || {
        let is_disabled = |entity: Entity| world.has::<Disabled>(entity);
        let follows_parent = || {
            world.parent(entity).is_some_and(is_disabled)
                && baked_object(world, entity).is_none_or(|it| it.is_active_self)
        };
        exists(world, entity) && (!is_disabled(entity) || follows_parent())
    };
    object(world, entity).map_or_else(by_its_marks, |object| object.is_active_self)
}

/// A component that the entity may well lack. This builds no error if it does.
pub(crate) fn optional<T: dotwork_ecs::ComponentType>(world: &World, entity: Entity) -> Option<&T> {
    world.has::<T>(entity).then(|| world.get(entity).ok())?
}

fn baked_object(world: &World, entity: Entity) -> Option<&BakedGameObject> {
    optional(world, entity).or_else(|| Some(&optional::<TemplatePart>(world, entity)?.0))
}

/// The behaviours that were baked for an entity.
pub(crate) fn baked_behaviours(world: &World, entity: Entity) -> &[BakedBehaviour] {
    optional::<Buffer<BakedBehaviour>>(world, entity).map_or(&[], |behaviours| behaviours)
}

/// An object's name, which is empty if it has none.
pub(crate) fn name(world: &World, entity: Entity) -> &str {
    let named = optional::<Name>(world, entity).map(|name| &**name);
    let recorded = || object(world, entity)?.name.as_deref();
    let baked = || baked_object(world, entity)?.name_in_prefab.as_deref();
    named.or_else(recorded).or_else(baked).unwrap_or("")
}

/// The object, for a message.
pub(crate) fn label(world: &World, entity: Entity) -> String {
    match name(world, entity) {
        "" => format!("the object {entity}"),
        name => format!("`{name}`"),
    }
}

/// The active object of this name whose entity has the lowest index.
pub(crate) fn find_named(world: &World, wanted: &str) -> Option<Entity> {
    let runtime = Runtime::of(world)?;
    runtime.names.find(world, wanted, runtime.objects.keys(), |world, entity| {
        let is_active = object(world, entity).is_some_and(|it| it.is_active && !it.is_doomed);
        (is_active && exists(world, entity)).then(|| name(world, entity))
    })
}

/// Adds the hooks that tell the index of names. They come with the first object, so that a game
/// that has none does not pay for them on each named entity.
pub(crate) fn watch_names(world: &mut World) {
    fn note(hook: &mut HookContext<'_>, entity: Entity) {
        if hook.has::<Marker>(entity) {
            let note_change = |world: &mut World, entity: Entity, _: Entity| {
                Runtime::of_mut(world).names.note_change(entity);
            };
            hook.repair(note_change, entity, Entity::NULL);
        }
    }

    if !std::mem::replace(&mut Runtime::of_mut(world).has_name_hooks, true) {
        world.on_set::<Name>(note);
        world.on_remove::<Name>(note);
    }
}

/// The record of an entity, which is made if it has none. `None` if there is no such entity.
pub(crate) fn adopt(world: &mut World, entity: Entity) -> Option<&mut ObjectRecord> {
    if !Runtime::of_mut(world).objects.contains_key(&entity) && exists(world, entity) {
        // References in a baked scene count on the first serial numbers being its behaviours'.
        let next_serial = baked_behaviours(world, entity).len() as u32;
        let flags = ObjectRecord::new(is_active_self(world, entity), is_active(world, entity));
        let runtime = Runtime::of_mut(world);
        runtime.objects.insert(entity, ObjectRecord { next_serial, ..flags });
        runtime.names.note_change(entity);
        watch_names(world);
        if !world.has::<Marker>(entity) {
            world.add(entity, Marker).ok()?;
        }
    }
    Runtime::of_mut(world).objects.get_mut(&entity)
}

/// Lets `edit` add to the templates of a prefab file, once those that are gone have been dropped.
pub(crate) fn edit_templates(
    world: &mut World,
    file: &FilePath,
    edit: impl FnOnce(&mut Vec<Entity>),
) {
    let mut known = Runtime::of_mut(world).prefabs.get(file).cloned().unwrap_or_default();
    known.retain(|&template| is_alive(world, template));
    edit(&mut known);
    Arc::make_mut(&mut Runtime::of_mut(world).prefabs).insert(file.clone(), known);
}

/// Reports that `operation`, which gives no result, found nothing to act on.
#[cold]
pub(crate) fn report_skipped(world: &mut World, operation: &str, error: BehaviourError) {
    world.report_error(
        operation,
        BehaviourError::new(error.kind(), format!("skipped, because {error}")),
    );
}
