//! Starts an authoring scene as game objects.
//!
//! The scene is baked with an entity for every object, which is how cameras, meshes, colliders and
//! subscenes take effect. That is loaded, and the behaviours are put on it. Each prefab that a
//! behaviour names goes the same way and becomes a template. All that can be refused is tried before
//! the first callback.

mod started;

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::iter;
use std::sync::Arc;

use dotwork_authoring::{
    FilePath, Object as SceneObject, Scene, SceneComponent, SourceError, SourceErrorKind, Warnings,
};
use dotwork_bake::{BakeError, BakedObject, Bakery};
use dotwork_ecs::{Entity, Linked, LinkedGroup, Prefab, Shared, World};
use dotwork_scene::{LoadOptions, Name, SceneMember, Scenes};
use dotwork_transform::{Hierarchy, LocalToWorld};
use started::Everywhere;
pub use started::StartedScene;

use crate::baking::{check_unique, find_prefabs};
use crate::runtime::deliver::run_startups;
use crate::runtime::{
    self, BehaviourId, BehaviourType, BoxedBehaviour, ObjectRecord, Runtime, attach, liveness,
};
use crate::{Behaviours, GameObject, Startup};

impl Behaviours {
    /// Loads a scene file with the bakery's loader and these types, and [starts](Self::start_scene) it.
    pub fn start(
        &self,
        world: &mut World,
        bakery: &Bakery,
        file: impl Into<FilePath>,
    ) -> Result<StartedScene, BakeError> {
        self.start_scene(world, bakery, &self.extend(bakery)?.loader().load(file)?)
    }

    /// [Installs](Self::install) these types and starts a scene as game objects, whatever its `mode`.
    /// Its loader must have had these types, as [`add_bakers`](Self::add_bakers) sees to.
    ///
    /// Behaviours get their serialized fields, and components that have bakers take effect on their
    /// objects' entities. Awake, OnEnable, OnValidate and the start-up functions are called before
    /// this returns; Start is called in the next frame. After an error, the world has no part of it.
    pub fn start_scene(
        &self,
        world: &mut World,
        bakery: &Bakery,
        scene: &Scene,
    ) -> Result<StartedScene, BakeError> {
        self.start_in_place_of(world, bakery, scene, None)
    }

    /// Destroys what is left of `old` and [starts](Self::start_scene) `scene`, as when the level
    /// changes. If the new one cannot be read or baked, the old one goes on.
    ///
    /// Called from a callback, it leaves the old behaviours' OnDestroy until the phase is over.
    pub fn replace_scene(
        &self,
        world: &mut World,
        bakery: &Bakery,
        scene: &Scene,
        old: &StartedScene,
    ) -> Result<StartedScene, BakeError> {
        self.start_in_place_of(world, bakery, scene, Some(old))
    }

    fn start_in_place_of(
        &self,
        world: &mut World,
        bakery: &Bakery,
        scene: &Scene,
        old: Option<&StartedScene>,
    ) -> Result<StartedScene, BakeError> {
        let mut work = ScenePreparation::new(self, bakery, scene.file())?;
        let bytes = work.bake(scene)?;
        let prefabs = work.bake_prefabs()?;
        let prefab_files = prefabs.iter().map(|(prefab, _)| prefab.file().clone()).collect();
        self.install(world);
        old.into_iter().for_each(|old| old.unload(world));
        run_startups(world, Startup::BeforeScene);
        let loaded = LoadedObjects::new(world, scene, bytes, &work.kinds)?;
        let (entity, objects) =
            (loaded.entity, loaded.objects.iter().map(|&it| it.into()).collect());
        let checksum = world.scene_status(entity).map_or(0, |status| status.checksum);
        let restores = world.restore_count();
        install_prefabs(world, prefabs, &work.kinds, Some(entity))
            .inspect_err(|_| _ = world.unload_scene(entity))?;
        let ids = loaded.populate(world, scene, false);
        liveness::wake_and_validate(world, ids.clone(), &ids);
        run_startups(world, Startup::AfterScene);
        let (warnings, scene) = (work.warnings, Arc::new(scene.clone()));
        Ok(StartedScene {
            entity,
            objects,
            prefabs: prefab_files,
            warnings,
            scene,
            checksum,
            restores,
        })
    }

    /// Loads a prefab file as a template for [`GameObject::instantiate`]. It belongs to no scene.
    /// The prefabs that a scene's behaviours name are loaded with that scene.
    pub fn load_prefab(
        &self,
        world: &mut World,
        bakery: &Bakery,
        file: impl Into<FilePath>,
    ) -> Result<GameObject, BakeError> {
        let file = file.into();
        let mut work = ScenePreparation::new(self, bakery, &file)?;
        work.wanted.push_back(file);
        let prefabs = work.bake_prefabs()?;
        self.install(world);
        Ok(install_prefabs(world, prefabs, &work.kinds, None)?[0].into())
    }

