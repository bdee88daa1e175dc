//! Shared component values, as Unity's `ISharedComponentData`.
//!
//! Two values are equal when their encodings are, so the same rule serves Rust types, types with
//! floats, and types that were loaded before the program named them.

use std::fmt;
use std::sync::{Arc, Weak};

use twox_hash::XxHash3_128;

use crate::{ComponentId, Encoder, FastMap, Values};

/// One value of a shared component, held once however many chunks have it.
#[derive(Clone)]
#[doc(hidden)]
pub struct SharedValue(Arc<Interned>);

struct Interned {
    component: ComponentId,
    /// Of the component id and the encoding.
    digest: u128,
    value: Values,
}

impl SharedValue {
    /// The type's id in the store that interned the value.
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
        self.0.digest == other.0.digest
    }
}

impl fmt::Debug for SharedValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.value.fmt(f)
    }
}

/// Finds the one copy of each shared value that is in use.
#[derive(Default)]
pub(crate) struct SharedTable {
    values: FastMap<u128, Weak<Interned>>,
    sweep_at: usize,
}

impl SharedTable {
    /// `value` is a single value of `component`, whose type has a schema.
    pub fn intern(&mut self, component: ComponentId, value: Values) -> SharedValue {
        let mut encoder = Encoder::new();
        encoder.write(&component.0);
        value.encode(&mut encoder).expect("registration refuses shared types without a schema");
        let digest = XxHash3_128::oneshot(encoder.bytes());
        let known = self.values.get(&digest).and_then(Weak::upgrade);
        // A type that has been bound since keeps its id but not its representation.
        if let Some(known) = known.filter(|known| known.value.info().is_same_type(value.info())) {
            return SharedValue(known);
        }
        if self.values.len() >= self.sweep_at {
            self.sweep();
        }
        let interned = Arc::new(Interned { component, digest, value });
        self.values.insert(digest, Arc::downgrade(&interned));
        SharedValue(interned)
    }

    pub fn sweep(&mut self) {
        self.values.retain(|_, value| value.strong_count() > 0);
        self.sweep_at = (self.values.len() * 2).max(16);
    }
}

/// The shared values of one chunk, by component id.
#[derive(Clone, Debug, Default)]
pub(crate) struct SharedSet(Option<Arc<(u128, Vec<SharedValue>)>>);

impl SharedSet {
    pub fn new(mut values: Vec<SharedValue>) -> Self {
        if values.is_empty() {
            return Self(None);
        }
        values.sort_by_key(SharedValue::component);
        let digests: Vec<[u8; 16]> = values.iter().map(|it| it.0.digest.to_le_bytes()).collect();
        Self(Some(Arc::new((XxHash3_128::oneshot(digests.as_flattened()) | 1, values))))
    }

    /// Equal for equal sets, and zero only for the empty one.
    #[inline]
    pub fn key(&self) -> u128 {
        self.0.as_ref().map_or(0, |set| set.0)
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
