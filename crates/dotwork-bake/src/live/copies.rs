//! The record of which running entity stands for which baked one.
//!
//! A restore winds back the handles that a world gives out, so this record is part of the world's
//! saves and snapshots, and goes back with them. The world and its live scenes share it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use dotwork_authoring::FilePath;
use dotwork_ecs::{Blob, BoxError, Data, Entity, Loaded, World};
use dotwork_scene::{SceneMember, Scenes};
use dotwork_storage::{FastMap, OrderedMap, OrderedSet};
use dotwork_transform::LocalTransform;

use super::key::{BakedEntityKey, Fingerprint};
use super::label::{self, LiveLabel};
use super::snapshot::BakedEntity;

const NAME: &str = "dotwork:local/live scenes";

/// A running entity, and what it was last given.
#[derive(Data, Clone)]
pub(super) struct RunningEntity {
    pub(super) running: Entity,
    pub(super) section: u32,
    /// Where its scene's origin was.
    pub(super) offset: LocalTransform,
    pub(super) fingerprint: Fingerprint,
    /// It has been loaded from the provided bytes, and no patch has looked at it yet.
    pub(super) is_new: bool,
    /// The values that the fingerprint stands for. Saves and labels do not have them.
    #[data(skip)]
    pub(super) given: Option<Arc<BakedEntity>>,
}

/// The part of a [`SceneCopy`] that is saved.
#[derive(Data, Clone, Default)]
pub(super) struct CopyState {
    /// See [`source_number`](super::key::source_number).
    pub(super) source: u64,
    /// Where its origin should be.
    pub(super) offset: LocalTransform,
    /// Where the scene loader puts it, or `None` if a patch made it and the loader does not know it.
    pub(super) loader_offset: Option<LocalTransform>,
    /// A link to an entity that the game has destroyed stays, so that it is not made again.
    pub(super) links: BTreeMap<BakedEntityKey, RunningEntity>,
    /// The sections that were loaded at the last patch.
    pub(super) loaded: Vec<u32>,
    /// The sections of which entities have arrived since a patch last brought them up to date.
    pub(super) arrived: OrderedSet<u32>,
    /// Entities that arrived although an edit had already moved them to a loaded section.
    pub(super) duplicates: Vec<Entity>,
    /// A patch has created an entity, so a section that arrives may refer to its predecessor.
    pub(super) has_replacements: bool,
}

/// One copy of a source in the running world.
pub(super) struct SceneCopy {
    pub(super) state: CopyState,
    /// The links, from the other end.
    keys: FastMap<Entity, BakedEntityKey>,
    /// The baked entities to compare at the next patch.
    pub(super) pending: Vec<BakedEntityKey>,
    pub(super) compares_all: bool,
}

impl SceneCopy {
    pub(super) fn new(source: u64, offset: LocalTransform, is_streamed: bool) -> Self {
        let loader_offset = is_streamed.then_some(offset);
        Self::from_state(CopyState { source, offset, loader_offset, ..CopyState::default() })
    }

    fn from_state(state: CopyState) -> Self {
        let keys = state.links.iter().map(|(&key, link)| (link.running, key)).collect();
        Self { state, keys, pending: Vec::new(), compares_all: true }
    }

    pub(super) fn is_streamed(&self) -> bool {
        self.state.loader_offset.is_some()
    }

    pub(super) fn is_standing(&self, world: &World, scene: Entity) -> bool {
        world.contains(scene) && (!self.is_streamed() || world.scene_status(scene).is_some())
    }

    pub(super) fn running(&self, key: BakedEntityKey) -> Option<Entity> {
        self.state.links.get(&key).map(|link| link.running)
    }

    pub(super) fn key_of(&self, running: Entity) -> Option<BakedEntityKey> {
        self.keys.get(&running).copied()
    }

    pub(super) fn link(&mut self, key: BakedEntityKey, link: RunningEntity) {
        let running = link.running;
        if let Some(old) = self.state.links.insert(key, link) {
            self.keys.remove(&old.running);
        }
        self.keys.insert(running, key);
    }

    pub(super) fn unlink(&mut self, key: BakedEntityKey) {
        if let Some(old) = self.state.links.remove(&key) {
            self.keys.remove(&old.running);
        }
    }
}

#[derive(Default)]
pub(super) struct SceneCopies {
    /// By scene entity.
    pub(super) all: OrderedMap<Entity, SceneCopy>,
    /// Their saved states. Snapshots share it until [`note_change`](Self::note_change) is called.
    saved: Option<SavedCopies>,
    /// How often the record has been captured or restored.
    pub(super) epoch: u64,
    /// The file and slot of each live scene that follows this world, while that exists.
    followers: Vec<(FilePath, u32, Weak<()>)>,
    /// The number of copies at which those that have been unloaded are next looked for.
    sweep_at: usize,
}

type SavedCopies = Blob<Vec<(Entity, CopyState)>>;

