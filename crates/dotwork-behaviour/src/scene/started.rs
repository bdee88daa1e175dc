//! A scene after it has started: its objects, edits to it, and its end.

use std::collections::VecDeque;
use std::sync::Arc;

use dotwork_authoring::{
    Aspect, Change, FilePath, ObjectId, ObjectRef, Scene, SceneComponent, SceneComponentId,
    Warnings,
};
use dotwork_ecs::{Entity, IncludeDisabled, IncludePrefabs, With, World};
use dotwork_scene::{SceneMember, Scenes};
use dotwork_transform::LocalTransform;

use crate::baking::find_prefabs;
use crate::runtime::{BehaviourId, Marker, Runtime, destroy};
use crate::{AnyHandle, GameObject};

pub(super) type Everywhere = (IncludeDisabled, IncludePrefabs);

/// Ends the name under which a world knows a scene that was started as game objects.
const NAME_SUFFIX: &str = " as objects";

pub(super) fn name_of(file: &FilePath) -> String {
    format!("{file}{NAME_SUFFIX}")
}

/// A scene that has been started as game objects.
#[derive(Clone, Debug)]
pub struct StartedScene {
    /// Its scene entity.
    pub entity: Entity,
    /// The object for each of [`Scene::objects`], or [`GameObject::NONE`] for one that is baking-only.
    pub objects: Vec<GameObject>,
    /// The prefab files that its behaviours name, and those that theirs do.
    pub prefabs: Vec<FilePath>,
    /// What loading and baking passed over.
    pub warnings: Warnings,
    pub(super) scene: Arc<Scene>,
    /// Of the bytes that it was loaded from.
    pub(super) checksum: u64,
    /// The world's count of restores when it was started.
    pub(super) restores: u64,
}

impl StartedScene {
    /// The scene that it was started from, with the edits that it has [followed](Self::follow).
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// Whether its handles mean the same in `world` as they did. They do not once a restore has gone
    /// back to before it was started, and then [`unload`](Self::unload) and
    /// [`follow`](Self::follow) touch nothing.
    pub fn is_valid_in(&self, world: &World) -> bool {
        world.restore_count() == self.restores
            || self.checksum_of(self.entity, world) == Some(self.checksum)
    }

    /// The checksum of a loaded scene, if that was started from the same file.
    fn checksum_of(&self, scene: Entity, world: &World) -> Option<u64> {
        let status = world.scene_status(scene)?;
        (FilePath::new(Self::file_called(&status.file)?) == *self.scene.file())
            .then_some(status.checksum)
    }

    /// The file that a world's name for a scene stands for, if it was started as game objects.
    #[doc(hidden)]
    pub fn file_called(name: &str) -> Option<&str> {
        name.strip_suffix(NAME_SUFFIX)
    }

    /// Another start of the same file that a save has brought. It knows none of its objects, and is
    /// only good for unloading.
    #[doc(hidden)]
    pub fn rival_in(&self, world: &World) -> Option<Self> {
        let rival = |entity: Entity| {
            let checksum = self.checksum_of(entity, world)?;
            Some(Self { entity, checksum, objects: Vec::new(), ..self.clone() })
        };
        world.scenes().into_iter().find_map(rival)
    }

    /// The game object that a scene object became.
    pub fn object(&self, id: ObjectId) -> GameObject {
        resolve(&self.scene, &self.objects, id.into())
    }

    /// The scene object that a game object came from.
    pub fn source_of(&self, object: GameObject) -> Option<ObjectId> {
        let index = self.objects.iter().position(|&it| it == object && it != GameObject::NONE)?;
        Some(self.scene.objects().get(index)?.id())
    }

    /// Destroys its objects, its subscenes, its prefabs and all copies of those. Objects that were
    /// made with [`GameObject::new`] stay, unless they are children of ones that go.
    pub fn unload(&self, world: &mut World) {
        if !self.is_valid_in(world) {
            return;
        }
        // A scene that starts as objects is all in section 0.
        let members = world.query_filtered::<Entity, (With<Marker>, Everywhere)>();
        let members = members.with_shared_exact(&SceneMember::new(self.entity, 0)).entities();
        let is_ours = |object: GameObject| {
            object.component::<SceneMember>(world).is_some_and(|it| it.scene() == self.entity)
        };
        let mut tops: Vec<GameObject> = members.iter().copied().map(GameObject::from).collect();
        tops.retain(|object| !object.parent(world).is_some_and(is_ours));
        tops.sort_unstable_by_key(|object| object.entity());
        tops.into_iter().for_each(|object| object.destroy(world));
        // A subscene is found through its object, so it must go before that does.
        let objects = self.objects.iter().map(|object| object.entity()).chain(members);
        objects.for_each(|object| _ = world.unload_scene(object));
        if Runtime::of_mut(world).calls == 0 {
            destroy::finish(world);
        }
        world.unload_scene(self.entity);
    }

