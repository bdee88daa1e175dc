//! One copy of a source in the running world: which entity is which, and what each was last given.

use std::collections::BTreeSet;
use std::sync::Arc;

use dotwork_authoring::{FilePath, Location};
use dotwork_ecs::{ComponentType, Disabled, Entity, LinkedGroup, Prefab, World};
use dotwork_scene::{SceneMember, Scenes, Subscene};
use dotwork_storage::{Error, FastMap, Value, Values};
use dotwork_transform::{Children, Hierarchy, LocalToWorld, LocalTransform, Parent, math};
use glam::Mat4;

use super::Patch;
use super::merge::merge;
use super::snapshot::{Part, Published, Snapshot, Snapshots};

pub(super) struct Mirror {
    pub(super) file: FilePath,
    offset: LocalTransform,
    /// The world's scene loader knows of it.
    is_streamed: bool,
    /// By baked entity. One that the game has destroyed stays, so that it is not made again.
    links: FastMap<Entity, Link>,
    /// The baked entities to compare at the next patch.
    pub(super) pending: Vec<Entity>,
    compares_all: bool,
}

#[derive(Clone)]
struct Link {
    running: Entity,
    given: Placed,
}

/// A baked entity in a scene whose origin is at `offset`.
#[derive(Clone)]
struct Placed {
    snapshot: Arc<Snapshot>,
    offset: LocalTransform,
}

/// What a patch did to an entity that stands for a subscene.
pub(super) enum Holder {
    Opened(Entity, String, LocalTransform),
    Moved(Entity, LocalTransform),
    Closed(Entity),
}

/// One entity's part in a patch.
struct Difference {
    baked: Entity,
    running: Entity,
    old: Option<Placed>,
    new: Option<Placed>,
}

impl Mirror {
    pub(super) fn new(file: &FilePath, offset: LocalTransform, is_streamed: bool) -> Self {
        let (links, pending) = Default::default();
        Self { file: file.clone(), offset, is_streamed, links, pending, compares_all: true }
    }

    pub(super) fn is_standing(&self, world: &World, scene: Entity) -> bool {
        world.contains(scene) && (!self.is_streamed || world.scene_status(scene).is_some())
    }

    pub(super) fn running(&self, baked: Entity) -> Option<Entity> {
        self.links.get(&baked).map(|link| link.running)
    }

    pub(super) fn baked(&self, running: Entity) -> Option<Entity> {
        self.links.iter().find(|(_, link)| link.running == running).map(|(&baked, _)| baked)
    }

    pub(super) fn move_to(&mut self, offset: LocalTransform) {
        (self.offset, self.compares_all) = (offset, true);
    }

    /// Takes on entities that were loaded at `offset` from bytes that held `provided`.
    pub(super) fn adopt(
        &mut self,
        pairs: &[(Entity, Entity)],
        provided: &Snapshots,
        offset: LocalTransform,
        world: &mut World,
    ) {
        let arrivals = pairs
            .iter()
            .filter_map(|(baked, running)| Some((*baked, *running, provided.get(baked)?)));
        let sections: BTreeSet<u32> = arrivals.clone().map(|(.., it)| it.section).collect();
        // What was in these sections before they were unloaded is gone, and may be made again.
        self.links.retain(|_, link| {
            world.contains(link.running) || !sections.contains(&link.given.snapshot.section)
        });
        for (baked, running, snapshot) in arrivals {
            match self.running(baked) {
                // An edit has since moved it to a section that was loaded.
                Some(twin) if world.contains(twin) => destroy(world, running),
                _ => {
                    let given = Placed { snapshot: snapshot.clone(), offset };
                    self.links.insert(baked, Link { running, given });
                }
            }
        }
        self.compares_all = true;
    }

    /// Destroys its entities, and gives those that stood for subscenes.
    pub(super) fn destroy(self, world: &mut World, patch: &mut Patch) -> Vec<Holder> {
        let mut links: Vec<Link> =
            self.links.into_values().filter(|it| world.contains(it.running)).collect();
        links.sort_unstable_by_key(|link| link.running);
        patch.destroyed += links.len();
        links.iter().for_each(|link| destroy(world, link.running));
        let holders = links.iter().filter(|link| link.given.snapshot.part::<Subscene>().is_some());
        holders.map(|link| Holder::Closed(link.running)).collect()
    }