impl SceneCopies {
    /// Must follow every change to a [`CopyState`].
    pub(super) fn note_change(&mut self) {
        self.saved = None;
    }

    /// Reserves the first slot that no other live scene of `file` has, until the token is dropped.
    pub(super) fn reserve_slot(&mut self, file: &FilePath) -> (u32, Arc<()>) {
        self.followers.retain(|(.., token)| token.strong_count() > 0);
        let is_taken = |slot: u32| self.followers.iter().any(|it| (&it.0, it.1) == (file, slot));
        let (slot, token) = ((0..).find(|&slot| !is_taken(slot)).unwrap_or(0), Arc::new(()));
        self.followers.push((file.clone(), slot, Arc::downgrade(&token)));
        (slot, token)
    }

    /// The copy of a scene that the loader puts at `offset`, which is added if need be.
    pub(super) fn streamed(
        &mut self,
        scene: Entity,
        source: u64,
        offset: LocalTransform,
    ) -> &mut SceneCopy {
        let new = || SceneCopy::new(source, offset, true);
        let copy = self.all.entry(scene).or_insert_with(new);
        // A subscene that is loaded again is placed afresh.
        if (copy.state.source, copy.state.loader_offset) != (source, Some(offset)) {
            *copy = new();
        }
        copy
    }

    /// Links entities that have arrived in the scene `scene`.
    fn adopt(&mut self, scene: Entity, arrivals: &[(Entity, LiveLabel)], world: &World) {
        let offset = world.scene_status(scene).map_or(LocalTransform::IDENTITY, |it| it.offset);
        let copy = self.streamed(scene, arrivals[0].1.source, offset);
        for (running, LiveLabel { key, fingerprint, .. }) in arrivals.iter().cloned() {
            let section = world.get::<SceneMember>(running).map_or(0, SceneMember::section);
            copy.state.arrived.insert(section);
            if copy.running(key).is_some_and(|twin| world.contains(twin)) {
                copy.state.duplicates.push(running);
            } else {
                let link = RunningEntity {
                    running,
                    section,
                    offset,
                    fingerprint,
                    is_new: true,
                    given: None,
                };
                copy.link(key, link);
            }
        }
        self.note_change();
    }
}

/// A world's [`SceneCopies`]. It is never locked while a hook runs, since a hook may load or save.
#[derive(Clone, Default)]
pub(super) struct SharedCopies(Arc<Mutex<SceneCopies>>);

impl SharedCopies {
    /// The record of `world`, which is set up on first use.
    pub(super) fn of(world: &mut World) -> Self {
        if world.try_resource::<Self>().is_none() {
            world.insert_resource(Self::default());
            world.persist(NAME, capture, restore);
            world.on_load(NAME, adopt_arrivals);
        }
        world.resource::<Self>().clone()
    }

    pub(super) fn belongs_to(&self, world: &World) -> bool {
        world.try_resource::<Self>().is_some_and(|other| Arc::ptr_eq(&self.0, &other.0))
    }

    pub(super) fn remove(&self, scene: Entity) -> Option<SceneCopy> {
        let mut copies = self.lock();
        copies.all.remove(&scene).inspect(|_| copies.note_change())
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, SceneCopies> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn capture(world: &World) -> Result<Option<SavedCopies>, BoxError> {
    let SceneCopies { all, saved, epoch, .. } = &mut *world.resource::<SharedCopies>().lock();
    *epoch += 1;
    let save = || Blob::new(all.iter().map(|(&scene, copy)| (scene, copy.state.clone())).collect());
    Ok((!all.is_empty()).then(|| saved.get_or_insert_with(save).clone()))
}

fn restore(world: &mut World, saved: Option<SavedCopies>) {
    let mut copies = world.resource::<SharedCopies>().lock();
    copies.epoch += 1;
    // Most rollbacks cross no edit, and then cost nothing here.
    if saved.is_none() || saved != copies.saved {
        let states = saved.iter().flat_map(|saved| saved.iter().cloned());
        copies.all = states.map(|(scene, state)| (scene, SceneCopy::from_state(state))).collect();
        copies.saved = saved;
    }
}

fn adopt_arrivals(world: &mut World, loaded: Loaded<'_>) {
    let Loaded::Scene(entities) = loaded else { return };
    let arrivals = label::take(world.store_mut(), entities);
    let mut copies = world.resource::<SharedCopies>().lock();
    let scene_of = |entity: Entity| world.get::<SceneMember>(entity).ok().map(SceneMember::scene);
    for run in arrivals.chunk_by(|a, b| scene_of(a.0) == scene_of(b.0)) {
        if let Some(scene) = scene_of(run[0].0) {
            copies.adopt(scene, run, world);
        }
    }
    // Patches drop the copies that have been unloaded, but a world can outlive its live scenes.
    if copies.all.len() > copies.sweep_at {
        copies.all.retain(|&scene, copy| !copy.is_streamed() || copy.is_standing(world, scene));
        copies.sweep_at = 2 * copies.all.len();
        copies.note_change();
    }
}
