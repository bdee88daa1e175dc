//! Tells which running entity is which baked one.
//!
//! A live scene's bytes give each entity a label. Whenever and however a part of them is loaded, the
//! labels are noted and taken off before any hook or system sees the entities.

use dotwork_ecs::{Component, ComponentType, Data, Entity};
use dotwork_storage::{ChunkId, ComponentId, Descriptor, Store, role};

use super::key::{BakedEntityKey, Fingerprint};

#[derive(Data, Clone)]
pub(super) struct LiveLabel {
    /// See [`source_number`](super::key::source_number).
    pub(super) source: u64,
    pub(super) key: BakedEntityKey,
    pub(super) fingerprint: Fingerprint,
}

impl ComponentType for LiveLabel {
    type Role = role::PerEntity;

    /// The name sorts first, so archetypes load in the same order with it as without.
    fn descriptor() -> Descriptor<Self> {
        Descriptor::new("!LiveLabel").with_clone().with_schema().not_instantiated()
    }
}

impl Component for LiveLabel {}

fn remove_from(store: &mut Store, label: ComponentId, chunks: &[ChunkId]) {
    let types = store.type_set(&[label]);
    store.remove_from_chunks(chunks, types);
}

pub(super) fn remove_all(store: &mut Store) {
    let label = store.register::<LiveLabel>();
    let labelled = store.archetypes().iter().filter(|archetype| archetype.contains(label));
    let chunks: Vec<ChunkId> = labelled.flat_map(|it| it.chunks()).copied().collect();
    remove_from(store, label, &chunks);
}

/// Takes the labels off entities that have just been loaded, and gives them.
pub(super) fn take(store: &mut Store, entities: &[Entity]) -> Vec<(Entity, LiveLabel)> {
    let label = store.register::<LiveLabel>();
    let (mut taken, mut chunks) = (Vec::new(), Vec::new());
    for &entity in entities.iter().filter(|&&entity| store.has(entity, label)) {
        if let (Ok(found), Ok(at)) = (store.get::<LiveLabel>(entity), store.locate(entity)) {
            taken.push((entity, found.clone()));
            // Every labelled entity is in the list, so each chunk's first row is.
            chunks.extend((at.row == 0).then_some(at.chunk));
        }
    }
    remove_from(store, label, &chunks);
    taken
}