    /// Applies the difference between `edited` and the scene as it was to the running objects, and
    /// gives the number of changes. All else about them stays as it is.
    ///
    /// That covers names, transforms, active flags, and behaviours' switches and fields, which are
    /// [set](AnyHandle::set_field) one by one. If anything else differs, or a subscene has been moved
    /// or switched on or off, it changes nothing and gives `None`. The scene must then be
    /// [replaced](crate::Behaviours::replace_scene).
    pub fn follow(&mut self, world: &mut World, edited: &Scene) -> Option<usize> {
        let mut changes = edited.changes_since(Some(&self.scene));
        changes.retain(|change| match change.aspect {
            // These follow by themselves, except that a subscene is placed only when it is loaded.
            Aspect::WorldMatrix | Aspect::Active => {
                edited.object(change.object).is_some_and(|object| object.subscene().is_some())
            }
            aspect => aspect != Aspect::Section,
        });
        let is_in_order = edited.objects().iter().map(|it| it.id()).eq(self
            .scene
            .objects()
            .iter()
            .map(|it| it.id()));
        let can_follow = |change: &Change| match change.aspect {
            Aspect::Name | Aspect::Pose | Aspect::ActiveSelf => true,
            _ => self.behaviour_edit(world, edited, change).is_some(),
        };
        if !is_in_order || !self.is_valid_in(world) || !changes.iter().all(can_follow) {
            return None;
        }
        for change in &changes {
            let (object, source) = (self.object(change.object), edited.object(change.object)?);
            match change.aspect {
                _ if !object.is_alive(world) => {}
                Aspect::Name => object.set_name(world, source.name()),
                Aspect::ActiveSelf => object.set_active(world, source.is_active_self()),
                Aspect::Pose => {
                    let pose = source.pose();
                    object.add_component(
                        world,
                        LocalTransform::from_position_rotation(pose.position, pose.rotation),
                    );
                    object.set_local_scale(world, pose.scale);
                }
                _ => {
                    let (handle, old, new) = self.behaviour_edit(world, edited, change)?;
                    self.edit_behaviour(world, handle, old, new);
                }
            }
        }
        if !changes.is_empty() {
            self.scene = Arc::new(edited.clone());
        }
        Some(changes.len())
    }

    /// The behaviour that a change is to, before and after, if it needs no new prefab.
    fn behaviour_edit<'a>(
        &'a self,
        world: &World,
        edited: &'a Scene,
        &Change { object, aspect }: &Change,
    ) -> Option<(AnyHandle, &'a SceneComponent, &'a SceneComponent)> {
        let Aspect::Component(type_name, index) = aspect else { return None };
        let (id, runtime) = (SceneComponentId { object, type_name, index }, Runtime::of(world)?);
        let (old, new) = self.scene.component(id).zip(edited.component(id))?;
        let kind = runtime.kinds.index_of(new.component_type().rust_type())?;
        let mut prefabs = VecDeque::new();
        find_prefabs(new.values(), (runtime.kinds[kind].field_kind)(), &mut prefabs);
        let handle = AnyHandle::new(
            runtime,
            BehaviourId { entity: self.object(object).entity(), kind, serial: index },
        );
        prefabs.iter().all(|file| self.prefabs.contains(file)).then_some((handle, old, new))
    }

    fn edit_behaviour(
        &self,
        world: &mut World,
        handle: AnyHandle,
        old: &SceneComponent,
        new: &SceneComponent,
    ) {
        let fields = new.values().as_table().unwrap_or_default().iter();
        for field in fields.filter(|it| old.values().get(&it.key) != Some(&it.value)) {
            let mut value = field.value.clone();
            value.map_references(|it| resolve(&self.scene, &self.objects, it).into());
            if handle.is_alive(world)
                && let Err(error) = handle.set_field(world, &field.key, value)
            {
                world.report_error(handle.type_name(), error);
            }
        }
        if old.is_enabled() != new.is_enabled() && handle.is_alive(world) {
            handle.set_enabled(world, new.is_enabled());
        }
    }
}

/// The game object for a reference within `scene`, whose objects became `objects`.
pub(super) fn resolve(
    scene: &Scene,
    objects: &[impl Into<GameObject> + Copy],
    reference: ObjectRef,
) -> GameObject {
    let found = reference.id().and_then(|id| objects.get(scene.index_of(id)?));
    found.map_or(GameObject::NONE, |&object| object.into())
}
