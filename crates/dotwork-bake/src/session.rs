//! One scene file's baking world, and the passes over it.
//!
//! A pass runs bakers, works out transforms and assembles entities, for the scene and then for each
//! prefab that is asked for. Then come baking systems and linked groups.

use std::collections::VecDeque;
use std::sync::Arc;

use dotwork_authoring::{
    Change, FilePath, Object, ObjectId, Scene, SceneMode, SourceErrorKind, SourceLocation, Warnings,
};
use dotwork_ecs::World;
use dotwork_scene::{NamedBlob, Section};
use dotwork_storage::{ComponentId, Entity, Linked, LinkedGroup, OrderedMap, OrderedSet, Store};

use crate::baking_world::BakingWorld;
use crate::handles::BakingEntities;
use crate::unit::BakeUnit;
use crate::{BakeError, Bakery, BakingOnly, Step};

pub(crate) struct BakeSession {
    pub(crate) baking: BakingWorld,
    scene: BakeUnit,
    prefabs: OrderedMap<FilePath, PrefabUnit>,
    baking_only_tag: ComponentId,
    /// The types that never reach the output.
    pub(crate) stripped: Vec<ComponentId>,
    /// A prefab has come, gone or been read again since this was last cleared.
    pub(crate) has_new_prefabs: bool,
}

struct PrefabUnit {
    unit: BakeUnit,
    scene: Arc<Scene>,
    needs_linking: bool,
}

impl BakeSession {
    /// A session in which all of `scene` is yet to be baked.
    pub(crate) fn new(bakery: &Bakery, origin: &FilePath, scene: &Scene) -> Self {
        let mut world = World::new();
        world.ignore_setups();
        if let Some(scheduler) = &bakery.scheduler {
            world.set_scheduler(scheduler.clone());
        }
        bakery.systems.iter().for_each(|add| add(&mut world));
        let store = world.store_mut();
        let stripped = bakery.baking_only.iter().map(|register| register(store)).collect();
        let baking_only_tag = store.register::<BakingOnly>();
        let baking = BakingWorld {
            bakery: bakery.clone(),
            world,
            handles: BakingEntities::default(),
            context: bakery.loader().clone().with_top_file(origin).context(),
            origin: origin.clone(),
            files: OrderedSet::new(),
            touched: Vec::new(),
            bakers_run: 0,
            warnings: Warnings::default(),
        };
        let mut session = Self {
            baking,
            scene: BakeUnit::default(),
            prefabs: OrderedMap::new(),
            baking_only_tag,
            stripped,
            has_new_prefabs: false,
        };
        session.note_changes(&scene.changes_since(None));
        session
    }

    /// A session in which `scene` has been baked for [`Bakery::bake_objects`].
    pub(crate) fn of_objects(bakery: &Bakery, scene: &Scene) -> Result<Self, BakeError> {
        let mut session = Self::new(bakery, scene.file(), scene);
        session.scene.keeps_all = true;
        session.pass(scene)?;
        for (object, index) in scene.objects().iter().zip(0..) {
            let (primary, additional) = session.entities_of(object.id());
            for entity in primary.into_iter().chain(additional).collect::<Vec<Entity>>() {
                let mark = crate::BakedObject { index, is_additional: Some(entity) != primary };
                session.baking.world.add(entity, mark)?;
                session.baking.world.remove::<Section>(entity);
            }
        }
        Ok(session)
    }

    pub(crate) fn store(&self) -> &Store {
        self.baking.world.store()
    }

    pub(crate) fn note_changes(&mut self, changes: &[Change]) {
        self.scene.note_changes(changes, &self.baking.bakery);
    }

    pub(crate) fn note_file(&mut self, file: &FilePath) {
        self.baking.context.forget(file);
        self.scene.note_file(file);
        self.prefabs.values_mut().for_each(|prefab| prefab.unit.note_file(file));
    }

    /// Brings the baking world up to date with `scene`, whose changes must all have been noted.
    pub(crate) fn pass(&mut self, scene: &Scene) -> Result<(), BakeError> {
        let has_scripts = self.baking.bakery.whole_mark.is_some() && !self.scene.keeps_all;
        self.scene.rerun(scene, &mut self.baking)?;
        let is_whole = has_scripts && scene.mode() == SceneMode::Objects;
        build_unit(&mut self.scene, scene, is_whole, &mut self.baking)?;
        self.bake_prefabs(scene.objects().len())?;
        self.baking.bakery.report(scene.file(), Step::Writing, 0, 0);
        self.run_systems().map_err(|error| {
            error.located(&SourceLocation::new(scene.file(), Default::default()))
        })?;
        self.link_prefabs()
    }

