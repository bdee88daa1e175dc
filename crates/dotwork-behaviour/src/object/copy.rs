//! Instantiating. A copy is made whole and put in place before any of it wakes.

use std::sync::Arc;

use dotwork_authoring::{ObjectRef, PrefabRef, SourceValue};
use dotwork_ecs::{Entity, Linked, LinkedGroup, World};
use dotwork_storage::FastMap;
use dotwork_transform::Hierarchy;
use glam::{Quat, Vec3};

use crate::runtime::tree::{self, TraversalOrder};
use crate::runtime::{self, BehaviourId, ObjectRecord, Runtime, attach, guard, liveness};
use crate::{AsWorld, BehaviourError, BehaviourErrorKind, GameObject, baked, frame};

mod sealed {
    pub trait Sealed {}
}

/// What can be instantiated: a [`GameObject`], or a `&PrefabRef` that came with a scene.
pub trait Original: sealed::Sealed {
    /// The object to copy.
    #[doc(hidden)]
    fn resolve(self, world: &impl AsWorld) -> Result<GameObject, BehaviourError>;
}

impl sealed::Sealed for GameObject {}

impl Original for GameObject {
    fn resolve(self, world: &impl AsWorld) -> Result<GameObject, BehaviourError> {
        runtime::check_alive(world.world(), self.entity()).map(|()| self)
    }
}

impl sealed::Sealed for &PrefabRef {}

impl Original for &PrefabRef {
    fn resolve(self, world: &impl AsWorld) -> Result<GameObject, BehaviourError> {
        let missing = |message: String| BehaviourError::new(BehaviourErrorKind::Missing, message);
        let file = self
            .file()
            .ok_or_else(|| missing("the prefab field is empty; name a file in it".into()))?;
        // A baked behaviour uses the template of its own scene, with which the copies then unload.
        let caller = world.calling_entity().into_iter();
        let baked = caller.flat_map(|caller| runtime::baked_behaviours(world.world(), caller));
        let own = baked.flat_map(|it| &it.prefabs).filter(|it| *it.file == *file.as_str());
        let loaded = Runtime::of(world.world()).and_then(|runtime| runtime.prefabs.get(file));
        let newest_first = loaded.into_iter().flatten().rev().copied();
        let mut templates = own.map(|it| it.root).chain(newest_first).map(GameObject::from);
        templates.find(|prefab| prefab.is_alive(world)).ok_or_else(|| {
            missing(format!(
                "the prefab `{file}` is not loaded; name it in a field of a scene's behaviour, or \
                 call `Behaviours::load_prefab`"
            ))
        })
    }
}

impl GameObject {
    /// The template that a prefab field stands for, which is what [`instantiate`](Self::instantiate)
    /// would copy. In a baked scene its entity is an ordinary prefab, which systems and commands can
    /// instantiate too.
    pub fn template(world: &impl AsWorld, prefab: &PrefabRef) -> Result<Self, BehaviourError> {
        prefab.resolve(world)
    }

    /// Copies an object or a prefab with its descendants, components and behaviours, as a new root.
    /// If the original is set active, Awake and OnEnable are called before this returns.
    ///
    /// Behaviours are copied by their serialized fields, and skipped fields start as their defaults.
    /// References within the original lead to the copies. A behaviour that is on the call stack
    /// cannot be copied; see [`Context::instantiate_self`](crate::Context::instantiate_self).
    pub fn instantiate(
        world: &mut impl AsWorld,
        original: impl Original,
    ) -> Result<Self, BehaviourError> {
        let original = original.resolve(world)?.entity();
        Ok(dormant_copy(world.world_mut(), original, None)?.wake_as_root(world.world_mut()))
    }

