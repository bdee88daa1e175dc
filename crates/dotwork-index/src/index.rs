//! The index itself: a sorted map from keys to entities, and each entity's key.

use std::borrow::Borrow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::RangeBounds;

use dotwork_ecs::Entity;

/// What an index can sort entities by. Every type with these traits is one.
pub trait Key: Ord + Clone + Send + Sync + 'static {}

impl<K: Ord + Clone + Send + Sync + 'static> Key for K {}

static NO_ENTITIES: BTreeSet<Entity> = BTreeSet::new();

/// The entities that a query for `&T` matches, by a key that is worked out from their `T`. So it
/// leaves out prefabs, disabled entities and those whose `T` is switched off.
///
/// Keys come in ascending order, and the entities of one key in the order of their handles.
///
/// A system gets it from [`Indexed`](crate::Indexed), and the host from
/// [`Indexes`](crate::Indexes). It is also a resource, but `Res<Index<T>>` does not make it catch up:
/// that shows the start of the frame, or the last time since then that it was read.
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::index::Indexes;
///
/// #[derive(Component)]
/// struct Price { coins: u32 }
///
/// let mut world = World::new();
/// world.add_index_by(|price: &Price| price.coins);
/// let items = world.spawn_batch([30, 5, 12].map(|coins| Price { coins }));
/// let affordable = world.index_by::<Price, u32>().range(..20);
/// assert!(affordable.eq([(&5, items[1]), (&12, items[2])]));
/// ```
pub struct Index<T, K = T> {
    key_of: fn(&T) -> K,
    /// No set is empty.
    entities: BTreeMap<K, BTreeSet<Entity>>,
    /// Where each entity is filed, by the index of its handle.
    slots: Vec<Option<(Entity, K)>>,
    len: usize,
}

impl<T, K: Key> Index<T, K> {
    pub(crate) fn new(key_of: fn(&T) -> K) -> Self {
        Self { key_of, entities: BTreeMap::new(), slots: Vec::new(), len: 0 }
    }

    /// The entities that have this key.
    pub fn get<Q: Ord + ?Sized>(
        &self,
        key: &Q,
    ) -> impl DoubleEndedIterator<Item = Entity> + ExactSizeIterator + Clone + use<'_, T, K, Q>
    where
        K: Borrow<Q>,
    {
        self.entities.get(key).unwrap_or(&NO_ENTITIES).iter().copied()
    }

    /// The first entity that has this key. It suits keys that are unique.
    pub fn first<Q: Ord + ?Sized>(&self, key: &Q) -> Option<Entity>
    where
        K: Borrow<Q>,
    {
        self.get(key).next()
    }

    /// Each entity whose key is in `keys`, with that key. Panics if the range runs backwards.
    pub fn range<R: RangeBounds<K>>(
        &self,
        keys: R,
    ) -> impl DoubleEndedIterator<Item = (&K, Entity)> + use<'_, T, K, R> {
        let sets = self.entities.range(keys);
        sets.flat_map(|(key, entities)| entities.iter().map(move |&entity| (key, entity)))
    }

    /// Each key that some entity has.
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &K> + ExactSizeIterator {
        self.entities.keys()
    }

    /// The key of `entity`, if the index has it.
    pub fn key(&self, entity: Entity) -> Option<&K> {
        let (filed, key) = self.slots.get(entity.index() as usize)?.as_ref()?;
        (*filed == entity).then_some(key)
    }

    /// How many entities it has.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no entity.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The key for `value`, unless `entity` is filed under that already.
    #[inline]
    pub(crate) fn new_key(&self, entity: Entity, value: &T) -> Option<K> {
        Some((self.key_of)(value)).filter(|key| self.key(entity) != Some(key))
    }

    /// Files `entity` under `key`, in place of whatever had the index of its handle.
    pub(crate) fn insert(&mut self, entity: Entity, key: K) {
        let slot = entity.index() as usize;
        if self.slots.len() <= slot {
            self.slots.resize_with(slot + 1, || None);
        }
        self.clear_slot(slot);
        match self.entities.get_mut(&key) {
            Some(entities) => _ = entities.insert(entity),
            None => _ = self.entities.insert(key.clone(), BTreeSet::from([entity])),
        }
        self.slots[slot] = Some((entity, key));
        self.len += 1;
    }

    pub(crate) fn remove(&mut self, entity: Entity) {
        if self.key(entity).is_some() {
            self.clear_slot(entity.index() as usize);
        }
    }

    /// Every entity, in the order of their handles' indexes.
    pub(crate) fn filed(&self) -> impl Iterator<Item = Entity> {
        self.slots.iter().flatten().map(|&(entity, _)| entity)
    }

    fn clear_slot(&mut self, slot: usize) {
        let Some((entity, key)) = self.slots[slot].take() else { return };
        self.len -= 1;
        if let Some(entities) = self.entities.get_mut(&key) {
            entities.remove(&entity);
            if entities.is_empty() {
                self.entities.remove(&key);
            }
        }
    }
}

impl<T, K: fmt::Debug> fmt::Debug for Index<T, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(&self.entities).finish()
    }
}
