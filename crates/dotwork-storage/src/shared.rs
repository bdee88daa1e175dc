//! Shared component values, as Unity's `ISharedComponentData`. A chunk has one value of each shared
//! type, so entities with different values go to different chunks.
//!
//! Two values are equal when their encodings are. That one rule serves Rust types, types with
//! floats, and types that were loaded before the program named them.
//!
//! A store *interns* each value: it keeps one copy, which it finds by comparing whole encodings.
//! From then on, two chunks have equal values exactly when they point to the same copy.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::sync::{Arc, Weak};

use twox_hash::XxHash3_64;

use crate::{BlobSet, ChunkId, ColdSort, ComponentId, Encoded, Values};

/// One value of a shared component, which a store holds once however many chunks have it.
///
/// It comes from [`Store::share`](crate::Store::share) or [`Chunk::shared`](crate::Chunk::shared).
/// Cloning it copies no data. Two from one store are equal if their values have the same encoding,
/// and two from different stores never are.
#[derive(Clone)]
pub struct SharedValue(Arc<InternedValue>);

struct InternedValue {
    /// The identity of the table that made it.
    table: Arc<()>,
    /// No other value of that table has this number.
    serial: u64,
    component: ComponentId,
    search_key: u64,
    /// The blobs that its encoding names.
    blobs: BlobSet,
    value: Values,
}

impl SharedValue {
    /// The id of the value's type, in the store that it came from.
    #[inline]
    pub fn component(&self) -> ComponentId {
        self.0.component
    }

    /// The value, as a list of one.
    #[inline]
    pub fn value(&self) -> &Values {
        &self.0.value
    }
}

impl PartialEq for SharedValue {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for SharedValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.value.fmt(f)
    }
}

/// A digest of an encoding that narrows a search. The values that it finds must still be compared.
///
/// The upper half is a digest of the first eight bytes alone, so values that start alike sort together.
fn search_key(encoding: &[u8]) -> u64 {
    let prefix = &encoding[..encoding.len().min(8)];
    XxHash3_64::oneshot(prefix) << 32 | XxHash3_64::oneshot(encoding) >> 32
}

/// Finds the one copy of each shared value that is in use, and the chunks that have it.
#[derive(Default)]
pub(crate) struct SharedTable {
    identity: Arc<()>,
    /// By type and encoding. One encoding has several entries if its type has been bound since, or
    /// if it names different blobs that have one id.
    values: HashMap<(ComponentId, Vec<u8>), Vec<Weak<InternedValue>>>,
    next_serial: u64,
    /// The size of `values` at which entries that nothing uses are next removed.
    sweep_at: usize,
    /// An index from values to chunks. Each entry is a type, the search key of a value, and the id
    /// of a chunk that has that value.
    chunks: BTreeSet<(ComponentId, u64, u32)>,
}

impl SharedTable {
    /// The one copy of `value`, which must be a single value of `component`, a type with a schema.
    pub fn intern(&mut self, component: ComponentId, value: Values) -> SharedValue {
        let Encoded { bytes, blobs } =
            value.to_encoded().expect("registration refuses shared types without a schema");
        let key = (component, bytes);
        let is_equal = |known: &Arc<InternedValue>| {
            known.value.info().is_same_type(value.info()) && known.blobs.agrees_with(&blobs)
        };
        let copies = self.values.get(&key).into_iter().flatten();
        if let Some(known) = copies.filter_map(Weak::upgrade).find(is_equal) {
            return SharedValue(known);
        }
        if self.values.len() >= self.sweep_at {
            self.sweep();
        }
        self.next_serial += 1;
        let interned = Arc::new(InternedValue {
            table: self.identity.clone(),
            serial: self.next_serial,
            component,
            search_key: search_key(&key.1),
            blobs,
            value,
        });
        let copies = self.values.entry(key).or_insert_with(|| Vec::with_capacity(1));
        copies.retain(|copy| copy.strong_count() > 0);
        copies.push(Arc::downgrade(&interned));
        SharedValue(interned)
    }

    /// Whether `value` came from this table.
    pub fn owns(&self, value: &SharedValue) -> bool {
        Arc::ptr_eq(&self.identity, &value.0.table)
    }

