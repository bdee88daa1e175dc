//! A map from a key to many values, that parallel jobs add to.

use std::hash::Hash;
use std::ops::Range;

use dotwork_ecs::{Container, Data, Entity};
use dotwork_storage::{DataError, Decoder, Encoder, FastMap, Shape};

/// Any number of values for each key, as Unity's `NativeParallelMultiHashMap`.
///
/// A key's values are in the order of the rows that inserted them, and the keys are in the order of
/// their first values. No order depends on a hash.
///
/// ```
/// use dotwork::containers::{MultiMap, fill};
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Team(u8);
///
/// fn muster(units: Query<(Entity, &Team)>, mut teams: ResMut<MultiMap<u8, Entity>>) {
///     units.with(fill(&mut teams)).schedule_parallel(|(unit, team), teams| teams.insert(team.0, unit));
/// }
///
/// let mut world = World::new();
/// let units = world.spawn_batch([Team(1), Team(2), Team(1)]);
/// world.insert_resource(MultiMap::<u8, Entity>::new());
/// world.add_system(muster).update(0.1).unwrap();
/// assert_eq!(world.resource::<MultiMap<u8, Entity>>().get(&1), [units[0], units[2]]);
/// ```
#[derive(Clone, Debug)]
pub struct MultiMap<K, V> {
    /// Each key's place in `groups`.
    places: FastMap<K, usize>,
    /// Each key, and where its values are.
    groups: Vec<(K, Range<usize>)>,
    /// Those of one key lie together.
    values: Vec<V>,
    /// Working memory: each value's group, and then its new index.
    moves: Vec<usize>,
}

impl<K, V> MultiMap<K, V> {
    /// An empty map.
    pub fn new() -> Self {
        Self {
            places: FastMap::default(),
            groups: Vec::new(),
            values: Vec::new(),
            moves: Vec::new(),
        }
    }

    /// How many values it has, of all keys.
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether it has no values.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Each key with its values.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&K, &[V])> {
        self.groups.iter().map(|(key, range)| (key, &self.values[range.clone()]))
    }

    /// Removes everything, and keeps the memory.
    pub fn clear(&mut self) {
        self.places.clear();
        self.groups.clear();
        self.values.clear();
    }
}

impl<K: Hash + Eq, V> MultiMap<K, V> {
    /// The values of `key`. A key that was never inserted has none.
    #[inline]
    pub fn get(&self, key: &K) -> &[V] {
        self.places.get(key).map_or(&[], |&place| &self.values[self.groups[place].1.clone()])
    }
}

impl<K, V> Default for MultiMap<K, V> {
    fn default() -> Self {
        Self::new()
    }
}

/// Each call regroups the whole map, so add many entries at a time.
impl<K: Hash + Eq + Clone, V> Extend<(K, V)> for MultiMap<K, V> {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, entries: I) {
        let Self { places, groups, values, moves } = self;
        // A counting sort. First each group's range only counts its values.
        moves.clear();
        for (place, (_, range)) in groups.iter_mut().enumerate() {
            moves.extend(range.clone().map(|_| place));
            *range = 0..range.len();
        }
        for (key, value) in entries {
            let place = *places.entry(key).or_insert_with_key(|key| {
                groups.push((key.clone(), 0..0));
                groups.len() - 1
            });
            groups[place].1.end += 1;
            moves.push(place);
            values.push(value);
        }
        let mut start: usize = 0;
        for (_, range) in groups.iter_mut() {
            (*range, start) = (start..start, start + range.end);
        }
        for group_then_index in moves.iter_mut() {
            let range = &mut groups[*group_then_index].1;
            *group_then_index = range.end;
            range.end += 1;
        }
        // Each swap puts one value in its place, so the values need not be `Clone`.
        for index in 0..values.len() {
            while moves[index] != index {
                let destination = moves[index];
                values.swap(index, destination);
                moves.swap(index, destination);
            }
        }
    }
}

/// One batch's part of a [`MultiMap`], which has an example.
#[derive(Debug)]
pub struct MapWriter<K, V>(Vec<(K, V)>);

impl<K, V> MapWriter<K, V> {
    /// Adds `value` to those of `key`.
    #[inline]
    pub fn insert(&mut self, key: K, value: V) {
        self.0.push((key, value));
    }
}

impl<K: Hash + Eq + Clone + Send + 'static, V: Send + 'static> Container for MultiMap<K, V> {
    type Part = MapWriter<K, V>;

    fn part(&self, used: Option<Self::Part>) -> Self::Part {
        used.unwrap_or(MapWriter(Vec::new()))
    }

    fn clear(&mut self) {
        Self::clear(self);
    }

    fn join(&mut self, parts: &mut [Self::Part]) {
        self.extend(parts.iter_mut().flat_map(|part| part.0.drain(..)));
    }
}

/// It is stored as a list of entries.
impl<K: Data + Hash + Eq + Clone, V: Data> Data for MultiMap<K, V> {
    const HAS_ENTITIES: bool = K::HAS_ENTITIES || V::HAS_ENTITIES;
    const SKIPS_FIELDS: bool = K::SKIPS_FIELDS || V::SKIPS_FIELDS;

    fn shape() -> Shape {
        Vec::<(K, V)>::shape()
    }

    fn encode(&self, output: &mut Encoder) {
        output.write_len(self.len());
        for (key, values) in self.iter() {
            for value in values {
                output.write(key);
                output.write(value);
            }
        }
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        let mut map = Self::new();
        map.extend(input.read::<Vec<(K, V)>>()?);
        Ok(map)
    }

    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        // Keys may change, and two may become one, so the map is made again.
        let Self { groups, values, .. } = std::mem::take(self);
        let keys = groups.into_iter().flat_map(|(key, range)| range.map(move |_| key.clone()));
        self.extend(keys.zip(values).map(|mut entry| {
            entry.map_entities(map);
            entry
        }));
    }
}
