//! Random operations, each done to a store and to its model.
//!
//! Every choice comes from the seed and from what can be seen of the store, so two stores that look
//! alike get the same operations.

use std::collections::BTreeSet;

use dotwork_storage::{ChunkId, ComponentId, Entity, Role, Store};

use super::kinds::{Datum, KINDS, KindId, LAMP, LINKED_GROUP, OWNED, WIDE, ZONE};
use super::naive::{ModelEntity, ModelWorld};
use crate::ledger::{Call, Token, failing};
use crate::random::Random;
use crate::samples::{Lamp, Owned, Wide};

/// Above this, steps that add entities give way to ones that end them.
const CROWD: usize = 900;

pub struct StoreAndModel {
    pub store: Store,
    pub model: ModelWorld,
}

impl StoreAndModel {
    /// Pairs with different `first_kind`s have different component ids.
    pub fn new(first_kind: KindId) -> Self {
        let mut store = Store::new();
        Self { model: ModelWorld::new(&mut store, first_kind), store }
    }

    /// Gives how many tokens the store should hold.
    pub fn compare(&mut self) -> usize {
        self.model.compare(&self.store)
    }
}

/// Takes one step on the first pair, or between the two.
pub fn take_step([here, there]: &mut [StoreAndModel; 2], seed: u64) {
    let random = &mut Random::new(seed);
    match random.below(30) {
        0 => move_entities(here, there, random),
        1 => move_entities(there, here, random),
        _ => RandomOperation { store: &mut here.store, model: &mut here.model, random }.take(),
    }
}

fn move_entities(from: &mut StoreAndModel, to: &mut StoreAndModel, random: &mut Random) {
    let mut moved: BTreeSet<Entity> = from.model.things.keys().copied().collect();
    let map = if random.one_in(3) {
        to.store.move_all_from(&mut from.store, &|_| Entity::NULL)
    } else {
        let chosen = RandomOperation { store: &mut from.store, model: &mut from.model, random }
            .some_entities();
        moved.retain(|entity| chosen.contains(entity));
        to.store.move_from(&mut from.store, &chosen)
    };
    let map = map.unwrap();
    assert_eq!(map.iter().map(|(old, _)| old).collect::<BTreeSet<Entity>>(), moved);
    for old in &moved {
        let follow = |link| if moved.contains(&link) { map.get(link) } else { Entity::NULL };
        to.model.insert(map.get(*old), from.model.things.remove(old).unwrap().remapped(follow));
    }
}

struct RandomOperation<'a> {
    store: &'a mut Store,
    model: &'a mut ModelWorld,
    random: &'a mut Random,
}