    /// Prefabs may ask for each other, so what is wanted is found afresh from the scene.
    fn bake_prefabs(&mut self, mut objects: usize) -> Result<(), BakeError> {
        let mut pending: VecDeque<FilePath> = self.scene.wanted_prefabs.keys().cloned().collect();
        let mut whole: OrderedSet<FilePath> = self.scene.whole_prefabs.keys().cloned().collect();
        let mut wanted = OrderedSet::new();
        while let Some(file) = pending.pop_front() {
            if !wanted.insert(file.clone()) {
                continue;
            }
            let scene = self.baking.context.prefab(&file);
            self.baking.take_files_read();
            let scene = scene?;
            objects += scene.objects().len();
            check_size(objects as u64, &file, &self.baking.bakery)?;
            let old = self.prefabs.get(&file).map(|prefab| prefab.scene.clone());
            let new = || PrefabUnit {
                unit: BakeUnit::for_prefab(&file),
                scene: scene.clone(),
                needs_linking: true,
            };
            let prefab = self.prefabs.entry(file.clone()).or_insert_with(new);
            if !old.as_ref().is_some_and(|old| Arc::ptr_eq(old, &scene)) {
                prefab.unit.note_changes(&scene.changes_since(old.as_deref()), &self.baking.bakery);
                self.baking.warnings.merge(scene.warnings());
                (prefab.scene, self.has_new_prefabs) = (scene, true);
            }
            prefab.unit.rerun(&prefab.scene, &mut self.baking)?;
            pending.extend(prefab.unit.wanted_prefabs.keys().cloned());
            whole.extend(prefab.unit.whole_prefabs.keys().cloned());
        }
        // Only when all bakers have run is it known which prefabs are wanted whole.
        for (file, prefab) in self.prefabs.iter_mut().filter(|(file, _)| wanted.contains(*file)) {
            let (touched, is_whole) = (self.baking.touched.len(), whole.contains(file));
            let result = build_unit(&mut prefab.unit, &prefab.scene, is_whole, &mut self.baking);
            prefab.needs_linking |= self.baking.touched.len() > touched;
            result?;
        }
        if wanted.len() < self.prefabs.len() {
            (self.has_new_prefabs, self.scene.assets.has_changed) = (true, true);
            self.prefabs.retain(|file, _| wanted.contains(file));
            let handles = &self.baking.handles;
            let prefab_of = |entity: Entity| handles.owner(entity)?.prefab.as_ref();
            let is_unwanted =
                |entity: &Entity| prefab_of(*entity).is_some_and(|file| !wanted.contains(file));
            let unwanted: Vec<Entity> = handles.all.iter().copied().filter(is_unwanted).collect();
            unwanted.into_iter().try_for_each(|entity| self.baking.retire(entity))?;
        }
        Ok(())
    }

    fn run_systems(&mut self) -> Result<(), BakeError> {
        let BakingWorld { bakery, world, handles, touched, .. } = &mut self.baking;
        if bakery.systems.is_empty() {
            return Ok(());
        }
        // They may write anywhere.
        touched.clone_from(&handles.all);
        self.prefabs.values_mut().for_each(|prefab| prefab.needs_linking = true);
        world
            .update(0.0)
            .map_err(|error| BakeError::new(format!("a baking system failed {error}")))?;

        let store = world.store_mut();
        if handles.all.iter().any(|&entity| store.locate(entity).is_err()) {
            let cause = "a baking system destroyed an entity that a baker made".to_owned();
            return Err(BakeError::of_kind(
                SourceErrorKind::Unsupported,
                cause,
                "add `BakingOnly` to it instead",
            ));
        }
        let temporary: Vec<ComponentId> =
            bakery.temporary.iter().map(|register| register(store)).collect();
        let (chunks, temporary) = (store.chunks_in_order(), store.type_set(&temporary));
        store.remove_from_chunks(&chunks, temporary);
        Ok(())
    }

    fn link_prefabs(&mut self) -> Result<(), BakeError> {
        let unlinked = self.prefabs.iter().filter(|(_, prefab)| prefab.needs_linking);
        let groups: Vec<(Option<Entity>, LinkedGroup)> = unlinked
            .map(|(file, prefab)| {
                let root = self.baking.handles.find(Some(file), prefab.scene.objects()[0].id());
                (root, self.output_of(&prefab.unit, prefab.scene.objects()).map(Linked).collect())
            })
            .collect();
        for (root, group) in groups.into_iter().filter_map(|(root, group)| Some((root?, group))) {
            self.baking.world.store_mut().add(root, group)?;
            self.baking.touched.push(root);
        }
        self.prefabs.values_mut().for_each(|prefab| prefab.needs_linking = false);
        Ok(())
    }

    /// Whether an entity of the baking world is part of the baked scene.
    pub(crate) fn is_output(&self, entity: Entity) -> bool {
        self.baking.handles.owner(entity).is_some()
            && !self.store().has(entity, self.baking_only_tag)
    }