    fn extend(&self, bakery: &Bakery) -> Result<Bakery, BakeError> {
        let mut bakery = bakery.clone();
        self.add_bakers(&mut bakery).map(|()| bakery)
    }
}

/// The part that touches no world.
struct ScenePreparation {
    bakery: Bakery,
    kinds: Vec<BehaviourType>,
    wanted: VecDeque<FilePath>,
    warnings: Warnings,
}

impl ScenePreparation {
    fn new(
        behaviours: &Behaviours,
        bakery: &Bakery,
        top_file: &FilePath,
    ) -> Result<Self, BakeError> {
        let (mut bakery, kinds) = (behaviours.extend(bakery)?, behaviours.all_kinds());
        *bakery.loader_mut() = bakery.loader().clone().with_top_file(top_file);
        Ok(Self { bakery, kinds, wanted: VecDeque::new(), warnings: Warnings::default() })
    }

    fn bake(&mut self, scene: &Scene) -> Result<Vec<u8>, BakeError> {
        for object in scene.objects() {
            for (kind, component) in behaviours_of(object, &self.kinds) {
                check_unique(&kind, component, || object.name())?;
                find_prefabs(component.values(), (kind.field_kind)(), &mut self.wanted);
            }
        }
        let baked = self.bakery.bake_objects(scene)?;
        self.warnings.merge(baked.warnings());
        Ok(baked.into_bytes())
    }

    /// Prefabs may name each other, and themselves.
    fn bake_prefabs(&mut self) -> Result<Vec<(Arc<Scene>, Vec<u8>)>, BakeError> {
        let (mut context, mut seen, mut baked) =
            (self.bakery.loader().context(), BTreeSet::new(), Vec::new());
        let mut room = self.bakery.loader().limits().objects;
        while let Some(file) = self.wanted.pop_front() {
            if !seen.insert(file.clone()) {
                continue;
            }
            let prefab = context.prefab(&file)?;
            room = room.checked_sub(prefab.objects().len() as u64).ok_or_else(|| {
                SourceError::new(
                    SourceErrorKind::Limit,
                    "with this one, the scene's prefabs pass the limit on objects",
                )
                .with_remedy("name fewer, or raise the limit")
                .in_file(&file)
            })?;
            if let Some(holder) = prefab.objects().iter().find(|object| object.subscene().is_some())
            {
                let cause = "a prefab that behaviours instantiate cannot hold a subscene";
                let error = SourceError::new(SourceErrorKind::Unsupported, cause)
                    .with_remedy("move it to the scene");
                return Err(error.located(holder.location()).into());
            }
            let read = context.take_files_read();
            self.bakery.loader().warn_of_outside_files(&file, &read, &mut self.warnings);
            let bytes = self.bake(&prefab)?;
            baked.push((prefab, bytes));
        }
        Ok(baked)
    }
}

fn behaviours_of<'a>(
    object: &'a SceneObject,
    kinds: &'a [BehaviourType],
) -> impl Iterator<Item = (BehaviourType, &'a SceneComponent)> {
    object.components().iter().filter_map(|component| {
        let rust_type = component.component_type().rust_type();
        kinds.iter().find(|kind| kind.rust_type == rust_type).map(|&kind| (kind, component))
    })
}

/// A scene whose entities are in the world, and whose behaviours are yet to be put on them.
struct LoadedObjects {
    entity: Entity,
    /// By their places in the scene. That of a baking-only object is null.
    objects: Vec<Entity>,
    /// Each object's behaviours, with their switches.
    behaviours: Vec<Vec<(BehaviourType, u32, BoxedBehaviour, bool)>>,
}

impl LoadedObjects {
    fn new(
        world: &mut World,
        scene: &Scene,
        bytes: Vec<u8>,
        kinds: &[BehaviourType],
    ) -> Result<Self, BakeError> {
        // It stays provided for the sake of subscenes that load later.
        let name = started::name_of(scene.file());
        world.provide_scene(&name, bytes);
        let entity = world.load_scene_with(&name, LoadOptions::new().blocking().new_instance())?;
        if scene.objects().iter().all(|object| object.subscene().is_none()) {
            world.withdraw_scene(&name);
        }
        let objects = claim_entities(world, scene.objects().len());
        let read = |(kind, component): (BehaviourType, &SceneComponent)| {
            let mut values = component.values().clone();
            values.map_references(|it| started::resolve(scene, &objects, it).into());
            let value =
                (kind.from_value)(&values).map_err(|it| it.located(component.location()))?;
            Ok((kind, component.id().index, value, component.is_enabled()))
        };
        let behaviours =
            scene.objects().iter().map(|it| behaviours_of(it, kinds).map(read).collect());
        let behaviours = behaviours
            .collect::<Result<_, SourceError>>()
            .inspect_err(|_| _ = world.unload_scene(entity))?;
        Ok(Self { entity, objects, behaviours })
    }