    /// As [`instantiate`](Self::instantiate), and the copy is in place before it wakes.
    pub fn instantiate_at(
        world: &mut impl AsWorld,
        original: impl Original,
        position: Vec3,
        rotation: Quat,
    ) -> Result<Self, BehaviourError> {
        let original = original.resolve(world)?.entity();
        let world = world.world_mut();
        let copy = dormant_copy(world, original, None)?;
        copy.detach(world);
        Self::from(copy.root).set_pose(world, position, rotation);
        Ok(copy.wake(world))
    }

    /// As [`instantiate`](Self::instantiate), as the last child of `parent`. The copy has the
    /// original's local transform.
    pub fn instantiate_in(
        world: &mut impl AsWorld,
        original: impl Original,
        parent: Self,
    ) -> Result<Self, BehaviourError> {
        let (original, parent) =
            (original.resolve(world)?.entity(), parent.resolve(world)?.entity());
        let world = world.world_mut();
        let copy = dormant_copy(world, original, None)?;
        // Both are alive unless a hook ended one, and a new object is nobody's ancestor.
        _ = world.set_parent(copy.root, parent);
        Ok(copy.wake(world))
    }
}

/// A copy that counts as inactive, whatever its flag.
#[must_use]
pub(crate) struct DormantCopy {
    root: Entity,
    pub is_active_self: bool,
}

impl DormantCopy {
    fn detach(&self, world: &mut World) {
        // Becoming a root can fail only if a hook has ended it.
        _ = world.set_parent_keeping_world(self.root, None);
    }

    pub fn wake_as_root(self, world: &mut World) -> GameObject {
        self.detach(world);
        self.wake(world)
    }

    fn wake(self, world: &mut World) -> GameObject {
        let runtime = Runtime::of_mut(world);
        let mut ids = runtime.spare_ids.take();
        runtime
            .objects
            .get_mut(&self.root)
            .into_iter()
            .for_each(|it| it.is_active_self = self.is_active_self);
        if !liveness::refresh_flags(world, self.root, &mut ids) {
            let entities =
                tree::subtree(world, self.root, TraversalOrder::ParentsFirst, |_, _| true);
            liveness::mark_all(world, entities);
        }
        liveness::wake_all(world, ids);
        self.root.into()
    }
}

/// What is copied of one object, apart from its entity.
struct CopiedObject {
    name: Option<Arc<str>>,
    is_active_self: bool,
    next_serial: u32,
    /// Each one's id in the original, its switch and its fields.
    behaviours: Vec<(BehaviourId, bool, SourceValue)>,
}

/// `running` gives the fields of a behaviour that is out of its slot.
pub(crate) fn dormant_copy(
    world: &mut World,
    original: Entity,
    running: Option<(BehaviourId, SourceValue)>,
) -> Result<DormantCopy, BehaviourError> {
    runtime::check_alive(world, original)?;
    frame::ensure_installed(world);
    let objects = tree::subtree(world, original, TraversalOrder::ParentsFirst, runtime::is_alive);
    let mut likenesses: Vec<CopiedObject> = objects
        .iter()
        .map(|&it| likeness(world, it, running.as_ref()))
        .collect::<Result<_, _>>()?;
    likenesses[0].name = Some(format!("{}(Clone)", GameObject::from(original).name(world)).into());
    let is_active_self = likenesses[0].is_active_self;

    let copies = copy_entities(world, &objects)?;
    let redirect = |reference: ObjectRef| match copies.get(&GameObject::from(reference).entity()) {
        Some(&copy) => GameObject::from(copy).into(),
        None => reference,
    };
    let mut behaviours = Vec::new();
    for (entity, likeness) in objects.iter().map(|it| copies[it]).zip(&mut likenesses) {
        for (id, is_enabled, values) in &mut likeness.behaviours {
            values.map_references(redirect);
            match (Runtime::of_mut(world).kinds[id.kind].from_value)(values) {
                Ok(value) => behaviours.push((BehaviourId { entity, ..*id }, value, *is_enabled)),
                Err(error) => {
                    world.destroy_recursive(copies[&original]);
                    return Err(error.into());
                }
            }
        }
    }
    for (entity, CopiedObject { name, is_active_self, next_serial, .. }) in
        objects.iter().zip(likenesses)
    {
        if let Some(object) = runtime::adopt(world, copies[entity]) {
            *object =
                ObjectRecord { name, next_serial, ..ObjectRecord::new(is_active_self, false) };
        }
    }
    behaviours
        .into_iter()
        .for_each(|(id, value, is_enabled)| attach::place(world, id, value, is_enabled));
    // The behaviours of a baked template are still data, and so are those of its copy.
    baked::unpack_copies(world, objects.iter().map(|it| copies[it]));
    Runtime::of_mut(world).spare_entities.put(objects);
    Ok(DormantCopy { root: copies[&original], is_active_self })
}

