//! Finds how one copy of a source differs from what has been baked, and records that it will be
//! brought up to date. No hook runs here.

use std::mem;
use std::sync::Arc;

use dotwork_ecs::{ComponentType, Disabled, Entity, Prefab, World};
use dotwork_scene::{SceneStatus, Scenes, Subscene};
use dotwork_storage::{ColdSort, Error, Value, Values};
use dotwork_transform::{LocalToWorld, LocalTransform, Parent, math};
use glam::Mat4;

use super::copies::{RunningEntity, SceneCopy};
use super::history::PatchHistory;
use super::key::BakedEntityKey;
use super::snapshot::{BakedComponent, BakedEntities, BakedEntity};

/// What a patch has to do to one copy.
#[derive(Default)]
pub(super) struct PatchPlan {
    /// Entities to destroy because the copy has them twice.
    pub(super) duplicates: Vec<Entity>,
    pub(super) differences: Vec<EntityPatch>,
    /// Entities that have arrived, and may refer to entities that patches have replaced.
    pub(super) to_reconnect: Vec<(Entity, PlacedEntity)>,
}

/// One entity's part in a patch.
pub(super) struct EntityPatch {
    pub(super) running: Entity,
    pub(super) old: Option<PlacedEntity>,
    pub(super) new: Option<PlacedEntity>,
}

/// A baked entity in a scene whose origin is at `offset`.
#[derive(Clone)]
pub(super) struct PlacedEntity {
    pub(super) snapshot: Arc<BakedEntity>,
    pub(super) offset: LocalTransform,
}

/// What a patch did to an entity that stands for a subscene.
pub(super) enum SubsceneChange {
    Opened(Entity, String, LocalTransform),
    Moved(Entity, String, LocalTransform),
    Closed(Entity),
}

/// Which sections of a copy are in the world. One that the loader does not know has them all.
struct LoadedSections(Option<SceneStatus>);

impl LoadedSections {
    /// The section of the file that `section` comes and goes with. One that an edit has made is
    /// not in the file, and goes with section 0.
    fn in_file(&self, section: u32) -> u32 {
        let is_in_file = |status: &SceneStatus| status.sections.binary_search(&section).is_ok();
        if self.0.as_ref().is_some_and(is_in_file) { section } else { 0 }
    }

    fn is_loaded(&self, section: u32) -> bool {
        let section = self.in_file(section);
        self.0.as_ref().is_none_or(|status| status.loaded_sections.binary_search(&section).is_ok())
    }
}

impl SceneCopy {
    /// Compares the pending entities, creates the new ones so that others can refer to them, and
    /// updates the links. It gives `None` if it has changed nothing.
    pub(super) fn plan(
        &mut self,
        scene: Entity,
        published: &BakedEntities,
        history: &PatchHistory,
        world: &mut World,
    ) -> Option<PatchPlan> {
        let sections = LoadedSections(world.scene_status(scene).filter(|_| self.is_streamed()));
        let has_streamed = self.note_streaming(&sections, world);
        let mut plan =
            PatchPlan { duplicates: mem::take(&mut self.state.duplicates), ..PatchPlan::default() };
        for key in self.take_pending(published) {
            let new = published.get(&key).filter(|new| sections.is_loaded(new.section));
            let new =
                new.map(|it| PlacedEntity { snapshot: it.clone(), offset: self.state.offset });
            // An entity of a section that is only partly there can be moved out of it.
            let link = self.state.links.get(&key).filter(|link| {
                sections.is_loaded(link.section) || new.is_some() && world.contains(link.running)
            });
            let running = match (link, &new) {
                (Some(link), _) => link.running,
                (None, Some(_)) => world.store_mut().spawn(()),
                (None, None) => continue,
            };
            let old = link.map(|link| last_given(link, key, published, history, world));
            if link.is_some_and(|link| link.is_new) && self.state.has_replacements {
                plan.to_reconnect.extend(new.clone().map(|new| (running, new)));
            }
            self.state.has_replacements |= old.is_none();
            match &new {
                Some(new) => self.link(key, new.link(running)),
                None => self.unlink(key),
            }
            let is_same = |(old, new): (&PlacedEntity, &PlacedEntity)| {
                old.offset == new.offset
                    && (Arc::ptr_eq(&old.snapshot, &new.snapshot) || old.snapshot == new.snapshot)
            };
            if !old.as_ref().zip(new.as_ref()).is_some_and(is_same) {
                plan.differences.push(EntityPatch { running, old, new });
            }
        }
        let is_idle = plan.duplicates.is_empty()
            && plan.differences.is_empty()
            && plan.to_reconnect.is_empty();
        (has_streamed || !is_idle).then_some(plan)
    }