    /// Makes game objects of the entities. Gives their behaviours, none of which has been called.
    fn populate(self, world: &mut World, scene: &Scene, is_prefab: bool) -> Vec<BehaviourId> {
        let mut ids = Vec::new();
        for ((object, &entity), behaviours) in
            scene.objects().iter().zip(&self.objects).zip(self.behaviours)
        {
            let Some(record) = runtime::adopt(world, entity) else { continue };
            *record = ObjectRecord {
                name: is_prefab.then(|| object.name().into()),
                next_serial: behaviours.len() as u32,
                ..ObjectRecord::new(object.is_active_self(), object.is_active() && !is_prefab)
            };
            // A baker may have asked for no transform or no parent, but a game object has both.
            if !world.has::<LocalToWorld>(entity) {
                _ = world.add(entity, LocalToWorld(object.world_matrix()));
            }
            attach::ensure_transform(world, entity);
            let parent = object.parent_index().map(|index| self.objects[index]);
            _ = world.set_parent_keeping_world(entity, parent);
            if is_prefab {
                for member in world.store().linked_group(entity) {
                    _ = world.add(member, Prefab);
                }
                world.remove::<Name>(entity);
                liveness::mark(world, entity);
            }
            let mut coming: Vec<TypeId> =
                behaviours.iter().map(|(kind, ..)| kind.rust_type).collect();
            for (kind, serial, value, is_enabled) in behaviours {
                attach::add_required(world, entity, kind, &mut coming, &mut ids);
                let id = BehaviourId {
                    entity,
                    kind: Runtime::of_mut(world).kinds.register(kind),
                    serial,
                };
                attach::place(world, id, value, is_enabled);
                ids.push(id);
            }
        }
        ids
    }
}

/// Finds the entity of each object of the scene that was just loaded, and links to it the others
/// that its bakers made, so that they share its fate.
fn claim_entities(world: &mut World, count: usize) -> Vec<Entity> {
    let mut marked: Vec<(Entity, BakedObject)> = Vec::new();
    world
        .query_filtered::<(Entity, &BakedObject), Everywhere>()
        .for_each(|(entity, &mark)| marked.push((entity, mark)));
    let (mut objects, mut extras) =
        (vec![Entity::NULL; count], BTreeMap::<usize, Vec<Entity>>::new());
    for &(entity, mark) in &marked {
        match mark.is_additional {
            true => extras.entry(mark.index as usize).or_default().push(entity),
            false => objects[mark.index as usize] = entity,
        }
    }
    world.remove_all::<BakedObject>(
        &marked.iter().map(|&(entity, _)| entity).collect::<Vec<Entity>>(),
    );
    for (index, extras) in extras {
        let group: LinkedGroup = iter::once(objects[index]).chain(extras).map(Linked).collect();
        _ = world.add(objects[index], group);
    }
    objects
}

/// Makes templates of baked prefabs, as members of the scene `owner`. Gives their roots.
fn install_prefabs(
    world: &mut World,
    prefabs: Vec<(Arc<Scene>, Vec<u8>)>,
    kinds: &[BehaviourType],
    owner: Option<Entity>,
) -> Result<Vec<Entity>, BakeError> {
    let mut loaded: Vec<(Arc<Scene>, LoadedObjects)> = Vec::new();
    for (prefab, bytes) in prefabs {
        let undo =
            |world: &mut World| loaded.iter().for_each(|(_, it)| _ = world.unload_scene(it.entity));
        let next = LoadedObjects::new(world, &prefab, bytes, kinds).inspect_err(|_| undo(world))?;
        loaded.push((prefab, next));
    }
    let scenes: BTreeSet<Entity> = loaded.iter().map(|(_, it)| it.entity).collect();
    let mut members: Vec<Entity> = Vec::new();
    let mut all = world.query_filtered::<(Entity, Shared<SceneMember>), Everywhere>();
    all.for_each_slice(|(entities, member)| {
        if scenes.contains(&member.scene()) {
            members.extend(entities);
        }
    });
    match owner {
        Some(owner) => world.set_shared_all(&members, SceneMember::new(owner, 0)),
        None => world.remove_all::<SceneMember>(&members),
    };
    let roots = loaded.into_iter().map(|(prefab, loaded)| {
        let root = loaded.objects[0];
        world.unload_scene(loaded.entity);
        loaded.populate(world, &prefab, true);
        runtime::edit_templates(world, prefab.file(), |known| known.push(root));
        root
    });
    Ok(roots.collect())
}