fn likeness(
    world: &World,
    entity: Entity,
    running: Option<&(BehaviourId, SourceValue)>,
) -> Result<CopiedObject, BehaviourError> {
    let object = runtime::object(world, entity);
    let attached = object.iter().flat_map(|it| &it.behaviours).filter(|it| !it.progress.is_doomed);
    let behaviours = attached.map(|attached| {
        let kind = &world.resource::<Runtime>().kinds[attached.id.kind];
        let stored = (kind.column)(world).and_then(|column| column.values(attached.row));
        let given = || running.filter(|(id, _)| *id == attached.id).map(|(_, it)| it.clone());
        let values = stored.or_else(given).ok_or_else(|| {
            let cause =
                format!("the `{}` to be copied is busy further up the call stack", kind.name);
            BehaviourError::new(
                BehaviourErrorKind::Busy,
                format!("{cause}; use `instantiate_self` there, or a prefab"),
            )
        })?;
        Ok((attached.id, attached.progress.is_enabled, values))
    });
    Ok(CopiedObject {
        name: Some(GameObject::from(entity).name(world)).filter(|it| !it.is_empty()).map(Arc::from),
        is_active_self: runtime::is_active_self(world, entity),
        next_serial: object.map_or(0, |object| object.next_serial),
        behaviours: behaviours.collect::<Result<_, BehaviourError>>()?,
    })
}

/// Copies the entities of a subtree and their linked groups, and gives each one's copy.
///
/// The store copies a linked group and redirects the references within it, so for the length of the
/// call the root is given one that lists them all.
fn copy_entities(
    world: &mut World,
    objects: &[Entity],
) -> Result<FastMap<Entity, Entity>, BehaviourError> {
    let root = objects[0];
    let own: Option<LinkedGroup> = world.get(root).ok().cloned();
    if own.is_none() && objects.len() == 1 {
        return Ok(FastMap::from_iter([(
            root,
            world.instantiate(root).map_err(BehaviourError::of_world)?,
        )]));
    }
    let members: Vec<Entity> =
        objects.iter().flat_map(|&it| world.store().linked_group(it)).collect();
    let regroup = |world: &mut World, entity: Entity, group: Option<LinkedGroup>| match group {
        Some(group) => _ = world.add(entity, group),
        None => _ = world.remove::<LinkedGroup>(entity),
    };
    regroup(world, root, Some(members.iter().copied().map(Linked).collect()));
    // A `Clone` or a hook that panics must not leave the original with the borrowed group.
    let put_back = |world: &mut World| regroup(world, root, own.clone());
    let copy = guard::guarded(world, |world| world.instantiate(root), put_back);
    put_back(world);
    let copy = copy.map_err(BehaviourError::of_world)?;
    let copied = world.get::<LinkedGroup>(copy).map_err(BehaviourError::of_world)?;
    let copies: FastMap<Entity, Entity> =
        members.into_iter().zip(copied.iter().map(|it| it.0)).collect();
    let redirected = |own: LinkedGroup| {
        own.iter().filter_map(|it| copies.get(&it.0).copied()).map(Linked).collect()
    };
    regroup(world, copy, own.map(redirected));
    Ok(copies)
}
