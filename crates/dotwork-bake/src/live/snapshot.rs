//! The output as of the last pass that succeeded, entity by entity, to compare later passes with.

use std::any::TypeId;
use std::sync::Arc;

use dotwork_authoring::{Scene, Warnings};
use dotwork_storage::{Encoded, Entity, Error, FastMap, Store, TypeInfo, Values};
use dotwork_transform::{LocalToWorld, LocalTransform};

use crate::BakeError;
use crate::session::Session;

/// One component of a baked entity. Its references are to entities of the baking world.
pub(super) struct Part {
    pub(super) info: Arc<TypeInfo>,
    pub(super) encoded: Encoded,
    pub(super) is_enabled: bool,
}

impl Part {
    pub(super) fn is<T: 'static>(&self) -> bool {
        self.info.rust_type() == Some(TypeId::of::<T>())
    }

    /// Whether it depends on where its scene is placed.
    pub(super) fn is_spatial(&self) -> bool {
        self.is::<LocalTransform>() || self.is::<LocalToWorld>()
    }

    pub(super) fn values(&self) -> Result<Values, Error> {
        Values::decode(&self.info, 1, &mut self.encoded.decoder())
    }
}

impl PartialEq for Part {
    fn eq(&self, other: &Self) -> bool {
        (self.info.name(), &self.encoded.bytes, self.is_enabled)
            == (other.info.name(), &other.encoded.bytes, other.is_enabled)
    }
}

/// A baked entity as it would load.
#[derive(PartialEq)]
pub(super) struct Snapshot {
    pub(super) section: u32,
    /// In order of name.
    pub(super) parts: Vec<Part>,
}

impl Snapshot {
    pub(super) fn part<T: 'static>(&self) -> Option<&Part> {
        self.parts.iter().find(|part| part.is::<T>())
    }

    pub(super) fn part_like(&self, other: &Part) -> Option<&Part> {
        self.parts.iter().find(|part| part.info.name() == other.info.name())
    }

    pub(super) fn get<T: 'static>(&self) -> Option<T> {
        self.part::<T>()?.values().ok()?.into_vec()?.pop()
    }

    fn has_references(&self) -> bool {
        self.parts.iter().any(|part| part.info.has_entities())
    }
}

/// By entity of the baking world.
pub(super) type Snapshots = FastMap<Entity, Arc<Snapshot>>;

#[derive(Default)]
pub(super) struct Published {
    pub(super) entities: Snapshots,
    /// The entities that have changed since the running world was last patched.
    pub(super) changed: Vec<Entity>,
}

impl Published {
    /// A clash of types is all that can make a patch fail, so it is tried before anything is written.
    pub(super) fn register_types(&self, running: &mut Store) -> Result<(), Error> {
        let changed = self.changed.iter().filter_map(|entity| self.entities.get(entity));
        changed
            .flat_map(|it| &it.parts)
            .try_for_each(|part| running.register_info(&part.info).map(drop))
    }

    /// Takes in what the session has touched. After an error, nothing is taken.
    pub(super) fn refresh(
        &mut self,
        session: &mut Session,
        scene: &Scene,
        warnings: &mut Warnings,
    ) -> Result<(), BakeError> {
        let mut touched = session.shop.touched.clone();
        // Whether a reference survives depends on where its target is.
        let place = |entity: Entity| session.is_output(entity).then(|| session.section_of(entity));
        if touched
            .iter()
            .any(|&entity| place(entity) != self.entities.get(&entity).map(|it| it.section))
        {
            touched.extend(
                self.entities
                    .iter()
                    .filter(|(_, it)| it.has_references())
                    .map(|(&entity, _)| entity),
            );
        }
        touched.sort_unstable_by_key(|entity| entity.index());
        touched.dedup();

        let mut changes = Vec::new();
        for entity in touched {
            let mut cuts = Vec::new();
            let new = place(entity)
                .map(|section| snapshot(session, entity, section, &mut cuts))
                .transpose()?;
            if new.as_ref() != self.entities.get(&entity).map(|old| &**old) {
                cuts.iter().for_each(|(name, target)| {
                    session.warn_of_cut(scene, entity, name, *target, warnings)
                });
                changes.push((entity, new));
            }
        }
        for (entity, new) in changes {
            match new {
                Some(new) => self.entities.insert(entity, Arc::new(new)),
                None => self.entities.remove(&entity),
            };
            self.changed.push(entity);
        }
        session.shop.touched.clear();
        Ok(())
    }
}

fn snapshot(
    session: &Session,
    entity: Entity,
    section: u32,
    cuts: &mut Vec<(Arc<str>, Entity)>,
) -> Result<Snapshot, Error> {
    let store = session.store();
    let part = |component| {
        let (info, mut value) =
            (store.info(component).clone(), store.clone_value(entity, component)?);
        value.map_entities(&mut |target| {
            if target.is_null()
                || session.is_output(target) && [0, section].contains(&session.section_of(target))
            {
                return target;
            }
            cuts.push((info.name().clone(), target));
            Entity::NULL
        });
        Ok(Part {
            info,
            encoded: value.to_encoded()?,
            is_enabled: store.is_enabled(entity, component)?,
        })
    };
    Ok(Snapshot {
        section,
        parts: session.output_types(entity).map(part).collect::<Result<_, Error>>()?,
    })
}