    /// Takes in the sections that have come and gone, and gives whether there were any.
    fn note_streaming(&mut self, sections: &LoadedSections, world: &World) -> bool {
        let Some(SceneStatus { loaded_sections, .. }) = &sections.0 else { return false };
        let before = mem::replace(&mut self.state.loaded, loaded_sections.clone());
        let mut complete = self.state.arrived.take_all(|&section| sections.is_loaded(section));
        complete
            .extend(loaded_sections.iter().copied().filter(|it| before.binary_search(it).is_err()));
        if !complete.is_empty() {
            // What was in these sections before they were unloaded is gone, and may be made again.
            let gone = self.state.links.iter().filter(|(_, link)| {
                complete.contains(&sections.in_file(link.section))
                    && !link.is_new
                    && !world.contains(link.running)
            });
            let gone: Vec<BakedEntityKey> = gone.map(|(&key, _)| key).collect();
            gone.into_iter().for_each(|key| self.unlink(key));
            self.compares_all = true;
        }
        !complete.is_empty() || before != *loaded_sections
    }

    /// The keys to compare, each once, in the order in which their entities were first baked.
    fn take_pending(&mut self, published: &BakedEntities) -> Vec<BakedEntityKey> {
        let mut pending = mem::take(&mut self.pending);
        if mem::take(&mut self.compares_all) {
            pending.extend(self.state.links.keys().filter(|key| !published.contains_key(key)));
            pending.extend(published.keys());
        }
        pending.cold_sort_by_cached_key(|key| (published.get(key).map(|it| it.baked), *key));
        pending.dedup();
        pending
    }
}

/// What the entity of `link` was last given.
fn last_given(
    link: &RunningEntity,
    key: BakedEntityKey,
    published: &BakedEntities,
    history: &PatchHistory,
    world: &World,
) -> PlacedEntity {
    let current = published.get(&key);
    let known = (link.given.as_ref())
        .or(current.filter(|current| current.fingerprint == link.fingerprint))
        .or_else(|| history.find(key, &link.fingerprint));
    let snapshot = match known {
        Some(known) if known.section == link.section => known.clone(),
        _ => {
            let (like, running) = (known.or(current), (world.store(), link.running));
            let like = like.map(|like| &**like);
            Arc::new(BakedEntity::reconstruct(&link.fingerprint, link.section, like, running))
        }
    };
    PlacedEntity { snapshot, offset: link.offset }
}

impl PlacedEntity {
    fn link(&self, running: Entity) -> RunningEntity {
        RunningEntity {
            running,
            section: self.snapshot.section,
            offset: self.offset,
            fingerprint: self.snapshot.fingerprint.clone(),
            is_new: false,
            given: Some(self.snapshot.clone()),
        }
    }

    /// A component as loading would give it, but for its references.
    pub(super) fn values(&self, part: &BakedComponent) -> Result<Values, Error> {
        let values = part.values()?;
        if self.offset == LocalTransform::IDENTITY || self.snapshot.part::<Prefab>().is_some() {
            return Ok(values);
        }
        match (values.as_slice::<LocalTransform>(), values.as_slice::<LocalToWorld>()) {
            (Some([local]), _) if self.snapshot.part::<Parent>().is_none() => {
                Values::from_vec(&part.info, vec![self.offset.compose(local)])
            }
            (_, Some([world])) => {
                Values::from_vec(&part.info, vec![LocalToWorld(self.placed(world.0))])
            }
            _ => Ok(values),
        }
    }

    fn placed(&self, world: Mat4) -> Mat4 {
        math::mul_matrices(&self.offset.to_matrix(), &world)
    }

    /// The same value as [`values`](Self::values), field by field.
    pub(super) fn tree(&self, part: &BakedComponent) -> Result<Value, Error> {
        let encoded = self.values(part)?.to_encoded()?;
        Value::decode(part.info.require_shape()?, &mut encoded.decoder())
            .map_err(|cause| Error::BadData { component: part.info.name().clone(), cause })
    }

    /// Where the subscene that it stands for has its origin.
    fn origin_of_subscene(&self) -> LocalTransform {
        let world = self.snapshot.get::<LocalToWorld>();
        world.map_or(self.offset, |world| LocalTransform::from_matrix(self.placed(world.0)))
    }
}

impl EntityPatch {
    pub(super) fn changes<T: ComponentType>(&self) -> bool {
        let [old, new] =
            [&self.old, &self.new].map(|it| it.as_ref().and_then(|it| it.snapshot.part::<T>()));
        old != new
    }

    pub(super) fn add_holders(&self, holders: &mut Vec<SubsceneChange>) {
        let [old, new] = [&self.old, &self.new]
            .map(|it| it.as_ref().filter(|it| it.snapshot.part::<Subscene>().is_some()));
        let is_replaced = self.changes::<Subscene>() || self.changes::<Disabled>();
        holders.extend(old.filter(|_| is_replaced).map(|_| SubsceneChange::Closed(self.running)));
        let Some((new, subscene)) =
            new.and_then(|new| Some((new, new.snapshot.get::<Subscene>()?)))
        else {
            return;
        };
        let is_dormant =
            new.snapshot.part::<Disabled>().or(new.snapshot.part::<Prefab>()).is_some();
        let origin = new.origin_of_subscene();
        if is_replaced && subscene.auto_load && !is_dormant {
            holders.push(SubsceneChange::Opened(self.running, subscene.file, origin));
        } else if self.changes::<LocalToWorld>() || old.is_some_and(|old| old.offset != new.offset)
        {
            holders.push(SubsceneChange::Moved(self.running, subscene.file, origin));
        }
    }
}
