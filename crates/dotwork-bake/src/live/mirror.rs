//! Writes the differences of one copy of a source into the running world.

use dotwork_authoring::{FilePath, SourceLocation};
use dotwork_ecs::{Entity, LinkedGroup, World};
use dotwork_scene::{SceneMember, Subscene};
use dotwork_storage::{ColdSort, Error, Values};
use dotwork_transform::{Hierarchy, LocalTransform, Parent};

use super::copies::{SceneCopy, SharedCopies};
use super::difference::{EntityPatch, PatchPlan, PlacedEntity, SubsceneChange};
use super::key::BakedEntityKey;
use super::merge::{merge, reconnect};
use super::patch::Patch;

/// The copy of `file` whose scene entity is `scene`.
pub(super) struct CopyPatcher<'a> {
    pub(super) copies: &'a SharedCopies,
    pub(super) scene: Entity,
    pub(super) file: &'a FilePath,
}

impl CopyPatcher<'_> {
    /// Carries out a plan, and adds what it did to subscenes' entities to `holders`.
    pub(super) fn apply(
        &self,
        plan: PatchPlan,
        world: &mut World,
        patch: &mut Patch,
        holders: &mut Vec<SubsceneChange>,
    ) -> Result<(), Error> {
        for duplicate in plan.duplicates {
            holders.extend(
                world.has::<Subscene>(duplicate).then_some(SubsceneChange::Closed(duplicate)),
            );
            destroy(world, duplicate);
        }
        let moves = |it: &&EntityPatch| world.contains(it.running) && it.changes::<Parent>();
        let moved: Vec<&EntityPatch> = plan.differences.iter().filter(moves).collect();
        // All leave their parents first, so that no order of arrival can form a cycle.
        for difference in &moved {
            let _ = world.set_parent(difference.running, None);
        }
        for difference in &plan.differences {
            let EntityPatch { running, old, new } = difference;
            if let Some(new) = new.as_ref().filter(|_| world.contains(*running)) {
                self.write(difference, new, world)?;
                *(if old.is_some() { &mut patch.changed } else { &mut patch.created }) += 1;
            }
            difference.add_holders(holders);
        }
        for EntityPatch { running, new, .. } in moved {
            new.iter().for_each(|new| self.attach(*running, new, world, patch));
        }
        for EntityPatch { running, .. } in plan.differences.iter().filter(|it| it.new.is_none()) {
            patch.destroyed += usize::from(world.contains(*running));
            destroy(world, *running);
        }
        for (entity, given) in &plan.to_reconnect {
            self.reconnect(*entity, given, world)?;
            if world.parent(*entity).is_none_or(|parent| !world.contains(parent)) {
                self.attach(*entity, given, world, patch);
            }
        }
        Ok(())
    }

    /// Gives an entity the parent that it was baked with, unless the game has destroyed either.
    fn attach(&self, entity: Entity, baked: &PlacedEntity, world: &mut World, patch: &mut Patch) {
        let Some(parent) = baked.snapshot.get::<Parent>() else { return };
        let parent = self.target(parent.entity());
        if world.contains(entity)
            && world.contains(parent)
            && let Err(error) = world.set_parent(entity, parent)
        {
            let message = format!("an entity could not be given its new parent: {error}");
            patch.warnings.add(message, SourceLocation::new(self.file, Default::default()));
        }
    }

    fn write(
        &self,
        difference: &EntityPatch,
        new: &PlacedEntity,
        world: &mut World,
    ) -> Result<(), Error> {
        let (entity, old) = (difference.running, difference.old.as_ref());
        let (mut values, mut switches, mut removed) = (Vec::new(), Vec::new(), Vec::new());
        for part in new.snapshot.parts.iter().filter(|part| !part.is_hierarchy()) {
            let id = world.store_mut().register_info(&part.info)?;
            let before = old.and_then(|old| Some((old, old.snapshot.part_like(part)?)));
            let mut value = match before {
                None => new.values(part)?,
                // The game has removed it.
                Some(_) if !world.store().has(entity, id) => continue,
                // Which fields have changed is not known.
                Some((_, before)) if before.encoded.is_none() => {
                    switches.extend(part.info.is_enableable().then_some((id, part.is_enabled)));
                    new.values(part)?
                }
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
        for part in old.iter().flat_map(|old| &old.snapshot.parts) {
            if !part.is_hierarchy() && new.snapshot.part_like(part).is_none() {
                removed.push(world.store_mut().register_info(&part.info)?);
            }
        }
        if old.is_none_or(|old| old.snapshot.section != new.snapshot.section) {
            world.set_shared(entity, SceneMember::new(self.scene, new.snapshot.section))?;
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

    /// Points an entity's dead references at the entities that have taken their targets' places.
    fn reconnect(
        &self,
        entity: Entity,
        given: &PlacedEntity,
        world: &mut World,
    ) -> Result<(), Error> {
        let parts = given.snapshot.parts.iter();
        for part in parts.filter(|part| part.info.has_entities() && !part.is_hierarchy()) {
            let id = world.store_mut().register_info(&part.info)?;
            let Ok(mut running) = world.store().value(entity, id) else {
                // A relationship's hook takes off a link whose target is dead when it arrives.
                let (mut value, mut is_whole) = (given.values(part)?, world.contains(entity));
                value.map_entities(&mut |baked| {
                    let target = self.target(baked);
                    is_whole &= world.contains(target);
                    target
                });
                if is_whole {
                    world.add_values(entity, vec![value])?;
                }
                continue;
            };
            let successor = |running: Entity, baked: Entity| {
                Some(self.target(baked))
                    .filter(|&target| !world.contains(running) && world.contains(target))
            };
            if reconnect(&mut running, &given.tree(part)?, &successor) {
                let value = Values::from_value(world.store().info(id), &running)?;
                world.add_values(entity, vec![value])?;
            }
        }
        Ok(())
    }

    /// The running entity for a reference in a baked value.
    fn target(&self, reference: Entity) -> Entity {
        let copies = self.copies.lock();
        let copy = copies.all.get(&self.scene);
        copy.and_then(|copy| copy.running(BakedEntityKey::from_reference(reference)))
            .unwrap_or(Entity::NULL)
    }
}

/// Destroys the entities of a copy, and adds those that stood for subscenes to `holders`.
pub(super) fn destroy_copy(
    copy: SceneCopy,
    world: &mut World,
    patch: &mut Patch,
    holders: &mut Vec<SubsceneChange>,
) {
    let mut entities: Vec<Entity> = copy.state.links.values().map(|link| link.running).collect();
    entities.retain(|&entity| world.contains(entity));
    entities.cold_sort();
    patch.destroyed += entities.len();
    for entity in entities {
        holders.extend(world.has::<Subscene>(entity).then_some(SubsceneChange::Closed(entity)));
        destroy(world, entity);
    }
}

/// Destroys one entity, and not the members of its linked group, which may be staying.
fn destroy(world: &mut World, entity: Entity) {
    world.remove::<LinkedGroup>(entity);
    world.force_destroy_all(&[entity]);
}
