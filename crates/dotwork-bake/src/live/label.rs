//! Tells which running entity is which baked one. Unity's `EntityGuid`.
//!
//! A live scene's bytes give each entity a label. Whenever and however a part of them is loaded, the
//! next patch finds the labels, notes them and takes them off.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use dotwork_authoring::FilePath;
use dotwork_ecs::{Component, ComponentType, Data, Entity, World};
use dotwork_scene::SceneMember;
use dotwork_storage::{ChunkId, ComponentId, Descriptor, Store, role};

#[derive(Data, Clone, Copy)]
pub(super) struct Label {
    /// See [`source_number`].
    pub(super) source: u64,
    /// The bits of the entity in the baking world, which must not be remapped.
    pub(super) entity: u64,
}

impl ComponentType for Label {
    type Role = role::PerEntity;

    /// The name sorts first, so archetypes load in the same order with it as without.
    fn descriptor() -> Descriptor<Self> {
        Descriptor::new("!LiveLabel").with_copy().with_schema().not_instantiated()
    }
}

impl Component for Label {}

/// Stands for one source of the live scene in `scene`.
pub(super) fn source_number(scene: &FilePath, file: &FilePath) -> u64 {
    let mut hasher = DefaultHasher::new();
    (scene, file).hash(&mut hasher);
    hasher.finish()
}

fn labelled_chunks(store: &Store, label: ComponentId) -> Vec<ChunkId> {
    let labelled = store.archetypes().iter().filter(|archetype| archetype.contains(label));
    labelled.flat_map(|archetype| archetype.chunks()).copied().collect()
}

pub(super) fn remove_all(store: &mut Store) {
    let label = store.register::<Label>();
    let (chunks, types) = (labelled_chunks(store, label), store.type_set(&[label]));
    store.remove_from_chunks(&chunks, types);
}

/// By scene entity, the baked and the running handle of each entity that has been loaded.
pub(super) type Arrivals = BTreeMap<Entity, Vec<(Entity, Entity)>>;

/// Takes the labels of one source off the entities that have them.
pub(super) fn claim(world: &mut World, source: u64) -> Arrivals {
    let (store, mut arrivals) = (world.store_mut(), Arrivals::new());
    let label = store.register::<Label>();
    let mut claimed = labelled_chunks(store, label);
    // A chunk holds entities of one scene, and so of one source.
    claimed.retain(|&chunk| {
        let entities = store.chunk(chunk).entities();
        let is_ours =
            |first: &&Entity| store.get::<Label>(**first).is_ok_and(|it| it.source == source);
        let Some(Ok(member)) =
            entities.first().filter(is_ours).map(|&it| store.get::<SceneMember>(it))
        else {
            return false;
        };
        let pair = |&running: &Entity| {
            Some((Entity::from_bits(store.get::<Label>(running).ok()?.entity), running))
        };
        arrivals.entry(member.scene()).or_default().extend(entities.iter().filter_map(pair));
        true
    });
    let types = store.type_set(&[label]);
    store.remove_from_chunks(&claimed, types);
    arrivals
}