    pub(crate) fn section_of(&self, entity: Entity) -> u32 {
        let store = self.store();
        let has_one = store.find::<Section>().is_some_and(|section| store.has(entity, section));
        if has_one { store.get::<Section>(entity).map_or(0, |section| section.0) } else { 0 }
    }

    fn output_of(&self, unit: &BakeUnit, objects: &[Object]) -> impl Iterator<Item = Entity> {
        let entities = objects.iter().flat_map(move |object| {
            let primary = self.baking.handles.find(unit.prefab.as_ref(), object.id());
            primary.into_iter().chain(unit.additional_of(object.id()).map(|(entity, _)| entity))
        });
        entities.filter(|&entity| self.is_output(entity))
    }

    /// The entity of a scene object, if it is in the output, and its additional entities that are.
    pub(crate) fn entities_of(
        &self,
        object: ObjectId,
    ) -> (Option<Entity>, impl Iterator<Item = Entity>) {
        let additional = self.scene.additional_of(object).map(|(entity, _)| entity);
        let primary =
            self.baking.handles.find(None, object).filter(|&entity| self.is_output(entity));
        (primary, additional.filter(|&entity| self.is_output(entity)))
    }

    /// The scene and then its prefabs, in order of path.
    fn units<'a>(&'a self, scene: &'a Scene) -> impl Iterator<Item = (&'a BakeUnit, &'a Scene)> {
        let prefabs = self.prefabs.values().map(|prefab| (&prefab.unit, &*prefab.scene));
        [(&self.scene, scene)].into_iter().chain(prefabs)
    }

    /// The entities of the baked scene, in an order that does not depend on earlier passes.
    pub(crate) fn output(&self, scene: &Scene) -> Vec<Entity> {
        self.units(scene).flat_map(|(unit, scene)| self.output_of(unit, scene.objects())).collect()
    }

    pub(crate) fn objects<'a>(&'a self, scene: &'a Scene) -> impl Iterator<Item = &'a Object> {
        self.units(scene).flat_map(|(_, scene)| scene.objects())
    }

    /// The assets that its bakers use, with repeats.
    pub(crate) fn assets(&self) -> impl Iterator<Item = &NamedBlob> {
        let prefabs = self.prefabs.values().map(|prefab| &prefab.unit);
        [&self.scene].into_iter().chain(prefabs).flat_map(|unit| unit.assets.iter())
    }

    /// Whether an asset may have come or gone since the last call.
    pub(crate) fn take_asset_changes(&mut self) -> bool {
        let prefabs = self.prefabs.values_mut().map(|prefab| &mut prefab.unit);
        let units = [&mut self.scene].into_iter().chain(prefabs);
        units.fold(false, |any, unit| std::mem::take(&mut unit.assets.has_changed) | any)
    }

    pub(crate) fn object_count(&self, scene: &Scene) -> u64 {
        self.units(scene).map(|(_, scene)| scene.objects().len() as u64).sum()
    }

    pub(crate) fn add_warnings(&self, scene: &Scene, warnings: &mut Warnings) {
        self.units(scene).for_each(|(unit, scene)| unit.add_warnings(scene, warnings));
    }

    /// Warns that a reference in a component of `entity` will load as null.
    pub(crate) fn warn_of_cut(
        &self,
        scene: &Scene,
        entity: Entity,
        component: &str,
        target: Entity,
        warnings: &mut Warnings,
    ) {
        let owner = self.baking.handles.owner(entity);
        let object = owner.and_then(|owner| match &owner.prefab {
            Some(file) => self.prefabs.get(file)?.scene.object(owner.object),
            None => scene.object(owner.object),
        });
        let message = if self.is_output(target) {
            let (from, to) = (self.section_of(entity), self.section_of(target));
            format!(
                "`{component}` refers from section {from} into section {to}, so the reference will \
                 load as null; move its target to section 0, or put both in one section"
            )
        } else {
            format!(
                "`{component}` refers to an entity that is not in the baked scene, so the reference will load as null"
            )
        };
        warnings.add(message, object.map(|object| object.location().clone()).unwrap_or_default());
    }
}

/// Makes the entities of a unit whose bakers have run.
fn build_unit(
    unit: &mut BakeUnit,
    scene: &Scene,
    is_whole: bool,
    baking: &mut BakingWorld,
) -> Result<(), BakeError> {
    unit.set_whole(is_whole, scene);
    unit.place(scene);
    unit.assemble(scene, baking)
}

/// Refuses `file` if it brings the objects of a bake to more than the limit.
pub(crate) fn check_size(objects: u64, file: &FilePath, bakery: &Bakery) -> Result<(), BakeError> {
    let limit = bakery.loader().limits().objects;
    if objects <= limit {
        return Ok(());
    }
    let cause = format!("with `{file}`, the scene passes the limit of {limit} objects");
    Err(BakeError::of_kind(SourceErrorKind::Limit, cause, "split the scene, or raise the limit"))
}