    /// Forgets the values that nothing uses any more.
    pub fn sweep(&mut self) {
        self.values.retain(|_, copies| copies.iter().any(|copy| copy.strong_count() > 0));
        self.sweep_at = (self.values.len() * 2).max(16);
    }

    pub fn add_chunk(&mut self, chunk: ChunkId, set: &SharedSet) {
        for SharedValue(value) in set.values() {
            self.chunks.insert((value.component, value.search_key, chunk.0));
        }
    }

    pub fn remove_chunk(&mut self, chunk: ChunkId, set: &SharedSet) {
        for SharedValue(value) in set.values() {
            self.chunks.remove(&(value.component, value.search_key, chunk.0));
        }
    }

    pub fn remove_all_chunks(&mut self) {
        self.chunks.clear();
    }

    /// The chunks whose value of `component` has this encoding. `value_of` gives a chunk's value.
    pub fn chunks_with_value<'a>(
        &self,
        component: ComponentId,
        Encoded { bytes, blobs }: Encoded,
        value_of: impl Fn(ChunkId) -> Option<&'a SharedValue>,
    ) -> Vec<ChunkId> {
        let key = search_key(&bytes);
        let copies = self.values.get(&(component, bytes)).map_or(&[][..], Vec::as_slice);
        let is_equal = |SharedValue(found): &SharedValue| {
            copies.iter().any(|copy| copy.as_ptr() == Arc::as_ptr(found))
                && found.blobs.agrees_with(&blobs)
        };
        let candidates = self.chunks.range((component, key, 0)..=(component, key, u32::MAX));
        let ids = candidates.map(|&(_, _, index)| ChunkId(index));
        ids.filter(|&id| value_of(id).is_some_and(is_equal)).collect()
    }

    /// The chunks whose value of `component` starts with these bytes, and perhaps a few others.
    pub fn chunks_with_prefix(&self, component: ComponentId, prefix: [u8; 8]) -> Vec<ChunkId> {
        let (key, rest) = (search_key(&prefix), u64::from(u32::MAX));
        let keys = (component, key & !rest, 0)..=(component, key | rest, u32::MAX);
        self.chunks.range(keys).map(|&(_, _, index)| ChunkId(index)).collect()
    }

    /// Whether the index lists these chunks and no others.
    pub fn lists<'a>(&self, chunks: impl Iterator<Item = (ChunkId, &'a SharedSet)>) -> bool {
        let mut expected = Self::default();
        chunks.for_each(|(chunk, set)| expected.add_chunk(chunk, set));
        self.chunks == expected.chunks
    }
}

/// Stands for a [`SharedSet`] without keeping its values alive. Within one store, keys are equal
/// exactly when the sets are. The empty set's key sorts first.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SharedKey(Option<Arc<[u64]>>);

impl SharedKey {
    pub const EMPTY: &Self = &Self(None);

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }
}

/// The shared values of one chunk, by component id.
#[derive(Clone, Debug, Default)]
pub(crate) struct SharedSet(Option<Arc<(SharedKey, Vec<SharedValue>)>>);

impl SharedSet {
    pub fn new(mut values: Vec<SharedValue>) -> Self {
        if values.is_empty() {
            return Self(None);
        }
        values.cold_sort_by_key(SharedValue::component);
        let key = SharedKey(Some(values.iter().map(|value| value.0.serial).collect()));
        Self(Some(Arc::new((key, values))))
    }

    #[inline]
    pub fn key(&self) -> &SharedKey {
        self.0.as_ref().map_or(SharedKey::EMPTY, |set| &set.0)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    #[inline]
    pub fn values(&self) -> &[SharedValue] {
        self.0.as_ref().map_or(&[], |set| &set.1)
    }

    #[inline]
    pub fn get(&self, component: ComponentId) -> Option<&SharedValue> {
        self.values().iter().find(|value| value.component() == component)
    }

    /// The set with `value` added, or put in place of another of its type.
    pub fn with(&self, value: &SharedValue) -> Self {
        let others = self.values().iter().filter(|old| old.component() != value.component());
        Self::new(others.chain([value]).cloned().collect())
    }

    /// The values whose type passes `keep`.
    pub fn retaining(&self, keep: impl Fn(ComponentId) -> bool) -> Self {
        if self.values().iter().all(|value| keep(value.component())) {
            return self.clone();
        }
        Self::new(self.values().iter().filter(|value| keep(value.component())).cloned().collect())
    }
}
