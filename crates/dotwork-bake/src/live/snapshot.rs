//! The output as of the last pass that succeeded, entity by entity, to compare later passes with.

use std::any::TypeId;
use std::collections::BTreeSet;
use std::sync::Arc;

use dotwork_authoring::{Scene, Warnings};
use dotwork_storage::{ColdSort, Encoded, Entity, Error, FastMap, Store, TypeInfo, Values};
use dotwork_transform::{Children, LocalToWorld, LocalTransform, Parent};

use super::key::{BakedEntityKey, Fingerprint, PartDigest};
use crate::BakeError;
use crate::session::BakeSession;

/// One component of a baked entity. Its references are [keys](BakedEntityKey::to_reference).
#[derive(Clone)]
pub(super) struct BakedComponent {
    pub(super) info: Arc<TypeInfo>,
    /// `None` for a value that a save has only the digest of. It differs from every other.
    pub(super) encoded: Option<Encoded>,
    pub(super) is_enabled: bool,
}

impl BakedComponent {
    pub(super) fn is<T: 'static>(&self) -> bool {
        self.info.rust_type() == Some(TypeId::of::<T>())
    }

    /// Whether the hierarchy's own methods have to write it.
    pub(super) fn is_hierarchy(&self) -> bool {
        self.is::<Parent>() || self.is::<Children>()
    }

    /// Whether it depends on where its scene is placed.
    pub(super) fn is_spatial(&self) -> bool {
        self.is::<LocalTransform>() || self.is::<LocalToWorld>()
    }

    pub(super) fn values(&self) -> Result<Values, Error> {
        let unknown = Encoded::default();
        Values::decode(&self.info, 1, &mut self.encoded.as_ref().unwrap_or(&unknown).decoder())
    }

    fn digest(&self) -> PartDigest {
        let bytes = self.encoded.as_ref().map_or(&[][..], |encoded| &encoded.bytes);
        PartDigest::new(self.info.name(), bytes, self.is_enabled)
    }
}

impl PartialEq for BakedComponent {
    fn eq(&self, other: &Self) -> bool {
        (self.info.name(), &self.encoded, self.is_enabled)
            == (other.info.name(), &other.encoded, other.is_enabled)
    }
}

/// A baked entity as it would load.
#[derive(PartialEq)]
pub(super) struct BakedEntity {
    /// Its handle in the baking world.
    pub(super) baked: Entity,
    pub(super) section: u32,
    /// In order of name.
    pub(super) parts: Vec<BakedComponent>,
    pub(super) fingerprint: Fingerprint,
}

impl BakedEntity {
    pub(super) fn part<T: 'static>(&self) -> Option<&BakedComponent> {
        self.parts.iter().find(|part| part.is::<T>())
    }

    pub(super) fn part_like(&self, other: &BakedComponent) -> Option<&BakedComponent> {
        self.parts.iter().find(|part| part.info.name() == other.info.name())
    }

    pub(super) fn get<T: 'static>(&self) -> Option<T> {
        self.part::<T>()?.values().ok()?.into_vec()?.pop()
    }

    /// What can be told from a fingerprint alone, as when a save was made by an earlier run of the
    /// program. Parts that are as in `current` are known. Of the others only the types are.
    pub(super) fn reconstruct(
        fingerprint: &Fingerprint,
        section: u32,
        current: Option<&Self>,
        (store, running): (&Store, Entity),
    ) -> Self {
        let current_parts = current.map_or(&[][..], |current| &current.parts);
        let running_types = store.archetype_of(running).map_or(&[][..], |it| it.types());
        let part = |digest: &PartDigest| {
            let is_named = |info: &TypeInfo| PartDigest::of_name(info.name()) == digest.name;
            let info = match current_parts.iter().find(|part| is_named(&part.info)) {
                Some(same) if same.digest() == *digest => return Some(same.clone()),
                Some(changed) => &changed.info,
                None => running_types.iter().map(|&id| store.info(id)).find(|it| is_named(it))?,
            };
            Some(BakedComponent { info: info.clone(), encoded: None, is_enabled: true })
        };
        let parts = fingerprint.0.iter().filter_map(part).collect();
        Self { baked: Entity::NULL, section, parts, fingerprint: fingerprint.clone() }
    }
}

pub(super) type BakedEntities = FastMap<BakedEntityKey, Arc<BakedEntity>>;

