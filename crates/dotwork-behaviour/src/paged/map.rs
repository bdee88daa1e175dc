//! A map that knows which of its pages have been written.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::hash::Hash;
use std::ops::{Index, RangeInclusive};

use dotwork_ecs::Entity;
use dotwork_storage::{Encoder, FastMap};

use super::digest::Digest;
use super::tracker::{PAGE_RECORDS, PageTracker, Pages};

const PAGE_KEYS: u64 = PAGE_RECORDS as u64;

/// A key whose neighbours share a page.
pub(crate) trait PagedKey: Copy + Ord + Hash {
    fn page(self) -> u64;
    fn keys_in(page: u64) -> RangeInclusive<Self>;
}

impl PagedKey for u64 {
    #[inline]
    fn page(self) -> u64 {
        self / PAGE_KEYS
    }

    fn keys_in(page: u64) -> RangeInclusive<Self> {
        page * PAGE_KEYS..=page * PAGE_KEYS + (PAGE_KEYS - 1)
    }
}

/// Entities sort by index and then by generation, which is the upper half of their bits.
impl PagedKey for Entity {
    #[inline]
    fn page(self) -> u64 {
        u64::from(self.index()).page()
    }

    fn keys_in(page: u64) -> RangeInclusive<Self> {
        let (first, last) = u64::keys_in(page).into_inner();
        Self::from_bits(first)..=Self::from_bits(last | u64::MAX << 32)
    }
}

/// A copy of a [`PagedMap`].
pub(crate) type MapCopy<K, V> = Pages<Vec<(K, V)>>;

pub(crate) struct PagedMap<K, V> {
    values: FastMap<K, V>,
    /// The same keys in order, which is how those of one page are found.
    keys: BTreeSet<K>,
    tracker: PageTracker<Vec<(K, V)>>,
}

impl<K, V> Default for PagedMap<K, V> {
    fn default() -> Self {
        Self { values: FastMap::default(), keys: BTreeSet::new(), tracker: PageTracker::default() }
    }
}

impl<K: PagedKey, V: Clone> PagedMap<K, V> {
    #[inline]
    pub fn get(&self, key: &K) -> Option<&V> {
        self.values.get(key)
    }

    #[inline]
    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        self.values.get_mut(key).inspect(|_| self.tracker.touch(key.page()))
    }

    pub fn contains_key(&self, key: &K) -> bool {
        self.values.contains_key(key)
    }

    pub fn insert(&mut self, key: K, value: V) {
        self.tracker.touch(key.page());
        self.keys.insert(key);
        self.values.insert(key, value);
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        let value = self.values.remove(key)?;
        self.tracker.touch(key.page());
        self.keys.remove(key);
        Some(value)
    }

    /// The keys, in order.
    pub fn keys(&self) -> impl Iterator<Item = K> {
        self.keys.iter().copied()
    }

    /// The entries, in order.
    pub fn iter(&self) -> impl Iterator<Item = (K, &V)> {
        self.keys().map(|key| (key, &self.values[&key]))
    }

    /// Copies it. `encode` writes what the checksum is to cover of one entry.
    pub fn copy(&self, encode: impl Fn(K, &V, &mut Encoder)) -> MapCopy<K, V> {
        let (mut output, mut ends) = (Encoder::new(), Vec::new());
        let Ok(pages) = self.tracker.copy(self.keys().map(K::page), |page| {
            let keys = self.keys.range(K::keys_in(page));
            let entries: Vec<(K, V)> = keys.map(|key| (*key, self.values[key].clone())).collect();
            output.clear();
            ends.clear();
            for (key, value) in &entries {
                encode(*key, value, &mut output);
                ends.push(output.bytes().len());
            }
            let digest = Digest::of_records(output.bytes(), &ends);
            Ok::<_, Infallible>((!entries.is_empty()).then_some((entries, digest)))
        });
        pages
    }

    /// Makes it like `target`. For the sake of the caller's indexes, `note` hears of each entry that
    /// is taken out, with `false`, and then of each that is put in its page, with `true`.
    pub fn restore(&mut self, target: &MapCopy<K, V>, mut note: impl FnMut(K, &V, bool)) {
        let pages = self.tracker.pages_to_restore(target, self.keys().map(K::page));
        for &page in &pages {
            for key in self.keys.extract_if(K::keys_in(page), |_| true) {
                self.values.remove(&key).inspect(|value| note(key, value, false));
            }
            for (key, value) in target.get(page).into_iter().flatten() {
                note(*key, value, true);
                self.keys.insert(*key);
                self.values.insert(*key, value.clone());
            }
        }
        self.tracker.note_restored(target, &pages);
    }
}

impl<K: PagedKey, V> Index<&K> for PagedMap<K, V> {
    type Output = V;

    fn index(&self, key: &K) -> &V {
        &self.values[key]
    }
}
