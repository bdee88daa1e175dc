//! The bookkeeping for one scene or prefab: what each run of a baker read and wrote, and what is
//! out of date.
//!
//! Work is crossed off only once it has succeeded, so a pass that fails is finished by a later one.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::hash::Hash;

use dotwork_authoring::{Aspect, Change, FilePath, ObjectId, Scene, SceneComponentId, Warnings};
use dotwork_storage::{ColdSort, Entity, FastMap, OrderedMap};

use crate::assets::UsedAssets;
use crate::baking_world::BakingWorld;
use crate::placement::TransformPlacement;
use crate::run::{BakerRun, BakerRunId};
use crate::usage::UsageCounts;
use crate::{BakeError, Baker, Bakery, SceneObject, Step, TransformUsage};

/// What is known of one object.
#[derive(Default)]
pub(crate) struct ObjectBakeState {
    /// In the order of their ids.
    pub(crate) runs: Vec<BakerRun>,
    pub(crate) requests: UsageCounts,
    /// The requests that `placement` was worked out from.
    pub(crate) placed_usage: TransformUsage,
    pub(crate) placement: TransformPlacement,
    /// How many of its children are placed as its children.
    pub(crate) followers: usize,
    /// The object among whose followers it is counted.
    pub(crate) leader: Option<ObjectId>,
    /// Whether it is waiting to be placed.
    pub(crate) is_queued: bool,
}

#[derive(Default)]
pub(crate) struct BakeUnit {
    /// The prefab's file, or `None` for the scene.
    pub(crate) prefab: Option<FilePath>,
    /// Every object gets an entity that can move, whether or not a baker asks.
    pub(crate) keeps_all: bool,
    /// All its objects are kept as they were authored. Those of a scene then count as whole.
    pub(crate) is_whole: bool,
    pub(crate) records: FastMap<ObjectId, ObjectBakeState>,
    readers: Dependents<Change>,
    file_readers: Dependents<FilePath>,
    /// How many runs ask for each prefab.
    pub(crate) wanted_prefabs: OrderedMap<FilePath, usize>,
    pub(crate) assets: UsedAssets,
    /// How many of those want it whole.
    pub(crate) whole_prefabs: OrderedMap<FilePath, usize>,
    stale: Vec<BakerRunId>,
    /// Objects whose requests may have changed.
    pub(crate) requested: Vec<ObjectId>,
    /// Objects whose place in the hierarchy has changed.
    pub(crate) moved: Vec<ObjectId>,
    /// Objects whose entities must be put together again.
    pub(crate) dirty: Vec<ObjectId>,
    /// Additional entities of runs that were undone.
    pub(crate) dropped: Vec<Entity>,
}

/// The runs that depend on each thing.
struct Dependents<K>(FastMap<K, BTreeSet<BakerRunId>>);

impl<K> Default for Dependents<K> {
    fn default() -> Self {
        Self(FastMap::default())
    }
}

impl<K: Clone + Eq + Hash> Dependents<K> {
    fn add(&mut self, keys: &[K], run: BakerRunId) {
        for key in keys {
            self.0.entry(key.clone()).or_default().insert(run);
        }
    }

    fn remove(&mut self, keys: &[K], run: BakerRunId) {
        for key in keys {
            if self.0.get_mut(key).is_some_and(|runs| runs.remove(&run) && runs.is_empty()) {
                self.0.remove(key);
            }
        }
    }

    fn of(&self, key: &K) -> impl Iterator<Item = &BakerRunId> {
        self.0.get(key).into_iter().flatten()
    }
}

impl BakeUnit {
    pub(crate) fn for_prefab(file: &FilePath) -> Self {
        Self { prefab: Some(file.clone()), ..Self::default() }
    }

    pub(crate) fn note_changes(&mut self, changes: &[Change], bakery: &Bakery) {
        for change @ &Change { object, aspect } in changes {
            self.stale.extend(self.readers.of(change));
            if let Aspect::Component(type_name, index) = aspect {
                let component = SceneComponentId { object, type_name, index };
                let bakers = 0..bakery.bakers_of(type_name).len();
                self.stale.extend(bakers.map(|baker| BakerRunId { component, baker }));
                continue;
            }
            let has_moved = matches!(aspect, Aspect::Parent | Aspect::Section | Aspect::Subscene);
            if has_moved && self.moved.last() != Some(&object) {
                self.moved.push(object);
            }
            if self.dirty.last() != Some(&object) {
                self.dirty.push(object);
            }
        }
    }

    pub(crate) fn set_whole(&mut self, is_whole: bool, scene: &Scene) {
        if std::mem::replace(&mut self.is_whole, is_whole) != is_whole {
            self.moved.extend(scene.objects().iter().map(|object| object.id()));
            self.dirty.extend(scene.objects().iter().map(|object| object.id()));
        }
    }

    pub(crate) fn note_file(&mut self, file: &FilePath) {
        self.stale.extend(self.file_readers.of(file));
    }

