//! The entities of the baking world.
//!
//! An entity keeps its handle for as long as the session lasts, so what other bakers have stored of
//! it stays true. One that nothing asks for is *retired*: empty, disabled and baking-only.

use dotwork_authoring::{FilePath, ObjectId};
use dotwork_storage::{Disabled, Entity, FastMap, Store};

use crate::BakingOnly;
use crate::run::BakerRunId;

/// What an entity stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct EntityOwner {
    /// The prefab that the object is in, or `None` for the scene.
    pub(crate) prefab: Option<FilePath>,
    pub(crate) object: ObjectId,
    /// For an additional entity, the run that made it and how many that made before.
    pub(crate) additional: Option<(BakerRunId, usize)>,
}

#[derive(Default)]
pub(crate) struct BakingEntities {
    entities: FastMap<EntityOwner, Entity>,
    owners: FastMap<Entity, EntityOwner>,
    /// In the order made.
    pub(crate) all: Vec<Entity>,
}

impl BakingEntities {
    pub(crate) fn obtain(&mut self, owner: EntityOwner, store: &mut Store) -> Entity {
        *self.entities.entry(owner).or_insert_with_key(|owner| {
            let entity = store.spawn((Disabled, BakingOnly));
            self.owners.insert(entity, owner.clone());
            self.all.push(entity);
            entity
        })
    }

    pub(crate) fn primary(
        &mut self,
        prefab: Option<&FilePath>,
        object: ObjectId,
        store: &mut Store,
    ) -> Entity {
        self.obtain(EntityOwner { prefab: prefab.cloned(), object, additional: None }, store)
    }

    pub(crate) fn find(&self, prefab: Option<&FilePath>, object: ObjectId) -> Option<Entity> {
        self.entities
            .get(&EntityOwner { prefab: prefab.cloned(), object, additional: None })
            .copied()
    }

    pub(crate) fn owner(&self, entity: Entity) -> Option<&EntityOwner> {
        self.owners.get(&entity)
    }
}
