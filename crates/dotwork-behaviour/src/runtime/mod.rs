//! The bookkeeping of one world's objects and behaviours.
//!
//! | Module | Job |
//! |---|---|
//! | `kind`, `column` | What is known of a behaviour type, and where its values are |
//! | `attach` | Puts behaviours on objects |
//! | `liveness` | Active flags, and the callbacks that follow from them |
//! | `destroy`, `delays` | Teardown, now or later |
//! | `recovery` | Finishes what a panic interrupted |
//! | `names` | Finds objects by name |
//! | `frame` | The systems that drive it all |
//! | `tree` | Walks the transform hierarchy |
//!
//! User code can do anything, so nothing here holds a borrow or trusts a lookup across a callback.
//! Each change first sets all its flags and then *settles* the behaviours, one by one: that calls
//! whichever callbacks are owed, and is harmless to repeat.

pub(crate) mod attach;
pub(crate) mod column;
mod delays;
pub(crate) mod destroy;
pub(crate) mod frame;
mod kind;
pub(crate) mod liveness;
pub(crate) mod names;
pub(crate) mod recovery;
pub(crate) mod tree;

use std::any::TypeId;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use delays::Delays;
pub(crate) use delays::time_key;
use dotwork_authoring::FilePath;
use dotwork_ecs::{Component, ComponentType, Data, Destroyed, Disabled, Entity, Prefab, World};
use dotwork_storage::{Descriptor, FastMap, role};
use dotwork_transform::{Hierarchy, LocalTransform};
pub(crate) use kind::{Kind, Notice, Pass, Unplaced};

use crate::Error;
use crate::behaviours::Startups;
use crate::contact::Contacts;
use crate::coroutine::Coroutines;

/// Marks the entities that have an [`Object`], so that a hook hears of their end. A plain ECS copy
/// of such an entity is a plain entity.
#[derive(Data, Clone, Copy)]
pub(crate) struct Marker;

impl ComponentType for Marker {
    type Role = role::PerEntity;

    fn descriptor() -> Descriptor<Self> {
        Descriptor::new("GameObject").with_copy().with_schema().not_instantiated()
    }
}

impl Component for Marker {}

/// Names a behaviour within one world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id {
    pub entity: Entity,
    /// An index into [`Runtime::kinds`].
    pub kind: usize,
    /// Tells it from the others of its type that the object has ever had.
    pub serial: u32,
}

/// How far a behaviour has come.
#[derive(Data, Clone, Copy, Default)]
pub(crate) struct Progress {
    pub is_enabled: bool,
    pub has_awoken: bool,
    pub has_started: bool,
    /// True between a call to `on_enable` and the matching `on_disable`.
    pub is_announced: bool,
    /// It has stopped being live since then, even if it is live again.
    pub owes_disable: bool,
    pub is_doomed: bool,
    pub has_ended: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Attached {
    pub id: Id,
    /// Its place in its type's column.
    pub row: usize,
    pub progress: Progress,
    /// Whether it is in [`Runtime::unstarted`].
    pub is_queued: bool,
}

/// All that a game object has beyond its entity. Any entity gets one when it is first treated as a
/// game object.
pub(crate) struct Object {
    /// Counts where the entity has no `Name`.
    pub name: Option<Arc<str>>,
    pub is_active_self: bool,
    pub is_active: bool,
    pub is_doomed: bool,
    /// In the order attached.
    pub behaviours: Vec<Attached>,
    pub next_serial: u32,
    /// Stands in for the transform of an entity that has none any more.
    pub last_transform: LocalTransform,
}

impl Object {
    pub fn new(is_active_self: bool, is_active: bool) -> Self {
        Self {
            name: None,
            is_active_self,
            is_active,
            is_doomed: false,
            behaviours: Vec::new(),
            next_serial: 0,
            last_transform: LocalTransform::IDENTITY,
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.behaviours.iter().map(|attached| attached.id)
    }

    /// The behaviours that have not been destroyed.
    pub fn standing(&self) -> impl Iterator<Item = Id> {
        self.behaviours.iter().filter(|it| !it.progress.is_doomed).map(|it| it.id)
    }
}

/// What waits for the end of the phase to be removed.
#[derive(Clone, Copy)]
pub(crate) enum Doomed {
    Object(Entity),
    Behaviour(Id),
}

/// A resource of every world that has game objects.
#[derive(Default)]
pub(crate) struct Runtime {
    pub kinds: Vec<Kind>,
    kind_indices: FastMap<TypeId, usize>,
    /// The kinds in the order that breaks ties. A restored save brings its own.
    pub seniority: Vec<usize>,
    /// The kinds in the order of execution.
    pub order: Arc<[usize]>,
    pub objects: FastMap<Entity, Object>,
    /// Behaviours that may be owed Start. Some may be gone, or no longer live.
    pub unstarted: Vec<Id>,
    pub doomed: Vec<Doomed>,
    pub delayed: Delays,
    /// The behaviours of a scene that has just started, until their OnValidate.
    pub unvalidated: VecDeque<Id>,
    /// Objects that a panic may have left with `Disabled` although active, or the reverse.
    pub unmarked: VecDeque<Entity>,
    pub names: names::NameIndex,
    /// How many objects have been destroyed, so that a pool knows when to look for losses.
    pub losses: u64,
    pub contacts: Contacts,
    pub coroutines: Coroutines,
    /// Empty worlds to swap with the real one while a coroutine has that. Its link takes a box.
    #[expect(clippy::vec_box)]
    pub stand_ins: Vec<Box<World>>,
    /// The templates of each file, oldest first. Every scene that names it brings its own.
    pub prefabs: BTreeMap<FilePath, Vec<Entity>>,
    pub startups: Startups,
    /// How many callbacks and coroutines are on the call stack.
    pub calls: usize,
    /// A panic may have left work undone; see [`recovery`].
    pub was_interrupted: bool,
    /// Takes the writes of a callback whose whole world has been replaced.
    pub stray_transform: LocalTransform,
    /// Lists are reused, so that switching objects on and off does not allocate.
    pub spare_ids: Spares<Id>,
    pub spare_entities: Spares<Entity>,
}

/// Empty lists that have capacity. Callbacks nest, so one is not enough.
pub(crate) struct Spares<T>(Vec<Vec<T>>);

impl<T> Default for Spares<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Spares<T> {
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