#[derive(Default)]
pub(super) struct PublishedOutput {
    pub(super) entities: BakedEntities,
    /// The entities that have changed since the running world was last patched, as they were.
    pub(super) changed: Vec<(BakedEntityKey, Option<Arc<BakedEntity>>)>,
    /// Each entity of the baking world that has ever been referred to, with each that did.
    referrers: BTreeSet<(Entity, Entity)>,
}

impl PublishedOutput {
    /// A clash of types is all that can make a patch fail, so it is tried before anything is written.
    pub(super) fn register_types(&self, running: &mut Store) -> Result<(), Error> {
        let changed = self.changed.iter().filter_map(|(key, _)| self.entities.get(key));
        changed
            .flat_map(|it| &it.parts)
            .try_for_each(|part| running.register_info(&part.info).map(drop))
    }

    /// Takes in what the session has touched. After an error, nothing is taken.
    pub(super) fn refresh(
        &mut self,
        session: &mut BakeSession,
        scene: &Scene,
        warnings: &mut Warnings,
    ) -> Result<(), BakeError> {
        let mut changes = Vec::new();
        for entity in self.affected(session) {
            let Some(key) = BakedEntityKey::of(entity, &session.baking) else { continue };
            let mut cuts = Vec::new();
            let new = section_in_output(session, entity)
                .map(|section| self.snapshot(session, entity, section, &mut cuts))
                .transpose()?;
            if new.as_ref() != self.entities.get(&key).map(|old| &**old) {
                cuts.iter().for_each(|(name, target)| {
                    session.warn_of_cut(scene, entity, name, *target, warnings)
                });
                changes.push((key, new));
            }
        }
        for (key, new) in changes {
            let old = match new {
                Some(new) => self.entities.insert(key, Arc::new(new)),
                None => self.entities.remove(&key),
            };
            self.changed.push((key, old));
        }
        session.baking.touched.clear();
        Ok(())
    }

    /// The touched entities, and those that refer to one that has come, gone or changed section,
    /// since that decides whether the reference survives.
    fn affected(&self, session: &BakeSession) -> Vec<Entity> {
        let mut affected = session.baking.touched.clone();
        for &entity in &session.baking.touched {
            let old =
                BakedEntityKey::of(entity, &session.baking).and_then(|key| self.entities.get(&key));
            if section_in_output(session, entity) != old.map(|old| old.section) {
                let pairs = self.referrers.range((entity, Entity::NULL)..);
                affected.extend(pairs.take_while(|pair| pair.0 == entity).map(|pair| pair.1));
                affected.extend(session.store().get::<Parent>(entity).ok().map(Parent::entity));
            }
        }
        affected.cold_sort();
        affected.dedup();
        affected
    }

    fn snapshot(
        &mut self,
        session: &BakeSession,
        entity: Entity,
        section: u32,
        cuts: &mut Vec<(Arc<str>, Entity)>,
    ) -> Result<BakedEntity, Error> {
        let store = session.store();
        let part = |component| {
            let (info, mut value) =
                (store.info(component).clone(), store.clone_value(entity, component)?);
            // A child leads to its parent, so a long list of children need not be indexed.
            let is_indexed = info.rust_type() != Some(TypeId::of::<Children>());
            value.map_entities(&mut |target| {
                if target.is_null() {
                    return target;
                }
                if is_indexed {
                    self.referrers.insert((target, entity));
                }
                let survives = |theirs: u32| theirs == 0 || theirs == section;
                let key = BakedEntityKey::of(target, &session.baking)
                    .filter(|_| section_in_output(session, target).is_some_and(survives));
                cuts.extend(key.is_none().then(|| (info.name().clone(), target)));
                key.map_or(Entity::NULL, BakedEntityKey::to_reference)
            });
            let is_enabled = store.is_enabled(entity, component)?;
            Ok(BakedComponent { info, encoded: Some(value.to_encoded()?), is_enabled })
        };
        let parts: Vec<BakedComponent> =
            session.output_types(entity).map(part).collect::<Result<_, Error>>()?;
        let fingerprint = Fingerprint(parts.iter().map(BakedComponent::digest).collect());
        Ok(BakedEntity { baked: entity, section, parts, fingerprint })
    }
}

fn section_in_output(session: &BakeSession, entity: Entity) -> Option<u32> {
    session.is_output(entity).then(|| session.section_of(entity))
}
