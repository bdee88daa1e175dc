//! The world in which bakers make their entities, with the tools that every baker of a session shares.

use dotwork_authoring::{FilePath, LoadContext, Warnings};
use dotwork_ecs::World;
use dotwork_storage::{Disabled, Entity, OrderedSet};

use crate::handles::BakingEntities;
use crate::{BakeError, Bakery, BakingOnly};

/// What all the units of a session work with.
pub(crate) struct BakingWorld {
    pub(crate) bakery: Bakery,
    pub(crate) world: World,
    pub(crate) handles: BakingEntities,
    pub(crate) context: LoadContext,
    /// The outermost scene, from which subscenes are named.
    pub(crate) origin: FilePath,
    /// Every file that a baker has read or looked for.
    pub(crate) files: OrderedSet<FilePath>,
    /// The entities that may have changed since this was last emptied.
    pub(crate) touched: Vec<Entity>,
    pub(crate) bakers_run: usize,
    /// What bakers have warned of since this was last emptied.
    pub(crate) warnings: Warnings,
}

impl BakingWorld {
    pub(crate) fn take_files_read(&mut self) -> Vec<FilePath> {
        let read = self.context.take_files_read();
        self.files.extend(read.iter().cloned());
        read
    }

    /// What a subscene is called in the baked file. It does not depend on the working directory.
    pub(crate) fn name_of(&self, subscene: &FilePath) -> String {
        subscene.relative_to(&self.origin).unwrap_or_else(|| subscene.to_string())
    }

    /// Takes every component off an entity.
    pub(crate) fn reset(&mut self, entity: Entity) {
        let store = self.world.store_mut();
        let types = store.archetype_of(entity).map(|it| it.types().to_vec()).unwrap_or_default();
        let types = store.type_set(&types);
        store.remove(entity, types);
        self.touched.push(entity);
    }

    pub(crate) fn retire(&mut self, entity: Entity) -> Result<(), BakeError> {
        self.reset(entity);
        Ok(self.world.store_mut().add(entity, (Disabled, BakingOnly))?)
    }
}