    /// The world's runtime, which is installed if need be.
    #[inline]
    pub fn of_mut(world: &mut World) -> &mut Self {
        if Self::of(world).is_none() {
            frame::install(world, &[]);
        }
        world.resource_mut()
    }

    pub fn kind_index(&self, rust_type: TypeId) -> Option<usize> {
        self.kind_indices.get(&rust_type).copied()
    }

    /// Gives the index of a type, which is added if it is new.
    pub fn register(&mut self, kind: Kind) -> usize {
        self.kind_index(kind.rust_type).unwrap_or_else(|| {
            let index = self.kinds.len();
            self.kinds.push(kind);
            self.kind_indices.insert(kind.rust_type, index);
            self.seniority.push(index);
            self.sort_kinds();
            index
        })
    }

    pub fn sort_kinds(&mut self) {
        let mut order = self.seniority.clone();
        order.sort_by_key(|&kind| self.kinds[kind].execution_order);
        order.iter().enumerate().for_each(|(rank, &kind)| self.kinds[kind].rank = rank);
        self.order = order.into();
    }

    pub fn find(&self, id: Id) -> Option<(&Object, &Attached)> {
        let object = self.objects.get(&id.entity)?;
        Some((object, object.behaviours.iter().find(|attached| attached.id == id)?))
    }

    pub fn attached_mut(&mut self, id: Id) -> Option<&mut Attached> {
        self.objects.get_mut(&id.entity)?.behaviours.iter_mut().find(|attached| attached.id == id)
    }

    pub fn progress_mut(&mut self, id: Id) -> Option<&mut Progress> {
        self.attached_mut(id).map(|attached| &mut attached.progress)
    }

    /// Every object, in an order that is the same on every run.
    pub fn entities(&self) -> Vec<Entity> {
        let mut entities: Vec<Entity> = self.objects.keys().copied().collect();
        entities.sort_unstable_by_key(|entity| (entity.index(), entity.generation()));
        entities
    }
}

/// The record of an entity, if it has been treated as a game object.
pub(crate) fn object(world: &World, entity: Entity) -> Option<&Object> {
    Runtime::of(world)?.objects.get(&entity)
}

/// Whether the entity is there, and more than the remains of a destroyed one.
pub(crate) fn exists(world: &World, entity: Entity) -> bool {
    world.contains(entity) && !world.has::<Destroyed>(entity)
}

pub(crate) fn is_alive(world: &World, entity: Entity) -> bool {
    exists(world, entity) && object(world, entity).is_none_or(|object| !object.is_doomed)
}

pub(crate) fn check_alive(world: &World, entity: Entity) -> Result<(), Error> {
    if is_alive(world, entity) { Ok(()) } else { Err(Error::destroyed(entity.into())) }
}

pub(crate) fn is_active(world: &World, entity: Entity) -> bool {
    let by_its_marks =
        || exists(world, entity) && !world.has::<Disabled>(entity) && !world.has::<Prefab>(entity);
    object(world, entity).map_or_else(by_its_marks, |object| object.is_active)
}

pub(crate) fn is_active_self(world: &World, entity: Entity) -> bool {
    // A baked entity does not say why it is disabled, so a disabled parent gets the blame.
    let by_its_marks = || {
        let is_disabled = |entity: Entity| world.has::<Disabled>(entity);
        exists(world, entity)
            && (!is_disabled(entity) || world.parent(entity).is_some_and(is_disabled))
    };
    object(world, entity).map_or_else(by_its_marks, |object| object.is_active_self)
}

/// The record of an entity, which is made if it has none. `None` if there is no such entity.
pub(crate) fn adopt(world: &mut World, entity: Entity) -> Option<&mut Object> {
    if !Runtime::of_mut(world).objects.contains_key(&entity) && exists(world, entity) {
        let object = Object::new(is_active_self(world, entity), is_active(world, entity));
        let runtime = Runtime::of_mut(world);
        runtime.objects.insert(entity, object);
        runtime.names.note_change(entity);
        if !world.has::<Marker>(entity) {
            world.add(entity, Marker).ok()?;
        }
    }
    Runtime::of_mut(world).objects.get_mut(&entity)
}

/// Reports that `operation`, which gives no result, found nothing to act on.
#[cold]
pub(crate) fn report_skipped(world: &mut World, operation: &str, error: Error) {
    world.report_error(operation, Error::new(error.kind(), format!("skipped, because {error}")));
}