    /// Brings the pending entities up to date.
    pub(super) fn apply(
        &mut self,
        scene: Entity,
        published: &Published,
        world: &mut World,
        patch: &mut Patch,
    ) -> Result<Vec<Holder>, Error> {
        let differences = self.differences(scene, published, world);
        let moves = |it: &&Difference| world.contains(it.running) && it.changes::<Parent>();
        let moved: Vec<&Difference> = differences.iter().filter(moves).collect();
        // All leave their parents first, so that no order of arrival can form a cycle.
        for difference in &moved {
            let _ = world.set_parent(difference.running, None);
        }
        let mut holders = Vec::new();
        for difference in &differences {
            let Difference { running, old, new, .. } = difference;
            if let Some(new) = new.as_ref().filter(|_| world.contains(*running)) {
                self.write(scene, difference, new, world)?;
                *(if old.is_some() { &mut patch.changed } else { &mut patch.created }) += 1;
            }
            difference.add_holders(&mut holders);
        }
        for difference in moved {
            let parent = difference.new.as_ref().and_then(|new| new.snapshot.get::<Parent>());
            let Some(parent) = parent.and_then(|parent| self.running(parent.entity())) else {
                continue;
            };
            if let Err(error) = world.set_parent(difference.running, Some(parent)) {
                let message = format!("an entity could not be given its new parent: {error}");
                patch.warnings.add(message, Location::new(&self.file, Default::default()));
            }
        }
        for Difference { baked, running, new, .. } in differences {
            if let Some(given) = new {
                self.links.insert(baked, Link { running, given });
                continue;
            }
            self.links.remove(&baked);
            patch.destroyed += usize::from(world.contains(running));
            destroy(world, running);
        }
        Ok(holders)
    }

    /// Finds what differs, and creates the new entities so that others can refer to them.
    fn differences(
        &mut self,
        scene: Entity,
        published: &Published,
        world: &mut World,
    ) -> Vec<Difference> {
        let mut pending = std::mem::take(&mut self.pending);
        if std::mem::take(&mut self.compares_all) {
            pending.extend(self.links.keys().chain(published.entities.keys()));
        }
        if pending.is_empty() {
            return Vec::new();
        }
        pending.sort_unstable();
        pending.dedup();
        let status = world.scene_status(scene).filter(|_| self.is_streamed);
        let is_loaded = |snapshot: &Snapshot| {
            status.as_ref().is_none_or(|status| {
                // A section that an edit has made is as loaded as section 0.
                let section = Some(snapshot.section).filter(|it| status.sections.contains(it));
                status.loaded_sections.contains(&section.unwrap_or(0))
            })
        };
        let mut differences = Vec::new();
        for baked in pending {
            let link =
                self.links.get(&baked).filter(|link| is_loaded(&link.given.snapshot)).cloned();
            let snapshot = published.entities.get(&baked).filter(|it| is_loaded(it)).cloned();
            match (link, snapshot.map(|snapshot| Placed { snapshot, offset: self.offset })) {
                (None, None) => {}
                (Some(link), Some(new))
                    if link.given.offset == new.offset && link.given.snapshot == new.snapshot => {}
                (Some(Link { running, given }), new) => {
                    differences.push(Difference { baked, running, old: Some(given), new });
                }
                (None, Some(new)) => {
                    let running = world.spawn(());
                    self.links.insert(baked, Link { running, given: new.clone() });
                    differences.push(Difference { baked, running, old: None, new: Some(new) });
                }
            }
        }
        differences
    }

