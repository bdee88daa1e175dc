//! Keeps every copy of a live scene's sources in one world up to date.

use std::sync::Arc;

use dotwork_authoring::{FilePath, ObjectId, SourceLocation};
use dotwork_ecs::{Entity, World};
use dotwork_scene::{LoadOptions, SceneMember, Scenes};
use dotwork_storage::OrderedMap;
use dotwork_transform::LocalTransform;

use super::LiveSource;
use super::assets::LiveAssets;
use super::copies::{SceneCopy, SharedCopies};
use super::difference::SubsceneChange;
use super::key::{self, BakedEntityKey};
use super::mirror::{CopyPatcher, destroy_copy};
use super::patch::Patch;
use super::source::LiveSources;
use crate::BakeError;

/// A live scene's hold on the world that it patches.
pub(super) struct WorldPatcher {
    /// The live scene's own file.
    file: FilePath,
    copies: SharedCopies,
    slot: u32,
    /// Keeps the slot reserved.
    _token: Arc<()>,
    /// The world's count of restores when it was last searched for copies that cannot be patched.
    restores_seen: u64,
    has_warned: bool,
    pub(super) assets: LiveAssets,
}

impl WorldPatcher {
    pub(super) fn new(file: &FilePath, world: &mut World) -> Self {
        let copies = SharedCopies::of(world);
        let (slot, _token) = copies.lock().reserve_slot(file);
        let restores_seen = world.restore_count();
        let assets = LiveAssets::default();
        Self { file: file.clone(), copies, slot, _token, restores_seen, has_warned: false, assets }
    }

    pub(super) fn number_of(&self, file: &FilePath) -> u64 {
        key::source_number(&self.file, self.slot, file)
    }

    fn files_by_number<'a>(&self, sources: &'a LiveSources) -> OrderedMap<u64, &'a FilePath> {
        sources.keys().map(|file| (self.number_of(file), file)).collect()
    }

    /// Whether the first live scene of `file` has loaded it into `world`.
    pub(super) fn has_any_copy(file: &FilePath, world: &mut World) -> bool {
        let source = key::source_number(file, 0, file);
        SharedCopies::of(world).lock().all.values().any(|copy| copy.state.source == source)
    }

    /// Whether the world has a copy of the scene that patches can reach.
    fn has_copy(&self) -> bool {
        let source = self.number_of(&self.file);
        self.copies.lock().all.values().any(|copy| copy.state.source == source)
    }

    /// Leaves the copies that the world has to themselves from now on.
    pub(super) fn forget_copies(&self, sources: &LiveSources) {
        let (files, mut copies) = (self.files_by_number(sources), self.copies.lock());
        copies.all.retain(|_, copy| !files.contains_key(&copy.state.source));
        copies.note_change();
    }

    /// Has the next patch compare every entity of every copy.
    pub(super) fn compare_all(&mut self) {
        self.assets.expect_old_versions();
        self.copies.lock().all.values_mut().for_each(|copy| copy.compares_all = true);
    }

    /// Brings `world` up to date, if it is the one that this follows.
    pub(super) fn synchronize(
        &mut self,
        sources: &mut LiveSources,
        world: &mut World,
        patch: &mut Patch,
    ) -> Result<(), BakeError> {
        if !self.copies.belongs_to(world) {
            return Ok(());
        }
        for source in sources.values() {
            source.published.register_types(world.store_mut())?;
        }
        self.hand_out_changes(sources);
        let files = self.files_by_number(sources);

        // Patching an outer scene can load, move or remove inner ones.
        loop {
            self.adopt_empty_copies(sources, world);
            let mut holders = Vec::new();
            let scenes: Vec<Entity> = self.copies.lock().all.keys().copied().collect();
            for scene in scenes {
                let source = self.copies.lock().all.get(&scene).map(|copy| copy.state.source);
                if let Some(&file) = source.and_then(|source| files.get(&source)) {
                    let mirror = CopyPatcher { copies: &self.copies, scene, file };
                    update(&mirror, &sources[file], world, patch, &mut holders)?;
                }
            }
            if holders.is_empty() {
                break;
            }
            holders.into_iter().try_for_each(|it| self.follow(it, sources, world, patch))?;
        }
        patch.assets_replaced = self.assets.synchronize(&self.file, sources, world)?;
        self.warn_of_foreign_copy(world, patch);
        Ok(())
    }

    fn hand_out_changes(&self, sources: &mut LiveSources) {
        let mut copies = self.copies.lock();
        for (file, source) in sources.iter_mut().filter(|(_, it)| !it.published.changed.is_empty())
        {
            let (number, changed) =
                (self.number_of(file), std::mem::take(&mut source.published.changed));
            for copy in copies.all.values_mut().filter(|copy| copy.state.source == number) {
                copy.pending.extend(changed.iter().map(|&(key, _)| key));
            }
            for (key, old) in changed.into_iter().filter_map(|(key, old)| Some((key, old?))) {
                source.history.note_change(key, old, copies.epoch);
            }
        }
    }

    /// A source that had no entities when it was provided has no labels to announce its copies.
    fn adopt_empty_copies(&self, sources: &LiveSources, world: &World) {
        for (file, source) in sources {
            if !source.history.provided.as_ref().is_some_and(|provided| provided.is_empty()) {
                continue;
            }
            let subscene = (*file != self.file).then(|| source.session.baking.name_of(file));
            let mut copies = self.copies.lock();
            for (scene, offset) in loaded_copies(world, &self.file, subscene.as_deref()) {
                if !copies.all.contains_key(&scene) {
                    copies.all.insert(scene, SceneCopy::new(self.number_of(file), offset, true));
                    copies.note_change();
                }
            }
        }
    }

    /// Says so, once, if a save has brought a copy of the scene that has no links.
    fn warn_of_foreign_copy(&mut self, world: &World, patch: &mut Patch) {
        let restores = world.restore_count();
        if std::mem::replace(&mut self.restores_seen, restores) == restores {
            return;
        }
        let is_foreign = !self.has_copy() && !loaded_copies(world, &self.file, None).is_empty();
        if !std::mem::replace(&mut self.has_warned, is_foreign) && is_foreign {
            let message = "the restored world has this scene from a run that was not live, so \
                           edits do not reach it; load the scene again to follow them";
            patch.warnings.add(message, SourceLocation::new(&self.file, Default::default()));
        }
    }

    /// Makes a subscene follow what has happened to the entity that stands for it.
    fn follow(
        &self,
        holder: SubsceneChange,
        sources: &LiveSources,
        world: &mut World,
        patch: &mut Patch,
    ) -> Result<(), BakeError> {
        match holder {
            SubsceneChange::Moved(scene, name, offset) => {
                let mut copies = self.copies.lock();
                // One that is still on its way will arrive where its entity was when it was asked for.
                if let Some(status) = world.scene_status(scene) {
                    copies.streamed(
                        scene,
                        self.number_of(&self.file.sibling(&name)),
                        status.offset,
                    );
                }
                if let Some(copy) = copies.all.get_mut(&scene) {
                    (copy.state.offset, copy.compares_all) = (offset, true);
                    copies.note_change();
                }
            }
            SubsceneChange::Closed(scene) => {
                let mut inner = Vec::new();
                if let Some(copy) = self.copies.remove(scene) {
                    destroy_copy(copy, world, patch, &mut inner);
                }
                inner.into_iter().try_for_each(|it| self.follow(it, sources, world, patch))?;
                world.unload_scene(scene);
            }
            SubsceneChange::Opened(scene, name, offset) => {
                let file = self.file.sibling(&name);
                let Some(source) = sources.get(&file).filter(|_| world.contains(scene)) else {
                    return Ok(());
                };
                // Only a scene that the loader knows can lead it to the provided bytes.
                let outer = world.get::<SceneMember>(scene).map(|it| it.scene());
                let is_reachable = outer.is_ok_and(|outer| world.scene_status(outer).is_some());
                if source.history.provided.is_some() && is_reachable {
                    world.load_sections(scene, LoadOptions::new().blocking())?;
                } else {
                    let mut copies = self.copies.lock();
                    copies.all.insert(scene, SceneCopy::new(self.number_of(&file), offset, false));
                    copies.note_change();
                }
            }
        }
        Ok(())
    }

    pub(super) fn entity_of(&self, file: &FilePath, object: ObjectId) -> Option<Entity> {
        let (source, copies) = (self.number_of(file), self.copies.lock());
        let mut of_file = copies.all.values().filter(|copy| copy.state.source == source);
        of_file.find_map(|copy| copy.running(BakedEntityKey::of_object(object)))
    }

    pub(super) fn object_of<'a>(
        &self,
        sources: &'a LiveSources,
        entity: Entity,
    ) -> Option<(&'a FilePath, ObjectId)> {
        let (files, copies) = (self.files_by_number(sources), self.copies.lock());
        copies.all.values().find_map(|copy| {
            let (key, &file) = (copy.key_of(entity)?, files.get(&copy.state.source)?);
            let source = &sources[file];
            let baked = source.published.entities.get(&key)?.baked;
            let owner = source.session.baking.handles.owner(baked)?;
            owner.prefab.is_none().then_some((file, owner.object))
        })
    }
}