    /// Undoes each run that is out of date and, if its component is there and on, makes it again.
    pub(crate) fn rerun(
        &mut self,
        scene: &Scene,
        baking: &mut BakingWorld,
    ) -> Result<(), BakeError> {
        // Last in the list is first in the scene, so the error reported is the topmost.
        self.stale.cold_sort_by_cached_key(|&id| {
            std::cmp::Reverse((scene.index_of(id.component.object), id))
        });
        self.stale.dedup();
        let total = self.stale.len();
        while let Some(&id) = self.stale.last() {
            self.undo(id);
            if let Some(run) = self.run(id, scene, baking)? {
                self.keep(run);
            }
            self.stale.pop();
            baking.bakery.report(scene.file(), Step::Baking, total - self.stale.len(), total);
        }
        Ok(())
    }

    fn run(
        &self,
        id: BakerRunId,
        scene: &Scene,
        baking: &mut BakingWorld,
    ) -> Result<Option<BakerRun>, BakeError> {
        let is_for_script = baking.bakery.bakers_of(id.component.type_name)[id.baker].is_for_script;
        let component = (scene.component(id.component)).filter(|component| {
            if is_for_script { !self.keeps_all } else { component.is_enabled() }
        });
        let Some((component, index)) = component.zip(scene.index_of(id.component.object)) else {
            return Ok(None);
        };
        let (outputs, additional, requests, prefabs, warnings, reads, files) = Default::default();
        let mut run = BakerRun {
            id,
            outputs,
            additional,
            requests,
            prefabs,
            warnings,
            whole_prefabs: Vec::new(),
            appends: Vec::new(),
            placed_warnings: None,
            reads,
            files,
            assets: Vec::new(),
        };
        let reads = RefCell::default();
        baking.take_files_read();
        let mut baker = Baker {
            object: SceneObject { scene, index, reads: &reads },
            prefab: self.prefab.as_ref(),
            origin: &baking.origin,
            store: baking.world.store_mut(),
            handles: &mut baking.handles,
            context: &mut baking.context,
            run: &mut run,
        };
        let result =
            (baking.bakery.bakers_of(id.component.type_name)[id.baker].bake)(component, &mut baker);
        let findings = baker.context.take_findings();
        findings.warnings.iter().for_each(|warnings| baker.merge_warnings(warnings));
        run.assets = findings.assets;
        (run.reads, run.files) = (reads.into_inner(), baking.take_files_read());
        baking.bakers_run += 1;
        run.warnings.iter().for_each(|it| baking.warnings.add(it, component.location().clone()));
        run.placed_warnings.iter().for_each(|it| baking.warnings.merge(it));
        result.map(|()| Some(run)).map_err(|error| {
            error
                .while_baking(id.component.type_name, &scene.objects()[index])
                .located(component.location())
        })
    }

    fn keep(&mut self, run: BakerRun) {
        self.readers.add(&run.reads, run.id);
        self.file_readers.add(&run.files, run.id);
        run.assets.iter().for_each(|asset| self.assets.add(asset));
        self.count_requests(&run, 1);
        let runs = &mut self.records.entry(run.id.component.object).or_default().runs;
        runs.reserve_exact(1);
        runs.insert(runs.partition_point(|other| other.id < run.id), run);
    }

    fn undo(&mut self, id: BakerRunId) {
        let Some(ObjectBakeState { runs, .. }) = self.records.get_mut(&id.component.object) else {
            return;
        };
        let Ok(place) = runs.binary_search_by_key(&id, |run| run.id) else { return };
        let run = runs.remove(place);
        self.readers.remove(&run.reads, id);
        self.file_readers.remove(&run.files, id);
        run.assets.iter().for_each(|asset| self.assets.remove(asset));
        self.count_requests(&run, -1);
        self.dropped.extend(run.additional.iter().map(|&(entity, _)| entity));
    }

    fn count_requests(&mut self, run: &BakerRun, step: i32) {
        self.dirty.push(run.id.component.object);
        for &(object, usage) in &run.requests {
            self.records.entry(object).or_default().requests.count(usage, step);
            self.requested.push(object);
        }
        count_files(&mut self.wanted_prefabs, &run.prefabs, step);
        count_files(&mut self.whole_prefabs, &run.whole_prefabs, step);
    }

    pub(crate) fn runs_of(&self, object: ObjectId) -> &[BakerRun] {
        self.records.get(&object).map_or(&[], |record| &record.runs)
    }

    /// The additional entities of one object.
    pub(crate) fn additional_of(
        &self,
        object: ObjectId,
    ) -> impl Iterator<Item = (Entity, TransformUsage)> {
        self.runs_of(object).iter().flat_map(|run| run.additional.iter().copied())
    }

    pub(crate) fn add_warnings(&self, scene: &Scene, warnings: &mut Warnings) {
        warnings.merge(scene.warnings());
        for run in scene.objects().iter().flat_map(|object| self.runs_of(object.id())) {
            for (message, component) in
                run.warnings.iter().zip(scene.component(run.id.component).iter().cycle())
            {
                warnings.add(message, component.location().clone());
            }
            run.placed_warnings.iter().for_each(|it| warnings.merge(it));
        }
    }
}

/// Adds `step` to the count of each file, and forgets those that reach zero.
fn count_files(counts: &mut OrderedMap<FilePath, usize>, files: &[FilePath], step: i32) {
    for file in files {
        let count = counts.entry(file.clone()).or_default();
        *count = count.saturating_add_signed(step as isize);
        if *count == 0 {
            counts.remove(file);
        }
    }
}