impl RandomOperation<'_> {
    fn take(mut self) {
        let choices = if self.model.things.len() > CROWD { 5..26 } else { 0..26 };
        match choices.start + self.random.below(choices.len()) {
            0 | 1 => self.spawn_values(),
            2 => self.spawn_bundles(),
            3 | 4 => self.instantiate(),
            5..=8 => self.for_some(Self::add),
            9 => self.for_some(Self::add_bundle),
            10 | 11 => self.for_some(Self::remove),
            12 | 13 => self.for_some(Self::destroy),
            14 | 15 => self.for_some(Self::write),
            16 | 17 => self.for_some(Self::toggle),
            18 | 19 => self.add_to_chunks(),
            20 | 21 => self.take_from_chunks(),
            22 => self.toggle_chunks(),
            23 => self.compact(),
            24 => self.trim(),
            _ if self.random.one_in(4) => {
                self.sometimes_panicking(Store::clear);
                self.model.things.clear();
            }
            _ => _ = self.store.advance(),
        }
    }

    /// Mostly live ones, which are often neighbours, and each at most once.
    fn some_entities(&mut self) -> Vec<Entity> {
        let all: Vec<Entity> = self.store.entities().collect();
        let (start, stride) = (self.random.below(all.len() + 1), *self.random.pick(&[1, 1, 3, 40]));
        let count = *self.random.pick(&[1, 2, 5, 20, 140]);
        let mut chosen: Vec<Entity> =
            all[start..].iter().step_by(stride).take(count).copied().collect();
        let other = self.model.issued.iter().nth(self.random.below(self.model.issued.len() + 1));
        chosen.extend(Some(other.copied().unwrap_or_default()).filter(|e| !chosen.contains(e)));
        chosen
    }

    /// Some chunks, and their entities.
    fn some_chunks(&mut self) -> (Vec<ChunkId>, Vec<Entity>) {
        let mut chunks = self.store.chunks_in_order();
        let share = 1 + self.random.below(4);
        chunks.retain(|_| self.random.one_in(share));
        let entities = chunks.iter().flat_map(|&chunk| self.store.chunk(chunk).entities());
        let entities = entities.copied().collect();
        (chunks, entities)
    }

    /// Any kind, or more often one that `entity` has.
    fn some_kind(&mut self, entity: Entity) -> KindId {
        let thing = self.model.things.get(&entity);
        let has: Vec<KindId> = thing.iter().flat_map(|thing| thing.parts.keys()).copied().collect();
        match has.is_empty() || self.random.one_in(3) {
            true => self.random.below(KINDS.len()),
            false => *self.random.pick(&has),
        }
    }

    /// Its references are to entities with neighbouring slots, so that they often lie in one group.
    fn some_datum(&mut self) -> Datum {
        let near = Entity::from_bits(1 << 32 | self.random.below(40) as u64);
        let links = self.model.things.range(near..).map(|(&entity, _)| entity);
        Datum { number: self.random.number(), links: links.take(self.random.below(6)).collect() }
    }

    fn for_some(&mut self, operation: fn(&mut Self, Entity, KindId)) {
        let entities = self.some_entities();
        let kind = self.some_kind(entities[0]);
        entities.into_iter().for_each(|entity| operation(self, entity, kind));
    }

    /// A destructor's panic must not keep an operation from being finished.
    fn sometimes_panicking<R>(&mut self, operation: impl FnOnce(&mut Store) -> R) -> Option<R> {
        let spared = *self.random.pick(&[0, 1, 7, usize::MAX, usize::MAX, usize::MAX]);
        failing(Call::Drop, spared, || operation(self.store))
    }

    fn spawn_values(&mut self) {
        let count = *self.random.pick(&[0, 1, 3, 30, 129, 300]);
        let kinds: BTreeSet<KindId> =
            (0..self.random.below(6)).map(|_| self.random.below(KINDS.len())).collect();
        let mut things = vec![ModelEntity::default(); count];
        let mut columns = Vec::new();
        for kind in kinds {
            let values = if self.model.roles[kind] == Role::PerEntity { count } else { 1 };
            let data: Vec<Datum> = (0..values).map(|_| self.some_datum()).collect();
            things.iter_mut().zip(data.iter().cycle()).for_each(|(it, datum)| it.set(kind, datum));
            columns.push((KINDS[kind].values)(self.store, &data));
        }
        let entities = self.store.spawn_values(count, columns).unwrap();
        assert_eq!(entities.len(), count);
        entities.into_iter().zip(things).for_each(|(entity, it)| self.model.insert(entity, it));
    }

    fn spawn_bundles(&mut self) {
        let numbers = 0..*self.random.pick(&[1, 4, 130, 270]);
        let bundle = |n: u32| (Owned(Token::new(n)), (Lamp(Token::new(n)), Wide::<5000>::new(n)));
        let bundles = numbers.clone().map(bundle);
        let entities = match self.random.below(3) {
            0 => bundles.map(|bundle| self.store.spawn(bundle)).collect(),
            1 => self.store.spawn_batch(bundles),
            // The filter hides the length.
            _ => self.store.spawn_batch(bundles.filter(|_| true)),
        };
        assert_eq!(entities.len(), numbers.len());
        for (entity, number) in entities.into_iter().zip(numbers) {
            self.model.insert(entity, ModelEntity::default());
            for kind in [OWNED, LAMP, WIDE] {
                self.model.add(entity, kind, &Datum { number, links: Vec::new() });
            }
        }
    }

    fn instantiate(&mut self) {
        let original = self.some_entities()[0];
        if !self.model.things.contains_key(&original) {
            return assert!(self.store.instantiate(original, 2).is_err());
        }
        if self.random.one_in(2) {
            self.add(original, LINKED_GROUP);
        }
        let (members, count) = (self.model.group(original), *self.random.pick(&[0, 1, 2, 70]));
        let spared = if self.random.one_in(4) { self.random.below(100) } else { usize::MAX };
        let created = failing(Call::Clone, spared, || self.store.instantiate(original, count));
        let Some(created) = created.map(Result::unwrap) else { return };
        assert_eq!(created.len(), count * members.len());
        for instance in 0..count {
            let copies: Vec<Entity> = created[instance..].iter().step_by(count).copied().collect();
            self.model.instantiate(&members, &copies);
        }
    }

    fn add(&mut self, entity: Entity, kind: KindId) {
        let datum = self.some_datum();
        let is_alive = self.model.add(entity, kind, &datum);
        let result = match KINDS[kind].add.filter(|_| self.random.one_in(2)) {
            Some(add) => self.sometimes_panicking(|store| add(store, entity, &datum)),
            None => {
                let value = (KINDS[kind].values)(self.store, std::slice::from_ref(&datum));
                let result = self.store.add_value(entity, value);
                if kind == ZONE && is_alive {
                    self.model.set_zone(self.store, entity, &datum);
                }
                Some(result)
            }
        };
        assert!(result.is_none_or(|result| result.is_ok() == is_alive));
    }

    fn add_bundle(&mut self, entity: Entity, _: KindId) {
        let datum = self.some_datum();
        let bundle = (Lamp(Token::new(datum.number)), Owned(Token::new(datum.number)));
        let result = self.sometimes_panicking(|store| store.add(entity, bundle));
        let is_alive = self.model.add(entity, LAMP, &datum) & self.model.add(entity, OWNED, &datum);
        assert!(result.is_none_or(|result| result.is_ok() == is_alive));
    }

    /// Two kinds, which may be the same, and their set.
    fn with_another(&mut self, kind: KindId) -> ([KindId; 2], dotwork_storage::TypeSet) {
        let kinds = [kind, (kind + self.random.below(3)) % KINDS.len()];
        let ids: [ComponentId; 2] = kinds.map(|kind| self.model.ids[kind]);
        (kinds, self.store.type_set(&ids))
    }

    fn remove(&mut self, entity: Entity, kind: KindId) {
        let (kinds, set) = self.with_another(kind);
        let expected = self.model.remove(entity, &kinds);
        let removed = self.sometimes_panicking(|store| store.remove(entity, set));
        assert_eq!(removed.unwrap_or(true), expected);
    }

    fn destroy(&mut self, entity: Entity, _: KindId) {
        let expected = self.model.destroy(entity);
        let destroyed = self.sometimes_panicking(|store| store.destroy(entity));
        assert_eq!(destroyed.unwrap_or(true), expected);
    }

    fn write(&mut self, entity: Entity, kind: KindId) {
        let (Some(write), datum) = (KINDS[kind].write, self.some_datum()) else { return };
        let thing = self.model.things.get_mut(&entity).filter(|it| it.parts.contains_key(&kind));
        assert_eq!(write(self.store, entity, &datum).is_ok(), thing.is_some());
        match thing {
            Some(_) if kind == ZONE => self.model.set_zone(self.store, entity, &datum),
            Some(thing) => thing.set(kind, &datum),
            None => {}
        }
    }

    /// `kind`, or the next that is enableable.
    fn enableable_from(&self, kind: KindId) -> KindId {
        let mut kinds = (kind..KINDS.len()).chain(0..kind);
        kinds.find(|&kind| self.store.info(self.model.ids[kind]).is_enableable()).unwrap()
    }

    fn toggle(&mut self, entity: Entity, kind: KindId) {
        let (kind, enabled) = (self.enableable_from(kind), self.random.one_in(3));
        let result = self.store.set_enabled(entity, self.model.ids[kind], enabled);
        assert_eq!(result.is_ok(), self.set_enabled_in_model(entity, kind, enabled));
    }

    fn set_enabled_in_model(&mut self, entity: Entity, kind: KindId, enabled: bool) -> bool {
        let part = self.model.things.get_mut(&entity).and_then(|it| it.parts.get_mut(&kind));
        part.map(|part| part.enabled = enabled).is_some()
    }

    fn toggle_chunks(&mut self) {
        let ((chunks, entities), kind) = (self.some_chunks(), self.random.below(KINDS.len()));
        let (kind, enabled) = (self.enableable_from(kind), self.random.one_in(3));
        self.store.set_enabled_on_chunks(&chunks, self.model.ids[kind], enabled).unwrap();
        entities
            .into_iter()
            .for_each(|entity| _ = self.set_enabled_in_model(entity, kind, enabled));
    }

    fn add_to_chunks(&mut self) {
        let ((chunks, entities), datum) = (self.some_chunks(), self.some_datum());
        let kind = self.random.below(KINDS.len());
        let Some(add) = KINDS[kind].add_to_chunks else { return };
        self.sometimes_panicking(|store| add(store, &chunks, &datum));
        entities.into_iter().for_each(|entity| _ = self.model.add(entity, kind, &datum));
    }

    fn take_from_chunks(&mut self) {
        let (chunks, entities) = self.some_chunks();
        let kind = self.some_kind(entities.first().copied().unwrap_or_default());
        let (kinds, set) = self.with_another(kind);
        let destroys = self.random.one_in(3);
        let affected = self.sometimes_panicking(|store| match destroys {
            true => store.destroy_chunks(&chunks),
            false => store.remove_from_chunks(&chunks, set),
        });
        let expected = entities.into_iter().filter(|&entity| match destroys {
            true => self.model.destroy(entity),
            false => self.model.remove(entity, &kinds),
        });
        let expected = expected.count();
        assert_eq!(affected.unwrap_or(expected), expected);
    }

    fn compact(&mut self) {
        let chunks = self.store.chunks_in_order().len();
        self.store.compact();
        assert!(self.store.chunks_in_order().len() <= chunks);
    }

    fn trim(&mut self) {
        let order: Vec<Entity> = self.store.entities().collect();
        self.store.trim();
        assert_eq!(self.store.pooled_bytes(), 0);
        assert!(self.store.entities().eq(order));
    }
}