/// Brings one copy up to date, or forgets it if it has been unloaded.
fn update(
    mirror: &CopyPatcher<'_>,
    source: &LiveSource,
    world: &mut World,
    patch: &mut Patch,
    holders: &mut Vec<SubsceneChange>,
) -> Result<(), BakeError> {
    let (scene, mut copies) = (mirror.scene, mirror.copies.lock());
    let Some(copy) = copies.all.get_mut(&scene) else { return Ok(()) };
    if copy.is_standing(world, scene) {
        let Some(plan) = copy.plan(scene, &source.published.entities, &source.history, world)
        else {
            return Ok(());
        };
        copies.note_change();
        drop(copies);
        // Links may trade places in one edit, so their repairs wait for all of it.
        return Ok(world.hold_repairs(|world| mirror.apply(plan, world, patch, holders))?);
    }
    if copy.is_streamed() {
        copies.all.remove(&scene);
        copies.note_change();
    } else {
        // The loader does not know this copy, and so has left its entities behind.
        holders.push(SubsceneChange::Closed(scene));
    }
    Ok(())
}

/// The scene entity and offset of each loaded instance of `file`, or of a subscene inside it.
fn loaded_copies(
    world: &World,
    file: &FilePath,
    subscene: Option<&str>,
) -> Vec<(Entity, LocalTransform)> {
    let name = subscene.map_or(file.to_string(), |name| format!("{name} (in {file})"));
    let loaded = |scene: Entity| {
        let status = world.scene_status(scene)?;
        let is_ours = FilePath::new(&status.file) == FilePath::new(&name);
        (is_ours && !status.loaded_sections.is_empty()).then_some((scene, status.offset))
    };
    world.scenes().into_iter().filter_map(loaded).collect()
}
