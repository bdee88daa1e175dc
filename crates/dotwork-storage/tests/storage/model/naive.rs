//! The naive world that the store is held against: a map from entity to a map of components.

use std::collections::{BTreeMap, BTreeSet};

use dotwork_storage::{ChunkId, ComponentId, Entity, Error, Role, Store};

use super::kinds::{Datum, KINDS, KindId, LINKED_GROUP, PREFAB, TEAM, ZONE};

#[derive(Clone, Debug, PartialEq)]
pub struct ModelComponent {
    pub datum: Datum,
    pub enabled: bool,
}

#[derive(Clone, Debug, Default)]
pub struct ModelEntity {
    pub parts: BTreeMap<KindId, ModelComponent>,
    /// Whether it was destroyed and lives on for its cleanup components.
    pub destroyed: bool,
    /// Where it was last seen. Which entities share a chunk is the store's choice.
    chunk: Option<ChunkId>,
}

impl ModelEntity {
    pub fn set(&mut self, kind: KindId, datum: &Datum) {
        let datum = (KINDS[kind].normal)(datum);
        let enabled = self.parts.get(&kind).is_none_or(|part| part.enabled);
        self.parts.insert(kind, ModelComponent { datum, enabled });
    }

    /// A copy for another entity, with each reference replaced.
    pub fn remapped(&self, map: impl Fn(Entity) -> Entity) -> Self {
        let mut copy = Self { chunk: None, ..self.clone() };
        let links = copy.parts.values_mut().flat_map(|part| &mut part.datum.links);
        links.for_each(|link| *link = map(*link));
        copy
    }
}

#[derive(Clone)]
pub struct ModelWorld {
    pub things: BTreeMap<Entity, ModelEntity>,
    /// Every handle that has been issued.
    pub issued: BTreeSet<Entity>,
    /// The store's id for each kind.
    pub ids: Vec<ComponentId>,
    pub roles: Vec<Role>,
    cleanup: Vec<bool>,
}

impl ModelWorld {
    /// The model of an empty store, in which the kinds are registered from `first` on.
    pub fn new(store: &mut Store, first: KindId) -> Self {
        KINDS[first..].iter().for_each(|kind| _ = (kind.register)(store));
        let ids: Vec<ComponentId> = KINDS.iter().map(|kind| (kind.register)(store)).collect();
        Self {
            things: BTreeMap::new(),
            issued: BTreeSet::new(),
            roles: ids.iter().map(|&id| store.info(id).role()).collect(),
            cleanup: ids.iter().map(|&id| store.info(id).is_cleanup()).collect(),
            ids,
        }
    }

    pub fn insert(&mut self, entity: Entity, thing: ModelEntity) {
        assert!(!entity.is_null() && self.issued.insert(entity), "{entity} was issued before");
        self.things.insert(entity, thing);
    }

    /// Gives whether the entity is alive. A chunk component starts with whatever its chunk has.
    pub fn add(&mut self, entity: Entity, kind: KindId, datum: &Datum) -> bool {
        let Some(thing) = self.things.get_mut(&entity) else { return false };
        if kind != ZONE {
            thing.set(kind, datum);
        } else if !thing.parts.contains_key(&ZONE) {
            thing.set(ZONE, &Datum::default());
        }
        true
    }

    /// Sets the chunk component of every entity in the chunk that `entity` is in.
    pub fn set_zone(&mut self, store: &Store, entity: Entity, datum: &Datum) {
        let chunk = store.locate(entity).unwrap().chunk;
        for neighbour in store.chunk(chunk).entities() {
            let thing = self.things.get_mut(neighbour).unwrap();
            thing.set(ZONE, datum);
            thing.chunk = Some(chunk);
        }
    }

    /// Gives whether anything changed.
    pub fn remove(&mut self, entity: Entity, kinds: &[KindId]) -> bool {
        let Some(thing) = self.things.get_mut(&entity) else { return false };
        let had = thing.parts.len();
        thing.parts.retain(|kind, _| !kinds.contains(kind));
        let changed = thing.parts.len() < had;
        if thing.destroyed && !thing.parts.keys().any(|&kind| self.cleanup[kind]) {
            self.things.remove(&entity);
        }
        changed
    }

    /// Gives whether anything changed.
    pub fn destroy(&mut self, entity: Entity) -> bool {
        let Some(thing) = self.things.get_mut(&entity).filter(|thing| !thing.destroyed) else {
            return false;
        };
        thing.destroyed = true;
        let stripped: Vec<KindId> = (0..KINDS.len()).filter(|&kind| !self.cleanup[kind]).collect();
        self.remove(entity, &stripped);
        true
    }

    /// `original` and the other live members of its linked group.
    pub fn group(&self, original: Entity) -> Vec<Entity> {
        let mut members = vec![original];
        let listed = self.things[&original].parts.get(&LINKED_GROUP);
        for member in listed.iter().flat_map(|part| &part.datum.links) {
            if self.things.contains_key(member) && !members.contains(member) {
                members.push(*member);
            }
        }
        members
    }

    /// `copies` has one entity for each of `members`.
    pub fn instantiate(&mut self, members: &[Entity], copies: &[Entity]) {
        let map = |link| members.iter().position(|&m| m == link).map_or(link, |at| copies[at]);
        for (member, &copy) in members.iter().zip(copies) {
            let mut thing = self.things[member].remapped(map);
            thing.destroyed = false;
            thing.parts.retain(|&kind, _| kind != PREFAB && !self.cleanup[kind]);
            self.insert(copy, thing);
        }
    }

    /// Checks that the store has exactly these things, and gives how many tokens they hold.
    pub fn compare(&mut self, store: &Store) -> usize {
        store.check_invariants().unwrap();
        assert_eq!(store.entity_count(), self.things.len());
        let (mut tokens, mut teams, mut zones) = (0, BTreeSet::new(), BTreeSet::new());
        for (&entity, thing) in &mut self.things {
            let chunk = store.locate(entity).unwrap().chunk;
            let types = store.archetype_of(entity).unwrap().types().len();
            assert_eq!(types, thing.parts.len() + usize::from(thing.destroyed), "{entity}");
            assert_eq!(store.has(entity, ComponentId::DESTROYED), thing.destroyed);
            let has_moved = thing.chunk.replace(chunk) != Some(chunk);
            for (&kind, part) in &mut thing.parts {
                let datum = (KINDS[kind].read)(store, entity);
                match kind {
                    TEAM => _ = teams.insert(datum.number),
                    ZONE => _ = zones.insert(chunk.index()),
                    _ => tokens += (KINDS[kind].tokens)(&datum),
                }
                if kind == ZONE && has_moved {
                    part.datum = datum;
                } else {
                    let enabled = store.is_enabled(entity, self.ids[kind]).unwrap();
                    assert_eq!(
                        &ModelComponent { datum, enabled },
                        part,
                        "{} of {entity}",
                        KINDS[kind].name
                    );
                }
            }
        }
        tokens + teams.len() + zones.len()
    }

    /// Checks that no handle of an entity that has ended resolves.
    pub fn compare_dead(&self, store: &Store) {
        for &entity in self.issued.iter().filter(|entity| !self.things.contains_key(entity)) {
            assert_eq!(store.locate(entity), Err(Error::NoSuchEntity(entity)));
        }
    }
}