    fn write(
        &self,
        scene: Entity,
        difference: &Difference,
        new: &Placed,
        world: &mut World,
    ) -> Result<(), Error> {
        let (entity, old) = (difference.running, difference.old.as_ref());
        let is_own = |part: &&Part| !part.is::<Parent>() && !part.is::<Children>();
        let (mut values, mut switches, mut removed) = (Vec::new(), Vec::new(), Vec::new());
        for part in new.snapshot.parts.iter().filter(is_own) {
            let id = world.store_mut().register_info(&part.info)?;
            let before = old.and_then(|old| Some((old, old.snapshot.part_like(part)?)));
            let mut value = match before {
                None => new.values(part)?,
                // The game has removed it.
                Some(_) if !world.store().has(entity, id) => continue,
                // With another parent, its running value is in another space.
                Some(_) if part.is::<LocalTransform>() && difference.changes::<Parent>() => {
                    new.values(part)?
                }
                Some((old, before)) => {
                    switches.extend(
                        (before.is_enabled != part.is_enabled).then_some((id, part.is_enabled)),
                    );
                    if before.encoded != part.encoded
                        || old.offset != new.offset && part.is_spatial()
                    {
                        let mut running = world.store().value(entity, id)?;
                        merge(&mut running, &old.tree(before)?, new.tree(part)?, &|it| {
                            self.target(it)
                        });
                        values.push(Values::from_value(world.store().info(id), &running)?);
                    }
                    continue;
                }
            };
            value.map_entities(&mut |target| self.target(target));
            values.push(value);
            switches.extend((!part.is_enabled).then_some((id, false)));
        }
        for part in old.iter().flat_map(|old| &old.snapshot.parts).filter(is_own) {
            if new.snapshot.part_like(part).is_none() {
                removed.push(world.store_mut().register_info(&part.info)?);
            }
        }
        if old.is_none_or(|old| old.snapshot.section != new.snapshot.section) {
            world.set_shared(entity, SceneMember::new(scene, new.snapshot.section))?;
        }
        if !removed.is_empty() {
            world.remove_ids(entity, &removed);
        }
        // A hook may have destroyed the entity or removed a component, which is the game's right.
        if world.contains(entity) {
            world.add_values(entity, values)?;
        }
        switches.retain(|&(id, _)| world.store().has(entity, id));
        switches
            .into_iter()
            .try_for_each(|(id, is_on)| world.store_mut().set_enabled(entity, id, is_on))
    }

    fn target(&self, baked: Entity) -> Entity {
        self.running(baked).unwrap_or(Entity::NULL)
    }
}

/// Destroys one entity, and not the members of its linked group, which may be staying.
fn destroy(world: &mut World, entity: Entity) {
    world.remove::<LinkedGroup>(entity);
    world.destroy(entity);
}

impl Placed {
    /// A component as loading would give it, but for its references.
    fn values(&self, part: &Part) -> Result<Values, Error> {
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

    fn tree(&self, part: &Part) -> Result<Value, Error> {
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

impl Difference {
    fn changes<T: ComponentType>(&self) -> bool {
        let [old, new] =
            [&self.old, &self.new].map(|it| it.as_ref().and_then(|it| it.snapshot.part::<T>()));
        old != new
    }

    fn add_holders(&self, holders: &mut Vec<Holder>) {
        let [old, new] = [&self.old, &self.new]
            .map(|it| it.as_ref().filter(|it| it.snapshot.part::<Subscene>().is_some()));
        let is_replaced = self.changes::<Subscene>() || self.changes::<Disabled>();
        holders.extend(old.filter(|_| is_replaced).map(|_| Holder::Closed(self.running)));
        let Some((new, subscene)) =
            new.and_then(|new| Some((new, new.snapshot.get::<Subscene>()?)))
        else {
            return;
        };
        let is_dormant =
            new.snapshot.part::<Disabled>().or(new.snapshot.part::<Prefab>()).is_some();
        let origin = new.origin_of_subscene();
        if is_replaced && subscene.auto_load && !is_dormant {
            holders.push(Holder::Opened(self.running, subscene.file, origin));
        } else if old.is_some_and(|old| old.origin_of_subscene() != origin) {
            holders.push(Holder::Moved(self.running, origin));
        }
    }
}
