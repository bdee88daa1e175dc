//! Keeps a session's game objects in step with their sources.
//!
//! A restore can take the world back to before an edit, or to before the scene was started again. So
//! each edit leaves a stamp in the world's saved state, and the stamp says which version of the
//! started scene the world has.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicBool, Ordering};

use dotwork_authoring::{FilePath, ObjectId, Scene};
use dotwork_bake::{BakeError, Bakery, LiveScene, Patch};
use dotwork_behaviour::{Behaviours, StartedScene};
use dotwork_ecs::{BoxError, World};

/// How many versions are kept for saves and snapshots to go back to. Each has a copy of the scene.
const MOST_VERSIONS: usize = 16;

/// The resource that holds the stamp.
#[derive(Default)]
struct EditStamp {
    /// It is 0 before the first edit, and then saves have no such part.
    value: u64,
    is_captured: AtomicBool,
}

fn capture_stamp(world: &World) -> Result<Option<u64>, BoxError> {
    let stamp = world.resource::<EditStamp>();
    stamp.is_captured.store(true, Ordering::Relaxed);
    Ok(Some(stamp.value).filter(|&value| value != 0))
}

fn restore_stamp(world: &mut World, value: Option<u64>) {
    world.insert_resource(EditStamp { value: value.unwrap_or(0), is_captured: true.into() });
}

fn stamp_of(world: &World) -> u64 {
    world.try_resource::<EditStamp>().map_or(0, |stamp| stamp.value)
}

struct StartedVersion {
    stamp: u64,
    started: StartedScene,
    /// See [`ObjectScene::file_changes`].
    file_changes: u64,
}

pub(super) struct ObjectScene {
    behaviours: Behaviours,
    bakery: Bakery,
    /// Oldest first. There is at least one.
    versions: Vec<StartedVersion>,
    /// The stamp of the version that is known to agree with the sources.
    checked: Option<u64>,
    /// How often a prefab or a subscene has changed, which running objects cannot follow.
    file_changes: u64,
}

impl ObjectScene {
    pub(super) fn start(
        world: &mut World,
        behaviours: &Behaviours,
        bakery: &Bakery,
        scene: &Scene,
    ) -> Result<Self, BakeError> {
        let started = behaviours.start_scene(world, bakery, scene)?;
        world.insert_resource(EditStamp::default());
        world.persist("dotwork:local/live objects", capture_stamp, restore_stamp);
        let (behaviours, bakery) = (behaviours.clone(), bakery.clone());
        let versions = vec![StartedVersion { stamp: 0, started, file_changes: 0 }];
        Ok(Self { behaviours, bakery, versions, checked: Some(0), file_changes: 0 })
    }

    /// Starts `scene` in another world, which is the one to keep in step from now on.
    pub(super) fn restart(&mut self, world: &mut World, scene: &Scene) -> Result<(), BakeError> {
        *self = Self::start(world, &self.behaviours, &self.bakery, scene)?;
        Ok(())
    }

    /// Says that the sources may be about to change.
    pub(super) fn expect_edits(&mut self) {
        self.checked = None;
    }

    /// The scene as it was last started or edited.
    pub(super) fn latest(&self) -> &StartedScene {
        &self.versions[self.versions.len() - 1].started
    }

    /// The scene as `world` has it, unless that is from a save that this session knows nothing of.
    pub(super) fn started(&self, world: &World) -> Option<&StartedScene> {
        Some(&self.versions[self.version_in(world)?].started)
    }

    fn version_in(&self, world: &World) -> Option<usize> {
        let stamp = stamp_of(world);
        self.versions.iter().rposition(|it| it.stamp == stamp && it.started.is_valid_in(world))
    }

    /// `live` was never loaded into the world, so patching with it only reads and checks the sources.
    pub(super) fn patch(
        &mut self,
        world: &mut World,
        live: &mut LiveScene,
        changed: &[FilePath],
    ) -> Result<Patch, BakeError> {
        let own = live.source().document().scene().file();
        self.checked = self.checked.filter(|_| changed.is_empty());
        self.file_changes += u64::from(changed.iter().any(|file| file != own));
        let mut patch = live.patch(world)?;
        // After an error it is not tried again until something changes.
        if self.checked.replace(stamp_of(world)) == Some(stamp_of(world)) {
            return Ok(patch);
        }
        let scene = live.source().document().scene();
        let known = self.version_in(world);
        let old = &self.versions[known.unwrap_or(self.versions.len() - 1)];
        let has_same_files = old.file_changes == self.file_changes;
        if has_same_files && is_same(scene, old.started.scene()) {
            return Ok(patch);
        }
        // What an unknown save holds cannot be compared with anything, so an edit replaces it.
        let started = known.map(|_| old.started.clone()).or_else(|| old.started.rival_in(world));
        let Some(mut started) = started else { return Ok(patch) };
        let can_follow = has_same_files && known.is_some();
        match can_follow.then(|| started.follow(world, scene)).flatten() {
            Some(changes) => patch.changed = changes,
            None => {
                patch.destroyed = started.objects.len();
                started = self.behaviours.replace_scene(world, &self.bakery, scene, &started)?;
                patch.created = started.objects.len();
            }
        }
        let stamp = next_stamp(stamp_of(world), old.started.scene(), &started);
        let replaced = world.insert_resource(EditStamp { value: stamp, is_captured: false.into() });
        let can_return = replaced.is_some_and(|old| old.is_captured.into_inner());
        // The first version stays for saves from other runs, which have no stamp.
        if let Some(known) = known.filter(|&known| known > 0 && !can_return) {
            self.versions.remove(known);
        } else if self.versions.len() == MOST_VERSIONS {
            self.versions.remove(MOST_VERSIONS / 2);
        }
        self.versions.push(StartedVersion { stamp, started, file_changes: self.file_changes });
        self.checked = Some(stamp);
        Ok(patch)
    }
}

fn is_same(a: &Scene, b: &Scene) -> bool {
    let [first, second] = [a, b].map(|scene| scene.objects().iter().map(|object| object.id()));
    first.eq(second) && a.changes_since(Some(b)).is_empty()
}

/// A digest of the last stamp, the edit and the objects' handles, so that no other version of this
/// run or another has it.
fn next_stamp(last: u64, before: &Scene, after: &StartedScene) -> u64 {
    let mut hasher = DefaultHasher::new();
    (last, after.entity, &after.objects).hash(&mut hasher);
    let changes = after.scene().changes_since(Some(before));
    changes.hash(&mut hasher);
    let mut edited: Vec<ObjectId> = changes.iter().map(|change| change.object).collect();
    edited.dedup();
    for object in edited.into_iter().filter_map(|id| after.scene().object(id)) {
        let components = object.components().iter().map(|it| (it.is_enabled(), it.values()));
        let content = (object.name(), object.pose(), object.is_active_self());
        format!("{content:?} {:?}", components.collect::<Vec<_>>()).hash(&mut hasher);
    }
    hasher.finish().max(1)
}
